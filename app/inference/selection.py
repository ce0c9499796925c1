"""Choosing the next problem, for a batch of people."""

import numpy as np

from app.inference.arrays import Bools, Floats, Indices

_TIE = 1e-9


def best_of(merit: Floats, allowed: Bools) -> Bools:
    """[people, problems]: the allowed problems that are equally the best."""
    merit = np.where(allowed, merit, -np.inf)
    best: Bools = allowed & (merit >= merit.max(axis=1, keepdims=True) - _TIE)
    return best


def half_split_merit(mastery: Floats) -> Floats:
    """Eq. 1: the best problems are those that are most nearly as likely to be known as not."""
    merit: Floats = -np.abs(2 * mastery - 1)
    return merit


def one_of(choices: Bools, rng: np.random.Generator) -> Indices:
    """[people]: one of each person's choices, at random."""
    chosen: Indices = (choices + rng.random(choices.shape)).argmax(axis=1)
    return chosen
