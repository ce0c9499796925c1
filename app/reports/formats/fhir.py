"""An assessment as a FHIR R4 bundle for the hospital record.

No LOINC or SNOMED CT code is claimed for these measures: they are coded in Towerpath's own system.
"""

import base64
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from app.clinic.access.caller import Caller
from app.clinic.assessments import FullRecord
from app.clinic.store.database import Database, now
from app.reports.content import report_of
from app.reports.document import Report
from app.reports.formats.pdf import Paper, pdf_of
from app.reports.parts import has_findings
from app.reports.sections.flags import FLAGS
from app.reports.sections.measures import allows_excess_moves

Resource = dict[str, Any]

# FHIR names a system by a URI. One that is a UUID needs no domain, and clashes with nobody's.
_NAMESPACE = uuid.UUID("6f0c1d52-8a3e-4b7f-9c41-2d5e7a90b3c8")
CODE_SYSTEM = _NAMESPACE.urn
_UCUM = "http://unitsofmeasure.org"
_SIMULATED = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}


class Measure(NamedTuple):
    display: str
    unit: str
    ucum: str


MEASURES = {
    "ability": Measure("Planning ability", "SD of the reference sample", "1"),
    "ability-low": Measure("Lower end of the 90% interval", "SD of the reference sample", "1"),
    "ability-high": Measure("Upper end of the 90% interval", "SD of the reference sample", "1"),
    "mastered": Measure("Problems in the knowledge state", "problems", "{problems}"),
    "domain": Measure("Problems in the protocol", "problems", "{problems}"),
    "problems": Measure("Problems given", "problems", "{problems}"),
    "solved-in-minimum": Measure("Problems solved in the minimum", "problems", "{problems}"),
    "excess-moves": Measure("Excess moves", "moves", "{moves}"),
    "planning-ms": Measure("Median planning time", "ms", "ms"),
    "execution-ms": Measure("Median execution time", "ms", "ms"),
    "movement-ms": Measure("Median movement time", "ms", "ms"),
    "thinking-ms": Measure("Median thinking time", "ms", "ms"),
    "rule-violations": Measure("Rule violations", "violations", "{violations}"),
    "points": Measure("Krikorian's points", "points", "{score}"),
    "maximum-points": Measure("Highest possible points", "points", "{score}"),
}
_COMPONENTS = {
    "ability": ("ability-low", "ability-high"),
    "mastered": ("domain",),
    "points": ("maximum-points",),
}


def bundle_of(
    db: Database, full: FullRecord, caller: Caller, paper: Paper, simulated: bool = False
) -> Resource:
    report = report_of(db, caller, full, simulated=simulated)
    pdf = pdf_of(report, paper)
    patient = _patient(full, caller)
    shared = {
        "subject": _reference(patient),
        "effectiveDateTime": caller.local(full.record.dated_at).isoformat(timespec="seconds"),
    }
    observations = [observation | shared for observation in _observations(full)]
    diagnostic = _diagnostic_report(full, report, pdf, observations) | shared
    marks = {"meta": {"security": [_SIMULATED]}} if simulated else {}
    return {
        "resourceType": "Bundle",
        **marks,
        "type": "collection",
        "timestamp": now().isoformat(timespec="seconds"),
        "entry": [
            {"fullUrl": _reference(resource)["reference"], "resource": resource | marks}
            for resource in [patient, *observations, diagnostic]
        ],
    }


def _patient(full: FullRecord, caller: Caller) -> Resource:
    patient = full.record.patient
    codes = uuid.uuid5(_NAMESPACE, caller.clinic_id).urn
    return _resource(
        "Patient",
        patient.id,
        identifier=[{"system": codes, "value": patient.code}],
        name=patient.name and [{"text": patient.name}],
        gender=patient.sex,
        birthDate=patient.birth_date and patient.birth_date.isoformat(),
    )


def _observations(full: FullRecord) -> Iterator[Resource]:
    """A voided assessment keeps them without values, so that a receiver can withdraw its own."""
    record, result = full.record, full.result
    if not result.measured:
        return
    values = _values(full)
    status = "final" if record.status == "completed" else "preliminary"
    notes = [{"text": f"{FLAGS[flag].title}. {FLAGS[flag].meaning}"} for flag in result.flags]
    parts = {code for codes in _COMPONENTS.values() for code in codes}
    for code in (code for code in values if code not in parts):
        found = {
            "valueQuantity": _quantity(code, values[code]),
            "component": [
                {"code": _concept(part), "valueQuantity": _quantity(part, values[part])}
                for part in _COMPONENTS.get(code, ())
            ],
            "note": notes,
        }
        yield _resource(
            "Observation",
            f"{record.id}/{code}",
            status="entered-in-error" if record.voided_at else status,
            code=_concept(code),
            method={"text": f"Towerpath, {record.protocol}, version {record.protocol_version}"},
            **({} if record.voided_at else found),
        )


def _values(full: FullRecord) -> dict[str, float]:
    result = full.result
    values = {name.replace("_", "-"): value for name, value in result.classic}
    values |= {"mastered": len(result.knowledge_state), "domain": len(result.mastery)}
    if ability := result.ability:
        values["ability"] = ability.estimate
        values |= {"ability-low": ability.low, "ability-high": ability.high}
    if not allows_excess_moves(full.protocol):
        del values["excess-moves"]
    return {code: values[code] for code in MEASURES if values.get(code) is not None}


def _diagnostic_report(
    full: FullRecord, report: Report, pdf: bytes, observations: list[Resource]
) -> Resource:
    record = full.record
    told = report.conclusion
    return _resource(
        "DiagnosticReport",
        record.id,
        status=_report_status(full),
        code={
            "coding": [{"system": CODE_SYSTEM, "code": "report", "display": report.title}],
            "text": report.title,
        },
        issued=(record.voided_at or record.updated_at).isoformat(timespec="seconds"),
        performer=record.examiner and [{"display": record.examiner}],
        result=[_reference(observation) for observation in observations],
        conclusion="\n\n".join(told or [f"{each.title}. {each.text}" for each in report.notices]),
        presentedForm=[
            {
                "contentType": "application/pdf",
                "language": report.language,
                "title": report.title,
                "size": len(pdf),
                "data": base64.b64encode(pdf).decode(),
            }
        ],
    )


def _report_status(full: FullRecord) -> str:
    record = full.record
    if record.voided_at:
        return "entered-in-error"
    if not has_findings(full):
        return "registered" if record.status == "in_progress" else "cancelled"
    return "final" if record.status == "completed" else "partial"


def _resource(kind: str, key: str, **elements: Any) -> Resource:
    """The same in every download, so that a receiver can update. FHIR forbids empty elements."""
    id = uuid.uuid5(_NAMESPACE, f"{kind}/{key}")
    identifier = [{"system": "urn:ietf:rfc:3986", "value": id.urn}]
    filled = {name: value for name, value in elements.items() if value}
    return {"resourceType": kind, "id": str(id), "identifier": identifier} | filled


def _reference(resource: Resource) -> dict[str, str]:
    return {"reference": f"urn:uuid:{resource['id']}"}


def _concept(code: str) -> Resource:
    display = MEASURES[code].display
    coding = {"system": CODE_SYSTEM, "code": code, "display": display}
    return {"coding": [coding], "text": f"Tower of London: {display}"}


def _quantity(code: str, value: float) -> Resource:
    measure = MEASURES[code]
    return {"value": round(value, 2), "unit": measure.unit, "system": _UCUM, "code": measure.ucum}
