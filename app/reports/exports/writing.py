"""Tables as CSV or xlsx, and results as JSON, in pieces so that memory stays flat."""

import csv
import io
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, Literal

from app.assessment.result import Result
from app.errors import TooLarge
from app.reports.exports.tables import (
    DICTIONARY_HEADER,
    Case,
    Cell,
    ExportTable,
    TableName,
    dictionary,
)
from app.sheets.reading import needs_apostrophe

Format = Literal["xlsx", "csv", "csv-semicolon"]

XLSX_ROWS = 1_048_576
XLSX_CELL_CHARACTERS = 32_767
_PIECE = 1 << 18


def write(
    tables: list[ExportTable], cases: Iterable[Case], format: Format, only: TableName | None = None
) -> Iterator[bytes]:
    """A workbook has every table unless `only` names one. CSV has that one, or the results."""
    chosen = [table for table in tables if only in (None, table.name)]
    if format == "xlsx":
        return _xlsx(chosen, cases if chosen else (), dictionary(chosen or tables))
    rows: Iterable[list[Cell]] = [list(DICTIONARY_HEADER), *dictionary(tables)]
    if chosen:
        rows = chain([_header(chosen[0])], chain.from_iterable(map(chosen[0].rows, cases)))
    return _csv(rows, semicolons=format == "csv-semicolon")


def json_list(results: Iterable[Result]) -> Iterator[bytes]:
    """One result a line."""
    before = b"["
    for result in results:
        yield before + result.model_dump_json().encode()
        before = b",\n"
    yield b"[]\n" if before == b"[" else b"]\n"


def _header(table: ExportTable) -> list[Cell]:
    return [column.name for column in table.columns]


def _csv(rows: Iterable[list[Cell]], semicolons: bool) -> Iterator[bytes]:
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


def _xlsx(
    tables: list[ExportTable], cases: Iterable[Case], meanings: list[list[Cell]]
) -> Iterator[bytes]:
    from xlsxwriter import Workbook

    # Rows go to disk as they come, into a folder that only this system account can enter.
    with tempfile.TemporaryDirectory(prefix="towerpath-") as folder:
        path = Path(folder, "book.xlsx")
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheets = [_Sheet(book, table.name, _header(table)) for table in tables]
        about = _Sheet(book, "dictionary", list(DICTIONARY_HEADER), widths=(24, 22, 110))
        about.extend(meanings)
        for case in cases:
            for table, sheet in zip(tables, sheets, strict=True):
                sheet.extend(list(table.rows(case)))
        book.close()
        with path.open("rb") as file:
            yield from iter(lambda: file.read(_PIECE), b"")


class _Sheet:
    """A table that goes on in a further worksheet when one is full, never splitting a visit."""

    def __init__(
        self, book: Any, name: str, header: list[Cell], widths: tuple[int, ...] = ()
    ) -> None:
        self._book, self._name, self._header = book, name, header
        self._widths = widths or tuple(max(len(str(heading)) + 3, 11) for heading in header)
        self._text = book.add_format({"num_format": "@"})
        self._parts = 0
        self._begin()

    def _begin(self) -> None:
        self._parts += 1
        title = self._name if self._parts == 1 else f"{self._name} {self._parts}"
        self._sheet, self._row = self._book.add_worksheet(title), 1
        self._sheet.freeze_panes(1, 1)
        for place, width in enumerate(self._widths):
            self._sheet.set_column(place, place, width)
        self._sheet.write_row(0, 0, self._header, self._book.add_format({"bold": True}))

    def extend(self, rows: list[list[Cell]]) -> None:
        if self._row + len(rows) > XLSX_ROWS:
            self._begin()
        for number, row in enumerate(rows, self._row):
            for place, cell in enumerate(row):
                if not isinstance(cell, str):
                    if cell is not None:
                        self._sheet.write_number(number, place, cell)
                elif len(cell) > XLSX_CELL_CHARACTERS:
                    raise TooLarge(f"A {self._header[place]} is too long for xlsx. Choose CSV.")
                elif cell:
                    self._sheet.write_string(number, place, cell, self._text)
        self._row += len(rows)
