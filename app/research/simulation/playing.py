"""Simulated and scripted patients who take a whole assessment, move by move."""

from collections.abc import Callable, Sequence
from itertools import groupby
from random import Random

import numpy as np

from app.assessment.events import Event, GiveUp, Move
from app.assessment.flow import advance, begin
from app.assessment.setup import Setup
from app.assessment.view import TrialView, view_of
from app.protocols.schema import Protocol
from app.puzzles.space import Board, Problem, Trail
from app.puzzles.towers import Tower
from app.research.simulation.scripts import Script, scripted_trail

Mover = Callable[[int, TrialView], Move | GiveUp]
"""A mover takes the next `seq` and the trial on the screen, and returns what the patient does."""

_UNSCORED_PHASES = ("practice", "copying")


class SimulatedPatient:
    """A patient who moves as the protocol's model says."""

    def __init__(self, protocol: Protocol, seed: int, ability: float | None = None) -> None:
        self._domain, self._tower = protocol.domain, _tower_of(protocol)
        self._rng = np.random.default_rng(seed)
        abilities = None if ability is None else np.array([ability])
        self.person = protocol.inference.people(1, self._rng, ability=abilities)
        self._plan: list[Board] = []

    def __call__(self, seq: int, trial: TrialView) -> Move:
        if trial.moves == 0:
            self._plan = self._planned(trial)
        return _next_move(self._tower, self._plan, seq, trial, self._rng)

    def _planned(self, trial: TrialView) -> list[Board]:
        tower = self._tower
        index = self._domain.index.get(tower.canonical(Problem(trial.start, trial.goal)))
        if index is None or trial.phase in _UNSCORED_PHASES:
            return []
        answers = self.person.answer(np.array([index]), self._rng)
        as_shown = {tower.renamed(board, trial.goal): board for board in tower.moves}
        # Where every move is right, the model's failure is to stay put, which is no move.
        return [as_shown[board] for board, _ in groupby(answers.trails[answers.which[0]].boards)]


class ScriptedPatient:
    """A patient who passes the practice, and then follows a script from outside the model."""

    def __init__(self, protocol: Protocol, script: Script, seed: int) -> None:
        self._protocol, self._script, self._tower = protocol, script, _tower_of(protocol)
        self._draws, self._pace = Random(seed), np.random.default_rng(seed)
        self._trials, self._plan = 0, Trail("", ())

    def __call__(self, seq: int, trial: TrialView) -> Move | GiveUp:
        if trial.phase in _UNSCORED_PHASES:
            return _next_move(self._tower, (), seq, trial, self._pace)
        if trial.moves == 0:
            problem = Problem(trial.start, trial.goal)
            self._plan = scripted_trail(
                self._protocol, self._script, problem, self._trials, self._draws
            )
            self._trials += 1
        if self._plan.gave_up and not self._plan.boards[trial.moves + 1 :]:
            return GiveUp(seq=seq, time_ms=max(trial.time_ms, trial.give_up_after_ms or 0))
        return _next_move(self._tower, self._plan.boards, seq, trial, self._pace)


def play(protocol: Protocol, setup: Setup, mover: Mover) -> list[Event]:
    """Return the log of a whole assessment."""
    step = begin(protocol, setup)
    log = list(step.events)
    while (view := view_of("", protocol, step.progress)).trial:
        step = advance(protocol, setup, step.progress, mover(view.next_seq, view.trial), log.copy)
        log += step.events
    return log


def _tower_of(protocol: Protocol) -> Tower:
    assert isinstance(protocol.space, Tower), "only a tower is played with pegs"
    return protocol.space


def _next_move(
    tower: Tower, plan: Sequence[Board], seq: int, trial: TrialView, rng: np.random.Generator
) -> Move:
    """Follow the plan, and play well once it ends. The pace is made up, to give a demo times."""
    planned, toward = plan[trial.moves + 1 :], tower.toward(trial.goal)
    to = planned[0] if planned else toward.closer[trial.board][0]
    from_peg, to_peg = tower.pegs_between(trial.board, to)
    thought = 800 if trial.moves else 1600 * toward.distance[trial.board]
    lift = trial.time_ms + round(thought * rng.lognormal(0, 0.4))
    drop = lift + round(650 * rng.lognormal(0, 0.2))
    return Move(seq=seq, from_peg=from_peg, to_peg=to_peg, time_ms=drop, lift_ms=lift, input="tap")
