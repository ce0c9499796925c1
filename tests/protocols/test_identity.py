"""A protocol's version, scale and rules decide what is compared, so they are tested literally."""

import json
import sqlite3
import zlib
from contextlib import closing

import pytest

from app.protocols.library import parse, shipped
from app.protocols.parts import Administration
from tests.store.releases.make import FOLDER

EXAMPLE = (
    '{"name": "example", "problems": ["RG//B>RG/B/"], "model": {"planning": "mixed",\n'
    '"prior": "uniform", "transitions": [{"goal": "RG/B/", "from": "RG//B", "to": "RG/B/",\n'
    '"beta": 0.99, "eta": 0.5}]}}\n'
)


def released_copies():
    address = f"{(FOLDER / '1.0.0.db').as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as conn:
        rows = conn.execute("SELECT version, text FROM protocol_copies").fetchall()
    return {version: parse(zlib.decompress(text).decode()) for version, text in rows}


def test_the_version_is_the_digest_of_the_text_whatever_fields_the_schema_has():
    protocol = parse(EXAMPLE)
    assert (protocol.text, protocol.version) == (EXAMPLE, "38b94c3fe786902c")


def test_a_windows_editor_does_not_change_the_version():
    assert parse(EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig")).version == "38b94c3fe786902c"


def test_a_changed_protocol_reads_back_from_its_text_with_the_same_version():
    changed = parse(EXAMPLE).changed(title="Another")
    assert parse(changed.text).version == changed.version != parse(EXAMPLE).version


def test_the_copies_that_the_first_release_stored_keep_their_versions_and_scale():
    found = {version: (each.version, each.scale) for version, each in released_copies().items()}
    assert found == {
        "e166e29a5c2c2e52": ("e166e29a5c2c2e52", "f922a7d035ae5256"),
        "332aa2b485512051": ("332aa2b485512051", "f922a7d035ae5256"),
        "bebebf1b61486c21": ("bebebf1b61486c21", None),
    }


def test_changing_how_a_test_stops_keeps_its_scale():
    standard = shipped("standard")
    short = standard.changed(stop={"min_problems": 6, "max_problems": 10})
    assert short.scale == standard.scale is not None
    assert short.version != standard.version


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("standard", "to the goal, feedback"),
        ("shallice-12", "to the goal, 3 attempts, minimum announced, feedback"),
    ],
)
def test_the_shipped_tests_have_the_rules_that_they_had_in_the_first_release(name, rules):
    [released] = [each for each in released_copies().values() if each.name == name]
    assert shipped(name).administration.rules == released.administration.rules == rules


def test_a_time_limit_changes_the_rules_only_if_it_hurries_people():
    untimed, generous, hurried = (
        Administration(time_limit_ms=limit).rules for limit in (None, 300_000, 20_000)
    )
    assert untimed == generous != hurried


def test_a_protocol_file_that_leaves_out_its_defaults_keeps_its_meaning():
    """A pinned text may omit them, so changing one would change a test under way."""
    spelt = json.loads(parse(EXAMPLE).spelt_out())
    assert (spelt["puzzle"], spelt["select"]) == ("london", "half-split")
    assert spelt["stop"] == {"single_mode": False, "min_problems": 1}
    assert (
        spelt["administration"].items()
        >= {
            "trial_ends": "first_error",
            "attempts": 1,
            "announce_minimum": False,
            "feedback": False,
            "recolour": True,
        }.items()
    )
