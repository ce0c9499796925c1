"""A database is brought up to this release once, however many workers start together."""

from sqlalchemy import Connection, Engine, inspect

from app.errors import Conflict
from app.paths import MIGRATIONS

WAIT_SECONDS = 3600
"""A process waits this long for another to finish its migration."""

_ADVISORY_LOCK = int.from_bytes(b"towerpat")


def revisions() -> list[str]:
    """Return the revisions, oldest first, from their file names. Alembic is slow to import."""
    return sorted(file.name.partition("_")[0] for file in MIGRATIONS.glob("versions/[0-9]*.py"))


def require_known(revision: str | None) -> None:
    if revision is not None and revision not in revisions():
        raise Conflict("This database is from a newer release of Towerpath. Upgrade Towerpath.")


def is_latest(conn: Connection) -> bool:
    revision = revision_of(conn)
    require_known(revision)
    return revision == revisions()[-1]


def to_latest(engine: Engine) -> None:
    try:
        with engine.begin() as conn:
            _lock(conn)
            was_empty = revision_of(conn) is None
            migrate(conn)
            if not was_empty:
                _bring_derived_data_along(conn)
    finally:
        engine.dispose()  # That connection no longer checks foreign keys.


def _bring_derived_data_along(conn: Connection) -> None:
    """This needs today's models and tables, which a migration must not depend on."""
    from app.clinic.store.summaries import upgrade_summaries

    upgrade_summaries(conn)


def revision_of(conn: Connection) -> str | None:
    if not inspect(conn).has_table("alembic_version"):
        return None
    return conn.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()


def _lock(conn: Connection) -> None:
    if conn.dialect.name == "sqlite":
        # SQLite alters a table by dropping it, which would cascade to the rows that refer to it.
        conn.exec_driver_sql("PRAGMA foreign_keys = OFF")
        conn.exec_driver_sql("BEGIN IMMEDIATE")
    else:
        conn.exec_driver_sql("BEGIN ISOLATION LEVEL READ COMMITTED")
        conn.exec_driver_sql(f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'")
        conn.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")


def migrate(conn: Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)
