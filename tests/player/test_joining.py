"""A device that has used its code is always led back to its test."""

import pytest

from app.clinic import assessments
from app.clinic.access import pairing
from tests.support.access import another_browser, csrf_token, post_form, signed_in_as
from tests.support.records import start


@pytest.fixture
def id(api):
    return start(api, language="it")["id"]


@pytest.fixture
def code(db, clinician, id):
    return pairing.create(db, clinician, id).code


def test_a_second_tap_on_start_works_although_the_first_answer_was_lost(client, id, code):
    csrf_token(client)
    first_tap = another_browser(client, cookies=client.cookies)
    post_form(first_tap, "/pair", code=code)
    assert post_form(client, "/pair", code=code).url.path == f"/play/{id}"
    assert first_tap.get(f"/play/{id}").status_code == 200
    assert post_form(another_browser(client), "/pair", code=code).status_code == 422


def test_the_link_and_the_form_lead_a_paired_device_to_its_test(client, id, code):
    post_form(client, "/pair", code=code)
    assert client.get(f"/pair?code={code.lower()}").url.path == f"/play/{id}"
    assert post_form(client, "/pair", code=code).url.path == f"/play/{id}"
    for form in (client.get("/pair"), post_form(client, "/pair", code="wrong")):
        assert 'lang="it"' in form.text and f'href="/play/{id}"' in form.text


def test_a_paired_device_can_still_be_given_another_test(client, api, db, clinician, code):
    post_form(client, "/pair", code=code)
    other = start(api)["id"]
    code = pairing.create(db, clinician, other).code
    assert client.get(f"/pair?code={code}").url.path == "/pair"
    assert post_form(client, "/pair", code=code).url.path == f"/play/{other}"


def test_the_examiner_can_fail_a_problem_on_handing_over(client, db, clinician, id):
    laptop = signed_in_as(client, clinician)
    page = post_form(laptop, f"/assessments/{id}/hand-over", could_not_solve=1)
    assert page.url.path == f"/play/{id}"
    assert assessments.result(db, clinician, id).trials[0].ending == "could_not_solve"
