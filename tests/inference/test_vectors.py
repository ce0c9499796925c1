"""Exact posteriors that were computed elsewhere by plain enumeration."""

import json

import numpy as np
import pytest

from app.assessment.scoring import posterior_of, score
from app.inference.selection import best_of
from app.protocols.library import parse
from tests.support.trials import trial_of


@pytest.mark.parametrize("name", ["gapped-12", "paper-11", "paper-31"])
def test_every_line_matches(shared_dir, name):
    lines = (shared_dir / "vectors" / f"{name}.jsonl").read_text().splitlines()
    assert lines
    for vector in map(json.loads, lines):
        protocol = parse(json.dumps(vector["protocol"]))
        trials = [trial_of(each["start"], each["goal"], each["moves"]) for each in vector["trails"]]
        unasked = ~protocol.domain.marked(trial.problem for trial in trials)
        choices = best_of(posterior_of(protocol, [trials]).merit("half-split"), np.array([unasked]))
        found = score(protocol, [trials])[0].model_dump() | {
            "states": protocol.inference.states,
            "half_split_choices": protocol.domain.named(choices[0]),
        }
        for field, expected in vector["expected"].items():
            if isinstance(expected, list):
                assert sorted(found[field]) == sorted(expected), field
            else:
                assert found[field] == pytest.approx(expected, abs=1e-9, rel=0), field
