"""The abilities that are considered, and their prior."""

from typing import NamedTuple

import numpy as np

from app.inference.arrays import Floats


def log_sum(logs: Floats) -> Floats:
    """Over the last axis."""
    total: Floats = np.logaddexp.reduce(logs, axis=-1)
    return total


def normalised(logs: Floats) -> Floats:
    return logs - log_sum(logs)[..., None]


class Grid(NamedTuple):
    abilities: Floats
    """Evenly spaced."""
    log_prior: Floats

    @classmethod
    def with_tail(cls, abilities: Floats, tail_from: float, tail_rate: float) -> "Grid":
        """Standard normal, but below `tail_from` the log density falls only at `tail_rate`."""
        above = np.maximum(abilities, tail_from)
        return cls(abilities, normalised(-(above**2) / 2 - tail_rate * (above - abilities)))

    @property
    def spacing(self) -> float:
        return float(self.abilities[1] - self.abilities[0])

    def quantile(self, weights: Floats, share: float) -> Floats:
        """[people], from `weights` [people, abilities], each spread evenly around its ability."""
        passed = (share - (weights.cumsum(axis=1) - weights)) / weights.clip(min=1e-300)
        cells: Floats = passed.clip(0, 1).sum(axis=1)
        return float(self.abilities[0]) + (cells - 0.5) * self.spacing
