"""Crawford and Howell's test, against the worked examples that others have published."""

import numpy as np
import pytest
from scipy import stats

from app.norms.fitting.fit import fit_norm
from app.norms.kinds.single_case import ControlGroup, single_case
from app.norms.people import Person
from app.norms.placing import place
from app.norms.scores import Measured
from tests.support.populations import aged


def exactly(score):
    return Measured(score, score, score)


def test_patient_df_against_28_controls():
    """The example of the test of deficit in the README of Rittmo and McIntosh's singcar.

    The data are from Hassan et al. (2020). It gives z = -1.754857, t(27) = -1.7243, and 4.804003%
    below the case, with 95% limits of -2.34 to -1.15. For the percentage, its search in steps gives
    0.95 to 12.47, and its Bayesian form of the same test 0.96 to 12.44.
    """
    located = single_case(np.array([-1.754857]), np.array([1 / 28]), np.array([27.0]), level=0.95)
    limits = np.ravel(located.limits())
    assert 100 * located.share[0] == pytest.approx(4.804003, abs=1e-5)
    assert stats.t.ppf(located.share[0], 27) == pytest.approx(-1.7243, abs=5e-5)
    assert limits == pytest.approx([-2.34, -1.15], abs=0.006)
    assert 100 * stats.norm.cdf(limits) == pytest.approx([0.96, 12.44], abs=0.006)


@pytest.mark.parametrize(("score", "t"), [(-2, -1.936), (2, 1.936)])
def test_two_deviations_from_15_controls(score, t):
    """These are the values in singcar's own tests."""
    placed = place(ControlGroup(people=15, mean=0, sd=1), Person(), exactly(score))
    assert stats.t.ppf(placed.percentile / 100, 14) == pytest.approx(t, abs=5e-4)
    assert (placed.z, placed.t) == (score, 50 + 10 * score)


@pytest.mark.parametrize(("score", "t"), [(10, 3.05), (-10, -3.3), (0, -0.12)])
def test_eight_controls_from_their_raw_scores(score, t):
    """This is the example of Makowski's R package psycho, with the values in its tests."""
    controls = np.array([0, -2, 5, 2, 1, 3, -4, -2.0])
    norm = fit_norm("score", controls, aged(np.full(8, np.nan)), []).norm
    percentile = place(norm, Person(), exactly(score)).percentile
    assert stats.t.ppf(percentile / 100, 7) == pytest.approx(t, abs=0.02)


def test_a_small_group_with_an_age_effect_gives_the_regressions_prediction_interval():
    rng = np.random.default_rng(1)
    age = rng.uniform(20, 80, 30)
    scores = 40 - age / 5 + rng.normal(size=30)
    line = stats.linregress(age, scores)
    sd = np.sqrt(np.sum((scores - line.intercept - line.slope * age) ** 2) / 28)
    leverage = 1 / 30 + (75 - age.mean()) ** 2 / np.sum((age - age.mean()) ** 2)
    cut_off = line.intercept + 75 * line.slope + stats.t.ppf(0.05, 28) * sd * np.sqrt(1 + leverage)
    norm = fit_norm("score", scores, aged(age), ["age"]).norm
    assert place(norm, Person(75), exactly(cut_off)).percentile == pytest.approx(5, abs=1e-3)


@pytest.mark.parametrize("people", [2, 5, 30, 199, 201, 100_000])
@pytest.mark.parametrize("score", [-1e9, -7, -1, 0, 3, 1e9])
def test_any_score_has_a_finite_interval_around_it(people, score):
    placed = place(ControlGroup(people=people, mean=0, sd=1), Person(), exactly(score))
    assert 0 <= placed.low <= placed.percentile <= placed.high <= 100
    assert placed.z_low < placed.z < placed.z_high


def test_the_interval_grows_with_measurement_error_and_with_fewer_controls():
    def width(people, error):
        norm = ControlGroup(people=people, mean=0, sd=1)
        placed = place(norm, Person(), Measured(-1, -1 - error, -1 + error))
        return placed.z_high - placed.z_low

    assert width(10**6, 0.8) == pytest.approx(1.6, abs=0.01)
    assert width(10**6, 0) < width(20, 0) < width(10**6, 0.8) < width(20, 0.8)
