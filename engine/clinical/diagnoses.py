"""Doubts about the diagnosis: a finding that gives it away, a label spelled twice, two labels in one cell.

The finders are functions of a table, and skip what the user has stated as a role or listed as levels.
"""

import re
import unicodedata
from collections.abc import Set
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from engine.clinical.design.outcomes import signs
from engine.progress import SILENT, Progress
from engine.table import Column, Scale, Table
from engine.table.edits import set_cells
from engine.table.steps import StepKind, with_step

# A copy of the diagnosis with one slip in twenty must reach this in a small table too.
_AGREEMENT_OF_LEVELS = 0.92
# Honest measurements come close to that, such as haemoglobin in kidney disease, and by luck closer among
# few patients: up to this many, what is asked of a measurement falls from 100% to 95%.
_AGREEMENT_OF_NUMBERS, _FEW_PATIENTS = 0.95, 200
_FEWEST_PATIENTS, _FEWEST_OF_A_DIAGNOSIS, _MOST_PATIENTS = 20, 5, 4000
_MOST_BINS, _MOST_LABELS = 64, 300
# A sign belongs to its word: ER+ is not ER-, but type-2 is type 2.
_WORD = re.compile(r"(?:[<>≤≥]|(?<!\w)-(?=\d))?(?:\d+(?:[.,]\d+)*|[^\W\d_]+)(?:\++|-(?!\w))?")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
_AND = r"[;&|]|\+(?=\s*[^\W\d])|\s(?:and|plus)\s"
_PERHAPS_AND = r"[,/]|\s(?:with|or)\s"


@dataclass(frozen=True)
class Giveaway:
    """A finding that alone tells nearly every diagnosis, as a code or a treatment written afterwards would."""

    column: Column
    agreement: float
    row: int  # an example


@dataclass(frozen=True)
class SpellingVariant:
    label: str
    usual: str  # the commoner label that it resembles


def find_giveaways(table: Table, progress: Progress = SILENT) -> list[Giveaway]:
    """Predict the diagnosis from each measured finding alone, on one row of each patient and diagnosis."""
    if (diagnosis := table.diagnosis) is None or not 1 < len(diagnosis.levels) <= _MOST_LABELS:
        return []
    labels, rows = diagnosis.values, np.flatnonzero(diagnosis.known)
    rows = rows[np.unique(table.patients()[rows] * _MOST_LABELS + labels[rows], return_index=True)[1]]
    rows, found = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_PATIENTS]), []
    for column in signs(table):
        progress.check()
        known = rows[~np.isnan(column.values_at(rows))]
        if column.spec.formula or column.spec.role_stated or len(known) < _FEWEST_PATIENTS:
            continue
        bins, is_measured = _binned(column, column.values_at(known), labels[known].astype(int))
        agreement, example = _agreement(bins, labels[known].astype(int), is_measured)
        of_numbers = np.interp(len(known), [0, _FEW_PATIENTS], [1, _AGREEMENT_OF_NUMBERS])
        if agreement >= (of_numbers if is_measured else _AGREEMENT_OF_LEVELS):
            found.append(Giveaway(column, agreement, int(known[example])))
    return found


def find_spelling_variants(table: Table) -> list[SpellingVariant]:
    """Each label that differs from a commoner one only in punctuation, word order, abbreviation or one letter."""
    return spelling_variants(table.diagnosis, _listed(table.diagnosis)) if table.diagnosis else []


def spelling_variants(column: Column, distinct: Set[str] = frozenset()) -> list[SpellingVariant]:
    """Of any column's levels. Those in `distinct` are known to differ from each other."""
    counts, found = label_counts(column), dict[str, SpellingVariant]()
    words = {label: _words(label) for label in counts}
    for usual, label in combinations(counts, 2):
        if label in found or usual in found or not any(map(str.isalpha, label)):
            continue
        is_rare = counts[label] <= max(2, counts[usual] / 5)
        if _are_alike(words[usual], words[label], is_rare) and not {label, usual} <= distinct:
            found[label] = SpellingVariant(label, usual)
    return list(found.values())


def find_combined_labels(table: Table) -> dict[str, str]:
    """The first diagnosis named in each label that has another label as a part.

    A comma or slash may only qualify, so there all parts must be labels.
    """
    if (diagnosis := table.diagnosis) is None:
        return {}
    labels = list(label_counts(diagnosis))
    by_words, first_named = {_words(label): label for label in reversed(labels)}, {}
    for label in labels:
        parts = [part.strip() for part in re.split(f"{_AND}|{_PERHAPS_AND}", label, flags=re.I) if _words(part)]
        known = [_words(part) in by_words for part in parts]
        is_combined = len(parts) > 1 and (any if re.search(_AND, label, re.I) else all)(known)
        if is_combined and label not in _listed(diagnosis):
            first_named[label] = by_words.get(_words(parts[0]), parts[0])
    return first_named


def relabel(table: Table, column_id: int, new_labels: dict[str, str]) -> Table:
    """The edit that rewrites each of these labels as another."""
    before, column = table, table.column(column_id)
    for label, new in new_labels.items():
        table = set_cells(table, column_id, rows_labelled(column, [label]), [new])
    is_recoded = table is not before and all(new_labels.values())
    return with_step(before, table, StepKind.RECODE, [column_id], names=new_labels) if is_recoded else table


def rows_labelled(column: Column, labels: list[str]) -> np.ndarray:
    return np.flatnonzero(np.isin(column.values, column.encode(labels)))


def label_counts(diagnosis: Column) -> dict[str, int]:
    """The rows of each label in use, the commonest first."""
    counts = np.bincount(diagnosis.values[diagnosis.known].astype(int))
    order = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_LABELS)]
    return {diagnosis.levels[level]: int(counts[level]) for level in order}


def _listed(diagnosis: Column) -> set[str]:
    return set(diagnosis.levels[: len(diagnosis.spec.levels)])


def _binned(column: Column, values: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, bool]:
    """Each value's level or quantile bin, and whether they are measurements: a code has few values."""
    distinct, bins = np.unique(values, return_inverse=True)
    if column.spec.scale == Scale.NOMINAL or len(distinct) <= len(np.unique(labels)) + 2:
        return bins, False
    edges = np.quantile(values, np.linspace(0, 1, min(_MOST_BINS, len(values) // 8) + 1))
    # An edge where a diagnosis ends keeps a clean threshold from being blurred by the bins.
    ends = np.full(labels.max() + 1, -np.inf)
    np.maximum.at(ends, labels, values)
    return np.searchsorted(np.union1d(edges, ends), values), True


def _agreement(bins: np.ndarray, labels: np.ndarray, is_measured: bool) -> tuple[float, int]:
    """Leave-one-out accuracy of naming each bin's diagnosis, and a case that shows it. Shapes: (cases,).

    Plain accuracy counts only if it removes most errors of naming the commonest diagnosis. A code for a rare
    diagnosis cannot, so for codes the mean share found of each diagnosis counts too.
    """
    sizes = np.bincount(labels)
    counts = np.zeros((bins.max() + 1, len(sizes)))
    np.add.at(counts, (bins, labels), 1)

    def right(weights: np.ndarray) -> np.ndarray:
        named = (counts * weights).argmax(axis=1)
        second = np.sort(counts * weights, axis=1)[:, -2]
        return (named[bins] == labels) & ((counts[bins, labels] - 1) * weights[labels] > second[bins])

    if (others := len(labels) - sizes.max()) < _FEWEST_OF_A_DIAGNOSIS:
        return 0.0, 0
    plain, common = right(np.ones(len(sizes))), sizes >= _FEWEST_OF_A_DIAGNOSIS
    balanced = right(common / np.maximum(sizes, 1))
    example = int(np.argmax((plain | balanced) * (counts[bins, labels] * (sizes[labels] < sizes.max()) + 1)))
    if np.count_nonzero(~plain) <= others / 4:
        return float(plain.mean()), example
    if is_measured or np.count_nonzero(common) < 2:
        return 0.0, 0
    return float(np.mean(np.bincount(labels, balanced)[common] / sizes[common])), example


def _words(label: str) -> tuple[str, ...]:
    """Without case, accents, punctuation, British digraphs and Roman numerals."""
    plain = re.sub(r"[\u0300-\u036f]|['’]s\b", "", unicodedata.normalize("NFKD", label.casefold()))
    return tuple(_ROMAN.get(word) or re.sub(r"[ao](?=e\w\w)", "", word) for word in _WORD.findall(plain))


def _are_alike(usual: tuple[str, ...], other: tuple[str, ...], is_rare: bool) -> bool:
    if "".join(usual) == "".join(other) or sorted(usual) == sorted(other):
        return True
    short, long = sorted((usual, other), key=len)
    if len(short) == 1 < len(long) and short[0] == "".join(word[0] for word in long):
        return True
    differing = [pair for pair in zip(usual, other, strict=False) if pair[0] != pair[1]]
    return len(usual) == len(other) and len(differing) == 1 and _is_typo(*differing[0], is_rare)


def _is_typo(usual: str, other: str, is_rare: bool) -> bool:
    """One letter added, dropped or swapped; or replaced, if rarely, since dysphagia is not dysphasia.

    The first letter must agree, or STEMI would be NSTEMI and typical atypical.
    """
    same = sum(usual[:end] == other[:end] for end in range(1, len(usual) + 1))
    if not same or len(usual) < 5 or not (usual + other).isalpha() or {usual[:5], other[:5]} == {"micro", "macro"}:
        return False
    a, b = usual[same:], other[same:]
    return a[1:] == b or a == b[1:] or a[1::-1] + a[2:] == b or (is_rare and a[1:] == b[1:])
