"""Rising maps from a variable's values to standardised numbers, and back."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

FARTHEST = 50  # standard deviations; further out, single precision would fail
_SKEWED = 1.0
_VERY_SKEWED = 1.5
_QUANTILES = np.array([0, 0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99, 1])
_BLENDED_REACH = 4  # standard deviations
_SCORES = np.linspace(-5, 5, 401)
_SHARES = np.array([math.erfc(-score / math.sqrt(2)) / 2 for score in _SCORES.tolist()])


class Scaling(Enum):
    NONE = auto()  # the values as they are, for coefficients in the variable's own unit
    STANDARD = auto()  # sums and differences are linear here
    LOG = auto()  # products and ratios are
    NORMAL_SCORES = auto()  # where skewed, so that no extreme value dominates
    BLENDED = auto()  # normal scores plus the values: ranks tame a skew, and the values keep what extremes say
    QUANTILES = auto()  # where very skewed, the normal scores of a few quantiles: smooth enough to draw new values


def normal_scores(counts: np.ndarray) -> np.ndarray:
    """Where the middle of each of these consecutive groups would lie in a normal distribution."""
    return np.interp((np.cumsum(counts) - counts / 2) / counts.sum(), _SHARES, _SCORES)


def is_skewed(known: np.ndarray, limit: float = _SKEWED) -> bool:
    standard = _standardised(known)
    return bool(abs(np.mean(standard * standard * standard)) > limit)


@dataclass(frozen=True)
class Transform:
    centre: float = 0.0
    spread: float = 1.0
    offset: float | None = None  # logarithms of the values plus this
    least: float = 0.0  # the smallest number whose logarithm is taken
    knots: np.ndarray | None = None  # or a broken line: a row of values and a row of their scores
    farthest: float = np.inf

    @classmethod
    def fit(cls, known: np.ndarray, scaling: Scaling) -> "Transform":
        transform = cls()
        if scaling is Scaling.NONE or not len(known):
            return transform
        if scaling is Scaling.QUANTILES:
            return cls(knots=_quantile_knots(np.sort(known)))
        if scaling is Scaling.LOG and known.min() >= 0 and known.max() > 0:
            offset = 0.0 if known.min() > 0 else float(np.median(known[known > 0])) / 2
            transform = cls(offset=offset, least=(known.min() + offset) / 100)
        elif scaling is Scaling.BLENDED or (scaling is Scaling.NORMAL_SCORES and is_skewed(known)):
            values, first, counts = np.unique(known, return_index=True, return_counts=True)
            scores = normal_scores(counts)
            if scaling is Scaling.BLENDED:
                raw = _standardised(known)[first].clip(-_BLENDED_REACH, _BLENDED_REACH)
                scores = raw + _standardised(scores.repeat(counts))[np.cumsum(counts) - 1]
            transform = cls(knots=np.array([values, scores]))
        bent = transform._bent(known)
        return replace(transform, centre=bent.mean(), spread=_spread(bent), farthest=FARTHEST)

    def forward(self, values: np.ndarray) -> np.ndarray:
        """Beyond its knots a value counts as the extreme."""
        return np.minimum(np.maximum((self._bent(values) - self.centre) / self.spread, -self.farthest), self.farthest)

    def back(self, numbers: np.ndarray) -> np.ndarray:
        values = numbers.astype(float) * self.spread + self.centre
        if self.offset is not None:
            return np.exp(np.minimum(values, 700)) - self.offset
        return values if self.knots is None else np.interp(values, self.knots[1], self.knots[0])

    def extrapolate(self, numbers: np.ndarray) -> np.ndarray:
        """`back` for `Scaling.QUANTILES`, going on past the knots at the average slope or a short tail's own.

        A positive variable only nears 0.
        """
        assert self.knots is not None
        (least, most), (lowest, highest) = self.knots[:, [0, -1]]
        if least == most:
            return np.full(len(numbers), least)
        middle, average = self.back(np.zeros(1))[0], (most - least) / (highest - lowest)
        below = np.minimum(numbers - lowest, 0) * min((least - middle) / lowest, average)
        above = np.maximum(numbers - highest, 0) * min((most - middle) / highest, average)
        return self.back(numbers) + above + (least * np.expm1(below / least) if least > 0 else below)

    def _bent(self, values: np.ndarray) -> np.ndarray:
        if self.offset is not None:
            return np.log(np.maximum(values + self.offset, self.least))
        if self.knots is None:
            return values
        bent = np.interp(values, self.knots[0], self.knots[1])
        return bent if self.knots.shape[1] > 1 else np.where(np.isnan(values), np.nan, bent)


def _quantile_knots(ordered: np.ndarray) -> np.ndarray:
    from statistics import NormalDist

    scaled = (ordered - ordered.mean()) / (np.ptp(ordered) or 1)  # the squares of huge values would overflow
    if not is_skewed(scaled, _VERY_SKEWED):
        return np.array([ordered, _standardised(scaled)])[:, [0, -1]]
    values = np.unique(np.quantile(ordered, _QUANTILES, method="nearest"))
    ranks = ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")
    return np.array([values, [NormalDist().inv_cdf(rank / 2 / len(ordered)) for rank in ranks]])


def _spread(known: np.ndarray) -> float:
    return float(known.std()) if np.ptp(known) else 1.0


def _standardised(known: np.ndarray) -> np.ndarray:
    return (known - known.mean()) / _spread(known)
