"""Given the ability, goals are independent. So the exact posterior is a sum over the grid."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from app.inference.arrays import Bools, Floats
from app.models.ability_v1.goals import Case, cases_of
from app.models.ability_v1.grid import log_sum, normalised
from app.models.chance import STRONG_EVIDENCE, ErrorCount
from app.models.family import Abilities, Answers, Posterior
from app.models.parts import StopRules
from app.models.planning import Planning
from app.models.summary import Ability, ModelFlag, PlanningEvidence, Summary
from app.puzzles.space import Board, Trail

if TYPE_CHECKING:
    from app.models.ability_v1.model import AbilityModel

INTERVAL = 0.9
PLANNINGS: tuple[Planning, ...] = ("pre", "interim", "mixed")


class AbilityPosterior(Posterior):
    def __init__(
        self,
        model: "AbilityModel",
        trails: Sequence[tuple[Trail, ...]],
        earlier: Mapping[Board, Mapping[Case, Floats]] | None = None,
    ) -> None:
        """`trails` are each person's, cut to the moves that count."""
        self.model = model
        self.trails = trails
        self._cases = [cases_of(theirs) for theirs in trails]
        self._earlier = earlier or {}

    def after(self, answers: Answers) -> "AbilityPosterior":
        new = [(self.model.counted(trail),) for trail in answers.trails]
        trails = [
            theirs + new[which] if which >= 0 else theirs
            for theirs, which in zip(self.trails, answers.which.tolist(), strict=True)
        ]
        return AbilityPosterior(self.model, trails, self._by_case)

    def summary(self, person: int, trails: Sequence[Trail]) -> Summary:
        flags: list[ModelFlag] = []
        if self.at_chance(person):
            flags.append("chance_level")
        elif self.tally(person).fits_better_than(self.log_evidence[person]):
            flags.append("poor_fit")
        lowest, highest = self.model.reference_range
        if trails and not lowest <= self.ability[person] <= highest:
            flags.append("outside_reference_range")
        chances = {name: float(each[person]) for name, each in self.plannings.items()}
        best = max(chances, key=chances.__getitem__)
        clear = chances[best] >= np.exp(STRONG_EVIDENCE) * (1 - chances[best])
        planning = PlanningEvidence(probabilities=chances, style=best if clear else None)
        return Summary(flags, planning=planning)

    @cached_property
    def abilities(self) -> Abilities:
        return Abilities(self.ability, *self.interval, self.standard_error)

    def ability_of(self, person: int) -> Ability:
        lowest, highest = self.model.reference_range
        own = {name: each[person] for name, each in self.abilities._asdict().items()}
        return Ability(**own, reference_low=lowest, reference_high=highest)

    def merit(self, select: str) -> Floats:
        return self.information if select == "information" else super().merit(select)

    def meets(self, stop: StopRules) -> Bools:
        return self.standard_error <= (stop.standard_error or -1)

    def cannot_go_on(self, person: int) -> bool:
        return self.interval[1][person] < self.model.reference_range[0] and self.at_chance(person)

    def tally(self, person: int) -> ErrorCount:
        return ErrorCount.of(self.model.domain.space, self.trails[person])

    def at_chance(self, person: int) -> bool:
        """By the count of errors alone, or by an ability at which most moves are random."""
        tally = self.tally(person)
        at_floor = self.interval[1][person] < self.model.curves.floor
        return tally.at_chance or bool(at_floor and tally.within_luck)

    @cached_property
    def by_ability(self) -> Floats:
        """[people, abilities]: the log likelihood, with each move taken as an error or not."""
        total = np.zeros((len(self.trails), len(self.model.grid.abilities)))
        for goal, logs in self._by_case.items():
            total += np.array([logs[cases.get(goal, ())] for cases in self._cases])
        return total

    @cached_property
    def log_evidence(self) -> Floats:
        """[people]: `log_likelihood`, without the choices between equally right moves."""
        return log_sum(self.by_ability + self.model.grid.log_prior)

    @cached_property
    def log_likelihood(self) -> Floats:
        shares = [sum(map(self.model.log_shares, theirs)) for theirs in self.trails]
        return self.log_evidence + np.array(shares, dtype=np.float64)

    @cached_property
    def weights(self) -> Floats:
        """[people, abilities]: the posterior of ability."""
        return np.exp(normalised(self.by_ability + self.model.grid.log_prior))

    @cached_property
    def ability(self) -> Floats:
        """[people]: the posterior mean."""
        return self.weights @ self.model.grid.abilities

    @cached_property
    def standard_error(self) -> Floats:
        squares = (self.model.grid.abilities - self.ability[:, None]) ** 2
        deviation: Floats = np.sqrt((self.weights * squares).sum(axis=1))
        return deviation

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        grid, outside = self.model.grid, (1 - INTERVAL) / 2
        return grid.quantile(self.weights, outside), grid.quantile(self.weights, 1 - outside)

    @cached_property
    def mastery(self) -> Floats:
        parts = []
        for goal, cases in self._distinct():
            known = dict(zip(cases, self._known(goal, cases), strict=True))
            theirs = np.array([known[each.get(goal, ())] for each in self._cases])
            parts.append(np.einsum("pa,pak->pk", self.weights, theirs))
        return np.hstack(parts).clip(max=1)

    @cached_property
    def knowledge_state(self) -> Bools:
        """The valid state with the fewest expected mistakes."""
        gain = 2 * self.mastery - 1
        state = gain > 0
        for part in self.model.goals.values():
            # Usually the problems that are more likely known than not are a state already.
            if not part.are_states(state[:, part.columns]):
                weights = np.zeros((len(gain), len(part.graph.features)))
                weights[:, : part.graph.size] = gain[:, part.columns]
                state[:, part.columns] = part.graph.mode(weights)
        return state

    @cached_property
    def success(self) -> Floats:
        """For someone of this ability, whatever they were seen to know of the problem itself."""
        return self.weights @ self.model.success.T

    @cached_property
    def information(self) -> Floats:
        """[people, problems]: what each problem is expected to tell about the ability."""
        return self.weights @ self.model.information.T

    @cached_property
    def plannings(self) -> dict[str, Floats]:
        """[people]: each planning assumption's probability, from equal odds and the same curves."""
        models = map(self.model.assuming, PLANNINGS)
        each = [self if it is self.model else AbilityPosterior(it, self.trails) for it in models]
        logs = np.column_stack([posterior.log_evidence for posterior in each])
        return dict(zip(PLANNINGS, np.exp(normalised(logs)).T, strict=True))

    @cached_property
    def _by_case(self) -> dict[Board, dict[Case, Floats]]:
        found = {}
        for goal, cases in self._distinct():
            earlier = self._earlier.get(goal, {})
            found[goal] = {case: earlier[case] for case in cases if case in earlier}
            if new := [case for case in cases if case not in earlier]:
                found[goal].update(zip(new, self._log_likelihoods(goal, new), strict=True))
        return found

    def _distinct(self) -> Iterator[tuple[Board, list[Case]]]:
        for goal in self.model.goals:
            yield goal, list(dict.fromkeys(cases.get(goal, ()) for cases in self._cases))

    def _log_likelihoods(self, goal: Board, cases: list[Case]) -> Floats:
        if len(cases) == 1:
            return self.model.one_case(goal, cases[0])[0]
        return self.model.goals[goal].log_likelihood(self.model.tables, cases)

    def _known(self, goal: Board, cases: list[Case]) -> Floats:
        """[cases, abilities, the goal's problems]."""
        if len(cases) == 1:
            return self.model.one_case(goal, cases[0])[1]
        part = self.model.goals[goal]
        return part.expected(self.model.tables, part.moves(cases))[1][..., : part.graph.size]
