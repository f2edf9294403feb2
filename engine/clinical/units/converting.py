"""Edits that bring a column into one unit, or into another."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.clinical.converted_references import Thresholds, with_references_converted
from engine.clinical.findings.dictionary import conversion, finding_named, unit_named, unit_of
from engine.clinical.findings.reference_ranges import converted_ranges
from engine.clinical.units.clusters import TwoClusters
from engine.clinical.units.groupings import with_former_units
from engine.clinical.units.mixed import (
    MixedUnits,
    UnitSource,
    as_numbers,
    by_clusters,
    find_mixed_units,
    quantities,
    without_doubt,
)
from engine.clinical.units.spelling import Conversion, bound_sign, plain_conversion, unit_key
from engine.clinical.units.unit_columns import unit_columns, units_by_row
from engine.errors import LacunaError
from engine.table import Column, Mark, Spec, State, Table
from engine.table.build import column_of
from engine.table.edits import change_spec, delete_columns, free_name, insert_column, set_cells
from engine.table.formula_syntax import parse, quoted, renamed
from engine.table.parsing import TextKind
from engine.table.serialization import from_json
from engine.table.steps import StepKind, with_step
from engine.table.texts import Texts

_MOST_DECIMALS = 12
_UNTOLD = " (unit unknown)"
_STAND_IN = "column_being_converted"
_NEIGHBOURING_UNITS = ["kg", "g", "mg", "lb", "m", "cm", "mm", "in", "years", "months", "weeks", "days", "hours"]
_NEIGHBOURING_UNITS += ("g/L", "g/dL", "mg/dL", "mg/L", "µg/L", "ng/mL", "mmol/L", "µmol/L", "nmol/L", "pmol/L")
_NEIGHBOURING_UNITS += ("L", "mL", "mmHg", "kPa", "°C", "°F")


def present_unit(table: Table, column: Column) -> str:
    """Of a column in one unit: as its unit column says, as stated, or as its values show. Empty if none does."""
    if beside := unit_columns(table).get(column.id):
        names, of_row = units_by_row(beside)
        if (of_row >= 0).any():
            return names[np.bincount(of_row[of_row >= 0]).argmax()]
    return unit_of(without_doubt(column)) or ""


def unit_choices(column: Column, unit: str) -> list[str]:
    """The units that may be offered for a column which is now in `unit`, if that is known."""
    finding = finding_named(column.name)
    if finding and finding.unit and (not unit or finding.conversion_to(unit)):
        return list(finding.units)
    return [other for other in _NEIGHBOURING_UNITS if not unit or plain_conversion(unit, other)]


def converted(column: Column, target: str, source: str) -> Column:
    """The whole column in another unit, with its bounds, fills and limits."""
    change = _conversion(column, source, target)
    before = as_numbers(without_doubt(column))
    column = _rewritten(before, np.zeros(len(column), int), [change])
    low, high = map(Thresholds.of(before, column, change), (column.spec.low, column.spec.high))
    spec = replace(column.spec, low=low, high=high, reference=converted_ranges(column, change))
    return _in_unit(column.with_spec(spec), target, f"{source} to {target}")


def unified(column: Column, mixed: MixedUnits, target: int = 0) -> Column:
    """The column in one of its units. A number whose unit cannot be told is kept as a text that says so."""
    changes = [one for one in mixed.conversions if one]
    if not mixed.is_convertible:
        raise LacunaError(f"Lacuna knows no factor between the units of “{column.name}”.")
    changes = [one.then(changes[target].inverse) for one in changes]
    column = _rewritten(as_numbers(without_doubt(column)), mixed.of_row, changes)
    if target:  # a reference range is in the commonest unit
        column = column.with_spec(replace(column.spec, reference=converted_ranges(column, changes[0])))
    others = [(unit, change) for unit, change in zip(mixed.units, changes, strict=True) if unit != mixed.units[target]]
    steps = [f"{unit} to {mixed.units[target]}" for unit, _ in others if unit]
    factors = [f"some numbers times {change.factor:.6g}" for change in changes if not change.changes_nothing]
    return _in_unit(column, mixed.units[target], ", ".join(steps or factors) or "units taken out of the cells")


def in_unit(column: Column, mixed: MixedUnits, target: str) -> Column:
    """As `unified`, to any unit."""
    keys = list(map(unit_key, mixed.units))
    if target and unit_key(target) in keys:
        return unified(column, mixed, keys.index(unit_key(target)))
    if not mixed.units[0]:
        raise LacunaError("This column seems to hold two units of unknown names. Convert it in About this table.")
    return converted(unified(column, mixed), target, mixed.units[0])


def convert_column(table: Table, column_id: int, source: str, target: str) -> Table:
    """Formulas that read the column are rewritten, so that their results stay."""
    column = table.column(column_id)
    if column.spec.formula or not column.is_number:
        raise LacunaError("Only a column of recorded numbers can be converted.")
    if column_id in find_mixed_units(table):
        return unify_column(table, column_id, target)
    changed = converted(column, target, source)
    change = _conversion(column, source, target)
    back = change.inverse
    table = table.with_columns(*(_reading(other, column.name, back) for other in table.columns if other.spec.formula))
    after = with_references_converted(_replaced(table, changed), column, Thresholds.of(column, changed, change))
    return _recorded(table, after, column, source=source, target=target)


def unify_column(table: Table, column_id: int, target: str | int) -> Table:
    """`target` is a unit, or a position among those of the column."""
    if not (mixed := find_mixed_units(table).get(column_id)):
        return table
    column = table.column(column_id)
    changed = unified(column, mixed, target) if isinstance(target, int) else in_unit(column, mixed, target)
    # What speaks of the column is in its commonest unit.
    if isinstance(target, int):
        change = (mixed.conversions[0] or Conversion()).then((mixed.conversions[target] or Conversion()).inverse)
    else:
        change = conversion(mixed.units[0], target, finding_named(column.name)) or Conversion()
    before = as_numbers(without_doubt(column))
    move = Thresholds.of(before, changed, change, mixed.of_row == 0)
    after = with_references_converted(_replaced(table, changed), before, move)
    after = after if mixed.source == UnitSource.INFANTS else with_former_units(after, column, mixed.of_row)
    source = "" if mixed.source == UnitSource.SHIFT else mixed.units[0]  # a short export may be from either side
    unit = mixed.units[target] if isinstance(target, int) else target
    to_lower = isinstance(target, int) and (target == 0) == _is_lower_main(mixed)
    return _recorded(table, after, column, source=source, target=unit, clusters=mixed.clusters, to_lower=to_lower)


def converted_again(
    table: Table, column_id: int, source: str, target: str, stated: str, clusters: Any = None, to_lower: bool = False
) -> Table:
    """A newer export's column, by the options of a recorded step. The units that it states come first."""
    column = table.column(column_id)
    if not (own := column.spec.unit or unit_named(column.name)):
        column = column.with_spec(replace(column.spec, unit=stated))
    mixed = find_mixed_units(table.with_columns(column)).get(column_id)
    if clusters and (not mixed or mixed.clusters) and unit_key(own or stated) == unit_key(stated):
        mixed = by_clusters(column, from_json(TwoClusters, clusters))  # a few rows would not show them
    if mixed and target:
        return _replaced(table, in_unit(column, mixed, target))
    if mixed:
        return _replaced(table, unified(column, mixed, int(bool(mixed.clusters) and to_lower != _is_lower_main(mixed))))
    source = present_unit(table, column) if own or column_id in unit_columns(table) else source
    return _replaced(table, converted(column, target, source)) if source and target else table


def _is_lower_main(mixed: MixedUnits) -> bool:
    return mixed.clusters is not None and mixed.conversions[1] != mixed.clusters.upwards


def _recorded(before: Table, after: Table, column: Column, **options: Any) -> Table:
    stated = column.spec.unit or unit_named(column.name) or ""
    return with_step(before, after, StepKind.CONVERT, [column.id], stated=stated, **options)


def state_unit(table: Table, column_id: int, unit: str) -> Table:
    """The unit of a column's numbers. Where it plainly holds several, the others are converted to this one."""
    stated = change_spec(table, column_id, unit=unit)
    mixed = find_mixed_units(stated).get(column_id)
    is_plain = mixed and mixed.source not in (UnitSource.SHIFT, UnitSource.INFANTS)
    return unify_column(stated, column_id, unit) if unit and is_plain else stated


def untold_rows(column: Column) -> tuple[np.ndarray, Column]:
    """The rows that a conversion left without a unit, and a column of just their numbers."""
    rows = np.flatnonzero(column.states == State.UNREADABLE.value) if column.is_number else np.empty(0, int)
    rows = rows[np.array([text.endswith(_UNTOLD) for text in column.texts.strings[column.codes[rows]]], bool)]
    return rows, column_of(column.name, (column.text(row).removesuffix(_UNTOLD) for row in rows), column.spec)


def tell_unit(table: Table, column_id: int, unit: str) -> Table:
    """The user says which unit those numbers are in."""
    column = table.column(column_id)
    rows, numbers = untold_rows(column)
    told = _rewritten(numbers, rows * 0, [_conversion(column, unit, column.spec.unit)])
    return set_cells(table, column_id, rows, told.texts.strings[told.codes])


def drop_written_units(table: Table, column_id: int) -> Table:
    """The user says that the numbers are all in one unit, whatever is written beside them."""
    after = table.with_columns(_without_written_units(table.column(column_id)))
    return with_step(table, after, StepKind.DROP_UNITS, [column_id])


def _without_written_units(column: Column) -> Column:
    return _rewritten(as_numbers(without_doubt(column)), np.zeros(len(column), int), [Conversion()])


def split_by_unit(table: Table, column_id: int) -> Table:
    """A column for each unit, where no factor is known. In each, the rows of the other units do not apply."""
    if not (mixed := find_mixed_units(table).get(column_id)):
        return table
    column, position = table.column(column_id), table.position(column_id)
    before, plain = table, _without_written_units(column)
    present = np.unique(mixed.of_row[~column.gaps]).tolist()
    for place in sorted(present, key=lambda place: (place < 0, place), reverse=True):
        unit = mixed.units[place] if place >= 0 else ""
        name = free_name(table, f"{column.name} ({unit or 'no unit'})")
        table = insert_column(table, position + 1, Spec(name))
        part = plain.take(np.where(mixed.of_row == place, np.arange(len(table)), -1))
        part = part.with_marks(np.flatnonzero(mixed.of_row != place), Mark.NOT_APPLICABLE)
        table = table.with_columns(
            replace(part, id=table.columns[position + 1].id, spec=replace(part.spec, name=name, unit=unit))
        )
    gone = [column_id, *([mixed.unit_column.id] if mixed.unit_column else [])]
    return with_step(before, delete_columns(table, gone), StepKind.SPLIT_UNITS, [column_id])


def _conversion(column: Column, source: str, target: str) -> Conversion:
    if not source.strip() or not target.strip():
        raise LacunaError("Say which unit the column is in now, and which it should be in.")
    if not (change := conversion(source, target, finding_named(column.name))):
        raise LacunaError(f"Lacuna knows no factor from {source} to {target} for “{column.name}”.")
    return change


def _rewritten(column: Column, of_row: np.ndarray, changes: Sequence[Conversion]) -> Column:
    """Each row's number changed by `changes[of_row]`, and written without a unit. Each distinct text is done once."""
    strings, numbers, written = column.texts.strings, column.texts.numbers.copy(), quantities(column)
    numbers[list(written)] = [quantity.number for quantity in written.values()]
    left = np.isin(column.states, (State.GAP, State.QUERIED, State.NOT_APPLICABLE))
    has_number = ~np.isnan(numbers[column.codes]) & ~left
    notation, texts, codes, fills = column.spec.notation, column.texts, column.codes.copy(), column.fills.copy()
    for place in np.unique(of_row[has_number]).tolist():
        rows = np.flatnonzero(has_number & (of_row == place))
        distinct, inverse = np.unique(column.codes[rows], return_inverse=True)
        if place < 0:
            spelled = [text.strip() + _UNTOLD for text in strings[distinct]]
        else:
            change = changes[place]
            spelled = _spelled(column, numbers[distinct], change)
            for at, code in enumerate(distinct.tolist()):
                if change.changes_nothing and code not in written and not notation.suffix:
                    spelled[at] = strings[code]
                elif code in written or column.texts.kinds[code] == TextKind.BOUND:
                    spelled[at] = bound_sign(strings[code]) + spelled[at]
            mine = of_row[fills["row"]] == place
            fills["low"][mine], fills["high"][mine] = change(fills["low"][mine]), change(fills["high"][mine])
        texts, new_codes = texts.including(spelled)
        codes[rows] = new_codes[inverse]
    column = replace(column, texts=texts, codes=codes, fills=fills)
    return column.with_spec(replace(column.spec, notation=replace(notation, suffix="")))


def _spelled(column: Column, numbers: np.ndarray, change: Conversion) -> list[str]:
    """With the decimals that keep distinct numbers distinct, and more where one would turn into a code for a gap."""
    exact = (d for d in range(_MOST_DECIMALS) if np.allclose(numbers.round(d), numbers, rtol=1e-12, atol=0))
    needed = next(exact, _MOST_DECIMALS) - math.log10(change.factor)
    decimals = max(0, math.ceil(needed - (0.3 if change.offset else 1e-9)))
    codes = [*column.spec.queried, *Texts.parse(column.spec.gap_codes, column.spec.notation).numbers]
    values = change(numbers)
    places = np.where(np.isin(values.round(decimals), codes), decimals + 2, decimals)
    mark = column.spec.notation.decimal
    return [f"{value:z.{d}f}".replace(".", mark) for value, d in zip(values.tolist(), places.tolist(), strict=True)]


def _in_unit(column: Column, unit: str, step: str) -> Column:
    spec, named = column.spec, unit_named(column.name)
    name = unit.join(column.name.rsplit(named, 1)) if named and unit else column.name
    spec = replace(spec, name=name, unit=unit or spec.unit, conversions=(*spec.conversions, step), guessed=False)
    return column.with_spec(spec)


def _replaced(table: Table, column: Column) -> Table:
    """With the converted column under a free name, and its unit column saying the new unit."""
    if column.name != table.column(column.id).name:
        column = column.with_spec(replace(column.spec, name=free_name(table, column.name)))
    if (beside := unit_columns(table).get(column.id)) and column.spec.unit:
        beside = beside.with_cells(np.flatnonzero(~beside.gaps), [column.spec.unit])
        table = table.with_columns(beside.with_spec(replace(beside.spec, conversions=column.spec.conversions)))
    return table.with_columns(column)


def _reading(computed: Column, name: str, back: Conversion) -> Column:
    if name not in parse(computed.spec.formula).names or back.changes_nothing:
        return computed
    offset = f" {'-' if back.offset < 0 else '+'} {abs(back.offset):.8g}" if back.offset else ""
    factor = np.format_float_positional(back.factor, 8, fractional=False, trim="-")
    names = {other: _STAND_IN if other == name else other for other in parse(computed.spec.formula).names}
    formula = renamed(computed.spec.formula, names).replace(_STAND_IN, f"({quoted(name)} * {factor}{offset})")
    # Its results stay what they were, up to rounding, so the fills that rest on them stay fresh.
    steps = (*computed.spec.conversions, f"reads “{name}” in its new unit")
    return computed.with_spec(replace(computed.spec, formula=formula, conversions=steps))
