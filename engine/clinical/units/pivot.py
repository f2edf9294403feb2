"""Turning a list of results into a table with a column for each test."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from engine.clinical.findings.dictionary import finding_named
from engine.clinical.statement import quoted
from engine.clinical.units.converting import unified
from engine.clinical.units.mixed import by_unit_column, without_doubt
from engine.clinical.units.result_lists import ResultList, tests_by_row
from engine.clinical.units.unit_columns import units_by_row
from engine.errors import LacunaError
from engine.table import Column, Role, Scale, Spec, Table
from engine.table.guess import guess_column
from engine.table.notation import notation_evidence
from engine.table.parsing import TextKind
from engine.table.reshape import (
    Repeats,
    carried,
    first_rows,
    gathered,
    group_numbers,
    is_constant_within,
    wide_layout,
    widened,
)
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

_NO_NAME = "Unnamed test"


@dataclass(frozen=True, eq=False)
class Pivot:
    table: Table
    summary: str
    remarks: tuple[str, ...]  # all that was converted, merged, moved or left out


def pivot(table: Table, parts: ResultList, repeats: Repeats = Repeats.ALL) -> Pivot:
    """A row for each patient and day. The other columns describe those rows, or the tests, or else single results."""
    chosen = [part for part in (parts.test, parts.value, parts.unit, parts.patient, parts.time) if part is not None]
    if len(set(chosen)) < len(chosen):
        raise LacunaError("Each column can play only one part.")
    if parts.patient is None and parts.time is None:
        raise LacunaError("Choose the column of the patients or of the dates, to say which results belong in one row.")
    if (empty := table.empty_rows()).any():
        table = table.take(np.flatnonzero(~empty))
    value, unit, time = without_doubt(table.column(parts.value)), table.find(parts.unit), table.find(parts.time)
    names, tests = tests_by_row(table.column(parts.test))
    moments = time.values if time and time.is_date else None
    groups = group_numbers(_keys(table, parts, moments), len(table))
    # An empty result neither repeats nor displaces a recorded one.
    layout = wide_layout(groups, np.where((value.codes > 0) | (value.marks > 0), tests, -1), repeats, moments)

    remarks: list[str] = []
    kept, of_tests, of_results = list[Column](), list[Column](), list[Column]()
    for column in table.columns:
        if column.id in (parts.patient, parts.time) or (column.id not in chosen and is_constant_within(column, groups)):
            kept.append(carried(without_doubt(column), groups, layout))
        elif column.id not in chosen:
            (of_tests if is_constant_within(column, tests) else of_results).append(without_doubt(column))
    added, without_results = [], []
    firsts = first_rows(tests, len(names))
    for place in np.argsort(firsts)[: np.count_nonzero(firsts < len(table))].tolist():
        name = names[place] if place else _NO_NAME
        if place >= len(layout.sources) or not ((rows := layout.sources[place]) >= 0).any():
            without_results += [name] * bool(place)
            continue
        notes = ((column, column.codes[rows[rows >= 0]].max()) for column in of_tests)
        label = "; ".join(f"{column.name}: {column.texts.strings[code]}" for column, code in notes if code)
        results = _fresh(gathered(value, rows), name, label)
        added += _by_unit(results, gathered(unit, rows), remarks) if unit else [results]
        details = (_fresh(gathered(column, rows), f"{name} {column.name}") for column in of_results)
        added += [c.with_spec(replace(c.spec, role=Role.IGNORED, role_stated=True)) for c in details if c.codes.any()]

    if layout.repeated:
        remarks.append(_REPEATS[repeats].format(counted(layout.repeated, "repeated result")))
    if moments is not None and np.any(moments % 1 > 0):
        remarks.append("The results of one day share a row, which shows the time of only one of them.")
    if of_tests:
        remarks.append(f"Kept in the description of each test's column: {quoted(of_tests)}.")
    if of_results:
        remarks.append(f"Kept beside each test, and ignored by the analyses: {quoted(of_results)}.")
    if without_results:
        remarks.append(f"Without any result, and so without a column: {listed(without_results)}.")
    if remarks and (of_tests or of_results) and (blank := np.count_nonzero(value.codes == 0)):
        remarks.append(f"Left out, with what else they hold: {counted(int(blank), 'row')} without a result.")
    wide = widened(table, layout, kept, added)
    keys = parts.patient, parts.time, parts.test
    wide = with_step(table, wide, StepKind.PIVOT, chosen, keys, parts=parts, repeats=repeats)
    tested = counted(int(np.count_nonzero((layout.sources >= 0).any(axis=1))), "test")
    summary = f"{counted(len(table), 'row')} of results become {counted(len(wide), 'row')} with {tested}."
    return Pivot(wide, summary, tuple(remarks))


_REPEATS = {
    Repeats.ALL: "Kept in further rows of the same patient and day: {}.",
    Repeats.FIRST: "Left out in favour of the first: {}.",
    Repeats.LAST: "Left out in favour of the last: {}.",
}


def _keys(table: Table, parts: ResultList, moments: np.ndarray | None) -> Iterator[np.ndarray]:
    """A result without a patient or without a date is put beside no other."""
    rows = np.arange(len(table))
    if patient := table.find(parts.patient):
        yield np.where(patient.gaps, len(patient.texts) + rows, patient.texts.spelling_ranks[patient.codes])
        if table.design.numbered_by_centre and (centre := table.find(table.design.centre)):
            yield centre.texts.spelling_ranks[centre.codes]
    if time := table.find(parts.time):
        keys = time.texts.spelling_ranks
        if moments is not None:
            days = np.floor(time.texts.days)
            keys = np.where(np.isnan(days), len(keys) + keys, np.unique(days, return_inverse=True)[1])
        yield np.where(time.gaps, 2 * len(keys) + rows, keys[time.codes])


def _fresh(column: Column, name: str, label: str = "") -> Column:
    """Guessed from its own cells. Whatever a test is called, it is a finding."""
    old = column.spec
    notation = old.notation
    if np.any(column.texts.kinds == TextKind.WORD.value):
        notation = replace(notation, suffix=notation_evidence(column.texts.strings).suffix or notation.suffix)
    guess = guess_column(column.with_spec(Spec(name, notation=notation, gap_codes=old.gap_codes, label=label)))
    spec = guess.spec
    is_measured = np.mean(guess.texts.kinds[1:] <= TextKind.BOUND.value) > 0.5 if len(guess.texts) > 1 else False
    if is_measured and (spec.role == Role.IDENTIFIER or (finding_named(name) and not spec.scale.is_number)):
        spec = replace(spec, scale=Scale.RATIO)
    return guess.with_spec(replace(spec, role=Role.FINDING) if spec.role == Role.IDENTIFIER else spec)


def _by_unit(results: Column, units: Column, remarks: list[str]) -> list[Column]:
    """One column in the commonest unit, or one for each unit where no factor is known."""
    names, of_row = units_by_row(units)
    present = np.flatnonzero(np.bincount(of_row + 1)[1:]).tolist()
    mixed = by_unit_column(results, units) if len(present) > 1 else None
    if not mixed:
        return [results.with_spec(replace(results.spec, unit=names[present[0]])) if present else results]
    if mixed.is_convertible and results.is_number:
        others = counted(int(np.count_nonzero(mixed.of_row > 0)), "result")
        remarks.append(f"{results.name}: {others} converted from {listed(mixed.units[1:])} to {mixed.units[0]}.")
        return [unified(results, mixed)]
    remarks.append(f"{results.name} has a column for each of {listed(mixed.units)}, as no factor is known.")
    columns = []
    for place in np.unique(of_row[results.codes > 0]).tolist():
        unit = names[place] if place >= 0 else ""
        part = gathered(results, np.where(of_row == place, np.arange(len(results)), -1))
        columns.append(part.with_spec(replace(part.spec, name=f"{results.name} ({unit or 'no unit'})", unit=unit)))
    return columns
