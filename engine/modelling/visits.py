"""The rows of each patient, in the order of time."""

import numpy as np

from engine.arrays import looked_up
from engine.modelling.timeline import with_middle_times
from engine.modelling.variable import Variable
from engine.table import Column, Table

NEAREST = 3  # known visits read on each side of a row


class Visits:
    """Without a time column, a patient's rows count as evenly spaced, in table order."""

    def __init__(self, table: Table, earlier_only: bool = False) -> None:
        self.earlier_only, self._sources = earlier_only, _sources(table)
        patients, time = table.patients(), table.find(table.design.time)
        times = _ranks(patients) if time is None else _times(time, patients)
        if earlier_only:  # an undated visit may be the first, and may be the last
            patients = np.where(np.isnan(times), len(table) + np.arange(len(table)), patients)
        self.patients, self.times = patients, times
        self._placed = with_middle_times(patients, times)
        self.order = np.lexsort((self._placed, patients))
        self._places = np.empty(len(table), np.intp)
        self._places[self.order] = np.arange(len(table))

    def hold_for(self, table: Table) -> bool:
        return all(then is now for then, now in zip(self._sources, _sources(table), strict=True))

    def with_other_visits(self, rows: np.ndarray) -> np.ndarray:
        """All rows of these rows' patients, by patient and time."""
        return self.order[np.isin(self.patients[self.order], self.patients[rows], kind="table")]

    def known_places(self, known: np.ndarray) -> np.ndarray:
        """What `others` needs of a column, from the mask of its known cells."""
        return np.flatnonzero(known[self.order]).astype(np.int32)

    def others(self, known_places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each row, the same patient's nearest known rows: before and after in turn, -1 where there is none."""
        own, padded = self._places[rows].astype(np.int32), np.append(known_places, -1)
        before, after = np.searchsorted(known_places, own) - 1, np.searchsorted(known_places, own, "right")
        places = np.column_stack([side for step in range(NEAREST) for side in (before - step, after + step)])
        places = padded[places.clip(-1, len(known_places))]
        found = self.order[places]
        usable = (places >= 0) & (self.patients[found] == self.patients[rows, None])
        usable[:, 1::2] &= not self.earlier_only
        return np.where(usable, found, -1)

    def count_witnesses(self, marked: np.ndarray) -> np.ndarray:
        """For each row, how many of the other visits that it may read are `marked`."""
        if not self.earlier_only:
            return np.bincount(self.patients, marked)[self.patients] - marked
        patients, before = self.patients[self.order], np.cumsum(marked[self.order]) - marked[self.order]
        return (before - before[np.searchsorted(patients, patients)])[self._places]

    def steps(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """In visits, from each row to its `others`."""
        return abs(self._places[others] - self._places[rows, None])

    def distances(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """In time, from each row to its `others`."""
        return abs(self._placed[others] - self._placed[rows, None])


def _sources(table: Table) -> list[object]:
    design = table.design
    centre = design.centre if design.numbered_by_centre else None
    return [table.row_ids, *(table.find(column_id) for column_id in (design.patient, design.time, centre))]


def _ranks(patients: np.ndarray) -> np.ndarray:
    order, ranks = np.argsort(patients, kind="stable"), np.empty(len(patients))
    ranks[order] = np.arange(len(order)) - np.searchsorted(patients[order], patients[order])
    return ranks


def _times(time: Column, patients: np.ndarray) -> np.ndarray:
    """A date counts from the patient's first. A number, such as the week or the age, has an origin of its own."""
    if time.is_date:
        first = np.full(len(patients), np.nan)
        np.fmin.at(first, patients, time.values)
        return time.values - first[patients]
    numbers = Variable.of(time).level_numbers
    return time.values if numbers is None else looked_up(numbers, time.values)
