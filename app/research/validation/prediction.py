"""Predicting half of a held-out person's trials from the other half, both ways round."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from math import log

import numpy as np
from pydantic import BaseModel

from app.models.chance import departures
from app.models.family import Trails
from app.protocols.schema import Protocol
from app.puzzles.space import Problem, ProblemSpace, Trail
from app.research.calibration.loss import loss
from app.research.calibration.recordings import trails_in
from app.research.validation.folds import Fold

_BINS = 10
# A board's base rate is that of all boards as far from the goal, until it has this many moves.
_SMOOTHING = 5
PLACES = ("inside the state", "on its outer fringe", "beyond")


class Solved(BaseModel):
    """The held-back trials whose problems lay in one place relative to the knowledge state."""

    place: str
    trials: int
    minimal: float | None
    """This is the share of them that were solved in the fewest moves."""


class Prediction(BaseModel):
    """Losses are in nats per trail, with each move up to the first error scored as one or not."""

    sample: str
    trails: int
    loss: float
    base_rate_loss: float
    calibration_error: float | None
    """This is the mean gap between `predicted` and `observed`."""
    predicted: list[float]
    """This is the chance of a minimal solution, in bins of equal size."""
    observed: list[float]
    mastery: list[Solved]


def halves(people: Trails) -> tuple[Trails, Trails]:
    """Return everyone twice: with their odd trials given and the even ones scored, and reversed."""
    odd, even = ([trails[first::2] for trails in people] for first in (0, 1))
    return [*odd, *even], [*even, *odd]


def prediction(folds: Sequence[Fold], sample: str) -> Prediction:
    trails, losses = 0, np.zeros(2)
    outcomes: list[tuple[float, bool, int]] = []
    for protocol, fitted_to, held_out in folds:
        people = trails_in(held_out[sample])
        given, scored = halves(people)
        # Each trail is scored alone, so that none helps to predict another.
        alone = [[trail] for theirs in scored for trail in theirs]
        known = [first for first, theirs in zip(given, scored, strict=True) for _ in theirs]
        trails += len(alone)
        base_rate = _base_rate_loss(protocol.space, trails_in(fitted_to[sample]), people)
        losses += loss(protocol, alone, known), base_rate
        outcomes += _outcomes(protocol, given, scored)
    chance, minimal, place = np.reshape(outcomes, (-1, 3)).T
    ordered = np.argsort(chance)[: np.isfinite(chance).sum()]
    bins = [each for each in np.array_split(ordered, _BINS) if len(each)]
    predicted, observed = (np.array([it[each].mean() for each in bins]) for it in (chance, minimal))
    there = [minimal[place == number] for number in range(len(PLACES))]
    return Prediction(
        sample=sample,
        trails=trails,
        loss=losses[0] / trails,
        base_rate_loss=losses[1] / trails,
        calibration_error=np.abs(predicted - observed).mean() if bins else None,
        predicted=predicted.tolist(),
        observed=observed.tolist(),
        mastery=[
            Solved(place=name, trials=len(each), minimal=each.mean() if len(each) else None)
            for name, each in zip(PLACES, there, strict=True)
        ],
    )


def is_censored(space: ProblemSpace, trail: Trail) -> bool:
    on_course = space.toward(trail.goal).first_error(trail.boards) is None
    return on_course and trail.boards[-1] != trail.goal and not trail.gave_up


def _outcomes(
    protocol: Protocol, given: Trails, scored: Trails
) -> Iterator[tuple[float, bool, int]]:
    """Return each scored trail's predicted chance, whether it was minimal, and its place."""
    posterior, domain = protocol.inference.posterior(given), protocol.domain
    for person, (state, trails) in enumerate(zip(posterior.knowledge_state, scored, strict=True)):
        places = np.where(state, 0, np.where(domain.fringes(state)[1], 1, 2))
        for trail in trails:
            if not is_censored(protocol.space, trail):
                problem, success = domain.index[trail.problem], posterior.success
                chance = np.nan if success is None else success[person, problem]
                yield chance, protocol.space.is_minimal(trail), places[problem]


def _base_rate_loss(space: ProblemSpace, fitted_to: Trails, held_out: Trails) -> float:
    """Return the loss of each board's own error rate, which knows nothing of the person."""
    by_board = Counter(_moves(space, fitted_to))
    by_distance: Counter[tuple[int, bool]] = Counter()
    for (board, right), count in by_board.items():
        by_distance[space.minimum_moves(board), right] += count
    total = 0.0
    for board, right in _moves(space, held_out):
        same, other = (by_distance[space.minimum_moves(board), it] for it in (right, not right))
        usual = (same + 0.5) / (same + other + 1)
        seen = by_board[board, right] + by_board[board, not right]
        total -= log((by_board[board, right] + _SMOOTHING * usual) / (seen + _SMOOTHING))
    return total


def _moves(space: ProblemSpace, people: Trails) -> Iterator[tuple[Problem, bool]]:
    for trail in (trail for theirs in people for trail in theirs):
        for move in takewhile(lambda move: not move.astray, departures(space, trail)):
            yield Problem(move.board, trail.goal), move.right
