"""Ordered levels from one score. The experts predict each step apart, which can squeeze out a middle level."""

from dataclasses import dataclass

import numpy as np

GRID_POINTS = 40
PRIOR_CELLS = 3


@dataclass(frozen=True)
class OrdinalSmoothing:
    """How the known cells fell around each score, which is the sum of a cell's "above this level" outputs."""

    scores: np.ndarray
    counts: np.ndarray  # for each score: the cells near it, then those of them above each level

    @classmethod
    def fit(cls, outputs: np.ndarray, wanted: np.ndarray) -> "OrdinalSmoothing":
        known = outputs.sum(1)
        scores, reach = np.linspace(known.min(), known.max(), GRID_POINTS), known.std() * len(known) ** -0.2 + 1e-6
        grid, cells = (((part - known.min()) / reach).astype(np.float32) for part in (scores, known))
        nearness = np.exp(np.maximum(np.square(grid[:, None] - cells) / -2, -30))
        return cls(scores, (nearness @ np.column_stack([np.ones(len(known)), wanted]).astype(np.float32)).astype(float))

    def smoothed(self, outputs: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """Halfway to what was seen at the same score. For the known cells, their `own` levels are taken back out."""
        counts = np.column_stack([np.interp(outputs.sum(1), self.scores, column) for column in self.counts.T])
        near, above = counts[:, :1], counts[:, 1:]
        if own is not None:
            near, above = np.maximum(near - 1, 0), np.maximum(above - own, 0)
        return (outputs + (np.minimum(above, near) + PRIOR_CELLS * outputs) / (near + PRIOR_CELLS)) / 2
