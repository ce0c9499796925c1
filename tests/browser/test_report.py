import pytest
from playwright.sync_api import expect

from app.assessment.events import Move, Note
from app.clinic import assessments
from app.clinic.access import accounts
from app.puzzles.towers import LONDON
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.records import add_patient, played
from tests.support.reports import own_protocol, simulated, wanderer


@pytest.fixture
def examiner(db):
    return accounts.add(db, "examiner", "admin", PASSWORD)


def open_report(page, id):
    sign_in_page(page, "examiner").goto(f"/assessments/{id}/report?appendix=true")
    return page


@pytest.mark.parametrize("width", [320, 1280])
def test_the_report_is_accessible_and_fits_the_screen(db, examiner, new_device, width):
    patient = add_patient(db, examiner, "W" * 64, name="مريض " + "M" * 150)
    simulated(db, examiner, patient)
    id = simulated(db, examiner, patient, ability=-5, copying=True)
    assessments.comment(db, examiner, id, "x" * 500)
    page = open_report(new_device(viewport={"width": width, "height": 800}), id)

    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="Replay Problem 1", exact=True).click()
    assert_accessible(page)


def test_a_trial_replays_at_its_real_pace(db, examiner, page):
    view = assessments.start(db, examiner, add_patient(db, examiner).id, own_protocol(db, examiner))
    start = view.trial.start
    (from_peg, to_peg), after = next(iter(LONDON.moves[start].items()))
    for move in [
        Move(seq=1, from_peg=from_peg, to_peg=from_peg, lift_ms=60_000, time_ms=90_000),
        Move(seq=2, from_peg=from_peg, to_peg=to_peg, lift_ms=150_000, time_ms=180_000),
    ]:
        assessments.submit(db, examiner, view.id, move)
    assessments.examine(db, examiner, view.id, Note(text="Hesitant"))
    page.clock.install()
    open_report(page, view.id).get_by_role("button", name="Replay Problem 1").click()
    replay = page.get_by_role("dialog", name="Problem 1")
    board = replay.get_by_role("img", name="The patient's board")

    expect(replay.get_by_role("img", name="The goal")).to_have_attribute(
        "data-board", view.trial.goal
    )
    page.clock.fast_forward(100_000)
    expect(replay).to_contain_text("Ball put back")
    expect(board).to_have_attribute("data-board", start)
    page.clock.fast_forward(80_000)
    expect(board).to_have_attribute("data-board", after)
    expect(replay).to_contain_text("180.0 s of 180.0 s")
    expect(replay.get_by_role("button", name="Play")).to_be_visible()


def test_a_replay_steps_through_every_board_of_the_trail(db, examiner, page):
    id = played(db, examiner, protocol=own_protocol(db, examiner), mover=wanderer(2))
    trial = assessments.result(db, examiner, id).trials[1]
    open_report(page, id).get_by_role("button", name="Replay Problem 2").click()
    replay = page.get_by_role("dialog", name="Problem 2")
    replay.get_by_role("slider").press("Home")
    replay.get_by_role("button", name="Previous move").click()

    for index, move in enumerate(trial.moves):
        replay.get_by_role("slider").press("ArrowRight")
        expect(replay.locator("svg").first).to_have_attribute("data-board", move.board)
        assert ("first error" in replay.inner_text()) == (index == trial.first_error)


def test_the_findings_are_copied_as_plain_sentences(db, examiner, new_device):
    page = new_device(permissions=["clipboard-read", "clipboard-write"])
    open_report(page, simulated(db, examiner)).get_by_role("button", name="Copy the").click()

    expect(page.get_by_text("Copied.")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("Planning was assessed on")
    assert copied.endswith("not a diagnosis.")


def test_a_clinician_comments_downloads_and_voids(db, examiner, page):
    open_report(page, played(db, examiner)).get_by_role("button", name="Add comments").click()
    page.get_by_role("textbox", name="Comments").fill("Cooperative throughout.")
    page.get_by_role("button", name="Save comments").click()
    expect(page.locator("#comments")).to_contain_text("Cooperative throughout.")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")

    page.get_by_role("button", name="Void this assessment").click()
    page.get_by_label("Reason").fill("Wrong patient")
    page.get_by_role("button", name="Void assessment").click()
    expect(page.get_by_text("Do not use this assessment")).to_be_visible()
    expect(page.get_by_role("heading", name="Findings")).to_have_count(0)
    assert_accessible(page)


def test_the_appendix_and_another_language_are_one_click_away(db, examiner, page):
    sign_in_page(page, "examiner").goto(f"/assessments/{played(db, examiner)}/report")
    expect(page.locator("#trails")).to_have_count(0)

    page.get_by_role("link", name="Add the appendix").click()
    page.get_by_role("link", name="Deutsch").click()

    expect(page.locator("#trails")).to_be_visible()
    expect(page.locator("#page-one")).to_have_attribute("lang", "de")
    address = page.get_by_role("link", name="Download PDF").get_attribute("href")
    assert address.lower().endswith("language=de&appendix=true")


def test_one_click_starts_training(db, examiner, page):
    id = simulated(db, examiner)
    open_report(page, id).get_by_role("button", name="Start training").click()
    page.wait_for_url(lambda url: id not in url)

    patient = assessments.get(db, examiner, id).patient
    assert [run.training_from for run in assessments.training_of(db, examiner, patient.id)] == [id]
