"""The `model` of a protocol with the ability prior."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from app.errors import InvalidInput
from app.inference.arrays import Floats, weights_of
from app.inference.knowledge import Domain
from app.models.ability.curves import Curves, Knowing
from app.models.ability.grid import AbilityReference
from app.models.ability.model import AbilityModel
from app.models.ability.steps import COUNTED_ERRORS, Step, Steps
from app.models.ability.times import TimeScale, TimeScales
from app.models.family import Fit, FitRequest, Parameters, Reach
from app.models.parts import MAX_MOVES, MAX_PROBLEMS, BoardName, Part, ProblemName

_ROUNDING = 5e-3

Logit = Annotated[float, Field(ge=-50, le=50)]
Slope = Annotated[float, Field(ge=0, le=20)]
Positive = Annotated[float, Field(ge=1e-3, le=20)]
Share = Annotated[float, Field(ge=1e-6, le=1)]
InnerShare = Annotated[float, Field(ge=1e-6, le=0.999)]


class StepCurve(Part):
    """One way of being on a problem's start board."""

    came_from: BoardName | None = None
    """It is left out for the first move of a trial."""
    astray: bool | None = None
    """It is true after an error."""
    error: Logit
    """The logit of an error at ability 0."""
    slope: Slope
    """How far that logit falls for each standard deviation of ability."""
    shares: dict[BoardName, Share] | None = None
    """How the right moves divide, and how the errors do. Those that are left out divide equally."""


class ProblemCurves(Part):
    problem: ProblemName
    """The problem in its canonical colours."""
    steps: Annotated[tuple[StepCurve, ...], Field(max_length=MAX_MOVES)]


class FurtherError(Part):
    """How the curves after two or more errors differ from those after one."""

    shift: Logit
    slope_factor: Slope


class TimeReference(Part):
    """A log time in seconds is `usual + loading * score`, with normal `noise`."""

    sample_spread: Slope
    usual: Annotated[tuple[Logit, ...], Field(max_length=MAX_PROBLEMS)]
    """One value for each problem, in the order of the model's `problems`."""
    loading: Annotated[tuple[Positive, ...], Field(max_length=MAX_PROBLEMS)]
    """One value for each length of problem, from one move up."""
    noise: Annotated[tuple[Positive, ...], Field(max_length=MAX_PROBLEMS)]

    def build(self, domain: Domain, order: Sequence[int]) -> TimeScale:
        """`order` gives each listed problem's place in the domain."""
        longest = domain.minimum_moves.max()
        if (len(self.usual), len(self.loading), len(self.noise)) != (len(order), longest, longest):
            raise InvalidInput(f"a time needs {len(order)} usual values, and {longest} of the rest")
        usual, length = np.array(self.usual)[np.argsort(order)], domain.minimum_moves - 1
        return TimeScale(
            usual, np.array(self.loading)[length], np.array(self.noise)[length], self.sample_spread
        )


class AbilityPrior(Part):
    """A standard normal with a heavy low tail, so that a patient is not pulled towards average."""

    lowest: Annotated[float, Field(ge=-20, le=-2)] = -8.0
    highest: Annotated[float, Field(ge=2, le=20)] = 5.0
    points: Annotated[int, Field(ge=9, le=101)] = 27
    tail_from: Annotated[float, Field(ge=-20, le=0)] = -1.25
    tail_rate: Slope = 0.4
    """Below `tail_from`, the log density falls by this much for each standard deviation."""

    def grid(self) -> tuple[Floats, Floats]:
        """The abilities that are considered, and the log probability of each."""
        abilities = np.linspace(self.lowest, self.highest, self.points)
        above = np.maximum(abilities, self.tail_from)
        logs = -(above**2) / 2 - self.tail_rate * (above - abilities)
        return abilities, logs - weights_of(logs)[1]


class AbilityParameters(Parameters):
    """Ability is in standard deviations of the reference sample, and slopes are per one of them."""

    selections = ("information", "half-split")
    plannings = ("pre",)
    own_stop_rules = ("standard_error", "discontinue_after")

    planning: Literal["pre"]
    prior: Literal["ability"]
    scale: Annotated[str, Field(pattern=r"^[\w.-]{1,16}$")]
    """The identity of the scale, which a calibration writes."""
    scoring: AbilityPrior = AbilityPrior()
    reference_range: tuple[Logit, Logit]
    """The lowest and the highest estimate in the reference sample."""
    sample_spread: Slope
    """How far the mean of another such sample may lie from the reference's. Intervals allow it."""
    lapse: InnerShare = 0.002
    """The share of moves that anyone makes at random."""
    reliable: InnerShare = 0.78
    """At this chance of a minimal solution, a problem is as likely to be known as not."""
    sharpness: Positive = 2.0
    """How many logits the chance of knowing rises for each logit of a minimal solution."""
    slip: InnerShare = 0.3
    """Beta's failure as a share of eta's. Theorem 1 needs it to be below one."""
    further_errors: Annotated[
        tuple[FurtherError, ...],
        Field(min_length=COUNTED_ERRORS - 2, max_length=COUNTED_ERRORS - 2),
    ]
    """One entry each for the moves after a second, a third and a fourth error."""
    problems: Annotated[tuple[ProblemCurves, ...], Field(max_length=MAX_PROBLEMS)]
    planning_time: TimeReference | None = None
    move_time: TimeReference | None = None

    @classmethod
    def fit(cls, request: FitRequest) -> Fit:
        # Fitting needs SciPy, which a server should not load at start-up.
        from app.models.ability.fitting import fit_parameters

        return fit_parameters(request)

    def scale_identity(self) -> str:
        return self.scale

    def build(self, domain: Domain, reach: Reach) -> AbilityModel:
        if self.reference_range[0] > self.reference_range[1]:
            raise InvalidInput("reference_range must give the lowest estimate first")
        curves = self.curves(Steps(domain))
        order = [domain.index[domain.space.problem(each.problem)] for each in self.problems]
        scales = (it and it.build(domain, order) for it in (self.planning_time, self.move_time))
        return AbilityModel(
            curves,
            Knowing(self.reliable, self.sharpness, self.slip),
            self.scoring.grid(),
            reach,
            AbilityReference(*self.reference_range, self.sample_spread),
            TimeScales(domain, *scales),
        )

    def curves(self, steps: Steps) -> Curves:
        given = self._by_step(steps)
        if missing := [step for step in steps.all if step.errors < 2 and step not in given]:
            raise InvalidInput(f"the step {missing[0]} has no parameters")
        row = {step: number for number, step in enumerate(given)}
        rows = [row[step.listed] for step in steps.all]
        error, slope = np.array([(each.error, each.slope) for each in given.values()])[rows].T
        further = [(0, 1), (0, 1), *((it.shift, it.slope_factor) for it in self.further_errors)]
        shift, factor = np.array(further)[steps.errors].T
        shares = np.array([_shares(steps, step, each) for step, each in given.items()])[rows]
        return Curves(steps, error + shift, slope * factor, self.lapse, shares)

    def _by_step(self, steps: Steps) -> dict[Step, StepCurve]:
        given: dict[Step, StepCurve] = {}
        for each in self.problems:
            start, goal = steps.domain.space.problem(each.problem)
            if not each.steps:
                raise InvalidInput(f"{each.problem} has no steps")
            for curve in each.steps:
                step = Step(goal, start, curve.came_from, int(bool(curve.astray)))
                if step in given:
                    raise InvalidInput(f"the step {step} is listed twice")
                if step not in steps.index:
                    raise InvalidInput(f"{step} is not a step of the canonical problems")
                given[step] = curve
        return given


def _shares(steps: Steps, step: Step, curve: StepCurve) -> list[float]:
    space, listed = steps.domain.space, dict(curve.shares or {})
    moves, closer = space.successors[step.board], space.toward(step.goal).closer[step.board]
    shares = {}
    for group in (closer, [to for to in moves if to not in closer]):
        given = {to: listed.pop(to) for to in group if to in listed}
        total = sum(given.values())
        if given and (len(given) < len(group) or abs(total - 1) > _ROUNDING):
            raise InvalidInput(
                f"the shares of {step} must be for {', '.join(group)} and sum to one"
            )
        shares |= {to: given[to] / total if given else 1 / len(group) for to in group}
    if listed:
        raise InvalidInput(f"the shares of {step} name {min(listed)}, to which no move leads")
    return [shares[to] for to in moves] + [0.0] * (steps.legal.shape[1] - len(moves))
