"""Participants stay out of the clinic, and a study shows nobody but its own people."""

from dataclasses import replace

import pytest

from app.clinic import assessments, patients
from app.clinic.access import accounts, staff
from app.clinic.store.tables.schedules import studies
from tests.support.access import signed_in_as
from tests.support.records import API, add_patient, answer, played
from tests.support.studies import Visitor, add_study, contents, design_with, exported


@pytest.fixture
def study(db, researcher):
    return add_study(db, researcher)


def test_no_list_export_or_address_of_the_clinic_reaches_a_participant(
    client, db, admin, api_as, study
):
    done, busy = (Visitor.at(client, study).get_admitted() for _ in range(2))
    id = done.play(done.start())["id"]
    busy.start()
    assert patients.search(db, admin).total == assessments.page(db, admin).total == 0
    assert assessments.under_way(db, admin) == assessments.recent(db, admin) == []
    assert list(assessments.for_export(db, admin)) == []
    for tail in ("", "/result", "/moves", "/report.pdf"):
        assert api_as(admin).get(f"{API}/assessments/{id}{tail}").status_code == 404


def test_a_study_exports_neither_patients_nor_another_study(
    client, db, clinician, researcher, owner, study
):
    played(db, clinician, add_patient(db, clinician))
    Visitor.at(client, add_study(db, researcher)).get_admitted(age="33").take_session()
    Visitor.at(client, study).get_admitted(age="44").take_session()
    assert [row["age"] for row in exported(owner, study)] == ["44"]


def test_only_the_owner_and_the_clinics_admins_see_a_study(db, api_as, admin, stranger, study):
    colleague = accounts.add(db, "colleague", "researcher", clinic="Clinic A")
    for caller, status in [(admin, 200), (colleague, 404), (stranger, 404)]:
        api = api_as(caller)
        assert api.get(f"{API}/studies/{study.id}/progress").status_code == status
        assert len(answer(api.get(f"{API}/studies"))["items"]) == (status == 200)


def test_a_study_is_no_clinic_and_outlives_its_owners_account(client, db, admin, researcher, study):
    assert accounts.operator(db).clinic_id == researcher.clinic_id
    visitor = Visitor.at(client, study).get_admitted()
    view = visitor.start()
    staff.set_active(db, replace(admin, session_id="a browser"), researcher.user_id, False)
    assert visitor.play(view)["status"] == "completed"


def test_a_browser_that_is_signed_in_is_locked_before_it_plays(client, admin, study):
    visitor = Visitor(client)
    visitor.browser.cookies = signed_in_as(client, admin).cookies
    visitor.open(f"/join/{study.code}").get_admitted().start()
    visitor.browser.cookies.delete("towerpath_device")
    assert visitor.browser.get(f"{API}/patients").status_code == 401


def test_what_defines_the_experiment_is_fixed_once_someone_has_joined(client, owner, study):
    url = f"{API}/studies/{study.id}"
    answer(owner.put(url, json=design_with(groups=["a", "b"])))
    Visitor.at(client, study).consent()
    assert "its groups can no longer" in answer(owner.put(url, json=design_with()), 409)["detail"]
    answer(owner.put(url, json=design_with(groups=["a", "b"], quota=5, completion_code="X")))


def test_deleting_a_study_leaves_nothing_of_it(client, db, researcher, owner):
    before = contents(db)
    study = add_study(db, researcher)
    Visitor.at(client, study).get_admitted().take_session()
    assert owner.delete(f"{API}/studies/{study.id}").status_code == 204
    after = contents(db)
    assert after[studies.name] == []
    changed = {name for name in after if len(after[name]) != len(before[name])}
    assert changed <= {"audit_log", "attempts", "protocol_copies", "revocations"}
