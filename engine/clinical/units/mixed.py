"""Which unit each cell of a column is in, where there is more than one."""

import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from engine.arrays import factorize
from engine.clinical.findings.ages import MONTHS, months_among_years
from engine.clinical.findings.dictionary import Finding, conversion, finding_named, unit_named
from engine.clinical.question import is_settled
from engine.clinical.units.clusters import TwoClusters, two_clusters
from engine.clinical.units.groupings import RowGrouping, by_units, groupings_of, shift_along
from engine.clinical.units.shifts import UPPER, find_shift
from engine.clinical.units.spelling import ONE_UNIT, Conversion, Quantity, parse_quantity, unit_key
from engine.clinical.units.unit_columns import unit_columns, units_by_row
from engine.table import Column, Role, Scale, State, Table
from engine.table.column import Contents
from engine.table.parsing import LARGEST, TextKind

EVERY_NUMBER = (-LARGEST, LARGEST)
_SAMPLE = 4000
_STRAYS = 0.05  # up to this share in a second unit, the rest of the column is still used


class UnitSource(StrEnum):
    COLUMN = "column"  # a unit column
    CELLS = "cells"  # written after the numbers
    CLUSTERS = "clusters"
    SHIFT = "shift"  # between centres, files or periods
    INFANTS = "infants"  # whose size or birth shows an age to be months


@dataclass(frozen=True, eq=False)
class MixedUnits:
    source: UnitSource
    units: tuple[str, ...]  # the main one first; empty texts where they have no known names
    conversions: tuple[Conversion | None, ...]  # from each to the first
    of_row: np.ndarray  # positions in `units`; -1 where it is not known
    unused: tuple[float, ...] = EVERY_NUMBER  # as in `Spec`
    unit_column: Column | None = None
    clusters: TwoClusters | None = None
    where: str = ""  # of a shift: which rows are in the second unit

    @property
    def is_convertible(self) -> bool:
        return all(self.conversions)


_found: WeakKeyDictionary[Column, MixedUnits | None] = WeakKeyDictionary()
_in_one_unit: WeakSet[Contents] = WeakSet()  # so that a new row does not have every column searched again
_unshifted: WeakKeyDictionary[Contents, WeakSet[Contents]] = WeakKeyDictionary()  # likewise, by grouping


def find_mixed_units(table: Table) -> dict[int, MixedUnits]:
    """By column id."""
    beside, found, measured = unit_columns(table), {}, []
    for column in table.columns:
        is_open = column.spec.role.is_studied or (column.spec.role == Role.TEXT and not column.spec.role_stated)
        if not is_open or column.spec.formula or is_settled(table, column.id, ONE_UNIT):
            continue
        if mixed := (column.id in beside and by_unit_column(column, beside[column.id])) or _on_its_own(column):
            found[column.id] = mixed
        if column.is_number and (not mixed or mixed.source == UnitSource.CLUSTERS) and column.id not in beside:
            measured += (
                [(column, finding)] if (finding := finding_named(column.name)) and len(finding.units) > 1 else []
            )
    groupings = list(groupings_of(table)) if measured else []
    for column, finding in measured:
        if mixed := _of_infants(table, column) if finding.key == "age" else _shifted(table, column, finding, groupings):
            found[column.id] = mixed
    # A laboratory that has another unit for one finding has it for others.
    groupings = [
        by_units(table.column(key), one.of_row) for key, one in found.items() if one.source != UnitSource.INFANTS
    ]
    for column, finding in measured:
        if column.id not in found and finding.key != "age" and (mixed := _shifted(table, column, finding, groupings)):
            found[column.id] = mixed
    return found


def _on_its_own(column: Column) -> MixedUnits | None:
    if column.contents in _in_one_unit:
        return None
    if column not in _found:
        _found[column] = _in_cells(column) or _in_clusters(column)
    if not _found[column]:
        _in_one_unit.add(column.contents)
    return _found[column]


def without_doubt(column: Column) -> Column:
    spec = column.spec
    return column.with_spec(replace(spec, unused=(), withheld="")) if spec.unused or spec.withheld else column


def as_numbers(column: Column) -> Column:
    """Of a column that was read as words because its numbers carry several units."""
    if column.is_number:
        return column
    role = Role.FINDING if column.spec.role == Role.TEXT else column.spec.role
    return column.with_spec(replace(column.spec, scale=Scale.RATIO, role=role))


def quantities(column: Column) -> dict[int, Quantity]:
    """By code, the texts in use that were not read as numbers, but are numbers with a unit."""
    words = column.texts.kinds == TextKind.WORD.value
    if not words.any():
        return {}
    codes = np.flatnonzero(words & (np.bincount(column.codes, minlength=len(words)) > 0))
    parsed = ((code, parse_quantity(column.texts.strings[code], column.spec.notation)) for code in codes.tolist())
    found = {code: quantity for code, quantity in parsed if quantity}
    is_temperature = found and (finding := finding_named(column.name)) and finding.key == "temperature"
    # Elsewhere 14C and 3D are codes.
    return {code: q for code, q in found.items() if is_temperature or len(q.unit) > 1 or not q.unit.isupper()}


def by_unit_column(column: Column, unit_column: Column) -> MixedUnits | None:
    names, of_row = units_by_row(unit_column)
    numbers = _numbers(column)
    counts = np.bincount(of_row[of_row >= 0], minlength=len(names))
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    units = tuple(names[place] for place in order)
    conversions = tuple(conversion(unit, units[0], finding_named(column.name)) for unit in units)
    if all(one and one.changes_nothing for one in conversions):
        return None
    places = np.full(len(names) + 1, -1)
    places[order] = np.arange(len(order))
    of_row = _with_evident_units(numbers, places[of_row], conversions)
    return MixedUnits(UnitSource.COLUMN, units, conversions, of_row, unit_column=unit_column)


def _with_evident_units(
    numbers: np.ndarray, of_row: np.ndarray, conversions: tuple[Conversion | None, ...]
) -> np.ndarray:
    """A number without a unit gets the only one in which it lies among the others."""
    known = [one for one in conversions if one]
    stated, open_rows = (of_row >= 0) & ~np.isnan(numbers), np.flatnonzero((of_row < 0) & ~np.isnan(numbers))
    if len(known) < len(conversions) or not len(open_rows) or not stated.any():
        return of_row
    others = np.choose(of_row[stated], [one(numbers[stated]) for one in known])
    readings = np.array([one(numbers[open_rows]) for one in known])
    fits = (readings >= others.min()) & (readings <= others.max())
    of_row[open_rows] = np.where(fits.sum(axis=0) == 1, fits.argmax(axis=0), -1)
    return of_row


def _in_cells(column: Column) -> MixedUnits | None:
    spec, strings = column.spec, column.texts.strings
    if not column.is_number and not (spec.guessed and any(map(parse_quantity, strings[:8]))):
        return None
    written, suffix = quantities(column), spec.notation.suffix.strip()
    if not written and not suffix:
        return None
    finding, numbers = finding_named(column.name), _numbers(as_numbers(column))
    labels = np.full(len(strings), "", object)
    labels[list(written)] = [quantity.unit for quantity in written.values()]
    if suffix:
        labels[[suffix.casefold() in text.casefold() and not labels[c] for c, text in enumerate(strings)]] = suffix
    is_labelled = (labels != "")[column.codes]
    is_plain = ~is_labelled & ~np.isnan(numbers)
    # Few distinct texts, as in "6 months" and "1 year", are levels.
    is_measured = np.mean((is_labelled | is_plain)[~column.gaps]) > 0.8 if not column.gaps.all() else False
    if not column.is_number and not (is_measured and (finding or len(written) > 11)):
        return None
    plain_unit = unit_named(column.name) or (spec.unit if spec.unit != suffix else "")
    if not plain_unit and is_plain.any():
        plain_unit = (finding and _likely_unit(finding, numbers[is_plain], list(written.values()))) or suffix
    labels[labels == ""] = plain_unit
    _, of_text = factorize(map(unit_key, labels))
    of_row = np.where(is_labelled | is_plain, of_text[column.codes], -1)
    counts = np.bincount(of_row[of_row >= 0])
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    units = tuple(labels[np.argmax(of_text == place)] for place in order)
    conversions = tuple(conversion(unit, units[0], finding) for unit in units)
    if not written and all(one and one.changes_nothing for one in conversions):
        return None
    places = np.full(len(strings) + 1, -1)
    places[order] = np.arange(len(order))
    of_row = places[of_row]
    # What was not read as a number is not used anyway. The rest can be, if it is all in the main unit.
    read_as = np.unique(of_row[~np.isnan(numbers)])
    is_safe = len(read_as) and all((one := conversions[place]) and one.changes_nothing for place in read_as)
    return MixedUnits(UnitSource.CELLS, units, conversions, of_row, () if is_safe else EVERY_NUMBER)


def _likely_unit(finding: Finding, numbers: np.ndarray, written: list[Quantity]) -> str | None:
    """Of the numbers without one. Children's are far from the usual range, so the written ones must tell."""
    if (evident := finding.evident_unit(numbers)) or not written or not (median := float(np.median(numbers))) > 0:
        return evident
    example, distances = written[len(written) // 2], {}
    for unit in finding.units:
        if (change := conversion(example.unit, unit, finding)) and change(example.number) > 0:
            distances[unit] = abs(math.log(change(example.number) / median))
    # Grams are written beside kilograms, however well pounds would fit.
    return min(distances, key=lambda unit: distances[unit] - (unit == finding.unit), default=None)


def _in_clusters(column: Column) -> MixedUnits | None:
    if not column.is_number or len(column.texts) < 8:
        return None
    clusters = two_clusters(column.name, without_doubt(column).values_at(_sample(len(column))))
    return by_clusters(column, clusters) if clusters else None


def by_clusters(column: Column, clusters: TwoClusters) -> MixedUnits:
    numbers, units = _numbers(column), clusters.units or ("", "")
    is_low, is_high = numbers <= clusters.below, numbers >= clusters.above
    low, high = np.count_nonzero(is_low & (numbers > 0)), np.count_nonzero(is_high)
    unused = EVERY_NUMBER
    if min(low, high) <= max(_STRAYS * (low + high), 2):
        unused = (clusters.below, LARGEST) if low > high else (1 / LARGEST, clusters.above)
    if low >= high:
        of_row, to_main = np.select([is_low, is_high], [0, 1], -1), clusters.upwards.inverse
    else:
        of_row, to_main, units = np.select([is_high, is_low], [0, 1], -1), clusters.upwards, (units[1], units[0])
    return MixedUnits(UnitSource.CLUSTERS, units, (Conversion(), to_main), of_row, unused, clusters=clusters)


@lru_cache(1)
def _sample(height: int) -> np.ndarray | slice:
    """Steps of the golden ratio, so that no pattern in the order of rows can hide a unit."""
    if height <= _SAMPLE:
        return slice(None)
    return (np.arange(_SAMPLE) * (math.sqrt(5) - 1) / 2 % 1 * height).astype(int)


def _shifted(table: Table, column: Column, finding: Finding, groupings: list[RowGrouping]) -> MixedUnits | None:
    """A row has the unit of its group, whatever its size, unless it lies in the other unit's cluster."""
    sample, plain = _sample(len(column)), without_doubt(column)
    tried = _unshifted.setdefault(column.contents, WeakSet())
    for grouping in (one for one in groupings if one.column.id != column.id and one.column.contents not in tried):
        if not find_shift(finding, plain.values_at(sample), grouping.groups_at(sample), grouping.is_time):
            tried.update([] if grouping.is_by_unit else [grouping.column.contents])
            continue
        if not (shift := shift_along(table, grouping, finding, plain.values)):
            continue
        is_main_upper = bool(np.mean(shift.sides[shift.sides >= 0] == UPPER) > 0.5)
        of_row = np.where(shift.sides < 0, -1, shift.sides ^ is_main_upper)
        units = (shift.units[is_main_upper], shift.units[not is_main_upper])
        conversions = Conversion(), shift.upwards if is_main_upper else shift.upwards.inverse
        where = grouping.where(np.flatnonzero(of_row == 1))
        if (clusters := _on_its_own(column)) and set(clusters.units) == set(units):
            by_size = np.where(clusters.of_row < 0, -1, clusters.of_row ^ (clusters.units != units))
            of_row = np.where((of_row < 0) | (by_size < 0) | (of_row == by_size), np.maximum(of_row, by_size), -1)
        else:
            of_row = _with_evident_units(_numbers(column), of_row, conversions)
        return MixedUnits(UnitSource.SHIFT, units, conversions, of_row, where=where)
    return None


def _of_infants(table: Table, column: Column) -> MixedUnits | None:
    """Only ages that may be months go unused. If all are months, they are at least in one unit."""
    if (of_row := months_among_years(table, without_doubt(column))) is None:
        return None
    doubted = _numbers(column)[of_row != 0]
    unused = () if np.all(of_row == MONTHS) else (1.0, float(np.nanmax(doubted)))
    return MixedUnits(UnitSource.INFANTS, ("years", "months"), (Conversion(), Conversion(1 / 12)), of_row, unused)


def _numbers(column: Column) -> np.ndarray:
    """Each row's number as it is written, fills included, whether or not its unit is in doubt."""
    plain = without_doubt(column)
    return np.where(plain.states == State.QUERIED.value, np.nan, plain.values_with_fills)
