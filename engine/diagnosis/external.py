"""Validation on another table, against its own diagnoses."""

from dataclasses import dataclass, replace

import numpy as np

from engine.diagnosis.aid import Aid
from engine.diagnosis.cases import CaseSummary, PastCases
from engine.diagnosis.differences import TableDifference, differences
from engine.diagnosis.ensemble import ExpertScores
from engine.diagnosis.evaluation import Evaluation, subgroups
from engine.diagnosis.model import Model
from engine.diagnosis.other_table import (
    Matching,
    UnmatchedError,
    diagnosis_column,
    label_places,
    read_findings,
    renamed,
)
from engine.diagnosis.recalibration import Recalibration
from engine.modelling.dataset import FOLDS
from engine.modelling.folds import patient_folds, with_twins
from engine.progress import SILENT, Progress
from engine.table import Table
from engine.words import counted, listed

FEWEST_TO_RECALIBRATE = 30  # patients
_FEWEST_OTHERS = 10  # of them without the commonest diagnosis
_COPIES_BY_CHANCE = 0.1  # a larger share of rows that equal past cases are those very patients


@dataclass(frozen=True, eq=False)
class ModelUpdate:
    recalibration: Recalibration
    evaluation: Evaluation  # each patient recalibrated by the others
    before: Evaluation  # of the same cases
    helps: bool


@dataclass(frozen=True, eq=False)
class ExternalValidation:
    cases: CaseSummary
    other: Table
    evaluation: Evaluation
    differences: list[TableDifference]
    counts: list[str]  # sentences on who was left out or queried, which quote no text of the table
    mismatches: list[str]  # sentences that name its columns and labels
    unrecorded: int  # findings that are unknown for all its patients
    is_independent: bool  # or else these are the past cases themselves
    was_recalibrated: bool  # earlier, to a third table
    update: ModelUpdate | None


def validate_on(
    model: Model | Aid, other: Table, matching: Matching | None = None, progress: Progress = SILENT
) -> ExternalValidation:
    """At the past cases' shares, or with the model's recalibration unless that was made on this very table."""
    cases, matching = model.cases, matching or Matching()
    predictor = model.predictor
    column = diagnosis_column(cases, other, matching.diagnosis)
    texts, places, labels = label_places(cases, column, matching.labels)
    strange = [f"“{text}”" for text, place in zip(texts, places, strict=True) if place == len(cases.names)]
    if not texts:
        raise UnmatchedError(f"“{column.name}” is empty in the other table: say which column holds its diagnoses.")
    if len(strange) == len(texts):
        raise UnmatchedError(
            f"No diagnosis in “{column.name}” of the other table ({listed(strange)}) is one of "
            f"{listed([f'“{name}”' for name in cases.names], joiner='or')}: say which is which."
        )
    patients = read_findings(cases, renamed(other, matching.columns, column), progress.part(0, 0.2))
    rows, counts = np.flatnonzero(labels >= 0), []
    if undiagnosed := len(other) - len(rows):
        counts.append(f"Left out for having no recorded diagnosis: {counted(undiagnosed, 'row')}.")
    copies = _copies_of_past(cases, patients.values[rows], progress)
    is_independent = copies.mean() < 1 - _COPIES_BY_CHANCE
    if is_independent and copies.mean() > _COPIES_BY_CHANCE:
        counts.append(f"Left out for being among the past cases too: {counted(int(copies.sum()), 'row')}.")
        rows = rows[~copies]
    elif is_independent and copies.any():
        counts.append(f"Equal to a past case in every finding, and kept: {counted(int(copies.sum()), 'row')}.")
    values, labels = patients.values[rows], labels[rows]
    numbers = np.unique(other.patients()[rows], return_inverse=True)[1]
    clusters = with_twins(numbers, values, progress)
    scores = predictor.ensemble.scores(values, progress.part(0.3, 0.9))
    if predictor.recalibration and predictor.recalibration.was_made_on(labels[labels < len(cases.names)]):
        predictor = replace(predictor, recalibration=None)
    chances = predictor.probabilities(scores, predictor.shares)
    evaluation = Evaluation(cases.names, labels, chances, clusters, numbers, subgroups(other, rows))
    mismatches = list(patients.notes)
    if strange:
        unknown = counted(int(evaluation.counts[-1]), "case")
        counts.append(f"With a diagnosis that the past cases lack, and counted as answered wrongly: {unknown}.")
        mismatches.append(f"Not among the past cases' diagnoses: {listed(strange)}.")
    if queried := [text.strip() for text in patients.warnings[rows] if text]:
        counts.append(f"A value is unreadable or beyond the past cases in {counted(len(queried), 'case')}.")
        mismatches.append(f"The first is in {queried[0]:.200}")
    if evaluation.patients < len(rows):
        counts.append("The intervals count each patient's visits as one cluster.")
    if predictor.recalibration:
        counts.append("These figures are with the recalibration that was made earlier, to a different table.")
    found = differences(cases, predictor.surprise.profiles, values, labels, evaluation.patients / len(rows))
    update = _update(predictor.blend.evidence(scores), scores, evaluation) if is_independent else None
    was_recalibrated, unrecorded = predictor.recalibration is not None, int(np.isnan(values).all(0).sum())
    return ExternalValidation(
        cases, other, evaluation, found, counts, mismatches, unrecorded, bool(is_independent), was_recalibrated, update
    )


def _copies_of_past(cases: CaseSummary, values: np.ndarray, progress: Progress) -> np.ndarray:
    """The rows that are too like a past case for chance. An aid cannot tell."""
    if not isinstance(cases, PastCases):
        return np.zeros(len(values), bool)
    count = len(cases.data)
    groups = with_twins(np.arange(count + len(values)), np.vstack([cases.data.values, values]), progress)
    return np.isin(groups[count:], groups[:count])


def _update(evidence: np.ndarray, scores: ExpertScores, evaluation: Evaluation) -> ModelUpdate | None:
    rows = np.flatnonzero(evaluation.labels < len(evaluation.names))
    before, evidence, known = evaluation.take(rows), evidence[rows], scores.known[rows]
    others = len(np.unique(before.clusters[before.labels != before.counts.argmax()]))
    if before.patients < FEWEST_TO_RECALIBRATE or others < _FEWEST_OTHERS:
        return None

    def fitted(own: np.ndarray) -> Recalibration:
        return Recalibration.fit(evidence[own], known[own], before.labels[own], before.take(own).patients)

    folds = patient_folds(before.clusters, before.labels, FOLDS, np.random.default_rng(0))
    chances = np.zeros(before.chances.shape)
    for own in (folds == fold for fold in range(FOLDS)):
        chances[own] = fitted(~own).probabilities(evidence[own], known[own])
    after = before.with_chances(chances)
    return ModelUpdate(fitted(folds >= 0), after, before, after.brier.value < 0.98 * before.brier.value)
