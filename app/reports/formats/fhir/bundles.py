"""A report's resources as a bundle: a collection to download, or a transaction to deliver."""

import re
import uuid
from collections.abc import Sequence
from urllib.parse import quote

from app.clinic.store.database import now
from app.reports.formats.fhir.elements import NAMESPACE, Resource, address_of, without
from app.reports.formats.fhir.measures import SCORES, code_of


def collection_of(resources: Sequence[Resource]) -> Resource:
    entries = [{"fullUrl": address_of(each), "resource": each} for each in resources]
    return _bundle("collection", entries, resources[-1])


def transaction_of(resources: Sequence[Resource]) -> Resource:
    """A server that is given this twice ends up with one copy, since every entry is conditional.

    The hospital's own Patient is never changed. Only the scores are Observations of their own, and
    the other measures are contained in the report, because Medplum's server, for one, refuses a
    conditional transaction of more than eight entries.
    """
    patient, *observations, diagnostic = resources
    scores = [each for each in observations if code_of(each) in SCORES]
    reported = [each["reference"] for each in diagnostic.get("result", [])]
    inner = [each for each in observations if each not in scores and address_of(each) in reported]
    # A server replaces an entry's address wherever it occurs, so it must not be the identifier.
    addresses = {
        address_of(each): uuid.uuid5(NAMESPACE, each["id"]).urn
        for each in (patient, *scores, diagnostic)
    } | {address_of(each): f"#{code_of(each)}" for each in inner}
    subject = {"subject": {"reference": addresses[address_of(patient)]}}
    contents = {
        "result": [{"reference": addresses[address]} for address in reported],
        "contained": [
            without(each, "text", "meta", "identifier") | subject | {"id": code_of(each)}
            for each in inner
        ],
    }
    diagnostic = diagnostic | {name: value for name, value in contents.items() if value}

    def entry(each: Resource, **request: str) -> Resource:
        address = addresses[address_of(each)]
        return {"fullUrl": address, "resource": without(each, "id"), "request": request}

    entries = [entry(patient, method="POST", url="Patient", ifNoneExist=search_for(patient))]
    entries += [
        entry(each | subject, method="PUT", url=f"{each['resourceType']}?{search_for(each)}")
        for each in (*scores, diagnostic)
    ]
    return _bundle("transaction", entries, diagnostic)


def search_for(target: Resource) -> str:
    """This query finds a resource by its identifier. FHIR's separators in it are escaped."""
    identifier = target["identifier"][0]
    parts = (re.sub(r"([\\,|$])", r"\\\1", identifier[name]) for name in ("system", "value"))
    return f"identifier={quote('|'.join(parts), safe=':/')}"


def _bundle(kind: str, entries: list[Resource], diagnostic: Resource) -> Resource:
    marks = {"meta": diagnostic["meta"]} if "meta" in diagnostic else {}
    made = now().isoformat(timespec="seconds")
    return {"resourceType": "Bundle", **marks, "type": kind, "timestamp": made, "entry": entries}
