"""Which cells of a table and an export say the same, and which of their rows are the same patient."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import factorize
from engine.project.update.last_import import LastImport
from engine.project.update.translation import Translation
from engine.table import Column, Mark, Role
from engine.table.parsing import NOT_APPLICABLE, key_of
from engine.table.texts import BLANK

GAP, INAPPLICABLE = 0, 1
NEW, AMBIGUOUS = -1, -2


@dataclass(frozen=True, eq=False)
class Pair:
    """A column and its counterpart in the export. Equal numbers stand for equal values, such as 1 and 1.0."""

    translation: Translation
    counterpart: Column
    codes: np.ndarray  # into `strings`, for each row of the export
    exported: np.ndarray  # for each row of the export
    present: np.ndarray  # for each row of `LastImport`
    imported: np.ndarray
    corrected: np.ndarray  # by the user, before a step whose result `imported` holds

    @property
    def column(self) -> Column:
        return self.translation.column

    @property
    def strings(self) -> np.ndarray:
        return self.translation.strings

    def text(self, export_row: int) -> str:
        return self.strings[self.codes[export_row]].strip()


def pair(sources: LastImport, translation: Translation, counterpart: Column) -> Pair:
    column = translation.column
    codes = np.where(counterpart.filled, BLANK, counterpart.codes)
    texts, imported, corrected = sources.imported(column)
    texts, exported = texts.including(translation.strings)
    every = np.arange(len(texts), dtype=np.int32)
    plain = replace(column, texts=texts, codes=every, marks=np.zeros(len(texts), np.uint8), fills=column.fills[:0])
    values = plain.plain_texts()
    if column.spec.role == Role.IDENTIFIER:
        values = [key_of(value) if isinstance(value, str) else value for value in values]
    meanings = factorize([NOT_APPLICABLE, *values], None)[1][1:]  # so that GAP and INAPPLICABLE stand for these
    theirs, present, imported = meanings[exported][codes], meanings[sources.present(column)], meanings[imported]
    theirs[counterpart.marks == Mark.NOT_APPLICABLE.value] = INAPPLICABLE
    marked = np.flatnonzero(column.marks == Mark.NOT_APPLICABLE.value)
    imported[marked[present[marked] == imported[marked]]] = present[marked] = INAPPLICABLE
    return Pair(translation, counterpart, codes, theirs, present, imported, corrected)


def row_keys(keys: Sequence[Pair]) -> list[np.ndarray]:
    """One number a row, for the present, the imported and the exported rows; GAP where the identifier is missing."""
    first, *others = (np.concatenate([key.present, key.imported, key.exported]).astype(np.int64) for key in keys)
    combined = first
    for other in others:
        combined = 1 + np.unique(combined * (other.max(initial=0) + 1) + other, return_inverse=True)[1]
    height = len(keys[0].present)
    return np.split(np.where(first <= INAPPLICABLE, GAP, combined), [height, 2 * height])


def match_rows(keys: Sequence[Pair], height: int) -> np.ndarray:
    """For each row of the export, its row of `LastImport`, or NEW, or AMBIGUOUS. The first `height` are not deleted."""
    present, imported, exported = row_keys(keys)
    size = max(side.max(initial=0) for side in (present, imported, exported)) + 1
    matches = np.where(np.isin(exported, np.concatenate([present, imported, [GAP]])), AMBIGUOUS, NEW)
    alone = (np.bincount(exported, minlength=size) == 1)[exported] & (exported != GAP)
    free, deleted = np.ones(len(present), bool), np.arange(len(present)) >= height
    # By the identifier as it is now, then as it was before the user corrected it, then among the deleted rows.
    for side, among in ((present, ~deleted), (imported, ~deleted), (imported, deleted)):
        rows = np.flatnonzero(among & free)
        counts, row_of = np.bincount(side[rows], minlength=size), np.zeros(size, int)
        row_of[side[rows]] = rows
        found = alone & (counts[exported] == 1)
        matches[found] = row_of[exported[found]]
        free[matches[found]] = False
        alone &= counts[exported] == 0
    return matches


def with_first_visits(keys: Sequence[Pair], matches: np.ndarray, height: int) -> np.ndarray:
    """The only row of a patient who had no visit yet goes to the first that the export brings."""
    if len(keys) < 2:
        return matches
    ours, _, theirs = row_keys(keys[:-1])
    ours, matches = ours[:height], matches.copy()
    waiting = np.flatnonzero((keys[-1].present[:height] == GAP) & (np.bincount(ours)[ours] == 1) & (ours != GAP))
    waiting, new = np.setdiff1d(waiting, matches), np.flatnonzero(matches == NEW)
    _, rows, first = np.intersect1d(ours[waiting], theirs[new], return_indices=True)
    matches[new[first]] = waiting[rows]
    return matches
