"""Putting a report together. The page, the PDF and the hospital record all show this one text."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from app.clinic.access.caller import Caller
from app.clinic.assessments import FullRecord
from app.clinic.store.database import Database
from app.errors import Conflict, InvalidInput
from app.languages import DEFAULT, LANGUAGES
from app.reports import sections
from app.reports.document import Report
from app.reports.figures.boards import capacities_of
from app.reports.parts import Place, ReportCase, ReportPart
from app.reports.sections.circumstances import facts
from app.reports.words import Words


def report_of(
    db: Database,
    caller: Caller,
    full: FullRecord,
    *,
    language: str = DEFAULT,
    appendix: bool = False,
    simulated: bool = False,
) -> Report:
    """The report is plain data, which can be sent to another process to be printed."""
    record, words = full.record, Words(language)
    if record.is_training:
        raise Conflict("A training run is not an assessment, and has no report.")
    if language not in LANGUAGES:
        raise InvalidInput(f"The report's language must be one of {', '.join(LANGUAGES)}.")

    def written(place: Place) -> list[Any]:
        parts = (part for part in _parts() if part.place == place)
        wanted = (part for part in parts if case.has_findings or not part.needs_findings)
        return [content for part in wanted if (content := part.write(case))]

    case = ReportCase(db, caller, full, words, simulated, written)
    return Report(
        title=words.say("Tower of London report"),
        clinic=caller.clinic_name,
        patient=" · ".join(filter(None, [record.patient.code, record.patient.name])),
        reference=words.say(
            "Towerpath · {day} · assessment {id}", day=words.day(case.day), id=record.id
        ),
        notices=written("notice"),
        facts=facts(case),
        summary=written("summary"),
        details=written("details"),
        appendix=written("appendix") if appendix else [],
        language=language,
        capacities=capacities_of(full.protocol.space),
    )


@cache
def _parts() -> list[ReportPart[Any]]:
    names = (module.name for module in pkgutil.iter_modules(sections.__path__))
    modules = (import_module(f"{sections.__name__}.{name}") for name in names)
    found = (each for module in modules for each in vars(module).values())
    parts = dict.fromkeys(each for each in found if isinstance(each, ReportPart))
    return sorted(parts, key=lambda part: part.order)
