"""Connections to SQLite and PostgreSQL, set so that what was committed survives a power cut."""

import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, DataError

from app.errors import InvalidInput
from app.settings import Settings

WAIT_SECONDS = 10
"""For a lock or a connection. After that the caller is told to try again."""

POOL_SIZE = 16


class Place(NamedTuple):
    """This is all that another process needs to reach the same store."""

    url: URL
    data_dir: Path


def place_of(settings: Settings) -> Place:
    return Place(database_url(settings), settings.data_dir)


def database_url(settings: Settings) -> URL:
    if not settings.database_url:
        return URL.create("sqlite", database=str(settings.data_dir / "towerpath.db"))
    refusal = InvalidInput(
        "TOWERPATH_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/NAME."
    )
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        raise refusal from None  # Its own message may quote the password.
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return URL.create("sqlite", database=url.database)
    raise refusal


def sqlite_file(url: URL) -> Path | None:
    return Path(str(url.database)) if url.drivername == "sqlite" else None


def journal_mode(sqlite_version: tuple[int, ...]) -> str:
    """Before 3.51.3, two writers can corrupt a write-ahead log (sqlite.org/wal.html#walresetbug).

    A second worker, or a command run beside the server, is such a writer.
    """
    return "wal" if sqlite_version >= (3, 51, 3) else "truncate"


def engine_for(url: URL) -> Engine:
    options: dict[str, Any] = {
        "hide_parameters": True,  # They are patient data, and errors are logged.
        "pool_size": POOL_SIZE,
        "max_overflow": 0,
        "pool_timeout": WAIT_SECONDS,
        "pool_use_lifo": True,  # The connection used last has the warmest caches.
    }
    if file := sqlite_file(url):
        create_private(file)
        # Without an isolation level the driver leaves BEGIN to us.
        arguments: dict[str, Any] = {"timeout": WAIT_SECONDS, "isolation_level": None}
        engine = create_engine(url, connect_args=arguments, **options)
        event.listen(engine, "connect", _configure_sqlite)
    else:
        arguments = {
            "connect_timeout": WAIT_SECONDS,
            "client_encoding": "utf8",
            "tcp_user_timeout": 3 * WAIT_SECONDS * 1000,
        }
        engine = create_engine(url, connect_args=arguments, pool_recycle=1800, **options)
        event.listen(engine, "connect", _configure_postgres)
    event.listen(engine, "handle_error", _refuse_value)
    return engine


def _refuse_value(context: ExceptionContext) -> None:
    """The last defence against NUL, lone surrogates and huge numbers, which drivers refuse."""
    unstorable = (DataError, OverflowError, UnicodeEncodeError)
    if isinstance(context.sqlalchemy_exception or context.original_exception, unstorable):
        raise InvalidInput("A value holds a character or a number that cannot be stored.")


def create_private(file: Path) -> None:
    """SQLite gives its journals the mode of this file."""
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Never open a file that is there: closing it would drop this process's locks on it.
    if not file.exists():
        file.touch(mode=0o600)


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(f"""
        PRAGMA journal_mode = {journal_mode(sqlite3.sqlite_version_info)};
        PRAGMA synchronous = FULL;
        PRAGMA fullfsync = ON;  -- On macOS a plain fsync stops at the drive's cache.
        PRAGMA foreign_keys = ON;
        PRAGMA secure_delete = ON;
    """)


def _configure_postgres(connection: Any, _: object) -> None:
    connection.execute(f"SET lock_timeout = '{WAIT_SECONDS}s'")
    # A server tuned to answer before it has written would make our acknowledgements false.
    connection.execute(
        "SELECT set_config('synchronous_commit', 'on', false) "
        "WHERE current_setting('synchronous_commit') = 'off'"
    )
    connection.commit()
