"""Small steps on arrays that many methods take."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

_SHORT = 10_000  # cells; up to here a copy is quicker than looking for room
_ROOM = 64


def largest(amounts: np.ndarray, count: Any) -> np.ndarray:
    """The positions of the largest amounts, the largest first; on a tie the earlier."""
    return np.argsort(-amounts, kind="stable")[:count]


def known_of(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def as_indices(positions: np.ndarray) -> np.ndarray:
    """Positions of levels as whole numbers, with -1 for NaN."""
    return np.nan_to_num(positions, nan=-1).astype(int)


def looked_up(numbers: np.ndarray | list[float] | list[int], positions: np.ndarray) -> np.ndarray:
    """The number at each position; NaN stays NaN."""
    return np.append(numbers, np.nan)[as_indices(positions)]


def factorize(values: Iterable[Any], *first: Any) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, `first` and then by first appearance, and each value's position among them."""
    index = {value: position for position, value in enumerate(first)}
    codes = np.fromiter((index.setdefault(value, len(index)) for value in values), np.int32)
    return np.array(list(index), dtype=object), codes


def joined(parts: Iterable[np.ndarray], dtype: Any = np.int32) -> np.ndarray:
    """End to end, also where there are none."""
    return np.concatenate([np.empty(0, dtype), *parts], dtype=dtype)


def lengthened(cells: np.ndarray, count: int) -> np.ndarray:
    """With zeros at the end, for arrays that are never written to. A copy has room, so that the next needs no other."""
    whole, size = cells.base, len(cells) + count
    has_room = (
        size > _SHORT
        and isinstance(whole, np.ndarray)
        and whole[: len(cells)].__array_interface__ == cells.__array_interface__
        and len(whole) >= size
        and not whole[len(cells) : size].any()
    )
    if whole is None or not has_room:
        whole = np.zeros(size + _ROOM, cells.dtype)
        whole[: len(cells)] = cells
    return whole[:size]


def slices(count: int, step: int) -> Iterator[slice]:
    """From 0 to `count`, at least one at a time."""
    step = max(step, 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def stratified(labels: np.ndarray, size: int, least: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` random rows, rising: each label at its share, but `least` of a rare one."""
    quotas = np.maximum(np.bincount(labels) * size // len(labels), least)
    chosen = [rng.permutation(np.flatnonzero(labels == label))[:quota] for label, quota in enumerate(quotas)]
    return np.sort(np.concatenate(chosen))


def whole_step_edges(low: float, high: float, step: float, most: int) -> np.ndarray:
    """Of at most `most` bins, each holding equally many multiples of `step`: bins of 1.5 steps would make a comb."""
    step = max(step, 1e-12 * max(abs(low), abs(high)))  # a finer one would be lost in floats of this size
    first, last = round(low / step), round(high / step)
    width = -(-(last - first + 1) // most)
    return (first - 0.5 + float(width) * np.arange((last - first) // width + 2)) * step


def wilson_interval(
    share: np.ndarray | float, cases: np.ndarray | float, critical: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Of a share among some cases. `critical` is the normal or t quantile, 1.96 for 95%."""
    pull = critical**2 / cases
    centre, margin = (share + pull / 2) / (1 + pull), np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - margin, 0, 1), np.clip(centre + margin, 0, 1)
