"""Which cells a rule of conditional formatting strikes out. A workbook saves the rule, never its result."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache, partial
from typing import Any

import numpy as np

from engine.files.markup.conditions import CellReference, Condition
from engine.files.sheet import Sheet

Area = tuple[range, range]  # rows and columns
_NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[+-]?\d+)?)(%?)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?: \d\d:\d\d:\d\d)?")
_ERROR = object()


@dataclass(frozen=True)
class StrikeRule:
    areas: list[Area]
    condition: Condition


class _NotFollowed(Exception):
    pass


def struck_by(rule: StrikeRule, sheet: Sheet, left: int) -> tuple[np.ndarray, bool]:
    """A mask over the sheet's cells, and whether the rule could be followed. If not, all that it covers count."""
    covered = np.zeros(sheet.codes.shape, bool)
    for rows, columns in rule.areas:
        covered[rows.start : rows.stop, max(columns.start - left, 0) : max(columns.stop - left, 0)] = True
    covered &= sheet.codes != 0
    references = list(dict.fromkeys(_references(rule.condition)))

    @cache
    def holds(*codes: int) -> bool:
        cells = {reference: _value(sheet.strings[code]) for reference, code in zip(references, codes, strict=True)}
        result = _result(rule.condition, cells)
        return isinstance(result, bool | float) and bool(result)

    struck = np.zeros_like(covered)
    try:
        for column in np.flatnonzero(covered.any(axis=0)).tolist():
            places = np.flatnonzero(covered[:, column])
            read = [_codes_at(sheet, left, reference, places, column) for reference in references]
            struck[places, column] = list(map(holds, *read)) if read else holds()
    except _NotFollowed:
        return covered, False
    return struck, True


def _references(condition: Condition) -> Iterator[CellReference]:
    if isinstance(condition, CellReference):
        yield condition
    elif isinstance(condition, list):
        yield from (reference for argument in condition[1:] for reference in _references(argument))


def _codes_at(sheet: Sheet, left: int, reference: CellReference, rows: np.ndarray, column: int) -> list[int]:
    rows = reference.row + rows * reference.is_row_relative
    column = reference.column + (column if reference.is_column_relative else -left)
    is_inside = (rows >= 0) & (rows < len(sheet.codes)) & (0 <= column < sheet.codes.shape[1])
    return (sheet.codes[rows * is_inside, column * is_inside] * is_inside).tolist()


def _value(text: str) -> Any:
    """As the spreadsheet holds it; None for an empty cell."""
    if number := _NUMBER.fullmatch(text):
        return float(number[1]) / (100 if number[2] else 1)
    if _DATE.fullmatch(text):
        try:
            return (datetime.fromisoformat(text) - datetime(1899, 12, 30)) / timedelta(1)
        except ValueError:
            return text
    return _ERROR if re.fullmatch(r"#[A-Z/0]+[!?A]", text) else {"": None, "TRUE": True, "FALSE": False}.get(text, text)


def _text(value: Any) -> str:
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _compared(holds: Callable[[Any, Any], bool], one: Any, other: Any) -> bool:
    """Numbers come before texts, and those before truths. An empty cell is the other side's zero. Case is ignored."""

    def key(value: Any, beside: Any) -> tuple[int, Any]:
        value = type("" if beside is None else beside)() if value is None else value
        return (float, str, bool).index(type(value)), value.casefold() if isinstance(value, str) else value

    return holds(key(one, other), key(other, one))


def _is_between(value: Any, one: Any, other: Any) -> bool:
    ends = (one, other), (other, one)
    return any(_compared(operator.le, low, value) and _compared(operator.le, value, high) for low, high in ends)


def _search(part: Any, whole: Any) -> Any:
    pattern = re.escape(_text(part)).replace(r"\*", ".*").replace(r"\?", ".")
    return found.start() + 1.0 if (found := re.search(pattern, _text(whole), re.IGNORECASE)) else _ERROR


_SIGNS = {"=": operator.eq, "<>": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TESTS: dict[str, Callable[..., Any]] = {  # which take an error as any other value
    "ISERROR": lambda value: value is _ERROR,
    "ISBLANK": lambda value: value is None,
    "ISNUMBER": lambda value: isinstance(value, float),
    "ISTEXT": lambda value: isinstance(value, str),
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{sign: partial(_compared, holds) for sign, holds in _SIGNS.items()},
    **_TESTS,
    "SAME": lambda value: value,
    "TRUE": lambda: True,
    "FALSE": lambda: False,
    "BETWEEN": _is_between,
    "OUTSIDE": lambda *values: not _is_between(*values),
    "AND": lambda *values: all(values),
    "OR": lambda *values: any(values),
    "NOT": operator.not_,
    "LEN": lambda value: float(len(_text(value))),
    "TRIM": lambda value: " ".join(_text(value).split()),
    "LOWER": lambda value: _text(value).lower(),
    "UPPER": lambda value: _text(value).upper(),
    "LEFT": lambda value, count=1: _text(value)[: int(count)],
    "RIGHT": lambda value, count=1: _text(value)[::-1][: int(count)][::-1],
    "FIND": lambda part, whole: _text(whole).find(_text(part)) + 1.0 or _ERROR,
    "SEARCH": _search,
}


def _result(condition: Condition, cells: Mapping[CellReference, Any]) -> Any:
    if not isinstance(condition, list):
        return cells[condition] if isinstance(condition, CellReference) else condition
    name, values = condition[0], [_result(argument, cells) for argument in condition[1:]]
    try:
        function = _FUNCTIONS[name]
        return _ERROR if _ERROR in values and name not in _TESTS else function(*values)
    except (KeyError, TypeError, ValueError):  # another function, or other arguments
        raise _NotFollowed from None
