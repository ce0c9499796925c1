import json
import statistics
from functools import partial
from urllib.parse import quote

import jsonschema
import pytest
from click.testing import CliRunner
from pydantic_core import to_json

from app.assessment.events import Stop
from app.cli import main
from app.clinic import assessments, protocols
from app.paths import ROOT
from app.protocols.library import DEFAULT, SHIPPED, parse, shipped
from app.research.score import find_version, score_file
from app.research.simulation.playing import SimulatedPatient
from tests.support.records import API, add_patient, answer, finish, played, start

OURS = json.loads(shipped("paper-11").text) | {"name": "Gedächtnis 1"}


@pytest.fixture
def admins(api_as, admin):
    return api_as(admin)


def upload(client, protocol, **fields):
    return client.post(
        f"{API}/protocols", files={"file": json.dumps(protocol).encode()}, data=fields
    )


def test_an_uploaded_protocol_can_be_given_and_downloaded(admins, api):
    version = answer(upload(admins, OURS), 201)["version"]
    view = finish(api, start(api, OURS["name"]))
    result = answer(api.get(f"{API}/assessments/{view['id']}/result"))
    assert result["protocol"]["version"] == version
    assert api.get(f"/protocols/{OURS['name']}/download").json() == OURS


def test_an_edited_copy_does_not_pass_for_its_original(admins):
    copy = admins.get(f"/protocols/{DEFAULT}/download").json()
    copy |= {"name": "short", "stop": copy["stop"] | {"min_problems": 4, "max_problems": 6}}
    answer(upload(admins, copy), 201)
    original, *_, own = answer(admins.get(f"{API}/protocols"))["items"]
    assert (original["title"], own["title"], own["description"]) == (copy["title"], "", "")
    page = admins.get("/protocols/short").text
    assert copy["title"] not in page and copy["description"] not in page and "Up to 6" in page


@pytest.mark.parametrize("stored", ["by upload", "on one line, with its spaces"])
def test_a_name_with_a_trailing_space_is_downloaded_and_rescored(db, admin, admins, stored):
    spaced = OURS | {"name": "ours "}
    if stored == "by upload":
        name = answer(upload(admins, spaced), 201)["name"]
        assert name == "ours"
    else:
        name = protocols.add(db, admin, parse(to_json(spaced))).name
    version = assessments.result(db, admin, played(db, admin, None, name)).protocol.version
    moves = admins.get(f"{API}/exports", params={"table": "moves"}).content
    text = admins.get(f"/protocols/{quote(name)}/download").text
    assert text.count("\n") > 50
    [online] = answer(admins.post(f"{API}/scores", files={"file": moves}))
    [offline] = score_file(moves, lookup=partial(find_version, [parse(text)]))
    assert online["protocol"]["version"] == offline.protocol.version == version


def test_a_name_is_replaced_only_on_request(admins):
    answer(upload(admins, OURS), 201)
    answer(upload(admins, OURS | {"title": "New"}), 409)
    assert answer(upload(admins, OURS | {"title": "New"}, replace=True), 201)["title"] == "New"


def test_a_protocol_that_breaks_the_theorem_is_refused_with_the_reason(admins):
    moves = [move | {"beta": 0.1, "eta": 0.3} for move in OURS["model"]["transitions"]]
    broken = OURS | {"model": OURS["model"] | {"transitions": moves}}
    assert "Theorem 1" in answer(upload(admins, broken), 422)["detail"]
    assert OURS["name"] not in admins.get(f"{API}/protocols").text


def test_the_published_schema_is_current_and_accepts_the_shipped_protocols(api):
    schema = json.loads((ROOT / "docs/protocol.schema.json").read_bytes())
    hint = "python -m app.protocols.json_schema > docs/protocol.schema.json"
    assert schema == answer(api.get(f"{API}/protocol-schema")), hint
    for file in SHIPPED.glob("*.json"):
        jsonschema.validate(json.loads(file.read_bytes()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(OURS | {"select": "any"}, schema)


def test_recalibration_makes_the_clinics_patients_the_reference(db, admin, admins):
    base = shipped(DEFAULT)
    for seed in range(25):
        patient = add_patient(db, admin)
        id = played(db, admin, patient, DEFAULT, SimulatedPatient(base, seed, seed / 12 - 3))
    before = assessments.result(db, admin, id)
    # A retest, another way of giving the test, a stopped one and a voided one do not count.
    played(db, admin, patient, DEFAULT)
    played(db, admin, None, "paper-11")
    assessments.examine(db, admin, played(db, admin, None, DEFAULT, moves=9), Stop(reason="Ill"))
    assessments.void(db, admin, played(db, admin, None, DEFAULT), "A demonstration")

    answer(admins.post(f"{API}/protocols/{DEFAULT}/recalibrations", json={"name": "local"}), 201)
    calibration = answer(admins.get(f"{API}/protocols/local"))["calibration"]
    assert calibration["reference"]["people"] == 25
    assert "patients of Clinic A" in calibration["population"]
    moves = admins.get(f"{API}/exports", params={"table": "moves"}).content

    def median_ability(protocol):
        scored = admins.post(f"{API}/scores", files={"file": moves}, data={"protocol": protocol})
        return statistics.median(result["ability"]["estimate"] for result in answer(scored))

    assert median_ability(DEFAULT) < -1
    assert abs(median_ability("local")) < 0.5
    assert assessments.result(db, admin, id) == before


def test_recalibration_says_why_it_cannot_be_done(db, admin):
    played(db, admin, None, DEFAULT)
    for name, cause in [("local", "25"), ("Standard", "already"), ("a/b", "A name has")]:
        ran = CliRunner().invoke(main, ["recalibrate", name])
        assert ran.exit_code == 1
        assert cause in ran.stderr
