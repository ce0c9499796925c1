"""What a report is made of. The page and the PDF each lay out these blocks, and add no content."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from app.puzzles.space import Board
from app.reports.figures.drawing import Figure
from app.reports.figures.maps import KnowledgeMap

Pair = tuple[str, str]


class Block:
    @property
    def kind(self) -> str:
        """The name under which a template finds its layout."""
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Paragraph(Block):
    text: str


@dataclass(frozen=True)
class Remark(Block):
    """Small print that explains the block before it."""

    text: str


@dataclass(frozen=True)
class Typed(Block):
    """Text as a user typed it, in its own lines and direction."""

    text: str


@dataclass(frozen=True)
class Conclusion(Block):
    """Paragraphs that stay true when they are pasted into a letter without the rest."""

    paragraphs: Sequence[str]


@dataclass(frozen=True)
class Terms(Block):
    """Short titles, each with what it means."""

    entries: Sequence[Pair]
    warning: bool = False


@dataclass(frozen=True)
class ReportTable(Block):
    """The first cell of a row names it."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Chart:
    title: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Charts(Block):
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Card:
    start: Board
    goal: Board
    caption: str
    tried: bool


@dataclass(frozen=True)
class Cards(Block):
    cards: Sequence[Card]


@dataclass(frozen=True)
class Map(Block):
    map: KnowledgeMap


@dataclass(frozen=True)
class TrailBoard:
    board: Board
    caption: str
    first_error: bool = False


@dataclass(frozen=True)
class Strip(Block):
    """One trail as a row of boards."""

    title: str
    outcome: str
    details: str
    goal: Board
    steps: Sequence[TrailBoard]
    replay: str
    """JSON for the page's player: see `trails.frames`."""


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Notice:
    title: str
    text: str
    tone: Literal["warning", "danger"] = "warning"
    reason: str | None = None
    """In the examiner's own words."""


@dataclass(frozen=True)
class Report:
    title: str
    clinic: str
    patient: str
    reference: str
    """With `patient` on every sheet, so that a loose one can be filed again."""
    notices: Sequence[Notice]
    facts: Sequence[Pair]
    summary: Sequence[Section]
    """Page one, which stands alone."""
    details: Sequence[Section]
    """Page two."""
    appendix: Sequence[Section] = ()
    language: str = "en"
    sign_off: Sequence[str] = ()
    """The last lines of page one, which say who signed it."""

    @property
    def conclusion(self) -> list[str]:
        """These paragraphs can stand in a letter or a hospital record without the rest."""
        blocks = (block for section in self.summary for block in section.blocks)
        return [text for each in blocks if isinstance(each, Conclusion) for text in each.paragraphs]
