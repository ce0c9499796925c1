"""The examiner on one device, the patient on another."""

import re

import pytest
from playwright.sync_api import expect

from app.clinic import assessments
from app.clinic.access import accounts
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.bedside import SOLUTION, THREE_MOVES, TWO_MOVES
from tests.support.playing import best_move, expect_screen, move, shown, solve, to_board
from tests.support.records import add_patient


@pytest.fixture
def examiner(db, page):
    caller = accounts.add(db, "examiner", "clinician", PASSWORD, clinic="Clinic A")
    sign_in_page(page, "examiner")
    return caller


@pytest.fixture
def console(examiner, page, second_device, bedside):
    bedside.play(second_device, THREE_MOVES, TWO_MOVES)
    page.goto(f"/assessments/{bedside.id}/console")
    expect_state(page, "live")
    return page


def expect_state(page, state):
    expect(page.locator("#console")).to_have_attribute("data-state", state)


def expect_mirrored(page, device):
    for picture in ("board", "goal"):
        svg = page.locator(f"#{picture} svg")
        expect(svg).to_have_attribute("data-board", shown(device, picture))


def test_a_paired_test_is_mirrored_and_estimated_at_each_move(db, examiner, page, second_device):
    page.goto(f"/patients/{add_patient(db, examiner).id}")
    page.get_by_label("Practice first").uncheck()
    page.get_by_role("button", name="Use a second device").click()
    second_device.goto(f"/pair?code={page.locator('#code').inner_text()}")
    second_device.get_by_role("button").click()
    expect_state(page, "live")
    assert to_board(second_device)

    before = page.locator("#estimate").inner_html(), page.locator("#map").inner_html()
    move(second_device, *best_move(second_device), "tap")
    expect(page.locator("#trial")).to_contain_text("1 move made")
    expect_mirrored(page, second_device)
    assert "No estimate yet" in before[0]
    expect(page.locator("#estimate svg")).to_be_visible()
    assert page.locator("#map").inner_html() != before[1]
    expect(page.locator("#map .map-panels .tried")).to_have_count(1)
    assert_accessible(page)


def test_the_board_does_not_wait_for_the_estimate(console, second_device):
    console.route("**/findings", lambda route: None)
    move(second_device, *SOLUTION[0])
    expect_mirrored(console, second_device)
    expect(console.locator("#trial")).to_contain_text("0 moves made")


def test_the_examiner_pauses_notes_skips_and_stops(console, second_device, bedside):
    console.get_by_role("button", name="Pause").click()
    expect_screen(second_device, "paused")
    expect_state(console, "paused")
    assert_accessible(console)
    console.get_by_role("button", name="Resume").click()
    assert to_board(second_device)

    console.get_by_label("What you observe").fill("Asks for water")
    console.keyboard.press("Enter")
    note = re.compile(r"\d\d:\d\d:\d\d · Problem 1Asks for water")
    expect(console.locator("#notes")).to_have_text(note)

    console.get_by_role("button", name="Skip").dblclick(delay=150)
    expect(console.locator("#trials")).to_contain_text("Skipped by the examiner")
    assert bedside.view().trial.number == 2

    console.get_by_label("What you observe").fill("Rubs her eyes")
    console.get_by_role("button", name="Stop").click()
    console.get_by_label("Reason").fill("Too tired")
    assert_accessible(console)
    console.get_by_role("dialog").get_by_role("button", name="Stop").click()
    expect_screen(second_device, "finished")
    expect(console.get_by_role("main")).to_contain_text("Asks for water")
    expect(console.get_by_role("main")).to_contain_text("Rubs her eyes")
    assert console.url.endswith("/report")


def test_could_not_solve_fails_one_problem_and_leaving_keeps_a_note(db, console, bedside):
    console.get_by_role("button", name="Could not solve").dblclick(delay=150)
    expect(console.locator("#trial")).to_contain_text("Problem 2")
    assert [trial.ending for trial in bedside.result().trials] == ["could_not_solve", None]
    console.get_by_label("What you observe").fill("Froze")
    console.get_by_role("link", name="Change device").click()
    console.wait_for_url(f"**/assessments/{bedside.id}")
    assert [note.text for note in bedside.stored(console, 1, "note")] == ["Froze"]


def test_a_lost_connection_is_shown_keeps_the_note_and_is_caught_up(console, second_device):
    console.context.set_offline(True)
    expect(console.get_by_text("The connection is lost")).to_be_visible()
    console.get_by_label("What you observe").fill("Tremor")
    console.keyboard.press("Enter")
    expect(console.get_by_text("The server did not answer")).to_be_visible()
    expect(console.get_by_label("What you observe")).to_have_value("Tremor")
    assert_accessible(console)
    move(second_device, *SOLUTION[0])
    console.context.set_offline(False)
    expect_state(console, "live")
    expect_mirrored(console, second_device)


def test_the_end_leads_to_the_report_and_still_takes_a_note(db, console, second_device, bedside):
    console.get_by_label("What you observe").fill("Pleased")
    while to_board(second_device):
        solve(second_device)
    expect_state(console, "ended")
    console.get_by_role("button", name="Add note").click()
    expect(console.locator("#notes")).to_contain_text("Pleased")
    assert_accessible(console)
    console.get_by_role("link", name="Open the report").click()
    console.wait_for_url("**/report")
    assert assessments.get(db, bedside.examiner, bedside.id).status == "completed"
