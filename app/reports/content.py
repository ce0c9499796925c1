"""The one source of the page, the PDF and the hospital record's text."""

from collections import Counter
from collections.abc import Iterable

from app.assessment.result import Result
from app.assessment.scoring import tried
from app.clinic.access.caller import Caller
from app.clinic.assessments import FullRecord
from app.errors import Conflict
from app.reports.document import (
    Block,
    Chart,
    Charts,
    Findings,
    Paragraph,
    Remark,
    Report,
    Section,
    Terms,
    Typed,
)
from app.reports.figures.charts import Bar, ability_chart, success_chart
from app.reports.sections import circumstances, knowledge, measures, retests, trails
from app.reports.sections.findings import expected_success, findings
from app.reports.sections.flags import FLAGS
from app.reports.sections.method import method_section
from app.reports.wording import INTERVAL, day, interval, percent, signed

TITLE = "Tower of London report"


def has_findings(full: FullRecord) -> bool:
    """Otherwise the report holds the record of what happened, and no estimate."""
    return full.result.measured and not full.record.voided_at


def report_of(full: FullRecord, caller: Caller, simulated: bool = False) -> Report:
    record, protocol, result = full.record, full.protocol, full.result
    if record.is_training:
        raise Conflict("A training run is not an assessment, and has no report.")
    tested = caller.local(circumstances.began_at(full))
    summary: list[Section | None] = []
    details: list[Section | None] = []
    if has_findings(full):
        visits = retests.comparable_visits(full, caller)
        history = [retests.change_sentence(visits), retests.training_sentence(full, caller)]
        paragraphs = findings(full, tested, list(filter(None, history)), simulated)
        summary = [
            Section("findings", "Findings", [Findings(paragraphs), *_charts(full)]),
            _validity(result),
        ]
        details = [
            *knowledge.fringe_sections(result),
            retests.retest_section(full, caller),
            knowledge.map_section(result),
            measures.classic_section(protocol, result),
            measures.planning_section(result),
        ]
    comments = Typed(record.comments) if record.comments else Paragraph("None.")
    summary.append(Section("comments", "Clinician's comments", [comments]))
    details += [
        circumstances.examiner_notes(full, caller),
        *_trail_sections(result),
        method_section(protocol, result),
    ]
    return Report(
        title=TITLE,
        clinic=caller.clinic_name,
        patient=" · ".join(filter(None, [record.patient.code, record.patient.name])),
        reference=f"Towerpath · {day(tested)} · assessment {record.id}",
        notices=circumstances.notices(full, caller, simulated),
        facts=circumstances.facts(full, caller),
        summary=_present(summary),
        details=_present(details),
    )


def _charts(full: FullRecord) -> list[Block]:
    result = full.result
    charts = []
    if ability := result.ability:
        caption = f"Estimate {signed(ability.estimate)}, {INTERVAL} {interval(ability)}."
        charts.append(Chart("Planning ability", ability_chart(ability), caption))
    return [Charts([*charts, _success_chart(full)])]


def _success_chart(full: FullRecord) -> Chart:
    trials = [trial for trial in tried(full.protocol, full.result.trials) if trial.ended]
    given = Counter(trial.minimum_moves for trial in trials)
    if expected := expected_success(full.result):
        bars = {n: Bar(share, percent(share), n in given) for n, share in expected.items()}
        dashed = " Dashed: none tried." if bars.keys() - given.keys() else ""
        caption = f"Predicted share solved in the fewest moves.{dashed}"
        return Chart("Expected success", success_chart(bars), caption)
    solved = Counter(trial.minimum_moves for trial in trials if trial.minimal)
    bars = {n: Bar(solved[n] / of, f"{solved[n]}/{of}", True) for n, of in given.items()}
    caption = "Solved in the fewest moves, of the problems tried."
    return Chart("Observed success", success_chart(bars), caption)


def _validity(result: Result) -> Section:
    entries = [(FLAGS[flag].title, FLAGS[flag].meaning) for flag in result.flags]
    block = Terms(entries, warning=True) if entries else Paragraph("No flag was raised.")
    return Section("validity", "Validity flags", [block])


def _trail_sections(result: Result) -> list[Section | None]:
    named = trails.titles(result.trials)
    scored = [trails.strip(t, named[t.number]) for t in result.trials if t.phase == "test"]
    others = [trails.strip(t, named[t.number]) for t in result.trials if t.phase != "test"]
    key = Remark(
        "In the colours that the patient saw. Under each board are the move's number and its time "
        "since the problem appeared."
    )
    return [
        Section("trails", "Trails", [key, *scored]) if scored else None,
        Section("preparation", "Before the test", others) if others else None,
    ]


def _present(sections: Iterable[Section | None]) -> list[Section]:
    return [section for section in sections if section]
