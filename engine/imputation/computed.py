"""Variables that follow from others inside the chain, so that an outcome model can hold them (passive imputation)."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.filling.common.limits import Limits
from engine.table import Column, Table
from engine.table.formula import sources_of
from engine.table.formula_supposed import supposed_values
from engine.table.formula_syntax import parse

Changes = dict[int, np.ndarray]  # by variable, candidates × rows


@dataclass(frozen=True, eq=False)
class Computed:
    index: int
    sources: tuple[int, ...]  # those that the chain holds
    gaps: np.ndarray  # a mask of rows; the others keep their recorded value
    results: Callable[[list[np.ndarray], np.ndarray], np.ndarray]  # of the sources' values in some rows; NaN for none


def with_computed(changes: Changes, computed: Iterable[Computed], values: np.ndarray, rows: np.ndarray) -> Changes:
    """With all that follows from the changes. Where there is no result, the present value stays."""
    changes, shape = dict(changes), next(iter(changes.values())).shape
    for each in computed:
        if changes.keys().isdisjoint(each.sources) or not (gaps := each.gaps[rows]).any():
            continue
        sources = [np.broadcast_to(changes.get(j, values[rows, j]), shape)[:, gaps].ravel() for j in each.sources]
        results = np.full(shape, np.nan)
        results[:, gaps] = each.results(sources, np.tile(rows[gaps], shape[0])).reshape(shape[0], -1)
        changes[each.index] = np.where(np.isnan(results), values[rows, each.index], results)
    return changes


def following_formulas(table: Table, drawn: set[int], outcomes: set[int]) -> list[Column]:
    """The computed columns with gaps that follow `drawn` ones of their own row, and no outcome. Sources come first."""
    moving, barred = set(drawn), set(outcomes)
    for column_id, sources in sources_of(table).items():
        column, read = table.column(column_id), {source.id for source in sources}
        if read & barred or column_id in barred or (parse(column.spec.formula).visits and column.gap_count):
            barred.add(column_id)
        elif read & moving and column.gap_count and column.known.any():
            moving.add(column_id)
    return [table.column(column_id) for column_id in sources_of(table) if column_id in moving]


def computed_by_formula(
    table: Table, column: Column, places: Mapping[int, int], limits: Mapping[int, Limits]
) -> Computed:
    """`places`: by column id, its variable."""
    sources = sources_of(table)[column.id]
    held = [source for source in sources if source.id in places and source.gap_count]
    indices = tuple(places[source.id] for source in held)
    evaluate = supposed_values(column, sources, held)

    def results(values: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        rounded = [limits[j].hold(own) if j in limits else own for j, own in zip(indices, values, strict=True)]
        return evaluate(rounded, rows)

    return Computed(places[column.id], indices, column.gaps, results)
