"""What a board's parameters are shrunk towards: the parameters of boards that are like it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

from app.models.ability_v1.steps import Step
from app.models.fitting.optimise import Effect
from app.puzzles.space import Board, Problem, ProblemSpace
from app.puzzles.towers import Tower

# Prior standard deviations, in logits. Those of one board or step were cross-validated.
_LEVEL = 5.0
_FEATURE = 1.0
_BOARD = 0.5
_STEP = 0.5
# A step's right moves divide as its board's do, until it has about this many of its own.
_SHARE_WEIGHT = 4.0
_EARLIER_WEIGHT = 20.0


def problem_effects(space: ProblemSpace, problem: Problem) -> Iterator[Effect]:
    yield "level", 1, _LEVEL
    yield "log moves", log(space.minimum_moves(problem)), _LEVEL
    yield problem, 1, _BOARD


def guessing_effects(space: ProblemSpace, step: Step) -> Iterator[Effect]:
    yield ("level", step.kind), 1, _LEVEL
    features = _features(space, step)
    if step.came_from:
        yield ("log moves", step.kind), log(space.toward(step.goal).distance[step.board]), _FEATURE
    else:
        # Being near the goal helps a first move through knowing the problem, not through guessing.
        features.pop("placed", None)
    for name, value in features.items():
        yield (name, step.astray), value, _FEATURE
    yield (step.goal, step.board, step.astray), 1, _BOARD
    yield step, 1, _STEP


def _features(space: ProblemSpace, step: Step) -> dict[str, float]:
    goal, board, came_from, _ = step
    closer = space.toward(goal).closer
    # People seldom undo a move, or take two moves to a board that one would have reached.
    stale = {came_from, *space.successors[came_from]} if came_from else set()
    fresh = [to for to in space.successors[board] if to not in stale]
    right = [to for to in fresh if to in closer[board]]
    wrong = [to for to in fresh if to not in right]
    features = {
        "odds": log((len(right) + 0.5) / (len(wrong) + 0.5)),
        "only right": not wrong,
        "only wrong": not right,
        "no choice before": came_from is not None
        and len(closer[came_from]) == len(space.successors[came_from]),
    }
    if isinstance(space, Tower) and right and wrong:
        # A wrong move lures when it seems to leave more pieces in their final places.
        best_right, best_wrong = (max(_placed(to, goal) for to in each) for each in (right, wrong))
        features |= {"lure": best_wrong - best_right, "placed": _placed(board, goal)}
    return features


def _placed(board: Board, goal: Board) -> int:
    pegs = zip(board.split("/"), goal.split("/"), strict=True)
    return sum(target.startswith(peg[: n + 1]) for peg, target in pegs for n in range(len(peg)))


def fitted_shares(
    space: ProblemSpace,
    steps: Sequence[Step],
    right_moves: Iterable[tuple[Step, Board]],
    earlier: Sequence[Mapping[Board, float]] | None = None,
) -> list[dict[Board, float]]:
    """How each step's right moves divide. It depends on no latent variable, so counts fit it."""
    by_step = Counter(right_moves)
    by_board: Counter[tuple[Board, Board, Board]] = Counter()
    for (step, to), count in by_step.items():
        by_board[step.goal, step.board, to] += count
    fitted = []
    for number, step in enumerate(steps):
        closer = space.toward(step.goal).closer[step.board]
        usual = _summing_to_one({to: by_board[step.goal, step.board, to] + 1 for to in closer})
        prior, weight = (earlier[number], _EARLIER_WEIGHT) if earlier else (usual, _SHARE_WEIGHT)
        fitted.append(
            _summing_to_one({to: by_step[step, to] + weight * prior[to] for to in closer})
        )
    return fitted


def _summing_to_one(weights: dict[Board, float]) -> dict[Board, float]:
    total = sum(weights.values())
    return {to: weight / total for to, weight in weights.items()}
