"""Cross-validation by person: every visit is scored with a fit that never saw its participant."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from app.assessment.scoring import trails_of
from app.errors import InvalidInput
from app.models.family import MIN_PEOPLE, Progress, Trails
from app.models.planning import Planning
from app.protocols.schema import Protocol
from app.research.calibration import calibrate
from app.research.trails import Visit

Samples = Mapping[str, Sequence[Visit]]
"""By name, the reference sample first."""


class Fold(NamedTuple):
    protocol: Protocol
    fitted_to: Samples
    held_out: Samples

    def reference(self, samples: Samples) -> Trails:
        return [trails_of(self.protocol, visit.trials) for visit in next(iter(samples.values()))]


def fitted_folds(
    base: Protocol,
    samples: Samples,
    count: int,
    seed: int,
    progress: Progress = None,
    planning: Planning | None = None,
    pooled: bool = True,
) -> list[Fold]:
    """Each is fitted afresh, since `base` may have been fitted to the people who are held out."""
    rng = np.random.default_rng(seed)
    usable = {
        name: [visit for visit in visits if trails_of(base, visit.trials)]
        for name, visits in samples.items()
    }
    place = {name: _dealt(name, visits, count, rng) for name, visits in usable.items()}
    folds = []
    for fold in range(count):
        fitted_to, held_out = (
            {
                name: [v for v in visits if (place[name][v.participant] == fold) == held]
                for name, visits in usable.items()
            }
            for held in (False, True)
        )
        (source, visits), *others = fitted_to.items()
        protocol = calibrate(
            base,
            visits,
            source=source,
            others=dict(others) if pooled else None,
            planning=planning,
            afresh=True,
        )
        folds.append(Fold(protocol, fitted_to, held_out))
        if progress:
            progress()
    return folds


def _dealt(
    name: str, visits: Sequence[Visit], count: int, rng: np.random.Generator
) -> dict[str, int]:
    participants = sorted({visit.participant for visit in visits})
    needed = -(-MIN_PEOPLE * count // (count - 1))
    if len(participants) < needed:
        raise InvalidInput(
            f"{count} folds need at least {needed} people who tried the protocol's problems, "
            f"and {name} has {len(participants)}."
        )
    return dict(
        zip(participants, (rng.permutation(len(participants)) % count).tolist(), strict=True)
    )
