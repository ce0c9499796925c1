"""What the ability does for real people outside the fit: replays, retests and flags."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from app.assessment.scoring import score
from app.assessment.selection import longest
from app.inference.arrays import Floats
from app.models.ability_v1.posterior import AbilityPosterior
from app.models.family import MIN_PEOPLE, Trails
from app.protocols.schema import Protocol
from app.research.simulation.adaptive import Recorded, adaptive_steps
from app.research.validation.folds import Fold

_SPLITS = 40
_RESAMPLES = 2000


class Replay(BaseModel):
    """After each problem, the correlation with a third of each person's trials, kept back."""

    adaptive: list[float]
    """Of the ability, in the protocol's order."""
    counted: list[float]
    """Of the count of minimal solutions, in a random order."""


class Retest(BaseModel):
    sample: str
    people: int
    ability: float
    classic: float
    """Of the count of minimal solutions."""
    difference: tuple[float, float]
    """Its 90% bootstrap interval."""


class Flagged(BaseModel):
    sample: str
    visits: int
    shares: dict[str, float]


def correlation(first: Floats, second: Floats) -> float:
    """Zero where either is constant, as a count can be after one easy problem."""
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0


def replay(folds: Sequence[Fold], seed: int) -> Replay | None:
    """None for a fixed test, or if people did too few problems to choose among."""
    protocol, rng = folds[0].protocol, np.random.default_rng(seed)
    people = [fold.reference(fold.held_out) for fold in folds]
    usual = int(np.median([len(trails) for some in people for trails in some]))
    steps = min(usual - usual // 3, longest(protocol))
    if protocol.select == "fixed" or usual < 6:
        return None
    people = [[trails for trails in some if len(trails) >= usual] for some in people]
    runs = [
        _replayed(fold.protocol, some, steps, rng)
        for fold, some in zip(folds, people, strict=True)
        if some
    ]
    # [splits, people, the trials kept back, then each step's ability, then each step's count].
    table = np.concatenate(runs, axis=1)
    means = np.mean(
        [[correlation(split[:, 0], each) for each in split.T[1:]] for split in table], 0
    )
    return Replay(adaptive=means[:steps].tolist(), counted=means[steps:].tolist())


def _replayed(protocol: Protocol, people: Trails, steps: int, rng: np.random.Generator) -> Floats:
    shuffled = [[t[n] for n in rng.permutation(len(t))] for _ in range(_SPLITS) for t in people]
    pools = [trails[len(trails) // 3 :] for trails in shuffled]
    minimal = [[protocol.space.is_minimal(trail) for trail in trails] for trails in shuffled]
    kept_back = [np.mean(each[: len(each) // 3]) for each in minimal]
    counts = np.cumsum([each[len(each) // 3 :][:steps] for each in minimal], axis=1)
    recorded = Recorded.of_trails(protocol.domain, pools)
    abilities = []
    for posterior, _ in adaptive_steps(protocol, recorded.answer, recorded.available, rng):
        assert isinstance(posterior, AbilityPosterior)
        abilities.append(posterior.ability)
    # Someone who did a problem twice has fewer to be asked.
    abilities += abilities[-1:] * steps
    table = np.column_stack([kept_back, *abilities[:steps], counts])
    return table.reshape(_SPLITS, len(people), -1)


def retests_and_flags(folds: Sequence[Fold], seed: int) -> tuple[list[Retest], list[Flagged]]:
    retests, flagged = [], []
    for sample in folds[0].held_out:
        scores: dict[str, list[tuple[float, float]]] = defaultdict(list)
        flags: Counter[str] = Counter()
        for fold in folds:
            visits = fold.held_out[sample]
            results = score(fold.protocol, [visit.trials for visit in visits])
            for visit, result in zip(visits, results, strict=True):
                flags.update(result.flags)
                flags["planning style named"] += bool(result.planning and result.planning.style)
                ability = result.ability.estimate if result.ability else 0
                scores[visit.participant].append((ability, result.classic.solved_in_minimum))
        count = sum(map(len, scores.values()))
        shares = {flag: raised / count for flag, raised in flags.items()}
        flagged.append(Flagged(sample=sample, visits=count, shares=shares))
        twice = np.array([each[:2] for each in scores.values() if len(each) > 1])
        if len(twice) >= MIN_PEOPLE and folds[0].protocol.scale:
            retests.append(_retest(sample, twice, np.random.default_rng(seed)))
    return retests, flagged


def _retest(sample: str, scores: Floats, rng: np.random.Generator) -> Retest:
    """`scores` is [people, visit, (ability, classic)]."""

    def both(some: Floats) -> list[float]:
        return [correlation(*measure) for measure in some.T]

    again = np.array([both(rng.choice(scores, len(scores))) for _ in range(_RESAMPLES)])
    ability, classic = both(scores)
    low, high = np.quantile(again[:, 0] - again[:, 1], [0.05, 0.95])
    return Retest(
        sample=sample, people=len(scores), ability=ability, classic=classic, difference=(low, high)
    )
