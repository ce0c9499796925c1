import csv
import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from app.assessment.scoring import result_of
from app.assessment.setup import Setup
from app.cli import main
from app.models.uniform.rates import check_rates, draw_rates, failure, transitions
from app.protocols.library import shipped, shipped_names
from app.research.simulation import study
from app.research.simulation.paper import draw_people
from app.research.simulation.playing import SimulatedPatient, play
from tests.support.people import visits_of, write_trails


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_moves_beat_right_or_wrong_answers_as_in_the_paper():
    call = "simulate --protocol paper-11 --generate mixed --error 0.2 --people 1000 --seed 1 --json"
    found = json.loads(run(*call.split()))
    assert list(found) == ["pre", "interim", "mixed", "dichotomous"]
    for name, procedure in found.items():
        assert [len(procedure[key]) for key in ("hamming", "entropy", "stopped")] == [11] * 3
        assert procedure["entropy"] == sorted(procedure["entropy"], reverse=True)
        assert procedure["mean_problems"] == pytest.approx(11 - sum(procedure["stopped"][:-1]))
        gain = procedure["true_positive_rate"] - found["dichotomous"]["true_positive_rate"]
        assert gain > 0.2 or name == "dichotomous"
    assert json.loads(run(*call.split())) == found
    assert json.loads(run(*call.replace("seed 1", "seed 2").split())) != found


def test_table_6_writes_every_condition_and_figure(tmp_path):
    assert [each.people for each in study.table_6()][10:14] == [155, 1000, 1000, 100_000]
    run("simulate", "--table-6", "--people", 20, "--out", tmp_path)
    rows = list(csv.DictReader((tmp_path / "summary.csv").open()))
    assert len(rows) == 24 * 4
    rules = {row["rule"] for row in csv.DictReader((tmp_path / "stop-rules.csv").open())}
    assert rules == {"protocol", "modal_probability", "single_mode", "expected_mistakes"}
    assert len(list(tmp_path.glob("paper-*.png"))) == 10


def test_work_shared_among_processes_gives_the_same_figures():
    condition = study.Condition(shipped("paper-11"), 200, "pre", 0.1)
    assert study.simulate([condition, condition]) == study.simulate([condition]) * 2


@given(st.floats(0.001, 0.499), st.integers(0, 2**32))
def test_drawn_parameters_keep_theorem_1_and_the_error_level(error, seed):
    domain = shipped("paper-31").domain
    rates = draw_rates(domain, error, np.random.default_rng(seed))
    check_rates(rates, domain)
    for move in transitions(domain):
        failing = failure(rates, domain.space.toward(move.goal), move.board)
        assert max(failing.beta, 1 - failing.eta) <= error + 1e-12


def test_the_papers_population_has_fixed_random_weights():
    def counts(population, seed):
        model, rng = shipped("paper-11").inference, np.random.default_rng(seed)
        states = draw_people(model, 30_000, "mixed", population, rng).states
        return np.bincount(states @ 2 ** np.arange(11), minlength=2048)

    first, same, other = counts(1, 1), counts(1, 2), counts(2, 1)
    assert np.abs(first - same).sum() < 2500 < 10_000 < np.abs(first - other).sum()


@pytest.mark.parametrize("name", shipped_names())
def test_every_shipped_protocol_can_be_simulated_and_its_tests_replayed(name):
    protocol = shipped(name)
    (simulated,) = study.simulate([study.Condition(protocol, 50)])
    assert all(each.hamming[-1] < each.hamming[0] for each in simulated.values())
    logs = [play(protocol, Setup(seed=n), SimulatedPatient(protocol, n)) for n in range(4)]
    people = [result_of(protocol, log).trials for log in logs]
    people[0] = people[0][:2]
    for each in study.replay(protocol, people).values():
        assert (each.people, each.hamming[-1], each.true_positive_rate) == (4, 0, 1)


def test_real_trails_replay_to_files(shared_dir, tmp_path):
    output = run("replay", shared_dir / "data" / "zhang-planned.csv", "--out", tmp_path)
    assert "83 of 83 visits" in output
    assert (tmp_path / "paper-31-replay-entropy.png").stat().st_size > 5000


def test_a_replay_at_the_papers_low_error_is_surer_than_with_the_fitted_rates(tmp_path):
    trails = write_trails(tmp_path / "trails.csv", visits_of(shipped("paper-11"), 30, 11)[0])
    fitted, drawn = (
        json.loads(run("replay", trails, "--protocol", "paper-11", "--json", *options))["mixed"]
        for options in ([], ["--error", 0.01])
    )
    assert drawn["entropy"][-1] < fitted["entropy"][-1] / 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("--protocol paper-11 --error 0.7", "below 0.5"),
        ("--protocol paper-11 --error nan", "below 0.5"),
        ("--protocol nothing", "neither a file nor"),
        ("--protocol paper-11 --people 99999999999", "from 1 to"),
    ],
)
def test_bad_options_get_one_line(arguments, reason):
    result = CliRunner().invoke(main, ["simulate", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == 1
    assert reason in result.output
    assert len(result.output.strip().splitlines()) == 1
