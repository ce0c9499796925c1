"""Fitting the ability prior."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.inference.arrays import Floats
from app.models.ability_v1.curves import Curves
from app.models.ability_v1.goals import taken
from app.models.ability_v1.likelihood import Likelihood, curves_of, values_of
from app.models.ability_v1.steps import KINDS, Steps
from app.models.family import MIN_PEOPLE, Trails
from app.models.fitting.effects import fitted_shares, guessing_effects, problem_effects
from app.models.fitting.optimise import Term, maximise
from app.models.planning import Planning
from app.puzzles.space import Problem, ProblemSpace

# The prior standard deviation of what is set rather than fitted.
_FIXED = 1e-6


class Fit(NamedTuple):
    curves: Curves
    populations: list[tuple[float, float]]
    """Each sample's mean and standard deviation, where the first has 0 and 1."""


def fit_ability(
    steps: Steps,
    planning: Planning,
    samples: Sequence[Trails],
    earlier: Curves | None = None,
    progress: Callable[[], object] | None = None,
) -> Fit:
    """The first sample is the reference. The others share its curves, at their own level."""
    trails = [trail for sample in samples for person in sample for trail in person]
    moves = [move for trail in trails for move in taken(steps, trail)]
    seen = np.bincount([steps.index[step] for step, _, _ in moves], minlength=len(steps.all))
    terms = _terms(steps, seen.astype(float), [len(sample) for sample in samples], earlier)
    values = maximise(terms, Likelihood(steps, planning, samples), progress)
    right_moves = ((step, to) for step, to, right in moves if right)
    earlier_shares = earlier.shares if earlier else None
    shares = fitted_shares(steps.domain.space, steps.all, right_moves, earlier_shares)
    means, deviations = values["mean"], np.exp(values["log deviation"])
    populations = zip((means - means[0]) / deviations[0], deviations / deviations[0], strict=True)
    curves = replace(curves_of(values), shares=shares)
    return Fit(curves.rescaled(steps, means[0], deviations[0]), list(populations))


def _terms(
    steps: Steps, seen: Floats, people: list[int], earlier: Curves | None
) -> Mapping[str, Term]:
    domain, kinds, moves = steps.domain, len(KINDS), seen.sum()
    starts = [domain.index[Problem(step.board, step.goal)] for step in steps.all]
    terms = {
        "knowing": Term.of_effects(
            [list(problem_effects(domain.space, problem)) for problem in domain.problems],
            np.bincount(starts, seen) / 50,
        ),
        "guessing": Term.of_effects(
            [list(guessing_effects(domain.space, step)) for step in steps.all], seen / 15
        ),
        # Moves alone cannot tell knowing a problem from guessing well at it. The convention that
        # does: on a first move, ability acts twice as strongly on knowing as on guessing.
        "log knowing slope": Term.free([np.log(0.7)], _FIXED, 1),
        "log guessing slope": Term.free([np.log(0.35)] * kinds, [_FIXED, 1, 1], moves / 300),
        # Weak penalties, which matter only where the data say little: few slips on a known
        # problem, and random moves far below the reference sample.
        "slip": Term.free([-2] * kinds, 1, moves / 1000),
        "floor": Term.free([-5], 1, moves / 1000),
        "log floor slope": Term.free([0], 0.5, moves / 300),
    }
    if earlier:
        centres = values_of(earlier)
        terms = {name: term.around(centres[name]) for name, term in terms.items()}
    # The slopes fix the unit. Earlier curves fix the origin; without them, the reference does.
    spread, sizes = [3 if earlier else _FIXED] + [3] * (len(people) - 1), np.array(people) / 2
    terms["mean"] = Term.free([0] * len(people), spread, sizes)
    terms["log deviation"] = Term.free([0] * len(people), 0.5, sizes)
    return terms


def require_spread(space: ProblemSpace, reference: Trails) -> None:
    """The scale's unit is how much people differ, and one trail cannot tell that from luck."""
    shares = [np.mean([*map(space.is_minimal, each)]) for each in reference if each[1:]]
    if len(shares) < MIN_PEOPLE or len(set(shares)) == 1:
        raise InvalidInput(
            f"An ability scale needs {MIN_PEOPLE} people with two or more trails each, who do not "
            "all solve the same share of them."
        )
