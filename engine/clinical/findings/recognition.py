"""Recorded columns that follow a calculator, such as an eGFR typed beside creatinine, age and sex."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from engine.clinical.findings.ages import ageing, is_age_at_entry
from engine.clinical.findings.dictionary import findings
from engine.clinical.findings.inputs import candidates, sex_codes, tells_sex, to_own_unit
from engine.table import Column, Role, State, Table
from engine.table.calculators import CALCULATORS, Calculator, Input
from engine.table.sexes import sexes_at

_MOST_ROWS, _FEWEST = 600, 8
_MOST_CANDIDATES = 3  # for each input
_OBEYING = 0.9  # the rest may be slips
_CONSTANTS = 0.005  # of a result: laboratories round a formula's constants differently


@dataclass(frozen=True)
class Source:
    column_id: int
    factor: float = 1.0  # to the calculator's unit
    sexes: tuple[str, ...] = ()  # the coding that the results bear out, where the column does not tell it
    is_advanced: bool = False  # an age at entry, by the time that has passed


@dataclass(frozen=True)
class Calculation:
    column_id: int
    calculator: Calculator
    sources: tuple[Source, ...]
    factor: float = 1.0  # from the calculator's unit to the column's
    errors: tuple[float, float] = (0.0, 0.0)  # the 5% and 95% points of recorded less calculated, as shares of `scale`

    def inputs(self, table: Table, columns: Sequence[Column], rows: np.ndarray) -> list[np.ndarray]:
        """In the calculator's units, from recorded cells and fills."""
        found = []
        for each, source, column in zip(self.calculator.inputs, self.sources, columns, strict=False):
            if each.key == "sex":
                coded = column.with_spec(replace(column.spec, sexes=source.sexes)) if source.sexes else column
                values = sexes_at(coded, rows)
            else:
                values = column.values_with_fills[rows] * source.factor
                values += ageing(table, table.column(column.id))[1][rows] if source.is_advanced else 0
            found.append(np.where((column.states[rows] == State.OBSERVED.value) | column.filled[rows], values, np.nan))
        return found

    def results(self, table: Table, columns: Sequence[Column], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """In the column's unit, with how far the rounding of the inputs could move each: the `scale` of errors."""
        inputs = self.inputs(table, columns, rows)
        results = self.calculator(*inputs)
        blur = _CONSTANTS * abs(results)
        for place, (each, column) in enumerate(zip(self.calculator.inputs, columns, strict=False)):
            if each.is_amount:  # an age is cut off, not rounded
                step = 10.0**-column.decimals * self.sources[place].factor / (1 if each.key == "age" else 2)
                moved = self.calculator(*inputs[:place], inputs[place] + step, *inputs[place + 1 :])
                blur += np.nan_to_num(abs(moved - results))
        return results * self.factor, blur * self.factor + 1e-9


def find_calculations(table: Table, columns: Sequence[Column]) -> dict[int, Calculation]:
    """By id, those of `columns` that a calculator gives to within rounding. Names find inputs; values decide."""
    # No outcome, diagnosis or ignored column may steer a fill.
    roles, visits = (Role.FINDING, Role.DATE, Role.IDENTIFIER), (table.design.time, table.design.centre)
    table = replace(table, columns=tuple(c for c in table.columns if c.spec.role in roles or c.id in visits))
    found: dict[int, Calculation] = {}
    for calculator in CALCULATORS.values():
        for sources in _readings(table, calculator):
            read = [table.column(source.column_id) for source in sources]
            complete = np.flatnonzero(np.all([column.known for column in read[: len(sources)]], axis=0))
            rows = complete[:: len(complete) // (5 * _MOST_ROWS) + 1]
            bare = Calculation(-1, calculator, sources)
            results, blur = bare.results(table, read, rows)
            for column in columns:
                is_open = column.is_number and column.id not in found and column not in read
                if is_open and (calculation := _confirmed(bare, column, rows, results, blur)):
                    found[column.id] = calculation
    return found


def _readings(table: Table, calculator: Calculator) -> Iterator[tuple[Source, ...]]:
    choices = [list(_sources(table, each)) for each in calculator.inputs]
    if calculator.age_is_optional:
        choices = [*choices[:-1], choices[-1][:1]] if choices[-1] else choices[:-1]
    return product(*choices)


def _sources(table: Table, each: Input) -> Iterator[Source]:
    for column in candidates(table, each.key)[:_MOST_CANDIDATES]:
        if each.key == "sex" and not tells_sex(column):
            codes = tuple(sex_codes(column))
            yield from (Source(column.id, sexes=order) for order in (codes, codes[::-1]) if len(codes) == 2)
        elif not each.is_amount:
            yield Source(column.id)
        elif change := to_own_unit(column, findings()[each.key]):
            if each.key == "age" and is_age_at_entry(table, column):
                yield Source(column.id, change.factor, is_advanced=True)
            yield Source(column.id, change.factor)
        elif not column.spec.withheld:
            yield from (Source(column.id, 1 / unit.factor) for unit in findings()[each.key].units.values())


def _confirmed(
    bare: Calculation, column: Column, rows: np.ndarray, results: np.ndarray, blur: np.ndarray
) -> Calculation | None:
    both = np.flatnonzero((column.states[rows] == State.OBSERVED.value) & ~np.isnan(results))
    both = both[:: len(both) // _MOST_ROWS + 1]
    if len(np.unique(recorded := column.values_at(rows[both]))) < _FEWEST:
        return None
    finding, half_step = findings().get(bare.calculator.finding), 10.0**-column.decimals / 2
    for factor in [unit.factor for unit in finding.units.values()] if finding else [1.0]:
        expected, scale = results[both] * factor, blur[both] * factor
        misses, allowed = recorded - expected, scale + half_step
        if np.mean(abs(misses) <= allowed) < _OBEYING or np.median(allowed) > 0.5 * recorded.std():
            continue
        # A kindred formula, such as CKD-EPI 2009, may stay within rounding, but on one side.
        if abs(np.median(misses / allowed)) < 0.3 or abs(np.median(misses)) <= half_step:
            errors = (recorded - expected.round(column.decimals)) / scale
            low, high = np.quantile(errors, 0.05, method="lower"), np.quantile(errors, 0.95, method="higher")
            return replace(bare, column_id=column.id, factor=factor, errors=(min(float(low), 0), max(float(high), 0)))
    return None
