"""A report as a PDF. The content reaches Typst as data, so no user's text is read as markup."""

import json
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, Literal

from app.languages import DEFAULT
from app.paths import TEMPLATES
from app.reports.document import Block, Report
from app.reports.figures.boards import board_in_words, board_svg
from app.reports.figures.drawing import Figure
from app.reports.figures.maps import self_contained
from app.reports.words import Words

if TYPE_CHECKING:
    from app.reports.formats.fonts import Typesetter

Paper = Literal["a4", "letter"]


def pdf_of(report: Report, paper: Paper = "a4") -> bytes:
    """The PDF is in the archival form PDF/A-2b."""
    # These are imported here, so that a process that makes no PDF does not pay for them.
    import typst

    from app.reports.formats.fonts import Typesetter

    texts: list[str] = []
    _as_data(report, texts.append, report.capacities)
    try:
        return _compile(report, paper, Typesetter(texts))
    except typst.TypstError:
        # Characters that print one by one can still fail side by side, in different fonts.
        return _compile(report, paper, Typesetter(texts, own_font_only=True))


def _compile(report: Report, paper: Paper, typesetter: "Typesetter") -> bytes:
    import typst

    from app.reports.formats.fonts import STANDARD

    words = Words(report.language)
    spelled_out = words.say(
        "A code such as [U+0F40] stands for a character that the server's fonts lack. The report "
        "on screen has the text as it was typed."
    )
    content = _as_data(report, typesetter.printable, report.capacities) | {
        "paper": {"a4": "a4", "letter": "us-letter"}[paper],
        "labels": {
            "start": words.say("Start"),
            "goal": words.say("Goal"),
            "appendix": words.say("Appendix"),
            "page": words.say("Page {page} of {pages}", page="{page}", pages="{pages}"),
            "translated": None if words.language == DEFAULT else words.say("Model-translated"),
            "footnote": spelled_out if typesetter.spells_out else None,
        },
        "boards": {
            board: {
                "svg": board_svg(report.capacities, board, ""),
                "description": board_in_words(board, words),
            }
            for board in report.boards
        },
    }
    return typst.compile(
        TEMPLATES / "report" / "report.typ",
        font_paths=typesetter.fonts,
        sys_inputs={"report": json.dumps(content)},
        pdf_standards=[STANDARD],
    )


def _as_data(
    value: Any, printable: Callable[[str], str | None], capacities: tuple[int, ...]
) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, Figure):
        return {"svg": self_contained(capacities, value.svg), "description": value.description}
    if isinstance(value, list | tuple):
        return [_as_data(item, printable, capacities) for item in value]
    if is_dataclass(value):
        data = {
            f.name: _as_data(getattr(value, f.name), printable, capacities) for f in fields(value)
        }
        return data | {"kind": value.kind} if isinstance(value, Block) else data
    return value
