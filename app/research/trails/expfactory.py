"""Experiment Factory's click log: one row lifts a ball and the next one drops it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from app.errors import InvalidInput
from app.puzzles.towers import LONDON
from app.research.trails.entries import Heading, TrailRow, each_row, filled, required_count
from app.sheets.numbers import whole_number
from app.sheets.reading import Layout, Row, Sheet

TOWER = LONDON
LAYOUT = Layout(
    "an Experiment Factory log",
    ("worker_id", "problem_id", "trial_id", "mouse_click", "rt", "target", "current_position"),
    ("exp_stage", "finishtime", "time_elapsed"),
)
START = "GR/B/"
"""Every problem starts here, which the log leaves unsaid."""
TIME_RAN_OUT = -1
TIME_LIMIT_MS = 20_000
"""The task allows this long for each problem, which the log leaves unsaid too."""

_COLOURS = str.maketrans("123", "GRB", "0,")


@dataclass
class _Hand:
    """This is where one trial stands after the clicks read so far."""

    heading: Heading
    time_ms: int = 0
    lifted_from: int | None = None
    elapsed: int = 0


def entries(sheet: Sheet) -> Iterator[TrailRow]:
    sittings: dict[str, dict[str, str]] = {}
    hands: dict[tuple[str, str, int], _Hand] = {}

    def entry(row: Row) -> TrailRow | None:
        cells = row.cells
        practice = "practice" in (cells["exp_stage"].lower(), cells["problem_id"].lower())
        if practice or cells["trial_id"].lower() not in ("to_hand", "to_board"):
            return None
        worker = filled(row, "worker_id")
        visits = sittings.setdefault(worker, {})
        visit = visits.setdefault(cells["finishtime"], str(len(visits) + 1))
        key = (worker, visit, required_count(row, "problem_id") + 1)
        if key not in hands:
            hands[key] = _Hand(Heading(*key, 1, START, _board(cells["target"])))
        return _click(row, hands[key])

    return each_row(sheet.rows, entry)


def _click(row: Row, hand: _Hand) -> TrailRow | None:
    cells = row.cells
    elapsed = whole_number(cells["time_elapsed"], "time_elapsed", rounded=True) or hand.elapsed
    lifting = cells["trial_id"].lower() == "to_hand"
    # A clock that was set back shows as a negative rt, and is no sign of sorting.
    rt = whole_number(filled(row, "rt"), "rt", rounded=True) or 0
    if lifting != (hand.lifted_from is None) or (elapsed < hand.elapsed and rt >= 0):
        raise InvalidInput(
            "this click does not follow from the one before it in its trial. "
            "If rows were sorted or removed, use the log as it was written."
        )
    hand.elapsed = elapsed
    peg = _peg(cells["mouse_click"])
    source, hand.lifted_from = hand.lifted_from, peg if lifting else None
    if source == TIME_RAN_OUT:
        return None
    if peg == TIME_RAN_OUT:
        return TrailRow(row.number, hand.heading, TIME_LIMIT_MS)
    hand.time_ms += max(rt, 0)
    if source is None:
        return None
    board = _board(cells["current_position"])
    return TrailRow(row.number, hand.heading, hand.time_ms, (source, peg), board)


def _peg(click: str) -> int:
    if found := re.fullmatch(r"(?:tol_peg_)?([123]|-1)(?:[.,]0+)?", click.lower()):
        return int(found[1])
    raise InvalidInput(f"mouse_click is {click[:40]!r}, which names no peg.")


@lru_cache(maxsize=1024)
def _board(text: str) -> str:
    pegs = re.fullmatch(r"\[\[([\d,]*)],\[([\d,]*)],\[([\d,]*)]]", text.replace(" ", ""))
    if not pegs:
        raise InvalidInput(f"{text[:40]!r} is not a board such as [[1, 2, 0], [3, 0], [0]].")
    return "/".join(pegs.groups()).translate(_COLOURS)
