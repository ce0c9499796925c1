"""When the database cannot store a move, the answer says so, and the move can be sent again."""

import sys
from contextlib import closing

import httpx
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import text

from app.clinic import assessments
from app.clinic.access import accounts, tokens
from app.clinic.store.database import Database
from app.settings import Settings
from app.web.server import create_app
from tests.support import postgres
from tests.support.logs import assert_follows_from_its_log
from tests.support.records import answer, finish, post_move, put_back, start
from tests.support.servers import ServerProcess


def assert_try_again(response):
    assert answer(response, 503)["status"] == 503
    assert int(response.headers["retry-after"]) > 0


def bearer(db, caller):
    return {"Authorization": f"Bearer {tokens.create(db, caller)}"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
@pytest.mark.parametrize("database_url", [None])
def test_a_file_that_cannot_grow_acknowledges_only_what_it_holds(db, settings, clinician):
    import resource

    with (
        ServerProcess(settings) as server,
        httpx.Client(base_url=server.url, headers=bearer(db, clinician), timeout=60) as api,
    ):
        view = start(api)
        size = max(file.stat().st_size for file in settings.data_dir.iterdir())
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, limits[1]))
        while (response := post_move(api, view, put_back(view["next_seq"]))).is_success:
            view = response.json()
        assert_try_again(response)
        assert len(assessments.moves(db, clinician, view["id"])) == view["next_seq"] - 1
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        view = answer(post_move(api, view, put_back(view["next_seq"])))
        assert_follows_from_its_log(db, clinician, finish(api, view)["id"])


@pytest.mark.skipif(not postgres.SHARED_URL, reason="needs PostgreSQL")
def test_a_disk_found_full_at_the_commit_acknowledges_nothing(db, api, clinician):
    view = start(api)
    with db.write() as conn:
        conn.exec_driver_sql("""
            CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE disk_full; END $$;
            CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON events
                DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION no_room()
        """)
    assert_try_again(post_move(api, view))
    assert assessments.moves(db, clinician, view["id"]) == []
    with db.write() as conn:
        conn.execute(text("DROP TRIGGER no_room ON events"))
    assert_follows_from_its_log(db, clinician, finish(api, view)["id"])


@pytest.mark.skipif(not (postgres.SHARED_URL and postgres.programs()), reason="needs PostgreSQL")
def test_a_crash_of_postgresql_loses_nothing_and_the_server_carries_on():
    with postgres.PrivatePostgres() as database:
        settings = Settings(database_url=database.url)
        with closing(Database.open(settings)) as db:
            caller = accounts.add(db, "clinician", "clinician")
            headers = bearer(db, caller)
        with TestClient(create_app(settings), "http://localhost", headers=headers) as api:
            view = answer(post_move(api, start(api), put_back(1)))
            database.crash()
            assert_try_again(post_move(api, view))  # On a connection that has died,
            assert_try_again(post_move(api, view))  # and when none can be made.
            assert api.get("/healthz").status_code == 503
            database.start()
            assert_follows_from_its_log(api.app.state.db, caller, finish(api, view)["id"])
