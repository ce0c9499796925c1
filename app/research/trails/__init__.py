"""Recorded trails, from our own format or another program's log, told apart by their columns."""

from app.errors import InvalidInput
from app.puzzles.space import ProblemSpace
from app.puzzles.towers import LONDON, Tower
from app.research.trails import expfactory, own, pebl
from app.research.trails.visits import Pending, Visit, visits_of
from app.sheets.reading import read_sheet

__all__ = ["Pending", "Visit", "pending_visits", "read_visits"]


def read_visits(data: bytes, space: ProblemSpace = LONDON) -> list[Visit]:
    """Every visit in a CSV or xlsx file, or an error that names a faulty row."""
    return [play() for play in pending_visits(data, space)]


def pending_visits(data: bytes, space: ProblemSpace) -> list[Pending]:
    readers = {own.PEGS if isinstance(space, Tower) else own.STATES: own.entries}
    if space is LONDON:
        readers |= {expfactory.LAYOUT: expfactory.entries, pebl.LAYOUT: pebl.entries}
    sheet = read_sheet(data, *readers)
    visits = visits_of(readers[sheet.layout](sheet.rows), space)
    if not visits:
        raise InvalidInput("The file has a header but no trails.")
    return visits
