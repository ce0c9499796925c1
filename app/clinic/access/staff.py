"""What an admin does: manage the accounts and the settings of their own clinic."""

import zoneinfo
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select, update

from app.clinic import audit
from app.clinic.access import accounts, issued_secrets, totp
from app.clinic.access.caller import AccountRole, Caller
from app.clinic.access.credentials import account_of, require_browser
from app.clinic.store.database import Database
from app.clinic.store.tables.access import clinics, users
from app.errors import Conflict, InvalidInput, NotFound


@dataclass(frozen=True)
class Account:
    id: str
    name: str
    role: AccountRole
    active: bool
    has_password: bool
    has_totp: bool

    @classmethod
    def of(cls, row: Row[Any]) -> "Account":
        has = (bool(row.password_hash), bool(row.totp_secret))
        return cls(row.id, row.name, row.role, row.active, *has)


@dataclass(frozen=True)
class Clinic:
    name: str
    time_zone: str | None
    requires_totp: bool


def _require_admin(caller: Caller) -> None:
    caller.require("admin")
    require_browser(caller)


def listed(db: Database, caller: Caller) -> list[Account]:
    _require_admin(caller)
    query = select(users).filter_by(clinic_id=caller.clinic_id)
    with db.read() as conn:
        rows = conn.execute(query.order_by(users.c.active.desc(), users.c.name_key))
        return [Account.of(row) for row in rows]


def get(db: Database, caller: Caller, id: str) -> Account:
    with db.read() as conn:
        return _find(conn, caller, id)


def _find(conn: Connection, caller: Caller, id: str) -> Account:
    _require_admin(caller)
    row = conn.execute(select(users).filter_by(id=id, clinic_id=caller.clinic_id)).first()
    if row is None:
        raise NotFound("There is no such account.")
    return Account.of(row)


def _colleague(conn: Connection, caller: Caller, id: str) -> Account:
    """Nobody changes their own rights, so a clinic always keeps an admin."""
    account = _find(conn, caller, id)
    if account.id == caller.user_id:
        raise Conflict("Another admin has to change your own account.")
    return account


def invite(db: Database, caller: Caller, name: str, role: AccountRole) -> str:
    """Add an account. Returns the secret of the link with which its owner chooses a password."""
    _require_admin(caller)
    with db.write() as conn:
        id = accounts.create(conn, caller.clinic_id, name, role)
        audit.record(conn, caller, "account.add", id, f"{accounts.clean_name(name)}, {role}")
        return _invitation(conn, id)


def reset(db: Database, caller: Caller, id: str) -> str:
    """For a lost password or phone: the account starts again from a new link."""
    with db.write() as conn:
        account = _colleague(conn, caller, id)
        start_over(conn, id, None)
        audit.record(conn, caller, "account.reset", id, account.name)
        return _invitation(conn, id)


def start_over(conn: Connection, id: str, password_hash: str | None) -> None:
    """Enable the account and end all that proved it, except for a test that a patient is taking."""
    conn.execute(update(users).filter_by(id=id).values(password_hash=password_hash, active=True))
    totp.clear(conn, id)
    _revoke_access(conn, id)


def _revoke_access(conn: Connection, id: str) -> None:
    issued_secrets.revoke(
        conn, *issued_secrets.BROWSER_KINDS, "token", "invitation", "pairing", user_id=id
    )


def _invitation(conn: Connection, id: str) -> str:
    issued_secrets.keep(
        conn,
        "invitation",
        secret := issued_secrets.new_secret(),
        accounts.LINK_LIFETIME,
        user_id=id,
    )
    return secret


def set_role(db: Database, caller: Caller, id: str, role: AccountRole) -> None:
    with db.write() as conn:
        account = _colleague(conn, caller, id)
        conn.execute(update(users).filter_by(id=id).values(role=role))
        audit.record(conn, caller, "account.change_role", id, f"{account.name}, {role}")


def set_active(db: Database, caller: Caller, id: str, active: bool) -> None:
    with db.write() as conn:
        account = _colleague(conn, caller, id)
        conn.execute(update(users).filter_by(id=id).values(active=active))
        if not active:
            _revoke_access(conn, id)
            issued_secrets.revoke(conn, "device", user_id=id)
        action = "account.enable" if active else "account.disable"
        audit.record(conn, caller, action, id, account.name)


def clinic(db: Database, caller: Caller) -> Clinic:
    _require_admin(caller)
    with db.read() as conn:
        own = account_of(conn, caller.user_id)
    return Clinic(own.clinic_name, own.time_zone, own.requires_totp)


def time_zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def change_clinic(db: Database, caller: Caller, changed: Clinic) -> None:
    _require_admin(caller)
    name = accounts.clean_name(changed.name, "A clinic's name")
    if changed.time_zone and changed.time_zone not in time_zones():
        raise InvalidInput("Choose a time zone from the list.")
    with db.write() as conn:
        # Commands tell clinics apart by name, and turn to the default one when given none.
        holders = [holder.id for holder in accounts.clinics_named(conn, name)]
        is_default = accounts.key_of(name) == accounts.key_of(accounts.DEFAULT_CLINIC)
        if caller.clinic_id not in holders and (holders or is_default):
            raise Conflict(f"The name {name} is taken.")
        values = {"time_zone": changed.time_zone, "requires_totp": changed.requires_totp}
        conn.execute(update(clinics).filter_by(id=caller.clinic_id).values(name=name, **values))
        two_step = "required" if changed.requires_totp else "optional"
        audit.record(conn, caller, "clinic.change", caller.clinic_id, f"two-step {two_step}")
