"""Computed columns, which follow the columns that they read. What rests on a fill is itself a fill."""

import math
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np

from engine.errors import LacunaError
from engine.table.column import Column
from engine.table.edits import insert_column
from engine.table.formula_syntax import parse, renamed, with_backticks
from engine.table.formula_values import FormulaRun
from engine.table.formula_visits import VisitOrder
from engine.table.records import FILL
from engine.table.spec import Grade, Mark, Scale, Spec
from engine.table.table import Table

_DIGITS = 6


def add_computed_column(table: Table, name: str, formula: str, before: int | None = None) -> Table:
    position = len(table.columns) if before is None else before
    grown = insert_column(table, position, Spec(name, guessed=False))
    return set_formula(grown, grown.columns[position].id, formula)


def set_formula(table: Table, column_id: int, formula: str) -> Table:
    """The column computed by this formula. With an empty one, it keeps its values as an ordinary column."""
    column = table.column(column_id)
    if not formula:
        return table.with_columns(column.with_spec(replace(column.spec, formula="")))
    formula = with_exact_names(table, formula)
    column = column.with_spec(replace(column.spec, formula=formula, guessed=False))
    check_no_cycle(table, column_id, formula)
    rows = np.arange(len(table))
    evaluation = _evaluation(table, formula, rows, strict=True)
    numbers = evaluation.result(parse(formula).tree)
    is_yes_or_no = parse(formula).is_boolean
    scale = Scale.NOMINAL if evaluation.labels or is_yes_or_no else Scale.INTERVAL if any(numbers < 0) else Scale.RATIO
    column = column.with_spec(replace(column.spec, scale=scale, levels=()))
    return table.with_columns(_computed(table, column, rows))


def check_no_cycle(table: Table, column_id: int, formula: str) -> None:
    column = table.column(column_id)
    _in_order(table.with_columns(column.with_spec(replace(column.spec, formula=formula))))


def preview(table: Table, formula: str, rows: np.ndarray) -> list[str]:
    """What these rows would hold."""
    formula = with_exact_names(table, formula)
    evaluation = _evaluation(table, formula, rows, strict=True)
    return list(spelled(evaluation.result(parse(formula).tree), evaluation.labels, "."))


def numbers_of(table: Table, formula: str, rows: np.ndarray) -> np.ndarray:
    return _evaluation(table, formula, rows, strict=True).result(parse(formula).tree)


def sources_of(table: Table) -> dict[int, list[Column]]:
    """What each computed column reads, by its id; each comes after those that it reads."""
    return {key: list(_sources(table, table.column(key).spec.formula).values()) for key in _in_order(table)}


def texts_from(column: Column, sources: list[Column]) -> np.ndarray:
    """What a computed column would hold beside these stand-ins for its sources."""
    evaluation = FormulaRun({source.name: source for source in sources}, np.arange(len(sources[0])), with_fills=False)
    return spelled(evaluation.result(parse(column.spec.formula).tree), evaluation.labels, column.spec.notation.decimal)


def with_current_names(before: Table, after: Table) -> Table:
    """`after` with formulas that can be read again once their sources were renamed or deleted."""
    computed = (column for column in after.columns if column.spec.formula)
    return after.with_columns(*(_following_names(before, after, column) for column in computed))


def recompute(before: Table, after: Table) -> Table:
    """`after` with its computed columns brought up to date."""
    if not any(column.spec.formula for column in after.columns):
        return after
    after = with_current_names(before, after)
    origin = None if before.row_ids is after.row_ids else before.rows_of(after.row_ids)
    for column_id in _in_order(after):
        column = after.column(column_id)
        changed = np.zeros(len(after), bool)
        for watched in (column, *_sources(after, column.spec.formula).values()):
            changed |= _changed(before.find(watched.id), watched, origin)
        if parse(column.spec.formula).visits:
            changed = _with_other_visits(before, after, changed)
        if changed.any():
            after = after.with_columns(_computed(after, column, np.flatnonzero(changed)))
    return after


def with_exact_names(table: Table, formula: str) -> str:
    """A name such as Age (years) gets its backticks here, unless the formula makes sense as it stands."""

    def exact(text: str) -> str:
        return renamed(text, {name: table.named(name).name for name in parse(text).names})

    try:
        return exact(formula.strip())
    except LacunaError:
        return exact(with_backticks(formula.strip(), table.names))


def _evaluation(table: Table, formula: str, rows: np.ndarray, strict: bool = False) -> FormulaRun:
    visits = VisitOrder.of(table) if parse(formula).visits else None
    return FormulaRun(_sources(table, formula), rows, with_fills=True, strict=strict, visits=visits)


def _with_other_visits(before: Table, after: Table, changed: np.ndarray) -> np.ndarray:
    """All rows of the patients with a changed one; everyone's, if visits may have come, gone or moved."""

    def order(table: Table) -> list[object]:
        design = table.design
        centre = design.centre if design.numbered_by_centre else None
        return [table.row_ids, *map(table.find, (design.patient, design.time, centre))]

    if any(old is not new for old, new in zip(order(before), order(after), strict=True)):
        return np.ones(len(after), bool)
    patients = after.patients() if changed.any() else changed
    return np.isin(patients, patients[changed])


def _sources(table: Table, formula: str) -> dict[str, Column]:
    return {name: table.named(name) for name in parse(formula).names}


def _in_order(table: Table) -> list[int]:
    """The ids of the computed columns, each after those that it reads."""
    needs = {
        column.id: [source.id for source in _sources(table, column.spec.formula).values()]
        for column in table.columns
        if column.spec.formula
    }
    try:
        return [column_id for column_id in TopologicalSorter(needs).static_order() if column_id in needs]
    except CycleError as error:
        raise LacunaError(f"“{table.column(error.args[1][0]).name}” would be computed from itself.") from None


def _following_names(before: Table, after: Table, column: Column) -> Column:
    """Its formula with the sources' new names. Once a source is gone, the values stay and the formula goes."""
    old, formula = before.find(column.id), column.spec.formula
    written_for = before if old and old.spec.formula == formula else after
    current = {source.id: source.name for source in after.columns}
    names = {source.name: current[source.id] for source in written_for.columns if source.id in current}
    followed = renamed(formula, names) if names.keys() >= set(parse(formula).names) else ""
    return column if followed == formula else column.with_spec(replace(column.spec, formula=followed))


def _changed(old: Column | None, new: Column, origin: np.ndarray | None) -> np.ndarray | bool:
    if old is new:
        return False
    if old is None or not len(old) or replace(old.spec, name=new.name) != new.spec:
        return True
    if origin is None:
        return (old.codes != new.codes) | (old.marks != new.marks)
    return (origin < 0) | (old.codes[origin] != new.codes) | (old.marks[origin] != new.marks)


def _computed(table: Table, column: Column, rows: np.ndarray) -> Column:
    tree, evaluation = parse(column.spec.formula).tree, _evaluation(table, column.spec.formula, rows)
    values = evaluation.result(tree)
    strings = spelled(values, evaluation.labels, column.spec.notation.decimal)
    estimated = np.isnan(replace(evaluation, with_fills=False, labels=[]).result(tree)) & ~np.isnan(values)
    read = list(evaluation.cells_read(tree))

    def any_source_is(mark: Mark) -> np.ndarray:
        return np.any([(source.marks[there] == mark.value) & (there >= 0) for source, there in read], axis=0)

    column = column.with_cells(
        rows, strings, fills=_fill_records([(c, at[estimated]) for c, at in read], rows[estimated])
    )
    marks = column.marks.copy()
    marks[rows[np.isnan(values) & any_source_is(Mark.NOT_APPLICABLE)]] = Mark.NOT_APPLICABLE
    marks[rows[estimated]] = Mark.FILLED
    marks[rows[estimated & any_source_is(Mark.STALE)]] = Mark.STALE
    return replace(column, marks=marks)


def _fill_records(read: list[tuple[Column, np.ndarray]], rows: np.ndarray) -> np.ndarray:
    """As weak and as late as the fills that they rest on, and with no range: nobody checked one."""
    records = np.zeros(len(rows), FILL)
    records["row"], records["grade"] = rows, Grade.STRONG
    records["low"] = records["high"] = records["confidence"] = np.nan
    for source, there in read:
        here = np.isin(there, source.fills["row"])
        fills = source.fills[source.fills["row"].searchsorted(there[here])]
        records["grade"][here] = np.minimum(records["grade"][here], fills["grade"])
        records["time"][here] = np.maximum(records["time"][here], fills["time"])
        records["method"][here] = fills["method"]
    return records


def spelled(values: np.ndarray, labels: list[str], decimal: str) -> np.ndarray:
    def spell(value: float) -> str:
        if math.isnan(value):
            return ""
        if labels:
            return labels[int(value)]
        decimals = max(2, _DIGITS - 1 - math.floor(math.log10(abs(value) or 1)))
        return f"{value:z.{min(decimals, 12)}f}".rstrip("0").rstrip(".").replace(".", decimal)

    distinct, inverse = np.unique(values, return_inverse=True)
    return np.array([spell(value) for value in distinct.tolist()], dtype=object)[inverse]
