"""Tables written as CSV or xlsx, in pieces so that memory stays flat.

Text stays text: no spreadsheet runs a cell as a formula or takes a code for a number.
"""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Literal, NamedTuple

from app.errors import TooLarge
from app.sheets.reading import needs_apostrophe

Cell = str | int | float | None
Format = Literal["xlsx", "csv", "csv-semicolon"]

XLSX_ROWS = 1_048_576
XLSX_CELL_CHARACTERS = 32_767
_PIECE = 1 << 18


class Tab(NamedTuple):
    """One table of a workbook. Without `widths`, each column is as wide as its heading."""

    name: str
    header: Sequence[str]
    widths: Sequence[int] = ()


def write_table(tab: Tab, rows: Iterable[Sequence[Cell]], format: Format) -> Iterator[bytes]:
    """Writes a file that holds one table."""
    if format == "xlsx":
        return write_workbook([tab], ((tab.name, [row]) for row in rows))
    return _csv(chain([tab.header], rows), semicolons=format == "csv-semicolon")


def write_workbook(
    tabs: Sequence[Tab], batches: Iterable[tuple[str, Sequence[Sequence[Cell]]]]
) -> Iterator[bytes]:
    """Writes an xlsx file. A batch names a tab and holds rows that must stay on one worksheet."""
    from xlsxwriter import Workbook

    # Rows go to disk as they come, into a folder that only this system account can enter.
    with tempfile.TemporaryDirectory(prefix="towerpath-") as folder:
        path = Path(folder, "book.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        writers = {tab.name: _TabWriter(book, tab) for tab in tabs}
        for name, rows in batches:
            writers[name].extend(rows)
        book.close()
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_PIECE), b"")


def _csv(rows: Iterable[Sequence[Cell]], semicolons: bool) -> Iterator[bytes]:
    def text(cell: Cell) -> Cell:
        if isinstance(cell, str):
            return f"'{cell}" if needs_apostrophe(cell) else cell
        return str(cell).replace(".", ",") if semicolons and isinstance(cell, float) else cell

    buffer = io.StringIO()
    buffer.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
    writer = csv.writer(buffer, delimiter=";" if semicolons else ",")
    for row in rows:
        writer.writerow(map(text, row))
        if buffer.tell() > _PIECE:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


class _TabWriter:
    """Writes one table, and goes on in a further worksheet when one is full."""

    def __init__(self, book: Any, tab: Tab) -> None:
        self._book, self._tab = book, tab
        self._text = book.add_format({"num_format": "@"})
        self._parts = 0
        self._begin()

    def _begin(self) -> None:
        name, header, widths = self._tab
        self._parts += 1
        self._sheet = self._book.add_worksheet(f"{name} {self._parts}" if self._parts > 1 else name)
        self._sheet.freeze_panes(1, 1)
        for place, width in enumerate(widths or [max(len(text) + 3, 11) for text in header]):
            self._sheet.set_column(place, place, width)
        bold = self._book.add_format({"bold": True})
        for place, heading in enumerate(header):
            self._sheet.write_string(0, place, heading, bold)
        self._row = 1

    def extend(self, rows: Sequence[Sequence[Cell]]) -> None:
        if self._row + len(rows) > XLSX_ROWS:
            self._begin()
        for number, row in enumerate(rows, self._row):
            for place, cell in enumerate(row):
                if not isinstance(cell, str):
                    if cell is not None:
                        self._sheet.write_number(number, place, cell)
                elif len(cell) > XLSX_CELL_CHARACTERS:
                    raise TooLarge(f"A {self._tab.header[place]} is too long for xlsx. Choose CSV.")
                elif cell:
                    self._sheet.write_string(number, place, cell, self._text)
        self._row += len(rows)
