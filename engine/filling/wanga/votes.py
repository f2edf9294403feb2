"""WANGA-P and WANGA-N, whose prompts are votes on the levels or names that the column holds."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.entropy import entropy, h
from engine.filling.wanga.subtable import FEWEST_PROMPTS, Competence, Subtable, count_true


class _Votes:
    """A prompt compares the query's value with a row's, and each outcome casts a ballot that depends on the row's y."""

    _comparisons: Sequence[Callable[[np.ndarray, np.ndarray], np.ndarray]]  # one an outcome; all false in a gap

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        self.levels, first, self._level_of, sizes = np.unique(y, True, True, True)
        # A tie goes to the commonest level, then to the one seen first: neither depends on how levels are numbered.
        self._preference = np.lexsort((first, -sizes))
        self._members = [np.flatnonzero(self._level_of == level) for level in range(len(self.levels))]
        self._blocks = [x[rows].astype(np.float32)[..., None] for rows in self._members]
        self._known = (~np.isnan(x)).astype(np.float32)
        self._known_by_level = np.array([self._known[rows].sum(0) for rows in self._members])
        self._ballots = self._make_ballots(len(self.levels))
        self._counted = np.asarray(self._ballots.any(2))  # a prompt that points beyond the end rank is skipped

    def _make_ballots(self, size: int) -> np.ndarray:
        """Outcome × the row's level × the level that gets the vote."""
        raise NotImplementedError

    def _outcomes(self, queries: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How often each outcome occurs: per row (outcomes×G×L), and per column and level (outcomes×G×K×levels)."""
        # The longer of the two axes goes last in memory, and the comparisons follow that layout.
        asked = queries.T.astype(np.float32, order="C" if len(queries) > queries.shape[1] else "F")
        by_row = np.empty((len(self._ballots), len(queries), len(self.y)), np.int16)
        by_column = np.moveaxis(np.empty((len(self._ballots), len(self.levels), *queries.shape)), 1, -1)
        for level, (rows, block) in enumerate(zip(self._members, self._blocks, strict=True)):
            query, place = np.nonzero(own[:, None] == rows)
            for outcome, compare in enumerate(self._comparisons[:-1]):
                found = compare(asked, block)
                found[place, :, query] = False
                by_row[outcome][:, rows] = count_true(found.swapaxes(0, 1)).T
                by_column[outcome, :, :, level] = count_true(found).T
        # The last outcome is that of all other pairs of known values.
        is_asked, inside = (~np.isnan(queries)).astype(np.float32), np.flatnonzero(own >= 0)
        pairs, known = is_asked @ self._known.T, np.tile(self._known_by_level, (len(queries), 1, 1))
        pairs[inside, own[inside]] = 0
        known[inside, self._level_of[own[inside]]] -= self._known[own[inside]]
        by_row[-1] = pairs - by_row[:-1].sum(0, np.int16)
        by_column[-1] = (known * is_asked[:, None]).mT - by_column[:-1].sum(0)
        return by_row * self._counted[:, None, self._level_of], by_column * self._counted[:, None, None, :]

    def _cast(self, outcomes: np.ndarray) -> np.ndarray:
        """The votes for each level, from the outcomes per row's level."""
        # The levels come first in memory: numpy is slow to sum along a short last axis.
        return np.moveaxis(np.tensordot(self._ballots, outcomes, ([0, 1], [0, -1])), 0, -1)

    def tally(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        """The votes for each level and, last, the weight of all the prompts."""
        asked, cells = subtable.asked(queries), subtable.cells(self.x)
        outcomes = np.stack([compare(asked, cells) for compare in self._comparisons]) * subtable.weights
        by_level = outcomes @ (self._level_of[subtable.rows][..., None] == np.arange(len(self.levels))).astype(float)
        by_level *= self._counted[:, None, None, :]
        return np.concatenate([self._cast(by_level), by_level.sum((0, 3))[..., None]], axis=-1)

    def prompts(self, queries: np.ndarray, subtable: Subtable) -> tuple[np.ndarray, np.ndarray]:
        return self.levels, self.tally(queries, subtable).sum(1)[0, :-1]

    def _winner(self, votes: np.ndarray) -> np.ndarray:
        return self.levels[self._preference[votes.round(9)[..., self._preference].argmax(-1)]]


class Ranks(_Votes):
    """WANGA-P: above, equal to or below a row in column k means the same in column j. x holds ranks."""

    _comparisons = (np.greater, np.equal, np.less)

    def __init__(self, x: np.ndarray, y: np.ndarray) -> None:
        self._direction = _directions(x, y)
        super().__init__(x * self._direction, y)

    def _make_ballots(self, size: int) -> np.ndarray:
        ballots = np.stack([np.triu(np.ones((size, size)), 1), np.eye(size), np.tril(np.ones((size, size)), -1)])
        return ballots / np.maximum(ballots.sum(2, keepdims=True), 1)

    def competence(self, queries: np.ndarray, own: np.ndarray) -> tuple[Competence, Competence]:
        by_row, by_column = self._outcomes(queries * self._direction, own)
        # One row's three kinds of vote fall on separate ranks, each kind evenly, so their entropy has a closed form.
        count = by_row.sum(0)
        spread = np.log2(np.maximum((self._ballots > 0).sum(2), 1))[:, None, self._level_of]
        terms = h(np.arange(queries.shape[1] + 1))
        row_entropy = ((terms[by_row] + by_row * spread).sum(0) - terms[count]) / np.maximum(count, 1)
        return (
            Competence((count >= FEWEST_PROMPTS) / (1 + row_entropy)),
            Competence((by_column.sum((0, 3)) >= FEWEST_PROMPTS) / (1 + entropy(self._cast(by_column)))),
        )

    def tally(self, queries: np.ndarray, subtable: Subtable) -> np.ndarray:
        return super().tally(queries * self._direction, subtable)

    def verdict(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes, answered = tally[..., :-1], tally[..., -1] > 0
        return np.where(answered, self._winner(votes), np.nan), answered / (1 + entropy(votes))


class Names(_Votes):
    """WANGA-N: the same name as a row in column k is a vote for that row's name in column j, another one against it.

    When every name is voted down the value is NaN with a confidence above 0: a name not yet in this column.
    """

    _comparisons = (np.equal, lambda asked, cells: (asked < cells) | (asked > cells))

    def _make_ballots(self, size: int) -> np.ndarray:
        return np.stack([np.eye(size), -np.eye(size)])

    def competence(self, queries: np.ndarray, own: np.ndarray) -> tuple[Competence, Competence]:
        (same, other), by_column = self._outcomes(queries, own)
        # A row votes on its own name alone, so its entropy depends only on the sign of its net vote.
        signed = np.array([-1, 0, 1])[:, None] * (np.arange(len(self.levels)) == 0)
        by_sign = 1 / (1 + _shifted_entropy(signed))
        net = same - other
        votes = self._cast(by_column)
        leaders = np.sort(votes, axis=-1)[..., -2:]
        return (
            Competence((same + other >= FEWEST_PROMPTS) * by_sign[np.sign(net) + 1], net),
            Competence(
                (by_column.sum((0, 3)) >= FEWEST_PROMPTS) / (1 + _shifted_entropy(votes)),
                (leaders[..., -1] - leaders[..., 0]).astype(int),
            ),
        )

    def verdict(self, tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes, answered = tally[..., :-1].round(9), tally[..., -1] > 0
        named = answered & (votes.max(-1) >= 0)
        return np.where(named, self._winner(votes), np.nan), answered / (1 + _shifted_entropy(votes))


def _shifted_entropy(votes: np.ndarray) -> np.ndarray:
    """Of net votes less their minimum. Equal votes say nothing, so they get the largest entropy."""
    shifted = votes - votes.min(-1, keepdims=True)
    return entropy(np.where(shifted.any(-1, keepdims=True), shifted, 1))


def _directions(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """−1 for the columns whose ranks fall as the rank of y rises, +1 for the others."""
    known, order = ~np.isnan(x), np.sort(y)
    ranks = (np.searchsorted(order, y, "left") + np.searchsorted(order, y, "right")).astype(float)
    x = np.nan_to_num(x)
    return np.where(known.sum(0) * (ranks @ x) < (ranks @ known) * x.sum(0), -1.0, 1.0)
