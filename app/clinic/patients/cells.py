"""How patient lists head their columns and fill their cells."""

import re
from itertools import product

from app.errors import InvalidInput
from app.sheets.numbers import is_missing, whole_number
from app.sheets.reading import Layout

_BORN = (
    "birth_date birthdate date_of_birth dateofbirth dob d_o_b born birth birthday geburtsdatum "
    "data_di_nascita fecha_de_nacimiento date_de_naissance data_de_nascimento"
)
_DATE_FORMATS = ("", "_dd_mm_yyyy", "_mm_dd_yyyy", "_yyyy_mm_dd", "_dd_mm_yy", "_mm_dd_yy")
_HEADINGS = {
    "name": "full_name patient_name nome nombre nom nome_completo",
    "first_name": "firstname first forename forenames given_name given_names vorname prénom prenom",
    "last_name": "lastname last surname family_name nachname cognome apellido apellidos sobrenome",
    "birth_date": " ".join(map("".join, product(_BORN.split(), _DATE_FORMATS))),
    "sex": "gender sex_m_f gender_m_f geschlecht sesso sexo sexe",
    "education_years": "education educationyears years_of_education years_education education_yrs "
    "education_in_years educ edu schooling years_of_schooling bildungsjahre scolarità "
    "escolaridad scolarité escolaridade",
}
# A list may have several of these, such as a row's ID beside the patient's. The clearest wins.
_CODE_HEADINGS = (
    "code patient_code patientcode participant_code subject_code codice código codigo",
    "patient_id patientid pat_id participant_id subject_id study_id patient_number patient_no",
    "mrn medical_record_number record_number hospital_number hospital_no nhs_number nhs_no",
    "id identifier record_id pid",
    "patient participant subject",
)
_SEXES = {
    "female": "f w female woman weiblich femmina femminile mujer femenino femme féminin feminino",
    "male": "m male man männlich maschio maschile hombre masculino homme masculin",
    "other": "o x other diverse divers non-binary nonbinary intersex altro otro autre outro",
}
_NOT_KNOWN = {"?", "u", "unknown", "not known", "not stated", "prefer not to say"}


def _meanings(spellings: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in spellings.items() for word in words.split()}


LAYOUTS = [
    Layout("a patient list", ("code",), tuple(_HEADINGS), _meanings(_HEADINGS | {"code": words}))
    for words in _CODE_HEADINGS
]
_SEX_OF = _meanings(_SEXES)


def is_blank(text: str) -> bool:
    return is_missing(text) or text.lower() in _NOT_KNOWN


def code_of(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise InvalidInput("the code is missing.")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", text, re.IGNORECASE):
        raise InvalidInput(
            f"a spreadsheet has rounded the code to {text}. Format the column as text."
        )
    return text


def name_of(cells: dict[str, str]) -> str:
    """Beside only one of the other two columns, `name` is the missing half."""
    first, name, last = cells["first_name"], cells["name"], cells["last_name"]
    return name if first and name and last else f"{first} {name} {last}"


def sex_of(text: str) -> str | None:
    if is_blank(text):
        return None
    if text.lower() not in _SEX_OF:
        raise InvalidInput(f"the sex is {text[:40]!r}. Write female, male or other.")
    return _SEX_OF[text.lower()]


def education_of(text: str) -> int | None:
    if is_blank(text):
        return None
    return whole_number(re.sub(r"(?i)(?<=\d) ?(years?|yrs?|y)$", "", text), "education in years")
