"""What trails say at each ability, before the knowledge states are summed over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from app.inference.arrays import Floats, Indices
from app.models.ability.curves import Curves, Knowing
from app.puzzles.space import Trail


class TrailEvidence(NamedTuple):
    """One row for each of some trails. A second axis is ability."""

    problem: Indices
    log_shares: Floats
    """This is the log probability of which right moves were made, given that they were right."""
    log_unknown: Floats
    """This is the log probability of the errors and right moves, if the problem is not known."""
    log_ratio: Floats
    """The log probability is this much higher if the problem is known."""
    log_average: Floats
    """This is the log probability by the curves alone, which average over knowing and not."""
    surprise: Floats
    """This is the sum of the squared gaps between what each move was and its chance."""
    usual_surprise: Floats
    """The curves expect that sum to be this."""

    def rows(self, which: Indices) -> "TrailEvidence":
        return TrailEvidence._make(each[which] for each in self)


class TrailReader:
    """Eq. 8 for the moves up to a trail's first error, and the curves alone for those after it."""

    def __init__(self, curves: Curves, knowing: Knowing, known: Floats, abilities: Floats) -> None:
        """`known` is [problems, abilities]: the prior chance that each problem is known."""
        steps = self._steps = curves.steps
        self._knowing, self._known = knowing, known
        # Giving up is read as a last move, an error whose chance is that of getting wholly lost.
        lost = curves.getting_lost(abilities).clip(1e-30, 1 - 1e-12)
        self._failure = np.concatenate([curves.failure(abilities), lost])
        self._slip = np.tile(np.where(steps.errors, 1, knowing.slip), 2)
        stuck = np.arange(len(steps.all))
        self._row = np.concatenate([np.repeat(stuck, steps.legal.shape[1]), len(stuck) + stuck])
        self._wrong = np.concatenate([steps.wrong.ravel(), np.ones_like(stuck, dtype=np.bool_)])
        right_shares = np.where(steps.legal & ~steps.wrong, curves.shares, 1)
        self._log_share = np.concatenate([np.log(right_shares).ravel(), np.zeros(len(stuck))])

    def read(self, trails: Sequence[Trail]) -> TrailEvidence:
        steps = self._steps
        cells: list[int] = []
        problems, lengths = [], []
        for trail in trails:
            counted, last = steps.counted(trail.goal, trail.boards)
            if trail.gave_up and last < steps.solved:
                counted = (*counted, steps.legal.size + last)
            cells += counted
            lengths.append(len(counted))
            problems.append(steps.domain.index[trail.problem])
        problem, length, cell = (np.array(it, dtype=np.intp) for it in (problems, lengths, cells))
        row, wrong = self._row[cell], self._wrong[cell, None]
        failure, slip = self._failure[row], self._slip[row, None]
        eta = self._knowing.eta_failure(failure, self._known[np.repeat(problem, length)], slip)
        unknown, known, average = (np.where(wrong, it, 1 - it) for it in (eta, slip * eta, failure))
        moved = length > 0
        firsts = (length.cumsum() - length)[moved]

        def by_trail(by_move: Floats) -> Floats:
            whole = np.zeros((len(trails), *by_move.shape[1:]))
            whole[moved] = np.add.reduceat(by_move, firsts)
            return whole

        return TrailEvidence(
            problem,
            by_trail(self._log_share[cell]),
            by_trail(np.log(unknown)),
            by_trail(np.log(known / unknown)),
            by_trail(np.log(average)),
            by_trail((1 - average) ** 2),
            by_trail(failure * (1 - failure)),
        )
