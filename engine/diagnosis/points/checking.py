"""A score from the past cases that may be printed, and how it did on patients held out of all its making."""

from dataclasses import dataclass, replace

import numpy as np

from engine.clinical.disclosure import Disclosure, disclose
from engine.diagnosis.cases import PastCases
from engine.diagnosis.points.fitting import fit_score
from engine.diagnosis.points.score import PointsScore
from engine.errors import LacunaError
from engine.modelling import Dataset, Variable
from engine.modelling.performance import Risks, logit
from engine.modelling.regression import Logistic, regress
from engine.progress import SILENT, Progress
from engine.words import counted

_FEWEST_PATIENTS = 10  # with the diagnosis, and without
_SLOPE_PENALTY = 4.0


@dataclass(frozen=True, eq=False)
class CheckedScore:
    score: PointsScore
    name: str  # of the diagnosis
    data: Dataset  # the past cases, with only what may be printed
    held_out: Risks  # of each case, by a score that was selected, cut and rounded without that patient
    withheld: int  # findings that were not offered to it, for privacy
    is_printable: bool  # whether the diagnosis may be named

    def beside(self, rows: np.ndarray, stated: np.ndarray) -> tuple[Risks, Risks]:
        """Its held-out risks and a model's for some rows of the table, on the same cases."""
        own = self.held_out.take(np.searchsorted(self.data.rows, rows))
        return own, replace(own, stated=stated)


def checked_score(cases: PastCases, diagnosis: int, progress: Progress = SILENT) -> CheckedScore:
    disclosure, name = disclose(cases.table, progress.part(0, 0.1)), cases.names[diagnosis]
    data, truth = _printable(cases, disclosure), cases.data.labels == diagnosis
    held_out = Risks(truth, np.zeros(len(data)), data.groups)
    if min(held_out.patients) < _FEWEST_PATIENTS:
        raise LacunaError(
            f"A score needs {_FEWEST_PATIENTS} patients with “{name}” and as many without; this table has "
            f"{counted(held_out.patients[0], 'patient')} with it and {held_out.patients[1]:,} without."
        )
    folds = data.folds(np.random.default_rng(0))
    for fold in np.unique(folds):
        progress.report(0.1 + 0.15 * fold, "Checking the score on cases held out")
        own = folds == fold
        held_out.stated[own] = fit_score(data.take(~own), diagnosis, progress).risks(data.values[own])
    score = _shrunk(fit_score(data, diagnosis, progress), held_out, data.values)
    withheld = sum(not disclosure.leaves(column.id) for column in cases.findings)
    return CheckedScore(score, name, data, held_out, withheld, disclosure.shows(cases.diagnosis.id, name))


def _printable(cases: PastCases, disclosure: Disclosure) -> Dataset:
    """A finding or level that may not leave is unknown to the score, and the others have their disclosed names."""
    data, variables = cases.data, []
    values = np.full(data.values.shape, np.nan)
    for finding, (column, variable) in enumerate(zip(cases.findings, data.variables, strict=True)):
        shown = disclosure.table.find(column.id) if disclosure.leaves(column.id) else None
        if disclosure.held(column.id):
            variable = replace(variable, levels=tuple(disclosure.alias(column.id, level) for level in variable.levels))
        variables.append(variable if shown is None else replace(variable, name=shown.name, unit=shown.spec.unit))
        if shown is not None and Variable.of(shown).is_number == variable.is_number:
            values[:, finding] = variable.read(shown, data.rows)
    return replace(data, variables=tuple(variables), values=values)


def _shrunk(score: PointsScore, held_out: Risks, values: np.ndarray) -> PointsScore:
    """Selection makes a score too sure. Its slope is lowered by the calibration slope of the held-out risks."""
    odds, ones, outcome = logit(held_out.stated), np.ones((len(values), 1)), held_out.truth * 1.0
    centred = odds - odds.mean()
    fit = regress(Logistic(outcome, centred), np.column_stack([ones, centred]), ridge=np.array([0.01, _SLOPE_PENALTY]))
    slope = score.slope * float(np.clip(1 + fit.slopes[1], 0, 1))
    offset = slope * score.expected_totals(score.points(values))[0]
    return replace(score, slope=slope, intercept=float(regress(Logistic(outcome, offset), ones).slopes[0]))
