"""A formula's value in given rows. Whatever rests on an unknown is unknown: NaN."""

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from engine.arrays import looked_up
from engine.errors import LacunaError
from engine.table.calculators import CALCULATORS, SEX, Input
from engine.table.column import Column
from engine.table.extremes import value_ends
from engine.table.formula_syntax import CURRENT_AGE, VISITS
from engine.table.formula_visits import VisitOrder
from engine.table.levels import level_key
from engine.table.parsing import LARGEST, TextKind
from engine.table.sexes import sex_of_word, sexes_at
from engine.table.spec import State

_EQUALITY = ast.Eq, ast.NotEq


def _round(numbers: np.ndarray, decimals: np.ndarray | float = 0.0) -> np.ndarray:
    """Halves go away from zero, as in a spreadsheet; 1.005 is a half although its float is not."""
    factor = 10.0 ** np.trunc(decimals)
    return np.sign(numbers) * np.floor((abs(numbers) * factor).round(7) + 0.5) / factor


def _truth(numbers: np.ndarray) -> np.ndarray:
    return np.sign(abs(numbers))


def _choose(test: np.ndarray, then: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(test), np.nan, np.where(test != 0, then, otherwise))


def _both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where((left == 0) | (right == 0), 0.0, _truth(left) * _truth(right))


def _either(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return 1 - _both(1 - _truth(left), 1 - _truth(right))


_OPERATIONS: dict[type | str, Callable[..., np.ndarray]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.UAdd: np.positive,
    ast.USub: np.negative,
    ast.Not: lambda numbers: 1 - _truth(numbers),
    ast.And: _both,
    ast.Or: _either,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    "if": _choose,
    "round": _round,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "ln": np.log,
    "log10": np.log10,
    "floor": np.floor,
    "ceiling": np.ceil,
    "min": lambda *numbers: np.min(numbers, axis=0),
    "max": lambda *numbers: np.max(numbers, axis=0),
    "sum": lambda *numbers: np.sum(numbers, axis=0),
    "mean": lambda *numbers: np.mean(numbers, axis=0),
}


@dataclass(frozen=True)
class FormulaRun:
    columns: Mapping[str, Column]
    rows: np.ndarray
    with_fills: bool
    strict: bool = False  # refuse what is most likely a slip, such as a level that the column lacks
    visits: VisitOrder | None = None  # without it, other visits are unknown
    labels: list[str] = field(default_factory=list)  # where the results are texts, each value is a position here

    def result(self, node: ast.expr) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = self._label(node) if self._gives_text(node) else self._number(node)
        return np.where(abs(values) < LARGEST, values, np.nan)

    def cells_read(self, node: ast.expr) -> Iterator[tuple[Column, np.ndarray]]:
        if cells := self._cells(node):
            yield cells
        elif entry := self._at_entry(node):
            yield from entry[0].cells_read(entry[1])
        else:
            inner = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
            yield from (cells for child in inner if isinstance(child, ast.expr) for cells in self.cells_read(child))

    def _rows_read(self, function: str, name: str) -> np.ndarray:
        """The rows that one of VISITS reads; -1 where there is none."""
        if self.visits is None and self.strict:
            raise LacunaError(f"“{function}” needs each row's patient and time. Name them in About this table.")
        return self.visits.rows(function, self.columns[name])[self.rows] if self.visits else self.rows * 0 - 1

    def _cells(self, node: ast.expr) -> tuple[Column, np.ndarray] | None:
        """The column and rows that a name, or one of VISITS, stands for."""
        match node:
            case ast.Name(name):
                return self.columns[name], self.rows
            case ast.Call(ast.Name(function), [ast.Name(name)]) if function in VISITS:
                return self.columns[name], self._rows_read(function, name)
        return None

    def _at_entry(self, node: ast.expr) -> tuple["FormulaRun", ast.expr, np.ndarray | float] | None:
        """Of CURRENT_AGE: a run on the rows that hold the age, its argument, and the years since then."""
        match node:
            case ast.Call(ast.Name(function), [age]) if function == CURRENT_AGE:
                if self.visits is None:  # as for a new patient
                    return self, age, 0.0
                rows, years = self.visits.since_first(next(self.cells_read(age))[0])
                return replace(self, rows=rows[self.rows]), age, years[self.rows]
        return None

    def _gives_text(self, node: ast.expr) -> bool:
        match node:
            case ast.Call(ast.Name("if"), [_, *results]):
                return any(map(self._gives_text, results))
            case ast.Call(ast.Name(function), [ast.Name(name)]) if function in VISITS:
                return not self.columns[name].is_number and not _holds_numbers(self.columns[name])
        return isinstance(node, ast.Constant) and isinstance(node.value, str)

    def _label(self, node: ast.expr) -> np.ndarray:
        match node:
            case ast.Constant(str(text)):
                self.labels.append(text)
                return np.full(len(self.rows), len(self.labels) - 1.0)
            case ast.Call(ast.Name("if"), [test, then, otherwise]):
                return _choose(self._number(test), self._label(then), self._label(otherwise))
            case ast.Call() if cells := self._cells(node):
                (column, rows), start = cells, len(self.labels)
                self.labels.extend(column.texts.strings.tolist())
                return np.where(self._usable(column, rows), start + column.codes[rows], np.nan)
        raise LacunaError("The results of “if” must be all numbers or all texts.")

    def _number(self, node: ast.expr) -> np.ndarray:
        if cells := self._cells(node):
            return self._numbers_in(*cells)
        if entry := self._at_entry(node):
            return entry[0]._number(entry[1]) + entry[2]
        match node:
            case ast.Constant(float(number)):
                return np.full(len(self.rows), number)
            case ast.UnaryOp(op, operand):
                numbers = _OPERATIONS[type(op)](self._number(operand))
            case ast.BinOp(left, op, right):
                numbers = _OPERATIONS[type(op)](self._number(left), self._number(right))
            case ast.BoolOp(op, operands):
                numbers = reduce(_OPERATIONS[type(op)], map(self._number, operands))
            case ast.Compare(left, ops, others):
                numbers = reduce(_both, map(self._compared, [left, *others], ops, others))
            case ast.Call(ast.Name(name), arguments) if name in CALCULATORS:
                numbers = CALCULATORS[name](*map(self._input, CALCULATORS[name].inputs, arguments))
            case ast.Call(ast.Name(name), arguments):
                numbers = _OPERATIONS[name](*map(self._number, arguments))
            case _:
                raise LacunaError('A text can be compared with a column, as in sex = "female", but not reckoned with.')
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def _input(self, wanted: Input, node: ast.expr) -> np.ndarray:
        if wanted is SEX:
            return self._sexes(node)
        if wanted.is_date and self.strict and not ((cells := self._cells(node)) and cells[0].is_date):
            raise LacunaError("“age” takes two columns of dates: the birth, and the day of the visit.")
        least, most = self._ends(node)
        return np.where(least == most, least, np.where(most <= wanted.floor, wanted.floor, np.nan))

    def _sexes(self, node: ast.expr) -> np.ndarray:
        if cells := self._cells(node):
            return np.where(self._usable(*cells), sexes_at(*cells), np.nan)
        texts = replace(self, labels=[])
        positions = texts._label(node) if self._gives_text(node) else None
        sexes = np.array(list(map(sex_of_word, texts.labels)))
        if positions is None or (self.strict and np.isnan(sexes).all()):
            raise LacunaError('The sex must be a column, or "female" or "male".')
        return looked_up(sexes, positions)

    def _ends(self, node: ast.expr) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most that it may be. They differ for a bound, also after a change of its unit."""
        if (cells := self._cells(node)) and cells[0].is_number:
            (column, rows), numbers = cells, self._numbers_in(*cells)
            is_bound = (column.states[rows] == State.BOUND.value) & (rows >= 0)
            least, most = np.where(is_bound, value_ends(column, rows), numbers)
            return least, most
        match node:
            case ast.BinOp(left, op, ast.Constant(float(number))) if number and not isinstance(op, ast.Pow):
                least, most = (_OPERATIONS[type(op)](end, number) for end in self._ends(left))
                return least, most
        return (numbers := self._number(node)), numbers

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> np.ndarray:
        match left, right:
            case _, ast.Constant(str(text)) if cells := self._cells(left):
                first, second = self._beside_text(*cells, text, op)
            case ast.Constant(str(text)), _ if cells := self._cells(right):
                second, first = self._beside_text(*cells, text, op)
            case _ if (one := self._words(left)) and (other := self._words(right)) and isinstance(op, _EQUALITY):
                first, second = self._level_keys(*one), self._level_keys(*other)
                is_known = self._usable(*one) & self._usable(*other)
                return np.where(is_known, _OPERATIONS[type(op)](first, second), np.nan)
            case _:
                return self._ends_compared(left, op, right)
        return np.where(np.isnan(first) | np.isnan(second), np.nan, _OPERATIONS[type(op)](first, second))

    def _ends_compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> np.ndarray:
        """Known where the answer is the same for all that a bound may be."""
        # Rounded, so that 0.1 + 0.2 = 0.3.
        (least, most), (other_least, other_most) = np.round([self._ends(left), self._ends(right)], 12)
        one, other = _OPERATIONS[type(op)](least, other_most), _OPERATIONS[type(op)](most, other_least)
        is_known = (one == other) & ~np.isnan(least) & ~np.isnan(other_least)
        if isinstance(op, _EQUALITY):
            is_known &= (most < other_least) | (least > other_most) | ((least == most) & (other_least == other_most))
        return np.where(is_known, one, np.nan)

    def _words(self, node: ast.expr) -> tuple[Column, np.ndarray] | None:
        cells = self._cells(node)
        return cells if cells and cells[0].levels and not _holds_numbers(cells[0]) else None

    @staticmethod
    def _level_keys(column: Column, rows: np.ndarray) -> np.ndarray:
        keys = [level_key(text, column.spec.notation) for text in column.texts.strings]
        return np.array(keys, object)[column.codes[rows]]

    def _beside_text(self, column: Column, rows: np.ndarray, text: str, op: ast.cmpop) -> tuple[np.ndarray, np.ndarray]:
        values = np.where(self._usable(column, rows), column.values_with_fills[rows], np.nan)
        value = column.encode([text])[0]
        if np.isnan(value):
            if self.strict:
                raise LacunaError(f"“{text}” is not a value of “{column.name}”.")
            value = -np.inf if isinstance(op, _EQUALITY) else np.nan
        return values, np.array(value)

    def _usable(self, column: Column, rows: np.ndarray) -> np.ndarray:
        """Not bounds: what is reckoned from the limit of <0.1 would look like an exact result."""
        states = column.states[rows]
        with_fills = self.with_fills and column.spec.withheld != "units"  # each is in its row's own unit
        return ((states == State.OBSERVED.value) | ((states >= State.FILLED.value) & with_fills)) & (rows >= 0)

    def _numbers_in(self, column: Column, rows: np.ndarray) -> np.ndarray:
        texts, codes, usable = column.texts, column.codes[rows], self._usable(column, rows)
        if column.is_date:
            numbers = texts.days[codes]
        else:
            numbers = np.where(texts.kinds[codes] == TextKind.NUMBER.value, texts.numbers[codes], np.nan)
        if self.strict and usable.any() and np.isnan(numbers[usable]).all():
            example = texts.strings[codes[usable][0]]
            raise LacunaError(f'“{column.name}” holds words: compare it with one, as in {column.name} = "{example}".')
        return np.where(usable, numbers, np.nan)


def _holds_numbers(column: Column) -> bool:
    """Levels such as 0 and 1 can be reckoned with."""
    return not column.is_date and bool(np.all(column.texts.kinds[column.codes[column.known]] == TextKind.NUMBER.value))
