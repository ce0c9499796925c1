"""Moving the server's clock."""

from datetime import datetime, timedelta

from app.clinic.store import columns


class Clock:
    """The clock runs on from wherever it is put. Jobs in other processes keep the real time."""

    def __init__(self, monkeypatch):
        self.shift = timedelta()
        clock = self

        class Shifted(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) + clock.shift

        monkeypatch.setattr(columns, "datetime", Shifted)

    def advance(self, **duration):
        self.shift += timedelta(**duration)

    def set(self, moment):
        self.shift += moment - columns.now()
