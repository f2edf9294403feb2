"""Tails of Student's t and of χ². Importing scipy for these would take longer than most models do."""

import math
from functools import lru_cache
from statistics import NormalDist

NORMAL_CRITICAL = NormalDist().inv_cdf(0.975)
_AS_NORMAL = 1e7  # degrees of freedom


def t_tails(t: float, degrees_of_freedom: float) -> float:
    """The two-sided p-value."""
    if math.isnan(t) or not degrees_of_freedom > 0:
        return math.nan
    if degrees_of_freedom > _AS_NORMAL or math.isinf(t):
        return math.erfc(abs(t) / math.sqrt(2))
    total = degrees_of_freedom + t * t
    return _incomplete_beta(degrees_of_freedom / 2, 0.5, degrees_of_freedom / total, t * t / total)


@lru_cache(4096)
def critical_t(degrees_of_freedom: float, comparisons: int = 1) -> float:
    """For 95% intervals of which all `comparisons` hold together (Šidák).

    Newton's steps rise to it from the normal value, as the tail is convex.
    """
    tails = 1 - 0.95 ** (1 / comparisons)
    t, half = NormalDist().inv_cdf(1 - tails / 2), degrees_of_freedom / 2
    if not 0 < degrees_of_freedom <= _AS_NORMAL:
        return t if degrees_of_freedom > 0 else math.nan
    peak = math.exp(math.lgamma(half + 0.5) - math.lgamma(half)) / math.sqrt(math.pi * degrees_of_freedom)
    for _ in range(60):
        density = peak * (1 + t * t / degrees_of_freedom) ** -(half + 0.5)
        t += (step := (t_tails(t, degrees_of_freedom) - tails) / (2 * density))
        if step < 1e-10 * t:
            break
    return t


def chi_square_tail(statistic: float, degrees_of_freedom: int) -> float:
    """By the finite series for whole degrees of freedom."""
    if statistic <= 0 or degrees_of_freedom < 1:
        return 1.0
    half, is_odd = statistic / 2, degrees_of_freedom % 2
    powers = (k + is_odd / 2 for k in range(degrees_of_freedom // 2))
    series = sum(math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(series + is_odd * math.erfc(math.sqrt(half)), 1.0)


def _incomplete_beta(a: float, b: float, x: float, rest: float) -> float:
    """Regularised, by Lentz's continued fraction. `rest` is 1 − x, without its rounding."""
    if x <= 0:
        return 0.0
    if x > (a + 1) / (a + b + 2):
        return 1 - _incomplete_beta(b, a, rest, x)
    front = math.exp(math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log(rest)) / a
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 2000):
        m = step // 2
        part = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        upper, lower = 1 + part / upper or 1e-300, 1 / (1 + part * lower or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return front / fraction
