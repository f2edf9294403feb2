"""Extremely randomised trees. At an unknown finding a patient goes down both branches, as the past cases did."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.diagnosis.training import TrainingCases

_TREES = 60
_DEPTH = 24
_CASES_A_TREE = 3000
_SMALLEST_SPLIT = 3
_MORE_TRIES = 5  # where leaves must be large, as many cuts then fail
_SHARPNESS = 1.3
_FAINTEST_PATH = 0.03  # a path with less of the patient stops where it is


@dataclass(frozen=True, eq=False)
class Forest:
    """All trees grow together, a level at a time. Nodes lie in flat arrays: the roots first, children in pairs."""

    trees: int
    sharpness: float  # multiplies the log probabilities, which large leaves make too even
    column: np.ndarray  # the term that each node asks about
    cut: np.ndarray
    above: np.ndarray  # the share of its cases above the cut
    child: np.ndarray  # the lower one; -1 for a leaf
    shares: np.ndarray  # nodes × diagnoses

    @classmethod
    def fit(cls, training: TrainingCases) -> Self:
        labels, diagnoses = training.cases.labels, len(training.cases.classes)
        orders = [training.rng.permutation(len(labels)) for _ in range(_TREES)]
        if training.fewest > 1:  # a tree sees one visit of a patient, so that its sizes count patients
            orders = [order[training.one_of_each_patient(order)] for order in orders]
        rows, smallest = np.concatenate([order[:_CASES_A_TREE] for order in orders]), 2 * training.fewest
        sizes, grown = np.full(_TREES, len(rows) // _TREES), 0
        levels: list[tuple[np.ndarray, ...]] = []
        while len(sizes):
            cells = np.repeat(np.arange(len(sizes)) * diagnoses, sizes) + labels[rows]
            counts = np.bincount(cells, minlength=len(sizes) * diagnoses).reshape(len(sizes), -1)
            mixed = (counts.max(1) < sizes) & (sizes >= max(smallest, _SMALLEST_SPLIT)) & (len(levels) < _DEPTH)
            column, cut, above = np.zeros(len(sizes), np.intp), np.zeros(len(sizes), np.float32), np.zeros_like(sizes)
            if mixed.any():
                splits = _best_splits(training, rows[np.repeat(mixed, sizes)], counts[mixed])
                column[mixed], cut[mixed], above[mixed] = splits
            split = above > 0
            grown += len(sizes)
            child = np.where(split, grown + 2 * (np.cumsum(split) - 1), -1)
            shares = np.divide(counts, sizes[:, None], dtype=np.float32)
            levels.append((column, cut, np.divide(above, sizes, dtype=np.float32), child, shares))
            rows, node = rows[np.repeat(split, sizes)], np.repeat(np.flatnonzero(split), sizes[split])
            is_above = training.complete.take(rows * training.complete.shape[1] + column[node]) > cut[node]
            rows = rows[np.argsort(2 * node + is_above, kind="stable")]
            sizes = np.column_stack([sizes - above, above])[split].ravel()
        return cls(_TREES, 1 if training.fewest == 1 else _SHARPNESS, *map(np.concatenate, zip(*levels, strict=True)))

    def scores(self, values: np.ndarray, coded: np.ndarray) -> np.ndarray:
        from scipy.sparse import coo_array

        patient, node = np.divmod(np.arange(len(coded) * self.trees), self.trees)
        weight, ends = np.ones(len(node)), []
        while len(node):
            child = self.child.take(node)
            is_end = (child < 0) | (weight < _FAINTEST_PATH)
            ended, going = np.flatnonzero(is_end), np.flatnonzero(~is_end)
            ends.append((patient.take(ended), node.take(ended), weight.take(ended)))
            patient, node, weight, child = patient.take(going), node.take(going), weight.take(going), child.take(going)
            value = coded.take(patient * coded.shape[1] + self.column.take(node))
            forked = np.flatnonzero(np.isnan(value))  # these go on below the cut, and a copy of each above it
            upper = weight.take(forked) * self.above.take(node.take(forked))
            weight[forked] -= upper
            node = np.concatenate([child + (value > self.cut.take(node)), child.take(forked) + 1])
            patient, weight = np.concatenate([patient, patient.take(forked)]), np.concatenate([weight, upper])
        patient, node, weight = map(np.concatenate, zip(*ends, strict=True))
        reached = coo_array((weight, (patient, node)), shape=(len(coded), len(self.shares)))
        return self.sharpness * np.log(reached @ self.shares / self.trees + 1e-6)


def _best_splits(
    training: TrainingCases, rows: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node the purest of a few random cuts: its column, its value and the cases above it (0: none found)."""
    width, rng, (nodes, diagnoses) = training.complete.shape[1], training.rng, counts.shape
    sizes = counts.sum(1)
    starts, offsets = np.cumsum(sizes) - sizes, rows * width
    cells = np.repeat(np.arange(nodes) * diagnoses, sizes) + training.cases.labels[rows]
    best = np.zeros((4, nodes))
    for _ in range((int(1.3 * np.sqrt(width)) + 2) * (1 if training.fewest == 1 else _MORE_TRIES)):
        training.progress.check()
        column = rng.integers(width, size=nodes)
        values = training.complete.take(offsets + np.repeat(column, sizes))
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
        cut = low + (high - low) * rng.random(nodes, np.float32)
        upper = np.bincount(cells, values > np.repeat(cut, sizes), counts.size).reshape(nodes, -1)
        above = upper.sum(1)
        purity = (upper**2).sum(1) / np.maximum(above, 1) + ((counts - upper) ** 2).sum(1) / (sizes - above)
        allowed = np.minimum(above, sizes - above) >= training.fewest
        best = np.where(allowed & (purity > best[0]), [purity, column, cut, above], best)
    return best[1], best[2], best[3]
