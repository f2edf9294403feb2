"""From a row for each visit to a row for each patient."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.building.carrying import renamed_column, with_design_of, with_new_columns, without_lost_parts
from engine.building.grouping import disagrees, standing_rows
from engine.building.keys import is_recorded, key_words, meanings
from engine.building.result import BuildResult
from engine.building.visit_names import name_at_visit
from engine.errors import LacunaError
from engine.table import Column, Mark, Role, Table
from engine.table.edits import change_design, state_design
from engine.table.levels import natural_order
from engine.table.limits import MOST_COLUMNS
from engine.table.reshape import first_rows, gathered, group_numbers, wide_layout
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

_MOST_NAMED_VISITS = 30


def names_visits(table: Table, column: Column) -> bool:
    """Whether its values are a schedule that patients share, and not each one's own days."""
    visits = len(np.unique(column.codes[column.known]))
    return not column.is_date and visits <= min(_MOST_NAMED_VISITS, 2 * np.bincount(table.patients()).max(initial=0))


def to_patients(
    table: Table,
    patient_id: int,
    time_id: int | None,
    by_value: bool,
    marks_absent: bool = False,
    fixed: Mapping[int, bool] | None = None,
) -> BuildResult:
    """Visits are named by the time column's values, or else counted in its order or that of the rows.

    With `marks_absent`, a visit that did not take place is not applicable; else its cells are gaps.
    `fixed` says, by column id, whether a column is kept once, so that a newer export gets the columns of a former one.
    """
    if patient_id == time_id:
        raise LacunaError("The patient and the visit need two different columns.")
    long = table.take(np.flatnonzero(~table.empty_rows())) if table.empty_rows().any() else table
    long = long if long.design.patient == patient_id else change_design(long, patient=patient_id)
    patient, time = long.column(patient_id), long.find(time_id)
    groups = group_numbers([long.patients()], len(long))
    if (count := int(groups.max(initial=-1)) + 1) == len(long) and fixed is None:
        raise LacunaError(f"No value of “{patient.name}” stands in two rows, so each patient has one row already.")
    slots, visits = _by_value(long, patient, time, groups) if time and by_value else _in_order(time, groups)
    kept, changing = [], []
    for column in (column for column in long.columns if not (by_value and column is time)):
        is_fixed = fixed[column.id] if fixed and column.id in fixed else _is_fixed(long, column, groups, count)
        if column is patient or (column is not time and is_fixed):
            kept.append(column.take(standing_rows(column, groups, count)))
        else:
            changing.append(column)
    if (width := len(kept) + len(changing) * len(visits)) > MOST_COLUMNS:
        raise LacunaError(
            f"{counted(len(visits), 'visit')} would give {width:,} columns, and a table holds at most {MOST_COLUMNS:,}."
        )
    layout = wide_layout(groups, slots)
    wide = replace(long, columns=tuple(kept), row_ids=long.row_ids[first_rows(groups, count)])
    wide = change_design(wide, time=None, fixed=(), stated=tuple(sorted({*wide.design.stated} - {"time", "fixed"})))
    places: list[list[int]] = []
    for visit, rows in zip(visits, layout.sources, strict=True):
        columns = [renamed_column(gathered(column, rows), name_at_visit(column.name, visit)) for column in changing]
        if marks_absent:
            columns = [column.with_marks(np.flatnonzero(rows < 0), Mark.NOT_APPLICABLE) for column in columns]
        wide, ids = with_new_columns(wide, columns, long)
        wide = with_design_of(wide, long.design, ids, [column.id for column in kept])
        places.append(list(ids.values()))
    ordered = (wide.column(column_id) for visits_of_one in zip(*places, strict=True) for column_id in visits_of_one)
    wide = state_design(without_lost_parts(replace(wide, columns=(*kept, *ordered))), patient=patient_id)
    wide = with_step(
        table,
        wide,
        StepKind.WIDE,
        [patient_id, time_id],
        [patient_id, time_id],
        patient=patient_id,
        time=time_id,
        by_value=by_value,
        marks_absent=marks_absent,
        fixed=[column.id for column in kept],
        times=[ids[changing.index(time)] for ids in places] if time in changing else [],
        height=len(long),
    )
    absent, once = layout.sources.size - len(long), [f"“{c.name}”" for c in kept if c.id != patient_id]
    computed = [f"“{column.name}”" for column in changing if column.spec.formula]
    nameless, undated = (int(np.count_nonzero(~is_recorded(c))) if c else 0 for c in (patient, time))
    remarks = [
        f"The same at all visits, and so kept once: {listed(once, 8)}." * bool(once),
        f"{counted(absent, 'visit')} did not take place; the cells are {'not applicable' if marks_absent else 'gaps'}."
        * bool(absent),
        f"{counted(nameless, 'row')} without “{patient.name}” count as one patient each." * bool(nameless),
        f"{counted(undated, 'visit')} without “{time.name}” come last." if time and undated else "",
        f"The values stay, but not the formula, of {listed(computed)}." * bool(computed),
    ]
    return BuildResult(
        wide,
        f"{counted(len(long), 'visit')} become {counted(count, 'row')}, one for each patient, with "
        f"{counted(len(changing), 'column')} for each of {counted(len(visits), 'visit')}.",
        tuple(filter(None, remarks)),
    )


def _is_fixed(table: Table, column: Column, groups: np.ndarray, count: int) -> bool:
    """A finding that was measured at only one visit is constant too, but belongs to that visit."""
    is_described = column.id in table.design.fixed or column.spec.role != Role.FINDING or not column.gap_count
    if not is_described or (len(column.fills) and column.id not in table.design.fixed):
        return False
    head = slice(2000)  # which nearly always shows a measurement to vary
    start = replace(column, codes=column.codes[head], marks=column.marks[head])
    return not disagrees(start, groups[head], count).any() and not disagrees(column, groups, count).any()


def _moments(time: Column) -> np.ndarray:
    """Rising with time; -1 where it is not given. Names without an order of their own stand as they first appear."""
    said = meanings(time)
    if time.is_number or time.is_date or time.spec.levels or natural_order(time.levels, time.spec.notation):
        return said
    return np.where(said < 0, -1, group_numbers([said + 1], len(said)))


def _by_value(table: Table, patient: Column, time: Column, groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    said = _moments(time)
    if (said < 0).any():
        row = int(np.argmax(said < 0))
        raise LacunaError(f"{table.patient(row)} has a row without “{time.name}”. Enter it, or count visits in order.")
    _, examples, slots = np.unique(said, return_index=True, return_inverse=True)
    cells = group_numbers([groups, slots], len(table))
    if len(repeats := np.flatnonzero(np.bincount(cells)[cells] > 1)):
        raise LacunaError(
            f"There are several rows for {key_words([patient, time], repeats[0])}. Merge the duplicates first, or "
            "count visits in order."
        )
    return slots, [time.text(row).strip() for row in examples.tolist()]


def _in_order(time: Column | None, groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    moments = _moments(time) if time else np.zeros(len(groups), int)
    last = int(moments.max()) + 1
    order = np.argsort(groups * (last + 1) + np.where(moments < 0, last, moments), kind="stable")
    sizes, slots = np.bincount(groups), np.empty(len(groups), int)
    slots[order] = np.arange(len(groups)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return slots, [str(number) for number in range(1, sizes.max() + 1)]
