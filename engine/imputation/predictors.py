"""The completed table as a matrix of terms, and the weighted regressions of one of its columns on others."""

import numpy as np

from engine.arrays import slices
from engine.modelling.regression import ridge_slopes

RIDGE = 0.5  # in patients: enough to settle collinear predictors, too little to weaken a relation
_BETWEEN = 0.1  # in patients: how much a centre's mean counts toward the slopes
_BLOCK = 1024  # rows that stay in the processor's cache
_FEWEST_IN_ARM, _CASES_PER_ARM_SLOPE, _MOST_ARM_SLOPES = 30, 15, 8


class Predictors:
    """`matrix`: rows × terms, the intercept last. `centres` and `arms` hold a number from 0 for each row.

    Each regression reads the whole matrix, so that is in single precision. Sums over rows are in double.
    """

    def __init__(
        self, matrix: np.ndarray, centres: np.ndarray | None, arms: np.ndarray | None, rng: np.random.Generator
    ) -> None:
        self.matrix, self._centres, self._arms, self._rng = matrix, centres, arms, rng
        self.weigh(np.ones(len(matrix)))

    def weigh(self, weights: np.ndarray) -> None:
        self.weights = weights
        self.gram = self.gram_of(np.arange(len(weights)))

    def gram_of(self, rows: np.ndarray) -> np.ndarray:
        gram = np.zeros((self.matrix.shape[1],) * 2)
        for start in range(0, len(rows), _BLOCK):
            some = rows[start : start + _BLOCK]
            weighted = self.matrix.take(some, axis=0).astype(float)
            weighted *= np.sqrt(self.weights[some])[:, None]
            gram += weighted.T @ weighted
        return gram

    def replace(self, term: int, values: np.ndarray) -> None:
        self.matrix[:, term] = values
        self.gram[term] = self.gram[:, term] = np.einsum("r,rt->t", self.weights * self.matrix[:, term], self.matrix)

    def expected(
        self, gram: np.ndarray, pool: np.ndarray, terms: np.ndarray, target: int, by_arm: bool = True
    ) -> np.ndarray:
        """The `target` term of every row, as `terms` predict it in the `pool` of rows, whose `gram` is given.

        Slopes are those within centres, and each centre gets a level of its own. `terms` come strongest first.
        """
        if self._centres is not None:
            gram = gram - self._between(pool, self._centres)
        slopes = np.zeros(len(gram), self.matrix.dtype)
        penalties = RIDGE * (terms < len(gram) - 1) + 1e-9  # none on the intercept
        slopes[terms] = ridge_slopes(gram[terms[:, None], terms], gram[terms, target], penalties)
        expected = (self.matrix @ slopes).astype(float)
        if self._centres is not None:
            errors = self.matrix[pool, target] - expected[pool]
            expected += drawn_levels(self._centres[pool], errors, self._centres.max() + 1, self._rng)[self._centres]
        if self._arms is not None and by_arm:
            self._add_arm_slopes(expected, pool, terms, target, self._arms)
        return expected

    def with_tail_slopes(self, expected: np.ndarray, pool: np.ndarray, target: int) -> np.ndarray:
        """Refit the predictions with a slope for each tail, where a skewed finding leaves the line. Shape: rows."""
        centred = expected - expected.mean()
        knot, gram = centred.std(), np.zeros((5, 5))
        for part in slices(len(pool), 8 * _BLOCK):
            rows = pool[part]
            own, errors = centred[rows], self.matrix[rows, target] - expected[rows]
            seen = np.stack([np.ones(len(own)), own, np.maximum(own - knot, 0), np.minimum(own + knot, 0), errors])
            gram += (seen * self.weights[rows]) @ seen.T
        level, slope, upper, lower = ridge_slopes(gram[:4, :4], gram[:4, 4], np.full(4, RIDGE))
        tails = upper * np.maximum(centred - knot, 0) + lower * np.minimum(centred + knot, 0)
        return expected + level + slope * centred + tails

    def _between(self, pool: np.ndarray, centres: np.ndarray) -> np.ndarray:
        """The part of the pool's cross-products that lies between centres."""
        weights = np.zeros(len(centres))
        weights[pool] = self.weights[pool]
        sums = np.array([np.bincount(centres, weights * term) for term in self.matrix.T])
        return (sums / (sums[-1] + _BETWEEN)) @ sums.T

    def _add_arm_slopes(
        self, expected: np.ndarray, pool: np.ndarray, terms: np.ndarray, target: int, arms: np.ndarray
    ) -> None:
        """A treatment may change any relation, so the strongest predictors are refitted in each arm."""
        sizes = np.bincount(arms[pool])
        for arm in np.flatnonzero(sizes >= _FEWEST_IN_ARM):
            own = self.matrix.take(terms[: min(sizes[arm] // _CASES_PER_ARM_SLOPE + 2, _MOST_ARM_SLOPES)], axis=1)
            rows = pool[arms[pool] == arm]
            seen = own[rows]
            weighted, errors = seen.T * self.weights[rows], self.matrix[rows, target] - expected[rows]
            slopes = ridge_slopes(weighted @ seen, weighted @ errors, np.full(own.shape[1], RIDGE))
            expected += (arms == arm) * (own @ slopes)


def drawn_levels(clusters: np.ndarray, errors: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A random intercept for each of `count` clusters from its normal posterior, with variances by moments."""
    sizes = np.bincount(clusters, minlength=count)
    overall = errors.mean()
    means = np.bincount(clusters, errors - overall, count) / np.maximum(sizes, 1)
    seen = np.count_nonzero(sizes)
    if seen < 2 or seen == len(errors):
        return np.full(count, overall)
    within = np.sum((errors - overall - means[clusters]) ** 2) / (len(errors) - seen) + 1e-12
    between = (sizes @ means**2 - (seen - 1) * within) / (len(errors) - sizes @ sizes / len(errors))
    precision = sizes / within + 1 / max(between, 1e-3 * within)
    return overall + means * sizes / within / precision + rng.normal(size=count) / np.sqrt(precision)
