"""Kernel ridge regression: an estimate from the most similar rows, with exact leave-one-out errors."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import known_of, largest, slices
from engine.filling.auto.cholesky import times_transposed, whiten
from engine.filling.auto.gaussian import Completion
from engine.progress import Progress

VARIANCE_AS_DISTANCE = 0.15  # the share of a filled input's variance that counts as distance
MOST_INPUTS = 48
_STEP_QUANTILES = np.array([0, 0.04, 0.15, 0.3, 0.5, 0.7, 0.85, 0.96, 1])
_CELLS_IN_CACHE = 100_000
_SPREAD_ROWS = 500
_MOST_SHOWN = 500  # rows among which a sparse kernel names the most similar
_UNSEEN = 0.2  # the variance that its landmarks cannot express, which counts as noise
_JITTER, _ROUNDING = 0.02, 3e-5  # these keep equal landmarks apart in single precision


@dataclass(frozen=True)
class Steps:
    """Inputs as soft thresholds passed, so that distance counts the cuts between two rows, as a forest does."""

    inputs: np.ndarray
    cuts: np.ndarray

    @classmethod
    def fit(cls, coded: np.ndarray) -> "Steps":
        inputs, cuts = [], []
        for position, column in enumerate(coded.T):
            known = np.sort(known_of(column))
            marks = known[np.append(True, np.diff(known) > 0)]
            if len(marks) >= len(_STEP_QUANTILES):
                marks = np.unique(known[(_STEP_QUANTILES * (len(known) - 1)).astype(int)])
            cuts += list((marks[1:] + marks[:-1]) / 2)
            inputs += [position] * (len(marks) - 1)
        return cls(np.array(inputs, int), np.array(cuts, np.float32))


@dataclass(frozen=True)
class KernelSpace:
    """Where rows lie. Plain inputs go with an exponential kernel, steps with a Matérn 3/2 kernel."""

    inputs: np.ndarray
    cuts: np.ndarray | None
    scales: np.ndarray

    @classmethod
    def fit(cls, rows: Completion, relevance: np.ndarray, steps: Steps | None, reach: float) -> "KernelSpace":
        """`reach` is the kernel's length scale, as a share of the distance between two random rows."""
        order = largest(relevance, MOST_INPUTS)
        inputs = order[np.cumsum(relevance[order]) - relevance[order] < 0.98 * relevance.sum()]
        cuts, weights = None, relevance[inputs]
        if steps:
            chosen = np.bincount(inputs, minlength=len(relevance))[steps.inputs] > 0
            inputs, cuts = steps.inputs[chosen], steps.cuts[chosen]
            weights = relevance[inputs] / np.sqrt(np.bincount(inputs)[inputs])
        scales = np.sqrt(weights / weights.sum()).astype(np.float32)
        spread = _coordinates(rows.take(slice(_SPREAD_ROWS)), inputs, cuts).var(1) @ scales**2
        return cls(inputs, cuts, scales / np.float32(reach * np.sqrt(2 * max(spread, 0.003))))

    def place(self, rows: Completion) -> np.ndarray:
        """Each row's coordinates, then its squared length with its doubt, then 1."""
        points = np.empty((len(self.inputs) + 2, len(rows.values)), np.float32)  # transposed, for long loops
        coordinates, weights = _coordinates(rows, self.inputs, self.cuts), self.scales**2 * 1.00001
        np.multiply(coordinates, self.scales[:, None], out=points[:-2])
        squares = np.square(coordinates, out=coordinates)
        if self.cuts is None:
            lengths, doubts = weights @ squares, weights @ rows.variance.T[self.inputs]
        else:
            read, owners = _owners(self.inputs)
            by_input = (owners == np.arange(len(read))[:, None]) * weights
            squares, is_gap = by_input @ squares, rows.variance.T[read] > 0
            lengths, doubts = squares.sum(0), ((by_input.sum(1, keepdims=True) - squares) * is_gap).sum(0)
        points[-2], points[-1] = lengths + VARIANCE_AS_DISTANCE * doubts + 1e-4, 1
        return points.T

    def similarity(self, points: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        distance = points @ anchors
        np.sqrt(np.abs(distance, out=distance), out=distance)
        similarity = np.negative(distance)
        np.exp(similarity, out=similarity)
        if self.cuts is not None:
            distance += 1
            similarity *= distance
        return similarity


def _coordinates(rows: Completion, inputs: np.ndarray, cuts: np.ndarray | None) -> np.ndarray:
    """Before they are scaled. Shape: inputs or steps × rows."""
    if cuts is None:
        return rows.values.T[inputs].astype(np.float32, copy=False)
    read, owners = _owners(inputs)
    steps = rows.values.T[read].astype(np.float32, copy=False).take(owners, 0)
    steps -= cuts[:, None]
    steps *= (0.85 / np.sqrt(rows.variance.T[read] + 0.02)).take(owners, 0)
    return np.tanh(steps, out=steps)


def _owners(inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct inputs, and each step's place among them. An input's steps lie side by side."""
    is_first = np.ones(len(inputs), bool)
    is_first[1:] = inputs[1:] > inputs[:-1]
    return inputs[is_first], is_first.cumsum() - 1


@dataclass(frozen=True)
class Kernel:
    space: KernelSpace
    anchors: np.ndarray  # of the first rows, which begin with the landmarks
    pulls: np.ndarray  # landmarks × targets
    level: np.ndarray

    @property
    def _landmarks(self) -> np.ndarray:
        return self.anchors[:, : len(self.pulls)]

    def predict(self, rows: Completion) -> np.ndarray:
        points, step = self.space.place(rows), _CELLS_IN_CACHE // len(self.pulls)
        estimates = np.empty((len(points), len(self.level)))
        for part in slices(len(points), step):
            estimates[part] = self.space.similarity(points[part], self._landmarks) @ self.pulls
        return estimates + self.level

    def similarity(self, rows: Completion) -> np.ndarray:
        return self.space.similarity(self.space.place(rows), self.anchors)

    def steepness(self, rows: Completion) -> np.ndarray:
        """How steeply an exponential kernel's estimates change along each input, over its first landmark `rows`."""
        points = self.space.place(rows)
        distance = np.sqrt(abs(points @ self._landmarks))
        falls = np.exp(-distance) / np.maximum(distance, 0.02)
        np.fill_diagonal(falls, 0)
        landmarks, squares = self._landmarks[:-2].T / -2, 0
        for pull in self.pulls.T[largest(abs(self.pulls).sum(0), 6)]:
            squares += ((falls @ (pull[:, None] * landmarks) - (falls @ pull)[:, None] * points[:, :-2]) ** 2).mean(0)
        steepness = np.zeros(rows.values.shape[1])
        steepness[self.space.inputs] = np.sqrt(squares + 1e-20) * self.space.scales
        return steepness


def anchors_of(points: np.ndarray) -> np.ndarray:
    """Placed rows, laid out so that `other points @ anchors` gives squared distances."""
    return np.vstack([-2 * points[:, :-2].T, points[:, -1], points[:, -2]])


def fit_kernel(
    space: KernelSpace, rows: Completion, targets: np.ndarray, noise: np.ndarray, landmarks: int, progress: Progress
) -> tuple[Kernel, np.ndarray]:
    """Fitted on the first rows. Also gives every row's targets as predicted without that row."""
    points, wanted = space.place(rows.take(slice(landmarks))), targets[:landmarks].astype(np.float32)
    anchors = anchors_of(points)
    gram, step = np.zeros((len(points), len(points)), np.float32), _CELLS_IN_CACHE // len(points)
    for start in range(0, len(points), step):  # only the lower triangle is read
        end = start + step
        gram[start:end, :end] = space.similarity(points[start:end], anchors[:, :end])
    np.fill_diagonal(gram, 1.005 + noise[:landmarks])
    whiten(gram, progress)
    evenness = gram.sum(1) @ gram
    level = evenness @ wanted / evenness.sum()
    pulls = gram.T @ (gram @ (wanted - level))
    isolation = np.einsum("ij,ij->j", gram, gram) - evenness**2 / evenness.sum()
    kernel = Kernel(space, anchors, pulls, level)
    return kernel, np.vstack([wanted - pulls / isolation[:, None], kernel.predict(rows.take(slice(landmarks, None)))])


def fit_sparse_kernel(
    space: KernelSpace, rows: Completion, targets: np.ndarray, noise: np.ndarray, landmarks: int, progress: Progress
) -> tuple[Kernel, np.ndarray]:
    """Like `fit_kernel`, but all rows teach: a ridge regression on their similarities to the first few.

    That is the subset of regressors of Rasmussen and Williams (2006), section 8.3.1.
    """
    points = space.place(rows)
    anchors, design = anchors_of(points[:_MOST_SHOWN]), np.empty((len(points), landmarks), np.float32)
    for part in slices(len(points), _CELLS_IN_CACHE // landmarks):
        design[part] = space.similarity(points[part], anchors[:, :landmarks])
    gram = design[:landmarks].copy()
    weights = (1 / (noise + _UNSEEN)).astype(np.float32)
    shares, roots = weights / weights.sum(), np.sqrt(weights)[:, None]
    centre, mean = shares @ design, shares @ targets
    design -= centre
    design *= roots
    gram += design.T @ design
    np.fill_diagonal(gram, gram.diagonal() + _JITTER + _ROUNDING * gram.diagonal().max())
    whiten(gram, progress)
    scores, wanted = times_transposed(design, gram), ((targets - mean) * roots).astype(np.float32)
    loadings = scores.T @ wanted
    kept = np.maximum(1 - shares - np.einsum("ij,ij->i", scores, scores), 1e-3)[:, None]
    pulls = gram.T @ loadings
    return Kernel(space, anchors, pulls, mean - centre @ pulls), targets - (wanted - scores @ loadings) / roots / kept
