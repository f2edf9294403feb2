"""Gradient-boosted trees, which find the sharp thresholds that laboratory diagnoses rest on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import slices
from engine.diagnosis.training import TrainingCases, midpoints, softmax

_ROUNDS = 110
_DEPTH = 5
_RATE = 0.11
_PENALTY = 1.0
_CUTS_A_COLUMN = 256
_CUTS_A_ROUND = 256
_CASES_IN_CACHE = 400
_DIRECTIONS = 4  # with more diagnoses, splits are chosen on this many random mixtures of their gradients


@dataclass(frozen=True, eq=False)
class Boosting:
    """Each tree is complete, its nodes in heap order, and scores all diagnoses at once."""

    start: np.ndarray  # the log shares
    column: np.ndarray  # trees × nodes: the term that each asks about
    cut: np.ndarray  # infinite where a node does not split
    above: np.ndarray  # the share of a node's cases above its cut
    steps: np.ndarray  # trees × leaves × diagnoses

    @classmethod
    def fit(cls, training: TrainingCases) -> Self:
        cases, rng = training.cases, training.rng
        column, cut = _candidate_cuts(training.complete.T)
        truth, start = training.truth.astype(np.float32, order="F"), np.log(cases.shares).astype(np.float32)
        scores, gains, trees = np.tile(start, (len(cases), 1)), np.zeros(len(cut)), []
        for _ in range(_ROUNDS):
            training.progress.check()
            tried = _promising(column, gains, rng)
            chances = softmax(scores)
            gradient, curvature = truth - chances, chances * (1 - chances)
            # Cases that are already right are mostly skipped; those drawn stand in for the rest.
            # Where a leaf needs several of the drawn patients, more are drawn.
            interest = np.minimum(
                1, 5 * (np.abs(gradient) + curvature).sum(1) + (0.05 if training.fewest == 1 else 0.25)
            )
            rows = np.flatnonzero(rng.random(len(cases)) < 0.7 * interest)
            gradient, curvature = (part.take(rows, 0) / interest[rows, None] for part in (gradient, curvature))
            answers = training.complete.take(rows, 0).take(column[tried], 1) > cut[tried]
            patients = training.one_of_each_patient(rows) if training.fewest > 1 else None
            chosen, gain = _grow(answers, _sketch(gradient, rng), curvature.mean(1), patients, training.fewest)
            np.add.at(gains, tried[chosen], gain)
            node_column, node_cut = column[tried[chosen]], np.where(chosen < 0, np.inf, cut[tried[chosen]])
            leaf, above = _route(training.complete, node_column, node_cut)
            members = (leaf[rows] == np.arange(2**_DEPTH)[:, None]).astype(np.float32)
            steps = members @ gradient / (members @ curvature + _PENALTY) * _RATE * min(len(cases.classes) - 1, 2)
            if patients is not None and len(patients) < training.fewest:
                steps[:] = 0
            scores += steps.take(leaf, 0)
            trees.append((node_column, node_cut, above, steps))
        return cls(start, *map(np.array, zip(*trees, strict=True)))

    def scores(self, values: np.ndarray, coded: np.ndarray) -> np.ndarray:
        """The expected score, a patient being shared between both branches of an unknown finding."""
        asked = np.ascontiguousarray(coded.T)[self.column]
        above = np.where(np.isnan(asked), self.above[..., None], asked > self.cut[..., None])
        reach = np.ones((len(asked), 1, len(coded)), np.float32)
        for level in range(self.column.shape[1].bit_length()):
            upper = reach * above[:, 2**level - 1 : 2 ** (level + 1) - 1]
            reach = np.stack([reach - upper, upper], axis=2).reshape(len(asked), -1, len(coded))
        return self.start + reach.reshape(-1, len(coded)).T @ self.steps.reshape(-1, len(self.start))


def _candidate_cuts(by_column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    cuts = []
    for values in by_column:
        between = midpoints(np.unique(values)) if values.min() < values.max() else values[:1]
        cuts.append(between[np.unique(np.linspace(0, len(between) - 1, _CUTS_A_COLUMN).round().astype(int))])
    return np.repeat(np.arange(len(cuts)), list(map(len, cuts))), np.concatenate(cuts)


def _promising(column: np.ndarray, gains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A round's cuts: about half drawn from anywhere, half among the columns and cuts that have helped so far."""
    if len(column) <= _CUTS_A_ROUND:
        return np.arange(len(column))
    cuts = np.bincount(column)[column]
    helped = (0.7 * np.bincount(column, gains)[column] / cuts + 0.3 * gains) / (gains.sum() + 1e-12)
    chances = cuts**-0.5 / (cuts**-0.5).sum() + helped
    return np.argpartition(rng.exponential(size=len(column)) / chances, _CUTS_A_ROUND)[:_CUTS_A_ROUND]


def _sketch(gradient: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    diagnoses = gradient.shape[1]
    if diagnoses == 2:
        return gradient[:, :1]  # the other is its negative
    return (
        gradient if diagnoses <= _DIRECTIONS else gradient @ rng.standard_normal((diagnoses, _DIRECTIONS), np.float32)
    )


def _grow(
    answers: np.ndarray, gradient: np.ndarray, curvature: np.ndarray, patients: np.ndarray | None, fewest: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's best column of `answers` (cases × cuts), and its gain.

    One matrix product tries a whole level. It reads only the smaller child of each node: the other has the rest.
    A cut must leave `fewest` of the cases that are listed in `patients` on each side; -1 where none does.
    """
    cases, sums = np.arange(len(curvature)), np.column_stack([gradient, curvature])
    used = sums.shape[1]
    if patients is not None:
        sums = np.column_stack([sums, np.bincount(patients, minlength=len(cases))])
    node, chosen, gains = np.zeros(len(cases), np.intp), [], []
    both = _node_sums(answers, sums, cases, node, 1)
    for level in range(_DEPTH):
        if level:
            sizes = np.bincount(node, minlength=2**level)
            smaller = np.arange(0, 2**level, 2) + (sizes[1::2] < sizes[::2])
            rows = np.flatnonzero(smaller.take(node >> 1) == node)
            part = _node_sums(answers, sums, rows, node.take(rows) >> 1, len(smaller))
            both = np.repeat(both - part, 2, axis=0)
            both[smaller] = part
        upper, whole = both[..., :-1], both[..., -1:]
        lower = whole - upper
        gain = _worth(upper[:, :used]) + _worth(lower[:, :used]) - _worth(whole[:, :used])
        if patients is not None:
            gain[np.minimum(upper[:, -1], lower[:, -1]) < fewest] = -np.inf
        best = gain.max(1)
        chosen.append(np.where(np.isfinite(best), gain.argmax(1), -1))
        gains.append(np.maximum(best, 0))
        asked = chosen[-1].take(node)
        node = 2 * node + (answers.take(cases * answers.shape[1] + asked) & (asked >= 0))
    return np.concatenate(chosen), np.concatenate(gains)


def _node_sums(answers: np.ndarray, sums: np.ndarray, rows: np.ndarray, node: np.ndarray, nodes: int) -> np.ndarray:
    """Of the `rows` in each node: those above each cut, then all. Shape: nodes × sums × (cuts + 1)."""
    spread = np.zeros((len(rows), nodes * sums.shape[1]), np.float32)
    spread.reshape(-1, sums.shape[1])[np.arange(len(rows)) * nodes + node] = sums.take(rows, 0)
    totals = np.zeros((spread.shape[1], answers.shape[1] + 1), np.float32)
    above = np.ones((min(len(rows), _CASES_IN_CACHE), answers.shape[1] + 1), np.float32)
    for part in slices(len(rows), _CASES_IN_CACHE):
        count = len(rows[part])
        above[:count, :-1] = answers.take(rows[part], 0)
        totals += spread[part].T @ above[:count]
    return totals.reshape(nodes, sums.shape[1], -1)


def _worth(sums: np.ndarray) -> np.ndarray:
    return (sums[:, :-1] ** 2).sum(1) / (sums[:, -1] + _PENALTY)


def _route(complete: np.ndarray, column: np.ndarray, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each case's leaf, and the share of each node's cases that go above its cut."""
    node, offsets = np.zeros(len(complete), np.intp), np.arange(len(complete)) * complete.shape[1]
    visits = np.zeros(2 * len(cut) + 1, np.float32)
    for _ in range(_DEPTH):
        node = 2 * node + 1 + (complete.take(offsets + column[node]) > cut[node])
        visits += np.bincount(node, minlength=len(visits))
    return node - len(cut), visits[2::2] / np.maximum(visits[1::2] + visits[2::2], 1)
