import json
import logging

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.clinic.access import tokens
from app.web.runtime.logs import JsonLines
from app.web.security.bodies import MAX_JSON_DEPTH, MEGABYTE, too_deep
from tests.support.access import PASSWORD, another_browser, csrf_token, is_signed_in, post_form
from tests.support.records import API

PUBLIC = "https://tower.example"
JSON = {"Content-Type": "application/json"}


def problem(response, status):
    assert response.status_code == response.json()["status"] == status
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json().keys() == {"type", "title", "status", "detail"}
    return response.json()["detail"]


def test_every_api_error_is_problem_details(client, api):
    problem(client.get(f"{API}/patients"), 401)
    problem(api.get(f"{API}/nowhere"), 404)
    problem(api.patch(f"{API}/patients"), 405)
    problem(api.post(f"{API}/patients", content="{", headers=JSON), 400)
    problem(api.post(f"{API}/patients", content=b"\xff\xfe\xfd", headers=JSON), 400)
    problem(api.get(f"{API}/patients/%00"), 400)
    problem(api.post(f"{API}/patients", content=r'{"code": "a", "\ud800": 1}', headers=JSON), 422)
    assert problem(api.post(f"{API}/patients", json={}), 422) == "code is missing"


def test_the_openapi_document_describes_the_errors_and_the_token(client):
    document = client.get("/openapi.json").json()
    operation = document["paths"][f"{API}/patients"]["post"]
    assert operation["security"] == [{"token": []}]
    assert list(operation["responses"]["422"]["content"]) == ["application/problem+json"]
    assert "ValidationError" not in json.dumps(document)


@pytest.mark.parametrize("path", ["/patients", f"{API}/patients", "/nowhere", "/sign-in"])
def test_nothing_but_static_files_may_be_cached_and_nothing_runs_inline(laptop, path):
    headers = laptop.get(path).headers
    assert headers["cache-control"] == "no-store"
    assert headers["content-security-policy"].startswith("default-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]


def test_a_form_needs_its_token_and_our_origin(laptop):
    token = csrf_token(laptop)
    for data, headers in [
        ({}, {}),
        ({"csrf_token": "é" + token}, {}),
        ({"csrf_token": token}, {"Origin": "http://localhost:9999"}),
        ({"csrf_token": token}, {"Origin": "null"}),
    ]:
        assert laptop.post("/sign-out", data=data, headers=headers).status_code == 403
    assert is_signed_in(laptop)


def test_the_api_takes_a_change_by_cookie_only_from_our_origin(laptop):
    def add(**headers):
        return laptop.post(f"{API}/patients", json={"code": "P-001"}, headers=headers).status_code

    assert (add(), add(Origin=PUBLIC), add(Origin="http://localhost")) == (403, 403, 201)


def test_a_foreign_host_is_refused_but_health_probes_are_not(client):
    problem(client.get("/sign-in", headers={"Host": "localhost.other.example"}), 400)
    assert client.get("/healthz", headers={"Host": "app:8000"}).status_code == 200
    assert client.get("/sign-in", headers={"Host": "[::1]:8000"}).status_code == 200


def test_plain_http_is_refused_unless_it_stays_on_this_machine(client_with):
    client = client_with(public_url=PUBLIC)
    # The server on a network address; a local proxy that keeps the name; one that names the client.
    problem(client.get("http://192.0.2.1/sign-in", headers={"Host": "localhost"}), 403)
    problem(client.get("/sign-in", headers={"Host": "tower.example"}), 403)
    problem(another_browser(client, client=("192.0.2.2", 1)).get("/sign-in"), 403)


def test_over_https_cookies_are_secure_and_bound_to_the_host(client_with, examiner):
    browser = another_browser(client_with(public_url=PUBLIC), base_url=PUBLIC)
    fields = {"name": "examiner", "password": PASSWORD}
    response = post_form(browser, "/sign-in", follow_redirects=False, **fields)
    cookie = response.headers.get_list("set-cookie")[0]
    assert cookie.startswith("__Host-towerpath_session=")
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert "max-age" in response.headers["strict-transport-security"]
    assert is_signed_in(browser)


def test_a_large_body_is_refused_with_or_without_a_length(api):
    body = b" " * MEGABYTE + b'{"code": "P-001"}'
    for content in (body, iter([body])):
        assert "1 MB" in problem(api.post(f"{API}/patients", content=content, headers=JSON), 413)


def test_only_an_account_may_upload_more_and_only_up_to_the_limit(db, client_with, clinician):
    client = client_with(max_upload_mb=2)

    def upload(size):
        return client.post(f"{API}/scores", files={"file": b"\n" * size})

    assert "1 MB" in problem(upload(MEGABYTE), 413)
    client.headers["Authorization"] = f"Bearer {tokens.create(db, clinician)}"
    problem(upload(MEGABYTE), 422)
    assert "2 MB" in problem(upload(2 * MEGABYTE), 413)


def test_deeply_nested_json_is_refused_unparsed(api):
    assert "32" in problem(api.post(f"{API}/patients", content="[" * 500_000, headers=JSON), 400)


@given(st.integers(1, 2 * MAX_JSON_DEPTH), st.text('[]{}"\\a', max_size=80))
def test_brackets_inside_text_are_not_nesting(depth, text):
    value = text
    for level in range(depth):
        value = [text, value] if level % 2 else {text: value}
    assert too_deep(json.dumps(value).encode()) == (depth > MAX_JSON_DEPTH)


def test_a_flood_is_refused_for_its_own_address_only(client_with):
    client = client_with(max_requests_per_second=1)
    refused = next(r for r in (client.get("/healthz") for _ in range(200)) if r.is_error)
    problem(refused, 429)
    assert refused.headers["retry-after"] == "1"
    assert another_browser(client, client=("127.0.0.2", 1)).get("/healthz").status_code == 200


def test_a_fault_is_answered_and_logged_without_its_message(client, caplog):
    secret = "P-" + "001"

    @client.app.get(f"{API}/fault")
    def fault():
        raise ValueError(secret)

    response = another_browser(client, raise_server_exceptions=False).get(f"{API}/fault")
    assert secret not in problem(response, 500)
    assert response.headers["cache-control"] == "no-store"

    with pytest.raises(ValueError) as raised:
        fault()
    logging.getLogger("uvicorn.error").error("Failed", exc_info=raised.value)
    line = JsonLines().format(caplog.records[-1])
    assert json.loads(line)["exception"]["type"] == "ValueError" and secret not in line


def test_metrics_open_only_to_their_own_token(client, client_with, api_as, admin):
    problem(api_as(admin).get("/metrics"), 404)
    problem(client.get("/metrics", headers={"Authorization": "Bearer "}), 404)
    guarded = client_with(metrics_token="m" * 20)
    problem(guarded.get("/metrics", headers={"Authorization": f"Bearer {'n' * 20}"}), 404)
    assert guarded.get("/metrics", headers={"Authorization": f"Bearer {'m' * 20}"}).is_success
