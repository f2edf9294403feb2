"""What a document is made of. All text is plain."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.compactness.analysis import Analysis
from engine.compactness.profile import Profile
from engine.modelling.performance import Risks
from engine.study.gaps import Gaps
from engine.study.models.result import ModelResult
from engine.study.models.sensitivity import Sensitivity
from engine.treatment.comparison import TreatmentComparison

Style = Literal["title", "section", "heading", "body", "small", "warning", "alert", "caption"]
Chart = Literal["ranking", "profile", "latent", "selection", "map", "changes"]
INDENT = "\u2003"  # before a cell's text, sets it in under the row above


@dataclass(frozen=True)
class Text:
    text: str  # an empty one takes no room
    style: Style = "body"


@dataclass(frozen=True)
class TableBlock:
    rows: Sequence[Sequence[str]]  # the first is the header
    names: int = 1  # how many columns hold words; figures follow


@dataclass(frozen=True)
class GapStrips:
    gaps: Gaps


@dataclass(frozen=True, eq=False)
class Figure:
    chart: Chart
    analysis: Analysis
    profile: Profile | None = None  # for that chart


@dataclass(frozen=True, eq=False)
class Curves:
    """The ROC curve, calibration plot and decision curve."""

    risks: Risks


@dataclass(frozen=True)
class FlowStep:
    who: str
    left_out: tuple[str, ...] = ()  # on the way to the next step: a heading, then the reasons


@dataclass(frozen=True)
class FlowChart:
    steps: tuple[FlowStep, ...]


@dataclass(frozen=True, eq=False)
class ModelFigure:
    chart: Literal["forest", "curves", "tipping"]
    result: ModelResult
    sensitivity: Sensitivity | None = None  # for the tipping point


@dataclass(frozen=True, eq=False)
class TreatmentFigure:
    result: TreatmentComparison


Picture = FlowChart | Figure | Curves | ModelFigure | TreatmentFigure
Block = Text | TableBlock | GapStrips | Picture


def capped_widths(wanted: np.ndarray, width: int) -> np.ndarray:
    """A table's widest columns give way until all fit; the first, with the names, less than the others."""
    room = np.where(np.arange(len(wanted)), 1, 1.5)
    return np.minimum(
        wanted, room * next((c for c in range(width, 0, -1) if np.minimum(wanted, room * c).sum() <= width), 1)
    )
