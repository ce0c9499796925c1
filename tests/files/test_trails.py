import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.errors import InvalidInput
from app.puzzles.space import ProblemSpace
from app.puzzles.towers import hanoi
from app.research.trails import read_visits
from tests.support.files import HEADER, TRAILS, as_csv, as_xlsx, lines

CLEAN = read_visits(TRAILS.encode())


def read(*rows, header=HEADER, **options):
    return read_visits("\n".join([header, *rows]).encode(), **options)


def test_rows_become_visits_with_their_trials():
    assert [(visit.participant, visit.visit) for visit in CLEAN] == [("007", "1"), ("Zoë", "1")]
    solved, unsolved = CLEAN[0].trials
    assert (solved.minimal, solved.ending, solved.planning_ms) == (True, "solved", 2100)
    assert [move.outcome for move in unsolved.moves] == ["put_back", "error"]
    assert (unsolved.ending, unsolved.legal_moves) == ("unsolved", 1)


def test_every_colouring_is_the_same_problem():
    assert {trial.problem for trial in CLEAN[0].trials} == {"R/G/B>RG/B/"}


def test_visit_time_and_attempt_may_be_absent_or_blank():
    absent = read("a,1,RG//B,RG/B/,3,2", header="participant,trial,start,goal,from_peg,to_peg")
    assert absent == read("a,,1,RG//B,RG/B/,3,2,,", header=f"{HEADER},attempt")
    assert (absent[0].visit, absent[0].trials[0].attempt) == (None, 1)


def test_attempts_at_one_trial_are_kept_apart():
    rows = ["a,1,1,RG//B,RG/B/,1,2,5,1", "a,1,1,RG//B,RG/B/,3,2,4,2"]
    [visit] = read(*rows, header=f"{HEADER},attempt")
    assert [(trial.attempt, trial.solved) for trial in visit.trials] == [(1, False), (2, True)]


def test_what_pandas_r_and_excel_do_to_a_file_changes_nothing():
    header, *rows = lines()
    floats = [[row[0], *(f"{c}.0" if c.isdigit() else c or "NA" for c in row[1:])] for row in rows]
    typed = [[*row[:3], row[3].lower(), f" {row[4]} ", *row[5:]] for row in rows]
    numbers = [[row[0], *(int(c) if c.isdigit() else c or None for c in row[1:])] for row in rows]
    titles = ["Participant", "Visit", "Trial", "Start", "Goal", "From peg", "toPeg", "Time (ms)"]
    assert read_visits(as_csv([header, *floats])) == CLEAN
    assert read_visits(as_csv([titles, *typed], delimiter=";")) == CLEAN
    assert read_visits(as_xlsx(trails=[header, *numbers])) == CLEAN


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,1,2,RG//B,RG/B/,2,1,5", "illegal move: on RG//B, peg 2 is empty"),
        ("a,1,2,RG//B,RG/B/,1,3,5", "illegal move: on RG//B, peg 3 is full"),
        ("a,1,2,//RGB,RG/B/,3,2,5", "'//RGB' is not a board"),
        ("a,1,2,RG/B/,RG/B/,2,3,5", "RG/B/>RG/B/ is not a problem"),
        ("a,1,2,RG//B,RG/B/,0,2,5", "there is no peg 0"),
        ("a,1,2,RG//B,RG/B/,3,,5", "one peg is empty"),
        ("a,1,2,RG//B,RG/B/,3,2,-5", "time_ms is -5"),
        (",1,2,RG//B,RG/B/,3,2,5", "participant is empty"),
        ("a,1,1,R/G/B,RG/B/,3,2,900", "the time goes back"),
        ("a,1,1,RG//B,RG/B/,3,2,2000", "start and goal differ from row 2"),
        ("a,,1,R/G/B,RG/B/,3,2,2000", "participant or visit differs from row 2"),
        ("A,1,1,R/G/B,RG/B/,3,2,2000", "participant or visit differs from row 2"),
    ],
)
def test_a_fault_is_named_by_its_row(row, cause):
    with pytest.raises(InvalidInput, match=f"^Row 3: {cause}"):
        read("a,1,1,R/G/B,RG/B/,2,1,1000", row)


def test_a_trial_cannot_go_on_past_its_goal():
    with pytest.raises(InvalidInput, match="Row 3: this trial has already ended"):
        read("a,1,1,RG//B,RG/B/,3,2,1", "a,1,1,RG//B,RG/B/,2,3,2")


def test_a_move_marked_as_a_rule_violation_is_kept_as_one():
    rows = ["a,1,1,RG//B,RG/B/,1,3,1,full_peg", "a,1,1,RG//B,RG/B/,3,2,2,"]
    [trial] = read(*rows, header=f"{HEADER},outcome")[0].trials
    assert (trial.violations, trial.minimal) == (1, True)


@given(st.permutations(lines()[1:]))
def test_shuffled_rows_are_read_rightly_or_refused(rows):
    try:
        visits = read_visits(as_csv([lines()[0], *rows]))
    except InvalidInput as error:
        assert "sorted" in str(error)
    else:
        assert sorted(visits, key=lambda visit: visit.participant) == CLEAN


def test_scattered_rows_without_times_are_refused():
    rows = ["a,1,1,R/G/B,RG/B/,2,1,", "a,1,2,RG//B,RG/B/,3,2,", "a,1,1,R/G/B,RG/B/,3,2,"]
    with pytest.raises(InvalidInput, match="Row 4: this trial broke off at row 2"):
        read(*rows)


def test_hanoi_has_its_own_rule():
    assert read("a,1,1,32/1/,321//,2,1,", space=hanoi(3))[0].trials[0].minimal
    with pytest.raises(InvalidInput, match=r"Row 2: illegal move.* smaller disc"):
        read("a,1,1,32/1/,321//,1,2,", space=hanoi(3))


def test_in_a_graph_a_move_names_the_next_state():
    space = ProblemSpace("a line", [("a", "b"), ("b", "a"), ("b", "c")])
    options = {"header": "participant,trial,start,goal,to", "space": space}
    trials = read("p,1,a,c,b", "p,1,a,c,c", "p,2,b,c,a", "p,2,b,c,", **options)[0].trials
    assert [(trial.minimal, trial.first_error) for trial in trials] == [(True, None), (False, 0)]
    with pytest.raises(InvalidInput, match="Row 2: illegal move: no move leads from a to c"):
        read("p,1,a,c,c", **options)


def test_empty_pegs_on_a_shortest_path_are_censored_unless_the_file_says_why_it_ended():
    def trial(ending):
        rows = [f"p,1,1,R/G/B,RG/B/,{pegs},{ending}" for pegs in ("2,1,900", ",,20000")]
        return read_visits("\n".join([f"{HEADER},ending", *rows]).encode())[0].trials[0]

    assert (trial("").stuck, trial("").duration_ms) == (False, 20_000)
    assert all(trial(ending).stuck for ending in ("gave_up", "Could not solve", "time_limit"))
