"""Adds each clinic's key for pseudonyms and the patients that an audited list showed.

It also lets two clinics have accounts of the same name.
"""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("audit_log", sa.Column("shown", sa.Text))
    op.add_column("clinics", sa.Column("pseudonym_key", sa.String(32)))
    conn = op.get_bind()
    for id in conn.scalars(sa.text("SELECT id FROM clinics")).all():
        conn.execute(
            sa.text("UPDATE clinics SET pseudonym_key = :key WHERE id = :id"),
            {"key": secrets.token_hex(16), "id": id},
        )
    with op.batch_alter_table("users") as users:
        users.drop_constraint("uq_users_name_key", type_="unique")
        users.create_unique_constraint("uq_users_name_key_clinic_id", ["name_key", "clinic_id"])
