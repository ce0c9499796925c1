"""Simulated people, each with an ability and a knowledge state drawn for it."""

import numpy as np

from app.inference.arrays import Floats, Indices
from app.models.ability.curves import Curves, Knowing
from app.models.family import Answers, Reach, SimulatedPeople
from app.models.planning import Planning, must_know
from app.puzzles.space import Path, Problem, Trail


class AbilityPeople(SimulatedPeople):
    """Each trail ends at the goal, at the last error that counts, or where the protocol ends it."""

    def __init__(
        self,
        curves: Curves,
        knowing: Knowing,
        reach: Reach,
        planning: Planning,
        ability: Floats,
        rng: np.random.Generator,
    ) -> None:
        self.ability = ability
        self._curves, self._knowing, self._reach, self._planning = curves, knowing, reach, planning
        self._failure = curves.failure(ability)
        forest = knowing.forest(curves, ability)
        self._known, self.states = forest.prior, forest.sample(rng)
        steps = curves.steps
        self._board = np.array([steps.domain.index[Problem(s.board, s.goal)] for s in steps.all])
        """This is the problem that starts from each step's board."""
        self._reached = np.full(steps.legal.shape, "", dtype=object)
        self._reached[steps.legal] = [
            to for step in steps.all for to in steps.domain.space.successors[step.board]
        ]

    def answer(self, problems: Indices, rng: np.random.Generator) -> Answers:
        steps, domain = self._curves.steps, self._curves.steps.domain
        asked = np.flatnonzero(problems >= 0)
        # People who have made the same moves share one entry of `paths`.
        starts, path = np.unique(problems[asked], return_inverse=True)
        paths: list[Path] = [(domain.problems[problem].start,) for problem in starts.tolist()]
        # A problem's first step has the problem's own number.
        going, step, width = np.arange(len(asked)), problems[asked], steps.legal.shape[1]
        while len(going):
            move = self._moves(asked[going], problems[asked[going]], step, rng)
            _, first, branch = np.unique(
                path[going] * width + move, return_index=True, return_inverse=True
            )
            grown = zip(path[going[first]].tolist(), self._reached[step, move][first], strict=True)
            path[going] = len(paths) + branch
            paths += [(*paths[before], to) for before, to in grown]
            step = steps.following[step, move]
            going, step = going[step < steps.solved], step[step < steps.solved]
        which = np.full(len(problems), -1)
        ends, first, which[asked] = np.unique(path, return_index=True, return_inverse=True)
        goals = (domain.problems[problem].goal for problem in problems[asked[first]].tolist())
        trails = map(Trail, goals, (paths[end] for end in ends.tolist()))
        return Answers([self._reach.of(domain.space, trail) for trail in trails], which)

    def _moves(
        self, who: Indices, start: Indices, step: Indices, rng: np.random.Generator
    ) -> Indices:
        steps = self._curves.steps
        needed = must_know(self._planning, start, self._board[step])
        planned = np.all([self.states[who, problem] for problem in needed], axis=0)
        slip = np.where(steps.errors[step], 1, self._knowing.slip)
        eta = self._knowing.eta_failure(self._failure[step, who], self._known[needed[0], who], slip)
        wrong = rng.random(len(who)) < np.where(planned, slip * eta, eta)
        shares = self._curves.shares[step] * (steps.wrong[step] == wrong[:, None])
        # The largest of p / Exp(1) falls on each move with probability p.
        move: Indices = (shares / rng.standard_exponential(shares.shape)).argmax(axis=1)
        return move
