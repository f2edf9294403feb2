"""A validation's three curves side by side, as a picture for paper. Plots are widgets: use the window's thread."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

from engine.report.blocks import Curves
from gui.plots import Plot, calibration
from gui.theme import LIGHT

_WIDTH, _HEIGHT, _SHARPNESS = 280, 250, 3


def picture_of_curves(curves: Curves) -> QImage:
    image = QImage(3 * _WIDTH * _SHARPNESS, _HEIGHT * _SHARPNESS, QImage.Format.Format_RGB32)
    backstage = QWidget()  # a plot takes its size only once shown
    backstage.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot = Plot("Curves", fixed_colours=LIGHT)
    plot.setParent(backstage)
    plot.resize(_WIDTH, _HEIGHT)
    backstage.show()
    with QPainter(image) as painter:
        for place, draw in enumerate((calibration.draw_roc, calibration.draw_calibration, calibration.draw_decisions)):
            draw(plot, curves.risks)
            plot.plotItem.layout.activate()
            painter.drawImage(place * _WIDTH * _SHARPNESS, 0, plot.image(_SHARPNESS))
    backstage.hide()
    backstage.deleteLater()
    return image
