"""Signing a report as a program does through the API, or directly."""

from app.clinic import assessments
from app.reports.signing import drafts
from tests.support.records import API


def fingerprint(api, id, **options):
    response = api.get(f"{API}/assessments/{id}/draft.pdf", params=options)
    assert response.status_code == 200, response.text
    return response.headers["Report-Fingerprint"]


def post_signature(api, id, **body):
    options = {name: body[name] for name in ("language", "appendix") if name in body}
    body = {"fingerprint": body.get("fingerprint") or fingerprint(api, id, **options)} | body
    return api.post(f"{API}/assessments/{id}/signatures", json=body)


def signed(db, caller, id, **fields):
    full = assessments.full_record(db, caller, id)
    draft = drafts.draft_of(db, caller, full, drafts.ReportOptions(), simulated=False)
    request = drafts.SigningRequest(fingerprint=draft.fingerprint, **fields)
    return drafts.sign(db, caller, id, request, simulated=False)
