"""Reading a participant's answers, and screening by them."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import get_args

from app.clinic.patients import Sex
from app.clinic.studies.design import Question, StudyDesign
from app.clinic.studies.participants import Answers

AGES = range(1, 121)
EDUCATION_YEARS = range(41)
NO_ANSWER = "none"
"""This is the choice of someone who would rather not give their sex."""
LONGEST_ANSWER = 500


@dataclass
class Questionnaire:
    """The answers of one form, as far as they can be read."""

    age: int | None = None
    education: int | None = None
    sex: str | None = None
    answers: Answers = field(default_factory=dict)
    unreadable: list[str] = field(default_factory=list)
    """These fields of the form have to be filled in again."""
    screened_out: bool = False


def field_of(question: Question) -> str:
    """This names the answer in the form and in the export."""
    return f"answer_{question.name}"


def read_answers(design: StudyDesign, form: Mapping[str, str]) -> Questionnaire:
    read = Questionnaire()
    if "age" in design.ask:
        read.age = _whole_number(read, form, "age", AGES)
        allowed = range(design.youngest or AGES[0], (design.oldest or AGES[-1]) + 1)
        read.screened_out = read.age not in allowed
    if "education" in design.ask:
        read.education = _whole_number(read, form, "education", EDUCATION_YEARS)
    if "sex" in design.ask:
        if form.get("sex") in get_args(Sex):
            read.sex = form["sex"]
        elif form.get("sex") != NO_ANSWER:
            read.unreadable.append("sex")
    for question in design.questions:
        typed = " ".join(form.get(field_of(question), "").split())
        answer = read.answers[question.name] = _answer(question, typed) if typed else None
        if answer is None and (typed or not question.optional):
            read.unreadable.append(field_of(question))
        read.screened_out |= _screens_out(question, answer)
    return read


def _number(typed: str) -> float | None:
    """Five of the six languages write a decimal comma."""
    try:
        number = float(unicodedata.normalize("NFKC", typed).replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _whole_number(
    read: Questionnaire, form: Mapping[str, str], name: str, allowed: range
) -> int | None:
    number = _number(form.get(name, ""))
    if number is not None and int(number) in allowed:
        return int(number)
    read.unreadable.append(name)
    return None


def _answer(question: Question, typed: str) -> float | str | None:
    if question.kind == "text":
        storable = not any(unicodedata.category(letter) in ("Cc", "Cs") for letter in typed)
        return typed if storable and len(typed) <= LONGEST_ANSWER else None
    number = _number(typed)
    if question.kind == "number":
        return number
    return number if number in range(1, question.choice_count + 1) else None


def _screens_out(question: Question, answer: float | str | None) -> bool:
    if not isinstance(answer, float):
        return False
    too_low = question.minimum is not None and answer < question.minimum
    too_high = question.maximum is not None and answer > question.maximum
    return too_low or too_high or answer in question.excluded_choices
