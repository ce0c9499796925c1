"""How the paper draws its simulated people."""

import numpy as np

from app.inference.arrays import Bools
from app.models.family import Model, SimulatedPeople
from app.models.planning import Planning


def draw_people(
    model: Model, count: int, planning: Planning, population: int, rng: np.random.Generator
) -> SimulatedPeople:
    """Draw people so that each state has a random weight, which the seed `population` fixes.

    The states are not listed: a state's weight is a hash of it, uniform on (0, 1), and a state
    drawn uniformly is kept with that probability.
    """
    keys = np.random.default_rng(population).random(len(model.domain.problems) + 1)
    people = model.people(count, rng, planning)
    rejected: Bools = np.ones(count, dtype=np.bool_)
    while rejected.any():
        states = model.people(int(rejected.sum()), rng).states
        people.states[rejected] = states
        rejected[rejected.copy()] = rng.random(len(states)) > (states @ keys[1:] + keys[0]) % 1
    return people
