"""A table's design in sentences: what Lacuna understood. The window and `inspect` share them."""

from collections.abc import Iterator

import numpy as np

from engine.clinical.design.follow_up import Ending, follow_up_values
from engine.clinical.design.outcomes import few_levels
from engine.clinical.rules.statements import rule_statements
from engine.clinical.statement import Statement, quoted
from engine.table import Column, Role, Table
from engine.table.design import FollowUp
from engine.words import counted, listed

__all__ = ["PARTS", "Statement", "describe_follow_up", "head_count", "overview", "quoted", "statements"]

# The title of each `Statement.part`.
PARTS = {
    "patient": "Patients",
    "time": "Visits",
    "fixed": "Fixed columns",
    "diagnosis": "Diagnosis",
    "outcomes": "Outcomes",
    "follow_ups": "Follow-up",
    "treatment": "Treatment",
    "centre": "Centres",
    "form": "Forms",
    "rules": "Rules",
    "units": "Units",
}


def statements(table: Table) -> Iterator[Statement]:
    yield from _about_patients(table)
    yield _about_diagnosis(table)
    yield _about_outcomes(table)
    yield from _about_follow_ups(table)
    yield _about_treatment(table)
    yield _about_centres(table)
    yield from rule_statements(table)
    for column in table.columns:
        if column.spec.conversions and column.is_number and not column.spec.formula:
            steps = "; ".join(column.spec.conversions)
            yield Statement("units", f"“{column.name}” was converted: {steps}.", (column.id,))


def head_count(table: Table) -> tuple[int, int]:
    """The patients, and the rows that they take. An empty row is nobody."""
    rows = ~table.empty_rows()
    return int(np.count_nonzero(np.bincount(table.patients()[rows]))), int(rows.sum())


def overview(table: Table) -> str:
    patients, visits = head_count(table)
    if not patients:
        return "This table is empty so far."
    who = counted(patients, "patient") + (f" with {counted(visits, 'visit')}" if visits > patients else "")
    present = ~table.empty_rows()
    gaps = sum(int(np.count_nonzero(column.gaps & present)) for column in table.findings if column.gap_count)
    return f"{who}, {counted(len(table.findings), 'finding')}, {counted(gaps, 'gap') if gaps else 'no gaps'}."


def describe_follow_up(table: Table, follow_up: FollowUp) -> str:
    times = " or else ".join(f"“{table.column(column_id).name}”" for column_id in follow_up.times)
    start, status = table.find(follow_up.start), table.find(follow_up.status)
    span = f"Follow-up runs from “{start.name}” to {times}." if start else f"The time of follow-up is {times}."
    had = counted(len(np.unique(table.patients()[follow_up_values(table, follow_up)[1] == Ending.EVENT])), "patient")
    if status is None:
        return f"{span} A value in “{table.column(follow_up.times[0]).name}” is the event ({had})."
    events, competing = (
        listed([f"“{x}”" for x in some], joiner="or") for some in (follow_up.events, follow_up.competing)
    )
    rivals = f" A competing event is {competing}." if competing else ""
    return f"{span} The event is {events} in “{status.name}” ({had}).{rivals}"


def _about_patients(table: Table) -> Iterator[Statement]:
    design, (patients, visits) = table.design, head_count(table)
    if (patient := table.find(design.patient)) is None:
        yield Statement("patient", f"{counted(patients, 'patient')}, one in each row. No column names them.")
        return
    keys = list(filter(None, (table.find(design.centre) if design.numbered_by_centre else None, patient)))
    rows = "one in each row" if patients == visits else f"in {counted(visits, 'row')}"
    yield Statement("patient", f"{counted(patients, 'patient')} by {quoted(keys)}, {rows}.", _ids(keys))
    if patients == visits:
        return
    if time := table.find(design.time):
        yield Statement("time", f"{counted(visits, 'visit')}, in the order of “{time.name}”.", (time.id,))
    else:
        yield Statement("time", "No column gives the order of a patient's rows in time.")
    if fixed := [table.column(column_id) for column_id in design.fixed]:
        yield Statement("fixed", f"The same at all visits of a patient: {quoted(fixed, 12)}.", design.fixed)
    else:
        yield Statement("fixed", "Every column may change from visit to visit.")


def _about_diagnosis(table: Table) -> Statement:
    if (diagnosis := table.diagnosis) is None:
        return Statement("diagnosis", "No column is taken as the diagnosis.")
    return Statement("diagnosis", f"The diagnosis is in {_with_levels(diagnosis)}.", (diagnosis.id,))


def _about_outcomes(table: Table) -> Statement:
    if not (outcomes := table.with_role(Role.OUTCOME)):
        return Statement("outcomes", "No column is taken as known only afterwards.")
    text = f"Known only afterwards, and so neither filled nor used to fill or diagnose: {quoted(outcomes, 12)}."
    return Statement("outcomes", text, _ids(outcomes))


def _about_follow_ups(table: Table) -> Iterator[Statement]:
    for follow_up in table.design.follow_ups:
        yield Statement("follow_ups", describe_follow_up(table, follow_up), follow_up.column_ids)
    if not table.design.follow_ups:
        yield Statement("follow_ups", "No columns are taken as the time to an event, such as death.")


def _about_treatment(table: Table) -> Statement:
    if not (arms := table.with_role(Role.TREATMENT)):
        return Statement("treatment", "No column is taken as the treatment.")
    text = f"The treatment is in {listed(list(map(_with_levels, arms)))}, and is neither filled nor used to fill."
    return Statement("treatment", text, _ids(arms))


def _about_centres(table: Table) -> Statement:
    if (centre := table.find(table.design.centre)) is None:
        return Statement("centre", "No column is taken as the hospital or centre.")
    count = counted(len(np.unique(centre.values[centre.known])), "centre")
    return Statement("centre", f"The patients come from {count}, by “{centre.name}”.", (centre.id,))


def _with_levels(column: Column) -> str:
    levels = listed([f"“{level:.40}”" for level in few_levels(column, 200)])
    return f"“{column.name}” ({levels})" if levels else f"“{column.name}”"


def _ids(columns: list[Column]) -> tuple[int, ...]:
    return tuple(column.id for column in columns)
