"""Which addresses of other servers may be trusted with patients' data and with secrets."""

from pydantic import HttpUrl

_THIS_MACHINE = ("localhost", "127.0.0.1", "[::1]")


def is_protected(url: HttpUrl) -> bool:
    """Nobody on the network can read what goes to an https:// address or stays on this machine."""
    return url.scheme == "https" or url.host in _THIS_MACHINE
