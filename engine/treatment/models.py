"""Who gets which treatment, whose outcome is known, and what outcome to expect under each treatment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.modelling.cox import Cox
from engine.modelling.regression import expit, regress
from engine.treatment.censoring import Censoring
from engine.treatment.ridge import FREE, RidgeFit
from engine.treatment.sample import TreatedSample
from engine.treatment.terms import Shape, TermBasis

_STRONG = 2.5  # the z from which a finding is no longer shrunk
_NEEDED = 3.0  # the z from which a square, step or product is added
_MOST_ADDED = 4
_LEAST_RECORDED = 0.05  # the chance of a known outcome
_LOSS_PENALTY = 10.0
_INTERACTIONS = 9  # their group in the ridge


@dataclass(frozen=True, eq=False)
class KnownOutcomes:
    """Weights by which the patients with a known outcome stand for all."""

    weights: np.ndarray
    censorings: tuple[Censoring, ...] = ()  # by arm

    @classmethod
    def of(cls, sample: TreatedSample, lines: np.ndarray) -> "KnownOutcomes":
        """Loss follows Cox's model, and a missing outcome a logistic one, of the arm and `lines` (patients × terms)."""
        lost, members, ones = np.isnan(sample.outcome), sample.members, np.ones(len(sample.arms))
        if not lost.any():
            return cls(ones)
        if sample.times is None:
            groups = np.repeat([FREE, 0], [members.shape[1], lines.shape[1]])
            fit = RidgeFit.tuned(True, np.hstack([members, lines]), ~lost * 1.0, ones, groups)
            return cls(~lost / expit(fit.terms @ fit.slopes).clip(_LEAST_RECORDED))
        times, hazards = np.minimum(sample.times, sample.settings.horizon or np.inf), ones
        if lines.shape[1]:
            slopes = regress(Cox(times, lost), np.hstack([lines, members]), ridge=_LOSS_PENALTY).slopes
            hazards = np.exp(lines @ slopes[: lines.shape[1]])
        censorings = tuple(Censoring.of(times[own], lost[own], hazards[own]) for own in members.T)
        weights = np.empty(len(lost))
        for own, censoring in zip(members.T, censorings, strict=True):
            weights[own] = censoring.weights
        return cls(weights, censorings)


@dataclass(frozen=True, eq=False)
class ModelShape:
    """The terms that the models hold. The outcome's has a level for each arm, then these, then interactions."""

    arm_count: int
    terms: np.ndarray
    groups: np.ndarray  # of each term, in the ridge
    modifiers: np.ndarray  # the positions in `terms` of those that change the effect
    modifier_groups: np.ndarray

    def outcome_terms(self, coded: np.ndarray, arms: np.ndarray | int) -> np.ndarray:
        members = np.broadcast_to(np.eye(self.arm_count)[arms], (len(coded), self.arm_count))
        contrasts = members - 1 / self.arm_count
        contrasts = contrasts[:, 1:] if self.arm_count == 2 else contrasts
        interactions = contrasts[:, :, None] * coded[:, None, self.modifiers]
        return np.hstack([members, coded, interactions.reshape(len(coded), -1)])

    @property
    def outcome_groups(self) -> np.ndarray:
        contrasts = 1 if self.arm_count == 2 else self.arm_count
        return np.concatenate([np.full(self.arm_count, FREE), self.groups, np.tile(self.modifier_groups, contrasts)])

    def freeing(self, terms: Sequence[int] | np.ndarray) -> "ModelShape":
        """With these terms of the basis too, hardly shrunk."""
        every = np.append(self.terms, np.setdiff1d(terms, self.terms)).astype(int)
        groups = np.where(np.isin(every, terms), FREE, np.resize(self.groups, len(every)))
        return replace(self, terms=every, groups=groups)

    def modified_by(self, terms: Sequence[int], basis: TermBasis) -> "ModelShape":
        """These terms change the effect freely, and the other findings as far as the data show."""
        form = self.freeing(terms)
        places = np.flatnonzero(np.isin(form.terms, terms) | (basis.shapes[form.terms] == Shape.LINE))
        groups = np.where(np.isin(form.terms[places], terms), FREE, _INTERACTIONS)
        return replace(form, modifiers=places, modifier_groups=groups)


def choice_terms(coded: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(coded)), coded])


def fit_outcome(
    sample: TreatedSample, form: ModelShape, coded: np.ndarray, outcome: np.ndarray, weights: np.ndarray
) -> RidgeFit:
    return RidgeFit.tuned(sample.is_risk, form.outcome_terms(coded, sample.arms), outcome, weights, form.outcome_groups)


def fit_choice(sample: TreatedSample, form: ModelShape, coded: np.ndarray) -> list[RidgeFit]:
    """For each arm but the largest, a logistic model against that one. In a trial only the shares count."""
    members, largest = sample.members, np.bincount(sample.arms).argmax()
    terms, groups = choice_terms(coded), np.append(FREE, form.groups)
    if sample.settings.randomised:
        terms, groups = terms[:, :1], groups[:1]
    others = np.delete(members, largest, 1).T
    return [RidgeFit.tuned(True, terms, own * 1.0, (own | members[:, largest]) * 1.0, groups) for own in others]


def propensities(sample: TreatedSample, log_odds: Sequence[np.ndarray]) -> np.ndarray:
    """From the scores of `fit_choice`'s models. Shape: patients × arms."""
    scores = np.insert(np.column_stack(log_odds), np.bincount(sample.arms).argmax(), 0, axis=1)
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return odds / odds.sum(1, keepdims=True)


def choose_form(
    sample: TreatedSample, basis: TermBasis, coded: np.ndarray, outcome: np.ndarray, weights: np.ndarray
) -> ModelShape:
    """Double selection: what plainly tells of the treatment or of the outcome is hardly shrunk in either model.

    `coded`: patients × all terms of the basis.
    """
    terms, none = basis.of_shape(Shape.LINE, Shape.SQUARE), np.empty(0, int)
    form = ModelShape(len(sample.names), terms, basis.shapes[terms], none, none)
    fits = [fit_outcome(sample, form, coded[:, terms], outcome, weights)] if len(terms) else []
    fits += [] if sample.settings.randomised or not fits else fit_choice(sample, form, coded[:, terms])
    freed: list[int] = []
    for fit in fits:
        own = slice(len(fit.slopes) - len(terms), None)
        # Against the spread that the shrunk slope would have by chance.
        chance = np.diag(fit.inverse - (fit.inverse * fit.penalties) @ fit.inverse).clip(1e-18) * fit.dispersion
        freed += terms[(np.abs(fit.slopes) / np.sqrt(chance))[own] > _STRONG].tolist()
        curves = basis.of_shape(Shape.STEP, Shape.PRODUCT)
        for _ in range(_MOST_ADDED if len(curves) else 0):
            tests = fit.score_tests(coded)[curves]
            if tests.max() < _NEEDED:
                break
            freed.append(best := curves[tests.argmax()])
            wider = np.column_stack([fit.terms, coded[:, best]])
            fit = RidgeFit.of(fit.is_logistic, wider, fit.outcome, fit.weights, np.append(fit.penalties, 1))
    return form.freeing(freed)
