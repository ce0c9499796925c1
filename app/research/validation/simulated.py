"""What the protocol does for simulated people, whose ability is known."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from app.assessment.selection import ending, fixed_order
from app.inference.arrays import Floats
from app.models.ability_v1.posterior import PLANNINGS, AbilityPosterior
from app.models.family import Progress
from app.models.planning import Planning
from app.protocols.library import shipped
from app.protocols.schema import Protocol
from app.research.simulation.adaptive import adaptive_steps
from app.research.validation.recorded import correlation

# So far out that the model moves wholly at random, or never errs.
_EXTREMES = {"random mover": -30.0, "flawless solver": 100.0}
_POPULATIONS: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "reference": lambda rng, count: rng.standard_normal(count),
    "-4 to -2": lambda rng, count: rng.uniform(-4, -2, count),
}
SIMULATIONS = len(_POPULATIONS) * len(PLANNINGS) + len(_EXTREMES)


class Group(BaseModel):
    """Measured where the protocol's rules end each test."""

    population: str
    planning: Planning
    coverage: float
    bias: float
    reliability: float
    """The squared correlation of the estimate with the true ability."""
    median_problems: float
    lowest: float
    highest: float
    at_chance: float


class Simulated(BaseModel):
    people: int
    groups: list[Group]
    """The first is the reference population, planning as the protocol assumes."""
    extremes: list[Group]
    reliability_by_length: list[float]
    shallice_reliability: float | None
    """Of the count of Shallice's 12 problems solved in the minimum at the first attempt."""


class _Run(NamedTuple):
    group: Group
    reliability_by_length: list[float]


def simulated(protocol: Protocol, people: int, seed: int, progress: Progress = None) -> Simulated:
    rng, own = np.random.default_rng(seed), protocol.model.planning
    cases: list[tuple[str, Planning, Floats]] = [
        (name, planning, draw(rng, people))
        for name, draw in _POPULATIONS.items()
        for planning in sorted(PLANNINGS, key=lambda each: each != own)
    ] + [(name, own, np.full(people, ability)) for name, ability in _EXTREMES.items()]
    runs = []
    for case in cases:
        runs.append(_run(protocol, *case, rng))
        if progress:
            progress()
    groups = [run.group for run in runs]
    return Simulated(
        people=people,
        groups=groups[: -len(_EXTREMES)],
        extremes=groups[-len(_EXTREMES) :],
        reliability_by_length=runs[0].reliability_by_length,
        shallice_reliability=_shallice(protocol, cases[0][2], rng),
    )


def _run(
    protocol: Protocol, name: str, planning: Planning, truth: Floats, rng: np.random.Generator
) -> _Run:
    people = protocol.inference.people(len(truth), rng, planning, truth)
    going = np.ones(len(truth), dtype=np.bool_)
    at_stop, at_chance = np.zeros((4, len(truth))), 0
    by_length = []
    for posterior, history in adaptive_steps(protocol, people.answer, people.states | True, rng):
        assert isinstance(posterior, AbilityPosterior)
        by_length.append(correlation(truth, posterior.ability) ** 2)
        now = np.array([posterior.ability, *posterior.interval, history.answered])
        ends = going & np.array(list(map(bool, ending(protocol, posterior, history))))
        at_stop[:, ends] = now[:, ends]
        at_chance += sum(map(posterior.at_chance, np.flatnonzero(ends).tolist()))
        going &= ~ends
    estimate, low, high, problems = at_stop
    group = Group(
        population=name,
        planning=planning,
        coverage=((low <= truth) & (truth <= high)).mean(),
        bias=(estimate - truth).mean(),
        reliability=correlation(truth, estimate) ** 2,
        median_problems=np.median(problems),
        lowest=estimate.min(),
        highest=estimate.max(),
        at_chance=at_chance / len(truth),
    )
    return _Run(group, by_length)


def _shallice(protocol: Protocol, truth: Floats, rng: np.random.Generator) -> float | None:
    classic = shipped("shallice-12")
    wanted = [protocol.domain.index.get(classic.space.canonical(p)) for p in fixed_order(classic)]
    if None in wanted:
        return None
    people, count = protocol.inference.people(len(truth), rng, ability=truth), np.zeros(len(truth))
    for problem in wanted:
        trails, which = people.answer(np.full(len(truth), problem), rng)
        count += np.array([protocol.space.is_minimal(trail) for trail in trails])[which]
    return correlation(truth, count) ** 2
