"""How much training came before a test, which a reader needs in order to judge a change."""

from app.clinic.programmes.effort import efforts_in
from app.reports.parts import ReportCase, finding


@finding(55)
def training_before(case: ReportCase) -> str | None:
    runs = [run for run in case.full.history if run.is_training and run.played_at]
    if not runs:
        return None
    words, days = case.words, sorted(run.day(case.caller) for run in runs)
    efforts = efforts_in(case.db, (run.id for run in runs)).values()
    amount = words.plural(
        "Before this test the patient trained on these puzzles in {n} session, on {last} "
        "({minutes} min).",
        "Before this test the patient trained on these puzzles in {n} sessions, from {first} to "
        "{last} ({minutes} min in all).",
        len(runs),
        first=words.day(days[0]),
        last=words.day(days[-1]),
        minutes=words.number(max(1, sum(effort.minutes for effort in efforts))),
    )
    caution = words.say(
        "Training may have raised this score, and a gain here is no evidence of one in daily life."
    )
    return f"{amount} {caution}"
