import io
import zipfile
from contextlib import suppress
from datetime import datetime
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidInput, TooLarge, TowerpathError
from app.sheets import reading, workbooks
from app.sheets.encodings import UnknownEncoding, spellings
from app.sheets.numbers import whole_number
from app.sheets.reading import Layout, read_sheet
from app.sheets.writing import Tab, write_table
from tests.support.files import as_csv, as_xlsx

LIST = Layout("a list", ("code",), ("name", "birth_date"), {"dob": "birth_date"})
ROWS = [["code", "name"], ["007", "Müller; Zoë, Jr."], ["P-2", ""]]
CELLS = [
    {"code": "007", "name": "Müller; Zoë, Jr.", "birth_date": ""},
    {"code": "P-2", "name": "", "birth_date": ""},
]


def cells(data):
    return [row.cells for row in read_sheet(data, LIST).rows]


SAVED = {
    "semicolons": as_csv(ROWS, delimiter=";"),
    "quoted semicolons": as_csv(ROWS, delimiter=";", quoting=1),
    "Excel's Unicode text": as_csv(ROWS, "utf-16", delimiter="\t"),
    "Windows title": "Übersicht\r\n".encode("cp1252") + as_csv(ROWS),
    "byte order mark": as_csv(ROWS, "utf-8-sig"),
    "old Mac line ends": as_csv(ROWS, lineterminator="\r"),
    "sep line": b"sep=;\r\n" + as_csv(ROWS, delimiter=";"),
    "title": as_csv([["Patients, by code"], [], *ROWS]),
    "empty rows and columns": as_csv([["", *row, ""] for row in [*ROWS[:2], ["", " "], ROWS[2]]]),
    "typed headings": as_csv([[" Code ", "NAME"], *ROWS[1:]]),
    "joined files": as_csv([*ROWS[:2], ROWS[0], ROWS[2]]),
    "short last row": as_csv([*ROWS[:2], ["P-2"]]),
    "workbook": as_xlsx(list=ROWS),
    "second sheet": as_xlsx(notes=[["Read me"]], list=[["Patients"], [], *ROWS]),
    "hidden copy": as_xlsx(
        lambda book: setattr(book["old"], "sheet_state", "hidden"), list=ROWS, old=ROWS[:2]
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(how):
    assert cells(SAVED[how]) == CELLS


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(list=rows)])
def test_rows_are_numbered_as_a_spreadsheet_shows_them(save):
    data = save([[], ["Title"], ["code", "name"], ["a", "two\nlines"], [], ["b"]])
    assert [row.number for row in read_sheet(data, LIST).rows] == [4, 6]


def test_a_sheet_says_which_columns_it_used():
    sheet = read_sheet(b"Ward,DOB,Code\n", LIST)
    assert (sheet.columns, sheet.ignored) == (["code", "birth_date"], ["Ward"])


def test_a_workbook_gives_what_its_author_sees():
    rows = [["code", "name", "dob"], [42, 7.0, datetime.fromisoformat("1950-02-01")]]
    data = as_xlsx(lambda book: setattr(book["list"]["A2"], "number_format", "00000"), list=rows)
    assert cells(data) == [{"code": "00042", "name": "7", "birth_date": "1950-02-01"}]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"id,name\n1,a\n", "No column is headed code"),
        (b"code,Code\n1,2\n", "Row 1: more than one column is headed code"),
        (b"code,name\n1,Doe, Jane\n", "Row 2: it has more cells"),
        (b'code,name\n1,"open\n2,b\n', "Row 2: a quotation mark"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a CSV or xlsx"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "old or password-protected"),
        (SAVED["workbook"][:900], "cannot be read"),
        (as_xlsx(March=ROWS, April=ROWS), "'March', 'April'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_trusted_is_refused_with_the_cause(data, cause):
    with pytest.raises(InvalidInput, match=cause):
        cells(data)


def test_a_file_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(TooLarge, match="50 MB"):
        cells(bytes(reading.MAX_BYTES + 1))
    monkeypatch.setattr(reading, "MAX_ROWS", 1)
    with pytest.raises(TooLarge, match="rows"):
        cells(as_csv(ROWS))


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    file = io.BytesIO(SAVED["workbook"])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", bytes(2_000_000))
    monkeypatch.setattr(workbooks, "MAX_UNPACKED_BYTES", 1_000_000)
    with pytest.raises(TooLarge, match="unpacks"):
        cells(file.getvalue())


def with_rows(xml):
    """The workbook of `ROWS`, with more rows written into its sheet by hand."""
    source, file = zipfile.ZipFile(io.BytesIO(SAVED["workbook"])), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(b"</sheetData>", xml + b"</sheetData>")
            )
    return file.getvalue()


@pytest.mark.parametrize(
    "xml",
    [
        b'<row r="4">' + b"<c/>" * 1_000_000 + b"</row>",
        b'<row r="1048576"><c r="XFD1048576" s="0"/></row>',
    ],
    ids=["very wide", "formatted last row"],
)
def test_empty_cells_and_rows_count_towards_no_limit(xml, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ROWS", 2)
    assert cells(with_rows(xml)) == cells(as_csv([*[[]] * 99, *ROWS, *[["", ""]] * 99])) == CELLS


def test_a_stray_value_in_a_far_corner_is_refused_before_the_sheet_is_loaded():
    with pytest.raises(TooLarge, match="row 1,048,576 and column 16,384"):
        cells(with_rows(b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'))


def test_a_table_away_from_the_corner_keeps_its_row_numbers_zeros_and_errors():
    def edit(book):
        book["list"]["C4"].number_format = book["list"]["C5"].number_format = "0000"

    rows = [[], [], [None, None, "code", "name"], [None, None, 42, "#N/A"], [None, None, "7"]]
    found = read_sheet(as_xlsx(edit, list=rows), LIST).rows
    assert [(row.number, row.cells["code"], row.cells["name"]) for row in found] == [
        (4, "0042", "#N/A"),
        (5, "7", ""),
    ]


@given(st.integers(0, 2000), st.binary(max_size=8))
def test_a_damaged_sheet_is_read_or_refused_in_words(place, noise):
    xml = b'<row r="9"><c r="A9" t="s"><v>0</v></c><c r="B9" s="0"><v>12.5</v></c></row>'
    place %= len(xml)
    with suppress(TowerpathError):
        assert cells(with_rows(xml[:place] + noise + xml[place + 1 :]))[:1] == CELLS[:1]


@pytest.mark.parametrize("encoding", ["windows-1252", "windows-1250", "macintosh", "windows-1251"])
def test_a_name_is_never_read_in_a_guessed_encoding(encoding):
    name = {"windows-1250": "Jiří", "windows-1251": "Юлия"}.get(encoding, "Zoë")
    data = as_csv([["code", "name"], ["1", name]], encoding)
    with pytest.raises(UnknownEncoding, match=r"Row 2: .* not UTF-8"):
        cells(data)
    assert next(read_sheet(data, LIST, encoding=encoding).rows).cells["name"] == name
    assert (encoding, name) in [(each.encoding, each.words) for each in spellings(data)]


def test_the_sample_of_an_encoding_shows_its_rarer_letters_and_is_offered_once():
    names = [*(f"Müller{letter}" for letter in "abcdefghijklmnop"), "Łucja"]
    offered = {each.encoding: each.words for each in spellings("\n".join(names).encode("cp1250"))}
    assert offered["windows-1250"] == "Müllera, Łucja"
    assert "windows-1254" not in offered and offered["windows-1252"] == "Müllera, £ucja"


TEXT = st.text(
    st.characters(categories=["L", "N", "P", "S"], exclude_characters="\ufffd"), min_size=1
)


@pytest.mark.parametrize("format", ["csv", "csv-semicolon", "xlsx"])
@given(st.lists(st.tuples(TEXT, TEXT | st.integers(0, 10**9) | st.none()), max_size=4))
def test_what_is_written_is_read_back(format, rows):
    data = b"".join(write_table(Tab("list", ["code", "name"]), rows, format))
    assert [(row["code"], row["name"]) for row in cells(data)] == [
        tuple("" if cell is None else normalize("NFC", str(cell)) for cell in row) for row in rows
    ]


def test_a_cell_that_xlsx_cannot_hold_is_refused_and_not_cut_short():
    with pytest.raises(TooLarge, match="name is too long"):
        list(write_table(Tab("list", ["code", "name"]), [["1", "x" * 32_768]], "xlsx"))


@given(st.binary() | st.text("code,;\"\n\r\t'=é").map(lambda text: f"code,name\n{text}".encode()))
def test_any_bytes_are_read_or_refused_in_words(data):
    try:
        assert all(any(row.values()) or b"," in data for row in cells(data))
    except TowerpathError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(
    "text", ["3451", "3451.0", "3451,00", "3.451E+03", "3 451", "3'451", "3,451.00", "3.451,00"]
)
def test_a_whole_number_is_read_in_any_clear_spelling(text):
    assert whole_number(text, "time") == 3451


@pytest.mark.parametrize("text", ["3,451", "3.451", "2.5", "inf", "#DIV/0!", "9" * 5000])
def test_an_unclear_number_is_not_guessed(text):
    with pytest.raises(InvalidInput, match="time is"):
        whole_number(text, "time")
