import re
import time

import pyotp
import pytest

from app.clinic.access import accounts
from tests.support.access import (
    PASSWORD,
    another_browser,
    is_signed_in,
    post_form,
    shown_secret,
    sign_in,
    signed_in_as,
)


def enrol(browser):
    """The app's generator, the code that proved it, and the recovery codes."""
    key = re.search(r'name="key" value="(\w+)"', browser.get("/account/two-step").text)[1]
    app = pyotp.TOTP(key)
    page = post_form(
        browser, "/account/two-step", key=key, code=(code := app.now()), password=PASSWORD
    )
    return app, code, shown_secret(page).split()


def signs_in_with(client, code):
    browser = sign_in(another_browser(client), "examiner")
    post_form(browser, "/sign-in/code", code=code)
    return is_signed_in(browser)


def test_a_password_alone_opens_nothing(client, laptop):
    enrol(laptop)
    halfway = sign_in(another_browser(client), "examiner")
    assert halfway.get("/api/v1/patients").status_code == 401
    post_form(halfway, "/unlock", password=PASSWORD)
    assert not is_signed_in(halfway)


def test_a_code_works_once(client, laptop):
    app, used_to_enrol, _ = enrol(laptop)
    assert not signs_in_with(client, used_to_enrol)
    code = app.at(time.time() + 30)
    assert signs_in_with(client, f"{code[:3]} {code[3:]}")
    assert not signs_in_with(client, code)


@pytest.mark.parametrize("seconds", [-120, 120])
def test_a_code_from_another_time_is_refused(client, laptop, seconds):
    app, *_ = enrol(laptop)
    assert not signs_in_with(client, app.at(time.time() + seconds))


def test_a_recovery_code_works_once_and_only_for_its_account(db, client, laptop):
    accounts.add(db, "other", "clinician", PASSWORD)
    *_, of_another = enrol(sign_in(another_browser(client), "other"))
    *_, codes = enrol(laptop)
    assert not signs_in_with(client, of_another[0])
    assert signs_in_with(client, codes[0].lower().replace("-", " "))
    assert not signs_in_with(client, codes[0])
    assert "Recovery codes left: 7" in laptop.get("/account/two-step").text


def test_signing_in_again_gives_no_more_guesses_at_the_code(client, laptop):
    *_, codes = enrol(laptop)
    assert not any(signs_in_with(client, "٠٠٠") for _ in range(5))
    assert not signs_in_with(client, codes[0])


def test_turning_it_on_takes_the_password_and_a_code_from_the_app(laptop):
    key = pyotp.random_base32()
    for code, password in [("", PASSWORD), (pyotp.TOTP(key).now(), "wrong")]:
        page = post_form(laptop, "/account/two-step", key=key, code=code, password=password)
        assert page.is_client_error and key in page.text and "Turn on" in page.text


def test_once_required_nothing_else_opens_until_it_is_set_up(client, admin, stranger, laptop):
    post_form(signed_in_as(client, admin), "/admin/clinic", name="Clinic A", requires_totp="true")
    assert laptop.get("/patients").url.path == "/account/two-step"
    assert laptop.get("/api/v1/patients").status_code == 403
    assert post_form(laptop, "/account/tokens", password=PASSWORD).url.path == "/account/two-step"
    assert is_signed_in(signed_in_as(client, stranger))

    enrol(laptop)
    assert laptop.get("/patients").url.path == "/patients"
    assert post_form(laptop, "/account/two-step/off", password=PASSWORD).status_code == 403


def test_it_can_be_turned_off_where_it_is_optional(client, laptop):
    enrol(laptop)
    post_form(laptop, "/account/two-step/off", password=PASSWORD)
    assert is_signed_in(sign_in(another_browser(client), "examiner"))
