"""The cohort: who is in the study, by which visit, and who was left out on the way."""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from engine.clinical.design.follow_up import follow_up_values
from engine.clinical.design.patients import first_rows, names_rows
from engine.errors import LacunaError
from engine.study.criteria import Criterion, spell_limit
from engine.table import Column, Table
from engine.table.design import FollowUp
from engine.table.settings import StoredSettings
from engine.words import counted


class Visit(StrEnum):
    ALL = "all"
    FIRST = "first"
    LAST = "last"
    NEAREST = "nearest"


@dataclass(frozen=True)
class CohortSettings(StoredSettings):
    KEY = "cohort"

    criteria: tuple[Criterion, ...] = ()
    visit: Visit = Visit.ALL
    target: float | None = None  # the date or number to be nearest to, as in the column of the visits' times
    target_column: int | None = None  # or each patient's own, such as the date of an operation
    within: float | None = None  # the farthest that the nearest visit may be


class WhyExcluded(StrEnum):
    UNMET = "unmet"
    UNKNOWN = "unknown"  # the criterion's value was not recorded
    NO_VISIT = "no_visit"


@dataclass(frozen=True)
class Exclusion:
    reason: WhyExcluded
    patients: int
    criterion: Criterion | None = None


@dataclass(frozen=True, eq=False)
class Cohort:
    source: Table
    settings: CohortSettings
    table: Table
    rows: np.ndarray  # of the source, rising
    screened: int  # patients
    screened_visits: int
    exclusions: tuple[Exclusion, ...]  # in the order applied; a patient is in the first that leaves them out

    @property
    def patients(self) -> int:
        return self.screened - sum(step.patients for step in self.exclusions)

    @property
    def is_stated(self) -> bool:
        return self.settings != CohortSettings()

    @property
    def has_visits(self) -> bool:
        return self.screened_visits > self.screened

    @property
    def visit_words(self) -> str:
        """Which visit stands for a patient, to follow "at" or "by"; empty where nobody has several."""
        settings, time = self.settings, self.source.find(self.source.design.time)
        if not self.has_visits:
            return ""
        if time is None and any(chooses_rows(self.source, criterion) for criterion in settings.criteria):
            return "the chosen row"
        if settings.visit != Visit.NEAREST or time is None:
            return "the last visit" if settings.visit == Visit.LAST else "the first visit"
        if own := self.source.find(settings.target_column):
            return f"the visit nearest to {own.name}"
        return f"the visit nearest to {'' if time.is_date else time.name + ' '}{spell_limit(time, settings.target)}"

    @property
    def summary(self) -> str:
        who = f"All {self.screened:,} patients are"
        if self.patients < self.screened or self.screened == 1:
            who = f"{self.patients:,} of {counted(self.screened, 'patient')} {'is' if self.patients == 1 else 'are'}"
        if not self.has_visits or not self.patients:
            return f"{who} in the study."
        if self.settings.visit == Visit.ALL:
            return f"{who} in the study, with {counted(len(self.rows), 'visit')}."
        return f"{who} in the study, each by {self.visit_words}."


def cohort_table(table: Table) -> Table:
    """The rows of the cohort that is stored in the table, with their ids; the table itself if none is stated."""
    return table if CohortSettings.of(table) == CohortSettings() else require_patients(cohort_of(table)).table


def require_patients(cohort: Cohort) -> Cohort:
    if not cohort.patients:
        raise LacunaError(
            "No patient meets the conditions of the cohort." if cohort.screened else "The table is empty."
        )
    return cohort


def chooses_rows(table: Table, criterion: Criterion) -> bool:
    """Among each patient's own, by their time or by what names them, such as the endpoint."""
    return criterion.column == table.design.time or names_rows(table, criterion.column_in(table))


def unsteady_patients(table: Table, follow_up: FollowUp) -> int:
    """How many have rows that disagree on it."""
    rows = np.column_stack([table.patients(), *follow_up_values(table, follow_up)])
    patients = np.unique(rows[~np.isnan(rows[:, 1])], axis=0)[:, 0].astype(int)
    return int(np.count_nonzero(np.bincount(patients) > 1))


def endpoint_advice(endpoints: Column) -> str:
    """For the window: it names a column, so no document holds it."""
    return f"Which endpoint do you mean? Choose it under Study › Cohort, with a condition on “{endpoints.name}”."


def cohort_of(table: Table) -> Cohort:
    """Some criteria choose visits (`chooses_rows`). Each other one is judged at the one visit that stands for the
    patient, the first if all are kept, so that what happened later cannot decide who entered."""
    settings, patients = CohortSettings.of(table), table.patients()
    rows = everyone = np.flatnonzero(~table.empty_rows())
    exclusions: list[Exclusion] = []

    def head_count(some: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(patients[some])))

    screened = head_count(rows)
    time = table.find(table.design.time) if screened < len(rows) else None
    if settings.visit == Visit.NEAREST and screened < len(rows) and time is None:
        raise LacunaError("The nearest visit needs a column with each visit's date or number, and none is known.")
    of_visits = [
        criterion for criterion in settings.criteria if screened < len(rows) and chooses_rows(table, criterion)
    ]
    for criterion in of_visits:
        before, rows = rows, rows[criterion.judge(table, rows)[0]]
        exclusions.append(Exclusion(WhyExcluded.UNMET, head_count(before) - head_count(rows), criterion))
    chosen = _chosen_rows(table, settings, rows, patients, time)
    if lost := head_count(rows) - len(chosen):
        exclusions.append(Exclusion(WhyExcluded.NO_VISIT, lost))
    for criterion in (criterion for criterion in settings.criteria if criterion not in of_visits):
        meets, unknown = criterion.judge(table, _rows_for(table, criterion.column_in(table), chosen, patients))
        exclusions.append(Exclusion(WhyExcluded.UNMET, int(np.sum(~meets & ~unknown)), criterion))
        if unknown.any():
            exclusions.append(Exclusion(WhyExcluded.UNKNOWN, int(unknown.sum()), criterion))
        chosen = chosen[meets]
    if settings.visit == Visit.ALL:
        rows = rows[np.isin(patients[rows], patients[chosen])]
        kept = table if len(rows) == len(everyone) else table.take(rows)
    else:
        rows = chosen
        kept = table.take(rows)
    if kept is not table and screened < len(everyone):
        kept = kept.with_columns(*_with_fixed_values(table, rows, chosen, patients))
    return Cohort(table, settings, kept, rows, screened, len(everyone), tuple(exclusions))


def one_row_each(cohort: Cohort) -> Table:
    """The cohort's table; where it keeps all visits, only each patient's first."""
    if cohort.settings.visit != Visit.ALL or (not cohort.has_visits and len(cohort.table) == cohort.patients):
        return cohort.table
    return cohort_of(replace(cohort.settings, visit=Visit.FIRST).stored_in(cohort.source)).table


def _chosen_rows(
    table: Table, settings: CohortSettings, rows: np.ndarray, patients: np.ndarray, time: Column | None
) -> np.ndarray:
    """One row for each patient, rising. A visit without a time is taken only for want of another, never as nearest."""
    times = time.values_at(rows) if time else rows.astype(float)
    if settings.visit == Visit.LAST:
        rows, times = rows[::-1], times[::-1]
    keys = -times if settings.visit == Visit.LAST else times
    if settings.visit == Visit.NEAREST and time:
        keys = np.abs(times - target_times(table, settings, rows, patients))
        near = keys <= (np.inf if settings.within is None else settings.within)
        rows, times, keys = rows[near], times[near], keys[near]
    order = np.lexsort((times, keys, patients[rows]))  # of two equally near, the earlier
    return np.sort(rows[order[np.diff(patients[rows[order]], prepend=-1) > 0]])


def target_times(table: Table, settings: CohortSettings, rows: np.ndarray, patients: np.ndarray) -> np.ndarray | float:
    if column := table.find(settings.target_column):
        return column.values_at(_first_known(table, column, patients)[patients[rows]])
    if settings.target is None:
        raise LacunaError("Say which date or number the visit should be nearest to.")
    return settings.target


def _first_known(table: Table, column: Column, patients: np.ndarray) -> np.ndarray:
    """By patient, the first row at which the column is known, or else the first."""
    found, rows = np.zeros(patients.max(initial=-1) + 1, np.intp), first_rows(table, column)
    found[patients[rows]] = rows
    return found


def _rows_for(table: Table, column: Column, rows: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Where the value of each of these rows stands: what never changes may be written at another visit only."""
    if (column.id not in table.design.fixed and column is not table.diagnosis) or column.known[rows].all():
        return rows
    elsewhere = _first_known(table, column, patients)[patients[rows]]
    return np.where(~column.known[rows] & column.known[elsewhere], elsewhere, rows)


def _with_fixed_values(table: Table, rows: np.ndarray, chosen: np.ndarray, patients: np.ndarray) -> list[Column]:
    """The columns at `rows` in which a chosen visit lacks a fixed value that another visit has."""
    columns, places = [], np.searchsorted(rows, chosen)
    for column in table.columns:
        if (own := _rows_for(table, column, chosen, patients)) is not chosen:
            sources = rows.copy()
            sources[places] = own
            columns.append(column.take(sources))
    return columns
