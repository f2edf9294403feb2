"""A finding as a clinician meets it: its name in words, how it is obtained, and a value typed in another unit."""

import math
import re
from dataclasses import replace
from functools import lru_cache

from engine.clinical.findings.dictionary import conversion, finding_named, finding_of, unit_named, unit_of
from engine.clinical.units.spelling import parse_quantity, unit_key
from engine.table import Column
from engine.table.names import phrases, words_in

SOURCES = ("bedside", "laboratory", "imaging", "invasive")  # the gentlest first
# All else in the dictionary of findings is measured in a laboratory.
_AT_THE_BEDSIDE = {"age", "weight", "height", "bmi", "body_surface_area", "waist", "temperature", "heart_rate", "fio2"}
_AT_THE_BEDSIDE |= {"respiratory_rate", "systolic_pressure", "diastolic_pressure", "mean_arterial_pressure"}
_AT_THE_BEDSIDE |= {"oxygen_saturation", "glasgow_coma_scale"}
_PROCEDURE = phrases(
    r"biops\w+|histo(?:log|path)\w+|cytolog\w+|aspirate|puncture|csf|marrow|catheteri\w+|fluoroscop\w+"
    r"|(?<!ct )(?<!mr )angiogra\w+|(?:endo|colono|gastro|broncho|cysto|laparo|arthro)scop\w+"
)
_IMAGING = phrases(
    r"scans?|imaging|thal(?:lium)?|scintigra\w+|spect|pet ct|suv ?max|ct|ctp?a|hrct|mri|mra|mrcp|mr angiogra\w+"
    r"|tomogra\w+|x ?rays?|cxr|radio(?:gra|log)\w+|mammogra\w+|[bp]i ?rads|ultraso\w+|sonogra\w+|doppler|duplex|echo"
    r"|echocardiogra\w+|ejection fraction|lvef|elastogra\w+|fibroscan|de?xa|bone (?:mineral )?density|hounsfield"
    r"|magnetic resonance|calcium score|perfusion defect|ground glass|(?:lung|pulmonary) infiltrates?"
)
_UNDER_THE_MICROSCOPE = phrases(
    r"gleason|mito(?:s[ie]s|tic)|nucle(?:i|oli|ar)|chromatin|epitheli\w+|(?:epi)?dermis|retes?|\w+keratosis"
    r"|acanthosis(?! nigricans)|spongi\w+|exocytosis|\w*granulosis|vacuol\w+|microab\w+|melanin|horn plug"
    r"|(?:basal|granular) layer|infiltrate"
)
_SPECIMEN = phrases(r"serum|plasma|urine|urinary|cells?|cultures?|bacteria|specific gravity|antibod\w+|titre|\w{3,}ase")


def in_words(name: str, is_first: bool = True) -> str:
    """serum_creatinine gives "Serum creatinine", and ggt "GGT". Within a sentence, the first letter stays small."""
    text = " ".join(re.sub(r"_|(?<=[^\W\d]{2})\.(?=[^\W\d]{2})", " ", name).split()) or name
    text = re.sub(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})", " ", text)
    first, space, rest = text.partition(" ")
    if not first.islower():
        return text  # it has capitals of its own, as pH does
    if known := finding_named(first):
        own = next((word for word in re.findall(r"\w+", known.name) if word.casefold() == first), "")
        if not own[1:].islower() and (own or len(first) == 3):
            return (own or first.upper()) + space + rest
    return text[:1].upper() + text[1:] if is_first and (first[0].isascii() or len(first) > 3) else text


def title_of(column: Column) -> str:
    """The name in words, with the unit."""
    return replace(column.spec, name=in_words(column.name)).title


def is_found_by(column: Column, search: str) -> bool:
    """Each word that is typed is part of the name, its description, or the name that the dictionary gives it."""
    words, texts = re.findall(r"[^\W_]+", search.casefold()), _searched(column.name, column.spec.label)
    return all(word in texts for word in words) or (
        (meant := finding_named(search)) is not None and meant is finding_named(column.name)
    )


@lru_cache(4096)
def _searched(name: str, description: str) -> str:
    known = finding_named(name)
    return f"{name} {name.replace('_', '')} {description} {known.name if known else ''}".casefold()


def source_of(column: Column) -> str:
    """One of SOURCES: as stated, or else as the name suggests. A guess only orders the questions."""
    return column.spec.source or _suggested_source(column.name)


@lru_cache(4096)
def _suggested_source(name: str) -> str:
    words, known = words_in(name), finding_named(name)
    if _PROCEDURE.search(words):
        return "invasive"
    if _IMAGING.search(words) or (known and _IMAGING.search(words_in(known.name))):
        return "imaging"
    if known:
        return "bedside" if known.key in _AT_THE_BEDSIDE else "laboratory"
    if _UNDER_THE_MICROSCOPE.search(words):
        return "invasive"
    is_analyte = any((one := finding_named(word)) and one.key not in _AT_THE_BEDSIDE for word in words.split()[1:])
    return "laboratory" if is_analyte or _SPECIMEN.search(words.replace("disease", "")) else "bedside"


def possible_units(column: Column, middle: float) -> list[str]:
    """For a known finding whose unit is not known: those in which the middle of its past values could be."""
    finding, units = finding_named(column.name), dict[tuple[float, float], str]()
    if not finding or not column.is_number or unit_of(column):
        return []
    for unit, change in finding.units.items():
        if unit and finding.remoteness(middle, unit) <= math.log(4):
            units.setdefault((change.factor, change.offset), unit)
    return list(units.values())


def in_unit_of(column: Column, text: str) -> tuple[str, str]:
    """A typed value as the column would hold it, and a remark: "106 µmol/L" may give "1.199", "Counts as 1.199 mg/dL."

    A text that cannot be converted stays as it is, and so is no number.
    """
    notation = column.spec.notation
    if not column.is_number or not (typed := parse_quantity(text, notation)):
        return text, ""
    if notation.suffix and unit_key(notation.suffix) == unit_key(typed.unit):
        return text, ""
    if not (unit := unit_of(column)):
        return text, f"{typed.unit} cannot be converted, because the unit of the past cases is not known."
    if not (change := conversion(typed.unit, unit, finding_of(column))):
        return text, f"{typed.unit} cannot be converted to {unit} for this finding."
    value = typed.number if change.changes_nothing else float(f"{change(typed.number):.4g}")
    number, is_stated = typed.sign + notation.spell(value), column.spec.unit or unit_named(column.name)
    if not is_stated:
        return number, f"Counts as {number} {unit}, the unit that the past values seem to be in."
    return number, "" if change.changes_nothing else f"Counts as {number} {unit}."
