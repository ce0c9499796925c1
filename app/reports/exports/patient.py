"""A patient's whole record as one download, such as for a request for access."""

import io
import zipfile
from collections.abc import Iterator

from pydantic_core import to_json

from app.clinic import assessments
from app.clinic.access.caller import Caller
from app.clinic.assessments.full_records import FiledAssessment
from app.clinic.programmes import register as programmes
from app.clinic.signing import signatures
from app.clinic.store.database import Database
from app.reports.exports.stored import export
from app.reports.signing.drafts import ReportOptions
from app.reports.signing.versions import draft_pdf


def record_zip(db: Database, caller: Caller, patient_id: str, simulated: bool) -> Iterator[bytes]:
    """The archive holds all that is stored as JSON, the same as tables, and the reports."""
    filed = assessments.patient_file(db, caller, patient_id)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("record.json", filed.model_dump_json(indent=1))
        if prescribed := programmes.of_patient(db, caller, patient_id):
            archive.writestr("programmes.json", to_json(prescribed, indent=1))
        archive.writestr("tables.xlsx", b"".join(export(db, caller, "xlsx", patient_id=patient_id)))
        for each in filed.assessments:
            for name, pdf in _reports(db, caller, each, simulated):
                archive.writestr(name, pdf)
    yield buffer.getvalue()


def _reports(
    db: Database, caller: Caller, filed: FiledAssessment, simulated: bool
) -> Iterator[tuple[str, bytes]]:
    """Today's report comes with its appendix, and each signed version as it was signed."""
    id = filed.record.id
    stem = f"report-visit-{filed.record.visit}{'-voided' if filed.record.void_reason else ''}"
    yield f"{stem}.pdf", draft_pdf(db, caller, id, ReportOptions(appendix=True), simulated)[0]
    for version in (signature.version for signature in filed.signatures):
        copy = signatures.signed_copy(db, caller, id, version, "report.download")
        yield f"{stem}-signed-{version}.pdf", copy.pdf
