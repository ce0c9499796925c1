from app.clinic.access import pairing
from tests.support.access import post_form
from tests.support.records import start


def test_a_signed_in_browser_never_gets_the_patients_page(api):
    id = start(api)["id"]
    response = api.get(f"/play/{id}", follow_redirects=False)
    assert (response.status_code, response.headers["location"]) == (303, f"/assessments/{id}")


def test_a_device_gets_its_own_page_and_a_calm_message_for_another(api, client, db, clinician):
    own, other = start(api)["id"], start(api)["id"]
    page = post_form(client, "/pair", code=pairing.create(db, clinician, own).code)
    assert f'data-assessment="{own}"' in page.text
    assert "/unlock" not in page.text
    refused = client.get(f"/play/{other}")
    assert refused.status_code == 404
    assert "not connected to a test" in refused.text
