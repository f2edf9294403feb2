"""The exact conditional likelihood of a logistic model within matched sets, as that of R's `clogit`."""

from itertools import combinations

import numpy as np

from engine.modelling.regression import Derivatives


class ConditionalLogistic:
    """Each set's cases against every other choice of as many of its rows. Terms hold no intercept; weights are 1."""

    def __init__(self, outcome: np.ndarray, sets: np.ndarray) -> None:
        order, sizes, cases = np.lexsort((-outcome, sets)), np.bincount(sets), np.bincount(sets, outcome).astype(int)
        starts, tells = np.cumsum(sizes) - sizes, (cases > 0) & (cases < sizes)
        # For the sets of each shape: sets × choices × the rows chosen. The first choice is the one observed.
        self._choices = [
            order[starts[(sizes == size) & (cases == count), None, None] + list(combinations(range(size), count))]
            for size, count in np.unique(np.column_stack([sizes, cases])[tells], axis=0)
        ]

    def contrasts(self, terms: np.ndarray) -> np.ndarray:
        """Choices × terms, less the observed choice's: all that the likelihood sees of the terms."""
        return np.vstack([terms[:0], *(own.reshape(-1, terms.shape[1]) for own in self._contrasts(terms))])

    def derivatives(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> Derivatives:
        total, score, information = 0.0, np.zeros(len(slopes)), np.zeros((len(slopes), len(slopes)))
        for contrasts in self._contrasts(terms):
            scores = contrasts @ slopes
            sums = np.logaddexp.reduce(scores, axis=1, keepdims=True)
            weighted = np.exp(scores - sums)[..., None] * contrasts
            means = weighted.sum(1)
            total, score = total - sums.sum(), score - means.sum(0)
            information += np.tensordot(weighted, contrasts, ((0, 1), (0, 1))) - means.T @ means
        return Derivatives(total, score, information)

    def case_scores(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError("The sets are the clusters already.")

    def _contrasts(self, terms: np.ndarray) -> list[np.ndarray]:
        return [(terms[rows] - terms[rows[:, :1]]).sum(2) for rows in self._choices]
