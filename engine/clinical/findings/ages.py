"""Each row's age in years, and ages that the rest of the row shows to be months."""

from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import known_of
from engine.clinical.findings.dictionary import findings, unit_named
from engine.clinical.findings.inputs import find_input, to_own_unit
from engine.clinical.question import is_settled
from engine.clinical.units.spelling import ONE_UNIT, Conversion
from engine.table import Column, Table
from engine.table.calculators import CALCULATORS
from engine.table.column import Contents
from engine.table.formula_visits import DAYS_IN, VisitOrder, days_in_unit

YEARS, MONTHS, UNTOLD = 0, 1, -1
_MOST_MONTHS = 36
# A child's usual size, model-compiled and rough: it only has to tell a month from a year.
_AGES = (0, 0.25, 0.5, 1, 2, 5, 10, 14, 18)
_SIZES = {"weight": (3.3, 6, 7.6, 9.3, 12, 18, 32, 50, 62), "height": (50, 61, 67, 75, 87, 110, 138, 162, 170)}
_AS_YEARS = {"weight": (0.5, 3.5), "height": (0.75, 1.3)}  # times the usual size
_AS_MONTHS = {"weight": (0.4, 1.6), "height": (0.8, 1.2)}
_LARGEST_INFANT = {"weight": 23, "height": 114}
_SAMPLE = 2000
_FITTING = 0.8  # of the rows must fit one of the two, or these are no people, or not their sizes
_in_years: WeakKeyDictionary[Contents, list[Contents]] = WeakKeyDictionary()


def recorded_ages(table: Table) -> np.ndarray:
    """Years in each row, from a column of ages or else from the dates."""
    column = find_input(table, "age")
    if column and (to_years := to_own_unit(column, findings()["age"])) and months_among_years(table, column) is None:
        rows, years = ageing(table, column)
        return to_years(column.values_at(rows)) + years
    birth, date = find_input(table, "birth"), find_input(table, "date")
    return CALCULATORS["age"](birth.values, date.values) if birth and date else np.full(len(table), np.nan)


def is_age_at_entry(table: Table, column: Column) -> bool:
    """Whether it stays the same over a patient's visits, while the design knows the time that passes."""
    time = table.find(table.design.time)
    if column.id not in table.design.fixed or time is None or days_in_unit(time) is None:
        return False
    return time.is_date or not np.isnan(time.texts.numbers).all()


def ageing(table: Table, column: Column) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the row that holds its age, and the years that have passed since."""
    visits = VisitOrder.of(table) if is_age_at_entry(table, column) else None
    return visits.since_first(column) if visits else (np.arange(len(table)), np.zeros(len(table)))


def misfits_children(table: Table, column: Column, key: str, to_own: Conversion) -> bool:
    """Whether weights or heights, read so, are far from what children of these ages have: 60 lb would pass for kg."""
    if key not in _SIZES:
        return False
    ages = recorded_ages(table)
    ratios = known_of(np.where(ages < 16, to_own(column.values) / np.interp(ages, _AGES, _SIZES[key]), np.nan))
    return bool(len(ratios) > column.known.sum() / 2 and not 0.55 < np.median(ratios) < 1.8)


def months_among_years(table: Table, column: Column) -> np.ndarray | None:
    """YEARS, MONTHS or UNTOLD for each row, if a weight, height or date of birth shows that some ages are months."""
    unit, numbers = column.spec.unit or unit_named(column.name), column.texts.numbers
    is_in_years = not unit or ((change := findings()["age"].conversion_to(unit)) and change.changes_nothing)
    if not is_in_years or is_settled(table, column.id, ONE_UNIT) or not np.any(numbers <= _MOST_MONTHS):
        return None
    others = {key: other for key in (*_SIZES, "birth", "date") if (other := find_input(table, key))}
    if _in_years.get(column.contents, []) == (contents := [other.contents for other in others.values()]):
        return None
    ages = np.where(column.gaps | (column.marks != 0), np.nan, numbers[column.codes])
    units = {key: one for key in _SIZES if key in others and (one := _unit_of_size(ages, key, others[key]))}
    sizes = {key: change(others[key].values) for key, change in units.items()}
    readings: list[tuple[np.ndarray, ...]] = []
    if "birth" in others and "date" in others:
        months = (others["date"].values - others["birth"].values) / DAYS_IN["m"]
        readings.append((abs(ages - months / 12) < 0.75 + (ages < months / 12), abs(ages - months) < 1.5, months >= 0))
    if readings or any(np.any(sizes[key] < _LARGEST_INFANT[key]) for key in sizes):
        readings += [_by_size(ages, key, sizes[key]) for key in sizes]
    else:
        _in_years[column.contents] = contents
        return None
    is_infant = (ages >= 1) & (ages <= _MOST_MONTHS)
    no_years = np.any([known & ~as_years for as_years, _, known in readings], axis=0)
    no_months = np.any([known & ~as_months for _, as_months, known in readings], axis=0)
    if not (are_months := is_infant & no_years & ~no_months).any():
        _in_years[column.contents] = contents
        return None
    are_years = (ages > 0) & ~no_years & no_months
    if not unit and are_years.sum() <= 0.02 * are_months.sum() and are_months.sum() > 2:
        return np.full(len(ages), MONTHS)
    is_open = is_infant & (ages <= max(12, ages[are_months].max())) & ~are_years
    return np.select([are_months, is_open], [MONTHS, UNTOLD], YEARS)


def _unit_of_size(ages: np.ndarray, key: str, column: Column) -> Conversion | None:
    """To the dictionary's unit. One that is not stated is the one that explains most rows; years go before months."""
    finding, stated = findings()[key], column.spec.unit or unit_named(column.name)
    rows = slice(None, None, len(ages) // _SAMPLE + 1)
    ages, sizes = ages[rows], column.values_at(rows)
    best, most = None, _FITTING * np.count_nonzero((sizes > 0) & (ages >= 0))
    for change in filter(None, map(finding.conversion_to, [stated] if stated else finding.units)):
        as_years, as_months, _ = _by_size(ages, key, change.inverse(sizes))
        if (explained := np.maximum(as_years, 0.9 * as_months).sum()) > most:
            best, most = change.inverse, explained
    return best


def _by_size(ages: np.ndarray, key: str, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where the size fits the age as years, where as months, and where both are known."""
    fits = []
    for years, (low, high) in ((ages, _AS_YEARS[key]), (ages / 12, _AS_MONTHS[key])):
        ratios = sizes / np.interp(years, _AGES, _SIZES[key])
        fits.append((ratios >= low) & (ratios <= high))
    return *fits, (sizes > 0) & (ages >= 0)
