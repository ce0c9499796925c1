"""The command `towerpath demo`, which serves a throwaway clinic."""

import secrets
import signal
import tempfile
import threading
from contextlib import ExitStack, closing

import click


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def demo(host: str, port: int) -> None:
    """Serve a throwaway clinic of simulated patients, with a study and a home programme.

    It reads no TOWERPATH_* setting, lives in a temporary folder, and is deleted when it stops.
    """
    from app.clinic.demo import ACCOUNT, DemoClinic
    from app.clinic.store.database import Database
    from app.settings import Settings
    from app.web.server import serve

    # Python's own answer to this signal is to end at once, which would leave the folder behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    password = "-".join(secrets.token_hex(2) for _ in range(4))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="towerpath-demo-"))
        settings = Settings.isolated(data_dir=folder, demo=True, log_level="warning")
        clinic = DemoClinic(stack.enter_context(closing(Database.open(settings))), password)
        clinic.populate()

        stopping = threading.Event()
        for people in (clinic.keep_playing, clinic.recruit):
            thread = threading.Thread(target=people, args=[stopping])
            thread.start()
            stack.callback(thread.join)
        stack.callback(stopping.set)
        welcome = f"Sign in as {ACCOUNT} with the password {password}\nCtrl+C deletes the demo."
        serve(settings, host, port, announce=lambda _: click.echo(welcome))


COMMANDS = [demo]
