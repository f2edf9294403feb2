"""How alike the arms were before and after weighting, and the effect within groups of patients."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from engine.arrays import known_of
from engine.table import Column, Scale
from engine.treatment.effects import Effects, pooled_effects
from engine.treatment.sample import FEWEST, TreatedSample
from engine.treatment.terms import TermBasis

ALIKE = 0.1  # the standardised difference below which groups count as alike


@dataclass(frozen=True)
class Balance:
    """The largest standardised difference between two arms; for categories, of any level."""

    finding: str
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class BalanceGroup:
    finding: str
    values: str
    members: np.ndarray  # a mask of the patients
    effects: Effects


def balance_of(
    sample: TreatedSample, basis: TermBasis, completed: Sequence[np.ndarray], weights: np.ndarray
) -> list[Balance]:
    """Averaged over the completed tables. Both differences are in units of the unweighted spread within the arms."""
    members, means, variances = sample.members, [], []
    shares = np.array([own / own.sum(0) for own in (members * 1.0, members * weights[:, None])])
    for values in completed:
        coded = np.nan_to_num(basis.encoder(values))
        means.append(shares.transpose(0, 2, 1) @ coded)
        variances.append(np.mean([coded[own].var(0, ddof=1) for own in members.T], 0))
    gaps = np.ptp(np.mean(means, 0), axis=1) / np.sqrt(np.mean(variances, 0)).clip(0.01)
    found = [
        Balance(sample.findings[place].name, *gaps[:, block].max(1).tolist())
        for place, block in basis.encoder.blocks.items()
    ]
    return sorted(found, key=lambda balance: -balance.before)


def subgroups_of(
    sample: TreatedSample,
    values: np.ndarray,
    held_out: Mapping[int, np.ndarray],
    scores: Sequence[np.ndarray],
    among: np.ndarray,
) -> list[BalanceGroup]:
    """Of each finding's `held_out` patients. Groups with too few of some arm are passed over.

    `scores`: patients × arms, for each completed table.
    """
    found = []
    for finding, unused in held_out.items():
        for words, own in _groups(sample.findings[finding], values[:, finding]):
            own = own & among & unused
            if (sizes := sample.members[own].sum(0)).min() >= FEWEST / 2:
                effects = pooled_effects([each[own] for each in scores], sizes, sample.is_risk)
                found.append(BalanceGroup(sample.findings[finding].name, words, own, effects))
    return found


def _groups(column: Column, values: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Its levels, or its thirds."""
    levels = np.unique(known := known_of(values))
    if column.spec.scale == Scale.NOMINAL or len(levels) <= 4:
        yield from ((column.spell_one(level), values == level) for level in levels.tolist())
        return
    cuts = np.unique([-np.inf, *np.quantile(known, [1 / 3, 2 / 3, 1], method="lower")])
    for low, high in pairwise(cuts):
        own = (values > low) & (values <= high)
        yield " to ".join(dict.fromkeys(map(column.spell_one, (values[own].min(), high)))), own
