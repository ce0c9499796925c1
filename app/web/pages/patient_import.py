"""Importing a list of patients. The browser sends the file with each step, so none is kept here.

Routers are included by name, so these addresses are matched before `/patients/{id}`.
"""

from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response, UploadFile

from app.clinic.patients import importing
from app.clinic.patients.birth_dates import Century, Order
from app.errors import Conflict, InvalidInput, TooLarge
from app.reports.wording import count
from app.web.dependencies import Db, SignedIn
from app.web.templating import redirect, render, render_refused

router = APIRouter(prefix="/patients/import")
_PAGE = "patients/import.html"


async def _answers(
    order: Annotated[Order | None, Form()] = None,
    century: Annotated[Century | None, Form()] = None,
    leave_out_stored: Annotated[bool, Form()] = False,
) -> importing.Answers:
    return importing.Answers(order, century, leave_out_stored)


@router.get("")
def import_form(request: Request, caller: SignedIn) -> Response:
    caller.require("clinician")
    return render(request, _PAGE)


@router.post("")
def preview_or_import(
    request: Request,
    db: Db,
    caller: SignedIn,
    file: UploadFile,
    answers: Annotated[importing.Answers, Depends(_answers)],
    confirmed: Annotated[bool, Form()] = False,
) -> Response:
    preview = None
    try:
        preview = importing.preview(db, caller, file.file.read(), answers)
        if not confirmed:
            return render(request, _PAGE, preview=preview)
        added = importing.add(db, caller, preview)
    except (InvalidInput, TooLarge, Conflict) as error:
        return render_refused(request, _PAGE, error, preview=preview)
    return redirect("/patients", f"{count(added, 'patient')} imported.")
