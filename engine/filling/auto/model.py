"""The fitted default engine, as the window and the command line use it."""

import math
from threading import Lock

import numpy as np

from engine.arrays import largest
from engine.filling.auto.aligned import AlignedTable
from engine.filling.auto.column_model import ColumnModel
from engine.filling.auto.table_fit import TableFit
from engine.filling.eligibility import fillable, wanted_rows
from engine.filling.suggestions import SUGGESTION, Explanation, Suggestions
from engine.modelling.threads import in_parallel, keep_blas_to_one_thread
from engine.progress import SILENT, Progress
from engine.table import State, Table
from engine.table.records import by_row

CELLS_AT_ONCE, MOST_ROWS_AT_ONCE, MOST_ROWS_UNSHARED = 120_000, 5000, 2000
MOST_SCREENED = 1000  # cells of a column, beyond the rows learnt from, whose expectation is worked out


class AutoModel:
    def __init__(self, table: Table, seed: int, progress: Progress, earlier_only: bool = False) -> None:
        keep_blas_to_one_thread()
        self._columns = fillable(table)
        self._positions = {column.id: position for position, column in enumerate(self._columns)}
        self._models: dict[int, ColumnModel] = {}
        self._locks = [Lock() for _ in self._columns]
        self._screening = Lock()
        self._surprises: np.ndarray | None = None
        if self._columns:
            self._table_fit = TableFit(table, seed, progress, earlier_only)

    def learn(self, gaps_only: bool, progress: Progress) -> None:
        wanted = [position for position, column in enumerate(self._columns) if column.gap_count or not gaps_only]
        in_parallel(lambda position: self._model(position, progress), wanted, progress, "Learning the columns")

    def has_learnt(self, column_id: int) -> bool:
        return column_id in self._positions

    def suggest(self, table: Table, rows: np.ndarray | None = None, progress: Progress = SILENT) -> Suggestions:
        if not self._columns:
            return Suggestions(table)
        aligned, by_id = self._table_fit.align(table), wanted_rows(table, rows)
        wanted = {j: by_id[column.id] for j, column in aligned.columns.items() if len(by_id.get(column.id, ()))}
        any_gap = np.zeros(len(table), bool)
        for gaps in wanted.values():
            any_gap[gaps] = True
        if histories := self._table_fit.histories(aligned):
            histories.prepare(np.flatnonzero(any_gap), progress)
        parts = in_parallel(
            lambda part: self._suggest(aligned, part, wanted, progress),
            self._in_parts(np.flatnonzero(any_gap)),
            progress,
            "Working out suggestions",
        )
        nothing = np.empty(0, SUGGESTION)
        columns = {
            column.id: _joined([nothing, *(part.pop(j, nothing) for part in parts)])
            for j, column in aligned.columns.items()
            if column.id in by_id
        }
        return Suggestions(table, "auto", columns)

    def explain(self, table: Table, row: int, column_id: int) -> Explanation:
        from engine.filling.auto.explain import explain

        position = self._positions.get(column_id)
        if position is None or position not in (aligned := self._table_fit.align(table)).columns:
            return Explanation(remark="This column has changed, and is still being learnt.")
        return explain(self._model(position, SILENT), self._table_fit.read(aligned, np.array([row]), without=position))

    def competence(self, progress: Progress = SILENT) -> tuple[list[int], np.ndarray]:
        """A column's relevance beside the most relevant one's, times the correlation of restored with true values."""
        self.learn(False, progress)
        matrix = np.zeros((len(self._columns),) * 2)
        for position, model in self._models.items():
            relevance = model.predictor.relevance
            matrix[position] = np.sqrt(model.predictor.skill) * relevance / (relevance.max() or 1)
        return list(self._positions), matrix

    def expected(self, column_id: int, progress: Progress = SILENT) -> tuple[np.ndarray, np.ndarray]:
        """SUGGESTION records for observed cells of the fitted table, each made without that cell, by rising row.

        Also the probability of the level that each cell holds (NaN for numbers). On a long table the cells are
        those learnt from and the most surprising of the others.
        """
        position, aligned = self._positions[column_id], self._table_fit.aligned
        model, column = self._model(position, progress), self._columns[position]
        observed = column.states == State.OBSERVED.value
        unseen = observed.copy()
        unseen[model.rows] = False
        drafts = [(model.rows, model.restored)]
        if unseen.any():
            rows = self._most_surprising(position, np.flatnonzero(unseen), progress)
            drafts.append((rows, model.draft(self._table_fit.read(aligned, rows, position), np.arange(len(rows)))))
        records = by_row(_joined([model.records(model.values(d, aligned), d, aligned, rows) for rows, d in drafts]))
        chances = np.concatenate([model.chance_of(column.values_at(rows), draft) for rows, draft in drafts])
        chances = chances[np.argsort(np.concatenate([rows for rows, _ in drafts]))]
        return records.compress(observed[records["row"]]), chances[observed[records["row"]]]

    def _model(self, position: int, progress: Progress) -> ColumnModel:
        with self._locks[position]:
            if position not in self._models:
                self._models[position] = ColumnModel(self._table_fit, position, progress)
        return self._models[position]

    def _in_parts(self, rows: np.ndarray) -> list[np.ndarray]:
        step = np.clip(CELLS_AT_ONCE // len(self._columns), 200, MOST_ROWS_AT_ONCE)
        count = math.ceil(len(rows) / step)
        if len(rows) > MOST_ROWS_UNSHARED:
            count += count % 2  # so that no core waits for another's last part
        return np.array_split(rows, count) if count else []

    def _suggest(
        self, aligned: AlignedTable, rows: np.ndarray, wanted: dict[int, np.ndarray], progress: Progress
    ) -> dict[int, np.ndarray]:
        read = self._table_fit.read(aligned, rows)
        guesses, drafts = read.values.copy(), {}
        for position, gaps in wanted.items():
            progress.check()
            cells = np.searchsorted(rows, gaps[slice(*np.searchsorted(gaps, [rows[0], rows[-1] + 1]))])
            if len(cells):
                model = self._model(position, progress)
                drafts[position] = model, cells, (draft := model.draft(read, cells))
                guesses[cells, position] = model.values(draft, aligned)
        guesses = self._table_fit.arithmetic.reconciled(read.derived, guesses)
        return {
            position: model.records(guesses[cells, position], draft, aligned, rows[cells])
            for position, (model, cells, draft) in drafts.items()
        }

    def _most_surprising(self, position: int, rows: np.ndarray, progress: Progress) -> np.ndarray:
        with self._screening:
            if self._surprises is None:
                table_fit, parts = self._table_fit, self._in_parts(np.arange(len(self._table_fit.table)))
                self._surprises = np.vstack(in_parallel(table_fit.surprises, parts, progress, "Reading every cell"))
        return rows[largest(self._surprises[rows, position], MOST_SCREENED)]


def _joined(records: list[np.ndarray]) -> np.ndarray:
    # As bytes: numpy copies structured arrays field by field, many times slower.
    return np.concatenate([part.view(np.uint8) for part in records]).view(SUGGESTION)
