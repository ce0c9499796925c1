"""One suite for every model family: what the rest of the code relies on without asking."""

import re

import numpy as np
import pytest

from app.models.families import FAMILIES
from app.models.family import Answers
from app.paths import ROOT
from app.protocols.library import shipped, shipped_names
from app.puzzles.space import Trail

EXAMPLES = {"uniform": "paper-11", "ability": "standard"}


def test_every_family_has_an_example_here():
    assert {prior: type(shipped(name).model) for prior, name in EXAMPLES.items()} == FAMILIES
    assert {shipped(name).model.prior for name in shipped_names()} == set(FAMILIES)


@pytest.fixture(params=EXAMPLES.values())
def protocol(request):
    return shipped(request.param)


def rounds_of_answers(protocol, people=6, rounds=5):
    rng = np.random.default_rng(1)
    simulated = protocol.inference.people(people, rng)
    orders = rng.random((people, len(protocol.domain.problems))).argsort(axis=1)
    return [simulated.answer(problems, rng) for problems in orders.T[:rounds]]


def trails_by_person(rounds):
    return [[each.trails[each.which[person]] for each in rounds] for person in range(6)]


def test_trails_one_at_a_time_give_the_posterior_of_all_at_once(protocol):
    rounds = rounds_of_answers(protocol)
    stepwise = protocol.inference.posterior([[]] * 6)
    for answers in rounds:
        stepwise = stepwise.after(answers)
    at_once = protocol.inference.posterior(trails_by_person(rounds))
    assert stepwise.mastery == pytest.approx(at_once.mastery, abs=1e-9)
    assert stepwise.log_likelihood == pytest.approx(at_once.log_likelihood, abs=1e-9)


def test_a_person_alone_is_read_as_in_a_batch(protocol):
    people = trails_by_person(rounds_of_answers(protocol))
    batch = protocol.inference.posterior(people)
    alone = protocol.inference.posterior(people[3:4])
    assert alone.mastery[0] == pytest.approx(batch.mastery[3], abs=1e-9)
    assert alone.summary(0, people[3]).flags == batch.summary(3, people[3]).flags


def test_someone_who_was_not_asked_keeps_their_posterior(protocol):
    [answers] = rounds_of_answers(protocol, rounds=1)
    before = protocol.inference.posterior([[]] * 6)
    after = before.after(Answers(answers.trails, np.array([-1, *answers.which[1:]])))
    assert after.mastery[0] == pytest.approx(before.mastery[0], abs=1e-12)


def test_the_knowledge_state_is_a_valid_one(protocol):
    posterior = protocol.inference.posterior(trails_by_person(rounds_of_answers(protocol)))
    for state in posterior.knowledge_state:
        for goal, knowledge in protocol.domain.goals.items():
            known = state[protocol.domain.columns[goal]]
            held = sum(1 << int(problem) for problem in np.flatnonzero(known))
            needs = [knowledge.needs[problem] for problem in np.flatnonzero(known)]
            assert all(not needed or needed & held for needed in needs)


def test_giving_up_is_a_failure_and_merely_ending_is_no_evidence(protocol):
    hardest = int(protocol.domain.minimum_moves.argmax())
    start, goal = protocol.domain.problems[hardest]
    ended, stuck = Trail(goal, (start,)), Trail(goal, (start,), gave_up=True)
    posterior = protocol.inference.posterior([[], [ended], [stuck]])
    untested, after_ending, after_giving_up = posterior.success[:, hardest]
    assert after_ending == pytest.approx(untested)
    assert after_giving_up < untested
    assert posterior.log_likelihood[2] < posterior.log_likelihood[1] == pytest.approx(0, abs=1e-9)


def test_each_of_its_selections_values_every_problem(protocol):
    posterior = protocol.inference.posterior(trails_by_person(rounds_of_answers(protocol)))
    for select in protocol.model.selections:
        merit = posterior.merit(select)
        assert merit.shape == posterior.mastery.shape and np.isfinite(merit).all()


def test_no_code_outside_the_families_asks_which_one_it_has():
    asking = re.compile(r"""\.prior\s*(==|!=|in)\s*["'(]|isinstance\([^)]*(Ability|Uniform)\w""")
    files = [*(ROOT / "app").rglob("*.py"), *(ROOT / "templates").rglob("*.html")]
    outside = [file for file in files if not file.is_relative_to(ROOT / "app" / "models")]
    assert [file for file in outside if asking.search(file.read_text(encoding="utf-8"))] == []
