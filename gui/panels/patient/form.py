"""The form's keys and mouse. It is typed into as the grid is, and flows into columns where there is room."""

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QListView

from gui.grid.editor import LineEditor, editable_text, enter
from gui.grid.input import ENTER, TAB, Key, Modifier, present_moment
from gui.panels.patient.fields import FieldPainter, Fields
from gui.workspace import Workspace

_NARROWEST = 370


class PatientForm(QListView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.fields = workspace, Fields(workspace)
        self.painter = FieldPainter(self.fields)
        self.editor = LineEditor(self.viewport(), self._finish)
        self._typed_into = -1, -1  # row id and column id
        self.setModel(self.fields)
        self.setItemDelegate(self.painter)
        self.setAccessibleName("This patient's findings")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setUniformItemSizes(True)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().actionTriggered.connect(self.commit)
        workspace.selection.commit_requested.connect(self.commit)
        workspace.document.opened.connect(self._drop_typing)

    def _drop_typing(self) -> None:
        self.editor.close_with(False)

    @property
    def position(self) -> int:
        """Of the current field's column; -1 for none."""
        return self.currentIndex().row()

    def go(self, position: int) -> None:
        self.setCurrentIndex(self.fields.index(min(max(position, 0), self.fields.rowCount() - 1)))

    def commit(self) -> None:
        self.editor.close_with(True)

    def resizeEvent(self, event: QResizeEvent) -> None:
        width = self.viewport().width() - 2
        self.painter.size.setWidth(width // max(width // _NARROWEST, 1))
        self.painter.size.setHeight(2 * self.fontMetrics().height() + 6)
        self.setGridSize(self.painter.size)
        super().resizeEvent(event)
        self.scrollTo(self.currentIndex())
        self.editor.setGeometry(self._box())
        if self.editor.list.isVisible():
            self.editor.offer("")

    def _box(self) -> QRect:
        return self.painter.value_rect(self.visualRect(self.currentIndex())).adjusted(0, 0, 1, 1)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and event.key() in TAB:
            step = 1 if event.key() == Key.Key_Tab else -1
            if 0 <= self.position + step < self.fields.rowCount():  # past the last field, Tab leaves the form
                self.go(self.position + step)
                return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, alt = event.key(), bool(event.modifiers() & Modifier.AltModifier)
        is_typed = event.text().isprintable() and (alt or not event.modifiers() & Modifier.ControlModifier)
        if key == Key.Key_F2 or (key == Key.Key_Down and alt):
            self._open(None, with_list=alt)
        elif key in ENTER:
            self._step(event)
        elif key in (Key.Key_Backspace, Key.Key_Delete):
            self._open("")
            if key == Key.Key_Delete:
                self.commit()
        elif text := present_moment(event) or (event.text() if is_typed else ""):
            self._open(text)
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.commit()
        point = event.position().toPoint()
        is_on_value = self.painter.value_rect(self.visualRect(self.indexAt(point))).contains(point)
        super().mousePressEvent(event)
        if event.button() == Qt.MouseButton.LeftButton and is_on_value:
            self._open(None, with_list=True)
            self.editor.selectAll()

    def _open(self, typed: str | None, with_list: bool = False) -> None:
        """Without typed text it begins with what the cell holds as data, which a suggestion is not."""
        table, row = self.fields.table, self.fields.row
        if row is None or self.position < 0:
            return
        column = table.columns[self.position]
        if column.spec.formula:
            self._workspace.tell(f"“{column.name}” is computed: change its formula, or the cells that it reads.")
            return
        self.scrollTo(self.currentIndex())
        self._typed_into = int(table.row_ids[row]), column.id
        self.editor.setAccessibleName(f"Value of {column.name}")
        self.editor.open(self._box(), editable_text(column, row) if typed is None else typed, typed is not None, column)
        if with_list:
            self.editor.offer("")

    def _finish(self, text: str | None, key: QKeyEvent | None) -> None:
        if self.editor.hasFocus():
            self.setFocus()
        table, (row_id, column_id) = self._workspace.table, self._typed_into
        rows = (table.row_ids == row_id).nonzero()[0]
        if text is not None and len(rows) and table.find(column_id):
            enter(self._workspace, text, int(rows[0]), table.position(column_id))
        if key is not None:
            self._step(key)

    def _step(self, key: QKeyEvent) -> None:
        is_back = key.key() in (Key.Key_Backtab, Key.Key_Up, Key.Key_Left) or key.modifiers() & Modifier.ShiftModifier
        self.go(self.position + (-1 if is_back else 1))
