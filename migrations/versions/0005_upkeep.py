"""Add the tables for running jobs, unfinished imports, revocations, damage and chores."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.String(32)
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "running_jobs",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("step", sa.Text, nullable=False),
        sa.Column("done", sa.Integer),
        sa.Column("total", sa.Integer),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("noted_at", MOMENT, nullable=False),
    )
    op.create_table(
        "unfinished_imports",
        sa.Column("id", ID, primary_key=True),
        sa.Column("clinic_id", ID, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("noted_at", MOMENT, nullable=False),
        sa.Column("abandoned", sa.Boolean, nullable=False),
    )
    op.create_table(
        "revocations",
        sa.Column("id", ID, primary_key=True),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("table_name", sa.Text, nullable=False),
        sa.Column("row_key", sa.Text, nullable=False),
        sa.Column("awaits_scrub", sa.Boolean, nullable=False),
    )
    for column in ("awaits_scrub", "row_key"):
        op.create_index(f"ix_revocations_{column}", "revocations", [column])
    op.create_table(
        "damaged_rows",
        sa.Column("description", sa.Text, primary_key=True),
        sa.Column("accepted", sa.Boolean, nullable=False),
    )
    op.create_table(
        "chores",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("begun_at", MOMENT, nullable=False),
    )
