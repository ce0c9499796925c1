"""The ability prior's likelihood. The engine's marginals give its gradient (Fisher's identity)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logit

from app.inference.arrays import Floats
from app.models.ability_v1.curves import Chances, Curves, logistic
from app.models.ability_v1.goals import Case, Goal, LogTables, Moves, cases_of
from app.models.ability_v1.grid import log_sum, normalised
from app.models.ability_v1.steps import KINDS, Steps
from app.models.family import Trails
from app.models.fitting.optimise import Values
from app.models.planning import Planning

# Coarser than the grid for scoring: sums of smooth curves need far fewer points than quantiles.
_ABILITIES = np.linspace(-8, 4, 21)


def curves_of(values: Values) -> Curves:
    return Curves(
        knowing=values["knowing"],
        knowing_slope=np.exp(values["log knowing slope"][0]),
        guessing=values["guessing"],
        guessing_slope=np.exp(values["log guessing slope"]),
        slip=logistic(values["slip"]),
        floor=values["floor"][0],
        floor_slope=np.exp(values["log floor slope"][0]),
        shares=(),
    )


def values_of(curves: Curves) -> Values:
    def log(slopes: Floats | float) -> Floats:
        logs: Floats = np.log(np.atleast_1d(slopes).clip(min=1e-4))
        return logs

    return {
        "knowing": curves.knowing,
        "log knowing slope": log(curves.knowing_slope),
        "guessing": curves.guessing,
        "log guessing slope": log(curves.guessing_slope),
        "slip": logit(curves.slip),
        "floor": np.array([curves.floor]),
        "log floor slope": log(curves.floor_slope),
    }


class _Counts(NamedTuple):
    """Expected under the posterior. The last axis is ability."""

    moves: Floats
    """[outcomes]."""
    planned: Floats
    """[outcomes]: those of them made with beta."""
    ready: Floats
    """[problems]: people who know a problem one move nearer."""
    known: Floats


class _GoalData(NamedTuple):
    goal: Goal
    moves: Moves
    holders: sparse.csr_array
    """[distinct cases, people]."""
    by_outcome: sparse.csr_array
    """[outcomes, moves]."""


def _goal_data(steps: Steps, goal: Goal, cases: Sequence[Case]) -> _GoalData:
    def indicator(rows: Sequence[int], height: int) -> sparse.csr_array:
        size = len(rows)
        return sparse.csr_array((np.ones(size), (rows, range(size))), shape=(height, size))

    numbers: dict[Case, int] = {}
    which = [numbers.setdefault(case, len(numbers)) for case in cases]
    moves = goal.moves(list(numbers))
    by_outcome = indicator(moves.outcome.tolist(), 2 * len(steps.all))
    return _GoalData(goal, moves, indicator(which, len(numbers)), by_outcome)


class Likelihood:
    """Of all samples, with its gradient, for `maximise`."""

    def __init__(self, steps: Steps, planning: Planning, samples: Sequence[Trails]) -> None:
        self._steps = steps
        self._sample = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
        people = [cases_of(person) for sample in samples for person in sample]
        self._goals = [
            _goal_data(steps, Goal(steps, goal, planning), [each.get(goal, ()) for each in people])
            for goal in steps.domain.goals
        ]

    def __call__(self, values: Values) -> tuple[float, Values]:
        curves = curves_of(values)
        chances = curves.at(self._steps, _ABILITIES)
        deviation = np.exp(values["log deviation"])[:, None]
        scores = (_ABILITIES - values["mean"][:, None]) / deviation
        log_prior = normalised(-(scores**2) / 2)
        total, weights, counts = self._expectation(chances, log_prior[self._sample])
        surplus = np.zeros_like(scores)
        np.add.at(surplus, self._sample, weights - np.exp(log_prior[self._sample]))
        return total, {
            **_gradient(self._steps, curves, chances, counts),
            "mean": (surplus * scores / deviation).sum(axis=1),
            "log deviation": (surplus * scores**2).sum(axis=1),
        }

    def _expectation(self, chances: Chances, log_prior: Floats) -> tuple[float, Floats, _Counts]:
        tables = LogTables.of(chances)
        found = [goal.expected(tables, moves) for goal, moves, _, _ in self._goals]
        joint = log_prior.copy()
        for (_, _, holders, _), (logs, _) in zip(self._goals, found, strict=True):
            joint += holders.T @ logs
        weights = np.exp(normalised(joint))
        counts = _Counts(*map(np.zeros_like, tables))
        for (goal, moves, holders, by_outcome), (_, chance) in zip(self._goals, found, strict=True):
            by_case = holders @ weights
            by_move = by_case[moves.case]
            counts.moves[:] += by_outcome @ by_move
            counts.planned[:] += by_outcome @ (by_move * chance[moves.case, :, moves.feature])
            features = np.einsum("ca,caf->fa", by_case, chance)
            counts.known[goal.columns] = features[: goal.graph.size]
            counts.ready[goal.columns] = weights.sum(axis=0)
            counts.ready[goal.columns][goal.dependent] = features[goal.ready]
        return float(log_sum(joint).sum()), weights, counts


def _gradient(steps: Steps, curves: Curves, chances: Chances, counts: _Counts) -> Values:
    """Of the expected complete log likelihood, back through `Curves.at`."""
    engaged, knowing, beta, eta = chances
    wrong, right = counts.moves[::2], counts.moves[1::2]
    planned_wrong, planned_right = counts.planned[::2], counts.planned[1::2]
    slip, possible = curves.slip[steps.kind, None], steps.random_failure[:, None] > 0
    by_eta = possible * (
        wrong / np.where(possible, eta, 1)
        - (right - planned_right) / (1 - eta)
        - planned_right * slip / (1 - beta)
    )
    by_slip = (planned_wrong - planned_right * beta / (1 - beta)) * (1 - slip)
    by_log_knowing = counts.known - (counts.ready - counts.known) * knowing / (1 - knowing)
    missing = curves.missing(steps, _ABILITIES)
    by_guessing = -by_eta * engaged * missing * (1 - missing)
    by_knowing = by_log_knowing * (1 - knowing / engaged)
    by_engagement = (1 - engaged) * (
        by_log_knowing.sum(axis=0)
        + engaged * (by_eta * (missing - steps.random_failure[:, None])).sum(axis=0)
    )

    def by_kind(each_step: Floats) -> Floats:
        return np.bincount(steps.kind, each_step, minlength=len(KINDS)).astype(float)

    return {
        "knowing": by_knowing.sum(axis=1),
        "log knowing slope": np.array([(by_knowing @ _ABILITIES).sum() * curves.knowing_slope]),
        "guessing": by_guessing.sum(axis=1),
        "log guessing slope": by_kind(by_guessing @ _ABILITIES) * curves.guessing_slope,
        "slip": by_kind(by_slip.sum(axis=1)),
        "floor": np.array([-by_engagement.sum() * curves.floor_slope]),
        "log floor slope": np.array(
            [by_engagement @ (_ABILITIES - curves.floor) * curves.floor_slope]
        ),
    }
