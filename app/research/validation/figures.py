"""A validation as one picture."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from app.research.validation import Validation

_ACCENT, _MUTED = "#0e5f68", "#77868b"


def write_figure(found: Validation, path: Path) -> None:
    count = 1 + bool(found.replay) + bool(found.simulated)
    figure = Figure(figsize=(3.7 * count, 3.5), layout="constrained")
    panels = iter(figure.subplots(1, count, squeeze=False).ravel())
    axes = next(panels)
    axes.set_prop_cycle(color=[_ACCENT, _MUTED])
    axes.plot([0, 1], [0, 1], color=_MUTED, linestyle="--")
    for each, marker in zip(found.predictions, cycle("os^D")):
        axes.plot(each.predicted, each.observed, marker, markersize=5, label=each.sample)
    axes.legend(frameon=False, fontsize=9, loc="lower right")
    axes.set(title="Minimal solutions, held out", xlabel="Predicted", ylabel="Observed")
    if replay := found.replay:
        lines = {"ability, adaptive order": replay.adaptive, "count, random order": replay.counted}
        _by_length(next(panels), lines, "Real trails replayed", "Correlation with other trials")
    if simulated := found.simulated:
        lines = {found.protocol: simulated.groups[0].precision.reliability_by_length}
        if simulated.shallice_reliability is not None:
            level = [simulated.shallice_reliability] * len(lines[found.protocol])
            lines["all 12 of Shallice's, counted"] = level
        _by_length(next(panels), lines, "Simulated people", "Reliability")
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def _by_length(axes: Axes, lines: dict[str, list[float]], title: str, measure: str) -> None:
    looks: Sequence[tuple[str, str]] = ((_ACCENT, "-"), (_MUTED, "--"))
    for (label, values), (colour, style) in zip(lines.items(), looks, strict=False):
        axes.plot(range(1, len(values) + 1), values, color=colour, linestyle=style, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(title=title, xlabel="Problems asked", ylabel=measure, ylim=(0, None))
    axes.legend(frameon=False, fontsize=9, loc="lower right")
