"""The engine against plain enumeration, on random spaces, domains, parameters and trails."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.inference.knowledge import Domain
from app.models.family import Answers
from app.models.uniform.model import UniformModel
from app.models.uniform.rates import Rates, draw_rates, transitions
from app.protocols.library import shipped
from app.puzzles.space import Problem, ProblemSpace, Trail
from app.puzzles.towers import LONDON, hanoi
from tests.support import enumeration

PLANNINGS = ["pre", "interim", "mixed", "dichotomous"]


@st.composite
def graphs(draw):
    """Every state can reach state 0."""
    size = draw(st.integers(3, 14))
    moves = [(n, draw(st.integers(max(n - 4, 0), n - 1))) for n in range(1, size)]
    moves += draw(st.lists(st.tuples(*[st.integers(0, size - 1)] * 2), max_size=25))
    return ProblemSpace("a graph", [(str(a), str(b)) for a, b in moves if a != b]), "0"


@st.composite
def cases(draw):
    london = st.sampled_from(["RGB//", "RG/B/", "RG//B", "R/GB/", "R/G/B", "/RG/B"])
    space, goal = draw(st.tuples(st.just(LONDON), london) | st.just((hanoi(3), "3/2/1")) | graphs())
    boards = list(space.toward(goal).distance)[1:]
    starts = draw(st.lists(st.sampled_from(boards), min_size=1, max_size=9, unique=True))
    domain = Domain(space, [Problem(start, goal) for start in starts])
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    trails = []
    for start in draw(st.lists(st.sampled_from(starts), max_size=8)):
        path = [start]
        while path[-1] != goal and rng.random() < 0.93:
            moves = space.toward(goal).closer if rng.random() < 0.8 else space.successors
            path.append(str(rng.choice(moves[path[-1]])))
        trails.append(Trail(goal, tuple(path)))
    model = UniformModel(domain, draw(st.sampled_from(PLANNINGS)), draw_rates(domain, 0.4, rng))
    return model, goal, starts, trails


def enumerated(model, goal, starts, trails):
    goal_space = model.domain.space.toward(goal)
    paths = [trail.boards for trail in trails]
    return enumeration.posterior(goal_space, starts, model.rates, model.planning, paths)


def as_set(starts, row):
    return frozenset(start for start, known in zip(starts, row, strict=True) if known)


@settings(max_examples=200)
@given(cases(), st.sampled_from([1, 30, 300]))
def test_the_posterior_is_that_of_enumeration_at_any_batch_size(case, batch):
    model, _, starts, trails = case
    states, log_likelihood, entropy = enumerated(*case)
    found = model.posterior([[]] * (batch - 1) + [trails])
    mastery = [sum(p for state, p in states.items() if start in state) for start in starts]
    highest = max(states.values())
    modes = [state for state, p in states.items() if p > highest * (1 - 1e-12)]
    assert model.states == len(states)
    assert found.mastery[-1] == pytest.approx(mastery, abs=1e-10)
    assert found.log_likelihood[-1] == pytest.approx(log_likelihood, abs=1e-10)
    assert found.entropy_bits[-1] == pytest.approx(entropy, abs=1e-9)
    assert found.modal_probability[-1] == pytest.approx(highest, abs=1e-10)
    mode = as_set(starts, found.knowledge_state[-1])
    assert mode in modes
    assert len(mode) == min(map(len, modes))
    assert found.single_mode[-1] == (len(modes) == 1)


@given(cases())
def test_a_fringe_holds_the_problems_whose_removal_or_addition_gives_a_state(case):
    model, goal, starts, _ = case
    knowledge = model.domain.goals[goal]
    states = set(enumeration.knowledge_states(knowledge.goal_space, starts))
    listed = knowledge.list_states()
    assert Counter(as_set(starts, row) for row in listed) == Counter(states)
    for row in listed[:: len(listed) // 10 + 1]:
        state, (inner, outer) = as_set(starts, row), knowledge.fringes(row)
        neighbours = {start for start in starts if state ^ {start} in states}
        assert as_set(starts, inner) == neighbours & state
        assert as_set(starts, outer) == neighbours - state


@given(cases())
def test_success_is_the_chance_that_the_next_trail_is_a_solution_path(case):
    model, goal, starts, trails = case
    states, goal_space = enumerated(*case)[0], model.domain.space.toward(goal)
    paths = list(goal_space.solution_paths(starts[0]))
    expected = sum(
        p * enumeration.trail_probability(goal_space, starts, model.rates, model.planning, K, path)
        for K, p in states.items()
        for path in paths[: 1 if model.planning == "dichotomous" else None]
    )
    assert model.posterior([trails]).success[0, 0] == pytest.approx(expected, abs=1e-10)


@given(cases())
def test_updating_trail_by_trail_gives_the_same_posterior(case):
    model, _, _, trails = case
    posterior = model.posterior([[], []])
    for trail in trails:
        posterior = posterior.after(Answers([trail], np.array([0, -1])))
    at_once = model.posterior([trails, []])
    assert posterior.mastery == pytest.approx(at_once.mastery)
    assert posterior.log_likelihood == pytest.approx(at_once.log_likelihood)


@pytest.mark.parametrize("planning", PLANNINGS)
def test_simulated_people_move_with_the_probabilities_that_the_model_scores(planning):
    own = shipped("paper-11").inference
    model, rng = UniformModel(own.domain, planning, own.rates), np.random.default_rng(1)
    people = model.people(40_000, rng)
    assert np.unique(people.states, axis=0, return_counts=True)[1] == pytest.approx(
        np.full(61, 40_000 / 61), rel=0.15
    )
    answers = people.answer(np.full(40_000, model.domain.minimum_moves.argmax()), rng)
    expected = np.exp(model.posterior([[trail] for trail in answers.trails]).log_likelihood)
    assert np.bincount(answers.which) / 40_000 == pytest.approx(expected, abs=0.01)


def test_certain_parameters_and_contradictory_trails_do_not_underflow():
    domain = shipped("paper-11").domain
    closer = LONDON.toward("RG/B/").closer
    rates = {move: Rates(1 / len(closer[move.board]), 0) for move in transitions(domain)}
    hard = Trail("RG/B/", next(LONDON.toward("RG/B/").solution_paths("B/R/G")))
    failed = Trail("RG/B/", ("R/G/B", "R/GB/"))
    found = UniformModel(domain, "mixed", rates).posterior([[hard, failed] * 500])
    assert np.isfinite([*found.mastery[0], found.log_likelihood[0], found.entropy_bits[0]]).all()
