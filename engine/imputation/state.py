"""What a chain holds between its steps: the completed values, their terms, and the outcome models."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import known_of
from engine.imputation.computed import Computed
from engine.imputation.equation import Equation
from engine.imputation.outcome import OutcomeModel
from engine.imputation.predictors import Predictors
from engine.imputation.residuals import power_scale, straight_scale
from engine.imputation.terms import OutcomePlan
from engine.modelling import Dataset, Encoder, Scaling
from engine.progress import Progress

MOST_INDICATORS = 20  # rarer levels than these are drawn by their frequency, and predict nothing
HEAP = 0.1  # of the known values
FEW_VALUES = 8  # a variable with no more has them all as candidates


class ChainState:
    def __init__(
        self,
        data: Dataset,
        equations: list[Equation],
        plan: OutcomePlan | None,
        computed: Sequence[Computed],
        centres: np.ndarray | None,
        arms: np.ndarray | None,
        seed: int,
        progress: Progress,
    ) -> None:
        """An equation for each variable. `centres` and `arms` hold a number from 0 for each row."""
        self.data, self.equations, self.rng, self.plan = data, equations, np.random.default_rng(seed), plan
        self.values = data.values.copy(order="F")
        self.encoder = Encoder.fit(data.variables, data.values, Scaling.QUANTILES, most_levels=MOST_INDICATORS)
        self.incomplete = [index for index, equation in enumerate(equations) if len(equation.wanted)]
        self.wanted = {index: equations[index].leading(equations[index].wanted) for index in self.incomplete}
        self.known = {index: self._having(data.values, index) for index in self.incomplete}
        self.computed = computed
        weighed = [j for j in self.incomplete if plan and j in plan.covariates and data.variables[j].is_number]
        scales = {j: scale for j in weighed if (scale := power_scale(data.values[self.known[j], j]))}
        self.on_powers = {*scales}
        scales |= {j: straight_scale(known_of(data.values[:, j])) for j in (plan.straight if plan else ())}
        self.encoder = replace(self.encoder, coders={**self.encoder.coders, **scales})
        progress.check()
        self.matrix, self.owners = self._terms()
        progress.check()
        self.heaped = {index: _heaps(data.values[:, index]) for index in self.incomplete}
        self.models: list[OutcomeModel] = []
        self.examples: dict[int, np.ndarray] = {}  # a known row for each value of a variable that has few
        self.starts: dict[tuple[int, int], np.ndarray] = {}
        for index, known in self.known.items():
            self.give(index, self.rng.choice(known, len(self.wanted[index])))
            self.copy_to_visits(index)
            first = np.unique(data.values[known, index], return_index=True)[1]
            if len(first) <= (3 * MOST_INDICATORS if data.variables[index].is_nominal else FEW_VALUES):
                self.examples[index] = known[first]
        self.present = {index: self._having(self.values, index) for index in self.incomplete}
        self.predictors = Predictors(self.matrix, centres, arms, self.rng)

    def _having(self, values: np.ndarray, index: int) -> np.ndarray:
        return self.equations[index].leading(np.flatnonzero(~np.isnan(values[:, index])))

    def _terms(self) -> tuple[np.ndarray, np.ndarray]:
        """The encoder's terms, a flag for each variable that some rows cannot have, and last the intercept.

        Shapes: rows × terms, and each term's variable or -1.
        """
        absent = np.isnan(self.data.values)
        for index, equation in enumerate(self.equations):
            absent[slice(None) if equation.is_derived else equation.wanted, index] = False
        flagged = np.flatnonzero(absent.any(0))
        coded = self.encoder(self.data.values, np.float32)
        matrix = np.column_stack([coded, absent[:, flagged], np.ones(len(absent), np.float32)])
        owners = np.concatenate([self.encoder.owners, flagged, [-1]])
        return np.ascontiguousarray(np.nan_to_num(matrix, copy=False)), owners

    def start_models(self, plan: OutcomePlan) -> None:
        for each in self.computed:
            self.compute(each)
        self.models = plan.models(self.values, self.rng)
        needed = {*self.incomplete}.union(*(model.variables for model in self.models))
        for each in reversed(self.computed):
            needed.update(each.sources if each.index in needed else ())
        self.computed = [each for each in self.computed if each.index in needed]

    def refit_models(self) -> None:
        for model in self.models:
            model.refit()
            if (carrier := model.response.fitted) is not None:
                self.predictors.replace(self.encoder.blocks[carrier].start, model.fitted())

    def informing(self, index: int) -> list[OutcomeModel]:
        """The models whose likelihood weighs this variable's candidates."""
        is_outcome = any(index in model.response.telling for model in self.models)
        has_many_names = self.data.variables[index].is_nominal and index not in self.examples
        if is_outcome or has_many_names or any(index == each.index for each in self.computed):
            return []
        moved = {index}
        for each in self.computed:
            moved.update([each.index] if moved.intersection(each.sources) else ())
        return [model for model in self.models if moved & model.variables]

    def compute(self, each: Computed) -> None:
        rows = np.flatnonzero(each.gaps)
        results = each.results([self.values[rows, j] for j in each.sources], rows)
        self.values[rows, each.index] = np.where(np.isnan(results), self.values[rows, each.index], results)

    def drawn_mean(self, index: int) -> float:
        """Of a nominal variable, the share of its commonest level."""
        wanted, block = self.equations[index].wanted, self.encoder.blocks[index]
        if not self.data.variables[index].is_nominal:
            return self.values[wanted, index].mean()
        return self.matrix[wanted, block.start].mean() if block.stop > block.start else 1.0

    def code(self, index: int, rows: np.ndarray) -> None:
        self.matrix[rows, self.encoder.blocks[index]] = self.encoder.coders[index].forward(
            self.values[rows, index, None]
        )

    def copy_to_visits(self, index: int) -> None:
        block, wanted = self.encoder.blocks[index], self.equations[index].wanted
        if (firsts := self.equations[index].firsts) is not None:
            self.matrix[wanted, block] = self.matrix[firsts[wanted], block]
            self.values[wanted, index] = self.values[firsts[wanted], index]

    def give(self, index: int, donors: np.ndarray) -> None:
        block, wanted = self.encoder.blocks[index], self.wanted[index]
        self.matrix[wanted, block] = self.matrix[donors, block]
        self.values[wanted, index] = self.values[donors, index]


def _heaps(values: np.ndarray) -> np.ndarray:
    """The values that many share, such as a zero or a detection limit."""
    distinct, counts = np.unique(known_of(values), return_counts=True)
    return distinct[counts >= max(HEAP * counts.sum(), 2)]
