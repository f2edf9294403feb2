"""The markup of an xlsb sheet, from the records of [MS-XLSB]."""

import re
import struct
from collections.abc import Iterator
from enum import IntEnum
from zipfile import ZipFile

from engine.files.markup.conditional_strikes import Area, StrikeRule
from engine.files.markup.conditions import UNKNOWN, Condition, comparing, from_tokens
from engine.files.markup.number_formats import BUILT_IN, Speller, speller_of
from engine.files.markup.parts import linked_parts
from engine.files.markup.sheet_markup import Address, Runs, SheetMarkup, runs_of


class Brt(IntEnum):
    ROW_HDR = 0
    CELL_ISST = 7
    LAST_CELL = 11  # from 2 up to here, a record is a cell with a value
    SST_ITEM = 19
    FONT = 43
    FMT = 44
    XF = 47
    COL_INFO = 60
    BEGIN_SHEET_DATA = 145
    BUNDLE_SH = 156
    BEGIN_CONDITIONAL_FORMATTING = 461
    BEGIN_CF_RULE = 463
    DXF = 507
    BEGIN_CELL_XFS = 617
    BEGIN_COMMENT = 635
    COMMENT_TEXT = 637


# A row's record with fDyZero set. A chance match only costs the walk through all cells.
_HIDDEN_ROW = re.compile(
    rb"(?s)\x00[\x11\x19\x21\x29\x31]..[\x00-\x0f]\x00..\x00\x00..[\x00-\x03][\x10-\x1f\x30-\x3f\x50-\x5f\x70-\x7f]"
)


def read_markup(package: ZipFile, sheet: str) -> SheetMarkup:
    markup, book = SheetMarkup(), "xl/workbook.bin"
    tabs = (_texts(body, 8, 2) for kind, body in _records(package.read(book)) if kind == Brt.BUNDLE_SH)
    link = next((link for link, name in tabs if name == sheet), "")
    if not (found := linked_parts(package, book).get(link)):
        return markup
    style_sheet = list(_records(package.read("xl/styles.bin"))) if "xl/styles.bin" in package.namelist() else []
    fonts = [bool(body[2] & 8) for kind, body in style_sheet if kind == Brt.FONT]
    striking = [_strikes(body) for kind, body in style_sheet if kind == Brt.DXF]
    styles, shared = _styles(style_sheet, fonts), _shared_runs(package, fonts)
    data, row, areas = package.read(found[1]), 0, list[Area]()
    for kind, body in _records(data):
        if 1 < kind <= Brt.LAST_CELL:
            column, style = struct.unpack_from("<II", body)
            if meaning := styles.get(style & 0xFFFFFF):
                markup.add_cell(row, column, *meaning)
            if shared and kind == Brt.CELL_ISST and (runs := shared.get(struct.unpack_from("<8xI", body)[0])):
                markup.runs[row, column] = runs
        elif kind == Brt.ROW_HDR:
            row, flags = struct.unpack_from("<I7xB", body)
            markup.hidden_rows += [range(row, row + 1)] * bool(flags & 0x10)
        elif kind == Brt.COL_INFO:
            first, last, width, flags = struct.unpack_from("<III4xH", body)
            markup.hidden_columns += [range(first, last + 1)] * bool(flags & 1 or not width)
        elif kind == Brt.BEGIN_CONDITIONAL_FORMATTING:
            areas = [(range(a, b + 1), range(c, d + 1)) for a, b, c, d in struct.iter_unpack("<4I", body[12:])]
        elif kind == Brt.BEGIN_CF_RULE and any(striking[struct.unpack_from("<8xI", body)[0] :][:1]):
            markup.strike_rules.append(StrikeRule(areas, _condition(body)))
        elif kind == Brt.BEGIN_SHEET_DATA and not (styles or shared or any(striking) or _HIDDEN_ROW.search(data)):
            break
    for relation, name in linked_parts(package, found[1]).values():
        markup.comments |= _comments(package.read(name)) if relation == "comments" else {}
    return markup


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each starts with its kind and its size, in bytes of seven bits."""
    at = 0
    while at < len(data):
        kind, size, at = data[at], 0, at + 1
        if kind > 127:
            kind, at = kind & 127 | data[at] << 7, at + 1
        for shift in (0, 7, 14, 21):
            size, at = size | (data[at] & 127) << shift, at + 1
            if data[at - 1] < 128:
                break
        yield kind, data[at : at + size]
        at += size


def _texts(body: bytes, at: int, count: int = 1) -> list[str]:
    texts = []
    for _ in range(count):
        end = at + 4 + 2 * max(struct.unpack_from("<i", body, at)[0], 0)
        texts.append(body[at + 4 : end].decode("utf-16-le", "replace"))
        at = end
    return texts


def _strikes(style: bytes) -> bool:
    """Of a rule's style: a list of properties, each with its kind and size."""
    at = 6
    while at + 4 < len(style):
        kind, size = struct.unpack_from("<HH", style, at)
        if kind == 29:
            return bool(style[at + 4])
        at += max(size, 4)
    return False


def _condition(rule: bytes) -> Condition:
    form, operator, *sizes, length = struct.unpack_from("<I12xI10xIIIi", rule)
    at, operands = 46 + 2 * max(length, 0), []
    for _ in filter(None, sizes):
        end = at + 4 + struct.unpack_from("<I", rule, at)[0]
        operands.append(from_tokens(rule[at + 4 : end], is_xlsb=True))
        at = end + 4 + struct.unpack_from("<I", rule, end)[0]
    return comparing(operator, operands) if form == 1 else operands[0] if operands else UNKNOWN


def _shared_runs(package: ZipFile, struck: list[bool]) -> dict[int, Runs]:
    """By number, the texts with several fonts."""
    if not any(struck) or "xl/sharedStrings.bin" not in package.namelist():
        return {}
    items = (body for kind, body in _records(package.read("xl/sharedStrings.bin")) if kind == Brt.SST_ITEM)
    found = {}
    for number, body in enumerate(items):
        if body[0] & 1:
            at = 9 + 2 * struct.unpack_from("<I", body, 1)[0]
            changes = struct.iter_unpack("<HH", body[at : at + 4 * struct.unpack_from("<I", body, at - 4)[0]])
            found[number] = runs_of(_texts(body, 1)[0], changes, struck)
    return found


def _styles(style_sheet: list[tuple[int, bytes]], struck: list[bool]) -> dict[int, tuple[Speller | None, bool]]:
    codes, meanings, is_of_cells = dict(BUILT_IN), [], False
    for kind, body in style_sheet:
        is_of_cells |= kind == Brt.BEGIN_CELL_XFS
        if kind == Brt.FMT:
            codes[struct.unpack_from("<H", body)[0]] = _texts(body, 2)[0]
        elif kind == Brt.XF and is_of_cells:
            code, font = struct.unpack_from("<2xHH", body)
            meanings.append((speller_of(codes.get(code, "")), any(struck[font : font + 1])))
    return {number: meaning for number, meaning in enumerate(meanings) if any(meaning)}


def _comments(data: bytes) -> dict[Address, str]:
    comments, address = {}, (0, 0)
    for kind, body in _records(data):
        if kind == Brt.BEGIN_COMMENT:
            address = struct.unpack_from("<4xI4xI", body)
        elif kind == Brt.COMMENT_TEXT:
            comments[address] = _texts(body, 1)[0]
    return comments
