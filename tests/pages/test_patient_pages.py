import re
from dataclasses import replace
from datetime import date, timedelta

import pytest

from app.clinic import patients
from app.clinic.patients import PatientFields
from app.clinic.store.columns import now
from app.errors import InvalidInput
from tests.support.access import post_form, signed_in_as
from tests.support.pages import text_of
from tests.support.records import add_patient, played


def test_an_empty_clinic_is_welcomed_with_the_first_steps(browser):
    assert "Your first test" in text_of(browser.get("/"))


def test_a_researcher_lands_on_the_data_page(client, researcher):
    assert signed_in_as(client, researcher).get("/").url.path == "/data"


def test_home_shows_the_clinics_own_tests_under_way_and_results(browser, db, admin, stranger):
    played(db, admin, add_patient(db, admin, "BEGUN"), moves=1)
    played(db, admin, add_patient(db, admin, "ENDED"))
    played(db, stranger, add_patient(db, stranger, "FOREIGN"))
    page = text_of(browser.get("/"))
    assert re.search("Under way BEGUN .* Recent results .* ENDED .* Completed", page)
    assert "FOREIGN" not in page
    assert "2 assessments" in text_of(browser.get("/assessments"))


def test_a_code_is_enough_and_leads_to_starting_a_test(browser):
    page = text_of(post_form(browser, "/patients/new", code="007"))
    assert "007" in page and "Start a test" in page


@pytest.mark.parametrize(
    ("wrong", "status", "advice"),
    [
        ({"code": " "}, 422, "Give a code"),
        ({"code": "p-001"}, 409, "already a patient with the code p-001"),
        ({"birth_date": "2999-01-01"}, 422, "between 1900 and today"),
        ({"education_years": "many"}, 422, "whole years"),
    ],
)
def test_a_refused_form_comes_back_filled_in(browser, db, admin, wrong, status, advice):
    add_patient(db, admin, "P-001")
    response = post_form(browser, "/patients/new", **{"code": "P-2", "name": "Typed", **wrong})
    assert advice in text_of(response, status)
    assert 'value="Typed"' in response.text
    assert patients.search(db, admin).total == 1


def test_a_correction_starts_from_the_stored_details_and_can_clear_one(browser, db, admin):
    id = add_patient(db, admin, "P-001", birth_date=date(1950, 3, 4), education_years=0).id
    form = browser.get(f"/patients/{id}/correct").text
    assert 'value="1950-03-04"' in form and 'value="0"' in form
    post_form(browser, f"/patients/{id}/correct", code="P-002", birth_date="", education_years=9)
    patient = patients.get(db, admin, id)
    assert (patient.code, patient.birth_date, patient.education_years) == ("P-002", None, 9)


def test_a_search_is_paged_and_offers_to_add_only_an_unknown_code(browser, db, admin):
    patients.add_many(db, admin, [PatientFields(code=f"P-{n:02}") for n in range(30)])

    def search(text, page=1):
        return text_of(post_form(browser, "/patients/search", text=text, page=page))

    assert re.findall(r"P-\d\d", search("p-", page=2)) == [f"P-{n}" for n in range(25, 30)]
    assert "with the code" not in search("p-07")
    assert "Add a patient with the code Q-1" in search("Q-1")
    assert "with the code" not in search("Müller") + search("Ruiz, María") + search("Ruiz 1950")


def test_an_exact_code_comes_first_and_the_pages_still_hold_everyone_once(db, admin):
    codes = [*(f"1{n}7" for n in range(7)), "7"]
    patients.add_many(db, admin, [PatientFields(code=code) for code in codes])
    for size in (1, 3, 8):
        pages = [patients.search(db, admin, "7", page, size) for page in range(1, 10)]
        assert [each.code for page in pages for each in page.items] == ["7", *codes[:-1]]
        assert {page.total for page in pages} == {8}


def test_a_correction_from_an_older_tab_does_not_undo_a_colleagues(browser, db, admin):
    url = f"/patients/{(id := add_patient(db, admin, 'P-001').id)}/correct"
    seen = re.search(r'name="seen" value="(\w+)"', browser.get(url).text)[1]
    assert post_form(browser, url, code="P-001", name="Colleague", seen=seen).is_success
    assert "were changed" in text_of(post_form(browser, url, code="P-002", seen=seen), 409)
    assert patients.get(db, admin, id).name == "Colleague"


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_a_birth_is_refused_from_tomorrow_by_the_clinics_clock(db, admin, zone):
    caller = replace(admin, time_zone=zone)
    today = caller.local(now()).date()
    id = add_patient(db, caller, birth_date=today).id
    unborn = PatientFields.model_construct(code="P-1", birth_date=today + timedelta(days=1))
    with pytest.raises(InvalidInput, match="between 1900 and today"):
        patients.add(db, caller, unborn)
    with pytest.raises(InvalidInput, match="between 1900 and today"):
        patients.correct(db, caller, id, unborn)


def test_a_refusal_is_in_plain_words(browser, api):
    body = {"education_years": 99, "sex": "?", "ward": 4}
    assert api.post("/api/v1/patients", json=body | {"code": "1"}).json()["detail"] == (
        "sex must be 'female', 'male' or 'other'; education_years must be at most 40; "
        "ward is not a known field"
    )
    refused = text_of(post_form(browser, "/patients/search", page="two"), 422)
    assert "page must be a whole number" in refused


def test_erasing_needs_the_patients_code(browser, db, admin):
    patient = add_patient(db, admin, "P-001")
    played(db, admin, patient, moves=2)
    url = f"/patients/{patient.id}/erase"
    assert "Nothing was erased" in text_of(post_form(browser, url, code="P-002"), 422)
    assert "are erased" in text_of(post_form(browser, url, code="p-001"))
    assert patients.search(db, admin).total == 0


def test_the_whole_record_is_one_link_away(browser, db, admin):
    page = browser.get(f"/patients/{add_patient(db, admin).id}").text
    link = re.search(r'href="([^"]+)">Download the whole record', page)[1]
    assert browser.get(link).content.startswith(b"PK")


def test_a_patients_text_stays_text_and_out_of_titles_and_addresses(browser, db, admin):
    patient = add_patient(db, admin, '"><i>zq', name="<b>zq")
    id = played(db, admin, patient, moves=1)
    urls = ["/", "/patients", f"/patients/{patient.id}", f"/patients/{patient.id}/correct"]
    for url in [*urls, "/assessments", f"/assessments/{id}", f"/assessments/{id}/console"]:
        page = browser.get(url).text
        assert "&lt;b&gt;zq" in page and "<b>" not in page and "<i>" not in page
        assert not re.search(r'(<title>|href="|action=")[^"<]*zq', page)
