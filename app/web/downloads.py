"""Answering with a file that a job makes."""

import asyncio
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import quote

from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from app.errors import Unavailable

MEDIA_TYPES = {
    "csv": "text/csv",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "zip": "application/zip",
}
_PIECE_BYTES = 1 << 18
STALLED_SECONDS = 120


class Download(StreamingResponse):
    """The file is made whole before its first byte is sent.

    So a failure is an ordinary error and never a short file, and a reader who stops holds no job.
    """

    def __init__(self, pieces: Generator[bytes], stem: str, format: str) -> None:
        with ExitStack() as unless_whole, closing(pieces):
            # It has no name on the disk, so nothing is left of it when the server is killed.
            self._file = unless_whole.enter_context(SpooledTemporaryFile(_PIECE_BYTES))
            try:
                for piece in pieces:
                    self._file.write(piece)
            except OSError as error:
                raise Unavailable(f"The file could not be made: {error.strerror}.") from error
            unless_whole.pop_all()
        length = {"Content-Length": str(self._file.tell())}
        self._file.seek(0)
        suffix = format.partition("-")[0]
        super().__init__(
            iter(partial(self._file.read, _PIECE_BYTES), b""),
            media_type=MEDIA_TYPES[suffix],
            headers=attachment(f"{stem}.{suffix}") | length,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_stalled(message: Message) -> None:
            await asyncio.wait_for(send(message), STALLED_SECONDS)

        with self._file, suppress(TimeoutError):
            await super().__call__(scope, receive, send_unless_stalled)


def attachment(name: str) -> dict[str, str]:
    """Return the header that has a browser save the answer under this name (RFC 6266)."""
    quoted = quote(name, safe="")
    named = f'filename="{name}"' if quoted == name else f"filename*=UTF-8''{quoted}"
    return {"Content-Disposition": f"attachment; {named}"}


def download_responses(*suffixes: str) -> dict[int | str, dict[str, Any]]:
    """Return the `responses` that describe a download in the OpenAPI document."""
    return {200: {"content": {MEDIA_TYPES[suffix]: {} for suffix in suffixes}}}
