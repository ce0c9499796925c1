"""Finding and reading protocols."""

from functools import cache
from pathlib import Path

from pydantic import ValidationError

from app.errors import InvalidInput, NotFound, TooLarge, describe
from app.protocols.schema import Protocol

DEFAULT = "standard"
MAX_PROTOCOL_BYTES = 4_000_000
SHIPPED = Path(__file__).parent / "shipped"


def shipped_names() -> list[str]:
    """Return the shipped protocols' names: the default first, and the paper's last."""
    names = (file.stem for file in SHIPPED.glob("*.json"))
    return sorted(names, key=lambda name: (name != DEFAULT, name.startswith("paper"), name))


@cache
def shipped(name: str) -> Protocol:
    if name not in shipped_names():
        raise NotFound(f"there is no protocol {name!r}; choose from {', '.join(shipped_names())}")
    return parse((SHIPPED / f"{name}.json").read_bytes())


def parse(data: str | bytes, build: bool = True) -> Protocol:
    """Read a protocol's text. If it was checked whole before, `build=False` defers its model."""
    if len(data) > MAX_PROTOCOL_BYTES:
        raise TooLarge(f"a protocol may have at most {MAX_PROTOCOL_BYTES:,} bytes")
    # Some Windows editors put a byte order mark first. Neither that nor their line ends
    # change a protocol's version.
    text = data if isinstance(data, str) else data.decode("utf-8-sig", errors="replace")
    try:
        return Protocol.from_text(text.replace("\r\n", "\n"), build)
    except ValidationError as error:
        raise InvalidInput(f"the protocol is refused: {describe(error.errors())}") from error
    except InvalidInput as error:
        raise InvalidInput(f"the protocol is refused: {error}") from error


def load(name_or_file: str | Path) -> Protocol:
    """Load a shipped protocol by its name, or a file by its path.

    This is for commands and scripts. A server must not read a path that a caller names.
    """
    if name_or_file in shipped_names():
        return shipped(str(name_or_file))
    if not Path(name_or_file).is_file():
        names = ", ".join(shipped_names())
        raise NotFound(f"{name_or_file} is neither a file nor a shipped protocol ({names})")
    with Path(name_or_file).open("rb") as file:
        return parse(file.read(MAX_PROTOCOL_BYTES + 1))
