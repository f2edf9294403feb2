"""What each entry of the audit trail calls its patient: the name at that time, and what became of it."""

import numpy as np

from engine.arrays import factorize, joined
from engine.project.difference import Difference
from engine.project.packing import unpack_cells, unpack_ids
from engine.project.store import Project
from engine.table.listing import Coded


class PatientNames:
    """Follows the trail from its start: `enter` a change, `note` the rows of its entries, and `advance`.

    A row that had no identifier yet goes by the first that it got, and one that never had any by its number.
    """

    def __init__(self, project: Project) -> None:
        self._table = table = project.table
        self._identifier = table.identifier.id if table.identifier else None
        removed = [unpack_ids(step.removed) for step in project.trail]
        ever = np.unique(np.concatenate([table.row_ids, *removed]))
        self._names = np.full(int(ever.max(initial=-1)) + 1, "", object)  # by row id
        self._rows = np.zeros(len(self._names), int)
        is_first = np.ones(len(self._names), bool)
        for step in reversed(project.trail):  # an undone deletion adds a row that was there from the start
            is_first[unpack_ids(step.added)], is_first[unpack_ids(step.removed)] = False, True
        self._rows[ever[is_first[ever]]] = np.arange(np.count_nonzero(is_first[ever]))
        if table.identifier:
            self._names[table.row_ids] = table.identifier.texts.strings[table.identifier.codes]
        for step in reversed(project.trail):
            self._rename(step, "old")
        self._noted: list[np.ndarray] = []
        self._noted_rows: list[np.ndarray] = []

    def note(self, row_ids: np.ndarray) -> None:
        is_row = row_ids[0] >= 0
        self._noted.append(self._names[row_ids] if is_row else np.array([""], object))
        self._noted_rows.append(self._rows[row_ids] if is_row else np.zeros(1, int))

    def enter(self, step: Difference) -> None:
        """Before a change's entries: the rows that it adds get their numbers."""
        if len(added := unpack_ids(step.added)):
            order = unpack_ids(step.row_ids)
            places = np.flatnonzero(np.isin(order, added))
            self._rows[order[places]] = places

    def advance(self, step: Difference) -> None:
        self._rename(step, "new")
        if step.row_ids:
            order = unpack_ids(step.row_ids)
            self._rows[order] = np.arange(len(order))

    def coded(self, row_ids: np.ndarray) -> Coded:
        """For all entries that were noted."""
        texts, codes = factorize(joined(self._noted, object).tolist(), "")
        former = np.where(codes > 0, codes, len(texts) + joined(self._noted_rows)).astype(np.int64)
        _, first, places = np.unique(former * (len(self._names) + 1) + row_ids, return_index=True, return_inverse=True)
        table = self._table
        centre = table.find(table.design.centre) if table.design.numbered_by_centre else None

        def name(row_id: int, row: int, code: int) -> str:
            if row_id < 0:
                return ""
            then = texts[code].strip() if code < len(texts) else f"row {code - len(texts) + 1}"
            if row < 0:
                return f"{then} (deleted)"
            named = then if then == table.patient(row) else f"{then} (now {table.patient(row)})"
            return f"{named}, {centre.text(row).strip()}" if centre and centre.known[row] else named

        ids = row_ids[first]
        names, name_codes = factorize(map(name, ids.tolist(), table.rows_of(ids).tolist(), former[first].tolist()), "")
        return names, name_codes[places]

    def _rename(self, step: Difference, side: str) -> None:
        for part in (part for part in step.columns if part.id == self._identifier):
            ids = unpack_ids(part.row_ids)
            cells = unpack_cells(getattr(part, side), len(ids))
            named = cells.codes > 0
            self._names[ids[named]] = cells.strings[cells.codes[named]]
