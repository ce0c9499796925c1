"""Page two: each problem in brief, and the measures that other tower tests report."""

import math
from collections.abc import Iterator, Sequence

from app.assessment.result import TrialRecord
from app.protocols.parts import ReferenceRate
from app.protocols.schema import Protocol
from app.reports.document import Block, Remark, ReportTable, Section
from app.reports.parts import ReportCase, section
from app.reports.sections.trails import ending_in_words, with_attempt
from app.reports.words import NOT_AVAILABLE, Words, phrase


def allows_excess_moves(protocol: Protocol) -> bool:
    """Where a trial cannot outlast its minimum, a zero would only look like a clean record."""
    given = protocol.administration
    return given.trial_ends == "goal" and given.extra_moves != 0


@section("details", 10, needs_findings=False)
def problems_section(case: ReportCase) -> Section | None:
    say = case.words.say
    problems: list[list[TrialRecord]] = []
    for trial in (trial for trial in case.result.trials if trial.phase == "test"):
        if trial.attempt == 1:
            problems.append([])
        problems[-1].append(trial)
    # The problem that was waiting when the test was stopped may never have been seen.
    if problems and not (problems[-1][0].ended or problems[-1][0].moves):
        problems.pop()
    if not problems:
        return None
    columns = [
        say("Problem"),
        say("Minimum"),
        say("Moves"),
        say("Planning time"),
        say("Total time"),
        say("Rule violations"),
        say("Outcome"),
    ]
    rows = [[str(n), *_problem(case.words, attempts)] for n, attempts in enumerate(problems, 1)]
    blocks: list[Block] = [ReportTable(columns, rows)]
    if any(attempts[1:] for attempts in problems):
        repeated = say(
            "Moves and times are those of the first attempt. Rule violations are those of all."
        )
        blocks.append(Remark(repeated))
    return Section("problems", say("The problems"), blocks)


@section("details", 20)
def classic_section(case: ReportCase) -> Section:
    say = case.words.say
    rows = [*_scores(case), *_times(case), *_slips(case)]
    columns = [say("Measure"), say("Result"), say("How it is scored")]
    remarks = _reference_rates(case)
    if case.protocol.administration.attempts > 1:
        remarks.append(say("Unless a row says otherwise, it counts first attempts only."))
    if case.protocol.select != "fixed":
        remarks.append(
            say(
                "The problems were chosen to suit this patient, so the numbers solved and the "
                "times in seconds do not compare with another person's or another visit's."
            )
        )
    blocks = [ReportTable(columns, rows), *([Remark(" ".join(remarks))] if remarks else [])]
    return Section("classic", say("Classic measures"), blocks)


def _problem(words: Words, attempts: Sequence[TrialRecord]) -> list[str]:
    first, last = attempts[0], attempts[-1]
    return [
        str(first.minimum_moves),
        str(first.legal_moves),
        words.seconds(first.planning_ms),
        words.seconds(first.duration_ms),
        str(sum(trial.violations or 0 for trial in attempts)),
        with_attempt(words, ending_in_words(words, last), last),
    ]


def _scores(case: ReportCase) -> Iterator[list[str]]:
    say, classic = case.words.say, case.result.classic

    def out_of(some: int, most: int | None) -> str:
        return say("{some} of {most}", some=some, most=most)

    if classic.points is not None:
        rule = say(
            "{points} for a first attempt in the minimum, and 1 less for each later one",
            points=case.protocol.administration.attempts,
        )
        yield [say("Krikorian's points"), out_of(classic.points, classic.maximum_points), rule]
    minimal = out_of(classic.solved_in_minimum, classic.problems)
    yield [say("Solved in the minimum"), minimal, say("In the fewest possible moves")]
    if allows_excess_moves(case.protocol):
        solved = out_of(classic.solved, classic.problems)
        yield [say("Solved"), solved, say("In any number of moves")]
        beyond = say("Beyond the minimum, in the solved problems")
        yield [say("Excess moves"), str(classic.excess_moves), beyond]


def _times(case: ReportCase) -> Iterator[list[str]]:
    say, seconds, classic = case.words.say, case.words.seconds, case.result.classic
    lifted = say("Median, until the first ball is lifted")
    yield [say("Planning time"), seconds(classic.planning_ms), lifted]
    moved = say("Median, from then to the last move")
    yield [say("Execution time"), seconds(classic.execution_ms), moved]
    if classic.movement_ms is not None:
        yield [
            say("Movement time"),
            seconds(classic.movement_ms),
            say("Median for one copied move"),
        ]
        beyond = say("Median per problem, beyond the movement time")
        yield [say("Thinking time"), seconds(classic.thinking_ms), beyond]


def _slips(case: ReportCase) -> Iterator[list[str]]:
    say, classic = case.words.say, case.result.classic
    broken = say("Tries to take from an empty peg or to place on a full one")
    yield [say("Rule violations"), _count(classic.rule_violations), broken]
    if classic.later_rule_violations is not None:
        later = say("The same, in second and later attempts")
        yield [say("Later rule violations"), _count(classic.later_rule_violations), later]
    yield [
        say("Put-backs"),
        _count(classic.put_backs),
        say("Balls lifted and returned to their peg"),
    ]


def _reference_rates(case: ReportCase) -> list[str]:
    words, calibration = case.words, case.protocol.calibration
    if not calibration:
        return []

    def usual(text: str, rate: ReferenceRate) -> str:
        problems = case.result.classic.problems
        mean, high = rate.per_problem * problems, math.ceil(rate.high * problems)
        return words.say(text, mean=words.number(mean, 1), high=words.number(high))

    told = [words.say("There is no reference rate for rule violations.")]
    if calibration.rule_violations:
        text = phrase(
            "In as many problems, the reference group averages {mean} rule violations, and 19 in "
            "20 have no more than {high}."
        )
        told = [usual(text, calibration.rule_violations)]
    if calibration.put_backs:
        text = phrase(
            "In as many problems, the reference group averages {mean} put-backs, and 19 in 20 "
            "have no more than {high}."
        )
        told.append(usual(text, calibration.put_backs))
    return told


def _count(number: int | None) -> str:
    return NOT_AVAILABLE if number is None else str(number)
