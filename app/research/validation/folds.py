"""Cross-validation by person: every visit is scored with a fit that never saw its participant."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.inference.arrays import Floats
from app.models.family import MIN_PEOPLE, Progress
from app.protocols.schema import Protocol
from app.research.calibration import refitted
from app.research.calibration.recordings import Recording, Samples, count_people


class Fold(NamedTuple):
    """One refit, with every sample divided into those it was fitted to and those left out."""

    protocol: Protocol
    fitted_to: Samples
    held_out: Samples


def fitted_folds(
    base: Protocol,
    references: Samples,
    others: Samples,
    count: int,
    seed: int,
    progress: Progress = None,
) -> list[Fold]:
    """Fit each fold afresh, since `base` may have been fitted to the people who are held out."""
    rng, samples = np.random.default_rng(seed), {**references, **others}
    place = {name: _dealt(name, visits, count, rng) for name, visits in samples.items()}
    folds = []
    for fold in range(count):
        fitted_to, held_out = (
            {
                name: [it for it in visits if (place[name][it.participant] == fold) == held]
                for name, visits in samples.items()
            }
            for held in (False, True)
        )
        own, rest = ({name: fitted_to[name] for name in some} for some in (references, others))
        folds.append(Fold(refitted(base, own, rest)[0], fitted_to, held_out))
        if progress:
            progress()
    return folds


def held_out(folds: Sequence[Fold], *names: str) -> Iterator[tuple[Protocol, list[Recording]]]:
    """Yield each refit with the visits of these samples that it never saw."""
    for fold in folds:
        yield fold.protocol, [visit for name in names for visit in fold.held_out[name]]


def can_be_folded(visits: Sequence[Recording], count: int) -> bool:
    return count_people(visits) >= _people_needed(count)


def correlation(first: Floats, second: Floats) -> float:
    """Return Pearson's r, or zero where either is constant, as a count can be after one problem."""
    return float(np.corrcoef(first, second)[0, 1]) if first.std() and second.std() else 0.0


def _people_needed(count: int) -> int:
    return -(-MIN_PEOPLE * count // (count - 1))


def _dealt(
    name: str, visits: Sequence[Recording], count: int, rng: np.random.Generator
) -> dict[str, int]:
    if not can_be_folded(visits, count):
        raise InvalidInput(
            f"{count} folds need at least {_people_needed(count)} people who tried the protocol's "
            f"problems, and {name} has {count_people(visits)}."
        )
    participants = sorted({visit.participant for visit in visits})
    places = rng.permutation(len(participants)) % count
    return dict(zip(participants, places.tolist(), strict=True))
