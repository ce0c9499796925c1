"""Knowledge spaces: which sets of problems one person can know together."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from app.inference.arrays import Bools
from app.inference.engine.graph import FactorGraph
from app.inference.engine.tables import Feature
from app.inference.engine.tree import Constraint, mask, members
from app.puzzles.space import Board, GoalSpace, Problem, ProblemSpace, Trail

# The chance of success is a sum over solution paths, and a graph can have astronomically many.
MOST_PATHS = 5_000


class KnowledgeSpace:
    """The knowledge space of some problems of one goal, which are given by their starts.

    A set is a state when each of its problems has a solution path on which every problem of the
    domain is in the set too. A board outside the domain counts as known.
    """

    def __init__(self, goal_space: GoalSpace, starts: Sequence[Board]) -> None:
        self.goal_space = goal_space
        self.starts = tuple(starts)
        self.index = {start: number for number, start in enumerate(starts)}
        self.needs = self._needs()
        """For each problem, this is a bit mask of the problems of which one must be known first.

        It is 0 if none is needed.
        """

    def graph(self, features: Sequence[Feature] = ()) -> FactorGraph:
        constraints = [Constraint(*pair) for pair in enumerate(self.needs) if pair[1]]
        return FactorGraph(len(self.starts), constraints, features)

    def implied(self) -> list[int]:
        """Return, for each problem, the bit mask of the problems that knowing it implies."""
        implied = [0] * len(self.starts)
        for problem in self._nearest_first():
            common = -1 if self.needs[problem] else 0
            for needed in members(self.needs[problem]):
                common &= implied[needed]
            implied[problem] = common | 1 << problem
        return implied

    def fringes(self, state: Bools) -> tuple[Bools, Bools]:
        """Return the problems that can leave a state, and those that can join it."""
        known = mask(np.flatnonzero(state).tolist())
        sole_supports = {self.needs[problem] & known for problem in members(known)}
        removable = [1 << problem not in sole_supports for problem in range(len(state))]
        reachable = [not needs or bool(needs & known) for needs in self.needs]
        return state & np.array(removable), ~state & np.array(reachable)

    def list_states(self) -> Bools:
        """Return every state as [states, problems], for export. Inference never lists them."""
        states = np.zeros((1, len(self.starts)), dtype=np.bool_)
        for problem in self._nearest_first():
            needs = list(members(self.needs[problem]))
            grown = states[states[:, needs].any(axis=1)] if needs else states.copy()
            grown[:, problem] = True
            states = np.concatenate([states, grown])
        return states

    def _nearest_first(self) -> Iterator[int]:
        return (self.index[board] for board in self.goal_space.distance if board in self.index)

    def _needs(self) -> list[int]:
        # `ahead` holds the first problems met on the paths from each board, or 0 if some path meets
        # none.
        ahead: dict[Board, int] = {}
        for board, closer in self.goal_space.closer.items():
            met = [1 << self.index[to] if to in self.index else ahead[to] for to in closer]
            ahead[board] = mask(i for some in met for i in members(some)) if all(met) else 0
        return [ahead[start] for start in self.starts]


class Domain:
    """A protocol's canonical problems, goal by goal. Arrays over problems have this order."""

    def __init__(self, space: ProblemSpace, problems: Iterable[Problem]) -> None:
        self.space = space
        starts: dict[Board, list[Board]] = {}
        for start, goal in dict.fromkeys(map(space.canonical, problems)):
            starts.setdefault(goal, []).append(start)
        self.goals = {goal: KnowledgeSpace(space.toward(goal), starts[goal]) for goal in starts}
        self.problems = [Problem(start, goal) for goal in starts for start in starts[goal]]
        self.names = [str(problem) for problem in self.problems]
        self.index = {problem: number for number, problem in enumerate(self.problems)}
        self.minimum_moves = np.array([space.minimum_moves(each) for each in self.problems])
        self.columns: dict[Board, slice] = {}
        for goal, its_starts in starts.items():
            first = self.index[Problem(its_starts[0], goal)]
            self.columns[goal] = slice(first, first + len(its_starts))

    def fringes(self, state: Bools) -> tuple[Bools, Bools]:
        """Return the inner and the outer fringe."""
        parts = [self.goals[goal].fringes(state[part]) for goal, part in self.columns.items()]
        inner, outer = zip(*parts, strict=True)
        return np.concatenate(inner), np.concatenate(outer)

    def solutions(self, per_problem: int | None = None) -> list[Trail] | None:
        """Return the problems' solution paths, at most `per_problem` each, or None if too many."""
        every_path = (
            Trail(goal, path)
            for start, goal in self.problems
            for path in islice(self.space.toward(goal).solution_paths(start), per_problem)
        )
        paths = list(islice(every_path, MOST_PATHS + 1))
        return paths if len(paths) <= MOST_PATHS else None

    def named(self, chosen: Bools) -> list[str]:
        return [self.names[index] for index in np.flatnonzero(chosen).tolist()]

    def marked(self, names: Iterable[str]) -> Bools:
        """Mark the problems with these names. Names from outside the domain are left out."""
        chosen = set(names)
        return np.array([name in chosen for name in self.names])
