"""The plot of one column's recorded values with its estimates over them."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent

from engine.study.overlay import Overlay
from gui.plots import Plot
from gui.plots.overlay import draw_overlay
from gui.workspace import Workspace


class OverlayPlot(Plot):
    chosen = Signal(np.ndarray, list)  # rows and columns

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Recorded and estimated values", workspace)
        self.setFixedHeight(200)
        self.overlay: Overlay | None = None

    def draw(self, overlay: Overlay | None) -> None:
        self.overlay = overlay
        draw_overlay(self, overlay)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.overlay and event.button() == Qt.MouseButton.LeftButton:
            point = self.plotItem.vb.mapSceneToView(self.mapToScene(event.position().toPoint()))
            if len(rows := self.overlay.rows_at(point.x())):
                self.chosen.emit(rows, [self.overlay.column])
