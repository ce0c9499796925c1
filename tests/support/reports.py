"""Assessments worth reporting, and their reports as a reader gets them."""

import html
import io
import re
from dataclasses import replace

from pypdf import PdfReader

from app.assessment.events import Move
from app.clinic import assessments, protocols
from app.protocols.library import shipped
from app.puzzles.towers import LONDON
from app.reports.content import report_of
from app.research.simulation.playing import SimulatedPatient
from tests.support.records import API, played


def simulated(db, caller, patient=None, protocol="standard", ability=-1.0, seed=1, **options):
    chosen = protocols.get(db, caller, protocol)
    mover = SimulatedPatient(chosen, seed, ability if chosen.scale else None)
    return played(db, caller, patient, protocol, mover, **options)


def wanderer(moves):
    """Steps away from the goal whenever it can, for so many moves of each trial, then solves."""

    def mover(seq, trial):
        distance = LONDON.toward(trial.goal).distance
        choose = max if trial.moves < moves else min
        to = choose(LONDON.successors[trial.board], key=distance.get)
        from_peg, to_peg = LONDON.pegs_between(trial.board, to)
        lift = trial.time_ms + 400
        return Move(seq=seq, from_peg=from_peg, to_peg=to_peg, lift_ms=lift, time_ms=lift + 500)

    return mover


def own_protocol(db, admin, problems=2, **administration):
    """A clinic's fixed test that plays on to the goal and says nothing of its calibration."""
    base = shipped("paper-31")
    protocol = base.changed(
        name="ours",
        description="",
        select="fixed",
        sequence=base.problems[:problems],
        stop={},
        calibration=None,
        administration={"trial_ends": "goal", **administration},
    )
    return protocols.add(db, admin, protocol).name


def reported(db, caller, id, language="en", **changes):
    """The report with its appendix, as if the result's fields had these values."""
    full = assessments.full_record(db, caller, id)
    full = replace(full, result=full.result.model_copy(update=changes))
    return report_of(db, caller, full, language=language, appendix=True)


def letter(db, caller, id, **changes):
    """What "Copy the findings" gives."""
    return plain(" ".join(reported(db, caller, id, **changes).conclusion))


def sections(report):
    return {part.key: part for part in [*report.summary, *report.details, *report.appendix]}


def pdf(api, id, **query):
    response = api.get(f"{API}/assessments/{id}/report.pdf", params=query)
    assert response.status_code == 200, response.text
    return PdfReader(io.BytesIO(response.content))


def sheets(api, id, **query):
    """The text of each page of the PDF."""
    return [plain(page.extract_text()) for page in pdf(api, id, **query).pages]


def printed(api, id, **query):
    return " ".join(sheets(api, id, **query))


def page_source(api, id, **query):
    response = api.get(f"/assessments/{id}/report", params=query)
    assert response.status_code == 200, response.text
    return response.text


def on_screen(api, id, **query):
    return plain(html.unescape(re.sub(r"<[^>]*>", " ", page_source(api, id, **query))))


def plain(text):
    return " ".join(text.split())
