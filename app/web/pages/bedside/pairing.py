"""Letting a second device play: the examiner's code, and the page where it is entered."""

from typing import Any

from fastapi import APIRouter, Request, Response

from app.clinic import assessments
from app.clinic.access import pairing
from app.errors import InvalidInput, NotFound, TooManyRequests
from app.languages import in_language, preferred
from app.web.dependencies import Config, Db, Field, Presented, SignedIn, public_origin
from app.web.qr import qr_svg
from app.web.security import browsers, network
from app.web.templating import redirect, render

router = APIRouter()


def pairing_url(request: Request, code: str) -> str:
    return f"{public_origin(request)}/pair?code={code}"


@router.post("/assessments/{id}/pair")
def show_code(request: Request, db: Db, settings: Config, caller: SignedIn, id: str) -> Response:
    offer = pairing.create(db, caller, id)
    link = pairing_url(request, offer.code)
    return render(
        request,
        "access/pairing_code.html",
        id=id,
        offer=offer,
        seconds=int(pairing.CODE_LIFETIME.total_seconds()),
        link=link,
        origin=public_origin(request),
        qr=qr_svg(link, "QR code of the link"),
        reachable=not all(map(network.is_loopback, network.own_names(settings))),
    )


@router.get("/assessments/{id}/pair")
def after_code(db: Db, caller: SignedIn, id: str) -> Response:
    """Where the page with the code leads when it is opened again: a code is shown only once."""
    return redirect(f"/assessments/{assessments.get(db, caller, id).id}")


@router.get("/assessments/{id}/pair/waiting")
def is_waiting(db: Db, caller: SignedIn, id: str) -> bool:
    return pairing.is_waiting(db, caller, id)


def _form(request: Request, status: int = 200, **context: Any) -> Response:
    language = in_language(preferred(request.headers.get("accept-language", "")))
    return render(request, "access/pair.html", status, status=status, **language, **context)


@router.get("/pair")
def code_form(request: Request, code: str = "") -> Response:
    """Only fills the form in, so that a messenger's link preview cannot use the code up."""
    return _form(request, code=code)


@router.post("/pair")
def join(
    request: Request, db: Db, settings: Config, browser: Presented, code: Field = ""
) -> Response:
    try:
        device = pairing.join(db, settings, browser, code, browsers.kind_of_device(request))
    except (InvalidInput, TooManyRequests) as error:
        return _form(request, error.status, code=code)
    return browsers.become_device(request, redirect(f"/play/{device.assessment_id}"), device.secret)


@router.get("/certificate")
def certificate(settings: Config) -> Response:
    """The public part of the clinic's own authority, for a tablet to install."""
    from app.web.runtime import certificates

    authority = certificates.authority(settings)
    if authority is None:
        raise NotFound("This server has no certificate authority of its own.")
    return Response(
        certificates.for_devices(authority),
        media_type="application/x-x509-ca-cert",
        headers={"Content-Disposition": 'inline; filename="towerpath.crt"'},
    )
