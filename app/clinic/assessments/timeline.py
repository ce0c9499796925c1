"""When an assessment was played and on what: its sittings, pauses and devices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from app.assessment.events import (
    Completed,
    DeviceEvent,
    DeviceJoined,
    Event,
    Gap,
    Given,
    Pause,
    Resume,
    Stop,
    TrialEnded,
)
from app.clinic.assessments.reading import LogEntry
from app.clinic.assessments.records import Record

LONGEST_BREAK = timedelta(minutes=30)
"""After a longer time without play, the next move begins a new sitting."""


class DeviceUse(NamedTuple):
    """A kind of device, and how it was given the assessment."""

    given: Given
    device: str | None


@dataclass
class Sitting:
    """A stretch of play without a long break, and the devices that it was played on."""

    began: datetime
    ended: datetime
    devices: list[DeviceUse] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return (self.ended - self.began).total_seconds()


@dataclass
class Timeline:
    """The sittings and pauses of an assessment. It has no sitting until the patient has played."""

    sittings: list[Sitting] = field(default_factory=list)
    pauses: list[float] = field(default_factory=list)
    """These are the lengths of the examiner's pauses that have ended, in seconds."""
    paused: bool = False

    @property
    def seconds(self) -> float:
        """This leaves out the time between sittings."""
        return sum(sitting.seconds for sitting in self.sittings)

    @property
    def devices(self) -> list[DeviceUse]:
        return list(dict.fromkeys(use for sitting in self.sittings for use in sitting.devices))


def timeline_of(log: Sequence[LogEntry], record: Record) -> Timeline:
    """Read the timeline from a log. Whatever arrived after the assessment's end is left out."""
    timeline, paused_at = Timeline(), None
    # Release 1.0.0 logged no devices, and kept only the latest on the record.
    device = DeviceUse(record.given, record.device) if record.given else None
    if any(isinstance(entry.event, DeviceJoined) for entry in log):
        device = None
    for at, event in _never_going_back(log):
        ongoing = timeline.sittings and at - timeline.sittings[-1].ended <= LONGEST_BREAK
        if isinstance(event, DeviceJoined):
            device = DeviceUse(event.given, event.device)
        elif isinstance(event, DeviceEvent) and not isinstance(event, Gap):
            if not ongoing:
                timeline.sittings.append(Sitting(at, at))
            sitting = timeline.sittings[-1]
            sitting.ended = at
            if device and device not in sitting.devices:
                sitting.devices.append(device)
        elif isinstance(event, TrialEnded) and ongoing:
            timeline.sittings[-1].ended = at
        elif isinstance(event, Pause):
            paused_at = paused_at or at
        elif isinstance(event, Resume | Stop | Completed) and paused_at:
            timeline.pauses.append((at - paused_at).total_seconds())
            paused_at = None
        if isinstance(event, Stop | Completed):
            break
    timeline.paused = paused_at is not None
    return timeline


def _never_going_back(log: Sequence[LogEntry]) -> Iterator[tuple[datetime, Event]]:
    """If the server's clock was set back, move all later times forward by as much."""
    shift, latest = timedelta(), None
    for entry in log:
        if latest and entry.at + shift < latest:
            shift = latest - entry.at
        latest = entry.at + shift
        yield latest, entry.event
