"""Probabilities beside the true diagnoses: what every validation is computed from, held out or elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import known_of
from engine.clinical.disclosure import FEWEST_PATIENTS
from engine.clinical.findings.dictionary import finding_of
from engine.modelling.accuracy import Accuracy
from engine.modelling.performance import Estimate, Rate, Risks, mean_of
from engine.progress import Progress
from engine.table import Column, Table
from engine.table.names import phrases, words_in

_SEX = phrases("^(?:patient )?(?:sex|gender|male|female|geschlecht|sexe|sexo|пол)(?: at birth)?$")
_AGE = phrases("^(?:patient )?(?:age|alter|âge|edad|возраст)(?: (?:in )?(?:y|yrs?|years|months|group|at .*))?$")
_MOST_LEVELS = 8


@dataclass(frozen=True, eq=False)
class Subgroup:
    column: Column
    level: str  # or the stretch of ages
    members: np.ndarray  # a mask of the cases

    @property
    def title(self) -> str:
        return f"{self.column.name.replace('_', ' ')}: {self.level}"


@dataclass(frozen=True, eq=False)
class Evaluation:
    names: tuple[str, ...]
    labels: np.ndarray  # len(names) for a diagnosis that the model does not know, which is never answered rightly
    chances: np.ndarray  # cases × diagnoses
    clusters: np.ndarray  # patients, joined with rows too like theirs for chance
    patient_numbers: np.ndarray
    subgroups: tuple[Subgroup, ...] = ()

    def take(self, cases: np.ndarray) -> "Evaluation":
        arrays = self.labels, self.chances, self.clusters, self.patient_numbers
        return Evaluation(self.names, *(each[cases] for each in arrays))

    def with_chances(self, chances: np.ndarray) -> "Evaluation":
        return replace(self, chances=chances)

    @cached_property
    def risks(self) -> list[Risks]:
        """Of each diagnosis against the rest."""
        return [Risks(self.labels == at, stated, self.clusters) for at, stated in enumerate(self.chances.T)]

    def precompute(self, progress: Progress) -> None:
        """A worker calls this, so that the window finds the slow figures ready."""
        for risks in self.risks:
            progress.check()
            _ = risks.auc, risks.calibration

    @cached_property
    def patients(self) -> int:
        return len(np.unique(self.patient_numbers))

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.labels, minlength=len(self.names) + 1)

    @cached_property
    def accuracy(self) -> Rate:
        return Rate.of(self.chances.argmax(1) == self.labels, self.clusters)

    @cached_property
    def answers(self) -> Accuracy:
        return Accuracy.of((*self.names, "another diagnosis"), self.labels, self.chances.argmax(1), self.clusters)

    @cached_property
    def brier(self) -> Estimate:
        """Summed over the diagnoses, from 0 to 2: with two, twice that of either against the rest."""
        errors = self.chances - (self.labels[:, None] == np.arange(len(self.names)))
        return mean_of((errors**2).sum(1) + (self.labels == len(self.names)), self.clusters, 0, 2)

    @property
    def featured(self) -> int:
        return featured(self.counts[:-1])


def featured(counts: np.ndarray) -> int:
    """The diagnosis to show first: of two the rarer, else the commonest."""
    return 1 - int(counts.argmax()) if len(counts) == 2 and counts.all() else int(counts.argmax())


def subgroups(table: Table, rows: np.ndarray) -> tuple[Subgroup, ...]:
    """By the table's columns for sex and age, whether or not they are findings. None is under five patients."""
    patients, found = table.patients()[rows], []
    for key, pattern in (("sex", _SEX), ("age", _AGE)):
        named = (c for c in table.columns if c.spec.role.has_scale and _is_called(c, key, pattern.search))
        if (column := next(named, None)) is not None:
            found += [Subgroup(column, *each) for each in _classes(column, column.values_at(rows)).items()]
    return tuple(group for group in found if len(np.unique(patients[group.members])) >= FEWEST_PATIENTS)


def _is_called(column: Column, key: str, search: Callable[[str], object]) -> bool:
    return bool(search(words_in(column.name))) or ((finding := finding_of(column)) is not None and finding.key == key)


def _classes(column: Column, values: np.ndarray) -> dict[str, np.ndarray]:
    """Each level, or thirds cut at round numbers."""
    distinct = np.unique(known := known_of(values))
    if len(distinct) <= (3 if column.is_number else _MOST_LEVELS):
        return {column.spell_one(value): values == value for value in distinct.tolist()}
    if not column.is_number:
        return {}
    step = 5 if np.ptp(np.quantile(known, [0.1, 0.9])) >= 20 else 1
    cuts = np.unique(np.round(np.quantile(known, [1 / 3, 2 / 3]) / step) * step)
    titles = stretches([f"{cut:zg}" for cut in cuts])
    return {
        title: (np.searchsorted(cuts, values, "right") == at) & ~np.isnan(values) for at, title in enumerate(titles)
    }


def stretches(cuts: Sequence[str]) -> list[str]:
    """In words, what lies before the first cut and from each on."""
    return [f"under {cuts[0]}", *(f"{a} to under {b}" for a, b in pairwise(cuts)), f"{cuts[-1]} or more"]
