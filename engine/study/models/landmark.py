"""Follow-up from a landmark: a patient had to live to the cohort's visit, so the time before it is no time at risk."""

import numpy as np

from engine.clinical.design.follow_up import follow_up_values
from engine.clinical.design.patients import first_rows
from engine.clinical.rules.cells import as_numbers
from engine.errors import LacunaError
from engine.study.cohort import Cohort, Visit, target_times
from engine.table import Table
from engine.table.design import FollowUp
from engine.table.formula_visits import days_in_unit


def landmarks(cohort: Cohort, follow_up: FollowUp | None) -> np.ndarray | None:
    """For each of the cohort's rows, the time of follow-up from which it is at risk. None if all are from the start.

    That is the later of the visit and its target: an earlier visit is the nearest only once no other has come.
    """
    source, settings = cohort.source, cohort.settings
    if follow_up is None or not cohort.has_visits or settings.visit in (Visit.ALL, Visit.FIRST):
        return None
    if settings.visit == Visit.LAST:
        raise LacunaError("Follow-up counts from the start, which the last visit cannot foretell. Use the first visit.")
    time, duration = source.find(source.design.time), source.column(follow_up.times[0])
    assert time is not None
    moments = np.maximum(time.values_at(cohort.rows), target_times(source, settings, cohort.rows, source.patients()))
    visit_unit, unit = days_in_unit(time), days_in_unit(duration)
    are_numbers = not time.is_date and (time.is_number or settings.target_column is None)
    if time.is_date and follow_up.start is not None:
        since = moments - cohort.table.column(follow_up.start).values
    elif are_numbers and visit_unit and unit:
        since = as_numbers(time, moments) * visit_unit / unit
        if np.isnan(since).any():
            raise _no_common_clock(cohort, time.name, duration.name)
    elif np.isin(cohort.rows, first_rows(source)).all():
        return None
    else:
        raise _no_common_clock(cohort, time.name, duration.name)
    return np.nan_to_num(since).clip(0) if np.any(since > 0) else None


def at_risk_only(table: Table, follow_up: FollowUp, since: np.ndarray) -> tuple[Table, np.ndarray]:
    """The table without the follow-up that ended by its landmark, so that no imputation learns from it; those rows."""
    ended = (since > 0) & (follow_up_values(table, follow_up)[0] <= since)
    emptied = (table.column(key).with_cells(np.flatnonzero(ended), [""]) for key in follow_up.times)
    return table.with_columns(*emptied), ended


def _no_common_clock(cohort: Cohort, time: str, duration: str) -> LacunaError:
    return LacunaError(
        f"Follow-up must count from {cohort.visit_words}, but “{time}” does not tell how far into “{duration}” that "
        "visit lies. Use the first visit, give both columns a unit of time, or state the follow-up by its dates."
    )
