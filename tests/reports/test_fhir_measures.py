from dataclasses import replace

import pytest

from app.clinic import assessments
from app.clinic.norms.percentiles import placements
from app.models.summary import Profile
from app.reports.formats.fhir.measures import code_of, observations_of
from tests.support.records import API, add_patient, answer
from tests.support.reports import simulated
from tests.support.signing import signed


@pytest.fixture
def full(db, clinician):
    patient = add_patient(db, clinician, birth_date="1990-03-04")
    return assessments.full_record(db, clinician, simulated(db, clinician, patient, ability=0.0))


def observed(full, percentiles=(), **changes):
    changed = replace(full, result=full.result.model_copy(update=changes))
    return {code_of(each): each for each in observations_of(changed, percentiles)}


def quantities(observation):
    return {code_of(each): each["valueQuantity"] for each in observation["component"]}


def test_the_profiles_scores_come_with_their_intervals(full):
    slow = {"estimate": 1.5, "low": 1.0, "high": 2.0}

    found = observed(full, profile=Profile(planning_time=slow, move_time=None))

    assert found["planning-time"]["valueQuantity"]["value"] == 1.5
    assert quantities(found["planning-time"])["planning-time-high"]["value"] == 2.0
    assert "move-time" not in found


def test_no_score_is_given_at_chance_level(full):
    found = observed(full, flags=["chance_level"])

    assert "problems" in found
    assert not found.keys() & {"ability", "planning-time", "move-time", "mastered"}


def test_a_signed_bundle_has_the_percentile_and_names_its_norm_set(db, clinician, api, full):
    [ability] = [each for each in placements(db, clinician, full) if each.score == "ability"]
    signed(db, clinician, full.record.id)

    sent = answer(api.get(f"{API}/assessments/{full.record.id}/fhir"))["entry"][1]["resource"]

    assert quantities(sent)["percentile"]["value"] == round(ability.placement.percentile, 1)
    assert ability.norm_set.name in sent["note"][0]["text"]


def test_an_extreme_percentile_is_given_as_a_bound(db, clinician, full):
    [ability] = [each for each in placements(db, clinician, full) if each.score == "ability"]
    cases = [(0.2, None, "<", 1), (99.8, None, ">", 99), (5, "below", "<", 5), (5, None, None, 5)]
    for percentile, beyond, *expected in cases:
        placement = ability.placement.model_copy(
            update={"percentile": percentile, "beyond": beyond}
        )
        found = observed(full, [ability.model_copy(update={"placement": placement})])
        quantity = quantities(found["ability"])["percentile"]
        assert [quantity.get("comparator"), quantity["value"]] == expected
