"""What `standard` makes of patients who do not come from its model, and of their times."""

import numpy as np
import pytest

from app.assessment.scoring import result_of
from app.assessment.setup import Setup
from app.errors import InvalidInput
from app.protocols.library import shipped
from app.puzzles.space import Trail
from app.research.simulation.playing import ScriptedPatient, play
from app.research.simulation.scripts import KINDS, at_random, flawless, giving_up, looking_ahead
from app.research.validation.scripted import count_modes, script_result

STANDARD = shipped("standard")
MODEL = STANDARD.inference


def visits(script, count=20):
    return script_result(STANDARD, "", None, script, count, np.random.default_rng(1))


def solved(moves, count, planning_ms=8000, move_ms=1500):
    """Minimal trails of so many problems of one length, whose first move can be wrong."""
    fit = (STANDARD.domain.minimum_moves == moves) & (MODEL.curves.steps.random_failure[:210] > 0)
    problems = [STANDARD.domain.problems[n] for n in np.flatnonzero(fit)]
    times = tuple(planning_ms + move * move_ms for move in range(moves))
    return [
        Trail(goal, next(STANDARD.space.toward(goal).solution_paths(start)), times)
        for start, goal in problems[:: len(problems) // count][:count]
    ]


def wandering(trail, errors):
    """The same problem, with one wrong first move made and undone so many times."""
    start, space = trail.boards[0], STANDARD.space
    wrong = next(
        to for to in space.successors[start] if to not in space.toward(trail.goal).closer[start]
    )
    return Trail(trail.goal, (start, wrong) * errors)


@pytest.mark.parametrize("kind", KINDS)
def test_an_unchanged_patient_seldom_changes_and_scores_lower_when_more_impaired(kind):
    mild, severe = (visits(KINDS[kind].make(KINDS[kind].levels[n])) for n in (1, -1))
    assert severe.mean < mild.mean - 0.3
    # Twenty visits measure a share of 15% only roughly.
    assert max(mild.false_changes, severe.false_changes) <= 0.22
    assert severe.modes == mild.modes == 1


def test_two_clumps_are_counted_as_two_modes():
    scores = np.random.default_rng(1).normal(0, 0.6, 100)
    assert count_modes(scores, 0.33) == 1
    assert count_modes(np.r_[scores[:70] - 1.5, scores[70:] - 5], 0.33) == 2


def test_the_ends_of_the_scale_are_random_moves_and_flawless_play():
    lowest, highest = visits(at_random), visits(flawless, 2)
    assert lowest.highest < -3 < 1.5 < highest.lowest
    assert (lowest.at_chance, highest.at_chance) == (1, 0)
    assert lowest.mean_moves < highest.mean_moves - 1


def test_one_trial_carries_bounded_evidence_however_lost_the_patient_gets():
    others = [*solved(4, 5), *solved(5, 4), *(wandering(it, 1) for it in solved(6, 4))]
    for trail in (solved(3, 1)[0], solved(7, 1)[0]):
        lost = [
            wandering(trail, 5),
            wandering(trail, 40),
            Trail(trail.goal, trail.boards[:1], gave_up=True),
        ]
        before, *after = MODEL.posterior(
            [others, *([*others, it] for it in lost)]
        ).abilities.estimate
        assert after[0] == after[1]
        assert before - 1.25 < min(after) <= max(after) < before


def test_someone_who_gives_up_on_every_long_problem_scores_low():
    log = play(STANDARD, Setup(seed=1), ScriptedPatient(STANDARD, giving_up(4), seed=1))
    result = result_of(STANDARD, log)
    assert result.ability.estimate < -1.5
    assert "chance_level" not in result.flags
    assert result.profile.planning_time.estimate > 1


def test_a_state_holds_what_is_solved_reliably_and_its_fringe_what_is_solved_sometimes():
    log = play(STANDARD, Setup(seed=2), ScriptedPatient(STANDARD, looking_ahead(5), seed=2))
    result, domain = result_of(STANDARD, log), STANDARD.domain
    success = MODEL.success[:, np.abs(MODEL.abilities - result.ability.estimate).argmin()]
    state, fringe = domain.marked(result.knowledge_state), domain.marked(result.outer_fringe)
    assert success[state].mean() > 0.8 > success[fringe].mean() > 0.5
    assert success[~state & ~fringe].mean() < success[fringe].mean()
    assert domain.minimum_moves[state].max() >= 4


def test_one_failure_lowers_a_problems_mastery_without_ending_it():
    *others, tried = [*solved(5, 6), *solved(4, 7)]
    posterior = MODEL.posterior([others, [*others, tried], [*others, wandering(tried, 1)]])
    untried, passed, failed = posterior.mastery[:, STANDARD.domain.index[tried.problem]]
    assert passed > untried > failed > untried / 4


def test_times_make_the_profile_and_leave_the_ability_alone():
    people = [solved(5, 12, *pace) for pace in ((8000, 1500), (40_000, 1500), (8000, 6000))]
    people.append([trail._replace(times_ms=()) for trail in people[0]])
    posterior = MODEL.posterior(people)
    usual, pondering, slow, untimed = (posterior.summary(*it).profile for it in enumerate(people))
    assert np.ptp(posterior.abilities.estimate) < 1e-12
    assert pondering.planning_time.low > usual.planning_time.high
    assert pondering.move_time.estimate == pytest.approx(usual.move_time.estimate)
    assert slow.move_time.low > usual.move_time.high
    assert slow.planning_time == usual.planning_time
    assert untimed is None


def test_the_same_wait_is_slow_before_a_short_problem_and_quick_before_a_long_one():
    short, long = (MODEL.times.profile(solved(moves, 8)).planning_time for moves in (3, 7))
    assert short.estimate > 0 > long.estimate


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model["problems"].pop(), "has no parameters"),
        (lambda model: model["problems"].append(model["problems"][0]), "listed twice"),
        (
            lambda model: model["problems"][0]["steps"][0].update(shares={"RGB//": 1}),
            "no move leads",
        ),
        (lambda model: model["move_time"]["usual"].pop(), "210 usual values"),
    ],
)
def test_parameters_that_do_not_match_the_problems_are_refused(change, message):
    model = STANDARD.model.model_dump(mode="json")
    change(model)
    with pytest.raises(InvalidInput, match=message):
        STANDARD.changed(model=model)
