"""Marks the filled cells of an export again, from its marks and its list, also after sorting or deleting rows."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import factorize
from engine.clinical.questions.exports import marks_columns, stray_estimates, with_doubtful_cells_held, without_strays
from engine.files.fill_list import HEADER, row_checks
from engine.files.renamed_columns import LostColumn, named, renamed_to, was_deleted
from engine.files.sheet import Sheet, compacted
from engine.table import FILL, METHODS, Column, Grade, Mark, Notation, Table
from engine.table.edits import delete_columns
from engine.table.estimates import Estimates, name_among
from engine.table.fill_methods import RECORDED, position_of
from engine.table.fill_reasons import reason_keys
from engine.table.guess import guess_column, guess_notation
from engine.table.levels import level_key
from engine.table.parsing import TextKind, read, tidy
from engine.table.spec import EDITION
from engine.table.texts import Texts
from engine.words import counted, listed

_NOWHERE = -1


class _FillList:
    """The lines of the list, by heading. A heading that it lacks reads as empty cells."""

    def __init__(self, sheet: Sheet) -> None:
        self.strings, self.headings = sheet.strings, sheet.row(0)
        first = sheet.codes[:, 0]
        self.lines = sheet.codes[(first != 0) & (first != first[0])]
        self.edition = EDITION if "reason" in self.headings else 1
        self.former = np.nan_to_num(self.numbers("row")).clip(0, 2**31).astype(np.int64) - 1
        self.checks = np.nan_to_num(self.numbers("row_check"), nan=-1).clip(-1, 2**40).astype(np.int64)

    def coded(self, heading: str) -> tuple[np.ndarray, np.ndarray]:
        if heading not in self.headings:
            return self.strings[:1], np.zeros(len(self.lines), np.int32)
        return compacted(self.strings, self.lines[:, self.headings.index(heading)])

    def numbers(self, heading: str) -> np.ndarray:
        strings, codes = self.coded(heading)
        return Texts.parse([text.replace(",", ".") for text in strings], Notation()).numbers[codes]

    def positions(self, heading: str, among: list[str], otherwise: int) -> np.ndarray:
        strings, codes = self.coded(heading)
        index = {tidy(text): position for position, text in enumerate(among)}
        return np.array([index.get(tidy(text), otherwise) for text in strings])[codes]

    def methods(self) -> np.ndarray:
        """As a fill records them. A list without strategies tells of each method's usual one."""
        strategies = list(dict.fromkeys(strategy for _, strategy in RECORDED))
        recorded = np.array([[position_of(method, strategy) for strategy in strategies] for method in METHODS])
        return recorded[self.positions("method", list(METHODS), 0), self.positions("strategy", strategies, 0)]


def restore_fills(table: Table, estimates: Sequence[Estimates] | None, sheet: Sheet | None, file_name: str) -> Table:
    """The file's own marks say which cells are estimates, and its list adds their ranges and grades.

    In a file without marks the list says both. A line is found by its row's checksum, else its identifier, else its
    position.
    """
    is_list = sheet and sheet.codes.size and tuple(sheet.row(0)[: len(HEADER)]) == HEADER
    lines = _FillList(sheet) if sheet and is_list else None
    if not lines or not len(lines.lines):
        return table if estimates is None else with_doubtful_cells_held(_by_marks(table, estimates, None))
    traced, more, present_names = _traced(table, lines, {group.name for group in estimates or ()})
    found = _Found(traced, lines)
    if estimates is not None:
        return with_doubtful_cells_held(named(_by_marks(traced, [*estimates, *more], found), present_names))
    return table if found.is_of_another_file(traced, file_name) else named(_by_list(traced, found), present_names)


def _traced(table: Table, lines: _FillList, marked: set[str]) -> tuple[Table, list[Estimates], dict[int, str]]:
    """The table with renamed columns under their exported names, those columns' estimates, and their present names."""
    (names, codes), (texts, values) = lines.coded("column"), lines.coded("value")
    present = {name: name_among(name, table.names) for name in names if name}
    taken, strays = marked | set(filter(None, present.values())), stray_estimates(table)
    found, present_names = list[Estimates](), {}
    for name in (name for name, now in present.items() if not now):
        mine, groups = names[codes] == name, [group for group in strays if group.name == name]
        lost = LostColumn(name, lines.former[mine], texts[values[mine]], lines.checks[mine])
        rows = np.concatenate([group.rows for group in groups]) if groups else lost.rows[lost.rows < len(table)]
        bare = delete_columns(table, [marks.id for marks in marks_columns(table)]) if strays else table
        if len(rows) and (column := renamed_to(bare, lost, rows, taken, lines.edition)):
            note = f"“{column.name}” was exported as “{name}”; its estimates are marked again."
            table = replace(named(without_strays(table, name), {column.id: name}), notes=(*table.notes, note))
            found, present_names[column.id], taken = [*found, *groups], column.name, {*taken, name}
        elif groups and was_deleted(bare, lost, lines.edition):
            table = without_strays(table, name)
    return table, found, present_names


class _Found:
    """The lines of a list as FILL records of the rows where they are now."""

    def __init__(self, table: Table, lines: _FillList) -> None:
        self.lines = lines
        self.fills = fills = np.zeros(len(lines.lines), FILL)
        for heading in ("low", "high", "confidence"):
            fills[heading] = lines.numbers(heading)
        fills["grade"] = lines.positions("grade", [grade.key for grade in Grade], Grade.WEAK)
        fills["method"], fills["time"] = lines.methods(), time.time()
        names, codes = lines.coded("column")
        present = [name_among(name, table.names) for name in names]
        self.places = np.array([table.names.index(name) if name else _NOWHERE for name in present])[codes]
        self.former = lines.former
        self.holds = _ValueMatcher(table, lines, self.places)
        self.checks = row_checks(table, lines.edition)
        self.listed_checks = lines.checks
        fills["row"], self.is_intact = _find_rows(table, self)
        # Where no row is intact, a column was added, removed or renamed, which says nothing about any one row.
        is_changed = ~self.is_intact & self.is_intact.any()
        self.is_stale = is_changed | (lines.positions("outdated", ["yes"], _NOWHERE) == 0)

    def placed(self, place: int) -> np.ndarray:
        """The lines that were found in this column, by rising row and one for each."""
        mine = np.flatnonzero((self.places == place) & (self.fills["row"] != _NOWHERE))
        return mine[np.unique(self.fills["row"][mine], return_index=True)[1]]

    def is_of_another_file(self, table: Table, file_name: str) -> bool:
        """It says so, or this is the table before it was filled, with gaps where the list has values."""
        if "file" in self.lines.headings:
            return file_name not in self.lines.coded("file")[0]
        gaps = sum(
            np.count_nonzero(~column.known[self.former[(self.places == place) & (self.former < len(table))]])
            for place, column in enumerate(table.columns)
        )
        return bool(gaps >= 0.9 * len(self.places))


def _by_list(table: Table, found: _Found) -> Table:
    reasons, codes = found.lines.coded("reason")
    found.fills["reason"] = reason_keys(reasons)[codes]
    columns = [
        _marked(column, found.fills[mine], found.is_stale[mine], reasons[np.unique(codes[mine])].tolist())
        for place, column in enumerate(table.columns)
        if len(mine := found.placed(place))
    ]
    lost = np.flatnonzero(found.fills["row"] == _NOWHERE)
    return replace(table.with_columns(*columns), notes=(*table.notes, *_lost_note(found.lines, lost, found.former)))


def _by_marks(table: Table, estimates: Sequence[Estimates], found: _Found | None) -> Table:
    columns, typed = [], list[str]()
    for place, column in enumerate(table.columns):
        if not (groups := [group for group in estimates if group.name == column.name]):
            continue
        group_of = np.full(len(table), _NOWHERE)
        for number, group in enumerate(groups):
            group_of[group.rows] = number
        rows = np.flatnonzero((group_of != _NOWHERE) & ~column.gaps & (column.marks == Mark.NONE.value))
        fills, is_typed = np.zeros(len(rows), FILL), np.zeros(len(rows), bool)
        fills["low"] = fills["high"] = fills["confidence"] = np.nan
        is_stale = np.array([group.is_stale for group in groups])[group_of[rows]]
        if found and place in found.holds.cells:
            lines, is_changed = _lines_of(found, place, rows)
            fills[lines != _NOWHERE] = found.fills[lines[lines != _NOWHERE]]
            is_stale |= is_changed
            is_typed = _typed_over(found, place, rows, lines)
            typed += [f"{column.name} of {table.patient(row)}" for row in rows[is_typed].tolist()]
        reasons = [group.reason for group in groups]
        fills["row"], fills["time"], fills["reason"] = rows, time.time(), reason_keys(reasons)[group_of[rows]]
        columns.append(_marked(column, fills[~is_typed], is_stale[~is_typed], reasons))
    note = f"Estimates that were typed over since the export count as measurements: {listed(typed, 8)}."
    return replace(table.with_columns(*columns), notes=(*table.notes, *[note] * bool(typed)))


def _lines_of(found: _Found, place: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The line of each of these marked cells, and whether its row has been edited."""
    line_of, mine = np.full(len(found.checks), _NOWHERE), found.placed(place)
    line_of[found.fills["row"][mine]] = mine
    lines = line_of[rows]
    is_changed = np.where(lines == _NOWHERE, found.is_intact.any(), found.is_stale[lines])
    if len(left := np.flatnonzero(lines == _NOWHERE)):  # a copy of a row, or one that has a measured twin
        listed_here = np.flatnonzero(found.places == place)
        keys = zip(found.listed_checks[listed_here].tolist(), found.holds.wanted[listed_here].tolist(), strict=True)
        twins = dict(zip(keys, listed_here.tolist(), strict=True))
        sought = zip(found.checks[rows[left]].tolist(), found.holds.cells[place][rows[left]].tolist(), strict=True)
        lines[left] = [twins.get(key, _NOWHERE) for key in sought]
        is_changed[left] &= lines[left] == _NOWHERE
    return lines, is_changed


def _typed_over(found: _Found, place: int, rows: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Marked cells that hold a value which was never filled in. Many such were converted or rounded instead."""
    listed_here = found.places == place
    is_new = (lines == _NOWHERE) & ~np.isin(found.holds.cells[place][rows], found.holds.wanted[listed_here])
    lost = np.count_nonzero(listed_here & (found.fills["row"] == _NOWHERE))
    most = min(lost, np.count_nonzero(found.is_intact), (np.count_nonzero(listed_here) + 1) // 2)
    return is_new & (np.count_nonzero(is_new) <= most)


def _marked(column: Column, fills: np.ndarray, is_stale: np.ndarray, reasons: list[str]) -> Column:
    marks = column.marks.copy()
    marks[fills["row"]] = np.where(is_stale, Mark.STALE, Mark.FILLED)
    spec = column.spec
    # A reason that is no gap by itself was a code for missing, and is one again.
    codes = [
        text
        for text in dict.fromkeys(reasons)
        if read(text, spec.notation)[0] != TextKind.GAP and text not in spec.gap_codes
    ]
    spec = replace(spec, gap_codes=(*spec.gap_codes, *codes))
    texts = column.texts.including(reasons)[0]
    return _guessed_without_fills(replace(column, spec=spec, texts=texts, marks=marks, fills=fills))


def _guessed_without_fills(column: Column) -> Column:
    """So that it gets the scale that it had before it was filled."""
    guess = guess_column(column)
    return guess if column.spec.guessed and guess.spec.role == column.spec.role else column


def _find_rows(table: Table, found: _Found) -> tuple[np.ndarray, np.ndarray]:
    """Each line's row now, and whether that row is as it was. The cell must still hold the value that was filled."""
    lines, places, former = found.lines, found.places, found.former
    holds, checks, wanted = found.holds, found.checks, found.listed_checks
    everyone = np.arange(len(places))
    here = np.where(former < len(table), former, _NOWHERE)
    rows = np.where(holds(everyone, here) & (checks[here] == wanted), here, _NOWHERE)
    _place(rows, checks, wanted, former, holds, twins_are_alike=True)
    intact = rows != _NOWHERE
    if table.identifier and "identifier" in lines.headings:
        keys, listed_keys = _keys(table.identifier, *lines.coded("identifier"))
        rows = np.where(
            ~intact & holds(everyone, here) & (keys[here] == listed_keys) & _stayed(rows, former), here, rows
        )
        _place(rows, keys, listed_keys, former, holds, twins_are_alike=False)
    elif _stayed(rows, former) and (intact.any() or holds(everyone, here).mean() >= 0.9):
        rows = np.where(~intact & holds(everyone, here), here, rows)
    return rows, intact


def _stayed(rows: np.ndarray, former: np.ndarray) -> bool:
    return bool(np.all((rows == former) | (rows == _NOWHERE)))


class _ValueMatcher:
    """Whether a row's cell holds a line's value, however either is spelled."""

    def __init__(self, table: Table, lines: _FillList, places: np.ndarray) -> None:
        self.places, self.cells, self.wanted = places, {}, np.full(len(places), _NOWHERE)
        strings, codes = lines.coded("value")
        for place in np.unique(places[places != _NOWHERE]).tolist():
            mine = places == place
            self.cells[place], self.wanted[mine] = _keys(table.columns[place], *compacted(strings, codes[mine]))

    def __call__(self, lines: np.ndarray, rows: np.ndarray) -> np.ndarray:
        held, places = np.zeros(len(lines), bool), self.places[lines]
        for place, cells in self.cells.items():
            mine = np.flatnonzero(places == place)
            held[mine] = cells[rows[mine]] == self.wanted[lines[mine]]
        return held & (rows != _NOWHERE)


def _keys(column: Column, strings: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each of the column's cells and each of these, equal where they say the same; blanks never do."""
    texts, own = column.texts.including(strings)
    # SPSS holds 12 where the list has 12 mg.
    amounts = texts.numbers.copy()
    if column.is_number and np.isnan(amounts[own[1:]]).any():
        amounts[own] = np.where(
            np.isnan(amounts[own]), Texts.parse(strings, guess_notation(strings)).numbers, amounts[own]
        )
    numbers = (float(f"{number:.15g}") for number in amounts.tolist())  # other programs keep no more digits
    _, keys = factorize(
        number if column.is_number and number == number else level_key(text, texts.notation)
        for text, number in zip(texts.strings, numbers, strict=True)
    )
    return keys[column.codes], np.where(codes == 0, _NOWHERE, keys[own][codes])


def _place(
    rows: np.ndarray,
    keys: np.ndarray,
    wanted: np.ndarray,
    former: np.ndarray,
    holds: _ValueMatcher,
    twins_are_alike: bool,
) -> None:
    """Gives each line still without a row the one row that has its key and its value."""
    order = np.argsort(keys, kind="stable")
    lines = np.flatnonzero(rows == _NOWHERE)
    starts, ends = (np.searchsorted(keys[order], wanted[lines], side) for side in ("left", "right"))
    if twins_are_alike:
        # Rows that are equal throughout cannot be told apart, so each former row takes the next of them.
        pairs, inverse = np.unique(np.column_stack([wanted[lines], former[lines]]), axis=0, return_inverse=True)
        turn = starts + (np.arange(len(pairs)) - np.searchsorted(pairs[:, 0], pairs[:, 0]))[inverse.ravel()]
        found = np.where(turn < ends, order[np.minimum(turn, len(order) - 1)], _NOWHERE)
        rows[lines] = np.where(holds(lines, found), found, _NOWHERE)
        return
    sizes = np.where(ends - starts <= 100, ends - starts, 0)  # nobody has more visits than that
    tried = np.repeat(lines, sizes)
    candidates = order[np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())]
    held = holds(tried, candidates)
    only = held & (np.bincount(tried[held], minlength=len(rows))[tried] == 1)
    rows[tried[only]] = candidates[only]


def _lost_note(lines: _FillList, lost: np.ndarray, former: np.ndarray) -> list[str]:
    if not len(lost):
        return []
    (names, columns), (patients, who) = lines.coded("column"), lines.coded("identifier")
    cells = [f"{names[columns[line]]} of {patients[who[line]] or f'row {former[line] + 1}'}" for line in lost[:8]]
    return [
        f"{counted(len(lost), 'filled cell')} of the export could not be found again, having been changed, moved or "
        f"deleted: {listed(cells + [''] * (len(lost) - 8), 8)}. Any that remain now look like measurements."
    ]
