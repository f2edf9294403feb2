"""Which rows are one patient, what orders their visits, and which columns stay the same over them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import few_levels
from engine.table import Column, Role, Table
from engine.table.names import Hint, words_in

_MOST_ROWS = 4000  # that are looked at, as whole patients
_REPEATS = 0.95  # an identifier repeats if it has fewer values than this share of its cells
_FEWEST_PATIENTS = 8  # for a column that no name marks as an identifier
_BEYOND_CHANCE = 4.0  # exceptions that chance would have made, so that none is unlikely: e⁻⁴
_SLIPS = 0.03  # of the patients may differ in a fixed column
_MOST_KINDS = 8  # of a patient's rows
_DISTINCT_TIMES = 0.8  # of a patient's visits; two results may share a day


@dataclass(frozen=True, eq=False)
class PatientSample:
    """Some whole patients, as one column would group the rows."""

    rows: np.ndarray  # by patient
    patients: np.ndarray  # rising, from 0

    @classmethod
    def of(cls, table: Table) -> "PatientSample":
        return cls.by(table.patients(), ~table.empty_rows())

    @classmethod
    def by(cls, keys: np.ndarray, known: np.ndarray) -> "PatientSample":
        rows = np.flatnonzero(known & (keys % (len(keys) // _MOST_ROWS + 1) == 0))
        rows = rows[np.argsort(keys[rows], kind="stable")]
        return cls(rows, np.unique(keys[rows], return_inverse=True)[1])

    @cached_property
    def count(self) -> int:
        return int(self.patients.max(initial=-1)) + 1

    def tally(self, column: Column) -> tuple[np.ndarray, np.ndarray, float]:
        """Each patient's number of known cells and of distinct values, and the chance that any two cells agree."""
        values = column.values_at(self.rows)
        known = ~np.isnan(values)
        _, places, counts = np.unique(values[known], return_inverse=True, return_counts=True)
        owners = np.unique(self.patients[known] * len(values) + places) // max(len(values), 1)
        agreement = float(((counts / max(counts.sum(), 1)) ** 2).sum())
        cells, distinct = (np.bincount(of, minlength=self.count) for of in (self.patients[known], owners))
        return cells, distinct, agreement

    def is_constant(self, column: Column) -> bool:
        cells, distinct, agreement = self.tally(column)
        compared = cells[cells > 1]
        by_chance = (1 - agreement ** np.log2(compared)).sum()  # cautious: visits resemble each other anyway
        if DesignHint.FIXED.fits(column.name) and len(compared):
            by_chance = max(by_chance, _BEYOND_CHANCE)
        slips = np.count_nonzero(distinct > 1)
        return bool(by_chance >= _BEYOND_CHANCE and slips <= _SLIPS * min(by_chance, len(compared)))

    def is_written_once(self, column: Column, time: Column | None) -> bool:
        """Whether most patients have it at their first visit, and nobody at another."""
        order = np.lexsort((time.values_at(self.rows) if time else self.rows, self.patients))
        known, is_first = ~np.isnan(column.values_at(self.rows[order])), np.diff(self.patients, prepend=-1) > 0
        firsts = known[is_first][np.bincount(self.patients) > 1]
        return bool(len(firsts) >= 4 and firsts.mean() >= 0.7 and not known[~is_first].any())

    def tells_visits_apart(self, column: Column) -> bool:
        """Whether it differs between a patient's visits, and is a time by its kind, its name or its regularity."""
        cells, distinct, agreement = self.tally(column)
        later = (cells[cells > 0] - 1).sum()
        repeats = (cells - distinct).sum()
        if cells.sum() < 0.7 * len(self.rows) or not later or repeats > (1 - _DISTINCT_TIMES) * later:
            return False
        if column.is_date or DesignHint.VISIT.fits(column.name):
            return True
        by_chance = agreement * (cells * (cells - 1) / 2).sum()
        return bool(column.is_number and not repeats and by_chance >= max(2 * _BEYOND_CHANCE, 0.3 * later))

    def are_alike(self, column: Column) -> bool:
        """Whether a patient's values agree far beyond chance: an intraclass correlation above a half."""
        values = column.values_at(self.rows)
        pairs = np.flatnonzero((np.diff(self.patients) == 0) & ~np.isnan(np.diff(values)))
        if not column.is_number or len(pairs) < 20:
            return False
        return bool(np.mean(np.diff(values)[pairs] ** 2) < np.nanvar(values))


def find_patient(table: Table) -> Column | None:
    """The identifier that repeats, if its name or the other columns bear that out; else the first."""
    identifiers = table.with_role(Role.IDENTIFIER)
    repeating = sorted(filter(_repeats, identifiers), key=lambda column: -len(column.texts))
    named = [column for column in repeating if Hint.PATIENT.fits(column.name) or Hint.FULL_NAME.fits(column.name)]
    own = [c for c in identifiers if Hint.PATIENT.fits(c.name) and not DesignHint.RECORD.fits(c.name)]
    for column in (*named, *repeating):
        if own and column not in own and DesignHint.RECORD.fits(column.name):
            if _evidence(table, column)[0]:  # else it may be the case that a control was matched to
                return column
        elif column in named or len(identifiers) == 1 or any(_evidence(table, column)):
            return column
    if own:
        return own[0]
    unnamed = (column for column in table.columns if _could_number_patients(column) and _is_borne_out(table, column))
    return next(unnamed, next(iter(identifiers), None))


def find_time(table: Table, sample: PatientSample) -> Column | None:
    """A date goes before a number, and a name that speaks of visits before another."""
    candidates = [column for column in table.columns if _could_be_time(column) and sample.tells_visits_apart(column)]
    candidates = [column for column in candidates if not _times_an_event(table, column, sample)]
    return min(
        candidates, key=lambda c: (not c.is_date, not DesignHint.VISIT.fits(c.name), -len(c.texts)), default=None
    )


def find_fixed(table: Table, sample: PatientSample) -> list[Column]:
    time = table.find(table.design.time)
    columns = (column for column in table.columns if column.spec.role.is_studied or column.is_date)
    return [column for column in columns if sample.is_constant(column) or sample.is_written_once(column, time)]


def first_rows(table: Table, column: Column | None = None) -> np.ndarray:
    """Each patient's first visit; for a column, the first at which it is known. In the order of `table.patients`."""
    rows, time = np.flatnonzero(~table.empty_rows()), table.find(table.design.time)
    patients = table.patients()[rows]
    unknown = ~column.known[rows] if column else np.zeros(len(rows), bool)
    order = np.lexsort((time.values_at(rows) if time else rows, unknown, patients))
    return rows[order[np.diff(patients[order], prepend=-1) > 0]]


class PatientRows:
    """The one row that stands for each patient in a summary: the first visit, or where a fixed value is written."""

    def __init__(self, table: Table) -> None:
        self._table, self.first = table, first_rows(table)
        self.has_visits = bool(len(self.first) < np.count_nonzero(~table.empty_rows()))

    def changes(self, column: Column) -> bool:
        """Whether the first visit stands for others that may differ."""
        return self.has_visits and column.id not in self._table.design.fixed

    def of(self, column: Column) -> np.ndarray:
        is_for_all_visits = not self.changes(column) or column is self._table.diagnosis
        return first_rows(self._table, column) if self.has_visits and is_for_all_visits else self.first


def names_rows(table: Table, column: Column) -> bool:
    """Whether it has a few values, and hardly a patient has one of them twice, as with endpoints or eyes."""
    if table.design.patient is None or not few_levels(column, _MOST_KINDS):
        return False
    cells, distinct, agreement = PatientSample.of(table).tally(column)
    several = np.count_nonzero(cells > 1)
    return bool(several * agreement >= 2 * _BEYOND_CHANCE and np.count_nonzero(distinct < cells) <= _SLIPS * several)


def find_endpoints(table: Table) -> Column | None:
    """Where a patient's rows differ in their follow-up, the finding that tells which row is which."""
    return next((c for c in table.findings if c.id != table.design.time and names_rows(table, c)), None)


def has_repeats(identifier: Column) -> bool:
    return _distinct(identifier) < int(identifier.known.sum())


def is_numbered_by_centre(patient: Column, centre: Column) -> bool:
    """Whether most patient numbers occur in several centres, and each centre's run on with hardly a hole."""
    sample = PatientSample.by(_keys(patient), patient.known & centre.known)
    if not sample.count or np.mean(sample.tally(centre)[1] > 1) <= 0.5:
        return False
    numbers, centres = patient.texts.numbers[patient.codes], centre.codes
    own = [np.unique(numbers[centres == code]) for code in np.unique(centres[sample.rows])[:20]]
    return bool(np.mean([len(some) / (np.ptp(some) + 1) for some in own]) > 0.9)


def _keys(column: Column) -> np.ndarray:
    return column.texts.spelling_ranks[column.codes] if len(column.texts) <= _MOST_ROWS else column.codes


def _distinct(column: Column) -> int:
    return int(np.count_nonzero(np.bincount(_keys(column)[column.known])))


def _repeats(column: Column) -> bool:
    return _distinct(column) < _REPEATS * int(column.known.sum())


def _could_be_time(column: Column) -> bool:
    if column.is_date:
        return True
    is_open = column.spec.role == Role.FINDING or (column.spec.role.has_scale and not column.spec.role_stated)
    return is_open and column.spec.role != Role.DIAGNOSIS and not column.spec.formula


def _times_an_event(table: Table, column: Column, sample: PatientSample) -> bool:
    """A bare "time" beside a status, whose values the patients do not share as they would times of visits."""
    if words_in(column.name) != "time" or column.is_date or not any(map(DesignHint.STATUS.fits, table.names)):
        return False
    values = column.values_at(sample.rows)
    return bool(np.unique(values, return_counts=True)[1].max() < sample.count / 2)


def _could_number_patients(column: Column) -> bool:
    """Complete, and holding codes or a run of whole numbers, each several times."""
    spec, texts = column.spec, column.texts
    if spec.role_stated or spec.role not in (Role.FINDING, Role.TEXT) or spec.unit or DesignHint.CENTRE.fits(spec.name):
        return False
    if not max(_FEWEST_PATIENTS, len(column) / 200) < len(texts) <= 0.7 * len(column) or column.gap_count:
        return False
    if Hint.COUNT.fits(spec.name) or DesignHint.VISIT.fits(spec.name):
        return False
    if not column.is_number:
        return True
    is_in_runs = np.count_nonzero(np.diff(column.codes)) < len(texts)
    span = np.fmax.reduce(texts.numbers) - np.fmin.reduce(texts.numbers)
    return column.decimals == 0 and bool(is_in_runs or span < len(texts))


def _evidence(table: Table, column: Column) -> tuple[bool, int, int]:
    """Grouped by this column: whether the rows have a time, and how many columns are fixed, and alike, within it."""
    sample = PatientSample.by(_keys(column), column.known)
    others = [other for other in table.findings[:60] if other is not column]
    has_time = any(sample.tells_visits_apart(c) for c in table.columns[:60] if c is not column and _could_be_time(c))
    return has_time, sum(map(sample.is_constant, others)), sum(map(sample.are_alike, others))


def _is_borne_out(table: Table, column: Column) -> bool:
    """One column that is fixed within it may merely be derived from it, as an age group is."""
    has_time, fixed, alike = _evidence(table, column)
    is_in_runs = np.count_nonzero(np.diff(column.codes)) < len(column.texts)
    return (has_time and bool(fixed or alike or is_in_runs)) or bool(fixed >= 3 and is_in_runs)
