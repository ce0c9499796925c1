"""The protocols that a clinic can give, and the copies that its assessments pin."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import Connection, Table, delete, select
from sqlalchemy.dialects import postgresql, sqlite

from app.assessment.flow import begin
from app.assessment.scoring import result_of
from app.assessment.setup import Setup
from app.clinic import audit
from app.clinic.access.caller import Caller
from app.clinic.store.database import Database, now
from app.clinic.store.tables.records import assessments, clinic_protocols, protocol_copies
from app.errors import Conflict, NotFound
from app.protocols import library
from app.protocols.schema import Protocol

_MOST_IN_MEMORY = 16
_in_memory: dict[str, Protocol] = {}
"""By digest, so an entry can never go stale."""


class Offer(BaseModel):
    name: str
    title: str
    description: str
    version: str = Field(description="A digest of the protocol's content.")
    playable: bool = Field(description="Only a Tower of London protocol can be given.")
    uploaded_at: datetime | None = Field(description="Null for one that comes with Towerpath.")


def available(db: Database, caller: Caller) -> list[Offer]:
    """The default, the other shipped ones, then the clinic's own."""
    caller.require("clinician", "researcher")
    query = select(clinic_protocols).filter_by(clinic_id=caller.clinic_id).order_by("name")
    with db.read() as conn:
        own = [Offer(**row) for row in conn.execute(query).mappings()]
    names = [name for name in library.shipped_names() if name not in {offer.name for offer in own}]
    return [*(_offer(library.shipped(name), None) for name in names), *own]


def get(db: Database, caller: Caller, name: str, version: str | None = None) -> Protocol:
    """As it would be given now, or in a version that one of the clinic's assessments pinned."""
    caller.require("clinician", "researcher")
    if version is None:
        return _current(db, caller, name)
    used = {"clinic_id": caller.clinic_id, "protocol": name, "protocol_version": version}
    with db.read() as conn:
        if conn.scalar(select(assessments.c.id).filter_by(**used).limit(1)):
            return pinned(conn, version)
    if (current := _current(db, caller, name)).version != version:
        raise NotFound("The clinic has never given that version of the protocol.")
    return current


def _current(db: Database, caller: Caller, name: str) -> Protocol:
    """The clinic's own comes first, in case a later release ships one of the same name."""
    query = select(*clinic_protocols.c["name", "version"]).filter_by(clinic_id=caller.clinic_id)
    with db.read() as conn:
        own = {row.name: row.version for row in conn.execute(query)}
        if name in own:
            return pinned(conn, own[name])
    if name not in library.shipped_names():
        names = ", ".join([*library.shipped_names(), *own])
        raise NotFound(f"There is no such protocol. Choose from {names}.")
    return library.shipped(name)


def add(db: Database, caller: Caller, protocol: Protocol, replace: bool = False) -> Offer:
    """Replacing one changes no assessment that was begun with it."""
    caller.require("admin")
    if protocol.name.casefold() in library.shipped_names():
        raise Conflict(f"{protocol.name} comes with Towerpath. Give yours another name.")
    offer = _offer(protocol, now())
    with db.write() as conn:
        pin(conn, protocol)
        if replace:
            _withdraw(conn, caller, protocol.name)
        if not _insert_new(conn, clinic_protocols, clinic_id=caller.clinic_id, **dict(offer)):
            raise Conflict(f"The clinic already has a protocol named {protocol.name}.")
        audit.record(conn, caller, "protocol.add", subject=protocol.version)
    return offer


def remove(db: Database, caller: Caller, name: str) -> None:
    """It can no longer be given. Assessments that were begun with it keep their copy."""
    caller.require("admin")
    with db.write() as conn:
        version = _withdraw(conn, caller, name)
        if version is None:
            raise NotFound("The clinic has no such protocol of its own.")
        audit.record(conn, caller, "protocol.remove", subject=version)


def pin(conn: Connection, protocol: Protocol) -> None:
    if not conn.scalar(select(protocol_copies.c.version).filter_by(version=protocol.version)):
        _insert_new(conn, protocol_copies, version=protocol.version, text=protocol.text)
    _remember(protocol.version, protocol)


def pinned(conn: Connection, version: str) -> Protocol:
    if (protocol := _in_memory.get(version)) is None:
        query = select(protocol_copies.c.text).filter_by(version=version)
        protocol = library.parse(conn.execute(query).scalar_one())
        _remember(version, protocol)
    return protocol


def warm_up() -> None:
    """Builds the default protocol's model now, and not while the first patient waits."""
    protocol = library.shipped(library.DEFAULT)
    result_of(protocol, begin(protocol, Setup(seed=0)).events)
    _remember(protocol.version, protocol)


def _remember(version: str, protocol: Protocol) -> None:
    if version not in _in_memory and len(_in_memory) >= _MOST_IN_MEMORY:
        _in_memory.clear()
    _in_memory[version] = protocol


def _offer(protocol: Protocol, uploaded_at: datetime | None) -> Offer:
    fields = {name: getattr(protocol, name) for name in Offer.model_fields.keys() - {"uploaded_at"}}
    return Offer(**fields, uploaded_at=uploaded_at)


def _withdraw(conn: Connection, caller: Caller, name: str) -> str | None:
    own = {"clinic_id": caller.clinic_id, "name": name}
    version: str | None = conn.scalar(select(clinic_protocols.c.version).filter_by(**own))
    conn.execute(delete(clinic_protocols).filter_by(**own))
    return version


def _insert_new(conn: Connection, table: Table, **values: Any) -> bool:
    """False if the key is taken, which here does not end PostgreSQL's transaction."""
    insert = sqlite.insert if conn.dialect.name == "sqlite" else postgresql.insert
    statement = insert(table).values(values).on_conflict_do_nothing()
    return bool(conn.execute(statement.execution_options(preserve_rowcount=True)).rowcount)
