"""A column's recorded values as bars, with its estimates hatched over them."""

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QBrush, QColor

from engine.study.overlay import Overlay
from gui.plots import Plot
from gui.theme import tint


def draw_overlay(plot: Plot, overlay: Overlay | None) -> None:
    plot.reset(overlay.column.name if overlay else "", "% of each kind")
    if overlay is None:
        return
    plot.shown_column, plot.subject = overlay.column.name, ("overlay", overlay)
    legend = plot.plotItem.addLegend(offset=(-1, 1), colCount=2, labelTextColor=plot.colours.text)
    plain = tint(plot.colours.muted, 0.35)
    hatched = QBrush(QColor(plot.colours.filled), Qt.BrushStyle.BDiagPattern)
    edges, tallest = overlay.edges, 1.0
    inset = (edges[1] - edges[0]) * (0.15 if overlay.names else 0.04) if len(edges) > 1 else 0
    for name, counts, brush, pen in (
        ("Recorded", overlay.recorded, plain, None),
        ("Estimated", overlay.estimated, hatched, plot.colours.filled),
    ):
        if counts.any():
            shares, used = 100 * counts / counts.sum(), counts > 0
            left, right = edges[:-1][used] + inset, edges[1:][used] - inset
            bars = pg.BarGraphItem(x0=left, x1=right, height=shares[used], brush=brush, pen=pg.mkPen(pen))
            plot.addItem(bars)
            legend.addItem(bars, f"{name} ({counts.sum():,.0f})")
            tallest = max(tallest, shares.max())
    if overlay.names:
        room = (plot.width() - 70) // len(overlay.names)
        names = (plot.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, room) for name in overlay.names)
        plot.plotItem.getAxis("bottom").setTicks([list(enumerate(names))])
    plot.setRange(xRange=(edges[0], edges[-1]), yRange=(0, 1.3 * tallest), padding=0.01)
