"""Making a norm set in the pages and through the API, and passing it on."""

import html
import json
import re

import pytest

from app.clinic import assessments
from app.clinic.norms import sets
from tests.support.access import post_form, signed_in_as
from tests.support.pages import text_of
from tests.support.records import API, add_patient, answer
from tests.support.reports import simulated

ABOUT = {"name": "Ours", "population": "made-up adults", "source": "a test", "licence": "none"}
TABLE = ABOUT | {"protocol": "shallice-12", "score": "points", "people": "90"}
SCORES = "age,theta\n" + "\n".join(f"{20 + n},{(n * 7 % 11 - n / 10) / 3:.2f}" for n in range(60))


@pytest.fixture
def browser(client, admin):
    return signed_in_as(client, admin)


def draft_in(response):
    return html.unescape(re.search(r'name="text" value="([^"]*)"', response.text)[1])


def rows_of(response):
    rows = re.findall(r'<th scope="row">.*', response.text)
    return [re.findall(r">([^<]+)</t[hd]>", row) for row in rows]


def own_sets(db, caller):
    return [held for held in sets.available(db, caller) if held.added_at]


def test_a_typed_table_is_shown_with_examples_and_gaps_before_it_is_saved(db, admin, browser):
    typed = "Age; Mean; SD\n20-29; 31; 3\n40-49; 29; 4"
    review = post_form(browser, "/norms/new/table", table=typed, **TABLE)
    shown = text_of(review)
    assert "get no percentile: age 30 to 39" in shown
    assert [
        "Age 25",
        "27",
        "9.1",
        "-1.33",
        "37",
        "Band: age 20 to 29. z = (27 − 31) / 3",
    ] in rows_of(review)
    assert not own_sets(db, admin)

    saved = post_form(browser, "/norms", text=draft_in(review), name="<b>Ours</b>", use="true")
    assert "&lt;b&gt;Ours" in saved.text and "<b>Ours" not in saved.text
    [held] = own_sets(db, admin)
    tried = post_form(browser, f"/norms/sets/{held.id}/try", score="points", value="21", age="45")
    assert held.in_use and rows_of(tried)[0][:5] == ["Age 45", "21", "2.3", "-2.00", "30"]

    again = post_form(browser, "/norms", text=draft_in(review), name="<b>Ours</b>")
    assert "already a norm set" in text_of(again, 409) and draft_in(again) == draft_in(review)


@pytest.mark.parametrize(
    ("way", "fields", "said"),
    [
        ("table", {"table": "age,mean,sd\n20-30,1,1\n30-40,1,1"}, "These bands overlap"),
        ("table", {"table": "age,mean,sd\n20-29,1,1", "protocol": "standard"}, "other problems"),
        ("table", {"table": "age,mean,sd\n20-29,1,1", "people": "many"}, "people is 'many'"),
        ("equation", {"formula": "30 - log(age)", "youngest": "20", "oldest": "80"}, "Write ln"),
        ("controls", {"protocol": "standard"}, "The number of such people is 0"),
    ],
)
def test_a_refused_form_keeps_what_was_typed(browser, way, fields, said):
    refused = post_form(browser, f"/norms/new/{way}", **TABLE | fields)
    assert said in text_of(refused, 422) and 'value="made-up adults"' in refused.text


def test_a_set_that_is_fitted_to_a_file_can_be_passed_to_another_clinic(
    db, api_as, researcher, stranger
):
    form = ABOUT | {"score": "ability", "column": "Theta"}
    fit = api_as(researcher).post(f"{API}/norm-drafts/scores", data=form, files={"file": SCORES})
    file = json.dumps(answer(fit)["norm_set"])
    other = api_as(stranger)
    added = answer(other.post(f"{API}/norms", data={"use": True}, files={"file": file}), 201)
    assert added["in_use"] and added["scores"]["ability"].startswith("Smooth curves fitted to 60")
    assert answer(other.get(f"{API}/norms/{added['id']}")) == json.loads(file)
    assert not own_sets(db, researcher)


def test_a_set_from_the_command_line_is_told_its_protocol_and_score(api_as, admin):
    norms = {"theta": {"kind": "controls", "people": 12, "mean": 0, "sd": 1}}
    files, api = {"file": json.dumps(ABOUT | {"norms": norms})}, api_as(admin)
    assert "Choose its protocol" in answer(api.post(f"{API}/norms", files=files), 422)["detail"]
    told = {"protocol": "standard", "score": "ability"}
    assert "ability" in answer(api.post(f"{API}/norms", data=told, files=files), 201)["scores"]


def test_only_the_first_completed_test_of_each_control_is_fitted(db, admin, api_as):
    def tested(seed, patient=None, control=True, **options):
        patient = patient or add_patient(db, admin, age_years=60 + seed, is_control=control)
        return patient, simulated(db, admin, patient, ability=0.0, seed=seed, **options)

    controls = [tested(seed) for seed in range(5)]
    tested(5, controls[0][0])
    tested(6, control=False)
    tested(7, moves=30)
    draft = answer(api_as(admin).post(f"{API}/norm-drafts/controls", json=ABOUT))
    norm = draft["norm_set"]["norms"]["ability"]
    abilities = [assessments.get(db, admin, id).ability.estimate for _, id in controls]
    assert (norm["people"], norm["ages"]) == (5, {"start": 60, "end": 65})
    assert norm["mean"] == pytest.approx(sum(abilities) / 5)
    assert "is not dependable: 1." in draft["notes"][-1]
