"""The paper's planning assumptions: what a person must know to make a planned move."""

from typing import Literal, TypeVar

from app.inference.engine.tables import Feature
from app.inference.knowledge import KnowledgeSpace
from app.puzzles.space import Board

Planning = Literal["pre", "interim", "mixed", "dichotomous"]
_Place = TypeVar("_Place")


def must_know(planning: Planning, start: _Place, board: _Place) -> tuple[_Place, ...]:
    """Table 3: a move from `board` has probability beta if all of these are known, and else eta."""
    if planning == "interim":
        return (board,)
    return (start, board) if planning == "mixed" else (start,)


class PlanningConditions:
    """For each move, the feature of the state that decides between beta and eta."""

    def __init__(self, knowledge: KnowledgeSpace, planning: Planning) -> None:
        self._index = knowledge.index
        self._planning = planning
        self._pairs: dict[tuple[int, ...], int] = {}
        if planning == "mixed":
            # Where knowing the start implies knowing the board, the start alone decides.
            for start, implied in enumerate(knowledge.implied()):
                for board in knowledge.goal_space.boards_on_the_way(knowledge.starts[start]):
                    if board in self._index and not implied >> self._index[board] & 1:
                        number = len(self._index) + len(self._pairs)
                        self._pairs[start, self._index[board]] = number
        self.features = [Feature(1 << start | 1 << board) for start, board in self._pairs]
        """These are the features that the graph needs after its variables."""

    def of(self, start: Board, board: Board) -> int | None:
        """Return the move's feature, or None if every board that it needs is outside the domain."""
        needed = must_know(self._planning, start, board)
        inside = tuple(self._index[each] for each in needed if each in self._index)
        return self._pairs.get(inside, inside[0]) if inside else None
