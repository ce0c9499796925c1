import io
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from pypdf import PdfReader
from sqlalchemy import select, update
from sqlalchemy.exc import IntegrityError

from app.clinic import assessments, patients
from app.clinic.signing import signatures
from app.clinic.store.tables.signing import deliveries, signed_reports
from app.errors import Conflict
from app.reports.signing import drafts
from tests.support.records import API, add_patient, answer, played
from tests.support.reports import on_screen, page_source, plain, sheets, simulated
from tests.support.signing import fingerprint, post_signature, signed


@pytest.fixture
def patient(db, clinician):
    return add_patient(db, clinician, "P-001", name="Simulated Patient")


@pytest.fixture
def id(db, clinician, patient):
    return played(db, clinician, patient)


def download(api, id, file="report.pdf", **query):
    response = api.get(f"{API}/assessments/{id}/{file}", params=query)
    assert response.status_code == 200, response.text
    return response.content


def text_of(pdf):
    return plain(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages))


def statuses(api, id):
    entries = answer(api.get(f"{API}/assessments/{id}/fhir"))["entry"]
    return {entry["resource"]["status"] for entry in entries[1:]}


def comment(api, id, text):
    answer(api.put(f"{API}/assessments/{id}/comments", json={"text": text}))


def test_a_report_is_a_draft_on_every_sheet_until_it_is_signed(api, id):
    assert all("draft" in sheet.lower() for sheet in sheets(api, id))
    assert statuses(api, id) == {"preliminary"}

    signature = answer(post_signature(api, id, name="Dr #Signer <b>"), 201)

    assert (signature["version"], signature["account"]) == (1, "clinician")
    assert "Signed electronically by Dr #Signer <b> (account clinician)" in sheets(api, id)[0]
    assert not any("draft" in sheet.lower() for sheet in sheets(api, id))
    assert "Dr #Signer &lt;b&gt;" in page_source(api, id)
    assert statuses(api, id) == {"final"}
    assert answer(api.get(f"{API}/assessments/{id}/record"))["signed_version"] == 1


def test_nothing_changes_what_was_signed(db, clinician, api, patient, id):
    signed(db, clinician, id)
    pdf = download(api, id)
    resources = answer(api.get(f"{API}/assessments/{id}/fhir"))["entry"]

    comment(api, id, "A second thought")
    patients.correct(db, clinician, patient.id, patients.PatientFields(code="P-002"))

    assert download(api, id) == download(api, id, paper="letter", language="de") == pdf
    assert answer(api.get(f"{API}/assessments/{id}/fhir"))["entry"] == resources
    assert "Changed since signing" in on_screen(api, id)
    assert "A second thought" in text_of(download(api, id, "draft.pdf"))
    with pytest.raises(IntegrityError), db.write() as conn:
        conn.execute(update(signed_reports).values(pdf=b""))


def test_an_amendment_needs_its_reason_and_leaves_the_earlier_version(db, clinician, api, id):
    signed(db, clinician, id, name="Dr Signer")
    first = download(api, id)
    comment(api, id, "A second thought")

    assert "give a reason" in answer(post_signature(api, id), 409)["detail"]
    answer(post_signature(api, id, reason="The referrer asked"), 201)

    now = text_of(download(api, id))
    assert all(
        part in now for part in ("second thought", "version 2", "referrer asked", "Dr Signer")
    )
    assert download(api, id, "signatures/1/report.pdf") == first
    assert statuses(api, id) == {"amended"}
    assert api.get(f"{API}/assessments/{id}/signatures/3/report.pdf").status_code == 404


def test_only_what_was_read_can_be_signed(db, clinician, api, patient, id):
    read = fingerprint(api, id)
    assert post_signature(api, id, fingerprint=read, language="de").status_code == 409
    assert post_signature(api, id, fingerprint=read, appendix=True).status_code == 409
    patients.correct(db, clinician, patient.id, patients.PatientFields(code="P-002"))

    assert "has changed" in answer(post_signature(api, id, fingerprint=read), 409)["detail"]
    assert answer(api.get(f"{API}/assessments/{id}/signatures"))["items"] == []


def test_the_page_signs_what_it_shows_in_another_process(db, clinician, api):
    id = simulated(db, clinician)
    page = api.get(f"/assessments/{id}/report?language=de&appendix=true").text
    form = dict(re.findall(r'name="(fingerprint|language|appendix)" value="(\w+)"', page))

    assert api.post(f"/assessments/{id}/sign", data=form).status_code == 200

    [signature] = signatures.listed(db, clinician, id)
    assert signature.options == {"language": "de", "appendix": True, "paper": "a4"}
    assert "Changed since signing" not in on_screen(api, id)
    assert "not the language or the length" in api.get(f"/assessments/{id}/report?language=en").text


def test_a_stale_page_is_shown_again_with_what_was_typed(db, clinician, api, id):
    form = {"fingerprint": fingerprint(api, id), "name": "Dr Typed"}
    comment(api, id, "A colleague's remark")

    response = api.post(f"/assessments/{id}/sign", data=form)

    assert response.status_code == 409
    assert all(part in response.text for part in ("has changed", "s remark", "Dr Typed"))


def test_a_double_click_signs_once_and_two_signers_make_one_version(db, clinician, admin, api, id):
    request = drafts.SigningRequest(fingerprint=fingerprint(api, id))

    def sign(caller):
        try:
            return drafts.sign(db, caller, id, request, False).account
        except Conflict:
            return None

    with ThreadPoolExecutor(4) as pool:
        accepted = list(pool.map(sign, [clinician, admin] * 2))

    [signature] = signatures.listed(db, clinician, id)
    assert [account for account in accepted if account] == [signature.account] * 2


def test_a_test_under_way_or_void_cannot_be_signed(db, clinician, api, id):
    assessments.void(db, clinician, id, "Wrong patient")

    assert "void" in answer(post_signature(api, id), 409)["detail"]
    assert post_signature(api, played(db, clinician, moves=3)).status_code == 409


def test_voiding_withdraws_a_signed_report_but_keeps_its_copy(db, clinician, api, id):
    signed(db, clinician, id)
    pdf = download(api, id)

    assessments.void(db, clinician, id, "Wrong patient")

    assert "Wrong patient" in text_of(download(api, id))
    assert statuses(api, id) == {"entered-in-error"}
    kept = api.get(f"{API}/assessments/{id}/signatures/1/report.pdf")
    assert kept.content == pdf
    assert "voided" in kept.headers["content-disposition"]


def test_the_whole_record_has_the_signed_copies_and_erasure_removes_them(
    db, admin, api, patient, id
):
    signed(db, admin, id)
    archive = zipfile.ZipFile(
        io.BytesIO(api.get(f"{API}/patients/{patient.id}/record.zip").content)
    )
    assert archive.read("report-visit-1-signed-1.pdf") == download(api, id)
    assert b'"account": "admin"' in archive.read("record.json")

    patients.erase(db, admin, patient.id)

    with db.read() as conn:
        assert conn.execute(select(signed_reports)).all() == []
        assert conn.execute(select(deliveries)).all() == []
    assert not db.file or b"%PDF" not in db.file.read_bytes()
