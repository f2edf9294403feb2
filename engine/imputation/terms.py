"""What the outcome models hold: the stated analysis, and beyond it as much as the number of patients can bear."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from engine.arrays import known_of, largest
from engine.imputation.computed import Computed
from engine.imputation.outcome import Factor, OutcomeModel, Product, Response
from engine.modelling import Dataset, Scaling, Transform
from engine.modelling.analysis import Family

FEWEST_CASES = 20  # of an outcome that gets a model unasked: patients, or events
CASES_PER_TERM, MOST_TERMS = 8, 40
CASES_PER_SPARE_TERM, MOST_SPARE_TERMS = 25, 8  # curves and interactions that are allowed for without evidence
EVIDENT = 2.5  # the score test's z
_MOST_LEVELS = 8
_TAIL = 0.2
_CLOSE = 0.2  # a squared correlation
_REDUNDANT = 0.002  # of a term's variance is its own
_MOST_TESTED = 20_000  # rows


def cases_of(response: Response, values: np.ndarray, first_visits: np.ndarray | slice) -> int:
    """What limits a model's size: the patients, the events, or the rarer result."""
    known = known_of(values[first_visits if response.is_once else slice(None), response.factor.index])
    events = int(response.factor(known).sum()) if response.family != Family.LINEAR else len(known)
    return min(events, len(known) - events) if response.family == Family.LOGISTIC else events


@dataclass(frozen=True, eq=False)
class OutcomePlan:
    """Each response is modelled on the same covariates and on the responses before it. Variables go by index."""

    data: Dataset
    responses: Sequence[Response]
    stated: Sequence[Product]
    essential: Sequence[int]  # main effects in any case
    optional: Sequence[int]  # the strongest of these too
    arms: Sequence[int]
    centres: np.ndarray | None
    first_visits: np.ndarray  # a row for each patient, rising
    averaged: Mapping[int, Sequence[np.ndarray]]  # `Factor.shares` of further terms, for an outcome that is had once
    of_visits: frozenset[int]  # no terms for such an outcome
    computed: Sequence[Computed]
    straight: frozenset[int] = frozenset()  # skewed outcomes that the others follow as they are
    copies: frozenset[int] = frozenset()  # by arithmetic, they would give an outcome away
    grouping: frozenset[int] = frozenset()  # the variables by which donors are grouped

    @property
    def covariates(self) -> set[int]:
        """All that a model may hold."""
        return {*self.essential, *self.optional, *(factor.index for term in self.stated for factor in term)}

    @property
    def telling(self) -> frozenset[int]:
        """What must not predict a covariate, as the likelihood brings it in."""
        return self.copies.union(*(response.telling for response in self.responses))

    def models(self, values: np.ndarray, rng: np.random.Generator) -> list[OutcomeModel]:
        """`values` is the table as first completed."""
        named = sorted({factor.index for term in self.stated for factor in term})
        factors = {j: self._factors(j) for j in dict.fromkeys([*named, *self.essential, *self.optional])}
        room = min(min(map(self._cases, self.responses)) // CASES_PER_TERM, MOST_TERMS)
        chosen = list(named)
        for j in self.essential:
            chosen += [j] * (j not in chosen and not self._is_redundant(j, chosen, factors, values))
        room -= len(self.stated) + sum(len(factors[j]) for j in chosen if j not in named)
        for j in self._by_strength([j for j in self.optional if j not in chosen], factors, values):
            size = len(factors[j]) * (1 + len(self.averaged.get(j, ())))
            if (size <= room or len(factors[j]) <= 3 - len(chosen)) and not self._is_redundant(
                j, chosen, factors, values
            ):
                chosen.append(j)
                room -= size
        mains = [factor for j in chosen for factor in factors[j]]
        terms = [*self.stated, *((factor,) for factor in mains if factor.index not in named)]
        for j in chosen:  # an outcome may follow a skewed finding's value or its logarithm
            if (
                len(factors[j]) == 1
                and (own := factors[j][0].transform)
                and own.knots is not None
                and self._has_gaps(j)
            ):
                terms.append((factors[j][0] if j in named else self._standardised(j),))
        models, usable = [], ~np.isnan(values[:, named]).any(1)
        for response in self.responses:
            rows = np.flatnonzero(usable & ~np.isnan(values[:, response.factor.index]))
            rows = np.intersect1d(rows, self.first_visits) if response.is_once else rows
            if len(rows) < 3 or not np.ptp(response.factor(values[rows, response.factor.index])):
                continue
            models.append(self._model(response, terms, mains, values, rows, rng))
            later = self.responses[self.responses.index(response) + 1 :]
            told = response.telling.difference(*(other.telling for other in later))
            terms = [*terms, *((factor,) for j in sorted(told) for factor in self._factors(j))]
        return models

    def _model(
        self,
        response: Response,
        terms: list[Product],
        mains: list[Factor],
        values: np.ndarray,
        rows: np.ndarray,
        rng: np.random.Generator,
    ) -> OutcomeModel:
        """With the squares and pairs that it needs."""
        patients = self.data.patients if len(self.first_visits) < len(values) else None
        clusters = self.centres if patients is None or response.is_once else patients
        if response.is_once:
            mains = [factor for factor in mains if factor.index not in self.of_visits]
            terms = [term for term in terms if self.of_visits.isdisjoint(factor.index for factor in term)]
            terms += [(replace(f, shares=shares),) for f in mains for shares in self.averaged.get(f.index, ())]
        rest = values, rows, clusters, rng, patients if response.is_once else None
        model = OutcomeModel(response, terms, *rest)
        return (
            OutcomeModel(response, [*terms, *more], *rest) if (more := self._products(model, mains, values)) else model
        )

    def _cases(self, response: Response) -> int:
        return cases_of(response, self.data.values, self.first_visits)

    def _is_redundant(
        self, index: int, chosen: list[int], factors: dict[int, list[Factor]], values: np.ndarray
    ) -> bool:
        """A sum says nothing beside all its parts, nor does its last part beside the sum and the others."""
        kin = {j for each in self.computed if index in (family := (each.index, *each.sources)) for j in family}
        if not (others := [factor for j in chosen if j in kin for factor in factors[j]]) or not factors[index]:
            return False
        some = values[:: len(values) // _MOST_TESTED + 1]
        some = some[~np.isnan(some[:, sorted(kin)]).any(1)]
        given, own = (_standard_scores(each, some).T for each in (others, factors[index]))
        return bool(np.sum((own - given @ np.linalg.lstsq(given, own)[0]) ** 2) < _REDUNDANT)

    def _lacks_tail(self, index: int, values: np.ndarray) -> bool:
        gaps = np.isnan(self.data.values[:, index])
        return bool(tail_share(values[~gaps, index], known_of(values[gaps, index])))

    def _has_gaps(self, index: int) -> bool:
        return bool(np.isnan(self.data.values[:, index]).any())

    def _standardised(self, index: int) -> Factor:
        return Factor(index, transform=Transform.fit(known_of(self.data.values[:, index]), Scaling.STANDARD))

    def _factors(self, index: int) -> list[Factor]:
        known = known_of(self.data.values[:, index])
        if not len(known) or not np.ptp(known):
            return []
        if self.data.variables[index].is_nominal or np.all((known == known.min()) | (known == known.max())):
            levels = np.unique(known, return_counts=True)
            return [Factor(index, level) for level in levels[0][largest(levels[1], _MOST_LEVELS)[1:]]]
        return [scored(index, known)]

    def _by_strength(self, indices: list[int], factors: dict[int, list[Factor]], values: np.ndarray) -> list[int]:
        """By the largest correlation with anything that tells an outcome."""
        some = values[:: len(values) // _MOST_TESTED + 1]
        telling = {j for response in self.responses for j in response.telling}
        outcomes = _standard_scores((factor for j in sorted(telling) for factor in self._factors(j)), some)
        strengths = [np.abs(_standard_scores(factors[j], some) @ outcomes.T).max(initial=0) for j in indices]
        return [indices[place] for place in largest(np.array(strengths), None)]

    def _products(self, model: OutcomeModel, mains: list[Factor], values: np.ndarray) -> list[Product]:
        """Squares and pairs: those that recorded values show, and with no analysis stated the arms' and a few more."""
        every = len(model.rows) // _MOST_TESTED + 1
        rows, outcome = model.rows[::every], model.response.factor.index
        recorded = self.data.values[rows]
        residuals = model.residuals[::every] * ~np.isnan(recorded[:, outcome])
        scores = _standard_scores(mains, recorded)
        evidence = np.abs((scores * residuals) @ scores.T) / np.sqrt((scores**2 * residuals**2) @ scores.T**2 + 1e-9)
        squares = _standard_scores(mains, recorded, squared=True)
        np.fill_diagonal(evidence, np.abs(squares @ residuals) / np.sqrt(squares**2 @ residuals**2 + 1e-9))
        present = {tuple(sorted(factor.index for factor in term)) for term in self.stated}
        has_gaps = {j: self._has_gaps(j) for j in {outcome, *(factor.index for factor in mains)}}
        cases, ranked = self._cases(model.response), []
        for (a, first), (b, second) in product(enumerate(mains), repeat=2):
            pair = tuple(sorted((first.index, second.index)))
            if a > b or pair in present or (pair[0] == pair[1] and first.level is not None):
                continue
            is_open = not self.stated and any(has_gaps[j] for j in (*pair, outcome))
            is_due = evidence[a, b] > EVIDENT + 0.5 * bool(self.stated) or (is_open and bool({*pair} & {*self.arms}))
            # Nothing would hold a square in a tail that is missing: it would bend the draws as chance has it.
            if is_due or (is_open and not (a == b and self._lacks_tail(first.index, values))):
                ranked.append((is_due, evidence[a, b], (first, second)))
        ranked.sort(key=lambda entry: entry[:2], reverse=True)
        due = min(sum(entry[0] for entry in ranked), cases // (2 * CASES_PER_TERM) + 1, MOST_TERMS // 2)
        return [entry[2] for entry in ranked[: max(due, min(cases // CASES_PER_SPARE_TERM, MOST_SPARE_TERMS))]]


def scored(index: int, known: np.ndarray) -> Factor:
    """Standardised, or as normal scores where very skewed."""
    transform = Transform.fit(known, Scaling.QUANTILES)
    assert transform.knots is not None
    is_straight = transform.knots.shape[1] == 2
    return Factor(index, transform=Transform.fit(known, Scaling.STANDARD) if is_straight else transform)


def is_followed_straight(index: int, others: list[int], values: np.ndarray) -> bool:
    """Whether a skewed outcome's value goes more closely with the numbers `others` than its normal score does.

    Its skew is then theirs, and its normal score would hide their tails.
    """
    transform = scored(index, known_of(values[:, index])).transform
    if transform is None or transform.knots is None:
        return False
    some, (knots, scores), best = values[:: len(values) // _MOST_TESTED + 1], transform.knots, (_CLOSE, False)
    for j in others:
        both = some[:, [index, j]][~np.isnan(some[:, [index, j]]).any(1)]
        if len(both) >= FEWEST_CASES and np.ptp(both, axis=0).all():
            outcomes = _standard_scores([Factor(0), Factor(0, transform=transform)], both)
            fits = np.max((outcomes @ _standard_scores([Factor(1), scored(1, both[:, 1])], both).T) ** 2, 1)
            # As Box and Cox compare scales: the errors' spread in the outcome's unit, by the transform's mean slope.
            slopes = (np.diff(scores) / np.diff(knots))[(knots.searchsorted(both[:, 0]) - 1).clip(0)]
            spreads = both[:, 0].std(), transform.forward(both[:, 0]).std() / np.exp(np.log(slopes).mean())
            straight, bent = np.square(spreads) * (1 - fits)
            best = max(best, (fits.max(), bool(straight < bent)))
    return best[1]


def tail_share(known: np.ndarray, drawn: np.ndarray) -> float:
    """The drawn values' share of the variance, where that is far above their share of the cells; else 0."""
    squares = [float(np.sum((each - known.mean()) ** 2)) for each in (drawn, known)]
    share = squares[0] / (sum(squares) or 1)
    return share if share > max(0.5, _TAIL + len(drawn) / (len(drawn) + len(known))) else 0.0


def _standard_scores(factors: Iterable[Factor], values: np.ndarray, squared: bool = False) -> np.ndarray:
    """Factors × rows, each of mean 0 and length 1 and 0 where unknown. Squares are freed of their straight part."""
    scores = []
    for factor in factors:
        known = ~np.isnan(values[:, factor.index])
        score = _normalised(factor(values[:, factor.index]), known)
        scores.append(_normalised(score**2 - score * np.sum(score**3), known) if squared else score)
    return np.array(scores).reshape(len(scores), len(values))


def _normalised(numbers: np.ndarray, known: np.ndarray) -> np.ndarray:
    numbers = (numbers - numbers[known].sum() / max(known.sum(), 1)) * known
    return numbers / (np.linalg.norm(numbers) or 1)
