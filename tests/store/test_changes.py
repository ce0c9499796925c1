from datetime import timedelta, timezone

import pytest

from app.clinic import assessments, patients
from app.clinic.store.columns import now
from tests.support.records import API, add_patient, answer, played, post_move
from tests.support.signing import signed


def changed(api, since, **query):
    return answer(
        api.get(f"{API}/assessments", params={"changed_since": since.isoformat()} | query)
    )


def test_each_kind_of_change_is_listed_and_reading_is_none(db, admin, stranger, api, api_as):
    people = [add_patient(db, admin) for _ in range(7)]
    moved, *ended = [played(db, admin, people[0], moves=0)] + [
        played(db, admin, person) for person in people[1:]
    ]
    commented, signed_off, voided, corrected, _erased, only_read = ended
    since = now()
    assert changed(api, since)["items"] == []

    post_move(api, answer(api.get(f"{API}/assessments/{moved}")))
    assessments.comment(db, admin, commented, "Tired")
    signed(db, admin, signed_off)
    assessments.void(db, admin, voided, "Wrong patient")
    patients.correct(db, admin, people[4].id, patients.PatientFields(code="Corrected"))
    patients.erase(db, admin, people[5].id)
    answer(api.get(f"{API}/assessments/{only_read}/result"))
    new = played(db, admin, moves=0)

    found = changed(api, since)
    expected = {moved, commented, signed_off, voided, corrected, new}
    assert {item["id"] for item in found["items"]} == expected
    assert (found["total"], found["erased_patients"]) == (6, [people[5].id])
    assert len(changed(api, since, size=4, page=2)["items"]) == 2
    outside = changed(api_as(stranger), since)
    assert outside["items"] == outside["erased_patients"] == []
    again = api.get(f"{API}/assessments", params={"changed_since": found["next_changed_since"]})
    assert new in again.text


def test_a_time_is_read_in_its_own_zone_even_with_a_bare_plus_sign(db, admin, api):
    before = now().astimezone(timezone(timedelta(hours=9))).isoformat()
    played(db, admin, moves=0)

    assert answer(api.get(f"{API}/assessments?changed_since={before}"))["total"] == 1


@pytest.mark.parametrize("time", ["2027-01-05T08:00:00", "yesterday", "0001-01-01T00:00:00+09:00"])
def test_an_unclear_time_is_refused(api, time):
    assert api.get(f"{API}/assessments", params={"changed_since": time}).status_code == 422
