"""What a step's curve is shrunk towards: the curves of steps that are like it."""

from collections.abc import Iterator, Mapping
from math import log

from app.models.ability.steps import Step
from app.models.optimise import Effect
from app.puzzles.space import ProblemSpace
from app.puzzles.towers import Tower, pieces_in_place

Features = Mapping[str, float]

# The numbers below are prior standard deviations, chosen by cross-validation between people.


def error_effects(step: Step, moves: int, features: Features) -> Iterator[Effect]:
    """Return the parts of the logit of an error, for a step that is `moves` from the goal."""
    yield step.kind, 1, 5.0
    yield ("errors", step.errors), 1, 0.5
    yield ("log moves", step.kind), log(moves / 4), 2.0
    yield ("moves", step.kind, moves), 1, 0.3
    for name, value in features.items():
        yield name, value, 1.0
        yield (name, step.kind), value, 0.3
    yield (step.goal, step.board), 1, 0.3
    yield (step.goal, step.board, bool(step.errors)), 1, 0.5
    yield step.listed, 1, 0.5


def slope_effects(step: Step, moves: int, features: Features) -> Iterator[Effect]:
    """Return the parts of the log of a step's slope, which is how well it tells abilities apart."""
    yield "level", 1, 1.0
    yield step.kind, 1, 0.5
    yield ("errors", step.errors), 1, 0.3
    yield ("log moves", step.kind), log(moves / 4), 0.4
    for name, value in features.items():
        # Undoing a wrong move is right, yet it says far less of ability than other right moves.
        yield (name, step.kind), value, 1.5 if name in ("can undo", "just erred") else 0.2
    yield (step.goal, step.board, bool(step.errors)), 1, 0.2
    yield step.listed, 1, 0.2


def features_of(space: ProblemSpace, step: Step) -> Features:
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
    }
    if came_from:
        features["no choice before"] = len(closer[came_from]) == len(space.successors[came_from])
        features["just erred"] = board not in closer[came_from]
        features["can undo"] = came_from in closer[board]
    if isinstance(space, Tower) and right and wrong:
        # A wrong move lures when it seems to leave more pieces in their final places.
        best_right, best_wrong = (
            max(pieces_in_place(to, goal) for to in each) for each in (right, wrong)
        )
        features |= {"lure": best_wrong - best_right, "placed": pieces_in_place(board, goal)}
    return features
