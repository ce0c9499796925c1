"""Invitations, namesakes in two clinics, and forms that show a secret once."""

import re

import pyotp
import pytest
from click.testing import CliRunner

from app.cli import main
from app.clinic.access import accounts, tokens
from tests.support.access import (
    PASSWORD,
    another_browser,
    audited,
    follow_link,
    is_signed_in,
    post_form,
    shown_secret,
    sign_in,
    signed_in_as,
    time_passes,
)
from tests.support.pages import text_of

OTHER_PASSWORD = "seven quiet lanterns"


def invite(desk, name):
    page = post_form(desk, "/admin/accounts", name=name)
    return page, re.search(rf'href="(/admin/accounts/\w+)">{name}<', page.text)[1]


def hidden(page, name):
    return re.search(rf'name="{name}" value="(\w+)"', page.text)[1]


def test_a_reset_leaves_a_disabled_account_disabled(db, desk, examiner):
    here = f"/admin/accounts/{examiner.user_id}"
    post_form(desk, f"{here}/active", active="false")
    assert "Reset access" not in desk.get(here).text
    assert "Enable it first" in text_of(post_form(desk, f"{here}/reset"), 409)
    reset = ["user", "reset", "examiner", "--password-stdin"]
    assert "--enable" in CliRunner().invoke(main, reset, OTHER_PASSWORD).output
    assert "Disabled" in desk.get("/admin/accounts").text
    assert CliRunner().invoke(main, [*reset, "--enable"], OTHER_PASSWORD).exit_code == 0
    assert "Disabled" not in desk.get("/admin/accounts").text
    assert "account.enable" in {entry.action for entry in audited(db)}


def test_an_expired_invitation_says_so_and_can_be_sent_again(db, client, admin, desk):
    page, here = invite(desk, "analyst")
    assert "Invited" in page.text
    time_passes(db, hours=25)
    desk = signed_in_as(client, admin)
    assert "Link expired" in desk.get("/admin/accounts").text
    assert "Make a new link" in desk.get(here).text
    assert is_signed_in(follow_link(client, post_form(desk, f"{here}/reset")))


def test_only_an_account_that_was_never_used_can_be_removed(client, desk):
    first, here = invite(desk, "analyst")
    post_form(another_browser(client), "/sign-in", name="analyst", password="too early")
    assert "analyst" not in post_form(desk, f"{here}/remove").text
    assert not is_signed_in(follow_link(client, first))

    second = post_form(desk, "/admin/accounts", name="analyst", form_id="another")
    here = re.search(r'href="(/admin/accounts/\w+)">analyst<', second.text)[1]
    follow_link(client, second)
    post_form(desk, f"{here}/reset")
    assert "Remove account" not in desk.get(here).text
    assert post_form(desk, f"{here}/remove").status_code == 409


def test_a_name_in_another_clinic_is_as_free_as_any(db, client, desk):
    accounts.add(db, "anna", "admin", PASSWORD, "Clinic B")
    page, _ = invite(desk, "Anna")
    assert follow_link(client, page, OTHER_PASSWORD).get("/admin").status_code == 403
    assert sign_in(another_browser(client), "anna").get("/admin").status_code == 200
    for _ in range(6):
        younger = sign_in(another_browser(client), "anna", OTHER_PASSWORD)
    assert younger.get("/admin").status_code == 403
    assert "sign_in.refused" not in {entry.action for entry in audited(db)}
    assert post_form(desk, "/admin/accounts", name="ANNA").status_code == 409


def test_a_namesake_gives_no_more_guesses_at_a_password(db, client, stranger):
    accounts.add(db, "anna", "admin", PASSWORD, "Clinic A")
    follow_link(client, invite(signed_in_as(client, stranger), "anna")[0], OTHER_PASSWORD)
    for _ in range(5):
        sign_in(another_browser(client), "anna", OTHER_PASSWORD)
    assert post_form(client, "/sign-in", name="anna", password=PASSWORD).is_client_error


def test_a_command_asks_which_clinics_namesake_is_meant(db, desk, stranger):
    invite(desk, "stranger")
    create = ["token", "create", "stranger"]
    assert "--clinic" in CliRunner().invoke(main, create).output
    made = CliRunner().invoke(main, [*create, "--clinic", "clinic b"])
    assert made.output.startswith(tokens.PREFIX)
    assert audited(db)[-1].clinic_id == stranger.clinic_id


def test_reloading_a_new_token_makes_no_second_one(laptop):
    def form():
        id = hidden(laptop.get("/account/tokens"), "form_id")
        return {"label": "EHR", "password": PASSWORD, "form_id": id}

    sent = form()
    assert post_form(laptop, "/account/tokens", **sent | {"password": "x"}).status_code == 401
    shown_secret(post_form(laptop, "/account/tokens", **sent))
    again = post_form(laptop, "/account/tokens", **sent)
    assert "already been sent" in again.text and again.text.count("/revoke") == 1
    assert post_form(laptop, "/account/tokens", **form()).text.count("/revoke") == 2


@pytest.mark.parametrize("kind", ["invitation", "reset"])
def test_reloading_a_link_leaves_it_working(client, desk, examiner, kind):
    url = "/admin/accounts" + (f"/{examiner.user_id}/reset" if kind == "reset" else "")
    page = post_form(desk, url, name="analyst", form_id="1")
    assert "already been sent" in text_of(post_form(desk, url, name="analyst", form_id="1"))
    assert is_signed_in(follow_link(client, page))


def test_reloading_the_recovery_codes_leaves_them_working(db, client, laptop):
    key = hidden(laptop.get("/account/two-step"), "key")
    form = {"key": key, "code": pyotp.TOTP(key).now(), "password": PASSWORD}
    codes = shown_secret(post_form(laptop, "/account/two-step", **form)).split()
    assert "already been sent" in text_of(post_form(laptop, "/account/two-step", **form))
    post_form(
        browser := sign_in(another_browser(client), "examiner"), "/sign-in/code", code=codes[0]
    )
    assert is_signed_in(browser)
    assert audited(db)[-1].detail == "2 steps, recovery code"


@pytest.mark.parametrize(
    ("address", "page"), [("/data/score", "/data"), ("/patients/search", "/patients")]
)
def test_the_answer_to_a_form_opens_again_as_the_forms_page(client, laptop, address, page):
    assert laptop.get(address).url.path == page
    signed_out = another_browser(client).get(address).url
    assert (signed_out.path, signed_out.params["next"]) == ("/sign-in", page)
