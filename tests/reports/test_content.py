import re
from dataclasses import replace
from datetime import date
from typing import get_args

import pytest

from app.assessment.events import Ending, Note, Pause, Resume, Skip, Stop
from app.assessment.result import Flag
from app.clinic import assessments
from app.models.summary import PlanningEvidence
from app.reports.content import report_of
from app.reports.sections.flags import FLAGS
from app.reports.sections.trails import ENDINGS
from app.reports.wording import interval, percent, signed
from tests.support.records import add_patient, played
from tests.support.reports import (
    on_screen,
    own_protocol,
    page_source,
    plain,
    printed,
    sheets,
    simulated,
    wanderer,
)


def findings_with(db, caller, id, **changes):
    full = assessments.full_record(db, caller, id)
    changed = replace(full, result=full.result.model_copy(update=changes))
    return " ".join(report_of(db, caller, changed).summary[0].blocks[0].paragraphs)


@pytest.mark.parametrize("paper", ["a4", "letter"])
def test_page_one_stands_alone(db, clinician, api, paper):
    patient = add_patient(db, clinician, "P-001", birth_date=date(1950, 3, 4), education_years=12)
    id = simulated(db, clinician, patient, language="it")
    assessments.comment(db, clinician, id, "Cooperative throughout.")
    ability = assessments.result(db, clinician, id).ability

    first, second, *_ = sheets(api, id, paper=paper)

    for expected in [
        *("P-001", "4 Mar 1950", "12 years of education", "clinician", "Clinic A"),
        *("Italian", "Tapping", "no pauses", signed(ability.estimate), interval(ability)),
        *("Range of the reference sample", "Expected success", "Validity flags"),
        *("adult online volunteers", "no clinical norms", "not a diagnosis"),
        "Cooperative throughout.",
    ]:
        assert expected in first
    assert "Strongest problems" in second
    assert "P-001" in second


@pytest.mark.parametrize("protocol", ["standard", "shallice-12", "paper-11", "paper-31"])
def test_the_page_and_the_pdf_say_the_same(db, clinician, api, protocol):
    id = simulated(db, clinician, protocol=protocol)
    full = assessments.full_record(db, clinician, id)
    report = report_of(db, clinician, full)
    texts = [section.title for section in [*report.summary, *report.details]]
    texts += [*report.summary[0].blocks[0].paragraphs, full.protocol.version]

    for shown in (on_screen(api, id), printed(api, id)):
        for text in texts:
            assert plain(text).replace(" ", "") in shown.replace(" ", "")
        assert ("Planning ability" in shown) == bool(full.result.ability)
        assert ("of 36 points" in shown) == (protocol == "shallice-12")
        assert not re.search(r"impair|abnormal|deficit|percentile", shown, re.IGNORECASE)


def test_the_map_shades_every_problem_and_outlines_only_those_tried(db, clinician, api):
    id = simulated(db, clinician)
    result = assessments.result(db, clinician, id)

    tiles = re.findall(
        r'<g data-problem="([^"]+)"><rect( class="tried")?[^>]*opacity="([^"]+)".*?#mark-(\w+)',
        page_source(api, id).replace("&gt;", ">"),
    )

    shades = {name: float(shade) for name, _, shade, _ in tiles}
    assert shades == pytest.approx(result.mastery, abs=0.001)
    assert {name for name, tried, _, _ in tiles if tried} == set(result.tried)
    assert {name for name, *_, mark in tiles if mark == "inner"} == set(result.inner_fringe)
    assert {name for name, *_, mark in tiles if mark == "outer"} == set(result.outer_fringe)


def test_the_fringes_are_a_few_pictures(db, clinician):
    full = assessments.full_record(db, clinician, simulated(db, clinician))
    strongest, upcoming = report_of(db, clinician, full).details[:2]

    result = full.result
    for section, fringe in [(strongest, result.inner_fringe), (upcoming, result.outer_fringe)]:
        shown = {f"{card.start}>{card.goal}" for card in section.blocks[0].cards}
        assert len(shown) == min(4, len(fringe))
        assert shown <= set(fringe)


def test_a_uniform_prior_reports_how_certain_the_state_is(db, clinician, api):
    id = simulated(db, clinician, protocol="paper-11")
    chance = percent(assessments.result(db, clinician, id).modal_probability)

    assert f"exactly right is {chance}" in printed(api, id)


def test_each_trail_has_its_first_error_marked_once(db, admin, clinician, api):
    id = played(db, clinician, protocol=own_protocol(db, admin, problems=3), mover=wanderer(4))

    assert printed(api, id).count("First error") == 3
    assert page_source(api, id).count('class="first-error"') == 3


def test_a_protocol_without_a_calibration_claims_no_reference(db, admin, clinician, api):
    text = printed(api, played(db, clinician, protocol=own_protocol(db, admin)))

    assert "does not say whom" in text
    assert "volunteers" not in text
    assert "not a diagnosis" in text


def test_thinking_time_is_reported_only_after_copying(db, clinician, api):
    assert "Thinking time" in printed(api, played(db, clinician, copying=True))
    assert "Thinking time" not in printed(api, played(db, clinician))


def test_the_examiners_notes_and_pauses_are_timed(db, clinician, api):
    id = played(db, clinician, moves=1)
    for event in (Pause(), Note(text="Fetched reading glasses"), Resume()):
        assessments.examine(db, clinician, id, event)

    text = printed(api, id)

    assert re.search(r"\d\d:\d\d:\d\d, problem 1 ?Fetched reading glasses", text)
    assert "1 pause" in text


def test_every_flag_and_ending_has_words():
    assert set(FLAGS) == set(get_args(Flag))
    assert set(ENDINGS) >= set(get_args(Ending))


def test_a_flag_travels_with_the_findings_into_a_letter(db, clinician):
    id = simulated(db, clinician)

    assert "no better than random" in findings_with(db, clinician, id, flags=["chance_level"])
    assert "caution" not in findings_with(db, clinician, id, flags=[])


def test_a_style_is_named_only_where_the_result_names_one(db, clinician):
    id = simulated(db, clinician)
    leaning = PlanningEvidence(probabilities={"pre": 0.8, "interim": 0.2}, style=None)
    clear = leaning.model_copy(update={"style": "pre"})

    assert "whole solution" not in findings_with(db, clinician, id, planning=leaning)
    assert "whole solution" in findings_with(db, clinician, id, planning=clear)


@pytest.mark.parametrize(
    ("estimate", "said"),
    [
        (-4.0, "4.0 standard deviations below the mean"),
        (-4.0, "lower than anyone in the reference sample"),
        (-1.5, "the whole interval is below its mean"),
        (0.01, "estimated at the mean"),
        (0.5, "the interval includes its mean"),
        (2.5, "higher than anyone in the reference sample"),
    ],
)
def test_the_ability_is_placed_against_the_reference_range(db, clinician, estimate, said):
    id = simulated(db, clinician, moves=12)
    ends = {"estimate": estimate, "low": estimate - 0.8, "high": estimate + 0.8}
    ability = assessments.result(db, clinician, id).ability.model_copy(
        update=ends | {"reference_low": -2, "reference_high": 2}
    )

    assert said in findings_with(db, clinician, id, ability=ability, flags=[])


@pytest.mark.parametrize(
    ("success", "said"),
    [
        ({2: 0.9, 3: 0.8, 4: 0.6, 5: 0.4}, "of up to 4 moves, and to no more than half"),
        ({2: 0.9, 3: 0.4, 4: 0.6}, "most problems of 2 moves."),
        ({2: 0.4, 3: 0.6}, "no more than half of the problems of 2 moves."),
        ({2: 0.502, 3: 0.2}, "no more than half of the problems of any length."),
    ],
)
def test_success_by_moves_is_told_without_smoothing(db, clinician, success, said):
    id = played(db, clinician, protocol="standard")
    assert said in findings_with(db, clinician, id, success_by_moves=success)


@pytest.mark.parametrize("flag", ["chance_level", "too_few_problems", "poor_fit"])
def test_an_undermined_result_leads_with_its_caution_and_predicts_nothing(db, clinician, flag):
    told = findings_with(db, clinician, simulated(db, clinician), flags=[flag])
    assert "rule violations. Read this result with caution" in told
    assert "can be expected" not in told and "sample's range" not in told


def test_without_an_ability_success_is_counted_and_not_predicted(db, clinician, api):
    first = sheets(api, played(db, clinician, protocol="paper-31", mover=wanderer(1)))[0]
    assert "Observed success" in first and "can be expected" not in first
    assert re.search(r"\b0/\d", first)


def test_skipped_problems_are_counted_in_the_findings(db, clinician):
    id = played(db, clinician, protocol="standard", moves=8)
    for _ in range(3):
        number = assessments.view(db, clinician, id).trial.number
        assessments.examine(db, clinician, id, Skip(trial=number))
    assert "skipped 3 of them" in findings_with(db, clinician, id)


def test_a_problem_just_solved_is_not_the_first_to_train(db, clinician):
    full = assessments.full_record(db, clinician, played(db, clinician, protocol="standard"))
    assert set(full.result.outer_fringe) & set(full.result.tried)
    assert not any(card.tried for card in report_of(db, clinician, full).details[1].blocks[0].cards)


@pytest.mark.parametrize(("protocol", "moves"), [("standard", 7), ("shallice-12", 5)])
def test_nothing_is_claimed_of_problems_longer_than_any_given(db, clinician, api, protocol, moves):
    id = played(db, clinician, protocol=protocol)
    assert f"most problems of up to {moves} moves." in sheets(api, id)[0]


def test_a_crowded_page_one_still_holds_the_flags_and_the_comments(db, clinician, api):
    patient = add_patient(db, clinician, name="Simulated Patient", birth_date=date(1950, 3, 4))
    earlier = simulated(db, clinician, patient, ability=-5)
    played(db, clinician, patient, training_from=earlier, moves=2)
    id = played(db, clinician, patient, "standard", wanderer(2), moves=30)
    assessments.examine(db, clinician, id, Stop(reason="Tired.\n" * 250))
    assessments.comment(db, clinician, id, "To be repeated.")
    flags = assessments.result(db, clinician, id).flags

    first = sheets(api, id, paper="letter")[0]

    assert len(flags) >= 3
    for expected in [*(FLAGS[flag].meaning for flag in flags), "training run", "To be repeated."]:
        assert expected in first
