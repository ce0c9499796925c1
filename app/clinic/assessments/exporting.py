"""A clinic's assessments one by one, for exports and for recalibration."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from sqlalchemy import tuple_

from app.assessment.progress import Status
from app.assessment.result import Result
from app.clinic import audit, patients, protocols
from app.clinic.access.caller import Caller
from app.clinic.assessments.reading import as_result, outcome_of
from app.clinic.assessments.records import TESTS, Given, Query, Record, fetch, in_clinic
from app.clinic.store.database import Database
from app.clinic.store.tables.records import assessments

_BATCH = 200
_OLDEST_AGE = 90  # Higher ages are rare enough to identify someone.


@dataclass(frozen=True, slots=True)
class Exported:
    """Apart from `record`, it holds no name, code, date or free text."""

    id: str
    patient_id: str
    visit: int
    days_since_first_visit: int
    age: int | None
    """In whole years. A researcher sees 90 for anyone older."""
    sex: patients.Sex | None
    education_years: int | None
    status: Status
    language: str
    given: Given | None
    result: Result
    record: Record | None
    """None for a researcher."""


def for_export(
    db: Database, caller: Caller, patient_id: str | None = None, action: str = "data.export"
) -> Iterator[Exported]:
    """By patient and visit, without training runs and voided assessments.

    The caller is checked and audited at once. No transaction stays open between two items.
    """
    caller.require("clinician", "researcher")
    query = in_clinic(caller).where(TESTS, assessments.c.void_reason.is_(None))
    with db.write() as conn:
        if patient_id is not None:
            query = query.where(
                assessments.c.patient_id == patients.find(conn, caller, patient_id).id
            )
        audit.record(conn, caller, action, subject=patient_id)
    return _exported(db, caller, query)


def _exported(db: Database, caller: Caller, query: Query) -> Iterator[Exported]:
    identified = caller.may("clinician")
    for _, visits in groupby(_records(db, query), lambda record: record.patient.id):
        first_day = None
        for record in visits:
            with db.read() as conn:
                protocol = protocols.pinned(conn, record.protocol_version)
                outcome = outcome_of(conn, record.id)
            if not outcome:
                continue  # Erased meanwhile.
            day = record.day(caller)
            first_day = first_day or day
            age = record.age(caller)
            yield Exported(
                id=record.id,
                patient_id=record.patient.id,
                visit=record.visit,
                days_since_first_visit=(day - first_day).days,
                age=age if identified or age is None else min(age, _OLDEST_AGE),
                sex=record.patient.sex,
                education_years=record.patient.education_years,
                status=record.status,
                language=record.language,
                given=record.given,
                result=as_result(protocol, outcome),
                record=record if identified else None,
            )


def _records(db: Database, query: Query) -> Iterator[Record]:
    order = (assessments.c.patient_id, assessments.c.visit)
    last = ("", 0)
    while True:
        with db.read() as conn:
            batch = fetch(conn, query.where(tuple_(*order) > last).order_by(*order).limit(_BATCH))
        yield from batch
        if len(batch) < _BATCH:
            return
        last = (batch[-1].patient.id, batch[-1].visit)
