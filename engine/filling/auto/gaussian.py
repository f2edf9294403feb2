"""One Gaussian over a matrix with gaps: fitted by EM, and read with any block of columns treated as empty."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.progress import Progress

BATCH_CELLS = 100_000
_TINY = 20  # gaps of a row; with more, LAPACK inverts their block sooner


@dataclass(frozen=True)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray
    precision: np.ndarray

    def complete(self, matrix: np.ndarray) -> "Completion":
        """Fill each row's gaps (NaN) with their expectation given the rest of the row."""
        gaps = np.isnan(matrix)
        centred = np.where(gaps, 0, matrix - self.mean)
        variance = np.zeros(matrix.shape, np.float32)
        for rows, columns, covariance in _fill_gaps(centred, gaps, self.precision):
            variance[rows[:, None], columns] = np.einsum("rii->ri", covariance)
        return Completion((centred + self.mean).astype(np.float32), variance)


class Completion(NamedTuple):
    """Rows without gaps, and each cell's variance: 0 where it was known."""

    values: np.ndarray
    variance: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Completion":
        """`rows` are positions, not flags."""
        return Completion(*(part[rows] if isinstance(rows, slice) else part.take(rows, 0) for part in self))


def rows_by_gap_count(gaps: np.ndarray, copies: int = 1) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of rows with equally many gaps, and their gap columns; small enough for `copies` matrices a row."""
    counts, width = gaps.sum(1), gaps.shape[1]
    for count in (np.flatnonzero(np.bincount(counts)[1:]) + 1).tolist():
        alike = np.flatnonzero(counts == count)
        step = max(1, BATCH_CELLS // (count**2 * copies))
        for start in range(0, len(alike), step):
            rows = alike[start : start + step]
            yield rows, np.flatnonzero(gaps.take(rows, 0)).reshape(len(rows), count) % width


def pairs_of(columns: np.ndarray, width: int) -> np.ndarray:
    """Where each row's pairs of gaps lie in a flattened square matrix. Shapes: gaps × rows to gaps × gaps × rows."""
    return columns[:, None] * width + columns


def invert_blocks(blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inverses, in place, and log determinants over the first two axes: on tiny matrices far faster than LAPACK.

    Each step borders the inverse so far with one more row and column.
    """
    pivots = np.empty(blocks.shape[1:], blocks.dtype)
    for step, pivot in enumerate(pivots):
        if step:
            inverse, border = blocks[:step, :step], blocks[step, :step]
            slopes = np.einsum("ij...,j...->i...", inverse, border)
            np.maximum(blocks[step, step] - np.einsum("i...,i...->...", slopes, border), 1e-3, out=pivot)
            blocks[:step, step] = np.divide(slopes, -pivot, out=border)
            inverse -= slopes[:, None] * border
        else:
            np.maximum(blocks[0, 0], 1e-3, out=pivot)
        np.reciprocal(pivot, out=blocks[step, step])
    return blocks, np.log(pivots).sum(0)


def _inverses(blocks: np.ndarray) -> np.ndarray:
    """Of positive definite matrices on the last two axes. By halves, as products are quicker than LAPACK's solver."""
    if (half := blocks.shape[1] // 2) <= _TINY:
        return np.linalg.inv(blocks)
    top, side, inverses = _inverses(blocks[:, :half, :half]), blocks[:, half:, :half], np.empty_like(blocks)
    slopes = side @ top
    inverses[:, half:, half:] = bottom = _inverses(blocks[:, half:, half:] - slopes @ side.mT)
    inverses[:, half:, :half] = corner = -bottom @ slopes
    inverses[:, :half, half:], inverses[:, :half, :half] = corner.mT, top - slopes.mT @ corner
    return inverses


def _fill_gaps(centred: np.ndarray, gaps: np.ndarray, precision: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """Turns the gaps of `centred` from 0 into their expectations. Each batch: its rows, gap columns and covariances."""
    pull = centred @ precision
    for rows, columns in rows_by_gap_count(gaps):
        cells, count = (rows[:, None], columns), columns.shape[1]
        if count <= _TINY and len(rows) > _TINY:
            blocks = precision.take(pairs_of(np.ascontiguousarray(columns.T), len(precision)))
            covariance = np.ascontiguousarray(invert_blocks(blocks)[0].transpose(2, 0, 1))
        else:
            covariance = _inverses(precision.take(columns[:, :, None] * len(precision) + columns[:, None]))
        centred[cells] = -(covariance @ pull[cells][..., None])[..., 0]
        yield rows, columns, covariance


def fit_gaussian(matrix: np.ndarray, shrinkage: float, steps: int, progress: Progress) -> Gaussian:
    """`shrinkage` is the share by which the covariance is drawn to its diagonal."""
    gaps = np.isnan(matrix)
    height, width = matrix.shape
    mean = np.nanmean(matrix, 0, dtype=float)
    prior = np.diag(np.maximum(np.nanvar(matrix, 0, dtype=float), 1e-3))
    centred = np.where(gaps, 0, matrix - mean)
    known = (~gaps).mean(0)
    scatter = centred.T @ centred / height / np.sqrt(np.outer(known, known))
    covariance = 0.8 * scatter + 0.2 * prior
    for _ in range(steps):
        precision = np.linalg.inv(covariance)
        centred = np.where(gaps, 0, matrix - mean)
        gap_scatter = np.zeros(width * width)
        for _, columns, block in _fill_gaps(centred, gaps, precision):
            progress.check()
            gap_scatter += np.bincount(
                (columns[:, :, None] * width + columns[:, None, :]).ravel(), block.ravel(), width**2
            )
        shift = centred.mean(0)
        mean = mean + shift
        scatter = (centred.T @ centred + gap_scatter.reshape(width, width)) / height - np.outer(shift, shift)
        covariance = (1 - shrinkage) * scatter + shrinkage * prior
    return Gaussian(mean, covariance, np.linalg.inv(covariance))


class LeaveBlockOut:
    """Completes known rows as if one block of columns were empty, by updating one completion instead of redoing it."""

    def __init__(self, gaussian: Gaussian, matrix: np.ndarray, progress: Progress) -> None:
        self.gaussian = gaussian
        gaps = np.isnan(matrix)
        self.gaps = np.flatnonzero(gaps)
        precision = gaussian.precision
        centred = np.where(gaps, 0, matrix - gaussian.mean)
        self.variance = np.zeros(matrix.shape, np.float32)
        first = np.cumsum(gaps.sum(1)) - gaps.sum(1)
        # slopes[c, g]: how far gap g's expectation falls when known column c of its row rises by one.
        self.slopes = np.empty((matrix.shape[1], gaps.sum()), np.float32)
        for rows, columns, block in _fill_gaps(centred, gaps, precision):
            self.variance[rows[:, None], columns] = np.einsum("rii->ri", block)
            progress.check()
            places = first[rows, None] + np.arange(columns.shape[1])
            self.slopes[:, places.ravel()] = (block @ precision[columns]).reshape(places.size, -1).T
        self.pull = centred @ precision
        self.values = (centred + gaussian.mean).astype(np.float32)

    def without(self, block: slice, rows: np.ndarray) -> Completion:
        """The rows, which must know the block, completed without it."""
        precision = self.gaussian.precision
        slopes = np.zeros((block.stop - block.start, *self.values.shape), np.float32)
        slopes.reshape(len(slopes), -1)[:, self.gaps] = self.slopes[block]
        slopes = slopes.take(rows, 1)  # block × rows × columns
        covariance = invert_blocks(precision[block, block, None] - precision[block] @ slopes.mT)[0]
        surprise = np.einsum("abr,rb->ra", covariance, self.pull[rows, block])
        values = self.values.take(rows, 0) + np.einsum("rb,brc->rc", surprise.astype(np.float32), slopes)
        values[:, block] -= surprise
        variance = self.variance.take(rows, 0)
        variance += np.einsum("arc,arc->rc", np.einsum("abr,brc->arc", covariance.astype(np.float32), slopes), slopes)
        variance[:, block] = np.einsum("iir->ri", covariance)
        return Completion(values, variance)
