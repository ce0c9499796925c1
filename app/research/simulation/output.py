"""A study's results as CSV files and plots."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from app.research.simulation.figures import write_figures
from app.research.simulation.measures import Performance
from app.research.simulation.study import Comparison, Condition

Row = dict[str, object]


def write_simulation(
    folder: Path, conditions: Sequence[Condition], comparisons: Sequence[Comparison]
) -> None:
    labelled: list[tuple[Row, Comparison]] = []
    figures: dict[tuple[str, int], dict[str, Comparison]] = {}
    for number, (each, comparison) in enumerate(zip(conditions, comparisons, strict=True), 1):
        name, generate = each.protocol.name, each.generate or each.protocol.inference.planning
        label: Row = {"condition": number, "protocol": name, "generate": generate}
        labelled.append((label | {"error": each.error, "seed": each.seed}, comparison))
        error = "the protocol's parameters" if each.error is None else f"error {each.error:g}"
        figures.setdefault((name, each.people), {})[f"{generate} data, {error}"] = comparison
    _write_tables(folder, labelled)
    for (name, people), panels in figures.items():
        write_figures(folder, f"{name}-{people}-", f"{name}, {people:,} simulated people", panels)


def write_replay(folder: Path, protocol: str, comparison: Comparison) -> None:
    _write_tables(folder, [({"protocol": protocol}, comparison)])
    people = next(iter(comparison.values())).people
    title = f"{protocol}, {people:,} recorded visits replayed"
    write_figures(folder, f"{protocol}-replay-", title, {"Each in its adaptive order": comparison})


def _write_tables(folder: Path, labelled: Sequence[tuple[Row, Comparison]]) -> None:
    tables: dict[str, list[Row]] = {}
    for name, row in _rows(labelled):
        tables.setdefault(name, []).append(row)
    for name, rows in tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def _ability_columns(result: Performance) -> Row:
    return result.ability.model_dump(exclude={"reliability_by_length"}) if result.ability else {}


def _rows(labelled: Sequence[tuple[Row, Comparison]]) -> Iterator[tuple[str, Row]]:
    for label, comparison in labelled:
        for procedure, result in comparison.items():
            key = label | {"people": result.people, "procedure": procedure}
            lists = {
                "hamming": result.hamming,
                "entropy": result.entropy,
                "stopped": result.stopped,
            }
            summary = result.model_dump(exclude={"stop_rules", "ability", *lists})
            yield "summary", key | summary | _ability_columns(result)
            for rule in result.stop_rules:
                yield "stop-rules", key | rule.model_dump()
            for step in range(len(result.hamming)):
                values = {name: each and each[step] for name, each in lists.items()}
                yield "steps", key | {"step": step + 1} | values
