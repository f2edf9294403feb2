"""Doubts about single cells: codes for no value, words among numbers, blanks among ticks, broken limits."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.clinical.design.statements import quoted
from engine.clinical.findings.impossible import impossible_at
from engine.clinical.question import Answer, Question
from engine.clinical.questions.stray_answers import stray_answer_questions
from engine.clinical.units.converting import untold_rows
from engine.clinical.units.mixed import quantities
from engine.table import Column, State, Table
from engine.table.decisions import blank_means_no, means_no_value, only_tick, settle_queried
from engine.table.edits import change_spec, set_cells
from engine.table.extremes import broken_limits
from engine.table.parsing import TextKind, as_negative, read
from engine.table.spec import Form
from engine.words import counted


def cell_questions(table: Table) -> Iterator[Question]:
    for column in table.columns:
        yield from _about_codes(column)
    yield from stray_answer_questions(table)
    if ticks := [column for column in table.findings if column.gap_count and only_tick(column)]:
        ids = tuple(column.id for column in ticks)
        yield Question(
            ids,
            "blanks",
            f"Only ticks and blanks are in {quoted(ticks, 3)}. The blanks are not filled.",
            "Does a blank mean no?",
            {
                "no": Answer("Blank means no", partial(blank_means_no, column_ids=ids)),
                "unknown": Answer("Blank means unknown"),
            },
        )
    for column in table.findings:
        yield from _about_unreadable(column)
        yield from _about_limits(column)


def _about_codes(column: Column) -> Iterator[Question]:
    for code in column.spec.queried:
        rows = np.flatnonzero(column.states == State.QUERIED.value)
        if (
            len(rows := rows[column.texts.numbers[column.codes[rows]] == code])
            and not impossible_at(column, rows).all()
        ):
            settle = partial(settle_queried, column_id=column.id, code=code)
            yield Question(
                (column.id,),
                f"code {code:g}",
                f"“{column.name}” holds {column.text(rows[0]).strip()} in {counted(len(rows), 'cell')}, far from its "
                "other values. It is not used until you say what it is.",
                "What is it?",
                {
                    "missing": Answer("It means “no value”", partial(settle, is_gap=True)),
                    "real": Answer("It is real", partial(settle, is_gap=False)),
                },
                rows,
            )


def _about_unreadable(column: Column) -> Iterator[Question]:
    rows = np.flatnonzero(column.states == State.UNREADABLE.value)
    if len(rows) and column.is_number:  # a number with a unit has a question of its own
        rows = rows[
            ~np.isin(column.codes[rows], list(quantities(column)))
            & ~np.isin(rows, untold_rows(column)[0] if column.spec.conversions else [])
        ]
    if not len(rows) or column.spec.withheld == "results":
        return
    counts = np.bincount(column.codes[rows])
    spelled = column.texts.strings[counts.argmax()].strip()
    answers = {"keep": Answer("Leave it as it is")}
    flagged = replace(column.spec.notation, form=Form.FLAGGED)
    if column.is_number and column.spec.notation.form is Form.PLAIN and read(spelled, flagged)[0] <= TextKind.BOUND:
        as_flag = partial(change_spec, column_id=column.id, notation=flagged)
        answers = {"flag": Answer("It is a number with a flag", as_flag), **answers}
    if column.is_number and as_negative(spelled):  # brackets may also mark a doubtful result
        negative = partial(_with_negatives, column_id=column.id)
        answers["negative"] = Answer("It is a negative number, as are all like it", negative)
    if not any(map(str.isdigit, spelled)):  # 6O is a slip to correct, not a reason for a gap
        as_gap = partial(means_no_value, column_id=column.id, text=spelled)
        answers = {"missing": Answer("It means “no value”", as_gap), **answers}
    yield Question(
        (column.id,),
        f"text {spelled[:40]}",
        f"“{column.name}” holds “{spelled[:40]}” in {counted(int(counts.max()), 'cell')}. That is not "
        f"{'a number' if column.is_number else 'one of its levels'}, so it is neither used nor filled.",
        "What is it?" if len(answers) > 1 else "If it is a slip, correct it in the table.",
        answers,
        rows,
    )


def _with_negatives(table: Table, column_id: int) -> Table:
    column = table.column(column_id)
    negatives = np.array(list(map(as_negative, column.texts.strings)), object)[column.codes]
    rows = np.flatnonzero((negatives != "") & (column.states == State.UNREADABLE.value))
    return set_cells(table, column_id, rows, negatives[rows])


def _about_limits(column: Column) -> Iterator[Question]:
    if not (broken := broken_limits(column)):
        return
    rows = np.sort(np.concatenate(list(broken.values())))
    example = column.text(rows[abs(column.values[rows] - np.nanmedian(column.values)).argmax()]).strip()
    low, high = None if "low" in broken else column.spec.low, None if "high" in broken else column.spec.high
    remove = partial(change_spec, column_id=column.id, low=low, high=high)
    yield Question(
        (column.id,),
        f"limits {column.spec.low} to {column.spec.high}",
        f"“{column.name}” is outside its limits in {counted(len(rows), 'recorded cell')}, such as {example}. "
        "Fills stay within the limits, and are weak where that moved them.",
        "Are the limits right? They are for what is possible, not for the normal range.",
        {"remove": Answer("No, remove them", remove), "keep": Answer("Yes, keep them")},
        rows,
    )
