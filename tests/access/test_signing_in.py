from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from app.clinic.access import accounts, passwords, tokens
from app.clinic.store.tables.access import attempts, secrets, users
from app.errors import InvalidInput
from tests.support.access import (
    PASSWORD,
    another_browser,
    audited,
    is_signed_in,
    post_form,
    sign_in,
    time_passes,
)


def attempt(browser, name="examiner", password="not the password"):
    return post_form(browser, "/sign-in", follow_redirects=False, name=name, password=password)


def test_the_first_link_makes_one_admin_and_signs_them_in(db, client):
    token = accounts.setup_secret(db)
    assert client.get("/setup", params={"token": token}).status_code == 200
    post_form(client, "/setup", token=token, name="first", clinic="North", password=PASSWORD)
    assert "Accounts of North" in client.get("/admin").text

    again = post_form(client, "/setup", token=token, name="second", password=PASSWORD)
    assert again.status_code == 404
    assert accounts.setup_secret(db) is None


def test_a_weak_first_password_keeps_the_link_and_what_was_typed(db, client):
    token = accounts.setup_secret(db)
    refused = post_form(client, "/setup", token=token, name="first", password="short")
    assert refused.status_code == 422
    assert 'value="first"' in refused.text
    assert accounts.invited_name(db, token) is None


def test_the_first_link_dies_when_an_account_is_made_another_way(db, client):
    token = accounts.setup_secret(db)
    accounts.add(db, "admin", "admin")
    assert post_form(client, "/setup", token=token, name="x", password=PASSWORD).status_code == 404


@pytest.mark.parametrize(
    "password", ["short words", "Password12345!", "aaaaaaaaaaaaaa", "Examiner 2027", "x y z" * 60]
)
def test_a_short_common_or_endless_password_is_refused(password):
    with pytest.raises(InvalidInput):
        passwords.hashed(password, "examiner")


def test_a_password_matches_however_its_accents_are_composed():
    assert passwords.matches(
        "cafe\u0301 au lait chaud", passwords.hashed("café au lait chaud", "a")
    )


def test_a_name_is_found_as_a_tablet_types_it(client, examiner):
    assert is_signed_in(sign_in(client, "Examiner "))


def test_a_wrong_name_and_a_wrong_password_get_the_same_answer(client, examiner):
    wrong_password, wrong_name = attempt(client), attempt(client, "nobody", PASSWORD)
    assert wrong_password.status_code == wrong_name.status_code == 401
    assert wrong_password.text.replace("examiner", "nobody") == wrong_name.text


def test_an_account_without_a_password_accepts_none(client, clinician):
    assert attempt(client, "clinician", "").status_code == 401


def test_the_database_holds_no_password_token_or_cookie(db, laptop, examiner):
    token = tokens.create(db, examiner)
    attempt(laptop, name=PASSWORD)
    with db.read() as conn:
        stored = str([conn.execute(select(table)).all() for table in (users, secrets, attempts)])
    assert "$argon2id$" in stored
    for secret in (PASSWORD, token, laptop.cookies["towerpath_session"]):
        assert secret not in stored + str(audited(db))


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/account", "/account"), ("//other.example", "/"), ("/\\other.example", "/"), ("x:y", "/")],
)
def test_signing_in_leads_on_only_within_this_site(client, examiner, wanted, reached):
    fields = {"name": "examiner", "password": PASSWORD, "next": wanted}
    response = post_form(client, "/sign-in", follow_redirects=False, **fields)
    assert response.headers["location"] == reached


def test_a_copied_cookie_is_dead_after_signing_out(client, laptop):
    copy = another_browser(client, cookies=dict(laptop.cookies))
    assert is_signed_in(copy)
    post_form(laptop, "/sign-out")
    assert not is_signed_in(copy)


def test_a_session_cookie_is_no_bearer_token(client, laptop):
    headers = {"Authorization": f"Bearer {laptop.cookies['towerpath_session']}"}
    assert client.get("/api/v1/patients", headers=headers).status_code == 401


def test_wrong_tries_are_counted_across_workers_and_forgotten_in_time(db, client_with, examiner):
    workers = [client_with(), client_with()]
    assert [attempt(workers[n % 2]).status_code for n in range(6)] == [401] * 5 + [429]
    assert attempt(workers[0], password=PASSWORD).status_code == 429
    time_passes(db, minutes=16)
    assert attempt(workers[0], password=PASSWORD).status_code == 303


def test_guessing_in_parallel_gains_no_tries(client, examiner):
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(attempt, [another_browser(client) for _ in range(12)]))
    assert sorted(answer.status_code for answer in answers) == [401] * 5 + [429] * 7


def test_a_guesser_does_not_shut_the_owner_out_elsewhere(client, examiner):
    guesser = another_browser(client, client=("127.0.0.2", 1))
    assert [attempt(guesser).status_code for _ in range(30)][-1] == 429
    assert is_signed_in(sign_in(client, "examiner"))


def test_guesses_from_many_addresses_are_limited_too(client, examiner):
    guessers = [another_browser(client, client=(f"127.0.0.{n}", 1)) for n in range(2, 28)]
    assert [attempt(guesser).status_code for guesser in guessers] == [401] * 25 + [429]


def test_signing_in_often_is_never_throttled(client, examiner):
    for _ in range(7):
        assert is_signed_in(sign_in(client, "examiner"))


def test_changing_the_password_needs_the_old_one_and_ends_other_sessions(client, laptop):
    other, new = sign_in(another_browser(client), "examiner"), "seven quiet lanterns"
    assert post_form(laptop, "/account/password", password="x", new_password=new).status_code == 401
    assert is_signed_in(other)
    post_form(laptop, "/account/password", password=PASSWORD, new_password=new)
    assert is_signed_in(laptop) and not is_signed_in(other)
    assert attempt(other, password=PASSWORD).status_code == 401
    assert is_signed_in(sign_in(other, "examiner", new))
