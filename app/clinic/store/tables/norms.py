"""The norm sets that a clinic holds. None of them has a person in it."""

from sqlalchemy import Column, ForeignKey, Table, Text, UniqueConstraint

from app.clinic.store.columns import CompressedText, Id, UtcDateTime, metadata

norm_sets = Table(
    "norm_sets",
    metadata,
    Column("id", Id, primary_key=True),
    Column("clinic_id", Id, ForeignKey("clinics.id"), nullable=False),
    Column("name", Text, nullable=False),
    Column("text", CompressedText, nullable=False),
    Column("added_at", UtcDateTime, nullable=False),
    # This is when the set was put into use. It is null while reports do not use it.
    Column("chosen_at", UtcDateTime),
    UniqueConstraint("clinic_id", "name"),
)
