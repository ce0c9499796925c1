"""Searching a clinic's audit trail."""

from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Connection, Row, Select, func, or_, select

from app.clinic import audit
from app.clinic.access.caller import Caller
from app.clinic.patients import code_key
from app.clinic.store.database import Database
from app.clinic.store.tables.access import audit_log
from app.clinic.store.tables.records import assessments, patients

PAGE_SIZE = 50
_STRETCH = 10_000
_LOG = audit_log.c


@dataclass(frozen=True)
class AuditEntry:
    id: int
    at: datetime
    actor: str
    address: str | None
    action: str
    subject: str | None
    detail: str
    patient: str | None
    """The code, looked up for showing. It is not in the trail, and goes with an erasure."""


Day = Annotated[date, Field(ge=date(2000, 1, 1), le=date(2999, 1, 1))]
_BLANK_IS_NONE = BeforeValidator(lambda value: value or None)


class Search(BaseModel):
    words: str = Field(default="", max_length=200)
    """Each must occur in the entry."""
    patient: str = Field(default="", max_length=200)
    """A patient's code."""
    since: Annotated[Day | None, _BLANK_IS_NONE] = None
    until: Annotated[Day | None, _BLANK_IS_NONE] = None
    before: int | None = Field(default=None, ge=1, lt=2**63)


def search(db: Database, caller: Caller, wanted: Search) -> tuple[list[AuditEntry], int | None]:
    """A page of entries, newest first, and the `before` of the next page if there is one."""
    caller.require("admin")
    query = _matching(caller, wanted).order_by(_LOG.id.desc()).limit(PAGE_SIZE + 1)
    with db.read() as conn:
        end = (conn.scalar(select(func.max(_LOG.id))) or 0) + 1
    rows: list[Row[Any]] = []
    # A stretch at a time, because a move on SQLite may have to wait for a reader to finish.
    for before in range(min(end, wanted.before or end), 0, -_STRETCH):
        with db.read() as conn:
            rows += conn.execute(query.where(_LOG.id.between(before - _STRETCH, before - 1)))
        if len(rows) > PAGE_SIZE:
            break
    shown = rows[:PAGE_SIZE]
    with db.write() as conn:
        codes = _codes(conn, caller, {row.subject for row in shown})
        audit.record(conn, caller, "audit.read")
    entries = [AuditEntry(**row._asdict(), patient=codes.get(row.subject)) for row in shown]
    return entries, shown[-1].id if len(rows) > PAGE_SIZE else None


def _matching(caller: Caller, wanted: Search) -> Select[*tuple[Any, ...]]:
    texts = (_LOG.actor, _LOG.action, _LOG.subject, _LOG.address, _LOG.detail)
    query = select(_LOG.id, _LOG.at, *texts).where(_LOG.clinic_id == caller.clinic_id)
    zone = ZoneInfo(caller.time_zone) if caller.time_zone else None
    if wanted.since:
        query = query.where(_LOG.at >= datetime.combine(wanted.since, time.min, zone))
    if wanted.until:
        query = query.where(_LOG.at <= datetime.combine(wanted.until, time.max, zone))
    for word in wanted.words.split():
        query = query.where(or_(*(text.icontains(word, autoescape=True) for text in texts)))
    if key := code_key(wanted.patient):
        patient = select(patients.c.id).filter_by(clinic_id=caller.clinic_id, code_key=key)
        theirs = select(assessments.c.id).where(assessments.c.patient_id.in_(patient))
        query = query.where(_LOG.subject.in_(patient.union(theirs)))
    return query


def _codes(conn: Connection, caller: Caller, ids: set[str | None]) -> dict[str, str]:
    """For each id of a patient or an assessment in the caller's clinic, the patient's code."""
    own = select(patients.c.id, patients.c.code, patients.c.clinic_id).where(patients.c.id.in_(ids))
    tested = select(assessments.c.id, patients.c.code, patients.c.clinic_id).join(patients)
    found = conn.execute(own.union_all(tested.where(assessments.c.id.in_(ids))))
    return {id: code for id, code, clinic_id in found if clinic_id == caller.clinic_id}
