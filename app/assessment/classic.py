"""The measures that other Tower of London tests report."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import median

from app.assessment.result import Classic, TrialRecord
from app.assessment.trials import first_attempts, trail_of
from app.protocols.schema import Protocol
from app.puzzles.space import ProblemSpace


def classic_measures(protocol: Protocol, trials: Sequence[TrialRecord]) -> Classic:
    first = first_attempts(trials)
    later = [trial for trial in trials if trial.phase == "test" and trial.attempt > 1]
    ended = [trial for trial in first if trial.ended]
    solved = [trial for trial in ended if trial.solved]
    movement = _median(t.moves[-1].time_ms for t in trials if t.phase == "copying" and t.minimal)
    attempts = protocol.administration.attempts
    points = sum(
        max(attempts + 1 - trial.attempt, 0)
        for trial in trials
        if trial.phase == "test" and trial.minimal
    )
    planned = len(protocol.sequence or protocol.problems) if protocol.select == "fixed" else 0
    logged = all(trial.violations is not None for trial in trials)
    has_points = attempts > 1 and _every_retry_given(first + later, attempts)
    return Classic(
        problems=len(ended),
        solved=len(solved),
        solved_in_minimum=sum(trial.minimal for trial in ended),
        excess_moves=sum(trial.legal_moves - trial.minimum_moves for trial in solved),
        planning_ms=_median(trial.planning_ms for trial in ended),
        execution_ms=_median(trial.execution_ms for trial in ended),
        rule_violations=_violations(first) if logged else None,
        later_rule_violations=_violations(later) if logged and attempts > 1 else None,
        put_backs=sum(trial.put_backs for trial in first),
        movement_ms=movement,
        thinking_ms=None
        if movement is None
        else _median(_thinking(protocol.space, t, movement) for t in ended),
        points=points if has_points else None,
        maximum_points=attempts * max(planned, len(ended)) if has_points else None,
    )


def _violations(trials: Iterable[TrialRecord]) -> int:
    return sum(trial.violations or 0 for trial in trials)


def _every_retry_given(trials: Sequence[TrialRecord], attempts: int) -> bool:
    """Tell whether each attempt that was due was given.

    A file may come from a test without second attempts, whose points would be too low.
    """
    given = {(trial.problem, trial.attempt) for trial in trials}
    return all(
        (trial.problem, trial.attempt + 1) in given
        for trial in trials
        if trial.ending in ("solved", "unsolved") and not trial.minimal and trial.attempt < attempts
    )


def _thinking(space: ProblemSpace, trial: TrialRecord, movement_ms: int) -> int | None:
    """Return a trial's time beyond the time that its moves take to make.

    It is subtracted move by move, so that a quick move cannot cancel a pause before another.
    """
    times = trail_of(space, trial).times_ms
    beyond = (max(end - start - movement_ms, 0) for start, end in pairwise([0, *times]))
    return sum(beyond) if times else None


def _median(times: Iterable[int | None]) -> int | None:
    known = [time for time in times if time is not None]
    return round(median(known)) if known else None
