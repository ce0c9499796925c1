"""The default protocol and Shallice's 12, as whole tests."""

import random
from itertools import pairwise

import pytest

from app.assessment.events import Stop
from app.assessment.scoring import result_of
from app.assessment.setup import Setup
from app.protocols.library import DEFAULT, shipped, shipped_names
from app.puzzles.towers import LONDON
from app.research.simulation.playing import ScriptedPatient, SimulatedPatient, play
from app.research.simulation.scripts import giving_up, looking_ahead
from tests.support.sitting import Sitting

STANDARD = shipped("standard")


def simulated(ability, seed):
    patient = SimulatedPatient(STANDARD, seed, ability)
    return result_of(STANDARD, play(STANDARD, Setup(seed=seed), patient))


def test_every_shipped_protocol_names_the_people_it_was_fitted_to():
    assert DEFAULT == "standard"
    for name in shipped_names():
        calibration = shipped(name).calibration
        assert "adult online volunteers" in calibration.population
        assert "Zhang" in calibration.credit


@pytest.mark.parametrize("seed", range(8))
def test_someone_moving_at_random_ends_early_far_below_and_flagged(seed):
    sitting, chance = Sitting(STANDARD, seed), random.Random(seed)
    while sitting.trial:
        sitting.move(*chance.choice(sorted(LONDON.moves[sitting.trial.board])))
    result = sitting.result
    assert result.ability.estimate < -3
    assert {"chance_level", "discontinued", "outside_reference_range"} <= set(result.flags)
    assert len(result.trials) < STANDARD.stop.min_problems
    assert all(trial.legal_moves <= trial.minimum_moves + 12 for trial in result.trials)


def test_a_flawless_solver_is_told_apart_from_the_merely_good():
    flawless = Sitting(STANDARD).solve_all()
    good = sorted(simulated(1, seed).ability.estimate for seed in range(9))
    assert flawless.ability.estimate > 1.5
    assert flawless.ability.low > good[4]
    assert flawless.flags == ["outside_reference_range"]


@pytest.mark.parametrize("ability", [-3, 0, 2])
def test_it_starts_easy_never_jumps_and_varies_goals_and_colours(ability):
    result = simulated(ability, seed=1)
    moves = [trial.minimum_moves for trial in result.trials]
    assert moves[0] <= 3
    assert max(abs(a - b) for a, b in pairwise(moves)) <= 2
    assert 12 <= len(moves) == len(result.tried) <= 24
    for before, after in pairwise(result.trials):
        assert before.problem.partition(">")[2] != after.problem.partition(">")[2]
        assert before.goal.replace("/", "") != after.goal.replace("/", "")
    precise = result.ability.standard_error <= STANDARD.stop.standard_error
    assert result.ended_by == ("precision" if precise else "maximum_length")
    assert len(result.mastery) * 6 == 1260


def test_a_test_cut_short_has_too_few_problems():
    sitting = Sitting(STANDARD)
    sitting.solve()
    sitting.send(Stop(reason="Tired"))
    assert {"too_few_problems", "partial"} <= set(sitting.result.flags)


def test_moves_faster_than_any_volunteers_are_flagged():
    sitting = Sitting(STANDARD)
    while sitting.trial:
        sitting.solve(after_ms=100)
    assert "implausible_speed" in sitting.result.flags


def test_failing_the_easy_problems_and_solving_the_hard_ones_is_a_poor_fit():
    moves = STANDARD.domain.minimum_moves
    names = [
        [n for n, m in zip(STANDARD.domain.names, moves, strict=True) if m == k] for k in (2, 7)
    ]
    order = [name for pair in zip(*names, strict=False) for name in pair][:20]
    sitting = Sitting(STANDARD.changed(select="fixed", sequence=order, pacing=None, stop={}))
    while sitting.trial:
        if sitting.trial.number % 2:
            sitting.bad_move()
        sitting.solve()
    assert "poor_fit" in sitting.result.flags


def test_shallices_problems_have_their_published_lengths_and_score_36():
    result = Sitting(shipped("shallice-12")).solve_all()
    assert [trial.minimum_moves for trial in result.trials] == [2, 2, 3, 3, *[4] * 4, *[5] * 4]
    assert {trial.start for trial in result.trials} == {"GR/B/"}
    assert (result.classic.points, result.classic.maximum_points) == (36, 36)
    assert result.protocol.scale == STANDARD.scale


@pytest.mark.parametrize("script", [looking_ahead(3), giving_up(4)], ids=["failing", "giving up"])
def test_a_struggling_patient_gets_a_shorter_problem(script):
    log = play(STANDARD, Setup(seed=1), ScriptedPatient(STANDARD, script, seed=1))
    trials = result_of(STANDARD, log).trials
    steps = [
        following.minimum_moves - last.minimum_moves
        for before, last, following in zip(trials, trials[1:], trials[2:], strict=False)
        if last.stuck or not (before.minimal or last.minimal)
    ]
    assert steps and max(steps) < 0
    assert sum(trial.minimal for trial in trials) >= len(trials) / 4
