"""Fields that several of the dialogs have."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QStyledItemDelegate, QTableWidget, QTableWidgetItem, QWidget

from gui.widgets import tooltip
from gui.widgets.tables import make_plain

_ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter


class _CommitsAsTyped(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: Any, index: Any) -> QWidget:
        editor = QLineEdit(parent, frame=False)
        editor.setAccessibleName(index.model().headerData(index.column(), Qt.Orientation.Horizontal))
        editor.setStyleSheet("padding: 0 2px; min-height: 0")
        editor.textEdited.connect(lambda: self.commitData.emit(editor))
        return editor

    def eventFilter(self, editor: QObject, event: QEvent) -> bool:
        """Enter is the table's. Qt would commit once more, after the editor has gone."""
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in _ENTER:
            self.closeEditor.emit(editor)
            return False
        return super().eventFilter(editor, event)

    def setEditorData(self, editor: QWidget, index: Any) -> None:
        if isinstance(editor, QLineEdit) and editor.text() != index.data():  # else the cursor would jump
            editor.setText(index.data())


class TypedTable(QTableWidget):
    """Its first `fixed` columns say what a row is about, and the user types into the others."""

    edited = Signal()

    def __init__(self, headings: Sequence[str], fixed: int) -> None:
        super().__init__(0, len(headings))
        self._fixed = fixed
        make_plain(self, headings[-1])
        self.setShowGrid(True)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectItems)
        self.setEditTriggers(QTableWidget.EditTrigger.AllEditTriggers)
        self.setItemDelegate(_CommitsAsTyped(self))
        self.setHorizontalHeaderLabels(list(headings))
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.itemChanged.connect(self.edited)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter goes down, as in a spreadsheet. It must not close the dialog after the first name."""
        if event.key() in _ENTER:
            self.setCurrentCell(min(self.currentRow() + 1, self.rowCount() - 1), self.currentColumn())
        else:
            super().keyPressEvent(event)

    def set_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.blockSignals(True)
        self.setRowCount(0)
        self.setRowCount(len(rows))
        for place, texts in enumerate(rows):
            for position, text in enumerate(texts):
                item = QTableWidgetItem(text)
                if position < self._fixed:
                    item.setFlags(Qt.ItemFlag.ItemIsEnabled)
                    item.setToolTip(tooltip(text))
                self.setItem(place, position, item)
        self.blockSignals(False)

    def texts(self, position: int) -> list[str]:
        return [item.text() if (item := self.item(place, position)) else "" for place in range(self.rowCount())]
