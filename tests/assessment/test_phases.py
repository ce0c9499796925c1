"""Practice, copying and attempts."""

import pytest

from app.protocols.library import shipped
from app.puzzles.space import Problem
from tests.support.sitting import Sitting


@pytest.mark.parametrize("name", ["paper-11", "paper-31"])
def test_four_practice_problems_have_another_goal_and_leave_no_trace_in_the_posterior(name):
    sitting = Sitting(shipped(name), practice=True)
    prior = sitting.result.mastery
    while sitting.trial.phase == "practice":
        sitting.solve()
    practice = sitting.result.trials[:-1]
    assert len({trial.problem for trial in practice}) == len(practice) == 4
    assert all(Problem.parse(trial.problem).goal != "RG/B/" for trial in practice)
    assert sitting.result.mastery == prior


def test_practice_repeats_until_it_is_solved_within_the_rules():
    sitting = Sitting(shipped("paper-11"), practice=True)
    first = sitting.trial
    sitting.break_a_rule()
    sitting.solve()
    assert (sitting.trial.start, sitting.trial.attempt) == (first.start, 2)
    sitting.solve()
    assert sitting.trial.start != first.start
    assert "practice_not_passed" not in sitting.solve_all().flags


def test_practice_that_is_never_passed_ends_and_is_flagged():
    sitting = Sitting(shipped("paper-11"), practice=True)
    while sitting.trial.phase == "practice":
        sitting.finish_trial(sitting.bad_move)
    assert sitting.trial.number == 13
    assert "practice_not_passed" in sitting.result.flags


def test_copying_takes_movement_time_out_of_thinking_time():
    sitting = Sitting(shipped("paper-11"), copying=True)
    while sitting.trial.phase == "copying":
        sitting.solve(after_ms=700)
    sitting.good_move(after_ms=5700, lift_ms=5300)
    sitting.solve(after_ms=300)
    result = sitting.result
    copied = {(t.moves[0].from_peg, t.moves[0].to_peg) for t in result.trials[:6]}
    assert len(copied) == 6
    classic = result.classic
    assert (classic.movement_ms, classic.thinking_ms, classic.planning_ms) == (700, 5000, 5300)


def test_attempts_score_three_two_one_and_only_the_first_goes_through_the_model():
    problems = shipped("paper-11").problems[:4]
    rules = {"trial_ends": "goal", "extra_moves": 0, "attempts": 3, "recolour": False}
    protocol = shipped("paper-11").changed(
        select="fixed", sequence=problems, stop={}, administration=rules
    )
    sitting = Sitting(protocol)
    for failures in (0, 1, 2, 3):
        for _ in range(failures):
            sitting.finish_trial(sitting.bad_move)
        mastery = sitting.result.mastery
        if failures < 3:
            sitting.solve()
        assert (sitting.result.mastery == mastery) == (failures > 0)
    classic = sitting.result.classic
    assert sitting.view.status == "completed"
    assert (classic.points, classic.maximum_points, classic.solved_in_minimum) == (6, 12, 1)
