"""Dialogs that choose the columns for a part of the design."""

from collections.abc import Callable, Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QLayout, QLineEdit, QListWidget, QListWidgetItem

from engine.errors import LacunaError
from engine.history import Edit
from engine.table import Column, Table
from gui.dialogs import Dialog
from gui.widgets import STRETCH, button, grow, label, named, row, say, stack
from gui.workspace import Workspace

_COLUMN_ID = Qt.ItemDataRole.UserRole
_SEARCH_FROM = 15  # columns


class DesignDialog(Dialog):
    """Its choice is one undoable edit, named by its title."""

    def __init__(self, workspace: Workspace, title: str) -> None:
        super().__init__(workspace, title, "about")
        self.problem = label(kind="danger")
        self.problem.hide()
        self.ok = button("Apply", self._apply, kind="primary")

    def lay_out(self, question: str, meaning: str, content: QLayout) -> None:
        buttons = row(STRETCH, button("Cancel", self.reject), self.ok)
        parts = label(question, "title"), label(meaning), grow(content), self.problem, buttons
        self.setLayout(stack(*parts, margin=20, spacing=10))
        self.setMinimumWidth(560)
        self.ok.setDefault(True)

    def edit(self) -> Edit:
        """Raises `LacunaError` for a choice that makes no sense."""
        raise NotImplementedError

    def _apply(self) -> None:
        try:
            edit = self.edit()
        except LacunaError as error:
            say(self.problem, str(error))
        else:
            self._workspace.edit_in_background(self.windowTitle(), edit)
            self.accept()


class ColumnList(QListWidget):
    """Columns with a few of their values, and a field that narrows a long list."""

    def __init__(self, columns: Sequence[Column]) -> None:
        super().__init__()
        self.setUniformItemSizes(True)
        self.setSpacing(2)
        self.setAccessibleName("Columns")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(min(280, 60 + 20 * len(columns)))
        self.search = named(QLineEdit(placeholderText="Find a column", clearButtonEnabled=True), "Find a column")
        self.search.textChanged.connect(self._narrow)
        self.items_by_id: dict[int | None, QListWidgetItem] = {}
        for column in columns:
            examples = list(
                dict.fromkeys(filter(None, (f"{t.strip():.20}" for t in column.texts.strings[column.codes[:200]])))
            )
            self.add(column.id, f"{column.name}   ({', '.join(examples[:3] + ['…'] * (len(examples) > 3)) or 'empty'})")

    def add(self, column_id: int | None, text: str) -> None:
        item = self.items_by_id[column_id] = QListWidgetItem(text, self)
        item.setData(_COLUMN_ID, column_id)

    def with_search(self) -> QLayout:
        return stack(self.search, self, spacing=6) if self.count() >= _SEARCH_FROM else stack(self)

    def _narrow(self, text: str) -> None:
        for item in self.items_by_id.values():
            item.setHidden(text.strip().casefold() not in item.text().casefold())


class OneColumnDialog(DesignDialog):
    def __init__(
        self,
        workspace: Workspace,
        title: str,
        columns: Sequence[Column],
        chosen: int | None,
        state: Callable[[Table, int | None], Table],
        none: str,
    ) -> None:
        super().__init__(workspace, title)
        self._state, self.list = state, ColumnList(columns)
        self.list.add(None, none)
        self.list.insertItem(0, self.list.takeItem(self.list.count() - 1))
        self.list.setCurrentItem(self.list.items_by_id.get(chosen, self.list.items_by_id[None]))
        self.list.itemDoubleClicked.connect(self.ok.click)

    def edit(self) -> Edit:
        column_id, state = self.list.currentItem().data(_COLUMN_ID), self._state
        return lambda table: state(table, column_id)


class TickedColumnsDialog(DesignDialog):
    """The ticked columns come first. A click anywhere on a line ticks it."""

    def __init__(
        self,
        workspace: Workspace,
        title: str,
        columns: Sequence[Column],
        ticked: Collection[int],
        state: Callable[[Table, Sequence[int]], Table],
    ) -> None:
        super().__init__(workspace, title)
        self._state, self._ids = state, [column.id for column in columns]
        self.list = ColumnList(sorted(columns, key=lambda column: column.id not in ticked))
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        for column_id, item in self.list.items_by_id.items():
            item.setCheckState(Qt.CheckState.Checked if column_id in ticked else Qt.CheckState.Unchecked)
        self._when_pressed = Qt.CheckState.Unchecked
        self.list.itemPressed.connect(self._note_press)
        self.list.itemClicked.connect(self._toggle)

    def _note_press(self, item: QListWidgetItem) -> None:
        self._when_pressed = item.checkState()

    def _toggle(self, item: QListWidgetItem) -> None:
        was_ticked = self._when_pressed == Qt.CheckState.Checked
        item.setCheckState(Qt.CheckState.Unchecked if was_ticked else Qt.CheckState.Checked)

    def edit(self) -> Edit:
        items, state = self.list.items_by_id, self._state
        ticked = [column_id for column_id in self._ids if items[column_id].checkState() == Qt.CheckState.Checked]
        return lambda table: state(table, ticked)
