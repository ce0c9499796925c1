"""A report that is not of a finished, valid test says so, on every sheet."""

import pytest

from app.assessment.events import Skip, Stop
from app.clinic import assessments
from tests.support.records import API, played
from tests.support.reports import on_screen, printed, sheets, simulated

ESTIMATES = ["Findings", "Planning ability", "Classic measures", "Knowledge map", "Limits"]


def assert_no_estimate(api, id):
    for text in (printed(api, id, appendix=True), on_screen(api, id, appendix=True)):
        assert [title for title in ESTIMATES if title in text] == []


def test_a_completed_test_carries_no_stamp(db, clinician, api):
    text = printed(api, simulated(db, clinician), appendix=True)

    assert not any(stamp in text for stamp in ("PARTIAL", "UNDER WAY", "VOID", "SIMULATED"))
    assert all(title in text for title in ESTIMATES)


def test_a_stopped_test_is_partial_on_every_sheet_and_in_its_findings(db, clinician, api):
    id = simulated(db, clinician, moves=20)
    assessments.examine(db, clinician, id, Stop(reason="Too tired"))

    pages = sheets(api, id)

    assert all("PARTIAL" in page for page in pages)
    for text in (pages[0], on_screen(api, id)):
        assert "Too tired" in text
        assert "these findings are partial" in text


def test_a_test_under_way_says_that_its_findings_will_change(db, clinician, api):
    id = simulated(db, clinician, moves=20)

    assert all("UNDER WAY" in page for page in sheets(api, id))
    assert "these findings will change" in on_screen(api, id)


@pytest.mark.parametrize(
    ("moves", "actions"),
    [(0, []), (1, []), (1, [Stop(reason="Refused")]), (0, [Skip(trial=1), Stop(reason="Refused")])],
)
def test_no_estimate_is_shown_before_a_problem_is_finished(db, clinician, api, moves, actions):
    id = played(db, clinician, protocol="standard", moves=moves)
    for action in actions:
        assessments.examine(db, clinician, id, action)

    assert "No problem was played to its end" in sheets(api, id)[0]
    assert_no_estimate(api, id)


def test_a_voided_assessment_keeps_its_trails_and_loses_its_findings(db, clinician, api):
    id = simulated(db, clinician)
    assessments.void(db, clinician, id, "Wrong patient")

    pages = sheets(api, id, appendix=True)

    assert all("VOID" in page for page in pages)
    assert "by clinician. Do not use" in pages[0]
    assert "Wrong patient" in pages[0]
    assert "Problem 1" in " ".join(pages)
    assert_no_estimate(api, id)


def test_the_demo_marks_every_sheet_as_simulated(db, clinician, api, app):
    app.state.settings = app.state.settings.model_copy(update={"demo": True})
    id = played(db, clinician)

    assert all("SIMULATED PATIENT" in page for page in sheets(api, id))
    assert "The patient is simulated." in on_screen(api, id)


def test_a_training_run_has_no_report(db, clinician, api):
    test = simulated(db, clinician)
    patient = assessments.get(db, clinician, test).patient
    id = played(db, clinician, patient, training_from=test, moves=3)

    assert api.get(f"{API}/assessments/{id}/report.pdf").status_code == 409
    assert api.get(f"{API}/assessments/{id}/fhir").status_code == 409
    page = api.get(f"/assessments/{id}/report", follow_redirects=False)
    assert page.headers["location"] == f"/assessments/{id}/training"
