"""What `--columns` states: for each column its description, its part in the design, and answers to questions."""

import json
from collections.abc import Mapping
from typing import Any

from engine.clinical.design.edits import declare_follow_up
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.findings.calculating import add_calculated_column, set_calculation
from engine.clinical.findings.inputs import state_sexes
from engine.clinical.findings.reference_ranges import declare_ranges
from engine.clinical.question import Question
from engine.clinical.questions import open_questions
from engine.clinical.rules.declarations import RULE_KEYS, with_declared_rules
from engine.clinical.units.converting import state_unit
from engine.errors import LacunaError
from engine.table import Column, Role, Scale, Table
from engine.table.edits import change_spec, state_design, state_roles
from engine.table.parsing import fold, key_of
from engine.table.splitting import unsplit
from engine.words import listed

Entries = Mapping[str, Mapping[str, Any]]  # by column name
_DESIGN_KEYS = {"patient", "time", "centre", "form", "fixed", "follow_up", *RULE_KEYS}
ANSWERS = "answers"
_ROLELESS_KEYS = {*_DESIGN_KEYS, ANSWERS, "unit", "formula", "female", "male", "reference", "harmless"}


def with_declarations(table: Table, entries: Entries, diagnosis: str | None = None) -> Table:
    """Raises `ValueError` or `TypeError` for an entry of the wrong form."""
    computed = {name: entry for name, entry in entries.items() if "formula" in entry}
    recorded = {name: entry for name, entry in entries.items() if name not in computed}
    table = _declared(table, recorded, None if diagnosis in computed else diagnosis)
    for name, entry in computed.items():
        table = _declared(
            _with_formula(table, name, entry["formula"]), {name: entry}, name if name == diagnosis else None
        )
    return table


def _with_formula(table: Table, name: str, formula: str) -> Table:
    if name not in table.names:  # without a unit, which an export would add to the name that the script expects
        table = add_calculated_column(table, name, formula)
        return change_spec(table, table.named(name).id, unit="")
    if not (column := table.named(name)).spec.formula and column.gap_count < len(column):
        raise LacunaError(f"“{name}” holds recorded values, which a formula would replace. Give it another name.")
    return set_calculation(table, column.id, formula)


def _declared(table: Table, entries: Entries, diagnosis: str | None) -> Table:
    for name, entry in entries.items():
        column_id, fields = table.named(name).id, _spec_fields(entry)
        # A column that is given a role is wanted as it stands, not split into its numbers.
        table = change_spec(unsplit(table, column_id) if "role" in fields else table, column_id, **fields)
    if diagnosis:
        table = state_roles(table, [table.named(diagnosis).id], Role.DIAGNOSIS)
    for name, entry in entries.items():
        table = _with_design(table, table.named(name), entry)
    table = with_inferred_design(table) if entries or diagnosis else table
    for name, entry in entries.items():
        table = with_declared_rules(table, table.named(name), entry)
    for column_id, entry in [(table.named(name).id, entry) for name, entry in entries.items()]:
        if "unit" in entry:
            table = with_inferred_design(state_unit(table, column_id, entry["unit"].strip()))
        if entry.keys() & {"female", "male"}:
            table = state_sexes(table, column_id, *(str(entry[k]) if k in entry else None for k in ("female", "male")))
        if "reference" in entry:
            table = declare_ranges(table, table.column(column_id), entry["reference"])
        if words := entry.get("harmless"):
            from engine.clinical.disclosure import HarmlessWords  # few commands need that package

            if not isinstance(words, list):
                raise LacunaError(
                    f"“harmless” for “{table.column(column_id).name}” must list the words, each in quotes."
                )
            table = HarmlessWords(HarmlessWords.of(table).words.union(key_of(str(w)) for w in words)).stored_in(table)
        for topic, choice in entry.get(ANSWERS, {}).items():
            if column := table.find(column_id):  # an answer may rename columns, or replace them
                table = with_inferred_design(_answered(table, column, topic, str(choice)))
    return table


def how_to_state(table: Table, question: Question) -> str:
    first, *others = question.answers
    entry = json.dumps(
        {table.column(question.column_ids[0]).name: {ANSWERS: {question.topic: first}}}, ensure_ascii=False
    )
    choices = (
        f", or with {listed([json.dumps(other, ensure_ascii=False) for other in others], 8, 'or')}" if others else ""
    )
    return f"Answer in --columns with {entry}{choices}."


def _spec_fields(entry: Mapping[str, Any]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if "role" in entry or not entry.keys() & _ROLELESS_KEYS:
        fields["role"] = Role(fold(entry.get("role", Role.FINDING)))
    if "scale" in entry:
        fields["scale"] = Scale(fold(entry["scale"]))
    if "levels" in entry:
        fields["levels"] = tuple(map(str, entry["levels"]))
    return fields | {key: float(entry[key]) for key in ("low", "high") if entry.get(key) is not None}


def _with_design(table: Table, column: Column, entry: Mapping[str, Any]) -> Table:
    if entry.get("patient"):
        table = state_roles(table, [column.id], Role.IDENTIFIER)
    for part in ("patient", "time", "centre", "form"):
        if entry.get(part) or (part in entry and getattr(table.design, part) == column.id):
            table = state_design(table, **{part: column.id if entry[part] else None})
    if "fixed" in entry:
        others = tuple(other for other in with_inferred_design(table).design.fixed if other != column.id)
        table = state_design(table, fixed=(*others, column.id) if entry["fixed"] else others)
    if "follow_up" in entry:
        table = declare_follow_up(table, column, entry["follow_up"])
    return table


def _answered(table: Table, column: Column, topic: str, choice: str) -> Table:
    """A question that this table does not raise needs no answer: next month's export may not raise it."""
    for question in open_questions(table):
        if column.id in question.column_ids and question.topic == topic:
            if choice not in question.answers:
                choices = listed([f"“{key}”" for key in question.answers], 8, "or")
                raise LacunaError(f"The answer to “{topic}” for “{column.name}” must be {choices}, not “{choice}”.")
            return question.answered(table, choice)
    return table
