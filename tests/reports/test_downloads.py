import base64
import inspect
import io
import re

import pytest
from fhirclient.models.bundle import Bundle
from fhirclient.models.fhirabstractbase import FHIRValidationError
from pypdf import PdfReader

from app.assessment.events import Stop
from app.clinic import assessments
from app.clinic.audit import search
from app.paths import ROOT
from app.reports.formats.fhir.elements import CODE_SYSTEM
from app.reports.formats.fhir.measures import MEASURES
from tests.support.records import API, add_patient, answer, played
from tests.support.reports import pdf, simulated

ADDRESSES = [
    "/assessments/{}/report",
    f"{API}/assessments/{{}}/report.pdf",
    f"{API}/assessments/{{}}/fhir",
]


def bundle(api, id):
    """Checked for unknown elements, types and cardinality against FHIR 4.0.1."""
    data = answer(api.get(f"{API}/assessments/{id}/fhir"))
    assert Bundle(data, strict=True).as_json() == data
    return data


def resources(data, kind):
    return [e["resource"] for e in data["entry"] if e["resource"]["resourceType"] == kind]


def observations(data):
    return {each["code"]["coding"][0]["code"]: each for each in resources(data, "Observation")}


def elements(value):
    yield value
    children = value.values() if isinstance(value, dict) else value
    for child in children if isinstance(value, dict | list) else ():
        yield from elements(child)


@pytest.mark.parametrize("address", ADDRESSES)
def test_only_the_clinics_clinicians_get_a_report(
    db, clinician, researcher, stranger, api_as, client, address
):
    url = address.format(played(db, clinician))

    statuses = [api_as(who).get(url).status_code for who in (clinician, researcher, stranger)]

    assert statuses == [200, 403, 404]
    assert client.get(url, follow_redirects=False).status_code in (303, 401)


def test_downloads_are_audited_and_named_without_the_patient(db, admin, clinician, api):
    id = played(db, clinician, add_patient(db, clinician, "P-001", name="Simulated Patient"))

    for address in ADDRESSES[1:]:
        saved = api.get(address.format(id)).headers["content-disposition"]
        assert re.fullmatch(r'attachment; filename="towerpath-[0-9a-f]{8}\.[a-z.]+"', saved)

    entries, _ = search.search(db, admin, search.AuditSearch())
    actions = [entry.action for entry in entries if entry.subject == id]
    assert {"report.download", "fhir.download"} <= set(actions)
    assert "P-001" not in str(pdf(api, id).metadata)


def test_the_validator_is_r4_and_refuses_a_broken_bundle(db, clinician, api):
    assert "FHIR 4.0.1" in inspect.getsource(inspect.getmodule(Bundle))
    data = bundle(api, played(db, clinician))
    del resources(data, "Observation")[0]["status"]

    with pytest.raises(FHIRValidationError):
        Bundle(data, strict=True)


def test_the_bundle_holds_the_patient_the_measures_and_the_pdf(db, clinician, api):
    patient = add_patient(db, clinician, "007", name="患者", sex="other", birth_date="1950-03-04")
    id = simulated(db, clinician, patient, "shallice-12", copying=True)
    result = assessments.result(db, clinician, id)

    data = bundle(api, id)

    [person], [report] = resources(data, "Patient"), resources(data, "DiagnosticReport")
    assert (person["identifier"][0]["value"], person["birthDate"]) == ("007", "1950-03-04")
    found = observations(data)
    ability = [found["ability"], *found["ability"]["component"][:2]]
    assert [each["valueQuantity"]["value"] for each in ability] == pytest.approx(
        [result.ability.estimate, result.ability.low, result.ability.high], abs=0.005
    )
    assert found["points"]["valueQuantity"]["value"] == result.classic.points
    assert found["thinking-ms"]["valueQuantity"]["value"] == result.classic.thinking_ms
    assert len(report["result"]) == len(found)
    assert "not a diagnosis" in report["conclusion"]
    attached = PdfReader(io.BytesIO(base64.b64decode(report["presentedForm"][0]["data"])))
    assert attached.pages[0].extract_text() == pdf(api, id).pages[0].extract_text()


def test_references_resolve_nothing_is_empty_and_no_standard_code_is_claimed(db, clinician, api):
    data = bundle(api, played(db, clinician))

    parts = [part for part in elements(data) if isinstance(part, dict)]
    assert not any(part in ("", [], {}, None) for part in elements(data))
    references = {part["reference"] for part in parts if "reference" in part}
    assert len({entry["fullUrl"] for entry in data["entry"]} - references) == 1  # The report.
    assert references < {entry["fullUrl"] for entry in data["entry"]}
    assert {code["system"] for part in parts for code in part.get("coding", [])} == {CODE_SYSTEM}
    assert observations(data)["rule-violations"]["valueQuantity"]["value"] == 0
    assert "ability" not in observations(data)


@pytest.mark.parametrize(
    ("moves", "stopped", "report", "observed"),
    [
        (999, False, "preliminary", {"preliminary"}),
        (12, False, "partial", {"preliminary"}),
        (12, True, "partial", {"preliminary"}),
        (0, False, "registered", set()),
        (0, True, "cancelled", set()),
    ],
)
def test_the_status_says_how_far_the_test_got(db, clinician, api, moves, stopped, report, observed):
    id = played(db, clinician, protocol="paper-31", moves=moves)
    if stopped:
        assessments.examine(db, clinician, id, Stop(reason="Too tired"))

    data = bundle(api, id)

    assert resources(data, "DiagnosticReport")[0]["status"] == report
    assert {each["status"] for each in resources(data, "Observation")} == observed


def test_voiding_withdraws_the_same_resources_that_were_sent(db, clinician, api):
    id = simulated(db, clinician)
    sent = bundle(api, id)
    assessments.void(db, clinician, id, "Wrong patient")

    data = bundle(api, id)

    assert [e["fullUrl"] for e in data["entry"]] == [e["fullUrl"] for e in sent["entry"]]
    withdrawn = resources(data, "Observation") + resources(data, "DiagnosticReport")
    assert {each["status"] for each in withdrawn} == {"entered-in-error"}
    assert not any("valueQuantity" in part for part in elements(data) if isinstance(part, dict))


def test_the_manual_lists_every_code():
    manual = (ROOT / "docs" / "fhir.md").read_text(encoding="utf-8")

    assert CODE_SYSTEM in manual
    assert [code for code in MEASURES if f"`{code}`" not in manual] == []
