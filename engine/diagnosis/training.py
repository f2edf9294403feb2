"""The training set that the experts share, and small steps on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import known_of
from engine.modelling import Dataset, Encoder, Scaling, Transform
from engine.progress import Progress

_LEAST_SPREAD = 0.35  # of a finding with two values, so that a rare one does not loom over everything else


def encoder_of(cases: Dataset) -> Encoder:
    """Numbers and grades become one centred score, which stops at the cases' extremes; names become indicators."""
    encoder = Encoder.fit(cases.variables, cases.values, Scaling.BLENDED)
    coders = dict(encoder.coders)
    for finding, coder in coders.items():
        if isinstance(coder, Transform) and coder.knots is not None and coder.knots.shape[1] == 2:
            coders[finding] = replace(coder, spread=max(coder.spread, _LEAST_SPREAD * np.ptp(coder.knots[1])))
    return replace(encoder, coders=coders)


@dataclass(frozen=True, eq=False)
class TrainingCases:
    cases: Dataset
    encoder: Encoder
    rng: np.random.Generator
    progress: Progress
    fewest: int = 1  # patients behind each leaf of a tree and each voter

    def one_of_each_patient(self, rows: np.ndarray) -> np.ndarray:
        """The positions in `rows` of each patient's first."""
        return np.sort(np.unique(self.cases.groups[rows], return_index=True)[1])

    @cached_property
    def truth(self) -> np.ndarray:
        return one_hot(self.cases)

    @cached_property
    def complete(self) -> np.ndarray:
        """The coded cases, each gap holding the value of a random case with the same diagnosis. Shape: cases × terms.

        No expert then sees where the gaps were, although in old records they often follow the diagnosis.
        """
        values, labels = self.cases.values.copy(), self.cases.labels
        for column in values.T:
            unknown = np.isnan(column)
            anyone = column[~unknown]
            for label in np.unique(labels[unknown]) if len(anyone) else ():
                gaps, own = np.flatnonzero(unknown & (labels == label)), column[~unknown & (labels == label)]
                # One donor in len(own) + 1 is a stranger, so that a lone value is not copied to the whole diagnosis.
                donors = np.append(own, np.nan)[self.rng.integers(len(own) + 1, size=len(gaps))]
                column[gaps] = np.where(np.isnan(donors), self.rng.choice(anyone, len(gaps)), donors)
            self.progress.check()
        return np.nan_to_num(self.encoder(values, np.float32))

    @cached_property
    def relevance(self) -> np.ndarray:
        """Each term's weight, 1 on average: mostly its correlation ratio with the diagnosis."""
        means = self.truth.T @ (self.complete - self.complete.mean(0)) / (self.cases.counts[:, None] + 0.5)
        ratio = np.sqrt(self.cases.shares @ means**2 / (self.complete.var(0) + 1e-9)) + 1e-9
        return (ratio / ratio.mean() + 0.3) / 1.3


def one_hot(cases: Dataset) -> np.ndarray:
    """Shape: cases × diagnoses."""
    return np.eye(len(cases.classes))[cases.labels]


def distinct_values(cases: Dataset) -> list[np.ndarray]:
    """Of each finding, rising."""
    return [np.unique(known_of(values)) for values in cases.values.T]


def known_somewhere(values: np.ndarray) -> list[int]:
    """The findings or terms that any of these patients has. A new patient has few of a wide table's."""
    return np.flatnonzero(~np.isnan(values).all(0)).tolist()


def masked(values: np.ndarray, kept: float, rng: np.random.Generator) -> np.ndarray:
    """A copy in which each finding stays known with this chance."""
    return np.where(rng.random(values.shape) < kept, values, np.nan)


def softmax(scores: np.ndarray) -> np.ndarray:
    scores = np.asfortranarray(scores)  # numpy is slow to reduce along short rows
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def midpoints(distinct: np.ndarray) -> np.ndarray:
    return distinct[:-1] / 2 + distinct[1:] / 2


def histogram(cases: Dataset, finding: int, edges: np.ndarray) -> np.ndarray:
    """Count the cases; a value equal to an edge belongs below it. Shape: diagnoses × bins."""
    values, bins = cases.values[:, finding], len(edges) + 1
    known = ~np.isnan(values)
    cells = cases.labels[known] * bins + np.searchsorted(edges, values[known])
    return np.bincount(cells, minlength=len(cases.classes) * bins).reshape(-1, bins).astype(float)
