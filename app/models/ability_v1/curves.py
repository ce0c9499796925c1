"""The chances of knowing a problem and of making an error, as curves over ability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from app.inference.arrays import Floats
from app.models.ability_v1.steps import Steps
from app.puzzles.space import Board

# Keeps every log finite, whatever a protocol file holds.
_MOST_LOGIT = 25.0


def logistic(logit: Floats) -> Floats:
    chance: Floats = 1 / (1 + np.exp(-np.clip(logit, -_MOST_LOGIT, _MOST_LOGIT)))
    return chance


@dataclass(frozen=True)
class Curves:
    """Logits are at ability 0, and slopes are per standard deviation."""

    knowing: Floats
    """[problems]: the logit of knowing it, for someone who knows a problem one move nearer."""
    knowing_slope: float
    guessing: Floats
    """[steps]: the logit of a right move when the planning condition fails: the paper's eta."""
    guessing_slope: Floats
    """[kinds]."""
    slip: Floats
    """[kinds]: beta's failure as a share of eta's. Below one, Theorem 1 holds at every ability."""
    floor: float
    """The ability at which half of all moves are made at random."""
    floor_slope: float
    shares: Sequence[Mapping[Board, float]]
    """[steps]: how the right moves divide, for beta and eta alike."""

    def at(self, steps: Steps, ability: Floats) -> "Chances":
        engaged = logistic(self.floor_slope * (ability - self.floor))
        knowing = logistic(self.knowing[:, None] + self.knowing_slope * ability)
        missing, at_random = self.missing(steps, ability), steps.random_failure[:, None]
        eta = (engaged * missing + (1 - engaged) * at_random) * (at_random > 0)
        return Chances(engaged, engaged * knowing, self.slip[steps.kind, None] * eta, eta)

    def missing(self, steps: Steps, ability: Floats) -> Floats:
        """[steps, abilities]: the chance that a guess is wrong, if it is not made at random."""
        return logistic(-self.guessing[:, None] - self.guessing_slope[steps.kind, None] * ability)

    def rescaled(self, steps: Steps, mean: float, deviation: float) -> "Curves":
        """The same curves, with ability in standard deviations of this population."""
        return replace(
            self,
            knowing=self.knowing + self.knowing_slope * mean,
            knowing_slope=self.knowing_slope * deviation,
            guessing=self.guessing + self.guessing_slope[steps.kind] * mean,
            guessing_slope=self.guessing_slope * deviation,
            floor=(self.floor - mean) / deviation,
            floor_slope=self.floor_slope * deviation,
        )


class Chances(NamedTuple):
    """The last axis of each is ability."""

    engaged: Floats
    """The share of moves that are not made at random."""
    knowing: Floats
    """[problems, abilities]."""
    beta_failure: Floats
    """[steps, abilities]. Zero where every legal move is right."""
    eta_failure: Floats
