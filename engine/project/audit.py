"""The trail in words: when, who, which cell, from what, to what, and how."""

import json
from dataclasses import fields, is_dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from engine.history import ChangeKind
from engine.progress import SILENT, Progress
from engine.project.audit_design import setting_changes
from engine.project.audit_patients import PatientNames
from engine.project.difference import ColumnDifference, Difference
from engine.project.packing import Cells, unpack_cells, unpack_ids, unpack_spec
from engine.project.store import Project, reading
from engine.table import Grade, Mark, Notation, Spec, Table
from engine.table.fill_methods import RECORDED, method_at
from engine.table.listing import Coded, Listing, ListingBuilder, shown
from engine.table.serialization import to_json

HEADINGS = ("When", "Who", "Action", "Patient", "Column", "From", "To", "How")
_NO_ROW = np.array([-1])
_SPEC_CHANGED = {
    "low": "lowest allowed value changed",
    "high": "highest allowed value changed",
    "gap_codes": "gap codes changed",
    "queried": "queried values changed",
    "label": "description changed",
}
_HOW_BY_KIND = {
    ChangeKind.EDIT: "typed",
    ChangeKind.UPDATE: "taken from the export",
    ChangeKind.BUILD: "added, moved or renamed",
}
_HOW_FILLED = [f"filled by {method_at(at).name} ({grade.word})" for at in range(len(RECORDED)) for grade in Grade]


def audit_trail(project: Project, progress: Progress = SILENT) -> Listing:
    """An entry for each cell, row, column and setting that changed, the oldest first."""
    entries = ListingBuilder(*HEADINGS)
    with reading("The audit trail"):
        patients = PatientNames(project)
        for number, step in enumerate(project.trail):
            progress.report(number / len(project.trail), "Reading the audit trail")
            patients.enter(step)
            _describe(step, project.table, entries, patients, progress)
            patients.advance(step)
        listing = entries.build()
        columns = list(listing.columns)
        columns[HEADINGS.index("Patient")] = patients.coded(listing.row_ids)
    return replace(listing, columns=tuple(columns))


def newest_first(listing: Listing, search: str, row_id: int | None, column_id: int | None) -> np.ndarray:
    """The entries that match the search, and are about this row and this column where those are given."""
    wanted = listing.matching(search)
    for ids, wanted_id in ((listing.row_ids, row_id), (listing.column_ids, column_id)):
        if wanted_id is not None:
            wanted &= ids == wanted_id
    return np.flatnonzero(wanted)[::-1]


def _describe(
    step: Difference, table: Table, entries: ListingBuilder, patients: PatientNames, progress: Progress
) -> None:
    when = datetime.fromtimestamp(step.time).astimezone().strftime("%Y-%m-%d %H:%M:%S %z")

    def add(row_ids: np.ndarray, column_id: int, *cells: str | Coded) -> None:
        if len(row_ids):
            patients.note(row_ids)
            entries.add(row_ids, column_id, when, step.user, step.label, "", *cells)

    added, removed, outline = unpack_ids(step.added), unpack_ids(step.removed), json.loads(step.outline)
    add(added, -1, "", "", "", "row added")
    for part in step.columns:
        progress.check()
        spec, row_ids = part.spec, unpack_ids(part.row_ids)
        for words in _spec_changes(part):
            add(_NO_ROW, part.id, spec.name, *words)
        old, new = unpack_cells(part.old, len(row_ids)), unpack_cells(part.new, len(row_ids))
        texts = (shown(cells.strings, cells.codes, cells.marks) for cells in (old, new))
        add(row_ids, part.id, spec.name, *texts, _how(step.kind, part, old, new, np.isin(row_ids, removed)))
    add(removed, -1, "", "", "", "row deleted")
    if step.row_ids and not len(added) + len(removed):
        add(_NO_ROW, -1, "", "", "", "rows moved")
    if "columns" in outline and sorted(outline["columns"][0]) == sorted(outline["columns"][1]):
        add(_NO_ROW, -1, "", "", "", "columns moved")
    old_settings, new_settings = outline.get("settings", ({}, {}))
    for name in old_settings | new_settings:
        if (was := old_settings.get(name)) != (now := new_settings.get(name)):
            worded = setting_changes(table, name, was, now)
            for entry in [("", _words(was), _words(now), f"{name} settings changed")] if worded is None else worded:
                add(_NO_ROW, -1, *entry)


def _spec_changes(part: ColumnDifference) -> list[tuple[str, str, str]]:
    if not part.old_spec or not part.new_spec:
        return [("", "", "column added" if part.new_spec else "column deleted")]
    if part.old_spec == part.new_spec:
        return []
    old, new = unpack_spec(part.old_spec), unpack_spec(part.new_spec)
    return [
        (_words(was), _words(now), _SPEC_CHANGED.get(field.name, f"{field.name.replace('_', ' ')} changed"))
        for field in fields(Spec)
        if (was := getattr(old, field.name)) != (now := getattr(new, field.name))
        and field.name not in ("guessed", "role_stated")
    ] + [(old.role, new.role, "role confirmed")] * (new.role_stated > old.role_stated and old.role == new.role)


def _words(value: Any) -> str:
    if isinstance(value, Notation):
        return f"1{value.decimal}5{value.suffix}, " + ("day first" if value.day_first else "month first")
    if is_dataclass(value):
        return _words(to_json(value))
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_words(inner)}" for name, inner in value.items() if inner is not None)
    if isinstance(value, tuple | list):
        return ", ".join(map(_words, value))
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _how(kind: ChangeKind, part: ColumnDifference, old: Cells, new: Cells, deleted: np.ndarray) -> Coded:
    """For each cell the first description that holds. Fills are told by method and grade."""
    is_computed = bool(part.spec.formula)
    cleared = (new.codes == 0) & (kind == ChangeKind.EDIT and not is_computed)
    rules: list[tuple[Any, str]] = [
        (deleted, "row deleted"),
        (not part.new_spec, "column deleted"),
        (new.marks == Mark.NOT_APPLICABLE.value, "marked not applicable"),
        (new.marks == Mark.STALE.value, "estimate is stale"),
        (new.marks == Mark.REJECTED.value, "suggestion rejected"),
        (cleared & (old.marks == Mark.REJECTED.value), "suggestion offered again"),
        (cleared, "cleared"),
    ]
    plain = np.full(len(new.codes), len(rules))
    plain[new.fills["row"]] += 1 + new.fills["method"] * len(Grade) + new.fills["grade"]
    otherwise = "computed" if is_computed else _HOW_BY_KIND.get(kind, "restored")
    labels = np.array([*(label for _, label in rules), otherwise, *_HOW_FILLED], dtype=object)
    return labels, np.select([holds for holds, _ in rules], list(np.arange(len(rules))), plain)
