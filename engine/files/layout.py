"""Where the table lies among a sheet's cells: under titles, over notes and totals, between empty rows."""

import re
from dataclasses import dataclass, field

import numpy as np

from engine.errors import SourceError
from engine.files.column_groups import under_groups
from engine.files.heading_rows import find_headings, find_repeated_heads
from engine.files.options import ReadOptions
from engine.files.sheet import Sheet
from engine.files.summary_rows import find_summaries
from engine.table import Notation
from engine.table.names import Hint, is_unit, unnamed_column
from engine.table.parsing import TextKind, key_of, read, tidy
from engine.words import listed

_TOP = 40  # the header is looked for in so many rows, and notes in as many at the foot
_BODY = 30  # rows from which a column's kind is judged
_MOST_COMMENTS = 1000
_DASHES = re.compile(r"[-–—−=_: ]*")
_REMARK = re.compile(
    r"[*#†(`=_-]|(?:notes?|source|legend|key|end of|exported|generated|printed|page \d)\b|\S+( \S+){3}"
)
_TITLES_LEFT_OUT = (
    "Left out as titles: the first row, from {start}.",
    "Left out as titles: the first {count} rows, from {start}.",
)
_FOOT_LEFT_OUT = (
    "Left out as notes: the last row, from {start}.",
    "Left out as notes: the last {count} rows, from {start}.",
)


class NoTable(SourceError):
    """This sheet holds none, though another may."""


@dataclass
class SheetLayout:
    header_row: int  # from 1; 0 where there is none
    rows: np.ndarray
    positions: list[int]
    names: list[str]
    captions: list[str]  # from a second header row: units or descriptions
    notes: list[str] = field(default_factory=list)
    headings: dict[int, int] = field(default_factory=dict)  # by row, the position of each


@dataclass(frozen=True)
class _Rows:
    """Some rows that are not empty, and what kind of thing each cell holds."""

    numbers: np.ndarray
    texts: np.ndarray
    words: np.ndarray
    values: np.ndarray  # numbers and dates

    @classmethod
    def of(cls, sheet: Sheet, numbers: np.ndarray) -> "_Rows":
        used, codes = np.unique(sheet.codes[numbers], return_inverse=True)
        texts = np.array([tidy(text) for text in sheet.strings[used]], dtype=object)
        kinds = np.array([_kind(text) for text in texts], np.uint8)[codes].reshape(len(numbers), -1)
        return cls(numbers, texts[codes].reshape(kinds.shape), kinds == TextKind.WORD, kinds <= TextKind.DATE)

    def count(self, row: int) -> int:
        return int(np.count_nonzero(self.texts[row] != ""))

    def value_columns(self, start: int, end: int) -> np.ndarray:
        return self.values[start:end].sum(axis=0) > self.words[start:end].sum(axis=0)

    def recurs(self, row: int) -> np.ndarray:
        """Which of this row's cells come again further down, unless a row of names or units is repeated whole."""
        same = self.texts[row + 1 :] == self.texts[row]
        if self.count(row) > 1 and (self.words[row] & self.value_columns(row + 1, row + 1 + _BODY)).sum() > 1:
            same = same[~same.all(axis=1)]
        return same.any(axis=0) & (self.texts[row] != "")

    def quoted(self, row: int) -> str:
        text = " ".join(filter(None, self.texts[row]))
        return f"“{text[:40]}…”" if len(text) > 40 else f"“{text}”"


def _kind(text: str) -> TextKind:
    kind = read(text.removesuffix("%") or text, Notation())[0]
    return read(text, Notation(day_first=False))[0] if kind == TextKind.WORD else kind


def find_layout(sheet: Sheet, options: ReadOptions) -> SheetLayout:
    """Compare the kinds of cell in the first and last rows with those of the body. `rows` count from 0."""
    occupied = sheet.occupied()
    present = np.flatnonzero(occupied.any(axis=1))
    if options.header_row:
        if options.header_row - 1 not in present:
            raise NoTable(f"Row {options.header_row} is empty, so it cannot be the header.")
        present = present[present >= options.header_row - 1]
    if not len(present):
        raise NoTable("{source} holds no table: it is empty.")
    notes = list(sheet.notes)
    if options.header_row is None:
        present = _without_comments(sheet, present, notes)
    top = _Rows.of(sheet, present[: _TOP + _BODY])
    if not (top.words.any() or top.values.any()):
        raise NoTable("{source} holds no table: all its cells are gaps or errors.")
    first = _first_row(top) if options.header_row is None else 0
    if options.header_row is None and _heads_groups(top, first, sheet):
        first += 1
    has_header = not _is_data(top, first) if options.header_row is None else options.header_row > 0
    names = top.texts[first].tolist() if has_header else [""] * sheet.codes.shape[1]
    titles = first
    while has_header and titles and _is_group_row(top, titles - 1, names, sheet):
        titles -= 1
        names = under_groups(top.texts[titles].tolist(), names, sheet.spans.get(top.numbers[titles], []))
    if titles:
        notes.append(_TITLES_LEFT_OUT[titles > 1].format(count=titles, start=top.quoted(0)))
    if not has_header and options.header_row is None:
        notes.append("The first row looks like a patient, not like column names, so the columns are numbered.")
    has_captions = has_header and _is_caption_row(top, first + 1)
    captions = top.texts[first + 1].tolist() if has_captions else [""] * len(names)
    if has_captions:
        notes.append(f"The row under the header, {top.quoted(first + 1)}, is read as units or descriptions.")
    start = first + has_header + has_captions
    # New patients who are named cannot be mistaken for a total.
    are_named = options.keep_empty_rows and any(Hint.PATIENT.fits(name) for name in names)
    if has_header and (are_named or not options.keep_empty_rows) and _is_dashed_row(top, start):
        notes.append("Left out: the row of dashes under the header.")
        start += 1
    rows, repeats, headings = present[start:], present[:0], {}
    if has_header and (top.values.any() or len(rows) > 5):
        repeats = find_repeated_heads(sheet, rows, top.numbers[titles:start].tolist())
    if len(repeats):
        notes.append(f"Left out as a repeat of the header: {_rows_named(repeats)}.")
        rows = np.setdiff1d(rows, repeats)
    if len(rows) and (options.keep_empty_rows or not options.keep_last_rows):
        headings = find_headings(sheet, occupied, rows, repeats, only_marked=options.keep_empty_rows and not are_named)
    if headings:
        found = np.array(list(headings))
        notes.append(
            f"Read as headings, not as patients: {_rows_named(found)}, from {_Rows.of(sheet, found[:1]).quoted(0)}."
        )
        if titles and found[0] > rows[0] and _heads_first_block(top, titles - 1, sheet, headings, repeats):
            headings[int(top.numbers[titles - 1])] = int(occupied[top.numbers[titles - 1]].argmax())
        rows = np.setdiff1d(rows, found)
    if len(rows) and (are_named or not options.keep_last_rows):
        rows = _without_foot(sheet, _without_summaries(sheet, occupied, rows, notes), notes)
    if options.keep_empty_rows:
        end = rows[-1] + 1 if len(rows) and rows[-1] != present[-1] else len(occupied)
        after_header = top.numbers[start - 1] + 1 if start else 0
        rows = np.setdiff1d(np.arange(after_header, end), np.setdiff1d(present, rows))
    if not len(rows):
        raise NoTable("{source} holds no table: it has column names, but no rows under them.")
    positions = np.flatnonzero(occupied[rows].any(axis=0) | np.array(names, dtype=bool)).tolist()
    if has_header:
        notes += _note_on_long_rows(occupied, rows, names)
    header_row = int(top.numbers[first]) + 1 if has_header else 0
    names = distinct_names([names[position] for position in positions], notes)
    return SheetLayout(header_row, rows, positions, names, [captions[at] for at in positions], notes, headings)


def _without_comments(sheet: Sheet, present: np.ndarray, notes: list[str]) -> np.ndarray:
    """Lines that start with # above the header. The last of them is the header itself if patients follow it."""
    leads = (sheet.strings[code].lstrip() for code in sheet.codes[present[:_MOST_COMMENTS], 0])
    count = next((number for number, lead in enumerate(leads) if not lead.startswith("#")), 0)
    if not count or count + 1 >= len(present):
        return present
    rows = _Rows.of(sheet, present[count - 1 : count + _BODY])
    numeric = rows.value_columns(2, _BODY)
    is_names = not rows.values[1].any() and not rows.recurs(1).any() and not _is_caption_row_of_units(rows)
    if rows.count(0) >= rows.count(1) and not (is_names and (numeric.any() or count > 1)):
        count -= 1
    if count:
        notes.append(_TITLES_LEFT_OUT[count > 1].format(count=count, start=_Rows.of(sheet, present[:1]).quoted(0)))
    return present[count:]


def _is_caption_row_of_units(rows: _Rows) -> bool:
    return rows.texts[1][0] == "" and any(is_unit(text.strip("()[]")) for text in rows.texts[1])


def _first_row(top: _Rows) -> int:
    """Of the table itself: the last near the top that has only titles above it."""
    first = 0
    for row in range(1, min(_TOP, len(top.numbers) - 1)):
        if _has_only_titles_above(top, row, first):
            first = row
    return first


def _has_only_titles_above(top: _Rows, row: int, first: int) -> bool:
    """Whether the rows from `first` down to this one are only titles."""
    count, widest = top.count(row), max(map(top.count, range(first, row)))
    below = (top.texts[row + 1 : row + 1 + _BODY] != "").any(axis=0)
    if count < widest or np.count_nonzero(below & (top.texts[row] != "")) < 2:
        return False
    is_apart = top.numbers[row] - top.numbers[row - 1] > 1
    numeric = top.value_columns(row + 1, row + 1 + _BODY)
    names = top.words[row] & ~top.recurs(row)
    is_names = top.words[row].sum() > 0.7 * count and not (top.values[row] & numeric).any()
    heads_values = is_names and (names & numeric).any() and 2 * (top.words[row] & numeric).sum() > numeric.sum()
    is_all_new = np.array_equal(names, top.words[row])
    if widest == 1:
        heads_levels = is_names and is_all_new and top.recurs(row + 1).any()
        return bool(count > 2 or is_apart or heads_values or heads_levels)
    if heads_values:
        # The other reading: a header, and under it a patient with words in place of numbers, or a row of units.
        is_header = (~top.values[first] & (top.texts[first] != ""))[numeric].all() and count - widest < 2
        is_among_patients = not is_apart and (row == first + 1 or count == widest)
        follows_patients = top.values[first + 1 : row, numeric].any() or (top.texts[row] == top.texts[first]).all()
        return not (is_header and (is_among_patients or follows_patients))
    return bool(is_names and is_all_new and count > widest and (count > 2 * widest or (is_apart and widest == 2)))


def _is_data(top: _Rows, row: int) -> bool:
    """Whether the table's first row is a patient's."""
    if row + 1 == len(top.numbers):
        return bool(top.values[row].sum() > top.words[row].sum())
    numeric = top.value_columns(row + 1, row + 1 + _BODY)
    if not top.values[row].any() or (top.words[row] & numeric & ~top.recurs(row)).any():
        return False
    # Names may be numbers: years, or the days of a stay.
    numbers = [read(text, Notation())[1] for text in top.texts[row][top.values[row]]]
    is_series = len(numbers) > 1 and all(step > 0 and step % 1 == 0 for step in np.diff(numbers))
    has_names = top.words[row].any() and not (top.words[row] & top.recurs(row)).any()
    is_even = len(set(np.diff(numbers))) == 1 and (len(numbers) > 2 or numbers[1] - numbers[0] == 1)
    return not (is_series and is_even and has_names)


def _heads_groups(top: _Rows, row: int, sheet: Sheet) -> bool:
    """Whether this row names groups, and the next one has the names of the columns under them."""
    if row + 2 >= len(top.numbers) or top.numbers[row] + 1 != top.numbers[row + 1] or top.values[row + 1].any():
        return False
    names = top.words[row + 1] & ~top.recurs(row + 1)
    if spans := sheet.spans.get(top.numbers[row]):
        return all(names[span.start : span.stop].all() for span in spans)
    unnamed = (top.texts[row] == "") & top.value_columns(row + 2, row + 2 + _BODY)
    return bool(
        unnamed.any() and names[unnamed].all() and np.array_equal(names, top.words[row + 1]) and names.sum() > 1
    )


def _is_group_row(top: _Rows, row: int, names: list[str], sheet: Sheet) -> bool:
    """A row such as "Blood pressure" over "systolic" and "diastolic": merged over them, or needed for their names."""
    if top.numbers[row] + 1 != top.numbers[row + 1]:
        return False
    given = [name for name in names if name]
    if spans := sheet.spans.get(top.numbers[row]):  # a title is merged too, but alone and from the first column on
        return top.count(row) > 1 or any(names[: spans[0].start])
    is_needed = any(above and not name for above, name in zip(top.texts[row], names, strict=True))
    return top.count(row) > 1 and (is_needed or len(set(given)) < len(given))


def _is_caption_row(top: _Rows, row: int) -> bool:
    if row + 1 >= len(top.numbers) or top.values[row].any() or (top.words[row] & top.recurs(row)).any():
        return False
    numeric = top.value_columns(row + 1, row + 1 + _BODY)
    over_numbers = top.texts[row][numeric & top.words[row]].tolist()
    units = sum(is_unit(text.strip("()[]")) for text in over_numbers)
    describes_all = len(set(over_numbers)) == numeric.sum() > 2 and len(top.numbers) > row + 3
    return bool(describes_all or units > len(over_numbers) / 2)


def _is_dashed_row(top: _Rows, row: int) -> bool:
    """Dashes alone, as a line or for "no unit". Where no column holds numbers, single ones may be results."""
    dashed = [all(_DASHES.fullmatch(text) for text in texts) for texts in top.texts[row:]]
    if len(dashed) < 2 or not dashed[0] or any(dashed[1:-1]):
        return False
    return bool(top.value_columns(row + 1, row + 1 + _BODY).any() or max(map(len, top.texts[row])) > 3)


def _heads_first_block(top: _Rows, title: int, sheet: Sheet, headings: dict[int, int], repeats: np.ndarray) -> bool:
    """Whether the last title stands over the header as the next heading does over its repeat, or starts as it does."""
    row, position = next(iter(headings.items()))
    words = (key_of(text).split()[0] for text in (next(filter(None, top.texts[title])), sheet.row(row)[position]))
    return top.count(title) == 1 and (row + 1 in repeats or row + 2 in repeats or len(set(words)) == 1)


def _without_summaries(sheet: Sheet, occupied: np.ndarray, rows: np.ndarray, notes: list[str]) -> np.ndarray:
    summaries, doubted = find_summaries(sheet, occupied, rows)
    if len(summaries):
        start = _Rows.of(sheet, summaries[:1]).quoted(0)
        notes.append(f"Left out as totals or averages of the rows above: {_rows_named(summaries)}, from {start}.")
    if len(doubted):
        start = _Rows.of(sheet, doubted[:1]).quoted(0)
        notes.append(
            f"Kept as patients, since they do not sum up the rows above: {_rows_named(doubted)}, from {start}."
        )
    return np.setdiff1d(rows, summaries) if len(summaries) else rows


def _without_foot(sheet: Sheet, rows: np.ndarray, notes: list[str]) -> np.ndarray:
    """Leaves out the last rows where they are remarks. A row with a measurement in it is never a remark."""
    foot = _Rows.of(sheet, rows[-(_TOP + _BODY) :])
    height = len(foot.numbers)
    body = max(1, height - _TOP, height // 2)
    numeric, width = foot.value_columns(0, body), max(map(foot.count, range(body)))
    start, sure = height, height
    while start > 1 and width > 1:
        row = start - 1
        texts = foot.texts[row]
        lead = next(text for text in texts if text)
        cells = sheet.codes[foot.numbers[row]]
        is_new = not any(cells[at] in sheet.codes[: foot.numbers[row], at] for at in np.flatnonzero(foot.words[row]))
        is_bare = foot.count(row) <= max(1, width / 2) and not (foot.values[row] & numeric).any() and is_new
        if not (is_bare and foot.words[row].any()):
            break
        start = row
        is_misplaced = (foot.words[row] & numeric).any() and (len(lead.split()) > 1 or foot.count(row) > 1)
        is_prose = _REMARK.match(lead.casefold()) and not _holds_prose(foot, body, texts.tolist().index(lead))
        is_apart = foot.numbers[row] - foot.numbers[row - 1] > 1 and len(lead.split()) > 1
        if is_misplaced or is_prose or is_apart:
            sure = row
    if sure == height:
        return rows
    # A lone word just above remarks belongs to them, unless it reads like one more patient's code.
    while sure > start and not re.search(r"\d", foot.quoted(sure - 1)):
        sure -= 1
    notes.append(_FOOT_LEFT_OUT[height - sure > 1].format(count=height - sure, start=foot.quoted(sure)))
    return rows[: sure - height]


def _holds_prose(rows: _Rows, end: int, position: int) -> bool:
    return any(_REMARK.match(text.casefold()) for text in rows.texts[:end, position])


def _note_on_long_rows(occupied: np.ndarray, rows: np.ndarray, names: list[str]) -> list[str]:
    """A few rows that run past the header usually hold a separator inside a cell, which shifts the cells after it."""
    past = max(position for position, name in enumerate(names) if name) + 1
    long = rows[occupied[rows, past:].any(axis=1)]
    if not len(long) or len(long) > len(rows) / 2:
        return []
    return [f"There are more cells than column names in {_rows_named(long)} of the file; check that none has shifted."]


def _rows_named(rows: np.ndarray) -> str:
    shown = [f"{row + 1:,}" for row in rows[:5].tolist()] + [""] * (len(rows) - 5)
    return f"{'row' if len(rows) == 1 else 'rows'} {listed(shown)}"


def distinct_names(names: list[str], notes: list[str]) -> list[str]:
    """Empty names become "Column 3", and a repeated one "hb (2)"."""
    taken, given, renamed = set(names), set[str](), []
    distinct = []
    for place, name in enumerate(names, 1):
        new, copy = name or unnamed_column(place), 1
        while new in given or (new != name and new in taken):
            copy += 1
            new = f"{name or unnamed_column(place)} ({copy})"
        if name and new != name:
            renamed.append(f"“{new}”")
        given.add(new)
        distinct.append(new)
    if renamed:
        notes.append(f"Some column names repeat, so they were numbered: {listed(renamed)}.")
    return distinct
