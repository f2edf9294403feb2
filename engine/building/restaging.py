"""An export brought to the state that the table was in before a recorded step: its names, readings and corrections."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from engine.building.keys import shared_meanings
from engine.clinical.findings.dictionary import unit_named
from engine.errors import LacunaError
from engine.project.update.last_import import without_unit
from engine.project.update.past import Past
from engine.table import Column, Spec, Table
from engine.table.build import column_of
from engine.table.edits import delete_columns, delete_rows, free_name, insert_column
from engine.table.formula import set_formula
from engine.table.parsing import key_of
from engine.table.reshape import group_numbers
from engine.table.spec import Doubt
from engine.table.splitting import with_part
from engine.table.steps import RecordedStep, StepKind


class StagedExport:
    """With `overrules`, the user's corrections also replace values that the export has changed since."""

    def __init__(self, past: Past, export: Table, overrules: bool) -> None:
        self.table, self._past, self._overrules = export, past, overrules
        self.ids: dict[int, int] = {}  # by the id of the user's column, that of the export's
        self.is_contradicted = False  # a correction, by a value that is neither it nor the former one
        self.left_out = 0  # rows that the user had deleted
        self.loses_corrections = False
        self._last_move = -1

    def find(self, column_id: int | None) -> Column | None:
        """The export's counterpart of the user's column."""
        return None if column_id is None else self.table.find(self.ids.get(column_id))

    def prepare(self, step: RecordedStep, moment: int) -> None:
        specs = {key: spec for key in self._past.column_ids if (spec := self._past.spec(key, moment))}
        if moment < 0:  # the trail knows only what came of this step
            specs = {}
        self._pair({key: spec.name for key, spec in specs.items()} | step.columns)
        if moment >= 0 and (step.kind.moves_cells or step.kind == StepKind.JOIN):
            self._drop_deleted_columns(specs, moment)
        for key, spec in specs.items():
            if column := self.find(key):
                changed = _read_as(column, spec, step.kind) if step.touches(key) else column
                self.table = self.table.with_columns(_named(changed, spec.name))
        self._correct(step, moment, specs)
        for key, spec in specs.items():
            if step.touches(key) or (spec.part and step.touches(spec.part.whole)):
                self._derive(key, spec)
        self._last_move = moment if step.kind.moves_cells else self._last_move

    def finish(self) -> None:
        """The parts of a split follow their whole, unless the user has deleted that."""
        table = self._past.table
        for column in table.columns:
            if (part := column.spec.part) and not table.find(part.whole):
                self._pair({part.whole: "", column.id: column.name})
                self._derive(column.id, column.spec)

    def _pair(self, names: dict[int, str]) -> None:
        """`names` are those of the user's columns at that time."""
        ever = set(self._past.column_ids)
        firsts = {key: self._past.first_name(key) for key in names if key in ever}
        for spelled in (str, key_of, without_unit):
            for side in (firsts, names):
                taken = set(self.ids.values())
                free: dict[str, list[Column]] = {}
                for column in (column for column in self.table.columns if column.id not in taken):
                    free.setdefault(spelled(column.name), []).append(column)
                for key, name in side.items():
                    alike = free.get(spelled(name), []) if name and not self.find(key) else []
                    if len(alike) == 1 and (spelled is not without_unit or _share_kind_of_unit(name, alike[0].name)):
                        self.ids[key] = alike.pop().id

    def _drop_deleted_columns(self, specs: dict[int, Spec], moment: int) -> None:
        gone = [key for key in self._past.column_ids if key not in specs and self._past.existed_before(key, moment)]
        wholes = {spec.part.whole for spec in specs.values() if spec.part}
        self._pair(dict.fromkeys(gone, ""))
        for key, spec in specs.items():
            if spec.part and spec.part.whole in wholes.intersection(gone):
                self._derive(key, spec)
        self.table = delete_columns(self.table, [self.ids[key] for key in gone if key in self.ids])

    def _derive(self, key: int, spec: Spec) -> None:
        """A part of a split or a computed column, which no export holds."""
        if self.find(key) or not (spec.part or spec.formula):
            return
        plain = replace(spec, name=free_name(self.table, spec.name), formula="", part=None, levels=())
        grown = insert_column(self.table, len(self.table.columns), plain)
        new = grown.columns[-1].id
        if spec.part and (whole := self.find(spec.part.whole)):
            self.table, self.ids[key] = with_part(grown, new, replace(spec.part, whole=whole.id)), new
        elif spec.formula:
            with suppress(LacunaError):  # the export lacks a column that it reads
                self.table, self.ids[key] = set_formula(set_formula(grown, new, spec.formula), new, ""), new

    def _correct(self, step: RecordedStep, moment: int, specs: dict[int, Spec]) -> None:
        """The step is done on the corrected cells, as it was, so that they arrive where the user's stand."""
        past = self._past
        there = (past.added < moment) & (past.removed >= moment)
        deleted = (self._last_move < past.removed) & (past.removed < moment) & step.kind.moves_cells
        changes = {}
        for key in (key for key in specs if step.touches(key) and self.find(key) and not specs[key].formula):
            edited, originals, _ = past.corrections(key, moment)
            if (edited & there).any():
                texts = past.texts(key, moment)
                if len(places := np.flatnonzero(edited & there & (originals != texts))):
                    changes[key] = places, originals[places], texts[places]
        if not changes and not deleted.any():
            return
        if not step.keys or not all(key in specs and self.find(key) for key in step.keys):
            self.loses_corrections |= step.kind.moves_cells and not step.keys
            return
        rows = self._rows_of(np.flatnonzero(there | deleted), step.keys, moment, specs)
        for key, (places, originals, texts) in changes.items():
            column, found = self.table.column(self.ids[key]), rows[places] >= 0
            at, originals, texts = rows[places][found], originals[found], texts[found]
            exported = column.texts.strings[column.codes[at]]
            is_unchanged = _say_the_same(column, exported, originals) | (key in step.keys)
            self.is_contradicted |= not (is_unchanged | _say_the_same(column, exported, texts)).all()
            if (taken := is_unchanged | self._overrules).any():
                self.table = self.table.with_columns(column.with_cells(at[taken], texts[taken]))
        if len(gone := rows[deleted & (rows >= 0)]):
            self.table, self.left_out = delete_rows(self.table, gone), self.left_out + len(gone)

    def _rows_of(self, places: np.ndarray, keys: tuple[int, ...], moment: int, specs: dict[int, Spec]) -> np.ndarray:
        """The export's row for each of the past's, or -1: by the keys as they were imported, then as corrected.

        Of several rows with equal keys the first goes with the first, and so on.
        """
        past = self._past
        places, rows = places[np.argsort(past.row_ids[places])], np.full(len(past.row_ids), -1)
        for as_imported in (True, False):
            left, free = places[rows[places] < 0], np.setdiff1d(np.arange(len(self.table)), rows)
            if not len(left) or not len(free):
                break
            said = []
            for key in keys:
                texts, (edited, originals, _) = past.texts(key, moment), past.corrections(key, moment)
                texts = np.where(edited & as_imported, originals, texts)[left]
                theirs = self.table.column(self.ids[key]).take(free)
                said.append(np.concatenate(shared_meanings(column_of("", texts, specs[key]), theirs)) + 1)
            ours, exported = np.split(group_numbers(said, len(left) + len(free)), [len(left)])
            size = len(left) + len(free)
            ours, exported = (groups * size + _ranks(groups) for groups in (ours, exported))
            _, mine, others = np.intersect1d(ours, exported, assume_unique=True, return_indices=True)
            named = said[0][mine] > 0
            rows[left[mine[named]]] = free[others[named]]
        return rows


def _ranks(groups: np.ndarray) -> np.ndarray:
    """How many earlier rows are in each row's group."""
    order, ranks = np.argsort(groups, kind="stable"), np.empty(len(groups), int)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _say_the_same(column: Column, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    spelled_alike = np.array([key_of(one) == key_of(other) for one, other in zip(ones, others, strict=True)], bool)
    return spelled_alike | (column.encode(ones) == column.encode(others) if column.is_number else False)


def _share_kind_of_unit(name: str, other: str) -> bool:
    """Not so "Neutrophils (%)" and "Neutrophils (10^9/L)", which are two findings."""
    units = unit_named(name), unit_named(other)
    return any(units) and not (all(units) and units.count("%") == 1)


def _named(column: Column, name: str) -> Column:
    """A unit in the former name still holds."""
    if name == column.name:
        return column
    return replace(column, spec=replace(column.spec, name=name, unit=column.spec.unit or unit_named(column.name) or ""))


def _read_as(column: Column, ours: Spec, kind: StepKind) -> Column:
    """With what was settled about the user's column, and is open in the export's."""
    spec = column.spec
    notation = replace(spec.notation, words=ours.notation.words)
    if Doubt.DECIMAL in spec.doubts:
        notation = replace(notation, decimal=ours.notation.decimal)
    if Doubt.DATE_ORDER in spec.doubts:
        notation = replace(notation, day_first=ours.notation.day_first)
    if Doubt.FORM in spec.doubts:
        notation = replace(notation, form=ours.notation.form)
    gap_codes = tuple(dict.fromkeys([*spec.gap_codes, *ours.gap_codes]))
    queried = tuple(sorted({*ours.queried, *(q for q in spec.queried if notation.spell(q) not in gap_codes)}))
    unit = spec.unit or unit_named(column.name) or ours.unit * (kind == StepKind.LONG)
    spec = replace(spec, notation=notation, gap_codes=gap_codes, queried=queried, unit=unit)
    return column.with_spec(replace(spec, scale=ours.scale, role=ours.role, role_stated=True))
