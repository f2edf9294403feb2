"""Chained equations: each variable in turn is regressed on the others, and its gaps are drawn.

A covariate of an outcome model is drawn from its own regression times the likelihood of the outcome (Bartlett and
others, 2015). Every sweep weighs the patients afresh by a Bayesian bootstrap. The weights move both the regressions and
the pool of donors, and so carry the model's own uncertainty into the draws.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from engine.arrays import known_of, largest, slices
from engine.imputation.computed import Computed, with_computed
from engine.imputation.matching import ERROR_REACH, REACH, match
from engine.imputation.outcome import OutcomeModel
from engine.imputation.predictors import Predictors
from engine.imputation.residuals import ErrorDistribution, power_scale, straight_scale
from engine.imputation.terms import OutcomePlan, tail_share
from engine.imputation.visits import CourseSampler, Neighbours
from engine.modelling import Dataset, Encoder, Scaling, Transform
from engine.modelling.regression import Logistic, regress
from engine.progress import Progress

SWEEPS, MOST_SWEEPS = 4, 16  # between draws
MOST_TAIL_STEPS = 64  # between draws, of a covariate whose tail is missing
WARM_SWEEPS = 2  # with the outcomes as plain predictors, which starts the chain near its goal
MOST_PREDICTORS = 100
CASES_PER_PREDICTOR = 5
MOST_INDICATORS = 20  # rarer levels than these are drawn by their frequency, and predict nothing
HEAP = 0.1  # of the known values
CANDIDATES = 14  # for each gap of a number, beside its present value
FEW_VALUES = 8  # a variable with no more has them all as candidates
_TAIL_SLOPES = 2


@dataclass(frozen=True)
class Equation:
    """How one variable is drawn."""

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


class Chain:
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
        self.data, self.equations, self.rng, self._plan = data, equations, np.random.default_rng(seed), plan
        self.values = data.values.copy(order="F")
        self.encoder = Encoder.fit(data.variables, data.values, Scaling.QUANTILES, most_levels=MOST_INDICATORS)
        self.incomplete = [index for index, equation in enumerate(equations) if len(equation.wanted)]
        self.wanted = {index: equations[index].leading(equations[index].wanted) for index in self.incomplete}
        self.known = {index: self._having(data.values, index) for index in self.incomplete}
        self._computed = computed
        weighed = [j for j in self.incomplete if plan and j in plan.covariates and data.variables[j].is_number]
        scales = {j: scale for j in weighed if (scale := power_scale(data.values[self.known[j], j]))}
        self._on_powers = {*scales}
        scales |= {j: straight_scale(known_of(data.values[:, j])) for j in (plan.straight if plan else ())}
        self.encoder = replace(self.encoder, coders={**self.encoder.coders, **scales})
        progress.check()
        self.matrix, self.owners = self._terms()
        progress.check()
        self.heaped = {index: _heaps(data.values[:, index]) for index in self.incomplete}
        self.models: list[OutcomeModel] = []
        self._examples: dict[int, np.ndarray] = {}  # a known row for each value of a variable that has few
        self._starts: dict[tuple[int, int], np.ndarray] = {}
        for index, known in self.known.items():
            self._give(index, self.rng.choice(known, len(self.wanted[index])))
            self._copy_to_visits(index)
            first = np.unique(data.values[known, index], return_index=True)[1]
            if len(first) <= (3 * MOST_INDICATORS if data.variables[index].is_nominal else FEW_VALUES):
                self._examples[index] = known[first]
        self.present = {index: self._having(self.values, index) for index in self.incomplete}
        self.predictors = Predictors(self.matrix, centres, arms, self.rng)
        self.spacing = self._spacing()
        self.burn_in = WARM_SWEEPS + 2 * self.spacing
        self._repeats: dict[int, int] = {}  # in each sweep, where once is too little
        self.trace: list[np.ndarray] = []  # for each sweep, the mean of each incomplete variable's drawn terms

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

    def _spacing(self) -> int:
        """A model that learns from drawn values keeps, at each sweep, a part of its last state.

        That is the missing share of the information, taken as the root of the missing share of the cells, since gaps
        gather where they matter. Draws are so far apart that a tenth is left.
        """
        learning = {*self._plan.covariates} if self._plan else set()
        learners = [j for j in self.incomplete if j in learning or self.equations[j].course]
        share = max((len(self.wanted[j]) / len(self.present[j]) for j in learners), default=0.1)
        return int(np.clip(np.ceil(np.log(0.1) / np.log(np.sqrt(share))), SWEEPS, MOST_SWEEPS))

    def draws(self, report: Callable[[float], None]) -> Iterator[np.ndarray]:
        """Without end, `values` as completed. `report` hears how much of the next draw is done."""
        for draw in count():
            sweeps = self.spacing if draw else self.burn_in
            for sweep in range(sweeps):
                is_warming = not draw and sweep < WARM_SWEEPS
                if not draw and sweep == WARM_SWEEPS and self._plan:
                    self._start_models(self._plan)
                weights = self.rng.exponential(size=self.data.patients.max() + 1)[self.data.patients]
                if self.models and (not draw or not sweep):
                    self._rescale(weights, is_burning=not draw)
                self.predictors.weigh(weights)
                self._refit_models()
                if sweep == 0 or (not draw and sweep == WARM_SWEEPS):
                    chosen = self._chosen_terms(is_warming)
                for done, index in enumerate(self.incomplete):
                    report((sweep + done / len(self.incomplete)) / sweeps)
                    if (course := self.equations[index].course) and sweep == (0 if draw else sweeps // 2):
                        course.renew(resample=bool(draw))
                    if self.equations[index].neighbours and (sweeps - sweep) % 2 == 0 and not self.informing(index):
                        continue  # it keeps nothing of its last state, and is drawn in several steps at the end
                    self._redraw(index, chosen[index], is_warming, is_last=sweep == sweeps - 1)
                    for _ in range(1, self._repeats.get(index, 1)):
                        report((sweep + done / len(self.incomplete)) / sweeps)
                        self._refit_models()
                        self._redraw(index, chosen[index], is_warming)
                self.trace.append(np.array([self._drawn_mean(index) for index in self.incomplete]))
            yield self.values

    def _start_models(self, plan: OutcomePlan) -> None:
        for each in self._computed:
            self._compute(each)
        self.models = plan.models(self.values, self.rng)
        needed = {*self.incomplete}.union(*(model.variables for model in self.models))
        for each in reversed(self._computed):
            needed.update(each.sources if each.index in needed else ())
        self._computed = [each for each in self._computed if each.index in needed]

    def _rescale(self, weights: np.ndarray, is_burning: bool) -> None:
        """Where a tail is missing, only the completed values show how skewed a covariate is.

        Its scale and its slope are then learnt mostly from drawn values, and move so slowly that it is drawn oftener.
        """
        for index in self.incomplete:
            rows, known = self.present[index], self.values[self.known[index], index]
            is_smooth = self.data.variables[index].is_number and not len(self.heaped[index])
            if not is_smooth or self.equations[index].course or known.min() <= 0 or not self.informing(index):
                continue
            share = tail_share(known, self.values[self.wanted[index], index])
            if share and (scale := power_scale(self.values[rows, index].clip(known.min()), weights[rows])):
                self.encoder = replace(self.encoder, coders={**self.encoder.coders, index: scale})
                self._code(index, np.flatnonzero(~np.isnan(self.values[:, index])))
                if is_burning:
                    steps = min(4 * np.log(0.1) / np.log(min(share, 0.99)), MOST_TAIL_STEPS)
                    self._repeats[index] = round(steps / self.spacing)

    def _compute(self, each: Computed) -> None:
        rows = np.flatnonzero(each.gaps)
        results = each.results([self.values[rows, j] for j in each.sources], rows)
        self.values[rows, each.index] = np.where(np.isnan(results), self.values[rows, each.index], results)

    def _drawn_mean(self, index: int) -> float:
        """Of a nominal variable, the share of its commonest level."""
        wanted, block = self.equations[index].wanted, self.encoder.blocks[index]
        if not self.data.variables[index].is_nominal:
            return self.values[wanted, index].mean()
        return self.matrix[wanted, block.start].mean() if block.stop > block.start else 1.0

    def _refit_models(self) -> None:
        for model in self.models:
            model.refit()
            if (carrier := model.response.fitted) is not None:
                self.predictors.replace(self.encoder.blocks[carrier].start, model.fitted())

    def informing(self, index: int) -> list[OutcomeModel]:
        """The models whose likelihood weighs this variable's candidates."""
        is_outcome = any(index in model.response.telling for model in self.models)
        has_many_names = self.data.variables[index].is_nominal and index not in self._examples
        if is_outcome or has_many_names or any(index == each.index for each in self._computed):
            return []
        moved = {index}
        for each in self._computed:
            moved.update([each.index] if moved.intersection(each.sources) else ())
        return [model for model in self.models if moved & model.variables]

    def _chosen_terms(self, is_warming: bool) -> dict[int, np.ndarray]:
        """All other columns; on a short or wide table, the essential ones and then the most correlated."""
        gram, chosen = self.predictors.gram, {}
        covariance = gram - np.outer(gram[-1], gram[-1]) / gram[-1, -1]
        spread = np.sqrt(np.maximum(np.diag(covariance), 1e-9))
        derived = {index for index, each in enumerate(self.equations) if each.is_derived and not each.essential}
        general = {index for index, each in enumerate(self.equations) if each.essential}
        reserved = {index: each.serves for index, each in enumerate(self.equations) if each.serves is not None}
        for index in self.incomplete:
            equation, block = self.equations[index], self.encoder.blocks[index]
            own = {other for other, served in reserved.items() if index in served}
            barred = {index, *equation.barred, *(reserved.keys() - own)}
            if self._plan and self.informing(index):
                barred |= self._plan.telling
            if equation.course and not is_warming:  # the other visits enter through the course alone
                barred |= derived - reserved.keys()
            essential = np.isin(self.owners, [-1, *((general | own) - barred)])
            strength = np.abs(covariance[block] / spread[block, None] / spread).max(0, initial=0) + 0.5 * essential
            strength[-1] = 2
            allowed = np.flatnonzero(~np.isin(self.owners, list(barred)))
            cases = len(self.known[index])
            spare = allowed[~essential[allowed]]
            spare = spare[largest(strength[spare], min(cases // CASES_PER_PREDICTOR, MOST_PREDICTORS))]
            terms = np.r_[np.flatnonzero(essential), spare]
            chosen[index] = terms[largest(strength[terms], None)]
        return chosen

    def _redraw(self, index: int, terms: np.ndarray, is_warming: bool, is_last: bool = False) -> None:
        equation, predictors, known = self.equations[index], self.predictors, self.known[index]
        wanted, models = equation.wanted, self.informing(index)
        course = None if is_warming else equation.course
        # The cross-products of all rows are kept up to date, so a regression costs only the rows that it leaves out.
        whole, predictors.gram = predictors.gram, predictors.gram - predictors.gram_of(wanted)
        is_everywhere = len(self.present[index]) == len(self.values)
        if course or models:
            # Without the outcome among the predictors the known rows are no fair sample, so the drawn ones count too.
            gram = whole if is_everywhere else predictors.gram_of(self.present[index])
            redraw = self._weigh_levels if index in self._examples else self._weigh_numbers
        else:
            gram = predictors.gram if is_everywhere else predictors.gram_of(known)
            redraw = self._match_nominal if self.data.variables[index].is_nominal else self._match_ordered
        if course:
            self._redraw_course(index, gram, terms, course)
        elif len(self._examples.get(index, known)) > 1:
            redraw(index, gram, terms)
            for _ in self._later_gaps(index) if is_last else ():
                redraw(index, gram, terms)
        self._copy_to_visits(index)
        for each in (each for each in self._computed if each.index == index):
            self._compute(each)  # the regression's draw stays only where the calculator has no result
            self._code(index, wanted)
        predictors.gram += predictors.gram_of(wanted)
        changes = with_computed({index: self.values[None, wanted, index]}, self._computed, self.values, wanted)
        for changed, values in changes.items():
            self.values[wanted, changed] = values[0]
        for model in self.models:
            for changed in changes:
                model.follow(changed, wanted)
            if equation.is_fixed and model in models and not model.response.is_once:
                model.redraw_levels(wanted)

    def _later_gaps(self, index: int) -> Iterator[None]:
        """Step by step, only each patient's next gap is wanted, and its predictors count the gaps just drawn as known.

        Gaps that are drawn at once cannot inform each other, and a state would last too briefly.
        """
        if not (found := self.equations[index].neighbours):
            return
        neighbours, made = found
        terms = np.flatnonzero(np.isin(self.owners, made))  # their values, and then their flags for "none"
        for turn, (rows, _) in enumerate(neighbours.turns):
            self.wanted[index], cells = rows, (rows[:, None], terms)
            before, self.matrix[cells] = self.matrix[cells], 0
            for j, values in zip(made, neighbours.predictors(self.values[:, index], turn=turn), strict=True):
                self.matrix[rows, self.encoder.blocks[j]] = np.nan_to_num(
                    self.encoder.coders[j].forward(values[:, None])
                )
            yield
            self.matrix[cells] = before
        self.wanted[index] = self.equations[index].wanted

    def _code(self, index: int, rows: np.ndarray) -> None:
        self.matrix[rows, self.encoder.blocks[index]] = self.encoder.coders[index].forward(
            self.values[rows, index, None]
        )

    def _copy_to_visits(self, index: int) -> None:
        block, wanted = self.encoder.blocks[index], self.equations[index].wanted
        if (firsts := self.equations[index].firsts) is not None:
            self.matrix[wanted, block] = self.matrix[firsts[wanted], block]
            self.values[wanted, index] = self.values[firsts[wanted], index]

    def _give(self, index: int, donors: np.ndarray) -> None:
        block, wanted = self.encoder.blocks[index], self.wanted[index]
        self.matrix[wanted, block] = self.matrix[donors, block]
        self.values[wanted, index] = self.values[donors, index]

    def _match_ordered(self, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
        wanted, known, target = self.wanted[index], self.known[index], self.encoder.blocks[index].start
        expected = self.predictors.expected(gram, known, terms, target)
        is_number = self.data.variables[index].is_number
        reach = ERROR_REACH if is_number and not len(self.heaped[index]) else REACH
        donors = self._match(index, expected, known, wanted, reach)
        if not is_number:
            return self._give(index, donors[0])
        # The errors are widened by as much as fitting to these very patients has narrowed them.
        expected = self.predictors.with_tail_slopes(expected, known, target)
        widening = 1 + 1.5 * min((len(terms) + _TAIL_SLOPES) / len(known), 0.25)
        scores, values = self._moved(index, expected, wanted, donors, widening)
        if index in self._on_powers and len(self.trace) < WARM_SWEEPS:
            # A straight line through powers overshoots a missing tail, and donors fall short: start between them.
            scores = (scores + self.matrix[donors, target]) / 2
            values = self._as_values(index, scores)
        self.matrix[wanted, target], self.values[wanted, index] = scores[0], values[0]

    def _match_nominal(self, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
        """Level by level: the commonest or not, then among the rest the next or not."""
        wanted, block, pool = self.wanted[index], self.encoder.blocks[index], self.known[index]
        donors, waiting, gram_of = np.full(len(wanted), pool[0]), np.arange(len(wanted)), self.predictors.gram_of
        for target in range(block.start, block.stop):
            expected = self.predictors.expected(gram, pool, terms, target)
            donors[waiting] = self._match(index, expected, pool, wanted[waiting])[0]
            has_level = self.matrix[:, target] == 1
            waiting = waiting[~has_level[donors[waiting]]]
            if not len(waiting) or target + 1 == block.stop:
                break
            settled = has_level[pool]
            gram = gram - gram_of(pool[settled]) if settled.mean() < 0.5 else gram_of(pool[~settled])
            pool = pool[~settled]
        self._give(index, donors)

    def _match(
        self, index: int, expected: np.ndarray, pool: np.ndarray, rows: np.ndarray, reach: float = REACH
    ) -> np.ndarray:
        groups, weights = self.equations[index].groups, self.predictors.weights
        return pool[match(expected[pool], weights[pool], expected[rows], groups[pool], groups[rows], self.rng, reach)]

    def _moved(
        self, index: int, expected: np.ndarray, rows: np.ndarray, donors: np.ndarray, widening: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores and values, both shaped as `donors`: candidates × rows.

        A donor gives its error, not its value: where the gaps lie beyond the donors, values would pull them toward
        the middle. Only a value that many share is passed on as it is.
        """
        scores, values = self.matrix[donors, self.encoder.blocks[index].start], self.values[donors, index]
        if not self.data.variables[index].is_number:
            return scores, values
        stays, moved = np.isin(values, self.heaped[index]), expected[rows] + (scores - expected[donors]) * widening
        return np.where(stays, scores, moved), np.where(stays, values, self._as_values(index, moved))

    def _as_values(self, index: int, scores: np.ndarray) -> np.ndarray:
        transform = self.encoder.coders[index]
        assert isinstance(transform, Transform)
        return transform.extrapolate(scores.ravel()).reshape(scores.shape)

    def _weigh_numbers(self, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
        """Importance resampling among some candidates. With the present value among them it is exact."""
        wanted, pool, target = self.wanted[index], self.present[index], self.encoder.blocks[index].start
        expected = self.predictors.expected(gram, pool, terms, target, by_arm=False)
        expected = self.predictors.with_tail_slopes(expected, pool, target)
        groups, weights = self.equations[index].groups, self.predictors.weights[pool]
        if self._plan and self._plan.telling & self._plan.grouping:
            groups = np.zeros_like(groups)
        widening, errors = 1 + min(len(terms) / len(pool), 0.25), self.matrix[:, target] - expected
        is_smooth = self.data.variables[index].is_number and not len(self.heaped[index])
        if is_smooth:
            smooth = ErrorDistribution.fit(errors[pool] * widening, weights, expected[pool], groups[pool])
            places = np.searchsorted(pool, wanted)
        else:  # a wide circle of donors, or the few nearest would decide alone
            sides = expected[pool], weights, expected[wanted], groups[pool], groups[wanted]
            donors = pool[match(*sides, self.rng, float(np.clip(len(pool) / 8, 10, 200)), CANDIDATES)]
        drawn = np.empty((2, len(wanted)))
        for some in slices(len(wanted), 2048):
            rows = wanted[some]
            if is_smooth:
                tried, logs = smooth.candidates(places[some], errors[rows], CANDIDATES, self.rng)
                scores, values = expected[rows] + tried, self._as_values(index, expected[rows] + tried)
            else:
                scores, values = self._moved(index, expected, rows, donors[:, some], widening)
                scores = np.vstack([scores, self.matrix[rows, target]])
                values, logs = np.vstack([values, self.values[rows, index]]), np.zeros(1)
            best = self._choice(logs + self._log_likelihood(index, rows, values)), np.arange(len(rows))
            drawn[:, some] = scores[best], values[best]
        self.matrix[wanted, target], self.values[wanted, index] = drawn

    def _weigh_levels(self, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
        """Each level's chance comes from continuation-ratio logistic regressions on the linear predictions."""
        wanted, pool, block = self.wanted[index], self.present[index], self.encoder.blocks[index]
        targets = range(block.start, block.stop)
        scores = np.array([self.predictors.expected(gram, pool, terms, target, by_arm=False) for target in targets])
        scores = (scores - scores.mean(1, keepdims=True)) / np.maximum(scores.std(1, keepdims=True), 0.01)
        scores = np.vstack([scores, np.ones(len(self.values))]).T
        levels = self.values[self._examples[index], index]
        logs = np.zeros((len(levels), len(wanted)))
        for stage, level in enumerate(levels[:-1]):
            has_level = self.values[pool, index] == level
            slopes = self._starts[index, stage] = regress(
                Logistic(has_level * 1.0),
                scores[pool],
                weights=self.predictors.weights[pool],
                ridge=np.r_[np.full(len(targets), 0.1), 1e-3],
                start=self._starts.get((index, stage)),
            ).slopes
            odds = scores[wanted] @ slopes
            logs[stage:] -= np.logaddexp(0, odds)
            logs[stage] += odds
            pool = pool[~has_level]
        logs += self._log_likelihood(index, wanted, np.broadcast_to(levels[:, None], logs.shape))
        self._give(index, self._examples[index][self._choice(logs)])

    def _redraw_course(self, index: int, gram: np.ndarray, terms: np.ndarray, course: CourseSampler) -> None:
        """All gaps of a patient together, around the regression; an outcome chooses among whole courses."""
        wanted, target = self.equations[index].wanted, self.encoder.blocks[index].start
        expected = self.predictors.expected(gram, self.present[index], terms, target)
        errors = np.where(np.isnan(self.data.values[:, index]), np.nan, self.matrix[:, target] - expected)
        if self.informing(index):
            present = self.matrix[wanted, target] - expected[wanted]
            scores = expected[wanted] + course.candidates(errors, present, CANDIDATES, self.rng)
            patients = np.unique(self.data.patients[wanted], return_inverse=True)[1]
            logs = self._log_likelihood(index, wanted, self._as_values(index, scores), together=True)
            best = self._choice(np.array([np.bincount(patients, log) for log in logs]))[patients]
            drawn = scores[best, np.arange(len(wanted))]
        else:
            drawn = expected[wanted] + course.draw(errors, self.rng)
        self.matrix[wanted, target] = drawn
        self.values[wanted, index] = self._as_values(index, drawn)

    def _log_likelihood(
        self, index: int, rows: np.ndarray, candidates: np.ndarray, together: bool = False
    ) -> np.ndarray:
        """Shapes: candidates × rows. A fixed variable's candidate counts at each visit of its patient.

        The patient's own level has taken up what such a variable got wrong, and would hold it there; it is left free.
        """
        equation = self.equations[index]
        if equation.firsts is not None:
            visits = equation.wanted[np.isin(equation.firsts[equation.wanted], rows, kind="table")]
            owners = np.searchsorted(rows, equation.firsts[visits])
            rows, candidates, together = visits, candidates[:, owners], True
        changes = with_computed({index: candidates}, self._computed, self.values, rows)
        logs = np.zeros(candidates.shape)
        for model in self.informing(index):
            logs += model.log_likelihood(changes, rows, together, equation.is_fixed and not model.response.is_once)
        return np.array([np.bincount(owners, each) for each in logs]) if equation.is_fixed else logs

    def _choice(self, logs: np.ndarray) -> np.ndarray:
        """For each column, a row at random, by weights whose logarithms are given."""
        running = np.cumsum(np.exp(logs - logs.max(0)), axis=0)
        return np.count_nonzero(running < running[-1] * self.rng.random(logs.shape[1]), axis=0)


def _heaps(values: np.ndarray) -> np.ndarray:
    """The values that many share, such as a zero or a detection limit."""
    distinct, counts = np.unique(known_of(values), return_counts=True)
    return distinct[counts >= max(HEAP * counts.sum(), 2)]
