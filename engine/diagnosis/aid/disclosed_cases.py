"""The part of the past cases that an aid may learn from, and what it may say of them."""

import re
from dataclasses import replace

import numpy as np

from engine.arrays import looked_up
from engine.clinical.disclosure import Disclosure
from engine.clinical.disclosure.columns import OTHER
from engine.clinical.disclosure.wording import Wording, wording_of
from engine.diagnosis.aid.aid import FEWEST
from engine.diagnosis.aid.coarsening import coarsened, without_rare
from engine.diagnosis.aid.columns import BareColumn
from engine.diagnosis.cases import CaseSummary, PastCases, computed_among
from engine.diagnosis.training import distinct_values
from engine.errors import LacunaError
from engine.modelling import Dataset, Variable
from engine.progress import Progress
from engine.table import Column, Spec
from engine.words import listed

_RARE_COUNT = 3  # stands for any number of patients from 1 to 4
# Only these fields of a spec leave; one that is added later stays behind until it is listed.
_SPEC_FIELDS = ("name", "scale", "role", "unit", "low", "high", "gap_codes", "notation", "label", "source", "sexes")


def disclosed_cases(
    cases: PastCases, disclosure: Disclosure, progress: Progress
) -> tuple[CaseSummary, Dataset, Dataset]:
    """The summary, the coarsened cases, and the same cases with their exact numbers."""
    diagnosis, labels = _diagnoses(cases, disclosure)
    data = replace(cases.data, labels=labels, target=Variable.of(diagnosis))
    too_rare = replace(data, patients=data.groups).patient_counts < FEWEST
    if too_rare.all():
        raise LacunaError("An aid needs a diagnosis that at least five patients have.")
    counts, data = np.where(too_rare, _RARE_COUNT, data.counts), data.take(~too_rare[labels])
    sources = [column for column in (*cases.findings, *dict(cases.constant)) if disclosure.leaves(column.id)]
    read = [_finding(column, disclosure, data.rows) for column in sources]
    columns, values = [column for column, _ in read], np.array([each for _, each in read]).reshape(-1, len(data)).T
    exact = without_rare(replace(data, variables=tuple(map(Variable.of, columns)), values=values), progress)
    data = coarsened(exact, progress)
    if not (varying := data.varying):
        raise LacunaError(
            "No finding is left for an aid: one that is included must differ between two sets of five patients."
        )
    distinct = distinct_values(data)
    for at in (at for at in varying if columns[at].is_number):
        typical = np.nanquantile(data.values[:, at], 0.5, method="lower")
        columns[at] = BareColumn.like(columns[at], columns[at].spec, float(typical)).column()
    computed = computed_among([sources[at] for at in varying], cases.table)
    computed = {
        at: own for at, own in computed.items() if _formula_leaves([varying[n] for n in (at, *own)], sources, columns)
    }
    for at in (varying[finding] for finding in computed):
        columns[at] = columns[at].with_spec(replace(columns[at].spec, formula=sources[at].spec.formula))
    findings = tuple(columns[at] for at in varying)
    summary = CaseSummary(
        diagnosis=diagnosis,
        findings=findings,
        names=diagnosis.levels,
        counts=counts,
        too_rare=too_rare,
        seen=[_seen(columns[at], distinct[at]) for at in varying],
        computed=computed,
        constant=tuple((columns[at], float(own[0])) for at, own in enumerate(distinct) if len(own) == 1),
        identifier="",
        fewest=FEWEST,
    )
    return summary, data.select(varying), exact.select(varying)


def _diagnoses(cases: PastCases, disclosure: Disclosure) -> tuple[Column, np.ndarray]:
    """A rare diagnosis keeps a name of plain words, since it must stay in every differential; others are pooled."""
    column = cases.diagnosis
    if held := [f"“{word}”" for word in disclosure.held(column.id)]:
        raise LacunaError(
            f"An aid must name its diagnoses, but Lacuna cannot tell {listed(held, 40)} from the names of people. "
            "Tick each that names nobody (or state the column with --diagnosis), or correct it in the table."
        )
    names = [
        name if disclosure.shows(column.id, name) or wording_of(name, disclosure.names) == Wording.PLAIN else OTHER
        for name in cases.names
    ]
    levels = tuple(dict.fromkeys(names))
    if not disclosure.leaves(column.id) or len(levels) < 2:
        raise LacunaError(
            f"An aid must name its diagnoses, but those in “{column.name}” are left out, or could identify a patient. "
            "If they are harmless, include the column as recorded (--keep)."
        )
    spec = Spec(disclosure.name(column), role=column.spec.role, levels=levels, guessed=False, role_stated=True)
    return BareColumn(column.id, spec).column(), np.array(list(map(levels.index, names)))[cases.data.labels]


def _finding(source: Column, disclosure: Disclosure, rows: np.ndarray) -> tuple[Column, np.ndarray]:
    """The column without its cells, and their values in its terms."""
    leaving = disclosure.table.column(source.id)
    spec = Spec(**{name: getattr(leaving.spec, name) for name in _SPEC_FIELDS}, guessed=False, role_stated=True)
    if source.is_number and leaving.is_number:
        return BareColumn.like(leaving, spec).column(), leaving.values_at(rows)
    shown = tuple(level for level in source.levels if disclosure.shows(source.id, level))
    places = {level: place for place, level in enumerate(shown)}
    values = source.values_at(rows) if shown else np.full(len(rows), np.nan)
    column = BareColumn(source.id, replace(spec, scale=source.spec.scale, levels=shown)).column()
    return column, looked_up([places.get(level, np.nan) for level in source.levels], values)


def _formula_leaves(places: list[int], sources: list[Column], columns: list[Column]) -> bool:
    """One that holds a text or a long number does not; its column is then entered like any other."""
    formula = re.sub(r"`[^`]*`", "", sources[places[0]].spec.formula)
    is_harmless = not re.search(r"""["'#]|(?<![\d.])\d{5}""", formula)
    return is_harmless and all(sources[at].name == columns[at].name for at in places)


def _seen(column: Column, distinct: np.ndarray) -> np.ndarray:
    """Every grade that is listed can be entered, and a rare one counts as its neighbour."""
    is_graded = not column.is_number and not Variable.of(column).is_nominal
    return np.arange(len(column.levels), dtype=float) if is_graded else distinct
