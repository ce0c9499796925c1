import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.clinic.access import pairing
from tests.support.access import PASSWORD, another_browser, is_signed_in, post_form, time_passes
from tests.support.records import API, act, finish, post_move, start

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) Version/18.0 Safari/604.1"


@pytest.fixture
def view(api):
    return start(api)


@pytest.fixture
def code(db, clinician, view):
    return pairing.create(db, clinician, view["id"]).code


def tablet(client):
    return another_browser(client, headers={"Origin": "http://localhost", "User-Agent": IPHONE})


def join(device, code):
    return post_form(device, "/pair", follow_redirects=False, code=code).status_code


def test_handing_over_locks_the_session_itself_not_just_the_browser(client, laptop, view):
    before = another_browser(client, cookies=dict(laptop.cookies))
    assert post_form(laptop, f"/assessments/{view['id']}/hand-over").url.path.startswith("/play/")
    assert not is_signed_in(before)
    assert laptop.get("/patients").url.path == "/unlock"


def test_unlocking_takes_the_password_and_ends_the_old_cookies(client, api, laptop, view):
    post_form(laptop, f"/assessments/{view['id']}/hand-over")
    handed = another_browser(client, cookies=dict(laptop.cookies))
    assert post_form(laptop, "/unlock", password="wrong").status_code == 401
    unlocked = post_form(laptop, "/unlock", follow_redirects=False, password=PASSWORD)
    assert unlocked.headers["location"] == f"/assessments/{view['id']}"
    assert is_signed_in(laptop)
    assert handed.get(f"{API}/assessments/{view['id']}").status_code == 401
    assert api.get(f"{API}/assessments/{view['id']}/record").json()["given"] == "same_device"


def test_five_junk_entries_at_the_lock_do_not_keep_the_examiner_out(laptop, view):
    post_form(laptop, f"/assessments/{view['id']}/hand-over")
    for _ in range(5):
        post_form(laptop, "/unlock", password="junk")
    post_form(laptop, "/unlock", password=PASSWORD)
    assert is_signed_in(laptop)


def test_a_patient_at_the_lock_is_throttled_but_the_account_is_not(client, laptop, view):
    post_form(laptop, f"/assessments/{view['id']}/hand-over")
    tries = [post_form(laptop, "/unlock", password="wrong") for _ in range(21)]
    assert [answer.status_code for answer in tries] == [401] * 20 + [429]
    assert "Sign in with name and password" in tries[-1].text
    post_form(laptop, "/sign-in", name="examiner", password=PASSWORD)
    assert is_signed_in(laptop)


def test_a_finished_assessment_cannot_be_handed_over_or_paired(api, laptop, view):
    act(api, view, "stop", reason="Tired")
    for way in ("hand-over", "pair"):
        assert post_form(laptop, f"/assessments/{view['id']}/{way}").status_code == 409
    assert is_signed_in(laptop)


def test_a_paired_device_plays_to_the_end_and_never_sees_the_result(client, api, laptop, view):
    page = post_form(laptop, f"/assessments/{view['id']}/pair").text
    code, device = re.search(r"/pair\?code=([\w-]+)", page)[1], tablet(client)
    assert join(device, f" {code.lower().replace('-', ' ')} ") == 303
    assert finish(device, view)["status"] == "completed"
    assert device.get(f"{API}/assessments/{view['id']}").status_code == 200
    assert device.get(f"{API}/assessments/{view['id']}/result").status_code == 403
    record = api.get(f"{API}/assessments/{view['id']}/record").json()
    assert (record["given"], record["device"]) == ("second_device", "Safari on iPhone")


def test_a_link_preview_does_not_use_the_code_up(client, code):
    for method in ("GET", "HEAD"):
        client.request(method, "/pair", params={"code": code})
    assert join(tablet(client), code) == 303


def test_of_devices_that_enter_a_code_at_once_one_gets_it(client, code):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda _: join(tablet(client), code), range(6)))
    assert sorted(answers) == [303] + [422] * 5


def test_a_room_of_devices_can_pair_at_once_from_one_address(db, client, clinician, api):
    codes = [pairing.create(db, clinician, start(api)["id"]).code for _ in range(20)]
    with ThreadPoolExecutor(20) as pool:
        assert set(pool.map(lambda code: join(tablet(client), code), codes)) == {303}


def test_a_code_expires(db, client, code):
    time_passes(db, minutes=16)
    assert join(tablet(client), code) == 422


def test_a_new_code_replaces_the_old_and_a_new_device_the_old(db, client, clinician, view, code):
    first, second = tablet(client), tablet(client)
    newer = pairing.create(db, clinician, view["id"]).code
    assert (join(first, code), join(first, newer)) == (422, 303)
    join(second, pairing.create(db, clinician, view["id"]).code)
    assert (post_move(first, view).status_code, post_move(second, view).status_code) == (401, 200)


def test_guessing_codes_is_throttled_across_workers(client_with, code):
    workers = [client_with(), client_with()]
    assert [join(workers[n % 2], "AAAA-AAAA") for n in range(11)] == [422] * 10 + [429]
    assert join(workers[0], code) == 429


def test_pairing_a_browser_that_is_signed_in_locks_it(laptop, code):
    join(laptop, code)
    assert laptop.get("/patients").url.path == "/unlock"


def test_the_page_for_the_code_is_in_the_devices_language(client):
    page = client.get("/pair", headers={"Accept-Language": "de-AT,de;q=0.9"}).text
    assert 'lang="de"' in page and "Enter your code" not in page
