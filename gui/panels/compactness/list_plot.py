"""Plots of rows. The rows scroll, while the axis and the key stay in view."""

from pathlib import Path

import pyqtgraph as pg
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QScrollBar

from gui.plots import Plot
from gui.theme import tint
from gui.widgets import STRETCH, grow, holder, row, stack
from gui.workspace import Workspace


class ScrollingPlot(Plot):
    """Its y counts pixels downward. Lay out `frame`, and call `fit` after drawing."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, workspace)
        self._length, self.bar = 0.0, QScrollBar()
        self.bar.setSingleStep(20)
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.bar.setSizePolicy(policy)
        self.bar.valueChanged.connect(self._scroll)
        self.plotItem.vb.sigResized.connect(self._scroll)
        self.frame = holder(stack(grow(row(self, self.bar, spacing=0), 1000), STRETCH, spacing=0))

    def sizeHint(self) -> QSize:
        return self.minimumSize()

    def fit(self) -> None:
        self._length = self.plotItem.vb.viewRange()[1][1]
        self.setMinimumHeight(min(self.maximumHeight(), 150))
        self._scroll()

    def write(self, path: Path) -> None:
        """With every row."""
        size, offset = self.size(), self.bar.value()
        self.resize(self.width(), self.maximumHeight())
        self.plotItem.layout.activate()
        try:
            super().write(path)
        finally:
            self.resize(size)
            self.plotItem.layout.activate()
            self.bar.setValue(offset)

    def wheelEvent(self, event: QWheelEvent) -> None:  # type: ignore[override]
        self.bar.setValue(self.bar.value() - event.angleDelta().y() // 2)

    def _scroll(self) -> None:
        seen = int(self.plotItem.vb.height())
        hidden = int(self._length - seen)
        self.bar.setRange(0, hidden if hidden > 4 else 0)
        self.bar.setPageStep(seen)
        self.bar.setVisible(hidden > 4)
        self.setYRange(self.bar.value(), self.bar.value() + seen, padding=0)


class ListPlot(ScrollingPlot):
    """A plot of equal rows that works as a list: click a row, or use the arrow keys and Enter."""

    picked = Signal(int)
    opened = Signal(int)

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, workspace)
        self.pitch, self._count, self.current = 1, 0, -1
        self._shade = pg.LinearRegionItem(orientation="horizontal", movable=False, pen=pg.mkPen(None))
        self._shade.setZValue(-10)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def set_rows(self, pitch: int, count: int) -> None:
        """Call after drawing."""
        self.pitch, self._count = pitch, count
        self._shade.setBrush(tint(self.colours.accent, 0.12))
        self.addItem(self._shade, ignoreBounds=True)
        self.fit()
        self.highlight(-1)

    def highlight(self, row: int) -> None:
        self.current, top, bottom = row, row * self.pitch, (row + 1) * self.pitch
        self._shade.setRegion((top, bottom))
        self.bar.setValue(min(max(self.bar.value(), bottom - self.bar.pageStep()), top))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        view = self.plotItem.vb
        row = int(view.mapSceneToView(event.position()).y() // self.pitch)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and 0 <= row < self._count
            and event.position().y() < view.height()
        ):
            self._pick(row)
            self.opened.emit(row)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self._pick(min(max(self.current + step, 0), self._count - 1))
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current >= 0:
            self.opened.emit(self.current)
        else:
            event.ignore()

    def _pick(self, row: int) -> None:
        self.highlight(row)
        self.picked.emit(row)
