"""The findings as standardised terms: straight lines, and the squares, steps and products that may be needed too."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import combinations

import numpy as np

from engine.arrays import known_of, largest, slices
from engine.modelling import Encoder, Variable
from engine.modelling.transform import Scaling
from engine.progress import check_cancelled

_FARTHEST = 4  # standard deviations
_MOST_CURVED = 16  # lines that get squares, steps and products
_MOST_SAMPLED = 3000  # patients, for the centres and spreads
PATIENTS_AT_ONCE = 1000  # their hundreds of terms then stay in the processor's cache
_STEPS = (0.2, 0.35, 0.5, 0.65, 0.8)  # quantiles
_FEWEST_VALUES = 5  # of a finding with a curve
_FEWEST_CASES = 5  # of a level


class Shape(IntEnum):
    LINE = 0
    SQUARE = 1
    STEP = 2
    PRODUCT = 3
    QUADRANT = 4  # whether two findings lie on the same side of their means


@dataclass(frozen=True, eq=False)
class TermBasis:
    """Arrays have an element for each term. The lines come first."""

    encoder: Encoder
    shapes: np.ndarray
    lines: np.ndarray  # terms × 2: the lines that each is made of, the same twice unless it is of a pair
    cuts: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, variables: Sequence[Variable], values: np.ndarray, targets: np.ndarray) -> "TermBasis":
        """Curves are offered for the findings that go most with the `targets` (patients × targets)."""
        encoder = encoder_of(variables, values)
        coded = encoder(values).clip(-_FARTHEST, _FARTHEST)
        made = [(Shape.LINE, line, line, 0.0) for line in range(coded.shape[1])]
        curved = np.sort(largest(relevance(coded, targets), None)[:_MOST_CURVED]).tolist()
        for line in curved:
            if len(np.unique(known := known_of(coded[:, line]))) >= _FEWEST_VALUES:
                cuts = np.unique(np.quantile(known, _STEPS, method="lower"))
                made += [(Shape.SQUARE, line, line, 0.0), *((Shape.STEP, line, line, cut) for cut in cuts)]
        pairs = [(a, b) for a, b in combinations(curved, 2) if encoder.owners[a] != encoder.owners[b]]
        numbers = {line for shape, line, *_ in made if shape == Shape.SQUARE}
        made += [(Shape.PRODUCT, *pair, 0.0) for pair in pairs]
        made += [(Shape.QUADRANT, *pair, 0.0) for pair in pairs if numbers.intersection(pair)]
        table = np.array(made, float).reshape(-1, 4)
        shapes, lines, cuts = table[:, 0].astype(int), table[:, 1:3].astype(int), table[:, 3]
        raw = np.ma.masked_invalid(_raw(coded[:: len(coded) // _MOST_SAMPLED + 1], shapes, lines, cuts))
        centres, spreads = raw.mean(0).filled(0), raw.std(0).filled(0)
        kept = (spreads > 1e-6) | (shapes == Shape.LINE)
        return cls(encoder, shapes[kept], lines[kept], cuts[kept], centres[kept], spreads[kept].clip(0.3))

    def __call__(self, values: np.ndarray, terms: np.ndarray | slice = slice(None), gap: float = np.nan) -> np.ndarray:
        """Patients × findings to patients × terms; an unknown one is `gap`."""
        coded, shapes = self.encoder(values).clip(-_FARTHEST, _FARTHEST), self.shapes[terms]
        made = np.empty((len(coded), len(shapes)))
        for part in slices(len(coded), PATIENTS_AT_ONCE):
            check_cancelled()
            raw = _raw(coded[part], shapes, self.lines[terms], self.cuts[terms])
            made[part] = np.where(np.isnan(raw), gap, (raw - self.centres[terms]) / self.spreads[terms])
        return made

    def of_shape(self, *shapes: Shape) -> np.ndarray:
        return np.flatnonzero(np.isin(self.shapes, shapes))

    def findings_of(self, terms: Sequence[int] | np.ndarray) -> list[int]:
        return list(dict.fromkeys(self.encoder.owners[self.lines[np.array(terms, int)].ravel()].tolist()))


def encoder_of(variables: Sequence[Variable], values: np.ndarray) -> Encoder:
    return Encoder.fit(variables, values, Scaling.NORMAL_SCORES, fewest_cases=_FEWEST_CASES)


def relevance(coded: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each standardised term's largest absolute correlation with a target."""
    standard = np.nan_to_num((targets - np.nanmean(targets, 0)) / np.nanstd(targets, 0))
    return np.abs(np.nan_to_num(coded).T @ standard).max(1) / len(coded)


def _raw(coded: np.ndarray, shapes: np.ndarray, lines: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    raw, steps, paired = coded[:, lines[:, 0]], shapes == Shape.STEP, np.isin(shapes, (Shape.SQUARE, Shape.PRODUCT))
    raw[:, paired] *= coded[:, lines[paired, 1]]
    raw[:, steps] = np.heaviside(raw[:, steps] - cuts[steps], 0)
    quadrants = shapes == Shape.QUADRANT
    raw[:, quadrants] = np.sign(raw[:, quadrants] * coded[:, lines[quadrants, 1]])
    return raw
