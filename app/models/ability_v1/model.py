"""The model: curves, a planning assumption, and a prior over a grid of abilities."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from math import log

import numpy as np

from app.errors import InvalidInput
from app.inference.arrays import Floats
from app.inference.knowledge import MOST_PATHS
from app.models.ability_v1.curves import Curves
from app.models.ability_v1.goals import Case, Goal, LogTables, taken
from app.models.ability_v1.grid import Grid
from app.models.ability_v1.people import AbilityPeople
from app.models.ability_v1.posterior import PLANNINGS, AbilityPosterior
from app.models.ability_v1.steps import Steps
from app.models.family import Model, Reach, Trails
from app.models.planning import Planning
from app.puzzles.space import Board, Trail

# Cases of one goal, of about 10 kB each: enough for a few hundred tests under way.
_REMEMBERED = 2_000


class AbilityModel(Model):
    def __init__(
        self,
        steps: Steps,
        planning: Planning,
        curves: Curves,
        grid: Grid,
        reach: Reach,
        reference_range: tuple[float, float] = (0, 0),
    ) -> None:
        self.domain = steps.domain
        self.steps = steps
        self.planning = planning
        self.curves = curves
        self.grid = grid
        self.reach = reach
        self.reference_range = reference_range
        self.tables = LogTables.of(curves.at(steps, grid.abilities))
        self.goals = {goal: Goal(steps, goal, planning) for goal in self.domain.goals}
        if (solutions := self.domain.solutions()) is None:
            raise InvalidInput(f"the ability prior takes at most {MOST_PATHS:,} solution paths")
        self._solutions = solutions
        self.one_case = lru_cache(maxsize=_REMEMBERED)(self._one_case)
        self.assuming = lru_cache(maxsize=len(PLANNINGS))(self._assuming)

    def posterior(self, people: Sequence[Sequence[Trail]]) -> AbilityPosterior:
        return AbilityPosterior(self, [tuple(map(self.counted, trails)) for trails in people])

    def people(
        self,
        count: int,
        rng: np.random.Generator,
        planning: Planning | None = None,
        ability: Floats | None = None,
    ) -> AbilityPeople:
        """Unless their abilities are given, they come from the reference population."""
        if planning not in (None, *PLANNINGS):
            raise InvalidInput(f"the ability prior has no {planning} planning")
        ability = rng.standard_normal(count) if ability is None else ability
        return AbilityPeople(self.assuming(planning or self.planning), ability, rng)

    def log_evidence(self, people: Trails) -> float:
        return float(self.posterior(people).log_evidence.sum())

    def counted(self, trail: Trail) -> Trail:
        return self.reach.of(self.domain.space, trail)

    def log_shares(self, trail: Trail) -> float:
        """The log probability of which right moves were made, given that they were right."""
        shares, index = self.curves.shares, self.steps.index
        return sum(
            log(shares[index[at]][to]) for at, to, right in taken(self.steps, trail) if right
        )

    @cached_property
    def success(self) -> Floats:
        """[problems, abilities]: the chance of a minimal solution, knowing the ability alone."""
        success = np.zeros((len(self.domain.problems), len(self.grid.abilities)))
        for goal in self.goals:
            paths = [trail for trail in self._solutions if trail.goal == goal]
            logs = self.goals[goal].log_likelihood(self.tables, [(each.boards,) for each in paths])
            logs += np.array([[self.log_shares(trail)] for trail in paths])
            np.add.at(success, [self.domain.index[each.problem] for each in paths], np.exp(logs))
        return success.clip(max=1)

    @cached_property
    def information(self) -> Floats:
        """[problems, abilities]: Fisher's, about ability, in whether a solution is minimal."""
        slope = np.gradient(self.success, self.grid.abilities, axis=1)
        information: Floats = slope**2 / (self.success * (1 - self.success)).clip(min=1e-12)
        return information

    def _one_case(self, goal: Board, case: Case) -> tuple[Floats, Floats]:
        """A live test changes one goal's case at a time, so the others' are remembered."""
        part = self.goals[goal]
        logs, expected = part.expected(self.tables, part.moves([case]))
        return logs, expected[..., : part.graph.size].copy()

    def _assuming(self, planning: Planning) -> "AbilityModel":
        if planning == self.planning:
            return self
        return AbilityModel(self.steps, planning, self.curves, self.grid, self.reach)
