"""Two clusters of numbers that lie a change of unit apart."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from engine.clinical.findings.dictionary import Finding, finding_mentioned, finding_named
from engine.clinical.units.spelling import Conversion

_USUAL_FACTORS = (10, 100, 1000, 17.1, 18.016, 38.67, 59.48, 88.4)
_FEWEST = 3  # for a cluster; one or two such values are strays
_FEWEST_TO_COMPARE = 8
_VALLEY = 0.125  # of the distance between the clusters' medians, to each side of its middle
_VALLEY_PLACES = np.array([0.5, 0.55, 0.45, 0.6, 0.4, 0.65])  # a long upper tail moves the valley up
NEAR = math.log(2.5)  # to the usual range, for a cluster's median
# Illness moves these tenfold and more, so a healthy and a sick cluster look like two units.
WIDE = {"crp", "hs_crp", "tsh", "ferritin", "d_dimer", "procalcitonin", "troponin_i", "troponin_t", "bnp", "nt_probnp"}
WIDE |= {"urine_acr", "urine_pcr", "urine_protein_24h", "psa", "cea", "afp", "hcg", "ca_125", "ca_19_9", "ca_15_3"}
WIDE |= {"lipoprotein_a", "creatine_kinase", "myoglobin", "lipase", "amylase", "insulin", "prolactin", "pth", "fsh"}
WIDE |= {"testosterone", "estradiol", "progesterone", "lh", "age"}
# These rise as far in some illnesses, but seldom as a tight cluster.
_RISING = {"bilirubin", "direct_bilirubin", "alt", "ast", "ggt", "ldh", "alkaline_phosphatase", "cortisol"}


@dataclass(frozen=True)
class TwoClusters:
    below: float  # numbers up to here are in the lower cluster
    above: float  # from here in the upper; those between could be in either
    upwards: Conversion
    units: tuple[str, str] | None  # of the lower and the upper; None for a finding that is not known


def two_clusters(name: str, numbers: np.ndarray) -> TwoClusters | None:
    """Split the logarithms at a valley, then seek two units that bring the clusters' medians together."""
    logs = np.log(np.sort(numbers[numbers > 0]))
    return _at_valley(name, logs) or _low_strays(name, logs)


def _low_strays(name: str, logs: np.ndarray) -> TwoClusters | None:
    """One or two far below the rest, and amid it in another unit: 1.75 among centimetres. High ones are impossible."""
    if len(logs) < 10 or (steps := np.diff(logs[:_FEWEST])).max() < math.log(5) or _distinct(logs) < 8:
        return None
    if not (finding := finding_named(name)) or finding.key in WIDE:
        return None
    strays, rest = np.split(np.exp(logs), [steps.argmax() + 1])
    if np.log(rest).std() > 0.5 or not (unit := finding.evident_unit(rest)):  # a wide spread has a long tail
        return None
    for other, change in finding.units.items():
        upwards = change.inverse.then(finding.units[unit])
        if rest[0] <= upwards(strays[0]) and upwards(strays[-1]) <= rest[-1]:
            return TwoClusters(strays[-1] * 1.001, rest[0] / 2, upwards, (other, unit))
    return None


def _at_valley(name: str, logs: np.ndarray) -> TwoClusters | None:
    if len(logs) < 2 * _FEWEST or logs[-_FEWEST] - logs[_FEWEST - 1] < 0.4:
        return None
    for size in _splits(logs):
        lower, upper = logs[:size], logs[size:]
        low, high = _median(lower), _median(upper)
        margin, middles = _VALLEY * (high - low), low + _VALLEY_PLACES * (high - low)
        counts = np.searchsorted(logs, middles + margin) - np.searchsorted(logs, middles - margin)
        middle, crowding = middles[counts.argmin()], counts.min() / min(len(lower), len(upper))
        if high - low < 0.4 or crowding > 0.6 or _distinct(logs) < 8:
            continue
        if not (finding := finding_mentioned(name)):
            found = _usual_factor(lower, upper) if crowding <= 0.05 else None
        elif len(name) <= 3 and max(lower.std(), upper.std()) > 0.7:  # "tc" may be a time as well as cholesterol
            continue
        else:
            found = _known_units(finding, lower, upper, crowding)
        if found:
            below, above = _true_extremes(finding, found[1], lower, upper)
            return TwoClusters(min(math.exp(middle - margin), below), max(math.exp(middle + margin), above), *found)
    return None


def _true_extremes(
    finding: Finding | None, units: tuple[str, str] | None, lower: np.ndarray, upper: np.ndarray
) -> tuple[float, float]:
    """From where to where a number may be a grave result in either unit: a glucose of 40 is, in mmol/L and mg/dL."""
    low, high = math.exp(_median(lower)), math.exp(_median(upper))
    if not finding or not units:
        return low * math.exp(4 * lower.std()), high / math.exp(4 * upper.std())
    lowest_usual = finding.units[units[1]](finding.typical[0]) if finding.typical else math.inf
    highest_possible = finding.units[units[0]](finding.possible[1])
    return high / 6 if high > 12 * low else math.inf, min(highest_possible, lowest_usual, 0.7 * high)


def _splits(logs: np.ndarray) -> Iterator[int]:
    """Sizes of the lower cluster: from the widest gap and from Otsu's threshold, each moved to between the medians."""
    sizes = np.arange(_FEWEST, len(logs) - _FEWEST + 1)
    between = np.cumsum(logs - logs.mean())[sizes - 1] ** 2 / (sizes * (len(logs) - sizes))
    found = set()
    for size in sizes[[(logs[sizes] - logs[sizes - 1]).argmax(), between.argmax()]].tolist():
        for _ in range(2):
            middle = (_median(logs[:size]) + _median(logs[size:])) / 2
            size = min(max(int(np.searchsorted(logs, middle)), 1), len(logs) - 1)
        if size not in found and _FEWEST <= size <= len(logs) - _FEWEST:
            found.add(size)
            yield size


def _known_units(
    finding: Finding, lower: np.ndarray, upper: np.ndarray, crowding: float
) -> tuple[Conversion, tuple[str, str] | None] | None:
    low, high = math.exp(_median(lower)), math.exp(_median(upper))
    fitting = []
    for units in permutations(finding.units, 2):
        upwards = finding.units[units[0]].inverse.then(finding.units[units[1]])
        if upwards(low) < 1.5 * low:
            continue
        distance, miss = math.log(upwards(low) / low), abs(math.log(upwards(low) / high))
        remoteness = finding.remoteness(low, units[0]) + finding.remoteness(high, units[1])
        # How odd the clusters would be if both were in the same one of these units.
        as_one = min(max(finding.remoteness(low, unit), finding.remoteness(high, unit)) for unit in units)
        is_small_step = distance < math.log(5)
        if miss > distance / 4:
            continue
        if as_one < math.inf:
            if crowding > 0.25:
                continue
            if distance < math.log(300 if finding.key in WIDE else 2):
                continue
            if _illness_spans(finding, distance) and not _are_copies(lower, upper, distance, miss):
                continue
        if remoteness < (math.inf if finding.key in WIDE else 0.1 if is_small_step else 2 * NEAR):
            fitting.append((miss + remoteness, (upwards, (units[0], units[1]))))
    return min(fitting, key=lambda pair: pair[0])[1] if fitting else None


def _illness_spans(finding: Finding, distance: float) -> bool:
    """Whether the sick may well lie so far from the healthy, as with urea; never with haemoglobin."""
    is_skewed = not finding.typical or finding.typical[1] >= 1.6 * finding.typical[0]
    return finding.key in _RISING or (is_skewed and distance < math.log(15))


def _are_copies(lower: np.ndarray, upper: np.ndarray, distance: float, miss: float) -> bool:
    """Whether the clusters are equally wide, and the factor apart within their sampling error."""
    narrow, wide = sorted((lower.std(), upper.std()))
    error = 0.05 + 3 * wide * math.sqrt(1 / len(lower) + 1 / len(upper))
    is_alike = wide <= min(1.7 * narrow, distance / 3.5)
    return bool(min(len(lower), len(upper)) >= _FEWEST_TO_COMPARE and is_alike and miss <= error)


def _usual_factor(lower: np.ndarray, upper: np.ndarray) -> tuple[Conversion, tuple[str, str] | None] | None:
    """Without a name to go by, the clusters must be tight copies of each other."""
    low, high = _median(lower), _median(upper)
    if min(len(lower), len(upper)) < _FEWEST_TO_COMPARE or min(_distinct(lower), _distinct(upper)) < 5:
        return None
    if 35 < math.exp(low) < 40 and 95 < math.exp(high) < 104 and max(lower.std(), upper.std()) < 0.05:
        return Conversion(1.8, 32), ("°C", "°F")
    factor = min(_USUAL_FACTORS, key=lambda factor: abs(high - low - math.log(factor)))
    distance = math.log(factor)
    is_tight = max(lower.std(), upper.std()) <= distance / 7
    are_copies = _are_copies(lower, upper, distance, abs(high - low - distance))
    return (Conversion(factor), None) if is_tight and are_copies else None


def _median(rising: np.ndarray) -> float:
    return float(rising[len(rising) // 2])


def _distinct(rising: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(np.diff(rising)))
