"""Whatever users type is printed as text, legibly and inside the margins."""

import io
import unicodedata

import pytest
import typst
from hypothesis import example, given
from hypothesis import strategies as st
from pypdf import PdfReader
from pypdf.generic import ContentStream

from app.assessment.events import Note, Stop
from app.clinic import assessments
from app.reports.document import Report, Section, Typed
from app.reports.formats import fonts
from app.reports.formats.pdf import pdf_of
from tests.support.records import API, add_patient, played
from tests.support.reports import (
    on_screen,
    own_protocol,
    page_source,
    pdf,
    plain,
    printed,
    wanderer,
)

ALPHABETS = ["Пациент", "Ασθενής", "Bệnh nhân", "מטופל", "Łukasz Şahin"]
OTHER_SCRIPTS = ["患者", "病人简體", "かんじゃ", "환자", "مريض", "रोगी", "น้ำฝน", "நோயாளி", "ታካሚ"]


@pytest.fixture
def without_system_fonts(monkeypatch):
    own = typst.Fonts(include_system_fonts=False)
    monkeypatch.setattr(fonts, "_fonts", lambda with_system: own)


def boxes(reader):
    """Glyph 0 of a font is its box."""
    found = 0
    for page in reader.pages:
        for operands, operator in ContentStream(page.get_contents(), reader).operations:
            shown = {b"TJ": operands and operands[0], b"Tj": operands}.get(operator, [])
            for codes in (each.original_bytes for each in shown if hasattr(each, "original_bytes")):
                found += [codes[at : at + 2] for at in range(0, len(codes), 2)].count(b"\0\0")
    return found


def document_with(text):
    section = Section("comments", "Comments", [Typed(text)])
    report = Report("Report", "", "", "", [], [("Patient", text[:200])], [section], [])
    return PdfReader(io.BytesIO(pdf_of(report)))


def test_the_search_for_boxes_finds_one():
    bare = typst.compile("a 患".encode(), ignore_system_fonts=True)

    assert boxes(PdfReader(io.BytesIO(bare))) == 1


@pytest.mark.parametrize("word", ALPHABETS)
def test_these_alphabets_print_on_a_machine_with_no_fonts(word, without_system_fonts):
    reader = document_with(word)

    assert boxes(reader) == 0
    assert "[U+" not in reader.pages[0].extract_text()


@pytest.mark.skipif(
    not {"Noto Sans CJK JP", "Noto Sans Thai"} <= set(typst.Fonts().families()),
    reason="needs the system's Noto fonts (fonts-noto-core and fonts-noto-cjk)",
)
def test_other_scripts_print_in_the_systems_fonts(db, clinician, api):
    id = played(db, clinician, add_patient(db, clinician, name=" ".join(OTHER_SCRIPTS)))

    reader = pdf(api, id)

    assert boxes(reader) == 0
    assert "患者" in reader.pages[0].extract_text()
    assert "[U+" not in reader.pages[0].extract_text()


def test_a_character_without_a_glyph_is_spelled_out_and_explained(without_system_fonts):
    text = plain(document_with("a患b Пациент").pages[0].extract_text())

    assert "a[U+60A3]b Пациент" in text
    assert "fonts lack" in text


def test_a_long_text_in_a_missing_script_is_spelled_out_whole(without_system_fonts):
    reader = document_with("".join(map(chr, range(0x4E00, 0x4E00 + 128))))

    assert boxes(reader) == 0
    assert "[U+4E7F]" in "".join("".join(page.extract_text().split()) for page in reader.pages)


def test_every_western_character_prints_without_being_tried(without_system_fonts):
    western = "".join(filter(fonts._is_western, map(chr, range(0x2300))))

    assert boxes(document_with(" ".join(western))) == 0


@pytest.mark.parametrize("letters", [24, 42, 70])
def test_a_long_word_can_be_searched_and_copied(letters):
    word = ("Donaudampfschifffahrtsgesellschaftskapitän" * 2)[:letters]

    text = document_with(f"{'Some words come first. ' * 4}{word} and more").pages[0].extract_text()

    assert word in text
    assert "\u200b" not in text


@given(st.text(st.characters(exclude_categories=["Cs", "Cn", "Co"]) | st.characters(), max_size=80))
@example("👍🏽 👨\u200d👩\u200d👧 1\ufe0f\u20e3 ;\u0952 …\u0eb3 \u0d85\u200d🟦")
def test_no_text_prints_as_a_box(text):
    assert boxes(document_with(text)) == 0


def test_an_accent_typed_apart_from_its_letter_is_kept():
    assert "Bệnh" in document_with(unicodedata.normalize("NFD", "Bệnh")).pages[0].extract_text()


def test_users_text_stays_text(db, clinician, api):
    markup = '#panic("x") *b* $a$ <script>alert(1)</script> {{ 7*7 }} ] \\ @ref'
    id = played(db, clinician, add_patient(db, clinician, "<i>#1</i>", name=markup), moves=12)
    assessments.examine(db, clinician, id, Note(text=f"Note {markup}"))
    assessments.examine(db, clinician, id, Stop(reason=f"Stop {markup}"))
    assessments.comment(db, clinician, id, f"Comment {markup}")

    for text in (printed(api, id), on_screen(api, id)):
        for prefix in ("Note", "Stop", "Comment"):
            assert f"{prefix} {markup}".replace(" ", "") in text.replace(" ", "")
    assert "<script>alert" not in page_source(api, id)
    assert "<i>" not in page_source(api, id)


def test_long_texts_and_trails_are_whole_and_inside_the_page(db, admin, clinician, api):
    patient = add_patient(db, clinician, "W" * 64, name="M" * 200)
    id = played(db, clinician, patient, own_protocol(db, admin), wanderer(60))
    assessments.comment(db, clinician, id, "x" * 3000 + " word" * 1000 + "\nline" * 300 + " END")
    moves = sum(trial.legal_moves for trial in assessments.result(db, clinician, id).trials)

    text = printed(api, id, appendix=True)

    assert text.count("x") >= 3000
    assert text.count("word") == 1000
    assert "line END" in text
    assert text.count(" s ") >= moves - 2 > 120  # Each move's time, but for the first errors.
    for page in pdf(api, id, appendix=True).pages:
        assert max(map(len, page.extract_text().splitlines()), default=0) < 200


@pytest.mark.parametrize(("query", "size"), [({}, [595, 842]), ({"paper": "letter"}, [612, 792])])
def test_the_paper_is_a4_or_letter(db, clinician, api, query, size):
    id = played(db, clinician)

    for page in pdf(api, id, **query).pages:
        assert [round(page.mediabox.width), round(page.mediabox.height)] == size
    assert api.get(f"{API}/assessments/{id}/report.pdf?paper=a3").status_code == 422
