"""Open tabs ask here whether they may go on showing their page. `static/js/guard.js` asks."""

import re
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from app.clinic.patients import all_stored
from app.web.dependencies import Db, authenticate

router = APIRouter()

_RECORD = re.compile(r"/(?:patients|assessments)/([0-9a-f]{32})\b")
_ID = re.compile(r"[0-9a-f]{32}")


@router.get("/session")
def still_shown(
    request: Request,
    db: Db,
    used: bool = False,
    page: str = "",
    role: str = "",
    records: Annotated[str, Query(max_length=8000)] = "",
) -> Response:
    """The answer is 410 once the reader's role has changed or a record on the page is erased."""
    caller = authenticate(request, used, page)
    caller.require("clinician", "researcher")
    ids = {*_RECORD.findall(page), *_ID.findall(records)}
    current = role in ("", caller.role) and (
        not ids or (caller.may("clinician") and all_stored(db, caller, ids))
    )
    return Response(status_code=204 if current else 410)
