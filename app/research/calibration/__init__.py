"""Fitting a protocol's parameters to recorded trails."""

from collections.abc import Mapping, Sequence

import numpy as np
from pydantic import ValidationError
from threadpoolctl import threadpool_limits

from app.assessment.findings import median_move_ms
from app.assessment.scoring import trails_of
from app.assessment.trials import first_attempts
from app.errors import InvalidInput, describe
from app.models.families import FAMILIES
from app.models.family import MIN_PEOPLE, FitRequest, Progress, Trails
from app.models.planning import Planning
from app.protocols.parts import MAX_SAMPLES, Calibration, Sample
from app.protocols.schema import Protocol
from app.research.calibration.loss import loss
from app.research.trails import Visit


def calibrate(
    base: Protocol,
    visits: Sequence[Visit],
    *,
    name: str | None = None,
    source: str = "trails",
    population: str = "people",
    credit: str | None = None,
    others: Mapping[str, Sequence[Visit]] | None = None,
    prior: str | None = None,
    planning: Planning | None = None,
    afresh: bool = False,
    progress: Progress = None,
) -> Protocol:
    """`base` with parameters fitted to `visits`, who become its reference sample.

    If `base` was itself calibrated, the parameters are shrunk towards its own, unless `afresh`.
    `others` were tested under other conditions: they inform the curves, but not the scale.
    """
    prior, planning = prior or base.model.prior, planning or base.model.planning
    if prior not in FAMILIES:
        raise InvalidInput(f"the prior must be one of {', '.join(FAMILIES)}")
    if len(others or ()) > MAX_SAMPLES:
        raise InvalidInput(f"there may be at most {MAX_SAMPLES} other samples")
    rules = {} if prior == base.model.prior else _rules_for(prior, base)
    earlier = None if afresh or prior != base.model.prior else base.calibration
    named = [(source, visits), *(others or {}).items()]
    samples, people = zip(*(_sample(base, *each) for each in named), strict=True)
    request = FitRequest(
        base.domain, base.reach, planning, people, base.model if earlier else None, progress
    )
    # Threads only slow down matrices this small.
    with threadpool_limits(1):
        model, populations = FAMILIES[prior].fit(request)
    if populations:
        samples = tuple(
            sample.model_copy(update={"mean": round(mean, 2), "deviation": round(deviation, 2)})
            for sample, (mean, deviation) in zip(
                samples, np.array(populations).tolist(), strict=True
            )
        )
    paces = (median_move_ms(first_attempts(v.trials)) for _, each in named for v in each)
    # One visit that was clicked through must not switch the flag for implausible speed off.
    fastest = (earlier and earlier.fastest_move_ms) or min(filter(None, paces), default=None)
    inherited = f"Shrunk towards {base.name}. {earlier.credit}" if earlier else ""
    try:
        fitted = base.changed(name=name or base.name, model=model, **rules)
        record = Calibration(
            population=f"{samples[0].people:,} {population}",
            credit=inherited.strip()[:2000] if credit is None else credit,
            reference=samples[0],
            others=samples[1:],
            loss_per_trail=round(loss(fitted, people[0]) / samples[0].trails, 4),
            started_from=base.version if earlier else None,
            fastest_move_ms=None if fastest is None else max(int(fastest), 0),
        )
        return fitted.changed(calibration=record, **_wording(base, name, prior))
    except ValidationError as error:
        raise InvalidInput(describe(error.errors())) from error


def _sample(base: Protocol, name: str, visits: Sequence[Visit]) -> tuple[Sample, Trails]:
    usable = [(v.participant, trails) for v in visits if (trails := trails_of(base, v.trials))]
    count = len({participant for participant, _ in usable})
    if count < MIN_PEOPLE:
        raise InvalidInput(
            f"A calibration needs at least {MIN_PEOPLE} people who tried problems of {base.name}, "
            f"and found {count} in {name}."
        )
    people = [trails for _, trails in usable]
    return Sample(name=name, people=count, trails=sum(map(len, people))), people


def _rules_for(prior: str, base: Protocol) -> dict[str, object]:
    """The rules of `base` without those that only its old prior has."""
    return {
        "select": "fixed" if base.select == "fixed" else FAMILIES[prior].selections[0],
        "pacing": None,
        "stop": base.stop.model_dump(include={"expected_mistakes", "min_problems", "max_problems"}),
    }


def _wording(base: Protocol, name: str | None, prior: str) -> dict[str, str]:
    """Two protocols need two titles. A draft's description, or another prior's, is now wrong."""
    renamed = name not in (None, base.name) and base.title
    return {
        "title": f"{base.title[:1900]} ({name})" if renamed else base.title,
        "description": "" if base.is_draft or prior != base.model.prior else base.description,
    }
