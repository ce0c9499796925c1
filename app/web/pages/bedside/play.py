"""The patient's page. It holds no patient data, so the device may keep a copy for offline use."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse

from app.clinic import assessments
from app.errors import NotFound, NotSignedIn
from app.languages import in_language, preferred
from app.paths import STATIC
from app.reports.figures.boards import board_shapes, board_svg
from app.web.dependencies import Db, MaybeSignedIn
from app.web.errors import audit_refusal
from app.web.security import cookies
from app.web.templating import redirect, render

router = APIRouter()


@router.get("/play/worker.js")
def service_worker() -> Response:
    """Served here because a service worker controls only the pages under its own address."""
    return FileResponse(STATIC / "js/play/worker.js", media_type="text/javascript")


@router.get("/play/{id:record_id}")
def play(request: Request, db: Db, caller: MaybeSignedIn, id: str) -> Response:
    if caller is None:
        return _closed(request, NotSignedIn.status)
    if caller.role == "device" and caller.assessment_id != id:
        audit_refusal(request, caller, NotFound.status)
        return _closed(request, NotFound.status)
    language = assessments.language(db, caller, id)
    if caller.role != "device":
        # A patient must never be given a browser that is still signed in.
        return redirect(f"/assessments/{id}")
    pictures = {"board_svg": board_svg, "board_shapes": board_shapes}
    return _page(request, "play/play.html", language, assessment_id=id, **pictures)


def _closed(request: Request, status: int) -> Response:
    language = preferred(request.headers.get("accept-language", ""))
    response = _page(request, "play/closed.html", language)
    response.status_code = status
    return response


def _page(request: Request, template: str, language: str, **context: object) -> Response:
    handed_over = cookies.read(request).session is not None
    return render(
        request, template, 200, handed_over=handed_over, **in_language(language), **context
    )
