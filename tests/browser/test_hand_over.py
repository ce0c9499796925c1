import pytest
from playwright.sync_api import expect

from app.assessment.events import Pause
from app.clinic.access import accounts
from tests.support.access import PASSWORD, sign_in_page, time_passes
from tests.support.accessibility import assert_accessible
from tests.support.bedside import PATIENT, THREE_MOVES
from tests.support.playing import to_board


@pytest.fixture
def desk(db, page, bedside):
    """A clinician's page, on an assessment that has yet to be given."""
    accounts.add(db, "examiner", "clinician", PASSWORD)
    bedside.start(bedside.protocol(THREE_MOVES))
    sign_in_page(page, "examiner").goto(f"/patients/{bedside.patient.id}")
    page.goto(f"/assessments/{bedside.id}")
    return page


def hand_over(page):
    page.get_by_role("button", name="Hand over this device").click()
    page.wait_for_url("**/play/*")


def expect_locked(page):
    expect(page.get_by_role("heading", name="Locked")).to_be_visible()
    assert PATIENT.name not in page.content() and PATIENT.code not in page.content()


def test_back_button_address_bar_and_open_tab_reveal_nothing(desk, bedside):
    other_tab = desk.context.new_page()
    other_tab.goto("/patients")
    expect(other_tab.get_by_text(PATIENT.name)).to_be_visible()
    hand_over(desk)
    expect_locked(other_tab)
    for _ in range(2):
        desk.go_back()
        expect_locked(desk)
    for path in (f"/patients/{bedside.patient.id}", f"/assessments/{bedside.id}/report", "/"):
        desk.goto(path)
        expect_locked(desk)
    assert desk.goto("/api/v1/patients").status == 403


def test_an_open_tab_goes_blank_even_if_the_server_is_out_of_reach(desk):
    other_tab = desk.context.new_page()
    other_tab.goto("/patients")
    # A 204 leaves a tab on its page, as a request that hangs does.
    other_tab.route("**/*", lambda route: route.fulfill(status=204))
    hand_over(desk)
    expect(other_tab.locator("body")).to_be_empty()


def test_a_page_kept_for_the_back_button_is_kept_empty(desk):
    # Chromium under Playwright keeps no such pages, but Safari does in spite of `no-store`.
    desk.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
    expect(desk.locator("body")).to_be_empty()
    desk.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(desk.get_by_role("button", name="Hand over this device")).to_be_visible()


def test_the_patient_can_go_back_to_the_test_and_the_examiner_can_unlock(desk, bedside):
    hand_over(desk)
    desk.get_by_role("link", name="For the examiner").click()
    expect_locked(desk)
    assert_accessible(desk)
    desk.get_by_role("link", name="Back to the puzzles").click()
    assert to_board(desk)
    desk.goto("/unlock")
    desk.get_by_label("Password").fill(PASSWORD)
    desk.get_by_role("button", name="Unlock").click()
    desk.wait_for_url(f"**/assessments/{bedside.id}")
    expect(desk.get_by_role("heading", name=PATIENT.name)).to_be_visible()


def test_a_second_device_joins_by_code_and_the_console_opens(desk, second_device):
    desk.get_by_role("button", name="Use a second device").click()
    code = desk.locator("#code").inner_text()
    assert_accessible(desk)
    second_device.goto("/pair")
    for typed in ("wrong", code.lower()):
        second_device.get_by_label("Enter your code").fill(typed)
        assert_accessible(second_device)
        second_device.get_by_role("button", name="Start").tap()
    assert to_board(second_device)
    desk.wait_for_url("**/console")


def test_an_unattended_page_leaves_the_screen_when_its_session_ends(db, desk):
    desk.clock.install()
    desk.reload()
    time_passes(db, minutes=31)
    desk.clock.fast_forward("31:00")
    expect(desk.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_stuck_patient_is_moved_on_without_seeing_a_result(desk, bedside):
    bedside.start("paper-11")
    desk.goto(f"/assessments/{bedside.id}")
    hand_over(desk)
    desk.goto("/unlock")
    desk.get_by_label("Password").fill(PASSWORD)
    desk.get_by_role("button", name="Unlock").click()
    desk.get_by_role("button", name="Skip this problem and hand over").click()
    assert to_board(desk)
    assert bedside.view().trial.number == 2


def test_handing_over_a_paused_test_resumes_it(desk, bedside):
    bedside.examine(Pause())
    desk.reload()
    expect(desk.get_by_text("also resumes")).to_be_visible()
    hand_over(desk)
    assert to_board(desk)


def test_the_padlock_stays_on_the_page_while_offline(desk):
    hand_over(desk)
    desk.context.set_offline(True)
    desk.get_by_role("link", name="For the examiner").click()
    expect(desk.get_by_text("There is no connection")).to_be_visible()
    desk.context.set_offline(False)
    desk.get_by_role("link", name="For the examiner").click()
    expect_locked(desk)
