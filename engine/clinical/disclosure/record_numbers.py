"""Record numbers that were typed among measurements of their own size."""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from engine.clinical.disclosure.columns import FEWEST_PATIENTS, patients_sharing
from engine.table import Column

_NOT_DIGITS = re.compile(r"\D")
_NEAR = 50  # record numbers within this distance tell how likely a measurement is to equal one by chance
_FEWEST_NEIGHBOURS = 8


class RecordNumbers:
    """The numbers of a column that identifies patients: `H-0123456` counts as 123456."""

    def __init__(self, column: Column) -> None:
        self._column = column

    @cached_property
    def _by_row(self) -> np.ndarray:
        texts = self._column.texts
        numbers = texts.numbers.copy()
        words = np.flatnonzero(np.isnan(numbers))
        numbers[words] = [float(_NOT_DIGITS.sub("", text)[:18] or "nan") for text in texts.strings[words]]
        return np.where(self._column.gaps, np.nan, numbers[self._column.codes])

    @cached_property
    def _sorted(self) -> np.ndarray:
        """Empty for numbers that only count the rows, which identify nobody."""
        numbers = np.unique(self._by_row[self._by_row >= 0])
        is_counting = len(numbers) and numbers[0] <= 100 and numbers[len(numbers) // 2] <= 100 + 2 * len(numbers)
        return numbers[:0] if is_counting else numbers

    def among(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Whether each of these rows' whole numbers is its own patient's, or another's by more than chance."""
        if not len(self._sorted) or not (is_equal := np.isin(values, self._sorted)).any():
            return np.zeros(len(values), bool)
        ends = np.searchsorted(self._sorted, [values - _NEAR, values + _NEAR + 0.5])
        chances = (ends[1] - ends[0] - is_equal) / (2 * _NEAR)
        is_telling = (values >= 10_000) | ((values >= 1000) & (chances < 0.1))
        is_rare = chances[is_telling].sum() <= max(1, len(self._column) / 100)
        return (values == self._by_row[rows]) | (is_equal & is_telling & is_rare)


def typed_record_numbers(column: Column, identifiers: Sequence[RecordNumbers], patients: np.ndarray) -> np.ndarray:
    """The codes of the whole numbers that equal an identifier, or have other digits than the rest.

    One that five patients share is a measurement.
    """
    numbers = column.texts.numbers
    is_whole = (numbers >= 100) & (numbers < 1e15) & (numbers % 1 == 0)
    if not len(rows := np.flatnonzero(is_whole[column.codes] & ~column.gaps & ~column.filled)):
        return rows
    codes = column.codes[rows]
    found = [codes[identifier.among(numbers[codes], rows)] for identifier in identifiers]
    typed = np.unique(np.concatenate([*found, codes[_with_other_digits(column, numbers[codes])]]))
    rows = rows[np.isin(codes, typed)]
    return typed[patients_sharing(column.codes[rows], patients[rows], len(numbers))[typed] < FEWEST_PATIENTS]


def _with_other_digits(column: Column, values: np.ndarray) -> np.ndarray:
    """As 254317 among platelets in thousands, or 48213 among costs with cents."""
    known = column.values[column.known]
    few, is_long = max(2, len(known) // 50), values >= 1000
    if len(known) <= _FEWEST_NEIGHBOURS or not is_long.any():
        return np.zeros(len(values), bool)
    if column.decimals:
        return is_long & (column.decimals > 1 and np.count_nonzero(known % 1 == 0) <= few)
    at_least = np.cumsum(np.bincount(_significant_digits(known), minlength=20)[::-1])[::-1]
    digits = _significant_digits(values)
    return is_long & (digits >= 5) & (at_least[digits - 1] <= few)


def _significant_digits(values: np.ndarray) -> np.ndarray:
    distinct, places = np.unique(np.abs(values).clip(1, 1e15).astype(np.int64), return_inverse=True)
    powers = 10 ** np.arange(16)
    return ((distinct[:, None] >= powers).sum(axis=1) - (distinct[:, None] % powers[1:] == 0).sum(axis=1))[places]
