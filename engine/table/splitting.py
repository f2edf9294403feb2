"""Splitting a column into several. The column stays as it was recorded, and it and its parts follow each other."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.errors import LacunaError
from engine.table import edits
from engine.table.column import Column
from engine.table.fill_reasons import reasons_of_gaps, unfilled
from engine.table.guess import guess_column
from engine.table.levels import choices_in
from engine.table.limits import check_size
from engine.table.names import phrases, unit_in, words_in
from engine.table.parsing import TextKind, key_of, read, tidy
from engine.table.records import records_at
from engine.table.spec import Form, Mark, Notation, Part, Role, Scale, Spec, State
from engine.table.table import Table

_NUMBER = r"\d{1,3}(?:[.,]\d{1,2})?"
PAIR = re.compile(
    rf"\s*({_NUMBER}) ?[/\\-] ?({_NUMBER})(?: ?\(\d+\))? ?(?P<unit>mm ?hg|kpa|cm ?h2o)?\s*", re.IGNORECASE
)
_PRESSURE = phrases("n?i?bp|rr|ta|pa|pap|pressure|tension|blutdruck|ад")
_MOST_PARTS = 40
_SAMPLE = 300


def split_at(table: Table, column_id: int, separator: str, names: Sequence[str] = (), unit: str = "") -> Table:
    """A new column for each piece between the separators: 120/80 gives 120 and 80."""
    whole = table.column(column_id)
    count = len(names) or max((len(text.split(separator)) for text in _recorded(whole)), default=0)
    if count < 2:
        raise LacunaError(f"No cell of “{whole.name}” holds “{separator}”.")
    names = names or [f"{whole.name} {number}" for number in range(1, count + 1)]
    parts = {name: Part(column_id, separator, position) for position, name in enumerate(names)}
    return _with_parts(table, whole, parts, unit)


def split_choices(table: Table, column_id: int) -> Table:
    """A new column of yes and no for each choice that occurs."""
    whole = table.column(column_id)
    texts = _recorded(whole)
    choices = {key_of(choice): choice for text in reversed(texts) for choice in choices_in(text)}.values()
    separator = next((mark for mark in ";|" if any(mark in text for text in texts)), ",")
    ordered = sorted(choices, key=lambda choice: (choice.isdigit() and len(choice), choice.casefold()))
    return _with_parts(
        table, whole, {f"{whole.name}: {one}": Part(column_id, separator, choice=one) for one in ordered}
    )


def parts_of(table: Table, column_id: int) -> list[Column]:
    return [column for column in table.columns if column.spec.part and column.spec.part.whole == column_id]


def unsplit(table: Table, column_id: int) -> Table:
    return edits.delete_columns(table, [part.id for part in parts_of(table, column_id)])


def pairs_in(column: Column) -> list[re.Match[str]]:
    """A sample of its cells such as 120/80, where nearly all with digits are such."""
    texts = column.texts
    if column.spec.role not in (Role.FINDING, Role.TEXT) or column.is_number or column.spec.part or column.spec.levels:
        return []
    sample = [text for text in texts.strings[1:_SAMPLE] if any(map(str.isdigit, text))]
    found = [match for text in sample if (match := PAIR.fullmatch(text))]
    return found if len(found) >= 0.7 * len(sample) else []


def pressure_names(column: Column) -> list[str]:
    """Of its two parts, where the column holds pressures: the first number well above the second. Else none."""
    pairs = pairs_in(column)
    if not pairs:
        return []
    first, second = np.array([[float(match[side].replace(",", ".")) for side in (1, 2)] for match in pairs]).T
    is_arterial = 60 <= np.median(first) <= 250 and 25 <= np.median(second) <= 150
    is_varied = min(len(set(first)), len(set(second))) > 4 and np.median(first) > 12 and np.median(second) > 4
    if np.mean(first > second) < 0.9 or not (is_arterial or is_varied or _PRESSURE.search(words_in(column.name))):
        return []
    unit = unit_in(column.name)
    stem = re.sub(rf"\s*[(\[]?{re.escape(unit)}[)\]]?$", "", column.name) if unit else column.name
    return [f"{stem} {part}" for part in (("systolic", "diastolic") if is_arterial else ("upper", "lower"))]


def with_pressures_split(table: Table) -> Table:
    for column in table.columns:
        is_open = column.spec.guessed and not parts_of(table, column.id)
        if is_open and (names := pressure_names(column)):
            written = next(filter(None, (match["unit"] for match in pairs_in(column))), "")
            unit = column.spec.unit or written or ("mmHg" if names[0].endswith("systolic") else "")
            table = split_at(table, column.id, "/", names, unit)
    return table


def following_parts(before: Table, after: Table) -> Table:
    """`after` with the parts of each edited whole split anew, and the whole of each edited or filled part joined."""
    wholes = {column.spec.part.whole for column in after.columns if column.spec.part}
    for whole in filter(None, map(after.find, wholes)):
        parts = [part for part in parts_of(after, whole.id) if before.find(part.id)]
        if not parts or not before.find(whole.id):
            continue
        edited = _changed(before, after, whole) & ~whole.filled & (whole.marks != Mark.REJECTED.value)
        rows = np.flatnonzero(np.any([_changed(before, after, part) for part in parts], axis=0) & ~edited)
        if edited.any():
            after = after.with_columns(*(_split_into(part, whole, np.flatnonzero(edited)) for part in parts))
        if len(rows):
            after = after.with_columns(_joined(whole, parts, rows))
    return after


def with_part(table: Table, column_id: int, part: Part) -> Table:
    """This empty column holding that part of another, without following it."""
    column = table.column(column_id)
    linked = replace(column, spec=replace(column.spec, part=part))
    return table.with_columns(
        replace(_split_into(linked, table.column(part.whole), np.arange(len(table))), spec=column.spec)
    )


def _recorded(whole: Column) -> list[str]:
    return whole.texts.strings[np.unique(whole.codes[whole.known | whole.filled])].tolist()


def _with_parts(table: Table, whole: Column, parts: dict[str, Part], unit: str = "") -> Table:
    """An export holds the parts already, under these names: they are linked again, not made twice."""
    if len(parts) > _MOST_PARTS:
        raise LacunaError(f"“{whole.name}” would give {len(parts):,} columns; at most {_MOST_PARTS} can be made.")
    check_size(len(table), len(table.columns) + len(parts))
    role = whole.spec.role if whole.spec.role in (Role.OUTCOME, Role.IGNORED) else None
    table = table.with_columns(whole.with_spec(replace(whole.spec, role=Role.TEXT, guessed=False, role_stated=True)))
    place = table.position(whole.id)
    for name, part in parts.items():
        place += 1
        present = table.columns[place] if place < len(table.columns) else None
        if present and present.name in (name, f"{name} ({unit})"):
            table = table.with_columns(present.with_spec(replace(present.spec, part=part)))
            continue
        notation = Notation(whole.spec.notation.decimal, whole.spec.notation.day_first)
        spec = Spec(
            edits.free_name(table, name), unit=unit, gap_codes=whole.spec.gap_codes, notation=notation, part=part
        )
        table = edits.insert_column(table, place, spec)
        column = guess_column(_split_into(table.columns[place], whole, np.arange(len(table))))
        if unit and column.spec.scale == Scale.ORDINAL:  # pressures that were all rounded to tens
            column = column.with_spec(replace(column.spec, scale=Scale.RATIO))
        if role or part.choice or column.is_number:  # "patient 1" does not make a piece an identifier
            column = column.with_spec(replace(column.spec, role=role or Role.FINDING))
        table = table.with_columns(column)
    return table


def _piece(text: str, part: Part, whole: Column) -> str:
    if part.choice:
        return "yes" if key_of(part.choice) in map(key_of, choices_in(text)) else "no"
    if part.separator == "/" and (pair := PAIR.fullmatch(text)):
        return pair[part.position + 1] if part.position < 2 else ""
    pieces = text.split(part.separator)
    if len(pieces) > 1 or part.separator != "/":
        return tidy(pieces[part.position]) if part.position < len(pieces) else ""
    # A lone 90 could be either number, so it is left unreadable in both.
    return f"{text}/" if read(text, replace(whole.spec.notation, form=Form.PLAIN))[0] <= TextKind.BOUND else text


def _split_into(column: Column, whole: Column, rows: np.ndarray) -> Column:
    """A gap keeps its reason, and a piece of an estimate is an estimate."""
    assert column.spec.part
    codes, first, places = np.unique(whole.codes[rows], return_index=True, return_inverse=True)
    is_absent = np.isin(whole.states[rows[first]], (State.GAP, State.NOT_APPLICABLE))
    is_absent |= whole.texts.kinds[codes] == TextKind.GAP.value
    pieces = [
        text if absent else _piece(text, column.spec.part, whole)
        for text, absent in zip(whole.texts.strings[codes], is_absent, strict=True)
    ]
    strings = np.array(pieces, dtype=object)[places]
    estimated = whole.filled[rows] & (strings != "")
    column = column.with_cells(rows[~estimated], strings[~estimated])
    column = column.with_marks(rows[whole.marks[rows] == Mark.NOT_APPLICABLE.value], Mark.NOT_APPLICABLE)
    return _estimated(column, rows[estimated], strings[estimated], [whole]) if estimated.any() else column


def _joined(whole: Column, parts: list[Column], rows: np.ndarray) -> Column:
    """A fill in a part never replaces what was recorded in the whole."""
    links = [part.spec.part for part in parts if part.spec.part]
    has_fill = np.any([part.filled[rows] for part in parts], axis=0)
    has_value = np.array([part.known[rows] | part.filled[rows] for part in parts])
    cells = zip(*(part.texts.strings[part.codes[rows]] for part in parts), strict=True)
    is_open = whole.gaps[rows] | whole.filled[rows]
    formers = np.where(is_open, "", whole.texts.strings[whole.codes[rows]])
    strings = np.array(
        [join_pieces(pieces, links, former) for pieces, former in zip(cells, formers, strict=True)], object
    )
    complete = has_value.all(axis=0) & (strings != "")
    if (withdrawn := whole.filled[rows] & ~complete).any():
        whole = unfilled(whole, rows[withdrawn])
    was_recorded = np.any([part.known[rows] for part in parts], axis=0)
    differs = whole.filled[rows] | (strings != whole.texts.strings[whole.codes[rows]])
    typed = ~has_fill & (was_recorded | ~is_open) & differs
    if typed.any():
        whole = whole.with_cells(rows[typed], strings[typed])
    estimated = has_fill & complete & is_open
    return _estimated(whole, rows[estimated], strings[estimated], parts) if estimated.any() else whole


def join_pieces(pieces: Sequence[str], links: list[Part], former: str = "") -> str:
    """What belongs to no remaining part stays as it was."""
    separator = links[0].separator
    if links[0].choice:
        covered = {key_of(link.choice) for link in links}
        kept = [choice for choice in choices_in(former) if key_of(choice) not in covered]
        chosen = [link.choice for link, piece in zip(links, pieces, strict=True) if key_of(piece) == "yes"]
        return separator.join([*chosen, *kept])
    whole = dict(enumerate(former.split(separator) if separator in former else ()))
    whole |= {link.position: piece for link, piece in zip(links, pieces, strict=True)}
    return separator.join(whole.get(place, "") for place in range(max(whole) + 1)) if any(whole.values()) else ""


def _estimated(column: Column, rows: np.ndarray, strings: np.ndarray, sources: list[Column]) -> Column:
    """Each cell takes the record of its weakest source, without a range."""
    records = np.concatenate([records_at(source.fills, len(source), rows) for source in sources])
    records = records[np.lexsort((records["grade"], records["row"]))]
    records = records[np.unique(records["row"], return_index=True)[1]]
    records["row"], records["reason"] = rows, reasons_of_gaps(column, rows)
    former = records_at(column.fills, len(column), rows)  # an earlier estimate is no reason, but may have had one
    records["reason"][former["row"]] = former["reason"]
    records["low"] = records["high"] = records["confidence"] = np.nan
    stale = np.any([source.marks[rows] == Mark.STALE.value for source in sources], axis=0)
    return column.with_cells(rows, strings, Mark.FILLED, records).with_marks(rows[stale], Mark.STALE)


def _changed(before: Table, after: Table, column: Column) -> np.ndarray:
    """For each row of `after`, whether this cell is another than it was. A new row was empty."""
    old = before.column(column.id)
    if old.codes is column.codes and old.marks is column.marks:
        return np.zeros(len(after), bool)
    if before.row_ids is not after.row_ids:
        old = old.take(before.rows_of(after.row_ids))
    return (old.codes != column.codes) | (old.marks != column.marks)
