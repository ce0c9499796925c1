"""The languages of the patient's screens, and their gettext catalogues."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

from babel import negotiate_locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

DEFAULT = "en"
LANGUAGES = {
    "en": "English",
    "it": "Italiano",
    "de": "Deutsch",
    "es": "Español",
    "fr": "Français",
    "pt": "Português",
}
CATALOGUES = Path(__file__).parent / "locales"


@cache
def translations(language: str) -> NullTranslations:
    """Compiled in memory, so that the .po files are the only copy."""
    if language == DEFAULT or language not in LANGUAGES:
        return NullTranslations()
    compiled = BytesIO()
    with (CATALOGUES / language / "patient.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))


def preferred(accept_language: str) -> str:
    """The browser's choice, for pages shown before an assessment is known."""
    asked = [
        part.split(";")[0].split("-")[0].strip().lower() for part in accept_language.split(",")
    ]
    return negotiate_locale(asked, LANGUAGES, aliases={}) or DEFAULT


def in_language(language: str) -> dict[str, object]:
    """Template context that gives `_()` and `ngettext()` in this language."""
    catalogue = translations(language)
    return {"language": language, "_": catalogue.gettext, "ngettext": catalogue.ngettext}
