"""The markup of an xls sheet, from the records of [MS-XLS]. xlrd reads the styles; it is too slow for the cells."""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from typing import BinaryIO

import numpy as np
import xlrd

from engine.files.markup.conditional_strikes import Area, StrikeRule
from engine.files.markup.conditions import comparing, from_tokens
from engine.files.markup.number_formats import speller_of
from engine.files.markup.sheet_markup import Address, SheetMarkup, runs_of


class Biff(IntEnum):
    EOF = 0x0A
    NOTE = 0x1C
    CONTINUE = 0x3C
    OBJ = 0x5D
    COL_INFO = 0x7D
    MUL_RK = 0xBD
    LABEL_SST = 0xFD
    COND_FMT = 0x1B0
    CF = 0x1B1
    TXO = 0x1B6
    ROW = 0x208
    BOF = 0x809


_CELLS = (0x06, 0xD6, 0x203, 0x204, 0x205, 0x27E, Biff.LABEL_SST)  # each starts with its row, column and style
# Without a style that matters, the records are walked only if one of these may be there.
_SIGNS = (
    rb"(?s)\x08\x02\x10\x00.{12}[\x20-\x3f\x60-\x7f\xa0-\xbf\xe0-\xff]",  # a hidden ROW
    rb"(?s)\x7d\x00[\x0b\x0c]\x00(?:.{8}[\x01\x03\x05\x07]|.{4}\x00\x00)",  # a hidden COLINFO
    rb"\x0d\xf0\x00{4}\xb6\x01",  # the text box of a comment, and its TxO
    rb"(?s)\xb1\x01.[\x00-\x08][\x01\x02][\x00-\x08]",  # a CF
)


class SheetRecords:
    """Where each record of a sheet starts, without those of the charts in it."""

    def __init__(self, data: bytes) -> None:
        starts, at, end = [], 0, len(data) - 3
        while at < end:
            starts.append(at)
            at += 4 + data[at + 2] + 256 * data[at + 3]
        self.data, self._bytes = data, np.frombuffer(data, np.uint8)
        kinds = self.words(np.array(starts, np.intp))
        is_own = np.cumsum((kinds == Biff.BOF.value) * 1 - (kinds == Biff.EOF.value)) == 1
        self._bodies, self._kinds = np.array(starts, np.intp)[is_own] + 4, kinds[is_own]

    def words(self, places: np.ndarray) -> np.ndarray:
        return self._bytes[places] + 256 * self._bytes[places + 1].astype(np.intp)

    def places(self, *kinds: int) -> np.ndarray:
        return self._bodies[np.isin(self._kinds, kinds)]

    def bodies(self, *kinds: int) -> Iterator[tuple[int, bytes]]:
        for at in self.places(*kinds).tolist():
            kind, size = struct.unpack_from("<HH", self.data, at - 4)
            yield kind, self.data[at : at + size]

    def cells(self) -> tuple[np.ndarray, ...]:
        """The row, column and style of each cell with a value."""
        single, several = self.places(*_CELLS), self.places(Biff.MUL_RK)
        counts = np.maximum(self.words(several - 2) // 6 - 1, 0)
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        places, steps = np.append(single, np.repeat(several, counts)), np.append(single * 0, within)
        return self.words(places), self.words(places + 2) + steps, self.words(places + 4 + 6 * steps)


def read_markup(stream: BinaryIO, sheet: str) -> SheetMarkup:
    markup = SheetMarkup()
    stream.seek(0)
    # xlrd is stricter than calamine, which has read the values; those still open.
    with suppress(xlrd.XLRDError, xlrd.compdoc.CompDocError, AssertionError):
        options = {"formatting_info": True, "on_demand": True, "logfile": io.StringIO()}
        with xlrd.open_workbook(file_contents=stream.read(), ignore_workbook_corruption=True, **options) as book:
            if sheet in book.sheet_names():
                _add_markup(markup, book, sheet)
    return markup


def _add_markup(markup: SheetMarkup, book: xlrd.Book, sheet: str) -> None:
    struck = [bool(font.struck_out) for font in book.font_list]
    meanings = {
        style.xf_index: (speller_of(book.format_map[style.format_key].format_str), is_struck)
        for style in book.xf_list
        for is_struck in struck[style.font_index : style.font_index + 1]
        if not style.is_style
    }
    styles = {number: meaning for number, meaning in meanings.items() if any(meaning)}
    start = book._sh_abs_posn[book.sheet_names().index(sheet)]
    data = book.mem[start : min((at for at in book._sh_abs_posn if at > start), default=book.base + book.stream_len)]
    if not styles and not any(struck) and not any(re.search(sign, data) for sign in _SIGNS):
        return
    records = SheetRecords(data)
    rows, columns, of_cell = records.cells()
    for number, meaning in styles.items():
        own = of_cell == number
        for row, column in zip(rows[own].tolist(), columns[own].tolist(), strict=True):
            markup.add_cell(row, column, *meaning)
    changes = book._rich_text_runlist_map if any(struck) else {}
    for _, body in records.bodies(Biff.LABEL_SST) if changes else ():
        row, column, text = struct.unpack_from("<HH2xI", body)
        if text in changes:
            markup.runs[row, column] = runs_of(book._sharedstrings[text], changes[text], struck)
    places = records.places(Biff.ROW)
    hidden = records.words(places[records.words(places + 12) & 0x20 > 0])
    markup.hidden_rows = [range(row, row + 1) for row in hidden.tolist()]
    for _, body in records.bodies(Biff.COL_INFO):
        first, last, width, flags = struct.unpack_from("<HHH2xB", body)
        markup.hidden_columns += [range(first, last + 1)] * bool(flags & 1 or not width)
    markup.comments = dict(_comments(records, None if book.biff_version >= 80 else book.encoding))
    markup.strike_rules = list(_strike_rules(records))


def _comments(records: SheetRecords, old_encoding: str | None) -> Iterator[tuple[Address, str]]:
    """An OBJ numbers a text box, its TXO gives the length of the text that follows, and a NOTE ties it to a cell."""
    texts: dict[int, str] = {}
    box, lacking = 0, 0
    for kind, body in records.bodies(Biff.OBJ, Biff.TXO, Biff.CONTINUE, Biff.NOTE):
        if kind == Biff.OBJ:
            box = int.from_bytes(body[6:8], "little")
        elif kind == Biff.TXO:
            texts[box], lacking = "", int.from_bytes(body[10:12], "little")
        elif kind == Biff.CONTINUE and lacking > 0:
            texts[box] += body[1:].decode("utf-16-le" if body[0] else "latin-1", "replace")
            lacking -= (len(body) - 1) // (2 if body[0] else 1)
        elif kind == Biff.NOTE and old_encoding:
            yield struct.unpack_from("<HH", body), body[6:].decode(old_encoding, "replace")
        elif kind == Biff.NOTE:
            yield struct.unpack_from("<HH", body), texts.get(int.from_bytes(body[6:8], "little"), "")


def _strike_rules(records: SheetRecords) -> Iterator[StrikeRule]:
    areas: list[Area] = []
    for kind, body in records.bodies(Biff.COND_FMT, Biff.CF):
        if kind == Biff.COND_FMT:
            areas = [(range(a, b + 1), range(c, d + 1)) for a, b, c, d in struct.iter_unpack("<4H", body[14:])]
            continue
        form, operator, first, second, parts, is_own_format, format_size = struct.unpack_from("<BBHHIHH", body)
        font = 12 + (0 if not parts & 1 << 25 else format_size if is_own_format & 1 else 2)
        if parts & 1 << 26 and body[font + 68] & ~body[font + 88] & 0x80:
            formulas = body[len(body) - first - second :]
            operands = [from_tokens(one, is_xlsb=False) for one in (formulas[:first], formulas[first:]) if one]
            yield StrikeRule(areas, comparing(operator, operands) if form == 1 else operands[0])
