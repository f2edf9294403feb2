"""A table: columns of equal length, and rows that keep their ids whatever happens around them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from engine.errors import LacunaError
from engine.table.column import Column
from engine.table.design import Design
from engine.table.serialization import from_json
from engine.table.spec import Role, State
from engine.words import listed

DESIGN = "design"  # its key in the settings
WORK_UPS = "work_ups"  # likewise; no analysis reads them


@dataclass(frozen=True, eq=False)
class Table:
    """Immutable; successive tables share what did not change, so `is` tells whether a column or `row_ids` did.

    A *row* is a position in this table. A *row id* or *column id* names the same patient or column in every version.
    """

    columns: tuple[Column, ...]
    row_ids: np.ndarray  # int64
    notes: tuple[str, ...] = ()  # what reading the file could not decide, or left out
    settings: Mapping[str, Any] = field(default_factory=dict)  # JSON values, saved with the project
    next_id: int = 0  # above every row and column id ever used, so that none returns

    def __len__(self) -> int:
        return len(self.row_ids)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def column(self, column_id: int) -> Column:
        return self.columns[self.position(column_id)]

    def position(self, column_id: int) -> int:
        return self._positions[column_id]

    @cached_property
    def _positions(self) -> dict[int, int]:
        return {column.id: position for position, column in enumerate(self.columns)}

    def find(self, column_id: int | None) -> Column | None:
        return self.column(column_id) if column_id is not None and column_id in self._positions else None

    def named(self, name: str) -> Column:
        exact = [column for column in self.columns if column.name == name]
        alike = [column for column in self.columns if column.name.casefold() == " ".join(name.split()).casefold()]
        if not exact and len(alike) != 1:
            raise LacunaError(f"There is no column “{name}”; the table has {listed(self.names, 12)}.")
        return (exact or alike)[0]

    def with_role(self, role: Role) -> list[Column]:
        return [column for column in self.columns if column.spec.role == role]

    @property
    def findings(self) -> list[Column]:
        return self.with_role(Role.FINDING)

    @property
    def diagnosis(self) -> Column | None:
        return next(iter(self.with_role(Role.DIAGNOSIS)), None)

    @cached_property
    def design(self) -> Design:
        """Where none was inferred, as in a project of format 1, the first identifier tells the patients apart."""
        if DESIGN in self.settings:
            return from_json(Design, self.settings[DESIGN]).within(self._positions)
        return Design(patient=next((column.id for column in self.with_role(Role.IDENTIFIER)), None))

    @cached_property
    def identifier(self) -> Column | None:
        """The column that names each row's patient."""
        return self.find(self.design.patient) or next(iter(self.with_role(Role.IDENTIFIER)), None)

    def matrix(self, columns: Iterable[Column]) -> np.ndarray:
        """The columns' `values`, rows by columns."""
        return np.array([column.values for column in columns]).reshape(-1, len(self) or 1).T[: len(self)]

    def patient(self, row: int) -> str:
        """What to call a row in front of the user."""
        identifier = self.identifier
        return (identifier.text(row).strip() if identifier else "") or f"row {row + 1}"

    def patients(self) -> np.ndarray:
        """A number from 0 for each row, equal for the visits of one patient."""
        if (identifier := self.find(self.design.patient)) is None:
            return np.arange(len(self))
        keys = identifier.texts.spelling_ranks[identifier.codes]
        if self.design.numbered_by_centre and (centre := self.find(self.design.centre)):
            keys = keys + len(identifier.texts) * centre.texts.spelling_ranks[centre.codes]
            keys = np.unique(keys, return_inverse=True)[1]
        # Counted, not sorted: every edit asks.
        unnamed = np.flatnonzero(identifier.gaps)
        keys += len(unnamed)
        keys[unnamed] = np.arange(len(unnamed))[::-1]
        return (np.cumsum(np.bincount(keys) > 0) - 1)[keys]

    def precomputed(self) -> "Table":
        """With its cells' states worked out and remembered: a worker calls this, so that the window need not."""
        for column in self.columns:
            _ = column.gap_count
        if self.identifier:
            _ = self.identifier.texts.spelling_ranks  # its Python loop would else compete with the first painting
        return self

    def empty_rows(self) -> np.ndarray:
        empty = np.ones(len(self), bool)
        for column in self.columns:
            empty &= column.states == State.GAP.value
            if not empty.any():
                break
        return empty

    def rows_of(self, row_ids: np.ndarray) -> np.ndarray:
        """The row of each id; -1 where it is gone."""
        rows = np.full(max(self.next_id, int(np.max(row_ids, initial=-1)) + 1), -1)
        rows[self.row_ids] = np.arange(len(self))
        return rows[row_ids]

    def with_columns(self, *changed: Column) -> "Table":
        """Each of these in place of the column with its id."""
        by_id = {column.id: column for column in changed}
        if all(by_id.get(column.id, column) is column for column in self.columns):
            return self
        return replace(self, columns=tuple(by_id.get(column.id, column) for column in self.columns))

    def with_settings(self, settings: dict[str, Any]) -> "Table":
        """A design that stays the same is not read anew: with many rules, that would delay each answer in Diagnose."""
        changed = replace(self, settings=settings)
        if "design" in vars(self) and settings.get(DESIGN) is self.settings.get(DESIGN):
            vars(changed)["design"] = self.design
        return changed

    def take(self, rows: np.ndarray) -> "Table":
        """These rows in this order; -1 makes an empty row. That, and each repeat of a row, gets a new id."""
        rows = np.asarray(rows, np.intp)
        places, first = np.arange(len(rows)), np.full(len(self) + 1, len(rows))
        np.minimum.at(first, rows, places)
        row_ids, new = np.append(self.row_ids, -1)[rows], np.flatnonzero((rows < 0) | (first[rows] != places))
        row_ids[new] = self.next_id + np.arange(len(new))
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, row_ids=row_ids, next_id=self.next_id + len(new))
