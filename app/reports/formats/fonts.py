"""Which fonts a PDF needs, and what to print where no font has a character.

The report is set in the typeface that Typst itself carries, so its layout is the same on every
machine. Other scripts come from the system's fonts. Typst refuses to write PDF/A with a missing
glyph, so trying a text out tells whether it can be printed, and a box can never reach the paper.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Final

import typst

STANDARD: Final = "a-2b"

_MOST_TRIES = 200
"""After this many tries, the characters that are still in doubt are spelled out."""
_TRIAL = (
    b'#set text(font: "Libertinus Serif", fallback: sys.inputs.fallback == "1"); #sys.inputs.text'
)
_CATCH_ALL = b"LastResort"
"""This font of some systems has a box for every character."""
_SKIN_TONES = frozenset(map(chr, range(0x1F3FB, 0x1F400)))
_VOWEL_AM = "\u0e33\u0eb3"
"""Thai and Lao list these as letters, but shape them as marks."""


class Typesetter:
    """A typesetter is made for all the texts of one document."""

    def __init__(self, texts: Iterable[str], *, own_font_only: bool = False) -> None:
        unusual = (text for text in texts if not (text.isascii() and text.isprintable()))
        clusters = sorted({each for text in unusual for each in _clusters(_tidied(text))} - {"\n"})
        self._tries = 0
        self._uses_system = False
        if not (own_font_only or self._can_print(clusters)):
            self._uses_system = True
        self._missing = set(self._unprintable(clusters))

    @property
    def fonts(self) -> typst.Fonts:
        return _fonts(self._uses_system)

    @property
    def spells_out(self) -> bool:
        return bool(self._missing)

    def printable(self, text: str) -> str:
        """Return the text with code points in place of the characters that no font can draw."""
        if text.isascii() and text.isprintable():
            return text
        clusters = _clusters(_tidied(text))
        return "".join(_spelled_out(each) if each in self._missing else each for each in clusters)

    def _unprintable(self, clusters: list[str]) -> list[str]:
        if self._can_print(clusters):
            return []
        if len(clusters) == 1 or self._tries > _MOST_TRIES:
            return clusters
        half = len(clusters) // 2
        return self._unprintable(clusters[:half]) + self._unprintable(clusters[half:])

    def _can_print(self, clusters: list[str]) -> bool:
        text = " ".join(clusters)
        if all(map(_is_western, text)):
            return True
        self._tries += 1
        inputs = {"text": text, "fallback": str(int(self._uses_system))}
        try:
            pdf = typst.compile(
                _TRIAL, font_paths=self.fonts, sys_inputs=inputs, pdf_standards=[STANDARD]
            )
        except typst.TypstError:
            return False
        return _CATCH_ALL not in pdf


def _is_western(character: str) -> bool:
    """Most reports hold only these characters, which Typst's own typeface is known to have."""
    return " " <= character <= "~" or "\xa0" <= character <= "ž" or character in "–−’“”„…\u202f"


def _tidied(text: str) -> str:
    return "\n".join(unicodedata.normalize("NFC", text).replace("\t", " ").splitlines())


def _clusters(text: str) -> Iterator[str]:
    """A cluster is a letter with its accents and vowel signs, which must come from one font."""
    cluster = ""
    for character in text:
        if cluster and (cluster == "\n" or not _attaches(character)):
            yield cluster
            cluster = ""
        cluster += character
    if cluster:
        yield cluster


def _attaches(character: str) -> bool:
    mark = unicodedata.category(character) in ("Mn", "Mc", "Me", "Cf")
    return mark or character in _VOWEL_AM or character in _SKIN_TONES


def _spelled_out(cluster: str) -> str:
    return "".join(each if _is_western(each) else f"[U+{ord(each):04X}]" for each in cluster)


@cache
def _fonts(with_system: bool) -> typst.Fonts:
    return typst.Fonts(include_system_fonts=with_system)
