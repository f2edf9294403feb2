"""The cohort and Table 1 as others may see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from engine.clinical.disclosure import Choices, Disclosure, disclose
from engine.progress import SILENT, Progress
from engine.report.blocks import Block, Text
from engine.report.flow import Flow
from engine.report.table_one import printed_rows, table_one_blocks
from engine.study.cohort import Cohort, cohort_of, one_row_each, require_patients
from engine.study.table_one import TableOne, TableOneSettings, table_one
from engine.table import Column, Table
from engine.words import counted, listed


@dataclass(frozen=True, eq=False)
class Description:
    cohort: Cohort
    flow: Flow
    disclosure: Disclosure  # of one row for each patient, so that five who share a level are five in the table
    table_one: TableOne
    remarks: tuple[str, ...]  # where it differs from the window's

    def blocks(self) -> Iterator[Block]:
        if self.cohort.is_stated:
            yield from (Text("Flow of patients", "caption"), self.flow.chart())
        yield from table_one_blocks(self.table_one, self.flow.visit_words, self.remarks)


def describe(source: Table, choices: Choices, progress: Progress = SILENT) -> Description:
    cohort, settings = require_patients(cohort_of(source)), TableOneSettings.of(source)
    patients = one_row_each(cohort)
    disclosure = disclose(patients, progress.part(0, 0.3)).choosing(choices)
    by = settings.grouping(patients)
    may_group = by is not None and disclosure.leaves(by.id)
    stated = replace(settings, by=by.id if by and may_group else None, by_stated=True)
    recorded = table_one(patients, replace(settings, p_values=False), progress.part(0.3, 0.5))
    statistics = {one.column.id: one.statistic for one in recorded.characteristics}
    shown = table_one(disclosure.table, replace(stated, statistics=statistics), progress.part(0.5, 0.9))
    whole = disclose(source, progress.part(0.9, 1)).choosing(choices) if cohort.is_stated else disclosure
    return Description(cohort, Flow(cohort, whole), disclosure, shown, tuple(_differences(recorded, shown, disclosure)))


def _differences(recorded: TableOne, shown: TableOne, disclosure: Disclosure) -> Iterator[str]:
    """Columns that stay behind are counted, not named."""
    before, after = _cells(recorded), _cells(replace(shown, p_values=False))
    if recorded.by and not shown.by:
        yield "For privacy the groups are not shown."
    elif shown.by and (recorded.groups, recorded.sizes.tolist()) != (shown.groups, shown.sizes.tolist()):
        yield privacy_remark(disclosure, [shown.by])
    elif changed := [one.column for one in shown.characteristics if after[one.column.id] != before.get(one.column.id)]:
        yield privacy_remark(disclosure, changed)
    if left_out := len(before.keys() - after.keys()):
        yield f"Left out for privacy: {counted(left_out, 'variable')}."


def _cells(table: TableOne) -> dict[int, list[list[str]]]:
    cells: dict[int, list[list[str]]] = {}
    for row in printed_rows(table):
        cells.setdefault(row.characteristic.column.id, []).append(row.cells[1:])
    return cells


def privacy_remark(disclosure: Disclosure, columns: list[Column]) -> str:
    """For columns of the disclosed table."""
    columns = [column for column in columns if disclosure.change(column.id)]  # others lost a rule that names a level
    named = [column.name for column in columns if disclosure.held(column.id)]
    note = f"For privacy, numbers stand in for words of {listed(named, 8)} that may be names." * bool(named)
    columns = [column for column in columns if column.name not in named or disclosure.verdicts[column.id].replaced]
    if named and not columns:
        return note
    ages = [column.name for column in columns if disclosure.verdicts[column.id].oldest is not None]
    others = [column.name for column in columns if column.name not in ages]
    changes = [f"rare values of {listed(others, 8)} are pooled as “other”"] * bool(others)
    changes += [f"values of {listed(ages)} over 89 years count as 90"] * bool(ages)
    what = listed(changes) or "some details are withheld"
    return f"For privacy, {what}, so these figures differ from those in Lacuna's window. {note}".strip()
