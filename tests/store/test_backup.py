import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from click.testing import CliRunner

from app.assessment.events import Move
from app.cli import main
from app.clinic import assessments, patients
from app.clinic.access import accounts
from app.clinic.store.database import Database
from app.settings import Settings
from tests.support import postgres
from tests.support.records import add_patient, played, put_back


@pytest.fixture
def database_url():
    """These commands are for SQLite."""


def run(*arguments, data_dir=None, succeeds=True):
    env = {"TOWERPATH_DATA_DIR": str(data_dir)} if data_dir else {}
    result = CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert (result.exit_code == 0) == succeeds, result.output
    return result.output


def codes(db, caller):
    return [patient.code for patient in patients.search(db, caller).items]


@pytest.fixture
def saved(db, clinician, tmp_path):
    add_patient(db, clinician, "P-001")
    run("backup", tmp_path / "saved.db")
    return tmp_path / "saved.db"


def test_a_restored_backup_holds_the_same_records(db, clinician, tmp_path):
    patient = add_patient(db, clinician, "007", name="Zoë 王")
    played(db, clinician, patient)
    played(db, clinician, patient, moves=1)
    run("backup", tmp_path / "saved.db")
    run("restore", tmp_path / "saved.db", data_dir=tmp_path / "new")
    with closing(Database.open(Settings(data_dir=tmp_path / "new"))) as restored:
        file = assessments.patient_file(restored, clinician, patient.id)
        assert restored.file.stat().st_mode & 0o077 == 0
    assert file == assessments.patient_file(db, clinician, patient.id)
    assert (tmp_path / "saved.db").stat().st_mode & 0o077 == 0


def test_a_backup_taken_while_moves_arrive_holds_all_that_came_before(db, clinician, tmp_path):
    id = played(db, clinician, moves=0)

    def move(seqs):
        for seq in seqs:
            assessments.submit(db, clinician, id, Move(**put_back(seq)))

    move(range(1, 21))
    with ThreadPoolExecutor() as pool:
        moving = pool.submit(move, range(21, 300))
        run("backup", tmp_path / "saved.db")
        moving.result()
    run("restore", tmp_path / "saved.db", "--force")
    seqs = [move.seq for move in assessments.moves(db, clinician, id)]
    assert len(seqs) >= 20
    assert seqs == list(range(1, assessments.view(db, clinician, id).next_seq))


def test_a_backup_overwrites_only_when_forced_and_never_the_database(db, saved):
    saved.write_text("precious")
    assert "--force" in run("backup", saved, succeeds=False)
    assert saved.read_text() == "precious"
    run("backup", saved, "--force")
    assert saved.read_bytes().startswith(b"SQLite")
    assert "in use" in run("backup", db.file, "--force", succeeds=False)


def test_a_backup_into_a_folder_is_one_dated_file(db, tmp_path):
    folder = tmp_path / "backups"
    accounts.add(db, "clinician", "clinician")
    run("backup", f"{folder}/")
    [file] = folder.iterdir()
    assert file.match("towerpath-2*Z.db")


def test_a_backup_of_the_wrong_folder_fails_instead_of_saving_nothing(tmp_path):
    assert "no database" in run("backup", tmp_path / "saved.db", succeeds=False)
    assert not (tmp_path / "saved.db").exists()


def test_a_restore_replaces_data_only_when_forced_and_keeps_them(db, clinician, saved):
    add_patient(db, clinician, "P-002")
    assert "--force" in run("restore", saved, succeeds=False)
    assert codes(db, clinician) == ["P-001", "P-002"]
    run("restore", saved, "--force")
    assert codes(db, clinician) == ["P-001"]
    run("restore", *db.file.parent.glob("before-restore-*.db"), "--force")
    assert codes(db, clinician) == ["P-001", "P-002"]


def test_a_restore_needs_no_force_for_a_database_that_was_never_used(saved, tmp_path):
    Database.open(Settings(data_dir=tmp_path / "new")).close()
    assert "before" not in run("restore", saved, data_dir=tmp_path / "new")


@pytest.mark.parametrize("damage", [lambda data: b"ruined" * 1000, lambda data: data[:10_000]])
def test_a_restore_replaces_a_damaged_database(db, clinician, saved, damage):
    db.close()
    db.file.write_bytes(damaged := damage(db.file.read_bytes()))
    run("restore", saved, "--force")
    assert codes(db, clinician) == ["P-001"]
    assert [file.read_bytes() for file in db.file.parent.glob("before-*.db")] == [damaged]


def sql(statement):
    def change(file):
        with closing(sqlite3.connect(file)) as conn, conn:
            conn.execute(statement)

    return change


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda file: file.write_bytes(b""), "not a sound"),
        (lambda file: file.write_text("code,name\n" * 100), "not a sound"),
        (lambda file: file.write_bytes(file.read_bytes()[:-5000]), "not a sound"),
        (lambda file: file.write_bytes(file.read_bytes()[:-4096] + bytes(4096)), "not a sound"),
        (sql("DROP TABLE alembic_version"), "not a sound"),
        (sql("DROP TABLE events"), "not a sound"),
        (sql("UPDATE alembic_version SET version_num = '9999'"), "newer release"),
    ],
)
def test_a_restore_refuses_an_unsound_file_and_changes_nothing(db, clinician, saved, spoil, reason):
    add_patient(db, clinician, "P-002")
    spoil(saved)
    assert reason in run("restore", saved, "--force", succeeds=False)
    assert codes(db, clinician) == ["P-001", "P-002"]


def test_on_postgresql_the_commands_name_its_own(monkeypatch, saved):
    monkeypatch.setenv("TOWERPATH_DATABASE_URL", "postgresql://127.0.0.1/towerpath")
    assert "pg_dump" in run("backup", saved, succeeds=False)
    assert "pg_restore" in run("restore", saved, succeeds=False)


@pytest.mark.skipif(not (postgres.SHARED_URL and postgres.programs()), reason="needs PostgreSQL")
def test_postgresqls_own_way_makes_the_round_trip(tmp_path):
    dump, programs = tmp_path / "towerpath.dump", postgres.programs()
    with (
        postgres.fresh_database(postgres.SHARED_URL) as old_url,
        postgres.fresh_database(postgres.SHARED_URL) as new_url,
        closing(Database.open(Settings(database_url=old_url))) as old,
    ):
        caller = accounts.add(old, "clinician", "clinician")
        patient = add_patient(old, caller)
        played(old, caller, patient)
        for command in (
            [programs / "pg_dump", "--format=custom", f"--file={dump}", old_url],
            [programs / "pg_restore", "--single-transaction", "--no-owner", "-d", new_url, dump],
        ):
            subprocess.run(command, check=True)
        with closing(Database.open(Settings(database_url=new_url))) as new:
            file = assessments.patient_file(new, caller, patient.id)
        assert file == assessments.patient_file(old, caller, patient.id)
