"""From columns of texts to a table: how they spell numbers and dates, what each is, and what stayed undecided."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np

from engine.files.options import ReadOptions
from engine.progress import Progress
from engine.table import Column, Mark, Notation, Role, Spec, Table
from engine.table.build import assemble, coded_column
from engine.table.dates import has_short_year, iso_date, spell_days, swapped
from engine.table.edits import change_spec
from engine.table.forms import FormHint, Guess, with_form
from engine.table.guess import guess_aliases, guess_column, guess_last_column
from engine.table.notation import NotationEvidence, notation_evidence
from engine.table.parsing import NOT_APPLICABLE, TextKind, key_of
from engine.table.spec import Doubt, Form

_SAMPLE = 300
_OLDEST = 110
_YEAR_2000 = 10_957  # days since 1970
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, eq=False)
class RawColumn:
    spec: Spec  # its name, and whatever else the file says of it
    strings: np.ndarray  # distinct, the first of them empty
    codes: np.ndarray
    stated: dict[str, Any] = field(default_factory=dict)  # fields of the spec that no guess may change


def interpret(
    raws: Sequence[RawColumn], options: ReadOptions, notes: Sequence[str], progress: Progress
) -> tuple[Table, ReadOptions]:
    """The table, and the options with the decimal mark and order of dates that were assumed.

    Without a separator the file is not text, so a point in its numbers is always the decimal mark.
    """
    evidence = []
    for raw in raws:
        progress.check()
        evidence.append(notation_evidence(raw.strings))
    usual = _usual_notation(evidence, options)
    columns = []
    for done, (raw, found) in enumerate(zip(raws, evidence, strict=True)):
        progress.report(done / len(raws), "Looking at the columns")
        columns.append(_column(raw, _notation(found, evidence, usual, options), options))
    if any(map(_has_numbered_choices, columns)):  # their commas are no decimal marks
        pairs = zip(columns, evidence, strict=True)
        evidence = [
            NotationEvidence() if column.spec.notation.form is Form.CHOICES else found for column, found in pairs
        ]
        usual = _usual_notation(evidence, options)
        notations = (_notation(found, evidence, usual, options) for found in evidence)
        columns = [
            _without_choices(column, evidence)
            if column.spec.notation.form is Form.CHOICES or column.spec.notation.decimal == notation.decimal
            else _column(raw, notation, options)
            for raw, column, notation in zip(raws, columns, notations, strict=True)
        ]
    columns = list(_with_doubts(columns, evidence, usual, options))
    table = guess_last_column(guess_aliases(assemble(columns, notes)))
    return with_chosen_specs(table, options), replace(options, decimal=usual.decimal, day_first=usual.day_first)


def with_chosen_specs(table: Table, options: ReadOptions) -> Table:
    for column in table.columns:
        chosen = {"scale": options.scales.get(column.name), "role": options.roles.get(column.name)}
        table = change_spec(table, column.id, **{key: value for key, value in chosen.items() if value})
    return table


def _usual_notation(evidence: Sequence[NotationEvidence], options: ReadOptions) -> Notation:
    """For the columns that do not show their own: the user's word, else the other columns', else the likeliest."""
    marks = Counter(found.decimal for found in evidence if found.decimal).most_common(1)
    orders = Counter(found.day_first for found in evidence if found.day_first is not None).most_common(1)
    decimal = options.decimal or (marks[0][0] if marks else "," if options.separator == ";" else ".")
    day_first = options.day_first if options.day_first is not None else orders[0][0] if orders else True
    return Notation(decimal, bool(day_first))


def _notation(
    found: NotationEvidence, evidence: Sequence[NotationEvidence], usual: Notation, options: ReadOptions
) -> Notation:
    notation = found.notation(usual.decimal, usual.day_first)
    if options.decimal:
        return replace(notation, decimal=options.decimal)
    # 1.025 is a thousand only beside decimal commas. A workbook's own numbers have points, but never a final zero.
    has_commas = found.decimal == "," or (options.separator != "," and any(other.decimal == "," for other in evidence))
    is_text = options.separator or found.open_number.endswith("0")
    if "." in found.open_number and not (is_text and has_commas):
        return replace(notation, decimal=".")
    return notation


def _column(raw: RawColumn, notation: Notation, options: ReadOptions) -> Column:
    notation = replace(
        notation, form=raw.spec.notation.form, is_past=FormHint.BIRTH.fits(raw.spec.name), is_lenient=True
    )
    spec = replace(raw.spec, notation=notation, gap_codes=(*raw.spec.gap_codes, *options.gap_markers))
    column = coded_column(spec.name, raw.strings, raw.codes, spec)
    words = np.flatnonzero(column.texts.kinds == TextKind.WORD.value)
    long_enough = words[np.fromiter(map(len, raw.strings[words]), int, len(words)) >= len(NOT_APPLICABLE)].tolist()
    if inapplicable := [code for code in long_enough if key_of(raw.strings[code]).strip("[]") == NOT_APPLICABLE]:
        column = column.with_marks(np.flatnonzero(np.isin(raw.codes, inapplicable)), Mark.NOT_APPLICABLE)
    column = guess_column(column)
    if not raw.stated or column.spec.role in (Role.IDENTIFIER, Role.DATE):
        return column
    return column.with_spec(replace(column.spec, **raw.stated, guessed=False))


def _has_numbered_choices(column: Column) -> bool:
    return column.spec.notation.form is Form.CHOICES and column.spec.notation.decimal == ","


def _without_choices(column: Column, evidence: Sequence[NotationEvidence]) -> Column:
    """Beside columns with decimal commas, a doubtful 1,2 is likelier a number. It is still asked about."""
    spec = column.spec
    is_doubted = spec.notation.form is Form.CHOICES and Doubt.FORM in spec.doubts
    if not is_doubted or not any(found.decimal == "," for found in evidence):
        return column
    return guess_column(with_form(column, Guess(Form.PLAIN, is_sure=False)), keeps_reading=True)


def _with_doubts(
    columns: Sequence[Column], evidence: Sequence[NotationEvidence], usual: Notation, options: ReadOptions
) -> Iterator[Column]:
    """Each column with what reads two ways in it, where neither the user nor the table's other texts decide."""
    marks = {found.decimal for found in evidence} - {None}
    orders = {found.day_first for found in evidence} - {None}
    is_order_shown = len(orders) == 1 and not any(found.either_order for found in evidence)
    last_year = _last_year_of_birth(columns)
    for column, found in zip(columns, evidence, strict=True):
        doubts = []
        if not options.decimal and _is_number_in_doubt(column, found, usual, marks):
            doubts.append(Doubt.DECIMAL)
        if column.is_date:
            is_open = found.either_order or (found.day_first is None and not is_order_shown)
            if found.open_date and is_open and options.day_first is None:
                doubts.append(Doubt.DATE_ORDER)
            if not found.open_date and found.day_first is not None and _is_half_converted(column):
                doubts.append(Doubt.SWAPPED_DATES)
            if any(map(has_short_year, column.texts.strings[:_SAMPLE])):
                column = _with_century(column, last_year)
            if _is_century_in_doubt(column):
                doubts.append(Doubt.CENTURY)
        yield column.with_spec(replace(column.spec, doubts=(*column.spec.doubts, *doubts))) if doubts else column


def _is_number_in_doubt(column: Column, found: NotationEvidence, usual: Notation, marks: set[str | None]) -> bool:
    if not found.open_number or found.decimal or not column.spec.role.has_scale or column.spec.notation.form.is_words:
        return False
    if "," in found.open_number:
        return len(marks) != 1
    return "," in (column.spec.notation.decimal, usual.decimal)  # nobody doubts 1.025 among decimal points


def _is_half_converted(column: Column) -> bool:
    """Excel, set to the other order, converts 06/04/2021 wrongly and leaves 25/04/2021 as text."""
    converted = [text for text in column.texts.strings if _ISO_DAY.match(text)]
    return all(int(text[8:10]) <= 12 for text in converted) and any(map(swapped, converted))


def _last_year_of_birth(columns: Sequence[Column]) -> int | None:
    """Nobody is born long after the table's last other date."""
    if not any(column.is_date and column.spec.notation.is_past for column in columns):
        return None
    others = (column.texts.days for column in columns if column.is_date and not column.spec.notation.is_past)
    last = max((np.nanmax(days, initial=0) for days in others), default=0)
    return max(int(spell_days(last)[:4]) + 1, 1999) if last > 1 else None


def _with_century(column: Column, last_year_of_birth: int | None) -> Column:
    """Among dates that are mostly decades old, none lies ahead, whatever the column's name."""
    notation, days = column.spec.notation, column.texts.days
    if notation.is_past:
        notation = replace(notation, last_year=last_year_of_birth)
    elif np.count_nonzero(days < _YEAR_2000) > np.count_nonzero(days >= _YEAR_2000):
        notation = replace(notation, is_past=True)
    return column.with_spec(replace(column.spec, notation=notation))


def _is_century_in_doubt(column: Column) -> bool:
    """A birth that would be possible in either century; another date that is read as a lifetime ago."""
    notation, this_year = column.spec.notation, date.today().year
    short = filter(has_short_year, column.texts.strings[:: len(column.texts) // _SAMPLE + 1])
    years = [int(iso[:4]) for text in short if (iso := iso_date(text, notation))]
    if not notation.is_past:
        return any(year < this_year - 80 for year in years)
    return any(year >= 2000 and (notation.last_year or this_year) - year + 100 <= _OLDEST for year in years)
