"""Correcting the age and the education that one visit's percentiles rest on."""

from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from app.clinic import assessments
from app.clinic.assessments.demographics import Demographics, correct_visit
from app.errors import InvalidInput
from app.web.dependencies import Db, Field, SignedIn
from app.web.templating import redirect, render, render_refused

router = APIRouter(prefix="/assessments/{id}/demographics")


@router.get("")
def demographics_form(request: Request, db: Db, caller: SignedIn, id: str) -> Response:
    record = assessments.get(db, caller, id)
    return render(request, "norms/visit.html", record=record, typed=record)


@router.post("")
def correct(
    request: Request,
    db: Db,
    caller: SignedIn,
    id: str,
    age_years: Field = "",
    education_years: Field = "",
) -> Response:
    record = assessments.get(db, caller, id)
    typed = {"age_years": age_years, "education_years": education_years}
    try:
        given = Demographics.model_validate({name: text or None for name, text in typed.items()})
    except ValidationError:
        error = InvalidInput("Give whole years: an age from 1 to 120, and education from 0 to 40.")
        return render_refused(request, "norms/visit.html", error, record=record, typed=typed)
    correct_visit(db, caller, id, given)
    return redirect(f"/assessments/{id}/report", "The age and education at this visit are saved.")
