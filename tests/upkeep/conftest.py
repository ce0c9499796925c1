import pytest

from tests.support.records import add_patient
from tests.support.upkeep import run


@pytest.fixture
def database_url():
    """These commands are for SQLite."""


@pytest.fixture
def saved(db, clinician, tmp_path):
    add_patient(db, clinician, "P-001")
    run("backup", tmp_path / "saved.db")
    return tmp_path / "saved.db"
