"""Beginning an assessment, a retest or a training run."""

from secrets import randbits

from sqlalchemy import Connection, func, insert, select

from app.assessment.flow import begin
from app.assessment.rereading import reader_of
from app.assessment.result import TrialRecord
from app.assessment.setup import Setup
from app.assessment.training import mastered
from app.assessment.trials import first_attempts, trials_of
from app.assessment.view import View, view_of
from app.clinic import audit, patients, protocols
from app.clinic.access.caller import Caller
from app.clinic.assessments.reading import as_result, outcome_of
from app.clinic.assessments.records import find, history
from app.clinic.assessments.state import events_of, save
from app.clinic.patients.visits import at_visit
from app.clinic.store.database import Database, new_id, now
from app.clinic.store.tables.records import assessments
from app.errors import Conflict, InvalidInput, NotFound
from app.protocols.library import DEFAULT
from app.protocols.schema import Protocol

_MOST_VISITS_AVOIDED = 3
_EMPTY_LOG = {"progress": "{}", "status": "in_progress", "version": 0, "action_version": 0}


def start(
    db: Database,
    caller: Caller,
    patient_id: str,
    protocol: str = DEFAULT,
    practice: bool = False,
    copying: bool = False,
    language: str = "en",
    training_from: str | None = None,
) -> View:
    """A training run takes its protocol from the assessment that it trains from."""
    caller.require("clinician")
    setup = Setup(seed=randbits(31), practice=practice, copying=copying)
    with db.read() as conn:
        patients.find(conn, caller, patient_id)
        if training_from is None:
            setup = setup.model_copy(update={"avoid": _seen_last_time(conn, caller, patient_id)})
        else:
            chosen, state = _training_base(conn, caller, patient_id, training_from)
            setup = setup.model_copy(update={"train_from": state})
    if training_from is None:
        chosen = _named(db, caller, protocol)
    step = begin(chosen, setup)

    id = new_id()
    series = {"patient_id": patient_id, "is_training": training_from is not None}
    with db.write() as conn:
        # The lock makes sure that visits are counted in turn.
        patient = patients.find(conn, caller, patient_id, lock=True)
        protocols.pin(conn, chosen)
        visits = conn.execute(select(func.count(assessments.c.id)).filter_by(**series)).scalar_one()
        row = series | {
            "id": id,
            "clinic_id": caller.clinic_id,
            "examiner_id": caller.user_id,
            "protocol": chosen.name,
            "protocol_version": chosen.version,
            "setup": setup.model_dump_json(),
            "training_from": training_from,
            "visit": visits + 1,
            "language": language,
            "started_at": now(),
            "updated_at": now(),
        }
        conn.execute(insert(assessments), row | at_visit(caller, patient, now()) | _EMPTY_LOG)
        save(conn, caller, id, step)
        action = "assessment.start" if training_from is None else "training.start"
        audit.record(conn, caller, action, subject=id)
    return view_of(id, chosen, step.progress)


def _named(db: Database, caller: Caller, name: str) -> Protocol:
    try:
        return protocols.get(db, caller, name)
    except NotFound as error:
        raise InvalidInput(str(error)) from None  # A wrong choice, not a missing record.


def _seen_last_time(conn: Connection, caller: Caller, patient_id: str) -> tuple[str, ...]:
    """Back to the last completed test, so that a false start does not make us forget it."""
    tests = [record for record in history(conn, caller, patient_id) if not record.is_training]
    seen: list[str] = []
    for record in tests[::-1][:_MOST_VISITS_AVOIDED]:
        trials = first_attempts(trials_of(events_of(conn, record.id)))
        # The first problem is chosen at the start, perhaps before anyone saw the screen.
        seen += [trial.problem for trial in trials if trial.moves or len(trials) > 1]
        if record.status == "completed":
            break
    return tuple(dict.fromkeys(seen))


def _training_base(
    conn: Connection, caller: Caller, patient_id: str, id: str
) -> tuple[Protocol, tuple[str, ...]]:
    """The protocol, and the knowledge state with what earlier runs from it have added."""
    record = find(conn, caller, id)
    if record.patient.id != patient_id or record.is_training:
        raise InvalidInput("Training starts from an assessment of the same patient.")
    if record.status == "in_progress" or record.void_reason:
        raise Conflict("Training starts from an assessment that has ended and is not void.")
    protocol = protocols.pinned(conn, record.protocol_version)
    state = as_result(protocol, outcome_of(conn, id)).knowledge_state
    for run in history(conn, caller, patient_id):
        if run.training_from == id and not run.void_reason:
            state += [each.problem for each in trials_of(events_of(conn, run.id)) if _learnt(each)]
    return reader_of(protocol), tuple(dict.fromkeys(state))


def _learnt(trial: TrialRecord) -> bool:
    return trial.phase == "training" and mastered(trial)
