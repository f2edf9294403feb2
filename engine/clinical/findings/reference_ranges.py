"""Reference ranges: which results are high or low. No fill depends on them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from engine.clinical.findings.ages import recorded_ages
from engine.clinical.findings.dictionary import Range, finding_of
from engine.clinical.findings.inputs import recorded_sexes, thinned, to_own_unit
from engine.clinical.units.spelling import Conversion
from engine.errors import LacunaError
from engine.table import Column, Table
from engine.table.amounts import with_unit
from engine.table.edits import change_spec
from engine.table.extremes import chances_beyond, value_ends
from engine.table.names import words_in
from engine.table.sexes import FEMALE, MALE
from engine.table.spec import ReferenceRange
from engine.words import chance_percent

LOW, HIGH = -1, 1
_MEAN_SHIFT = 0.44  # from mean to median in the two-piece t of `chances_beyond`, as a share of the range's lean
_SEXES = {"female": FEMALE, "male": MALE}
_PATIENTS: WeakKeyDictionary[Table, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()


def offered_ranges(column: Column) -> tuple[ReferenceRange, ...]:
    """The dictionary's usual ranges for adults, in the column's unit; none if the finding or its unit is in doubt."""
    if not (finding := finding_of(thinned(column))) or not (back := to_own_unit(column, finding)):
        return ()
    if finding.key == "heart_rate" and {"max", "peak"} & {*words_in(column.name).split()}:  # the range is for rest
        return ()
    by_sex = {"female": finding.usual_female, "male": finding.usual_male}
    usual = by_sex if any(by_sex.values()) else {"": finding.usual}
    adult = 20.0 if finding.key == "bmi" else 18.0
    return tuple(ReferenceRange(*_ends(ends, back.inverse, column), sex, adult) for sex, ends in usual.items() if ends)


def _ends(ends: Range, change: Conversion, column: Column) -> tuple[float | None, float | None]:
    """Converted ends get three digits, or the column's own precision where that moves them little."""

    def rounded(end: float) -> float:
        coarse = round(short := float(f"{end:.3g}"), column.decimals)
        return end if change.changes_nothing else coarse if math.isclose(coarse, end, rel_tol=0.03) else short

    low, high = (rounded(change(end)) if math.isfinite(end) else None for end in ends)
    return low, high


def check_ranges(column: Column, ranges: Sequence[ReferenceRange]) -> None:
    if ranges and not column.is_number:
        raise LacunaError(f"“{column.name}” does not hold numbers, so it cannot have a reference range.")
    for place, one in enumerate(ranges):
        (low, high), (youngest, oldest) = one.ends, one.ages
        if one.low is None and one.high is None:
            raise LacunaError(f"A reference range of “{column.name}” needs a low end, a high end or both.")
        if not (low <= high and youngest < oldest):
            raise LacunaError(f"A reference range of “{column.name}” ends before it begins.")
        if one.sex not in ("", *_SEXES):
            raise LacunaError(f"The sex of a reference range is “female” or “male”, not “{one.sex}”.")
        for other in ranges[:place]:
            if {one.sex, other.sex} != {*_SEXES} and youngest < other.ages[1] and other.ages[0] < oldest:
                raise LacunaError(f"Two reference ranges of “{column.name}” apply to the same patients.")


def set_ranges(table: Table, column_id: int, ranges: Sequence[ReferenceRange]) -> Table:
    check_ranges(table.column(column_id), ranges)
    return change_spec(table, column_id, reference=tuple(ranges))


def declare_ranges(table: Table, column: Column, entry: str | Mapping[str, Any] | list[Mapping[str, Any]]) -> Table:
    """From `--columns`: "usual", one range or a list of them."""
    if entry == "usual":
        if not (offered := offered_ranges(column)):
            raise LacunaError(f"Lacuna knows no usual range for “{column.name}”: state its unit, or the range itself.")
        return set_ranges(table, column.id, offered)
    ranges = []
    for one in entry if isinstance(entry, list) else [entry]:
        if not isinstance(one, Mapping) or one.keys() - {"low", "high", "sex", "age_from", "age_under"}:
            raise LacunaError('A "reference" is "usual", or has "low", "high", "sex", "age_from" and "age_under".')
        numbers: dict[str, Any] = {key: float(n) for key, n in one.items() if key != "sex" and n is not None}
        ranges.append(ReferenceRange(**numbers, sex=one.get("sex", "")))
    return set_ranges(table, column.id, ranges)


def ranges_at(table: Table, column: Column, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's low and high end: infinite if open, NaN if no range applies.

    Where the sex or the age is unknown, they span all the ranges that may apply.
    """
    lows, highs = np.full((2, len(rows)), np.nan)
    for one in column.spec.reference if column.is_number and not column.spec.withheld else ():
        applies = np.ones(len(rows), bool)
        if one != ReferenceRange(one.low, one.high):
            if table not in _PATIENTS:
                _PATIENTS[table] = recorded_sexes(table), recorded_ages(table)
            sexes, ages = (values[rows] for values in _PATIENTS[table])
            is_other_sex = ~np.isnan(sexes) & (sexes != _SEXES[one.sex]) if one.sex else False
            applies = ~((ages < one.ages[0]) | (ages >= one.ages[1]) | is_other_sex)
        lows[applies], highs[applies] = np.fmin(lows[applies], one.ends[0]), np.fmax(highs[applies], one.ends[1])
    return lows, highs


def abnormal_sides(table: Table, column: Column, rows: np.ndarray) -> np.ndarray:
    """LOW, HIGH or 0 for each row. Only recorded results count, and a bound only if it leaves no doubt."""
    if not column.spec.reference:
        return np.zeros(len(rows), int)
    (lows, highs), (least, most) = ranges_at(table, column, rows), value_ends(column, rows)
    return np.where(most < lows, LOW, np.where(least > highs, HIGH, 0))


def spelled_range(column: Column, low: float, high: float) -> str:
    """0.5 to 1.1 mg/dL, or up to 8 mg/L."""
    least, most = (column.spec.notation.spell(float(f"{end:.6g}")) for end in (low, high))
    return with_unit(
        column, f"up to {most}" if low == -math.inf else f"from {least}" if high == math.inf else f"{least} to {most}"
    )


def describe_result(table: Table, column: Column, row: int) -> str:
    """Empty unless it is high or low."""
    rows = np.array([row])
    if not (side := abnormal_sides(table, column, rows)[0]):
        return ""
    spelled = spelled_range(column, *(ends[0] for ends in ranges_at(table, column, rows)))
    return f"{'High' if side == HIGH else 'Low'}: the reference range for this patient is {spelled}."


@dataclass(frozen=True)
class AbnormalChances:
    """Each row's range, and the chances that its true value is below and above it; NaN where unknown."""

    lows: np.ndarray
    highs: np.ndarray
    low: np.ndarray
    high: np.ndarray


def abnormal_chances(
    table: Table, column: Column, rows: np.ndarray, values: np.ndarray, lows: np.ndarray, highs: np.ndarray
) -> AbnormalChances:
    """Of estimates with their 90% ranges. An estimate is a mean, so in a lopsided range it is moved to the median."""
    values = np.clip(values - _MEAN_SHIFT * (lows + highs - 2 * values), (lows + values) / 2, (highs + values) / 2)
    below, above = ranges_at(table, column, rows)
    unknown = np.full(len(rows), np.nan)
    chances = chances_beyond(column, below, above, values, lows, highs) if column.is_number else (unknown, unknown)
    return AbnormalChances(below, above, *chances)


def describe_chance(table: Table, column: Column, row: int, value: float, low: float, high: float) -> str:
    """Of an estimate; empty without a reference range or a 90% range."""
    found = abnormal_chances(table, column, np.array([row]), *np.array([[value], [low], [high]], float))
    below, above = float(found.low[0]), float(found.high[0])
    if math.isnan(below):
        return ""
    sides = "low" if above < 0.01 else "high" if below < 0.01 else ""
    sides = sides or f"low {chance_percent(below)}, high {chance_percent(above)}"
    how = "" if below + above < 0.05 else f" ({sides})"
    spelled = spelled_range(column, found.lows[0], found.highs[0])
    return f"Chance that it is abnormal: {chance_percent(below + above)}{how}. The reference range is {spelled}."


def converted_ranges(column: Column, change: Conversion) -> tuple[ReferenceRange, ...]:
    """Each end is rounded as the converted `column` is, so that a result on the end stays on it."""

    def moved(end: float | None) -> float | None:
        return None if end is None else round(change(end), column.decimals)

    return tuple(replace(one, low=moved(one.low), high=moved(one.high)) for one in column.spec.reference)
