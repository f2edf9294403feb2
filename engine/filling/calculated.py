"""A fill method, made to take a calculator's result in the columns that follow one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.clinical.findings.recognition import Calculation, find_calculations
from engine.filling.eligibility import fillable
from engine.filling.suggestions import CompetentColumn, Explanation, FillModel, Suggestions
from engine.progress import SILENT, Progress
from engine.table import Column, Grade, Table
from engine.words import listed


@dataclass(frozen=True)
class CalculatedModel:
    uncalculated: FillModel
    fitted: Table
    calculations: Mapping[int, Calculation]

    def suggest(self, table: Table, rows: np.ndarray | None = None, progress: Progress = SILENT) -> Suggestions:
        raw = self.uncalculated.suggest(table, rows, progress)
        columns = dict(raw.columns)
        for column_id in (key for key in self.calculations if key in columns):
            if sources := self._sources(table, column_id):
                columns[column_id] = self._calculated(table, table.column(column_id), sources, columns)
        return replace(raw, columns=columns)

    def explain(self, table: Table, row: int, column_id: int) -> Explanation:
        explanation = self.uncalculated.explain(table, row, column_id)
        if not (sources := self._sources(table, column_id)):
            return explanation
        calculation = self.calculations[column_id]
        names = listed([f"“{source.name}”" for source in sources])
        remark = f"This column's recorded values follow a calculator, {calculation.calculator.title}, from {names}."
        if not all(source.known[row] for source in sources):
            return replace(explanation, remark=f"{remark} This patient lacks one of them, so it rests on an estimate.")
        if np.isnan(calculation.results(table, sources, np.array([row]))[0][0]):
            return replace(explanation, remark=f"{remark} It has no result here, so this is an ordinary estimate.")
        return Explanation(tuple(CompetentColumn(source.id, 1 / len(sources)) for source in sources), remark=remark)

    def competence(self, progress: Progress = SILENT) -> tuple[list[int], np.ndarray]:
        return self.uncalculated.competence(progress)

    def _sources(self, table: Table, column_id: int) -> list[Column]:
        """None once one of the columns is gone, or means something else."""
        if not (calculation := self.calculations.get(column_id)):
            return []
        ids = [source.column_id for source in calculation.sources]
        same = all((now := table.find(key)) and now.spec == self.fitted.column(key).spec for key in (column_id, *ids))
        return list(map(table.column, ids)) if same else []

    def _calculated(
        self, table: Table, column: Column, sources: list[Column], suggested: Mapping[int, np.ndarray]
    ) -> np.ndarray:
        """From recorded inputs the value is as sure as the calculator. From estimates it only agrees with them."""
        calculation, records = self.calculations[column.id], suggested[column.id].copy()
        rows = records["row"]
        completed = [_with_suggestions(source, suggested.get(source.id), rows) for source in sources]
        values = calculation.results(table, completed, rows)[0].round(column.decimals)
        low, high = column.spec.low, column.spec.high
        usable = (values >= (-np.inf if low is None else low)) & (values <= (np.inf if high is None else high))
        records["value"][usable] = values[usable]
        records["low"] = np.minimum(records["low"], records["value"])
        records["high"] = np.maximum(records["high"], records["value"])
        results, scale = calculation.results(table, sources, rows)
        sure = usable & ~np.isnan(results) & ~np.any([source.filled[rows] for source in sources], axis=0)
        for end, error in zip(("low", "high"), calculation.errors, strict=True):
            records[end][sure] = (values + error * scale).round(column.decimals).clip(low, high)[sure]
        records["grade"][sure] = Grade.STRONG
        return records


def _with_suggestions(column: Column, records: np.ndarray | None, rows: np.ndarray) -> Column:
    if records is None or not len(records := records[np.isin(records["row"], rows)]):
        return column
    return column.with_cells(records["row"], column.spell(records["value"]))


def with_calculators(model: FillModel, table: Table) -> FillModel:
    calculations = find_calculations(table, fillable(table))
    return CalculatedModel(model, table, calculations) if calculations else model
