"""An assessment played against the pure flow, with no server."""

from app.assessment.events import Move
from app.assessment.flow import advance, begin
from app.assessment.scoring import result_of
from app.assessment.setup import Setup
from app.assessment.view import view_of
from app.puzzles.towers import LONDON


class Sitting:
    def __init__(self, protocol, seed=1, **setup):
        self.protocol, self.setup = protocol, Setup(seed=seed, **setup)
        self.step = begin(protocol, self.setup)
        self.log = list(self.step.events)

    @property
    def view(self):
        return view_of("id", self.protocol, self.step.progress)

    @property
    def trial(self):
        return self.view.trial

    @property
    def result(self):
        return result_of(self.protocol, self.log)

    def send(self, event):
        self.step = advance(self.protocol, self.setup, self.step.progress, event, self.log.copy)
        self.log += self.step.events

    def move(self, from_peg, to_peg, after_ms=1000, **fields):
        time_ms = after_ms + (self.trial.time_ms if self.trial else 0)
        seq = self.view.next_seq
        self.send(Move(seq=seq, from_peg=from_peg, to_peg=to_peg, time_ms=time_ms, **fields))

    def good_move(self, **fields):
        board = self.trial.board
        self.move(
            *LONDON.pegs_between(board, LONDON.toward(self.trial.goal).closer[board][0]), **fields
        )

    def bad_move(self):
        """As far from the goal as one move can go."""
        distance, moves = LONDON.toward(self.trial.goal).distance, LONDON.moves[self.trial.board]
        self.move(*max(moves, key=lambda pegs: distance[moves[pegs]]))

    def break_a_rule(self):
        board = self.trial.board
        self.move(
            *next((a, b) for a in (1, 2, 3) for b in (1, 2, 3) if LONDON.violation(board, a, b))
        )

    def finish_trial(self, move, **fields):
        number = self.trial.number
        while self.trial and self.trial.number == number:
            move(**fields)

    def solve(self, **fields):
        self.finish_trial(self.good_move, **fields)

    def solve_all(self):
        while self.trial:
            self.solve()
        return self.result


def with_waits(protocol, give_up_after_ms, time_limit_ms):
    waits = {"give_up_after_ms": give_up_after_ms, "time_limit_ms": time_limit_ms}
    return protocol.changed(administration=protocol.administration.model_copy(update=waits))
