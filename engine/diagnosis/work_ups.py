"""Patients who are being worked up. They are kept with the table, but are no past cases until they are confirmed."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Self

import numpy as np

from engine.clinical.findings.bedside import in_unit_of
from engine.clinical.findings.dictionary import unit_of
from engine.clinical.units.spelling import parse_quantity
from engine.diagnosis.patients import add_patient, answers_in_row
from engine.table import Column, Table
from engine.table.edits import set_cells
from engine.table.serialization import from_json, to_json
from engine.table.settings import StoredSettings
from engine.table.table import WORK_UPS

_NEW_SITTING_AFTER = timedelta(hours=1)


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def spell_time(time: str) -> str:
    return f"{datetime.fromisoformat(time):%Y-%m-%d %H:%M}"


@dataclass(frozen=True)
class WorkUpEntry:
    column: int  # its id
    finding: str  # the column's name at the time
    text: str  # as typed; empty where an answer was withdrawn
    time: str
    sitting: int = 0  # rises each time the patient is taken up again
    confirmed: bool = False  # the user stands by a value that was queried
    unit: str = ""  # these two of the column at the time, so that converting it later cannot change the meaning
    conversions: int = 0

    def text_for(self, column: Column) -> str:
        """With its unit written out, if the column has been converted since."""
        if not self.text or len(column.spec.conversions) == self.conversions:
            return self.text
        has_unit = parse_quantity(self.text, column.spec.notation)
        return self.text if has_unit else f"{self.text} {self.unit or '(unit unknown)'}"


@dataclass(frozen=True)
class WorkUp:
    number: int = 0  # 0 until it is kept
    name: str = ""
    opened: str = ""
    entries: tuple[WorkUpEntry, ...] = ()  # the oldest first; the last of a column holds
    unobtainable: tuple[int, ...] = ()  # ids of columns not to ask for
    row_id: int | None = None  # of a patient who is in the table, whose cells the entries then amend
    diagnosis: str = ""  # once it is confirmed, which closes the case

    @property
    def latest(self) -> tuple[WorkUpEntry, ...]:
        """The entries of the last sitting, if there was an earlier one; else the last entry."""
        last = tuple(each for each in self.entries if each.sitting == self.entries[-1].sitting)
        return last if last and last[0].sitting else last[-1:]

    @property
    def before_latest(self) -> "WorkUp":
        return replace(self, entries=self.entries[: len(self.entries) - len(self.latest)])

    @property
    def confirmed(self) -> set[int]:
        return {column for column, entry in self.current.items() if entry.confirmed}

    @property
    def current(self) -> dict[int, WorkUpEntry]:
        return {entry.column: entry for entry in self.entries}

    def row(self, table: Table) -> int | None:
        rows = [] if self.row_id is None else np.flatnonzero(table.row_ids == self.row_id).tolist()
        return rows[0] if rows else None

    def title(self, table: Table) -> str:
        if self.name:
            return self.name
        if (row := self.row(table)) is not None:
            return table.patient(row)
        return f"Work-up {self.number}" if self.number else "New patient"

    def answers(self, table: Table) -> dict[int, str]:
        """The texts by column id: the row's, then the entries in the order of their first coming."""
        found = {} if (row := self.row(table)) is None else answers_in_row(table, row)
        for entry in self.current.values():
            if (column := table.find(entry.column)) is not None:
                found[column.id] = entry.text_for(column)
        return {column_id: text for column_id, text in found.items() if text}

    def with_answer(self, column: Column, text: str, time: str, is_resumed: bool = False) -> "WorkUp":
        """A correction within one sitting replaces the entry. Those of earlier sittings stay."""
        sitting = 0
        if self.entries:
            pause = datetime.fromisoformat(time) - datetime.fromisoformat(self.entries[-1].time)
            sitting = self.entries[-1].sitting + (is_resumed or pause > _NEW_SITTING_AFTER)
        unit = (unit_of(column) or "") if column.is_number else ""
        entry = WorkUpEntry(
            column.id, column.name, text.strip(), time, sitting, False, unit, len(column.spec.conversions)
        )
        kept = (each for each in self.entries if (each.column, each.sitting) != (column.id, sitting))
        return replace(self, entries=(*kept, entry))

    def with_confirmed(self, column_id: int) -> "WorkUp":
        last = self.current[column_id]
        return replace(self, entries=tuple(replace(e, confirmed=True) if e is last else e for e in self.entries))


_read: dict[int, tuple[dict[str, Any], WorkUp]] = {}  # the latest table's, by the identity of their stored form


@dataclass(frozen=True)
class WorkUps(StoredSettings):
    KEY = WORK_UPS

    cases: tuple[WorkUp, ...] = ()
    count: int = 0  # of all there have been, so that a discarded one's number does not return

    @classmethod
    def of(cls, table: Table) -> Self:
        """An answer changes one work-up of many, so the others are not read again."""
        stored, earlier = table.settings.get(cls.KEY, {}), dict(_read)
        read = [earlier.get(id(each)) or (each, from_json(WorkUp, each)) for each in stored.get("cases", ())]
        _read.clear()
        _read.update((id(pair[0]), pair) for pair in read)
        return cls(tuple(work_up for _, work_up in read), stored.get("count", 0))

    def stored_in(self, table: Table) -> Table:
        """Nor are they written again."""
        former, stored = self.of(table), table.settings.get(self.KEY, {})
        if self == former:
            return table
        written = dict(zip(map(id, former.cases), stored.get("cases", ()), strict=True))
        cases = [written.get(id(each)) or to_json(each) for each in self.cases]
        return table.with_settings({**table.settings, self.KEY: stored | {"cases": cases, "count": self.count}})

    def find(self, number: int) -> WorkUp | None:
        return next((each for each in self.cases if each.number == number), None)

    @property
    def open(self) -> list[WorkUp]:
        return [each for each in self.cases if not each.diagnosis]

    def numbered(self, work_up: WorkUp) -> WorkUp:
        return work_up if work_up.number else replace(work_up, number=self.count + 1, opened=now())


def keep(table: Table, work_up: WorkUp) -> Table:
    stored = WorkUps.of(table)
    work_up = stored.numbered(work_up)
    cases = {each.number: each for each in (*stored.cases, work_up)}
    return WorkUps(tuple(cases.values()), max(stored.count, work_up.number)).stored_in(table)


def discard(table: Table, number: int) -> Table:
    stored = WorkUps.of(table)
    return replace(stored, cases=tuple(each for each in stored.cases if each.number != number)).stored_in(table)


def cells_of(table: Table, work_up: WorkUp) -> dict[int, str]:
    """What the entries would write into the patient's row."""
    pairs = ((table.find(entry.column), entry) for entry in work_up.current.values())
    return {c.id: in_unit_of(c, entry.text_for(c))[0] for c, entry in pairs if c is not None and not c.spec.formula}


def add_to_table(table: Table, work_up: WorkUp, identifier: str, diagnosis: str) -> Table:
    """The entries go into the patient's row, a new one if there is none. A diagnosis closes the work-up."""
    cells, row = cells_of(table, work_up), work_up.row(table)
    left = tuple(entry for entry in work_up.entries if entry.column not in cells)
    if diagnosis and table.diagnosis is not None:
        cells[table.diagnosis.id] = diagnosis
    if row is None:
        named = {table.identifier.id: identifier} if table.identifier is not None else {}
        table, row = add_patient(table, cells | named), len(table)
    else:
        for column_id, text in cells.items():
            table = set_cells(table, column_id, [row], [text])
    return keep(table, replace(work_up, entries=left, row_id=int(table.row_ids[row]), diagnosis=diagnosis))
