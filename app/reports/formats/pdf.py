"""A report as a PDF. The content reaches Typst as data, so no user's text is read as markup."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal

from app.paths import TEMPLATES
from app.puzzles.towers import LONDON
from app.reports.document import Block, Report
from app.reports.figures.boards import board_in_words, board_svg
from app.reports.figures.drawing import Figure
from app.reports.figures.maps import self_contained

if TYPE_CHECKING:
    from app.reports.formats.fonts import Typesetter

Paper = Literal["a4", "letter"]

SPELLED_OUT = (
    "A code such as [U+0F40] stands for a character that this document's fonts lack. "
    "The report on screen has the text as it was typed."
)

_EMPTY_DOCUMENTS = 9
# One at a time and in one thread, so that each reuses the memory of the last.
_press = ThreadPoolExecutor(1)


def pdf_of(report: Report, paper: Paper = "a4") -> bytes:
    # Imported here, since a worker that makes no PDF should not pay for it.
    from app.reports.formats.fonts import Typesetter

    typesetter = Typesetter()
    content = _as_data(report, typesetter) | {
        "paper": {"a4": "a4", "letter": "us-letter"}[paper],
        "footnote": SPELLED_OUT if typesetter.spelled_out else None,
        "boards": {
            board: {"svg": board_svg(board), "description": board_in_words(board)}
            for board in LONDON.successors
        },
    }
    return _press.submit(_compile, json.dumps(content), typesetter).result()


def _compile(content: str, typesetter: "Typesetter") -> bytes:
    import typst

    template, fonts = TEMPLATES / "report" / "report.typ", typesetter.fonts()
    pdf = typst.compile(template, font_paths=fonts, sys_inputs={"report": content})
    # Typst keeps all that its last ten documents used, 20 MB for each report, and has no call to
    # forget it. After these, only what the next report shares with this one stays.
    for _ in range(_EMPTY_DOCUMENTS):
        typst.compile(b"", font_paths=fonts, format="svg")
    return pdf


def _as_data(value: Any, typesetter: "Typesetter") -> Any:
    if isinstance(value, str):
        return typesetter.printable(value)
    if isinstance(value, Figure):
        return {"svg": self_contained(value.svg), "description": value.description}
    if isinstance(value, list | tuple):
        return [_as_data(item, typesetter) for item in value]
    if is_dataclass(value):
        data = {f.name: _as_data(getattr(value, f.name), typesetter) for f in fields(value)}
        return data | {"kind": value.kind} if isinstance(value, Block) else data
    return value
