from datetime import date
from io import BytesIO

import openpyxl
import pytest

from app.clinic import patients
from app.clinic.patients import PatientFields
from app.clinic.patients.lists import reading
from app.clinic.patients.lists.reading import ListAnswers, read_list
from tests.support.pages import text_of, upload
from tests.support.records import add_patient

TODAY = date(2027, 1, 15)
PATIENT = PatientFields(
    code="007", name="Test Zoë", birth_date=date(1950, 3, 24), sex="female", education_years=12
)


def read(text, **answers):
    return read_list(text.encode(), ListAnswers(**answers), TODAY)


def stored(db, caller):
    return {each.code: each.birth_date for each in patients.search(db, caller).items}


@pytest.mark.parametrize(
    "text",
    [
        "code,name,birth_date,sex,education_years\n007,Test Zoë,1950-03-24,female,12",
        "Ward 4\n\nPatient ID;Full name;D.O.B.;Gender;Education (years)\n"
        "007;Test Zoë;24.03.1950;F;12,0\n;;;;\n",
        "MRN\tSurname\tFirst name\tDate of birth (dd/mm/yyyy)\tSex\tYears of education\n"
        "007\tZoë\tTest\t24/03/1950\tWoman\t12 years",
        "ID,Code,Vorname,Name,Geburtsdatum,Geschlecht,Bildungsjahre\n1,007,Test,Zoë,24.3.50,w,12",
        "Patienten-Nr.;Nachname;Vorname;Geb.-Datum;Geschlecht (m/w/d);Schuljahre\n"
        "007;Zoë;Test;24.03.1950;w;12\nSumme: 1;;;;;12",
        "Nº de historia;Nombre;Primer apellido;F. nacimiento;Sexo;Años de escolaridad\n"
        "007;Test;Zoë;24/03/1950;Mujer;12 años\n;Total;1;;;",
        "N° dossier;Prénom;Nom;Date de naissance (jj/mm/aaaa);Sexe;Années d'études\n"
        "007;Test;Zoë;24/03/1950;F;12",
        "Codice paziente;Nome e cognome;Data di nascita;Età;Sesso;Anni di scolarità\n"
        "007;Test Zoë;24/03/1950;76;F;12\nTotale pazienti: 1",
    ],
)
def test_a_list_as_people_write_it_reads_like_a_clean_one(text):
    found = read(text)
    assert (list(found.people.values()), found.obstacle) == ([PATIENT], None)


def test_a_workbook_keeps_its_dates_and_leading_zeros(browser, db, admin):
    book = openpyxl.Workbook()
    for row in [("Code", "Born"), ("007", date(1950, 3, 4)), (42, None)]:
        book.active.append(row)
    book.active["A3"].number_format = "00000"
    book.save(file := BytesIO())
    assert "2 patients imported" in text_of(upload(browser, file.getvalue(), confirmed=True))
    assert stored(db, admin) == {"007": date(1950, 3, 4), "00042": None}


def test_a_preview_stores_nothing_and_names_the_columns_left_out(browser, db, admin):
    page = text_of(upload(browser, "code,ward\n007,4"))
    assert "Import 1 patient" in page and "Columns left out: ward" in page
    assert stored(db, admin) == {}


def test_the_preview_of_a_long_list_shows_how_it_ends(browser):
    codes = "\n".join(f"P-{number}" for number in range(100))
    page = text_of(upload(browser, f"code\n{codes}\nFootnote"))
    assert "P-0" in page and "Footnote" in page and "P-50" not in page


@pytest.mark.parametrize(("order", "month"), [("day", 4), ("month", 3)])
def test_an_ambiguous_date_is_asked_about_and_read_as_answered(browser, db, admin, order, month):
    text = "code,dob\nA,03/04/1950\nB,05/05/1950"
    refused = text_of(upload(browser, text, confirmed=True), 422)
    assert "03/04/1950 in row 2 is 3 Apr 1950" in refused and "is 4 Mar 1950" in refused
    assert stored(db, admin) == {}
    upload(browser, text, confirmed=True, order=order)
    assert stored(db, admin) == {"A": date(1950, month, 7 - month), "B": date(1950, 5, 5)}


def test_an_order_that_the_file_contradicts_cannot_be_chosen(browser, db, admin):
    text = "code,dob\nA,03/04/1950\nB,24/03/1950"
    assert "Month first" not in text_of(upload(browser, text))
    refused = text_of(upload(browser, text, confirmed=True, order="month"), 422)
    assert "row 3 has the day first" in refused and stored(db, admin) == {}
    upload(browser, text, confirmed=True)
    assert stored(db, admin)["A"] == date(1950, 4, 3)


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("windows-1252", "Jörg Weiß"),
        ("windows-1250", "Łucja Zając"),
        ("windows-1254", "Ayşe Yıldız"),
        ("macintosh", "Hélène Müller"),
        ("cp932", "山田 太郎"),
    ],
)
def test_a_name_in_an_unnamed_encoding_is_asked_about(browser, db, admin, encoding, name):
    data = f"Code;Name\r\nA1;{name}\r\n".encode(encoding)
    asked = text_of(upload(browser, data, confirmed=True), 422)
    assert "spelt correctly" in asked and name.split()[-1] in asked and stored(db, admin) == {}
    upload(browser, data, confirmed=True, encoding=encoding)
    assert patients.search(db, admin).items[0].name == name


@pytest.mark.parametrize(
    ("heading", "sexes", "meant"),
    [
        ("Sexo", "M H", ["female", "male"]),
        ("Sexo", "M F", ["male", "female"]),
        ("Sex", "M Hombre", ["female", "male"]),
        ("Sexe", "H F", ["male", "female"]),
        ("Sex", "M M", ["male", "male"]),
        ("Sexo", "M M", None),
        ("Sex", "M V", None),
        ("Sexo", "M H F", None),
    ],
)
def test_the_letter_m_is_read_by_the_rest_of_the_list_or_asked_about(heading, sexes, meant):
    text = "\n".join([f"code,{heading}", *(f"{n},{sex}" for n, sex in enumerate(sexes.split()))])
    found = read(text)
    if meant:
        assert ([person.sex for person in found.people.values()], found.obstacle) == (meant, None)
    else:
        assert found.obstacle == "Say what M means."
        answered = read(text, m_means="female")
        assert (answered.people[2].sex, answered.obstacle) == ("female", None)


@pytest.mark.parametrize("header", ["Kennziffer,Rufname", "Name,Full name"])
def test_columns_that_the_headings_do_not_settle_are_asked_about(browser, db, admin, header):
    text = f"{header}\n007,Zoë"
    assert "Say what each column holds" in text_of(upload(browser, text, confirmed=True), 422)
    upload(browser, text, confirmed=True, heading=header.split(","), holds=["code", "name"])
    assert [(each.code, each.name) for each in patients.search(db, admin).items] == [("007", "Zoë")]


def test_a_totals_row_is_named_and_left_out_unless_it_is_said_to_be_a_patient(browser):
    text = "code,dob\nSUM-1,\nTotal 7,1950-03-24\nGrand total,2"
    assert "Left out as totals: Grand total 2 (row 4)" in text_of(upload(browser, text))
    assert [person.code for person in read(text).people.values()] == ["SUM-1", "Total 7"]
    assert len(read("code\nTotal", keep_totals=True).people) == 1


def test_an_age_counts_only_without_a_date_of_birth():
    people = read("code,dob,age,control\nA,1950-03-24,76,yes\nB,,41,").people.values()
    assert [(each.age_years, each.is_control) for each in people] == [(None, True), (41, False)]


def test_a_birth_tomorrow_is_refused():
    assert "between 1900 and today" in read("code,dob\nA,2027-01-16").faults[0]


def test_order_and_century_are_asked_about_separately():
    text = "code,dob\nA,03/04/21"
    assert set(read(text).questions) == {"order", "century"}
    assert read(text, order="day").obstacle and read(text, century="later").obstacle
    assert read(text, order="day", century="earlier").people[2].birth_date == date(1921, 4, 3)


def test_no_answer_settles_a_list_that_mixes_both_orders():
    found = read("code,dob\nA,24/03/1950\nB,03/24/1950\nC,03/04/1950", order="day")
    assert found.obstacle
    assert "row 2 has the day first" in found.faults[0] and "row 3 has the month" in found.faults[0]


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("p-001,,,", "the code p-001 is also in row 2"),
        (",1950-03-24,,", "the code is missing"),
        ("1.23457E+11,,,", "rounded the code"),
        ("P-002,31/02/1950,,", "'31/02/1950' is not a date of birth"),
        ("P-002,2999-01-01,,", "between 1900 and today"),
        ("P-002,,2,", "the sex is '2'"),
        ("P-002,,,BSc", "'BSc', which is not a whole number"),
        ("P-002,,,99", "the years of education must be at most 40."),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(browser, db, admin, row, fault):
    page = text_of(upload(browser, f"code,dob,sex,education\nP-001,,,\n{row}", confirmed=True), 422)
    assert "Row 3: " in page and fault in page
    assert stored(db, admin) == {}


def test_a_stored_code_is_named_and_left_out_only_on_request(browser, db, admin):
    add_patient(db, admin, "P-001", birth_date=date(1950, 1, 1))
    text = "code,dob\nP-002,\np-001,1999-12-31"
    assert "Already stored: p-001 (row 3)" in text_of(upload(browser, text, confirmed=True), 422)
    assert list(stored(db, admin)) == ["P-001"]
    upload(browser, text, confirmed=True, leave_out_stored=True)
    assert stored(db, admin) == {"P-001": date(1950, 1, 1), "P-002": None}


def test_the_codes_of_another_clinic_are_no_duplicates(browser, db, stranger):
    add_patient(db, stranger, "P-001")
    assert "Import 1 patient" in text_of(upload(browser, "code\nP-001"))


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"", "empty"), (b"%PDF\0\xff", "not a CSV")],
)
def test_a_file_that_is_no_list_is_explained(browser, data, message):
    assert message in text_of(upload(browser, data), 422)


def test_a_list_beyond_the_limit_is_refused(browser, monkeypatch):
    monkeypatch.setattr(reading, "MAX_PATIENTS", 2)
    assert "more than 2 patients" in text_of(upload(browser, "code\nA\nB\nC"), 413)
