"""Copying the SQLite database to a file and back, through SQLite's own backup interface."""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlalchemy import select

from app.clinic import audit
from app.clinic.access.accounts import as_operator
from app.clinic.access.caller import Caller
from app.clinic.store import engines, upgrade
from app.clinic.store.database import Database, now
from app.clinic.store.tables.access import clinics
from app.errors import Conflict, InvalidInput, NotFound, Unavailable
from app.settings import Settings

_JOURNALS = ("-journal", "-wal", "-shm")


def back_up(settings: Settings, target: Path, overwrite: bool = False) -> Path:
    """Safe beside a running server. In a folder, the file is named by the time."""
    live = _live_file(settings, instead="pg_dump --format=custom")
    # A scheduled backup that looks in the wrong folder must fail, and not save an empty clinic.
    if not live.exists():
        raise NotFound(f"There is no database at {live}. Is TOWERPATH_DATA_DIR set?")
    if target.is_dir():
        target = target / f"towerpath-{_timestamp()}.db"
    if not target.parent.is_dir():
        raise NotFound(f"There is no folder {target.parent}.")
    _refuse_live(target, live)
    if target.exists() and not overwrite:
        raise Conflict(f"{target} exists. Choose another name, or add --force to overwrite it.")
    with closing(Database.open(settings)) as db:
        with _in_place_of(target) as draft:
            _copy(live, draft)
            _check(draft, "The database")
        _audit(db, "database.backup")
    return target


def restore(settings: Settings, source: Path, replace: bool = False) -> Path | None:
    """Returns where the data that it replaced are kept, if there were any."""
    live = _live_file(settings, instead="pg_restore")
    _refuse_live(source, live)
    _check(source, str(source))
    settings.private_folder()
    kept = None
    if _holds_data(live):
        if not replace:
            raise Conflict(f"{live} holds data. Add --force to set it aside and restore.")
        kept = _set_aside(live)
    engines.create_private(live)
    # Through SQLite, not by renaming, so that a server left running sees the change safely.
    with _explained("The restore failed"), _opened(source) as old, _opened(live, "rw") as new:
        old.backup(new)
    with closing(Database.open(settings)) as db:
        _audit(db, "database.restore")
    return kept


def _live_file(settings: Settings, instead: str) -> Path:
    file = engines.sqlite_file(engines.database_url(settings))
    if file is None:
        raise InvalidInput(f"This installation is on PostgreSQL. Use its own `{instead}`.")
    return file


def _refuse_live(file: Path, live: Path) -> None:
    if file.resolve() in [Path(f"{live.resolve()}{ending}") for ending in ("", *_JOURNALS)]:
        raise InvalidInput(f"{file} is the database in use.")


def _check(file: Path, name: str) -> None:
    with _explained(f"{name} is not a sound Towerpath database"), _opened(file) as conn:
        revision = conn.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
        conn.execute("SELECT 1 FROM patients, assessments, events LIMIT 0")
        verdict = conn.execute("PRAGMA integrity_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
    upgrade.require_known(revision)


def _holds_data(live: Path) -> bool:
    """A server that was started once and never used has made a database, but no clinic."""
    if not live.exists() or not live.stat().st_size:
        return False
    try:
        with _opened(live, "rw") as conn:
            return conn.execute("SELECT 1 FROM clinics").fetchone() is not None
    except sqlite3.Error:
        return True


def _set_aside(live: Path) -> Path:
    handle, name = tempfile.mkstemp(".db", f"before-restore-{_timestamp()}-", live.parent)
    os.close(handle)
    try:
        with _in_place_of(Path(name)) as draft:
            _copy(live, draft)
    except _Damaged:
        # SQLite can neither read nor replace it. An expert may yet rescue something.
        for ending in ("", *_JOURNALS):
            with suppress(FileNotFoundError):
                Path(f"{live}{ending}").replace(f"{name}{ending}")
    return Path(name)


def _copy(live: Path, draft: Path) -> None:
    with _explained("The copy failed"), _opened(live, "rw") as old, _opened(draft, "rw") as new:
        # Moves may be waiting for the copy, so the slow flush to disk comes after it.
        new.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        # In one step: a copy in several starts over whenever a move is stored.
        old.backup(new)
        new.execute("PRAGMA journal_mode = DELETE")  # So that the one file is all there is.


@contextmanager
def _in_place_of(target: Path) -> Iterator[Path]:
    """A private file that takes the target's name only once it is whole and on the disk."""
    handle, name = tempfile.mkstemp(".partial", ".towerpath-", target.parent)
    try:
        with os.fdopen(handle, "wb") as draft:
            yield Path(name)
            os.fsync(draft)
        Path(name).replace(target)
    finally:
        Path(name).unlink(missing_ok=True)


def _opened(file: Path, mode: str = "ro") -> closing[sqlite3.Connection]:
    uri = f"{file.resolve().as_uri()}?mode={mode}"
    return closing(sqlite3.connect(uri, uri=True, timeout=engines.WAIT_SECONDS))


class _Damaged(InvalidInput):
    pass


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise Unavailable(f"{what}: {error}.") from error
    except sqlite3.DatabaseError as error:
        raise _Damaged(f"{what}: {error}.") from error


def _audit(db: Database, action: str) -> None:
    """In every clinic's trail. A disk too full for that is no reason to fail a backup."""
    with suppress(Unavailable), db.write() as conn:
        for clinic_id in conn.scalars(select(clinics.c.id)).all():
            audit.record(conn, as_operator(Caller(clinic_id, "admin", None, "")), action)


def _timestamp() -> str:
    return f"{now():%Y%m%dT%H%M%SZ}"
