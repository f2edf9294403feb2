"""Whether the effect differs between patients: a pattern is learned on nine tenths of them and tried on the rest."""

from dataclasses import dataclass, field

import numpy as np

from engine.modelling.folds import patient_folds
from engine.progress import Progress, check_cancelled
from engine.treatment.ridge import RidgeFit
from engine.treatment.sample import TreatedSample
from engine.treatment.terms import Shape, TermBasis

LEVEL = 0.025  # one-sided, as each end of a 95% interval is
_FOLDS = 10
_FLIPS = 999
# Each is shared among the terms of its shape.
_PRIORS = {Shape.LINE: 0.55, Shape.SQUARE: 0.1, Shape.STEP: 0.2, Shape.PRODUCT: 0.075, Shape.QUADRANT: 0.075}
_SHRINKAGE = 0.85  # of a modifier's z
_DIFFUSE = 0.7  # the weight of all lines together, beside the likeliest single term
_MOST_MODIFIERS = 6
_CHOSEN = 0.5  # the log odds from which an interaction counts
_MISSED_ODDS = 1.0  # prior odds that an interaction is missing from the model
_UNCAPTURED = 7.0  # a missed interaction's z came out low, and no term has its shape; set on synthetic cohorts


@dataclass(frozen=True, eq=False)
class Heterogeneity:
    p: float
    modifiers: tuple[int, ...] = ()  # terms of the basis; none unless the test shows a difference
    held_out: dict[int, np.ndarray] = field(
        default_factory=dict
    )  # by finding: the patients without whom it is chosen too


def find_heterogeneity(
    sample: TreatedSample,
    basis: TermBasis,
    recorded: np.ndarray,
    expected: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Heterogeneity:
    """A risk must refute both a constant odds ratio and a constant risk ratio; a number, a constant difference.

    `recorded` (patients × terms) holds no drawn value, as those know the outcome. `expected` is by a model with a
    constant effect; it and `chances` are patients × arms.
    """
    if not recorded.size:
        return Heterogeneity(1.0)
    nulls = [(expected, expected * (1 - expected) if sample.is_risk else np.ones_like(expected))]
    if sample.is_risk:
        nulls.append(_constant_ratio(sample, expected, chances, weights))
    contrasts = 1 if len(sample.names) == 2 else len(sample.names)
    priors, is_line = np.tile(_term_priors(basis), contrasts) / contrasts, np.tile(basis.shapes == 0, contrasts)
    folds, p = patient_folds(np.arange(len(weights)), sample.arms, _FOLDS, rng), 0.0
    for means, slopes in nulls[::-1]:
        scores = _scores(sample, recorded, means, slopes, chances, weights)
        p = max(p, _held_out_p(scores, priors, is_line, folds, rng, progress))
    if p > LEVEL:
        return Heterogeneity(p)
    lines, sums, gram = np.tile(basis.lines, (contrasts, 1)), scores.sum(0, dtype=float), scores.T @ scores
    modifiers = tuple(dict.fromkeys(term % len(basis.shapes) for term in _select(sums, gram, priors, lines, fewest=1)))
    held_out = {finding: np.zeros(len(folds), bool) for finding in basis.findings_of(modifiers)}
    for fold in range(_FOLDS):
        progress.check()
        own = scores[folds == fold]
        chosen = _select(sums - own.sum(0), gram - own.T @ own, priors, lines, fewest=0)
        for finding in held_out.keys() & basis.findings_of(np.array(chosen, int) % len(basis.shapes)):
            held_out[finding] |= folds == fold
    return Heterogeneity(p, modifiers, held_out)


def unexplained_variance(sample: TreatedSample, basis: TermBasis, recorded: np.ndarray, fit: RidgeFit) -> float:
    """Of single patients' effects about those that `fit` gives them, on the scale of its scores.

    An interaction with a true z spreads the effects by z standard errors of the overall effect. The square of that z
    is averaged over the interactions that the model might lack, and over none, by their posterior probabilities.
    Many weak lines together add what their squares exceed chance by. `recorded`: patients × terms.
    """
    if not recorded.size:
        return 0.0
    priors, variances = _term_priors(basis), []
    for own in sample.members.T[int(len(sample.names) == 2) :]:
        squares = fit.score_tests(recorded * (own - own.mean())[:, None]) ** 2
        evidence = np.append(_SHRINKAGE * squares / 2 + np.log(_MISSED_ODDS * priors * (1 - _SHRINKAGE) ** 0.5), 0)
        posterior = np.exp(evidence - np.logaddexp.reduce(evidence))[:-1]
        single = posterior @ (_SHRINKAGE**2 * squares + _SHRINKAGE)
        diffuse = np.sum(squares[basis.shapes == Shape.LINE] - 1)
        overall = fit.dispersion * sum(1 / max(fit.information[side].sum(), 1) for side in (own, ~own))
        variances.append(overall * max(single, diffuse))
    return _UNCAPTURED * float(np.mean(variances))


def _term_priors(basis: TermBasis) -> np.ndarray:
    shares = np.array([_PRIORS[shape] for shape in Shape]) / np.bincount(basis.shapes, minlength=len(Shape)).clip(1)
    return shares[basis.shapes]


def _constant_ratio(
    sample: TreatedSample, expected: np.ndarray, chances: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The risks with the same average for each patient but a fixed ratio between the arms, and their slopes."""
    usual, weighted = np.sum(expected * chances, 1, keepdims=True), sample.members * weights[:, None]
    events, ratios = np.nan_to_num(sample.outcome) @ weighted + 1e-3, np.ones(len(sample.names))
    for _ in range(20):
        risks = usual * ratios / (chances @ ratios)[:, None]
        ratios = ratios * events / np.sum(weighted * risks, 0)
    return risks, risks


def _scores(
    sample: TreatedSample,
    recorded: np.ndarray,
    means: np.ndarray,
    slopes: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Doubly robust scores of each interaction, scaled so that their sums are z's. Shape: patients × interactions.

    `slopes` tell how each mean moves with the effect, on the scale on which that is held constant.
    """
    residuals = weights * np.nan_to_num(sample.outcome - means[np.arange(len(means)), sample.arms])
    total = np.sum(chances * slopes, 1) + 1e-12
    parts = []
    for arm in range(len(sample.names) == 2, len(sample.names)):
        tilted = chances[:, arm] * slopes[:, arm] / total
        information = (weights > 0) * total * tilted * (1 - tilted) + 1e-12
        scores = recorded - information @ recorded / information.sum()
        check_cancelled()
        scores *= (((sample.arms == arm) - tilted) * residuals)[:, None]
        scores /= np.sqrt(np.einsum("pt,pt->t", scores, scores) + 1e-12)
        parts.append(scores.astype(np.float32))
    return np.hstack(parts)


def _held_out_p(
    scores: np.ndarray,
    priors: np.ndarray,
    is_line: np.ndarray,
    folds: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> float:
    """How well each fold agrees with the pattern of the others, ranked among the same with random signs.

    The folds' results are not independent, so the whole procedure is repeated for each set of signs.
    """
    sums = []
    for fold in range(_FOLDS):
        progress.check()
        own = scores[folds == fold]
        signs = rng.integers(2, size=(_FLIPS + 1, len(own)), dtype=np.int8) * 2 - 1
        signs[0] = 1
        sums.append(signs @ own)
    total, agreement = np.sum(sums, 0), np.zeros(_FLIPS + 1)
    diffuse, log_priors = (_DIFFUSE * is_line / is_line.sum() ** 0.5).astype("f"), np.log(priors).astype("f")
    for held_out in sums:
        learned = total - held_out
        evidence = _SHRINKAGE * learned**2 / 2 + log_priors
        posterior = np.exp(evidence - evidence.max(1, keepdims=True))
        agreement += np.sum((posterior / posterior.sum(1, keepdims=True) + diffuse) * learned * held_out, 1)
    return float(np.mean(agreement >= agreement[0]))


def _select(sums: np.ndarray, gram: np.ndarray, priors: np.ndarray, lines: np.ndarray, fewest: int) -> list[int]:
    """Forward selection: each interaction that outweighs its prior given those before, and `fewest` in any case.

    A pair of findings that both matter already is as likely as a line. `sums` and `gram` are those of the scores;
    `lines`: interactions × 2.
    """
    chosen: list[int] = []
    priors, gram = priors.copy(), gram.astype(float)
    while len(chosen) < _MOST_MODIFIERS:
        evidence = _SHRINKAGE * sums**2 / np.diag(gram).clip(0.05) / 2 + np.log(priors)
        if evidence[best := int(evidence.argmax())] < _CHOSEN and len(chosen) >= fewest:
            break
        chosen.append(best)
        priors[np.isin(lines, lines[chosen]).all(1) & (lines[:, 0] != lines[:, 1])] = priors.max()
        along = gram[best] / max(gram[best, best], 1e-9)
        sums, gram = sums - along * sums[best], gram - np.outer(along, gram[best])
    return chosen
