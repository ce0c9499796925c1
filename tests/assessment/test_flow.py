from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.assessment.events import (
    EVENT,
    MAX_EVENTS_PER_TRIAL,
    Gap,
    Hint,
    Move,
    Note,
    Pause,
    Resume,
    Skip,
    Stop,
)
from app.assessment.progress import Progress
from app.assessment.trials import replay
from app.errors import Conflict, InvalidInput
from app.protocols.library import shipped, shipped_names
from tests.support.sitting import Sitting


@pytest.fixture
def sitting():
    return Sitting(shipped("paper-11"))


def test_the_posterior_changes_with_each_move_and_is_stored_when_a_problem_ends(sitting):
    before = sitting.result
    sitting.good_move()
    assert sitting.result.mastery != before.mastery
    assert sitting.step.estimate is None
    sitting.solve()
    assert sitting.step.estimate.mastery == sitting.result.mastery


def test_a_trial_of_the_paper_ends_at_its_first_error(sitting):
    sitting.bad_move()
    first = sitting.result.trials[0]
    assert (first.ending, first.first_error, sitting.trial.number) == ("first_error", 0, 2)
    assert sitting.view.feedback == "neutral"


def test_violations_and_put_backs_are_kept_and_change_neither_board_nor_posterior(sitting):
    before, board = sitting.result, sitting.trial.board
    sitting.break_a_rule()
    occupied = next(peg for peg, balls in enumerate(board.split("/"), 1) if balls)
    sitting.move(occupied, occupied)
    after = sitting.result
    assert (sitting.trial.board, sitting.trial.moves, sitting.view.next_seq) == (board, 0, 3)
    assert (after.classic.rule_violations, after.classic.put_backs) == (1, 1)
    assert after.mastery == before.mastery
    assert len(sitting.view.rules_broken) == 1


def test_each_problem_is_asked_once_in_changing_colours_until_none_is_left():
    result = Sitting(shipped("paper-31").changed(stop={})).solve_all()
    assert sorted(trial.problem for trial in result.trials) == sorted(result.mastery)
    assert all(one.goal != next_one.goal for one, next_one in pairwise(result.trials))
    assert result.ended_by == "no_problem_left"


def test_the_test_stops_as_soon_as_one_state_is_probable_enough():
    sitting = Sitting(shipped("paper-11").changed(stop={"modal_probability": 0.06}))
    while sitting.trial:
        assert sitting.result.modal_probability <= 0.06
        sitting.solve()
    assert sitting.result.modal_probability > 0.06
    assert sitting.result.ended_by == "precision"


def test_the_seed_decides_the_test():
    logs = [Sitting(shipped("paper-31"), seed).solve_all().trials for seed in (1, 1, 2)]
    assert logs[0] == logs[1] != logs[2]


def test_a_retest_leaves_out_the_last_visits_problems_while_it_has_others():
    protocol = shipped("paper-31").changed(stop={"max_problems": 20})
    seen = Sitting(protocol).solve_all().tried
    again = Sitting(protocol, avoid=seen).solve_all().tried
    assert [problem in seen for problem in again] == [False] * 11 + [True] * 9


def test_a_move_made_before_a_skip_is_kept_but_not_applied_to_the_next_problem(sitting):
    sitting.send(Skip(trial=1))
    board = sitting.trial.board
    sitting.good_move(trial=1)
    sitting.good_move(set_aside=True)
    assert (sitting.trial.board, sitting.view.next_seq) == (board, 3)
    assert {"late_moves", "skipped_problems"} <= set(sitting.result.flags)
    with pytest.raises(Conflict):
        sitting.send(Skip(trial=1))


def test_a_stopped_test_is_partial_and_what_arrives_later_changes_nothing(sitting):
    sitting.solve()
    sitting.good_move()
    sitting.send(Stop(reason="Tired"))
    stored = sitting.step.result
    assert (stored.ended_by, stored.classic.problems) == ("examiner", 1)
    assert "partial" in stored.flags
    sitting.move(1, 2, trial=2)
    sitting.send(Note(text="Typed as the test ended"))
    assert sitting.result == stored
    with pytest.raises(Conflict, match="stopped"):
        sitting.move(1, 2)


def test_a_gap_is_flagged_and_is_in_no_time(sitting):
    sitting.send(Gap(seq=1, time_ms=200, cause="focus", duration_ms=86_400_000))
    sitting.solve()
    trial = sitting.result.trials[0]
    assert (trial.planning_ms, trial.gap_ms) == (1200, 86_400_000)
    assert "interrupted" in sitting.result.flags


def test_a_trial_cannot_grow_without_end(sitting):
    sitting.finish_trial(sitting.break_a_rule)
    first = sitting.result.trials[0]
    assert (first.ending, len(first.moves)) == ("event_limit", MAX_EVENTS_PER_TRIAL)


def test_events_out_of_place_are_refused(sitting):
    with pytest.raises(Conflict, match="the next is 1"):
        sitting.send(Move(seq=2, from_peg=1, to_peg=2, time_ms=0))
    with pytest.raises(Conflict, match="has not begun"):
        sitting.move(1, 2, trial=2)
    with pytest.raises(InvalidInput, match="training"):
        sitting.send(Hint(seq=1, time_ms=0))


ACTIONS = st.sampled_from(["good", "good", "good", "skip", "pause", "resume"]) | st.tuples(
    st.integers(1, 3), st.integers(1, 3)
)


@given(st.sampled_from(shipped_names()), st.booleans(), st.lists(ACTIONS, max_size=60))
def test_whatever_happens_the_stored_log_gives_the_same_progress_and_result(
    name, practice, actions
):
    sitting = Sitting(shipped(name), practice=practice)
    for action in actions:
        if not sitting.trial:
            break
        examiner = {"skip": Skip(trial=sitting.trial.number), "pause": Pause(), "resume": Resume()}
        if action in examiner:
            sitting.send(examiner[action])
        else:
            sitting.good_move() if action == "good" else sitting.move(*action)
    if sitting.trial:
        sitting.send(Stop(reason="Enough"))
    stored = sitting.step
    sitting.log = [EVENT.validate_json(event.model_dump_json()) for event in sitting.log]
    assert replay(sitting.log).progress == Progress.model_validate_json(
        stored.progress.model_dump_json()
    )
    assert sitting.result == stored.result
    assert sum(len(trial.moves) for trial in stored.result.trials) == stored.progress.next_seq - 1
