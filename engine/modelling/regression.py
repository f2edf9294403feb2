"""Linear, logistic and Cox regression by one Newton solver. A sampler refits hundreds of times, so it is lean."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine.progress import check_cancelled

_MOST_STEPS = 40
_TOLERANCE = 1e-12  # of the gain in log-likelihood that a step promises
_DIVERGING = 1e-3  # a step that still moves some prediction so far, with nothing to gain, heads for infinity


@dataclass(frozen=True)
class Derivatives:
    log_likelihood: float
    score: np.ndarray
    information: np.ndarray


class Likelihood(Protocol):
    """Of an outcome, given `terms` (cases × terms) and a weight for each case."""

    def derivatives(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> Derivatives: ...

    def case_scores(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each case's share of the score. Shape: cases × terms."""
        ...


@dataclass(frozen=True, eq=False)
class Linear:
    outcome: np.ndarray

    def derivatives(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> Derivatives:
        """At a residual variance of 1."""
        errors = self.outcome - terms @ slopes
        return Derivatives(-0.5 * weights @ errors**2, (weights * errors) @ terms, (terms.T * weights) @ terms)

    def case_scores(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return terms * (weights * (self.outcome - terms @ slopes))[:, None]


@dataclass(frozen=True, eq=False)
class Logistic:
    outcome: np.ndarray  # 0 or 1
    offset: np.ndarray | float = 0.0  # added to the log odds

    def derivatives(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> Derivatives:
        odds = terms @ slopes + self.offset
        chances = expit(odds)
        return Derivatives(
            weights @ (self.outcome * odds - np.logaddexp(0, odds)),
            (weights * (self.outcome - chances)) @ terms,
            (terms.T * (weights * chances * (1 - chances))) @ terms,
        )

    def case_scores(self, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return terms * (weights * (self.outcome - expit(terms @ slopes + self.offset)))[:, None]


@dataclass(frozen=True, eq=False)
class Regression:
    slopes: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: float  # cases less terms, or clusters less one
    log_likelihood: float
    residual_variance: float  # 1 unless linear
    diverging: np.ndarray  # for each term, whether its slope has no finite best value: separation

    @property
    def errors(self) -> np.ndarray:
        return np.sqrt(np.diag(self.covariance))


def regress(
    likelihood: Likelihood,
    terms: np.ndarray,
    *,
    weights: np.ndarray | None = None,
    ridge: np.ndarray | float = 0.0,
    firth: bool = False,
    clusters: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> Regression:
    """Maximum likelihood, less half of `ridge` times each squared slope, or with Firth's penalty.

    `terms` holds any intercept, and has full rank unless there is a ridge: see `independent_terms`.
    With `clusters` (each case's, from 0) the covariance is the sandwich estimate, times G / (G − 1).
    """
    weights = np.ones(len(terms)) if weights is None else weights
    penalties = np.broadcast_to(ridge, terms.shape[1])

    def penalised(slopes: np.ndarray) -> Derivatives:
        check_cancelled()
        plain = likelihood.derivatives(terms, slopes, weights)
        bonus, pull = _jeffreys(likelihood, terms, slopes, weights, plain.information) if firth else (0.0, 0.0)
        return Derivatives(
            plain.log_likelihood - 0.5 * penalties @ slopes**2 + bonus,
            plain.score - penalties * slopes + pull,
            plain.information + np.diag(penalties),
        )

    slopes = np.zeros(terms.shape[1]) if start is None else start
    now = penalised(slopes)
    is_linear = isinstance(likelihood, Linear)
    for _ in range(1 if is_linear else _MOST_STEPS):
        step = _inverse(now.information) @ now.score
        if step @ now.score < _TOLERANCE and not is_linear:
            break
        for _ in range(30):
            if (then := penalised(slopes + step)).log_likelihood >= now.log_likelihood - 1e-9 or is_linear:
                slopes, now = slopes + step, then
                break
            step = step / 2
    covariance, freedom = _inverse(now.information), float(len(terms) - terms.shape[1])
    diverging = (np.abs(covariance @ now.score) * terms.std(0) > _DIVERGING) & (not is_linear)
    variance = -2 * now.log_likelihood / max(freedom, 1) if is_linear else 1.0
    if clusters is None:
        return Regression(slopes, variance * covariance, freedom, now.log_likelihood, variance, diverging)
    sums = np.column_stack([np.bincount(clusters, own) for own in likelihood.case_scores(terms, slopes, weights).T])
    freedom = max(np.count_nonzero(np.bincount(clusters)) - 1.0, 1)
    sandwich = covariance @ (sums.T @ sums) @ covariance * (1 + 1 / freedom)
    return Regression(slopes, sandwich, freedom, now.log_likelihood, variance, diverging)


def independent_terms(terms: np.ndarray) -> np.ndarray:
    """For each term, whether it adds something to those before it."""
    gram = terms.T @ terms
    left, kept = gram.copy(), np.zeros(len(gram), bool)
    for place in range(len(gram)):
        if left[place, place] > 1e-11 * gram[place, place]:
            kept[place] = True
            left -= np.outer(left[place], left[place]) / left[place, place]
    return kept


def ridge_slopes(gram: np.ndarray, moments: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Solve the normal equations, with a penalty on each squared slope.

    `gram` is X'WX (terms × terms); `moments` is X'Wy and, like `penalties` and the result, has an element a term.
    """
    return np.linalg.solve(gram + np.diag(penalties), moments)


def expit(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -log_odds))


def _inverse(information: np.ndarray) -> np.ndarray:
    """Scaled first, as terms come in any unit."""
    scales = 1 / np.sqrt(np.maximum(np.diag(information), 1e-300))
    unit = information * scales * scales[:, None]
    return np.linalg.inv(unit + 1e-14 * np.eye(len(unit))) * scales * scales[:, None]


def _jeffreys(
    likelihood: Likelihood, terms: np.ndarray, slopes: np.ndarray, weights: np.ndarray, information: np.ndarray
) -> tuple[float, np.ndarray]:
    """Half the log-determinant of the information, and its gradient by central differences."""

    def half_log_det(at: np.ndarray) -> float:
        return 0.5 * np.linalg.slogdet(likelihood.derivatives(terms, at, weights).information)[1]

    steps = 1e-4 / np.maximum(np.sqrt((terms**2).mean(0)), 1e-12)
    gradient = [half_log_det(slopes + step) - half_log_det(slopes - step) for step in np.diag(steps)]
    return 0.5 * np.linalg.slogdet(information)[1], np.array(gradient) / (2 * steps)
