"""The tables: the measures that other tower tests report, and the evidence on planning."""

from app.assessment.result import Result
from app.protocols.schema import Protocol
from app.reports.document import Remark, ReportTable, Section
from app.reports.sections.method import STYLES
from app.reports.wording import NOT_AVAILABLE, percent, seconds


def allows_excess_moves(protocol: Protocol) -> bool:
    """Where a trial cannot outlast its minimum, a zero would only look like a clean record."""
    given = protocol.administration
    return given.trial_ends == "goal" and given.extra_moves != 0


def classic_section(protocol: Protocol, result: Result) -> Section:
    classic = result.classic
    rows = [
        [
            "Solved in the minimum",
            f"{classic.solved_in_minimum} of {classic.problems}",
            "At the first attempt, as are the counts and times below",
        ]
    ]
    if allows_excess_moves(protocol):
        rows += [
            ["Solved", f"{classic.solved} of {classic.problems}", "In any number of moves"],
            ["Excess moves", str(classic.excess_moves), "Beyond the minimum, in solved problems"],
        ]
    else:
        rows.append(
            ["Excess moves", NOT_AVAILABLE, "This protocol ends a trial before any is made"]
        )
    rows += [
        ["Planning time", seconds(classic.planning_ms), "Median, until the first ball is lifted"],
        ["Execution time", seconds(classic.execution_ms), "Median, from then to the last move"],
    ]
    if classic.movement_ms is not None:
        rows += [
            ["Movement time", seconds(classic.movement_ms), "Median for one copied move"],
            ["Thinking time", seconds(classic.thinking_ms), "Median per problem, beyond movement"],
        ]
    rows += [
        ["Rule violations", str(classic.rule_violations), "From an empty peg or onto a full one"],
        ["Put-backs", str(classic.put_backs), "A ball lifted and returned to its peg"],
    ]
    if classic.points is not None:
        attempts = protocol.administration.attempts
        rule = f"{attempts} for a first attempt in the minimum, 1 less for each later one"
        rows.insert(
            0, ["Krikorian's points", f"{classic.points} of {classic.maximum_points}", rule]
        )
    blocks: list[ReportTable | Remark] = [
        ReportTable(["Measure", "Result", "How it is scored"], rows)
    ]
    if protocol.select != "fixed":
        adaptive = (
            "The problems were chosen to suit this patient, so these counts and times do not "
            "compare with another person's, another visit's or a fixed test's."
        )
        blocks.append(Remark(adaptive))
    return Section("classic", "Classic measures", blocks)


def planning_section(result: Result) -> Section | None:
    if not result.planning:
        return None
    rows = [
        [STYLES[name].title, percent(probability), STYLES[name].meaning.capitalize()]
        for name, probability in result.planning.probabilities.items()
    ]
    style = result.planning.style
    verdict = (
        f"The evidence clearly favours {STYLES[style].title.lower()}."
        if style
        else "The evidence is not clear enough to name a style."
    )
    blocks = [
        ReportTable(["Assumption", "Probability", "What it means"], rows),
        Remark(f"From equal odds, given these moves. {verdict} The ability hardly depends on it."),
    ]
    return Section("planning", "Way of planning", blocks)
