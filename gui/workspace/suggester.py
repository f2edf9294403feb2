"""Keeps suggestions in step with the table: an edited row at once from the fitted model, then a refit."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.filling import fit
from engine.filling.outdated import needs_refit, reopened_rows
from engine.filling.settings import FillSettings
from engine.filling.suggestions import FillModel, Suggestions
from engine.history import TableChange, changed_rows, with_other_visits
from engine.progress import Progress
from engine.table.fill_inputs import new_outcomes
from gui.widgets import delay
from gui.workspace.document import Document
from gui.workspace.jobs import Jobs

REFIT_AFTER_MS = 1200


class Suggester(QObject):
    changed = Signal()  # `suggestions` or `state` did
    refitted = Signal()  # `model` did

    def __init__(self, document: Document, jobs: Jobs) -> None:
        super().__init__(document)
        self._document, self._jobs = document, jobs
        self.model: FillModel | None = None
        self.problem = ""  # why the last fit gave nothing
        self.suggestions = Suggestions(document.table)  # always for the document's current table
        # As of the last change to what models learn from, so that undoing an acceptance needs no new work.
        self._basis = self.suggestions
        self._waiting_ids = np.empty(0, np.int64)
        self._pause = delay(self, REFIT_AFTER_MS, self.refit)
        document.opened.connect(self._start_over)
        document.changed.connect(self._follow)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or "fit" in self._jobs.running or "rows" in self._jobs.running

    def refit(self) -> None:
        self._pause.stop()
        table = self._document.table

        def work(progress: Progress) -> tuple[FillModel, Suggestions]:
            model = fit(table, FillSettings.of(table), progress.part(0, 0.6))
            return model, model.suggest(table, None, progress.part(0.6, 1))

        self.problem = ""
        self._jobs.start("fit", "Working out suggestions", work, self._take_model, self._give_up)
        self.changed.emit()

    def _start_over(self) -> None:
        self._pause.stop()
        self._jobs.cancel("fit")
        self._jobs.cancel("rows")
        self.model, self.problem, self._waiting_ids = None, "", np.empty(0, np.int64)
        self._show(Suggestions(self._document.table))
        self.refitted.emit()
        if self._document.is_open:
            self.refit()

    def _follow(self, change: TableChange) -> None:
        before, after = change.before, change.after
        if change.only_work_ups:
            self._show(self._basis)
            return
        if FillSettings.of(before) != FillSettings.of(after) or new_outcomes(before, after):
            self._start_over()
            return
        rows = with_other_visits(before, after, changed_rows(before, after))
        if not len(rows) and not needs_refit(before, after):
            self._show(self._basis)
            return
        self._jobs.cancel("fit")
        self._jobs.cancel("rows")
        self._pause.start()
        is_new = np.isin(after.row_ids[rows], self._waiting_ids, invert=True, kind="table")
        self._waiting_ids = np.concatenate([self._waiting_ids, after.row_ids[rows[is_new]]])
        carried = self.suggestions.carried_to(after)
        self._show(carried.replacing(rows, Suggestions(after)) if len(rows) else carried)

    def _show(self, basis: Suggestions) -> None:
        """Take suggestions made for a table that differs from the current one in accepted fills at most."""
        table = self._document.table
        self._basis, self.suggestions = basis, basis if basis.table is table else basis.carried_to(table)
        waiting = np.isin(table.row_ids, self._waiting_ids, kind="table")
        rows = np.flatnonzero(waiting | reopened_rows(basis.table, table))
        if len(rows) and (model := self.model):
            shown = self.suggestions
            title = "Updating suggestions" if len(rows) > 1000 else ""

            def work(progress: Progress) -> Suggestions:
                return shown.replacing(rows, model.suggest(table, rows, progress))

            self._jobs.start("rows", title, work, self._take, self._give_up)
        self.changed.emit()

    def _take(self, suggestions: Suggestions) -> None:
        self._waiting_ids = np.empty(0, np.int64)
        self._show(suggestions)

    def _take_model(self, result: tuple[FillModel, Suggestions]) -> None:
        self._jobs.cancel("rows")
        self.model = result[0]
        self._take(result[1])
        self.refitted.emit()

    def _give_up(self, problem: str) -> None:
        self.problem = problem
        self.changed.emit()
