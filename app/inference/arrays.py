"""Names for NumPy arrays, and the few functions of them that every model needs."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Logits are kept within this, so that every log is finite whatever a protocol file holds.
_MOST_LOGIT = 25.0


def logistic(logits: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-np.clip(logits, -_MOST_LOGIT, _MOST_LOGIT)))
    return chances


def logit(chances: Floats | float) -> Floats:
    kept = np.clip(chances, np.exp(-_MOST_LOGIT), 1 - np.exp(-_MOST_LOGIT))
    logits: Floats = np.log(kept / (1 - kept))
    return logits


def weights_of(logs: Floats) -> tuple[Floats, Floats]:
    """Log weights as shares that sum to one over the last axis, and the log of their total."""
    peak = logs.max(axis=-1, keepdims=True)
    weights = np.exp(logs - peak)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (peak + np.log(total))[..., 0]
