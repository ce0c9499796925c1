"""A validation as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence

from app.research.simulation.measures import Precision
from app.research.validation import Validation
from app.research.validation.prediction import PLACES
from app.research.validation.simulated import Simulated

TableRow = Sequence[object]


def markdown(found: Validation) -> str:
    title = f"# {found.protocol}, version {found.version}"
    tables = [*_of_real_people(found), *_of_agreement(found), *_of_made_up_people(found)]
    return "\n\n".join([title, *filter(None, tables)]) + "\n"


def _of_real_people(found: Validation) -> Iterator[str]:
    yield _table(
        "Predicting trials that were held back",
        ["sample", "trails", "loss per trail", "per-board base rates", "calibration error"],
        (
            [
                it.sample,
                f"{it.trails:,}",
                *map(_figure, (it.loss, it.base_rate_loss, it.calibration_error)),
            ]
            for it in found.predictions
        ),
    )
    yield _table(
        "Minimal solutions among those trials, by the knowledge state",
        ["sample", *PLACES],
        (
            [
                it.sample,
                *(
                    f"{_figure(at.minimal, '.1%')} of {at.trials:,}" if at.trials else ""
                    for at in it.mastery
                ),
            ]
            for it in found.predictions
        ),
    )
    flags = sorted({flag for each in found.standings for flag in each.flags})
    yield _table(
        "People outside the fit",
        ["sample", "visits", "mean ability", "below -2", "flagged", *flags],
        (
            [
                *(it.sample, it.visits, _figure(it.mean, "+.2f"), _figure(it.low, ".1%")),
                *(f"{share:.1%}" for share in (it.flagged, *(it.flags.get(f, 0) for f in flags))),
            ]
            for it in found.standings
        ),
    )


def _of_agreement(found: Validation) -> Iterator[str]:
    yield _table(
        "Correlations between two sets of a person's trials, and with the criterion",
        ["sample", "trials a set", "ability", "count", "planning time", "move time", "criterion"],
        (
            [
                it.sample,
                it.trials,
                *map(
                    _figure, (it.ability, it.classic, it.planning_time, it.move_time, it.criterion)
                ),
            ]
            for it in found.agreements
        ),
    )
    yield _table(
        "Retests",
        ["sample", "people", "ability", "count", "difference", "called changed"],
        (
            [
                *(it.sample, it.people, _figure(it.ability), _figure(it.classic)),
                *("{:+.3f} to {:+.3f}".format(*it.difference), f"{it.changed:.1%}"),
            ]
            for it in found.retests
        ),
    )
    if replay := found.replay:
        lengths = (len(replay.counted) // 2, len(replay.counted))
        yield _table(
            f"Real trails of {replay.sample}, replayed",
            ["problems counted", "correlation with other trials", "adaptive problems to match it"],
            (
                [n, _figure(replay.counted[n - 1]), _needed(replay.adaptive, replay.counted[n - 1])]
                for n in lengths
            ),
        )
    yield _table(
        "Variants",
        ["model", "loss", "two sets", "retest"],
        (
            [
                it.name,
                f"{it.loss:.4f}",
                *(", ".join(map(_figure, by.values())) for by in (it.two_sets, it.retest)),
            ]
            for it in found.variants
        ),
    )


def _of_made_up_people(found: Validation) -> Iterator[str]:
    if found.simulated:
        yield from _simulated(found.simulated)
    yield _table(
        "Scripted patients who never change",
        [
            *("script", "level", "mean", "SD", "range", "standard error", "false changes"),
            *("modes", "median problems", "their mean length", "chance_level"),
        ],
        (
            [
                *(it.kind, _figure(it.level, "g"), f"{it.mean:+.2f}", f"{it.deviation:.2f}"),
                *(f"{it.lowest:+.1f} to {it.highest:+.1f}", f"{it.standard_error:.2f}"),
                *(f"{it.false_changes:.1%}", it.modes, f"{it.median_problems:g}"),
                *(f"{it.mean_moves:.1f}", f"{it.at_chance:.0%}"),
            ]
            for it in found.scripted
        ),
    )


def _simulated(found: Simulated) -> Iterator[str]:
    rows = [[it.population, it.planning, *_precision(it.precision)] for it in found.groups]
    if found.across_fits:
        rows.append(["reference, across two fits", rows[0][1], *_precision(found.across_fits)])
    yield _table(
        f"{found.people:,} simulated people in each group",
        [
            "abilities",
            "planning",
            "reliability",
            "median problems",
            "after all",
            "coverage",
            "bias",
        ],
        rows,
    )
    if (classic := found.shallice_reliability) is not None:
        needed = _needed(found.groups[0].precision.reliability_by_length, classic)
        yield f"Problems to match the count of Shallice's 12 (reliability {classic:.3f}): {needed}."


def _precision(it: Precision) -> list[str]:
    lengths = (
        _figure(it.reliability),
        str(it.median_problems),
        _figure(it.reliability_by_length[-1]),
    )
    return [*lengths, f"{it.coverage:.1%}", f"{it.bias:+.2f}"]


def _needed(curve: Sequence[float], target: float) -> str:
    reached = (str(length) for length, value in enumerate(curve, 1) if value >= target)
    return next(reached, f"more than {len(curve)}")


def _figure(value: float | None, form: str = ".3f") -> str:
    return "" if value is None else format(value, form)


def _table(title: str, header: TableRow, rows: Iterable[TableRow]) -> str:
    """Return nothing for a table without rows."""
    lines = [header, ["---"] * len(header), *rows]
    body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
    return f"## {title}\n\n{body}" if lines[2:] else ""
