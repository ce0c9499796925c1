"""This assessment beside the patient's earlier ones, and the training between them."""

import math
from dataclasses import dataclass
from itertools import pairwise
from statistics import NormalDist

from app.assessment.result import Flag
from app.clinic.access.caller import Caller
from app.clinic.assessments import FullRecord, Record
from app.models.summary import Ability
from app.reports.document import Block, Chart, Charts, Paragraph, Remark, ReportTable, Section
from app.reports.figures.charts import visits_chart
from app.reports.sections.flags import FLAGS
from app.reports.wording import INTERVAL, NOT_AVAILABLE, count, day, interval, listed, signed

MOST_VISITS = 8
_Z = NormalDist().inv_cdf(0.95)


@dataclass(frozen=True)
class Visit:
    date: str
    ability: Ability
    flags: list[Flag]


@dataclass(frozen=True)
class Change:
    difference: float
    margin: float
    """Measurement error alone stays within this, either way, nine times in ten."""

    @classmethod
    def between(cls, before: Ability, after: Ability) -> "Change":
        error = math.hypot(before.standard_error, after.standard_error)
        return cls(after.estimate - before.estimate, _Z * error)

    @property
    def exceeds_error(self) -> bool:
        return abs(self.difference) > self.margin


def comparable_visits(full: FullRecord, caller: Caller) -> list[Visit]:
    """Oldest first and this one last. Empty if there is nothing to compare it with."""
    record, result = full.record, full.result
    visits = [
        Visit(_date(other, caller), other.ability, other.flags)
        for other in _earlier_tests(full)
        if other.ability and other.scale and other.scale == result.protocol.scale
    ]
    if not (visits and result.ability and record.ended_at):
        return []
    return [*visits, Visit(_date(record, caller), result.ability, result.flags)]


def change_sentence(visits: list[Visit]) -> str | None:
    if not visits:
        return None
    before = visits[-2]
    change = Change.between(before.ability, visits[-1].ability)
    verdict = "more than" if change.exceeds_error else "within"
    flagged = f" The earlier result was flagged ({_flags(before)})." if before.flags else ""
    size, way = abs(change.difference), "higher" if change.difference > 0 else "lower"
    now = f"{size:.1f} {way}" if round(size, 1) else "the same"
    return (
        f"On {before.date} the estimate was {signed(before.ability.estimate)}. It is now {now}, "
        f"which is {verdict} measurement error (±{change.margin:.1f}); practice effects are not "
        f"corrected for.{flagged}"
    )


def training_sentence(full: FullRecord, caller: Caller) -> str | None:
    runs = [run for run in full.history if run.is_training and run.played and not run.voided_at]
    if not runs:
        return None
    latest = day(caller.local(runs[-1].started_at))
    return (
        f"The patient had {count(len(runs), 'training run')} on this task beforehand "
        f"({'the latest ' if runs[1:] else ''}on {latest}), which may have raised the result."
    )


def retest_section(full: FullRecord, caller: Caller) -> Section | None:
    visits = comparable_visits(full, caller)
    blocks = _comparison(visits) if visits else []
    left_out = len(_earlier_tests(full)) - len(visits[:-1])
    if left_out and full.record.ended_at:
        blocks.append(
            Paragraph(
                f"Not compared: {count(left_out, 'earlier assessment')}. Only results with an "
                "ability on the same scale can be set side by side."
            )
        )
    return Section("retests", "Earlier visits", blocks) if blocks else None


def _comparison(visits: list[Visit]) -> list[Block]:
    changes = [None, *(Change.between(a.ability, b.ability) for a, b in pairwise(visits))]
    rows = [
        [
            visit.date,
            signed(visit.ability.estimate, 2),
            interval(visit.ability),
            signed(change.difference, 2) if change else NOT_AVAILABLE,
            _verdict(change) if change else NOT_AVAILABLE,
            _flags(visit).capitalize() or "None",
        ]
        for visit, change in zip(visits, changes, strict=True)
    ]
    shown = visits[-MOST_VISITS:]
    latest = f" The latest {len(shown)} are drawn." if len(shown) < len(visits) else ""
    figure = visits_chart([(visit.date, visit.ability) for visit in shown])
    return [
        Charts([Chart("Planning ability by visit", figure, f"Each with its {INTERVAL}.{latest}")]),
        ReportTable(
            ["Visit", "Ability", INTERVAL, "Change", "Beyond measurement error", "Flags"], rows
        ),
        Remark(
            f"A change is beyond measurement error when it is more than {_Z:.3f} times the "
            "standard error of the difference, which error alone reaches in one retest in ten. "
            "Practice effects are not corrected for: familiarity alone can raise a result."
        ),
    ]


def _earlier_tests(full: FullRecord) -> list[Record]:
    """Those that had ended when this one did, so that a filed report never gains a visit."""
    until = full.record.ended_at or full.record.updated_at
    ended = [
        other
        for other in full.history
        if other.ended_at and other.ended_at <= until and not (other.is_training or other.voided_at)
    ]
    return sorted(ended, key=lambda other: other.ended_at or until)


def _date(record: Record, caller: Caller) -> str:
    return day(record.day(caller))


def _verdict(change: Change) -> str:
    return f"{'Yes' if change.exceeds_error else 'No'} (±{change.margin:.2f})"


def _flags(visit: Visit) -> str:
    return listed([FLAGS[flag].title.lower() for flag in visit.flags])
