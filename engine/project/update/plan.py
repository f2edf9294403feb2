"""What an export would change, entry by entry, and the edit that makes the chosen changes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import joined
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.findings.dictionary import conversion, finding_named
from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from engine.project import Project
from engine.project.update.entries import Outcome, UpdateEntries, list_cells, list_rows, row_names
from engine.project.update.export import ShapedExport
from engine.project.update.keys import choose_keys, disagreements
from engine.project.update.last_import import LastImport
from engine.project.update.matching import (
    AMBIGUOUS,
    INAPPLICABLE,
    NEW,
    Pair,
    match_rows,
    pair,
    row_keys,
    with_first_visits,
)
from engine.project.update.past import Past
from engine.project.update.translation import FileEvidence, doubt_of_ratio, translate
from engine.table import Column, Mark, Role, Table
from engine.table.edits import insert_column, insert_rows, set_cells
from engine.table.listing import Listing
from engine.table.texts import BLANK
from engine.words import counted, listed

_NO_ROW = np.array([-1])


@dataclass(frozen=True)
class Update:
    """Arrays run over the entries of the listing."""

    table: Table
    export: Table
    shared: tuple[Column, ...]  # the table's columns that the export has too
    keys: tuple[int, ...]  # the ids of those that the rows were matched by; none where that is for the user to say
    listing: Listing
    outcomes: np.ndarray
    export_rows: np.ndarray
    export_columns: np.ndarray  # positions
    matches: np.ndarray  # the table's row for each row of the export; negative where it has none
    pairs: dict[int, Pair]  # by position in the export
    doubts: tuple[str, ...] = ()  # why the export may not fit the table
    is_stopped: bool = False  # by those, until the user says to go on
    of_patients: frozenset[int] = frozenset()  # as in `ShapedExport`

    @property
    def notes(self) -> list[str]:
        """What is done besides the entries, such as converting a unit."""
        return [note for both in self.pairs.values() for note in both.translation.notes]

    @property
    def recommended(self) -> np.ndarray:
        return self.outcomes < Outcome.CONFLICT.value

    @property
    def choosable(self) -> np.ndarray:
        return self.outcomes < Outcome.NOT_EXPORTED.value

    def counts(self, among: np.ndarray | slice = slice(None)) -> dict[Outcome, int]:
        counts = np.bincount(self.outcomes[among]).tolist()
        return {Outcome(outcome): count for outcome, count in enumerate(counts) if count}

    @property
    def answer(self) -> str:
        """What the default ticks do, in a sentence or two."""
        counts = self.counts()

        def of(noun: str, *outcomes: Outcome) -> str:
            count = sum(counts.get(outcome, 0) for outcome in outcomes)
            return counted(count, noun) if count else ""

        parts = [
            of("new row", Outcome.NEW_ROW),
            of("new column", Outcome.NEW_COLUMN),
            of("new value", Outcome.NEW_VALUE, Outcome.MEASURED),
            of("changed value", Outcome.CHANGED),
        ]
        said = f"The export brings {listed(list(filter(None, parts))) or 'nothing new'}."
        own = of("cell", Outcome.CONFLICT, Outcome.CORRECTED)
        return f"{said} Your own edits stay, in {own} where it differs." if own else said

    def entries(self, outcome: int | None = None) -> np.ndarray:
        """Those with this outcome; or all, outcome by outcome."""
        if outcome is None:
            return np.argsort(self.outcomes.astype(np.uint8), kind="stable")
        return np.flatnonzero(self.outcomes == outcome)

    def apply(self, table: Table, chosen: np.ndarray) -> Table:
        if table.columns != self.table.columns:
            raise LacunaError("The table has changed since it was compared with the export; start the update again.")
        if self.is_stopped:
            raise LacunaError(self.doubts[0])
        if not (chosen := chosen & self.choosable).any():
            return table
        table = table.with_columns(*(both.column for both in self.pairs.values()))
        added = np.sort(self.export_rows[chosen & (self.export_columns < 0)])
        rows = self.matches.copy()
        rows[added] = len(table) + np.arange(len(added))
        if len(added):
            table = insert_rows(table, len(table), len(added))
        for position, counterpart in enumerate(self.export.columns):
            taken = self.export_rows[chosen & (self.export_columns == position)]
            if both := self.pairs.get(position):
                taken = np.concatenate([taken, added])
                table = _with_cells(table, both, rows[taken], taken)
                table = self._with_patients_corrections(table, both, rows, added)
            elif len(taken):
                table = _with_column(table, counterpart, rows)
        for column_id in self.of_patients if len(added) else ():
            table = _with_patients_values(table, table.column(column_id), rows[added])
        return with_inferred_design(table)

    def _with_patients_corrections(self, table: Table, both: Pair, rows: np.ndarray, added: np.ndarray) -> Table:
        """A new visit takes the user's corrections of what is fixed for its patient, such as the identifier or sex."""
        design, column = self.table.design, both.column
        keys = [pair for key in self.keys for pair in self.pairs.values() if pair.column.id == key != design.time]
        if (
            not len(added)
            or design.time not in self.keys
            or not keys
            or column.id not in (design.patient, *design.fixed)
        ):
            return table
        known = np.flatnonzero(self.matches >= 0)
        ours = self.matches[known]
        is_corrected = (both.exported[known] == both.imported[ours]) & (both.present[ours] != both.imported[ours])
        is_corrected &= table.column(column.id).codes[ours] == column.codes[ours]  # and not taken back just now
        said = list(zip(row_keys(keys)[2].tolist(), both.exported.tolist(), strict=True))
        texts = {
            said[row]: column.text(self.matches[row]) for row in known[is_corrected & ~column.filled[ours]].tolist()
        }
        new = [row for row in added.tolist() if said[row] in texts]
        return set_cells(table, column.id, rows[new], [texts[said[row]] for row in new]) if new else table


def _with_cells(table: Table, both: Pair, rows: np.ndarray, export_rows: np.ndarray) -> Table:
    if not len(rows):
        return table
    strings, inapplicable = both.strings[both.codes[export_rows]], both.exported[export_rows] == INAPPLICABLE
    table = set_cells(table, both.column.id, rows[~inapplicable], strings[~inapplicable])
    column = table.column(both.column.id)
    if inapplicable.any():
        column = column.with_cells(rows[inapplicable], strings[inapplicable], Mark.NOT_APPLICABLE)
    return table.with_columns(column)


def _with_patients_values(table: Table, column: Column, rows: np.ndarray) -> Table:
    """These new rows with the text that all their patient's recorded ones hold."""
    patients, recorded = table.patients(), np.flatnonzero((column.codes != BLANK) & ~column.filled)
    codes = np.full(len(table), BLANK)
    codes[patients[recorded]] = column.codes[recorded]
    codes[patients[recorded[codes[patients[recorded]] != column.codes[recorded]]]] = BLANK
    return set_cells(table, column.id, rows, column.texts.strings[codes[patients[rows]]])


def _with_column(table: Table, counterpart: Column, rows: np.ndarray) -> Table:
    spec = counterpart.spec
    if spec.role == Role.DIAGNOSIS and table.diagnosis:
        spec = replace(spec, role=Role.OUTCOME)
    table = insert_column(table, len(table.columns), replace(spec, formula=""))
    taken = np.flatnonzero((rows >= 0) & ~counterpart.filled)
    strings = counterpart.texts.strings[counterpart.codes[taken]]
    inapplicable = rows[taken[counterpart.marks[taken] == Mark.NOT_APPLICABLE.value]]
    column = table.columns[-1].with_cells(rows[taken], strings)
    return table.with_columns(column.with_marks(inapplicable, Mark.NOT_APPLICABLE))


def plan_update(
    project: Project,
    newer: ShapedExport | Table,
    keys: Sequence[int] | None = None,
    progress: Progress = SILENT,
    anyway: bool = False,
) -> Update:
    """Rows are matched by the columns with these ids; by default by the design's patient and visit."""
    shaped = newer if isinstance(newer, ShapedExport) else ShapedExport(newer)
    table, export, sources = project.table, shaped.table, LastImport(Past(project))
    pairs, others = _pair_columns(sources, shaped, progress.part(0, 0.6))
    by_id = {both.column.id: both for both in pairs.values()}
    if lacking := [f"“{table.column(key).name}”" for key in keys or () if key not in by_id]:
        raise LacunaError(f"The rows cannot be matched by {listed(lacking)}, which the export lacks.")
    paired = list(pairs.values())
    key_pairs = choose_keys(table, export, paired) if keys is None else [by_id[key] for key in dict.fromkeys(keys)]
    doubts = list(shaped.doubts)
    entries, matches = UpdateEntries(), np.full(len(export), AMBIGUOUS)
    if key_pairs:
        matches = match_rows(key_pairs, len(table))
        if shaped.has_rows_without_visit and key_pairs[-1].column.id == table.design.time:
            matches = with_first_visits(key_pairs, matches, len(table))
        doubts += disagreements(table, key_pairs, paired, matches, is_chosen=keys is not None)
        doubts += filter(None, (_doubt(both, matches) for both in paired if both not in key_pairs))
        doubts += _shifted_visits([both for both in paired if both.column.id in shaped.counted_visits], matches)
        names = row_names(key_pairs)
        list_rows(entries, table, key_pairs, matches, names)
        matches[matches >= len(table)] = NEW
        for position in others:
            name = export.columns[position].name
            was_deleted = export.columns[position].id in shaped.counterparts or sources.was_deleted(name)
            outcome = Outcome.DELETED_COLUMN if was_deleted else Outcome.NEW_COLUMN
            entries.add(np.array([outcome]), _NO_ROW, position, _NO_ROW, -1, "", name, "", "")
        for done, (position, both) in enumerate(pairs.items()):
            progress.report(0.6 + 0.4 * done / len(pairs), "Comparing the cells")
            list_cells(entries, table, both, position, matches, names, shaped)
    shared = tuple(column for column in table.columns if column.id in by_id)
    key_ids = tuple(both.column.id for both in key_pairs)
    arrays = joined(entries.outcomes), joined(entries.export_rows), joined(entries.export_columns)
    stop = tuple(doubts), bool(doubts) and not anyway, shaped.of_patients
    return Update(table, export, shared, key_ids, entries.listing.build(), *arrays, matches, pairs, *stop)


def _pair_columns(sources: LastImport, shaped: ShapedExport, progress: Progress) -> tuple[dict[int, Pair], list[int]]:
    """By position in the export: the columns that the table has too, and the others."""
    pairs: dict[int, Pair] = {}
    export, known = shaped.table, shaped.counterparts
    others, evidence = [], FileEvidence.by(export)
    taken = {known.get(column.id, -1) for column in export.columns}
    named = [
        sources.table.find(known[column.id]) if column.id in known else sources.column_for(column.name, taken)
        for column in export.columns
    ]
    for position, counterpart in enumerate(export.columns):
        progress.report(position / len(export.columns), "Comparing the columns")
        column = named[position]
        is_open = column is None and counterpart.id not in known
        if is_open and counterpart.is_number and not sources.was_deleted(counterpart.name):
            free = [one for one in sources.in_another_unit(counterpart.name) if one.is_number and one not in named]
            column = named[position] = free[0] if len(free) == 1 and _may_convert(free[0], counterpart) else None
        if column is None:
            others.append(position)
        elif not column.spec.formula and all(both.column.id != column.id for both in pairs.values()):
            pairs[position] = pair(sources, translate(column, counterpart, evidence), counterpart)
    if not pairs:
        raise LacunaError(f"The export shares no column with this table; its columns are {listed(export.names)}.")
    return pairs, others


def _doubt(both: Pair, matches: np.ndarray) -> str:
    column = both.column
    if both.translation.doubt or not column.is_number:
        return both.translation.doubt
    rows = np.flatnonzero((matches >= 0) & (matches < len(column)))
    rows = rows[both.present[matches[rows]] == both.imported[matches[rows]]]  # what the user changed tells nothing
    return doubt_of_ratio(column.name, column.values_at(matches[rows]), column.encode(both.strings)[both.codes[rows]])


def _shifted_visits(times: Sequence[Pair], matches: np.ndarray) -> list[str]:
    """Where visits are counted, one that is missing or put in between gives the later ones other numbers."""
    rows = np.flatnonzero(matches >= 0)
    for both in times:
        ours, theirs = both.imported[matches[rows]], both.exported[rows]
        is_other = (ours != theirs) & (ours > INAPPLICABLE) & (theirs > INAPPLICABLE) & ~both.corrected[matches[rows]]
        if len(shifted := rows[is_other & (matches[rows] < len(both.column))]):
            return [
                f"Your table counts each patient's visits, and “{both.column.name}” is another in the export for "
                f"{counted(len(shifted), 'patient')}, as if it lacked earlier visits or had further ones in between."
            ]
    return []


def _may_convert(column: Column, counterpart: Column) -> bool:
    """Not so "Neutrophils (%)" and "Neutrophils (10^9/L)", which are two findings."""
    units = column.spec.unit, counterpart.spec.unit
    is_share_and_amount = all(units) and units.count("%") == 1
    return not is_share_and_amount or conversion(*units, finding_named(column.name)) is not None
