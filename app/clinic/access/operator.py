"""What whoever runs the server can do from its command line, in any clinic."""

from dataclasses import replace

from app.clinic import audit
from app.clinic.access import accounts, passwords, staff
from app.clinic.access.caller import Caller
from app.clinic.access.credentials import ACCOUNTS, caller_of
from app.clinic.store.database import Database
from app.clinic.store.tables.access import clinics, users
from app.errors import Forbidden, NotFound


def acting_as(db: Database, name: str, also_disabled: bool = False) -> Caller:
    """The named account, marked so that the audit trail shows that a command used it."""
    with db.read() as conn:
        account = accounts.by_name(conn, name)
    if account is None:
        raise NotFound(f"There is no account {name!r}. `towerpath user list` shows them.")
    if not (account.active or also_disabled):
        raise Forbidden(f"{account.name} is disabled. `towerpath user reset` enables it.")
    return replace(caller_of(account), address="command line")


def everyone(db: Database) -> list[tuple[str, staff.Account]]:
    """Each account with the name of its clinic."""
    with db.read() as conn:
        rows = conn.execute(ACCOUNTS.order_by(clinics.c.name, users.c.name_key))
        return [(row.clinic_name, staff.Account.of(row)) for row in rows]


def reset(db: Database, account: Caller, password: str) -> None:
    """The way back in for an admin who is locked out."""
    password_hash = passwords.hashed(password, account.name)
    with db.write() as conn:
        staff.start_over(conn, str(account.user_id), password_hash)
        operator = accounts.as_operator(account)
        audit.record(conn, operator, "account.reset", account.user_id, account.name)
