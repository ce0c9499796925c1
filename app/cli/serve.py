"""The command `towerpath serve`, which starts the server."""

from pathlib import Path

import click

from app.errors import TowerpathError


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="0.0.0.0 serves the local network too, always over HTTPS.",
)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--workers", default=1, show_default=True, type=click.IntRange(1, 64))
@click.option("--https", is_flag=True, help="Use HTTPS on loopback too.")
@click.option(
    "--behind-proxy",
    is_flag=True,
    help="Leave HTTPS to a proxy that serves TOWERPATH_PUBLIC_URL and forwards to this port.",
)
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="In place of TOWERPATH_DATA_DIR.",
)
@click.option(
    "--open",
    "browse",
    is_flag=True,
    help="Open the browser, also if the server is running already.",
)
def serve(
    host: str,
    port: int,
    workers: int,
    https: bool,
    behind_proxy: bool,
    data_dir: Path | None,
    browse: bool,
) -> None:
    """Start the server. The first start prints a link that makes the first account."""
    import threading
    import webbrowser

    from app import settings
    from app.web import server

    def open_browser(url: str) -> None:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    if https and behind_proxy:
        raise click.UsageError("Choose --https or --behind-proxy, not both.")
    tls = True if https else False if behind_proxy else None
    try:
        chosen = settings.load(**({"data_dir": data_dir} if data_dir else {}))
        if browse and (url := server.running_at(chosen)):
            click.echo(f"Towerpath is already running at {url}")
            webbrowser.open(url)
        else:
            server.serve(chosen, host, port, workers, tls, open_browser if browse else None)
    except TowerpathError as error:
        if browse:  # A shortcut's window would close before anyone could read the reason.
            click.pause(f"{error} Press any key to close.", err=True)
        raise


COMMANDS = [serve]
