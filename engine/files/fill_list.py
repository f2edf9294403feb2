"""The list of filled cells that goes with an export: the cells file, or a workbook's second sheet."""

import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from engine.arrays import joined
from engine.clinical.findings.reference_ranges import abnormal_chances
from engine.files.fields import ExportField, column_field, number_field, text_field
from engine.paths import is_file
from engine.progress import Progress
from engine.table import FILL, Column, Grade, Mark, Table
from engine.table.extremes import unusual_chances
from engine.table.fill_methods import RECORDED
from engine.table.fill_reasons import reason_codes
from engine.table.parsing import TextKind
from engine.table.spec import EDITION, Form
from engine.table.texts import Texts

SHEET = "Filled cells"
TINT = "E0D2FA"  # of a filled cell in a spreadsheet
HEADER = ("row", "column", "value", "low", "high", "confidence", "grade")


def list_beside(path: Path) -> Path:
    """Where the cells file of an export lies, unless it was asked for elsewhere."""
    return path.with_name(f"{path.stem if path.suffix.lower() == '.csv' else path.name}.cells.csv")


def is_fill_list(path: Path) -> bool:
    return has_header(path, HEADER)


def has_header(path: Path, header: tuple[str, ...]) -> bool:
    """Also after a spreadsheet has saved it again, with other separators or quotation marks."""
    if not is_file(path):
        return False
    with path.open("rb") as stream:
        letters = bytes(byte for byte in stream.read(100) if ord("a") <= byte <= ord("z"))
    return letters.startswith("".join(header).replace("_", "").encode())


def fill_fields(table: Table, fields: list[ExportField], progress: Progress) -> list[ExportField]:
    """A line for each fill, column by column. `fields` are the table's own."""
    filled = [(column, field) for column, field in zip(table.columns, fields, strict=True) if len(column.fills)]
    fills = joined([column.fills for column, _ in filled], FILL)
    rows, places = fills["row"], np.repeat(np.arange(len(filled)), [len(column.fills) for column, _ in filled])
    used = [np.unique(field.codes[column.fills["row"]], return_inverse=True) for column, field in filled]
    starts = np.cumsum([0, *(len(codes) for codes, _ in used)])
    values = ExportField(
        "value",
        joined([field.strings[codes] for (_, field), (codes, _) in zip(filled, used, strict=True)], object),
        joined([inverse + start for (_, inverse), start in zip(used, starts, strict=False)], np.int32),
        joined([field.numbers[codes] for (_, field), (codes, _) in zip(filled, used, strict=True)], float),
    )
    stale = joined([column.marks[column.fills["row"]] == Mark.STALE.value for column, _ in filled], np.uint8)
    progress.check()
    listed = [
        _by_row("row", np.arange(1, len(table) + 1), rows),
        text_field("column", [column.name for column, _ in filled], places),
        values,
        number_field("low", fills["low"]),
        number_field("high", fills["high"]),
        number_field("confidence", fills["confidence"].astype(float).round(4)),
        text_field("grade", [grade.key for grade in Grade], fills["grade"]),
        text_field("method", [method for method, _ in RECORDED], fills["method"]),
        text_field("outdated", ["", "yes"], stale),
    ]
    progress.check()
    if table.identifier:
        identifier = column_field(table.identifier)
        listed.append(ExportField("identifier", identifier.strings, identifier.codes[rows], identifier.numbers))
    progress.check()
    columns = [column for column, _ in filled]
    abnormal = _abnormal_fields(table, columns) if any(column.spec.reference for column in table.columns) else []
    return [
        *listed,
        _by_row("row_check", row_checks(table), rows),
        *_unusual_fields(columns),
        _reason_field(columns),
        text_field("strategy", [strategy for _, strategy in RECORDED], fills["method"]),
        *abnormal,
    ]


def _by_row(name: str, numbers: np.ndarray, rows: np.ndarray) -> ExportField:
    """Of a whole number for each row. Its texts lie in the rows' order, in which they are read many times sooner."""
    return ExportField(name, np.array(list(map(str, numbers.tolist())), object), rows, numbers.astype(float))


def _reason_field(columns: list[Column]) -> ExportField:
    strings: list[str] = []
    codes = []
    for column in columns:
        used, places = np.unique(reason_codes(column), return_inverse=True)
        codes.append(places + len(strings))
        strings += column.texts.strings[used].tolist()
    return text_field("reason", strings, joined(codes, np.int32))


def _unusual_fields(columns: list[Column]) -> list[ExportField]:
    found = []
    for column in columns:
        fills = column.fills
        found.append(unusual_chances(column, column.values_with_fills[fills["row"]], fills["low"], fills["high"]))
    parts = {
        "unusual_below": [np.full(len(chances.low), chances.below) for chances in found],
        "chance_below": [chances.low.round(3) for chances in found],
        "unusual_above": [np.full(len(chances.high), chances.above) for chances in found],
        "chance_above": [chances.high.round(3) for chances in found],
    }
    return [number_field(name, joined(numbers, float)) for name, numbers in parts.items()]


def _abnormal_fields(table: Table, columns: list[Column]) -> list[ExportField]:
    chances = []
    for column in columns:
        rows, lows, highs = (column.fills[part] for part in ("row", "low", "high"))
        found = abnormal_chances(table, column, rows, column.values_with_fills[rows], lows, highs)
        chances.append((found.low + found.high).round(3))
    return [number_field("chance_abnormal", joined(chances, float))]


def with_sheet_rows(listed: list[ExportField]) -> list[ExportField]:
    """A spreadsheet counts the header too, so there `row` alone would point at the patient above."""
    rows = listed[0]
    numbered = replace(number_field("excel_row", rows.numbers + 1), codes=rows.codes)
    return [*listed[: len(HEADER)], numbered, *listed[len(HEADER) :]]


def row_checks(table: Table, edition: int = EDITION) -> np.ndarray:
    """A checksum of each row's numbers and words, by which it is found again after sorting in a spreadsheet.

    It leaves out what a spreadsheet may spell anew on saving: dates, gaps, and the digits of a number past the sixth.
    Lists of release 0.1.0 were made under edition 1 of the rules for reading a text.
    """
    sums = np.zeros(len(table), np.uint64)
    for column in table.columns:
        texts, notation = column.texts, column.spec.notation
        if edition > 1 and notation.form == Form.DURATION:
            continue  # 32:15 comes back as 32:15:00
        plain = replace(notation, form=Form.PLAIN, words=(), either_order=False, edition=edition)
        texts = texts if plain == notation else Texts.parse(texts.strings, plain)
        numbers = np.nan_to_num(texts.numbers) + 0.0  # a workbook has no -0
        parts = numbers.astype(np.float32).view(np.uint32).astype(np.uint64) + 1
        words = np.flatnonzero(texts.kinds == TextKind.WORD.value)
        parts[words] = [_checksum(text) for text in texts.strings[words]]
        parts = (parts + np.uint64(_checksum(column.name))) * np.uint64(0x9E3779B97F4A7C15)
        parts = (parts ^ parts >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        parts[np.isin(texts.kinds, (TextKind.DATE, TextKind.GAP, TextKind.GAP_AMONG_NUMBERS))] = 0
        sums += np.where(column.marks == Mark.NOT_APPLICABLE.value, np.uint64(0), parts.take(column.codes))
    return (sums >> np.uint64(28)).astype(np.int64)  # eleven digits, which Excel still saves in full


def _checksum(text: str) -> int:
    return zlib.crc32(text.strip().casefold().encode(errors="replace"))
