"""The checks that keep other sites from making a browser act here (cross-site request forgery).

Cookies are SameSite too, but that alone would trust other hosts of the same domain.
"""

import hmac

from fastapi import Request

from app.clinic.access.issued_secrets import new_secret
from app.errors import Forbidden
from app.web.security import cookies

FIELD = "csrf_token"
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})
_STALE = "This form is out of date or came from another site. Go back, reload it and try again."


def token_for(request: Request) -> str:
    """Return the token that this browser's forms carry. `render` sets its cookie."""
    if not hasattr(request.state, "csrf_token"):
        request.state.csrf_token = cookies.get(request, cookies.CSRF) or new_secret()
    return str(request.state.csrf_token)


def _own_origin(request: Request) -> str:
    return f"{request.scope['scheme']}://{request.headers['host']}"


def check_script(request: Request) -> None:
    """An API call that relies on cookies must say that it comes from one of our pages."""
    if request.method not in SAFE_METHODS and request.headers.get("origin") != _own_origin(request):
        raise Forbidden("With cookies, the API answers only Towerpath's own pages. Use a token.")


async def check_form(request: Request) -> None:
    """Check the token of any page's form, even the sign-in form.

    A request with a bearer token is exempt, since a browser never adds one by itself.
    """
    if request.method in SAFE_METHODS or cookies.read(request).token is not None:
        return
    expected = cookies.get(request, cookies.CSRF)
    given = (await request.form()).get(FIELD)
    if (
        request.headers.get("origin") not in (None, _own_origin(request))
        or not (expected and isinstance(given, str))
        or not hmac.compare_digest(expected.encode(), given.encode(errors="replace"))
    ):
        raise Forbidden(_STALE)
