"""What the values leave open about a table's design."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.clinical.design.edits import state_outcomes
from engine.clinical.design.follow_up import stated_events, with_events
from engine.clinical.design.inference import MIGRATED_FROM, inferred
from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import few_levels
from engine.clinical.design.patients import PatientSample, has_repeats
from engine.clinical.design.statements import quoted, statements
from engine.clinical.question import Answer, Question
from engine.table import Column, Role, Table
from engine.table.design import FollowUp
from engine.table.edits import state_design, state_roles
from engine.table.names import Hint
from engine.words import counted


def design_questions(table: Table) -> Iterator[Question]:
    if MIGRATED_FROM in table.settings:
        yield from _about_new_readings(table)
        return
    if "patient" not in table.design.stated and (patient := table.find(table.design.patient)) and has_repeats(patient):
        yield from _about_patient(table, patient)
    for role, ask in ((Role.OUTCOME, _about_outcomes), (Role.TREATMENT, _about_treatment)):
        if guessed := [column for column in table.with_role(role) if not column.spec.role_stated]:
            yield ask(guessed)
    for follow_up in () if "follow_ups" in table.design.stated else table.design.follow_ups:
        if (status := table.find(follow_up.status)) and stated_events(status) != list(follow_up.events):
            yield _about_event(table, follow_up, status)
    if "fixed" not in table.design.stated and table.design.fixed:
        sample, time = PatientSample.of(table), table.find(table.design.time)
        once = [column for column in map(table.column, table.design.fixed) if sample.is_written_once(column, time)]
        if doubtful := [column for column in once if column.is_number and not DesignHint.FIXED.fits(column.name)]:
            yield _about_written_once(table, doubtful)


def _about_patient(table: Table, patient: Column) -> Iterator[Question]:
    """Unless its name and a time of the visits, or its name and columns that stay fixed, leave no doubt."""
    named = [c for c in table.with_role(Role.IDENTIFIER) if Hint.PATIENT.fits(c.name) or Hint.FULL_NAME.fits(c.name)]
    has_rival = DesignHint.RECORD.fits(patient.name) and any(not DesignHint.RECORD.fits(c.name) for c in named)
    if patient in named and (table.design.time is not None or not (has_rival or _may_be_slips(table, patient))):
        return
    uses = np.bincount(patient.codes[patient.known])
    rows = np.flatnonzero(patient.codes == uses.argmax())

    def apart(table: Table) -> Table:
        role = Role.IDENTIFIER if patient in named else Role.FINDING
        return state_design(state_roles(table, [patient.id], role), patient=None)

    yield Question(
        (patient.id,),
        "one patient",
        f"Rows with the same “{patient.name}” are taken as one patient, such as the {len(rows)} rows with "
        f"“{patient.text(rows[0]).strip()}”.",
        "Is that right?",
        {
            "yes": Answer("Yes, one patient", partial(state_design, patient=patient.id)),
            "no": Answer("No, different patients", apart),
        },
        rows,
    )


def _may_be_slips(table: Table, patient: Column) -> bool:
    """Whether so few numbers repeat, with nothing fixed among their rows, that they may have been given twice."""
    uses = np.bincount(patient.codes[patient.known])
    return not table.design.fixed and bool(np.count_nonzero(uses > 1) <= np.count_nonzero(uses) / 10)


def _about_outcomes(columns: list[Column]) -> Question:
    ids = tuple(column.id for column in columns)
    return Question(
        ids,
        "afterwards",
        f"Taken as known only afterwards, and so neither filled nor used to fill or diagnose: {quoted(columns, 8)}.",
        "Is that right, with no such column left out?",
        {
            "yes": Answer("Yes, known only afterwards", _confirm_outcomes),
            "no": Answer("No, known from the start", partial(state_roles, column_ids=ids, role=Role.FINDING)),
        },
    )


def _confirm_outcomes(table: Table) -> Table:
    return state_outcomes(table, [column.id for column in table.with_role(Role.OUTCOME)])


def _about_treatment(columns: list[Column]) -> Question:
    ids = tuple(column.id for column in columns)
    return Question(
        ids,
        "arms",
        f"Taken as the treatment, and so neither filled nor used to fill or diagnose: {quoted(columns)}.",
        "Is that right?",
        {
            "yes": Answer("Yes, the treatment", partial(state_roles, column_ids=ids, role=Role.TREATMENT)),
            "no": Answer("No, a finding", partial(state_roles, column_ids=ids, role=Role.FINDING)),
        },
    )


def _about_event(table: Table, follow_up: FollowUp, status: Column) -> Question:
    def choose(level: str, table: Table) -> Table:
        chosen = with_events(follow_up, status, level)
        return state_design(table, follow_ups=tuple(chosen if f == follow_up else f for f in table.design.follow_ups))

    patients, values = table.patients(), status.values
    levels = sorted(few_levels(status, 20), key=lambda level: level not in follow_up.events)
    counts = [len(np.unique(patients[values == value])) for value in status.encode(levels)]
    return Question(
        (status.id,),
        "event",
        f"“{status.name}” tells how follow-up ended, and “{levels[0]}” is taken as the event.",
        "Which value is the event, such as death?",
        {
            level: Answer(f"{level} ({counted(count, 'patient')})", partial(choose, level))
            for level, count in zip(levels, counts, strict=True)
        },
    )


def _about_written_once(table: Table, columns: list[Column]) -> Question:
    ids, fixed = tuple(column.id for column in columns), table.design.fixed
    return Question(
        ids,
        "all visits",
        f"Written once for each patient, and taken to hold for all of their visits: {quoted(columns)}.",
        "Is that right?",
        {
            "yes": Answer("Yes, for all visits", partial(state_design, fixed=fixed)),
            "no": Answer("No, for that visit", partial(state_design, fixed=tuple(c for c in fixed if c not in ids))),
        },
    )


def _about_new_readings(table: Table) -> Iterator[Question]:
    def adopt(table: Table) -> Table:
        return inferred(replace(table, settings={k: v for k, v in table.settings.items() if k != MIGRATED_FROM}))

    former = {statement.text for statement in statements(table)}
    if table.columns and (
        new := [one.text for one in statements(adopt(table)) if one.column_ids and one.text not in former]
    ):
        yield Question(
            (table.columns[0].id,),
            "new readings",
            f"This project is read as an earlier Lacuna read it. This one would understand more. {' '.join(new)}",
            "Shall it read the table so?",
            {"yes": Answer("Yes, use the new readings", adopt), "no": Answer("No, keep it as it is")},
        )
