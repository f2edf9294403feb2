"""A computed column's values, were the gaps of its sources to hold given ones. No text is made of a number."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.table.column import Column
from engine.table.formula import spelled
from engine.table.formula_syntax import parse
from engine.table.formula_values import FormulaRun
from engine.table.spec import State


@dataclass(frozen=True)
class _SupposedRun(FormulaRun):
    """A gap is read from another row that has the supposed level, or any number, which is then replaced."""

    examples: Mapping[str, np.ndarray] = field(default_factory=dict)
    numbers: Mapping[str, np.ndarray] = field(default_factory=dict)  # NaN where the recorded cell counts

    def _cells(self, node: ast.expr) -> tuple[Column, np.ndarray] | None:
        if isinstance(node, ast.Name) and node.id in self.examples:
            return self.columns[node.id], self.examples[node.id]
        return super()._cells(node)

    def _numbers_in(self, column: Column, rows: np.ndarray) -> np.ndarray:
        recorded, supposed = super()._numbers_in(column, rows), self.numbers.get(column.name, np.nan)
        return np.where(np.isnan(supposed), recorded, supposed)


def supposed_values(
    column: Column, sources: Sequence[Column], supposed: Sequence[Column]
) -> Callable[[Sequence[np.ndarray], np.ndarray], np.ndarray]:
    """A function from the values of the `supposed` sources, and the rows that they are for, to the column's values."""
    tree, named = parse(column.spec.formula).tree, {source.name: source for source in sources}
    examples, encoded = list(map(_examples, supposed)), dict[str, float]()

    def evaluate(values: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
        read, numbers = {}, {}
        for source, by_level, own in zip(supposed, examples, values, strict=True):
            is_supposed = (source.states[rows] == State.GAP.value) & ~np.isnan(own)
            levels = 0 if source.is_number else np.nan_to_num(own).astype(int)
            read[source.name] = np.where(is_supposed, by_level[levels], rows)
            if source.is_number:
                numbers[source.name] = np.where(is_supposed, own, np.nan)
        run = _SupposedRun(named, rows, with_fills=False, examples=read, numbers=numbers)
        results = run.result(tree)
        if column.is_number:
            return results
        distinct, which = np.unique(results, return_inverse=True)
        texts = spelled(distinct, run.labels, column.spec.notation.decimal)
        if new := sorted({*texts} - encoded.keys()):
            encoded.update(zip(new, column.encode(new).tolist(), strict=True))
        return np.array([encoded[text] for text in texts])[which]

    return evaluate


def _examples(column: Column) -> np.ndarray:
    """A recorded row for each level, or one for all numbers; -1 where there is none."""
    rows, examples = np.flatnonzero(column.states == State.OBSERVED.value), np.full(len(column.levels) or 1, -1)
    examples[0 * rows if column.is_number else column.values_at(rows).astype(int)] = rows
    return examples
