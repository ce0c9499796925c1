"""An admin fits norms to a file, looks them over, and puts them into use."""

import numpy as np
from playwright.sync_api import expect

from app.clinic.access import accounts
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.populations import POPULATIONS
from tests.support.records import add_patient
from tests.support.reports import simulated


def test_norms_go_from_a_file_to_a_patients_report(db, page):
    admin = accounts.add(db, "admin", "admin", PASSWORD)
    id = simulated(db, admin, add_patient(db, admin, age_years=72))
    ages, scores, _ = POPULATIONS["lifespan, skewed down"].draw(np.random.default_rng(1), 300)
    rows = (f"{age:.0f};{score - 21:.2f}" for age, score in zip(ages, scores, strict=True))
    text = "\n".join(["Age;Ability", *rows]).replace(".", ",")
    sign_in_page(page, "admin")

    page.get_by_role("link", name="Norms").click()
    page.get_by_role("link", name="Fit to a file of scores").click()
    file = {"name": "scores.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("CSV or xlsx file").set_input_files(file)
    about = {
        "Name": "Ours",
        "Who the people are": "simulated",
        "Source": "a test",
        "Licence": "none",
    }
    for label, value in about.items():
        page.get_by_label(label, exact=True).fill(value)
    assert_accessible(page)
    page.get_by_role("button", name="Fit the norms").click(timeout=120_000)

    expect(page.get_by_role("img", name="percentile curves")).to_be_visible()
    expect(page.get_by_role("row", name="Everyone 300")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name="Save and use in reports").click(timeout=120_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download to pass on").click()
    assert download.value.suggested_filename == "Ours.norms.json"

    page.goto(f"/assessments/{id}/report")
    expect(page.get_by_role("row", name="Planning ability").filter(has_text="Ours")).to_be_visible()
