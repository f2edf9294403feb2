"""The map of the patients. It names nobody."""

from collections.abc import Collection

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPolygonF
from PySide6.QtWidgets import QGraphicsPolygonItem

from engine.compactness.cases import class_titles
from engine.compactness.structure import Structure
from gui.plots import Plot
from gui.plots.labels import SYMBOLS, Entry, class_colour, set_key
from gui.theme import tint

GROUPS, STANDARDS, NOISE = "groups", "standards", "noise"
MARKS = {GROUPS: "Groups of like patients", STANDARDS: "Reference patients", NOISE: "Patients among another diagnosis"}


def draw_map(plot: Plot, structure: Structure, marks: Collection[str] = ()) -> None:
    plot.reset()
    plot.subject = "map", marks
    plot.plotItem.hideAxis("left")
    plot.plotItem.hideAxis("bottom")
    colours, cases, points = plot.colours, structure.cases, structure.points
    size = 8 if len(cases) <= 1000 else 5
    standards = structure.standards & (STANDARDS in marks)
    for label, corners in structure.outlines if GROUPS in marks else ():
        outline = QGraphicsPolygonItem(QPolygonF([QPointF(*corner) for corner in corners.tolist()]))
        outline.setPen(pg.mkPen(tint(class_colour(plot, label), 0.5)))
        outline.setBrush(tint(class_colour(plot, label), 0.06))
        plot.addItem(outline)
    key = [Entry(name, class_colour(plot, c), SYMBOLS[c % len(SYMBOLS)]) for c, name in enumerate(class_titles(cases))]
    # Rare diagnoses and standards go on top.
    for chosen, extra, pen in ((~standards, 0, pg.mkPen(None)), (standards, 2, pg.mkPen(colours.text, width=1.3))):
        for label in np.argsort(-cases.counts):
            brush = tint(class_colour(plot, label), 1 if extra else 0.7)
            spots = points[chosen & (cases.labels == label)]
            plot.addItem(
                pg.ScatterPlotItem(*spots.T, symbol=key[label].symbol, size=size + extra, brush=brush, pen=pen)
            )
    if NOISE in marks:
        spots = points[structure.groups.noise]
        plot.addItem(pg.ScatterPlotItem(*spots.T, symbol="x", size=size - 1, brush=colours.text, pen=pg.mkPen(None)))
    explained = {
        GROUPS: Entry(MARKS[GROUPS], tint(colours.muted, 0.6), "h", hollow=True),
        STANDARDS: Entry(MARKS[STANDARDS], colours.text, "o", hollow=True),
        NOISE: Entry(MARKS[NOISE], colours.text, "x"),
    }
    set_key(plot, key + [explained[mark] for mark in MARKS if mark in marks])
    plot.plotItem.setAspectLocked()
    frame(plot, points)


def frame(plot: Plot, points: np.ndarray) -> None:
    (left, bottom), (right, top) = points.min(axis=0), points.max(axis=0)
    plot.setRange(xRange=(left, right), yRange=(bottom, top), padding=0.04)
