"""What the last export said, worked out from the audit trail. Whatever differs from it now is the user's doing."""

from collections.abc import Container

import numpy as np

from engine.clinical.findings.dictionary import unit_named
from engine.project.update.past import Past
from engine.table import Column
from engine.table.names import words_in
from engine.table.parsing import key_of
from engine.table.texts import BLANK, Texts


class LastImport:
    """Its arrays run over the table's rows, and then over the rows that the user deleted."""

    def __init__(self, past: Past) -> None:
        self.table, self._past = past.table, past
        self._height = np.count_nonzero(~np.isin(past.removed, [moment for moment, _ in past.steps]))
        self._first_names = {column_id: past.first_name(column_id) for column_id in past.column_ids}

    def column_for(self, name: str, taken: Container[int]) -> Column | None:
        """The column that an export calls so, even if the user has renamed it."""
        for spelled in (str, key_of):
            for named in (self._imported_name, lambda column: column.name, lambda column: column.spec.title):
                for column in self.table.columns:
                    if spelled(named(column)) == spelled(name) and column.id not in taken:
                        return column
        return None

    def in_another_unit(self, name: str) -> list[Column]:
        """The columns whose names differ from this only by a unit, as "Hb (g/dL)" and "Hb g/L" do."""
        stem = without_unit(name)
        return [c for c in self.table.columns if stem in map(without_unit, (c.name, self._imported_name(c) or c.name))]

    def was_deleted(self, name: str) -> bool:
        return any(key_of(first) == key_of(name) and not self.table.find(c) for c, first in self._first_names.items())

    def present(self, column: Column) -> np.ndarray:
        """The codes of the cells as they are now. An estimate is nobody's word, so it counts as empty."""
        codes = np.full(self._height, BLANK, np.int32)
        codes[: len(column)] = np.where(column.filled, BLANK, column.codes)
        return codes

    def imported(self, column: Column) -> tuple[Texts, np.ndarray, np.ndarray]:
        """The column's texts, grown as needed; the codes of its cells as they last came from a file or a step; and
        which of those the user had corrected before that step."""
        edited, originals, earlier = (
            part[: self._height] for part in self._past.corrections(column.id, self._past.now)
        )
        codes = self.present(column)
        texts, codes[edited] = column.texts.including(originals[edited])
        return texts, codes, earlier

    def _imported_name(self, column: Column) -> str:
        return self._first_names[column.id]


def without_unit(name: str) -> str:
    unit = unit_named(name)
    return words_in(name.rpartition(unit)[0] if unit else name.replace("(", " ").replace("[", " "))
