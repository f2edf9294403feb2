"""A few findings that together tell the diagnosis: the smallest such set, the published one, and how they hold."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, groupby, islice

import numpy as np

from engine.arrays import largest
from engine.compactness import binned
from engine.compactness.cases import class_titles, folds, sample
from engine.compactness.distances import FAR, ScaledFindings, blocks, case_compactness
from engine.diagnosis.subsets import best_sets
from engine.modelling.accuracy import Accuracy
from engine.modelling.dataset import Dataset
from engine.progress import SILENT, Progress

SELECTION_CASES = 800
CANDIDATES = 40
MOST_FINDINGS = 20
FOLDS = 3
FEWEST_CONTENDERS = 20
NEIGHBOURS = 5
JUDGED_CASES = 400
AS_GOOD = 0.02  # in accuracy, and half as much again in mean sensitivity
PATIENCE = 4  # further findings that are tried after the last gain
# Standard errors by which the set must beat naming the commonest diagnosis.
STANDARD_ERRORS = 3.0
TEXT = "Choosing a small set of findings"
Findings = tuple[int, ...]


@dataclass(frozen=True)
class SelectionStep:
    added: tuple[int, ...]
    merit: float = np.nan  # of the published set: B for the first step, R after it


@dataclass(frozen=True)
class InformativeSet:
    steps: tuple[SelectionStep, ...]
    accuracies: tuple[Accuracy, ...]  # held out, after each step
    of_all: Accuracy
    without_giveaways: Accuracy | None
    giveaways: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def findings(self) -> list[int]:
        return [finding for step in self.steps for finding in step.added]

    @property
    def informative(self) -> bool:
        last = self.accuracies[-1]
        error = (last.base_rate * (1 - last.base_rate) / last.groups) ** 0.5
        return bool(last.correct > last.base_rate + STANDARD_ERRORS * error)


def select(
    cases: Dataset, progress: Progress = SILENT, giveaways: Sequence[int] = (), published: bool = False
) -> InformativeSet:
    """Choose the smallest set or the published one, and test it on patients who had no part in that.

    A long table has others to spare. Otherwise the whole choice is repeated without each third of the patients.
    """
    used = sample(cases, SELECTION_CASES)
    spare = np.flatnonzero(~np.isin(cases.groups, used.groups))
    is_long = len(spare) >= SELECTION_CASES and bool(cases.take(spare).counts.all())
    chooser = partial(choose, halving=is_long) if published else choose_smallest
    steps = chooser(used, progress.part(0, 0.9 if is_long else 0.4))
    if is_long:
        testing = sample(cases.take(spare), SELECTION_CASES)
        pool = cases.take(np.flatnonzero(np.isin(cases.rows, [*used.rows, *testing.rows])))
        trials = [np.isin(pool.rows, testing.rows)]
    else:
        pool, testing, trials = used, used, [folds(used, FOLDS) == fold for fold in range(FOLDS)]
    space, others = ScaledFindings(pool), [j for j in cases.varying if j not in giveaways]
    fixed_sets = [cases.varying, others] if giveaways and others else [cases.varying]
    predicted = np.zeros((len(steps) + len(fixed_sets), len(pool)), int)
    for fold, is_tested in enumerate(trials):
        tested, trained = np.flatnonzero(is_tested), np.flatnonzero(~is_tested)
        own = steps if is_long else chooser(pool.take(trained), progress.part(0.4 + 0.2 * fold, 0.6 + 0.2 * fold))
        # The last step stands for the finished set, however many steps this fold took.
        sets = [[j for step in own[:count] for j in step.added] for count in (*range(1, len(steps)), len(own))]
        for row, distances in zip(predicted, space.allowing_for_gaps(sets + fixed_sets, tested, trained), strict=True):
            progress.check()
            row[tested] = _vote(distances, pool.labels[trained])
    rows = predicted[:, np.any(trials, axis=0)]
    accuracies = tuple(Accuracy.of(class_titles(cases), testing.labels, row, testing.groups) for row in rows)
    of_all, *without = accuracies[len(steps) :]
    names, notes = tuple(cases.variables[j].name for j in giveaways), _notes(cases, used, steps)
    return InformativeSet(steps, accuracies[: len(steps)], of_all, next(iter(without), None), names, notes)


def choose_smallest(cases: Dataset, progress: Progress = SILENT) -> tuple[SelectionStep, ...]:
    """Of ever larger sets, the first that is as good as the best of them and as all findings, or else the best.

    Each case is diagnosed by its nearest cases among the other patients.
    """
    candidates, space, everyone = _candidates(cases), ScaledFindings(cases), np.arange(len(cases))
    judged = everyone[:: -(-len(cases) // JUDGED_CASES)]
    own = (cases.groups[judged, None] == cases.groups) * np.int32(FAR)
    labels, sets, scores = cases.labels[judged], list[list[int]](), list[np.ndarray]()

    def score(findings: list[int]) -> np.ndarray:
        progress.report(1 - 0.8 ** len(sets), TEXT)
        named = _vote(next(space.allowing_for_gaps([findings], judged, everyone)) | own, cases.labels)
        accuracy = Accuracy.of(cases.classes, labels, named, judged)
        return np.array([accuracy.correct, accuracy.found[np.unique(labels)].mean() / 1.5])

    of_all = score(candidates)
    narrowed = replace(
        cases, values=cases.values[:, candidates], variables=tuple(cases.variables[j] for j in candidates)
    )
    for places in islice(best_sets(narrowed, progress), MOST_FINDINGS):
        sets.append([candidates[place] for place in places])
        scores.append(score(sets[-1]))
        best = int(np.sum(scores, axis=1).argmax())
        goal = max(scores[best], of_all, key=np.sum) - AS_GOOD
        enough = next((size for size, one in enumerate(scores) if np.all(one >= goal)), None)
        if enough is not None and len(sets) > enough + PATIENCE:
            break
    if enough is None:
        enough = next(size for size, one in enumerate(scores) if np.all(one >= scores[best] - AS_GOOD))
    return tuple(SelectionStep((finding,)) for finding in sets[enough])


def published_steps(cases: Dataset, progress: Progress = SILENT) -> tuple[SelectionStep, ...]:
    """The published set without its test."""
    return choose(sample(cases, SELECTION_CASES), progress, halving=len(cases) >= 2 * SELECTION_CASES)


def choose(cases: Dataset, progress: Progress = SILENT, halving: bool = False) -> tuple[SelectionStep, ...]:
    """Forward selection: add the finding under which most cases' φ does not fall, while that is over half.

    With `halving`, the weaker half of the starting pairs drops out after an eighth, a quarter and half of the cases.
    """
    candidates, space, judged = _candidates(cases), ScaledFindings(cases), np.arange(len(cases))
    rounds = [judged[::8], judged[4::8], judged[2::4], judged[1::2]] if halving else [judged]
    same = (cases.labels[:, None] == cases.labels).astype(np.int32)

    def distances(options: list[Findings], rows: np.ndarray) -> Iterator[np.ndarray]:
        for base, group in groupby(options, key=lambda option: option[:-1]):
            progress.report(1 - 0.8 ** len(steps), TEXT)
            yield from space.with_each(base, [option[-1] for option in group], rows)

    def nearer(options: list[Findings], rows: np.ndarray) -> list[int]:
        """B: the own-class cases nearer than the nearest case of another class."""
        own = same[rows] * FAR
        return [int(np.count_nonzero(d < (d | own).min(axis=1, keepdims=True))) for d in distances(options, rows)]

    def not_fallen(options: list[Findings], rows: np.ndarray) -> list[int]:
        own = same[rows]
        now, *tried = (case_compactness(d, own) for d in distances([chosen, *options], rows))
        return [int(np.count_nonzero(phi >= now)) for phi in tried]

    steps: list[SelectionStep] = []
    chosen, merit = _best([*combinations(candidates, 1), *combinations(candidates, 2)], nearer, rounds, len(cases))
    steps.append(SelectionStep(chosen, merit))
    while len(chosen) < MOST_FINDINGS and (options := [(*chosen, j) for j in candidates if j not in chosen]):
        chosen, merit = _best(options, not_fallen, [judged], len(cases))
        if merit <= len(judged) / 2:
            break
        steps.append(SelectionStep(chosen[-1:], merit / len(judged)))
    return tuple(steps)


def _best(
    options: list[Findings],
    merit: Callable[[list[Findings], np.ndarray], list[int]],
    rounds: list[np.ndarray],
    width: int,
) -> tuple[Findings, int]:
    """The option with the largest merit summed over the rounds' cases; the first on a tie."""
    totals = np.zeros(len(options), int)
    for number, judged in enumerate(rounds):
        if number:
            kept = np.sort(largest(totals, max(len(options) // 2, FEWEST_CONTENDERS)))
            options, totals = [options[place] for place in kept], totals[kept]
        for block in blocks(len(judged), width):
            totals += merit(options, judged[block])
    return options[int(totals.argmax())], int(totals.max())


def _candidates(cases: Dataset) -> list[int]:
    if len(cases.varying) <= CANDIDATES:
        # A fold of a tiny table may have nothing that varies; any finding then serves as badly as another.
        return cases.varying or [0]

    def strength(j: int) -> float:
        return binned.finding_scores(cases.values[:, j], cases.nominal[j], cases.labels[None], len(cases.classes))[0, 0]

    return sorted(sorted(cases.varying, key=strength, reverse=True)[:CANDIDATES])


def _vote(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The commonest class among the nearest cases, counting all that tie with the last of them."""
    last = min(NEIGHBOURS, len(labels)) - 1
    near = distances <= np.partition(distances, last, axis=1)[:, [last]]
    return (near @ np.eye(labels.max() + 1)[labels]).argmax(axis=1)


def _notes(cases: Dataset, used: Dataset, steps: tuple[SelectionStep, ...]) -> tuple[str, ...]:
    notes = []
    if len(used) < len(cases):
        notes.append(f"The set was chosen on a sample of {len(used):,} of the {len(cases):,} patients.")
    if len(used.varying) > CANDIDATES:
        notes.append(f"Only the {CANDIDATES} strongest findings were candidates for the set.")
    if sum(len(step.added) for step in steps) == MOST_FINDINGS:
        notes.append(f"The set was stopped at {MOST_FINDINGS} findings.")
    return tuple(notes)
