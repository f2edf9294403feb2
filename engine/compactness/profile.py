"""One finding at close range: the diagnoses along its axis, and its published cuts and intervals."""

from dataclasses import dataclass

import numpy as np

from engine.compactness import criteria, intervals
from engine.compactness.axis import Axis, lay_out
from engine.compactness.cases import class_titles, with_shuffles
from engine.compactness.intervals import Intervals
from engine.compactness.ranking import Ranked
from engine.compactness.rules import CutRule, best_rules
from engine.modelling.dataset import Dataset
from engine.progress import SILENT, Progress

SHUFFLES = 19


@dataclass(frozen=True, eq=False)
class Profile:
    ranked: Ranked
    rule: CutRule
    classes: tuple[str, ...]
    axis: Axis
    bars: np.ndarray  # (classes, bars) cases
    border: float  # the rule's cut, on the axis
    cr1_rules: tuple[CutRule, ...]  # each of CR1's cuts as a test for the rule's diagnosis
    cr2: Intervals | None  # of that diagnosis against the rest
    chance_stability: float  # the mean U under shuffled labels
    cases: Dataset


def profile(cases: Dataset, ranked: Ranked, progress: Progress = SILENT) -> Profile:
    """For the diagnosis `ranked.label`, which must have a rule."""
    progress.check()
    known = cases.take(np.flatnonzero(~np.isnan(cases.values[:, ranked.index])))
    progress.check()
    values, label, classes = known.values[:, ranked.index], ranked.label, len(cases.classes)
    rule, nominal = ranked.rules[label].rule, ranked.finding.is_nominal
    cut = values.min() if rule.cut is None else rule.cut
    border = (values[values <= cut].max() + values[values > cut].min()) / 2
    axis = lay_out(ranked.finding, values, border)
    return Profile(
        ranked,
        rule,
        class_titles(cases),
        axis,
        criteria.count(axis.bar(values), known.labels[None], axis.bars, classes)[:, :, 0],
        float(axis.place(border)),
        tuple(best_rules(values, False, known.labels, cut)[label] for cut in ranked.split.cuts),
        None if nominal else intervals.cr2(values, known.labels, classes)[label],
        0 if nominal else _chance_stability(known, values, label, progress),
        cases,
    )


def _chance_stability(known: Dataset, values: np.ndarray, label: int, progress: Progress) -> float:
    found = []
    for number, labels in enumerate(with_shuffles(known, SHUFFLES, progress)[1:]):
        progress.report(number / SHUFFLES, "Looking at one finding")
        found.append(intervals.cr2(values, (labels == label).astype(int), 2)[1])
    return float(np.mean([one.stability if one else 1 for one in found]))
