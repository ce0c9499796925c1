"""A study's protocol, fitted again with its participants as the reference sample."""

import re

from app.clinic import assessments, audit
from app.clinic.access.caller import Caller
from app.clinic.store.database import Database
from app.clinic.studies import register
from app.research.trails import Visit

_LONGEST_NAME = 64
_NO_EVIDENCE = {"implausible_speed", "chance_level"}


def calibrated(db: Database, caller: Caller, study_id: str) -> str:
    """Returns the text of a protocol file, fitted to each participant's first test.

    Nobody watched them, so those who moved too fast or at random are left out.
    """
    from app.research.calibration import calibrate

    with db.write() as conn:
        study = register.find(conn, caller, study_id)
        audit.record(conn, caller, "study.calibrate", subject=study_id)
    visits = [
        Visit(test.patient_id, "1", test.result.trials)
        for test in assessments.for_export(db, study.inside(caller))
        if test.visit == 1 and test.status == "completed" and test.result.measured
        if not _NO_EVIDENCE.intersection(test.result.flags)
    ]
    base = register.protocol_of(db, study)
    name = " ".join([base.name, *re.findall(r"\w+", study.design.name)])[:_LONGEST_NAME].strip()
    population = f"participants of {study.design.name}"
    return calibrate(base, visits, name=name, source="an online study", population=population).text
