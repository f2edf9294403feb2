"""The score itself: points for bands of a few findings, and the risk at each total."""

from dataclasses import dataclass

import numpy as np

from engine.diagnosis.evaluation import stretches
from engine.modelling import Variable
from engine.modelling.regression import expit
from engine.progress import check_cancelled
from engine.words import listed


@dataclass(frozen=True, eq=False)
class PointBands:
    """A finding's values in classes: some levels each by itself, or the stretches that begin at each cut."""

    finding: int
    variable: Variable
    marks: np.ndarray  # those levels or cuts, rising
    grades: tuple[float, ...] = ()  # of an ordinal finding: the levels that may be named

    def __len__(self) -> int:
        return len(self.marks) + (not self.variable.is_nominal)

    def of(self, values: np.ndarray) -> np.ndarray:
        """Each patient's band; -1 if unknown, or a level that has none. `values`: patients × findings."""
        own = values[:, self.finding]
        if self.variable.is_nominal:
            return np.where(np.isin(own, self.marks), np.searchsorted(self.marks, own), -1)
        return np.where(np.isnan(own), -1, np.searchsorted(self.marks, own, "right"))


@dataclass(frozen=True, eq=False)
class Item:
    bands: PointBands
    points: np.ndarray  # of each band; the least is 0

    @property
    def title(self) -> str:
        name, unit = self.bands.variable.name, self.bands.variable.unit
        return name.replace("_", " ") + (f" ({unit})" if unit and unit not in name else "")

    def of(self, values: np.ndarray) -> np.ndarray:
        return np.append(self.points, np.nan)[self.bands.of(values)]

    def lines(self) -> list[tuple[str, int]]:
        """Each answer in words, with its points."""
        variable, marks = self.bands.variable, self.bands.marks
        if variable.is_nominal:
            groups = {int(each): marks[self.points == each] for each in np.unique(self.points)}
            return [(listed(list(map(variable.spell, own)), 30, "or"), each) for each, own in groups.items()]
        if variable.is_number:
            texts = stretches([f"{mark:z.10g}" for mark in marks])
            for band in np.flatnonzero((np.diff(marks) == 1) & (variable.decimals == 0)):  # a count
                texts[band + 1] = f"{marks[band]:z.10g}"
        else:
            grades = np.split(list(map(variable.spell, self.bands.grades)), np.searchsorted(self.bands.grades, marks))
            texts = [" or ".join(own) if len(own) <= 2 else f"{own[0]} to {own[-1]}" for own in grades]
        return list(zip(texts, self.points.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class PointsScore:
    items: tuple[Item, ...]
    intercept: float  # the log odds at 0 points
    slope: float  # and for each point
    means: np.ndarray  # of each item's points in the past cases
    covariance: np.ndarray

    @property
    def most_points(self) -> np.ndarray:
        return np.array([item.points.max() for item in self.items], int)

    def points(self, values: np.ndarray) -> np.ndarray:
        """Patients × findings to patients × items; NaN where a finding is unknown."""
        return np.array([item.of(values) for item in self.items]).reshape(len(self.items), len(values)).T

    def risk_at(self, totals: np.ndarray) -> np.ndarray:
        return expit(self.intercept + self.slope * totals)

    def total_range(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that each patient's total could be."""
        least = np.nansum(points, axis=1)
        return least, least + np.isnan(points) @ self.most_points

    def expected_totals(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance of each total, the unknown points being regressed on the known ones."""
        totals, variances = np.nansum(points, axis=1), np.zeros(len(points))
        patterns = np.isnan(points) @ 2 ** np.arange(points.shape[1])
        for pattern in np.setdiff1d(patterns, 0):
            check_cancelled()
            rows = patterns == pattern
            unknown = np.isnan(points[rows.argmax()])
            shared = self.covariance[~unknown][:, unknown].sum(1)
            slopes = np.linalg.solve(self.covariance[~unknown][:, ~unknown], shared)
            added = self.means[unknown].sum() + (points[rows][:, ~unknown] - self.means[~unknown]) @ slopes
            totals[rows] += np.clip(added, 0, self.most_points[unknown].sum())
            variances[rows] = self.covariance[unknown][:, unknown].sum() - shared @ slopes
        return totals, variances

    def risks(self, values: np.ndarray) -> np.ndarray:
        """An unknown finding never counts as normal: the risk is averaged over the totals that it leaves open."""
        points = self.points(values)
        totals, variances = self.expected_totals(points)
        averaged = expit((self.intercept + self.slope * totals) / np.sqrt(1 + np.pi / 8 * self.slope**2 * variances))
        return np.clip(averaged, *map(self.risk_at, self.total_range(points)))
