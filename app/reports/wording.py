"""Numbers, dates and lists for the staff's pages and the terminal, which are in English."""

from app.reports.words import ENGLISH

NOT_AVAILABLE = "–"
INTERVAL = "90% interval"

signed = ENGLISH.signed
interval = ENGLISH.interval
percent = ENGLISH.percent
seconds = ENGLISH.seconds
duration = ENGLISH.duration
day = ENGLISH.day
listed = ENGLISH.listed


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
