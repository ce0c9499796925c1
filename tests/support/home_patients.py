"""Scripted people from outside the model. Each chooses the next board from a board and a goal."""

from app.puzzles.towers import LONDON


def at_random(rng):
    return lambda board, goal: rng.choice(LONDON.successors[board])


def lapsing(share, rng):
    """This person knows the way, but makes that share of their moves at random."""

    def choose(board, goal):
        options = LONDON.successors if rng.random() < share else LONDON.toward(goal).closer
        return rng.choice(options[board])

    return choose


def looking_ahead(depth, rng):
    """This person is flawless within `depth` moves, and further off puts balls in their places."""

    def placed(board, goal):
        pegs = zip(board.split("/"), goal.split("/"), strict=True)
        return sum(a == b for have, want in pegs for a, b in zip(have, want, strict=False))

    def choose(board, goal):
        if LONDON.toward(goal).distance[board] <= depth:
            return rng.choice(LONDON.toward(goal).closer[board])
        options = LONDON.successors[board]
        return rng.choices(options, [3 ** placed(to, goal) for to in options])[0]

    return choose
