"""The clinician's pages in a browser: each is accessible, and fits a phone."""

from datetime import date

import pytest
from playwright.sync_api import expect

from app.assessment.events import Stop
from app.clinic import assessments, patients
from app.clinic.access import accounts
from app.clinic.patients import PatientFields
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.records import add_patient, played

SMALLEST_PHONE = {"width": 320, "height": 640}


@pytest.fixture
def caller(db, page):
    caller = accounts.add(db, "admin", "admin", PASSWORD)
    sign_in_page(page, "admin")
    return caller


def check(page):
    assert_accessible(page)
    usual = page.viewport_size
    page.set_viewport_size(SMALLEST_PHONE)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
    page.set_viewport_size(usual)


def choose(page, text):
    file = {"name": "list.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV or xlsx file").set_input_files(file)


def test_the_pages_of_an_empty_clinic_and_a_refused_form(caller, page):
    for url in ("/", "/patients", "/assessments", "/patients/import", "/patients/new"):
        page.goto(url)
        check(page)
    page.get_by_label("Code").fill(" ")
    page.get_by_role("button", name="Add patient").click()
    expect(page.get_by_label("Code")).to_have_accessible_description(
        "Give a code of up to 64 characters."
    )
    check(page)


def test_the_pages_of_a_patient_with_a_history(db, caller, page):
    patient = add_patient(db, caller, "P" * 64, name="Simulated " * 9, birth_date=date(1950, 3, 4))
    stopped = played(db, caller, patient, moves=4)
    assessments.examine(db, caller, stopped, Stop(reason="Tired"))
    run = played(db, caller, patient, moves=4, training_from=stopped)
    assessments.examine(db, caller, run, Stop(reason="Time is up"))
    begun = played(db, caller, patient, moves=1)
    for url in ("/", "/patients", "/assessments", f"/assessments/{run}", f"/assessments/{begun}"):
        page.goto(url)
        check(page)
    page.get_by_role("button", name="Void it").click()
    page.get_by_role("dialog").get_by_label("Reason").fill(" ")
    page.get_by_role("dialog").get_by_role("button", name="Void").click()
    expect(page.get_by_role("alert")).to_contain_text("must not be empty")
    check(page)

    page.goto(f"/patients/{patient.id}")
    check(page)
    page.get_by_role("button", name="Erase this patient").click()
    check(page)
    page.get_by_label("Type the code").fill(patient.code)
    page.get_by_role("button", name="Erase for good").click()
    expect(page.get_by_text("No patients yet")).to_be_visible()


def test_searching_and_paging_leave_no_trace_in_the_history(db, caller, page):
    patients.add_many(db, caller, [PatientFields(code=f"ZQ-{n:02}") for n in range(30)])
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto("/patients")
    entries = page.evaluate("history.length")
    page.get_by_label("Code or name").fill("zq")
    expect(page.get_by_text("30 patients found")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#found tbody tr")).to_have_count(5)
    check(page)
    assert page.evaluate("history.length") == entries
    assert not any("zq" in address.lower() for address in addresses)


def test_a_code_typed_at_home_adds_a_patient_and_later_opens_them(caller, page):
    page.get_by_label("code or name").fill("007")
    page.get_by_role("button", name="Add a patient with the code 007").click()
    expect(page.get_by_role("heading", name="Start a test")).to_be_visible()
    address = page.url
    page.goto("/")
    page.get_by_label("code or name").fill("007")
    page.keyboard.press("Enter")
    page.wait_for_url(address)


def test_a_list_is_corrected_answered_for_and_imported(db, caller, page):
    add_patient(db, caller, "P-001")
    page.goto("/patients/import")
    choose(page, "Code\n007\n007")
    expect(page.get_by_role("alert")).to_contain_text("the code 007 is also in row 2")
    check(page)
    choose(page, "Code;DOB\n007;03/04/1950\nP-001;")
    expect(page.get_by_text("03/04/1950?")).to_be_visible()
    check(page)
    page.get_by_label("Day first").click()
    expect(page.get_by_role("cell", name="3 Apr 1950")).to_be_visible()
    expect(page.get_by_label("Day first")).to_be_focused()
    page.get_by_label("Leave these out").click()
    page.get_by_role("button", name="Import 1 patient").click()
    expect(page.get_by_text("1 patient imported")).to_be_visible()
    assert patients.search(db, caller, "007").items[0].birth_date == date(1950, 4, 3)


def test_a_long_code_pushes_nothing_out_of_view(db, new_device):
    caller = accounts.add(db, "reader", "admin", PASSWORD)
    patient = add_patient(db, caller, "W" * 64, name="W" * 80)
    played(db, caller, patient)
    played(db, caller, patient, moves=1)
    page = sign_in_page(new_device(), "reader")
    furthest = """Math.max(document.documentElement.scrollWidth, ...[
        ...document.querySelectorAll("main button, main .button")
    ].map((button) => button.getBoundingClientRect().right))"""
    for path in ("/", "/patients", f"/patients/{patient.id}"):
        page.goto(path)
        for width in (360, 1024):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(furthest) <= width, path
