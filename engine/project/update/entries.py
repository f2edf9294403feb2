"""Each difference between a table and an export, with its outcome."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from engine.project.update.export import ShapedExport
from engine.project.update.matching import (
    AMBIGUOUS,
    GAP,
    INAPPLICABLE,
    NEW,
    Pair,
)
from engine.table import Mark, Table
from engine.table.listing import Coded, ListingBuilder, shown


class Outcome(IntEnum):
    NEW_ROW = 0
    NEW_COLUMN = 1
    NEW_VALUE = 2
    MEASURED = 3
    CHANGED = 4
    # From here on the table keeps what it has, unless the user says otherwise.
    CONFLICT = 5
    CORRECTED = 6
    EMPTIED = 7
    DELETED_ROW = 8
    DELETED_COLUMN = 9
    # From here on there is nothing to choose.
    NOT_EXPORTED = 10
    UNMATCHED = 11

    @property
    def words(self) -> str:
        return _WORDS[self]


_WORDS = np.array(
    [
        "New row",
        "New column",
        "Value for a gap",
        "Measurement replaces an estimate",
        "Changed in the export",
        "Overwrite your edit with a new value",
        "Take back your correction",
        "Empty the cell, as in the export",
        "Bring back a row you deleted",
        "Bring back a column you deleted",
        "Not in the export; it stays",
        "Left out: identifier missing or repeated",
    ],
    dtype=object,
)


class UpdateEntries:
    def __init__(self) -> None:
        self.listing = ListingBuilder("What", "Patient", "Column", "In your table", "In the export")
        self.outcomes: list[np.ndarray] = []
        self.export_rows: list[np.ndarray] = []
        self.export_columns: list[np.ndarray] = []

    def add(
        self,
        outcomes: np.ndarray,
        export_rows: np.ndarray,
        position: int,
        row_ids: np.ndarray,
        column_id: int,
        *cells: str | Coded,
    ) -> None:
        self.listing.add(row_ids, column_id, (_WORDS, outcomes), *cells)
        self.outcomes.append(outcomes)
        self.export_rows.append(export_rows)
        self.export_columns.append(np.full(len(outcomes), position))


def row_names(keys: Sequence[Pair]) -> np.ndarray:
    names = _joined_texts([key.strings[key.codes] for key in keys])
    nameless = np.flatnonzero(keys[0].exported == GAP)
    names[nameless] = [f"row {row + 1} of the export" for row in nameless.tolist()]
    return names


def _joined_texts(parts: Sequence[np.ndarray]) -> np.ndarray:
    return parts[0] if len(parts) == 1 else parts[0] + ", " + _joined_texts(parts[1:])


def list_rows(
    entries: UpdateEntries, table: Table, keys: Sequence[Pair], matches: np.ndarray, names: np.ndarray
) -> None:
    for outcome, where in (
        (Outcome.NEW_ROW, matches == NEW),
        (Outcome.DELETED_ROW, matches >= len(table)),
        (Outcome.UNMATCHED, matches == AMBIGUOUS),
    ):
        rows = np.flatnonzero(where)
        entries.add(np.full(len(rows), outcome), rows, -1, np.full(len(rows), -1), -1, (names, rows), "", "", "")
    identifiers = keys[0].present[: len(table)]
    left = (identifiers != GAP) & ~np.isin(identifiers, keys[0].exported[matches == AMBIGUOUS])
    left[matches[(matches >= 0) & (matches < len(table))]] = False
    rows = np.flatnonzero(left)
    ours = _joined_texts([key.column.texts.strings[key.column.codes[rows]] for key in keys]), np.arange(len(rows))
    outcomes = np.full(len(rows), Outcome.NOT_EXPORTED)
    entries.add(outcomes, np.full(len(rows), -1), -1, table.row_ids[rows], -1, ours, "", "", "")


def _says_nothing_new(both: Pair, rows: np.ndarray, export_rows: np.ndarray, converted: frozenset[str]) -> np.ndarray:
    """A gap where nothing applies, or a converted number that differs only by the export's rounding."""
    same = (both.present[rows] == INAPPLICABLE) & (both.exported[export_rows] == GAP)
    if (rounding := both.translation.rounding) is not None:
        codes = both.codes[export_rows]
        same |= abs(both.column.encode(both.strings)[codes] - both.column.values_at(rows)) < rounding[codes]
    if converted and both.column.is_number and both.column.spec.conversions:
        # Each conversion keeps the decimals of its own file's finest number.
        ours, theirs = both.column.texts.strings[both.column.codes[rows]], both.strings[both.codes[export_rows]]
        decimals = np.array([list(map(_decimals, side)) for side in (ours, theirs)]).reshape(2, -1)
        is_converted = np.array([text in converted for text in theirs], bool) & (decimals[0] != decimals[1])
        apart = abs(both.column.encode(theirs) - both.column.values_at(rows))
        same |= is_converted & (apart <= 0.5001 * 10.0 ** -decimals.min(axis=0))
    return same


def _decimals(text: str) -> int:
    return len(text.replace(",", ".").partition(".")[2])


def _contradicts_correction(both: Pair, export_rows: np.ndarray, shaped: ShapedExport) -> np.ndarray:
    """Where the steps give another text if the user's earlier corrections go before the export's new values."""
    if (corrected := shaped.corrected) is None:
        return np.zeros(len(export_rows), bool)
    if len(corrected) != len(shaped.table) or both.counterpart.name not in corrected.names:
        return np.ones(len(export_rows), bool)
    one, other = (
        c.texts.strings[c.codes[export_rows]] for c in (both.counterpart, corrected.named(both.counterpart.name))
    )
    return one != other


def list_cells(
    entries: UpdateEntries,
    table: Table,
    both: Pair,
    position: int,
    matches: np.ndarray,
    names: np.ndarray,
    shaped: ShapedExport,
) -> None:
    matched = np.flatnonzero(matches >= 0)
    differing = matched[both.exported[matched] != both.present[matches[matched]]]
    differing = differing[~_says_nothing_new(both, matches[differing], differing, shaped.converted)]
    column, rows = both.column, matches[differing]
    exported, present, imported = both.exported[differing], both.present[rows], both.imported[rows]
    is_no_value = (exported == INAPPLICABLE) | np.isin(
        both.counterpart.texts.numbers[both.codes[differing]], column.spec.queried
    )
    is_edited = (present != imported) | both.corrected[rows] | _contradicts_correction(both, differing, shaped)
    rules = {  # the first that holds
        Outcome.CORRECTED: exported == imported,
        Outcome.CONFLICT: is_edited | (column.marks[rows] == Mark.NOT_APPLICABLE.value),
        Outcome.EMPTIED: (exported == GAP) | (is_no_value & ((present != GAP) | column.filled[rows])),
        Outcome.MEASURED: column.filled[rows],
        Outcome.NEW_VALUE: present == GAP,
    }
    outcomes = np.select(list(rules.values()), list(map(int, rules)), int(Outcome.CHANGED))
    ours = shown(column.texts.strings, column.codes[rows], column.marks[rows])
    theirs = both.strings, both.codes[differing]
    entries.add(
        outcomes, differing, position, table.row_ids[rows], column.id, (names, differing), column.name, ours, theirs
    )
