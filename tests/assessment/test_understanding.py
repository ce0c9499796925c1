"""The check that comes before a test without an examiner."""

import random

import pytest

from app.assessment.understanding import failed_check
from app.protocols.library import shipped
from app.puzzles.towers import LONDON
from tests.support.home_patients import at_random, lapsing, looking_ahead
from tests.support.sitting import Sitting


def passes(choose, name="paper-11"):
    sitting = Sitting(shipped(name), check=True)
    while (trial := sitting.trial) and trial.phase == "practice":
        sitting.move(*LONDON.pegs_between(trial.board, choose(trial.board, trial.goal)))
    assert failed_check(sitting.step.progress) == (trial is None)
    return trial is not None


def test_a_random_mover_fails():
    rng = random.Random(1)
    assert sum(passes(at_random(rng)) for _ in range(100)) <= 1


def test_a_weak_or_careless_planner_passes():
    rng = random.Random(1)
    assert passes(looking_ahead(2, rng), "standard")
    assert sum(passes(lapsing(0.15, rng)) for _ in range(50)) >= 47


@pytest.mark.parametrize("name", ["standard", "shallice-12"])
def test_a_failed_check_measures_nothing_and_a_passed_one_is_not_taken_for_it(name):
    failing = Sitting(shipped(name), check=True)
    while failing.trial:
        failing.bad_move()
    assert not failing.result.measured and len(failing.result.trials) == 3
    passing = Sitting(shipped(name), check=True)
    assert passing.solve_all().measured and not failed_check(passing.step.progress)
