"""Rubin's rules: one estimate and its 95% interval from those of several completed tables."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import wilson_interval
from engine.modelling.distributions import critical_t


@dataclass(frozen=True)
class Pooled:
    """Arrays of one shape, an element for each quantity."""

    estimate: np.ndarray
    variance: np.ndarray
    degrees_of_freedom: np.ndarray
    from_gaps: np.ndarray  # the share of the variance that is due to the gaps
    comparisons: int = 1  # so many of the intervals hold together

    @property
    def _critical_t(self) -> np.ndarray:
        each = [critical_t(own, self.comparisons) for own in np.ravel(self.degrees_of_freedom).tolist()]
        return np.reshape(each, np.shape(self.degrees_of_freedom))

    @property
    def interval(self) -> tuple[np.ndarray, np.ndarray]:
        margin = self._critical_t * np.sqrt(self.variance)
        return self.estimate - margin, self.estimate + margin

    def share_interval(self, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's interval at the number of cases that the variance is worth, so that it stays within 0 to 1."""
        share = self.estimate
        with np.errstate(divide="ignore", invalid="ignore"):
            worth = np.where(self.variance > 1e-20, np.minimum(share * (1 - share) / self.variance, cases), cases)
            return wilson_interval(share, worth, self._critical_t)


def pool(estimates: np.ndarray, variances: np.ndarray, degrees_of_freedom: np.ndarray | float) -> Pooled:
    """Rubin's rules, with Barnard and Rubin's degrees of freedom.

    `estimates` and `variances`: tables × quantities. `degrees_of_freedom` are those of one complete table.
    """
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(0, ddof=1) if count > 1 else np.zeros_like(estimates[0])
    between = np.where(np.ptp(estimates, axis=0) == 0, 0, between)
    total = variances.mean(0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        from_gaps = np.where(between > 0, between / total, 0)
        observed = (degrees_of_freedom + 1) / (degrees_of_freedom + 3) * degrees_of_freedom * (1 - from_gaps)
        adjusted = 1 / (from_gaps**2 / max(count - 1, 1) + 1 / observed)
    return Pooled(estimates.mean(0), total, np.where(from_gaps > 0, adjusted, degrees_of_freedom), from_gaps)
