import numpy as np
import pytest

from app.assessment.events import Stop
from app.clinic import assessments, protocols
from app.models.summary import Ability
from app.protocols.library import shipped
from app.reports.sections.retests import Change
from app.reports.wording import interval, signed
from tests.support.records import add_patient, played
from tests.support.reports import on_screen, printed, sheets, simulated, wanderer


@pytest.fixture
def patient(db, clinician):
    return add_patient(db, clinician)


def measured(estimate, error):
    ends = {"low": -9, "high": 9, "reference_low": -2, "reference_high": 2}
    return Ability(estimate=estimate, standard_error=error, **ends)


def test_error_alone_exceeds_the_margin_in_one_retest_of_ten():
    errors = np.random.default_rng(1).normal(0, [0.3, 0.6], (5000, 2))

    changes = [Change.between(measured(a, 0.3), measured(b, 0.6)) for a, b in errors]

    assert np.mean([change.exceeds_error for change in changes]) == pytest.approx(0.1, abs=0.015)


def test_a_retest_is_plotted_with_the_visit_before(db, clinician, api, patient):
    first = played(db, clinician, patient, "standard")
    second = played(db, clinician, patient, "standard", wanderer(2))
    before, after = (assessments.result(db, clinician, id).ability for id in (first, second))

    page_one, *rest = sheets(api, second)

    fall = before.estimate - after.estimate
    assert f"was {signed(before.estimate)}. It is now {fall:.1f} lower, which is more" in page_one
    assert signed(after.estimate - before.estimate, 2) in " ".join(rest)
    assert "practice effects are not corrected for" in page_one
    assert "Planning ability by visit" in " ".join(rest)
    assert interval(before) in " ".join(rest)


def test_the_same_performance_is_within_measurement_error(db, clinician, api, patient):
    played(db, clinician, patient, "standard")

    assert "within measurement error" in on_screen(api, played(db, clinician, patient, "standard"))


def test_a_past_report_takes_in_no_later_visit_or_training(db, clinician, api, patient):
    unfinished = simulated(db, clinician, patient, moves=20)
    id = simulated(db, clinician, patient)
    filed = printed(api, id)

    assessments.examine(db, clinician, unfinished, Stop(reason="Left open"))
    played(db, clinician, patient, training_from=id, moves=3)
    simulated(db, clinician, patient)

    assert printed(api, id) == filed


def test_results_on_different_scales_are_never_compared(db, admin, clinician, api, patient):
    base = shipped("standard")
    refitted = base.changed(name="ours", model=base.model.model_copy(update={"planning": "pre"}))
    assert refitted.scale != base.scale
    protocols.add(db, admin, refitted)
    played(db, clinician, patient, "ours")
    played(db, clinician, patient, "paper-11")

    text = printed(api, simulated(db, clinician, patient))

    assert "Not compared: 2 earlier assessments" in text
    assert "measurement error" not in text


def test_a_voided_or_empty_visit_is_never_compared(db, clinician, api, patient):
    assessments.void(db, clinician, simulated(db, clinician, patient), "Wrong patient")
    empty = played(db, clinician, patient, "standard", moves=0)
    assessments.examine(db, clinician, empty, Stop(reason="Refused"))

    assert "measurement error" not in printed(api, simulated(db, clinician, patient))


def test_training_is_mentioned_and_is_not_a_visit(db, clinician, api, patient):
    first = simulated(db, clinician, patient)
    played(db, clinician, patient, training_from=first)
    played(db, clinician, patient, training_from=first, moves=0)

    id = simulated(db, clinician, patient)

    assert "1 training run on this task" in sheets(api, id)[0]
    assert "Not compared" not in printed(api, id)
    assert on_screen(api, id).count("(±") == 2  # One change, in the findings and in the table.
