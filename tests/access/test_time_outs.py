import pytest

from app.clinic.access import tokens
from tests.support.access import PASSWORD, is_signed_in, post_form, time_passes
from tests.support.records import API, post_move, put_back, start

FROM_SCRIPT = {"Sec-Fetch-Dest": "empty"}


def test_an_idle_session_ends(db, laptop):
    time_passes(db, minutes=29)
    assert is_signed_in(laptop)
    time_passes(db, minutes=2)
    assert laptop.get("/patients").url.path == "/sign-in"


@pytest.mark.parametrize("used", ["/patients", "/session?used=true"])
def test_use_keeps_a_session_alive_but_only_until_its_absolute_limit(db, laptop, used):
    for _ in range(28):
        time_passes(db, minutes=25)
        laptop.get(used)
    assert is_signed_in(laptop)
    time_passes(db, minutes=25)
    assert not is_signed_in(laptop)


def test_polling_a_test_that_nobody_plays_keeps_no_session_alive(db, api, laptop):
    id = start(api)["id"]
    for _ in range(7):
        time_passes(db, minutes=10)
        for path in ("/", f"{API}/assessments/{id}", f"/session?page=/assessments/{id}/console"):
            laptop.get(path, headers=FROM_SCRIPT)
    assert not is_signed_in(laptop)


def test_an_examiner_watching_a_live_test_stays_for_two_hours_past_the_limit(db, api, laptop):
    view = start(api)
    for seq in range(1, 36):
        time_passes(db, minutes=25)
        post_move(api, view, put_back(seq))
        watched = laptop.get(f"{API}/assessments/{view['id']}")
        assert watched.status_code == (200 if seq * 25 < 14 * 60 else 401)


def test_another_clinics_live_test_keeps_no_session_alive(db, api_as, stranger, laptop):
    time_passes(db, minutes=20)
    view = start(api_as(stranger))
    laptop.get(f"/session?page=/assessments/{view['id']}")
    time_passes(db, minutes=20)
    assert not is_signed_in(laptop)


def test_no_time_out_interrupts_a_patient(db, api, laptop):
    view = start(api)
    post_form(laptop, f"/assessments/{view['id']}/hand-over")
    laptop.headers["Origin"] = "http://localhost"
    time_passes(db, hours=13)
    assert post_move(laptop, view).status_code == 200
    assert laptop.get("/unlock").url.path == "/sign-in"
    time_passes(db, days=8)
    assert post_move(laptop, view).status_code == 401


def test_a_long_test_leaves_the_account_ready_to_unlock(db, api, laptop):
    post_form(laptop, f"/assessments/{start(api)['id']}/hand-over")
    time_passes(db, hours=2)
    post_form(laptop, "/unlock", password=PASSWORD)
    assert is_signed_in(laptop)


def test_a_token_expires_on_its_day_and_use_does_not_extend_it(db, client, clinician):
    client.headers["Authorization"] = f"Bearer {tokens.create(db, clinician, days=30)}"
    time_passes(db, days=29)
    assert client.get(f"{API}/patients").status_code == 200
    time_passes(db, days=2)
    assert client.get(f"{API}/patients").status_code == 401
