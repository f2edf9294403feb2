"""Recorded values that the dictionary of findings holds to be physically impossible."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from engine.clinical.findings.dictionary import Range, finding_named, finding_of
from engine.clinical.findings.inputs import thinned, to_own_unit
from engine.clinical.findings.reference_ranges import spelled_range
from engine.clinical.question import Answer, Question
from engine.table import Column, State, Table
from engine.table.decisions import means_no_value
from engine.table.edits import change_spec
from engine.table.gap_codes import USUAL_CODES
from engine.words import counted, listed

_MOST, _MOST_SHARE = 2, 0.05  # with more, the name or the unit is likelier wrong than the values
_POSSIBLE: WeakKeyDictionary[Column, Range | None] = WeakKeyDictionary()


def possible_range(column: Column) -> Range | None:
    """In the column's unit. None where the finding or the unit is in doubt, or the user has set limits."""
    if column not in _POSSIBLE:
        _POSSIBLE[column] = _possible_range(column)
    return _POSSIBLE[column]


def _possible_range(column: Column) -> Range | None:
    spec = column.spec
    if not spec.role.is_studied or spec.low is not None or spec.high is not None or not finding_named(column.name):
        return None
    sample = thinned(column)
    if not (finding := finding_of(sample)) or not (back := to_own_unit(column, finding)):
        return None
    low, high = (round(back.inverse(end), 9) for end in finding.possible)
    values = sample.values[sample.known]
    beyond = np.count_nonzero((values < low) | (values > high))
    return (low, high) if beyond <= max(_MOST, _MOST_SHARE * len(values)) and 3 * beyond < len(values) else None


def impossible_at(column: Column, rows: np.ndarray | slice) -> np.ndarray:
    """Also where it is queried, unless as a likely code for a gap."""
    states = column.states[rows]
    if not (possible := possible_range(column)):
        return np.zeros(len(states), bool)
    values, is_open = column.texts.numbers[column.codes[rows]], states == State.OBSERVED.value
    if held := [number for number in column.spec.queried if number not in USUAL_CODES]:
        is_open |= (states == State.QUERIED.value) & np.isin(values, held)
    return is_open & ((values < possible[0]) | (values > possible[1]))


def with_impossible_queried(table: Table, before: Table | None = None) -> Table:
    """All of a file's, or those that an edit of `before` brought: the others may have been confirmed."""
    for column in table.columns:
        former = before.find(column.id) if before is not None else None
        if column.spec.formula or (former and former.codes is column.codes):
            continue
        if len(numbers := _impossible_numbers(column)) and former:
            numbers = np.setdiff1d(numbers, _impossible_numbers(former))
        if len(numbers):
            queried = np.union1d(column.spec.queried, numbers)
            table = table.with_columns(column.with_spec(replace(column.spec, queried=tuple(queried.tolist()))))
    return table


def _impossible_numbers(column: Column) -> np.ndarray:
    possible, numbers = possible_range(column), column.texts.numbers
    if possible and np.any((numbers < possible[0]) | (numbers > possible[1])):
        return numbers[column.codes[impossible_at(column, slice(None))]]
    return numbers[:0]


def with_impossible_used(table: Table, column: Column, rows: np.ndarray | slice = slice(None)) -> Table:
    """The reverse, for the numbers in these rows."""
    if not column.spec.queried:
        return table
    held = set(column.texts.numbers[column.codes[rows][impossible_at(column, rows)]].tolist())
    others = tuple(number for number in column.spec.queried if number not in held)
    return table if others == column.spec.queried else change_spec(table, column.id, queried=others)


def why_impossible(column: Column) -> str:
    finding, possible = finding_named(column.name), possible_range(column)
    assert finding and possible
    return f"What is possible ({finding.name}) is {spelled_range(column, *possible)}."


def impossible_questions(table: Table) -> Iterator[Question]:
    for column in table.columns:
        if column.spec.formula or not len(rows := np.flatnonzero(impossible_at(column, slice(None)))):
            continue
        texts = [text.strip() for text in column.texts.strings[np.unique(column.codes[rows])]]
        numbers = column.texts.numbers[column.codes[rows]]
        others = tuple(number for number in column.spec.queried if number not in numbers)
        yield Question(
            (column.id,),
            f"impossible {texts[-1]}",
            f"“{column.name}” holds {listed(texts, 3)} in {counted(len(rows), 'cell')}. {why_impossible(column)} "
            f"{'' if column.known[rows].any() else 'It is not used. '}Correct the cells if you know the true values.",
            "Is it an error?",
            {
                "missing": Answer("Yes, read it as “no value”", partial(_as_gaps, column_id=column.id, texts=texts)),
                "real": Answer("No, it is real", partial(change_spec, column_id=column.id, queried=others)),
            },
            rows,
        )


def _as_gaps(table: Table, column_id: int, texts: list[str]) -> Table:
    for text in texts:
        table = means_no_value(table, column_id, text)
    return table
