"""A list of patients from a spreadsheet: shown first, then added whole or not at all."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from pydantic import ValidationError

from app.clinic import patients
from app.clinic.access.caller import Caller
from app.clinic.patients import PatientFields
from app.clinic.patients import cells as cells
from app.clinic.patients.birth_dates import Century, Order, Reading, readings
from app.clinic.store.database import Database, now
from app.errors import InvalidInput, TooLarge, describe
from app.sheets.reading import Row, read_sheet

MAX_PATIENTS = 100_000


@dataclass(frozen=True)
class Answers:
    order: Order | None = None
    century: Century | None = None
    leave_out_stored: bool = False


@dataclass(frozen=True)
class Question:
    """The first cell that can be read in two ways, and the date that each answer makes of it."""

    row: int
    text: str
    options: dict[str, date]


@dataclass
class Preview:
    answers: Answers
    ignored_columns: list[str]
    people: dict[int, PatientFields] = field(default_factory=dict)
    """By row, those who would be added. A date that waits for an answer is left out."""
    undecided: dict[int, str] = field(default_factory=dict)
    """By row, the text of those dates."""
    questions: dict[str, Question] = field(default_factory=dict)
    """By the field of `Answers` that settles them. Answered ones stay, to be changed."""
    evidence: dict[Order, Row] = field(default_factory=dict)
    """A row whose date can only be read in that order."""
    stored: dict[int, str] = field(default_factory=dict)
    """By row, the codes that the clinic already has."""
    faults: list[str] = field(default_factory=list)

    @property
    def obstacle(self) -> str | None:
        """Why the list cannot be imported as it stands."""
        if self.faults:
            return "Correct the file, then choose it again."
        if self.undecided:
            return "Say how the dates are written."
        if not self.people:
            return "The list holds no new patient."
        if self.stored and not self.answers.leave_out_stored:
            return "Leave out the codes that are already stored, or change them in the file."
        return None


def preview(db: Database, caller: Caller, data: bytes, answers: Answers) -> Preview:
    caller.require("clinician")
    found = read_list(data, answers, caller.local(now()).date())
    taken = patients.existing_codes(db, caller, (person.code for person in found.people.values()))
    for row in [row for row, person in found.people.items() if person.code in taken]:
        found.stored[row] = found.people.pop(row).code
        found.undecided.pop(row, None)
    return found


def add(db: Database, caller: Caller, found: Preview) -> int:
    if found.obstacle:
        raise InvalidInput(f"Nothing was imported. {found.obstacle}")
    return len(patients.add_many(db, caller, list(found.people.values())))


def read_list(data: bytes, answers: Answers, today: date) -> Preview:
    sheet = read_sheet(data, *cells.LAYOUTS)
    found = Preview(answers, sheet.ignored)
    first_row: dict[str, int] = {}
    for count, row in enumerate(sheet.rows, 1):
        if count > MAX_PATIENTS:
            raise TooLarge(f"The list has more than {MAX_PATIENTS:,} patients. Split it.")
        try:
            code = cells.code_of(row.cells["code"])
            earlier = first_row.setdefault(patients.code_key(code), row.number)
            if earlier != row.number:
                raise InvalidInput(f"the code {code[:64]} is also in row {earlier}.")
            found.people[row.number] = _person(found, row, today)
        except InvalidInput as error:
            found.faults.append(str(row.error(error)))
    if "order" in found.questions and len(found.evidence) > 1:
        found.faults.append(_mixed_orders(found.evidence, found.questions.pop("order")))
    return found


def _person(found: Preview, row: Row, today: date) -> PatientFields:
    fields = {
        "code": row.cells["code"],
        "name": cells.name_of(row.cells),
        "birth_date": _birth_date(found, row, today),
        "sex": cells.sex_of(row.cells["sex"]),
        "education_years": cells.education_of(row.cells["education_years"]),
    }
    try:
        return PatientFields.model_validate(fields)
    except ValidationError as error:
        raise InvalidInput(f"{describe(error.errors())}.") from None


def _birth_date(found: Preview, row: Row, today: date) -> date | None:
    text = row.cells["birth_date"]
    if cells.is_blank(text):
        return None
    possible = readings(text, today)
    if len({reading.order for reading in possible}) == 1 and possible[0].order:
        found.evidence.setdefault(possible[0].order, row)
    for doubt in ("order", "century"):
        options = _options(possible, doubt)
        if len(set(options.values())) > 1:
            found.questions.setdefault(doubt, Question(row.number, text, options))
            answer = getattr(found.answers, doubt)
            possible = [each for each in possible if answer in (None, getattr(each, doubt))]
    if len({reading.day for reading in possible}) == 1:
        return possible[0].day
    found.undecided[row.number] = text
    return None


def _options(possible: Iterable[Reading], doubt: str) -> dict[str, date]:
    return {getattr(reading, doubt): reading.day for reading in possible}


def _mixed_orders(evidence: dict[Order, Row], question: Question) -> str:
    both = " and ".join(
        f"row {row.number} has the {order} first ({row.cells['birth_date']})"
        for order, row in evidence.items()
    )
    return (
        f"Row {question.row}: {question.text} cannot be read, because {both}. "
        "Write the dates in one way, best as in 1950-03-24."
    )
