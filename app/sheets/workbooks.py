"""The cells of an xlsx workbook as the text that its author sees."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import Any

import openpyxl

from app.errors import InvalidInput, TooLarge, TowerpathError

MAX_UNPACKED_BYTES = 400_000_000
MAX_COLUMNS = 500

# Its warnings are about styles and extensions that it would drop on saving, which we never do.
warnings.filterwarnings("ignore", module="openpyxl")


def worksheets(data: bytes) -> list[tuple[str, Iterator[tuple[int, list[str]]]]]:
    """The title and the lines of each visible sheet. Lines are streamed, empty ones included."""
    with _readable():
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise TooLarge(
                    f"The workbook unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it."
                )
        book = openpyxl.load_workbook(
            io.BytesIO(data), read_only=True, data_only=True, keep_links=False
        )
    return [(s.title, _lines(s)) for s in book.worksheets if s.sheet_state == "visible"]


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except TowerpathError:
        raise
    except Exception as error:  # A damaged workbook fails in the zip, XML or any other layer.
        raise InvalidInput("The workbook cannot be read. Save it again as xlsx or CSV.") from error


def _lines(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some writers state a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    with _readable():
        for number, cells in enumerate(sheet.iter_rows(), 1):
            if "".join(line := [_text(cell) for cell in cells[:MAX_COLUMNS]]).strip():
                yield number, line


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        # A code such as 00042 is often the number 42 in the format 00000.
        padded = re.fullmatch("0+", cell.number_format or "")
        return str(int(value)).zfill(len(padded[0]) if padded else 0)
    return str(value)
