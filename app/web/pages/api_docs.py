"""The reference of the API, drawn from its OpenAPI document as a page that runs no script."""

import re
from collections import defaultdict
from typing import Any

from fastapi import APIRouter, Request, Response
from markupsafe import Markup, escape

from app.web.templating import render

router = APIRouter()

_FIRST_TAGS = ("Patients", "Assessments", "Playing")


@router.get("/docs")
def api_docs(request: Request) -> Response:
    document = request.app.openapi()
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list, {tag: [] for tag in _FIRST_TAGS})
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            [tag, *_] = operation.get("tags", ["Server"])
            groups[tag].append(operation | {"method": method.upper(), "path": path})
    return render(
        request,
        "api/reference.html",
        info=document["info"],
        groups=groups,
        schemas=document["components"]["schemas"],
        errors=groups[_FIRST_TAGS[0]][0]["responses"],
        prose=_prose,
    )


def _prose(text: str) -> Markup:
    """Descriptions use one piece of Markdown, the backticks around code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
