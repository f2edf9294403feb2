"""The words for what a column is and what a cell is. Saved projects hold these values, so they never change."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum

import numpy as np


class Scale(StrEnum):
    RATIO = "ratio"
    INTERVAL = "interval"
    ORDINAL = "ordinal"
    NOMINAL = "nominal"

    @property
    def is_number(self) -> bool:
        return self in (Scale.RATIO, Scale.INTERVAL)


class Role(StrEnum):
    FINDING = "finding"
    DIAGNOSIS = "diagnosis"
    OUTCOME = "outcome"  # known only afterwards
    TREATMENT = "treatment"
    IDENTIFIER = "identifier"
    DATE = "date"
    TEXT = "free text"
    IGNORED = "ignored"

    @property
    def is_studied(self) -> bool:
        return self in (Role.FINDING, Role.DIAGNOSIS, Role.OUTCOME, Role.TREATMENT)

    @property
    def has_scale(self) -> bool:
        """Whether its cells are numbers or levels."""
        return self.is_studied or self == Role.IGNORED


class State(IntEnum):
    OBSERVED = 0
    GAP = 1
    NOT_APPLICABLE = 2
    BOUND = 3  # <0.1: models read its limit
    UNREADABLE = 4  # 6O among numbers: kept, flagged, not used
    QUERIED = 5  # a likely gap code such as 999: kept, not used until the user decides
    FILLED = 6
    STALE = 7  # filled, but an observed finding of its row has changed since

    @property
    def is_known(self) -> bool:
        return self in (State.OBSERVED, State.BOUND)


class Mark(IntEnum):
    """What was decided about a cell; its text gives the rest of its state."""

    NONE = 0
    NOT_APPLICABLE = 1
    FILLED = 2
    STALE = 3
    REJECTED = 4  # a gap whose suggestion the user turned down
    STRUCK = 5  # struck out in the workbook: kept, and queried


class Grade(IntEnum):
    WEAK = 0
    FAIR = 1
    STRONG = 2

    @property
    def key(self) -> str:
        """As files and the command line spell it."""
        return self.name.lower()

    @property
    def word(self) -> str:
        return ("weak", "fair", "strong")[self]


class Form(StrEnum):
    """What a column's digits stand for, which one text alone cannot tell."""

    PLAIN = "plain"
    FLAGGED = "flagged"  # 5.9 H is 5.9
    DURATION = "duration"  # 32:15 is 32.25
    WEEKS = "weeks"  # 37+6 is 37 and six sevenths
    DAY_NUMBERS = "day numbers"  # 44301 is a date, as Excel counts
    CODES = "codes"  # 250.0 and 250.00 are two words
    CHOICES = "choices"  # 1,2 is the set of 1 and 2

    @property
    def is_words(self) -> bool:
        return self in (Form.CODES, Form.CHOICES)


class Doubt(StrEnum):
    """What had to be assumed in reading a column, and is still to be asked."""

    DECIMAL = "decimal"
    DATE_ORDER = "date order"
    CENTURY = "century"
    SWAPPED_DATES = "swapped dates"
    FORM = "form"


EDITION = 2  # of the rules for reading a text


@dataclass(frozen=True)
class Notation:
    """How a column spells numbers and dates. It decides only what a text leaves open: 1,200 or 03/04/2021."""

    decimal: str = "."
    day_first: bool = True
    suffix: str = ""  # a unit written after the numbers, as in 12% or 70 kg
    form: Form = Form.PLAIN
    either_order: bool = False  # both 25/04 and 04/26 occur, and each is read in the one way that it can be
    is_past: bool = False  # no date lies ahead, as with births
    last_year: int | None = None  # that two digits can mean; else next year
    words: tuple[tuple[str, str], ...] = ()  # each with what the user said that it stands for: none, 0; nd, <50
    is_lenient: bool = False  # “female.” is the level “female”; not in projects saved without it
    edition: int = EDITION  # 1 in a project of format 1, whose cells keep their meaning

    def __post_init__(self) -> None:
        object.__setattr__(self, "form", Form(self.form))
        object.__setattr__(self, "words", tuple(map(tuple, self.words)))

    def spell(self, number: float) -> str:
        """In full, where a column would round it to its own precision."""
        return np.format_float_positional(number, trim="-").replace(".", self.decimal)


UNFILLED = {
    "calculated": "REDCap calculates this column from others.",
    "logic": "REDCap asks this only of some patients, so a blank may be a skipped question. See About this table.",
}
WITHHELD = {
    "units": "This column seems to hold more than one unit. It is not used as it is until you convert it.",
    "unit_column": "This column says which unit each result is in, and that is never guessed.",
    "results": "This table is a list of results. Nothing is filled until each test has a column of its own.",
}


@dataclass(frozen=True)
class Part:
    """What a column holds of another's cells: the piece at a position, or whether one choice is among them."""

    whole: int  # that column's id
    separator: str
    position: int = 0
    choice: str = ""


@dataclass(frozen=True)
class ReferenceRange:
    """What is normal, with both ends included, for the patients of a sex and an age in years."""

    low: float | None = None
    high: float | None = None
    sex: str = ""  # female or male; empty for both
    age_from: float | None = None
    age_under: float | None = None

    @property
    def ends(self) -> tuple[float, float]:
        return -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high

    @property
    def ages(self) -> tuple[float, float]:
        return self.age_from or 0, np.inf if self.age_under is None else self.age_under


@dataclass(frozen=True)
class Spec:
    name: str
    scale: Scale = Scale.NOMINAL
    role: Role = Role.FINDING
    unit: str = ""
    low: float | None = None
    high: float | None = None
    levels: tuple[str, ...] = ()  # as listed by the user or the file; empty: those seen, in their natural order
    gap_codes: tuple[str, ...] = ()  # texts that mean "no value" here
    queried: tuple[float, ...] = ()  # likely gap codes that await the user's word
    unused: tuple[float, ...] = ()  # the lowest and highest of the numbers that may be in another unit
    withheld: str = ""  # a key of WITHHELD, while a question keeps the column from being filled
    conversions: tuple[str, ...] = ()  # each change of unit so far, in words
    reference: tuple[ReferenceRange, ...] = ()  # confirmed by the user; unlike the limits, no fill reads them
    sexes: tuple[str, ...] = ()  # the codes for female and for male, in a column of sexes
    notation: Notation = Notation()
    doubts: tuple[Doubt, ...] = ()
    part: Part | None = None  # of a column that was split
    formula: str = ""  # of a computed column
    label: str = ""  # a longer description, as SPSS and Stata files hold
    source: str = ""  # bedside, laboratory, imaging or invasive
    unfilled: str = ""  # a key of UNFILLED, where the file shows that a blank need not be a gap
    identifying: bool = False  # by the file's word, as REDCap's dictionary flags it
    hidden: bool = False  # in the workbook that it came from, so that it is not shared unasked
    guessed: bool = True  # False once the user or the file has stated the scale or role
    role_stated: bool = False  # by the user, so that the design's inference leaves it alone

    def __post_init__(self) -> None:
        # Every analysis reads a diagnosis as levels, also where a file codes it 1, 2, 3.
        if self.role == Role.DIAGNOSIS and self.scale.is_number:
            object.__setattr__(self, "scale", Scale.NOMINAL)

    @property
    def title(self) -> str:
        """The name with the unit, unless it holds that already."""
        is_named = re.search(rf"(?<![^\W\d_]){re.escape(self.unit)}(?![^\W_])", self.name)
        return self.name if not self.unit or is_named else f"{self.name} ({self.unit})"
