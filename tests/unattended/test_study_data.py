"""What comes out of a study: its export, norms and a calibration."""

import io
import shutil
import subprocess

import pytest
from openpyxl import load_workbook

from app.clinic import protocols
from app.protocols.library import shipped
from app.research.simulation.playing import SimulatedPatient
from tests.support.access import audited, post_form, signed_in_as
from tests.support.pages import text_of
from tests.support.records import API, add_patient, answer, played
from tests.support.simulated_study import median_ability, norms_from_a_study
from tests.support.studies import TEXT, Visitor, add_study, exported

QUESTIONS = [
    {
        "name": "hand",
        "text": {"en": "Which hand?", "de": "Welche Hand?"},
        "choices": {"en": ["Right", "Left"], "de": ["Rechts", "Links"]},
    },
    {"name": "sleep", "kind": "number", "text": {"en": "Hours?", "de": "Stunden?"}},
    {"name": "note", "kind": "text", "text": {"en": "More?", "de": "Mehr?"}, "optional": True},
]
# These are the lines that docs/studies.md gives, for every table.
READ_IN_R = """
read <- function(file, ...) read.csv(file, fileEncoding = "UTF-8-BOM", na.strings = "", ...)
dictionary <- read("dictionary.csv")
types <- setNames(dictionary$type, dictionary$column)
for (file in commandArgs(TRUE)) {
  table <- read(file, colClasses = unname(types[names(read(file, nrows = 1))]))
  stopifnot(nrow(table) > 0, sapply(table, class) == types[names(table)])
}
people <- read("participants.csv", colClasses = types[c("recruiter_id", "answer_note")])
cat(people$recruiter_id, people$age, people$answer_sleep, people$answer_note, sep = "|")
"""


def short(db, admin, problems):
    stop = {"min_problems": problems, "max_problems": problems}
    protocols.add(db, admin, protocol := shipped("standard").changed(name="short", stop=stop))
    return protocol


@pytest.fixture
def study(client, db, admin, researcher):
    study = add_study(
        db,
        researcher,
        protocol=short(db, admin, 4).name,
        texts={"en": TEXT, "de": TEXT},
        id_parameter="id",
        groups=["1", "2"],
        questions=QUESTIONS,
        sessions=[{}, {"kind": "training", "minutes": 1}],
    )
    answers = {"age": "93", "answer_hand": "2", "answer_sleep": "7,5", "answer_note": "=Müde"}
    visitor = Visitor.at(client, study, "?id=007&lang=de").get_admitted(**answers)
    visitor.take_session().take_session()
    Visitor.at(client, study, "?id=1e5").consent()
    return study


def test_the_workbook_has_every_table_with_the_types_that_its_dictionary_gives(db, owner, study):
    url = f"{API}/studies/{study.id}/export?format=xlsx"
    book = load_workbook(io.BytesIO(owner.get(url).content))
    tables = {sheet.title: list(sheet.values) for sheet in book}
    types = {column: kind for column, _, kind, _ in tables.pop("dictionary")[1:]}
    assert list(tables) == ["participants", "results", "trials", "moves", "training", "exercises"]
    assert {column for header, *_ in tables.values() for column in header} == set(types)
    holds = {"character": str, "integer": (int, float), "numeric": (int, float)}
    for header, *rows in tables.values():
        assert rows and len(set(header)) == len(header)
        for column, value in ((c, v) for row in rows for c, v in zip(header, row, strict=True)):
            if value is not None:
                assert isinstance(value, holds[types[column]]), column
                assert types[column] != "integer" or value == int(value), column
    result = dict(zip(*tables["results"], strict=True))
    assert (result["age"], result["answer_hand"], result["answer_note"]) == (93, "Left", "=Müde")
    assert "recruiter_id" not in types
    with_ids = exported(owner, study, "participants", recruiter_ids=True)
    assert [row["recruiter_id"] for row in with_ids] == ["007", "1e5"]
    assert {"study.export", "study.export_with_ids"} <= {entry.action for entry in audited(db)}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_every_table_with_the_right_types(owner, study, tmp_path):
    tables = ["participants", "results", "trials", "moves", "training", "exercises"]
    for table in (*tables, "dictionary"):
        file = owner.get(f"{API}/studies/{study.id}/export?table={table}&recruiter_ids=true")
        (tmp_path / f"{table}.csv").write_bytes(file.content)
    (tmp_path / "read.R").write_text(READ_IN_R)
    command = ["Rscript", "read.R", *(f"{table}.csv" for table in tables)]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout == "007|1e5|93|NA|7.5|NA|'=Müde|NA"


def test_a_study_leads_to_norms_that_a_report_uses_and_to_a_calibration(
    client, db, admin, researcher, owner
):
    protocol = short(db, admin, 5)
    study, norm_set = norms_from_a_study(client, owner, researcher, admin, protocol, 36, False)
    assert median_ability(norm_set, 25) > median_ability(norm_set, 80) + 0.4
    patient = add_patient(db, admin, age_years=70, education_years=12, sex="male")
    id = played(db, admin, patient, protocol.name, SimulatedPatient(protocol, 1, -1))
    browser = signed_in_as(client, admin)
    assert study.design.name in text_of(browser.get(f"/assessments/{id}/report"))
    assert "Save" in text_of(post_form(browser, f"/studies/{study.id}/norms"))
    fitted = answer(owner.post(f"{API}/studies/{study.id}/calibration"))
    assert fitted["name"] == "short Simulated study"
    assert "participants of Simulated study" in str(fitted["calibration"])


def test_too_few_people_are_named_as_the_cause(client, db, researcher):
    study = add_study(db, researcher, protocol="standard")
    browser = signed_in_as(client, researcher)
    assert "Norms need at least" in text_of(post_form(browser, f"/studies/{study.id}/norms"), 422)
    refusal = text_of(post_form(browser, f"/studies/{study.id}/calibration"), 422)
    assert "Nothing was calibrated" in refusal
