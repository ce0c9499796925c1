from string import Formatter

import pytest
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from app.languages import CATALOGUES, DEFAULT, LANGUAGES, preferred, translations
from app.paths import ROOT, TEMPLATES

TRANSLATED = [language for language in LANGUAGES if language != DEFAULT]


@pytest.fixture(scope="module", params=["patient", "unattended"])
def domain(request):
    return request.param


@pytest.fixture(scope="module")
def messages(domain):
    found = [
        *extract_from_dir(TEMPLATES, [("**.html", "jinja2")]),
        *extract_from_dir(ROOT / "app/web", [("**.py", "python")]),
    ]
    by_link = ("unattended", "programmes")
    return {
        message
        for file, _line, message, *_ in found
        if file.startswith(by_link) == (domain == "unattended")
    }


def placeholders(text):
    return {name for _, name, *_ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_catalogue_has_every_message_and_no_other(language, domain, messages):
    with (CATALOGUES / language / f"{domain}.po").open("rb") as source:
        catalogue = read_po(source)
    assert {entry.id for entry in catalogue if entry.id and entry.string} == messages
    assert "model-translated" in catalogue.header_comment.lower()


@pytest.mark.parametrize("language", TRANSLATED)
def test_a_translation_differs_from_the_english_and_keeps_its_placeholders(
    language, domain, messages
):
    for message in messages:
        catalogue = translations(language, domain)
        if isinstance(message, tuple):
            translated, message = catalogue.ngettext(*message, 2), message[1]
        else:
            translated = catalogue.gettext(message)
        assert translated != message
        assert placeholders(translated) == placeholders(message)


@pytest.mark.parametrize(
    ("header", "language"),
    [("pt-BR,pt;q=0.9,en;q=0.8", "pt"), ("nl, DE;q=0.7", "de"), ("ja", "en"), ("", "en")],
)
def test_the_browsers_first_known_language_is_preferred(header, language):
    assert preferred(header) == language
