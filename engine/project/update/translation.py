"""An export's column in the terms of the table's: its notation, its codes for gaps and its unit."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import known_of
from engine.clinical.findings.dictionary import conversion, finding_named, unit_named, unit_of
from engine.clinical.units.shifts import find_shift
from engine.clinical.units.spelling import Conversion, bound_sign, unit_key
from engine.table import Column, Notation, Role, State, Table
from engine.table.dates import iso_date
from engine.table.gap_codes import likely_gap_codes
from engine.table.notation import notation_evidence
from engine.table.parsing import TextKind, key_of
from engine.table.spec import Doubt, Form
from engine.table.texts import Texts

_FAR = 5  # times, between the medians of two columns that cannot be in one unit
_MOST_LEVELS = 12
_NUMBER_FORMS = Form.FLAGGED, Form.WEEKS, Form.DURATION


@dataclass(frozen=True)
class FileEvidence:
    """What some text of a file proves, for all its columns."""

    decimal: bool
    date_order: bool

    @classmethod
    def by(cls, table: Table) -> "FileEvidence":
        found = [notation_evidence(c.texts.strings) for c in table.columns if c.is_number or c.is_date]
        return cls(any(one.decimal for one in found), any(one.day_first is not None for one in found))


@dataclass(frozen=True)
class Translation:
    column: Column  # the table's, read with what the export adds to its spec
    strings: np.ndarray  # each of the export's texts, as that column would hold it
    rounding: np.ndarray | None = None  # of each converted text, in the table's unit
    notes: tuple[str, ...] = ()
    doubt: str = ""  # why the two may not measure the same
    change: Conversion | None = None  # from the export's unit to the table's


def translate(column: Column, counterpart: Column, evidence: FileEvidence, source: str = "the export") -> Translation:
    """`source` is what the notes call the counterpart's table."""
    reread = _reread(column, counterpart, evidence)
    notes = []
    if reread.spec.notation != column.spec.notation:
        what = "order of day and month" if column.is_date else "decimal mark"
        notes.append(f"The {what} in “{column.name}” is settled by {source}, so your table is now read that way too.")
    column = _with_readings_of(reread, counterpart)
    strings = _in_notation(counterpart.texts, column.spec.notation, evidence)
    gaps = np.unique(counterpart.codes[counterpart.gaps])
    strings[gaps[_states_in(column, strings[gaps]) != State.GAP.value]] = ""
    if not column.is_number:
        column = _with_queried_codes(column, counterpart, is_in_one_unit=True)
        return Translation(column, strings, None, tuple(notes), _doubt_of_levels(column, counterpart, source))
    # A short export may be too little to guess its scale from.
    counterpart = counterpart.with_spec(replace(counterpart.spec, scale=column.spec.scale, role=Role.FINDING))
    ours, theirs = (one.spec.unit or unit_named(one.name) for one in (column, counterpart))
    change, doubt = Conversion(1.0, 0.0), ""
    if ours and theirs and unit_key(ours) != unit_key(theirs):
        if found := conversion(theirs, ours, finding_named(column.name)):
            change = found
        else:
            doubt = (
                f"“{column.name}” is in {ours} in your table but in {theirs} in {source}, which cannot be converted."
            )
    column = _with_queried_codes(column, counterpart, change.changes_nothing)
    if not ours or not theirs or counterpart.spec.conversions:  # which may rest on the unit of a former export
        doubt = _doubt_of_size(
            column, counterpart.with_spec(replace(counterpart.spec, queried=column.spec.queried)), source
        )
    if change.changes_nothing and counterpart.spec.notation.suffix in ("", column.spec.notation.suffix):
        return Translation(column, strings, None, tuple(notes), doubt)
    if not change.changes_nothing:
        notes.append(f"In {source}, “{counterpart.name}” is converted from {theirs} to {ours}.")
    return Translation(column, *_converted(column, counterpart, strings, change), tuple(notes), doubt, change)


def doubt_of_ratio(name: str, ours: np.ndarray, theirs: np.ndarray) -> str:
    """From the values of matched rows: all differing by one factor, as kilograms and pounds do."""
    both = (abs(ours) > 0) & (abs(theirs) > 0)
    ratios = theirs[both] / ours[both]
    if len(np.unique(ours[both])) < 3 or 0.8 < (ratio := float(np.median(ratios))) < 1.25:
        return ""
    if np.mean(abs(ratios / ratio - 1) < 0.05) < 0.9:
        return ""
    return f"The export's “{name}” is {ratio:.3g} times your table's in row after row, as if its unit had changed."


def _with_queried_codes(column: Column, counterpart: Column, is_in_one_unit: bool) -> Column:
    """Numbers such as 999 that are new to the column await the user's word, as they would on opening."""
    if not column.spec.role.is_studied:
        return column
    held, arriving = (known_of(one.texts.numbers[one.codes[one.known]]) for one in (column, counterpart))
    numbers, counts = np.unique(np.concatenate([held, arriving]), return_counts=True)
    likely = likely_gap_codes(column.name, numbers, counts) if is_in_one_unit and len(numbers) else ()
    new = [code for code in {*likely, *counterpart.spec.queried} - set(column.spec.queried) if code not in held]
    new = [code for code in new if _states_in(column, np.array([column.spec.notation.spell(code)]))[0] != State.GAP]
    return (
        column.with_spec(replace(column.spec, queried=tuple(sorted([*column.spec.queried, *new])))) if new else column
    )


def _reread(column: Column, counterpart: Column, evidence: FileEvidence) -> Column:
    """Where the table's texts read two ways and the export's decide, as a late 09/25/2021 does."""
    spec, ours, theirs = column.spec, column.spec.notation, counterpart.spec.notation
    if column.is_date and evidence.date_order and ours.day_first != theirs.day_first:
        doubt, notation = Doubt.DATE_ORDER, replace(ours, day_first=theirs.day_first)
        is_decided = notation_evidence(column.texts.strings).day_first is not None
    elif column.is_number and evidence.decimal and ours.decimal != theirs.decimal:
        found = notation_evidence(column.texts.strings)
        doubt, notation = Doubt.DECIMAL, replace(ours, decimal=theirs.decimal)
        is_decided = bool(found.decimal or not found.open_number)
    else:
        return column
    if is_decided:
        return column
    other = column.with_spec(replace(spec, notation=notation, doubts=tuple(d for d in spec.doubts if d != doubt)))
    agreeing, would_agree = (np.isin(one.values, counterpart.values).sum() for one in (column, other))
    return other if would_agree > agreeing or (would_agree == agreeing and doubt in spec.doubts) else column


def _with_readings_of(column: Column, counterpart: Column) -> Column:
    """With the export's codes for gaps and its flags, as far as no cell of the table changes its meaning by them."""
    spec, theirs = column.spec, counterpart.spec
    known = set(map(key_of, (*spec.gap_codes, *spec.levels)))
    for code in (code for code in theirs.gap_codes if key_of(code) not in known):
        other = column.with_spec(replace(column.spec, gap_codes=(*column.spec.gap_codes, code)))
        column = other if np.array_equal(other.states, column.states) else column
    if column.is_number and spec.notation.form is Form.PLAIN and theirs.notation.form in _NUMBER_FORMS:
        other = column.with_spec(replace(column.spec, notation=replace(spec.notation, form=theirs.notation.form)))
        column = other if np.array_equal(other.values[column.known], column.values[column.known]) else column
    return column


def _states_in(column: Column, strings: np.ndarray) -> np.ndarray:
    texts, codes = column.texts.including(strings)
    return replace(
        column, texts=texts, codes=codes, marks=np.zeros(len(codes), np.uint8), fills=column.fills[:0]
    ).states


def _in_notation(texts: Texts, notation: Notation, evidence: FileEvidence) -> np.ndarray:
    """What the export leaves open, such as 03/04/2021 or 1,200, is read as the table reads it."""
    strings, theirs = texts.strings.copy(), texts.notation
    numbers, dates = texts.kinds <= TextKind.BOUND.value, texts.kinds == TextKind.DATE.value
    if theirs.decimal != notation.decimal and (evidence.decimal or not any("," in text for text in strings[numbers])):
        swap = str.maketrans(".,", ",.")
        strings[numbers] = [text.translate(swap) for text in strings[numbers]]
    if theirs.day_first == notation.day_first or evidence.date_order:
        respelled = ((text, iso_date(text, theirs)) for text in strings[dates])
        is_alike = (theirs.day_first, theirs.form, theirs.either_order) == (notation.day_first, notation.form, False)
        if not is_alike:
            strings[dates] = [text if iso == iso_date(text, notation) else iso or text for text, iso in respelled]
    return strings


def _converted(
    column: Column, counterpart: Column, strings: np.ndarray, change: Conversion
) -> tuple[np.ndarray, np.ndarray]:
    """With as many decimals as keep the export's precision. Codes for gaps stay as they are."""
    step = abs(change.factor) * 10.0**-counterpart.decimals
    decimals = max(column.decimals, int(np.ceil(-np.log10(step) - 1e-9)))
    notation, texts, rounding = column.spec.notation, counterpart.texts, np.zeros(len(strings))
    is_value = (counterpart.states != State.GAP.value) & ~np.isin(
        texts.numbers[counterpart.codes], counterpart.spec.queried
    )
    codes = np.unique(counterpart.codes[is_value])
    codes = codes[
        (texts.kinds[codes] <= TextKind.BOUND.value) & (_states_in(column, strings[codes]) != State.GAP.value)
    ]
    for code in codes.tolist():
        number = f"{change(float(texts.numbers[code])):z.{decimals}f}".replace(".", notation.decimal)
        strings[code] = bound_sign(texts.strings[code]) + number + notation.suffix
    rounding[codes] = 0 if change.changes_nothing else step / 2
    return strings, rounding


def _doubt_of_size(column: Column, counterpart: Column, source: str) -> str:
    """Where a unit is not stated, values far apart, or typical of two units, suggest a change but convert nothing."""
    ours, theirs = known_of(column.values), known_of(counterpart.values)
    fewest = 2 if finding_named(column.name) else 3
    if column.spec.role != Role.FINDING or min(len(ours), len(theirs)) < fewest or min(ours.min(), theirs.min()) <= 0:
        return ""
    small, large = sorted((ours, theirs), key=np.median)
    is_far = np.median(large) >= _FAR * np.median(small) and np.quantile(large, 0.1) >= 2 * np.quantile(small, 0.9)
    units = unit_of(column), unit_of(counterpart)
    change = conversion(units[0], units[1], finding_named(column.name)) if units[0] and units[1] else None
    if not is_far and (change is None or change.changes_nothing) and not _is_shifted(column.name, ours, theirs):
        return ""
    return (
        f"“{column.name}” is about {np.median(ours):.3g} in your table but about {np.median(theirs):.3g} in "
        f"{source}, as if its unit had changed."
    )


def _is_shifted(name: str, ours: np.ndarray, theirs: np.ndarray) -> bool:
    """Units whose ranges overlap."""
    finding, files = finding_named(name), np.repeat([0.0, 1.0], [len(ours), len(theirs)])
    return bool(finding and finding.key != "age" and find_shift(finding, np.append(ours, theirs), files, is_time=False))


def _doubt_of_levels(column: Column, counterpart: Column, source: str) -> str:
    if not column.spec.role.is_studied or column.is_number or not 1 < len(column.levels) <= _MOST_LEVELS:
        return ""
    texts = counterpart.texts.strings[np.unique(counterpart.codes[counterpart.known])]
    is_repeated = min(column.known.sum() / len(column.levels), counterpart.known.sum() / max(len(texts), 1)) >= 2
    if len(texts) < 2 or not is_repeated or not np.isnan(column.encode(texts)).all():
        return ""
    return (
        f"“{column.name}” holds values such as “{column.levels[0]}” in your table but only others, such as "
        f"“{texts[0].strip()}”, in {source}, as if it were coded differently."
    )
