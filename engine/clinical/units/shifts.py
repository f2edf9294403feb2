"""A finding that is a change of unit higher in some centres, files or periods than in the others.

Units whose ranges overlap, as CRP's mg/L and mg/dL do, form no clusters. Only such a shift shows them.
"""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from engine.clinical.findings.dictionary import Finding
from engine.clinical.units.clusters import NEAR, WIDE
from engine.clinical.units.spelling import Conversion

LOWER, UPPER, UNTOLD = 0, 1, -1
_FEWEST = 8  # values on each side
_CLEAR = 3.0  # the log of the likelihood ratio from which a group's unit, or a change's date, counts as told


@dataclass(frozen=True, eq=False)
class UnitShift:
    sides: np.ndarray  # LOWER, UPPER or UNTOLD for each row
    upwards: Conversion
    units: tuple[str, str]  # of the lower side and the upper


def find_shift(finding: Finding, numbers: np.ndarray, groups: np.ndarray, is_time: bool) -> UnitShift | None:
    """Cut the groups in two where the mean logarithms differ most, then seek two units that are so far apart.

    `groups` has a number or NaN for each row. Times are cut in their order, other groups in that of their means.
    """
    usable = (numbers > 0) & ~np.isnan(groups)
    logs, (keys, places) = np.log(numbers[usable]), np.unique(groups[usable], return_inverse=True)
    if len(keys) < 2 or len(logs) < 2 * _FEWEST:
        return None
    counts, sums = np.bincount(places), np.bincount(places, logs)
    order = np.arange(len(keys)) if is_time else np.argsort(sums / counts)
    sizes = np.cumsum(counts[order])[:-1]
    between = (np.cumsum(sums[order])[:-1] - sizes * logs.mean()) ** 2 * len(logs) / (sizes * (len(logs) - sizes))
    cut = int(np.argmax(between * (np.minimum(sizes, len(logs) - sizes) >= _FEWEST)))
    is_second = np.argsort(order)[places] > cut
    lower, upper = sorted((logs[~is_second], logs[is_second]), key=np.mean)
    variance = (logs.var() * len(logs) - between[cut]) / (len(logs) - 2)
    # Sorting many groups by their means makes a difference out of chance alone.
    is_real = between[cut] > variance * (25 + (0 if is_time else 2 * len(keys))) > 0
    if not is_real or min(len(lower), len(upper)) < _FEWEST or not (found := _units(finding, lower, upper, variance)):
        return None
    step, middle = upper.mean() - lower.mean(), (upper.mean() + lower.mean()) / 2
    if is_time:
        in_order = logs[np.argsort(places, kind="stable")]
        halves = (np.array_split(side, 2) for side in np.split(in_order, [sizes[cut]]))
        if any(abs(early.mean() - late.mean()) > step / 2 for early, late in halves):  # a trend
            return None
        near = np.flatnonzero(between[cut] - between < 2 * _CLEAR * variance)
        first = UPPER if logs[~is_second].mean() > middle else LOWER
        sides = np.select([groups <= keys[near[0]], groups >= keys[near[-1] + 1]], [first, 1 - first], UNTOLD)
    else:
        evidence = (sums - counts * middle) * step / variance
        sides = np.select([np.isin(groups, keys[way * evidence > _CLEAR]) for way in (-1, 1)], [LOWER, UPPER], UNTOLD)
    told = np.bincount(sides[usable] + 1, minlength=3)
    return UnitShift(sides, *found) if told[0] <= 0.3 * len(logs) and told[1:].all() else None


def _units(
    finding: Finding, lower: np.ndarray, upper: np.ndarray, variance: float
) -> tuple[Conversion, tuple[str, str]] | None:
    """The sides must be about equally wide, and each near the usual range in its unit."""
    low, high = math.exp(lower.mean()), math.exp(upper.mean())
    error, fitting = math.sqrt(variance * (1 / len(lower) + 1 / len(upper))), []
    if max(lower.std(), upper.std()) > 2.5 * min(lower.std(), upper.std()):
        return None
    for first, second in permutations(finding.units, 2):
        upwards = finding.units[first].inverse.then(finding.units[second])
        if upwards(low) < 1.5 * low:
            continue
        step, miss = math.log(upwards(low) / low), abs(math.log(upwards(low) / high))
        remoteness = finding.remoteness(low, first) + finding.remoteness(high, second)
        farthest = math.inf if finding.key in WIDE else min(2 * NEAR, 0.8 * step)
        if miss <= min(0.15 * step + 2.5 * error, step / 3) and variance < (0.8 * step) ** 2 and remoteness < farthest:
            fitting.append((miss + remoteness, (upwards, (first, second))))
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else None
