"""Numbers that likely stand for "no value": the usual codes, where they lie far outside the rest of their column."""

import numpy as np

from engine.table.names import Hint

_HIGH = [99, 99.9, 99.99, 888, 997, 998, 999, 999.9, 999.99, 7777, 8888, 9998, 9999, 9999.9, 99999, 999999, 9999999]
_LOW = [-1, -7, -8, -9, -9.9, -77, -88, -98, -99, -99.9, -888, -998, -999, -999.9, -9999, -99999]
USUAL_CODES = (0, 9, *_HIGH, *_LOW)
_FEWEST = 3  # other cells, to compare with


def likely_gap_codes(name: str, numbers: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """`numbers` are the column's distinct ones, rising, and `counts` how many cells hold each."""
    suspect = np.isin(numbers, [*_HIGH, *_LOW])
    if counts[~suspect].sum() < _FEWEST:
        return ()
    rest, low, high = numbers[~suspect], numbers[~suspect][0], numbers[~suspect][-1]
    spread = high - low
    above = [code for code in numbers[suspect] if code > 0 and code - high > max(spread, high / 3)]
    # In a column with a long tail, such as an enzyme, only a code that repeats stands out.
    above += [
        code
        for code, count in zip(numbers[suspect], counts[suspect], strict=True)
        if code > 1.2 * high > 0 and count >= 3 and code not in above
    ]
    below = [code for code in numbers[suspect] if code < min(low, 0) and _is_far_below(code, name, rest)]
    found = {*above, *below}
    kept = ~np.isin(numbers, list(found))
    if _is_nine_a_code(name, numbers[kept], counts[kept]):
        found.add(9)
    if _is_zero_a_code(name, numbers[kept], counts[kept]):
        found.add(0)
    return tuple(sorted(map(float, found)))


def _is_far_below(code: float, name: str, rest: np.ndarray) -> bool:
    if rest[0] < 0 or Hint.CHANGE.fits(name):
        return bool(rest[0] - code > 2 * (rest[-1] - rest[0]) and code < -1)
    if code == -1:  # it may be the low end of -1, 0, 1 or of a score
        return bool(rest[0] >= 2 or (rest[0] > 0 and len(rest) > 5))
    return True


def _is_nine_a_code(name: str, numbers: np.ndarray, counts: np.ndarray) -> bool:
    """As in 0 no, 1 yes, 9 unknown."""
    is_coded = numbers[-1] == 9 and len(numbers) > 2 and np.isin(numbers[:-1], (0, 1, 2, 3)).all()
    return bool(is_coded and counts.sum() >= 10 and not Hint.COUNT.fits(name))


def _is_zero_a_code(name: str, numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Many zeros apart from the other values are real, as an absent ECG wave is, unless life rules them out."""
    if numbers[0] != 0 or len(numbers) < 5 or Hint.CHANGE.fits(name):
        return False
    shares = np.cumsum(counts[1:]) / counts[1:].sum()
    lowest, lower, median, upper = numbers[1:][np.searchsorted(shares, [0.01, 0.25, 0.5, 0.75])]
    if Hint.NEVER_ZERO.fits(name):
        return bool(lowest > median / 5 and (median > 6 or np.any(numbers % 1)))
    return bool(counts[0] <= 0.02 * counts.sum() and numbers[1] > median / 2 and median > 5 * (upper - lower))
