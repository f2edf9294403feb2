"""What the values leave open about how a study was made."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.clinical.design.arms import AFTER_TREATMENT, may_follow_treatment
from engine.clinical.design.matching import MatchedSets, has_one_case_each, possible_sets
from engine.clinical.design.outcomes import few_levels, signs
from engine.clinical.design.patients import first_rows
from engine.clinical.question import Answer, Question
from engine.table import Role, Table
from engine.table.edits import state_roles

_MOST_PATIENTS = 2000  # that are looked at
_MOST_ARMS = 8


def study_questions(table: Table) -> Iterator[Question]:
    yield from _about_later_findings(table)
    if MatchedSets.of(table).outcome is None:
        yield from _about_sets(table)


def _about_later_findings(table: Table) -> Iterator[Question]:
    for treatment in [column for column in table.with_role(Role.TREATMENT) if few_levels(column, _MOST_ARMS)][:1]:
        rows = first_rows(table)
        rows = np.random.default_rng(0).permutation(rows)[:_MOST_PATIENTS]
        arms = treatment.values_at(rows)
        for column in (column for column in signs(table) if may_follow_treatment(table, column, rows, arms)):
            later = partial(state_roles, column_ids=[column.id], role=Role.OUTCOME)
            yield Question(
                (column.id,),
                AFTER_TREATMENT,
                f"“{column.name}” all but tells the treatment in “{treatment.name}”. If it follows from the treatment, "
                "as a dose or a side effect does, adjusting for it hides the effect. Comparisons give both answers.",
                "Was it known only after the treatment began?",
                {"yes": Answer("Yes, only afterwards", later), "no": Answer("No, before the treatment")},
            )


def _about_sets(table: Table) -> Iterator[Question]:
    """Not of a patient's rows, which may be two eyes, nor of pairs that share out the treatments."""
    outcomes = [
        column for column in table.columns if column.spec.role.is_studied and column.spec.role != Role.TREATMENT
    ]
    for sets in (column for column in possible_sets(table) if column.id != table.design.patient):
        if outcome := next((column for column in outcomes if has_one_case_each(sets, column)), None):
            yield Question(
                (sets.id,),
                "matched sets",
                f"Rows with the same “{sets.name}” are taken as a matched set, since “{outcome.name}” marks one case "
                f"in each. A model of “{outcome.name}” compares each case with its own controls.",
                "Were the controls matched to the cases?",
                {
                    "yes": Answer("Yes, matched sets", MatchedSets(outcome.id, sets.id).stored_in),
                    "no": Answer("No, not matched", MatchedSets(outcome.id).stored_in),
                },
            )
            return
