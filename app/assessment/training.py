"""An exercise run: the outer fringe, easiest first, growing as problems are mastered."""

from collections.abc import Sequence

import numpy as np

from app.assessment.events import StopRule
from app.assessment.practice import MOST_ATTEMPTS, Choice
from app.assessment.result import TrialRecord
from app.inference.selection import best_of, one_of
from app.protocols.schema import Protocol
from app.puzzles.space import Problem

PROBLEMS_PER_RUN = 10


def mastered(trial: TrialRecord) -> bool:
    return trial.minimal and not (trial.hints or trial.replays)


def next_exercise(
    protocol: Protocol,
    known: Sequence[str],
    trials: Sequence[TrialRecord],
    rng: np.random.Generator,
) -> Choice | StopRule:
    last = trials[-1] if trials else None
    if last and not mastered(last) and last.ending != "skipped" and last.attempt < MOST_ATTEMPTS:
        return Choice(Problem(last.start, last.goal), "training", last.attempt + 1)
    given = {trial.problem for trial in trials}
    if len(given) >= PROBLEMS_PER_RUN:
        return "maximum_length"
    domain = protocol.domain
    state = domain.marked([*known, *(trial.problem for trial in trials if mastered(trial))])
    ready = domain.fringes(state)[1] & ~domain.marked(given)
    if not ready.any():
        return "no_problem_left"
    easiest = best_of(-domain.minimum_moves[None].astype(float), ready[None])
    return Choice(domain.problems[one_of(easiest, rng)[0]], "training")
