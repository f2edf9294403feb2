"""What is neither used nor filled while a question on units, or on a list of results, is open."""

from dataclasses import replace

from engine.clinical.units.mixed import EVERY_NUMBER, UnitSource, as_numbers, find_mixed_units
from engine.clinical.units.result_lists import find_result_list, with_sodium
from engine.table import Column, Mark, Table
from engine.table.spec import WITHHELD


def with_doubts_withheld(table: Table) -> Table:
    """Sets `unused` and `withheld` in every column's spec, and clears them where the doubt is gone."""
    doubts: dict[int, tuple[tuple[float, ...], str]] = {}
    if parts := find_result_list(table):
        doubts = {column.id: ((), "results") for column in table.findings} | {parts.value: (EVERY_NUMBER, "results")}
        table = table.with_columns(with_sodium(table.column(parts.test)))
    else:
        for column_id, mixed in find_mixed_units(table).items():
            table = table.with_columns(as_numbers(table.column(column_id)))
            lacks_the_young = mixed.source == UnitSource.INFANTS and mixed.unused  # so a fill would be too old
            doubts[column_id] = mixed.unused, "units" if mixed.unused == EVERY_NUMBER or lacks_the_young else ""
            if mixed.unit_column:
                doubts[mixed.unit_column.id] = (), "unit_column"
    return table.with_columns(*(_with(column, *doubts.get(column.id, ((), ""))) for column in table.columns))


def why_unused(column: Column, row: int) -> str | None:
    """Why this cell's number is not used, where its unit, its table's form or a strike through it is the reason."""
    spec = column.spec
    if column.marks[row] == Mark.STRUCK:
        return "This value is struck out in the workbook, so it is not used. See the question in About this table."
    if not spec.unused or not spec.unused[0] <= column.texts.numbers[column.codes[row]] <= spec.unused[1]:
        return None
    reason = WITHHELD.get(spec.withheld, "This number seems to be in another unit than the rest, so it is not used.")
    return f"{reason} See the question in About this table."


def _with(column: Column, unused: tuple[float, ...], withheld: str) -> Column:
    spec = column.spec
    is_same = (spec.unused, spec.withheld) == (unused, withheld)
    return column if is_same else column.with_spec(replace(spec, unused=unused, withheld=withheld))
