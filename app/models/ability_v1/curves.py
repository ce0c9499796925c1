"""The chances of knowing a problem and of making an error, as curves over ability."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from app.inference.arrays import Floats, logistic
from app.models.ability_v1.steps import StepsV1
from app.puzzles.space import Board


@dataclass(frozen=True)
class CurvesV1:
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

    def at(self, steps: StepsV1, ability: Floats) -> "Chances":
        engaged = logistic(self.floor_slope * (ability - self.floor))
        knowing = logistic(self.knowing[:, None] + self.knowing_slope * ability)
        missing, at_random = self.missing(steps, ability), steps.random_failure[:, None]
        eta = (engaged * missing + (1 - engaged) * at_random) * (at_random > 0)
        return Chances(engaged, engaged * knowing, self.slip[steps.kind, None] * eta, eta)

    def missing(self, steps: StepsV1, ability: Floats) -> Floats:
        """[steps, abilities]: the chance that a guess is wrong, if it is not made at random."""
        return logistic(-self.guessing[:, None] - self.guessing_slope[steps.kind, None] * ability)


class Chances(NamedTuple):
    """The last axis of each is ability."""

    engaged: Floats
    """The share of moves that are not made at random."""
    knowing: Floats
    """[problems, abilities]."""
    beta_failure: Floats
    """[steps, abilities]. Zero where every legal move is right."""
    eta_failure: Floats
