"""A validation's three curves side by side, as a picture for paper. Plots are widgets: use the window's thread."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPainter

from engine.report.blocks import Curves
from gui.plots import calibration, drawn_unseen
from gui.theme import LIGHT

_WIDTH, _HEIGHT, _SHARPNESS = 280, 250, 3


def drawing_curves(curves: Curves) -> Iterator[QImage]:
    """The same picture after each of its plots, for a caller that must stay alive between them."""
    image = QImage(3 * _WIDTH * _SHARPNESS, _HEIGHT * _SHARPNESS, QImage.Format.Format_RGB32)
    for place, draw in enumerate((calibration.draw_roc, calibration.draw_calibration, calibration.draw_decisions)):
        with drawn_unseen(QSize(_WIDTH, _HEIGHT), partial(draw, risks=curves.risks), LIGHT) as plot:
            part = plot.image(_SHARPNESS)
        with QPainter(image) as painter:
            painter.drawImage(place * _WIDTH * _SHARPNESS, 0, part)
        yield image
