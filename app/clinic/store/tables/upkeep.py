"""What the store notes about itself. None of these tables holds patient data."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text

from app.clinic.store.columns import Id, UtcDateTime, metadata

# A job has a row while it runs, so that any of the server's workers can tell its progress.
running_jobs = Table(
    "running_jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("user_id", Id, nullable=False),
    Column("step", Text, nullable=False),
    Column("done", Integer),
    Column("total", Integer),
    Column("started_at", UtcDateTime, nullable=False),
    Column("noted_at", UtcDateTime, nullable=False),
)

# An import that is stored in several transactions has a row until its last one.
unfinished_imports = Table(
    "unfinished_imports",
    metadata,
    Column("id", Id, primary_key=True),
    Column("clinic_id", Id, nullable=False),
    Column("created_at", UtcDateTime, nullable=False),  # Each of its patients has this time.
    Column("noted_at", UtcDateTime, nullable=False),
    Column("abandoned", Boolean, nullable=False),
)

# These entries of the revocation list are already reflected in this database.
revocations = Table(
    "revocations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", UtcDateTime, nullable=False),
    Column("table_name", Text, nullable=False),
    Column("row_key", Text, nullable=False),
    # This is true from an erasure until what it left in the database's files is overwritten.
    Column("awaits_scrub", Boolean, nullable=False, index=True),
    Index(None, "row_key"),
)

# This holds what the latest check of the content found damaged and could not rebuild.
damaged_rows = Table(
    "damaged_rows",
    metadata,
    Column("description", Text, primary_key=True),
    Column("accepted", Boolean, nullable=False),
)

# This says when each recurring task was last begun, by any of the server's workers.
chores = Table(
    "chores",
    metadata,
    Column("name", Text, primary_key=True),
    Column("begun_at", UtcDateTime, nullable=False),
)
