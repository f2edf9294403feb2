"""Ridge regression whose penalties are learned from the data, with predictions for each case as if it were left out."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import slices
from engine.modelling.regression import Linear, Logistic, expit, regress
from engine.progress import check_cancelled
from engine.treatment.terms import PATIENTS_AT_ONCE

FREE = -1  # the group of terms that are hardly shrunk
_FREE_PENALTY = 0.1
_FIRST_PENALTY, _LEAST_PENALTY, _MOST_PENALTY = 20.0, 2.0, 1e5
_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class RidgeFit:
    """Logistic, or linear for a standardised outcome. Arrays go by case unless they say otherwise."""

    is_logistic: bool
    terms: np.ndarray  # cases × terms
    outcome: np.ndarray
    weights: np.ndarray  # 0 for a case that takes no part
    penalties: np.ndarray  # by term
    slopes: np.ndarray
    inverse: np.ndarray  # of the penalised information

    @classmethod
    def of(
        cls,
        is_logistic: bool,
        terms: np.ndarray,
        outcome: np.ndarray,
        weights: np.ndarray,
        penalties: np.ndarray,
        start: np.ndarray | None = None,
    ) -> "RidgeFit":
        likelihood = Logistic(outcome) if is_logistic else Linear(outcome)
        found = regress(likelihood, terms, weights=weights, ridge=penalties, start=start)
        inverse = found.covariance / found.residual_variance
        return cls(is_logistic, terms, outcome, weights, penalties, found.slopes, inverse)

    @classmethod
    def tuned(
        cls, is_logistic: bool, terms: np.ndarray, outcome: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> "RidgeFit":
        """Each group of terms gets the penalty that makes the data most probable, by MacKay's updates."""
        fit = cls.of(is_logistic, terms, outcome, weights, np.where(groups == FREE, _FREE_PENALTY, _FIRST_PENALTY))
        for _ in range(_ROUNDS if np.any(groups != FREE) else 0):
            penalties, dispersion = fit.penalties.copy(), fit.dispersion
            for group in np.unique(groups[groups != FREE]):
                own = groups == group
                wanted = fit.freedom[own].sum() / max(np.sum(fit.slopes[own] ** 2), 1e-12)
                penalties[own] = dispersion * np.clip(wanted, _LEAST_PENALTY, _MOST_PENALTY)
            fit = cls.of(is_logistic, terms, outcome, weights, penalties, fit.slopes)
        return fit

    def refitted(self, terms: np.ndarray) -> "RidgeFit":
        """For another completion of the same terms."""
        return RidgeFit.of(self.is_logistic, terms, self.outcome, self.weights, self.penalties, self.slopes)

    def mean(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores) if self.is_logistic else scores

    @property
    def residuals(self) -> np.ndarray:
        return self.weights * (self.outcome - self.mean(self.terms @ self.slopes))

    @property
    def information(self) -> np.ndarray:
        means = self.mean(self.terms @ self.slopes)
        return self.weights * means * (1 - means) if self.is_logistic else self.weights

    @property
    def freedom(self) -> np.ndarray:
        """By term: how far the data rather than the penalty decide it."""
        return (1 - self.penalties * np.diag(self.inverse)).clip(0)

    @property
    def dispersion(self) -> float:
        if self.is_logistic:
            return 1.0
        squares = self.residuals @ (self.outcome - self.terms @ self.slopes)
        return max(squares / max(self.weights.sum() - self.freedom.sum(), 1), 1e-6)

    @property
    def covariance(self) -> np.ndarray:
        """Of the slopes. A weighted case is still one case."""
        spread = (self.terms.T * (self.weights * self.information)) @ self.terms + np.diag(self.penalties)
        return self.dispersion * self.inverse @ spread @ self.inverse

    def left_out_slopes(self) -> np.ndarray:
        """Without each case, by one Newton step, which is exact for a linear fit. Shape: cases × terms."""
        pulls = self.terms @ self.inverse
        leverages = self.information * np.sum(pulls * self.terms, 1)
        return self.slopes - pulls * (self.residuals / (1 - leverages).clip(0.02))[:, None]

    def score_tests(self, candidates: np.ndarray) -> np.ndarray:
        """|z| for adding each of these terms (cases × candidates), with robust variances."""
        check_cancelled()
        residuals, information = self.residuals, self.information
        projection = self.inverse @ ((self.terms.T * information) @ candidates)
        weights, variances = np.array([residuals**2, self.dispersion * information]), np.zeros((2, candidates.shape[1]))
        for part in slices(len(candidates), PATIENTS_AT_ONCE):
            check_cancelled()
            variances += weights[:, part] @ (candidates[part] - self.terms[part] @ projection) ** 2
        return np.abs(residuals @ candidates) / np.sqrt(variances.max(0) + 1)
