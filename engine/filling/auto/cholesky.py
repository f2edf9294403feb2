"""Inverses of Cholesky factors by matrix products, since numpy has no triangular solver."""

import numpy as np

from engine.arrays import slices
from engine.progress import Progress

_FACTORED_WHOLE, _INVERTED_WHOLE, _SMALLEST_BLOCK, _STRIP = 300, 56, 8, 120  # rows


def whiten(matrix: np.ndarray, progress: Progress) -> None:
    """Turn a positive definite matrix, given by its lower triangle, into the inverse of its Cholesky factor.

    A large one by halves, so that most work is single-precision matrix products, which numpy's LAPACK calls are not.
    """
    if len(matrix) <= _FACTORED_WHOLE:
        matrix[:] = inverse_of_lower(np.linalg.cholesky(matrix))
        return
    progress.check()
    half = len(matrix) // 2
    top, side, bottom = matrix[:half, :half], matrix[half:, :half], matrix[half:, half:]
    whiten(top, progress)
    factor = times_transposed(side, top)
    bottom -= factor @ factor.T
    whiten(bottom, progress)
    side[:] = -times_transposed(_times_triangle(factor, top).T, bottom).T
    matrix[:half, half:] = 0


def _times_triangle(matrix: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """`matrix @ lower` in strips, which skip most of the triangle's zeros."""
    if len(lower) < 2 * _STRIP:
        return matrix @ lower
    return np.hstack([matrix[:, part.start :] @ lower[part.start :, part] for part in slices(len(lower), _STRIP)])


def times_transposed(matrix: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """`matrix @ lower.T`, likewise."""
    if len(lower) < 2 * _STRIP:
        return matrix @ lower.T
    return np.hstack([matrix[:, : part.stop] @ lower[part, : part.stop].T for part in slices(len(lower), _STRIP)])


def inverse_of_lower(lower: np.ndarray) -> np.ndarray:
    """Small blocks on the diagonal are inverted together, then joined in pairs until one is left."""
    if (size := len(lower)) <= _INVERTED_WHOLE:
        return np.tril(np.linalg.inv(lower))
    count = 2 ** ((size // _SMALLEST_BLOCK).bit_length() - 1)
    step = -(-size // count)
    inverse = np.eye(count * step, dtype=lower.dtype)
    inverse[:size, :size] = lower
    blocks = np.einsum("aiaj->aij", inverse.reshape(count, step, count, step))  # a view
    blocks[:] = np.tril(np.linalg.inv(blocks))
    while count := count // 2:
        pairs = np.einsum("aiaj->aij", inverse.reshape(count, 2 * step, count, 2 * step))
        pairs[:, step:, :step] = -(pairs[:, step:, step:] @ (pairs[:, step:, :step] @ pairs[:, :step, :step]))
        step *= 2
    return inverse[:size, :size]
