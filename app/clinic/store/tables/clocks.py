"""What the patients' devices last said about their clocks."""

from sqlalchemy import Column, ForeignKey, Table, Text

from app.clinic.store.columns import Id, UtcDateTime, metadata

# Each reading replaces the one before it. One that matters is copied into the log.
clock_readings = Table(
    "clock_readings",
    metadata,
    Column("assessment_id", Id, ForeignKey("assessments.id", ondelete="CASCADE"), primary_key=True),
    Column("body", Text, nullable=False),
    Column("at", UtcDateTime, nullable=False),
)
