"""pyqtgraph in Lacuna's look. It is slow to import, so import this module only where a plot is about to show."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import pyqtgraph as pg
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QImageWriter, QPainter, QPen
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QMenu, QWidget
from shiboken6 import isValid

from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from gui.output import file_buffer
from gui.theme import Colours, colours
from gui.workspace import Workspace

if TYPE_CHECKING:
    from gui.plots.disclosure import Leaving

pg.setConfigOptions(antialias=True, imageAxisOrder="row-major")


class Plot(pg.PlotWidget):
    """Draw by `reset()`, then adding items in `self.colours`; again on `theme.changed`.

    Tick labels are plain text. Titles, legends and TextItem(html=…) are HTML: escape what users wrote.
    """

    def __init__(self, name: str, workspace: Workspace | None = None, fixed_colours: Colours | None = None) -> None:
        super().__init__(enableMenu=False)
        self.plot_name, self._workspace, self._fixed_colours = name, workspace, fixed_colours
        self.setAccessibleName(name)
        self.setMinimumHeight(160)
        self.plotItem.setMouseEnabled(False, False)
        self.plotItem.hideButtons()
        for side in ("bottom", "left"):
            # Before any label shows: later, this call itself rescales the ticks, and 0.3 reads 300.
            self.plotItem.getAxis(side).enableAutoSIPrefix(False)
        self.reset()

    @property
    def colours(self) -> Colours:
        return self._fixed_colours or colours()

    def reset(self, x_label: str = "", y_label: str = "") -> None:
        self.plotItem.clear()
        self.shown_column = ""  # the name of the column whose values or levels are drawn, for `save`
        self.subject: tuple = (object(),)  # what is drawn, where `gui.plots.pooled` can draw it anew for `save`
        self.shows_extremes = True  # of that column; not so for its means or thirds
        self.setBackground(self.colours.surface)
        for side, text in (("bottom", x_label), ("left", y_label)):
            axis = self.plotItem.getAxis(side)
            axis.setPen(self.colours.border)
            axis.setTextPen(self.colours.muted)
            axis.setTicks(None)
            axis.setLabel(escape(text), color=self.colours.muted)
            axis.showLabel(bool(text))
            axis.resizeEvent()  # only this centres a changed label

    def wheelEvent(self, event: object) -> None:
        event.ignore()  # type: ignore[attr-defined]  # the page around it scrolls

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self._workspace:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Save picture…", self.ask_to_save)
            menu.popup(event.globalPos())

    def ask_to_save(self) -> None:
        assert self._workspace
        filters = "PNG picture (*.png);;SVG drawing (*.svg)"
        if path := self._workspace.ask_file_to_save("Save picture", self.plot_name, filters):
            workspace, subject, prepare = self._workspace, self.subject, self._preparation()

            def write(leaving: "Leaving") -> None:
                try:
                    if not isValid(self) or self.subject is not subject:
                        raise LacunaError("The picture changed before it could be saved. Please save it again.")
                    self._save(path, leaving)
                    workspace.tell(f"{path.name} is saved. {leaving.note}".strip())
                except LacunaError as error:
                    workspace.complain(str(error))

            workspace.jobs.start(("picture", path), f"Saving {path.name}", prepare, write, workspace.complain)

    def image(self, scale: float = 2) -> QImage:
        image = QImage(self.size() * scale, QImage.Format.Format_RGB32)
        # Symbols and lines are sized in the picture's own pixels, so they must grow with it.
        symbols = [item for item in self.plotItem.items if isinstance(item, pg.ScatterPlotItem)]
        pens = {item: item.opts["pen"] for item in self.plotItem.items if isinstance(item, pg.PlotCurveItem)}
        for item in symbols:
            item.setExportMode(True, {"resolutionScale": scale})
        for item, pen in pens.items():
            wider = QPen(pen)
            wider.setWidthF(pen.widthF() * scale)
            item.setPen(wider)
        self._draw_on(image)
        for item in symbols:
            item.setExportMode(False)
        for item, pen in pens.items():
            item.setPen(pen)
        return image

    def save(self, path: Path) -> None:
        """With only what may leave."""
        self._save(path, self._preparation()(SILENT))

    def _preparation(self) -> "Callable[[Progress], Leaving]":
        from gui.plots.disclosure import Leaving, what_leaves  # which needs this class

        if not self._workspace:
            return lambda _: Leaving()
        return partial(what_leaves, self._workspace.table, self.subject, self.shown_column, self.shows_extremes)

    def _save(self, path: Path, leaving: "Leaving") -> None:
        from gui.plots.disclosure import filtered_texts

        with ExitStack() as stack:
            plot = self
            if leaving.drawing:
                plot = stack.enter_context(drawn_unseen(self.size(), leaving.drawing, self.colours))
            with filtered_texts(plot, leaving.filtered):
                plot.write(path)

    def write(self, path: Path) -> None:
        """As it stands."""
        with file_buffer(path) as buffer:
            if path.suffix.lower() == ".svg":
                drawing = QSvgGenerator()
                drawing.setOutputDevice(buffer)
                drawing.setSize(QSize(self.size()))
                drawing.setViewBox(self.rect())
                self._draw_on(drawing)
            else:
                QImageWriter(buffer, b"png").write(self.image())

    def _draw_on(self, device: QImage | QSvgGenerator) -> None:
        with QPainter(device) as painter:
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing)
            area = QRectF(0, 0, device.width(), device.height())
            painter.fillRect(area, self.colours.surface)
            self.render(painter, area, self.viewport().rect())


@contextmanager
def drawn_unseen(size: QSize, draw: Callable[[Plot], object], fixed_colours: Colours) -> Iterator[Plot]:
    """A plot for a picture. Drawing may give it another height."""
    plot = Plot("Picture", fixed_colours=fixed_colours)
    # A plot takes its size only once shown; as a window of its own it would tell the desktop of every change.
    backstage = QWidget()
    backstage.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.setParent(backstage)
    plot.setMinimumHeight(0)
    plot.resize(size)
    backstage.show()
    try:
        draw(plot)
        plot.plotItem.layout.activate()
        yield plot
    finally:
        backstage.hide()
        backstage.deleteLater()
