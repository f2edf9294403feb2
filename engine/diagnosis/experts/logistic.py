"""Logistic regression, in which an unknown finding takes its expected value given the known ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.diagnosis.training import TrainingCases, known_somewhere, softmax

_PENALTY = 3.0
_INTERCEPT = 5.0  # the constant column's value, near the others' length so that the search converges evenly
_SOLVER_STEPS = 25


@dataclass(frozen=True, eq=False)
class LogisticExpert:
    weights: np.ndarray  # terms × diagnoses
    intercepts: np.ndarray
    covariance: np.ndarray  # terms × terms

    @classmethod
    def fit(cls, training: TrainingCases) -> Self:
        from scipy.optimize import minimize

        complete, truth = training.complete, training.truth
        cases, width = complete.shape
        inputs = np.column_stack([complete, np.full(cases, _INTERCEPT, np.float32)])
        penalty = np.append(np.full(width, _PENALTY), 0.01)[:, None]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            training.progress.check()
            weights = flat.reshape(width + 1, -1)
            chances = softmax((inputs @ weights.astype(np.float32)).astype(float))
            value = -np.log(chances[truth > 0] + 1e-300).sum() + (penalty * weights**2).sum() / 2
            return value, (inputs.T @ (chances - truth).astype(np.float32) + penalty * weights).ravel()

        start = np.zeros((width + 1) * truth.shape[1])
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60}).x.reshape(width + 1, -1)
        covariance = (complete.T @ complete).astype(float) / cases
        shrinkage = np.clip(width / (width + cases), 0.02, 0.9)
        covariance = (1 - shrinkage) * covariance + np.diag(shrinkage * np.diag(covariance) + 0.01)
        return cls(found[:-1], _INTERCEPT * found[-1], covariance)

    def scores(self, values: np.ndarray, coded: np.ndarray) -> np.ndarray:
        return expected(coded, self.covariance) @ self.weights + self.intercepts


def expected(coded: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Each row with its NaNs at their conditional means in a centred Gaussian.

    Every row has its own known columns; conjugate gradients solve all rows together in matrix products.
    """
    given = known_somewhere(coded)
    known, links = ~np.isnan(coded[:, given]), covariance[given]
    residual, among = np.nan_to_num(coded[:, given]).astype(float), links[:, given]
    solution, direction, size = np.zeros_like(residual), np.zeros_like(residual), np.ones((len(coded), 1))
    for _ in range(_SOLVER_STEPS):
        step = residual / among.diagonal()
        former, size = size, (residual * step).sum(1, keepdims=True) + 1e-60
        direction = step + size / former * direction
        image = direction @ among * known
        length = (size - 1e-60) / ((direction * image).sum(1, keepdims=True) + 1e-60)
        solution += length * direction
        residual -= length * image
    return np.where(np.isnan(coded), solution @ links, coded)
