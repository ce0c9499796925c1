"""Setting two-step sign-in up, and turning it off."""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from app.clinic.access import sign_in, totp
from app.clinic.access.caller import Caller
from app.clinic.access.credentials import TotpRequired
from app.clinic.store.database import Database
from app.errors import InvalidInput, TooManyRequests, TowerpathError
from app.web.dependencies import Db, Field, SignedIn, signed_in
from app.web.qr import qr_svg
from app.web.security.resending import Sent
from app.web.templating import redirect, render, render_refused

router = APIRouter(prefix="/account/two-step")


def _enrolling(request: Request) -> Caller:
    """Identify the caller, even one whom the clinic's rule on two-step sign-in bars elsewhere."""
    try:
        return signed_in(request)
    except TotpRequired as error:
        request.state.caller = error.caller
        return error.caller


Enrolling = Annotated[Caller, Depends(_enrolling)]


def _page(
    request: Request, db: Database, caller: Caller, key: str, error: TowerpathError | None = None
) -> Response:
    qr = qr_svg(totp.link_for_apps(caller, key), "QR code for an authenticator app")
    context = {"status": totp.status(db, caller), "key": key, "qr": qr}
    if error:
        return render_refused(request, "access/two_step.html", error, **context)
    return render(request, "access/two_step.html", 200, **context)


@router.get("")
def two_step(request: Request, db: Db, caller: Enrolling) -> Response:
    return _page(request, db, caller, totp.new_key())


@router.post("")
def enable(
    request: Request,
    db: Db,
    caller: Enrolling,
    form: Sent,
    key: Annotated[str, Form(pattern="^[A-Z2-7]{32}$")],
    code: Field = "",
    password: Field = "",
) -> Response:
    try:
        with form.only_once(caller):
            sign_in.confirm(db, caller, password)
            codes = totp.enable(db, caller, key, code)
    except (InvalidInput, TooManyRequests) as error:
        return _page(request, db, caller, key, error)
    return render(request, "access/recovery_codes.html", codes=codes)


@router.post("/off")
def disable(request: Request, db: Db, caller: SignedIn, password: Field = "") -> Response:
    try:
        sign_in.confirm(db, caller, password)
    except (InvalidInput, TooManyRequests) as error:
        return _page(request, db, caller, totp.new_key(), error)
    totp.disable(db, caller)
    return redirect("/account/two-step", "Two-step sign-in is off.")
