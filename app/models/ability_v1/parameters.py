"""The `model` of a protocol with the ability prior."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field

from app.errors import InvalidInput
from app.inference.knowledge import Domain
from app.models.ability_v1.curves import Curves
from app.models.ability_v1.grid import Grid
from app.models.ability_v1.model import AbilityModel
from app.models.ability_v1.steps import KINDS, Step, Steps
from app.models.family import Fit, FitRequest, Parameters, Reach
from app.models.parts import MAX_MOVES, MAX_PROBLEMS, BoardName, Part, ProblemName, digest
from app.puzzles.space import Board, Problem

_DIGITS = 4
_ROUNDING = 1e-3

Logit = Annotated[float, Field(ge=-50, le=50)]
Slope = Annotated[float, Field(ge=0, le=20)]
Fraction = Annotated[float, Field(gt=0, le=1)]


class StepRates(Part):
    """One way of being on a problem's start board."""

    came_from: BoardName | None = None
    """Left out for the first move of a trial."""
    astray: bool = False
    """After an error."""
    guessing: Logit
    """The logit of a right move at ability 0 when the planning condition fails (eta)."""
    shares: dict[BoardName, Fraction] | None = None
    """How the right moves divide. If left out, equally."""


class ProblemRates(Part):
    problem: ProblemName
    """In its canonical colours."""
    knowing: Logit
    """The logit of knowing it at ability 0, for someone who knows a problem one move nearer."""
    steps: Annotated[tuple[StepRates, ...], Field(max_length=MAX_MOVES)]


class KindRates(Part):
    guessing_slope: Slope
    slip: Annotated[float, Field(gt=0, lt=1)]
    """Beta's failure as a share of eta's. Theorem 1 needs it to be below one."""


class ScoringPrior(Part):
    """Standard normal with a heavy low tail, so that a patient is not pulled towards average.

    The defaults are those at which `towerpath validate` finds the interval to cover at all levels.
    """

    lowest: Annotated[float, Field(ge=-20, le=-2)] = -8.0
    highest: Annotated[float, Field(ge=2, le=20)] = 5.0
    points: Annotated[int, Field(ge=9, le=101)] = 40
    tail_from: Annotated[float, Field(ge=-20, le=0)] = -1.25
    tail_rate: Slope = 0.2

    def grid(self) -> Grid:
        abilities = np.linspace(self.lowest, self.highest, self.points)
        return Grid.with_tail(abilities, self.tail_from, self.tail_rate)


class AbilityV1Parameters(Parameters):
    """Ability is in standard deviations of the reference sample, and slopes are per one of them."""

    selections = ("information", "half-split")
    own_stop_rules = ("standard_error", "discontinue_after")

    planning: Literal["pre", "interim", "mixed"]
    prior: Literal["ability"]
    scoring: ScoringPrior = ScoringPrior()
    reference_range: tuple[Logit, Logit]
    """The lowest and the highest estimate in the reference sample."""
    floor: Logit
    """The ability at which half of all moves are made at random."""
    floor_slope: Slope
    knowing_slope: Slope
    first: KindRates
    """For the first move of a trial."""
    later: KindRates
    """For later moves, up to the first error."""
    astray: KindRates
    """For the moves after an error."""
    problems: Annotated[tuple[ProblemRates, ...], Field(max_length=MAX_PROBLEMS)]

    @classmethod
    def of(cls, steps: Steps, curves: Curves, **fields: Any) -> Self:
        listed: dict[Problem, list[StepRates]] = {each: [] for each in steps.domain.problems}
        for step, logit, shares in zip(steps.all, curves.guessing, curves.shares, strict=True):
            rounded = {to: max(_short(share), 10**-_DIGITS) for to, share in shares.items()}
            listed[Problem(step.board, step.goal)].append(
                StepRates(
                    came_from=step.came_from,
                    astray=step.astray,
                    guessing=_short(logit),
                    shares=rounded if len(shares) > 1 else None,
                )
            )
        for kind, slope, slip in zip(KINDS, curves.guessing_slope, curves.slip, strict=True):
            kept = np.clip(slip, 10**-_DIGITS, 1 - 10**-_DIGITS)
            fields[kind] = KindRates(guessing_slope=_short(slope), slip=_short(kept))
        return cls(
            prior="ability",
            floor=_short(curves.floor),
            floor_slope=_short(curves.floor_slope),
            knowing_slope=_short(curves.knowing_slope),
            problems=tuple(
                ProblemRates(problem=str(problem), knowing=_short(logit), steps=tuple(its_steps))
                for (problem, its_steps), logit in zip(listed.items(), curves.knowing, strict=True)
            ),
            **fields,
        )

    @classmethod
    def fit(cls, request: FitRequest) -> Fit:
        from app.models.ability_v1.fit import fit_ability, require_spread

        domain, reach, planning, samples, _, earlier, progress = request
        if planning == "dichotomous":
            raise InvalidInput("the ability prior needs pre, interim or mixed planning")
        require_spread(domain.space, samples[0])
        steps = Steps(domain)
        old = earlier.build(domain, reach).curves if isinstance(earlier, cls) else None
        counted = [[[reach.of(domain.space, t) for t in each] for each in some] for some in samples]
        curves, populations = fit_ability(steps, planning, counted, old, progress)
        scoring = earlier.scoring if isinstance(earlier, cls) else ScoringPrior()
        model = AbilityModel(steps, planning, curves, scoring.grid(), reach)
        abilities = model.posterior(samples[0]).ability
        extremes = np.floor(100 * abilities.min()) / 100, np.ceil(100 * abilities.max()) / 100
        fields = {"planning": planning, "scoring": scoring, "reference_range": extremes}
        return Fit(cls.of(steps, curves, **fields), populations)

    def scale_identity(self) -> str:
        """Release 1.0.0 wrote no scale, and took the digest of these fields for one."""
        return digest(self.model_dump_json())

    def build(self, domain: Domain, reach: Reach) -> AbilityModel:
        if self.reference_range[0] > self.reference_range[1]:
            raise InvalidInput("reference_range must give the lowest estimate first")
        steps = Steps(domain)
        knowing: dict[Problem, float] = {}
        given: dict[Step, StepRates] = {}
        for each in self.problems:
            problem = domain.space.problem(each.problem)
            knowing[problem] = each.knowing
            for rates in each.steps:
                step = Step(problem.goal, problem.start, rates.came_from, rates.astray)
                if step in given:
                    raise InvalidInput(f"the step {step} is listed twice")
                if step not in steps.index:
                    raise InvalidInput(f"{step} is not a step of the canonical problems")
                given[step] = rates
        if missing := [step for step in steps.all if step not in given]:
            raise InvalidInput(f"the step {missing[0]} has no parameters")
        kinds = (self.first, self.later, self.astray)
        curves = Curves(
            knowing=np.array([knowing[problem] for problem in domain.problems]),
            knowing_slope=self.knowing_slope,
            guessing=np.array([given[step].guessing for step in steps.all]),
            guessing_slope=np.array([kind.guessing_slope for kind in kinds]),
            slip=np.array([kind.slip for kind in kinds]),
            floor=self.floor,
            floor_slope=self.floor_slope,
            shares=[_shares(step, steps.closer(step), given[step]) for step in steps.all],
        )
        return AbilityModel(
            steps, self.planning, curves, self.scoring.grid(), reach, self.reference_range
        )


def _shares(step: Step, closer: tuple[Board, ...], rates: StepRates) -> dict[Board, float]:
    shares = rates.shares or dict.fromkeys(closer, 1 / len(closer))
    total = sum(shares.values())
    if set(shares) != set(closer) or abs(total - 1) > _ROUNDING:
        raise InvalidInput(f"the shares of {step} must be for {', '.join(closer)} and sum to one")
    return {to: share / total for to, share in shares.items()}


def _short(number: float) -> float:
    return round(float(number), _DIGITS)
