"""Applying edits to a table, with undo and redo."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.clinical.design.inference import following_edit
from engine.clinical.findings.calculating import following_units
from engine.clinical.findings.impossible import with_impossible_queried
from engine.clinical.rules.edits import following_rules
from engine.table.fill_inputs import outdated_by_roles
from engine.table.formula import recompute
from engine.table.spec import Mark, Role
from engine.table.splitting import following_parts
from engine.table.table import WORK_UPS, Table

Edit = Callable[[Table], Table]
UNDO_BYTES = 400_000_000


class ChangeKind(StrEnum):
    EDIT = "edit"
    UPDATE = "update"  # values from a newer export, which are not the user's corrections
    BUILD = "build"  # values brought in, moved or renamed; the edit itself marks the fills that it outdates
    UNDO = "undo"
    REDO = "redo"


@dataclass(frozen=True)
class TableChange:
    label: str  # only ever shown
    before: Table
    after: Table
    kind: ChangeKind = ChangeKind.EDIT

    @property
    def only_work_ups(self) -> bool:
        """Whether all that was worked out from the table still holds."""
        before, after = self.before, self.after
        same_cells = before.columns is after.columns and before.row_ids is after.row_ids
        return same_cells and {**before.settings, WORK_UPS: None} == {**after.settings, WORK_UPS: None}


def prepare(label: str, table: Table, edit: Edit, kind: ChangeKind = ChangeKind.EDIT) -> TableChange:
    """An edit with all that follows from it. It touches no history, so a worker thread may do it."""
    edited = edit(table)
    if (change := TableChange(label, table, edited, kind)).only_work_ups:
        return change
    after = following_rules(table, following_edit(table, following_parts(table, edited)))
    after = with_impossible_queried(following_units(table, after), table)
    marked = outdated_by_roles if kind == ChangeKind.BUILD else _with_stale_fills
    return TableChange(label, table, recompute(table, marked(table, after)), kind)


class History:
    def __init__(self, table: Table, undo_bytes: int = UNDO_BYTES) -> None:
        self.table = table
        self.listeners: list[Callable[[TableChange], None]] = []
        self._undo_bytes = undo_bytes
        self._done: list[tuple[TableChange, int]] = []
        self._undone: list[tuple[TableChange, int]] = []

    @property
    def undo_label(self) -> str | None:
        return self._done[-1][0].label if self._done else None

    @property
    def redo_label(self) -> str | None:
        return self._undone[-1][0].label if self._undone else None

    def apply(self, label: str, edit: Edit) -> None:
        self.commit(prepare(label, self.table, edit))

    def commit(self, change: TableChange) -> None:
        assert change.before is self.table
        if change.after is change.before:
            return
        self._undone.clear()
        self._done.append((change, _bytes_kept(change)))
        while len(self._done) > 1 and sum(size for _, size in self._done) > self._undo_bytes:
            del self._done[0]
        self._go(change.label, change.after, change.kind)

    def undo(self) -> None:
        if self._done:
            self._undone.append(self._done.pop())
            change = self._undone[-1][0]
            self._go(f"Undo: {change.label}", change.before, ChangeKind.UNDO)

    def redo(self) -> None:
        if self._undone:
            self._done.append(self._undone.pop())
            change = self._done[-1][0]
            self._go(f"Redo: {change.label}", change.after, ChangeKind.REDO)

    def _go(self, label: str, table: Table, kind: ChangeKind) -> None:
        # An id that was undone must not come back for another patient: the audit trail names rows by id.
        if table.next_id < self.table.next_id:
            table = replace(table, next_id=self.table.next_id)
        change, self.table = TableChange(label, self.table, table, kind), table
        for listener in self.listeners:
            listener(change)


def changed_rows(before: Table, after: Table) -> np.ndarray:
    """The rows of `after` that are new, or in which an observed finding changed."""
    shared = min(len(before), len(after))
    moved = before.row_ids is not after.row_ids and not np.array_equal(before.row_ids[:shared], after.row_ids[:shared])
    origin = before.rows_of(after.row_ids) if moved else np.arange(len(after))
    changed = (origin < 0) | (origin >= len(before))
    if not len(before):
        return np.flatnonzero(changed)
    earlier = {column.id: column for column in before.findings}
    for column in after.findings:
        old = earlier.get(column.id)
        if old is None or old.codes is column.codes or old.spec.conversions != column.spec.conversions:
            continue
        if moved:
            differs = (old.codes.take(origin) != column.codes) | (old.marks.take(origin) != column.marks)
        else:
            differs = (old.codes[:shared] != column.codes[:shared]) | (old.marks[:shared] != column.marks[:shared])
        rows = np.flatnonzero(differs & ~changed[: len(differs)])
        if len(rows):
            changed[rows[old.known[origin[rows]] | column.known[rows]]] = True
    return np.flatnonzero(changed)


def with_other_visits(before: Table, after: Table, changed: np.ndarray) -> np.ndarray:
    """The `changed` rows of `after`, and all visits of a patient one of whose visits changed, moved, came or went."""
    keys = [(before.find(key), after.find(key)) for key in (after.design.patient, after.design.time)]
    same_rows = before.row_ids is after.row_ids
    edited = [(old, new) for old, new in keys if old and new and old.codes is not new.codes]
    if keys[0][1] is None or not len(before) or (same_rows and not edited and not len(changed)):
        return changed
    origin = np.arange(len(after)) if same_rows else before.rows_of(after.row_ids)
    moved = origin < 0
    for old, new in edited:
        moved |= old.codes[origin] != new.codes
    stayed, patients = np.zeros(len(before), bool), after.patients()
    stayed[origin[~moved]] = True
    left = _with_findings(before, np.flatnonzero(~stayed))
    touched = [changed[origin[changed] >= 0]]
    moved[touched[0]] = False  # no need to look at them again
    touched.append(_with_findings(after, np.flatnonzero(moved)))
    if len(left):
        former = before.patients()
        touched.append(np.flatnonzero((origin >= 0) & np.isin(former, former[left], kind="table")[origin]))
    outdated = np.isin(patients, patients[np.concatenate(touched)], kind="table")
    outdated[changed] = outdated[moved] = True
    return np.flatnonzero(outdated)


def _with_findings(table: Table, rows: np.ndarray) -> np.ndarray:
    without = np.arange(len(rows))
    for column in table.findings:
        if not len(without):
            break
        without = without[np.isnan(column.values_at(rows[without]))]
    return np.delete(rows, without)


def _with_stale_fills(before: Table, after: Table) -> Table:
    after = outdated_by_roles(before, after)
    filled = [column for column in after.with_role(Role.FINDING) if len(column.fills)]
    if not filled:
        return after
    own = changed_rows(before, after)
    visits = with_other_visits(before, after, own)
    # A fixed column does not follow the course: `following_rules` tells when its copies are outdated.
    reached = ((column, own if column.id in after.design.fixed else visits) for column in filled)
    outdated = ((column, rows[column.marks[rows] == Mark.FILLED.value]) for column, rows in reached)
    return after.with_columns(*(column.with_marks(stale, Mark.STALE) for column, stale in outdated if len(stale)))


def _bytes_kept(change: TableChange) -> int:
    """Roughly what remembering `before` costs: the arrays that `after` does not share."""
    if change.before.columns is change.after.columns:  # as after each answer of a work-up
        return 0
    shared = {id(array) for array in _own_arrays(change.after, change.before)}
    return sum(array.nbytes for array in _own_arrays(change.before, change.after) if id(array) not in shared)


def _own_arrays(table: Table, other: Table) -> Iterator[np.ndarray]:
    yield table.row_ids
    for column in set(table.columns).difference(other.columns):
        yield from (column.codes, column.marks, column.fills, column.texts.strings, column.texts.numbers)
