"""What is learnt once for the whole table, before any single column is."""

from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import numpy as np

from engine.filling.auto.aligned import AlignedTable
from engine.filling.auto.arithmetic import Arithmetic
from engine.filling.auto.joint import Inputs, JointModel
from engine.filling.auto.sample import rows_of_rare_diagnoses, rows_to_learn
from engine.filling.auto.slips import Fences
from engine.filling.common.limits import Limits
from engine.filling.eligibility import fillable
from engine.modelling import Variable
from engine.modelling.visits import Visits
from engine.progress import Progress
from engine.table import Table

if TYPE_CHECKING:  # a table without visits is spared their import
    from engine.filling.auto.courses import Courses
    from engine.filling.auto.histories import Histories


class TableFit:
    def __init__(self, table: Table, seed: int, progress: Progress, earlier_only: bool = False) -> None:
        self.table, self.columns = table, fillable(table)
        patients = table.patients()
        visits = Visits(table, earlier_only) if patients.max(initial=-1) + 1 < len(table) else None
        self.aligned = AlignedTable(table, self.columns, table.diagnosis)
        anything = np.zeros(len(table), bool)
        for column in self.columns:
            progress.check()
            anything |= column.known
        order = visits.order if visits else np.arange(len(table))  # so that the order of rows makes no difference
        shuffled = np.random.default_rng(seed).permutation(order[anything[order]])
        variables = [Variable.of(column) for column in self.columns]
        self.rows = rows_to_learn(self.columns, variables, shuffled)
        self.more_rows = rows_of_rare_diagnoses(self.aligned.diagnoses(np.arange(len(table))), shuffled, self.rows)
        self.limits = {
            position: Limits.of(column, np.nanmin(column.values))
            for position, column in enumerate(self.columns)
            if column.is_number
        }
        values = self.aligned.values(self.rows)
        self.fences = Fences.fit(values, np.array([column.is_number for column in self.columns]))
        values = self.fences.cleaned(values)
        with ThreadPoolExecutor(1) as pool:
            arithmetic = pool.submit(Arithmetic, self.columns, self.limits, values, progress)
            self.joint = JointModel(
                variables, values, patients[self.rows], seed, progress.part(0, 0.7 if visits else 1)
            )
        self.arithmetic = arithmetic.result()
        self.courses: Courses | None = None
        self._histories: Histories | None = None
        if visits:
            from engine.filling.auto import courses, histories

            self._histories = histories.Histories(self.aligned, visits, self.fences)
            changing = {position: one for position, one in enumerate(variables) if one.id != table.design.time}
            self.courses = courses.Courses.fit(
                changing, self._histories.values, self._histories.visits, seed, progress.part(0.7, 1)
            )
            self._histories.follow(self.courses).prepare(np.concatenate([self.rows, self.more_rows]), progress)
        self._latest = self._histories
        self._by_id = np.argsort(table.row_ids[self.rows])
        self._rising_ids = table.row_ids[self.rows][self._by_id]

    def align(self, table: Table) -> AlignedTable:
        if table is self.table:
            return self.aligned
        latest = self._latest
        return (
            latest.aligned
            if latest and latest.aligned.table is table
            else AlignedTable(table, self.columns, self.table.diagnosis)
        )

    def histories(self, aligned: AlignedTable) -> "Histories | None":
        """None where no patient had several rows. Those of the latest version are kept, as the window asks often."""
        latest = self._latest
        if latest is None or aligned is self.aligned:
            return self._histories
        if latest.aligned is not aligned:
            visits, table = latest.visits, aligned.table
            visits = visits if visits.hold_for(table) else Visits(table, visits.earlier_only)
            self._latest = latest = type(latest)(aligned, visits, self.fences).follow(self.courses)
        return latest

    def places(self, row_ids: np.ndarray) -> np.ndarray:
        """Where these rows are among those learnt from; -1 for the others."""
        found = np.searchsorted(self._rising_ids, row_ids).clip(max=len(self.rows) - 1)
        return np.where(self._rising_ids[found] == row_ids, self._by_id[found], -1)

    def read(self, aligned: AlignedTable, rows: np.ndarray, without: int | None = None) -> "RowBatch":
        """These rows, perhaps as if one column were empty."""
        values = aligned.values(rows)
        if without is not None:
            values[:, without] = np.nan
        return RowBatch(self, aligned, rows, self.fences.cleaned(values))

    def surprises(self, rows: np.ndarray) -> np.ndarray:
        """A quick measure, rows × columns, of how far each cell lies from what its row or its course implies."""
        values, joint = self.aligned.values(rows), self.joint
        gaussian, starts = joint.gaussian, [block.start for block in joint.encoder.blocks.values()]
        completed = gaussian.complete(joint.encoder(self.fences.cleaned(values))).values
        distance = abs((completed - gaussian.mean) @ gaussian.precision) / np.sqrt(gaussian.precision.diagonal())
        distance = np.maximum.reduceat(distance, starts, 1)
        if self._histories:
            distance = np.maximum(distance, self._histories.surprises(rows, values))
        return np.where(self.fences.slips(values), np.inf, distance).astype(np.float32)


class RowBatch:
    """Some rows as the models read them, slips left out."""

    def __init__(self, table_fit: TableFit, aligned: AlignedTable, rows: np.ndarray, values: np.ndarray) -> None:
        self.table_fit, self.aligned, self.rows, self.values = table_fit, aligned, rows, values
        self.derived = table_fit.arithmetic.derived(values, stated=False)
        self.histories, self.is_blank = table_fit.histories(aligned), np.isnan(values).all(1)
        self._inputs: Inputs | None = None

    @property
    def inputs(self) -> Inputs:
        # Not a cached_property: in Python 3.11 that holds one lock for all instances, and so for all threads.
        self._inputs = self._inputs or self.table_fit.joint.inputs(self.values)
        return self._inputs
