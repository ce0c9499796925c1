"""The elements that all of Towerpath's FHIR resources share."""

import uuid
from html import escape
from typing import Any

Resource = dict[str, Any]

# FHIR names a system by a URI. One that is a UUID needs no domain, and clashes with nobody's.
NAMESPACE = uuid.UUID("6f0c1d52-8a3e-4b7f-9c41-2d5e7a90b3c8")
CODE_SYSTEM = NAMESPACE.urn


def resource(kind: str, key: str, **elements: Any) -> Resource:
    """A key always gives the same id, so that a receiver can update. Empty elements are dropped."""
    id = uuid.uuid5(NAMESPACE, f"{kind}/{key}")
    identifier = [{"system": "urn:ietf:rfc:3986", "value": id.urn}]
    filled = {name: value for name, value in elements.items() if value}
    return {"resourceType": kind, "id": str(id), "identifier": identifier} | filled


def address_of(target: Resource) -> str:
    return f"urn:uuid:{target['id']}"


def reference_to(target: Resource) -> dict[str, str]:
    return {"reference": address_of(target)}


def narrative(*paragraphs: str, language: str = "en") -> dict[str, str]:
    """The narrative is what a receiver shows to people when it does not know the codes."""
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs if paragraph)
    attributes = f'xmlns="http://www.w3.org/1999/xhtml" lang="{language}" xml:lang="{language}"'
    return {"status": "generated", "div": f"<div {attributes}>{body}</div>"}


def without(original: Resource, *names: str) -> Resource:
    return {name: value for name, value in original.items() if name not in names}
