import pytest

from app.errors import InvalidInput
from app.protocols.library import shipped
from app.research.score import score_file
from app.research.trails import read_visits
from tests.support.files import HEADER, as_csv

CLICKS = [
    ["worker_id", "problem_id", "trial_id", "mouse_click", "rt", "current_position", "target"],
    ["w", "practice", "to_hand", "tol_peg_1", 500, "[[1,0,0],[3,0],[0]]", "[[1,0,0],[3,2],[0]]"],
    *(
        ["w", *row, "[[0, 0, 0], [3, 1], [2]]"]
        for row in [
            [0, "to_hand", "tol_peg_1", 2000, "[[1, 0, 0], [3, 0], [0]]"],
            [0, "to_board", "tol_peg_3", 700, "[[1, 0, 0], [3, 0], [2]]"],
            [0, "to_hand", "tol_peg_1", -40, "[[0, 0, 0], [3, 0], [2]]"],
            [0, "to_board", "tol_peg_2", 600, "[[0, 0, 0], [3, 1], [2]]"],
            [0, "feedback", "", -1, ""],
            [1, "to_hand", "-1", -1, "[[1, 2, 0], [3, 0], [0]]"],
            [1, "to_board", "-1", -1, "[[1, 2, 0], [3, 0], [0]]"],
        ]
    ),
]
PEBL = """sub,trial,size,current,end,step,reset,tries,score,abstime,trialtime,clicktime,done
07,1,3,|21|3||,||32|1|,0,0,1,0,5000,0,0,0
07,1,3,|2|31||,||32|1|,1,0,1,0,6700,1700,1700,0
07,1,3,|2|31||,||32|1|,2,1,1,0,7800,2800,1100,0
07,1,3,|21|3||,||32|1|,0,0,2,0,9000,0,0,0
07,1,3,|2|3|1|,||32|1|,1,0,2,0,9900,900,900,0
07,1,3,||32|1|,||32|1|,2,0,2,2,11000,2000,1100,1
""".splitlines()
PEBL_AS_TRAILS = f"""{HEADER},attempt
07,,1,GR/B/,/BG/R,1,2,1700,1
07,,1,GR/B/,/BG/R,,,2800,1
07,,1,GR/B/,/BG/R,1,3,900,2
07,,1,GR/B/,/BG/R,1,2,2000,2
""".splitlines()


def read(lines):
    return read_visits("\n".join(lines).encode())


def mirrored(line):
    return ",".join("|".join(reversed(cell.split("|"))) for cell in line.split(","))


def test_clicks_pair_up_into_moves_and_practice_is_left_out():
    rows = ["w,1,1,GR/B/,/BG/R,1,3,2700", "w,1,1,GR/B/,/BG/R,1,2,3300", "w,1,2,GR/B/,/BG/R,,,20000"]
    assert read_visits(as_csv(CLICKS)) == read([HEADER, *rows])


def test_a_click_log_with_a_row_missing_is_refused():
    with pytest.raises(InvalidInput, match="Row 4: this click does not follow"):
        read_visits(as_csv(CLICKS[:3] + CLICKS[4:]))
    with pytest.raises(InvalidInput, match="Row 4: the moves so far lead to G/BR/"):
        read_visits(as_csv(CLICKS[:2] + CLICKS[4:]))


def test_each_sitting_in_a_click_log_is_a_visit():
    header, *rows = CLICKS
    twice = [[*row, day] for day in ("2020-01-01", "2020-06-01") for row in rows]
    assert [v.visit for v in read_visits(as_csv([[*header, "finishtime"], *twice]))] == ["1", "2"]


def test_real_click_logs_give_the_same_trails_as_the_studys_trails_file(shared_dir):
    clicked = read_visits((shared_dir / "data/expfactory-sample.csv").read_bytes())
    trails = read_visits((shared_dir / "data/sro-shallice.csv").read_bytes())
    assert len(clicked) == 5
    assert all(visit in trails for visit in clicked)


def test_pebl_gives_the_same_trails_with_the_tall_peg_on_either_side():
    assert read(PEBL) == read(map(mirrored, PEBL)) == read(PEBL_AS_TRAILS)


def test_what_a_pebl_log_cannot_show_is_left_empty():
    def classic(lines):
        return next(score_file("\n".join(lines).encode(), shipped("shallice-12"))).classic

    one_attempt, both = classic(PEBL[:4]), classic(PEBL)
    assert (one_attempt.points, one_attempt.maximum_points, both.points) == (None, None, 2)
    assert both.rule_violations is both.later_rule_violations is None
    assert {trial.violations for trial in read(PEBL)[0].trials} == {None}


def test_pebl_steps_are_read_by_their_numbers():
    assert read([PEBL[0], *reversed(PEBL[1:])]) == read(PEBL)


def test_an_unchanged_pebl_board_is_a_put_back():
    rows = ["p,1,|21||3|,|21|3||,0", "p,1,|21||3|,|21|3||,1", "p,1,|21|3||,|21|3||,2"]
    [trial] = read(["sub,trial,current,end,step", *rows])[0].trials
    assert (trial.put_backs, trial.minimal) == (1, True)


def test_an_ambiguous_peg_order_is_asked_for():
    rows = ["sub,trial,current,end,step", "p,1,|1|2|3|,|1|23||,0", "p,1,|1|23||,|1|23||,1"]
    with pytest.raises(InvalidInput, match="peg order of p is ambiguous"):
        read(rows)
    told = [f"{rows[0]},tall_peg", *(f"{row},right" for row in rows[1:])]
    assert read(told)[0].trials[0].start == "B/G/R"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([*PEBL[:2], PEBL[2].replace("|2|31||", "||312||")], "Row 3: .*equal pegs"),
        ([*PEBL[:2], PEBL[2].replace("|2|31||", "|3|21||")], "Row 3: illegal move"),
        ([*PEBL[:2], PEBL[3]], "Row 3: step 1 of this trial is missing"),
        ([*PEBL, *PEBL[1:]], "Row 8: step 0 of this trial is there twice"),
    ],
)
def test_a_faulty_pebl_log_is_refused_by_its_row(rows, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(rows)
