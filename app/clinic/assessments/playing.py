"""Adding the moves of a device and the actions of an examiner to an assessment's log."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple, NoReturn

from sqlalchemy import Connection, bindparam, select

from app.assessment.events import EVENT, DeviceEvent, DeviceJoined, Event, ExaminerEvent, Given
from app.assessment.flow import Advance, advance
from app.assessment.view import View, view_of
from app.clinic import audit
from app.clinic.access.caller import Caller, Role
from app.clinic.access.credentials import Credential, identify
from app.clinic.assessments import clocks
from app.clinic.assessments.state import State, load, save
from app.clinic.store.database import Database
from app.clinic.store.event_log import events_in, log_text
from app.clinic.store.tables.records import assessments, events
from app.clinic.store.writes import SlowWork, Write, carry_out
from app.errors import Conflict
from app.puzzles.towers import Tower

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


class PlayerSettings(NamedTuple):
    """What the patient's page must know before it has a view."""

    language: str
    capacities: tuple[int, ...]
    unattended: bool
    version: int = 0
    """This is the length of the log. A view that the device has stored may be older."""


def player_settings(db: Database, caller: Caller, id: str) -> PlayerSettings:
    with db.read() as conn:
        state = load(conn, _caller(conn, caller, _PLAYERS), id)
        row = conn.execute(select(*assessments.c["language", "given"]).filter_by(id=id)).one()
    tower, unattended = state.protocol.space, row.given == "unattended"
    assert isinstance(tower, Tower)
    return PlayerSettings(row.language, tower.capacities, unattended, state.progress.version)


def language(db: Database, caller: Caller, id: str) -> str:
    """Return the language of the patient's screens."""
    return player_settings(db, caller, id).language


def submit(db: Database, who: Who, id: str, event: DeviceEvent) -> View:
    """Store a device's event, and return once it is committed. A repeat changes nothing."""
    return carry_out(db, submitting(who, id, event))


def submitting(who: Who, id: str, event: DeviceEvent) -> Write[View]:
    return partial(_append, who, _PLAYERS, id, event)


def examine(db: Database, caller: Caller, id: str, event: ExaminerEvent) -> View:
    return carry_out(db, partial(_append, caller, ("clinician",), id, event))


def reporting_clock(who: Who, id: str, reading: clocks.ClockReading) -> Write[None]:
    return lambda conn: clocks.keep(conn, load(conn, _caller(conn, who, _PLAYERS), id), reading)


def join_device(conn: Connection, caller: Caller, id: str, given: Given, device: str) -> None:
    """Log that a device takes the assessment over, in the transaction that gives it access."""
    while (state := load(conn, caller, id)).progress.trial:
        clock = clocks.current(conn, state)
        event = DeviceJoined(
            given=given, device=device, time_ms=clock.time_ms, lift_ms=clock.lift_ms
        )
        if save(conn, caller, id, Advance([event], state.progress.after(event))):
            clocks.keep(conn, state, clock)
            return


class Versions(NamedTuple):
    """The length of a log now, and after the examiner's latest action other than a note."""

    log: int
    action: int


def versions(db: Database, ids: Collection[str]) -> dict[str, Versions]:
    """Tell which long polls to wake. This takes no caller, and nothing of it is sent to one."""
    with db.read() as conn:
        rows = conn.execute(_VERSIONS, {"ids": list(ids)}).all()
    return {id: Versions(log, action) for id, log, action in rows}


class _NeedsInference(Exception):
    """A trial ends, and choosing the next is too slow to do while holding the write lock."""


def _interrupt() -> NoReturn:
    raise _NeedsInference


def _append(
    who: Who, roles: tuple[Role, ...], id: str, event: DeviceEvent | ExaminerEvent, conn: Connection
) -> View | SlowWork[View]:
    """Append the event, and start over whenever another request has added to the log."""
    caller = _caller(conn, who, roles)
    state = load(conn, caller, id)
    if isinstance(event, DeviceEvent) and event.seq < state.progress.next_seq:
        _require_same(conn, state, event)
        return view_of(id, state.protocol, state.progress)

    def store(step: Advance, conn: Connection) -> View | SlowWork[View]:
        if _store(conn, caller, state, step):
            return view_of(id, state.protocol, step.progress)
        return _append(who, roles, id, event, conn)

    given = state.protocol, state.setup, state.progress, event
    try:
        step = advance(*given, _interrupt)
    except _NeedsInference:
        shown_ms = None if isinstance(event, DeviceEvent) else clocks.current(conn, state).time_ms
        text = log_text(conn, id)

        def log() -> list[Event]:
            return events_in(text, id)[: state.progress.version]

        return SlowWork(lambda: partial(store, advance(*given, log, shown_ms)))
    return store(step, conn)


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
