"""Adding another table's rows below, column by column, in this table's notation and units."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from engine.building.carrying import renamed_column, with_fills_outdated, with_new_columns
from engine.building.comments import with_comments_of
from engine.building.keys import KeyPair, counterpart, is_recorded, shared_keys
from engine.building.result import BuildResult, RowList, row_lists
from engine.building.stacking import have_no_common_unit, stacked
from engine.clinical.design.edits import OUTCOMES_CONFIRMED, are_outcomes_confirmed
from engine.clinical.findings.dictionary import finding_of
from engine.errors import LacunaError
from engine.project.update.translation import FileEvidence
from engine.table import Column, Spec, State, Table
from engine.table.build import coded_column
from engine.table.edits import change_settings
from engine.table.limits import check_size
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

Targets = Mapping[int, int | None]  # by the id of the other table's column: ours, or None for a new one


def usual_targets(table: Table, other: Table) -> dict[int, int | None]:
    """By name, then by the finding that both name, as Hb and Haemoglobin do. Doubtful pairs stay apart."""
    return _pairs(table, other, "")[0]


def overridden(usual: Targets, chosen: Targets) -> dict[int, int | None]:
    """A column whose usual target the user gave to another becomes a new one."""
    return {key: None if target in chosen.values() else target for key, target in usual.items()} | dict(chosen)


def _pairs(table: Table, other: Table, name: str) -> tuple[dict[int, int | None], dict[int, str]]:
    """The targets, and the doubt about each column that has none for that reason."""
    targets: dict[int, int | None] = dict.fromkeys(column.id for column in other.columns)
    evidence, doubts = FileEvidence.by(other), {}
    for find in (_same_name, counterpart, _same_finding):
        for theirs in (column for column in other.columns if targets[column.id] is None and column.id not in doubts):
            if (ours := find(theirs, table)) and ours.id not in targets.values():
                if doubt := stacked(ours, theirs, evidence, f"“{name}”").doubt:
                    doubts[theirs.id] = doubt
                else:
                    targets[theirs.id] = ours.id
    if (ours := table.identifier) and (twin := other.identifier) and ours.id not in targets.values():
        targets[twin.id] = ours.id if targets[twin.id] is None else targets[twin.id]
    return targets, doubts


def _same_name(column: Column, table: Table) -> Column | None:
    return next((one for one in table.columns if one.name == column.name), None)


def _same_finding(column: Column, table: Table) -> Column | None:
    """Not where a number in a name may stand for a visit."""
    finding = finding_of(column)
    alike = [one for one in table.columns if finding and finding_of(one) is finding]
    has_number = any(one.name.split("(")[0].strip()[-1:].isdigit() for one in (column, *alike))
    return alike[0] if len(alike) == 1 and not has_number else None


def append(table: Table, other: Table, name: str, chosen: Targets | None = None, own_name: str = "") -> BuildResult:
    """`chosen` overrides the usual targets. With `own_name`, a new column says from which table each row came."""
    other = other.take(np.flatnonzero(~other.empty_rows())) if other.empty_rows().any() else other
    if not len(other):
        raise LacunaError(f"“{name}” has no rows.")
    check_size(len(table) + len(other), len(table.columns))
    usual, doubts = _pairs(table, other, name)
    chosen = chosen or {}
    targets = overridden(usual, chosen)
    sources = _sources(table, other, targets)
    if table.columns and not sources:
        raise LacunaError(f"“{name}” shares no column with your table; say where each of its columns goes.")
    remarks = [
        f"{doubt} The two stay apart unless you pair them." for key, doubt in doubts.items() if key not in chosen
    ]
    longer, evidence = table.take(np.append(np.arange(len(table)), np.full(len(other), -1))), FileEvidence.by(other)
    for column_id, theirs in sources.items():
        ours = table.column(column_id)
        if have_no_common_unit(ours, theirs):
            raise LacunaError(f"Lacuna knows no factor between the units of “{ours.name}” and “{theirs.name}”.")
        both = stacked(ours, theirs, evidence, f"“{name}”")
        remarks += filter(None, [*both.notes, both.doubt, _about_unreadable(both.column, theirs)])
        longer = longer.with_columns(both.column)
    below = np.append(np.full(len(table), -1), np.arange(len(other)))
    new = [column.take(below) for column in other.columns if targets[column.id] is None]
    new = [renamed_column(c, f"{c.name} ({name})") if c.name in table.names else c for c in new]
    longer, ids = with_new_columns(
        longer, new + [_source_column(len(table), len(other), own_name, name)] * bool(own_name), other
    )
    longer = with_comments_of(longer, other, {theirs.id: own for own, theirs in sources.items()} | ids, below)
    if new and are_outcomes_confirmed(table):
        longer = change_settings(longer, **{OUTCOMES_CONFIRMED: False})
    lacking = [c for c in table.columns if c.id not in sources and not c.spec.formula and not c.spec.part]
    for columns, words in ((new, "New columns, empty for your rows"), (lacking, "Empty for the new rows")):
        remarks += [f"{words}: {listed([f'“{column.name}”' for column in columns])}."] * bool(columns)
    known, again = _known_patients(table, other, sources)
    if len(again):
        remarks.append(
            f"{counted(len(again), 'new row')} of patients whom your table has already, such as "
            f"{other.patient(again[0])}, will count as further visits. If these are other people, give them other "
            "identifiers first; if they are repeats, use Find and merge duplicates."
        )
    named = {column.name: targets[column.id] for column in other.columns}
    longer = with_step(table, longer, StepKind.APPEND, (), source=name, targets=named, own_name=own_name)
    return BuildResult(
        with_fills_outdated(longer, known),
        f"{counted(len(other), 'row')} from “{name}” below your {len(table):,}, with "
        f"{len(sources):,} of {counted(len(other.columns), 'column')} matched.",
        tuple(remarks),
        row_lists(RowList("New rows of known patients", other, again)),
        first_row=len(table),
    )


def _sources(table: Table, other: Table, targets: Targets) -> dict[int, Column]:
    sources: dict[int, Column] = {}
    for theirs in other.columns:
        if (target := targets[theirs.id]) is not None and sources.setdefault(target, theirs) is not theirs:
            both = f"“{sources[target].name}” and “{theirs.name}”"
            raise LacunaError(f"{both} cannot both go under “{table.column(target).name}”.")
    return sources


def _source_column(ours: int, theirs: int, own_name: str, name: str) -> Column:
    names = ["", own_name, name if name != own_name else f"{name} 2"]
    column = coded_column("Source", names, np.repeat([1, 2], [ours, theirs]), Spec("Source", guessed=False))
    return replace(column, id=-1)


def _about_unreadable(column: Column, theirs: Column) -> str:
    states = column.states[len(column) - len(theirs) :]
    if not len(rows := np.flatnonzero((states == State.UNREADABLE.value) & is_recorded(theirs))):
        return ""
    example = theirs.text(rows[0]).strip()
    return (
        f"“{column.name}” cannot read {counted(len(rows), 'new cell')}, such as “{example}”; they are kept and flagged."
    )


def _known_patients(table: Table, other: Table, sources: Mapping[int, Column]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each table whose patient is in the other too."""
    if (patient := table.design.patient) is None or patient not in sources:
        return np.empty(0, int), np.empty(0, int)
    centre = table.design.centre if table.design.numbered_by_centre else None
    keys = [KeyPair(key, column.id) for key, column in sources.items() if key in (patient, centre)]
    ours, theirs = shared_keys(table, other, sorted(keys, key=lambda pair: pair.ours != patient))
    return np.flatnonzero(np.isin(ours, theirs[theirs >= 0])), np.flatnonzero(np.isin(theirs, ours[ours >= 0]))
