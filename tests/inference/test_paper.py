"""The paper's running example (Fig. 2) and its published counts."""

import numpy as np
import pytest

from app.inference.selection import best_of, half_split_merit
from app.protocols.library import shipped
from app.protocols.schema import Protocol
from app.puzzles.space import Trail
from app.puzzles.towers import LONDON

S = dict(
    enumerate(["B/GR/", "BR/G/", "B/G/R", "BR//G", "BG//R", "B/R/G", "BG/R/", "B/RG/", "/RG/B"], 1)
)
GOAL = S[9]
DOMAIN = [1, 3, 4, 7, 8]
# In the order of Tables 1 and 5.
STATES = [
    set(),
    {8},
    {7, 8},
    {4, 8},
    {3, 7, 8},
    {4, 7, 8},
    {1, 4, 8},
    {1, 3, 7, 8},
    {3, 4, 7, 8},
    {1, 4, 7, 8},
    {1, 3, 4, 7, 8},
]
EXAMPLE_1 = {1: (0.004, 1e-6), 3: (0.03, 5e-5), 4: (0.02, 4e-5), 7: (0.01, 0.007), 8: (0.007, 0.08)}
TABLE_4 = {
    (1, 2): (0.36, 0.01),
    (1, 3): (0.62, 0.03),
    (2, 4): (0.99, 0.06),
    (3, 5): (0.99, 0.08),
    (4, 6): (0.99, 0.01),
    (5, 7): (0.99, 0.09),
    (6, 8): (0.99, 0.09),
    (7, 8): (0.99, 0.09),
    (8, 9): (0.99, 0.08),
}
TRAILS = [
    Trail(GOAL, tuple(S[n] for n in path))
    for path in ([4, 6, 8, 9], [1, 3, 5, 7, 8, 9], [3, 5, 7, 8, 9])
]


def example(**model):
    problems = [f"{S[n]}>{GOAL}" for n in DOMAIN]
    return Protocol(name="example", problems=problems, model={"prior": "uniform", **model})


@pytest.fixture
def cmp():
    responses = [
        {"problem": f"{S[n]}>{GOAL}", "beta": beta, "eta": eta}
        for n, (beta, eta) in EXAMPLE_1.items()
    ]
    return example(planning="dichotomous", responses=responses)


@pytest.fixture
def mixed():
    transitions = [
        {"goal": GOAL, "from": S[i], "to": S[j], "beta": beta, "eta": eta}
        for (i, j), (beta, eta) in TABLE_4.items()
    ]
    return example(planning="mixed", transitions=transitions)


def state_probabilities(protocol, step):
    """Each state's weight over the engine's total, to the tables' two digits."""
    procedure = protocol.inference.procedures[GOAL]
    weights = sum(procedure.evidence(trail.boards).weights for trail in TRAILS[:step])
    weights = weights + np.zeros((1, len(procedure.graph.features)))
    masks = [sum(1 << DOMAIN.index(n) for n in state) for state in STATES]
    features = [[f.variables & m == f.variables for f in procedure.graph.features] for m in masks]
    return np.exp(features @ weights[0] - procedure.graph.log_total(weights)).round(2).tolist()


def test_the_running_example_has_the_eleven_published_states(cmp):
    listed = cmp.domain.goals[GOAL].list_states()
    assert {frozenset(np.array(DOMAIN)[row]) for row in listed} == set(map(frozenset, STATES))
    assert cmp.inference.states == 11


def test_s1_has_two_solution_paths_and_one_holds_that_of_s4():
    first, second = LONDON.toward(GOAL).solution_paths(S[1])
    tail = TRAILS[0].boards
    assert {path[-len(tail) :] == tail for path in (first, second)} == {True, False}


def test_table_1(cmp):
    assert [state_probabilities(cmp, step) for step in range(4)] == [
        [0.09] * 11,
        [0, 0, 0, 0.17, 0, 0.17, 0.17, 0, 0.17, 0.17, 0.17],
        [0, 0, 0, 0, 0, 0, 0.33, 0, 0, 0.33, 0.33],
        [0] * 10 + [1],
    ]


def test_table_2_and_the_order_of_questions(cmp):
    table = [
        [0.273, 0.273, 0.091, 0.273, 0.818],
        [0.001, 0.333, 0.998, 0.333, 1.000],
        [1.000, 0.333, 0.999, 0.334, 1.000],
    ]
    mastery = cmp.inference.posterior([TRAILS[:step] for step in range(3)]).mastery
    assert np.abs(2 * mastery - 1) == pytest.approx(np.array(table), abs=0.002)
    best = best_of(half_split_merit(mastery), np.ones((3, 5), dtype=bool))
    assert [np.array(DOMAIN)[row].tolist() for row in best[:2]] == [[4], [1]]


def test_table_5(mixed):
    assert [state_probabilities(mixed, step) for step in (1, 2)] == [
        [0, 0, 0, 0.17, 0, 0.17, 0.17, 0, 0.17, 0.17, 0.17],
        [0, 0, 0, 0, 0, 0, 0.01, 0, 0, 0.07, 0.92],
    ]
    posterior = mixed.inference.posterior([TRAILS[:2]])
    assert posterior.knowledge_state.all()
    assert posterior.modal_probability[0] == pytest.approx(0.92, abs=0.005)


@pytest.mark.parametrize(
    ("name", "problems", "with_several_solutions", "states"),
    [("paper-11", 11, 3, 61), ("paper-31", 31, 11, 525_265)],
)
def test_the_two_goal_spaces(name, problems, with_several_solutions, states):
    (knowledge,) = shipped(name).domain.goals.values()
    paths = [len(list(knowledge.goal_space.solution_paths(start))) for start in knowledge.starts]
    assert (len(paths), sum(count > 1 for count in paths)) == (problems, with_several_solutions)
    assert knowledge.graph().states == states == len(knowledge.list_states())


def test_london_has_36_boards_and_210_problems_up_to_colour():
    problems = [LONDON.problem(f"{a}>{b}") for a in LONDON.moves for b in LONDON.moves if a != b]
    assert (len(LONDON.moves), len(problems)) == (36, 1260)
    assert len(set(map(LONDON.canonical, problems))) == 210
    assert all(
        LONDON.minimum_moves(p) == LONDON.minimum_moves(LONDON.canonical(p)) for p in problems
    )
