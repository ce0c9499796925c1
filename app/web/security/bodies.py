"""Limits on a request's body, applied as it arrives and before anything parses it."""

import re
from itertools import accumulate

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import Message, Receive

from app.errors import TowerpathError
from app.settings import Settings
from app.web.dependencies import signed_in

MAX_JSON_DEPTH = 32
MEGABYTE = 1024 * 1024

# Matching an unclosed string too keeps the search linear.
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))


def limited_receive(request: Request, settings: Settings) -> Receive:
    """Wrap the request's `receive` so that it refuses a body past the limits.

    It raises HTTPException, the one kind of error that FastAPI lets through.
    """
    size, most = 0, settings.max_body_mb
    json = bytearray()

    async def allow(size: int) -> None:
        nonlocal most
        if size <= most * MEGABYTE:
            return
        # FastAPI reads a body before it asks who sent it, and strangers must not fill the disk.
        if not _is_json(request) and await run_in_threadpool(_may_upload, request):
            most = settings.max_upload_mb
        if size > most * MEGABYTE:
            raise HTTPException(413, f"This is larger than the limit of {most} MB.")

    async def receive() -> Message:
        nonlocal size
        await allow(int(request.headers.get("content-length", 0)))
        message = await request.receive()
        if message["type"] == "http.request":
            size += len(message.get("body", b""))
            await allow(size)
            if _is_json(request):
                json.extend(message.get("body", b""))
                if not message.get("more_body") and too_deep(json):
                    raise HTTPException(400, f"JSON may nest {MAX_JSON_DEPTH} levels deep.")
        return message

    return receive


def _is_json(request: Request) -> bool:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()[-4:] == "json"


def _may_upload(request: Request) -> bool:
    try:
        return signed_in(request).role != "device"
    except TowerpathError:
        return False


def too_deep(json: bytes | bytearray) -> bool:
    if json.count(b"[") + json.count(b"{") <= MAX_JSON_DEPTH:
        return False
    brackets = _STRING.sub(b"", json).translate(None, _NOT_BRACKETS)
    depths = accumulate(1 if bracket in b"[{" else -1 for bracket in brackets)
    return any(depth > MAX_JSON_DEPTH for depth in depths)
