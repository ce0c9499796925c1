"""How a person's moves compare with legal moves made at random."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

import numpy as np

from app.puzzles.space import Board, ProblemSpace, Trail

# Odds of 20 to 1 are what Kass and Raftery (1995) call strong evidence.
STRONG_EVIDENCE = log(20)
# One random mover in a thousand is this many standard deviations better than expected.
_LUCK = 3.09
_RATIOS = tuple(tenths / 10 for tenths in range(1, 11))


class BoardDeparture(NamedTuple):
    """A move, with the board before it and whether an error was made earlier in the trail."""

    came_from: Board | None
    board: Board
    to: Board
    astray: bool
    right: bool


def departures(space: ProblemSpace, trail: Trail) -> Iterator[BoardDeparture]:
    """Yield the first move from each board, since going round in circles says nothing new."""
    closer = space.toward(trail.goal).closer
    came_from, astray, left = None, False, set()
    for board, to in pairwise(trail.boards):
        if not closer.get(board):
            return
        right = to in closer[board]
        if board not in left:
            yield BoardDeparture(came_from, board, to, astray, right)
        left.add(board)
        came_from, astray = board, astray or not right


def random_failure(space: ProblemSpace, goal: Board, board: Board) -> float:
    """Return the chance that a legal move made at random is an error."""
    return 1 - len(space.toward(goal).closer[board]) / len(space.successors[board])


class ErrorCount(NamedTuple):
    """The errors among some moves, and the chance of an error at random for each of the others."""

    wrong: list[float]
    right: list[float]

    @classmethod
    def of(cls, space: ProblemSpace, trails: Iterable[Trail]) -> "ErrorCount":
        tally = cls([], [])
        for trail in trails:
            for move in departures(space, trail):
                chance = random_failure(space, trail.goal, move.board)
                (tally.right if move.right else tally.wrong).append(chance)
        return tally

    def log_likelihood(self, ratios: Sequence[float]) -> list[float]:
        """Return the log likelihood if errors are each of these shares of a random mover's."""
        erring = np.log(np.outer(ratios, self.wrong)).sum(axis=1)
        total: list[float] = (erring + np.log1p(-np.outer(ratios, self.right)).sum(axis=1)).tolist()
        return total

    def fits_better_than(self, log_likelihood: float) -> bool:
        """Tell whether errors that ignore difficulty explain the moves far better than a model."""
        logs = self.log_likelihood(_RATIOS)
        return bool(np.logaddexp.reduce(logs) - log(len(logs)) - log_likelihood >= STRONG_EVIDENCE)

    @property
    def within_luck(self) -> bool:
        """Tell whether a random mover might have made as few errors."""
        chances = np.array(self.wrong + self.right)
        return bool(chances.sum() - len(self.wrong) <= _LUCK * np.sqrt(chances @ (1 - chances)))

    @property
    def at_chance(self) -> bool:
        """Tell whether the moves are within luck, and far more like random than half as wrong."""
        at_random, halfway = self.log_likelihood([1, 0.5])
        return at_random - halfway >= STRONG_EVIDENCE and self.within_luck
