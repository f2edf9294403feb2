"""What a column's name tells."""

import re
from enum import Enum
from functools import lru_cache


def phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b")


_PERSON = "patient|pat|pt|subject|subj|participant|case|record|person|study|пациент|пациента|больного"
_NUMBER = "id|no|nr|num|number|code|key|ref|#|№"


class NamePattern(Enum):
    """Each is searched for in the words of a name. Those with ^ and $ must be the whole of it."""

    def fits(self, name: str) -> bool:
        return _fits(self, name)


@lru_cache(8192)
def _fits(pattern: NamePattern, name: str) -> bool:
    return bool(pattern.value.search(words_in(name)))


class Hint(NamePattern):
    PATIENT = phrases(
        rf"^(?:(?:{_PERSON}) ?(?:{_NUMBER})?|(?:{_NUMBER}) (?:{_PERSON})|id|pid|uid|uuid|seqn|u?subjid|identifier)$"
        r"|mrn|ssn|(?:nhs|chi|hosp(?:ital)?|chart|medical record|social security|insurance) (?:no|nr|number|num)"
        r"|patientennummer|fallnummer|номер (?:карты|истории|пациента)|снилс"
    )
    ID = phrases("id|identifier|uuid|guid|accession|barcode")
    NUMBERED = re.compile(r" (?:no|nr|num|number|#|№)$")
    SERIAL = re.compile(r"^(?:no|nr|num|number|n|#|№|№ п п|s no|sl no|sr no|serial|index|row|unnamed 0|номер)$")
    FULL_NAME = phrases(rf"^(?:(?:{_PERSON}|full) (?:s )?)?name$|^(?:фио|ф и о|nom|nombre)$")
    PERSONAL = phrases(
        r"(?:first|last|given|family|middle|maiden|doctor|physician|gp) ?name|name (?:first|last)|surname|forename"
        r"|initials|e ?mail|(?:tele)?phone|tel|(?:mobile|contact) (?:no|number)|address|street|post(?:al)? ?code"
        r"|zip(?: ?code)?|next of kin|vorname|nachname|prénom|фамилия|имя|отчество|адрес|телефон"
    )
    DATE = phrases("date|dob|datum|born|дата")
    TEXT = phrases("notes?|comments?|remarks?|free ?text|narrative|description|bemerkung(?:en)?|примечани[ея]")
    DIAGNOSIS = phrases(
        r"^(?:(?:final|main|primary|principal|discharge|confirmed|clinical|true) )?"
        r"(?:diagnosis|diagnose|diagnoses|dx|diagnostic|diagnóstico|diagnostico|diagnosi|диагноз)"
        r"(?: (?:final|code|group|name|label|class|category))?$"
    )
    CLASS = phrases(r"^(?:class|classification|target|label|condition|category|(?:\w+ )?disease|заболевание)$")
    PROTHROMBIN = phrases("^pt$")
    CODED = phrases(
        "type|code|group|category|race|ethnicity|sex|gender|site|inst|institution|cent(?:er|re)|ward|region|arm|marital|occupation|id"
    )
    COUNT = phrases(
        "count|number|num|n|no of|age|days?|weeks?|months?|years?|hours?|times|parity|gravida|children|pregnancies"
        "|births|vessels|nodes|lesions|falls|episodes|events|seizures|admissions|visits|drugs|medications"
    )
    AMOUNT = phrases(r"\w*time|t|visit|wave|occasion|session|cycle|period|wk|dos\w+|conc\w*|size|length|duration")
    INTERVAL = phrases("temp|temperature|ph|year|°c|°f|температура")
    CHANGE = phrases("change|delta|diff|difference|gain|loss|drop|z|sds|score|urine|urinary|excess|variability|dose")
    NEVER_ZERO = phrases(
        r"blood ?pressure|[sd]?bp|systolic|diastolic|trestbps|pulse|heart ?rate|glucose|bmi|weight|height"
        r"|chol|cholesterol|temp|temperature|h(?:a?e)?moglobin|hb|hgb|ha?ematocrit|sodium|potassium|creatinine"
        r"|albumin|spo2|ph|skin ?(?:thickness|fold)"
    )


_BRACKETED = re.compile(r"[(\[]([^()\[\]]+)[)\]]\s*$")
_UNIT = re.compile(
    r"%|‰|°\s?[cf]?|(?:[x×]?\s?10(?:\^|\*|e)?[\d³⁶⁹¹²]+|[kmµμunpdcf]?(?:g|l|mol|m|s|eq|iu|u|v|hz)"
    r"|mm ?hg|cm ?h2o|kpa|bpm|lbs?|in|min|h|db|kcal"
    r"|(?:hour|day|week|month|year|yr|beat|breath|cell|minute|second|degree|point|unit)s?)?"
    r"[23²³]?(?:/[\w.²³ ]{1,8}){0,2}",
    re.IGNORECASE,
)


def unnamed_column(number: int) -> str:
    return f"Column {number}"


def is_unnamed(name: str) -> bool:
    return any(name == unnamed_column(int(number)) for number in re.findall(r"[0-9]{1,9}", name))


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text.strip())) and not text.strip().isdigit() and bool(text.strip())


def unit_in(name: str) -> str:
    """Of "Weight (kg)", "hb [g/dL]" or "creatinine µmol/L"."""
    if bracketed := _BRACKETED.search(name):
        return bracketed[1].strip() if is_unit(bracketed[1]) else ""
    *before, last = name.split() or [""]
    return last if before and is_unit(last) and (len(last) > 1 or last == "%") and last != "in" else ""


@lru_cache(8192)  # every edit of a small table asks about every name
def words_in(name: str) -> str:
    """PatientID, patient_id and "Patient ID (study)" all give "patient id"."""
    spaced = re.sub(r"(?:(?<=[a-z]{2})|(?<=[a-z](?:To|Of|At|In)))(?=[A-Z])", " ", _BRACKETED.sub("", name) or name)
    return " ".join(re.findall(r"[#№]|°?[^\W_]+", spaced.casefold()))
