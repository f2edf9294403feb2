"""Questions on columns with more than one unit, and on lists of results."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.clinical.findings.dictionary import finding_named
from engine.clinical.question import Answer, Question, settled
from engine.clinical.units.converting import drop_written_units, split_by_unit, tell_unit, unify_column, untold_rows
from engine.clinical.units.mixed import EVERY_NUMBER, MixedUnits, UnitSource, find_mixed_units
from engine.clinical.units.pivot import pivot
from engine.clinical.units.result_lists import NO_LIST, ResultList, find_result_list, tests_by_row
from engine.clinical.units.spelling import ONE_UNIT
from engine.table import Column, Table
from engine.table.edits import change_spec
from engine.words import counted, listed

_MOST_NAMED = 6


def unit_questions(table: Table) -> Iterator[Question]:
    if parts := find_result_list(table):
        yield _about_list(table, parts)
        return
    for column_id, mixed in find_mixed_units(table).items():
        is_in_months = mixed.source == UnitSource.INFANTS and not mixed.unused
        yield _about_months(table.column(column_id)) if is_in_months else _about_units(table.column(column_id), mixed)
    for column in table.columns:
        if column.spec.conversions and len((untold := untold_rows(column))[0]):
            yield _about_untold(column, *untold)


def _about_untold(column: Column, rows: np.ndarray, numbers: Column) -> Question:
    finding, answers = finding_named(column.name), {"keep": Answer("Leave them unused")}
    for unit in finding.units if finding and finding.conversion_to(column.spec.unit) else ():
        if finding and finding.remoteness(float(np.fmax.reduce(numbers.values)), unit) < np.inf:
            answers[unit] = Answer(f"All in {unit}", partial(tell_unit, column_id=column.id, unit=unit))
    return Question(
        (column.id,),
        "unit unknown",
        f"Converting “{column.name}” left {counted(len(rows), 'cell')} ({_extent(numbers, np.arange(len(rows)))}) as "
        "they were, since they could be in either unit. They are neither used nor filled.",
        "Which unit are they in? If they differ, look them up and retype them.",
        answers,
        rows,
    )


def _about_list(table: Table, parts: ResultList) -> Question:
    test, value = table.column(parts.test), table.column(parts.value)
    tests = listed([f"“{name}”" for name in tests_by_row(test)[0][1:]], 4)
    answers = {"no": Answer("No, it is no list of results", partial(settled, column_id=test.id, topic=NO_LIST))}
    if parts.patient is not None or parts.time is not None:
        answers = {"columns": Answer("Make a column for each test", lambda now: pivot(now, parts).table), **answers}
    return Question(
        (test.id, value.id),
        "results",
        f"This looks like a list of results: “{value.name}” holds the values of {tests}, as named in “{test.name}”. "
        "Nothing is filled while they share a column.",
        "Should each test have a column of its own?",
        answers,
        recurs=True,
    )


def _about_months(column: Column) -> Question:
    return Question(
        (column.id,),
        "units",
        f"“{column.name}” names no unit, and the patients' sizes or dates of birth fit it as months, not as years. "
        "No calculator or reference range reads it.",
        "Is it in months?",
        {
            "months": Answer("Yes, in months", partial(change_spec, column_id=column.id, unit="months")),
            "same": Answer("No, in years", partial(settled, column_id=column.id, topic=ONE_UNIT)),
        },
        recurs=True,
    )


def _about_units(column: Column, mixed: MixedUnits) -> Question:
    written = ~column.gaps
    rows = [np.flatnonzero(written & (mixed.of_row == place)) for place in range(len(mixed.units))]
    examples = [column.text(own[len(own) // 2]).strip() if len(own) else "" for own in rows]
    groups = [
        f"{counted(len(own), 'cell')} {f'in {unit} ' if unit else ''}({_extent(column, own)})"
        for own, unit in zip(rows, mixed.units, strict=True)
        if len(own)
    ]
    untold, doubt = np.flatnonzero(written & (mixed.of_row < 0) & ~np.isnan(column.texts.numbers[column.codes])), ""
    if len(untold) and mixed.is_convertible:
        doubt = (
            f" {counted(len(untold), 'cell')} ({_extent(column, untold)}) could be in either unit: converting keeps "
            "such a number as it is, marked “unit unknown”, and asks again."
        )
    answers = {}
    for place, unit in enumerate(mixed.units[:4] if mixed.is_convertible else ()):
        change = mixed.conversions[1 - place] if not unit and len(mixed.units) == 2 else None
        key = unit or ("commoner", "rarer")[place > 0]
        label = f"Convert all to {unit}" if not change else f"Convert all to the unit of {examples[place]}"
        answers[key] = Answer(label, partial(unify_column, column_id=column.id, target=place))
    if not mixed.is_convertible:
        answers["split"] = Answer("Make a column for each unit", partial(split_by_unit, column_id=column.id))
    if mixed.source != UnitSource.CELLS:
        answers["same"] = Answer("They are in one unit", partial(settled, column_id=column.id, topic=ONE_UNIT))
    elif len(mixed.units) > 1:
        drop = Answer("They are in one unit: keep just the numbers", partial(drop_written_units, column_id=column.id))
        answers["same"] = drop
        if not mixed.units[0]:
            keep = partial(settled, column_id=column.id, topic=ONE_UNIT)
            answers = {"keep": Answer("Leave those cells unused", keep), **answers}
    return Question(
        (column.id,),
        "units",
        f"{_seen(column, mixed)}: {listed(groups, 4)}. {_meanwhile(column, mixed)}{doubt}",
        "Should it be brought into one unit?",
        answers,
        np.flatnonzero(written & (mixed.of_row != 0)),
        recurs=True,
    )


def _extent(column: Column, rows: np.ndarray) -> str:
    """Few numbers are all named, and of more both ends, so that no extreme is converted unseen."""
    codes = np.unique(column.codes[rows])
    numbers = column.texts.numbers[codes]
    if np.isnan(numbers).all():
        return f"such as {column.text(rows[len(rows) // 2]).strip()}"
    rising = column.texts.strings[codes[np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]]]
    if len(rising) > _MOST_NAMED:
        return f"{rising[0].strip()} to {rising[-1].strip()}"
    return listed([text.strip() for text in rising], _MOST_NAMED)


def _seen(column: Column, mixed: MixedUnits) -> str:
    if mixed.unit_column:
        return f"“{column.name}” is in more than one unit, by “{mixed.unit_column.name}”"
    if mixed.source == UnitSource.CELLS:
        return f"“{column.name}” has units written in its cells"
    if mixed.source == UnitSource.INFANTS:
        return f"“{column.name}” seems to hold months among years, by the patients' sizes or dates of birth"
    if mixed.where:
        return f"“{column.name}” seems to be in another unit {mixed.where}"
    if not mixed.units[0] and (change := mixed.conversions[1]):
        return f"“{column.name}” seems to hold two units, a factor of {max(change.factor, 1 / change.factor):.4g} apart"
    return f"“{column.name}” seems to hold two units"


def _meanwhile(column: Column, mixed: MixedUnits) -> str:
    if mixed.unit_column and mixed.is_convertible:
        return "Each gap is filled in its row's own unit; formulas and analyses leave the column out."
    if mixed.source == UnitSource.INFANTS and column.spec.unused:
        return f"Ages from 1 to {mixed.unused[1]:g} are not used, and no age is filled."
    if mixed.unused != EVERY_NUMBER and mixed.source != UnitSource.INFANTS:
        return "Only the former are used, and fills are in their unit."
    return "It is neither used nor filled." if column.spec.unused else "It is used as it is."
