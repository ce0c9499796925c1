"""Running the server."""

import click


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
def serve(host: str, port: int, workers: int, https: bool, behind_proxy: bool) -> None:
    """Start the server. The first start prints a link that makes the first account."""
    from app import settings
    from app.web import server

    if https and behind_proxy:
        raise click.UsageError("Choose --https or --behind-proxy, not both.")
    tls = True if https else False if behind_proxy else None
    server.serve(settings.load(), host, port, workers, tls)


COMMANDS = [serve]
