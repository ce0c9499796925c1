"""How well a protocol does on people outside its fit, on simulated people and on scripted ones."""

from collections.abc import Mapping

from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from app.errors import InvalidInput
from app.models.family import Progress
from app.protocols.schema import Protocol
from app.research.calibration.recordings import Samples
from app.research.validation.agreement import Agreement, Retest, agreement, retest
from app.research.validation.folds import can_be_folded, fitted_folds
from app.research.validation.prediction import Prediction, prediction
from app.research.validation.recorded import Replay, SampleStanding, replay, standing
from app.research.validation.scripted import SCRIPTS, ScriptResult, scripted
from app.research.validation.simulated import SIMULATIONS, Simulated, simulated
from app.research.validation.variants import REFITS, Variant, variants

# The people are split into two halves this many times, for the reliability across fits.
_HALVINGS = 3
_PEOPLE_PER_SCRIPTED_VISIT = 10


class Validation(BaseModel):
    """The parts that speak of an ability stay empty for a protocol that has no such scale."""

    protocol: str
    version: str
    predictions: list[Prediction]
    """There is a prediction for each sample of the reference."""
    standings: list[SampleStanding]
    """The whole reference comes first."""
    agreements: list[Agreement] = []
    retests: list[Retest] = []
    replay: Replay | None = None
    simulated: Simulated | None = None
    scripted: list[ScriptResult] = []
    variants: list[Variant] = []


def stages(protocol: Protocol, folds: int, compare: bool) -> int:
    """Return how often `validate` calls `progress`, at most."""
    with_scale = 2 * _HALVINGS + SIMULATIONS + SCRIPTS
    return folds * (1 + REFITS * compare) + with_scale * bool(protocol.scale)


def validate(
    protocol: Protocol,
    references: Samples,
    others: Samples,
    *,
    criterion: Mapping[str, float] | None = None,
    folds: int = 5,
    people: int = 2000,
    seed: int = 1,
    compare: bool = False,
    progress: Progress = None,
) -> Validation:
    """Real people are scored with refits that leave them out. Simulations use `protocol` itself.

    `criterion` gives some participants' scores on a measure from outside the test.
    """
    if (compare or criterion) and not protocol.scale:
        raise InvalidInput("variants and a criterion are compared under the ability prior only")
    samples = {**references, **others}
    with threadpool_limits(1):
        fits = fitted_folds(protocol, references, others, folds, seed, progress)
        groups = {"the reference": list(references)} if len(references) > 1 else {}
        groups |= {name: [name] for name in samples}
        found = Validation(
            protocol=protocol.name,
            version=protocol.version,
            predictions=[prediction(fits, name) for name in references],
            standings=[standing(fits, *group) for group in groups.items()],
        )
        if not protocol.scale:
            return found
        agreements = (agreement(fits, name, criterion or {}, seed) for name in references)
        found.agreements = [each for each in agreements if each]
        found.retests = [each for name in samples if (each := retest(fits, name, seed))]
        found.replay = replay(fits, list(references), seed)
        halves = []
        if all(can_be_folded(visits, 2) for visits in samples.values()):
            for halving in range(_HALVINGS):
                one, other = fitted_folds(protocol, references, others, 2, seed + halving, progress)
                halves.append((one.protocol, other.protocol))
        found.simulated = simulated(protocol, halves, people, seed, progress)
        visits = max(people // _PEOPLE_PER_SCRIPTED_VISIT, 2)
        found.scripted = scripted(protocol, visits, seed, progress)
        if compare:
            found.variants = variants(protocol, references, others, fits, seed, progress)
        return found
