"""How often held-out cases were classified rightly, never without what a guess would achieve."""

from dataclasses import dataclass

import numpy as np

from engine.words import listed, percent

_CRITICAL = 1.645  # one-sided, 5%


@dataclass(frozen=True, eq=False)
class Accuracy:
    classes: tuple[str, ...]
    confusion: np.ndarray  # true × predicted class
    groups: int  # the independent patients behind the cases

    @classmethod
    def of(cls, classes: tuple[str, ...], labels: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> "Accuracy":
        confusion = np.bincount(labels * len(classes) + predicted, minlength=len(classes) ** 2)
        return cls(classes, confusion.reshape(len(classes), -1), len(np.unique(groups)))

    @property
    def correct(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def base_rate(self) -> float:
        """The accuracy of always naming the commonest class."""
        return float(self.confusion.sum(1).max() / self.confusion.sum())

    @property
    def found(self) -> np.ndarray:
        """The sensitivity for each class."""
        return np.diag(self.confusion) / np.maximum(self.confusion.sum(1), 1)

    @property
    def beats_chance(self) -> bool:
        """Whether Cohen's kappa is above 0 at the 5% level, counting each group once."""
        true, named = self.confusion.sum(1) / self.confusion.sum(), self.confusion.sum(0) / self.confusion.sum()
        expected = true @ named
        variance = max(expected + expected**2 - (true * named) @ (true + named), 0) / self.groups
        return bool(self.correct - expected > _CRITICAL * np.sqrt(variance) + 1e-9)

    def comparison(self) -> str:
        """The sentences that belong beside the accuracy."""
        sizes = self.confusion.sum(1)
        worst_first = [place for place in np.argsort(self.found, kind="stable") if sizes[place]]
        found = listed([f"{percent(self.found[place])} of “{self.classes[place]}”" for place in worst_first], 6)
        return (
            f"Always naming “{self.classes[sizes.argmax()]}” would be right in {percent(self.base_rate)}. "
            f"Lacuna found {found}."
        )
