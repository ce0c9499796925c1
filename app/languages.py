"""The languages that Towerpath speaks, and their gettext catalogues.

A language is a folder under `app/locales`. It holds a `language.toml` with the language's name and
a catalogue for each domain, such as `patient.po` and `report.po`. English is the text in the code.
"""

import tomllib
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel import Locale, negotiate_locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

DEFAULT = "en"
CATALOGUES = Path(__file__).parent / "locales"

_DESCRIPTIONS = {DEFAULT: {"name": "English", "locale": "en_GB"}} | {
    file.parent.name: tomllib.loads(file.read_text(encoding="utf-8"))
    for file in sorted(CATALOGUES.glob("*/language.toml"))
}
LANGUAGES: dict[str, str] = {code: about["name"] for code, about in _DESCRIPTIONS.items()}
"""This maps each language's code to what its speakers call it."""


@cache
def translations(language: str, domain: str = "patient") -> NullTranslations:
    """A catalogue is compiled in memory, so that the .po files are the only copy."""
    file = CATALOGUES / language / f"{domain}.po"
    if language not in LANGUAGES or not file.exists():
        return NullTranslations()
    compiled = BytesIO()
    with file.open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))


@cache
def locale_of(language: str) -> Locale:
    """The locale says how a language writes numbers, dates and lists."""
    return Locale.parse(_DESCRIPTIONS[language]["locale"])


def preferred(accept_language: str) -> str:
    """The browser chooses the language of pages that are shown before an assessment is known."""
    asked = [
        part.split(";")[0].split("-")[0].strip().lower() for part in accept_language.split(",")
    ]
    return negotiate_locale(asked, LANGUAGES, aliases={}) or DEFAULT


def in_language(language: str, domain: str = "patient") -> dict[str, object]:
    """This template context gives `_()` and `ngettext()` in one language."""
    catalogue = translations(language, domain)
    return {"language": language, "_": catalogue.gettext, "ngettext": catalogue.ngettext}
