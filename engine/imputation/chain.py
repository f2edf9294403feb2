"""Chained equations: each variable in turn is regressed on the others, and its gaps are drawn.

Every sweep weighs the patients afresh by a Bayesian bootstrap. The weights move both the regressions and the pool of
donors, and so carry the model's own uncertainty into the draws.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from engine.arrays import largest
from engine.imputation.redrawing import redraw
from engine.imputation.residuals import power_scale
from engine.imputation.state import ChainState
from engine.imputation.terms import tail_share

SWEEPS, MOST_SWEEPS = 4, 16  # between draws
MOST_TAIL_STEPS = 64  # between draws, of a covariate whose tail is missing
WARM_SWEEPS = 2  # with the outcomes as plain predictors, which starts the chain near its goal
MOST_PREDICTORS = 100
CASES_PER_PREDICTOR = 5


class Chain:
    def __init__(self, state: ChainState) -> None:
        self.state = state
        self.spacing = _spacing(state)
        self.burn_in = WARM_SWEEPS + 2 * self.spacing
        self._repeats: dict[int, int] = {}  # in each sweep, where once is too little
        self.trace: list[np.ndarray] = []  # for each sweep, the mean of each incomplete variable's drawn terms

    def draws(self, report: Callable[[float], None]) -> Iterator[np.ndarray]:
        """Without end, `values` as completed. `report` hears how much of the next draw is done."""
        state = self.state
        for draw in count():
            sweeps = self.spacing if draw else self.burn_in
            for sweep in range(sweeps):
                is_warming = not draw and sweep < WARM_SWEEPS
                if not draw and sweep == WARM_SWEEPS and state.plan:
                    state.start_models(state.plan)
                weights = state.rng.exponential(size=state.data.patients.max() + 1)[state.data.patients]
                if state.models and (not draw or not sweep):
                    self._rescale(weights, is_burning=not draw)
                state.predictors.weigh(weights)
                state.refit_models()
                if sweep == 0 or (not draw and sweep == WARM_SWEEPS):
                    chosen = _chosen_terms(state, is_warming)
                for done, index in enumerate(state.incomplete):
                    report((sweep + done / len(state.incomplete)) / sweeps)
                    if (course := state.equations[index].course) and sweep == (0 if draw else sweeps // 2):
                        course.renew(resample=bool(draw))
                    if state.equations[index].neighbours and (sweeps - sweep) % 2 == 0 and not state.informing(index):
                        continue  # it keeps nothing of its last state, and is drawn in several steps at the end
                    redraw(state, index, chosen[index], is_warming, is_last=sweep == sweeps - 1)
                    for _ in range(1, self._repeats.get(index, 1)):
                        report((sweep + done / len(state.incomplete)) / sweeps)
                        state.refit_models()
                        redraw(state, index, chosen[index], is_warming)
                self.trace.append(np.array([state.drawn_mean(index) for index in state.incomplete]))
            yield state.values

    def _rescale(self, weights: np.ndarray, is_burning: bool) -> None:
        """Where a tail is missing, only the completed values show how skewed a covariate is.

        Its scale and its slope are then learnt mostly from drawn values, and move so slowly that it is drawn oftener.
        """
        state = self.state
        for index in state.incomplete:
            rows, known = state.present[index], state.values[state.known[index], index]
            is_smooth = state.data.variables[index].is_number and not len(state.heaped[index])
            if not is_smooth or state.equations[index].course or known.min() <= 0 or not state.informing(index):
                continue
            share = tail_share(known, state.values[state.wanted[index], index])
            if share and (scale := power_scale(state.values[rows, index].clip(known.min()), weights[rows])):
                state.encoder = replace(state.encoder, coders={**state.encoder.coders, index: scale})
                state.code(index, np.flatnonzero(~np.isnan(state.values[:, index])))
                if is_burning:
                    steps = min(4 * np.log(0.1) / np.log(min(share, 0.99)), MOST_TAIL_STEPS)
                    self._repeats[index] = round(steps / self.spacing)


def _spacing(state: ChainState) -> int:
    """A model that learns from drawn values keeps, at each sweep, a part of its last state.

    That is the missing share of the information, taken as the root of the missing share of the cells, since gaps
    gather where they matter. Draws are so far apart that a tenth is left.
    """
    learning = {*state.plan.covariates} if state.plan else set()
    learners = [j for j in state.incomplete if j in learning or state.equations[j].course]
    share = max((len(state.wanted[j]) / len(state.present[j]) for j in learners), default=0.1)
    return int(np.clip(np.ceil(np.log(0.1) / np.log(np.sqrt(share))), SWEEPS, MOST_SWEEPS))


def _chosen_terms(state: ChainState, is_warming: bool) -> dict[int, np.ndarray]:
    """All other columns; on a short or wide table, the essential ones and then the most correlated."""
    gram, chosen = state.predictors.gram, {}
    covariance = gram - np.outer(gram[-1], gram[-1]) / gram[-1, -1]
    spread = np.sqrt(np.maximum(np.diag(covariance), 1e-9))
    derived = {index for index, each in enumerate(state.equations) if each.is_derived and not each.essential}
    general = {index for index, each in enumerate(state.equations) if each.essential}
    reserved = {index: each.serves for index, each in enumerate(state.equations) if each.serves is not None}
    for index in state.incomplete:
        equation, block = state.equations[index], state.encoder.blocks[index]
        own = {other for other, served in reserved.items() if index in served}
        barred = {index, *equation.barred, *(reserved.keys() - own)}
        if state.plan and state.informing(index):
            barred |= state.plan.telling
        if equation.course and not is_warming:  # the other visits enter through the course alone
            barred |= derived - reserved.keys()
        essential = np.isin(state.owners, [-1, *((general | own) - barred)])
        strength = np.abs(covariance[block] / spread[block, None] / spread).max(0, initial=0) + 0.5 * essential
        strength[-1] = 2
        allowed = np.flatnonzero(~np.isin(state.owners, list(barred)))
        cases = len(state.known[index])
        spare = allowed[~essential[allowed]]
        spare = spare[largest(strength[spare], min(cases // CASES_PER_PREDICTOR, MOST_PREDICTORS))]
        terms = np.r_[np.flatnonzero(essential), spare]
        chosen[index] = terms[largest(strength[terms], None)]
    return chosen
