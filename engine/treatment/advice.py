"""What to expect under each treatment for given patients, of whose findings any may be unknown."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import known_of, largest
from engine.diagnosis.cases import CaseSummary
from engine.modelling.distributions import NORMAL_CRITICAL, critical_t
from engine.modelling.neighbours import NeighbourIndex
from engine.modelling.regression import expit
from engine.progress import SILENT, Progress
from engine.table import Scale
from engine.treatment.comparison import TreatmentComparison, rare_chances
from engine.treatment.models import choice_terms, propensities
from engine.treatment.settings import Better
from engine.treatment.terms import Shape

_UNSEEN = 5  # so many like the patient would have had the treatment by chance, and none did
_BEYOND = 1.0  # standard deviations past the most extreme past patient


@dataclass(frozen=True, eq=False)
class Advice:
    """The last axis of the figures holds the estimate and the ends of its 95% interval; NaN where unsupported."""

    expected: np.ndarray  # patients × arms
    differences: np.ndarray  # patients × arms × arms: the first less the second
    supported: np.ndarray  # patients × arms: whether enough patients like this one had the treatment
    is_beyond: np.ndarray  # patients × findings: far outside what the past patients had

    def leading(self, better: Better) -> tuple[np.ndarray, np.ndarray]:
        """Each patient's best supported arm, and whether it is clearly better than every other supported one."""
        sign, patients = (1 if better == Better.HIGHER else -1), np.arange(len(self.expected))
        best = np.nan_to_num(sign * self.expected[:, :, 0], nan=-np.inf).argmax(1)
        beaten = np.min(sign * self.differences[patients, best, :, 1:], -1) > 0
        return best, (beaten.sum(1) == self.supported.sum(1) - 1) & beaten.any(1)


def case_summary(result: TreatmentComparison) -> CaseSummary:
    """So that new patients are read just as in Diagnose, with the treatments in the place of the diagnoses."""
    sample = result.sample
    assert sample.settings.treatment is not None
    counts = sample.members.sum(0)
    return CaseSummary(
        diagnosis=sample.table.column(sample.settings.treatment),
        findings=sample.findings,
        names=sample.names,
        counts=counts,
        too_rare=np.zeros(len(counts), bool),
        seen=[np.unique(known_of(values)) for values in result.values.T],
        computed=sample.computed,
        constant=(),
        identifier=sample.identifier,
        fewest=1,
    )


def advise(result: TreatmentComparison, values: np.ndarray, progress: Progress = SILENT) -> Advice:
    """`values`: patients × findings. An unknown finding is averaged over the past patients who match the known ones."""
    sample, model = result.sample, result.predictor
    arms = range(len(sample.names))
    coded, damping, choice_damping = _conditioned(result, model.basis(values, model.form.terms), progress)
    terms = np.stack([model.form.outcome_terms(coded, arm) for arm in arms], 1)
    if sample.is_risk:
        terms *= damping[:, None, None]
    scores, spreads = terms @ model.slopes, np.einsum("pat,pbt->pab", terms @ model.covariance, terms)
    errors = np.sqrt(np.einsum("paa->pa", spreads))
    widened = np.sqrt(errors**2 + model.unexplained / 4)  # each of two arms bears half of a change in the effect
    ends = scores[..., None] + NORMAL_CRITICAL * widened[..., None] * np.array([0, -1, 1])
    expected = expit(ends) if sample.is_risk else model.centre + model.spread * ends
    means = expected[..., 0]
    slopes = means * (1 - means) if sample.is_risk else np.full(means.shape, model.spread)
    differences, z = means[:, :, None] - means[:, None], _critical(len(arms))
    if result.differs:
        own = (slopes * errors) ** 2
        variances = own[:, :, None] + own[:, None] - 2 * spreads * slopes[:, :, None] * slopes[:, None]
        margins = z * np.sqrt(variances.clip(0))[..., None] * np.array([0, -1, 1])
    else:
        margins = _carried_margins(result, means, np.abs(1 - 2 * means) * errors * sample.is_risk)
    unexplained = z * np.sqrt(model.unexplained) * (slopes[:, :, None] + slopes[:, None]) / 2 * (1 - np.eye(len(arms)))
    figures = differences[..., None] + np.hypot(margins, unexplained[..., None]) * np.array([0, -1, 1])
    choosing = choice_terms(coded)
    log_odds = [choosing[:, : len(each)] @ each[: choosing.shape[1]] * choice_damping for each in model.choice_slopes]
    supported, is_beyond = _seen(result, values)
    supported &= propensities(sample, log_odds) >= rare_chances(sample)
    expected[~supported] = np.nan
    figures[~(supported[:, :, None] & supported[:, None])] = np.nan
    return Advice(expected, figures.clip(-1, 1) if sample.is_risk else figures, supported, is_beyond)


def _critical(arms: int) -> float:
    """Any arm may turn out the best and be set against the others, so the intervals of all pairs hold together."""
    return critical_t(np.inf, arms * (arms - 1) // 2)


def _conditioned(result: TreatmentComparison, coded: np.ndarray, progress: Progress) -> tuple[np.ndarray, ...]:
    """Unknown terms at their normal conditional means. Also, for each patient, the factors by which what is unknown
    draws the log odds of the outcome and of the treatment towards 0 (MacKay's approximation)."""
    model, coded = result.predictor, coded.copy()
    width, count = coded.shape[1], model.form.arm_count
    centre, slopes = model.coded.mean(0), np.zeros((2, width))
    covariance = (model.coded - centre).T @ (model.coded - centre) / len(model.coded) + 0.02 * np.eye(width)
    slopes[0], slopes[1, : len(model.choice_slopes[0]) - 1] = model.slopes[count:][:width], model.choice_slopes[0][1:]
    patterns, which = np.unique(np.isnan(coded), axis=0, return_inverse=True)
    variances = np.zeros((len(patterns), 2))
    members = np.split(np.argsort(which, kind="stable"), np.cumsum(np.bincount(which))[:-1])
    for out, unknown, rows in zip(variances, patterns, members, strict=False):
        progress.check()
        if unknown.any():
            known, across = ~unknown, covariance[np.ix_(~unknown, unknown)]
            gains = np.linalg.solve(covariance[np.ix_(known, known)], across)
            coded[np.ix_(rows, unknown)] = centre[unknown] + (coded[np.ix_(rows, known)] - centre[known]) @ gains
            left = covariance[np.ix_(unknown, unknown)] - across.T @ gains
            out[:] = np.sum(slopes[:, unknown] @ left * slopes[:, unknown], 1)
    return coded, *(1 / np.sqrt(1 + 0.35 * variances[which])).T


def _carried_margins(result: TreatmentComparison, means: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """The overall interval, scaled to the patient and widened by the doubt about their own risk (a log scale error).

    For a risk it also allows that the risk ratio, not the odds ratio, may be what stays the same. As for a product
    of two estimates, it holds 0 just when the overall interval does.
    """
    overall, differences = result.adjusted.differences, means[:, :, None] - means[:, None]
    with np.errstate(divide="ignore", invalid="ignore"):
        scales = np.where(np.abs(overall[..., 0]) > 1e-9, np.abs(differences / overall[..., 0]), 1)
    z, sizes = _critical(len(overall)), np.abs(differences)
    margins = scales * (overall[..., 2] - overall[..., 0]) * z / critical_t(np.inf, len(overall) - 1)
    doubt = z * (doubts[:, :, None] + doubts[:, None]) / 2
    if result.sample.is_risk:
        usual = result.adjusted.means[:, 0].clip(1e-6)
        by_ratio = (means[:, :, None] + means[:, None]) / (usual[:, None] + usual)
        doubt = np.hypot(doubt, np.log(by_ratio / scales.clip(1e-9)).clip(-1, 1))
    inwards = np.sqrt(margins**2 + np.expm1(-doubt) ** 2 * (sizes**2 - margins**2).clip(0))
    outwards, rises = np.hypot(margins, sizes * np.expm1(doubt)), differences > 0
    return np.stack([0 * sizes, -np.where(rises, inwards, outwards), np.where(rises, outwards, inwards)], -1)


def _seen(result: TreatmentComparison, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each arm has patients with each of these findings, or one as extreme; and which are beyond them all."""
    members = result.sample.members
    supported, is_beyond = np.ones((len(values), members.shape[1]), bool), np.zeros(values.shape, bool)
    for place, column in enumerate(result.sample.findings):
        past, own = result.values[:, place], values[:, place]
        if column.is_number:
            margin = _BEYOND * np.nanstd(past)
            is_beyond[:, place] = (own < np.nanmin(past) - margin) | (own > np.nanmax(past) + margin)
        for arm, had in enumerate(members.T if not result.sample.settings.randomised else ()):
            if len(given := known_of(past[had])):
                expected = _unmatched(known_of(past), given, own, column.spec.scale) * len(given) / column.known.sum()
                supported[:, arm] &= expected < _UNSEEN
    return supported & ~is_beyond.any(1, keepdims=True), is_beyond


def _unmatched(past: np.ndarray, given: np.ndarray, own: np.ndarray, scale: Scale) -> np.ndarray:
    """For each `own` value, the past patients who share it, or lie with it beyond all of one arm's `given` values."""
    if scale == Scale.NOMINAL:
        ordered = np.sort(past)
        return (ordered.searchsorted(own, "right") - ordered.searchsorted(own)) * ~np.isin(own, given)
    low, high = given.min(), given.max()
    return (own < low) * np.sum(past < low) + (own > high) * np.sum(past > high)


def similar_patients(result: TreatmentComparison, values: np.ndarray, each: int = 4) -> np.ndarray:
    """The nearest past patients of each arm, by the known findings, weighted by how much they tell of the outcome."""
    model = result.predictor
    lines = model.basis.of_shape(Shape.LINE)
    own = model.basis(values[None], lines)
    if np.isnan(own).all():
        return np.empty(0, int)
    distances = NeighbourIndex(model.basis(result.values, lines)).squared_distances(own, _line_weights(result))[0]
    arms = [np.flatnonzero(arm & ~np.isnan(result.sample.outcome)) for arm in result.sample.members.T]
    return np.concatenate([arm[largest(-distances[arm], min(each, len(arm)))] for arm in arms])


def telling_findings(result: TreatmentComparison) -> list[int]:
    """All findings: those that change the effect, then the others by how much they tell of the outcome."""
    weights = np.zeros(len(result.sample.findings))
    np.maximum.at(weights, result.predictor.basis.encoder.owners, _line_weights(result))
    return np.argsort(-weights, kind="stable").tolist()


def _line_weights(result: TreatmentComparison) -> np.ndarray:
    model = result.predictor
    weights = np.abs(model.slopes[model.form.arm_count :][: len(model.basis.encoder.owners)])
    weights += 0.2 * weights.sum() / max(len(weights), 1)
    weights[model.basis.lines[list(result.heterogeneity.modifiers)].ravel()] = 1.5 * weights.max(initial=0)
    return weights
