"""Ridge regression that picks its own penalty, with exact leave-one-out errors."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from engine.filling.auto.cholesky import inverse_of_lower

PENALTIES = (0.03, 0.3, 1, 3, 10, 30, 100, 300, 1000, 1e4)
_MANY_ROWS = 100
_Fit = tuple[float, np.ndarray, np.ndarray]  # the penalty, the residuals (targets × rows), and 1 − each row's leverage


@dataclass(frozen=True)
class Ridge:
    slopes: np.ndarray  # inputs × targets
    intercept: np.ndarray

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.slopes + self.intercept


def fit_ridge(
    inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, input_scales: np.ndarray
) -> tuple[Ridge, np.ndarray]:
    """The regression, and each row's targets as predicted without that row.

    `weights` are the rows'. An input's slope is penalised by 1 / its scale², so 0 leaves it out.
    """
    weights = weights / weights.sum()
    used = np.flatnonzero(input_scales)
    centre, level, root = weights @ inputs, weights @ targets, np.sqrt(weights * len(weights))[:, None]
    design, wanted = inputs[:, used] - centre[used], (targets - level) * root
    design *= root
    design *= input_scales[used]
    is_wide = _MANY_ROWS < len(design) < 1.5 * len(used)
    penalty, misses, kept = (_by_likelihood if is_wide else _by_left_out_errors)(design, wanted, weights)
    slopes = np.zeros((inputs.shape[1], targets.shape[1]))
    slopes[used] = (misses @ design).T / penalty * input_scales[used, None]
    return Ridge(slopes, level - centre @ slopes), targets - (misses / kept).T / root


def _by_left_out_errors(design: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> _Fit:
    if design.shape[1] <= len(design):
        strengths, axes = np.linalg.eigh(design.T @ design)
        scores = design @ axes
    else:  # the smaller of the two Gram matrices gives the same scores
        strengths, axes = np.linalg.eigh(design @ design.T)
        scores = axes * np.sqrt(np.maximum(strengths, 0))
    shrinks = 1 / (strengths + np.array(PENALTIES)[:, None])
    kept = np.maximum(1 - shrinks @ (scores**2).T - weights, 1e-9)
    loadings = wanted.T @ scores
    misses = wanted.T - ((shrinks[:, None] * loadings).reshape(-1, len(strengths)) @ scores.T).reshape(
        len(PENALTIES), -1, len(design)
    )
    best = ((misses**2).sum(1) / kept**2).sum(1).argmin()
    return PENALTIES[best], misses[best], kept[best]


def _by_likelihood(design: np.ndarray, wanted: np.ndarray, weights: np.ndarray) -> _Fit:
    """Climbs the restricted likelihood: its few Cholesky factors cost far less than one eigendecomposition."""
    count = len(design)
    # With the targets as further rows, the factor holds them whitened.
    bordered = np.diag(np.full(count + wanted.shape[1], 1 + 2 * (wanted**2).sum() / PENALTIES[0]))
    bordered[:count, :count], bordered[count:, :count] = design @ design.T, wanted.T
    lengths = bordered.diagonal()[:count].copy()

    @cache
    def tried(place: int) -> tuple[float, np.ndarray]:
        np.fill_diagonal(bordered[:count, :count], lengths + PENALTIES[place])
        lower = np.linalg.cholesky(bordered)
        volume = 2 * np.log(lower.diagonal()[:count]).sum() - np.log(PENALTIES[place])  # less the intercept's part
        return volume + (count - 1) * np.log((lower[count:, :count] ** 2).sum() + 1e-300), lower[:count, :count]

    best = int(abs(np.log(PENALTIES / (lengths.mean() + 1e-9))).argmin())
    for step in (1, -1):
        while 0 <= best + step < len(PENALTIES) and tried(best + step)[0] < tried(best)[0]:
            best += step
    penalty, inverse = PENALTIES[best], inverse_of_lower(tried(best)[1])
    kept = np.maximum(penalty * np.einsum("ij,ij->j", inverse, inverse) - weights, 1e-9)
    return penalty, penalty * (inverse @ wanted).T @ inverse, kept
