"""A smooth distribution of a regression's errors, from which candidates can be drawn beyond any that was seen.

Where high outcomes make the gaps, both tails of a covariate with a curved effect are missing, and donors have none.
"""

from dataclasses import dataclass

import numpy as np

from engine.modelling.transform import Transform, is_skewed, normal_scores

WIDENING = 1.6  # of the candidates' spread, so that the tails are tried often
_KNOTS = np.array([-2.7, -2, -1.3, -0.6, 0, 0.6, 1.3, 2, 2.7])
_FEWEST_BEYOND = 8  # errors beyond the outer knots
_NORMAL_PRIOR = 30  # in patients, for a normal shape and an even spread
_FARTHEST = 8.0
_SKEWED = 0.75
_POWERS = np.array([[0.001], [0.2], [0.5], [1]])  # the first is as good as a logarithm
_MOST_SAMPLED = 5000
_BEYOND = 2.5  # times the extremes, up to which a scale is a power
_GRID = normal_scores(np.ones(400))
_GRID /= _GRID.std()


def power_scale(values: np.ndarray, weights: np.ndarray | None = None) -> Transform | None:
    """The standardised Box–Cox power, from logarithms up, that makes a positive, skewed variable symmetric.

    Unlike ranks, a power reaches into a tail that is missing.
    """
    every = len(values) // _MOST_SAMPLED + 1
    some, weights = (
        values[::every] / values.max(),
        np.ones(len(values[::every])) if weights is None else weights[::every],
    )
    if values.min() <= 0 or not is_skewed(some, _SKEWED):
        return None
    shares, bent = weights / weights.sum(), some**_POWERS
    centred = bent - bent @ shares[:, None]
    skews = (centred * centred * centred) @ shares / (centred**2 @ shares) ** 1.5
    if skews[0] > _SKEWED:
        return None
    power = np.interp(0, skews, _POWERS[:, 0])
    knots, bent = np.geomspace(values.min() / _BEYOND, values.max() * _BEYOND, 40), some**power
    return Transform(knots=np.array([knots, ((knots / values.max()) ** power - bent.mean()) / bent.std()]))


def straight_scale(known: np.ndarray) -> Transform:
    ends = np.array([known.min(), known.max()])
    return Transform(knots=np.array([ends, (ends - known.mean()) / known.std()]))


@dataclass(frozen=True, eq=False)
class ErrorDistribution:
    """An error is its row's spread times a broken line of a standard normal score."""

    spreads: np.ndarray
    scores: np.ndarray
    heights: np.ndarray

    @classmethod
    def fit(
        cls, errors: np.ndarray, weights: np.ndarray, expected: np.ndarray, groups: np.ndarray
    ) -> "ErrorDistribution":
        """The spread follows the prediction and the group. The line joins quantiles, and keeps mean and variance."""
        sizes = np.abs(errors) / (np.average(np.abs(errors), weights=weights) or 1)
        trend = ((expected - expected.mean()) / (expected.std() or 1)).clip(-2.5, 2.5)
        slope = (weights * trend) @ (sizes - 1) / (weights @ trend**2 + _NORMAL_PRIOR)
        spreads = np.maximum(1 + slope * trend, 0.3)
        own = np.bincount(groups, weights * sizes / spreads) + _NORMAL_PRIOR
        spreads *= (own / (np.bincount(groups, weights) + _NORMAL_PRIOR))[groups]
        standard = errors / spreads
        mean = np.average(standard, weights=weights)
        spread = np.sqrt(np.average((standard - mean) ** 2, weights=weights)) + 1e-9
        order = np.argsort(standard)
        outermost = -normal_scores(np.array([2 * _FEWEST_BEYOND, max(len(errors), 200) - 2 * _FEWEST_BEYOND]))[0]
        knots = _KNOTS[np.abs(_KNOTS) <= outermost]
        seen = (np.interp(knots, normal_scores(weights[order]), standard[order]) - mean) / spread
        heights = knots + (seen - knots) * len(errors) / (len(errors) + _NORMAL_PRIOR)
        low, high = (heights[[2, -1]] - heights[[0, -3]]) / (knots[2] - knots[0]) * (_FARTHEST - knots[-1])
        knots, heights = np.r_[-_FARTHEST, knots, _FARTHEST], np.r_[heights[0] - low, heights, heights[-1] + high]
        typical = np.interp(_GRID, knots, heights)
        return cls(spreads, knots, mean + (heights - typical.mean()) * spread / typical.std())

    def candidates(
        self, places: np.ndarray, present: np.ndarray, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Errors for these places, the `present` ones last, and their log importance. Shapes: (count + 1) × places."""
        spreads = self.spreads[places]
        scores = WIDENING * rng.normal(size=(count + 1, len(places)))
        scores[-1] = np.interp(present / spreads, self.heights, self.scores)
        errors = np.interp(scores, self.scores, self.heights) * spreads
        return errors, -0.5 * (1 - WIDENING**-2) * scores**2
