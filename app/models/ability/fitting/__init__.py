"""A calibration of the ability family: its curves, its scale and its time references."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.models.ability.curves import Curves
from app.models.ability.fitting.curves import fit_curves
from app.models.ability.fitting.samples import SampleLayout
from app.models.ability.fitting.times import fit_times
from app.models.ability.parts import FurtherError, ProblemCurves, StepCurve, TimeReference
from app.models.ability.steps import COUNTED_ERRORS, Steps
from app.models.ability.times import log_move_time, log_planning_time
from app.models.family import MIN_PEOPLE, FitRequest, Trails
from app.puzzles.space import Problem, ProblemSpace

_DIGITS = 3


class FittedParts(NamedTuple):
    """The fitted fields of `AbilityParameters`, and each sample's mean and deviation."""

    sample_spread: float
    further_errors: tuple[FurtherError, ...]
    problems: tuple[ProblemCurves, ...]
    planning_time: TimeReference | None
    move_time: TimeReference | None
    populations: list[tuple[float, float]]


def fit_parts(
    request: FitRequest, steps: Steps, lapse: float, earlier: Curves | None
) -> FittedParts:
    domain, references = request.domain, request.samples[: request.references]
    reference = [trails for sample in references for trails in sample]
    _require_spread(domain.space, reference)
    layout = SampleLayout.of(request.samples, request.references)
    curves, means, deviations = fit_curves(
        steps, request.samples, layout, lapse, earlier, request.progress
    )
    return FittedParts(
        sample_spread=round(layout.spread(means), 2),
        further_errors=tuple(_further_errors(curves)),
        problems=_listed(curves),
        planning_time=fit_times(curves, references, log_planning_time),
        move_time=fit_times(curves, references, log_move_time),
        populations=list(zip(means.tolist(), deviations.tolist(), strict=True)),
    )


def _require_spread(space: ProblemSpace, reference: Trails) -> None:
    """The scale's unit is how much people differ, and one trail cannot tell that from luck."""
    shares = [np.mean([*map(space.is_minimal, each)]) for each in reference if each[1:]]
    if len(shares) < MIN_PEOPLE or len(set(shares)) == 1:
        raise InvalidInput(
            f"An ability scale needs {MIN_PEOPLE} people with two or more trails each, who do not "
            "all solve the same share of them."
        )


def _further_errors(curves: Curves) -> Iterator[FurtherError]:
    """The steps after each number of errors are in one order, and differ all alike."""
    after_one = curves.steps.errors == 1
    for errors in range(2, COUNTED_ERRORS):
        these = curves.steps.errors == errors
        shift, factor = 0.0, 1.0
        if these.any():
            shift = (curves.error[these] - curves.error[after_one]).mean()
            factor = curves.slope[these].sum() / curves.slope[after_one].sum()
        yield FurtherError(shift=round(shift, _DIGITS), slope_factor=round(factor, _DIGITS))


def _listed(curves: Curves) -> tuple[ProblemCurves, ...]:
    steps = curves.steps
    listed: dict[Problem, list[StepCurve]] = {each: [] for each in steps.domain.problems}
    for number in np.flatnonzero(steps.errors < 2).tolist():
        goal, board, came_from, errors = steps.all[number]
        moves = zip(
            steps.domain.space.successors[board], curves.shares[number].tolist(), strict=False
        )
        shares = {to: max(round(share, _DIGITS + 1), 1e-4) for to, share in moves if share < 1}
        listed[Problem(board, goal)].append(
            StepCurve(
                came_from=came_from,
                astray=bool(errors) or None,
                error=round(curves.error[number].clip(-50, 50), _DIGITS),
                slope=round(curves.slope[number].clip(max=20), _DIGITS),
                shares=shares or None,
            )
        )
    return tuple(ProblemCurves(problem=str(it), steps=tuple(own)) for it, own in listed.items())
