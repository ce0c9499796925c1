"""Backing up and restoring the SQLite database."""

import os
from pathlib import Path

import click


@click.command()
@click.argument("target", type=click.Path())
@click.option("--force", is_flag=True, help="Overwrite TARGET if it exists.")
def backup(target: str, force: bool) -> None:
    """Copy the database to TARGET, a file or a folder. The server may be running."""
    from app import settings
    from app.clinic.store.backup import back_up

    if target.endswith(("/", os.sep)):
        Path(target).mkdir(mode=0o700, exist_ok=True)
    click.echo(f"Backed up to {back_up(settings.load(), Path(target), overwrite=force)}")


@click.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace the present data, keeping a copy of them.")
def restore(source: Path, force: bool) -> None:
    """Check the backup SOURCE and make it the database. Stop the server first."""
    from app import settings
    from app.clinic.store.backup import restore

    kept = restore(settings.load(), source, replace=force)
    click.echo(f"Restored from {source}")
    if kept:
        click.echo(f"The data from before are in {kept}. Delete that file once you are sure.")


COMMANDS = [backup, restore]
