"""Matched case-control sets: a column of codes within each of which just one row is a case."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import few_levels
from engine.table import Column, Table
from engine.table.names import words_in
from engine.table.settings import StoredSettings

_FEWEST_SETS = 15  # chance gives a set one case at most half of the time
_REGULAR = 0.9  # of the sets have one case and a control; others may have lost a row
_LARGEST = 25  # rows of the average set
_MOST_CHOICES = 5000  # of a set's cases among its rows


@dataclass(frozen=True)
class MatchedSets(StoredSettings):
    """The user's word, by column id."""

    KEY = "matched_sets"

    outcome: int | None = None
    sets: int | None = None  # None: this outcome's cases were not matched


def sets_of(table: Table, outcome: Column) -> Column | None:
    """The column that names the sets in which this outcome's cases were matched."""
    if (stated := MatchedSets.of(table)).outcome == outcome.id:
        return table.find(stated.sets)
    return next((sets for sets in possible_sets(table) if has_one_case_each(sets, outcome)), None)


def possible_sets(table: Table) -> Iterator[Column]:
    """None among visits, where a patient's one event is no matched case."""
    for column in table.columns if table.design.time is None else ():
        if len(column.texts) < max(_FEWEST_SETS, len(column) / _LARGEST) or column.is_date:
            continue
        sizes = np.bincount(column.codes[column.known])
        if (count := np.count_nonzero(sizes)) >= _FEWEST_SETS and np.count_nonzero(sizes > 1) >= _REGULAR * count:
            yield column


def has_one_case_each(sets: Column, outcome: Column) -> bool:
    """Either of the outcome's two values may be the case."""
    if len(few_levels(outcome, 2)) != 2 or _is_layout(outcome):
        return False
    known = sets.known & ~np.isnan(outcome.values)
    codes, is_first = sets.codes[known], outcome.values[known] == np.nanmin(outcome.values)
    sizes, firsts = np.bincount(codes), np.bincount(codes, is_first).astype(int)
    sizes, firsts = sizes[sizes > 0], firsts[sizes > 0]
    regular = max(np.count_nonzero((cases == 1) & (sizes > 1)) for cases in (firsts, sizes - firsts))
    if regular < max(_FEWEST_SETS, _REGULAR * len(sizes)) or 2 * known.sum() < outcome.known.sum():
        return False
    return all(math.comb(*shape) <= _MOST_CHOICES for shape in set(zip(sizes.tolist(), firsts.tolist(), strict=True)))


def _is_layout(column: Column) -> bool:
    """A row for each "sex" or "year" is no outcome, though "died within 1 year" is."""
    return any(hint.value.fullmatch(words_in(column.name)) for hint in (DesignHint.FIXED, DesignHint.VISIT))
