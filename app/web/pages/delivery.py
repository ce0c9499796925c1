"""The admin's page about delivery to the hospital's record."""

from fastapi import APIRouter, Request, Response

from app.clinic.access.credentials import require_browser
from app.clinic.signing import oversight
from app.errors import InvalidInput
from app.web.dependencies import Db, Field, SignedIn
from app.web.templating import redirect, render

router = APIRouter(prefix="/admin/delivery")


def _page(
    request: Request, db: Db, caller: SignedIn, page: int, status: int = 200, **typed: str
) -> Response:
    return render(
        request,
        "access/delivery.html",
        status,
        found=oversight.page(db, caller, page),
        waiting=oversight.waiting(db, caller),
        system=oversight.identifier_system(db, caller),
        destination=request.app.state.settings.fhir_url,
        **typed,
    )


@router.get("")
def deliveries(request: Request, db: Db, caller: SignedIn, page: int = 1) -> Response:
    return _page(request, db, caller, page)


@router.post("")
def set_identifier_system(
    request: Request, db: Db, caller: SignedIn, system: Field = ""
) -> Response:
    require_browser(caller)
    try:
        oversight.set_identifier_system(db, caller, system)
    except InvalidInput as error:
        return _page(request, db, caller, 1, error.status, error=str(error), typed=system)
    return redirect("/admin/delivery", "Saved." if system.strip() else "Delivery is switched off.")


@router.post("/retry")
def retry(db: Db, caller: SignedIn) -> Response:
    oversight.retry(db, caller)
    return redirect("/admin/delivery", "Trying again. Reload this page in a moment.")
