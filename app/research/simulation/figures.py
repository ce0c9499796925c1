"""Plots like the paper's Figs. 5 to 9, and of the stop rules."""

from collections.abc import Callable, Mapping
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.research.simulation.study import Comparison

Draw = Callable[[Axes, Comparison], None]

# Okabe and Ito's colours, which colour-blind readers can tell apart, and a marker each.
_LOOKS = {
    "pre": ("#0072b2", "o"),
    "interim": ("#e69f00", "s"),
    "mixed": ("#009e73", "^"),
    "dichotomous": ("#cc79a7", "D"),
    "protocol": ("#000000", "x"),
    "modal_probability": ("#0072b2", "o"),
    "single_mode": ("#d55e00", "*"),
    "expected_mistakes": ("#009e73", "^"),
}


def write_figures(folder: Path, prefix: str, title: str, panels: Mapping[str, Comparison]) -> None:
    """Write one file for each measure, with a panel for each named comparison."""
    drawings: dict[str, Draw] = {
        "hamming": _by_step("hamming", "Mean Hamming distance"),
        "true-positive-rate": _true_positives,
        "stopped": _by_step("stopped", "Share stopped"),
    }
    if all(each.entropy for comparison in panels.values() for each in comparison.values()):
        drawings |= {"entropy": _by_step("entropy", "Mean entropy (bits)"), "stop-rules": _rules}
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    for name, draw in drawings.items():
        figure = Figure(figsize=(2 + 3.4 * columns, 1 + 2.6 * rows), layout="constrained")
        grid = figure.subplots(rows, columns, squeeze=False, sharey=True).ravel()
        for axes, (label, comparison) in zip(grid, panels.items(), strict=False):
            draw(axes, comparison)
            axes.set_title(label, fontsize=10, parse_math=False)
            axes.spines[["top", "right"]].set_visible(False)
            axes.label_outer()
            axes.tick_params(labelbottom=True)
        grid[0].set_ylim(0, 1.04 * grid[0].get_ylim()[1])
        if grid[0].get_legend_handles_labels()[0]:
            grid[0].legend(frameon=False, fontsize=9)
        figure.suptitle(title, parse_math=False)
        figure.savefig(folder / f"{prefix}{name}.png", dpi=100)


def _by_step(measure: str, label: str) -> Draw:
    def draw(axes: Axes, comparison: Comparison) -> None:
        for procedure, performance in comparison.items():
            values = getattr(performance, measure)
            _line(axes, procedure, list(range(1, len(values) + 1)), values, size=3)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="Problems asked", ylabel=label)

    return draw


def _true_positives(axes: Axes, comparison: Comparison) -> None:
    rates = [performance.true_positive_rate for performance in comparison.values()]
    bars = axes.bar(list(comparison), rates, color=[_LOOKS[name][0] for name in comparison])
    axes.bar_label(bars, fmt="%.2f")
    axes.set(ylabel="True-positive rate", ylim=(0, 1.1))


def _rules(axes: Axes, comparison: Comparison) -> None:
    procedure = "mixed" if "mixed" in comparison else next(iter(comparison))
    rules = comparison[procedure].stop_rules[1:]
    for name in dict.fromkeys(point.rule for point in rules):
        points = [point for point in rules if point.rule == name]
        lengths = [point.mean_problems for point in points]
        _line(axes, name, lengths, [point.hamming for point in points], size=7)
    axes.set(xlabel=f"Mean problems asked ({procedure})", ylabel="Hamming distance at the stop")


def _line(axes: Axes, name: str, x: list[int] | list[float], y: list[float], size: int) -> None:
    colour, marker = _LOOKS[name]
    axes.plot(x, y, color=colour, marker=marker, markersize=size, label=name.replace("_", " "))
