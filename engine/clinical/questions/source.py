"""Doubts that the source file raised: headings, hidden rows, struck-out values, REDCap's unread logic."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.clinical.design.statements import quoted
from engine.clinical.question import Answer, Question
from engine.table import Column, Mark, Role, Table
from engine.table.annotations import (
    HEADINGS,
    HIDDEN_ROWS,
    UNSURE_STRIKES,
    hidden_rows,
    struck_rows,
    with_struck_emptied,
)
from engine.table.edits import change_spec, delete_columns, delete_rows, mark_not_applicable, set_cells, state_design
from engine.words import counted, listed


def source_questions(table: Table) -> Iterator[Question]:
    for column in table.with_role(Role.IGNORED):
        if column.spec.label == HEADINGS and not column.spec.role_stated and len(table.columns) > 1:
            yield _about_headings(table, column)
    if HIDDEN_ROWS in table.settings and table.columns and len(rows := hidden_rows(table)):
        yield Question(
            (table.columns[0].id,),
            "hidden rows",
            f"The workbook hides {counted(len(rows), 'row')}, such as {table.patient(rows[0])}, by a filter or by "
            "hand. They are shown and used here.",
            "Do the hidden rows belong to the table?",
            {"keep": Answer("Yes, keep them"), "remove": Answer("No, remove them", _without_hidden_rows)},
            rows,
        )
    if struck := [column for column in table.columns if column.marks.any() and len(struck_rows(column))]:
        yield _about_struck(table, struck)
    if unread := [column for column in table.columns if column.spec.unfilled == "logic" and column.gap_count]:
        ids = tuple(column.id for column in unread)
        yield Question(
            ids,
            "branching logic",
            f"REDCap asks {quoted(unread, 3)} only of some patients, by logic that Lacuna cannot follow. "
            "The blanks are not filled.",
            "What do the blanks mean?",
            {
                "skipped": Answer("The question did not apply", partial(_settle_logic, ids=ids, is_skipped=True)),
                "missing": Answer("They are missing: fill them", partial(_settle_logic, ids=ids, is_skipped=False)),
                "keep": Answer("Some of each: leave them"),
            },
        )


def _about_headings(table: Table, column: Column) -> Question:
    def used_as(role: Role, part: str, now: Table) -> Table:
        now = change_spec(now, column.id, role=role)
        return state_design(now, **{part: column.id}) if part else now

    uses = {
        "group": ("A group, to use as a finding", Role.FINDING, ""),
        "diagnosis": ("The diagnosis", Role.DIAGNOSIS, ""),
        "centre": ("The centre", Role.FINDING, "centre"),
        "patient": ("The patient of those rows", Role.IDENTIFIER, "patient"),
        "ignore": ("Nothing to use", Role.IGNORED, ""),
    }
    answers = {key: Answer(label, partial(used_as, role, part)) for key, (label, role, part) in uses.items()}
    answers["rows"] = Answer("They are patients", partial(_with_headings_as_rows, column_id=column.id))
    examples = listed([f"“{level[:40]}”" for level in column.levels], 3)
    return Question(
        (column.id,),
        "headings",
        f"The file's rows stand under headings: {examples}. These do not count as patients. The column "
        f"“{column.name}” keeps each row's heading, and is not used.",
        "What do the headings name?",
        answers,
    )


def _with_headings_as_rows(table: Table, column_id: int) -> Table:
    column = table.column(column_id)
    table = delete_columns(table, [column_id])
    starts = np.flatnonzero((np.diff(column.codes, prepend=0) != 0) & column.known)
    table = table.take(np.insert(np.arange(len(table)), starts, -1))
    return set_cells(
        table, table.columns[0].id, starts + np.arange(len(starts)), column.texts.strings[column.codes[starts]]
    )


def _without_hidden_rows(table: Table) -> Table:
    return delete_rows(table, hidden_rows(table))


def _about_struck(table: Table, columns: list[Column]) -> Question:
    first = next((column for column in columns if column.spec.role.is_studied), columns[0])
    row, cells = struck_rows(first)[0], np.concatenate([struck_rows(column) for column in columns])
    ids = (first.id, *(column.id for column in columns if column is not first))
    if table.settings.get(UNSURE_STRIKES):
        return Question(
            ids,
            "struck out",
            f"The workbook strikes out cells of {quoted(columns, 3)} by conditional formatting that Lacuna cannot "
            f"follow. Any of {counted(len(cells), 'value')} may be struck out, so they are neither used nor filled.",
            "Shall they be used? First empty those that the workbook shows struck out, if they are wrong.",
            {"keep": Answer("Yes, use them", _with_struck_used), "unused": Answer("No, leave them unused")},
            np.unique(cells),
        )
    return Question(
        ids,
        "struck out",
        f"The workbook has {counted(len(cells), 'struck-out value')}, such as {first.text(row).strip()[:40]} in "
        f"“{first.name}” for {table.patient(row)}. They are kept, but neither used nor filled.",
        "Are the struck-out values wrong?",
        {"remove": Answer("Yes, remove them", _without_struck), "keep": Answer("No, use them", _with_struck_used)},
        np.unique(cells),
    )


def _without_struck(table: Table) -> Table:
    """A row that was struck out whole goes too."""
    after = with_struck_emptied(table)
    emptied = np.flatnonzero(after.empty_rows() & ~table.empty_rows())
    return delete_rows(after, emptied) if len(emptied) else after


def _with_struck_used(table: Table) -> Table:
    return table.with_columns(*(c.with_marks(struck_rows(c), Mark.NONE) for c in table.columns if len(struck_rows(c))))


def _settle_logic(table: Table, ids: tuple[int, ...], is_skipped: bool) -> Table:
    for column_id in ids:
        table = change_spec(table, column_id, unfilled="")
        if is_skipped:
            table = mark_not_applicable(table, column_id, np.flatnonzero(table.column(column_id).gaps))
    return table
