"""Scoring a file by command, API and page."""

import json

import pytest
from click.testing import CliRunner

from app.cli import main
from app.protocols.library import DEFAULT, shipped
from tests.support.files import TRAILS, as_xlsx, lines, table
from tests.support.records import API, answer

FAULTY = TRAILS + "P-3,1,1,RG//B,RG/B/,2,1,5\n"


@pytest.fixture
def score(tmp_path):
    def run(*options, data=TRAILS):
        file = tmp_path / "trails.csv"
        file.write_text(data, encoding="utf-8")
        return CliRunner().invoke(main, ["score", str(file), *map(str, options)])

    return run


def test_the_command_prints_a_line_for_each_visit(score):
    header, first, second = score().stdout.splitlines()
    assert header.split()[:4] == ["Participant", "Visit", "Protocol", "Ability"]
    assert first.split()[:3] == ["007", "1", DEFAULT]
    assert "1 of 2" in first and "1 of 1" in second


def test_the_command_and_the_api_give_the_same_list_of_results(score, api):
    printed = json.loads(score("--json", "--protocol", "paper-31").stdout)
    assert [(r["participant"], r["visit"]) for r in printed] == [("007", "1"), ("Zoë", "1")]
    # A workbook is scored in another process, and a small CSV file in place.
    for data in (TRAILS.encode(), as_xlsx(trails=lines())):
        sent = api.post(f"{API}/scores", files={"file": data}, data={"protocol": "paper-31"})
        assert answer(sent) == printed


def test_people_are_scored_alike_in_any_batch(score):
    rows = [f"P-{n},1,1,R/G/B,RG/B/,{'2,1' if n % 2 else '1,2'}," for n in range(300)]
    data = "\n".join([TRAILS.splitlines()[0], *rows])
    results = json.loads(score("--json", "--protocol", "paper-31", data=data).stdout)
    assert [result["participant"] for result in results] == [f"P-{n}" for n in range(300)]
    likelihoods = [result["log_likelihood"] for result in results]
    assert likelihoods[0] != likelihoods[1]
    assert likelihoods == pytest.approx(likelihoods[:2] * 150)


def test_results_can_be_written_as_a_table(score, tmp_path):
    score("--out", tmp_path / "out.csv", "--table", "trials")
    assert [row["minimal"] for row in table((tmp_path / "out.csv").read_bytes())] == ["1", "0", "1"]


def test_one_faulty_row_gives_one_line_and_no_results(score, tmp_path):
    for options in (["--json"], ["--out", tmp_path / "out.xlsx"]):
        ran = score(*options, data=FAULTY)
        assert (ran.exit_code, ran.stdout) == (1, "")
        assert ran.stderr == "Error: Row 8: illegal move: on RG//B, peg 2 is empty.\n"
    assert not (tmp_path / "out.xlsx").exists()


def test_the_api_names_the_faulty_row(api):
    for data in (FAULTY.encode(), as_xlsx(trails=lines(FAULTY))):
        refused = answer(api.post(f"{API}/scores", files={"file": data}), 422)
        assert refused["detail"].startswith("Row 8: illegal move")


def test_trails_of_an_unknown_protocol_version_are_not_scored_with_another(score):
    data = "participant,trial,start,goal,from_peg,to_peg,protocol,protocol_version\n"
    data += "a,1,RG//B,RG/B/,3,2,paper-11,0123abc"
    assert "version '0123abc'" in score(data=data).stderr
    assert score("--protocol", "paper-11", data=data).exit_code == 0


def test_each_exported_visit_is_scored_with_the_protocol_that_it_was_taken_with(score, tmp_path):
    own, standard = shipped("paper-11").changed(name="own"), shipped(DEFAULT)
    (tmp_path / "own.json").write_text(own.text)
    data = "participant,trial,start,goal,from_peg,to_peg,protocol,protocol_version\n"
    data += "".join(f"{p.name},1,RG//B,RG/B/,3,2,{p.name},{p.version}\n" for p in (own, standard))
    results = json.loads(score("--json", "--taken-with", tmp_path / "own.json", data=data).stdout)
    assert [result["protocol"]["name"] for result in results] == ["own", DEFAULT]


def test_a_visit_without_a_move_says_that_nothing_was_measured(score):
    results = json.loads(score("--json", data=TRAILS + "P-3,1,1,R/G/B,RG/B/,,,\n").stdout)
    assert [result["measured"] for result in results] == [True, True, False]


@pytest.mark.parametrize("command", ["score", "calibrate", "space export", "space draft --goal a"])
def test_no_command_writes_over_the_file_that_it_reads(command, tmp_path):
    (file := tmp_path / "trails.csv").write_text(TRAILS, encoding="utf-8")
    ran = CliRunner().invoke(main, [*command.split(), str(file), "--out", str(file)])
    assert "is being read" in ran.stderr
    assert file.read_text(encoding="utf-8") == TRAILS


def test_the_server_takes_no_path_for_a_protocol(api):
    path = {"protocol": "app/protocols/shipped/paper-11.json"}
    answer(api.post(f"{API}/scores", files={"file": TRAILS.encode()}, data=path), 404)


def test_the_page_keeps_its_choices_after_a_refusal(api):
    files = {"file": ("trails.csv", FAULTY.encode())}
    page = api.post("/data/score", files=files, data={"protocol": "paper-31", "format": "csv"})
    assert page.status_code == 422
    assert "Row 8" in page.text
    assert 'value="paper-31" selected' in page.text and 'value="csv" selected' in page.text


def test_a_file_that_is_not_unicode_is_scored_only_once_its_encoding_is_named(tmp_path, api):
    file = tmp_path / "trails.csv"
    file.write_bytes(TRAILS.replace("Zoë", "Łucja").encode("cp1250"))
    command = ["score", str(file), "--protocol", "paper-11", "--json"]
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 1 and "not UTF-8" in refused.stderr
    named = CliRunner().invoke(main, [*command, "--encoding", "windows-1250"])
    assert json.loads(named.stdout)[-1]["participant"] == "Łucja"

    upload = {"files": {"file": file.read_bytes()}, "headers": {"Accept": "text/html"}}
    asked = api.post("/data/score", **upload)
    assert asked.status_code == 422 and "Łucja" in asked.text and "£ucja" in asked.text
    assert "Łucja" in api.post("/data/score", data={"encoding": "windows-1250"}, **upload).text
