"""Finds the columns that hold a patient's sex, age and other findings, with their units."""

from dataclasses import replace

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.findings.dictionary import Finding, finding_named, finding_of, findings, unit_named
from engine.clinical.units.spelling import Conversion
from engine.errors import LacunaError
from engine.table import Column, Role, Table
from engine.table.edits import change_spec
from engine.table.levels import level_key
from engine.table.sexes import is_named_sex, sexes_at, texts_in_use

_SAMPLE = 5000


def thinned(column: Column) -> Column:
    """Evenly spread rows, which tell the unit as well as all of them."""
    step = len(column) // _SAMPLE + 1
    return column if step == 1 else replace(column, codes=column.codes[::step], marks=column.marks[::step])


def told_unit(column: Column, finding: Finding) -> str | None:
    """The unit that is stated, or else evident if the column holds this finding."""
    if stated := column.spec.unit or unit_named(column.name):
        return stated
    values = thinned(column).values
    values = np.sort(values[~np.isnan(values)])
    if finding.key == "age" and len(values) and np.median(values) >= 18:  # a slip such as 250 does not make months
        values = values[: len(values) - (len(values) + 40) // 50]
    if finding.key == "bilirubin" and len(values):
        return _unit_of_bilirubin(values)
    unit = finding.unit if len(finding.units) == 1 else finding.evident_unit(values)
    may_be_obese = unit == "lb" and np.median(values) < 155
    return None if may_be_obese else unit


def _unit_of_bilirubin(rising: np.ndarray) -> str | None:
    """Jaundice in mg/dL has the median of health in µmol/L, so only the ends, or whole numbers, tell them apart."""
    has_small, has_large = rising[len(rising) // 10] < 1.5, rising[-1] > 80
    is_whole = len(rising) >= 10 and bool(np.all(rising % 1 == 0))
    return "mg/dL" if has_small and not is_whole else "µmol/L" if not has_small and (has_large or is_whole) else None


def to_own_unit(column: Column, finding: Finding) -> Conversion | None:
    """From the column's unit to the dictionary's, if it can be told."""
    unit = None if column.spec.withheld else told_unit(column, finding)
    onward = None if unit is None else finding.conversion_to(unit) if finding.unit else Conversion()
    return onward.inverse if onward else None


def candidates(table: Table, key: str) -> list[Column]:
    """The columns whose names suggest a finding's key, "sex", "birth" or "date"; the likeliest first."""
    if key == "sex":
        named = (column for column in table.columns if is_named_sex(column.name))
        return sorted(named, key=lambda column: not tells_sex(column))
    if key in ("birth", "date"):
        dates = [c for c in table.with_role(Role.DATE) if DesignHint.BIRTH.fits(c.name) == (key == "birth")]
        return sorted(dates, key=lambda column: column.id != table.design.time)
    named = (c for c in table.columns if c.is_number and finding_named(c.name) is findings()[key])
    return sorted(named, key=lambda column: (column.spec.role != Role.FINDING, finding_of(thinned(column)) is None))


def find_input(table: Table, key: str) -> Column | None:
    return next(iter(candidates(table, key)), None)


def tells_sex(column: Column) -> bool:
    return not np.isnan(sexes_at(column, slice(None))).all()


def sex_codes(column: Column) -> list[str]:
    """Its distinct values, the commonest first."""
    used, counts = texts_in_use(column), np.bincount(column.codes)
    spellings: dict[str | float, str] = {}
    for code in sorted(used, key=lambda code: -counts[code]):
        spellings.setdefault(level_key(used[code], column.spec.notation), used[code])
    return list(spellings.values())


def state_sexes(table: Table, column_id: int, female: str | None, male: str | None) -> Table:
    """Of two codes, one is enough."""
    column = table.column(column_id)
    keys = [level_key(text, column.spec.notation) for text in (female, male) if text is not None]
    others = [code for code in sex_codes(column) if level_key(code, column.spec.notation) not in keys]
    if len(set(keys)) < len(keys) or (len(keys) < 2 and len(others) > 1):
        raise LacunaError(f"Say which value of “{column.name}” means female, and which other one male.")
    other = "".join(others[:1])
    return change_spec(table, column_id, sexes=(other if female is None else female, other if male is None else male))


def recorded_sexes(table: Table) -> np.ndarray:
    """FEMALE, MALE or NaN in each row."""
    column = find_input(table, "sex")
    return np.where(column.known, sexes_at(column, slice(None)), np.nan) if column else np.full(len(table), np.nan)
