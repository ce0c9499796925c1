"""`towerpath export`, and what it shares with `score` to write a table to a file."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from app.cli.users import database
from app.private_files import create_private

if TYPE_CHECKING:
    from app.reports.exports.stored import StoredTableName
    from app.sheets.writing import Format


def output_options(*more_tables: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    table = click.option(
        "--table",
        type=click.Choice(["results", "trials", "moves", *more_tables, "dictionary"]),
        help="Default: all of them in xlsx, the results in CSV.",
    )
    semicolon = click.option(
        "--semicolon", is_flag=True, help="CSV with semicolons and decimal commas."
    )
    return lambda command: table(semicolon(command))


def format_of(path: Path, semicolon: bool) -> "Format":
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise click.UsageError("The file's name must end in .xlsx or .csv.")
    if not path.parent.is_dir():
        raise click.UsageError(f"There is no folder {path.parent}.")
    return "xlsx" if suffix == ".xlsx" else "csv-semicolon" if semicolon else "csv"


def save(pieces: Iterable[bytes], path: Path) -> None:
    """Write a file that appears whole or not at all, and that only its owner can read."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        create_private(draft)
        with draft.open("wb") as file:
            file.writelines(pieces)
        draft.replace(path)
    click.echo(f"Wrote {path}", err=True)


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@output_options("training", "exercises")
@click.option("--deidentified", is_flag=True, help="Only what a researcher may see.")
@click.option("--clinic", metavar="NAME", help="Needed if there are several.")
def export(
    file: Path,
    table: "StoredTableName | None",
    semicolon: bool,
    deidentified: bool,
    clinic: str | None,
) -> None:
    """Write a clinic's results, trials, moves and training to FILE, an xlsx or CSV file."""
    from app.clinic.access import accounts
    from app.reports.exports import stored

    format = format_of(file, semicolon)
    with database() as db:
        save(stored.export(db, accounts.operator(db, clinic), format, table, deidentified), file)


COMMANDS = [export]
