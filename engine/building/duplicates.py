"""Rows that are one record, merged cell by cell."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

import numpy as np

from engine.building.comments import with_comments_of, with_work_ups_moved
from engine.building.grouping import disagrees, standing_rows
from engine.building.keys import combined, key_words, meanings
from engine.building.result import BuildResult, RowList, row_lists
from engine.errors import LacunaError
from engine.table import Table
from engine.table.reshape import first_rows, group_numbers
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed


class Conflicts(StrEnum):
    """What becomes of duplicates that hold different values."""

    LEAVE = "leave"
    FIRST = "first"
    LAST = "last"


def usual_record_keys(table: Table) -> tuple[int, ...]:
    """The patient and the visit. Without a patient, all columns."""
    design = table.design
    if design.patient is None:
        return tuple(column.id for column in table.columns)
    keys = (design.patient, design.centre if design.numbered_by_centre else None, design.time, design.form)
    return tuple(dict.fromkeys(key for key in keys if key is not None))


def merge_duplicates(table: Table, keys: Sequence[int], conflicts: Conflicts = Conflicts.LEAVE) -> BuildResult:
    """Each set of rows with equal keys becomes its first row, whose gaps take what the others hold."""
    if not keys:
        raise LacunaError("Tick the columns that must be equal.")
    is_whole = len(keys) == len(table.columns)
    by = "all columns" if is_whole else listed([f"“{table.column(key).name}”" for key in keys])
    rows, groups = _repeated_rows(table, keys, is_whole)
    if not len(rows):
        return BuildResult(table, f"No two rows are equal in {by}.")
    count, part = int(groups.max()) + 1, table.take(rows)
    compared = [column for column in part.columns if column.id not in keys and not column.spec.formula]
    differing = {column.name: disagrees(column, groups, count) for column in compared}
    is_torn = np.any([np.zeros(count, bool), *differing.values()], axis=0)
    is_merged = ~is_torn if conflicts == Conflicts.LEAVE else np.ones(count, bool)
    firsts = rows[first_rows(groups, count)][is_merged]
    is_kept = np.ones(len(table), bool)
    is_kept[rows[is_merged[groups]]], is_kept[firsts] = False, True
    merged, columns = table, []
    if is_merged.any():
        for column, cells in zip(table.columns, part.columns, strict=True):
            sources = np.arange(len(table))
            sources[firsts] = rows[standing_rows(cells, groups, count, conflicts == Conflicts.LAST)][is_merged]
            columns.append(column.take(sources[is_kept]))
        merged = replace(table, columns=tuple(columns), row_ids=table.row_ids[is_kept])
        removed, heirs = rows[~is_kept[rows]], table.row_ids[rows[first_rows(groups, count)][groups[~is_kept[rows]]]]
        merged = with_comments_of(merged, table, {c.id: c.id for c in table.columns}, removed, merged.rows_of(heirs))
        merged = with_work_ups_moved(merged, dict(zip(table.row_ids[removed].tolist(), heirs.tolist(), strict=True)))
        merged = with_step(table, merged, StepKind.MERGE, keys, keys, conflicts=conflicts, is_whole=is_whole)
    together = np.argsort(groups, kind="stable")
    torn, agreeing = (rows[together][is_torn[groups[together]] == side] for side in (True, False))
    names = [name for name, found in differing.items() if found.any()]
    remarks = ["Without an identifier, equal rows may still be different patients."] * (table.identifier is None)
    if len(torn):
        fate = "They stay as they are" if conflicts == Conflicts.LEAVE else f"The {conflicts} row's values are kept"
        remarks.append(
            f"The rows of {counted(int(is_torn.sum()), 'record')} disagree in {listed([f'“{n}”' for n in names])}, "
            f"such as those for {key_words([table.column(key) for key in keys[:3]], torn[0])}. {fate}."
        )
    gone = len(table) - len(merged)
    return BuildResult(
        merged,
        f"{counted(count, 'record')} found more than once by {by}. "
        + (
            f"Merging removes {counted(gone, 'row')} and leaves {len(merged):,}." if gone else "None can be merged yet."
        ),
        tuple(remarks),
        row_lists(
            RowList("Duplicates that agree", table, agreeing, tuple(keys)),
            RowList("Duplicates that disagree", table, torn, (*keys, *(table.named(name).id for name in names))),
        ),
        leads_with_lists=True,
    )


def _repeated_rows(table: Table, keys: Sequence[int], is_whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose keys recur, and their groups from 0. A row that lacks an identifying key equals no other."""
    optional = keys if is_whole else [table.design.form]
    said = combined([meanings(table.column(key)) + (key in optional) for key in keys])
    said[table.empty_rows()] = -1
    rows = np.flatnonzero((said >= 0) & (np.bincount(said + 1)[said + 1] > 1))
    return rows, group_numbers([said[rows]], len(rows))
