"""Each treatment's mean outcome and the contrasts between them, from doubly robust scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.modelling.pooling import pool
from engine.treatment.models import KnownOutcomes
from engine.treatment.sample import TreatedSample


@dataclass(frozen=True, eq=False)
class Effects:
    """The last axis of each array holds the estimate and the ends of its 95% interval.

    The intervals of the contrasts are so wide that all those against the reference hold together.
    """

    means: np.ndarray  # by arm
    differences: np.ndarray  # arms × arms: the first less the second
    ratios: np.ndarray  # the same, of risks; NaN for a number, or an arm without events

    def is_clear(self, arm: int, versus: int = 0) -> bool:
        return bool(self.differences[arm, versus, 1] > 0 or self.differences[arm, versus, 2] < 0)


def robust_scores(
    sample: TreatedSample, known: KnownOutcomes, expected: np.ndarray, chances: np.ndarray, among: np.ndarray
) -> np.ndarray:
    """Augmented inverse probability weighting, with weights that average 1 in each arm.

    `expected`, `chances` and the result: patients × arms. Only the patients `among` (a mask) have valid scores.
    """
    members = sample.members
    weights = members * (among * known.weights)[:, None] / chances
    weighted = weights * among.sum() / weights.sum(0) * np.nan_to_num(sample.outcome[:, None] - expected)
    for arm, censoring in enumerate(known.censorings):
        own = members[:, arm]
        extra = censoring.augmentation(weighted[own, arm])
        weighted[own, arm] += extra - extra[among[own]].mean()
    return expected + weighted


def crude_effects(sample: TreatedSample) -> Effects:
    """Plain means and shares; with follow-up, Kaplan–Meier's estimate, or with competing events Aalen–Johansen's."""
    members, count = sample.members, len(sample.arms)
    known = KnownOutcomes.of(sample, np.empty((count, 0)))
    means = np.nan_to_num(sample.outcome) * known.weights @ members / (known.weights @ members)
    scores = robust_scores(sample, known, np.tile(means, (count, 1)), np.ones(1), np.ones(count, bool))
    return pooled_effects([scores], members.sum(0), sample.is_risk)


def pooled_effects(scores: Sequence[np.ndarray], sizes: np.ndarray, is_risk: bool) -> Effects:
    """By Rubin's rules over the completed tables, each with its scores (patients × arms)."""
    means = np.array([each.mean(0) for each in scores])
    covariances = np.array([np.cov(each.T) / len(each) for each in scores])
    if is_risk:  # half an event's worth, so that an arm without any is not taken as certain
        means, covariances = means.clip(0, 1), covariances + np.diag(0.5 / sizes**2)
    variances, freedom = np.einsum("dii->di", covariances), sizes.min() * 2.0 - 2

    def contrast(estimates: np.ndarray, scales: np.ndarray) -> np.ndarray:
        own = variances * scales**2
        spread = own[:, :, None] + own[:, None] - 2 * covariances * scales[:, :, None] * scales[:, None]
        pooled = pool(estimates[:, :, None] - estimates[:, None], spread.clip(0), freedom)
        return np.stack([pooled.estimate, *replace(pooled, comparisons=len(sizes) - 1).interval], -1)

    pooled, risks = pool(means, variances, freedom), np.where(is_risk & (means > 1e-9), means, np.nan)
    interval = pooled.share_interval(sizes) if is_risk else pooled.interval
    ratios = np.exp(contrast(np.log(risks), 1 / risks).clip(-50, 50))
    return Effects(np.stack([pooled.estimate, *interval], -1), contrast(means, np.ones_like(means)), ratios)


def e_value(ratio: float) -> float:
    """VanderWeele and Ding's: the least risk ratio with both treatment and outcome that could explain this one."""
    ratio = max(ratio, 1 / ratio)
    return float(ratio + np.sqrt(ratio * (ratio - 1)))
