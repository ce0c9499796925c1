"""The PDF's fonts. They come with the product, so a name prints the same on every machine.

Typst draws a box for a character that it has no glyph for. `Typesetter` never hands it one.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path

import typst
from fontTools.ttLib import TTFont

_ALPHABETS = Path(str(files("manimgx_fonts")))
_EAST_ASIAN = Path(str(files("noto_cjk_sans_jp_regular")))
"""Chinese, Japanese and Korean. At 16 MB, it is opened only for text that needs it."""

# Joiners, direction marks and variation selectors shape their neighbours and have no glyph.
_INVISIBLE = frozenset(
    map(chr, [*range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2066, 0x206A)])
) | frozenset(map(chr, [0xAD, 0x61C, 0x2060, *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)]))

_SKIN_TONES = frozenset(map(chr, range(0x1F3FB, 0x1F400)))
"""Of an emoji, which is printed in outline anyway."""
_VOWEL_AM = "\u0e33\u0eb3"
"""In Thai and Lao: listed as letters, and shaped as marks."""
_JOINER = "\u200d"


class Typesetter:
    """Sees every text of one document, and then knows which fonts that needs."""

    def __init__(self) -> None:
        self._folders = {_ALPHABETS}
        self.spelled_out = False

    def printable(self, text: str) -> str:
        """The text, with its code point in place of each character that no font can draw."""
        if text.isascii() and text.isprintable():
            return text
        lines = unicodedata.normalize("NFC", text).replace("\t", " ").splitlines()
        return "\n".join("".join(map(self._cluster, _clusters(line))) for line in lines)

    def fonts(self) -> typst.Fonts:
        return _book(tuple(sorted(self._folders)))

    def _cluster(self, cluster: str) -> str:
        base, attached = cluster[0], cluster[1:]
        # Typst shapes a mark with its letter. On anything else, it may land in the wrong font.
        shaped = not _attaches(base) and (base.isalpha() or not attached)
        if shaped and (font := _font_with(frozenset(cluster) - _INVISIBLE)):
            self._folders.add(font.parent)
            return cluster
        if attached:
            return self._cluster(base) + "".join(map(self._code, attached))
        return self._code(base)

    def _code(self, character: str) -> str:
        if character in _INVISIBLE or character in _SKIN_TONES:
            return ""
        self.spelled_out = True
        return f"[U+{ord(character):04X}]"


def _clusters(text: str) -> Iterator[str]:
    """Each letter with its accents and vowel signs, which must come from the same font."""
    cluster = ""
    for character in text:
        if cluster and not _attaches(character):
            # A joiner would pull a following emoji into this letter's font.
            emoji = unicodedata.category(character)[0] in "SP"
            yield cluster[0] + cluster[1:].replace(_JOINER, "") if emoji else cluster
            cluster = ""
        cluster += character
    if cluster:
        yield cluster


def _attaches(character: str) -> bool:
    mark = unicodedata.category(character)[0] == "M" or character in _VOWEL_AM
    return mark or character in _INVISIBLE or character in _SKIN_TONES


def _font_with(characters: frozenset[str]) -> Path | None:
    having = (font for font in _font_files() if all(c in _characters(font) for c in characters))
    return next(having, None)


@cache
def _font_files() -> list[Path]:
    upright = sorted(path for path in _ALPHABETS.glob("*.ttf") if "Italic" not in path.name)
    # The shortest name is the Latin, Greek and Cyrillic face, which most reports need alone.
    return [*sorted(upright, key=lambda path: len(path.name)), *_EAST_ASIAN.glob("*.otf")]


@cache
def _characters(path: Path) -> str:
    """As one text: sets of them would take 20 MB."""
    with TTFont(path, lazy=True) as font:
        return "".join(filter(_is_drawn, map(chr, font.getBestCmap())))


def _is_drawn(character: str) -> bool:
    """Not a control character, nor an enclosing mark, which only emoji use."""
    return unicodedata.category(character) not in ("Cc", "Me")


@cache
def _book(folders: tuple[Path, ...]) -> typst.Fonts:
    return typst.Fonts(False, False, [str(folder) for folder in folders])
