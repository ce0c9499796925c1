"""What monitoring systems ask."""

import hmac

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST

from app.clinic.access import accounts
from app.errors import NotFound
from app.web.dependencies import Config, Db
from app.web.runtime import monitoring
from app.web.security import cookies

router = APIRouter(tags=["server"])


@router.get("/healthz")
def health(db: Db) -> dict[str, str]:
    """200 while the server can read its database. It needs no token."""
    accounts.none_yet(db)
    return {"status": "ready"}


@router.get("/metrics", include_in_schema=False)
def metrics(request: Request, settings: Config) -> Response:
    """They span all clinics, so they belong to whoever runs the server and to no account."""
    given, expected = cookies.read(request).token, settings.metrics_token
    if not (given and expected and hmac.compare_digest(given.encode(), expected.encode())):
        raise NotFound("Metrics need the bearer token in TOWERPATH_METRICS_TOKEN.")
    return Response(monitoring.metrics(), media_type=CONTENT_TYPE_LATEST)
