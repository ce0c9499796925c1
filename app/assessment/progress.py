"""Where an assessment stands. This is the only code that applies an event to a board."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from app.assessment.events import (
    CUT_SHORT,
    MAX_EVENTS_PER_TRIAL,
    Completed,
    DeviceEvent,
    DeviceJoined,
    Ending,
    Event,
    Move,
    Pause,
    Phase,
    Resume,
    Stop,
    TrialEnded,
    TrialStarted,
)
from app.puzzles.space import Board
from app.puzzles.towers import Violation

Status = Literal["in_progress", "completed", "stopped"]
Outcome = Literal["minimal", "solved", "unsolved", "cut_short"]


class Progress(BaseModel):
    """The state after a log's last event. It is stored, so that a move need not read the log."""

    status: Status = "in_progress"
    version: int = 0
    """This is the length of the log."""
    next_seq: int = 1
    paused: bool = False
    trials: int = 0
    rules_broken: tuple[Violation, ...] = ()
    previous: tuple[Phase, Outcome] | None = None
    """This is how the latest finished trial went."""

    trial: TrialStarted | None = None
    board: Board = ""
    moves: int = 0
    events: int = 0
    time_ms: int = 0
    lift_ms: int | None = None
    """This is when the patient lifted a ball that they still held on changing device."""

    # A replay sets fields at every event, and Pydantic's own way to set one is ten times slower.
    if not TYPE_CHECKING:
        __setattr__ = object.__setattr__

    def after(self, *events: Event) -> "Progress":
        """Return the progress after these events, and leave this one as it is."""
        following = self.model_copy()
        for event in events:
            following.apply(event)
        return following

    def apply(self, event: Event) -> None:
        """Move on by one event, in place."""
        self.version += 1
        if isinstance(event, DeviceEvent):
            self.next_seq = event.seq + 1
            if self.trial and event.belongs_to(self.trial):
                self._play(self.trial, event)
            return
        match event:
            case TrialStarted():
                self.trial, self.trials, self.board = event, event.number, event.start
                self.moves, self.events, self.time_ms, self.lift_ms = 0, 0, 0, None
            case TrialEnded() if self.trial:
                self.previous = self.trial.phase, self._outcome(self.trial, event.ending)
                self.trial, self.time_ms = None, max(self.time_ms, event.time_ms or 0)
            case DeviceJoined():
                self.time_ms, self.lift_ms = max(self.time_ms, event.time_ms), event.lift_ms
            case Pause() | Resume():
                self.paused = isinstance(event, Pause)
            case Stop():
                self.status, self.paused = "stopped", False
            case Completed():
                self.status, self.paused = "completed", False

    @property
    def ending(self) -> Ending | None:
        """Say why the current trial is over, if the patient's moves have ended it."""
        if self.trial is None:
            return None
        if self.board == self.trial.goal:
            return "solved"
        if self.trial.ends_at_error and self._wasted_moves(self.trial):
            return "first_error"
        if self.moves == self.trial.move_limit:
            return "move_limit"
        return "event_limit" if self.events >= MAX_EVENTS_PER_TRIAL else None

    def _play(self, trial: TrialStarted, event: DeviceEvent) -> None:
        self.events += 1
        self.time_ms = max(self.time_ms, event.time_ms)
        if not isinstance(event, Move):
            return
        self.lift_ms = None
        tower, pegs = trial.tower, (event.from_peg, event.to_peg)
        board = tower.after(self.board, *pegs)
        if board != self.board:
            self.board, self.moves = board, self.moves + 1
        elif (broken := tower.violation(board, *pegs)) and broken not in self.rules_broken:
            self.rules_broken = (*self.rules_broken, broken)

    def _outcome(self, trial: TrialStarted, ending: Ending) -> Outcome:
        if ending == "solved":
            return "solved" if self._wasted_moves(trial) else "minimal"
        return "cut_short" if ending in CUT_SHORT else "unsolved"

    def _wasted_moves(self, trial: TrialStarted) -> int:
        distance = trial.tower.toward(trial.goal).distance
        return self.moves + distance[self.board] - distance[trial.start]
