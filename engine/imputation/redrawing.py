"""Drawing one variable's gaps anew: from donors, or from its regression times the likelihood of the outcomes.

The latter is that of Bartlett and others (2015), for the covariates of an outcome model.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.arrays import slices
from engine.imputation.computed import with_computed
from engine.imputation.matching import ERROR_REACH, REACH, match
from engine.imputation.residuals import ErrorDistribution
from engine.imputation.state import ChainState
from engine.imputation.visits import CourseSampler
from engine.modelling import Transform
from engine.modelling.regression import Logistic, regress

CANDIDATES = 14  # for each gap of a number, beside its present value
_TAIL_SLOPES = 2


def redraw(state: ChainState, index: int, terms: np.ndarray, is_warming: bool, is_last: bool = False) -> None:
    equation, predictors, known = state.equations[index], state.predictors, state.known[index]
    wanted, models = equation.wanted, state.informing(index)
    course = None if is_warming else equation.course
    # The cross-products of all rows are kept up to date, so a regression costs only the rows that it leaves out.
    whole, predictors.gram = predictors.gram, predictors.gram - predictors.gram_of(wanted)
    is_everywhere = len(state.present[index]) == len(state.values)
    if course or models:
        # Without the outcome among the predictors the known rows are no fair sample, so the drawn ones count too.
        gram = whole if is_everywhere else predictors.gram_of(state.present[index])
        step = _weigh_levels if index in state.examples else _weigh_numbers
    else:
        gram = predictors.gram if is_everywhere else predictors.gram_of(known)
        step = (
            _match_nominal if state.data.variables[index].is_nominal else partial(_match_ordered, is_warming=is_warming)
        )
    if course:
        _redraw_course(state, index, gram, terms, course)
    elif len(state.examples.get(index, known)) > 1:
        step(state, index, gram, terms)
        for _ in _later_gaps(state, index) if is_last else ():
            step(state, index, gram, terms)
    state.copy_to_visits(index)
    for each in (each for each in state.computed if each.index == index):
        state.compute(each)  # the regression's draw stays only where the calculator has no result
        state.code(index, wanted)
    predictors.gram += predictors.gram_of(wanted)
    changes = with_computed({index: state.values[None, wanted, index]}, state.computed, state.values, wanted)
    for changed, values in changes.items():
        state.values[wanted, changed] = values[0]
    for model in state.models:
        for changed in changes:
            model.follow(changed, wanted)
        if equation.is_fixed and model in models and not model.response.is_once:
            model.redraw_levels(wanted)


def _later_gaps(state: ChainState, index: int) -> Iterator[None]:
    """Step by step, only each patient's next gap is wanted, and its predictors count the gaps just drawn as known.

    Gaps that are drawn at once cannot inform each other, and a state would last too briefly.
    """
    if not (found := state.equations[index].neighbours):
        return
    neighbours, made = found
    terms = np.flatnonzero(np.isin(state.owners, made))  # their values, and then their flags for "none"
    for turn, (rows, _) in enumerate(neighbours.turns):
        state.wanted[index], cells = rows, (rows[:, None], terms)
        before, state.matrix[cells] = state.matrix[cells], 0
        for j, values in zip(made, neighbours.predictors(state.values[:, index], turn=turn), strict=True):
            state.matrix[rows, state.encoder.blocks[j]] = np.nan_to_num(
                state.encoder.coders[j].forward(values[:, None])
            )
        yield
        state.matrix[cells] = before
    state.wanted[index] = state.equations[index].wanted


def _match_ordered(state: ChainState, index: int, gram: np.ndarray, terms: np.ndarray, is_warming: bool) -> None:
    wanted, known, target = state.wanted[index], state.known[index], state.encoder.blocks[index].start
    expected = state.predictors.expected(gram, known, terms, target)
    is_number = state.data.variables[index].is_number
    reach = ERROR_REACH if is_number and not len(state.heaped[index]) else REACH
    donors = _match(state, index, expected, known, wanted, reach)
    if not is_number:
        return state.give(index, donors[0])
    # The errors are widened by as much as fitting to these very patients has narrowed them.
    expected = state.predictors.with_tail_slopes(expected, known, target)
    widening = 1 + 1.5 * min((len(terms) + _TAIL_SLOPES) / len(known), 0.25)
    scores, values = _moved(state, index, expected, wanted, donors, widening)
    if index in state.on_powers and is_warming:
        # A straight line through powers overshoots a missing tail, and donors fall short: start between them.
        scores = (scores + state.matrix[donors, target]) / 2
        values = _as_values(state, index, scores)
    state.matrix[wanted, target], state.values[wanted, index] = scores[0], values[0]


def _match_nominal(state: ChainState, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
    """Level by level: the commonest or not, then among the rest the next or not."""
    wanted, block, pool = state.wanted[index], state.encoder.blocks[index], state.known[index]
    donors, waiting, gram_of = np.full(len(wanted), pool[0]), np.arange(len(wanted)), state.predictors.gram_of
    for target in range(block.start, block.stop):
        expected = state.predictors.expected(gram, pool, terms, target)
        donors[waiting] = _match(state, index, expected, pool, wanted[waiting])[0]
        has_level = state.matrix[:, target] == 1
        waiting = waiting[~has_level[donors[waiting]]]
        if not len(waiting) or target + 1 == block.stop:
            break
        settled = has_level[pool]
        gram = gram - gram_of(pool[settled]) if settled.mean() < 0.5 else gram_of(pool[~settled])
        pool = pool[~settled]
    state.give(index, donors)


def _match(
    state: ChainState, index: int, expected: np.ndarray, pool: np.ndarray, rows: np.ndarray, reach: float = REACH
) -> np.ndarray:
    groups, weights = state.equations[index].groups, state.predictors.weights
    return pool[match(expected[pool], weights[pool], expected[rows], groups[pool], groups[rows], state.rng, reach)]


def _moved(
    state: ChainState, index: int, expected: np.ndarray, rows: np.ndarray, donors: np.ndarray, widening: float
) -> tuple[np.ndarray, np.ndarray]:
    """Scores and values, both shaped as `donors`: candidates × rows.

    A donor gives its error, not its value: where the gaps lie beyond the donors, values would pull them toward
    the middle. Only a value that many share is passed on as it is.
    """
    scores, values = state.matrix[donors, state.encoder.blocks[index].start], state.values[donors, index]
    if not state.data.variables[index].is_number:
        return scores, values
    stays, moved = np.isin(values, state.heaped[index]), expected[rows] + (scores - expected[donors]) * widening
    return np.where(stays, scores, moved), np.where(stays, values, _as_values(state, index, moved))


def _as_values(state: ChainState, index: int, scores: np.ndarray) -> np.ndarray:
    transform = state.encoder.coders[index]
    assert isinstance(transform, Transform)
    return transform.extrapolate(scores.ravel()).reshape(scores.shape)


def _weigh_numbers(state: ChainState, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
    """Importance resampling among some candidates. With the present value among them it is exact."""
    wanted, pool, target = state.wanted[index], state.present[index], state.encoder.blocks[index].start
    expected = state.predictors.expected(gram, pool, terms, target, by_arm=False)
    expected = state.predictors.with_tail_slopes(expected, pool, target)
    groups, weights = state.equations[index].groups, state.predictors.weights[pool]
    if state.plan and state.plan.telling & state.plan.grouping:
        groups = np.zeros_like(groups)
    widening, errors = 1 + min(len(terms) / len(pool), 0.25), state.matrix[:, target] - expected
    is_smooth = state.data.variables[index].is_number and not len(state.heaped[index])
    if is_smooth:
        smooth = ErrorDistribution.fit(errors[pool] * widening, weights, expected[pool], groups[pool])
        places = np.searchsorted(pool, wanted)
    else:  # a wide circle of donors, or the few nearest would decide alone
        sides = expected[pool], weights, expected[wanted], groups[pool], groups[wanted]
        donors = pool[match(*sides, state.rng, float(np.clip(len(pool) / 8, 10, 200)), CANDIDATES)]
    drawn = np.empty((2, len(wanted)))
    for some in slices(len(wanted), 2048):
        rows = wanted[some]
        if is_smooth:
            tried, logs = smooth.candidates(places[some], errors[rows], CANDIDATES, state.rng)
            scores, values = expected[rows] + tried, _as_values(state, index, expected[rows] + tried)
        else:
            scores, values = _moved(state, index, expected, rows, donors[:, some], widening)
            scores = np.vstack([scores, state.matrix[rows, target]])
            values, logs = np.vstack([values, state.values[rows, index]]), np.zeros(1)
        best = _choice(state, logs + _log_likelihood(state, index, rows, values)), np.arange(len(rows))
        drawn[:, some] = scores[best], values[best]
    state.matrix[wanted, target], state.values[wanted, index] = drawn


def _weigh_levels(state: ChainState, index: int, gram: np.ndarray, terms: np.ndarray) -> None:
    """Each level's chance comes from continuation-ratio logistic regressions on the linear predictions."""
    wanted, pool, block = state.wanted[index], state.present[index], state.encoder.blocks[index]
    targets = range(block.start, block.stop)
    scores = np.array([state.predictors.expected(gram, pool, terms, target, by_arm=False) for target in targets])
    scores = (scores - scores.mean(1, keepdims=True)) / np.maximum(scores.std(1, keepdims=True), 0.01)
    scores = np.vstack([scores, np.ones(len(state.values))]).T
    levels = state.values[state.examples[index], index]
    logs = np.zeros((len(levels), len(wanted)))
    for stage, level in enumerate(levels[:-1]):
        has_level = state.values[pool, index] == level
        slopes = state.starts[index, stage] = regress(
            Logistic(has_level * 1.0),
            scores[pool],
            weights=state.predictors.weights[pool],
            ridge=np.r_[np.full(len(targets), 0.1), 1e-3],
            start=state.starts.get((index, stage)),
        ).slopes
        odds = scores[wanted] @ slopes
        logs[stage:] -= np.logaddexp(0, odds)
        logs[stage] += odds
        pool = pool[~has_level]
    logs += _log_likelihood(state, index, wanted, np.broadcast_to(levels[:, None], logs.shape))
    state.give(index, state.examples[index][_choice(state, logs)])


def _redraw_course(state: ChainState, index: int, gram: np.ndarray, terms: np.ndarray, course: CourseSampler) -> None:
    """All gaps of a patient together, around the regression; an outcome chooses among whole courses."""
    wanted, target = state.equations[index].wanted, state.encoder.blocks[index].start
    expected = state.predictors.expected(gram, state.present[index], terms, target)
    errors = np.where(np.isnan(state.data.values[:, index]), np.nan, state.matrix[:, target] - expected)
    if state.informing(index):
        present = state.matrix[wanted, target] - expected[wanted]
        scores = expected[wanted] + course.candidates(errors, present, CANDIDATES, state.rng)
        patients = np.unique(state.data.patients[wanted], return_inverse=True)[1]
        logs = _log_likelihood(state, index, wanted, _as_values(state, index, scores), together=True)
        best = _choice(state, np.array([np.bincount(patients, log) for log in logs]))[patients]
        drawn = scores[best, np.arange(len(wanted))]
    else:
        drawn = expected[wanted] + course.draw(errors, state.rng)
    state.matrix[wanted, target] = drawn
    state.values[wanted, index] = _as_values(state, index, drawn)


def _log_likelihood(
    state: ChainState, index: int, rows: np.ndarray, candidates: np.ndarray, together: bool = False
) -> np.ndarray:
    """Shapes: candidates × rows. A fixed variable's candidate counts at each visit of its patient.

    The patient's own level has taken up what such a variable got wrong, and would hold it there; it is left free.
    """
    equation = state.equations[index]
    if equation.firsts is not None:
        visits = equation.wanted[np.isin(equation.firsts[equation.wanted], rows, kind="table")]
        owners = np.searchsorted(rows, equation.firsts[visits])
        rows, candidates, together = visits, candidates[:, owners], True
    changes = with_computed({index: candidates}, state.computed, state.values, rows)
    logs = np.zeros(candidates.shape)
    for model in state.informing(index):
        logs += model.log_likelihood(changes, rows, together, equation.is_fixed and not model.response.is_once)
    return np.array([np.bincount(owners, each) for each in logs]) if equation.is_fixed else logs


def _choice(state: ChainState, logs: np.ndarray) -> np.ndarray:
    """For each column, a row at random, by weights whose logarithms are given."""
    running = np.cumsum(np.exp(logs - logs.max(0)), axis=0)
    return np.count_nonzero(running < running[-1] * state.rng.random(logs.shape[1]), axis=0)
