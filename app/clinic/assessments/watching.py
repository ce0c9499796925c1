"""What the examiner's console shows beside the board."""

from dataclasses import dataclass
from datetime import datetime

from app.assessment.events import Move, Note, TrialStarted
from app.assessment.rereading import reader_of
from app.assessment.result import Estimate, TrialRecord
from app.assessment.scoring import current_estimate, tried
from app.assessment.trials import trials_of
from app.clinic.access.caller import Caller
from app.clinic.assessments.reading import entries_of
from app.clinic.assessments.state import load
from app.clinic.store.database import Database
from app.puzzles.space import ProblemSpace


@dataclass(frozen=True, slots=True)
class TimedNote:
    """An examiner's note, with when and during which trial it was written."""

    at: datetime
    trial: int
    text: str


@dataclass(frozen=True, slots=True)
class ConsoleView:
    """The estimate, the trials and the notes so far."""

    estimate: Estimate
    tried: list[str]
    trials: list[TrialRecord]
    notes: list[TimedNote]
    last_move_at: datetime | None
    space: ProblemSpace


def findings(db: Database, caller: Caller, id: str) -> ConsoleView:
    """Return the findings as of the last move. Only opening the console is audited, not this."""
    caller.require("clinician")
    with db.read() as conn:
        protocol, entries = load(conn, caller, id).protocol, entries_of(conn, id)
    notes, number, last_move_at = [], 0, None
    for entry in entries:
        if isinstance(entry.event, TrialStarted):
            number = entry.event.number
        elif isinstance(entry.event, Move):
            last_move_at = entry.at
        elif isinstance(entry.event, Note):
            notes.append(TimedNote(entry.at, number, entry.event.text))
    events = [entry.event for entry in entries]
    trials = trials_of(events)
    problems = [trial.problem for trial in tried(protocol, trials)]
    estimate = current_estimate(reader_of(protocol), events)
    return ConsoleView(estimate, problems, trials, notes, last_move_at, protocol.space)
