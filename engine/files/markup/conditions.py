"""The condition of a rule of conditional formatting, as a tree: from a formula's text, or from its binary tokens."""

import re
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from engine.files.workbook_size import column_number


class CellReference(NamedTuple):
    """A relative part counts from the cell that is formatted."""

    row: int = 0
    column: int = 0
    is_row_relative: bool = True
    is_column_relative: bool = True


Condition = Any  # a constant, a CellReference, or a list of a function's name and its arguments
UNKNOWN: Condition = ["UNKNOWN"]
# As the binary formats number them, from 1.
COMPARISONS = ("BETWEEN", "OUTSIDE", "=", "<>", ">", "<", ">=", "<=")

_TOKEN = re.compile(
    r"""\s*(?:(?P<function>[A-Z][A-Z.]*)\( | \[?\.?(?P<fixed>\$?)(?P<column>[A-Z]{1,3})(?P<row>\$?\d+)\]?
    | "(?P<text>(?:[^"]|"")*)" | (?P<number>-?\d*\.?\d+(?:E[+-]?\d+)?)
    | (?P<truth>TRUE|FALSE) | (?P<sign><>|[<>]=|\S))""",
    re.VERBOSE,
)
_OPERATORS = dict(zip(range(9, 15), ("<", "<=", "=", ">=", ">", "<>"), strict=True))
_ONE_ARGUMENT = {3: "ISERROR", 32: "LEN", 38: "NOT", 112: "LOWER", 113: "UPPER", 118: "TRIM", 127: "ISTEXT"}
_ONE_ARGUMENT |= {128: "ISNUMBER", 129: "ISBLANK"}
_SEVERAL_ARGUMENTS = {36: "AND", 37: "OR", 82: "SEARCH", 115: "LEFT", 116: "RIGHT", 124: "FIND"}


def comparing(operator: int, operands: Sequence[Condition]) -> Condition:
    """Of a rule on the cell's own value."""
    return [COMPARISONS[operator - 1], CellReference(), *operands] if 0 < operator <= len(COMPARISONS) else UNKNOWN


def from_text(formula: str, top: int, left: int) -> Condition:
    """As it is written for the cell at `top` and `left`; @ stands for the cell itself."""
    tokens = list(_TOKEN.finditer(formula))[::-1]

    def take(*signs: str) -> str:
        return tokens.pop()["sign"] if tokens and tokens[-1]["sign"] in signs else ""

    def comparison() -> Condition:
        first = operand()
        return [sign, first, operand()] if (sign := take(*COMPARISONS)) else first

    def operand() -> Condition:
        token = tokens.pop()
        if token["function"] or token["sign"] == "(":
            call = [token["function"] or "SAME"]
            while not take(")"):
                call.append(comparison() if len(call) == 1 or take(",", ";") else [UNKNOWN[0], operand()])
            return call
        if token["column"]:
            row, column = int(token["row"].lstrip("$")) - 1, column_number(token["column"].encode()) - 1
            down, across = token["row"][0] != "$", not token["fixed"]
            return CellReference(row - top * down, column - left * across, down, across)
        if token["sign"]:
            return CellReference() if token["sign"] == "@" else UNKNOWN
        if token["text"] is not None:
            return token["text"].replace('""', '"')
        return float(token["number"]) if token["number"] else token["truth"] == "TRUE"

    try:
        condition = comparison()
    except (IndexError, RecursionError):
        return UNKNOWN
    return UNKNOWN if tokens else condition


def from_tokens(data: bytes, is_xlsb: bool) -> Condition:
    """Postfix tokens, the Ptgs of [MS-XLS] and [MS-XLSB]."""
    stack: list[Condition] = []
    at = 0

    def read(layout: str) -> tuple[Any, ...]:
        nonlocal at
        at += (size := struct.calcsize(layout))
        return struct.unpack_from(layout, data, at - size)

    def call(name: str, count: int) -> None:
        stack[len(stack) - count :] = [[name, *stack[len(stack) - count :]]]

    while at < len(data):
        (kind,) = read("B")
        kind = kind & 0x1F | 0x20 if kind > 0x20 else kind  # without the class of its value
        if kind in _OPERATORS:
            call(_OPERATORS[kind], 2)
        elif kind == 0x17:
            length, is_wide = (*read("<H"), True) if is_xlsb else read("B?")
            stack.append(read(f"{length * (1 + is_wide)}s")[0].decode("utf-16-le" if is_wide else "latin-1", "replace"))
        elif kind in (0x1D, 0x1E, 0x1F):
            stack.append(read("?")[0] if kind == 0x1D else float(read("<H" if kind == 0x1E else "<d")[0]))
        elif kind == 0x21:
            call(_ONE_ARGUMENT.get(read("<H")[0], "UNKNOWN"), 1)
        elif kind == 0x22:
            count, function = read("<BH")
            call(_SEVERAL_ARGUMENTS.get(function, "UNKNOWN"), count)
        elif kind in (0x24, 0x2C):
            row, column = read("<IH" if is_xlsb else "<HH")
            stack.append(_reference(row, column, is_offset=kind == 0x2C, is_xlsb=is_xlsb))
        elif kind != 0x15 and not (kind == 0x19 and read("<BH")[0] == 0x40):  # brackets, and spaces
            return UNKNOWN
    return stack[0] if len(stack) == 1 else UNKNOWN


def _reference(row: int, column: int, is_offset: bool, is_xlsb: bool) -> Condition:
    down, across = bool(column & 0x8000), bool(column & 0x4000)
    if (down or across) and not is_offset:
        return UNKNOWN

    def signed(number: int, size: int, is_relative: bool) -> int:
        return (number + size // 2) % size - size // 2 if is_relative else number % size

    height, width = (1 << 20, 1 << 14) if is_xlsb else (1 << 16, 1 << 8)
    return CellReference(signed(row, height, down), signed(column, width, across), down, across)
