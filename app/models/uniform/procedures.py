"""The paper's four procedures: what one trail says about the knowledge state of its goal."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from app.inference.arrays import Floats
from app.inference.knowledge import KnowledgeSpace
from app.models.planning import Planning, PlanningConditions
from app.models.uniform.rates import MoveRates, Rates, Transition, failure
from app.puzzles.space import Board, Path

# Theorem 1 allows a probability of zero, and the engine needs finite logs.
_SMALLEST = 1e-300


class Evidence(NamedTuple):
    """A trail's log probability in a state is `constant + weights @ features(state)`."""

    constant: float
    weights: Floats


class Procedure:
    """One goal's procedure. `solving` has the dichotomous rates, one pair for each start."""

    def __init__(
        self,
        knowledge: KnowledgeSpace,
        planning: Planning,
        rates: MoveRates,
        solving: Sequence[Rates],
    ) -> None:
        self.knowledge = knowledge
        self.planning = planning
        self.rates = rates
        self.solving = solving
        self.conditions = PlanningConditions(knowledge, planning)
        self.graph = knowledge.graph(self.conditions.features)
        self.evidence = lru_cache(maxsize=4096)(self._evidence)

    def _evidence(self, boards: Path, gave_up: bool = False) -> Evidence:
        constant, weights = 0.0, np.zeros(len(self.graph.features))
        outcomes = self._response if self.planning == "dichotomous" else self._moves
        for board, rates in outcomes(boards, gave_up):
            log_beta, log_eta = (log(max(rate, _SMALLEST)) for rate in rates)
            feature = self.conditions.of(boards[0], board)
            if feature is None:
                constant += log_beta
            else:
                constant += log_eta
                weights[feature] += log_beta - log_eta
        return Evidence(constant, weights)

    def _moves(self, boards: Path, gave_up: bool) -> Iterator[tuple[Board, Rates]]:
        """Weigh each move up to the first error (Eq. 8, 10 and 11).

        A censored trail adds no failure.
        """
        goal_space = self.knowledge.goal_space
        for board, to in pairwise(boards):
            if board == goal_space.goal:
                return
            if to not in goal_space.closer[board]:
                yield board, failure(self.rates, goal_space, board)
                return
            yield board, self.rates[Transition(goal_space.goal, board, to)]
        if gave_up and boards[-1] != goal_space.goal:
            yield boards[-1], failure(self.rates, goal_space, boards[-1])

    def _response(self, boards: Path, gave_up: bool) -> Iterator[tuple[Board, Rates]]:
        """Weigh a trail as solved or failed (Eq. 3). One that is neither yet gives no evidence."""
        goal_space = self.knowledge.goal_space
        start = boards[0]
        rates = self.solving[self.knowledge.index[start]]
        shortest = boards[: goal_space.distance[start] + 1]
        if shortest[-1] == goal_space.goal:
            yield start, rates
        elif gave_up or goal_space.first_error(shortest) is not None:
            yield start, rates.complement()
