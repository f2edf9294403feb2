"""The experts trained on one set of cases, and their scores for cases that they have not seen."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from engine.arrays import slices
from engine.diagnosis.experts.bayes import NaiveBayes
from engine.diagnosis.experts.boosting import Boosting
from engine.diagnosis.experts.forest import Forest
from engine.diagnosis.experts.logistic import LogisticExpert
from engine.diagnosis.experts.neighbours import KernelVote
from engine.diagnosis.training import TrainingCases, distinct_values, encoder_of, known_somewhere, masked, softmax
from engine.modelling import Dataset, Encoder
from engine.progress import SILENT, Progress

KEPT = (1.0, 0.5, 0.75, 0.2)  # the share of its findings that each copy of a held-out case keeps
_ENOUGH_HELD_OUT = 4000
_ENOUGH_TO_LEARN, _ENOUGH_OF_EACH = 6000, 30  # cases for the experts of a fold
_PATIENTS_AT_ONCE = 200
_DOUBT = 1e-3  # no single expert may divide a diagnosis's share by more than about a thousand


@dataclass(frozen=True, eq=False)
class ExpertScores:
    evidence: np.ndarray  # patients × experts × diagnoses: the log of probability over share
    known: np.ndarray  # how much is known of each patient, 0 to 1, the findings weighted by their relevance


@dataclass(frozen=True, eq=False)
class Ensemble:
    encoder: Encoder
    shares: np.ndarray
    distinct: list[np.ndarray]  # each finding's values, rising
    relevance: np.ndarray  # of each finding
    experts: tuple[NaiveBayes, LogisticExpert, Forest, Boosting, KernelVote]

    @classmethod
    def fit(cls, cases: Dataset, rng: np.random.Generator, progress: Progress = SILENT, fewest: int = 1) -> Self:
        """No leaf of a tree, and no voter, is made of fewer patients than `fewest`."""
        encoder, relevance = encoder_of(cases), np.zeros(len(cases.variables))
        training = TrainingCases(cases, encoder, rng, progress, fewest)
        experts = (
            NaiveBayes.fit(training),
            LogisticExpert.fit(training),
            Forest.fit(training),
            Boosting.fit(training),
            KernelVote.fit(training),
        )
        np.maximum.at(relevance, encoder.owners, training.relevance)
        return cls(encoder, cases.shares, distinct_values(cases), relevance, experts)

    @property
    def vote(self) -> KernelVote:
        return self.experts[-1]

    def usable(self, values: np.ndarray) -> np.ndarray:
        """The values without those that no case can speak of: a name never seen, a finding that never varied."""
        values = values.copy()
        for finding in known_somewhere(values):
            column, distinct = values[:, finding], self.distinct[finding]
            if len(distinct) < 2:
                column[:] = np.nan
            elif self.encoder.variables[finding].is_nominal:
                column[distinct[np.searchsorted(distinct[:-1], column)] != column] = np.nan
        return values

    def coded(self, values: np.ndarray) -> np.ndarray:
        """Patients × findings to patients × terms."""
        return self.encoder(self.usable(values), np.float32)

    def scores(self, values: np.ndarray, progress: Progress = SILENT) -> ExpertScores:
        """`values`: patients × findings."""
        values = self.usable(values)
        known = ~np.isnan(values) @ self.relevance**2 / (self.relevance**2).sum()
        evidence = np.empty((len(values), len(self.experts), len(self.shares)))
        for part in slices(len(values), _PATIENTS_AT_ONCE):
            progress.report(part.start / len(values), "Weighing the findings")
            # What an expert says of a patient with no findings is bias, and fades as findings arrive.
            rows = np.vstack([values[part], np.full(values.shape[1], np.nan)])
            coded = self.encoder(rows, np.float32)
            scores = np.stack([expert.scores(rows, coded) for expert in self.experts], axis=1)
            chances = softmax(scores[:-1] - (1 - known[part, None, None]) * (scores[-1] - np.log(self.shares)))
            evidence[part] = np.log((chances / self.shares + _DOUBT) / (1 + _DOUBT))
        return ExpertScores(evidence, known)


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Copies of past cases, each scored by experts who saw neither that patient nor a twin."""

    cases: Dataset  # the copies, with some findings hidden
    kept: np.ndarray  # which of KEPT each copy is
    fold: np.ndarray
    scores: ExpertScores

    def take(self, rows: np.ndarray) -> "OutOfFold":
        scores = ExpertScores(self.scores.evidence[rows], self.scores.known[rows])
        return OutOfFold(self.cases.take(rows), self.kept[rows], self.fold[rows], scores)


def hold_out(cases: Dataset, rng: np.random.Generator, progress: Progress = SILENT, fewest: int = 1) -> OutOfFold:
    """Cross-validation by groups.

    Of a long table, only as many folds are scored as give enough held-out cases. Their experts learn from a sample,
    and only some of their cases have copies with findings hidden, which are the slowest to score.
    """
    folds, is_long = cases.folds(rng), len(cases) > _ENOUGH_HELD_OUT
    sizes = np.bincount(folds)
    count = min(len(sizes), int(np.searchsorted(np.cumsum(sizes), _ENOUGH_HELD_OUT * 0.9)) + 1)
    parts = []
    for fold in range(count):
        step = progress.part(fold / count, (fold + 1) / count)
        step.report(0, "Checking on cases held out")
        others = cases.take(folds != fold).sample(_ENOUGH_TO_LEARN, _ENOUGH_OF_EACH, rng)
        ensemble, held = Ensemble.fit(others, rng, step, fewest), np.flatnonzero(folds == fold)
        copies = [held if kept == 1 or not is_long else _some(held, cases.labels, rng) for kept in KEPT]
        values = np.vstack([masked(cases.values[rows], kept, rng) for rows, kept in zip(copies, KEPT, strict=True)])
        scores, kept = ensemble.scores(values, step.part(0.6, 1)), np.repeat(KEPT, list(map(len, copies)))
        parts.append((np.concatenate(copies), values, kept, scores.evidence, scores.known))
    rows, values, kept, evidence, known = map(np.concatenate, zip(*parts, strict=True))
    return OutOfFold(replace(cases.take(rows), values=values), kept, folds[rows], ExpertScores(evidence, known))


def _some(rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A quarter of the rows of each diagnosis, so that the shares stay."""
    by_diagnosis = rows[np.lexsort((rng.random(len(rows)), labels[rows]))]
    return np.sort(by_diagnosis[rng.integers(min(4, len(rows))) :: 4])
