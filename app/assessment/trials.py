"""Trials as a result shows them, made from the rows of a file or by replaying a log."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from app.assessment.events import (
    Completed,
    DeviceEvent,
    Ending,
    Event,
    Gap,
    Hint,
    Move,
    Phase,
    Stop,
    StopRule,
    TrialEnded,
    TrialStarted,
)
from app.assessment.progress import Progress
from app.assessment.result import MoveRecord, TrialRecord
from app.puzzles.space import Board, Problem, ProblemSpace, Trail
from app.puzzles.towers import Tower

# Taps on the hint button that follow each other this closely ask for one hint.
_REPEATED_TAP_MS = 1000


def peg_move(
    tower: Tower,
    goal: Board,
    board: Board,
    from_peg: int,
    to_peg: int,
    time_ms: int | None = None,
    lift_ms: int | None = None,
    input: str | None = None,
) -> MoveRecord:
    """Return what came of trying this move on `board`."""
    after = tower.after(board, from_peg, to_peg)
    return MoveRecord(
        board=after,
        from_peg=from_peg,
        to_peg=to_peg,
        time_ms=time_ms,
        lift_ms=lift_ms,
        input=input,
        outcome=judge(tower, goal, board, after)
        if after != board
        else tower.violation(board, from_peg, to_peg) or "put_back",
    )


def judge(space: ProblemSpace, goal: Board, board: Board, to: Board) -> Literal["closer", "error"]:
    return "closer" if to in space.toward(goal).closer.get(board, ()) else "error"


def record(
    space: ProblemSpace,
    problem: Problem,
    moves: Sequence[MoveRecord],
    *,
    number: int,
    ending: Ending | Literal["unsolved"] | None,
    phase: Phase = "test",
    attempt: int = 1,
    gap_ms: int = 0,
    hints: int = 0,
    replays: int = 0,
    ended_ms: int | None = None,
) -> TrialRecord:
    """Sum up one trial. `ended_ms` is needed only if it went on after its last move."""
    outcomes = [move.outcome for move in moves]
    legal = outcomes.count("closer") + outcomes.count("error")
    solved = bool(moves) and moves[-1].board == problem.goal
    minimum = space.minimum_moves(problem)
    began = _planning_ms(moves)
    last_move = moves[-1].time_ms if moves else None
    return TrialRecord(
        number=number,
        phase=phase,
        attempt=attempt,
        problem=str(space.canonical(problem)),
        start=problem.start,
        goal=problem.goal,
        minimum_moves=minimum,
        moves=list(moves),
        ending=ending,
        legal_moves=legal,
        solved=solved,
        minimal=solved and legal == minimum,
        first_error=outcomes.index("error") if "error" in outcomes else None,
        violations=len(moves) - legal - outcomes.count("put_back"),
        put_backs=outcomes.count("put_back"),
        planning_ms=began,
        execution_ms=None if began is None or last_move is None else max(last_move - began, 0),
        duration_ms=last_move if ended_ms is None else max(ended_ms, last_move or 0),
        gap_ms=gap_ms,
        hints=hints,
        replays=replays,
    )


def _planning_ms(moves: Sequence[MoveRecord]) -> int | None:
    """Planning ends when a ball is first lifted, and touching an empty peg lifts none."""
    for move in moves:
        if move.outcome != "empty_peg":
            return move.time_ms if move.lift_ms is None else move.lift_ms
    return None


def trail_of(space: ProblemSpace, trial: TrialRecord) -> Trail:
    """Return the legal moves in canonical colours, as a model takes them."""
    legal = [move for move in trial.moves if move.outcome in ("closer", "error")]
    times = tuple(move.time_ms for move in legal if move.time_ms is not None)
    boards = (trial.start, *(move.board for move in legal))
    timed, sat_ms = len(times) == len(legal), trial.duration_ms if trial.stuck else None
    return space.canonical_trail(
        Trail(trial.goal, boards, times if timed else (), trial.stuck, sat_ms)
    )


def first_attempts(trials: Iterable[TrialRecord]) -> list[TrialRecord]:
    """Return the trials that measure. A second attempt is at a problem already seen."""
    return [trial for trial in trials if trial.phase == "test" and trial.attempt == 1]


@dataclass
class ReplayedLog:
    """Everything that follows from a log without a model."""

    progress: Progress = field(default_factory=Progress)
    trials: list[TrialRecord] = field(default_factory=list)
    """These are the trials of every phase, and the one under way."""
    ended_by: StopRule | Literal["examiner"] | None = None
    interrupted: bool = False
    """The device reported a gap in a trial that counts, which practice and copying do not."""
    late_moves: bool = False
    """A move arrived for a trial that had ended, while the assessment went on."""


def replay(events: Iterable[Event]) -> ReplayedLog:
    """Read a log from its start. What arrived after the assessment's end changes no finding."""
    log = ReplayedLog()
    progress = log.progress
    played: list[_TrialInPlay] = []
    for event in events:
        trial, board = progress.trial, progress.board
        progress.apply(event)
        if isinstance(event, DeviceEvent):
            applied = event.belongs_to(trial)
            if applied:
                played[-1].add(event, board)
            if log.ended_by is None:
                log.late_moves |= event.kind == "move" and not applied
                if event.kind == "gap":
                    during = played[(event.trial or progress.trials) - 1].started
                    log.interrupted |= during.phase in ("test", "training")
        elif isinstance(event, TrialStarted):
            played.append(_TrialInPlay(event))
        elif isinstance(event, TrialEnded) and trial:
            log.trials.append(played[-1].as_record(event.ending, progress.time_ms))
        elif isinstance(event, Completed | Stop):
            log.ended_by = event.rule if isinstance(event, Completed) else "examiner"
    if progress.trial:
        log.trials.append(played[-1].as_record(None, progress.time_ms))
    return log


def trials_of(events: Iterable[Event]) -> list[TrialRecord]:
    """Return every trial of a log, in every phase, including the one under way."""
    return replay(events).trials


class _TrialInPlay:
    """This collects what the device reports during one trial."""

    def __init__(self, started: TrialStarted) -> None:
        self.started = started
        self.moves: list[MoveRecord] = []
        self.gap_ms = 0
        self.help_shown: list[str] = []
        self.latest_hint: Hint | None = None

    def add(self, event: DeviceEvent, board: Board) -> None:
        if isinstance(event, Move):
            pegs, times = (event.from_peg, event.to_peg), (event.time_ms, event.lift_ms)
            tower, goal = self.started.tower, self.started.goal
            self.moves.append(peg_move(tower, goal, board, *pegs, *times, event.input))
            self.latest_hint = None
        elif isinstance(event, Hint):
            if not self._repeats_a_tap(event):
                self.help_shown.append(event.shown)
            self.latest_hint = event
        elif isinstance(event, Gap) and event.cause != "network":
            # Play goes on without the network, so an outage is no time away.
            self.gap_ms += event.duration_ms

    def as_record(self, ending: Ending | None, time_ms: int) -> TrialRecord:
        trial = self.started
        return record(
            trial.tower,
            Problem(trial.start, trial.goal),
            self.moves,
            number=trial.number,
            ending=ending,
            phase=trial.phase,
            attempt=trial.attempt,
            gap_ms=self.gap_ms,
            hints=self.help_shown.count("move"),
            replays=self.help_shown.count("solution"),
            ended_ms=time_ms or None,
        )

    def _repeats_a_tap(self, hint: Hint) -> bool:
        latest = self.latest_hint
        if latest is None or not latest.shown == hint.shown == "move":
            return False
        return hint.time_ms - latest.time_ms < _REPEATED_TAP_MS
