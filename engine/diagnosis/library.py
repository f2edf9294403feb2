"""What needs the past cases themselves: those nearest to a patient, and whether even the nearest is far."""

from collections.abc import Callable

import numpy as np

from engine.arrays import slices
from engine.diagnosis.ensemble import KEPT, Ensemble
from engine.diagnosis.training import masked
from engine.modelling import Dataset
from engine.modelling.neighbours import NeighbourIndex
from engine.progress import SILENT, Progress

_REFERENCE_CASES = 400
_USUAL = 0.99  # this share of past cases have another patient within the usual distance
_MARGIN = 1.2
_LEAST_FAR = 4.0  # two standard deviations, squared
_CLOSE = 0.5  # standard deviations
_PAIRS_AT_ONCE = 4_000_000


class CaseLibrary:
    def __init__(
        self, cases: Dataset, ensemble: Ensemble, rng: np.random.Generator, progress: Progress = SILENT
    ) -> None:
        self._cases, self._ensemble, self._index = cases, ensemble, NeighbourIndex(ensemble.coded(cases.values))
        # Ties go by lot: tables are often sorted by diagnosis, and the first would then always win.
        self._lots = rng.permutation(len(cases))
        reference, step = cases.take(self._lots[:_REFERENCE_CASES]), progress.part(0, 0)

        def to_others(values: np.ndarray) -> np.ndarray:
            return least_distances(self._index, ensemble.coded(values), step, (reference.groups, cases.groups))

        self._far = usual_distances(reference.values, to_others, rng)

    def nearest(self, values: np.ndarray, count: int) -> np.ndarray:
        """The cases most like one patient in the findings that matter, each past patient at most once."""
        weights = self._ensemble.relevance[self._ensemble.encoder.owners] ** 2
        distances = self._index.squared_distances(self._ensemble.coded(values[None]), weights)[0].round(3)
        last = min(40 * count, len(distances) - 1)
        shortlist = np.flatnonzero(distances <= np.partition(distances, last)[last])
        shortlist = shortlist[np.lexsort((self._lots[shortlist], distances[shortlist]))]
        return shortlist[np.sort(np.unique(self._cases.groups[shortlist], return_index=True)[1])][:count]

    def agreements(self, values: np.ndarray, cases: np.ndarray) -> np.ndarray:
        """In how many findings each of these cases has the patient's level, or a number close to the patient's."""
        others, encoder = self._cases.values[cases], self._ensemble.encoder
        coded = encoder(np.vstack([values, np.where(np.isnan(values), np.nan, others)]))
        close = np.abs(coded[1:] - coded[0]) < _CLOSE
        alike = close[:, [block.start for block in encoder.blocks.values()]]
        return np.where([variable.is_number for variable in encoder.variables], alike, others == values).sum(1)

    def unlike(self, values: np.ndarray, progress: Progress = SILENT) -> np.ndarray:
        """Whether each patient is clearly farther from all past cases than those are from each other."""
        distances = least_distances(self._index, self._ensemble.coded(values), progress)
        return distances > np.interp((~np.isnan(values)).sum(1), *self._far)


def usual_distances(
    reference: np.ndarray, distances: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """A row of numbers of known findings, and a row of the limits that the `reference` cases' distances set there."""
    known, limits = [0.0], [_LEAST_FAR]
    for kept in sorted(KEPT):
        known.append(kept * (~np.isnan(reference)).sum(1).mean())
        limits.append(max(limits[-1], _MARGIN * float(np.quantile(distances(masked(reference, kept, rng)), _USUAL))))
    return np.array([known, limits])


def least_distances(
    index: NeighbourIndex,
    coded: np.ndarray,
    progress: Progress = SILENT,
    groups: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Squared. With the `groups` of `coded` and of the index, a case is not compared with its own group."""
    least = np.zeros(len(coded))
    for part in slices(len(coded), _PAIRS_AT_ONCE // len(index)):
        progress.report(part.start / len(coded), "Comparing with the past cases")
        distances = index.squared_distances(coded[part])
        if groups:
            distances[groups[0][part, None] == groups[1]] = np.inf
        least[part] = distances.min(1)
    return least
