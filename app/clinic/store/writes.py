"""A write as a value, so that many patients' moves can share one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection

from app.clinic.store.database import Database
from app.errors import Unavailable

T = TypeVar("T")


@dataclass(frozen=True)
class SlowWork(Generic[T]):
    """A write returns this for work that must not hold the write lock. It gives the next write."""

    run: "Callable[[], Write[T]]"


Write = Callable[[Connection], T | SlowWork[T]]
"""A write may be rolled back and run again, so it changes nothing but the database."""


def carry_out(db: Database, write: Write[T]) -> T:
    while True:
        with db.write() as conn:
            outcome = write(conn)
        if not isinstance(outcome, SlowWork):
            return outcome
        write = outcome.run()


def commit_together(db: Database, writes: Sequence[Write[Any]]) -> list[Any]:
    """Return each write's outcome or error, once all are on the disk. One flush serves them all."""
    try:
        with db.write() as conn:
            return [write(conn) for write in writes]
    except Exception as error:
        if len(writes) == 1 or isinstance(error, Unavailable):
            return [error] * len(writes)
    # One was refused, and that must not undo the others.
    return [commit_together(db, [write])[0] for write in writes]
