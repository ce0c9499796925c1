"""A file of scores from another test, with which a validation correlates the ability."""

from math import isfinite

from app.errors import InvalidInput
from app.sheets.decimals import decimal_column
from app.sheets.reading import Layout, column_name, read_sheet

_NAME = "a criterion file"


def read_criterion(data: bytes) -> dict[str, float]:
    """Return the score of each participant who has one."""
    others = read_sheet(data, Layout(_NAME, ("participant",))).ignored
    if len(others) != 1:
        raise InvalidInput("A criterion file needs two columns: participant, and a score.")
    column = column_name(others[0])
    rows = list(read_sheet(data, Layout(_NAME, ("participant", column))).rows)
    scores: dict[str, float] = {}
    for row, score in zip(rows, decimal_column(rows, column), strict=True):
        if isfinite(score) and scores.setdefault(row.cells["participant"], score) != score:
            raise row.error("an earlier row gives this participant another score.")
    return scores
