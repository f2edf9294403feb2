"""Suspects: observed cells far from what the rest of their row implies, or that break a rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from engine.clinical.findings.impossible import with_impossible_used
from engine.clinical.rules.breaches import breaches
from engine.errors import LacunaError
from engine.filling import auto
from engine.filling.auto.model import AutoModel
from engine.filling.calculated import CalculatedModel
from engine.filling.checking.slip_hints import hints
from engine.filling.eligibility import fillable
from engine.filling.ruled import RuledModel
from engine.filling.settings import FillSettings
from engine.filling.suggestions import FillModel
from engine.progress import SILENT, Progress
from engine.table import Column, State, Table
from engine.table.edits import change_settings, set_cells
from engine.table.summary import outside_limits

# In standard deviations of the estimate's error.
FAR, FAR_WITH_A_CAUSE = 6.0, 4.0
RARE_LEVEL = 0.002
MOST_LISTED = 500
_UNUSUAL = 4.0  # in standard deviations of the column itself
_Z90 = 1.645
_CONFIRMED = "confirmed_cells"


@dataclass(frozen=True)
class Suspect:
    row: int
    row_id: int
    column: Column
    hint: str  # the likely cause, where one fits
    value: float
    expected: float
    low: float  # the 90% range; NaN for levels
    high: float
    score: float  # how far off, in standard deviations; for a level, the distance that is as unlikely
    marginal_score: float  # the same against its column alone
    demand: str = ""  # what a rule that it breaks allows here, in words
    correction: str = ""  # the value with its likely cause put right; never an estimate


@dataclass(frozen=True)
class Suspects:
    cells: tuple[Suspect, ...]  # the most suspect first, at most MOST_LISTED
    count: int
    confirmed: int  # left out, because the user has said that they are right


def find_suspects(table: Table, progress: Progress = SILENT, model: FillModel | None = None) -> Suspects:
    """Compare each observed cell with its left-out estimate, and with the table's rules.

    `model` spares a fit if it is the default engine's, and must have been fitted to the same rows and findings.
    """
    whole = reduce(with_impossible_used, table.findings, table)  # the worst slips, which no model is given
    table, model = whole, model if whole is table else None
    model = model.unruled if isinstance(model, RuledModel) else model
    model = model.uncalculated if isinstance(model, CalculatedModel) else model
    if not isinstance(model, AutoModel):
        model = auto.fit_all_visits(table, FillSettings.of(table).seed, progress.part(0, 0.7))
    columns = [column for column in fillable(table) if column.id not in (table.design.time, table.design.centre)]
    reading = progress.part(0.7, 1)
    by_row: dict[int, list[Suspect]] = {}
    for done, column in enumerate(columns):
        reading.report(done / len(columns), f"Looking through {column.name}")
        records, chances = model.expected(column.id, reading.part(done / len(columns), (done + 1) / len(columns)))
        if len(records):
            cells = _numbers(table, column, records) if column.is_number else _levels(table, column, records, chances)
            for suspect in cells:
                by_row.setdefault(suspect.row, []).append(suspect)
    far = [suspect for suspects in by_row.values() for suspect in _likely_sources(suspects)]
    found = _with_breaches(table, far)
    confirmed = set(map(tuple, table.settings.get(_CONFIRMED, ())))
    open_ones = [suspect for suspect in found if _key(suspect) not in confirmed]
    open_ones.sort(key=lambda suspect: (-suspect.score * (2 if suspect.hint else 1), suspect.row))
    return Suspects(tuple(open_ones[:MOST_LISTED]), len(open_ones), len(found) - len(open_ones))


def _with_breaches(table: Table, far: list[Suspect]) -> list[Suspect]:
    """A cell that is both keeps its likely cause, if it has one."""
    found = {(suspect.row, suspect.column.id): suspect for suspect in far}
    for column, row, demand, rule in breaches(table):
        if not ((other := found.get((row, column.id))) and other.hint):
            value, score = float(column.values_at(np.array([row]))[0]), other.score if other else FAR
            figures = (value, np.nan, np.nan, np.nan, score, 0.0)
            found[row, column.id] = Suspect(row, int(table.row_ids[row]), column, rule, *figures, demand)
    return list(found.values())


def confirm(table: Table, suspect: Suspect) -> Table:
    """The user has checked this cell. It is not listed again while it holds the same text."""
    if column := table.find(suspect.column.id):
        rows = table.rows_of(np.array([suspect.row_id]))
        table = with_impossible_used(table, column, rows[rows >= 0])
    return change_settings(table, **{_CONFIRMED: [*table.settings.get(_CONFIRMED, ()), list(_key(suspect))]})


def correct(table: Table, suspect: Suspect) -> Table:
    column, rows = table.find(suspect.column.id), table.rows_of(np.array([suspect.row_id]))
    if column is None or rows[0] < 0 or column.text(rows[0]) != suspect.column.text(suspect.row):
        raise LacunaError("That cell has changed meanwhile, so it was left as it is.")
    return set_cells(table, column.id, rows, [suspect.correction])


def forget_confirmed(table: Table) -> Table:
    return change_settings(table, **{_CONFIRMED: []})


def _key(suspect: Suspect) -> tuple[int, int, str]:
    return suspect.row_id, suspect.column.id, suspect.column.text(suspect.row)


def _numbers(table: Table, column: Column, records: np.ndarray) -> Iterator[Suspect]:
    values, scale = column.values_at(records["row"]), _RobustScale(column)
    expected, (low, high) = records["value"], scale.ranges(records)
    scores = scale.scores(values, expected, low, high)
    outside = outside_limits(column, records["row"])
    scores[outside] = np.maximum(scores[outside], FAR)
    marginal_score = abs(values - scale.middle) / scale.spread
    cells = np.flatnonzero(scores >= FAR_WITH_A_CAUSE)
    causes = hints(column, values[cells], expected[cells], low[cells], high[cells])
    for cell, (cause, correction) in zip(cells, causes, strict=True):
        if cause or scores[cell] >= FAR:
            figures = np.array([part[cell] for part in (values, expected, low, high, scores, marginal_score)]).tolist()
            row, hint = int(records["row"][cell]), cause or "Outside the column's limits." * bool(outside[cell])
            suspect = Suspect(row, int(table.row_ids[row]), column, hint, *figures)
            yield suspect if column.state(row) == State.BOUND else replace(suspect, correction=correction)


class _RobustScale:
    """The middle eight tenths of a column of numbers, which no slip can move."""

    def __init__(self, column: Column) -> None:
        known = column.values[column.known]
        tenth, self.middle, ninth = np.quantile(known, [0.1, 0.5, 0.9])
        self._step = 10.0**-column.decimals
        # In a column of mostly one value, as counts of rare events are, the rest sets the scale.
        is_flat = tenth == ninth
        self.spread = max(np.ptp(known) / 2 if is_flat else (ninth - tenth) / 2.56, self._step)
        self._least = max(self._step, self.spread / (2 if is_flat else 10))
        self._is_positive = tenth > 0
        self._has_long_tail = tenth >= 0 and ninth - self.middle > 1.5 * (self.middle - tenth)

    def ranges(self, records: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At most twice as wide as the column's own: a slip may have widened the very range that it is held to."""
        reach = np.inf if self._has_long_tail else 2 * _Z90 * self.spread
        expected = records["value"]
        return np.maximum(records["low"], expected - reach), np.minimum(records["high"], expected + reach)

    def scores(self, values: np.ndarray, expected: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """Standardise each residual by its side of the range, or in logarithms. All shapes: cells."""
        above = values > expected
        ends = np.where(above, high, low)
        plain = abs(values - expected) / np.maximum(abs(ends - expected) / _Z90, self._least)
        shift = self._step if self._is_positive else self.spread
        value, centre, end = (np.log(np.maximum(part, 0) + shift) for part in (values, expected, ends))
        in_logs = abs(value - centre) / np.maximum(abs(end - centre) / _Z90, self._least / np.exp(centre))
        # A long upper tail is no slip. And near 0 a difference says little: a tenth of the value is never far off.
        lenient, strict = above & self._has_long_tail, ~above & (values > 0) & self._is_positive
        return np.where(lenient, np.minimum(plain, in_logs), np.where(strict, np.maximum(plain, in_logs), plain))


def _levels(table: Table, column: Column, records: np.ndarray, chances: np.ndarray) -> Iterator[Suspect]:
    """Levels that this row all but rules out. That a level is rare is no reason."""
    values, known = column.values_at(records["row"]), column.values[column.known].astype(int)
    shares = (np.bincount(known) / len(known))[values.astype(int)]
    for cell in np.flatnonzero(chances < np.minimum(RARE_LEVEL, shares / 100)):
        score = float(np.sqrt(-2 * np.log(max(chances[cell], 1e-6))))
        row, expected = int(records["row"][cell]), records["value"][cell]
        yield Suspect(row, int(table.row_ids[row]), column, "", values[cell], expected, np.nan, np.nan, score, 0)


def _likely_sources(suspects: list[Suspect]) -> list[Suspect]:
    """A slip makes the cells that depend on it look wrong too: keep the likeliest, and those odd by themselves."""
    likeliest = max(suspects, key=lambda suspect: (bool(suspect.hint), suspect.marginal_score, suspect.score))
    return [suspect for suspect in suspects if suspect is likeliest or suspect.marginal_score >= _UNUSUAL]
