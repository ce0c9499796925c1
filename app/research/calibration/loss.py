"""The measure of fit: each move up to the first error is scored as an error or not."""

from app.models.family import Reach, Trails
from app.protocols.schema import Protocol

UP_TO_ERROR = Reach(past_error=False)


def loss(protocol: Protocol, people: Trails, given: Trails | None = None) -> float:
    """Return the loss in nats over everyone's trails, once their `given` trails are known."""
    scored = [[UP_TO_ERROR.of(protocol.space, trail) for trail in theirs] for theirs in people]
    if given is None:
        return -protocol.inference.log_evidence(scored)
    both = [[*first, *then] for first, then in zip(given, scored, strict=True)]
    return protocol.inference.log_evidence(given) - protocol.inference.log_evidence(both)
