"""Signed reports, their delivery to the hospital's record, and single sign-on."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ID = sa.String(32)
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    create_signed_reports()
    create_outbox()
    create_identity_providers()
    op.create_index("ix_audit_log_action_at", "audit_log", ["action", "at"])


def reference(column: str, table: str, ondelete: str | None = None) -> sa.Column[str]:
    return sa.Column(column, ID, sa.ForeignKey(f"{table}.id", ondelete=ondelete), nullable=False)


def create_signed_reports() -> None:
    op.create_table(
        "signed_reports",
        reference("assessment_id", "assessments", "CASCADE"),
        sa.Column("version", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("signed_at", MOMENT, nullable=False),
        reference("user_id", "users"),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("fingerprint", sa.String(64), nullable=False),
        sa.Column("pdf_sha256", sa.String(64), nullable=False),
        sa.Column("resources", sa.LargeBinary, nullable=False),
        sa.Column("pdf", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("assessment_id", "version"),
    )
    op.create_index("ix_signed_reports_user_id", "signed_reports", ["user_id"])
    if op.get_bind().dialect.name == "sqlite":
        refuse = "BEGIN SELECT RAISE(ABORT, 'This log is append-only.'); END"
    else:
        refuse = "EXECUTE FUNCTION refuse_change()"
    op.execute(
        "CREATE TRIGGER signed_reports_no_update BEFORE UPDATE ON signed_reports "
        f"FOR EACH ROW {refuse}"
    )


def create_outbox() -> None:
    op.create_table(
        "identifier_systems",
        reference("clinic_id", "clinics"),
        sa.Column("system", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("clinic_id"),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", ID, primary_key=True),
        reference("clinic_id", "clinics"),
        reference("assessment_id", "assessments", "CASCADE"),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("withdraws", sa.Boolean, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("queued_at", MOMENT, nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.Column("held_until", MOMENT),
        sa.Column("posted", sa.Boolean, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("delivered_at", MOMENT),
    )
    for columns in (["assessment_id"], ["state", "due_at"], ["clinic_id", "queued_at"]):
        op.create_index(f"ix_deliveries_{'_'.join(columns)}", "deliveries", columns)
    op.create_table(
        "delivery_failures",
        reference("delivery_id", "deliveries", "CASCADE"),
        sa.Column("attempt", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("delivery_id", "attempt"),
    )


def create_identity_providers() -> None:
    texts = ("label", "issuer", "client_id", "client_secret", "scopes", "groups_claim")
    op.create_table(
        "identity_providers",
        reference("clinic_id", "clinics"),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("groups", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("clinic_id"),
    )
    op.add_column("users", sa.Column("identity", sa.String(64)))
    op.add_column("users", sa.Column("authenticated_at", MOMENT))
    op.create_index("ix_users_identity", "users", ["identity"], unique=True)
