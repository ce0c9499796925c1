"""The times and counts of a trial say what happened."""

from app.assessment.events import Gap, Hint
from app.protocols.library import shipped
from tests.support.bedside import THREE_MOVES, fixed_protocol
from tests.support.sitting import Sitting


def test_touching_an_empty_peg_does_not_end_the_planning():
    sitting = Sitting(fixed_protocol(THREE_MOVES))
    sitting.move(3, 3, after_ms=400)
    sitting.good_move(after_ms=6600, lift_ms=6700)
    [trial] = sitting.solve_all().trials
    assert (trial.planning_ms, trial.execution_ms, trial.violations) == (6700, 2300, 1)


def test_rules_broken_in_later_attempts_are_counted_apart():
    sitting = Sitting(shipped("shallice-12"))
    sitting.finish_trial(sitting.bad_move)
    for _ in range(12):
        sitting.break_a_rule()
    classic = sitting.result.classic
    assert (classic.rule_violations, classic.later_rule_violations) == (0, 12)


def test_a_triple_tap_is_one_hint_and_a_replay_is_none():
    sitting = Sitting(shipped("paper-11"), train_from=())
    asked = [(1000, "move"), *((ms, "move") for ms in (5000, 5200, 5400))]
    for seq, (ms, shown) in enumerate([*asked, (6000, "solution"), (6100, "solution")], 1):
        sitting.send(Hint(seq=seq, time_ms=ms, shown=shown))
    [trial] = sitting.result.trials
    assert (trial.hints, trial.replays) == (2, 2)


def test_a_gap_in_practice_does_not_flag_the_test():
    for practice in (True, False):
        sitting = Sitting(fixed_protocol(THREE_MOVES), practice=practice)
        sitting.send(Gap(seq=1, time_ms=0, cause="reload", duration_ms=900))
        assert ("interrupted" in sitting.solve_all().flags) == (not practice)
