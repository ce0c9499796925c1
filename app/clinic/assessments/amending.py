"""What may change on an assessment beside its log."""

from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, Update, update

from app.assessment.events import Given, Stop
from app.clinic import audit
from app.clinic.access.caller import Caller
from app.clinic.assessments.playing import examine, view
from app.clinic.assessments.records import Record, find
from app.clinic.fields import Comments, Reason, checked
from app.clinic.signing import outbox
from app.clinic.store.database import Database, now
from app.clinic.store.tables.records import assessments
from app.errors import Conflict

_REASON = TypeAdapter[str](Reason)
_COMMENTS = TypeAdapter[str](Comments)


def void(db: Database, caller: Caller, id: str, reason: str) -> Record:
    """Marks it as not to be used, and stops it if it is under way. Its moves are kept."""
    caller.require("clinician")
    reason = checked("reason", _REASON, reason)
    if view(db, caller, id).status == "in_progress":
        examine(db, caller, id, Stop(reason=reason))
    with db.write() as conn:
        marked = _change(caller, id, void_reason=reason, voided_at=now(), voided_by=caller.user_id)
        if not conn.execute(marked.where(assessments.c.void_reason.is_(None))).rowcount:
            raise Conflict("This assessment is void already.")
        outbox.queue(conn, caller, id, withdraws=True)
        audit.record(conn, caller, "assessment.void", subject=id)
        return find(conn, caller, id)


def comment(db: Database, caller: Caller, id: str, text: str) -> Record:
    """Replaces the clinician's comments, which the report prints."""
    comments = checked("comments", _COMMENTS, text) or None
    with db.write() as conn:
        record = find(conn, caller, id)
        conn.execute(_change(caller, id, comments=comments))
        audit.record(conn, caller, "assessment.comment", subject=id)
    return record.model_copy(update={"comments": comments})


def set_delivery(conn: Connection, caller: Caller, id: str, given: Given, device: str) -> None:
    """Part of the transaction that hands the assessment over or pairs a device with it."""
    conn.execute(_change(caller, id, given=given, device=device))


def _change(caller: Caller, id: str, **values: Any) -> Update:
    return update(assessments).filter_by(id=id, clinic_id=caller.clinic_id).values(values)
