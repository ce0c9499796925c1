"""What the patient is shown, and when. Each screen is checked with axe as it comes up."""

import pytest
from playwright.sync_api import expect

from app.assessment.events import Pause, Resume, Skip, Stop
from tests.support.accessibility import assert_accessible
from tests.support.bedside import SOLUTION, THREE_MOVES, TWO_MOVES
from tests.support.playing import (
    expect_screen,
    hurry,
    move,
    play_to_end,
    press,
    shown,
    solve,
    to_board,
)

SIZES = [(320, 568), (568, 320), (390, 844), (600, 960), (960, 600), (1920, 1080)]
RECORD_SCREENS = """
window.seen = [];
new MutationObserver(() => seen.push(document.querySelector("main").innerText))
    .observe(document, { subtree: true, attributeFilter: ["data-screen"] });
window.boards = [];
const note = ({ target }) => target.closest("#board") && boards.push(target.dataset.board);
new MutationObserver((changes) => changes.forEach(note))
    .observe(document, { subtree: true, attributeFilter: ["data-board"] });
"""


@pytest.fixture
def page(page):
    page.add_init_script(RECORD_SCREENS)
    hurry(page)
    return page


def seen(page):
    """All the text so far, since some screens pass in a moment."""
    return " ".join(page.evaluate("seen"))


def assert_fits(page):
    overflow = """() => [...document.querySelectorAll("section, section *")]
        .filter((element) => {
            const { left, top, right, bottom } = element.getBoundingClientRect();
            return Math.min(left, top, innerWidth - right, innerHeight - bottom) < -1;
        })
        .map((element) => element.outerHTML.slice(0, 60))"""
    for width, height in SIZES:
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(overflow) == [], (width, height)


def test_every_screen_is_accessible_and_fits_every_device_in_the_longest_language(page, bedside):
    def check(name):
        expect_screen(page, name)
        assert_accessible(page)
        assert_fits(page)

    protocol = bedside.protocol(THREE_MOVES, trial_ends="first_error", announce_minimum=True)
    bedside.start(protocol, language="de")
    bedside.join(page)
    for _ in range(2):
        check("instructions")
        page.click("#continue")
    expect_screen(page, "board")
    move(page, 1, 2)
    press(page, 1)
    check("board")
    bedside.examine(Pause())
    check("paused")
    bedside.examine(Resume())
    page.evaluate("dispatchEvent(new Event('blur'))")
    check("away")
    bedside.examine(Stop(reason="Too tired"))
    check("finished")

    show = """async (screen) => {
        const { Screens } = await import("/static/js/play/screens.js");
        new Screens().show(...screen);
    }"""
    feedback = [("feedback", kind) for kind in ("minimal", "solved", "neutral", "empty_peg")]
    lessons = [("instructions", "copying"), ("instructions", "training")]
    notices = [(name,) for name in ("waiting", "elsewhere", "closed", "refused")]
    for screen in [*feedback, *lessons, *notices, ("board", "training")]:
        page.evaluate(show, screen)
        check(screen[0])


def test_the_pages_before_an_assessment_are_accessible_and_in_the_browsers_language(new_device):
    page = new_device(locale="fr-CA")
    assert page.goto(f"/play/{'0' * 32}").status == 401
    expect(page.get_by_role("heading")).to_have_text("Cet appareil n’est relié à aucun test")
    assert_accessible(page)
    page.get_by_role("link").click()
    expect(page.get_by_role("heading")).to_have_text("Bienvenue")
    assert_accessible(page)


def test_the_page_speaks_the_assessments_language(page, bedside):
    bedside.start(bedside.protocol(THREE_MOVES), language="it")
    bedside.join(page)
    expect(page.locator("html")).to_have_attribute("lang", "it")
    expect(page.get_by_role("heading", name="Come funziona")).to_be_visible()
    to_board(page)
    press(page, 1)
    expect(page.locator("#announcements")).to_contain_text("Ha preso la pallina")


def test_practice_and_copying_come_first_and_a_broken_rule_repeats_the_practice(page, bedside):
    protocol = bedside.protocol(TWO_MOVES, practice=[THREE_MOVES])
    bedside.start(protocol, practice=True, copying=True)
    bedside.join(page)
    to_board(page)
    move(page, 1, 2)
    solve(page)
    to_board(page)
    assert shown(page) == "R/GB/"
    solve(page)
    to_board(page)
    solve(page)
    to_board(page)
    while (trial := bedside.view().trial).phase == "copying":
        bedside.examine(Skip(trial=trial.number))
    expect_screen(page, "instructions")
    play_to_end(page)
    steps = ["How it works", "some practice", "peg that is full", "Just one move", "test begins"]
    places = [seen(page).index(step) for step in steps]
    assert places == sorted(places)
    assert seen(page).count("How it works") == 1


def test_a_first_error_ends_the_trial_even_offline_and_gives_nothing_away(page, bedside):
    bedside.play(page, THREE_MOVES, TWO_MOVES, trial_ends="first_error")
    assert "may end before you finish" in seen(page)
    page.context.set_offline(True)
    move(page, 1, 3)
    move(page, 2, 1)
    expect_screen(page, "waiting")
    page.context.set_offline(False)
    to_board(page)
    assert bedside.pegs(page) == [(1, 3)]
    assert "Thank you" in seen(page)
    assert "all right" not in seen(page)


def test_the_announced_number_of_moves_caps_an_attempt_and_another_follows(page, bedside):
    rules = {"announce_minimum": True, "attempts": 3, "extra_moves": 0, "feedback": True}
    bedside.play(page, TWO_MOVES, THREE_MOVES, **rules)
    assert "told how many moves" in seen(page)
    assert "you can try again" in seen(page)
    expect(page.locator("#task")).to_have_text("Solve it in 2 moves")
    page.context.set_offline(True)
    for pegs in [(1, 2), (3, 1), (2, 3)]:
        move(page, *pegs)
    page.context.set_offline(False)
    to_board(page)
    assert bedside.pegs(page) == [(1, 2), (3, 1)]
    assert "try that one again" in seen(page)
    assert shown(page) == "R/G/B"
    solve(page)
    to_board(page)
    assert "That was the shortest way" in seen(page)


def test_a_trials_time_starts_with_its_board_and_not_with_the_instructions(page, bedside):
    page.clock.install()
    bedside.start(bedside.protocol(THREE_MOVES))
    bedside.join(page)
    expect_screen(page, "instructions")
    page.clock.fast_forward("10:00")
    to_board(page)
    expect(page.get_by_role("button", name="Hint")).to_be_hidden()
    move(page, *SOLUTION[0])
    assert bedside.stored(page, 1)[0].time_ms < 600_000


def test_training_gives_a_hint_and_replays_the_best_solution(page, bedside):
    bedside.start("paper-11")
    bedside.examine(Stop(reason="Too tired"))
    bedside.start("paper-11", training_from=bedside.id)
    bedside.join(page)
    to_board(page)
    trial, message = bedside.view().trial, page.locator("#message")
    page.get_by_role("button", name="Hint").click()
    marked = [int(peg.get_attribute("value")) for peg in page.locator(".marked").all()]
    assert marked == sorted(trial.best_moves[trial.start][0])
    expect(message).to_contain_text("ball with the")

    page.get_by_role("button", name="Show me how").click()
    expect(message).to_have_text("Now it’s your turn.")
    boards = page.evaluate("boards")
    assert (trial.goal, len(set(boards))) == (boards[-2], trial.target_moves + 1)
    assert shown(page) == trial.start
    assert len(bedside.stored(page, 2, "hint")) == 2
    assert bedside.pegs(page) == []
