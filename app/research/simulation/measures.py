"""How accurate and how long a batch of adaptive tests was."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from app.assessment.selection import History, ending, longest, precise_enough
from app.inference.arrays import Bools, Floats
from app.models.family import Posterior
from app.models.parts import StopRules
from app.protocols.schema import Protocol


class AtStop(BaseModel):
    """Measured where a rule ends each test, or else at the last problem."""

    rule: str
    threshold: float | None
    share_stopped: float
    mean_problems: float
    hamming: float
    true_positive_rate: float


class Precision(BaseModel):
    """Of the ability, where the protocol's rules end each test."""

    reliability: float
    """The squared correlation of the estimate with the true ability."""
    standard_error: float
    coverage: float


class Performance(BaseModel):
    """The lists have one entry for each step, as if nobody stopped."""

    people: int
    true_positive_rate: float
    """After the last step, as in the paper."""
    mean_problems: float
    hamming: list[float]
    entropy: list[float] | None
    stopped: list[float]
    stop_rules: list[AtStop]
    """The protocol's own first."""
    ability: Precision | None


@dataclass(frozen=True)
class Tally:
    """Sums over people, so that batches can be added."""

    people: int
    by_step: Floats
    """[steps, (stopped, problems, hamming, exact, entropy)]."""
    by_rule: Floats
    """[rules, (stopped, problems, hamming, exact, and any `_ability_terms`)]."""


def tally(
    protocol: Protocol,
    steps: Iterable[tuple[Posterior, History]],
    truth: Bools,
    ability: Floats | None = None,
) -> Tally:
    rules = protocol.model.compared_stop_rules
    by_step = np.zeros((longest(protocol), 5))
    stopped = np.zeros((1 + len(rules), len(truth)), dtype=np.bool_)
    by_rule = np.zeros((len(stopped), 4 if ability is None else 11))
    for step, (posterior, history) in enumerate(steps):
        hamming = (posterior.knowledge_state != truth).sum(axis=1)
        terms = [np.ones(len(truth)), history.answered, hamming, hamming == 0]
        now = np.column_stack([*terms, *_ability_terms(posterior, ability)])
        own = [
            rule in ("precision", "discontinued") for rule in ending(protocol, posterior, history)
        ]
        met = np.array([own, *(precise_enough(rule, posterior) for rule in rules)])
        met &= ~stopped & (history.answered > 0)
        by_rule += met @ now
        stopped |= met
        entropy = np.nan if posterior.entropy_bits is None else posterior.entropy_bits.sum()
        # A replay can run out of trails early, and then its last values stand.
        by_step[step:] = stopped[0].sum(), *now.sum(axis=0)[1:4], entropy
    by_rule[:, 1:] += ~stopped @ now[:, 1:]
    return Tally(len(truth), by_step, by_rule)


def performance(protocol: Protocol, tallies: Sequence[Tally]) -> Performance:
    people = sum(each.people for each in tallies)
    stopped, _, hamming, exact, entropy = np.sum([each.by_step for each in tallies], 0).T / people
    by_rule = np.sum([each.by_rule for each in tallies], 0) / people
    names = [("protocol", None), *map(_name, protocol.model.compared_stop_rules)]
    stop_rules = [
        AtStop(**dict(zip(AtStop.model_fields, (*name, *values), strict=True)))
        for name, values in zip(names, by_rule[:, :4], strict=True)
    ]
    return Performance(
        people=people,
        true_positive_rate=exact[-1],
        mean_problems=stop_rules[0].mean_problems,
        hamming=hamming.tolist(),
        entropy=None if np.isnan(entropy).any() else entropy.tolist(),
        stopped=stopped.tolist(),
        stop_rules=stop_rules,
        ability=_precision(by_rule[0, 4:]) if by_rule[0, 4:].size else None,
    )


def _ability_terms(posterior: Posterior, truth: Floats | None) -> list[Floats]:
    if truth is None or posterior.abilities is None:
        return []
    estimate, low, high, standard_error = posterior.abilities
    covered = ((low <= truth) & (truth <= high)).astype(float)
    moments = [truth, estimate, truth**2, estimate**2, truth * estimate]
    return [standard_error, covered, *moments]


def _precision(means: Floats) -> Precision:
    error, covered, truth, estimate, truth_squared, estimate_squared, product = means
    variances = (truth_squared - truth**2) * (estimate_squared - estimate**2)
    reliability = (product - truth * estimate) ** 2 / variances if variances > 0 else 0
    return Precision(reliability=reliability, standard_error=error, coverage=covered)


def _name(rule: StopRules) -> tuple[str, float | None]:
    ((name, value),) = rule.model_dump(exclude_defaults=True).items()
    return name, None if rule.single_mode else value
