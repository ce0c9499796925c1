"""Moving the balls, also with a hand that shakes."""

import pytest
from playwright.sync_api import expect

from app.puzzles.towers import LONDON, PEGS
from tests.support.bedside import THREE_MOVES
from tests.support.playing import DOUBLED_MS, centre, hurry, move, press, shown

START = "R/GB/"


@pytest.fixture
def page(second_device, bedside):
    hurry(second_device)
    bedside.play(second_device, THREE_MOVES)
    return second_device


def touch(page, *points, end="touchEnd"):
    """One finger's way from touching the screen to leaving it."""
    device = page.context.new_cdp_session(page)
    for index, (x, y) in enumerate(points):
        event = {"type": "touchMove" if index else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        device.send("Input.dispatchTouchEvent", event)
    device.send("Input.dispatchTouchEvent", {"type": end, "touchPoints": []})


def double_tap(page, peg):
    """Both taps carry their own times, so a busy machine cannot pull them apart."""
    device = page.context.new_cdp_session(page)
    x, y = centre(page, peg)
    now = page.evaluate("Date.now()") / 1000
    for step, kind in enumerate(["touchStart", "touchEnd"] * 2):
        points = [{"x": x + step, "y": y}] if kind == "touchStart" else []
        event = {"type": kind, "touchPoints": points, "timestamp": now + step * 0.03}
        device.send("Input.dispatchTouchEvent", event)


def test_a_finger_drags_and_the_lift_and_the_drop_are_timed(page, bedside):
    page.wait_for_timeout(300)
    touch(page, centre(page, 2), centre(page, 1), centre(page, 3))
    [stored] = bedside.stored(page, 1)
    assert (stored.from_peg, stored.to_peg, stored.input) == (2, 3, "drag")
    assert 0 < stored.lift_ms < stored.time_ms
    assert shown(page) == bedside.view().trial.board == "R/G/B"


def test_a_shaky_tap_is_no_drag_even_across_the_line_between_two_pegs(page, bedside):
    (x, y), (right, _) = centre(page, 2), centre(page, 3)
    line = (x + right) / 2
    touch(page, (line - 10, y), (line - 40, y + 30), (line + 25, y - 20))
    assert shown(page) == START
    press(page, 1, "tap")
    [stored] = bedside.stored(page, 1)
    assert (stored.from_peg, stored.to_peg, stored.input) == (2, 1, "tap")


@pytest.mark.parametrize(("rested", "board"), [(0.1, START), (2, "R/G/B")])
def test_a_second_finger_plays_only_once_the_first_is_resting(page, rested, board):
    device, now = page.context.new_cdp_session(page), page.evaluate("Date.now()") / 1000
    first, lift, drop = (dict(zip("xy", centre(page, n), strict=True), id=n) for n in PEGS)
    steps = [("touchStart", [first], 0)]
    for finger in (lift, drop):
        steps += [("touchStart", [first, finger], rested), ("touchEnd", [finger], rested)]
    for index, (kind, points, later) in enumerate(steps):
        event = {"type": kind, "touchPoints": points, "timestamp": now + later + index * 0.03}
        device.send("Input.dispatchTouchEvent", event)
    assert shown(page) == board


def test_a_doubled_tap_counts_once(page, bedside):
    double_tap(page, 2)
    double_tap(page, 3)
    move(page, 2, 1, "tap")
    assert bedside.pegs(page, 2) == [(2, 3), (2, 1)]


def test_a_touch_that_the_system_cancels_leaves_the_ball_in_hand(page, bedside):
    touch(page, centre(page, 2), centre(page, 3), end="touchCancel")
    assert shown(page) == START
    press(page, 1, "tap")
    assert bedside.pegs(page, 1) == [(2, 1)]


def test_a_put_back_is_stored_and_moves_nothing(page, bedside):
    move(page, 2, 2, "tap")
    page.wait_for_timeout(DOUBLED_MS + 50)
    touch(page, centre(page, 2), centre(page, 3), centre(page, 2))
    press(page, 1)
    page.keyboard.press("Escape")
    assert bedside.pegs(page, 3) == [(2, 2), (2, 2), (1, 1)]
    assert (shown(page), bedside.view().trial.moves) == (START, 0)


def test_only_the_first_break_of_each_rule_gets_a_reminder(page, bedside):
    message = page.locator("#message")
    move(page, 1, 2)
    expect(message).to_contain_text("That peg is full")
    press(page, 3)
    expect(message).to_contain_text("That peg is empty")
    move(page, 1, 1)
    move(page, 1, 2)
    assert bedside.pegs(page, 4) == [(1, 2), (3, 3), (1, 1), (1, 2)]
    expect(message).to_be_empty()
    assert shown(page) == START


def test_arrows_and_enter_play_and_a_screen_reader_is_told_each_step(page, bedside):
    told = page.locator("#announcements")
    expect(told).to_contain_text("Goal: On the tall peg, from the top: green ball, red ball.")
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(told).to_have_text("You are holding the blue ball.")
    for key in ("ArrowRight", "Space"):
        page.keyboard.press(key)
    expect(told).to_have_text("The blue ball is now on the short peg.")
    expect(page.locator(":focus")).to_have_accessible_name(
        "On the short peg, from the top: blue ball."
    )
    assert [move.input for move in bedside.stored(page, 1)] == ["keyboard"]


def test_a_ball_glides_unless_motion_is_reduced(page):
    gliding = """async (board) => {
        const { showBoard } = await import("/static/js/board.js");
        const svg = document.querySelector("#board svg");
        showBoard(svg, board);
        return svg.getAnimations({ subtree: true }).length > 0;
    }"""
    assert page.evaluate(gliding, "R/G/B")
    page.emulate_media(reduced_motion="reduce")
    assert not page.evaluate(gliding, START)


def test_the_browser_and_the_server_agree_on_every_move_from_every_board(page):
    cases = [(board, a, b) for board in LONDON.moves for a in PEGS for b in PEGS]
    judge = """async (cases) => {
        const { after, violation } = await import("/static/js/play/rules.js");
        return cases.map((move) => [after(...move), violation(...move)]);
    }"""
    assert page.evaluate(judge, cases) == [
        [LONDON.after(*case), LONDON.violation(*case)] for case in cases
    ]
