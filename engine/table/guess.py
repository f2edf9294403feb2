"""What a column most likely is, from its name and its texts.

Only findings are filled, so any other role needs good evidence: where name and values disagree, it stays a finding.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.table.column import Column
from engine.table.forms import FormHint, guess_form, with_form
from engine.table.gap_codes import likely_gap_codes
from engine.table.levels import natural_order
from engine.table.names import Hint, unit_in
from engine.table.notation import notation_evidence
from engine.table.parsing import TextKind, as_negative, is_code
from engine.table.reasons import reasons_in
from engine.table.spec import Form, Mark, Notation, Role, Scale
from engine.table.table import Table

_MOST_GRADES = 11  # a score from 0 to 10
_MOST_LEVELS = 100
_MOST_TEXTS_SEARCHED = 20_000
_FEW_REMARKS = 5  # that so few repeat does not make them levels
_SAMPLE = 300
UNITS_OF_FORMS = {Form.DURATION: "h", Form.WEEKS: "weeks"}
_CODE = re.compile(r"(?=.*\d)[\w./#-]{3,}")


def guess_notation(strings: Sequence[str] | np.ndarray) -> Notation:
    return notation_evidence(strings).notation(".", day_first=True)


@dataclass(frozen=True)
class _Cells:
    """The observed cells of a column, counted."""

    by_kind: np.ndarray
    distinct: int
    sample: list[str]  # of the distinct texts
    numbers: np.ndarray  # distinct and rising
    counts: np.ndarray  # of each number

    @property
    def present(self) -> int:
        return int(self.by_kind[: TextKind.GAP].sum())

    @property
    def are_unique(self) -> bool:
        return self.distinct >= 0.95 * self.present

    @property
    def are_whole(self) -> bool:
        return not np.any(self.numbers % 1)

    @property
    def are_numbers(self) -> bool:
        """Despite some typing errors. Bounds throughout, as in <=45 and >60, are levels."""
        numbers, bounds = self.by_kind[TextKind.NUMBER], self.by_kind[TextKind.BOUND]
        enough = 0.5 if len(self.numbers) > _MOST_GRADES else 0.65
        return bool(numbers and numbers + bounds > enough * self.present)


def _count(column: Column) -> _Cells:
    texts = column.texts
    counted = column.marks == Mark.NONE.value
    if column.spec.gap_codes:
        counted &= ~column.gaps
    uses = np.bincount(column.codes if counted.all() else column.codes[counted], minlength=len(texts))
    if column.spec.notation.edition > 1 and len(texts) <= _MOST_TEXTS_SEARCHED:
        # However many results are "not detected", many distinct numbers beside them are measurements.
        numbers = np.unique(texts.numbers[(uses > 0) & (texts.kinds == TextKind.NUMBER.value)])
        if len(numbers) > 2 and not _are_grades(numbers) and np.any(texts.kinds == TextKind.WORD.value):
            uses[texts.open_words] = 0
            words = np.flatnonzero(texts.kinds == TextKind.WORD.value)
            uses[words[[bool(as_negative(text)) for text in texts.strings[words]]]] = 0
    used = np.flatnonzero((uses > 0) & (texts.kinds < TextKind.GAP.value))
    numeric = used[texts.kinds[used] == TextKind.NUMBER.value]
    numbers, places = np.unique(texts.numbers[numeric], return_inverse=True)
    sample = [text.strip() for text in texts.strings[used[:: len(used) // _SAMPLE + 1]]]
    return _Cells(
        np.bincount(texts.kinds, uses, len(TextKind)), len(used), sample, numbers, np.bincount(places, uses[numeric])
    )


def with_guessed_reading(column: Column, keeps_form: bool = False) -> Column:
    """With its reasons for gaps, and what its digits stand for. A form that it has stays."""
    spec = column.spec
    if spec.notation.edition == 1:
        return column
    if reasons := reasons_in(column):
        column = column.with_spec(replace(spec, gap_codes=(*spec.gap_codes, *reasons)))
    is_settled = keeps_form or spec.notation.form is not Form.PLAIN or spec.levels or spec.formula
    if is_settled or not (guess := guess_form(column)):
        return column
    is_label = guess.form is Form.CODES and _role(spec.name, _count(column), len(column)) in (
        Role.IDENTIFIER,
        Role.TEXT,
    )
    return column if is_label and not FormHint.CODES.fits(spec.name) else with_form(column, guess)


def guess_column(column: Column, keeps_reading: bool = False) -> Column:
    """The column with its scale, role and likely gap codes guessed afresh, and a unit if it has none."""
    column = column if keeps_reading else with_guessed_reading(column)
    spec, cells = column.spec, _count(column)
    role = _role(spec.name, cells, len(column))
    scale, queried = Scale.NOMINAL, tuple[float, ...]()
    if role == Role.DATE:
        scale = Scale.INTERVAL
    elif role == Role.FINDING:
        scale, queried = _scale(column, cells)
    unit = spec.unit or spec.notation.suffix.strip() or unit_in(spec.name) or UNITS_OF_FORMS.get(spec.notation.form, "")
    return column.with_spec(replace(spec, scale=scale, role=role, unit=unit, queried=queried))


def _role(name: str, cells: _Cells, height: int) -> Role:
    if cells.by_kind[TextKind.DATE] >= cells.present / 2 > 0:
        return Role.DATE
    if _is_identifier(name, cells, height):
        return Role.IDENTIFIER
    if Hint.DIAGNOSIS.fits(name) and not (cells.are_numbers and not cells.are_whole):
        return Role.DIAGNOSIS
    return Role.TEXT if _is_free_text(name, cells) else Role.FINDING


def _is_identifier(name: str, cells: _Cells, height: int) -> bool:
    if cells.are_numbers and not Hint.ID.fits(name):
        is_prothrombin = Hint.PROTHROMBIN.fits(name) and cells.numbers[0] > 5 and cells.numbers[-1] < 200
        if is_prothrombin or not cells.are_whole:
            return False
    if Hint.PATIENT.fits(name):  # but "case" may hold yes and no
        return cells.distinct > 2 or cells.are_unique or Hint.ID.fits(name)
    if Hint.FULL_NAME.fits(name):  # however many visits each patient has
        return cells.distinct > 2 or cells.distinct >= cells.present / 2
    if Hint.ID.fits(name):  # but "ward id" holds a few wards
        return cells.distinct > _MOST_LEVELS or cells.distinct >= cells.present / 2
    if Hint.NUMBERED.fits(name) and _are_record_numbers(cells) and not Hint.PERSONAL.fits(name):
        return True
    if not cells.are_unique or Hint.PERSONAL.fits(name) or cells.present < 0.9 * height:
        return False
    if cells.are_numbers and cells.are_whole:
        is_serial = cells.numbers[0] in (0, 1) and cells.numbers[-1] - cells.numbers[0] == height - 1
        has_codes = sum(map(is_code, cells.sample)) > len(cells.sample) / 2 and len(cells.sample[0]) > 2
        is_long = cells.numbers[0] >= 1e8 and len({len(text) for text in cells.sample}) == 1
        is_rising = cells.sample == sorted(cells.sample, key=lambda text: (len(text), text))
        is_dense = height >= 100 and cells.numbers[-1] - cells.numbers[0] < 1.5 * height  # a series with a few left out
        is_numbering = is_rising and (Hint.SERIAL.fits(name) or (is_serial and height >= 20) or is_dense)
        return bool(is_numbering or has_codes or (is_long and height >= 20))
    is_coded = all(_CODE.fullmatch(text) and re.search(r"[^\W\d]|\d-\d+-", text) for text in cells.sample)
    return height >= 8 and not cells.are_numbers and is_coded


def _are_record_numbers(cells: _Cells) -> bool:
    """Five digits or more, of which the last varies freely, as that of so large a count would not."""
    is_long = cells.are_numbers and np.median(cells.numbers) >= 10_000
    return bool(is_long and np.mean(cells.numbers % 10 == 0) < 0.5 and cells.distinct > max(2, cells.present / 20))


def _is_free_text(name: str, cells: _Cells) -> bool:
    is_varied = cells.distinct > cells.present / 2
    if Hint.PERSONAL.fits(name):  # but "phone" may hold yes and no
        return is_varied or cells.distinct > 5
    if cells.are_numbers:
        return False
    if Hint.TEXT.fits(name):
        return is_varied or cells.present < _FEW_REMARKS or any(len(text.split()) > 2 for text in cells.sample)
    is_prose = sum(len(text.split()) > 4 for text in cells.sample) > len(cells.sample) / 2
    is_many = cells.distinct > _MOST_LEVELS and cells.distinct > cells.present / 10
    return is_many or (is_varied and (cells.distinct > 30 or is_prose)) or cells.distinct > 5 * _MOST_LEVELS


def _scale(column: Column, cells: _Cells) -> tuple[Scale, tuple[float, ...]]:
    name = column.name
    if column.spec.notation.form.is_words:
        return Scale.NOMINAL, ()
    others = cells.present - cells.by_kind[TextKind.NUMBER]
    # Numbers beside words may be the grades of one scale: 0, trace, 1+; or 0, 1, 2, >2.
    if not cells.are_numbers or (others and cells.distinct <= 7 and cells.present >= 4 * cells.distinct):
        if cells.distinct <= 30 and _has_ordered_levels(column):
            return Scale.ORDINAL, ()
        if not cells.are_numbers:
            return Scale.NOMINAL, ()
    queried = likely_gap_codes(name, cells.numbers, cells.counts)
    numbers = cells.numbers[~np.isin(cells.numbers, queried)]
    scale = (
        None if cells.by_kind[TextKind.BOUND] else _scale_of_codes(column, numbers, cells.counts.sum() / len(numbers))
    )
    are_years = cells.are_whole and 1900 <= numbers[0] < numbers[-1] <= 2100
    return scale or (
        Scale.INTERVAL if numbers[0] < 0 or are_years or Hint.INTERVAL.fits(name) else Scale.RATIO
    ), queried


def _scale_of_codes(column: Column, numbers: np.ndarray, repeats: float) -> Scale | None:
    """None where the numbers are amounts, not codes for answers."""
    name = column.name
    if column.spec.notation.suffix or unit_in(name) or column.spec.notation.form is not Form.PLAIN:
        return None
    if np.isin(numbers, (0, 1)).all():
        return Scale.NOMINAL
    if Hint.COUNT.fits(name) or repeats < 2:
        return None
    if _are_steps(numbers) and repeats >= 10:
        return Scale.ORDINAL
    if np.any(numbers % 1):
        return None
    if numbers.tolist() == [1, 2] or (Hint.CODED.fits(name) and len(numbers) <= 30):
        return Scale.NOMINAL
    # Of codes such as 3, 6 and 7, no fill may be 5.
    are_codes = (
        len(numbers) <= 5 and numbers[0] >= 0 and numbers[-1] <= 9 and repeats >= 20 and not Hint.AMOUNT.fits(name)
    )
    return Scale.ORDINAL if (are_codes and len(numbers) > 2) or (_are_grades(numbers) and repeats >= 4) else None


def _has_ordered_levels(column: Column) -> bool:
    levels = column.with_spec(replace(column.spec, scale=Scale.NOMINAL, role=Role.FINDING, queried=())).levels
    return len(levels) > 2 and natural_order(levels, column.spec.notation) is not None


def _are_grades(numbers: np.ndarray) -> bool:
    """A short run of small whole numbers with hardly a hole in it."""
    span = numbers[-1] - numbers[0] + 1
    return bool(len(numbers) > 2 and -3 <= numbers[0] <= 2 and span <= min(_MOST_GRADES, len(numbers) + 1))


def _are_steps(numbers: np.ndarray) -> bool:
    """A few evenly spaced readings with none between, as a dipstick's 1.005, 1.010 and 1.015, or 0, 25, 50."""
    if not 2 < len(numbers) <= 7:
        return False
    steps = np.diff(numbers)
    is_last_digit = np.isclose(np.log10(steps[0]), round(np.log10(steps[0]))) and steps[0] <= 1
    return bool(np.allclose(steps, steps[0]) and not is_last_digit)


def guess_table(table: Table) -> Table:
    """What only the whole table tells: it has one diagnosis at most, the stated one or else the last."""
    diagnoses = sorted(table.with_role(Role.DIAGNOSIS), key=lambda column: not column.spec.guessed)
    return table.with_columns(*(column.with_spec(replace(column.spec, role=Role.OUTCOME)) for column in diagnoses[:-1]))


def guess_aliases(table: Table) -> Table:
    """Words that differ from patient to patient, and stay the same over their visits, name the patient."""
    if not table.identifier:
        return table
    patients, aliases = table.identifier.codes, []
    count = np.count_nonzero(np.bincount(patients)[1:])
    for column in table.findings:
        if column.spec.guessed and column.spec.scale == Scale.NOMINAL and len(column.levels) >= max(0.9 * count, 8):
            pairs = np.unique(np.column_stack([patients, column.values])[column.known], axis=0)
            if len(pairs) <= 1.1 * count and count <= 0.8 * len(table):
                aliases.append(column.with_spec(replace(column.spec, role=Role.TEXT)))
    return table.with_columns(*aliases)


def guess_last_column(table: Table) -> Table:
    """A file's last column, if it is complete and named like "class" or "heart disease", is its diagnosis."""
    last = table.columns[-1]
    is_open = not table.diagnosis and last.spec.guessed and last.spec.role == Role.FINDING
    if is_open and Hint.CLASS.fits(last.name) and not last.gap_count and 1 < len(last.levels) <= len(last) / 3:
        return table.with_columns(last.with_spec(replace(last.spec, role=Role.DIAGNOSIS, scale=Scale.NOMINAL)))
    return table
