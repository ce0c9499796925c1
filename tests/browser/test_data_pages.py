import json

import openpyxl
import pytest
from playwright.sync_api import expect

from app.clinic import assessments
from app.clinic.access import accounts
from app.protocols.library import shipped
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.files import TRAILS
from tests.support.records import add_patient, played


@pytest.fixture
def account(db, page):
    caller = accounts.add(db, "admin", "admin", PASSWORD)
    sign_in_page(page, "admin")
    return caller


def choose(page, label, name, text):
    file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label(label).set_input_files(file)


def test_a_file_is_scored_on_the_data_page(page, account):
    page.goto("/data")
    choose(page, "CSV or xlsx file", "trails.csv", TRAILS.replace("RG//B", "RG//X"))
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("alert")).to_contain_text("Row 7")
    assert_accessible(page)
    choose(page, "CSV or xlsx file", "trails.csv", TRAILS)
    page.get_by_role("button", name="Score").click()
    expect(page.get_by_role("rowheader")).to_have_text(["007", "Zoë"])
    assert_accessible(page)


def test_an_export_from_the_page_names_patients_only_on_request(db, page, account, tmp_path):
    patient = add_patient(db, account, "P-001")
    played(db, account, patient)
    [exported] = assessments.for_export(db, account)
    for identified, participant in [(False, exported.pseudonym), (True, "P-001")]:
        page.goto("/data")
        page.get_by_label("Identify the patients").set_checked(identified)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        download.value.save_as(tmp_path / "book.xlsx")
        assert openpyxl.load_workbook(tmp_path / "book.xlsx")["moves"]["A2"].value == participant
    page.get_by_role("link", name="data dictionary").click()
    expect(page.get_by_role("rowheader", name="from_peg")).to_be_visible()
    assert_accessible(page)


def test_an_admin_adds_a_protocol_and_withdraws_it(page, account):
    ours = json.loads(shipped("paper-11").text) | {"name": "ours", "title": "Our own"}
    page.goto("/protocols")
    choose(page, "Protocol file", "ours.json", json.dumps(ours | {"select": "any"}))
    page.get_by_role("button", name="Check and add").click()
    expect(page.get_by_role("alert")).to_contain_text("select")
    assert_accessible(page)
    choose(page, "Protocol file", "ours.json", json.dumps(ours))
    page.get_by_role("button", name="Check and add").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Our own")
    page.get_by_role("button", name="Recalibrate").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was fitted")
    assert_accessible(page)
    page.get_by_role("button", name="Withdraw").click()
    page.get_by_role("dialog").get_by_role("button", name="Withdraw").click()
    expect(page.get_by_role("status")).to_contain_text("withdrawn")
    expect(page.get_by_role("link", name="Our own")).to_have_count(0)
