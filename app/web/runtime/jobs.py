"""Long jobs run in a process of their own: in a thread they would slow every patient's move."""

import logging.config
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import Any, Concatenate, ParamSpec, TypeVar

from app.clinic.store.database import Database
from app.errors import TooManyRequests, TowerpathError, Unavailable
from app.web.runtime import logs

P = ParamSpec("P")
T = TypeVar("T")

JOBS_AT_ONCE = 3
_slots = threading.Semaphore(JOBS_AT_ONCE)


def run_job(
    job: Callable[Concatenate[Database, P], Iterable[T]],
    db: Database,
    *args: P.args,
    **kwargs: P.kwargs,
) -> Generator[T]:
    """What the job yields, made no faster than it is taken. Closing this ends the job."""
    if not _slots.acquire(blocking=False):
        raise TooManyRequests("The server is busy with other files. Try again in a minute.")
    try:
        # A fork would inherit the server's threads and database connections.
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_work, args=(theirs, db.engine.url), daemon=True)
        process.start()
        theirs.close()
        try:
            ours.send((job, args, kwargs))
            while (item := ours.recv()) is not None:
                if isinstance(item, Exception):
                    raise item
                yield item
        except (EOFError, ConnectionError):
            raise Unavailable("The job was cut short, perhaps for lack of memory.") from None
        finally:
            ours.close()
            process.terminate()
            process.join()
    finally:
        _slots.release()


def _work(pipe: Connection, url: Any) -> None:
    # Leaving by an exception removes the job's temporary files.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform != "win32":
        os.nice(10)
    with suppress(EOFError, ConnectionError, KeyboardInterrupt), closing(Database(url)) as db:
        job, args, kwargs = pipe.recv()
        try:
            for item in job(db, *args, **kwargs):
                pipe.send(item)
        except TowerpathError as error:
            pipe.send(error)
        except ConnectionError:
            raise
        except Exception:
            logging.config.dictConfig(logs.configuration("error"))
            logging.getLogger("towerpath").exception("job failed")
            pipe.send(RuntimeError("The job failed."))
        pipe.send(None)
