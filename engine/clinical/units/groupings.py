"""The ways to part a table's rows along which a unit may change: by centre, source, date, or another column's unit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.findings.dictionary import Finding
from engine.clinical.units.shifts import LOWER, UPPER, UnitShift, find_shift
from engine.table import Column, Table
from engine.table.annotations import packed_ids, rows_among
from engine.table.edits import change_settings
from engine.table.names import Hint, phrases, words_in
from engine.words import listed

FORMER_UNITS = "former_units"  # in a table's settings: by column id, the rows that were in its first unit and second
_ORIGIN = phrases(r"^(?:source|sheet|file|lab|laboratory|analy[sz]er|assay|batch|country|study|period)(?: \w+)?$")
_YEAR = phrases("year")
_MOST_DATES = 2

Rows = np.ndarray | slice


@dataclass(frozen=True)
class RowGrouping:
    column: Column
    groups_at: Callable[[Rows], np.ndarray]  # NaN where a row has none
    is_time: bool = False
    is_by_unit: bool = False  # of `column`, rather than by its values

    def where(self, rows: np.ndarray) -> str:
        """These rows in words."""
        if self.is_by_unit:
            return f"where “{self.column.name}” changes its unit"
        groups = np.unique(self.groups_at(rows))
        spelled = list(self.column.spell(groups[[0, -1]] if self.is_time else groups))
        among = " to ".join(dict.fromkeys(spelled)) if self.is_time else listed(spelled, 3, "or")
        return f"where “{self.column.name}” is {among}"


def groupings_of(table: Table) -> Iterator[RowGrouping]:
    """By names alone, since units are looked at before the design is inferred."""
    dates = 0
    for column in table.columns:
        words, numbers = words_in(column.name), column.texts.numbers
        is_year = column.is_number and _YEAR.search(words) and np.fmin.reduce(numbers) > 1900
        if column.is_date or is_year:
            if not DesignHint.BIRTH.fits(column.name) and (dates := dates + 1) <= _MOST_DATES:
                yield RowGrouping(column, column.values_at, is_time=True)
        elif column.id == table.design.centre or _is_origin(column):
            yield RowGrouping(column, column.values_at)
        if former := table.settings.get(FORMER_UNITS, {}).get(str(column.id)):
            yield RowGrouping(column, partial(_former_units, table, former), is_by_unit=True)


def _is_origin(column: Column) -> bool:
    """A hospital number is a patient's."""
    is_named = DesignHint.CENTRE.fits(column.name) or _ORIGIN.search(words_in(column.name))
    return bool(is_named) and not Hint.PATIENT.fits(column.name) and len(column.texts) <= len(column) / 5


def by_units(column: Column, of_row: np.ndarray) -> RowGrouping:
    is_told = (of_row >= 0) & ~column.gaps & ~column.filled
    return RowGrouping(column, np.where(is_told, of_row, np.nan).__getitem__, is_by_unit=True)


def with_former_units(table: Table, column: Column, of_row: np.ndarray) -> Table:
    """Once a column is converted, nothing else would show which rows another column's second unit may be in."""
    units = by_units(column, of_row).groups_at(slice(None))
    if not np.any(units == 1):
        return table
    former = {str(column.id): [packed_ids(table.row_ids[units == place]) for place in (0, 1)]}
    return change_settings(table, **{FORMER_UNITS: table.settings.get(FORMER_UNITS, {}) | former})


def _former_units(table: Table, packed: list[str], rows: Rows) -> np.ndarray:
    return np.select([rows_among(table.row_ids[rows], one) for one in packed], [0, 1], np.nan)


def shift_along(table: Table, grouping: RowGrouping, finding: Finding, numbers: np.ndarray) -> UnitShift | None:
    """Unless the diagnoses explain it, or the course from a first visit to later ones."""
    shift = find_shift(finding, numbers, grouping.groups_at(slice(None)), grouping.is_time)
    if not shift:
        return None
    lower, upper = ((shift.sides == side) & (numbers > 0) for side in (LOWER, UPPER))
    if table.identifier and not grouping.is_by_unit:
        is_first = np.zeros(len(table), bool)
        order = np.argsort(grouping.groups_at(slice(None)), kind="stable")
        is_first[order[np.unique(table.identifier.codes[order], return_index=True)[1]]] = True
        if abs(is_first[lower].mean() - is_first[upper].mean()) > 0.8:
            return None
    if not (diagnosis := table.diagnosis) or grouping.is_by_unit:
        return shift
    logs, levels = np.log(np.where(numbers > 0, numbers, 1)), np.nan_to_num(diagnosis.values, nan=-1).astype(int) + 1
    counts, sums = (
        np.array([np.bincount(levels, side * amounts) for side in (lower, upper)]) for amounts in (1.0, logs)
    )
    weights, steps = counts.min(axis=0), np.diff(sums / np.maximum(counts, 1), axis=0)[0]
    is_within = weights @ steps > 0.7 * weights.sum() * (logs[upper].mean() - logs[lower].mean())
    return shift if is_within else None
