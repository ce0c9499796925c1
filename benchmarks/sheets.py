"""The same work with a CSV file and with an xlsx workbook, side by side, in CPU time."""

import tempfile
import time
from contextlib import closing
from datetime import date

from app.clinic.access import accounts
from app.clinic.patients.lists.reading import ListAnswers, read_list
from app.clinic.store.database import Database
from app.protocols.library import DEFAULT, shipped
from app.reports.exports.stored import export
from app.research.score import score_file
from app.research.simulation.playing import SimulatedPatient
from app.research.trails.own import PEGS
from app.settings import Settings
from app.sheets.reading import read_sheet
from app.sheets.writing import Tab, write_table
from benchmarks.support.clinics import copy_assessment, new_patients
from benchmarks.support.tables import print_table
from tests.support.records import played

ASSESSMENTS = 150
PATIENTS = 20_000
FORMATS = ("csv", "xlsx")


def least_seconds(work, format):
    times = []
    for _ in range(3):
        began = time.process_time()
        work(format)
        times.append(time.process_time() - began)
    return min(times)


def compared(name, work):
    csv, xlsx = (least_seconds(work, format) for format in FORMATS)
    return [name, f"{csv:.2f} s", f"{xlsx:.2f} s", f"{xlsx / csv:.1f}"]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Database.open(Settings.isolated(data_dir=folder))) as db,
    ):
        admin = accounts.add(db, "admin", "admin")
        id = played(db, admin, None, DEFAULT, SimulatedPatient(shipped(DEFAULT), 1, 0))
        copy_assessment(db, id, new_patients(db, admin, ASSESSMENTS - 1))

        def exported(format):
            return b"".join(export(db, admin, format, "moves"))

        moves = {format: exported(format) for format in FORMATS}
        table = [compared(f"exporting {ASSESSMENTS} simulated assessments' moves", exported)]

    tab = Tab("patients", ["code", "name", "birth_date", "sex", "education_years"])
    people = [[f"P-{n}", f"Simulated {n}", "1950-03-24", "female", 12] for n in range(PATIENTS)]

    def written(format):
        return b"".join(write_table(tab, people, format))

    lists = {format: written(format) for format in FORMATS}
    work = {
        "scoring that export": lambda format: list(score_file(moves[format])),
        f"checking a list of {PATIENTS:,} patients": lambda format: read_list(
            lists[format], ListAnswers(), date(2030, 1, 1)
        ),
        "the file alone: reading the export's rows": lambda format: list(
            read_sheet(moves[format], PEGS).rows
        ),
        "the file alone: writing the list's rows": written,
    }
    table += [compared(name, each) for name, each in work.items()]
    print_table(["work", "CSV", "xlsx", "ratio"], table)


if __name__ == "__main__":
    main()
