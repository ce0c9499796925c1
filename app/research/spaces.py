"""Other problem spaces: reading one from a file, drafting a protocol, exporting the states."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TextIO
from unicodedata import normalize

import numpy as np
from pydantic import ValidationError

from app.errors import InvalidInput, TooLarge, describe
from app.inference.knowledge import Domain
from app.models.parts import MAX_MOVES, MAX_PROBLEMS, StopRules
from app.models.uniform.parameters import UniformParameters
from app.models.uniform.rates import draw_rates
from app.protocols.parts import Graph
from app.protocols.schema import DRAFT, Protocol, Puzzle, problem_space
from app.puzzles.space import Board, Problem
from app.sheets.reading import Layout, Row, needs_apostrophe, read_sheet

MAX_EXPORTED_STATES = 1_000_000
_MOVES = Layout(
    "a problem space",
    required=("from", "to"),
    aliases={"source": "from", "state": "from", "target": "to", "next": "to"},
)


def read_graph(data: bytes, both_ways: bool = False) -> Graph:
    """Read a sheet that has a row for each move, with the states that it leads `from` and `to`."""
    moves: dict[tuple[Board, Board], None] = {}
    rows: dict[Board, list[Row]] = defaultdict(list)
    for row in read_sheet(data, _MOVES).rows:
        source, target = row.cells["from"], row.cells["to"]
        if not source or not target or source == target:
            raise row.error("a move needs two different states, in from and to")
        try:
            moves.update(dict.fromkeys(Graph(moves=((source, target),)).moves))
        except ValidationError:
            raise row.error("a state's name is up to 100 printable characters, with no >") from None
        for state in (source, target):
            rows[state] = [*rows[state][:1], row]
        if both_ways:
            moves[target, source] = None
        if len(moves) > MAX_MOVES:
            raise TooLarge(f"a problem space may have at most {MAX_MOVES:,} moves")
    _refuse_slips(rows)
    return Graph(moves=tuple(moves))


def _refuse_slips(rows: Mapping[Board, Sequence[Row]]) -> None:
    """Letter case tells states apart, but a spelling that only one row has is more like a slip."""
    usual: dict[str, Board] = {}
    for state in sorted(rows, key=lambda state: -len(rows[state])):
        twin = usual.setdefault(normalize("NFKC", state).casefold().rstrip("."), state)
        if twin != state and len(rows[state]) == 1:
            raise rows[state][0].error(
                f"only this row has {state!r}, and others {twin!r}. Spell them alike, or give "
                "them clearly different names."
            )


def draft_protocol(
    name: str, puzzle: Puzzle | Graph, goals: Sequence[Board], error: float = 0.2, seed: int = 1
) -> Protocol:
    """Draft a protocol of all these goals' problems, with parameters drawn as in the paper."""
    space = problem_space(puzzle)
    problems = [
        Problem(start, goal)
        for goal in map(space.board, goals)
        for start, moves in space.toward(goal).distance.items()
        if moves
    ]
    if not 0 < len(problems) <= MAX_PROBLEMS:
        raise InvalidInput(
            f"{len(problems):,} problems lead to that goal; a protocol has 1 to {MAX_PROBLEMS:,}"
        )
    domain = Domain(space, problems)
    try:
        return Protocol(
            name=name,
            description=f"{DRAFT} Its parameters are drawn at random (error at most {error:g}) "
            "and fit nobody: calibrate it before scoring real people.",
            puzzle=puzzle,
            problems=tuple(domain.names),
            model=UniformParameters.of(
                "mixed", draw_rates(domain, error, np.random.default_rng(seed))
            ),
            stop=StopRules(modal_probability=0.5),
        )
    except ValidationError as refusal:
        raise InvalidInput(describe(refusal.errors())) from refusal


def count_states(domain: Domain) -> dict[Board, int]:
    return {goal: knowledge.graph().states for goal, knowledge in domain.goals.items()}


def write_states(domain: Domain, goal: Board | None, file: TextIO) -> None:
    """Export one goal's space as a header of problems and a row of 0 and 1 for each state."""
    if goal is None and len(domain.goals) == 1:
        (goal,) = domain.goals
    elif goal in domain.space.successors:
        goal = domain.space.renamed(goal, goal)
    if goal not in domain.goals:
        raise InvalidInput(f"choose one of the protocol's goals: {' '.join(domain.goals)}")
    knowledge = domain.goals[goal]
    if (states := knowledge.graph().states) > MAX_EXPORTED_STATES:
        raise TooLarge(f"{states:,} states are too many to list (limit: {MAX_EXPORTED_STATES:,})")
    names = domain.names[domain.columns[goal]]
    header = [f"'{name}" if needs_apostrophe(name) else name for name in names]
    csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(header)
    listed = knowledge.list_states()
    listed = listed[np.argsort(listed.sum(axis=1), kind="stable")]
    np.savetxt(file, listed.view(np.uint8), fmt="%d", delimiter=",")
