"""The whole comparison: complete the findings, model the treatment and the outcome, pool, and test for differences."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import largest
from engine.clinical.design.arms import may_follow_treatment
from engine.errors import LacunaError
from engine.filling.settings import FillSettings
from engine.imputation import draw
from engine.modelling import Dataset, Variable
from engine.modelling.threads import keep_blas_to_one_thread
from engine.progress import SILENT, Progress
from engine.table import Table
from engine.treatment.balance import Balance, BalanceGroup, balance_of, subgroups_of
from engine.treatment.effects import Effects, crude_effects, pooled_effects, robust_scores
from engine.treatment.heterogeneity import Heterogeneity, find_heterogeneity, unexplained_variance
from engine.treatment.models import (
    KnownOutcomes,
    ModelShape,
    choice_terms,
    choose_form,
    fit_choice,
    fit_outcome,
    propensities,
)
from engine.treatment.ridge import RidgeFit
from engine.treatment.sample import FEWEST, TreatedSample, treated_sample
from engine.treatment.settings import TreatmentSettings
from engine.treatment.terms import Shape, TermBasis, encoder_of, relevance

_DRAWS = (5, 20)  # the fewest, and those for a finding that half of the patients lack
_MOST_FINDINGS = 60
_RARELY = 0.025  # a treatment's chance below which hardly anyone like the patient had it
_MOST_EXTRAPOLATED = 0.05  # of the patients; if more lack a match, the result is for the others
_DECIDED = 0.95  # of each arm is told by the findings


@dataclass(frozen=True, eq=False)
class OutcomePredictor:
    """The pooled models. A number is standardised by `centre` and `spread`."""

    basis: TermBasis
    form: ModelShape
    slopes: np.ndarray
    covariance: np.ndarray
    choice_slopes: list[np.ndarray]
    coded: np.ndarray  # the past patients' terms in one completed table
    centre: float
    spread: float
    unexplained: float  # the variance of single patients' effects about the model's, on the scale of its scores


@dataclass(frozen=True, eq=False)
class TreatmentComparison:
    sample: TreatedSample
    values: np.ndarray  # patients × findings, as recorded
    crude: Effects
    adjusted: Effects
    comparable: np.ndarray  # the patients whom `adjusted` speaks of
    balance: list[Balance]  # the most unequal finding first
    heterogeneity: Heterogeneity
    subgroups: list[BalanceGroup]  # by the findings that change the effect
    predictor: OutcomePredictor
    draws: int  # 0 if no finding had a gap
    doubtful: tuple[str, ...] = ()  # the findings that all but tell the arm, and so may follow from it
    without_doubtful: "TreatmentComparison | None" = None

    @property
    def differs(self) -> bool:
        return bool(self.heterogeneity.modifiers)


def rare_chances(sample: TreatedSample) -> np.ndarray:
    """For each arm; lower for one that few patients had at all."""
    return np.minimum(_RARELY, sample.members.mean(0) / 8)


def compare(
    table: Table, settings: TreatmentSettings, progress: Progress = SILENT, without_row: int | None = None
) -> TreatmentComparison:
    """Where findings may follow from the treatment, the comparison is made without them too."""
    keep_blas_to_one_thread()
    sample, seed = _screened(treated_sample(table, settings, without_row)), FillSettings.of(table).seed
    recorded = (column for column in sample.findings if table.find(column.id) and column.id != table.design.centre)
    doubtful = [column for column in recorded if may_follow_treatment(table, column, slice(None), sample.arms)]
    is_twice = bool(doubtful) and without_row is None
    result = _compared(sample, seed, progress.part(0, 0.5 if is_twice else 1))
    result = replace(result, doubtful=tuple(column.name for column in doubtful))
    if not is_twice:
        return result
    with suppress(LacunaError):
        fewer = treated_sample(table, replace(settings, left_out=(*settings.left_out, *(c.id for c in doubtful))))
        result = replace(result, without_doubtful=_compared(_screened(fewer), seed, progress.part(0.5, 1)))
    return result


def _compared(sample: TreatedSample, seed: int, progress: Progress) -> TreatmentComparison:
    data = Dataset.of(sample.table, sample.findings)
    completed = _completed(sample, data.values, seed, progress.part(0, 0.6))
    basis = TermBasis.fit(data.variables, data.values, _targets(sample))
    first = basis(completed[0], gap=0)
    known = KnownOutcomes.of(sample, first[:, basis.of_shape(Shape.LINE)])
    centre, spread = (0.0, 1.0) if sample.is_risk else (np.nanmean(sample.outcome), np.nanstd(sample.outcome))
    outcome = np.nan_to_num((sample.outcome - centre) / spread)
    progress.report(0.6, "Modelling who got which treatment")
    form = choose_form(sample, basis, first, outcome, known.weights)
    tables = [basis(values, form.terms, gap=0) for values in completed]
    choices, chances = _choices(sample, form, tables, progress)
    comparable = _comparable(sample, chances.mean(0), data.variables, basis, first)
    chances = chances.clip(rare_chances(sample))

    def fitted(form: ModelShape, tables: list[np.ndarray]) -> tuple[list[RidgeFit], np.ndarray]:
        """For each completed table its model, and each patient's left-out prediction under each arm."""
        fits, expected = [fit_outcome(sample, form, tables[0], outcome, known.weights)], []
        fits += [fits[0].refitted(form.outcome_terms(coded, sample.arms)) for coded in tables[1:]]
        for fit, coded in zip(fits, tables, strict=True):
            progress.check()
            slopes = fit.left_out_slopes()
            scores = [np.sum(form.outcome_terms(coded, arm) * slopes, 1) for arm in range(form.arm_count)]
            expected.append(centre + spread * fit.mean(np.column_stack(scores)))
        return fits, np.array(expected)

    progress.report(0.75, "Testing whether the effect differs between patients")
    fits, expected = fitted(form, tables)
    recorded, rng = basis(data.values, gap=0), np.random.default_rng(seed)
    heterogeneity = find_heterogeneity(
        sample, basis, recorded, expected.mean(0), chances.mean(0), known.weights * comparable, rng, progress
    )
    if heterogeneity.modifiers:
        form = form.modified_by(heterogeneity.modifiers, basis)
        tables = [basis(values, form.terms, gap=0) for values in completed]
        fits, expected = fitted(form, tables)
    scores = [robust_scores(sample, known, *each, comparable) for each in zip(expected, chances, strict=True)]
    sizes = sample.members[comparable].sum(0)
    adjusted = pooled_effects([each[comparable] for each in scores], sizes, sample.is_risk)
    slopes, covariance = _pooled_model(fits)
    for arm, wanted in enumerate((adjusted.means[:, 0] - centre) / spread):
        terms = np.vstack([form.outcome_terms(coded[comparable], arm) @ slopes for coded in tables])
        slopes[arm] += _shift_to(wanted, terms, fits[0], sizes[arm])
    weights = comparable * np.mean(1 / chances[:, np.arange(len(outcome)), sample.arms], 0)
    unexplained = unexplained_variance(sample, basis, recorded, fits[0])
    return TreatmentComparison(
        sample=sample,
        values=data.values,
        crude=crude_effects(sample),
        adjusted=adjusted,
        comparable=comparable,
        balance=balance_of(sample, basis, completed, weights),
        heterogeneity=heterogeneity,
        subgroups=subgroups_of(sample, data.values, heterogeneity.held_out, scores, comparable),
        predictor=OutcomePredictor(basis, form, slopes, covariance, choices, tables[0], centre, spread, unexplained),
        draws=len(completed) * (len(completed) > 1),
    )


def _targets(sample: TreatedSample) -> np.ndarray:
    return np.column_stack([sample.members, sample.outcome])


def _screened(sample: TreatedSample) -> TreatedSample:
    """Of very many findings, those that go most with the treatment or the outcome."""
    if len(sample.findings) <= _MOST_FINDINGS:
        return sample
    data, best = Dataset.of(sample.table, sample.findings), np.zeros(len(sample.findings))
    encoder = encoder_of(data.variables, data.values)
    np.maximum.at(best, encoder.owners, relevance(encoder(data.values), _targets(sample)))
    kept = tuple(sample.findings[place] for place in np.sort(largest(best, _MOST_FINDINGS)))
    columns = tuple(c for c in sample.table.columns if c in kept or c not in sample.findings)
    note = f"Of {len(best):,} findings, the {len(kept)} that go most with the treatment or the outcome are used."
    table = replace(sample.table, columns=columns)
    return replace(sample, table=table, findings=kept, computed={}, notes=(*sample.notes, note))


def _completed(sample: TreatedSample, values: np.ndarray, seed: int, progress: Progress) -> list[np.ndarray]:
    if not np.isnan(values).any():
        return [values]
    count = int(np.clip(2 * np.isnan(values).mean(0).max() * _DRAWS[1], *_DRAWS))
    draws = draw(sample.table, count, seed, progress)
    if not any(column.id in draws.rows for column in sample.findings):
        return [values]
    return [np.column_stack([draws.completed(column, each) for column in sample.findings]) for each in range(count)]


def _choices(
    sample: TreatedSample, form: ModelShape, tables: list[np.ndarray], progress: Progress
) -> tuple[list[np.ndarray], np.ndarray]:
    """The mean slopes of the models of the treatment, and the left-out propensities (tables × patients × arms)."""
    fits, slopes, chances = fit_choice(sample, form, tables[0]), [], []
    for place, coded in enumerate(tables):
        progress.check()
        if place and not sample.settings.randomised:
            fits = [fit.refitted(choice_terms(coded)) for fit in fits]
        slopes.append([fit.slopes for fit in fits])
        chances.append(propensities(sample, [np.sum(fit.terms * fit.left_out_slopes(), 1) for fit in fits]))
    return list(np.mean(slopes, 0)), np.array(chances)


def _comparable(
    sample: TreatedSample, chances: np.ndarray, variables: tuple[Variable, ...], basis: TermBasis, coded: np.ndarray
) -> np.ndarray:
    """The patients who might have had any of the treatments."""
    members, comparable = sample.members, np.all(chances >= rare_chances(sample), 1)
    told = (chances / members.mean(0)).argmax(1) == sample.arms
    counts = members[comparable & ~np.isnan(sample.outcome)].sum(0)
    if min(told[own].mean() for own in members.T) >= _DECIDED or counts.min() < FEWEST:
        leading = basis.findings_of([int(relevance(coded, members * 1.0).argmax())]) if coded.size else []
        if not leading:
            raise LacunaError(f"There are too few patients to compare: one treatment has {counts.min()} outcomes.")
        raise LacunaError(
            f"The findings, above all “{variables[leading[0]].name}”, all but decide who got which treatment, so "
            "there are no similar patients to compare; leave out any finding that follows from the treatment."
        )
    return comparable | (np.mean(~comparable) <= _MOST_EXTRAPOLATED)


def _pooled_model(fits: list[RidgeFit]) -> tuple[np.ndarray, np.ndarray]:
    slopes, within = np.array([fit.slopes for fit in fits]), np.mean([fit.covariance for fit in fits], 0)
    return slopes.mean(0), within + ((1 + 1 / len(fits)) * np.cov(slopes.T) if len(fits) > 1 else 0)


def _shift_to(wanted: float, scores: np.ndarray, fit: RidgeFit, size: int) -> float:
    """What to add to the scores for their mean outcome to be the overall estimate, so that the two never disagree."""
    if not fit.is_logistic:
        return wanted - scores.mean()
    shift, wanted = 0.0, np.clip(wanted, 0.5 / size, 1 - 0.5 / size)
    for _ in range(8):
        risks = fit.mean(scores + shift)
        shift += np.clip((wanted - risks.mean()) / np.mean(risks * (1 - risks) + 1e-9), -1, 1)
    return shift
