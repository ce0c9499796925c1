"""Choosing the next problem, for a batch of people."""

import numpy as np

from app.inference.arrays import Bools, Floats, Indices

_TIE = 1e-9


def best_of(merit: Floats, allowed: Bools) -> Bools:
    """Return the allowed problems that are equally the best, as [people, problems]."""
    merit = np.where(allowed, merit, -np.inf)
    best: Bools = allowed & (merit >= merit.max(axis=1, keepdims=True) - _TIE)
    return best


def half_split_merit(mastery: Floats) -> Floats:
    """Return the merit of Eq. 1, which is highest where a problem's mastery is nearest a half."""
    merit: Floats = -np.abs(2 * mastery - 1)
    return merit


def one_of(choices: Bools, rng: np.random.Generator) -> Indices:
    """Pick one of each person's choices at random, and return the problems as [people]."""
    chosen: Indices = (choices + rng.random(choices.shape)).argmax(axis=1)
    return chosen
