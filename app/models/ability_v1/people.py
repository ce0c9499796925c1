"""Simulated people, each with an ability and a knowledge state drawn for it."""

from typing import TYPE_CHECKING

import numpy as np

from app.inference.arrays import Floats, Indices
from app.models.ability_v1.goals import LogTables
from app.models.ability_v1.steps import Step
from app.models.family import Answers, People
from app.models.planning import must_know
from app.puzzles.space import Problem, Trail

if TYPE_CHECKING:
    from app.models.ability_v1.model import AbilityModel

# Where a protocol has no move cap, a simulated person gives up this far past the minimum.
_PATIENCE = 30


class AbilityPeople(People):
    def __init__(self, model: "AbilityModel", ability: Floats, rng: np.random.Generator) -> None:
        self.ability = ability
        self._model = model
        self._chances = model.curves.at(model.steps, ability)
        tables = LogTables.of(self._chances)
        self.states = np.hstack(
            [
                goal.graph.sample(goal.weights(tables, goal.moves([()]))[1], rng)
                for goal in model.goals.values()
            ]
        )

    def answer(self, problems: Indices, rng: np.random.Generator) -> Answers:
        asked = np.flatnonzero(problems >= 0)
        which = np.full(len(problems), -1)
        which[asked] = np.arange(len(asked))
        pool = self._model.domain.problems
        return Answers([self._walk(who, pool[problems[who]], rng) for who in asked.tolist()], which)

    def _walk(self, person: int, problem: Problem, rng: np.random.Generator) -> Trail:
        model, (start, goal) = self._model, problem
        extra = _PATIENCE if model.reach.extra_moves is None else model.reach.extra_moves
        boards, step = [start], Step(goal, start)
        for _ in range(model.domain.space.minimum_moves(problem) + extra):
            to = self._move(person, problem, step, rng)
            boards.append(to)
            step = Step(goal, to, step.board, step.astray or to not in model.steps.closer(step))
            if step not in model.steps.index or (step.astray and not model.reach.past_error):
                break
        return Trail(goal, tuple(boards))

    def _move(self, person: int, problem: Problem, step: Step, rng: np.random.Generator) -> str:
        model, chances = self._model, self._chances
        boards = must_know(model.planning, step.board if step.astray else problem.start, step.board)
        known = self.states[person]
        planned = all(known[model.domain.index[Problem(board, step.goal)]] for board in boards)
        index = model.steps.index[step]
        shares = model.curves.shares[index]
        failure = (chances.beta_failure if planned else chances.eta_failure)[index, person]
        if rng.random() < failure:
            # The model has one outcome for all errors, so it prefers none of them.
            errors = [to for to in model.domain.space.successors[step.board] if to not in shares]
            return errors[int(rng.random() * len(errors))]
        left = rng.random()
        for to, share in shares.items():
            if (left := left - share) < 0:
                return to
        return to
