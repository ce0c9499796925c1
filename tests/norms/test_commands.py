import json

import numpy as np
import pytest
from click.testing import CliRunner

from app.cli import main
from app.sheets.decimals import decimal_mark, decimal_number
from tests.support.populations import POPULATIONS

AGE, SCORES, _ = POPULATIONS["normal, declining"].draw(np.random.default_rng(1), 80)
ROWS = [
    f"{n:03},{age:.1f},{score:.2f}" for n, (age, score) in enumerate(zip(AGE, SCORES, strict=True))
]
CLEAN = "\n".join(["participant,age,score", *ROWS])


@pytest.fixture
def norms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(text, words):
        (tmp_path / "scores.csv").write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["norms", *words.split()])

    return run


FIT = "fit scores.csv --score score --by age --out norms.json"
APPLY = "apply norms.json scores.csv --json"


def test_a_fitted_set_places_scores_and_gives_null_outside_its_range(norms, tmp_path):
    fit = norms(CLEAN, FIT)
    assert fit.exit_code == 0 and "Smooth curves fitted to 80 people" in fit.stderr
    placed = norms(
        "participant,age,score\n007,30,20\nb,30,18\nc,95,20\nd,7,20\ne,,20\nf,30,", APPLY
    )
    first, low, *others = json.loads(placed.stdout)
    assert first["participant"] == "007" and 25 < first["percentile"] < 75
    assert low["low"] < low["percentile"] < low["high"] < 15
    assert [each["percentile"] for each in others] == [None] * 4
    saved = (tmp_path / "norms.json").read_text(encoding="utf-8")
    assert len(saved) < 15_000 and "participant" not in saved


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        "\ufeffHealthy controls\r\n\r\n"
        + CLEAN.replace("participant,age,score", "ID,Age (years),SCORE"),
        CLEAN + "\n,,\nMean,52.1,19.4\n",
    ],
)
def test_a_file_as_people_save_it_gives_the_same_set(norms, tmp_path, text):
    norms(CLEAN, FIT)
    expected = (tmp_path / "norms.json").read_text(encoding="utf-8")
    assert norms(text, FIT).exit_code == 0
    assert (tmp_path / "norms.json").read_text(encoding="utf-8") == expected


def test_only_each_persons_first_visit_is_fitted(norms):
    rows = [f"{visit},{row}" for visit in (2, 1) for row in ROWS[:20]]
    fit = norms("\n".join(["visit,participant,age,score", *rows]), FIT)
    assert "Crawford and Howell's method with 20 people" in fit.stderr
    assert "Retests left out: 20" in fit.stderr


@pytest.mark.parametrize(
    ("text", "words", "said"),
    [
        (CLEAN + "\nx,999,20", FIT, "Row 82: age is 999"),
        (CLEAN + "\nx,40,high", FIT, "Row 82: score is 'high', which is not a number"),
        (CLEAN + "\nx,40,inf", FIT, "Row 82: score is 'inf'"),
        (CLEAN, FIT + " --by education", "No column is headed education"),
        (CLEAN, FIT + " --by height", "age, education or sex"),
        ("participant,age,score", FIT, "at least 5 people"),
        (CLEAN, APPLY, "not a valid norm set"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(norms, tmp_path, text, words, said):
    (tmp_path / "norms.json").write_text("earlier")
    refused = norms(text, words)
    assert refused.exit_code and said in refused.stderr
    assert (tmp_path / "norms.json").read_text(encoding="utf-8") == "earlier"


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1.234", "-0.512"], [1.234, -0.512]),
        (["1.234", "2.345"], [1.234, 2.345]),
        (["1,234", "0,5", "−2"], [1.234, 0.5, -2]),
        (["1,234", "987.5"], [1234, 987.5]),
        (["1.234", "2.345,5", "1 200"], [1234, 2345.5, 1200]),
    ],
)
def test_a_columns_other_cells_settle_its_decimal_mark(cells, numbers):
    assert [decimal_number(cell, decimal_mark(cells)) for cell in cells] == numbers


@pytest.mark.parametrize("cells", [["1,234", "12"], ["1.234", "987"]])
def test_a_number_that_could_be_either_is_refused(cells):
    with pytest.raises(ValueError, match="thousands separator"):
        decimal_number(cells[0], decimal_mark(cells))
