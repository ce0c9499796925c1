"""What an open tab is told when it asks whether it may go on showing its page."""

from app.clinic import patients
from tests.support.access import post_form
from tests.support.records import add_patient, played


def asks(browser, **query):
    return browser.get("/session", params=query).status_code


def test_a_page_is_taken_away_when_its_reader_is_demoted(db, desk, examiner, laptop):
    report = f"/assessments/{played(db, examiner, moves=0)}/report"
    assert asks(laptop, page=report) == asks(laptop, page="/", role="clinician") == 204
    post_form(desk, f"/admin/accounts/{examiner.user_id}/role", role="researcher")
    assert asks(laptop, page=report) == asks(laptop, page="/", role="clinician") == 410
    assert asks(laptop, page="/data", role="researcher") == 204


def test_a_page_is_taken_away_when_a_patient_on_it_is_erased(db, admin, laptop):
    erased, kept = add_patient(db, admin), add_patient(db, admin)
    report = f"/assessments/{played(db, admin, erased, moves=0)}/report"
    patients.erase(db, admin, erased.id)
    assert asks(laptop, page=report) == asks(laptop, records=f"{kept.id} {erased.id}") == 410
    assert asks(laptop, page=f"/patients/{kept.id}") == 204


def test_another_clinics_record_is_answered_like_an_erased_one(db, laptop, stranger):
    assert asks(laptop, records=add_patient(db, stranger).id) == 410
