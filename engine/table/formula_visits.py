"""Which row holds a patient's previous, first and last value, and the time between them."""

import re
from dataclasses import dataclass

import numpy as np

from engine.table.column import Column
from engine.table.names import words_in
from engine.table.spec import State
from engine.table.table import Table

DAYS_IN = {"d": 1.0, "w": 7.0, "m": 30.4375, "y": 365.25}  # by a unit's first letter
TIME_UNIT = r"d|days?|w|wks?|weeks?|m|mos?|mths?|months?|y|yrs?|years?"


def days_in_unit(column: Column) -> float | None:
    """Of a column of times, by its unit or its name."""
    if column.is_date:
        return 1.0
    found = re.search(rf"\b(?:{TIME_UNIT})\b", words_in(f"{column.spec.unit} {column.name}"))
    return DAYS_IN[found[0][0]] if found else None


@dataclass(frozen=True, eq=False)
class VisitOrder:
    patients: np.ndarray
    order: np.ndarray  # the dated rows by patient and time; rows of one time in table order
    time: Column

    @classmethod
    def of(cls, table: Table) -> "VisitOrder | None":
        if table.design.patient is None or (time := table.find(table.design.time)) is None:
            return None
        patients, times = table.patients(), time.values
        order = np.lexsort((times, patients))
        return cls(patients, order[~np.isnan(times[order])], time)

    def rows(self, function: str, column: Column) -> np.ndarray:
        """For each row, the one that this function reads, or -1. Visits without a value are passed over."""
        states = column.states[self.order]
        places = np.flatnonzero((states != State.GAP.value) & (states != State.NOT_APPLICABLE.value))
        having = np.append(self.order[places], -1)
        owners = self.patients[having[:-1]]
        if function == "previous":
            found = np.full(len(column), -1)
            found[self.order] = having[np.searchsorted(places, np.arange(len(self.order))) - 1]
        elif function == "first":
            found = having[np.searchsorted(owners, self.patients)]
        else:
            found = having[np.searchsorted(owners, self.patients, "right") - 1]
        return np.where(self.patients[found] == self.patients, found, -1)

    def since_first(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """For each row, the patient's first with a value, or else itself; and the years since, NaN where unknown."""
        first, own, time = self.rows("first", column), np.arange(len(column)), self.time
        times = time.values if time.is_date else np.where(time.known, time.texts.numbers[time.codes], np.nan)
        first = np.where(first < 0, own, first)
        years = (times - times[first]) * (days_in_unit(time) or np.nan) / DAYS_IN["y"]
        return first, np.where(first == own, 0.0, years)
