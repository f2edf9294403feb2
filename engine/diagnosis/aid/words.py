"""The unknown words without which an aid would diagnose worse. They are ticked from the start, and listed."""

import numpy as np

from engine.clinical.disclosure import Disclosure
from engine.clinical.disclosure.columns import has_shape_of_names
from engine.diagnosis.cases import PastCases
from engine.table.parsing import key_of


def needed_words(cases: PastCases, disclosure: Disclosure) -> frozenset[str]:
    """Those of each finding that tells the diagnoses apart, unless its levels have the shape of names."""
    return frozenset(
        key_of(word)
        for column, values in zip(cases.findings, cases.data.values.T, strict=True)
        if (held := disclosure.held(column.id))
        and not has_shape_of_names(column)
        and _is_telling(values, cases.data.labels)
        for word in held
    )


def _is_telling(values: np.ndarray, labels: np.ndarray) -> bool:
    """Pearson's χ² of levels by diagnoses, beyond about its 90% point."""
    known = ~np.isnan(values)
    rows, columns = (np.unique(side[known], return_inverse=True)[1] for side in (values, labels))
    counts = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1))
    np.add.at(counts, (rows, columns), 1)
    if not (freedom := (counts.shape[0] - 1) * (counts.shape[1] - 1)):
        return False
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    return bool(((counts - expected) ** 2 / expected).sum() > freedom + 1.3 * np.sqrt(2 * freedom))
