"""The knowledge state: its fringes as a few pictures, the whole map, and how certain it is."""

from collections.abc import Sequence

from app.assessment.result import Result
from app.assessment.trials import first_attempts
from app.puzzles.space import Problem
from app.puzzles.towers import LONDON
from app.reports.document import Block, Card, Cards, Map, Paragraph, Remark, Section
from app.reports.figures.maps import knowledge_map
from app.reports.wording import count, percent

MOST_PICTURES = 4
_MASTERY = (
    "Mastered means that the patient can plan the whole solution. Other problems are still solved "
    "at times, by planning part of the way or by luck, so success can reach further than mastery."
)


def certainty(result: Result) -> str:
    mistakes = f"{result.expected_mistakes:.{0 if result.expected_mistakes >= 10 else 1}f}"
    sentence = (
        f"The estimated knowledge state holds {len(result.knowledge_state)} of the protocol's "
        f"{count(len(result.mastery), 'problem')}. About {mistakes} of them all are likely to be "
        "on the wrong side."
    )
    if result.modal_probability is None:
        return sentence
    return f"{sentence} The chance that it is exactly right is {percent(result.modal_probability)}."


def fringe_sections(result: Result) -> list[Section]:
    if "too_few_problems" in result.flags:
        return []
    # Problems that are both long and surely mastered, and the next that are nearest to mastery.
    strongest = sorted(result.inner_fringe, key=lambda name: -_moves(name) * result.mastery[name])
    solved = _solved(result)
    nearest = sorted(result.outer_fringe, key=lambda name: (name in solved, -result.mastery[name]))
    # The likeliest state as a whole can hold a problem that is unlikely by itself.
    strongest = [name for name in strongest if result.mastery[name] >= 0.5]
    return [
        Section(
            "strongest",
            "Strongest problems",
            [
                *(
                    _fringe(result, strongest, "inner fringe: the hardest problems mastered")
                    or [Paragraph("No problem stands out as mastered.")]
                ),
                Remark(_MASTERY),
            ],
        ),
        Section(
            "next",
            "Next to train",
            _fringe(result, nearest, "outer fringe: the problems one step beyond those mastered")
            or [Paragraph("Every problem of this protocol is estimated as mastered.")],
        ),
    ]


def map_section(result: Result) -> Section:
    entropy = result.entropy_bits
    spread = "" if entropy is None else f" The remaining uncertainty is {entropy:.1f} bits."
    explained = (
        "Each picture is the start of a problem, with the probability that the patient can plan "
        "it. It stands for all six colourings, so a trail may show it in other colours. "
        f"{len(result.tried)} tried, {len(result.mastery) - len(result.tried)} inferred."
    )
    blocks = [
        Paragraph(certainty(result) + spread),
        Map(knowledge_map(result, result.tried)),
        Remark(explained),
    ]
    return Section("map", "Knowledge map", blocks)


def _fringe(result: Result, names: Sequence[str], meaning: str) -> list[Block]:
    if not names:
        return []
    cards = [_card(result, name) for name in names[:MOST_PICTURES]]
    return [Cards(cards), Remark(f"From the {meaning}. The map marks the whole fringe.")]


def _solved(result: Result) -> set[str]:
    return {trial.problem for trial in first_attempts(result.trials) if trial.minimal}


def _card(result: Result, name: str) -> Card:
    tried = name in result.tried
    seen = "solved" if name in _solved(result) else "missed" if tried else "inferred"
    caption = (
        f"{count(_moves(name), 'move')}, {seen}\nChance of mastery {percent(result.mastery[name])}"
    )
    return Card(*Problem.parse(name), caption, tried)


def _moves(name: str) -> int:
    return LONDON.minimum_moves(Problem.parse(name))
