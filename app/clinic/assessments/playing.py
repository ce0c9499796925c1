"""The way of a move, and of an examiner's action, into the log."""

from collections.abc import Collection
from typing import NamedTuple, NoReturn

from sqlalchemy import Connection, bindparam, select

from app.assessment.events import EVENT, DeviceEvent, ExaminerEvent
from app.assessment.flow import Advance, advance
from app.assessment.view import View, view_of
from app.clinic import audit
from app.clinic.access.caller import Caller, Role
from app.clinic.access.credentials import Credential, identify
from app.clinic.assessments.state import State, events_of, load, save
from app.clinic.store.database import Database
from app.clinic.store.tables.records import assessments, events
from app.errors import Conflict

Who = Caller | Credential
"""A credential is checked in the transaction that does the work, which saves a second one."""

_PLAYERS: tuple[Role, ...] = ("clinician", "device")

_VERSIONS = select(*assessments.c["id", "version", "action_version"]).where(
    assessments.c.id.in_(bindparam("ids", expanding=True))
)


def view(db: Database, who: Who, id: str) -> View:
    with db.read() as conn:
        state = load(conn, _caller(conn, who, _PLAYERS), id)
    return view_of(id, state.protocol, state.progress)


def language(db: Database, caller: Caller, id: str) -> str:
    """Of the patient's screens."""
    with db.read() as conn:
        load(conn, _caller(conn, caller, _PLAYERS), id)
        return str(conn.scalar(select(assessments.c.language).filter_by(id=id)))


def submit(db: Database, who: Who, id: str, event: DeviceEvent) -> View:
    """Returns once the event is committed. Sending it again changes nothing."""
    return _append(db, who, _PLAYERS, id, event)


def examine(db: Database, caller: Caller, id: str, event: ExaminerEvent) -> View:
    return _append(db, caller, ("clinician",), id, event)


class Versions(NamedTuple):
    log: int
    action: int
    """The log's length after the examiner's latest pause, resume, skip or stop."""


def versions(db: Database, ids: Collection[str]) -> dict[str, Versions]:
    """For waking long polls. It takes no caller, and nothing of it is sent to one."""
    with db.read() as conn:
        rows = conn.execute(_VERSIONS, {"ids": list(ids)}).all()
    return {id: Versions(log, action) for id, log, action in rows}


class _NeedsInference(Exception):
    """A trial ends, and choosing the next is too slow to do while holding the write lock."""


def _interrupt() -> NoReturn:
    raise _NeedsInference


def _append(
    db: Database, who: Who, roles: tuple[Role, ...], id: str, event: DeviceEvent | ExaminerEvent
) -> View:
    """Starts over whenever another request has added to the log in the meantime."""
    while True:
        with db.write() as conn:
            caller = _caller(conn, who, roles)
            state = load(conn, caller, id)
            if isinstance(event, DeviceEvent) and event.seq < state.progress.next_seq:
                _require_same(conn, state, event)
                return view_of(id, state.protocol, state.progress)
            try:
                step = advance(state.protocol, state.setup, state.progress, event, _interrupt)
            except _NeedsInference:
                log = events_of(conn, id)[: state.progress.version]
            else:
                if _store(conn, caller, state, step):
                    break
                continue
        step = advance(state.protocol, state.setup, state.progress, event, log.copy)
        with db.write() as conn:
            if _store(conn, caller, state, step):
                break
    return view_of(id, state.protocol, step.progress)


def _store(conn: Connection, caller: Caller, state: State, step: Advance) -> bool:
    if not save(conn, caller, state.id, step):
        return False
    if isinstance(cause := step.events[0], ExaminerEvent):
        audit.record(conn, caller, f"assessment.{cause.kind}", subject=state.id)
    return True


def _caller(conn: Connection, who: Who, roles: tuple[Role, ...]) -> Caller:
    caller = who if isinstance(who, Caller) else identify(conn, who)
    caller.require(*roles)
    return caller


def _require_same(conn: Connection, state: State, event: DeviceEvent) -> None:
    query = select(events.c.body).filter_by(assessment_id=state.id, seq=event.seq)
    if EVENT.validate_json(conn.execute(query).scalar_one()) != event:
        raise Conflict(
            f"Another event is stored under seq {event.seq}. The next is {state.progress.next_seq}."
        )
