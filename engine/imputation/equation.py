"""How one variable of a chain is drawn."""

from dataclasses import dataclass

import numpy as np

from engine.imputation.visits import CourseSampler, Neighbours


@dataclass(frozen=True)
class Equation:
    wanted: np.ndarray  # the rising rows to draw; the other unknown rows have no value to find
    groups: np.ndarray  # from 0, a row each: a gap's donor comes from its own group
    essential: bool = False  # predicts every other variable, however short the table
    barred: frozenset[int] = frozenset()  # variables that must not predict it
    serves: frozenset[int] | None = None  # it predicts only these variables, and those in any case
    is_derived: bool = False  # made from other variables' recorded values, to serve as a predictor
    firsts: np.ndarray | None = None  # if a patient has one value for all visits: each row's first that has or wants it
    course: CourseSampler | None = None
    neighbours: tuple[Neighbours, list[int]] | None = None  # without a course; with the variables of its predictors

    @property
    def is_fixed(self) -> bool:
        return self.firsts is not None

    def leading(self, rows: np.ndarray) -> np.ndarray:
        """A fixed variable is regressed and drawn once for each patient."""
        return rows if self.firsts is None else rows[self.firsts[rows] == rows]
