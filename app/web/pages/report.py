"""The report on screen."""

from fastapi import APIRouter, Request, Response

from app.clinic import assessments
from app.puzzles.towers import COLOURS
from app.reports.content import report_of
from app.reports.figures.boards import board_svg
from app.reports.figures.maps import board_reference, shared_shapes
from app.web.dependencies import Config, Db, SignedIn
from app.web.templating import redirect, render

router = APIRouter()

_ANY_BOARD = f"{COLOURS}//"


@router.get("/assessments/{id}/report")
def report_page(request: Request, db: Db, caller: SignedIn, settings: Config, id: str) -> Response:
    full = assessments.full_record(db, caller, id, "report.read")
    if full.record.is_training:
        return redirect(f"/assessments/{id}/training")
    return render(
        request,
        "report/page.html",
        record=full.record,
        report=report_of(db, caller, full, simulated=settings.demo),
        can_train=full.record.ended_at and full.result.outer_fringe,
        shapes=shared_shapes(),
        board_reference=board_reference,
        replay_board=board_svg(_ANY_BOARD, "The patient's board", headroom=True),
        replay_goal=board_svg(_ANY_BOARD, "The goal"),
    )
