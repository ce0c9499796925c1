"""The regressions that shrink each board's parameters towards those of similar boards."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

from app.models.optimise import Effect
from app.puzzles.space import Board, Problem, ProblemSpace

# These are prior standard deviations, in logits. That of a single board was cross-validated.
_LEVEL = 5.0
_BOARD = 0.5
# A board's shares of right moves are smoothed with the weight of this many moves.
_SHARE_WEIGHT = 4.0
_EARLIER_WEIGHT = 20.0


def problem_effects(space: ProblemSpace, problem: Problem) -> Iterator[Effect]:
    yield "level", 1, _LEVEL
    yield "log moves", log(space.minimum_moves(problem)), _LEVEL
    yield problem, 1, _BOARD


def fitted_shares(
    space: ProblemSpace,
    problems: Sequence[Problem],
    right_moves: Iterable[tuple[Problem, Board]],
    earlier: Sequence[Mapping[Board, float]] | None = None,
) -> list[dict[Board, float]]:
    """Fit how the right moves from each board divide.

    They depend on no state, so counts suffice.
    """
    made = Counter(right_moves)
    fitted = []
    for number, problem in enumerate(problems):
        closer = space.toward(problem.goal).closer[problem.start]
        usual = _summing_to_one({to: made[problem, to] + 1 for to in closer})
        prior, weight = (earlier[number], _EARLIER_WEIGHT) if earlier else (usual, _SHARE_WEIGHT)
        fitted.append(
            _summing_to_one({to: made[problem, to] + weight * prior[to] for to in closer})
        )
    return fitted


def _summing_to_one(weights: dict[Board, float]) -> dict[Board, float]:
    total = sum(weights.values())
    return {to: weight / total for to, weight in weights.items()}
