"""The search for the cuts that maximise CR1. A cut is the number of distinct values on its left."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from engine.compactness import criteria
from engine.compactness.cases import SEED
from engine.progress import check_cancelled

# Every choice of cuts is tried while choices × intervals × classes stays below this.
EXHAUSTIVE_WORK = 2_000_000
STARTS = 24
SEARCH_STEPS = 96


@dataclass(frozen=True)
class Split:
    cr1: float
    cuts: tuple[float, ...]  # the last value on the left of each cut
    exact: bool = True


def cr1(values: np.ndarray, labels: np.ndarray) -> Split:
    """CR1 of one finding, from the cases that have a value."""
    distinct, counts = tally(values, labels)
    counts = counts[counts.any(axis=1), :, None]
    classes = len(counts)
    wanted = min(classes, len(distinct)) - 1
    if wanted < 1:
        return Split(0.0, ())
    below = cumulate(counts)
    choices = comb(len(distinct) - 1, wanted)
    exact = wanted == 1 or choices * (wanted + 1) * classes <= EXHAUSTIVE_WORK
    if wanted == 1:
        trials = greedy_cuts(below, 1)
    elif exact:
        trials = np.array(list(combinations(range(1, len(distinct)), wanted))).T
    else:
        trials = _search(below, wanted)
    scores = criteria.score(pairs_at(below, trials))
    best = int(scores.argmax())
    return Split(float(scores[best]), tuple(distinct[trials[:, best] - 1].tolist()), exact)


def tally(values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct known values, and each class's cases at each: (classes, values)."""
    check_cancelled()
    known = ~np.isnan(values)
    distinct, position = np.unique(values[known], return_inverse=True)
    return distinct, criteria.count(position, labels[None, known], len(distinct), int(labels.max()) + 1)[:, :, 0]


def cumulate(counts: np.ndarray) -> np.ndarray:
    """The cases below each possible cut, from 0 to all: (classes, values + 1, tables)."""
    below = np.zeros((len(counts), counts.shape[1] + 1, counts.shape[2]))
    np.cumsum(counts, axis=1, out=below[:, 1:])
    return below


def pairs_at(below: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """`criteria.pairs` of the intervals that `cuts`, shaped (cuts, tables), make."""
    ends = np.zeros((2, cuts.shape[1]), int)
    ends[1] = below.shape[1] - 1
    at_edges = _at(below, np.sort(np.vstack([ends, cuts]), axis=0))
    return criteria.pairs(at_edges[:, 1:] - at_edges[:, :-1])


def coarse_edges(sizes: np.ndarray, steps: int, wanted: int) -> np.ndarray:
    """About `steps` of the possible cuts, evenly spread over the cases, with both ends."""
    if len(sizes) <= steps:
        return np.arange(len(sizes) + 1)
    reached = np.cumsum(sizes)
    even = np.searchsorted(reached, np.linspace(0, reached[-1], steps + 1)[1:-1])
    # A weak finding does best with one real cut and the rest spent on slivers, so those must be on offer.
    slivers = np.arange(min(wanted, len(sizes)))
    return np.unique(np.concatenate([slivers, even, even + 1, [len(sizes)]]))


def greedy_cuts(below: np.ndarray, wanted: int) -> np.ndarray:
    """Add the best cut, `wanted` times: exact for one cut. (wanted, tables)."""
    cuts = np.empty((0, below.shape[2]), int)
    for _ in range(wanted):
        cuts = np.vstack([cuts, _best_addition(below, cuts)])
    return cuts


def move_cuts(below: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Take out each cut in turn, and put it back wherever it does most good."""
    for _ in range(len(cuts)):
        cuts = np.vstack([cuts[1:], _best_addition(below, cuts[1:])])
    return np.sort(cuts, axis=0)


def _search(below: np.ndarray, wanted: int) -> np.ndarray:
    """Climb from many starts on a coarse grid, then polish the winner on every value."""
    edges = coarse_edges(np.diff(below.sum(axis=0)[:, 0]), SEARCH_STEPS, wanted + 1)
    coarse = below[:, edges]
    random = np.random.default_rng(SEED)
    starts = random.random((len(edges) - 2, STARTS)).argsort(axis=0)[:wanted] + 1
    starts[:, :1] = greedy_cuts(coarse, wanted)
    cuts = _climb(coarse, starts)
    return _climb(below, edges[cuts[:, [criteria.score(pairs_at(coarse, cuts)).argmax()]]])


def _climb(below: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    reached = -1.0
    while (total := criteria.score(pairs_at(below, cuts)).sum()) > reached:
        reached, cuts = total, move_cuts(below, cuts)
    return cuts


def _best_addition(below: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    size, tables = below.shape[1], cuts.shape[1]
    taken = np.zeros((size, tables), bool)
    taken[[0, -1]] = True
    taken[cuts, np.arange(tables)] = True
    if len(cuts):
        position = np.arange(size)[:, None]
        left = below - _at(below, np.maximum.accumulate(position * taken, axis=0))
        right = _at(below, np.minimum.accumulate(np.where(taken, position, size)[::-1], axis=0)[::-1]) - below
    else:
        left, right = below, below[:, -1:] - below
    # The new cut parts every pair that has one case on either side of it, within its interval.
    same_parted = 2 * np.einsum("cgt,cgt->gt", left, right)
    all_parted = 2 * left.sum(axis=0) * right.sum(axis=0)
    together, _, apart, _ = pairs_at(below, cuts)
    return np.where(taken, -1, (together - same_parted) * (apart + all_parted - same_parted)).argmax(axis=0)


def _at(below: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """below[:, positions[i, t], t], where one table may serve for all."""
    tables = below.shape[2]
    return below.reshape(len(below), -1).take(positions * tables + np.arange(tables), axis=1)
