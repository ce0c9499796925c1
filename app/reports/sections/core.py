"""The one source of the page, the PDF and the hospital record's text."""

from collections import Counter

from app.assessment.result import Result
from app.assessment.scoring import tried
from app.clinic.assessments import FullRecord
from app.reports.document import (
    Block,
    Chart,
    Charts,
    Conclusion,
    Notice,
    Paragraph,
    Remark,
    Section,
    Terms,
    Typed,
)
from app.reports.figures.charts import Bar, ability_chart, success_chart
from app.reports.parts import ReportCase, ReportPart, finding, notice, section
from app.reports.sections import circumstances, knowledge, measures, retests, trails
from app.reports.sections.findings import expected_success, findings
from app.reports.sections.flags import FLAGS
from app.reports.sections.method import method_section
from app.reports.wording import INTERVAL, interval, percent, signed


@finding(10)
def first_findings(case: ReportCase) -> str:
    full, caller = case.full, case.caller
    visits = retests.comparable_visits(full, caller)
    history = [retests.change_sentence(visits), retests.training_sentence(full, caller)]
    return " ".join(findings(full, case.day, list(filter(None, history)), case.simulated))


@section("summary", 10)
def findings_section(case: ReportCase) -> Section:
    paragraphs = [*case.paragraphs("finding"), *case.paragraphs("limit")]
    return Section("findings", "Findings", [Conclusion(paragraphs), *_charts(case.full)])


@section("summary", 60)
def validity(case: ReportCase) -> Section:
    return _validity(case.result)


@section("summary", 70, needs_findings=False)
def comments(case: ReportCase) -> Section:
    text = case.record.comments
    return Section(
        "comments", "Clinician's comments", [Typed(text) if text else Paragraph("None.")]
    )


def _notice(index: int) -> ReportPart[Notice]:
    def write(case: ReportCase) -> Notice | None:
        shown = circumstances.notices(case.full, case.caller, case.simulated)
        return shown[index] if index < len(shown) else None

    return notice(10 + index)(write)


def _fringe(case: ReportCase, index: int) -> Section | None:
    both = knowledge.fringe_sections(case.result)
    return both[index] if both else None


first_notice, second_notice, third_notice = map(_notice, range(3))
strongest = section("details", 10)(lambda case: _fringe(case, 0))
upcoming = section("details", 11)(lambda case: _fringe(case, 1))
visits = section("details", 12)(lambda case: retests.retest_section(case.full, case.caller))
knowledge_map = section("details", 13)(lambda case: knowledge.map_section(case.result))
classic = section("details", 14)(lambda case: measures.classic_section(case.protocol, case.result))
_always = section("details", 15, needs_findings=False)
notes = _always(lambda case: circumstances.examiner_notes(case.full, case.caller))
scored = _always(lambda case: _trail_sections(case.result)[0])
unscored = _always(lambda case: _trail_sections(case.result)[1])
method = _always(lambda case: method_section(case.protocol, case.result))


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
