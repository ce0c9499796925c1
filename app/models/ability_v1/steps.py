"""The situations in which a move is made."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.errors import InvalidInput
from app.inference.knowledge import Domain
from app.models.chance import random_failure
from app.puzzles.space import Board

KINDS = ("first", "later", "astray")


class StepV1(NamedTuple):
    """A step is being on a board, and the way there. Errors are rarer once a plan is under way."""

    goal: Board
    board: Board
    came_from: Board | None = None
    astray: bool = False
    """An error was made earlier in the trail."""

    @property
    def kind(self) -> int:
        return KINDS.index("astray" if self.astray else "later" if self.came_from else "first")

    def __str__(self) -> str:
        way = f" coming from {self.came_from}" if self.came_from else ""
        return f"{self.board}>{self.goal}{way}{' after an error' if self.astray else ''}"


class StepsV1:
    """Every step of a domain. Arrays over steps have this order."""

    def __init__(self, domain: Domain) -> None:
        for goal, knowledge in domain.goals.items():
            if len(knowledge.starts) < len(knowledge.goal_space.distance) - 1:
                raise InvalidInput(f"the ability prior needs every problem of the goal {goal}")
        self.domain = domain
        self.all = list(_steps(domain))
        self.index = {step: number for number, step in enumerate(self.all)}
        self.kind = np.array([step.kind for step in self.all])
        self.random_failure = np.array(
            [random_failure(domain.space, step.goal, step.board) for step in self.all]
        )

    def closer(self, step: StepV1) -> tuple[Board, ...]:
        return self.domain.space.toward(step.goal).closer[step.board]


def _steps(domain: Domain) -> Iterator[StepV1]:
    for start, goal in domain.problems:
        closer = domain.space.toward(goal).closer
        yield StepV1(goal, start)
        for to in domain.space.successors[start]:
            if closer.get(to):
                yield StepV1(goal, to, start, astray=True)
                if to in closer[start]:
                    yield StepV1(goal, to, start)
