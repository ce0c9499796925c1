import json
from copy import deepcopy

import pytest

from app.errors import InvalidInput, NotFound, TooLarge
from app.protocols.library import MAX_PROTOCOL_BYTES, load, parse, shipped, shipped_names

MINIMAL = {
    "name": "example",
    "problems": ["R/G/B>RG/B/"],
    "model": {
        "planning": "mixed",
        "prior": "uniform",
        "transitions": [
            {"goal": "RG/B/", "from": "R/G/B", "to": "RG//B", "beta": 0.97, "eta": 0.4},
            {"goal": "RG/B/", "from": "RG//B", "to": "RG/B/", "beta": 0.99, "eta": 0.5},
        ],
    },
    "select": "half-split",
    "stop": {"modal_probability": 0.5},
}


def with_first_transition(**changes):
    protocol = deepcopy(MINIMAL)
    protocol["model"]["transitions"][0].update(changes)
    return json.dumps(protocol)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (with_first_transition(beta=0.4), "breaks Theorem 1"),
        (with_first_transition(beta=1.2), "beta must be at most 1"),
        (with_first_transition(to="R/GB/"), "not on a shortest path"),
        (with_first_transition(to="RRR//"), "'RRR//' is not a board"),
        (with_first_transition(**{"from": "RG//B", "to": "RG/B/"}), "listed twice"),
        (with_first_transition(**{"from": "R/B/G", "to": "RG/B/"}), "has no beta and eta"),
        (json.dumps(MINIMAL | {"problems": ["RG/B/>RG/B/"]}), "is not a problem"),
        (json.dumps(MINIMAL | {"problems": ["RG/B/"]}), "start>goal"),
        (json.dumps(MINIMAL | {"problems": []}), "problems"),
        (json.dumps(MINIMAL | {"stopp": {}}), "stopp"),
        (json.dumps(MINIMAL | {"pacing": {"fewest_moves": 8, "most_moves": 2}}), "is greater"),
        (json.dumps(MINIMAL | {"name": "a/b"}), "name is .* not allowed"),
        ("[" * 100_000, "Invalid JSON"),
        ("", "Invalid JSON"),
    ],
    ids=lambda value: value[:25],
)
def test_a_protocol_is_refused_with_the_reason(text, reason):
    with pytest.raises(InvalidInput, match=reason):
        parse(text)


def test_the_moves_from_one_board_must_sum_to_at_most_one():
    protocol = json.loads(shipped("paper-11").text)
    for transition in protocol["model"]["transitions"]:
        transition.update(beta=0.6, eta=0.1)
    with pytest.raises(InvalidInput, match=r"sum to 1\.2, and must sum to at most one"):
        parse(json.dumps(protocol))


def test_colouring_and_a_byte_order_mark_do_not_change_the_model():
    swapped = json.dumps(MINIMAL).translate(str.maketrans("RG", "GR")).encode("utf-8-sig")
    assert parse(swapped).inference.rates == parse(json.dumps(MINIMAL)).inference.rates


@pytest.mark.parametrize("name", shipped_names())
def test_the_pinned_text_is_the_same_protocol(name):
    assert parse(shipped(name).text).version == shipped(name).version
    assert shipped(name).changed(title="Another").version != shipped(name).version


def test_an_unknown_name_lists_the_choices_and_a_huge_file_is_not_read(tmp_path):
    with pytest.raises(NotFound, match="paper-11"):
        load("paper-12")
    (tmp_path / "huge.json").write_bytes(b" " * (MAX_PROTOCOL_BYTES + 1))
    with pytest.raises(TooLarge):
        load(tmp_path / "huge.json")
