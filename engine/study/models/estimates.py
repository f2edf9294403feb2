"""Some terms fitted in every completed table, and pooled. Collinear terms are left out, and separation gets Firth."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from engine.clinical.design.follow_up import Ending
from engine.errors import LacunaError
from engine.modelling.analysis import Family, Term, TermCoder
from engine.modelling.conditional import ConditionalLogistic
from engine.modelling.cox import Cox
from engine.modelling.distributions import critical_t, t_tails
from engine.modelling.pooling import pool
from engine.modelling.regression import Likelihood, Linear, Logistic, Regression, independent_terms, regress
from engine.progress import SILENT, Progress
from engine.study.models.sample import ModelSample
from engine.words import counted

_MOST_CELLS = 60_000_000  # of the matrix of terms
_WILD = 30  # log odds or log hazard for one standard deviation of a term


@dataclass(frozen=True, eq=False)
class TermEstimates:
    """An element for each coefficient of the model, on its scale; NaN for one that was not estimated."""

    estimate: np.ndarray
    se: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray
    from_gaps: np.ndarray  # the share of the variance
    separated: np.ndarray  # 1 where it had no finite best value, so that Firth's penalty was used

    @classmethod
    def none(cls, count: int) -> "TermEstimates":
        return cls(*np.full((len(fields(cls)), count), np.nan))

    def where(self, wanted: np.ndarray, other: "TermEstimates") -> "TermEstimates":
        """These for the coefficients of a mask, and else the other's."""
        return TermEstimates(*(np.where(wanted, getattr(self, f.name), getattr(other, f.name)) for f in fields(self)))

    @property
    def is_estimated(self) -> np.ndarray:
        return ~np.isnan(self.estimate)

    @property
    def is_penalised(self) -> bool:
        return bool((self.separated == 1).any())

    @property
    def direction(self) -> np.ndarray:
        """−1 or 1 where the interval lies on that side of no difference, else 0."""
        return (self.low > 0) * 1 - (self.high < 0)


def estimate(
    sample: ModelSample,
    terms: Sequence[Term] | None = None,
    progress: Progress = SILENT,
    start: TermEstimates | None = None,
) -> TermEstimates:
    """With these of the model's terms, or all. Raises `LacunaError` where the cases are too few."""
    coefficients = sample.coder.coefficients
    places = np.array([p for p, c in enumerate(coefficients) if terms is None or c.term in terms], int)
    if len(places) * len(sample.rows) > _MOST_CELLS:
        raise LacunaError(f"{len(places):,} coefficients are too many for so large a table. Leave some terms out.")
    fitter = _Fitter(sample, places, progress)
    slopes = None if start is None else np.nan_to_num(start.estimate[places])
    fits = fitter.fits(slopes)
    pooled = pool(fits[:, 0], fits[:, 1], fitter.degrees_of_freedom)
    is_normal = sample.analysis.family != Family.LINEAR and not sample.is_clustered
    freedom = np.where(is_normal & (pooled.from_gaps == 0), np.inf, pooled.degrees_of_freedom)
    value, se = pooled.estimate, np.sqrt(pooled.variance)
    margin = se * [critical_t(float(own)) for own in freedom]
    p = [t_tails(float(t), float(own)) for t, own in zip(value / se, freedom, strict=True)]
    found = np.full((len(fields(TermEstimates)), len(coefficients)), np.nan)
    found[:, places[fitter.kept]] = value, se, value - margin, value + margin, p, pooled.from_gaps, fitter.separated
    return TermEstimates(*found)


def information_count(sample: ModelSample, response: np.ndarray) -> int:
    """What limits the number of terms: the events, the rarer of two outcomes, or the cases."""
    if sample.analysis.family == Family.LINEAR:
        return len(response)
    events = int(np.count_nonzero(response[:, -1] == Ending.EVENT))
    return events if sample.analysis.family == Family.COX else min(events, len(response) - events)


def centred_terms(coder: TermCoder, values: np.ndarray) -> np.ndarray:
    return _centred(coder.matrix(values))


def _centred(matrix: np.ndarray) -> np.ndarray:
    """In place. A constant becomes exactly 0."""
    matrix -= np.where(np.ptp(matrix, axis=0) == 0, matrix[0], matrix.mean(0))
    return matrix


class _Fitter:
    """Every completed table gets the same coefficients and the same penalty, or they could not be pooled."""

    def __init__(self, sample: ModelSample, places: np.ndarray, progress: Progress) -> None:
        self._sample, self._progress, self._family = sample, progress, sample.analysis.family
        self._coder = TermCoder(sample.coder.covariates, tuple(sample.coder.coefficients[p] for p in places))
        used = {place for coefficient in self._coder.coefficients for place, _ in coefficient.parts}
        is_drawn = any(place in used or place == len(self._coder.covariates) for place in sample.drawn)
        self._count = sample.draws if is_drawn else 1
        self._clusters = sample.patients if sample.is_clustered else None
        follow_up = sample.follow_up
        self._cox = None if follow_up is None else Cox(follow_up[:, 0], follow_up[:, 1] == Ending.EVENT)
        outcome = None if sample.sets is None else sample.response(sample.recorded)[:, 0]
        self._matched = None if outcome is None or sample.sets is None else ConditionalLogistic(outcome, sample.sets)
        self.kept = np.ones(len(places), bool)
        self._diverging = np.zeros(len(places), bool)
        self.degrees_of_freedom = np.inf

    @property
    def separated(self) -> np.ndarray:
        return self._diverging[self.kept]

    def fits(self, start: np.ndarray | None) -> np.ndarray:
        """Tables × (slopes, variances) × kept coefficients."""
        while (found := self._attempt(start)) is None:
            start = None
        return found

    def _attempt(self, start: np.ndarray | None) -> np.ndarray | None:
        """None where a table calls for a remedy that those before it did not get."""
        found: list[tuple[np.ndarray, np.ndarray]] = []
        slopes = None if start is None or self._cox is None else start
        first = int(not (self._cox or self._matched))  # after the intercept
        for _, values in zip(range(self._count), self._sample.completed(), strict=False):
            self._progress.report(len(found) / self._count, "Fitting the model")
            terms, response = centred_terms(self._coder, values), self._sample.response(values)
            if not (independent := self._independent(terms))[self.kept].all():
                self.kept &= independent
                return None
            terms = terms if self.kept.all() else terms[:, self.kept]
            self._refuse_too_few(response, terms.shape[1])
            terms = np.column_stack([np.ones(len(terms)), terms]) if first else terms
            slopes = slopes[self.kept] if slopes is not None and not found else slopes
            fit, variances = self._regress(terms, response[:, 0], slopes)
            diverging = fit.diverging | (np.abs(fit.slopes) * terms.std(0) > _WILD)
            if self._family != Family.LINEAR and not self._diverging.any() and diverging[first:].any():
                self._diverging[self.kept] = diverging[first:]
                return None
            slopes = fit.slopes
            found.append((slopes[first:], variances[first:]))
            # As mice::pool has them.
            events = np.count_nonzero(response[:, -1] == Ending.EVENT)
            self.degrees_of_freedom = max(events - terms.shape[1], 1) if self._cox else fit.degrees_of_freedom
        return np.array(found)

    def _independent(self, terms: np.ndarray) -> np.ndarray:
        """Cox learns nothing from those who left before the first event, nor matched sets from what they share."""
        if self._matched:
            return independent_terms(self._matched.contrasts(terms))
        if self._cox and len(self._cox.event_times) and self._sample.follow_up is not None:
            at_risk = self._sample.follow_up[:, 0] >= self._cox.event_times[0]
            terms = terms if at_risk.all() else _centred(terms[at_risk])
        return independent_terms(terms)

    def _regress(
        self, terms: np.ndarray, outcome: np.ndarray, start: np.ndarray | None
    ) -> tuple[Regression, np.ndarray]:
        likelihood: Likelihood = (
            self._cox or self._matched or (Linear if self._family == Family.LINEAR else Logistic)(outcome)
        )
        firth = bool(self._diverging.any())
        with np.errstate(all="ignore"):  # a separated fit overflows on its way, and is then discarded
            fit = regress(likelihood, terms, firth=firth, clusters=self._clusters, start=start)
        variances = np.diag(fit.covariance)
        if firth and self._clusters is not None:  # separated cases have no residuals, which the sandwich would trust
            variances = np.maximum(
                variances, np.diag(regress(likelihood, terms, firth=True, start=fit.slopes).covariance)
            )
        if self._family == Family.LINEAR and fit.residual_variance <= 1e-20 * outcome.var():
            raise LacunaError("The terms give the outcome exactly. Leave out the one that it was worked out from.")
        return fit, variances

    def _refuse_too_few(self, response: np.ndarray, size: int) -> None:
        count, is_linear = information_count(self._sample, response), self._family == Family.LINEAR
        if self._family != Family.COX and np.ptp(response) == 0:
            raise LacunaError("Every patient has the same outcome, so nothing can be said to go with it.")
        if not count:
            raise LacunaError("Nobody had the event, so nothing can be said to go with it.")
        if not size and self._matched:
            raise LacunaError("No term differs within the matched sets, so there is nothing to estimate.")
        if not size:
            raise LacunaError("No term differs between these patients, so there is nothing to estimate.")
        if count <= size + is_linear:
            have = counted(count, "row" if is_linear else "event")
            raise LacunaError(
                f"{have} cannot support {counted(size, 'coefficient')}. Leave terms out, or group categories."
            )
        if self._sample.is_clustered and self._sample.patient_count < 3:
            raise LacunaError("The rows belong to fewer than three patients, too few for an interval.")
