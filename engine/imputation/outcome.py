"""A model of an outcome inside the chain: it says how likely the recorded outcome is under each candidate value."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np

from engine.imputation.computed import Changes
from engine.modelling import Transform, Variable
from engine.modelling.analysis import Family, as_numbers
from engine.modelling.cox import Cox
from engine.modelling.regression import expit

_SHRINKAGE = 0.5  # the prior precision of a log odds or log hazard, for each standard deviation of the terms
_RARE_LEVEL = 0.1  # the same for an indicator's own coefficient, which separation would send to infinity
_LONGEST_STEP = 1.0  # of the linear predictor, as a root mean square
_LARGE = 2000  # rows; with more, one Newton step from the last draw finds the mode


@dataclass(frozen=True, eq=False)
class Factor:
    """One variable as a number: the indicator of a level, or its values on some scale. Unknown counts as 0."""

    index: int
    level: float | None = None
    transform: Transform | None = None
    spelt: Variable | None = None  # whose levels count as the numbers that they spell
    shares: np.ndarray | None = None  # each row's, in a mean over its patient's visits; that is a term by itself

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.level is not None:
            return (values == self.level) * 1.0
        values = as_numbers(self.spelt, values) if self.spelt else values
        values = self.transform.forward(values) if self.transform else values
        return np.where(np.isnan(values), 0, values)


Product = tuple[Factor, ...]


@dataclass(frozen=True, eq=False)
class Response:
    name: str
    family: Family
    factor: Factor  # the outcome; if Cox, the event
    telling: frozenset[int]  # all variables that say what it was
    times: np.ndarray | None = None  # if Cox
    fitted: int | None = None  # the variable that carries the model's prediction to the draws of missing outcomes
    is_once: bool = False  # one for all visits of a patient, so its model has only the first


class OutcomeModel:
    """Linear, logistic or Cox regression, with a random intercept for `clusters`, fitted to the completed `rows`.

    Each `refit` draws the coefficients from the normal approximation of their posterior. Given the baseline hazard,
    which is drawn in turn, Cox's model is a Poisson regression. `values` (rows × variables) is the chain's own array.
    With `patients`, each has one of the `rows` at most, and their other rows count in the terms that are means.
    """

    def __init__(
        self,
        response: Response,
        terms: Sequence[Product],
        values: np.ndarray,
        rows: np.ndarray,
        clusters: np.ndarray | None,
        rng: np.random.Generator,
        patients: np.ndarray | None = None,
    ) -> None:
        self.response, self.terms, self.rows, self._values, self._rng = response, terms, rows, values, rng
        self.variables = {factor.index for term in terms for factor in term}
        self._places = np.full(len(values), -1)
        self._places[rows] = np.arange(len(rows))
        self._owners = np.arange(len(values)) if patients is None else patients
        self._owned = np.full(self._owners.max() + 1, -1)  # each owner's place
        self._owned[self._owners[rows]] = np.arange(len(rows))
        self._design = np.ones((len(terms) + 1, len(rows)))  # standardised terms × rows, the intercept last
        self._means, self._spreads = np.zeros(len(terms)), np.ones(len(terms))
        for place, term in enumerate(terms):
            numbers = self._product(term, rows)
            self._means[place], self._spreads[place] = numbers.mean(), numbers.std() if np.ptp(numbers) else 1
            self._design[place] = (numbers - self._means[place]) / self._spreads[place]
        self._outcome = self._product((response.factor,), rows)
        self._clusters = None if clusters is None else np.unique(clusters[rows], return_inverse=True)[1]
        self._cox = None if response.times is None else Cox(response.times[rows], self._outcome)
        self._is_linear = response.family == Family.LINEAR
        self._unit = self._variance = (self._outcome.var() or 1.0) if self._is_linear else 1.0
        self._cluster_variance = 0.3 * self._unit
        self._penalty = self._prior()
        self._slopes, self._scores = np.zeros(len(terms) + 1), np.zeros(len(rows))
        self._levels = np.zeros(0 if self._clusters is None else self._clusters.max() + 1)
        for _ in range(4):
            self.refit()

    def refit(self) -> None:
        if self._cox:
            self._scores -= self._slopes[-1]  # the baseline hazard takes the intercept over
            self._slopes[-1] = 0
            masses = self._rng.exponential(size=len(self.rows)) + 1e-12
            steps = self._cox.cumulative_hazard(self._scores.clip(-30, 30) - np.log(masses), masses)
            self._hazard = self._cox.at_own_times(steps)
        if not self._is_linear and len(self.rows) < _LARGE:
            self._newton_step(noise=0)
        self._newton_step(noise=1)
        if self._is_linear:
            squares = np.sum((self._outcome - self._scores) ** 2) + 1e-4 * self._unit
            self._variance = squares / self._rng.chisquare(len(self.rows))
        if self._clusters is not None:
            squares = self._levels @ self._levels + 0.05 * self._variance
            self._cluster_variance = squares / self._rng.chisquare(len(self._levels) + 1)

    @property
    def residuals(self) -> np.ndarray:
        return self._outcome - self._moments(self._scores)[0]

    def fitted(self) -> np.ndarray:
        """The expected outcome without the cluster's level, standardised; 0 outside `rows`."""
        scores = self._slopes @ self._design
        means, fitted = scores if self._is_linear else expit(scores), np.zeros(len(self._places))
        fitted[self.rows] = (means - means.mean()) / (means.std() or 1)
        return fitted

    def log_likelihood(
        self, changes: Changes, rows: np.ndarray, together: bool = False, without_levels: bool = False
    ) -> np.ndarray:
        """Were the variables to take each of these candidates in `rows`. Shapes: candidates × rows.

        `together`: a patient's rows take the same candidate, and share the likelihood among them. `without_levels`:
        `rows` are whole clusters, whose levels are integrated out by Laplace's method; `redraw_levels` must follow.
        """
        places = self._owned[self._owners[rows]]
        inside, likelihood = places >= 0, np.zeros(next(iter(changes.values())).shape)
        if not inside.all():
            rows, places, changes = rows[inside], places[inside], {j: own[:, inside] for j, own in changes.items()}
        shifts, sharing = self._shifts(changes, rows), 1
        if together and len(self._owned) < len(self._owners):
            shifts, sharing = summed_within(places, shifts), np.bincount(places)[places]
        scores, outcome = self._scores[places] + shifts, self._outcome[places]
        if self._is_linear:
            logs = -0.5 * (outcome - scores) ** 2 / self._variance
        elif self._cox:
            logs = outcome * scores.clip(max=30) - self._hazard[places] * np.exp(scores.clip(max=30))
        else:
            logs = outcome * scores - np.logaddexp(0, scores)
        if without_levels and self._clusters is not None:
            pull, precision = self._pull_on_levels(places, scores)
            clusters = self._clusters[places]
            logs += 0.5 * (pull**2 / precision - np.log(precision)) / np.bincount(clusters)[clusters]
        likelihood[:, inside] = logs / sharing
        return likelihood

    def redraw_levels(self, rows: np.ndarray) -> None:
        """Of the clusters that these rows make up."""
        places = self._places[rows][self._places[rows] >= 0]
        if self._clusters is not None:
            (pull,), (precision,) = self._pull_on_levels(places, self._scores[None, places])
            clusters = self._clusters[places]
            steps = pull / precision + self._rng.normal(size=len(self._levels))[clusters] / np.sqrt(precision)
            self._levels[clusters] += steps
            self._scores[places] += steps

    def _shifts(self, changes: Changes, rows: np.ndarray) -> np.ndarray:
        """What each row's candidates would add to the score of its owner."""
        multipliers = defaultdict[Product, np.ndarray | float](float)
        for place, term in enumerate(self.terms):
            if own := tuple(factor for factor in term if factor.index in changes):
                rest = self._product(tuple(factor for factor in term if factor.index not in changes), rows)
                weights = self._places[rows] >= 0 if term[0].shares is None else term[0].shares[rows]
                multipliers[own] += self._slopes[place] / self._spreads[place] * rest * weights
        shifts = np.zeros(next(iter(changes.values())).shape)
        for own, multiplier in multipliers.items():
            present = prod(factor(self._values[rows, factor.index]) for factor in own)
            shifts += multiplier * (prod(factor(changes[factor.index]) for factor in own) - present)
        return shifts

    def _pull_on_levels(self, places: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slope and curvature of the log posterior of each place's level. Shapes: candidates × places."""
        assert self._clusters is not None
        clusters, (means, weights) = self._clusters[places], self._moments(scores, places)
        pull = summed_within(clusters, (self._outcome[places] - means) / self._variance)
        precision = summed_within(clusters, weights) + 1 / self._cluster_variance
        return pull - self._levels[clusters] / self._cluster_variance, precision

    def follow(self, index: int, rows: np.ndarray) -> None:
        """These rows of a variable were drawn anew."""
        places = self._owned[self._owners[rows]]
        places = places[places >= 0]
        rows = self.rows[places]
        if index == self.response.factor.index:
            self._outcome[places] = self._product((self.response.factor,), rows)
        for place, term in enumerate(self.terms if index in self.variables else ()):
            if any(factor.index == index for factor in term):
                numbers = (self._product(term, rows) - self._means[place]) / self._spreads[place]
                self._scores[places] += self._slopes[place] * (numbers - self._design[place, places])
                self._design[place, places] = numbers

    def _product(self, term: Product, rows: np.ndarray) -> np.ndarray:
        if term and (mean := term[0]).shares is not None:
            return np.bincount(self._owners, mean.shares * mean(self._values[:, mean.index]))[self._owners[rows]]
        return prod((factor(self._values[rows, factor.index]) for factor in term), start=np.ones(len(rows)))

    def _prior(self) -> np.ndarray:
        """Zellner's: its precision follows the terms' covariance, so that it bends no curve of collinear terms."""
        covariance = self._design @ self._design.T / len(self.rows)
        covariance[-1, -1] = 0
        if self._is_linear:
            return (0.01 * covariance + 1e-7 * np.eye(len(covariance))) / self._unit
        indicators = np.array([all(factor.level is not None for factor in term) for term in self.terms])
        return _SHRINKAGE * covariance + np.diag(np.append(_RARE_LEVEL * indicators / self._spreads**2, 0) + 1e-6)

    def _moments(self, scores: np.ndarray, places: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """Each row's expected outcome and its information."""
        if self._is_linear:
            return scores, np.full(scores.shape, 1 / self._variance)
        means = self._hazard[places] * np.exp(scores.clip(-30, 30)) if self._cox else expit(scores)
        return means, means if self._cox else means * (1 - means)

    def _newton_step(self, noise: int) -> None:
        """For slopes and cluster levels together; the levels are eliminated first, as their block is diagonal."""
        (means, weights), clusters = self._moments(self._scores), self._clusters
        errors, weighted = (self._outcome - means) / self._variance, self._design * weights
        information = weighted @ self._design.T + self._penalty
        score = self._design @ errors - self._penalty @ self._slopes
        if clusters is not None:
            sums = np.array([np.bincount(clusters, term) for term in weighted])
            precision = sums[-1] + 1 / self._cluster_variance
            pull = np.bincount(clusters, errors) - self._levels / self._cluster_variance
            information, score = information - (sums / precision) @ sums.T, score - sums @ (pull / precision)
        sizes, axes = np.linalg.eigh(information)
        sizes = np.maximum(sizes, 1e-12 * sizes[-1])
        step = axes @ (score @ axes / sizes)
        moves = 0 if self._is_linear else np.abs(step @ self._design)
        share = 1 / max(1, np.sqrt(np.mean(moves**2)) / _LONGEST_STEP, np.max(moves) / (5 * _LONGEST_STEP))
        step = share * step + noise * axes @ (self._rng.normal(size=len(sizes)) / np.sqrt(sizes))
        self._slopes += step
        self._scores = self._slopes @ self._design
        if clusters is not None:
            shift = (share * pull - step @ sums) / precision
            self._levels += shift if self._is_linear else shift.clip(-2, 2)
            self._levels += noise * self._rng.normal(size=len(shift)) / np.sqrt(precision)
            self._scores += self._levels[clusters]


def summed_within(groups: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """For each row, the sum of its group. `amounts` and the result: candidates × rows."""
    return np.array([np.bincount(groups, each)[groups] for each in amounts])
