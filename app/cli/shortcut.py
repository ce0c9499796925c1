"""`towerpath shortcut`, which lets a clinician start Towerpath without a command line."""

import shlex
import subprocess
import sys
from pathlib import Path

import click

from app.errors import InvalidInput


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="As for `towerpath serve`.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(1, 65535))
@click.option(
    "--folder",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Where to put it. Default: the desktop.",
)
def shortcut(host: str, port: int, folder: Path | None) -> None:
    """Make a shortcut that starts the server on this data folder and opens the browser."""
    from platformdirs import user_desktop_path

    from app import settings

    present = settings.load()
    if present.database_url:
        raise InvalidInput("A shortcut is for a data folder. Unset TOWERPATH_DATABASE_URL.")
    folder = folder or user_desktop_path()
    folder.mkdir(parents=True, exist_ok=True)
    options = ["--host", host, "--port", str(port), "--data-dir", str(present.data_dir)]
    # With -P, a folder named `app` where the shortcut starts is not taken for Towerpath.
    file = _save(
        folder.absolute(), [sys.executable, "-P", "-m", "app", "serve", "--open", *options]
    )
    click.echo(f"Made {file}. Towerpath runs for as long as the window that it opens.")


if sys.platform == "win32":

    def _save(folder: Path, command: list[str]) -> Path:
        import pythoncom
        from win32com.shell import shell

        file = folder / "Towerpath.lnk"
        link = pythoncom.CoCreateInstance(
            shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
        )
        link.SetPath(command[0])
        link.SetArguments(subprocess.list2cmdline(command[1:]))
        link.SetDescription("Start Towerpath and open it in the browser")
        link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(file), True)
        return file

else:

    def _save(folder: Path, command: list[str]) -> Path:
        """Write the shortcut as a script, which a desktop runs in a terminal on a double click."""
        file = folder / ("Towerpath.command" if sys.platform == "darwin" else "Towerpath.sh")
        file.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n", encoding="utf-8")
        file.chmod(0o755)
        return file


COMMANDS = [shortcut]
