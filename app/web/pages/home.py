"""The first page after signing in, and the list of all assessments behind it."""

from fastapi import APIRouter, Request, Response

from app.clinic import assessments
from app.clinic.signing import oversight
from app.web.dependencies import Db, SignedIn
from app.web.templating import redirect, render

router = APIRouter()


@router.get("/")
def home(request: Request, db: Db, caller: SignedIn) -> Response:
    if caller.role == "researcher":
        return redirect("/data")
    under_way, recent = assessments.under_way(db, caller), assessments.recent(db, caller)
    failing = oversight.failing(db, caller) if caller.role == "admin" else 0
    return render(request, "home.html", under_way=under_way, recent=recent, failing=failing)


@router.get("/assessments")
def all_assessments(request: Request, db: Db, caller: SignedIn, page: int = 1) -> Response:
    return render(request, "assessments/list.html", found=assessments.page(db, caller, page))
