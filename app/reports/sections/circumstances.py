"""Who was tested, when and how, and what the examiner did and noted meanwhile."""

from collections.abc import Sequence

from babel import Locale

from app.assessment.events import Note, Pause, Resume, Skip, Stop, TrialStarted
from app.clinic.access.caller import Caller
from app.clinic.assessments import FullRecord, LogEntry
from app.reports.document import Notice, Pair, Section, Terms
from app.reports.parts import ReportCase
from app.reports.sections.trails import titles
from app.reports.wording import count, day, duration, listed

_GIVEN = {
    "same_device": "On the examiner's device",
    "second_device": "On a second device",
    None: "Through the API",
}
_INPUTS = {"tap": "tapping", "drag": "dragging", "keyboard": "keyboard"}


def facts(case: ReportCase) -> list[Pair]:
    full, caller = case.full, case.caller
    record, patient = full.record, full.record.patient
    began = caller.local(full.record.dated_at)
    born = None
    if patient.birth_date:
        age = record.age(caller)
        born = f"{day(patient.birth_date)}, age\u00a0{age}"
    education = patient.education_years
    background = [patient.sex, education is not None and f"{count(education, 'year')} of education"]
    length = record.ended_at and duration((record.ended_at - began).total_seconds())
    stated = {
        "Patient": "\n".join(filter(None, [patient.name, patient.code])),
        "Born": "\n".join(filter(None, [born, _joined(background).capitalize()])),
        "Tested": f"{day(began)}, {began:%H:%M}\n{_joined([length, _pauses(full)])}",
        "Examiner": record.examiner,
        "Protocol": record.protocol,
        "Given": _given(full),
        "Input": _inputs(full),
        "Language": Locale.parse(record.language).english_name,
    }
    if not born:
        stated = {("Background" if term == "Born" else term): stated[term] for term in stated}
    return [(term, value or "Not recorded") for term, value in stated.items()]


def notices(full: FullRecord, caller: Caller, simulated: bool) -> list[Notice]:
    """What a reader must know before any figure."""
    shown = [Notice("Simulated patient", "A computer made these moves.")] if simulated else []
    record, result = full.record, full.result
    if record.voided_at:
        by = f" by {record.voided_by}" if record.voided_by else ""
        text = f"Voided on {day(caller.local(record.voided_at))}{by}. Do not use this assessment."
        return [Notice("Void", text, "danger", f"Reason: {record.void_reason}"), *shown]
    if record.status == "in_progress":
        now = caller.local(record.updated_at)
        text = f"This test has not ended. It is shown as it stood at {now:%H:%M} on {day(now)}."
        shown.append(Notice("Under way", text))
    elif record.status == "stopped":
        stops = (entry.event.reason for entry in full.log if isinstance(entry.event, Stop))
        done = count(result.classic.problems, "problem")
        text = f"The examiner stopped this test after {done}."
        shown.append(Notice("Partial", text, reason=f"Reason: {_one_line(next(stops))}"))
    if not result.measured:
        shown.append(
            Notice("No result", "No problem was played to its end, so nothing is estimated.")
        )
    return shown


def examiner_notes(full: FullRecord, caller: Caller) -> Section | None:
    named = titles(full.result.trials)
    entries, during = [], ""
    for entry in full.log:
        if isinstance(entry.event, TrialStarted):
            during = named[entry.event.number]
        elif told := _told(entry):
            at = caller.local(entry.at)
            when = f"{at:%H:%M:%S}"
            if at.date() != caller.local(full.record.dated_at).date():
                when = f"{day(at)}, {when}"
            after_end = full.record.ended_at and entry.at > full.record.ended_at
            by = f" ({entry.user})" if entry.user not in (None, full.record.examiner) else ""
            entries.append((f"{when}, {'afterwards' if after_end else during.lower()}", told + by))
    return Section("notes", "Examiner's notes and actions", [Terms(entries)]) if entries else None


def _told(entry: LogEntry) -> str | None:
    match entry.event:
        case Note(text=text):
            return text
        case Stop(reason=reason):
            return f"Stopped the test: {reason}"
        case Pause():
            return "Paused the test."
        case Resume():
            return "Resumed the test."
        case Skip():
            return "Skipped the problem."
    return None


def _pauses(full: FullRecord) -> str:
    lengths, since = [], None
    for entry in full.log:
        if isinstance(entry.event, Pause):
            since = since or entry.at
        elif isinstance(entry.event, Resume | Stop) and since:
            lengths.append((entry.at - since).total_seconds())
            since = None
    if since:
        return "paused"
    return f"{count(len(lengths), 'pause')} ({duration(sum(lengths))})" if lengths else "no pauses"


def _given(full: FullRecord) -> str | None:
    record = full.record
    if not record.given and not any(trial.moves for trial in full.result.trials):
        return None
    return "\n".join(filter(None, [_GIVEN[record.given], record.device]))


def _inputs(full: FullRecord) -> str:
    used = {move.input for trial in full.result.trials for move in trial.moves}
    return listed([word for name, word in _INPUTS.items() if name in used]).capitalize()


def _one_line(text: str, most: int = 200) -> str:
    """So that it cannot push the findings off page one. The notes have it in full."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[:most]}…"


def _joined(parts: Sequence[object]) -> str:
    return ", ".join(part for part in parts if isinstance(part, str))
