"""A patient's whole record as one download, such as for a request for access."""

import io
import zipfile
from collections.abc import Iterator

from app.clinic import assessments
from app.clinic.access.caller import Caller
from app.clinic.store.database import Database
from app.reports.content import report_of
from app.reports.exports.stored import export
from app.reports.formats.pdf import pdf_of


def record_zip(db: Database, caller: Caller, patient_id: str, simulated: bool) -> Iterator[bytes]:
    """All that is stored as JSON, the same as tables, and the report of each assessment."""
    filed = assessments.patient_file(db, caller, patient_id)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("record.json", filed.model_dump_json(indent=1))
        archive.writestr("tables.xlsx", b"".join(export(db, caller, "xlsx", patient_id=patient_id)))
        for record in (each.record for each in filed.assessments):
            full = assessments.full_record(db, caller, record.id, "report.download")
            name = f"report-visit-{record.visit}{'-voided' if record.void_reason else ''}.pdf"
            report = report_of(db, caller, full, appendix=True, simulated=simulated)
            archive.writestr(name, pdf_of(report))
    yield buffer.getvalue()
