"""An assessment's report as a PDF and as a FHIR bundle."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from app.clinic import assessments
from app.reports.content import report_of
from app.reports.formats.fhir import bundle_of
from app.reports.formats.pdf import Paper, pdf_of
from app.web.dependencies import Config, Db, SignedIn

router = APIRouter(prefix="/assessments", tags=["Reports"])


class Pdf(Response):
    media_type = "application/pdf"


class Fhir(JSONResponse):
    media_type = "application/fhir+json"


_BINARY: dict[str, Any] = {"schema": {"type": "string", "format": "binary"}}


@router.get(
    "/{id}/report.pdf", responses={200: {"content": {Pdf.media_type: _BINARY}}}, response_class=Pdf
)
def report_pdf(db: Db, caller: SignedIn, settings: Config, id: str, paper: Paper = "a4") -> Pdf:
    """It names the patient, so a researcher cannot have it."""
    full = assessments.full_record(db, caller, id, "report.download")
    pdf = pdf_of(report_of(db, caller, full, simulated=settings.demo), paper)
    return Pdf(pdf, headers=_saved_as(id, "pdf"))


@router.get("/{id}/fhir", response_class=Fhir)
def fhir_bundle(db: Db, caller: SignedIn, settings: Config, id: str, paper: Paper = "a4") -> Fhir:
    """FHIR R4: the Patient, an Observation per measure, and a DiagnosticReport with the PDF."""
    full = assessments.full_record(db, caller, id, "fhir.download")
    bundle = bundle_of(db, full, caller, paper, settings.demo)
    return Fhir(bundle, headers=_saved_as(id, "fhir.json"))


def _saved_as(id: str, extension: str) -> dict[str, str]:
    """A browser's list of downloads outlives the session, so the name says nothing of who."""
    return {"Content-Disposition": f'attachment; filename="towerpath-{id[-8:]}.{extension}"'}
