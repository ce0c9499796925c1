"""The new reading of a test that was given under a superseded model family.

Such a test still chooses its problems, ends and stores its result by its own protocol. But whatever
a person reads about it comes from the default protocol's model, applied to the same log.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from pydantic import Field

from app.assessment.events import Event
from app.assessment.result import Flag, Result
from app.assessment.scoring import result_of
from app.protocols import library
from app.protocols.schema import Protocol


class StoredResult(Result):
    """The result as it was stored, with its new reading if it is superseded."""

    flags: list[Flag | Literal["voided"]]  # type: ignore[assignment]
    new_reading: Result | None = Field(
        default=None,
        description="This is the result of the same moves under today's model. Use it if given.",
    )


def is_read_anew(protocol: Protocol) -> bool:
    return protocol.model.superseded and protocol.playable


def reader_of(protocol: Protocol) -> Protocol:
    """Return the protocol that reads this one's tests: itself, or its rules with today's model."""
    return _with_todays_model(protocol.text) if is_read_anew(protocol) else protocol


def reading_of(protocol: Protocol, events: Sequence[Event]) -> Result:
    """Return the result that pages, reports, comparisons and exports lead with."""
    result = result_of(reader_of(protocol), events)
    result.protocol.version, result.protocol.read_anew = protocol.version, is_read_anew(protocol)
    return result


@lru_cache(maxsize=8)
def _with_todays_model(text: str) -> Protocol:
    today = library.shipped(library.DEFAULT)
    return library.parse(text).changed(
        problems=today.problems, model=today.model, calibration=today.calibration
    )
