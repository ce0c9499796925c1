from app.paths import STATIC


def test_every_static_file_is_served_and_not_sent_again_while_it_is_unchanged(client):
    for path in (path for path in STATIC.rglob("*") if path.is_file()):
        address = f"/static/{path.relative_to(STATIC).as_posix()}"
        first = client.get(address)
        assert (first.status_code, first.content) == (200, path.read_bytes()), address
        again = client.get(address, headers={"If-None-Match": f"W/{first.headers['etag']}"})
        assert (again.status_code, again.content) == (304, b"")
    assert client.get(address, headers={"If-None-Match": '"older"'}).status_code == 200


def test_nothing_else_is_served(client):
    assert client.get("/static/%2e%2e/pyproject.toml").status_code == 404
    assert client.get("/static/css").status_code == 404
    assert client.post("/static/css/site.css").status_code == 405
