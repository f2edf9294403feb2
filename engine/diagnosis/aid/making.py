"""From the past cases to an aid."""

from dataclasses import replace
from datetime import date

import numpy as np

from engine.clinical.disclosure import Disclosure
from engine.diagnosis.aid.aid import FEWEST, Aid
from engine.diagnosis.aid.card import Card
from engine.diagnosis.aid.coarsening import extremes, without_rare
from engine.diagnosis.aid.disclosed_cases import disclosed_cases
from engine.diagnosis.aid.soundness import is_too_large
from engine.diagnosis.cases import CaseSummary, past_cases
from engine.diagnosis.ensemble import Ensemble, OutOfFold
from engine.diagnosis.library import least_distances, usual_distances
from engine.diagnosis.model import fit_predictor, sample_of
from engine.diagnosis.predictor import Predictor
from engine.diagnosis.recalibration import KeptRecalibration
from engine.diagnosis.settings import DiagnosisSettings
from engine.diagnosis.surprise import SurpriseModel, usual_ranges
from engine.diagnosis.training import encoder_of
from engine.diagnosis.validation import UNINFORMATIVE, blended_unseen
from engine.errors import LacunaError
from engine.modelling import Dataset
from engine.modelling.accuracy import Accuracy
from engine.progress import SILENT, Progress
from engine.words import counted, listed, percent

_TAIL_STEPS = 3  # in an exponential tail the extreme lies about so many steps, from tenth to fifth, beyond the fifth
_REFERENCE_CASES = 600
_OUTSIDER = 1.35  # about (n ÷ (n − 1))²: a case is so much nearer to the mean of its own n than a newcomer would be


def make_aid(disclosure: Disclosure, card: Card, progress: Progress = SILENT) -> Aid:
    """Of the disclosure's source, with its set-up for diagnosis. The card gains the day and the held-out accuracy."""
    cases, rng = past_cases(disclosure.source, progress=progress.part(0, 0.05)), np.random.default_rng(0)
    summary, data, exact = disclosed_cases(cases, disclosure, progress)
    if is_too_large(len(summary.findings), len(summary.names), len(encoder_of(data).owners)):
        raise LacunaError(f"These {len(summary.findings):,} findings are too many for an aid. Leave some of them out.")
    sample = sample_of(data, rng)
    sample = data if sample is data else without_rare(sample, progress)
    predictor, held_out = fit_predictor(data, sample, summary, rng, progress.part(0.05, 0.85))
    blend = replace(predictor.blend, unlearnt=tuple(np.flatnonzero(summary.too_rare).tolist()))
    surprise = _with_fifth_extremes(predictor.surprise, exact, progress)
    predictor, ensemble = replace(predictor, blend=blend, surprise=surprise), predictor.ensemble
    record = _track_record(summary, predictor, held_out, progress.part(0.85, 1))
    reference = sample.values[rng.permutation(len(sample))[:_REFERENCE_CASES]]
    far = usual_distances(
        reference, lambda values: _OUTSIDER * least_distances(ensemble.vote.index, ensemble.coded(values)), rng
    )
    recalibration = KeptRecalibration.of(disclosure.source).applying_to(summary)
    if recalibration and min(recalibration.shares) * recalibration.patients > FEWEST + 0.5:
        predictor, record = replace(predictor, recalibration=recalibration), f"{record} {recalibration.note}"
    card = replace(card, made=date.today().isoformat(), track_record=record)
    marked = tuple(name for name in summary.names if name in DiagnosisSettings.of(disclosure.source).must_not_miss)
    return Aid(card, summary, predictor, _scatter(ensemble, sample), far, marked)


def left_out_note(disclosure: Disclosure, aid: Aid) -> str:
    """Names the findings that were included, and yet are too thinly recorded."""
    kept = {column.id for column in aid.cases.findings}
    findings = past_cases(disclosure.source).findings
    names = listed([f"“{each.name}”" for each in findings if disclosure.leaves(each.id) and each.id not in kept], 12)
    return names and f"Left out, as fewer than five patients differ from the rest: {names}."


def _with_fifth_extremes(surprise: SurpriseModel, exact: Dataset, progress: Progress) -> SurpriseModel:
    """A diagnosis with under nine patients has only its median."""
    profiles = surprise.profiles
    ends = np.full((2, 2, *profiles.counts.shape), np.nan)  # fifth and tenth × lowest and highest
    for diagnosis in np.unique(exact.labels):
        own = exact.take(exact.labels == diagnosis)
        for finding, values in enumerate(own.values.T):
            progress.check()
            ends[:, :, diagnosis, finding] = [extremes(values, own.groups, rank) for rank in (FEWEST, 2 * FEWEST)]
    fifth = np.where(np.isnan(ends[0]) | (profiles.counts == 0), profiles.medians, ends[0])
    reach = fifth + _TAIL_STEPS * np.nan_to_num(fifth - ends[1])
    low, high = usual_ranges(replace(profiles, lowest=reach[0], highest=reach[1]), exact.nominal)
    # A coarsened value is that of five patients, so the diagnosis's own cases may always reach theirs.
    low, high = np.minimum(low, np.fmin(low, profiles.lowest)), np.maximum(high, np.fmax(high, profiles.highest))
    profiles = replace(profiles, lowest=fifth[0], highest=fifth[1], fewest=FEWEST)
    return replace(surprise, profiles=profiles, low=low, high=high)


def _scatter(ensemble: Ensemble, cases: Dataset) -> np.ndarray:
    """The square root of the covariance within the groups: that of all cases less that of the groups' means."""
    coded, vote = ensemble.coded(cases.values).astype(float), ensemble.vote
    known, weights = (~np.isnan(coded)).astype(float), vote.votes.sum(1) / vote.votes.sum()
    total = np.nan_to_num(coded).T @ np.nan_to_num(coded) / np.maximum(known.T @ known, 1)
    within = total - (vote.voters.T * weights) @ vote.voters
    first = known[np.unique(cases.groups, return_index=True)[1]]  # a visit of each patient
    within[first.T @ first < FEWEST] = 0
    sizes, axes = np.linalg.eigh(within)
    return ((axes * np.sqrt(np.maximum(sizes, 1e-3))) @ axes.T).astype(np.float32)


def _track_record(summary: CaseSummary, predictor: Predictor, held: OutOfFold, progress: Progress) -> str:
    rare = summary.rare_note()
    rare = rare and f" {rare} Their patients were neither learnt from nor counted here."
    if np.count_nonzero(~summary.too_rare) < 2:
        return f"Only one diagnosis has five patients, so the findings cannot tell the diagnoses apart.{rare}"
    whole = held.kept == 1
    chances, cases = blended_unseen(predictor, held, progress)[0][whole], held.cases.take(whole)
    accuracy = Accuracy.of(cases.classes, cases.labels, chances.argmax(1), cases.groups)
    sizes = accuracy.confusion.sum(1)
    found = [
        f"{percent(accuracy.found[at])} of “{cases.classes[at]}” ({counted(sizes[at], 'case')})"
        for at in np.argsort(accuracy.found, kind="stable")
        if replace(cases, patients=cases.groups).patient_counts[at] >= FEWEST
    ]
    return (
        f"Of {counted(len(cases), 'past case')}, each diagnosed without that patient, the first choice was right in "
        f"{percent(accuracy.correct)}. Always naming “{cases.classes[sizes.argmax()]}” would be right in "
        f"{percent(accuracy.base_rate)}. The aid found {listed(found, len(found))}."
        f"{'' if predictor.blend.is_informative else ' ' + UNINFORMATIVE}{rare}"
    )
