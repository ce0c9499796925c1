"""A clinic's patients. Only clinicians and admins reach them."""

from app.clinic.patients.finding import all_stored, code_key, existing_codes, search
from app.clinic.patients.models import Patient, PatientFields, Sex
from app.clinic.patients.register import add, add_many, correct, erase, find, get

__all__ = [
    "Patient",
    "PatientFields",
    "Sex",
    "add",
    "add_many",
    "all_stored",
    "code_key",
    "correct",
    "erase",
    "existing_codes",
    "find",
    "get",
    "search",
]
