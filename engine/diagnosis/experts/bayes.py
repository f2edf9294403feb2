"""Naive Bayes: each finding speaks alone, from its smoothed histogram in each diagnosis."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from engine.arrays import known_of
from engine.diagnosis.training import TrainingCases, histogram, known_somewhere, midpoints
from engine.modelling.transform import normal_scores

_FEW_VALUES = 6  # up to here each value is counted by itself
_BINS = 32
# Finer towards the ends, where the abnormal results lie.
_QUANTILES = 1 / (1 + np.exp(-np.linspace(-4.6, 4.6, _BINS - 1)))


def _smoothed(counts: np.ndarray, overall: np.ndarray) -> np.ndarray:
    """A kernel density on the normal scores of the bins, with each diagnosis's own bandwidth."""
    places = normal_scores(overall)
    cases = counts.sum(1) + 1
    centres = counts @ places / np.maximum(cases - 1, 1)
    spreads = np.sqrt(((counts * (places - centres[:, None]) ** 2).sum(1) + 1) / cases)
    bandwidths = 0.8 * spreads * cases**-0.2
    kernels = np.exp(-0.5 * ((places[:, None] - places) / bandwidths[:, None, None]) ** 2) * np.gradient(places)
    return np.einsum("db,dbc->dc", counts, kernels / kernels.sum(2, keepdims=True))


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    start: np.ndarray  # the log shares
    tables: list[tuple[np.ndarray, np.ndarray]]  # for each finding, its bins' edges and bins × diagnoses log chances

    @classmethod
    def fit(cls, training: TrainingCases) -> Self:
        cases, tables = training.cases, []
        for finding, nominal in enumerate(cases.nominal):
            known = known_of(cases.values[:, finding])
            edges = midpoints(np.unique(known))
            if not nominal and len(edges) > _BINS:
                edges = np.unique(np.quantile(known, _QUANTILES))
            counts = histogram(cases, finding, edges)
            overall = (counts.sum(0) + 0.1) / (counts.sum(0) + 0.1).sum()
            if not nominal and len(edges) >= _FEW_VALUES:
                counts = _smoothed(counts, overall)
            tables.append((edges, np.log((counts + overall) / (counts.sum(1, keepdims=True) + 1)).T))
            training.progress.check()
        return cls(np.log(cases.shares), tables)

    def scores(self, values: np.ndarray, coded: np.ndarray) -> np.ndarray:
        scores = np.tile(self.start, (len(values), 1))
        known = ~np.isnan(values)
        for finding in known_somewhere(values):
            edges, log_chances = self.tables[finding]
            scores += log_chances.take(edges.searchsorted(values[:, finding]), 0) * known[:, finding, None]
        return scores
