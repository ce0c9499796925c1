"""A protocol of any size costs the serving process neither memory nor its write lock."""

import json

from app.clinic import protocols
from app.protocols import library
from tests.support.records import API, answer, played


def protocol_of(moves, problems):
    responses = [{"problem": problem, "beta": 0.1, "eta": 0.1} for problem in problems]
    model = {"planning": "dichotomous", "prior": "uniform", "responses": responses}
    outline = {"name": "large", "puzzle": {"moves": moves}, "problems": problems}
    return json.dumps(outline | {"model": model})


def chain(length):
    return [[f"s{n + 1}", f"s{n}"] for n in range(length)]


def upload(api, text):
    return api.post(f"{API}/protocols", files={"file": text.encode()})


def test_too_many_goals_among_too_many_states_are_refused_by_name(api_as, admin):
    text = protocol_of(chain(2000), [f"s{n + 1}>s{n}" for n in range(2000)])
    assert "2,000 goals" in answer(upload(api_as(admin), text), 413)["detail"]


def test_a_solution_of_a_thousand_moves_is_scored_and_not_kept_in_the_server(api_as, admin):
    api = api_as(admin)
    offer = answer(upload(api, protocol_of(chain(1000), ["s1000>s0"])), 201)
    assert answer(api.get(f"{API}/protocols/large"))["name"] == "large"
    assert offer["version"] not in protocols._in_memory
    posterior = library.parse(api.get(f"{API}/protocols/large").text).inference.posterior([[]])
    assert posterior.success.tolist() == [[0.5]]


def test_a_stored_protocol_is_loaded_without_its_model_and_forgotten_when_withdrawn(db, admin):
    version = protocols.add(db, admin, library.shipped("paper-11").changed(name="own")).version
    played(db, admin, protocol="own", moves=1)
    protocols.remove(db, admin, "own")
    assert version not in protocols._in_memory
    with db.write() as conn:
        assert "inference" not in vars(protocols.pinned(conn, version))
