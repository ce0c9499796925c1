"""Reading an assessment's stored log back into events."""

from pydantic import ValidationError
from sqlalchemy import Connection, bindparam, select

from app.assessment.events import EVENT, Event
from app.clinic.store.columns import DamagedData
from app.clinic.store.tables.records import events

_LOG = (
    select(events.c.body)
    .where(events.c.assessment_id == bindparam("id"))
    .order_by(events.c.position)
)


def events_of(conn: Connection, id: str) -> list[Event]:
    return [event_from(body, id) for body in conn.scalars(_LOG, {"id": id}).all()]


def event_from(body: str, id: str) -> Event:
    try:
        return EVENT.validate_json(body)
    except ValidationError:
        raise DamagedData(f"The log of assessment {id} is damaged.") from None
