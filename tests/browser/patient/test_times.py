"""A patient who sits still: their time is kept, and they have a way out."""

import pytest
from playwright.sync_api import expect

from app.assessment.events import CouldNotSolve
from app.clinic import assessments
from app.clinic.access import accounts
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.bedside import SOLUTION, THREE_MOVES, TWO_MOVES
from tests.support.playing import expect_screen, hurry, move, press, solve, to_board

# The waits are minutes long, so that no slow machine can be mistaken for one.
MINUTE = 60_000


@pytest.fixture
def page(page):
    page.clock.install()
    hurry(page)
    return page


def sit(page, minutes):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 100)))")
    page.clock.fast_forward(minutes * MINUTE)


def sit_and_report(page, minutes):
    def is_reading(response):
        request = response.request
        return request.method == "PUT" and request.post_data_json["time_ms"] >= minutes * MINUTE

    with page.expect_response(is_reading):
        sit(page, minutes)


def minutes(time_ms):
    return time_ms // MINUTE


def test_giving_up_is_offered_after_the_wait_and_works_offline(page, bedside):
    bedside.play(page, THREE_MOVES, TWO_MOVES, give_up_after_ms=2 * MINUTE)
    button, board = page.get_by_role("button", name="do this one"), page.locator("#board")
    expect(button).to_be_hidden()
    place = board.bounding_box()
    sit(page, 2)
    expect(button).to_be_visible()
    assert board.bounding_box() == place
    assert_accessible(page)
    page.context.set_offline(True)
    button.dblclick()
    expect_screen(page, "waiting")
    page.context.set_offline(False)
    to_board(page)
    expect(button).to_be_hidden()
    first, second = bedside.result().trials
    assert (first.ending, minutes(first.duration_ms), second.ending) == ("gave_up", 2, None)


def test_the_time_limit_ends_one_trial_and_the_next_waits_for_the_patient(page, bedside):
    bedside.play(page, THREE_MOVES, TWO_MOVES, time_limit_ms=5 * MINUTE)
    sit(page, 5)
    expect_screen(page, "idle")
    sit(page, 60)
    page.get_by_role("button", name="Continue").click()
    to_board(page)
    solve(page)
    expect_screen(page, "finished")
    first, second = bedside.result().trials
    assert (first.ending, minutes(first.duration_ms), second.minimal) == ("time_limit", 5, True)
    assert minutes(second.duration_ms) == 0


def test_a_trial_that_the_console_ends_keeps_the_time_sat(page, bedside):
    bedside.play(page, THREE_MOVES, TWO_MOVES)
    sit_and_report(page, 3)
    bedside.examine(CouldNotSolve(trial=1))
    assert minutes(bedside.result().trials[0].duration_ms) == 3


def test_a_skip_from_the_padlock_keeps_the_time_on_its_own_problem(db, page, bedside):
    accounts.add(db, "examiner", "clinician", PASSWORD)
    bedside.start(bedside.protocol(THREE_MOVES, TWO_MOVES))
    sign_in_page(page, "examiner").goto(f"/assessments/{bedside.id}")
    page.get_by_role("button", name="Hand over this device").click()
    to_board(page)
    sit(page, 1)
    page.get_by_role("link", name="For the examiner").click()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Unlock").click()
    page.get_by_role("button", name="Skip this problem").click()
    to_board(page)
    solve(page)
    expect_screen(page, "finished")
    first, second = (result := bedside.result()).trials
    assert (first.ending, minutes(first.duration_ms), second.gap_ms) == ("skipped", 1, 0)
    assert "interrupted" not in result.flags


def test_thinking_time_goes_with_the_patient_to_another_device(page, second_device, bedside):
    bedside.play(page, THREE_MOVES)
    sit_and_report(page, 2)
    hurry(second_device)
    bedside.join(second_device)
    to_board(second_device)
    move(second_device, *SOLUTION[0])
    bedside.stored(second_device, 1)
    assert minutes(bedside.result().trials[0].planning_ms) == 2


def test_a_lift_before_a_reload_still_ends_the_planning(page, bedside):
    bedside.play(page, THREE_MOVES)
    sit(page, 1)
    press(page, SOLUTION[0][0])
    sit(page, 5)
    page.reload()
    to_board(page)
    solve(page)
    expect_screen(page, "finished")
    first, second, _ = bedside.stored(page, 3)
    assert [minutes(time) for time in (first.lift_ms, first.time_ms, second.lift_ms)] == [1, 6, 6]


def test_a_reload_on_the_instructions_interrupts_nothing(page, bedside):
    bedside.start(bedside.protocol(THREE_MOVES, practice=[TWO_MOVES]), practice=True)
    bedside.join(page)
    to_board(page)
    solve(page)
    expect(page.get_by_role("heading", name="Now the test begins")).to_be_visible()
    page.reload()
    to_board(page)
    solve(page)
    expect_screen(page, "finished")
    log = assessments.log(bedside.db, bedside.examiner, bedside.id)
    assert "gap" not in [entry.event.kind for entry in log]
