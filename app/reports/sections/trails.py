"""Each trial as a strip of boards with its first error marked, and as frames to replay."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.assessment.result import MoveRecord, TrialRecord
from app.puzzles.space import Board
from app.reports.document import Strip, TrailBoard
from app.reports.wording import count, duration, seconds

ENDINGS = {
    None: "Under way",
    "solved": "Solved",
    "first_error": "Ended at the first error",
    "move_limit": "Not solved within the move limit",
    "event_limit": "Ended after too many actions",
    "gave_up": "Given up by the patient",
    "could_not_solve": "Ended by the examiner as not solved",
    "time_limit": "Not solved within the time limit",
    "skipped": "Skipped by the examiner",
    "stopped": "Stopped by the examiner",
    "unsolved": "Not solved",
}
_PHASES = {"practice": "Practice", "copying": "Copying", "test": "Problem", "training": "Exercise"}
_NOT_MOVES = {
    "put_back": "Ball put back",
    "empty_peg": "Rule violation: that peg is empty",
    "full_peg": "Rule violation: that peg is full",
}


class Frame(NamedTuple):
    at_ms: int
    board: Board
    lifted: int | None
    """The peg whose top ball is in the air."""
    caption: str


def titles(trials: Sequence[TrialRecord]) -> dict[int, str]:
    """What the report calls each trial: problems are counted within their phase."""
    counted = dict.fromkeys(_PHASES, 0)
    named = {}
    for trial in trials:
        counted[trial.phase] += trial.attempt == 1
        again = f", attempt {trial.attempt}" if trial.attempt > 1 else ""
        named[trial.number] = f"{_PHASES[trial.phase]} {counted[trial.phase]}{again}"
    return named


def strip(trial: TrialRecord, title: str) -> Strip:
    steps = [TrailBoard(trial.start, "Start")]
    for index, move in enumerate(trial.moves):
        if move.outcome not in _NOT_MOVES:
            first_error = index == trial.first_error
            steps.append(
                TrailBoard(move.board, _caption(len(steps), move, first_error), first_error)
            )
    replay = json.dumps(list(frames(trial)), separators=(",", ":"))
    return Strip(title, _outcome(trial), _details(trial), trial.goal, steps, replay)


def frames(trial: TrialRecord) -> Iterator[Frame]:
    """Every lift and drop at the time that the device recorded, put-backs and violations too."""
    last = Frame(0, trial.start, None, "Start")
    yield last
    number = 0
    for index, move in enumerate(trial.moves):
        dropped = max(last.at_ms, move.time_ms or 0)
        if move.lift_ms is not None and move.outcome != "empty_peg":
            lifted = min(max(last.at_ms, move.lift_ms), dropped)
            yield Frame(lifted, last.board, move.from_peg, last.caption)
        if move.outcome in _NOT_MOVES:
            caption = _NOT_MOVES[move.outcome]
        else:
            number += 1
            error = "first error" if index == trial.first_error else "error"
            caption = f"Move {number}: {error if move.outcome == 'error' else 'closer to the goal'}"
        last = Frame(dropped, move.board, None, caption)
        yield last


def _caption(number: int, move: MoveRecord, first_error: bool) -> str:
    return "First error" if first_error else f"{number} · {seconds(move.time_ms)}"


def _outcome(trial: TrialRecord) -> str:
    if trial.minimal:
        return f"Solved in the minimum of {count(trial.minimum_moves, 'move')}"
    made = f"{'in' if trial.solved else 'after'} {count(trial.legal_moves, 'move')}"
    ending = ENDINGS["solved" if trial.solved else trial.ending]
    return f"{ending} {made} (minimum {trial.minimum_moves})"


def _details(trial: TrialRecord) -> str:
    parts = [
        trial.planning_ms is not None and f"planning {seconds(trial.planning_ms)}",
        trial.execution_ms is not None and f"execution {seconds(trial.execution_ms)}",
        trial.violations and count(trial.violations, "rule violation"),
        trial.put_backs and count(trial.put_backs, "put-back"),
        trial.gap_ms and f"{duration(trial.gap_ms / 1000)} away",
    ]
    return " · ".join(part for part in parts if isinstance(part, str))
