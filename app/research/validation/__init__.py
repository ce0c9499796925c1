"""How well a protocol's model does on people outside the fit, and on simulated people."""

from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from app.errors import InvalidInput
from app.models.family import Progress
from app.protocols.schema import Protocol
from app.research.validation.folds import Samples, fitted_folds
from app.research.validation.prediction import Prediction, prediction
from app.research.validation.recorded import Flagged, Replay, Retest, replay, retests_and_flags
from app.research.validation.simulated import SIMULATIONS, Simulated, simulated
from app.research.validation.variants import REFITS, Variant, variants


class Validation(BaseModel):
    protocol: str
    version: str
    sample: str
    prediction: Prediction
    retests: list[Retest]
    flagged: list[Flagged]
    replay: Replay | None
    simulated: Simulated | None
    variants: list[Variant]


def stages(protocol: Protocol, folds: int, compare: bool) -> int:
    """How often `validate` calls `progress`."""
    return folds * (1 + REFITS * compare) + SIMULATIONS * (protocol.model.prior == "ability")


def validate(
    protocol: Protocol,
    samples: Samples,
    folds: int = 5,
    people: int = 2000,
    seed: int = 1,
    compare: bool = False,
    progress: Progress = None,
) -> Validation:
    """Real people are scored with refits that leave them out; simulations use `protocol` itself."""
    has_ability = protocol.model.prior == "ability"
    if compare and not has_ability:
        raise InvalidInput("variants are compared under the ability prior only")
    with threadpool_limits(1):
        fits = fitted_folds(protocol, samples, folds, seed, progress)
        retests, flagged = retests_and_flags(fits, seed)
        return Validation(
            protocol=protocol.name,
            version=protocol.version,
            sample=next(iter(samples)),
            prediction=prediction(fits),
            retests=retests,
            flagged=flagged,
            replay=replay(fits, seed) if has_ability else None,
            simulated=simulated(protocol, people, seed, progress) if has_ability else None,
            variants=variants(protocol, samples, fits, seed, progress) if compare else [],
        )
