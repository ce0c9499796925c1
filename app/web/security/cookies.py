"""The cookies that Towerpath sets, and what a request presents."""

from fastapi import Request, Response

from app.clinic.access.credentials import Credential

SESSION = "towerpath_session"
DEVICE = "towerpath_device"
SIGN_ON = "towerpath_sign_on"
CSRF = "towerpath_csrf"
NOTICE = "towerpath_notice"
# This cookie holds no secret and is the only one that scripts can read. Open tabs go blank when
# they see it.
CLOSED = "towerpath_closed"


def _is_secure(request: Request) -> bool:
    return bool(request.scope["scheme"] == "https")


def _full_name(request: Request, name: str) -> str:
    # Browsers let neither plain HTTP nor a sibling domain set a cookie with this prefix.
    return f"__Host-{name}" if _is_secure(request) else name


def get(request: Request, name: str) -> str | None:
    return request.cookies.get(_full_name(request, name)) or None


def put(
    request: Request, response: Response, name: str, value: str | None, max_age: int | None = None
) -> None:
    """Set a cookie until the browser closes, or for `max_age` seconds. None deletes it."""
    response.set_cookie(
        _full_name(request, name),
        value or "",
        max_age=max_age if value else 0,
        secure=_is_secure(request),
        httponly=name != CLOSED,
        samesite="lax",
    )


def read(request: Request) -> Credential:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    address = request.client.host if request.client else None
    if scheme.lower() == "bearer":
        return Credential(token=token.strip(), address=address)
    return Credential(session=get(request, SESSION), device=get(request, DEVICE), address=address)
