"""Finding patients by what people type, whatever its letter case and accents."""

import unicodedata
from collections.abc import Iterable

from pydantic import TypeAdapter
from sqlalchemy import func, select

from app.clinic import audit
from app.clinic.access.caller import Caller
from app.clinic.fields import Line, Page, checked, offset_of
from app.clinic.patients.models import Patient, PatientFields
from app.clinic.store.database import Database
from app.clinic.store.tables.records import patients

# Letters that Unicode does not take apart, and the apostrophe that tablets type.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)
_MAX_KEY = 600  # Characters, of which PostgreSQL can index 2,700 bytes.
_MAX_WORDS = 8
_LINE = TypeAdapter[str](Line)


def code_key(code: str) -> str:
    """Two codes name the same patient if this is equal."""
    return unicodedata.normalize("NFC", " ".join(code.split())).casefold()


def search_key(fields: PatientFields) -> str:
    return _fold(f"{fields.code} {fields.name or ''}")[:_MAX_KEY]


def _fold(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).casefold().translate(_PLAIN)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def search(
    db: Database, caller: Caller, text: str = "", page: int = 1, size: int = 25
) -> Page[Patient]:
    """Those whose code or name holds every word of the text, in the order of their codes."""
    caller.require("clinician")
    offset = offset_of(page, size)
    words = _fold(checked("search", _LINE, text)).replace(",", " ").split()[:_MAX_WORDS]
    key = patients.c.search_key
    matches = [
        patients.c.clinic_id == caller.clinic_id,
        *(key.like(_anywhere(word), escape="\\") for word in words),
    ]
    # The index alone answers the inner query, so only one page of rows is ever read.
    order = (key, patients.c.id)
    ids = select(patients.c.id).where(*matches).order_by(*order).limit(size).offset(offset)
    with db.read() as conn:
        rows = conn.execute(select(patients).where(patients.c.id.in_(ids)).order_by(*order))
        items = [Patient.from_row(row) for row in rows.mappings()]
        total = offset + len(items)
        if len(items) == size or (offset and not items):
            total = conn.execute(select(func.count()).where(*matches)).scalar_one()
    with db.write() as conn:
        audit.record(conn, caller, "patient.search", detail=f"{len(items)} shown")
    return Page(items=items, total=total, page=page, size=size)


def _anywhere(word: str) -> str:
    """SQLAlchemy's `contains` joins the pattern in SQL, which SQLite does anew for each row."""
    return "%" + "".join(f"\\{letter}" if letter in "%_\\" else letter for letter in word) + "%"


def existing_codes(db: Database, caller: Caller, codes: Iterable[str]) -> set[str]:
    """Those of the codes, as given, that the clinic already has."""
    caller.require("clinician")
    query = select(patients.c.code_key).where(patients.c.clinic_id == caller.clinic_id)
    with db.read() as conn:
        taken = set(conn.scalars(query))
    return {code for code in codes if code_key(code) in taken}
