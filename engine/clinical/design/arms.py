"""Findings that all but tell the arm. No value shows whether they decided the treatment or followed from it."""

import numpy as np

from engine.clinical.question import is_settled
from engine.table import Column, Scale, Table

AFTER_TREATMENT = "after treatment"  # the question's topic
_MOST_CUTS = 40
_BEYOND_CHANCE = 5  # standard errors


def may_follow_treatment(table: Table, column: Column, rows: np.ndarray | slice, arms: np.ndarray) -> bool:
    """Whether a level or a range is far more common in one arm than in another, and the user has not explained it.

    That is by 70 in 100, or 15 times where a third have it. `arms` holds a code for each of `rows`, or NaN.
    """
    values = column.values_at(rows)
    known = ~np.isnan(values + arms)
    if not known.any() or is_settled(table, column.id, AFTER_TREATMENT):
        return False
    values, members = values[known], arms[known] == np.unique(arms[known])[:, None]
    cuts = np.unique(np.sort(values)[:: len(values) // _MOST_CUTS + 1])
    has = values[:, None] == cuts if column.spec.scale == Scale.NOMINAL else values[:, None] <= cuts
    sizes = members.sum(1)[:, None]
    shares = (members * 1.0) @ np.hstack([has, ~has]) / sizes
    one, other = shares[:, None], shares[None]  # arms × arms × cuts
    mean = (one * sizes[:, None] + other * sizes) / (sizes[:, None] + sizes)
    is_sure = (one - other) ** 2 > _BEYOND_CHANCE**2 * mean * (1 - mean) * (1 / sizes[:, None] + 1 / sizes)
    return bool(np.any(is_sure & ((one - other >= 0.7) | ((one >= 1 / 3) & (one >= 15 * other)))))
