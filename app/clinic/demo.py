"""A clinic of simulated patients, who take their tests through the same code as real ones."""

import threading
from datetime import date, timedelta
from functools import partial
from itertools import count

from sqlalchemy import delete, insert, select, update

from app.assessment.events import Hint, Note, Stop
from app.assessment.flow import advance
from app.assessment.view import View, view_of
from app.clinic import assessments, patients, protocols
from app.clinic.access import accounts
from app.clinic.access.caller import Caller
from app.clinic.assessments.state import events_of, load, save
from app.clinic.store.database import Database, now
from app.clinic.store.tables import records
from app.errors import TowerpathError
from app.protocols.library import DEFAULT
from app.research.simulation.playing import SimulatedPatient

ACCOUNT = "demo"
DEVICE = "Simulated device"
_LIVE_TESTS = 20
_BETWEEN_TRIALS = timedelta(seconds=3)


class Sitting:
    """One simulated patient at one assessment."""

    def __init__(self, db: Database, caller: Caller, view: View, ability: float, seed: int) -> None:
        self.db, self.caller, self.view = db, caller, view
        with db.write() as conn:
            assessments.set_delivery(conn, caller, view.id, "second_device", DEVICE)
        protocol = protocols.get(db, caller, assessments.get(db, caller, view.id).protocol)
        self.patient = SimulatedPatient(protocol, seed, ability if protocol.scale else None)

    def play(self, trials: int = 1000) -> "Sitting":
        """In one transaction: a commit for each move would keep the visitor waiting on the disk."""
        id = self.view.id
        with self.db.write() as conn:
            while (trial := self.view.trial) and trial.number <= trials:
                state, seq = load(conn, self.caller, id), self.view.next_seq
                stuck = (
                    trial.phase == "training" and trial.attempt == 2 and not state.progress.events
                )
                event = Hint(seq=seq, time_ms=0) if stuck else self.patient(seq, trial)
                log = partial(events_of, conn, id)
                step = advance(state.protocol, state.setup, state.progress, event, log)
                save(conn, self.caller, id, step)
                self.view = view_of(id, state.protocol, step.progress)
        return self

    def examine(self, event: Note | Stop) -> "Sitting":
        self.view = assessments.examine(self.db, self.caller, self.view.id, event)
        return self

    def dated(self, days_ago: float) -> str:
        """Moves it into the past, and spreads its log over the time that its moves took."""
        id, events = self.view.id, records.events
        began = shown = at = now() - timedelta(days=days_ago)
        entries = assessments.log(self.db, self.caller, id)
        with self.db.write() as conn:
            stored = select(events).filter_by(assessment_id=id).order_by(events.c.position)
            rows = []
            for row, entry in zip(conn.execute(stored).mappings().all(), entries, strict=True):
                if entry.event.kind == "trial_started":
                    shown = at + _BETWEEN_TRIALS
                elif entry.event.kind == "move":
                    at = shown + timedelta(milliseconds=entry.event.time_ms)
                rows.append({**row, "at": at})
            # The log refuses updates.
            conn.execute(delete(events).filter_by(assessment_id=id))
            conn.execute(insert(events), rows)
            ended = None if self.view.trial else at
            times = {"started_at": began, "updated_at": at, "ended_at": ended}
            conn.execute(update(records.assessments).filter_by(id=id).values(times))
        return id


class DemoClinic:
    def __init__(self, db: Database, password: str) -> None:
        self.db = db
        self.caller = accounts.add(db, ACCOUNT, "admin", password, clinic="Demo clinic")
        self._numbers, self._seeds = count(1), count(1)

    def populate(self) -> None:
        retested = self._patient()
        first = self._sit(retested, -2.2).play().dated(92)
        self._sit(retested, -0.8, training_from=first).play(8).examine(
            Stop(reason="End of the simulated appointment.")
        ).dated(60)
        second = self._sit(retested, -0.4, copying=True).play(5)
        second.examine(Note(text="Simulated note: says each plan aloud before moving."))
        comment = "Simulated comment: worked steadily and needed no reminder of the rules."
        assessments.comment(self.db, self.caller, second.play().dated(1), comment)
        self._sit(self._patient(), 0.9).play().dated(2)
        self._sit(self._patient(), -3.6).play().dated(3)
        self._sit(self._patient(), -1.0).play(3).examine(
            Stop(reason="The simulated patient was too tired to go on.")
        ).dated(5)
        self._sit(self._patient(), 0.2, protocol="paper-11").play().dated(8)
        self._sit(self._patient(), 0.0).play(7).dated(0.005)
        self._patient()

    def keep_playing(self, closing: threading.Event) -> None:
        """Keeps a test under way at a human pace, so that the console has one to show."""
        for _ in range(_LIVE_TESTS):
            if closing.is_set():
                return
            sitting = self._sit(self._patient(), -0.7)
            try:
                self._play_live(sitting, closing)
            except TowerpathError:
                continue  # The visitor has stopped the test or erased the patient.

    def _play_live(self, sitting: Sitting, closing: threading.Event) -> None:
        db, caller, id = self.db, self.caller, sitting.view.id
        while (view := assessments.view(db, caller, id)).trial:
            move = sitting.patient(view.next_seq, view.trial)
            if closing.wait(1 + (move.time_ms - view.trial.time_ms) / 1000):
                return
            with db.read() as conn:
                if assessments.records.find(conn, caller, id).device != DEVICE:
                    return  # The visitor has taken it over.
            if not view.paused and assessments.view(db, caller, id) == view:
                assessments.submit(db, caller, id, move)

    def _patient(self) -> str:
        number = next(self._numbers)
        fields = patients.PatientFields(
            code=f"SIM-{number:03}",
            name="Simulated patient",
            birth_date=date(1945 + number * 7 % 45, 1 + number % 12, 15),
            sex="female" if number % 2 else "male",
            education_years=8 + number * 5 % 11,
        )
        return patients.add(self.db, self.caller, fields).id

    def _sit(
        self,
        patient: str,
        ability: float,
        protocol: str = DEFAULT,
        copying: bool = False,
        training_from: str | None = None,
    ) -> Sitting:
        view = assessments.start(
            self.db, self.caller, patient, protocol, copying=copying, training_from=training_from
        )
        return Sitting(self.db, self.caller, view, ability, next(self._seeds))
