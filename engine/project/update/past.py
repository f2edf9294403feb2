"""A table as it was before each of its changes, and which of its cells the user had corrected by then."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from engine.history import ChangeKind
from engine.project import Project
from engine.project.difference import ColumnDifference, in_effect
from engine.project.packing import unpack_cells, unpack_ids, unpack_spec
from engine.table import Spec
from engine.table.steps import STEPS, steps_in
from engine.table.texts import BLANK


class Corrections(NamedTuple):
    edited: np.ndarray  # since the cell last came from a file, or from a step
    originals: np.ndarray  # the texts that those cells had then
    earlier: np.ndarray  # edited before a step, whose result counts as the import


class Past:
    """A *moment* is the position of a change among those that were not undone, and means the time just before it.

    Arrays run over `row_ids`: the table's rows, then those that the user deleted, then those that a step removed.
    """

    def __init__(self, project: Project) -> None:
        self.table, self._changes = project.table, in_effect(project.trail)
        self.now, steps = len(self._changes), steps_in(self.table.settings)
        moments = [-1] * len(steps)  # for a step before the trail began
        self._parts: dict[int, list[tuple[int, ColumnDifference]]] = defaultdict(list)
        for moment, change in enumerate(self._changes):
            was, now = (len(side.get(STEPS, ())) for side in json.loads(change.outline).get("settings", ({}, {})))
            moments[was:now] = [moment] * (now - was)
            for part in change.columns:
                self._parts[part.id].append((moment, part))
        self.steps = list(zip(moments, steps, strict=False))
        self._step_moments = set(moments)
        removed = [(moment, unpack_ids(change.removed)) for moment, change in enumerate(self._changes)]
        removed.sort(key=lambda entry: entry[0] in self._step_moments)
        self.row_ids = np.concatenate([self.table.row_ids, *(ids for _, ids in removed)])
        self._places = np.full(self.table.next_id, -1)
        self._places[self.row_ids] = np.arange(len(self.row_ids))
        self.added, self.removed = np.full(len(self.row_ids), -1), np.full(len(self.row_ids), self.now)  # moments
        for moment, ids in removed:
            self.removed[self._places[ids]] = self.added[self._places[unpack_ids(self._changes[moment].added)]] = moment

    @property
    def column_ids(self) -> list[int]:
        """Of all columns that the table ever had."""
        return list(dict.fromkeys([*(column.id for column in self.table.columns), *self._parts]))

    def spec(self, column_id: int, moment: int) -> Spec | None:
        if part := next((part for at, part in self._parts.get(column_id, ()) if at >= moment), None):
            return unpack_spec(part.old_spec) if part.old_spec else None
        return column.spec if (column := self.table.find(column_id)) else None

    def existed_before(self, column_id: int, moment: int) -> bool:
        parts = self._parts.get(column_id)
        return not parts or bool(parts[0][1].old_spec) or parts[0][0] < moment

    def first_name(self, column_id: int) -> str:
        """As a file or a step gave it. Empty for a column that the user added."""
        if column_id not in self._parts:
            return self.table.column(column_id).name
        moment, part = self._parts[column_id][0]
        return (
            unpack_spec(part.old_spec or part.new_spec).name if part.old_spec or self._is_import(moment, part) else ""
        )

    def texts(self, column_id: int, moment: int) -> np.ndarray:
        """An estimate is nobody's word, so it counts as empty."""
        texts = np.full(len(self.row_ids), "", object)
        if column := self.table.find(column_id):
            texts[: len(column)] = column.texts.strings[np.where(column.filled, BLANK, column.codes)]
        for _, part in reversed([entry for entry in self._parts.get(column_id, ()) if entry[0] >= moment]):
            places = self._places[unpack_ids(part.row_ids)]
            texts[places] = _former_texts(part, len(places))
        return texts

    def corrections(self, column_id: int, moment: int) -> Corrections:
        edited, earlier = np.zeros((2, len(self.row_ids)), bool)
        originals = np.empty(len(self.row_ids), object)
        events: list[tuple[int, ColumnDifference | None]] = [
            (at, None) for at, step in self.steps if step.touches(column_id)
        ]
        for at, part in sorted([*events, *self._parts.get(column_id, ())], key=lambda event: event[0]):
            if at >= moment:
                break
            if part is None:
                there = self.removed > at  # a deleted row is still known by what it held
                earlier |= edited & there & (originals != self.texts(column_id, at)) if edited.any() else False
                edited &= self.removed < at
                continue
            places, is_import = self._places[unpack_ids(part.row_ids)], self._is_import(at, part)
            if not is_import:
                first = ~edited[places]
                originals[places[first]] = _former_texts(part, len(places))[first]
            edited[places] = not is_import
            earlier[places] &= self._changes[at].kind != ChangeKind.UPDATE
        return Corrections(edited, originals, earlier)

    def _is_import(self, moment: int, part: ColumnDifference) -> bool:
        kind = self._changes[moment].kind
        is_built = not part.old_spec and (kind == ChangeKind.BUILD or part.spec.part is not None)
        return kind == ChangeKind.UPDATE or moment in self._step_moments or is_built


def _former_texts(part: ColumnDifference, count: int) -> np.ndarray:
    old = unpack_cells(part.old, count)
    old.codes[old.fills["row"]] = BLANK
    return old.strings[old.codes]
