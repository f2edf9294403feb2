"""What every part of the window is given: the document, the jobs, the links, and ways to speak to the user."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMainWindow, QWidget

from engine.errors import LacunaError
from engine.history import ChangeKind, Edit, TableChange, prepare
from engine.paths import is_file
from engine.table import Column, Table
from gui import preferences
from gui.widgets.messages import OUTLIVES_TABLE, show_crash, show_problem
from gui.workspace.document import Document
from gui.workspace.draws import DrawStore
from gui.workspace.jobs import Jobs
from gui.workspace.questions import QuestionStore
from gui.workspace.selection import Selection
from gui.workspace.suggester import Suggester

EXCEL_OR_CSV = "Excel workbook (*.xlsx);;CSV (*.csv)"


class Workspace(QObject):
    told = Signal(str)
    place_wanted = Signal(str)  # as "study/paper"
    sample_wanted = Signal(object)  # a `Sample`, for the shell to open

    def __init__(self, window: QMainWindow) -> None:
        super().__init__(window)
        self.window = window
        self.actions: dict[str, QAction] = {}
        self.jobs = Jobs(self)
        self.document = Document(self)
        self.selection = Selection(self)
        # First to hear of a change, so that all later listeners find suggestions for the new table.
        self.suggester = Suggester(self.document, self.jobs)
        self.draws = DrawStore(self.document)
        self.questions = QuestionStore(self.document, self.jobs)
        self._waiting_edits: list[tuple[str, Edit, ChangeKind]] = []
        self._after_edits: list[Callable[[], object]] = []
        self.document.opened.connect(self._leave_former_table)
        self.jobs.refused.connect(self.complain)
        self.jobs.crashed.connect(lambda error: show_crash(window, error))

    @property
    def table(self) -> Table:
        return self.document.table

    def current_cell(self) -> tuple[int | None, Column | None]:
        """The row and column of the grid's current cell."""
        row_id = self.selection.row_id
        rows = [] if row_id is None else np.flatnonzero(self.table.row_ids == row_id).tolist()
        return rows[0] if rows else None, self.table.find(self.selection.column_id)

    def edit(self, label: str, edit: Edit) -> bool:
        """Apply an undoable edit now; False, with a message to the user, if it is refused."""
        try:
            self.document.history.apply(label, edit)
        except LacunaError as error:
            self.complain(str(error))
            return False
        return True

    def edit_in_background(self, label: str, edit: Edit, kind: ChangeKind = ChangeKind.EDIT) -> None:
        """The same for an edit that may be slow. Such edits are made in the order asked."""
        asked_on = self.table

        def while_still_meant(table: Table) -> Table:
            if table.row_ids is not asked_on.row_ids or _column_ids(table) != _column_ids(asked_on):
                raise LacunaError(f"“{label}” was not done, because rows or columns changed meanwhile.")
            return edit(table)

        self._waiting_edits.append((label, while_still_meant, kind))
        self._next_edit()

    def after_edits(self, then: Callable[[], object]) -> None:
        """Call `then` once the edits asked for so far are over: saving, leaving and undoing must not overtake them."""
        self._after_edits.append(then)
        self._next_edit()

    def _next_edit(self) -> None:
        while self._after_edits and not self._waiting_edits:
            self._after_edits.pop(0)()
        if self._waiting_edits and "edit" not in self.jobs.running:
            (label, edit, kind), table = self._waiting_edits[0], self.table
            self.jobs.start("edit", label, lambda _: prepare(label, table, edit, kind), self._commit, self._refuse_edit)

    def _commit(self, change: TableChange) -> None:
        if change.before is self.table:
            del self._waiting_edits[0]
            self.document.history.commit(change)
        self._next_edit()

    def _refuse_edit(self, problem: str) -> None:
        self._waiting_edits.clear()
        self.complain(problem)
        self._next_edit()

    def _leave_former_table(self) -> None:
        """A slow file can arrive while edits wait or a dialog is open. They were meant for the table before it."""
        self._waiting_edits.clear()
        self._after_edits.clear()
        self.jobs.cancel("edit")
        for dialog in self.window.findChildren(QDialog):
            if dialog.isVisible() and dialog.isModal() and not dialog.property(OUTLIVES_TABLE):
                dialog.reject()

    def tell(self, news: str) -> None:
        """A passing line in the status bar."""
        self.told.emit(news)

    def complain(self, problem: str) -> None:
        show_problem(self._front(), problem)

    def _front(self) -> QWidget:
        """A wizard in use, else the main window, which a dialog of its own would raise over that wizard."""
        active = QApplication.activeWindow()
        return active if isinstance(active, QDialog) and active.isVisible() and not active.isModal() else self.window

    def ask_file_to_open(self, title: str, filters: str) -> Path | None:
        name, _ = QFileDialog.getOpenFileName(self._front(), title, str(preferences.last_folder()), filters)
        return preferences.remember_folder(Path(name)) if name else None

    def ask_file_to_save(self, title: str, name: str, filters: str) -> Path | None:
        """`filters` as in EXCEL_OR_CSV. The table's source file is never the answer."""
        source = self.document.source
        answer, chosen = QFileDialog.getSaveFileName(
            self._front(), title, str(preferences.last_folder() / name), filters
        )
        if not answer:
            return None
        path = Path(answer)
        if f"*{path.suffix.lower()}" not in filters.replace("(", " ").replace(")", " ").split():
            path = path.with_name(path.name + (chosen or filters).split("*")[1].split(")")[0].strip())
            if is_file(path):  # the dialog has asked about another name
                self.complain(f"“{path.name}” exists already. To replace it, choose it by its full name.")
                return None
        if source and source != self.document.project and is_file(path) and is_file(source) and path.samefile(source):
            self.complain(f"“{path.name}” is the file that this table came from, which Lacuna never changes.")
            return None
        return preferences.remember_folder(path)


def _column_ids(table: Table) -> list[int]:
    return [column.id for column in table.columns]
