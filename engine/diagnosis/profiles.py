"""What each finding usually is in each diagnosis, and how surprising a patient's value would be there."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import known_of
from engine.diagnosis.training import distinct_values, histogram, known_somewhere, midpoints
from engine.modelling import Dataset, Encoder, Transform
from engine.progress import SILENT, Progress

_DEGREES_OF_FREEDOM = 8  # at most: real findings have heavier tails than a normal distribution
_POOLED_CASES = 2  # a diagnosis borrows so many cases' worth of the variance within all diagnoses
_PSEUDOCOUNT = 0.5


@dataclass(frozen=True, eq=False)
class Profiles:
    """A table of frequencies for each name or yes-or-no finding, a Student's t on the encoder's score for the others.

    The arrays are diagnoses × findings. The first four are in the findings' own units, and NaN where a diagnosis
    never recorded a finding.
    """

    lowest: np.ndarray
    medians: np.ndarray
    highest: np.ndarray
    deviations: np.ndarray
    counts: np.ndarray
    means: np.ndarray  # of the scores
    variances: np.ndarray
    transforms: dict[int, Transform]  # by finding
    tables: dict[int, tuple[np.ndarray, np.ndarray]]  # by finding: its values, and diagnoses × values cases
    fewest: int = 1  # in an aid 5: `lowest` and `highest` are then the fifth most extreme patient's

    @classmethod
    def fit(cls, cases: Dataset, encoder: Encoder, progress: Progress = SILENT) -> Self:
        members = np.split(np.argsort(cases.labels, kind="stable"), np.cumsum(cases.counts)[:-1])
        summaries, transforms, tables = np.full((7, len(members), len(cases.variables)), np.nan), {}, {}
        for finding, distinct in enumerate(distinct_values(cases)):
            progress.check()
            transform = coder if isinstance(coder := encoder.coders[finding], Transform) else Transform()
            if len(distinct) > 2 and not cases.nominal[finding]:
                transforms[finding] = transform
            if len(distinct) and (len(distinct) <= 2 or not cases.variables[finding].is_number):
                tables[finding] = distinct, histogram(cases, finding, midpoints(distinct))
            for diagnosis, rows in enumerate(members):
                if count := len(own := np.sort(known_of(cases.values[rows, finding]))):
                    scores, ends = transform.forward(own), own[[0, count // 2, -1]]
                    summaries[:, diagnosis, finding] = *ends, own.std(), count, scores.mean(), count * scores.var()
        lowest, medians, highest, deviations = summaries[:4]
        counts, means, squares = np.nan_to_num(summaries[4:])
        free = np.maximum(counts - 1, 0)
        pooled = squares.sum(0) / np.maximum(free.sum(0), 1) + 0.01
        # The predictive variance: the mean is uncertain too.
        variances = (squares + _POOLED_CASES * pooled) / (free + _POOLED_CASES) * (1 + 1 / (counts + 1e-3))
        return cls(lowest, medians, highest, deviations, counts, means, variances, transforms, tables)

    def surprises(self, values: np.ndarray) -> np.ndarray:
        """The log of how much less likely each value is than a diagnosis's most usual one; 0 where it is unknown.

        Shape: patients × findings to patients × diagnoses × findings.
        """
        scores, given = np.full(values.shape, np.nan), set(known_somewhere(values))
        for finding in given & self.transforms.keys():
            scores[:, finding] = self.transforms[finding].forward(values[:, finding])
        degrees = np.minimum(self.counts + _POOLED_CASES, _DEGREES_OF_FREEDOM)
        surprises = (degrees + 1) / 2 * np.log1p((scores[:, None] - self.means) ** 2 / (degrees * self.variances))
        for finding in (given & self.tables.keys()) - self.transforms.keys():
            distinct, counts = self.tables[finding]
            smoothed, known = counts + _PSEUDOCOUNT * counts.sum(0) / counts.sum(), ~np.isnan(values[:, finding])
            places = np.searchsorted(midpoints(distinct), values[known, finding])
            surprises[known, :, finding] = np.log(smoothed.max(1) / smoothed.T)[places]
        return np.nan_to_num(surprises, copy=False)

    def median_of_others(self, diagnosis: int, finding: int) -> float:
        """The median of the other diagnoses' medians, weighted by their cases."""
        medians, counts = (np.delete(each[:, finding], diagnosis) for each in (self.medians, self.counts))
        return float(np.quantile(np.nan_to_num(medians), 0.5, weights=counts, method="inverted_cdf"))

    def cases_with(self, finding: int, value: float) -> np.ndarray | None:
        """Of each diagnosis, with exactly this value; None for a measurement."""
        if finding not in self.tables:
            return None
        distinct, counts = self.tables[finding]
        return counts @ (distinct == value)
