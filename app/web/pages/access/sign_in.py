"""Signing in and out, and the links that set an account up."""

import re
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from app.clinic.access import accounts, sign_in
from app.clinic.sign_on import providers
from app.errors import Conflict, InvalidInput, TooManyRequests
from app.web.dependencies import Config, Db, Field, Presented
from app.web.security import browsers, cookies
from app.web.templating import redirect, render, render_refused

router = APIRouter()


def on_this_site(path: str) -> str:
    return path if re.fullmatch(r"(/[\w.-]+)+", path, re.ASCII) else "/"


def _admit(request: Request, admission: sign_in.Admission, next: str) -> Response:
    if admission.needs_code:
        response = redirect(f"/sign-in/code?{urlencode({'next': on_this_site(next)})}")
        cookies.put(request, response, cookies.SESSION, admission.session)
        return response
    return browsers.open_account(request, redirect(on_this_site(next)), admission.session)


@router.get("/sign-in")
def sign_in_form(request: Request, db: Db, next: str = "/") -> Response:
    offers = {"providers": providers.offered(db), "no_accounts": accounts.none_yet(db)}
    return render(request, "access/sign_in.html", 200, next=next, **offers)


@router.post("/sign-in")
def sign_in_with_password(
    request: Request,
    db: Db,
    settings: Config,
    browser: Presented,
    name: Field = "",
    password: Field = "",
    next: Field = "/",
) -> Response:
    device = browsers.kind_of_device(request)
    try:
        admission = sign_in.with_password(db, settings, browser, device, name, password)
    except (InvalidInput, TooManyRequests) as error:
        again = {"name": name, "next": next, "providers": providers.offered(db)}
        return render_refused(request, "access/sign_in.html", error, **again)
    return _admit(request, admission, next)


@router.get("/sign-in/code")
def code_form(request: Request, db: Db, browser: Presented, next: str = "/") -> Response:
    sign_in.waiting(db, browser, "awaiting_code")
    return render(request, "access/code.html", next=next)


@router.post("/sign-in/code")
def sign_in_with_code(
    request: Request,
    db: Db,
    settings: Config,
    browser: Presented,
    code: Field = "",
    next: Field = "/",
) -> Response:
    try:
        admission = sign_in.with_code(db, settings, browser, browsers.kind_of_device(request), code)
    except (InvalidInput, TooManyRequests) as error:
        return render_refused(request, "access/code.html", error, next=next)
    return _admit(request, admission, next)


@router.post("/sign-out")
def sign_out(request: Request, db: Db, browser: Presented) -> Response:
    sign_in.sign_out(db, browser)
    response = redirect("/sign-in", "You are signed out.")
    cookies.put(request, response, cookies.SESSION, None)
    return browsers.close_account(request, response)


@router.get("/setup")
def setup_form(request: Request, db: Db, token: str = "") -> Response:
    invited = accounts.invited_name(db, token)
    return render(request, "access/setup.html", token=token, invited=invited)


@router.post("/setup")
def set_up(
    request: Request,
    db: Db,
    settings: Config,
    browser: Presented,
    token: Field = "",
    name: Field = "",
    clinic: Field = "",
    password: Field = "",
) -> Response:
    try:
        caller = accounts.follow_link(db, token, password, name, clinic, browser.address)
    except (InvalidInput, Conflict) as error:
        typed = {"token": token, "name": name, "clinic": clinic}
        invited = accounts.invited_name(db, token)
        return render_refused(request, "access/setup.html", error, invited=invited, **typed)
    device = browsers.kind_of_device(request)
    admission = sign_in.with_password(db, settings, browser, device, caller.name, password)
    return _admit(request, admission, "/")
