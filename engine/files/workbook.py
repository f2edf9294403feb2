"""Excel and OpenDocument workbooks."""

import errno
import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile

import numpy as np
import python_calamine as calamine

from engine.errors import LacunaError, SourceError
from engine.files import codebook, fill_list
from engine.files.annotations import Annotations
from engine.files.fields import number_text
from engine.files.layout import NoTable, SheetLayout, find_layout
from engine.files.markup import markup_of
from engine.files.markup.conditional_strikes import struck_by
from engine.files.markup.sheet_markup import Address, SheetMarkup
from engine.files.options import ReadOptions
from engine.files.raw_table import RawTable, raw_table_of
from engine.files.sheet import Sheet, sheet_of
from engine.files.workbook_size import OTHER_PASSWORD, check_workbook, is_package
from engine.progress import Progress
from engine.table.annotations import HEADER
from engine.table.spec import Form, Notation
from engine.words import counted, listed

# zipfile has no error of its own for an unknown compression, a garbled name or a stream that ends early.
_DAMAGE = calamine.CalamineError, BadZipFile, zlib.error, ParseError, RuntimeError, UnicodeError, EOFError, OSError
_DAMAGE_IN_RECORDS = struct.error, IndexError, KeyError
_SMALL_WORKBOOK = 1_000_000  # bytes; in a smaller workbook the other sheets are loaded to see whether they are empty


def read_workbook(path: Path, options: ReadOptions, password: str, progress: Progress) -> RawTable:
    progress.report(0, "Reading the workbook")
    try:
        with path.open("rb") as stream:  # by its content, since exports often bear the wrong suffix
            try:
                return _read_book(stream, options, progress)
            except calamine.CalamineError:
                from engine.files.protected_workbook import decrypted

                if is_package(stream) or not (plain := decrypted(stream, path, password)):
                    raise
        return _read_book(plain, options, progress)
    except calamine.PasswordError as error:
        raise SourceError(OTHER_PASSWORD) from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # the disk's, not a bad offset
            raise
        raise SourceError("{source} cannot be read: it is damaged or cut off.") from error


def _read_book(stream: BinaryIO, options: ReadOptions, progress: Progress) -> RawTable:
    check_workbook(stream)
    stream.seek(0)
    book = calamine.CalamineWorkbook.from_filelike(stream)
    tabs = [tab for tab in book.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet]
    names = [tab.name for tab in tabs]
    lists = [name for name in names[1:] if name.startswith(fill_list.SHEET)]
    ours = [*lists, *(name for name in names[1:] if name == codebook.SHEET)]
    visible = [tab.name for tab in tabs if tab.visible == calamine.SheetVisibleEnum.Visible and tab.name not in ours]
    wanted = visible if options.sheet is None else [_sheet_named(options.sheet, names)]
    source = _first_table(stream, book, wanted, options, progress.part(0, 0.7 if lists else 1))
    is_large = stream.seek(0, io.SEEK_END) > _SMALL_WORKBOOK
    others = [f"“{n}”" for n in visible if n != source.options.sheet and (is_large or _plain(book, n).start)]
    if options.sheet is None and others:
        source.notes.append(f"This is the sheet “{source.options.sheet}”; the workbook also has {listed(others)}.")
    if lists and source.options.sheet not in lists:
        rows = (row for name in lists for row in _rows(_plain(book, name)))
        source.fills = sheet_of(rows, lambda _: progress.report(0.8, "Reading the list of filled cells"), limited=False)
    if codebook.SHEET in ours and source.options.sheet not in ours:
        source.codebook = sheet_of(_rows(_plain(book, codebook.SHEET)), lambda _: progress.check())
    source.sheets = tuple(name for name in names if name not in ours)
    return source


def _sheet_named(wanted: str, names: list[str]) -> str:
    """By its name, in any case, or else by its number."""
    alike = [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
    numbered = [name for number, name in enumerate(names, 1) if str(number) == wanted]
    if not alike + numbered:
        raise LacunaError(f"There is no sheet “{wanted}”; the workbook has {listed(names, 12)}.")
    return wanted if wanted in names else (alike + numbered)[0]


def _first_table(
    stream: BinaryIO, book: calamine.CalamineWorkbook, names: list[str], options: ReadOptions, progress: Progress
) -> RawTable:
    best, refusal = None, None
    for name in names:
        try:
            tab = book.get_sheet_by_name(name, load_merged_cells=True)
            merged = tab.merged_cell_ranges or []
        except calamine.MergedCellsNotSupported:  # in ods
            tab, merged = _plain(book, name), []
        try:
            markup = markup_of(stream, name)
        except _DAMAGE_IN_RECORDS as error:
            raise BadZipFile from error
        markup.merged += merged
        try:
            source = _source(tab, markup, replace(options, sheet=name), progress)
        except NoTable as error:
            refusal = refusal or error
            continue
        if best is None or (len(source.columns) > len(best.columns) and _cells(source) > 2 * _cells(best)):
            best = source
        if len(best.columns) > 2 or (len(best.columns) == 2 and best.options.header_row and _cells(best) > 20):
            break
    if best is None:
        raise refusal or NoTable("{source} holds no table.")
    return best


def _plain(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _cells(source: RawTable) -> int:
    return len(source.columns) * len(source.columns[0].codes)


def _source(tab: calamine.CalamineSheet, markup: SheetMarkup, options: ReadOptions, progress: Progress) -> RawTable:
    height, left, durations = tab.total_height + 1, tab.start[1] if tab.start else 0, set[int]()
    corrected = markup.settle_runs()
    sheet = sheet_of(
        _corrected(_rows(tab, markup, durations), corrected, left),
        lambda done: progress.report(0.4 + 0.6 * min(done / height, 1), "Reading the workbook"),
    )
    are_strikes_sure = True
    for rule in markup.strike_rules:
        struck, is_followed = struck_by(rule, sheet, left)
        are_strikes_sure &= is_followed or not struck.any()
        markup.struck += [(row, left + column) for row, column in np.argwhere(struck).tolist()]
    for (top, first), (_, last) in markup.merged:
        if left <= first < last:
            sheet.spans.setdefault(top, []).append(range(first - left, last - left + 1))
    layout = find_layout(sheet, options)
    if _spread_merged(sheet, left, markup, layout):
        layout.notes.append("Where cells of a column are merged, each of their rows was given the value.")
    source = raw_table_of(sheet, options, progress, layout)
    for place, position in enumerate(layout.positions):
        raw = source.columns[place]
        notation = Notation(form=Form.DURATION) if position in durations else raw.spec.notation
        is_hidden = any(left + position in some for some in markup.hidden_columns)
        source.columns[place] = replace(raw, spec=replace(raw.spec, hidden=is_hidden, notation=notation))
    source.annotations = _annotations(markup, layout, left)
    source.annotations.are_strikes_sure = are_strikes_sure
    if corrected:
        source.notes.append(
            f"Read without the part that is struck out, which a comment keeps: {counted(len(corrected), 'cell')}, "
            f"such as “{next(iter(corrected.values()))[:40]}”."
        )
    if kept := sum(map(len, source.annotations.comments.values())):
        source.notes.append(f"Kept with their cells, but never exported or shared: {counted(kept, 'comment')}.")
    if lost := len(markup.comments) - kept:
        source.notes.append(f"Left out: {counted(lost, 'comment')} on cells outside the table.")
    return source


def _corrected(rows: Iterator[list[str]], texts: dict[Address, str], left: int) -> Iterator[list[str]]:
    numbers = {row for row, _ in texts}
    for number, row in enumerate(rows):
        yield [texts.get((number, at), cell) for at, cell in enumerate(row, left)] if number in numbers else row


def _annotations(markup: SheetMarkup, layout: SheetLayout, left: int) -> Annotations:
    found = Annotations()
    if not (markup.comments or markup.struck or markup.hidden_rows):
        return found
    names = {left + position: name for position, name in zip(layout.positions, layout.names, strict=True)}
    places = {row: place for place, row in enumerate(layout.rows.tolist())}
    for (row, column), text in markup.comments.items():
        if column in names and (row in places or row + 1 == layout.header_row):
            found.comments.setdefault(names[column], {})[places.get(row, HEADER)] = text
    for row, column in markup.struck:
        if column in names and row in places:
            found.struck.setdefault(names[column], []).append(places[row])
    is_hidden = np.zeros(layout.rows[-1] + 1, bool)
    for rows in markup.hidden_rows:
        is_hidden[rows.start : rows.stop] = True
    found.hidden_rows = np.flatnonzero(is_hidden[layout.rows]).tolist()
    return found


def _spread_merged(sheet: Sheet, left: int, markup: SheetMarkup, layout: SheetLayout) -> bool:
    """A cell merged down several rows, such as a patient's name beside the visits, holds for each."""
    (height, width), changed = sheet.codes.shape, False
    for (top, column), (bottom, _) in markup.merged:
        if layout.rows[0] <= top < min(bottom, height - 1) and 0 <= column - left < width:
            cells = sheet.codes[top : bottom + 1, column - left]
            changed |= bool(cells[0] and not cells.all())
            cells[cells == 0] = cells[0]
    return changed


def _rows(
    tab: calamine.CalamineSheet, markup: SheetMarkup | None = None, durations: set[int] | None = None
) -> Iterator[list[str]]:
    """From the sheet's first row and its first used column. `durations` gathers the positions that hold one."""
    if tab.start is None:
        return
    spelled: dict[float, str] = {}
    left, formatted = tab.start[1], markup.formatted if markup else {}
    formats = [
        (column - left, cache(spell), set(rows)) for (column, spell), rows in formatted.items() if column >= left
    ]

    def other_text(cell: Any, row: list[Any]) -> str:
        if type(cell) is timedelta and durations is not None:
            durations.update(place for place, other in enumerate(row) if other is cell)
        return cell_text(cell)

    rows: Iterator[list[Any]] = tab.iter_rows(preserve_errors=True)
    for number, row in enumerate(rows):
        for place, spell, numbers in formats:
            if number in numbers and place < len(row) and type(row[place]) in (float, int):
                row[place] = spell(row[place])
        yield [
            cell
            if type(cell) is str
            else (spelled.get(cell) or spelled.setdefault(cell, number_text(cell)))
            if type(cell) is float
            else other_text(cell, row)
            for cell in row
        ]


def cell_text(cell: Any) -> str:
    """As a spreadsheet shows it, but with dates in the one order that nobody mistakes."""
    match cell:
        case bool():
            return "TRUE" if cell else "FALSE"
        case int():
            return str(cell)
        case datetime():
            return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds").removesuffix(" 00:00:00")
        case date() | time():
            return cell.isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
            return f"{'-' if cell.days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return cell.value  # one of Excel's errors
