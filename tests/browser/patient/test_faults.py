"""No move is lost or doubled, whatever happens to the network or the page."""

import asyncio
import json

import pytest
from playwright.sync_api import expect

from app.assessment.events import Gap, Move, Pause, Resume, Skip, Stop
from app.clinic import assessments
from app.web.security.gate import Gate
from tests.support.bedside import PATIENT, SOLUTION, THREE_MOVES, TWO_MOVES
from tests.support.playing import expect_screen, hurry, move, shown, solve, to_board
from tests.support.servers import eventually

MOVES = "**/moves"
LONG_AWAY_MS = 3_600_000


@pytest.fixture
def page(page, bedside):
    hurry(page)
    bedside.play(page, THREE_MOVES)
    return page


def storage(page):
    return page.evaluate("JSON.stringify(localStorage)")


def cut_off_moves(page):
    page.context.route(MOVES, lambda route: route.abort())


def gaps(bedside, page, count):
    return [gap.cause for gap in bedside.stored(page, count, "gap")]


def test_offline_play_goes_on_and_finished_waits_until_the_server_has_everything(page, bedside):
    page.context.set_offline(True)
    solve(page)
    assert shown(page) == shown(page, "goal")
    expect_screen(page, "waiting")
    page.wait_for_timeout(1000)
    expect_screen(page, "waiting")
    assert bedside.pegs(page) == []
    assert "from_peg" in storage(page)
    for identifying in (PATIENT.code, PATIENT.name, bedside.patient.id):
        assert identifying not in storage(page) + page.content()

    page.context.set_offline(False)
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION
    assert gaps(bedside, page, 1) == ["network"]
    assert "interrupted" in bedside.result().flags
    assert storage(page) == "{}"
    assert page.evaluate("caches.keys()") == []


def test_queued_moves_survive_a_reload_while_still_offline(page, bedside, monkeypatch):
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    page.context.set_offline(True)
    with monkeypatch.context() as outage:
        # Chromium at times forgets to stay offline for a page that a service worker has served.
        outage.setattr(Gate, "_objection", lambda *_: (503, "Out of reach."))
        move(page, *SOLUTION[0])
        page.reload()
        assert to_board(page)
        assert shown(page) == "R/G/B"
        move(page, *SOLUTION[1])
        assert bedside.pegs(page) == []
    page.context.set_offline(False)
    assert bedside.pegs(page, 2) == SOLUTION[:2]


def test_errors_silence_and_lost_answers_are_retried_and_nothing_is_doubled(new_device, bedside):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    faults = [
        lambda route: route.fulfill(status=503),
        lambda route: route.fulfill(status=429, headers={"Retry-After": "1"}),
        lambda route: route.fulfill(status=200, body="<h1>Join this Wi-Fi</h1>"),
        lambda route: None,  # No answer, ever.
        lose_the_answer,
    ]
    page = new_device()
    page.clock.install()
    bedside.play(page, THREE_MOVES)
    page.route(MOVES, lambda route: faults.pop(0)(route) if faults else route.continue_())
    solve(page)
    eventually(lambda: page.clock.run_for(500) or page.wait_for_timeout(50) or not faults)
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION


def test_a_reload_a_day_later_keeps_the_board_and_the_gap_out_of_the_time(page, bedside):
    move(page, *SOLUTION[0])
    bedside.stored(page, 1)
    address = page.url
    page.goto("about:blank")
    day = 24 * LONG_AWAY_MS
    page.add_init_script(f"const now = Date.now; Date.now = () => now() + {day}")
    page.goto(address)
    assert to_board(page)
    assert shown(page) == "R/G/B"
    move(page, *SOLUTION[1])
    first, second = bedside.stored(page, 2)
    [gap] = bedside.stored(page, 1, "gap")
    assert gap.cause == "reload"
    assert gap.duration_ms >= day
    assert first.time_ms <= gap.time_ms <= second.time_ms < LONG_AWAY_MS
    assert len(assessments.of_patient(bedside.db, bedside.examiner, bedside.patient.id)) == 1


def test_time_away_or_paused_is_kept_out_and_the_board_is_covered(new_device, bedside):
    page = new_device()
    page.clock.install()
    bedside.play(page, THREE_MOVES)
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect(page.locator("#board")).to_be_hidden()
    page.clock.fast_forward(LONG_AWAY_MS)
    page.get_by_role("button", name="Continue").click()
    bedside.examine(Pause())
    expect_screen(page, "paused")
    move(page, 1, 3)
    page.clock.fast_forward(LONG_AWAY_MS)
    bedside.examine(Resume())
    expect_screen(page, "board")
    page.clock.run_for(5000)
    move(page, *SOLUTION[0])
    [stored] = bedside.stored(page, 1)
    assert (stored.from_peg, stored.to_peg) == SOLUTION[0]
    assert 4900 < stored.time_ms < LONG_AWAY_MS
    [gap] = [gap for gap in bedside.stored(page, 1, "gap") if gap.cause == "focus"]
    assert gap.duration_ms >= LONG_AWAY_MS


def test_setting_the_devices_clock_does_not_change_a_time(page, bedside):
    page.evaluate(f"() => {{ const now = Date.now; Date.now = () => now() + {LONG_AWAY_MS}; }}")
    with page.expect_request(MOVES) as sent:
        move(page, *SOLUTION[0])
    body = json.loads(sent.value.post_data)
    assert type(body["time_ms"]) is type(body["lift_ms"]) is int
    assert body["time_ms"] < LONG_AWAY_MS


def test_a_closed_tab_leaves_a_partial_test_and_its_queue_is_sent_on_return(page, bedside):
    move(page, *SOLUTION[0])
    bedside.stored(page, 1)
    cut_off_moves(page)
    move(page, *SOLUTION[1])
    address, context = page.url, page.context
    page.close()
    context.unroute(MOVES)
    bedside.examine(Stop(reason="Too tired"))
    page = context.new_page()
    page.goto(address)
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION[:2]
    assert "partial" in bedside.result().flags


def test_a_second_tab_takes_over_with_the_first_ones_queue(page, bedside):
    cut_off_moves(page)
    move(page, *SOLUTION[0])
    second = page.context.new_page()
    second.goto(page.url)
    expect_screen(page, "elsewhere")
    move(page, 1, 2)
    page.context.unroute(MOVES)
    assert to_board(second)
    move(second, *SOLUTION[1])
    bedside.stored(page, 2)

    page.get_by_role("link", name="Continue here").click()
    expect_screen(second, "elsewhere")
    assert to_board(page)
    move(page, *SOLUTION[2])
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION


def test_after_a_conflict_moves_that_still_fit_the_board_count(page, bedside):
    other = Gap(seq=1, time_ms=0, cause="reload", duration_ms=0)
    bedside.submit(other)
    solve(page)
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION


def test_moves_on_a_board_that_another_device_changed_are_kept_but_set_aside(page, bedside):
    other = Move(seq=1, time_ms=0, from_peg=1, to_peg=3)
    bedside.submit(other)
    move(page, 2, 1)
    expect(page.locator("#message")).to_contain_text("changed on another device")
    assert [stored.set_aside for stored in bedside.stored(page, 2)] == [False, True]
    assert shown(page) == bedside.view().trial.board == "/GB/R"


def test_a_late_move_is_not_applied_to_the_problem_after_a_skip(new_device, bedside):
    page = new_device()
    bedside.play(page, THREE_MOVES, TWO_MOVES)
    cut_off_moves(page)
    move(page, 2, 1)
    bedside.examine(Skip(trial=1))
    expect_screen(page, "feedback")
    page.context.unroute(MOVES)
    assert to_board(page)
    assert bedside.pegs(page, 1) == [(2, 1)]
    assert shown(page) == bedside.view().trial.board == "R/G/B"


def test_a_device_that_lost_its_access_says_so_and_keeps_its_moves(page, second_device, bedside):
    bedside.join(second_device)
    move(page, *SOLUTION[0])
    expect_screen(page, "closed")
    page.reload()
    expect(page.get_by_role("heading")).to_have_text("This device is not connected to a test")
    assert bedside.pegs(page) == []
    bedside.join(page)
    assert bedside.pegs(page, 1) == SOLUTION[:1]


def test_a_move_that_the_server_refuses_never_ends_in_finished(page, bedside):
    page.route(MOVES, lambda route: route.fulfill(status=413), times=1)
    move(page, *SOLUTION[0])
    expect_screen(page, "refused")
    page.get_by_role("link", name="Try again").click()
    assert bedside.pegs(page, 1) == SOLUTION[:1]


def test_the_test_is_played_with_local_storage_switched_off(new_device, bedside):
    hurry(page := new_device())
    refuse = "{ get() { throw new DOMException('Access is denied', 'SecurityError'); } }"
    page.add_init_script(f"Object.defineProperty(window, 'localStorage', {refuse})")
    bedside.play(page, THREE_MOVES)
    solve(page)
    expect_screen(page, "finished")
    assert bedside.pegs(page) == SOLUTION


def test_a_reload_waits_for_a_hanging_server_once_and_not_for_every_file(page, monkeypatch):
    page.evaluate("navigator.serviceWorker.ready.then(() => true)")
    asked, hanging, answer = [], [True], Gate.__call__

    async def hang(gate, scope, receive, send):
        asked.append(scope["path"])
        while hanging:
            await asyncio.sleep(0.05)
        await answer(gate, scope, receive, send)

    monkeypatch.setattr(Gate, "__call__", hang)
    try:
        page.reload()
        assert to_board(page)
        assert "/static/js/play/rules.js" not in asked
    finally:
        hanging.clear()


def test_a_refused_wake_lock_is_asked_for_again_at_the_next_touch(new_device, bedside):
    hurry(page := new_device())
    page.add_init_script("""
        window.asked = 0;
        navigator.wakeLock.request = async () => {
            if (++asked === 1) throw new DOMException("Not yet", "NotAllowedError");
            return { released: false, release() {} };
        };""")
    bedside.play(page, THREE_MOVES)
    move(page, *SOLUTION[0], "tap")
    assert page.evaluate("asked") == 2
