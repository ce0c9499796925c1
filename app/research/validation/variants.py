"""Other ways to model the same trails, on the same folds."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from app.assessment.result import MoveRecord, TrialRecord
from app.assessment.trials import trail_of
from app.inference.arrays import Floats
from app.models.ability_v1.grid import log_sum, normalised
from app.models.ability_v1.posterior import PLANNINGS, AbilityPosterior
from app.models.family import Progress, Trails
from app.protocols.schema import Protocol
from app.puzzles.space import ProblemSpace
from app.research.calibration.loss import UP_TO_ERROR
from app.research.validation.folds import Fold, Samples, fitted_folds
from app.research.validation.prediction import halves, is_censored, one_by_one
from app.research.validation.recorded import correlation, retests_and_flags

REFITS = len(PLANNINGS) - 1 + 3
Indicator = Callable[[Fold, Trails], Floats]
"""What else is known of these people, as a log likelihood [people, abilities]."""


class Variant(BaseModel):
    name: str
    loss: float
    odd_even: float
    """The correlation between the abilities from the two halves."""
    retest: float | None


def variants(
    base: Protocol, samples: Samples, folds: Sequence[Fold], seed: int, progress: Progress = None
) -> list[Variant]:
    def refit(protocol: Protocol = base, data: Samples = samples) -> list[Fold]:
        return fitted_folds(protocol, data, len(folds), seed, progress)

    rules = base.administration.model_copy(update={"trial_ends": "first_error"})
    refitted = {
        "as in the protocol": folds,
        **{
            f"{other} planning": fitted_folds(base, samples, len(folds), seed, progress, other)
            for other in PLANNINGS
            if other != base.model.planning
        },
        "without the moves after an error": refit(base.changed(administration=rules)),
        "without the other samples": fitted_folds(
            base, samples, len(folds), seed, progress, pooled=False
        ),
        "time-outs as errors, not censored": refit(data=_uncensored(base.space, samples)),
    }
    found = []
    for name, fits in refitted.items():
        retests = retests_and_flags(fits, seed)[0]
        found.append(_variant(name, fits, retest=retests[0].ability if retests else None))
    people = [trails for fold in folds for trails in fold.reference(fold.held_out)]
    if all(len(trails) > 1 and all(trail.times_ms for trail in trails) for trails in people):
        found.append(_variant("with planning time as a second indicator", folds, _planning_time))
    return found


def _variant(
    name: str,
    folds: Sequence[Fold],
    indicator: Indicator | None = None,
    retest: float | None = None,
) -> Variant:
    total, trails, abilities = 0.0, 0, []
    for fold in folds:
        given, scored = halves(fold.reference(fold.held_out))
        space = fold.protocol.space
        owners, alone = one_by_one(scored)
        both = [
            [*given[person], UP_TO_ERROR.of(space, trail)]
            for person, (trail,) in zip(owners, alone, strict=True)
        ]
        before, after = _posterior(fold, given), _posterior(fold, both)
        grid = before.model.grid
        prior = np.tile(grid.log_prior, (len(given), 1))
        prior += indicator(fold, given) if indicator else 0
        known = log_sum(prior + before.by_ability)[owners]
        total += (known - log_sum(prior[owners] + after.by_ability)).sum()
        trails += len(alone)
        estimates = np.exp(normalised(prior + before.by_ability)) @ grid.abilities
        abilities.append(estimates.reshape(2, -1))
    odd_even = correlation(*np.hstack(abilities))
    return Variant(name=name, loss=total / trails, odd_even=odd_even, retest=retest)


def _posterior(fold: Fold, people: Trails) -> AbilityPosterior:
    posterior = fold.protocol.inference.posterior(people)
    assert isinstance(posterior, AbilityPosterior)
    return posterior


def _planning_time(fold: Fold, people: Trails) -> Floats:
    """The mean log time to the first move, taken as normal around a line in ability."""

    def times(some: Trails) -> Floats:
        return np.array([np.log1p([trail.times_ms[0] for trail in each]).mean() for each in some])

    known = halves(fold.reference(fold.fitted_to))[0]
    fitted = _posterior(fold, known)
    slope, intercept = np.polyfit(fitted.ability, times(known), 1)
    variance = max(times(known).var() - slope**2, 1e-6)
    gaps: Floats = times(people)[:, None] - intercept - slope * fitted.model.grid.abilities
    return -(gaps**2) / float(2 * variance)


def _uncensored(space: ProblemSpace, samples: Samples) -> Samples:
    def failed(trial: TrialRecord) -> TrialRecord:
        if not is_censored(space, trail_of(space, trial)):
            return trial
        board = trial.moves[-1].board if trial.moves else trial.start
        wrong = sorted({*space.successors[board]} - {*space.toward(trial.goal).closer[board]})
        added = [MoveRecord(board=to, outcome="error") for to in wrong[:1]]
        moves = {"moves": trial.moves + added, "legal_moves": trial.legal_moves + len(added)}
        return trial.model_copy(update=moves)

    return {
        name: [replace(visit, trials=[*map(failed, visit.trials)]) for visit in visits]
        for name, visits in samples.items()
    }
