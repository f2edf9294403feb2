"""New patients' texts as values that the past cases can speak of. Whatever is not used is named."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from engine.clinical.findings.dictionary import conversion, finding_of, unit_named
from engine.clinical.units.spelling import Conversion
from engine.diagnosis.cases import CaseSummary
from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from engine.table import Column, Mark, Scale, State, Table
from engine.table.build import column_of
from engine.table.edits import insert_rows, set_cells
from engine.table.formula import texts_from
from engine.table.levels import natural_order
from engine.table.parsing import key_of, tidy
from engine.table.spec import Form
from engine.words import listed

_MANY_VALUES = 8
_TAIL_STEPS = 3
_NARROW = 10  # where the largest value is under this many times the smallest, half the smallest is already far


@dataclass(frozen=True)
class Query:
    """A doubt about an answer. While it stands, no probability is shown."""

    text: str  # what is doubted, and how the answer counts meanwhile
    can_confirm: bool = False  # it may be true, and the user can say so
    is_used: bool = False  # or else it counts as unknown


@dataclass(frozen=True, eq=False)
class Patient:
    values: np.ndarray  # one for each of the past cases' findings
    queries: Mapping[int, Query]  # by finding
    confirmed: frozenset[int]  # the findings whose queried value the user stands by


@dataclass(frozen=True, eq=False)
class NewPatients:
    values: np.ndarray
    warnings: np.ndarray  # a text for each patient
    notes: list[str]  # about the whole file


def plausible_range(cases: CaseSummary, finding: int) -> tuple[float, float]:
    """The table's range and as much again on each side, within the column's limits."""
    spec, (least, most) = cases.findings[finding].spec, cases.seen[finding][[0, -1]].tolist()
    if cases.fewest > 1 and len(seen := cases.seen[finding]) > _MANY_VALUES:
        # An aid lacks the true extremes. In an exponential tail they lie about so many steps beyond the fifth.
        most += _TAIL_STEPS * (most - seen[-2])
        least = least * (least / seen[1]) ** _TAIL_STEPS if least >= 0 else least - _TAIL_STEPS * (seen[1] - least)
    low, high = least - (most - least), most + (most - least)
    if least >= 0:
        low = max(low, least / 2 if most < _NARROW * least else 0)
    return max(low, -np.inf if spec.low is None else spec.low), min(high, np.inf if spec.high is None else spec.high)


def spell_answer(column: Column, value: float) -> str:
    if np.isnan(value):
        return ""
    return column.spec.notation.spell(value) if column.is_number else spell_grade(column.levels, value)


def spell_grade(levels: Sequence[str], position: float) -> str:
    """Also one that lies between the levels or beyond them."""
    if position < 0:
        return f"below {levels[0]}"
    return f"above {levels[int(position)]}" if position % 1 else levels[int(position)]


def span(cases: CaseSummary, finding: int) -> str:
    return " to ".join(map(cases.findings[finding].spell_one, cases.seen[finding][[0, -1]].tolist()))


def _values_of(past: Column, given: Column) -> tuple[np.ndarray, np.ndarray]:
    """Each distinct text of `given` as a value of the past column, and whether it is no gap and yet has none."""
    strings = given.texts.strings
    notation = replace(given.spec.notation, suffix=given.spec.notation.suffix or past.spec.notation.suffix)
    form = past.spec.notation.form  # which a few new cells cannot show
    form = Form.FLAGGED if form is Form.PLAIN and notation.form is Form.FLAGGED else form
    notation = replace(notation, form=form, words=(*past.spec.notation.words, *notation.words))
    gap_codes = (*past.spec.gap_codes, *given.spec.gap_codes)
    texts = column_of(past.name, strings, replace(past.spec, notation=notation, gap_codes=gap_codes, queried=()))
    if past.is_number:
        return texts.values.copy(), np.isin(texts.states, (State.UNREADABLE, State.QUERIED))
    values = past.encode(strings)
    for code in np.flatnonzero(np.isnan(values) & ~texts.gaps) if past.spec.scale == Scale.ORDINAL else ():
        values[code] = _place_among(past, tidy(strings[code]))
    return values, np.isnan(values) & ~texts.gaps


def _place_among(past: Column, grade: str) -> float:
    """Halfway between the positions of the levels that a new grade lies between; NaN if their order is not evident."""
    order = natural_order([*past.levels, grade], past.spec.notation) or []
    for levels in (order, order[::-1]):
        if tuple(level for level in levels if level != grade) == past.levels:
            return levels.index(grade) - 0.5
    return np.nan


def _read(
    cases: CaseSummary, finding: int, given: Column, change: Conversion | None = None
) -> tuple[np.ndarray, dict[int, Query]]:
    """The value of each distinct text of `given`, and the queries by text."""
    past, seen = cases.findings[finding], cases.seen[finding]
    values, unreadable = _values_of(past, given)
    if past.spec.scale == Scale.NOMINAL:
        unreadable |= ~np.isin(values, seen) & ~np.isnan(values)
        values[unreadable] = np.nan
    low, high = plausible_range(cases, finding) if past.is_number else seen[[0, -1]]
    nobody = "No past case has" if cases.fewest == 1 else "Fewer than five past patients have"
    queries, gap_code = {}, np.isin(values, past.spec.queried) & past.is_number
    values = change(values) if change else values
    for code in np.flatnonzero(unreadable | gap_code | (values < low) | (values > high)).tolist():
        text, extreme = tidy(given.texts.strings[code]), past.spell_one(seen[0 if values[code] < low else -1])
        if unreadable[code] and past.is_number:
            queries[code] = Query(f"“{text}” is not a number, so it counts as unknown.")
        elif unreadable[code]:
            queries[code] = Query(f"{nobody} “{text}”, so it counts as unknown.")
        elif gap_code[code]:
            queries[code] = Query(f"{text} may be a code for a gap, so it counts as unknown.", True)
        else:
            text += f", which makes {past.spell_one(values[code])}," if change and not change.changes_nothing else ""
            doubt = f"{text} is beyond the past cases' {span(cases, finding)}, and counts as {extreme}."
            queries[code] = Query(f"{doubt} Is it a slip, or in another unit?" if past.is_number else doubt, True, True)
    return values, queries


def _work_out(cases: CaseSummary, values: np.ndarray) -> None:
    """Sets the computed findings in `values` (findings × patients) wherever their sources are known."""

    def stand_in(finding: int) -> Column:
        past, (distinct, inverse) = cases.findings[finding], np.unique(values[finding], return_inverse=True)
        texts = np.array([spell_answer(past, value) for value in distinct.tolist()], object)
        return column_of(past.name, texts[inverse], past.spec)

    for finding, sources in cases.computed.items():
        past = cases.findings[finding]
        result = column_of(past.name, texts_from(past, list(map(stand_in, sources))), past.spec)
        worked_out = _read(cases, finding, result)[0][result.codes]
        values[finding] = np.where(np.isnan(worked_out), values[finding], worked_out)


_READ: WeakKeyDictionary[CaseSummary, dict[tuple[int, str], tuple[float, Query | None]]] = WeakKeyDictionary()


def _read_one(cases: CaseSummary, finding: int, text: str) -> tuple[float, Query | None]:
    """Remembered, since each new answer has all the earlier ones read again."""
    remembered = _READ.setdefault(cases, {})
    if (finding, text) not in remembered:
        given = column_of(cases.findings[finding].name, [text], cases.findings[finding].spec)
        values, queries = _read(cases, finding, given)
        remembered[finding, text] = values[given.codes[0]], queries.get(given.codes[0])
    return remembered[finding, text]


def read_answers(cases: CaseSummary, answers: Mapping[int, str], confirmed: Collection[int] = ()) -> Patient:
    """One patient from texts by column id; `confirmed` are the columns whose far value the user stands by."""
    values, queries = np.full(len(cases.findings), np.nan), {}
    for finding, column in enumerate(cases.findings):
        if finding not in cases.computed and (text := answers.get(column.id)):
            value, query = _read_one(cases, finding, text)
            if query and not (query.can_confirm and column.id in confirmed):
                queries[finding] = query
            if finding not in queries or queries[finding].is_used:
                values[finding] = value
    _work_out(cases, values[:, None])
    return Patient(values, queries, frozenset(at for at, column in enumerate(cases.findings) if column.id in confirmed))


def answers_in_row(table: Table, row: int) -> dict[int, str]:
    """A row's observed findings; an accepted fill is no answer."""
    unknown = (State.GAP, State.NOT_APPLICABLE, State.FILLED, State.STALE)
    return {column.id: column.text(row).strip() for column in table.findings if column.state(row) not in unknown}


def read_patients(cases: CaseSummary, new: Table, progress: Progress = SILENT) -> NewPatients:
    """A table of new patients, whose columns are matched to the findings by name."""
    values, warnings = np.full((len(cases.findings), len(new)), np.nan), np.full(len(new), "", object)
    matches = _matching_findings(cases, new)
    if not any(match is not None for match in matches):
        names = listed([column.name for column in cases.findings])
        raise LacunaError(f"No column of the new patients is named like a finding of the past cases ({names}).")
    notes = []
    for finding, (past, given) in enumerate(zip(cases.findings, matches, strict=True)):
        progress.report(finding / len(matches), "Reading the new patients")
        if given is None:
            continue
        usual, unit = (column.spec.unit or unit_named(column.name) for column in (past, given))
        change = conversion(unit, usual, finding_of(past)) if usual and unit else Conversion()
        if change is None or not (change.changes_nothing or past.is_number):
            notes.append(f"{past.name} is in {unit}, not {usual}, so it counts as unknown.")
            continue
        if not change.changes_nothing:
            notes.append(f"{given.name} was converted from {unit} to {usual}.")
        read, queries = _read(cases, finding, given, change)
        said = np.full(len(read), "", object)
        for code, query in queries.items():
            read[code], said[code] = read[code] if query.is_used else np.nan, f"{past.name}: {query.text} "
        observed = given.marks == Mark.NONE.value
        values[finding, observed] = read[given.codes[observed]]
        rows = np.flatnonzero(observed & np.isin(given.codes, list(queries)))
        warnings[rows] += said[given.codes[rows]]
    everybody = "Every past case" if cases.fewest == 1 else "Nearly every past case"
    for past, value in cases.constant:
        if (given := matching_column(new, past.name)) is not None:
            read, unreadable = _values_of(past, given)
            differs = (unreadable | (np.abs(read - value) > 0))[given.codes] & (given.marks == Mark.NONE.value)
            warnings[differs] += f"{past.name}: {everybody} has “{past.spell_one(value)}”, unlike this patient. "
    _work_out(cases, values)
    absent = [finding for finding, match in enumerate(matches) if match is None and finding not in cases.computed]
    if missing := [cases.findings[finding].name for finding in absent]:
        notes.append(f"Not among the new patients' columns, so unknown: {listed(missing, 8)}.")
    return NewPatients(values.T, warnings, notes)


def matching_column(new: Table, name: str) -> Column | None:
    if exact := next((other for other in new.columns if other.spec.name == name), None):
        return exact
    key = _name_key(name)
    alike = [other for other in new.columns if _name_key(other.name) == key]
    return alike[0] if len(alike) == 1 else None


def _matching_findings(cases: CaseSummary, new: Table) -> list[Column | None]:
    """By name, and else by the name without its unit where that leaves one column on each side."""
    matches = [matching_column(new, column.name) for column in cases.findings]
    stems, spare = [_stem(column.name) for column in cases.findings], [c for c in new.columns if c not in matches]
    for finding, stem in enumerate(stems):
        if matches[finding] is None and stems.count(stem) == 1:
            alike = [other for other in spare if _stem(other.name) == stem]
            has_units = all(c.spec.unit or unit_named(c.name) for c in (cases.findings[finding], *alike))
            matches[finding] = alike[0] if len(alike) == 1 and has_units else None
    return matches


def _stem(name: str) -> str:
    unit = unit_named(name)
    return _name_key((name.rpartition(unit)[0] or name).rstrip(" ([,_") if unit else name)


@lru_cache(maxsize=8192)  # each name is compared with all of the other table's
def _name_key(name: str) -> str:
    return key_of(name.replace("_", " "))


def add_patient(table: Table, answers: Mapping[int, str]) -> Table:
    """A new last row with these texts by column id. The diagnosis stays a gap unless it is among them."""
    table = insert_rows(table, len(table))
    for column in table.columns:
        if (text := answers.get(column.id)) and not column.spec.formula:
            table = set_cells(table, column.id, [len(table) - 1], [text])
    return table
