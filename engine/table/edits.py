"""Edits: functions from a table to a table. `History.apply` applies each, with what follows from it."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.errors import LacunaError
from engine.table.build import column_of
from engine.table.column import Column
from engine.table.guess import guess_column, guess_notation
from engine.table.limits import check_size
from engine.table.names import unnamed_column
from engine.table.parsing import tidy
from engine.table.serialization import to_json
from engine.table.spec import Doubt, Form, Mark, Role, Spec
from engine.table.table import DESIGN, Table

Rows = Sequence[int] | np.ndarray
_SETTLED = 30  # with fewer known cells than this, a guessed column is guessed again as values arrive


def set_cells(table: Table, column_id: int, rows: Rows, strings: Sequence[str] | np.ndarray) -> Table:
    """Type these texts (or one text for all) into these rows."""
    before = table.column(column_id)
    column = before.with_cells(np.asarray(rows, np.intp), strings)
    if np.array_equal(column.codes, before.codes) and np.array_equal(column.marks, before.marks):
        return table
    if before.spec.guessed and np.count_nonzero(before.known) < _SETTLED:
        if not before.known.any():
            column = column.with_spec(replace(column.spec, notation=guess_notation(strings)))
        column = _guessed_again(table, column)
    return table.with_columns(column)


def _guessed_again(table: Table, column: Column) -> Column:
    guess = guess_column(column)
    is_second_diagnosis = guess.spec.role == Role.DIAGNOSIS and table.diagnosis and table.diagnosis.id != column.id
    return guess.with_spec(replace(guess.spec, role=column.spec.role)) if is_second_diagnosis else guess


def mark_not_applicable(table: Table, column_id: int, rows: Rows) -> Table:
    """Among these rows, gaps and fills become not applicable; what was observed stays."""
    column, rows = table.column(column_id), np.asarray(rows, np.intp)
    gaps, fills = rows[column.gaps[rows]], rows[column.filled[rows]]
    if not len(gaps) + len(fills):
        return table
    mark = Mark.NOT_APPLICABLE
    return table.with_columns(column.with_cells(fills, [""], mark).with_marks(gaps, mark))


def change_spec(table: Table, column_id: int, **changes: Any) -> Table:
    """Set fields of a column's `Spec`. A new diagnosis column turns the former one into an outcome."""
    column = table.column(column_id)
    spec = replace(column.spec, **changes)
    if "role" in changes:
        spec = replace(spec, role_stated=True)
    if changes.get("scale", spec.scale) != spec.scale and "role" not in changes:
        raise LacunaError("A diagnosis is a name or a grade, not a measured number. Change the column's role first.")
    if spec == column.spec:
        return table
    if changes.keys() & {"scale", "role", "levels"}:
        spec = replace(spec, guessed=False)
    if "notation" not in changes and _contradicts_form(spec, changes):
        spec = replace(spec, notation=replace(spec.notation, form=Form.PLAIN))
    if changes.keys() & {"scale", "role"}:
        spec = replace(spec, doubts=tuple(doubt for doubt in spec.doubts if doubt is not Doubt.FORM))
    if spec.name != column.name:
        check_name(table, spec.name)
    former = table.diagnosis
    if spec.role == Role.DIAGNOSIS and former and former is not column:
        # Not a finding: it would give the new diagnosis away and steer the fills.
        table = change_spec(table, former.id, role=Role.OUTCOME)
    changed = column.with_spec(spec)
    return table.with_columns(_guessed_again(table, changed) if spec.guessed and spec.name != column.name else changed)


def _contradicts_form(spec: Spec, changes: dict[str, Any]) -> bool:
    """Whether the user now says that codes or dates are numbers, or that durations are times of day."""
    form = spec.notation.form
    if form.is_words or form is Form.DAY_NUMBERS:
        return bool(changes.keys() & {"scale", "role"}) and spec.scale.is_number and spec.role.has_scale
    return form is Form.DURATION and spec.role == Role.DATE


def check_name(table: Table, name: str) -> None:
    if not name.strip():
        raise LacunaError("A column needs a name.")
    if name in table.names:
        raise LacunaError(f"There is a column “{name}” already.")


def change_settings(table: Table, **changes: Any) -> Table:
    settings = {**table.settings, **to_json(changes)}
    return table if settings == table.settings else table.with_settings(settings)


def change_design(table: Table, **parts: Any) -> Table:
    design = replace(table.design, **parts)
    return table if design == table.design else change_settings(table, **{DESIGN: to_json(design)})


def state_design(table: Table, **parts: Any) -> Table:
    """Set fields of the `Design` on the user's or the file's word, so that no guess replaces them."""
    return change_design(table, **parts, stated=tuple(sorted({*table.design.stated, *parts})))


def state_roles(table: Table, column_ids: Sequence[int], role: Role) -> Table:
    for column_id in column_ids:
        table = change_spec(table, column_id, role=role)
    return table


def insert_rows(table: Table, before: int, count: int = 1) -> Table:
    check_size(len(table) + count, len(table.columns))
    return table.take(np.insert(np.arange(len(table)), before, np.full(count, -1)))


def delete_rows(table: Table, rows: Rows) -> Table:
    return table.take(np.delete(np.arange(len(table)), rows))


def insert_column(table: Table, before: int, spec: Spec) -> Table:
    check_name(table, spec.name)
    column = replace(column_of(spec.name, [], spec).take(np.full(len(table), -1)), id=table.next_id)
    columns = (*table.columns[:before], column, *table.columns[before:])
    return replace(table, columns=columns, next_id=table.next_id + 1)


def delete_columns(table: Table, column_ids: Sequence[int]) -> Table:
    return replace(table, columns=tuple(column for column in table.columns if column.id not in column_ids))


def clear_not_applicable(table: Table, column_id: int, rows: Rows) -> Table:
    column, rows = table.column(column_id), np.asarray(rows, np.intp)
    marked = rows[column.marks[rows] == Mark.NOT_APPLICABLE.value]
    return table.with_columns(column.with_marks(marked, Mark.NONE)) if len(marked) else table


def move_rows(table: Table, rows: Rows, to: int) -> Table:
    """These rows stand together, the first of them at row `to`."""
    order = _moved(len(table), rows, to)
    return table if order is None else table.take(order)


def move_columns(table: Table, positions: Rows, to: int) -> Table:
    order = _moved(len(table.columns), positions, to)
    return table if order is None else replace(table, columns=tuple(table.columns[position] for position in order))


def _moved(count: int, places: Rows, to: int) -> np.ndarray | None:
    others = np.delete(np.arange(count), places)
    order = np.insert(others, min(max(to, 0), len(others)), places)
    return None if np.array_equal(order, np.arange(count)) else order


def free_name(table: Table, wanted: str = "") -> str:
    """`wanted`, numbered if it is taken; without a wish, the next "Column 7"."""
    stem, taken = tidy(wanted), set(table.names)
    numbers = itertools.count(2 if stem else len(taken) + 1)
    numbered = (f"{stem} {number}" if stem else unnamed_column(number) for number in numbers)
    return stem if stem and stem not in taken else next(name for name in numbered if name not in taken)


def grown(table: Table, height: int, width: int) -> Table:
    """With empty rows and columns added until it is at least this large."""
    check_size(max(height, len(table)), max(width, len(table.columns)))
    while len(table.columns) < width:
        table = insert_column(table, len(table.columns), Spec(free_name(table)))
    if (count := height - len(table)) <= 0:
        return table
    columns = tuple(column.extended(count) for column in table.columns)
    row_ids = np.append(table.row_ids, table.next_id + np.arange(count))
    return replace(table, columns=columns, row_ids=row_ids, next_id=table.next_id + count)


def name_columns(table: Table, first: int, names: Sequence[str]) -> Table:
    """Name the columns from position `first` on, adding those that are lacking. An empty name changes nothing."""
    table = grown(table, 0, first + len(names))
    for column, name in zip(table.columns[first:], names, strict=False):
        if tidy(name) not in ("", column.name):
            table = change_spec(table, column.id, name=free_name(table, name))
    return table


def first_row_as_names(table: Table) -> Table:
    names = [column.text(0) for column in table.columns]
    table = name_columns(delete_rows(table, [0]), 0, names)
    for column in table.columns:
        if column.spec.guessed:
            table = table.with_columns(_guessed_again(table, column))
    return table
