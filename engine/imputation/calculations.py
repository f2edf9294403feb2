"""Recorded columns that follow a calculator: in every draw, result and inputs agree to within their rounding."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import known_of, slices
from engine.clinical.findings.ages import ageing
from engine.clinical.findings.recognition import Calculation, find_calculations
from engine.filling.common.limits import Limits
from engine.imputation.computed import Computed
from engine.table import Column, State, Table

_POINTS, _ZOOMS = 17, 4  # of the search for an input
_PINNED = 0.25  # standard deviations; an input that cannot move so far follows from the result
_MOST_SAMPLED = 2000  # rows
_STARTS = range(1), range(1, 5), range(5, 50)  # rounds of the search for shared inputs, in strides from the row
_STRIDE, _STEPS = 7919, 6  # a prime number of rows; from each start
_NUDGE = 0.01  # standard deviations


class CalculatedVariable:
    """Arrays of values are rows × variables. The result is variable `index`, and its drawn inputs are `sources`."""

    def __init__(
        self, table: Table, calculation: Calculation, places: Mapping[int, int], limits: Mapping[int, Limits]
    ) -> None:
        column, read = table.column(calculation.column_id), [table.column(s.column_id) for s in calculation.sources]
        self._calculation, self._limits, self.index = calculation, limits, places[column.id]
        self._gaps, self._is_exact = column.gaps, column.states == State.OBSERVED.value
        self._recorded = calculation.inputs(table, read, np.arange(len(table)))
        self._years = {at: ageing(table, read[at])[1] for at, one in enumerate(calculation.sources) if one.is_advanced}
        self._inputs = {places[c.id]: place for place, c in enumerate(read) if c.id in places}
        self._open = {j: read[place].gaps for j, place in self._inputs.items()}
        self._known = {j: known_of(read[place].values) for j, place in self._inputs.items()}
        self._codes = {j: _codes(read[p], self._recorded[p]) for j, p in self._inputs.items() if j not in limits}
        rows = np.flatnonzero(np.all([source.known for source in read], axis=0))
        rows = rows[:: len(rows) // _MOST_SAMPLED + 1]
        results, blur = calculation.results(table, read, rows)
        self._blur = float(np.median(known_of(blur / np.abs(results).clip(1e-9))))

        def influence(j: int) -> float:
            inputs = [values[rows] for values in self._recorded]
            inputs[self._inputs[j]] *= 1 + 0.1 * self._known[j].std() / (self._known[j].mean() or 1)
            moves = known_of(np.abs(calculation.calculator(*inputs) * calculation.factor - results))
            return moves.sum() / max(len(moves), 1)

        # The input that moves the result most gives way to it first, since the others hardly go with the result.
        self.sources = tuple(sorted(self._inputs, key=lambda j: 0 if j in self._codes else -influence(j)))

    @property
    def computed(self) -> Computed:
        return Computed(self.index, self.sources, self._gaps, self._held_results)

    def settle(self, values: np.ndarray) -> None:
        """Fill the gaps that follow from known cells: the result, or its one missing input."""
        self._calculate(values, np.flatnonzero(np.isnan(values[:, self.index]) & self._gaps))
        lacking = np.isnan(values[:, self.sources])
        for j, lacks in zip(self.sources, lacking.T, strict=True):
            rows = np.flatnonzero(lacks & (lacking.sum(1) == 1) & self._open[j] & self._is_exact)
            if len(rows) and j not in self._codes:
                found = self._solved(values, rows, j, np.full(len(rows), np.median(self._known[j])))
                reach = max(_PINNED * self._known[j].std(), self._limits[j].step) * np.array([[0], [-1], [1]])
                agrees = self._agrees(values, rows, j, found + reach)
                values[rows, j] = np.where(agrees[0] & ~agrees[1:].any(0), found, np.nan)

    def reconcile(self, settled: np.ndarray, values: np.ndarray, keeps_result: bool) -> None:
        """Move a drawn input to a recorded result, or with `keeps_result` to a drawn one; calculate the others."""
        is_drawn = self._is_drawn(settled, values)
        is_open = {j: np.isnan(settled[:, j]) & self._open[j] & ~np.isnan(values[:, j]) for j in self.sources}
        rows = np.flatnonzero((self._is_exact | (is_drawn & keeps_result)) & np.any([*is_open.values()], axis=0))
        rows = self._move_amounts(values, rows, is_open)
        for j, (levels, _) in self._codes.items():  # no amount will do with the drawn sex
            for level in levels:
                tried = rows[is_open[j][rows]]
                drawn, values[tried, j] = values[tried, j], level
                failed = np.isin(tried, self._move_amounts(values, tried, is_open))
                values[tried[failed], j] = drawn[failed]
                rows = np.setdiff1d(rows, tried[~failed])
        self._calculate(values, np.flatnonzero(is_drawn))

    def recalculate(self, settled: np.ndarray, values: np.ndarray) -> None:
        self._calculate(values, np.flatnonzero(self._is_drawn(settled, values)))

    def _is_drawn(self, settled: np.ndarray, values: np.ndarray) -> np.ndarray:
        return np.isnan(settled[:, self.index]) & ~np.isnan(values[:, self.index]) & self._gaps

    def open_inputs(self, settled: np.ndarray) -> dict[int, np.ndarray]:
        """For each source, the rows in which it is drawn beside a recorded result."""
        return {j: np.isnan(settled[:, j]) & self._open[j] & self._is_exact for j in self.sources}

    def excess(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Of the calculated result over a recorded one, in what rounding allows. `values` are those of the `rows`."""
        excess = self._results([values[:, j] for j in self.sources], rows) - values[:, self.index]
        # Inputs that have no result, such as a child's age, are far off.
        return np.where(self._is_exact[rows], np.nan_to_num(excess / self._allowed(values[:, self.index]), nan=100), 0)

    def _allowed(self, results: np.ndarray) -> np.ndarray:
        return self._limits[self.index].step / 2 + self._blur * np.abs(results) + 1e-12

    def _move_amounts(self, values: np.ndarray, rows: np.ndarray, is_open: Mapping[int, np.ndarray]) -> np.ndarray:
        """In each row that disagrees, the first open amount that can mend it. Gives the rows that still do."""
        for j in (j for j in self.sources if j not in self._codes):
            rows = rows[~self._agrees(values, rows, j, values[None, rows, j])[0]]
            some = rows[is_open[j][rows]]
            found = self._solved(values, some, j, values[some, j])
            mends = self._agrees(values, some, j, found[None])[0]
            values[some[mends], j] = found[mends]
            rows = np.setdiff1d(rows, some[mends])
        return rows

    def _calculate(self, values: np.ndarray, rows: np.ndarray) -> None:
        """Where the calculator has no result, as for a child's eGFR, the cell stays as it is."""
        results = self._held_results([values[rows, j] for j in self.sources], rows)
        values[rows, self.index] = np.where(np.isnan(results), values[rows, self.index], results)

    def _held_results(self, sources: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        return self._limits[self.index].hold(self._results(sources, rows))

    def _results(self, sources: list[np.ndarray], rows: np.ndarray) -> np.ndarray:
        inputs = [values[rows] for values in self._recorded]
        for j, values in zip(self.sources, sources, strict=True):
            place = self._inputs[j]
            factor = self._calculation.sources[place].factor
            numbers = np.interp(values, *self._codes[j]) if j in self._codes else values * factor
            numbers = numbers + self._years[place][rows] if place in self._years else numbers
            inputs[place] = np.where(self._open[j][rows], numbers, inputs[place])
        return self._calculation.calculator(*np.broadcast_arrays(*inputs)) * self._calculation.factor

    def _misses(self, values: np.ndarray, rows: np.ndarray, source: int, candidates: np.ndarray) -> np.ndarray:
        """How far from the result each candidate for one source would lead. Shapes: candidates × rows."""
        results = self._results([candidates if j == source else values[rows, j] for j in self.sources], rows)
        return np.nan_to_num(np.abs(results - values[rows, self.index]), nan=np.inf)

    def _agrees(self, values: np.ndarray, rows: np.ndarray, source: int, candidates: np.ndarray) -> np.ndarray:
        return self._misses(values, rows, source, candidates) <= self._allowed(values[rows, self.index])

    def _solved(self, values: np.ndarray, rows: np.ndarray, source: int, near: np.ndarray) -> np.ndarray:
        """The amount that comes closest to the result, by ever finer grids; of equals, the nearest."""
        found, known = np.empty(len(rows)), self._known[source]
        for part in slices(len(rows), 2048):
            some = rows[part]
            low, high = np.full(len(some), known.min() / 2), np.full(len(some), known.max() * 2)
            for _ in range(_ZOOMS):
                grid = np.linspace(low, high, _POINTS)
                misses = self._misses(values, some, source, grid) + 1e-9 * np.abs(grid - near[part])
                best, step = grid[misses.argmin(0), np.arange(len(some))], grid[1] - grid[0]
                low, high = best - step, best + step
            found[part] = self._limits[source].hold(best)
        return found


class SharedInputs:
    """Moved for one recorded result, an input would leave another that reads it. So they move for all at once."""

    def __init__(self, calculated: list[CalculatedVariable], settled: np.ndarray, limits: Mapping[int, Limits]) -> None:
        self._calculated, self._limits = calculated, limits
        readers = np.zeros(settled.shape if len(calculated) > 1 else (0, settled.shape[1]), np.int8)
        for each in calculated if len(readers) else ():
            for j, is_open in each.open_inputs(settled).items():
                readers[:, j] += is_open
        self._rows = np.flatnonzero((readers > 1).any(1))
        self._open = readers[self._rows] > 0
        self._spreads = {j: np.nanstd(settled[:, j]) for j in limits if self._open[:, j].any()}

    def reconcile(self, values: np.ndarray) -> None:
        """From the drawn inputs, or where those lead nowhere from another patient's. If none will do, they stay."""
        left = np.arange(len(self._rows))
        for shifts in _STARTS:
            for part in slices(len(left), 4096 // len(shifts)):
                places = np.tile(left[part], len(shifts))
                rows, is_open = self._rows[places], self._open[places]
                borrowed = values[(rows + np.repeat(shifts, len(left[part])) * _STRIDE) % len(values)]
                own = np.where(is_open & ~np.isnan(borrowed + values[rows]), borrowed, values[rows])
                self._approach(own, rows, is_open)
                agreeing = np.flatnonzero((np.abs(self._excess(own, rows)) <= 1).all(1))
                mended, first = np.unique(places[agreeing], return_index=True)
                values[self._rows[mended]] = own[agreeing[first]]
                left[part] = np.where(np.isin(left[part], mended), -1, left[part])
            left = left[left >= 0]

    def _approach(self, own: np.ndarray, rows: np.ndarray, is_open: np.ndarray) -> None:
        """Damped Gauss–Newton steps, which move the open amounts by as few standard deviations as will do."""
        amounts = list(self._spreads)
        spreads = is_open[:, amounts] * np.array([*self._spreads.values()])
        for _ in range(_STEPS if amounts else 0):
            excess, start = self._excess(own, rows), own[:, amounts]
            if not (is_off := (np.abs(excess) > 0.5).any(1)).any():
                break
            slopes = np.empty((*excess.shape, len(amounts)))  # rows × results × amounts
            for place, j in enumerate(amounts):
                own[:, j] += _NUDGE * spreads[:, place]
                slopes[..., place], own[:, j] = (self._excess(own, rows) - excess) / _NUDGE, start[:, place]
            pulls = np.linalg.solve(slopes @ slopes.mT + 0.1 * np.eye(excess.shape[1]), excess[..., None])
            steps = (slopes.mT @ pulls)[..., 0] * is_off[:, None]
            steps /= np.abs(steps).max(1, keepdims=True).clip(1)
            own[:, amounts] = np.where(spreads > 0, np.maximum(start - steps * spreads, start / 2), start)
        for j in amounts:
            own[:, j] = np.where(is_open[:, j], self._limits[j].hold(own[:, j]), own[:, j])

    def _excess(self, own: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.column_stack([each.excess(own, rows) for each in self._calculated])


def calculated_variables(table: Table, columns: list[Column], limits: Mapping[int, Limits]) -> list[CalculatedVariable]:
    """Among the drawn `columns`, which are the variables."""
    places = {column.id: j for j, column in enumerate(columns)}
    return [CalculatedVariable(table, each, places, limits) for each in find_calculations(table, columns).values()]


def _codes(column: Column, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A category's values, and what each is to the calculator."""
    levels, first = np.unique(column.values[column.known], return_index=True)
    return levels, inputs[column.known][first]
