"""The findings in plain sentences. Each caution is among them, so that it travels into a letter."""

from collections.abc import Mapping
from datetime import date
from itertools import takewhile

from app.assessment.result import Flag, Result
from app.assessment.trials import first_attempts
from app.clinic.assessments import FullRecord
from app.models.summary import Ability
from app.reports.sections.flags import FLAGS
from app.reports.sections.method import STYLES, limits
from app.reports.wording import INTERVAL, count, day, interval, listed, seconds

# With one of these, what the model predicts would only repeat its assumptions.
_UNDERMINING: frozenset[Flag] = frozenset({"chance_level", "too_few_problems", "poor_fit"})


def findings(full: FullRecord, tested: date, history: list[str], simulated: bool) -> list[str]:
    """`history` is what there is to say of earlier visits and training."""
    result = full.result
    estimate = _ability(result.ability) if result.ability else _state(result)
    if _UNDERMINING.isdisjoint(result.flags):
        place = _place(result.ability) if result.ability else ""
        told = [
            estimate,
            place,
            _success(expected_success(result)),
            _style(result),
            _caution(result),
        ]
    elif "chance_level" in result.flags:
        told = [_caution(result), "Planning was not measured: the estimate marks the test's floor."]
    else:
        told = [_caution(result), estimate]
    paragraphs = [
        [
            "The patient is simulated." if simulated else "",
            _opening(full, tested),
            _observed(full),
            _skipped(result),
        ],
        told,
        history,
        [limits(full.protocol, result)],
    ]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def expected_success(result: Result) -> dict[int, float]:
    """Where it can be relied on, and up to the longest problem that was tried.

    Without an ability, the model expects anyone to guess as well as its sample did.
    """
    if not result.ability or not _UNDERMINING.isdisjoint(result.flags):
        return {}
    longest = max(trial.minimum_moves for trial in result.trials if trial.problem in result.tried)
    return {moves: share for moves, share in result.success_by_moves.items() if moves <= longest}


def _opening(full: FullRecord, tested: date) -> str:
    standing = {
        "completed": "",
        "stopped": " The test was stopped early, so these findings are partial.",
        "in_progress": " The test is still under way, so these findings will change.",
    }
    kind = "a computerised" if full.protocol.select == "fixed" else "an adaptive, computerised"
    return (
        f"Planning was assessed on {day(tested)} with {kind} Tower of London test (Towerpath, "
        f"{full.protocol.name} protocol).{standing[full.record.status]}"
    )


def _observed(full: FullRecord) -> str:
    classic = full.result.classic
    solved = (
        f"The patient solved {classic.solved_in_minimum} of {count(classic.problems, 'problem')}"
    )
    solved += " in the fewest moves"
    if classic.points is not None:
        solved += (
            f" at the first attempt, scoring {classic.points} of {classic.maximum_points} points"
        )
    elif classic.solved > classic.solved_in_minimum:
        solved += f" and {classic.solved - classic.solved_in_minimum} more with extra moves"
    violations = classic.rule_violations
    manner = [count(violations, "rule violation") if violations else "no rule violations"]
    if classic.planning_ms is not None:
        manner.insert(0, f"a median planning time of {seconds(classic.planning_ms)}")
    return f"{solved}, with {listed(manner)}."


def _skipped(result: Result) -> str:
    skipped = sum(trial.ending == "skipped" for trial in first_attempts(result.trials))
    if not skipped:
        return ""
    return f"The examiner skipped {skipped} of them, which the model does not take as failing."


def _ability(ability: Ability) -> str:
    distance = f"{abs(ability.estimate):.1f}"
    place = "at" if distance == "0.0" else f"{distance} standard deviations {_side(ability)}"
    return (
        f"Planning ability is estimated {place} the mean of the reference sample "
        f"({INTERVAL} {interval(ability)})."
    )


def _place(ability: Ability) -> str:
    if not ability.reference_low <= ability.estimate <= ability.reference_high:
        overlaps = ability.low <= ability.reference_high and ability.high >= ability.reference_low
        return (
            f"That is {'lower' if ability.estimate < 0 else 'higher'} than anyone in the reference "
            f"sample{', though the interval reaches into its range' if overlaps else ''}."
        )
    if round(ability.low, 1) <= 0 <= round(ability.high, 1):
        return "That is within the sample's range, and the interval includes its mean."
    side = _side(ability)
    return f"That is within the sample's range, and the whole interval is {side} its mean."


def _side(ability: Ability) -> str:
    return "below" if ability.estimate < 0 else "above"


def _state(result: Result) -> str:
    doubt = round(result.expected_mistakes)
    return (
        f"The patient is estimated to have mastered {len(result.knowledge_state)} of the "
        f"protocol's {count(len(result.mastery), 'problem')}"
        + (f"; about {doubt} of the {len(result.mastery)} may be misjudged." if doubt else ".")
    )


def _success(success: Mapping[int, float]) -> str:
    """Says only what holds for a whole run of lengths, and leaves the exceptions to the chart."""
    if not success:
        return ""
    mostly = {moves for moves, share in success.items() if round(share, 2) > 0.5}
    run = list(takewhile(mostly.__contains__, sorted(success)))
    expected = "The patient can be expected to find the shortest solution to"
    if not run:
        length = f"of {count(min(success), 'move')}" if mostly else "of any length"
        return f"{expected} no more than half of the problems {length}."
    longer = len(run) == len(mostly) < len(success)
    return (
        f"{expected} most problems of {'up to ' if run[1:] else ''}{count(run[-1], 'move')}"
        f"{', and to no more than half of the longer ones' if longer else ''}."
    )


def _style(result: Result) -> str:
    style = result.planning and result.planning.style
    return f"The moves fit best with {STYLES[style].meaning}." if style else ""


def _caution(result: Result) -> str:
    # The opening has said that the test is partial.
    clauses = [FLAGS[flag].clause for flag in result.flags if flag != "partial"]
    return f"Read this result with caution: {'; '.join(clauses)}." if clauses else ""
