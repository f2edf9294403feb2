"""WANGA-0 and WANGA-I, whose prompts are numbers. Their sums over all prompts are matrix products."""

import numpy as np

from engine.filling.wanga.subtable import FEWEST_PROMPTS, Competence, Subtable, batches, count_true


class _Numbers:
    """Prompts are measured in standard deviations of y, so that a change of units changes no competence."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        self.centre, self.unit = y.mean(), y.std() if np.ptp(y) else abs(y[0]) or 1.0

    def _sums(self, queries: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Count, sum and sum of squares of the prompts: by row (3×G×L) and by column (3×G×K)."""
        raise NotImplementedError

    def _prompts(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        """G×q×s×t, NaN where skipped."""
        raise NotImplementedError

    def competence(self, queries: np.ndarray, own: np.ndarray) -> tuple[Competence, Competence]:
        by_row, by_column = self._sums(queries, own)
        inside = np.flatnonzero(own >= 0)
        by_row[0, inside, own[inside]] = 0
        return Competence(_agreement(by_row, FEWEST_PROMPTS)), Competence(_agreement(by_column, FEWEST_PROMPTS))

    def tally(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        height, width = subtable.rows.shape[1], subtable.columns.shape[1]
        parts = batches(len(queries), height * height * width)
        return np.concatenate([self._tally(queries[part], subtable.of(part)) for part in parts])

    def _tally(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        moments = self._moments(queries, subtable)
        weighted = np.einsum("mgqs,gqs->gqm", moments[:2], subtable.weights)
        return np.concatenate([weighted, np.einsum("mgqs->gqm", moments)], axis=-1)

    def _moments(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        """Count, sum and sum of squares of each cell's prompts, from the centre: 3×G×q×s."""
        return _powers(self._prompts(queries, subtable) - self.centre).sum(-1)

    def verdict(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        weight, weighted, count, total, squares = np.moveaxis(tally, -1, 0)
        values = self.centre + weighted / np.where(weight > 0, weight, np.nan)
        return values, _agreement(np.stack([count, total / self.unit, squares / self.unit**2]), 1)

    def prompts(self, queries: np.ndarray, subtable: Subtable) -> tuple[np.ndarray, np.ndarray]:
        prompts = self._prompts(queries, subtable)
        given = ~np.isnan(prompts)
        return prompts[given], np.broadcast_to(subtable.weights[..., None], prompts.shape)[given]


class Proportions(_Numbers):
    """WANGA-0: the gap stands to a[l,j] as a[i,k] stands to a[l,k]. Every value is positive."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        super().__init__(x, y)
        ratios = np.nan_to_num(y[:, None] / self.unit / x)
        self._powers = np.stack([~np.isnan(x), ratios, ratios**2])

    def _sums(self, queries: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        asked = _powers(queries)
        own_share = self._powers[:, own] * (own >= 0)[:, None]
        return asked @ self._powers.transpose(0, 2, 1), asked * (self._powers.sum(1, keepdims=True) - own_share)

    def _prompts(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        return (self.y[subtable.rows][:, None, :] * subtable.asked(queries) / subtable.cells(self.x))[..., None]


class Lines(_Numbers):
    """WANGA-I: the line through rows l and t, read at a[i,k]. The columns of x should be near 0, for precision."""

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        super().__init__(x, y)
        self._scores = (y - self.centre) / self.unit
        count, slopes, squares = _slope_sums(x, self._scores)
        at, score = np.nan_to_num(x), self._scores[:, None]
        self._by_column = np.ascontiguousarray(x.T)
        self._known = (~np.isnan(self._by_column)).astype(np.float32)
        # A prompt is score + slope·(query − at). These are the coefficients of 1, query and query² in its sums.
        self._count = count
        self._total = np.stack([count * score - slopes * at, slopes])
        self._squares = np.stack(
            [count * score**2 - 2 * score * slopes * at + squares * at**2, 2 * (score * slopes - squares * at), squares]
        )

    def _sums(self, queries: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        asked = _powers(queries)
        by_row, by_column = np.zeros((3, len(queries), len(self.y))), np.zeros((3, *queries.shape))
        for moment, coefficients in enumerate([self._count[None], self._total, self._squares]):
            for power, coefficient in zip(asked, coefficients, strict=False):
                by_row[moment] += power @ coefficient.T
                by_column[moment] += power * coefficient.sum(0)
        for query in np.flatnonzero(own >= 0):
            own_by_row, own_by_column = self._sums_through(own[query], queries[query])
            by_row[:, query] -= own_by_row
            by_column[:, query] -= 2 * own_by_column
        # Each pair of rows was met twice, as (l, t) and as (t, l).
        return by_row, by_column / 2

    def _sums_through(self, row: int, query: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of the prompts that pair `row` with each other row: by that row (3×L) and by column (3×K)."""
        score, is_same = self._scores[row], query == self.x[row]
        # A line through the row, read at the row's own value, gives its own score. Those need only be counted.
        ties = count_true(self._by_column == np.where(is_same, query, np.nan)[:, None])
        powers = np.array([[1], [score], [score**2]])
        by_row, by_column = powers * (is_same @ self._known - ties), powers * (is_same * self._count[row])
        if len(edited := np.flatnonzero(abs(query - self.x[row]) > 0)):
            run = self.x[:, edited] - self.x[row, edited]
            run[run == 0] = np.nan
            lines = _powers(score + (self._scores - score)[:, None] / run * (query - self.x[row])[edited])
            by_row += lines.sum(2)
            by_column[:, edited] += lines.sum(1)
        return by_row, by_column

    def _moments(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        """The same in fewer passes over all pairs of rows: a skipped pair has an endless run, and so no slope."""
        x = np.moveaxis(subtable.cells(self.x), 2, 0).copy()  # rows first, so that numpy's inner loops are long
        y, known = (self.y[subtable.rows] - self.centre).T[..., None], ~np.isnan(x)
        slopes = np.where(known, x, np.inf) - np.where(known, x, -np.inf)[:, None]
        ties = slopes == 0
        np.putmask(slopes, ties, np.inf)
        np.divide(y - y[:, None], slopes, out=slopes)
        reach, count = subtable.asked(queries)[..., 0] - x, count_true(known) - count_true(ties)
        rise, squares = reach * slopes.sum(0), reach**2 * np.einsum("tsgq,tsgq->sgq", slopes, slopes)
        moments = np.where(np.isnan(reach), 0, [count, count * y + rise, count * y**2 + 2 * y * rise + squares])
        return np.moveaxis(moments, 1, -1)

    def _prompts(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        x, y = subtable.cells(self.x), self.y[subtable.rows][:, None, :]
        run = x[..., :, None] - x[..., None, :]
        run[run == 0] = np.nan
        slopes = (y[..., :, None] - y[..., None, :]) / run
        return y[..., None] + slopes * (subtable.asked(queries) - x)[..., None]


def _powers(values: np.ndarray) -> np.ndarray:
    """The 0th, 1st and 2nd power, all 0 in gaps, so that a sum skips them."""
    powers, known = np.empty((3, *values.shape)), ~np.isnan(values)
    powers[0], powers[1] = known, np.where(known, values, 0.0)
    np.square(powers[1], out=powers[2])
    return powers


def _agreement(sums: np.ndarray, fewest: int) -> np.ndarray:
    """1/(1+D), D being the variance of the prompts."""
    count, total, squares = sums
    divisor = np.maximum(count, 1)
    variance = np.maximum(squares / divisor - (total / divisor) ** 2, 0)
    return (count >= fewest) / (1 + variance)


def _slope_sums(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Per (l, k), over all second rows t: the count of slopes, their sum and their sum of squares.

    Rows with the same x are taken together, so the work grows with the square of the distinct values, not of the rows.
    """
    sums = np.zeros((3, *x.shape))
    for k, column in enumerate(x.T):
        known = np.flatnonzero(~np.isnan(column))
        distinct, group = np.unique(column[known], return_inverse=True)
        own = y[known]
        moments = np.column_stack([np.bincount(group, own**power) for power in range(3)])
        first, second = np.empty((2, len(distinct), 3))
        for part in batches(len(distinct), len(distinct)):
            inverse = distinct[part, None] - distinct
            np.fill_diagonal(inverse[:, part], np.inf)
            np.reciprocal(inverse, out=inverse)
            first[part] = inverse @ moments
            second[part] = np.square(inverse, out=inverse) @ moments
        first, second = first[group].T, second[group].T
        sums[0, known, k] = len(known) - moments[group, 0]
        sums[1, known, k] = own * first[0] - first[1]
        sums[2, known, k] = own**2 * second[0] - 2 * own * second[1] + second[2]
    return sums
