"""Tables and equations as they are printed. Every figure here is made up."""

import io
import re

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidInput
from app.norms.examples import worked_examples
from app.norms.kinds.equation import Equation
from app.norms.norm_set import checked
from app.norms.people import Person
from app.norms.placing import place
from app.norms.reading.bands import span_of
from app.norms.reading.published import read_table
from app.norms.scores import Measured

MEANS = """age,education,mean,sd
20-49,0-8,28.5,3.5
20-49,9+,31,3
50+,0-8,25,4
50+,9+,29,3.5"""
PERCENTILES = "age,P5,P25,P50,P95\n20-49,24,28,31,36\n50+,20,25,28,34"


def table(text, **sample):
    data = text if isinstance(text, bytes) else text.encode()
    return read_table(data, **{"people": 200, "oldest": 85} | sample)[0]


def placed(norm, score, *person, error=0):
    return place(norm, Person(*person), Measured(score, score - error, score + error))


def test_a_table_of_means_gives_the_z_that_one_gets_by_hand():
    norm = table(MEANS)
    found = placed(norm, 19, 50, 8)
    assert (found.z, found.t, round(found.percentile, 1)) == (-1.5, 35, 6.7)
    assert placed(norm, 28, 49.9, 9).z == -1
    assert [placed(norm, 28, *who) for who in [(19.9, 9), (86, 9), (40,), (None, 9)]] == [
        "age_outside",
        "age_outside",
        "education_unknown",
        "age_unknown",
    ]


def test_a_band_whose_size_is_given_is_compared_by_crawford_and_howells_method():
    norm = table("age,n,mean,sd\n60-69,28,0,1", people=None)
    assert placed(norm, -1.754857, 65).percentile == 4.804


@pytest.mark.parametrize(
    "text",
    [
        "Table 3. Points\n\nAge (years);Years of education;M;S.D.\n20–49;≤8;28,5;3,5\n;>8;31;3\n"
        "≥50;≤8;25;4\n;>8;29;3,5\nTotal;;28;4\nNote. SD = standard deviation.",
        "Age\t0-8 years\t9 or more\n20 to 49\t28.5 (3.5)\t31 (3)\n50 and over\t25 ± 4\t29 (3.5)",
        "Education,20-49,50+\n<9,28.5 (3.5),25 (4)\n9+,31 (3),29 (3.5)",
        "age from,age to,edu min,edu max,Mean (SD)\n20,49,0,8,28.5 (3.5)\n20,49,9,,31 (3)\n"
        "50,,0,8,25 (4)\n50,,9,,29 (3.5)",
        "age,education,mean,sd\n20-49\n,0-8,28.5,3.5\n,9+,31,3\n50+\n,0-8,25,4\n,9+,29,3.5",
    ],
)
def test_means_are_read_however_the_table_is_laid_out(text):
    assert set(table(text).bands) == set(table(MEANS).bands)


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "Age;5th;25%;Median;95th percentile\n20-49;24;28;31;36\n50+;20;25;28;34",
        "Percentile,20-49,50+\n95,36,34\n50,31,28\n25,28,25\n5,24,20",
        "age,percentile,score\n20-49,5,24\n,25,28\n,50,31\n,95,36\n50+,5,20\n,25,25\n,50,28\n,95,34",
        "age,95,75,50,5\n20-49,24,28,31,36\n50+,20,25,28,34",
        workbook(
            ["Age", 0.05, 0.25, 0.5, 0.95], ["20-49", 24, 28, 31, 36], ["50+", 20, 25, 28, 34]
        ),
    ],
    ids=["worded", "turned", "long", "falling", "workbook"],
)
def test_percentiles_are_read_however_the_table_is_laid_out(text):
    assert table(text).bands == table(PERCENTILES).bands


def test_a_table_of_percentiles_is_interpolated_and_never_extended():
    norm = table(PERCENTILES)
    assert placed(norm, 28, 30).percentile == 25
    assert 5 < placed(norm, 26, 30).percentile < 25
    below = placed(norm, 10, 30)
    assert (below.beyond, below.percentile, below.low, below.z_low) == ("below", 5, 0, None)
    assert placed(norm, 25, 30, error=3).low == 0


def test_missing_bands_are_named_and_get_no_percentile():
    norm = table(
        "age,education,mean,sd\n20-29,0-8,1,1\n20-29,9-20,1,1\n40-49,9-20,1,1\n40-49,0-8,-,-"
    )
    assert list(map(str, norm.missing_bands())) == [
        "age 30 to 39, education 0 to 8",
        "age 40 to 49, education 0 to 8",
        "age 30 to 39, education 9 to 20",
    ]
    assert placed(norm, 1, 35, 12) == "no_band"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "age,mean,sd\n20-30,1,1\n30-40,1,1",
            "overlap: row 2 (age 20 to 30) and row 3 (age 30 to 40)",
        ),
        ("age,mean,sd\n20-29,1,1\n20-29,2,1", "overlap: row 2 (age 20 to 29) and row 3"),
        ("age,mean,sd\n20-29,1,1\n30-39,1,0", "Row 3: age 30 to 39: sd"),
        ("age,mean,sd\n20-29,1,1\n30-39,1,", "Row 3: age 30 to 39: sd"),
        ("age,mean,sd\n20-29,1,1\n30-39,x,1", "Row 3: mean is 'x'"),
        ("age,mean,sd\n29-20,1,1", "Row 2: age is '29-20', which ends before it starts"),
        ("age,mean,sd\nyoung,1,1", "Row 2: age is 'young', which is not a band"),
        ("age,education,mean,sd\n20-29,05-Aug,1,1", "turned into a date"),
        ("age,P5,P50,P95\n20-29,1,2,3\n30-39,1,5,3", "Row 3: age 30 to 39: the scores must rise"),
        ("age,mean\n20-29,1", "columns headed Mean and SD"),
        ("age,mean,sd\n<30,1,1", "how old its youngest person was"),
        ("age,mean,sd", "no rows"),
        ("a,b\n1,2", "No header"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row_or_its_cause(text, said):
    with pytest.raises(InvalidInput, match=re.escape(said)):
        table(text)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("7", 7, 8),
        ("7;6-7;11", 7.5, 8),
        ("7.0-7.4", 7, 7.5),
        ("20-<30", 20, 30),
        ("13y+", 13, None),
    ],
)
def test_a_band_includes_both_of_its_ends(text, start, end):
    assert (span_of(text).start, span_of(text).end) == pytest.approx((start, end))


CELLS = st.sampled_from(
    ["", "-", "0", "5", "20-29", "70+", "<0", "3 (1)", "1e99", "x", "f", "1,234"]
)
HEADINGS = st.sampled_from(
    ["age", "education", "sex", "n", "mean", "sd", "m (sd)", "percentile", "score", "P5", "0", "9+"]
)


@given(
    st.lists(HEADINGS, min_size=1, max_size=5), st.lists(st.lists(CELLS, max_size=5), max_size=4)
)
def test_any_table_is_read_or_refused(header, rows):
    try:
        norm = table("\n".join(";".join(row) for row in [header, *rows]), youngest=5)
    except InvalidInput as error:
        assert str(error)
    else:
        assert all(0 <= each.placement.percentile <= 100 for each in worked_examples(norm, True))


def equation(formula, **fields):
    sample = {"people": 200, "ages": {"start": 18, "end": 90}, "education": {"start": 3, "end": 21}}
    return checked(Equation, sample | {"formula": formula} | fields)


def test_an_equation_for_the_expected_score_gives_the_residuals_z():
    norm = equation("30 − 0,001·(Age − 50)² + 0.5 education + 1e-1*male", sd=2)
    assert placed(norm, 32.6, 70, 12, "female").z == -1.5
    assert placed(norm, 32.6, 70, 12, "other") == "sex_unknown"


def test_an_adjusted_score_is_placed_by_its_cut_offs():
    cut_offs = [{"up_to": 22, "percentile": 5, "label": "ES 0"}, {"up_to": 25, "label": "ES 1"}]
    norm = equation(
        "score + 0.1(age - 50) - 2[√(education) - 3]",
        cut_offs=[*cut_offs, {"up_to": 30, "percentile": 50}],
    )
    at, under, over = (placed(norm, score, 70, 16) for score in (22, 21, 24))
    assert (at.percentile, at.beyond, at.category) == (5, None, "ES 0")
    assert (under.beyond, under.category) == ("below", "ES 0")
    assert 5 < over.percentile < 50 and over.category == "ES 1"


@pytest.mark.parametrize(
    ("formula", "fields", "said"),
    [
        ("30 - log(age)", {"sd": 1}, "Write ln"),
        ("30 + sex", {"sd": 1}, "Write female or male"),
        ("open('file')", {"sd": 1}, "'open', which is not known"),
        ("(30 - age", {"sd": 1}, "brackets"),
        ("9^9^9^9", {"sd": 1}, "must give a number"),
        ("30 - age", {}, "Give a standard deviation"),
        ("score - age", {"sd": 1}, "needs its mean"),
        ("age - score", {"sd": 1, "mean": 0}, "rises with the score"),
    ],
)
def test_a_faulty_equation_is_refused_with_its_cause(formula, fields, said):
    with pytest.raises(InvalidInput, match=re.escape(said)):
        equation(formula, **fields)
