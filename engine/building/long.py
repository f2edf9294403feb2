"""From a row for each patient to a row for each visit."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.building.carrying import renamed_column, with_design_of, with_new_columns, without_lost_parts
from engine.building.keys import key_words
from engine.building.result import BuildResult
from engine.building.stacking import concatenated, have_no_common_unit, reads_alike, stacked
from engine.building.visit_names import Measured
from engine.errors import LacunaError
from engine.project.update.translation import FileEvidence
from engine.table import Column, Role, Scale, Spec, State, Table
from engine.table.build import coded_column
from engine.table.edits import change_design, state_design, state_roles
from engine.table.fill_reasons import gives_reason
from engine.table.limits import check_size
from engine.table.parsing import key_of, tidy
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_AS_READ = FileEvidence(decimal=True, date_order=True)  # each column of one table keeps its own reading


def to_visits(table: Table, repeated: Mapping[int, Measured], keeps_empty: bool = False) -> BuildResult:
    """`repeated` gives, by column id, what was measured when. The other columns are repeated at each visit."""
    measurements, visits = _arranged(table, repeated)
    check_size(len(table) * len(visits), len(table.columns) - len(repeated) + len(measurements) + 2)
    patient, patients = table.find(table.design.patient), table.patients()
    if patient and len(again := np.flatnonzero(np.bincount(patients)[patients] > 1)):
        raise LacunaError(f"There are several rows for {key_words([patient], again[0])}, so rows are visits already.")
    took_place = np.full((len(table), len(visits)), keeps_empty)
    for columns in measurements.values():
        for visit, column in columns.items():
            took_place[:, visits.index(visit)] |= _is_written(column)
    took_place[:, 0] |= ~took_place.any(axis=1)  # no patient is lost
    rows, slots = np.nonzero(took_place)
    fixed = tuple(column for column in table.columns if column.id not in repeated)
    long, remarks = without_lost_parts(replace(table, columns=fixed).take(rows)), list[str]()
    stacks = [_stack(name, columns, visits, rows, slots, remarks) for name, columns in measurements.items()]
    leading = [] if patient else [_patient_numbers(rows, len(table))]
    long, ids = with_new_columns(long, [*leading, _visit_column(visits, slots), *stacks], table)
    long = with_design_of(long, table.design, ids, [column.id for column in fixed])
    patient_id = patient.id if patient else ids[leading[0].id]
    front = [long.column(patient_id), long.column(ids[-1])]
    long = replace(long, columns=(*front, *(column for column in long.columns if column not in front)))
    dates = [ids[stack.id] for stack in stacks if stack.is_date and not stack.gap_count]
    long = state_design(long, patient=patient_id, time=dates[0] if len(dates) == 1 else ids[-1])
    long = state_roles(long, [ids[-1]] * (len(dates) == 1), Role.IGNORED)  # the date tells the visit
    long = change_design(long, stated=tuple(part for part in long.design.stated if part != "fixed"))
    long = with_step(table, long, StepKind.LONG, repeated, repeated=dict(repeated), keeps_empty=keeps_empty)
    if dropped := took_place.size - len(rows):
        remarks.append(f"{counted(dropped, 'visit')} at which nothing was recorded get no row.")
    if lacking := [f"“{name}”" for name, columns in measurements.items() if len(columns) < len(visits)]:
        remarks.append(f"Not measured at every visit, and a gap at the others: {listed(lacking)}.")
    if computed := [f"“{column.name}”" for column in map(table.column, repeated) if column.spec.formula]:
        remarks.append(f"The values stay, but not the formula, of {listed(computed)}.")
    return BuildResult(
        long,
        f"{counted(len(table), 'patient')} become {counted(len(long), 'row')}, one for each visit, with "
        f"{counted(len(measurements), 'measurement')} at up to {counted(len(visits), 'visit')}.",
        tuple(remarks),
        focus=tuple(dict.fromkeys([patient_id, *ids.values()])),
    )


def _is_written(column: Column) -> np.ndarray:
    """A reason for a gap, such as "refused", counts; NA does not."""
    says_nothing = np.zeros(len(column.texts), bool)
    says_nothing[column.codes[column.gaps]] = True
    says_nothing[says_nothing] = [not gives_reason(text, column.spec) for text in column.texts.strings[says_nothing]]
    return (column.states != State.NOT_APPLICABLE.value) & ~(column.gaps & says_nothing[column.codes])


def _arranged(table: Table, repeated: Mapping[int, Measured]) -> tuple[dict[str, dict[str, Column]], list[str]]:
    """Each measurement's columns by visit, and the visits: by their numbers if those are alike, else as they stand."""
    measurements: dict[str, dict[str, Column]] = {}
    names, spellings = dict[str, str](), dict[str, str]()
    for column in (column for column in table.columns if column.id in repeated):
        name, visit = map(tidy, repeated[column.id])
        if not name or not visit:
            raise LacunaError(f"Give “{column.name}” both a measurement and a visit, or neither.")
        name, visit = names.setdefault(key_of(name), name), spellings.setdefault(key_of(visit), visit)
        if (twin := measurements.setdefault(name, {}).setdefault(visit, column)) is not column:
            raise LacunaError(f"“{twin.name}” and “{column.name}” cannot both be “{name}” at visit “{visit}”.")
    if len(visits := list(spellings.values())) < 2:
        raise LacunaError("Say which columns hold one measurement at different visits, as Hb_1 and Hb_2 do.")
    numbers = {visit: float(found[0]) for visit in visits if (found := _NUMBER.search(visit))}
    if len(numbers) == len(visits) and len({_NUMBER.sub("", key_of(visit)) for visit in visits}) == 1:
        visits.sort(key=numbers.__getitem__)
    return measurements, visits


def _stack(
    name: str, columns: Mapping[str, Column], visits: list[str], rows: np.ndarray, slots: np.ndarray, remarks: list[str]
) -> Column:
    """In the terms of the first visit with values. Late visits may have too few to have been guessed well."""
    present = sorted(columns, key=lambda visit: (not columns[visit].known.any(), visits.index(visit)))
    first, *others = (columns[visit] for visit in present)
    whole = renamed_column(first, name)
    if first.spec.guessed and not first.is_number and (number := next((c for c in others if c.is_number), None)):
        whole = whole.with_spec(replace(whole.spec, scale=number.spec.scale))
    for column in others:
        if have_no_common_unit(first, column):
            raise LacunaError(f"Lacuna knows no factor between the units of “{first.name}” and “{column.name}”.")
        if reads_alike(whole.spec, column.spec):
            whole = concatenated(whole, column)
        else:
            both = stacked(whole, column, _AS_READ, "your table")
            whole = both.column
            remarks += both.notes
    starts = np.array([present.index(visit) * len(first) if visit in columns else -1 for visit in visits])[slots]
    return whole.take(np.where(starts < 0, -1, starts + rows))


def _visit_column(visits: list[str], slots: np.ndarray) -> Column:
    are_numbers = all(map(_NUMBER.fullmatch, visits))
    scale, levels = (Scale.INTERVAL, ()) if are_numbers else (Scale.ORDINAL, tuple(visits))
    spec = Spec("Visit", scale, levels=levels, guessed=False, role_stated=True)
    return replace(coded_column(spec.name, ["", *visits], slots + 1, spec), id=-1)


def _patient_numbers(rows: np.ndarray, count: int) -> Column:
    spec = Spec("Patient", role=Role.IDENTIFIER, guessed=False, role_stated=True)
    return replace(coded_column(spec.name, ["", *map(str, range(1, count + 1))], rows + 1, spec), id=-2)
