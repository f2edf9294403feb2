"""The plot of restored against true values. It names no patient."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from engine.arrays import factorize, largest
from engine.filling.checking.check import ColumnCheck
from gui.plots import Plot
from gui.plots.labels import SYMBOLS, Entry, class_colour, set_key
from gui.theme import tint

_MOST_POINTS, _MOST_LEVELS = 1000, 8


def draw_restored(
    plot: Plot,
    checked: ColumnCheck,
    method: str,
    diagnoses: Sequence[str],
    clicked: Callable[[int], object] | None = None,
    levels: Sequence[str] = (),
) -> None:
    """`clicked` gets the row id of a point. Diagnoses or `levels` with one name are drawn as one."""
    unit = f" ({checked.column.spec.unit})" if checked.column.spec.unit else ""
    plot.reset(f"True value{unit}", "Restored")
    plot.shown_column = checked.column.name
    plot.subject = "restored", checked, method, diagnoses
    if checked.column.is_number:
        _draw_numbers(plot, checked, method, diagnoses, clicked)
    else:
        _draw_levels(plot, checked, method, levels or checked.column.levels)


def _draw_numbers(
    plot: Plot, checked: ColumnCheck, method: str, diagnoses: Sequence[str], clicked: Callable[[int], object] | None
) -> None:
    cells = np.arange(len(checked.truth))[:: -(-len(checked.truth) // _MOST_POINTS)]
    truth, restored, labels = checked.truth[cells], checked.values(method)[cells], checked.diagnoses[cells]
    names, places = factorize(diagnoses)
    labels = np.append(places, -1)[labels]
    if len(names) > len(SYMBOLS):
        labels = np.full(len(cells), -1)
    plot.addItem(
        pg.InfiniteLine((0, 0), 45, pg.mkPen(plot.colours.muted, style=Qt.PenStyle.DashLine)), ignoreBounds=True
    )
    key = []
    # The commonest diagnosis first, so that it hides no rare one.
    present, counts = np.unique(labels, return_counts=True)
    for label in present[np.argsort(-counts, kind="stable")].tolist():
        colour, symbol = (class_colour(plot, label), SYMBOLS[label]) if label >= 0 else (plot.colours.muted, "o")
        here = labels == label
        points = pg.ScatterPlotItem(
            truth[here],
            restored[here],
            data=checked.row_ids[cells][here],
            symbol=symbol,
            size=7,
            pen=None,
            brush=tint(colour, 0.6),
        )
        if clicked:
            points.sigClicked.connect(lambda _, found, __: clicked(int(found[0].data())))
        plot.addItem(points)
        if label >= 0:
            key.append(Entry(names[label], colour, symbol))
    set_key(plot, key)
    span = min(truth.min(), restored.min()), max(truth.max(), restored.max())
    plot.setRange(xRange=span, yRange=span, padding=0.05)


def _draw_levels(plot: Plot, checked: ColumnCheck, method: str, levels: Sequence[str]) -> None:
    distinct, places = factorize(levels)
    counts = np.zeros((len(distinct),) * 2, int)
    np.add.at(counts, np.ix_(places, places), checked.confusion(method))
    shown = np.sort(largest(counts.sum(0), _MOST_LEVELS))
    counts = counts[np.ix_(shown, shown)]
    for restored, true in np.argwhere(counts):
        colour = plot.colours.accent if restored == true else plot.colours.muted
        brush = tint(colour, 0.08 + 0.42 * counts[restored, true] / counts.max())
        plot.addItem(pg.BarGraphItem(x=[true], y=[restored], width=0.96, height=0.92, brush=brush, pen=pg.mkPen(None)))
        text = pg.TextItem(f"{counts[restored, true]:,}", plot.colours.text, anchor=(0.5, 0.5))
        text.setPos(true, restored)
        plot.addItem(text)
    for side, letters in (("left", 14), ("bottom", 40 // len(shown))):
        names = distinct[shown].tolist()
        ticks = [name if len(name) <= letters else name[: letters - 1] + "…" for name in names]
        plot.plotItem.getAxis(side).setStyle(hideOverlappingLabels=False)
        plot.plotItem.getAxis(side).setTicks([list(enumerate(ticks))])
    set_key(plot, [Entry("right", tint(plot.colours.accent, 0.5)), Entry("wrong", tint(plot.colours.muted, 0.5))])
    span = -0.5, len(shown) - 0.5
    plot.setRange(xRange=span, yRange=span, padding=0)
