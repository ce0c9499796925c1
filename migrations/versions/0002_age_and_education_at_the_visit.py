"""Adds an age in years, the mark of a control, and the age and education of each visit."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("patients", sa.Column("age_years", sa.Integer))
    op.add_column("patients", sa.Column("age_noted_on", sa.Date))
    op.add_column(
        "patients", sa.Column("is_control", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("assessments", sa.Column("age_years", sa.Integer))
    op.add_column("assessments", sa.Column("education_years", sa.Integer))
    # The patient's present education is the best that is known of the earlier visits.
    op.execute(
        "UPDATE assessments SET education_years = "
        "(SELECT education_years FROM patients WHERE patients.id = assessments.patient_id)"
    )
