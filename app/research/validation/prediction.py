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
from app.research.validation.folds import Fold

_BINS = 10
# A board's base rate is that of all boards as far from the goal, until it has this many moves.
_SMOOTHING = 5


class Prediction(BaseModel):
    """Losses are in nats per trail, each move up to the first error scored as an error or not."""

    trails: int
    loss: float
    base_rate_loss: float
    unknown_person_loss: float
    """The model's, given none of the person's other trails."""
    calibration_error: float | None
    """The mean gap between `predicted` and `observed`."""
    predicted: list[float]
    """The chance of a minimal solution, in bins of equal size."""
    observed: list[float]


def halves(people: Trails) -> tuple[Trails, Trails]:
    """Everyone twice: their odd trials given and the even ones scored, then the other way."""
    odd, even = ([trails[first::2] for trails in people] for first in (0, 1))
    return [*odd, *even], [*even, *odd]


def one_by_one(scored: Trails) -> tuple[list[int], Trails]:
    """Each trail alone, so that none helps to predict another, and whose it is."""
    owners = [person for person, trails in enumerate(scored) for _ in trails]
    return owners, [[trail] for trails in scored for trail in trails]


def prediction(folds: Sequence[Fold]) -> Prediction:
    trails, losses = 0, np.zeros(3)
    outcomes: list[tuple[float, bool]] = []
    for fold in folds:
        protocol, people = fold.protocol, fold.reference(fold.held_out)
        given, scored = halves(people)
        owners, alone = one_by_one(scored)
        trails += len(alone)
        base_rate = _base_rate_loss(protocol.space, fold.reference(fold.fitted_to), people)
        informed = loss(protocol, alone, [given[person] for person in owners])
        losses += informed, base_rate, loss(_for_a_stranger(protocol), alone)
        outcomes += _successes(fold, given, scored)
    ordered = np.array(sorted(outcomes, key=lambda outcome: outcome[0]))
    bins = [each.mean(axis=0) for each in np.array_split(ordered, _BINS) if len(each)]
    predicted, observed = np.reshape(bins, (-1, 2)).T
    return Prediction(
        trails=trails,
        loss=losses[0] / trails,
        base_rate_loss=losses[1] / trails,
        unknown_person_loss=losses[2] / trails,
        calibration_error=np.abs(predicted - observed).mean() if bins else None,
        predicted=predicted.tolist(),
        observed=observed.tolist(),
    )


def is_censored(space: ProblemSpace, trail: Trail) -> bool:
    on_course = space.toward(trail.goal).first_error(trail.boards) is None
    return on_course and trail.boards[-1] != trail.goal


def _for_a_stranger(protocol: Protocol) -> Protocol:
    """Without the scoring prior's low tail, which is meant for patients and not for the sample."""
    if protocol.model.prior != "ability":
        return protocol
    scoring = protocol.model.scoring
    normal = scoring.model_copy(update={"tail_from": scoring.lowest})
    return protocol.changed(model=protocol.model.model_copy(update={"scoring": normal}))


def _successes(fold: Fold, given: Trails, scored: Trails) -> Iterator[tuple[float, bool]]:
    protocol = fold.protocol
    success = protocol.inference.posterior(given).success
    for chances, trails in zip([] if success is None else success, scored, strict=False):
        for trail in trails:
            if not is_censored(protocol.space, trail):
                chance = chances[protocol.domain.index[trail.problem]]
                yield chance, protocol.space.is_minimal(trail)


def _base_rate_loss(space: ProblemSpace, fitted_to: Trails, held_out: Trails) -> float:
    """Of each board's own error rate, knowing nothing of the person."""
    by_board = Counter(_outcomes(space, fitted_to))
    by_distance: Counter[tuple[int, bool]] = Counter()
    for (board, right), count in by_board.items():
        by_distance[space.minimum_moves(board), right] += count
    total = 0.0
    for board, right in _outcomes(space, held_out):
        same, other = (by_distance[space.minimum_moves(board), it] for it in (right, not right))
        usual = (same + 0.5) / (same + other + 1)
        seen = by_board[board, right] + by_board[board, not right]
        total -= log((by_board[board, right] + _SMOOTHING * usual) / (seen + _SMOOTHING))
    return total


def _outcomes(space: ProblemSpace, people: Trails) -> Iterator[tuple[Problem, bool]]:
    for trail in (trail for theirs in people for trail in theirs):
        for move in takewhile(lambda move: not move.astray, departures(space, trail)):
            yield Problem(move.board, trail.goal), move.right
