"""What a patient's other visits bring to the draws."""

from functools import cached_property
from itertools import cycle

import numpy as np

from engine.arrays import known_of
from engine.modelling import Indicators, Variable
from engine.modelling.course import LONGEST_LEARNT, Course, Trend
from engine.modelling.timeline import Timeline
from engine.modelling.visits import Visits
from engine.table import Table

FEWEST_CELLS = 10
_FEWEST_VALUES = 6  # of a number that follows a course
_FLOOR = 0.25  # of the values, at one end of the scale, are too many for a normal course
_DROPOUT = 0.7  # of the gaps have no later value
_CLOCK = 0.95  # the correlation with time, within patients
_MOST_LEVELS = 20
_MOST_TIME_TERMS = 5
_FADING = 0.6  # of a neighbour's pull, with each visit between
_MOST_TURNS = 8  # a patient's further gaps begin again with the first
_RESAMPLED_FITS = 5  # later draws take these in turn
_FLAT = Trend(np.zeros(1), np.zeros(1))


class CourseSampler:
    """Joint draws of one variable's departures from its regression, given those at the patient's known visits."""

    def __init__(self, visits: Visits, wanted: np.ndarray) -> None:
        self._visits, self._rows = visits, np.sort(visits.with_other_visits(wanted))
        self._places = np.searchsorted(self._rows, wanted)
        self._timeline = Timeline.of(visits.patients[self._rows], visits.times[self._rows], LONGEST_LEARNT)
        self._course: Course | None = None
        self._resampled: list[Course] = []
        self._turns, self._resamples = cycle(range(_RESAMPLED_FITS)), False

    def renew(self, resample: bool) -> None:
        """The next draw learns the covariance anew; from resampled patients, it carries its uncertainty."""
        self._resamples = resample
        self._course = self._resampled[next(self._turns)] if len(self._resampled) == _RESAMPLED_FITS else None

    def draw(self, errors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`errors`: rows, NaN where unknown. Result: wanted rows."""
        self._course = self._course or self._fit(errors, rng)
        return self._course.draw(self._timeline, errors[self._rows, None], rng)[self._places, 0]

    def candidates(self, errors: np.ndarray, present: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Equally likely errors, evenly spaced on the ellipse through the `present` ones and a new draw.

        As in elliptical slice sampling, one draw serves for all. Shape: `count` × wanted rows.
        """
        drawn, angles = self.draw(errors, rng), np.linspace(0, 2 * np.pi, count, endpoint=False)[:, None]
        assert self._course
        means = self._course.predict(self._timeline, errors[self._rows, None]).mean[self._places, 0]
        return means + (present - means) * np.cos(angles) + (drawn - means) * np.sin(angles)

    def _fit(self, errors: np.ndarray, rng: np.random.Generator) -> Course:
        rows = np.flatnonzero(~np.isnan(errors))
        patients = np.unique(self._visits.patients[rows], return_inverse=True)[1]
        if self._resamples:
            count = patients.max() + 1
            copies = np.bincount(rng.integers(count, size=count), minlength=count)[patients]
            copy, places = np.nonzero(np.arange(copies.max())[:, None] < copies)
            rows, patients = rows[places], patients[places] + count * copy
        fitted = Course.fit(patients, self._visits.times[rows], errors[rows, None], int(rng.integers(2**31)))
        course = Course((_FLAT,), fitted.parameters)  # the regression holds the trend
        self._resampled += [course] * self._resamples
        return course


class Neighbours:
    """One variable at a patient's other visits, as predictors.

    Where the gaps follow a patient's leaving, only earlier visits count.
    """

    def __init__(
        self, visits: Visits, variable: Variable, values: np.ndarray, wanted: np.ndarray, others: np.ndarray
    ) -> None:
        self._visits, self._is_dropout = visits, np.mean(others[wanted, 1] < 0) >= _DROPOUT
        self._levels = Indicators.commonest(known_of(values), _MOST_LEVELS).levels if variable.is_nominal else None
        self._known, self._wanted, self._recorded = ~np.isnan(values), wanted, others
        self._rows, self._means = np.arange(len(values)), [part.mean() for part in self._parts(known_of(values))]

    def predictors(self, values: np.ndarray, with_nearest: bool = True, turn: int | None = None) -> list[np.ndarray]:
        """For the value or each level: its mean at the other visits, and the pull of the nearest. NaN without any.

        For all rows from the recorded visits, or for the rows of one of the `turns`.
        """
        rows, others = (self._rows, self._recorded) if turn is None else self.turns[turn]
        nearest = others[:, : 1 if self._is_dropout else 2]
        others = others[:, ::2] if self._is_dropout else others
        counts = np.count_nonzero(others >= 0, axis=1)
        some = np.where(counts, 1, np.nan)
        found = [part.sum(1) * some / counts.clip(1) for part in self._centred(values, others)]
        if with_nearest or self._is_dropout:
            weights = 1 if self._is_dropout else _FADING ** self._visits.steps(rows, nearest)
            found += [(part * weights).sum(1) * some for part in self._centred(values, nearest)]
        return found

    def _centred(self, values: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
        return [
            np.where(others >= 0, part - mean, 0)
            for part, mean in zip(self._parts(values[others]), self._means, strict=True)
        ]

    def _parts(self, values: np.ndarray) -> list[np.ndarray]:
        return [values] if self._levels is None else [values == level for level in self._levels]

    @cached_property
    def turns(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each patient's second gap, then the third and so on: the rows, and their visits with a value by then."""
        ordered = self._visits.order[np.isin(self._visits.order, self._wanted, kind="table")]
        patients, known, turns = self._visits.patients[ordered], self._known.copy(), []
        ranks = (np.arange(len(ordered)) - np.searchsorted(patients, patients)) % _MOST_TURNS
        for rank in range(1, ranks.max() + 1):
            known[ordered[ranks == rank - 1]] = True
            rows = np.sort(ordered[ranks == rank])
            turns.append((rows, self._visits.others(self._visits.known_places(known), rows)))
        return turns


class OtherVisits:
    def __init__(self, table: Table) -> None:
        self._visits = Visits(table)

    def first_of(self, rows: np.ndarray) -> np.ndarray:
        """For each of these rising rows, the earliest among them of its patient."""
        ordered = self._visits.order[np.isin(self._visits.order, rows, kind="table")]
        owners = self._visits.patients[ordered]
        return ordered[np.searchsorted(owners, self._visits.patients[rows])]

    def shares(self) -> list[np.ndarray]:
        """Each row's weight in its patient's mean, and in the value of the last visit."""
        patients, order = self._visits.patients, self._visits.order
        is_last = np.zeros(len(order))
        is_last[order] = np.diff(patients[order], append=-1) != 0
        return [1 / np.bincount(patients)[patients], is_last]

    def is_clock(self, values: np.ndarray) -> bool:
        """Like an age, it only counts the time. Its mean would tell how long a patient was followed."""
        patients, times = self._visits.patients, np.where(np.isnan(values), np.nan, self._visits.times)
        own, elapsed = (np.nan_to_num(each - cluster_means(patients, each)) for each in (values, times))
        return bool(abs(own @ elapsed) > _CLOCK * np.linalg.norm(own) * np.linalg.norm(elapsed))

    def course(self, variable: Variable, values: np.ndarray, wanted: np.ndarray) -> CourseSampler | None:
        """For a number that is about continuous, and that enough patients have more than once."""
        distinct, counts = np.unique(known_of(values), return_counts=True)
        is_smooth = len(distinct) >= _FEWEST_VALUES and max(counts[0], counts[-1]) < _FLOOR * counts.sum()
        if not variable.is_number or not is_smooth or self._others(values) is None:
            return None
        return CourseSampler(self._visits, wanted)

    def neighbours(self, variable: Variable, values: np.ndarray, wanted: np.ndarray) -> "Neighbours | None":
        others = self._others(values)
        return None if others is None else Neighbours(self._visits, variable, values, wanted, others)

    def time_terms(self) -> list[np.ndarray]:
        """A linear spline over the time of the visit; with few distinct times, each has a level of its own."""
        times = self._visits.times
        if len(knots := np.unique(known_of(times))) > _MOST_TIME_TERMS + 1:
            knots = np.unique(np.quantile(known_of(times), np.linspace(0, 1, _MOST_TIME_TERMS)))
        return [np.interp(times, knots, heights) for heights in np.eye(len(knots))[1:]]

    def summaries(self, values: np.ndarray) -> list[np.ndarray]:
        """For each row, its patient's mean of the known values, and their covariance with time."""
        patients, times = self._visits.patients, self._visits.times
        means = cluster_means(patients, values)
        elapsed = times - cluster_means(patients, np.where(np.isnan(values), np.nan, times))
        return [means, cluster_means(patients, (values - means) * elapsed)]

    def _others(self, values: np.ndarray) -> np.ndarray | None:
        """For each row the nearest other rows that know the value, or -1; None where too few have any."""
        known = ~np.isnan(values)
        others = self._visits.others(self._visits.known_places(known), np.arange(len(values)))
        return others if np.count_nonzero(others[known].max(1) >= 0) >= FEWEST_CELLS else None


def cluster_means(clusters: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the mean of its cluster's known values; NaN where it has none."""
    counts = np.bincount(clusters, ~np.isnan(values))
    return (np.bincount(clusters, np.nan_to_num(values)) / np.where(counts, counts, np.nan))[clusters]
