"""A regression as the user states it, and the matrix of its terms. The model and the sampler read the same one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import product

import numpy as np

from engine.clinical.design.follow_up import follow_up_values
from engine.clinical.design.outcomes import reference_rank
from engine.modelling.variable import Variable
from engine.table import Column, Role, Scale, Table
from engine.table.design import FollowUp

Term = tuple[int, ...]  # ids of the columns that are multiplied: x is (x,), x^2 is (x, x), a:b is (a, b)


class Family(StrEnum):
    LINEAR = "linear"
    LOGISTIC = "logistic"
    COX = "cox"


@dataclass(frozen=True)
class StatedAnalysis:
    """Columns stand here by their ids; projects store these values."""

    family: Family = Family.LINEAR
    outcome: int | None = None  # unless Cox
    event: str = ""  # if logistic, the outcome's level that counts as 1
    follow_up: FollowUp | None = None  # if Cox; competing events are censored
    terms: tuple[Term, ...] = ()
    references: dict[int, str] = field(default_factory=dict)  # a column named here is categories, even of numbers

    @property
    def covariates(self) -> tuple[int, ...]:
        """The columns of the terms, each once."""
        return tuple(dict.fromkeys(column for term in self.terms for column in term))

    @property
    def outcome_ids(self) -> tuple[int, ...]:
        return self.follow_up.column_ids if self.follow_up else () if self.outcome is None else (self.outcome,)

    def response(self, table: Table) -> np.ndarray:
        """Rows × 1 (the outcome, or 0 and 1), or for Cox rows × 2 (the time and its `Ending`). NaN is unknown."""
        if self.follow_up:
            return np.column_stack(follow_up_values(table, self.follow_up))
        column = table.column(self.outcome_ids[0])
        return self.coded_outcome(column, column.values)[:, None]

    def coded_outcome(self, column: Column, values: np.ndarray) -> np.ndarray:
        """From `values` of the outcome's column, recorded or drawn."""
        if self.family == Family.LOGISTIC:
            return np.where(np.isnan(values), np.nan, values == column.encode([self.event])[0])
        return as_numbers(Variable.of(column), values)


@dataclass(frozen=True, eq=False)
class Covariate:
    """A column as a model takes it: one number, or categories."""

    variable: Variable
    categories: tuple[str, ...] = ()  # the reference first
    codes: tuple[float, ...] = ()  # the column's value for each of them

    @classmethod
    def of(cls, table: Table, column: Column, reference: str | None, rows: np.ndarray | slice) -> "Covariate":
        variable = Variable.of(column)
        if reference is None and is_one_number(table, column):
            return cls(variable)
        values = column.values_at(rows)
        codes = np.unique(values[~np.isnan(values)]).tolist()
        names = dict(zip(codes, column.spell(codes), strict=True))
        stated = column.encode([reference or ""])[0]
        first = min(codes, key=lambda code: (code != stated, reference_rank(names[code])), default=0)
        codes.sort(key=lambda code: code != first)
        return cls(variable, tuple(names[code] for code in codes), tuple(codes))


@dataclass(frozen=True)
class Coefficient:
    term: Term
    parts: tuple[tuple[int, int | None], ...]  # each factor's place among the covariates, and its category's if any
    name: str  # x, x^2, a:b, stage=III


@dataclass(frozen=True, eq=False)
class TermCoder:
    """From the covariates' values to a column for each coefficient, with R's treatment contrasts."""

    covariates: tuple[Covariate, ...]
    coefficients: tuple[Coefficient, ...]

    @classmethod
    def of(cls, analysis: StatedAnalysis, table: Table, rows: np.ndarray | slice = slice(None)) -> "TermCoder":
        """Categories are those that `rows` hold."""
        ids = analysis.covariates
        covariates = tuple(Covariate.of(table, table.column(c), analysis.references.get(c), rows) for c in ids)
        return cls(covariates, ()).with_terms(analysis.terms)

    def with_terms(self, terms: Sequence[Term]) -> "TermCoder":
        """For other terms of the same covariates."""
        places = {covariate.variable.id: place for place, covariate in enumerate(self.covariates)}
        present = {(), *(tuple(sorted(term)) for term in terms)}
        coefficients = []
        for term in terms:
            choices: list[Sequence[tuple[int, int | None]]] = []
            for column in term:
                place = places[column]
                count = len(self.covariates[place].categories)
                # Without the term that remains, the reference needs a slope of its own.
                has_margin = tuple(sorted(other for other in term if other != column)) in present
                choices.append([(place, level) for level in range(has_margin, count)] if count else [(place, None)])
            coefficients += [Coefficient(term, parts, self._name(parts)) for parts in product(*choices)]
        return TermCoder(self.covariates, tuple(coefficients))

    @property
    def names(self) -> list[str]:
        return [coefficient.name for coefficient in self.coefficients]

    def matrix(self, values: np.ndarray) -> np.ndarray:
        """`values`: cases × covariates, as `Column.values`. Result: cases × coefficients, without an intercept."""
        matrix = np.ones((len(self.coefficients), len(values)))
        for out, coefficient in zip(matrix, self.coefficients, strict=True):
            for place, category in coefficient.parts:
                covariate, own = self.covariates[place], values[:, place]
                if category is None:
                    out *= as_numbers(covariate.variable, own)
                else:
                    out *= np.where(np.isnan(own), np.nan, own == covariate.codes[category])
        return matrix.T

    def _name(self, parts: Sequence[tuple[int, int | None]]) -> str:
        names = []
        for place, category in dict.fromkeys(parts):
            covariate, power = self.covariates[place], parts.count((place, category))
            level = "" if category is None else f"={covariate.categories[category]}"
            names.append(covariate.variable.name + level + (f"^{power}" if power > 1 else ""))
        return ":".join(names)


def is_one_number(table: Table, column: Column) -> bool:
    """Numbers, 0 and 1 included, unless they name centres or diagnoses or are stated to be nominal."""
    spec, variable = column.spec, Variable.of(column)
    if column.id == table.design.centre:
        return False
    if variable.is_number or (numbers := variable.level_numbers) is None:
        return variable.is_number
    is_named = spec.role == Role.DIAGNOSIS or (spec.scale == Scale.NOMINAL and not spec.guessed)
    return not is_named or set(numbers) <= {0, 1}


def as_numbers(variable: Variable, values: np.ndarray) -> np.ndarray:
    """Positions among levels become the numbers that those spell."""
    if variable.is_number or (numbers := variable.level_numbers) is None:
        return values
    return np.append(numbers, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
