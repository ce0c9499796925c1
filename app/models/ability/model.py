"""The model: curves, a prior over knowledge states at each ability, and a prior over abilities."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.inference.arrays import Floats
from app.models.ability.curves import Curves, Knowing
from app.models.ability.evidence import TrailReader
from app.models.ability.people import AbilityPeople
from app.models.ability.posterior import AbilityPosterior, Seen
from app.models.ability.times import TimeScales
from app.models.family import Model, Reach, Trails, batches
from app.models.planning import Planning


class Reference(NamedTuple):
    """What a result needs to know of the reference sample."""

    lowest: float
    highest: float
    sample_spread: float


class AbilityModel(Model):
    planning = "pre"

    def __init__(
        self,
        curves: Curves,
        knowing: Knowing,
        prior: tuple[Floats, Floats],
        reach: Reach,
        reference: Reference,
        times: TimeScales,
    ) -> None:
        """`prior` is the grid of abilities and the log probability of each."""
        self.domain = curves.steps.domain
        self.curves = curves
        self.knowing = knowing
        self.abilities, self.log_prior = prior
        self.reach = reach
        self.reference = reference
        self.times = times
        self.forest = knowing.forest(curves, self.abilities)
        self.reader = TrailReader(curves, knowing, self.forest.prior, self.abilities)

    @cached_property
    def success(self) -> Floats:
        """[problems, abilities]: the chance of a minimal solution."""
        return self.curves.success(self.abilities)

    @cached_property
    def information(self) -> Floats:
        """[problems, abilities]: what a trial is expected to tell about the ability."""
        return self.curves.information(self.abilities, self.reach.past_error)

    def posterior(self, people: Trails) -> AbilityPosterior:
        person = np.repeat(np.arange(len(people)), [len(theirs) for theirs in people])
        evidence = self.reader.read([trail for theirs in people for trail in theirs])
        seen = Seen.nothing(len(people), len(self.abilities)).plus(person, evidence)
        return AbilityPosterior(self, people, seen)

    def log_evidence(self, people: Trails) -> float:
        return sum(float(self.posterior(some).log_evidence.sum()) for some in batches(people))

    def people(
        self,
        count: int,
        rng: np.random.Generator,
        planning: Planning | None = None,
        ability: Floats | None = None,
    ) -> AbilityPeople:
        """Unless their abilities are given, they come from the reference population."""
        if planning == "dichotomous":
            raise InvalidInput("the ability prior has no dichotomous planning")
        ability = rng.standard_normal(count) if ability is None else ability
        return AbilityPeople(self.curves, self.knowing, self.reach, planning or "pre", ability, rng)
