"""The database, and the one owner of its transactions."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import Connection, exc

from app.clinic.store import engines, upgrade
from app.clinic.store.columns import Id, UtcDateTime, metadata, new_id, now
from app.errors import Unavailable
from app.settings import Settings

__all__ = ["Database", "Id", "UtcDateTime", "metadata", "new_id", "now"]

_log = logging.getLogger("towerpath")
_TRY_AGAIN = "The database is not available. Try again in a moment."


class Database:
    """Never open one transaction inside another: on SQLite they would wait for each other."""

    def __init__(self, place: engines.Place) -> None:
        self.place = place
        self.file = engines.sqlite_file(place.url)
        self.engine = engines.engine_for(place.url)
        self._writer = threading.Lock()

    @classmethod
    def open(cls, settings: Settings) -> Self:
        """Connects, and brings the tables up to date."""
        settings.private_folder()
        db = cls(engines.place_of(settings))
        try:
            upgrade.to_latest(db.engine)
        except exc.DatabaseError as error:
            raise Unavailable(f"The database cannot be opened: {_reason(error)}") from error
        return db

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Keep it short: with SQLite's rollback journal, a commit waits for the readers."""
        with _outages(), self.engine.connect() as conn:
            yield conn

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Commits on leaving, so whatever follows the block may acknowledge the change."""
        with _outages(), self._turn(), self.engine.begin() as conn:
            if self.file:
                # A plain BEGIN that reads first fails at once if another writer got in between.
                conn.exec_driver_sql("BEGIN IMMEDIATE")
            yield conn

    def scrub(self) -> None:
        """Removes what deleted rows have left behind in the database's files."""
        with _outages(), self._turn(), self.engine.connect() as conn:
            if self.file:
                # `secure_delete` misses the copies that a row left when its page was split.
                conn.exec_driver_sql("VACUUM")
                conn.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
            else:
                conn.execution_options(isolation_level="AUTOCOMMIT")
                # ANALYZE too, since the planner's statistics hold sample values.
                conn.exec_driver_sql(f"VACUUM ANALYZE {', '.join(metadata.tables)}")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """SQLite has one writer at a time, and its own way of waiting is to sleep and retry."""
        if not self.file:
            yield
            return
        if not self._writer.acquire(timeout=engines.WAIT_SECONDS):
            raise Unavailable(_TRY_AGAIN)
        try:
            yield
        finally:
            self._writer.release()


@contextmanager
def _outages() -> Iterator[None]:
    """A full disk, a lock held too long, a server that is restarting or has become read-only."""
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
        _log.error("database unavailable", extra={"fields": {"reason": _reason(error)}})
        raise Unavailable(_TRY_AGAIN) from error


def _reason(error: Exception) -> str:
    """The driver's first line. Only later ones would quote a statement or a value."""
    return str(getattr(error, "orig", error)).partition("\n")[0]
