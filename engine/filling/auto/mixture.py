"""Several mixtures of heavy-tailed Gaussians, averaged: each kind of patient gets linear relations of its own.

Arrays keep the components of all the mixtures on their last axis, so that one pass serves them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.filling.auto.gaussian import Completion, fit_gaussian, invert_blocks, pairs_of, rows_by_gap_count
from engine.progress import Progress

DEGREES_OF_FREEDOM = 20  # of Student's t
POOLING = 0.6  # each component borrows this many rows per column from its mixture's pooled covariance
STEPS = 6
ROWS_OF_A_ROUGH_STEP = 600


class _Batch:
    """A matrix with gaps, laid out once for all the steps that read it."""

    def __init__(self, matrix: np.ndarray, components: int) -> None:
        gaps = np.isnan(matrix)
        self.terms = np.hstack([np.where(gaps, 0, matrix), ~gaps], dtype=np.float32)  # the values, then 1 if known
        self.known = (~gaps).sum(1, keepdims=True, dtype=np.float32)
        self.batches = [(rows, columns.T.copy()) for rows, columns in rows_by_gap_count(gaps, components)]


@dataclass(frozen=True)
class _Reading:
    """What each component makes of each row."""

    centred: np.ndarray  # rows × columns × components; gaps hold their expectation
    distance: np.ndarray  # rows × components: squared Mahalanobis distance of the known cells
    log_volume: np.ndarray  # rows × components: log determinant of the known cells' covariance
    known: np.ndarray  # rows × 1: how many cells are known
    blocks: list[tuple[np.ndarray, np.ndarray, np.ndarray]]  # rows; gaps × rows; gaps × gaps × rows × components


@dataclass(frozen=True)
class Mixtures:
    sizes: Sequence[int]  # components of each mixture
    rows: np.ndarray  # the weight of rows in each component
    mean: np.ndarray  # columns × components
    precision: np.ndarray  # columns × columns × components
    log_volume: np.ndarray

    def complete(self, matrix: np.ndarray) -> Completion:
        """Only the cells that were gaps have a meaning in the result."""
        reading = self._read(_Batch(matrix, len(self.rows)))
        shares = self._shares(reading.distance, reading.log_volume, reading.known) / len(self.sizes)
        spread = (DEGREES_OF_FREEDOM + reading.distance) / (DEGREES_OF_FREEDOM + reading.known - 2)
        values, variance = np.zeros((2, *matrix.shape), np.float32)
        for rows, columns, covariance in reading.blocks:
            means = reading.centred[rows, columns] + self.mean[columns]
            variances = np.einsum("iirk->irk", covariance) * spread[rows]
            values[rows, columns], variance[rows, columns] = _moments(shares[rows], means, variances)
        return Completion(values, variance)

    def each_from_the_rest(self, matrix: np.ndarray) -> Completion:
        """Predict each known cell from the rest of its row, by taking its term out of the row's distance."""
        reading = self._read(_Batch(matrix, len(self.rows)))
        by_component = np.ascontiguousarray(self.precision.transpose(2, 0, 1))
        precision = np.tile(np.einsum("iik->ik", self.precision), (len(matrix), 1, 1))
        for rows, columns, covariance in reading.blocks:
            links = by_component[:, columns.T]
            weighted = np.ascontiguousarray(covariance.transpose(3, 2, 0, 1)) @ links
            precision[rows] -= np.einsum("kric,kric->krc", weighted, links).transpose(1, 2, 0)
        precision[np.isnan(matrix)] = 1
        precision = np.maximum(precision, 1e-3)
        pull = (reading.centred.transpose(2, 0, 1).copy() @ by_component).transpose(1, 2, 0).copy()
        residual = pull / precision
        distance, known = np.maximum(reading.distance[:, None] - residual * pull, 0), reading.known[:, None] - 1
        log_volume = reading.log_volume[:, None] + np.log(precision)
        shares = self._shares(distance, log_volume, known) / len(self.sizes)
        variances = (DEGREES_OF_FREEDOM + distance) / (DEGREES_OF_FREEDOM + known - 2) / precision
        return Completion(*_moments(shares, reading.centred + self.mean - residual, variances))

    def _read(self, matrix: _Batch) -> _Reading:
        height, (width, count) = len(matrix.terms), self.mean.shape
        centred = matrix.terms[:, :width, None] - self.mean
        links = np.vstack([self.precision, -self.precision * self.mean[:, None]]).reshape(2 * width, -1)
        pull = (matrix.terms @ links).reshape(centred.shape)
        log_volume, by_pair = np.tile(self.log_volume, (height, 1)), self.precision.reshape(-1, count)
        blocks = []
        for rows, columns in matrix.batches:
            covariance, log_determinant = invert_blocks(by_pair.take(pairs_of(columns, width), 0))
            gap_pull = pull.reshape(-1, count).take(rows * width + columns, 0)
            centred[rows, columns] = -np.einsum("ijrk,jrk->irk", covariance, gap_pull)
            log_volume[rows] += log_determinant
            blocks.append((rows, columns, covariance))
        distance = np.einsum("rck,rck->rk", centred, pull)
        return _Reading(centred, np.maximum(distance, 0), log_volume, matrix.known, blocks)

    def _shares(self, distance: np.ndarray, log_volume: np.ndarray, known: np.ndarray) -> np.ndarray:
        """How likely each component is, within its mixture."""
        odds = (
            np.log(self.rows)
            - log_volume / 2
            - (DEGREES_OF_FREEDOM + known) / 2 * np.log(DEGREES_OF_FREEDOM + distance)
        )
        odds = np.moveaxis(odds, -1, 0).copy()
        for part in _parts(self.sizes):
            likelihood = np.exp(np.maximum(odds[part] - odds[part].max(0), -30))
            odds[part] = likelihood / likelihood.sum(0)
        return np.moveaxis(odds, 0, -1)


def fit_mixtures(
    matrix: np.ndarray, sizes: Sequence[int], floor: np.ndarray, rng: np.random.Generator, progress: Progress
) -> Mixtures:
    """EM, from slices of the rows along random main directions of one Gaussian. `floor` is added to the variances."""
    height, width = matrix.shape
    # The first steps only find the components roughly, and for that a part of a long table does.
    parts = np.array_split(matrix, max(height // ROWS_OF_A_ROUGH_STEP, 1))
    first = np.where(np.isnan(parts[-1]).all(0), np.nanmean(matrix, 0), parts[-1])
    single = fit_gaussian(first, 0.02 * width / len(first), 1, progress)
    completed = single.complete(first).values
    scales, axes = np.linalg.eigh(single.covariance)
    means = []
    for size in sizes:
        order = np.argsort(completed @ axes @ (rng.normal(size=width) * np.sqrt(abs(scales))))
        means += [completed[rows].mean(0) for rows in np.array_split(np.resize(order, max(len(first), size)), size)]
    rows = height / np.repeat(sizes, sizes)
    mixtures = _mixtures(sizes, rows, np.array(means), np.tile(single.covariance + np.diag(floor), (len(rows), 1, 1)))
    if len(parts) == 1:
        return improved(mixtures, matrix, floor, STEPS, progress)
    for step in range(STEPS - 1):
        mixtures = improved(mixtures, parts[step % len(parts)], floor, 1, progress)
    return improved(mixtures, matrix, floor, 1, progress)


def improved(mixtures: Mixtures, matrix: np.ndarray, floor: np.ndarray, steps: int, progress: Progress) -> Mixtures:
    """After some steps of EM on these rows."""
    (height, width), sizes, laid_out = matrix.shape, mixtures.sizes, _Batch(matrix, len(mixtures.rows))
    for _ in range(steps):
        progress.check()
        reading = mixtures._read(laid_out)
        shares = mixtures._shares(reading.distance, reading.log_volume, reading.known)
        weights = (shares * (DEGREES_OF_FREEDOM + reading.known) / (DEGREES_OF_FREEDOM + reading.distance)).T
        roots = np.sqrt(weights, order="C")[:, None]
        centred = np.multiply(reading.centred.T, roots, order="C")  # components × columns × rows
        total = weights.sum(1)[:, None, None] + 1e-3
        shift = roots @ centred.transpose(0, 2, 1) / total
        scatter = centred @ centred.transpose(0, 2, 1) - (total + 1e-3) * shift * shift.transpose(0, 2, 1)
        scatter = scatter + _gap_scatter(reading, shares, width)
        pooled = np.repeat([scatter[part].sum(0) for part in _parts(sizes)], sizes, 0) / height
        rows, borrowed = shares.sum(0) + 0.1, POOLING * width
        covariance = (scatter + borrowed * pooled) / (rows + borrowed)[:, None, None] + floor * np.eye(width)
        mixtures = _mixtures(sizes, rows, mixtures.mean.T + shift[:, 0], covariance)
    return mixtures


def _mixtures(sizes: Sequence[int], rows: np.ndarray, mean: np.ndarray, covariance: np.ndarray) -> Mixtures:
    arrays = rows, mean.T, np.linalg.inv(covariance).transpose(1, 2, 0), np.linalg.slogdet(covariance)[1]
    return Mixtures(sizes, *(np.ascontiguousarray(array, np.float32) for array in arrays))


def _gap_scatter(reading: _Reading, shares: np.ndarray, width: int) -> np.ndarray:
    """The covariance that the gaps' expectations leave out, summed over each component's rows."""
    count = shares.shape[1]
    gap_scatter = np.zeros(width * width * count)
    for rows, columns, covariance in reading.blocks:
        lower = np.tri(len(columns), dtype=bool)
        places = pairs_of(columns, width)[lower][..., None] * count + np.arange(count)
        gap_scatter += np.bincount(places.ravel(), (covariance[lower] * shares[rows]).ravel(), len(gap_scatter))
    half = gap_scatter.reshape(width, width, count).transpose(2, 0, 1)
    return half + np.tril(half, -1).transpose(0, 2, 1)


def _parts(sizes: Sequence[int]) -> Iterator[slice]:
    return (slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True))


def _moments(shares: np.ndarray, means: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.einsum("...k,...k->...", shares, means)
    return mean, np.einsum("...k,...k->...", shares, variances + (means - mean[..., None]) ** 2)
