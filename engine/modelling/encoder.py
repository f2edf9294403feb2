"""Variables of any scale as named columns of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.arrays import known_of, largest
from engine.modelling.transform import Scaling, Transform
from engine.modelling.variable import Variable
from engine.progress import check_cancelled

MOST_LEVELS = 24
_LEAST_SPREAD = 0.3  # of an indicator, so that a rare level does not loom over everything else


@dataclass(frozen=True)
class Indicators:
    """A term for each of some levels of a nominal variable."""

    levels: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray

    @classmethod
    def standardised(cls, known: np.ndarray, most: int = MOST_LEVELS, fewest: int = 1) -> "Indicators":
        """For the commonest levels that have `fewest` cases. Of two levels the rarer says all."""
        levels, counts = np.unique(known if len(known) else [0.0], return_counts=True)
        order = largest(counts, None)
        order = order[1:] if len(levels) == 2 else order[: np.clip(np.sum(counts >= fewest), 1, most)]
        shares = counts[order] / counts.sum()
        return cls(levels[order], shares, np.maximum(np.sqrt(shares * (1 - shares)), _LEAST_SPREAD))

    @classmethod
    def dummies(cls, levels: np.ndarray) -> "Indicators":
        """0 and 1 for these levels; the others are the reference."""
        return cls(levels, np.zeros(len(levels)), np.ones(len(levels)))

    @classmethod
    def commonest(cls, known: np.ndarray, most: int = MOST_LEVELS) -> "Indicators":
        """Dummies, the commonest level first. The rarest needs none."""
        levels, counts = np.unique(known, return_counts=True)
        return cls.dummies(levels[largest(counts, min(len(levels) - 1, most))])

    def forward(self, values: np.ndarray) -> np.ndarray:
        """`values`: cases × 1."""
        return np.where(np.isnan(values), np.nan, ((values == self.levels) - self.centres) / self.spreads)


@dataclass(frozen=True, eq=False)
class Encoder:
    variables: tuple[Variable, ...]
    coders: Mapping[int, Transform | Indicators]  # by position in `variables`; the others get no term

    @classmethod
    def fit(
        cls,
        variables: Sequence[Variable],
        values: np.ndarray,
        scaling: Scaling = Scaling.STANDARD,
        *,
        only: Sequence[int] | None = None,
        most_levels: int = MOST_LEVELS,
        fewest_cases: int = 1,
    ) -> "Encoder":
        """A term for a number or an ordinal variable, indicators for a nominal one. `values`: cases × variables.

        With `Scaling.NONE` the indicators are dummies against the first level seen, as a regression reports them;
        with `Scaling.QUANTILES`, against the rarest.
        """
        coders: dict[int, Transform | Indicators] = {}
        for place in range(len(variables)) if only is None else only:
            check_cancelled()
            variable, known = variables[place], known_of(values[:, place])
            if not variable.is_nominal:
                is_evenly_spaced = not variable.is_number and scaling in (Scaling.LOG, Scaling.NORMAL_SCORES)
                coders[place] = Transform.fit(known, Scaling.STANDARD if is_evenly_spaced else scaling)
            elif scaling is Scaling.NONE:
                coders[place] = Indicators.dummies(np.unique(known)[1:])
            elif scaling is Scaling.QUANTILES:
                coders[place] = Indicators.commonest(known, most_levels)
            else:
                coders[place] = Indicators.standardised(known, most_levels, fewest_cases)
        return cls(tuple(variables), coders)

    @cached_property
    def blocks(self) -> dict[int, slice]:
        """Each variable's terms."""
        widths = [len(coder.levels) if isinstance(coder, Indicators) else 1 for coder in self.coders.values()]
        ends = np.cumsum(widths, dtype=int).tolist()
        return {place: slice(end - width, end) for place, width, end in zip(self.coders, widths, ends, strict=True)}

    @cached_property
    def owners(self) -> np.ndarray:
        """Each term's variable."""
        return np.array([place for place, block in self.blocks.items() for _ in range(block.start, block.stop)], int)

    @property
    def terms(self) -> list[str]:
        """Their names: `age`, `sex[male]`."""
        names = []
        for place, coder in self.coders.items():
            variable = self.variables[place]
            if isinstance(coder, Indicators):
                names += [f"{variable.name}[{variable.spell(level)}]" for level in coder.levels]
            else:
                names.append(variable.name)
        return names

    def __call__(self, values: np.ndarray, dtype: type = np.float64) -> np.ndarray:
        """Cases × variables to cases × terms; unknown stays NaN."""
        coded: np.ndarray = np.full((len(values), len(self.owners)), np.nan, dtype)
        is_empty = np.isnan(values).all(0).tolist()  # as most of a new patient's findings are
        for place, coder in self.coders.items():
            if not is_empty[place]:
                check_cancelled()
                coded[:, self.blocks[place]] = coder.forward(values[:, place, None])
        return coded
