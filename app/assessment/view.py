"""What the patient's device is told. It holds no score and nothing that names the patient."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, Field

from app.assessment.events import Phase, TrialStarted
from app.assessment.progress import Progress, Status
from app.protocols.schema import Protocol
from app.puzzles.space import Board, Problem
from app.puzzles.towers import Pegs, Tower, Violation

Feedback = Literal["minimal", "solved", "unsolved", "neutral"]


class TrialView(BaseModel):
    """The trial on the patient's screen."""

    number: int
    start: Board
    goal: Board
    board: Board
    phase: Phase
    attempt: int
    attempts: int = Field(description="The test phase allows this many attempts at each problem.")
    moves: int = Field(description="This counts the legal moves made so far.")
    time_ms: int = Field(description="This is the time of the trial's latest event.")
    lift_ms: int | None = Field(
        description="This is when a ball was lifted on the device before this one."
    )
    give_up_after_ms: int | None = Field(
        description="From this time on, the screen offers to give up."
    )
    time_limit_ms: int | None = Field(description="At this time the device sends `time_up`.")
    move_limit: int | None = Field(description="The trial ends after this many legal moves.")
    ends_at_error: bool = Field(description="The trial ends at a move not in `best_moves`.")
    target_moves: int | None = Field(
        description="The minimum is given only if the protocol tells the patient."
    )
    best_moves: dict[Board, list[Pegs]] | None = Field(
        description="These moves come closer to the goal. They are given only where the "
        "device needs them without the network: to end a trial at its first "
        "error, and for hints in training."
    )


class View(BaseModel):
    """Where an assessment stands, as far as the patient's device may know."""

    id: str
    status: Status
    next_seq: int
    trial: TrialView | None
    paused: bool
    feedback: Feedback | None = Field(
        description="This is the feedback on the trial before. `neutral` gives nothing away."
    )
    rules_broken: list[Violation] = Field(
        description="The patient has been reminded of these rules."
    )
    version: int = Field(description="This is the length of the log. It grows with every change.")


def view_of(id: str, protocol: Protocol, progress: Progress) -> View:
    return View(
        id=id,
        status=progress.status,
        next_seq=progress.next_seq,
        trial=progress.trial and _trial_view(protocol, progress, progress.trial),
        paused=progress.paused,
        feedback=_feedback(protocol, progress),
        rules_broken=list(progress.rules_broken),
        version=progress.version,
    )


def _trial_view(protocol: Protocol, progress: Progress, trial: TrialStarted) -> TrialView:
    problem = Problem(trial.start, trial.goal)
    training = trial.phase == "training"
    announced = training or (protocol.administration.announce_minimum and trial.phase != "copying")
    return TrialView(
        number=trial.number,
        start=trial.start,
        goal=trial.goal,
        board=progress.board,
        phase=trial.phase,
        attempt=trial.attempt,
        attempts=protocol.administration.attempts,
        moves=progress.moves,
        time_ms=progress.time_ms,
        lift_ms=progress.lift_ms,
        give_up_after_ms=protocol.administration.give_up_after_ms,
        time_limit_ms=protocol.administration.time_limit_ms,
        move_limit=trial.move_limit,
        ends_at_error=trial.ends_at_error,
        target_moves=trial.tower.minimum_moves(problem) if announced else None,
        best_moves=_best_moves(trial.tower, trial.goal)
        if training or trial.ends_at_error
        else None,
    )


@cache
def _best_moves(tower: Tower, goal: Board) -> dict[Board, list[Pegs]]:
    return {
        board: [tower.pegs_between(board, to) for to in closer]
        for board, closer in tower.toward(goal).closer.items()
    }


def _feedback(protocol: Protocol, progress: Progress) -> Feedback | None:
    if progress.previous is None:
        return None
    phase, outcome = progress.previous
    if outcome == "cut_short" or (phase == "test" and not protocol.administration.feedback):
        return "neutral"
    return outcome
