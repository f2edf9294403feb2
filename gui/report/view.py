"""A document's pages as they will print, or in their place the progress of making them."""

from collections.abc import Iterator, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QImage

from engine.report.blocks import Block, Picture
from gui.dialogs.job_pages import JobPages
from gui.printing.figures import drawing_pictures
from gui.printing.layout import Page, lay_out
from gui.printing.preview import Preview
from gui.widgets import delay
from gui.workspace.jobs import JobScope


class DocumentView(JobPages):
    laid_out = Signal()

    def __init__(self, jobs: JobScope) -> None:
        self.preview = Preview()
        super().__init__(jobs, self.preview)
        self.blocks: Sequence[Block] = ()
        self.pictures: dict[Picture, QImage] = {}
        self.pages: list[Page] = []
        self._drawn: Iterator[tuple[Picture, QImage]] = iter(())
        self._drawing = delay(self, 0, self._draw_next)

    def show_blocks(self, blocks: Sequence[Block]) -> None:
        self.blocks, self.pictures = blocks, {}
        self._drawn = drawing_pictures(blocks)
        self.say("Drawing the plots…")
        self._drawing.start()

    def stop(self) -> None:
        self._drawing.stop()
        self._jobs.cancel()
        self.pages = []

    def _draw_next(self) -> None:
        """One plot at a time, so that the window stays alive between them."""
        if step := next(self._drawn, None):
            self.pictures.update([step])
            self._drawing.start()
        else:
            self.run("Laying out the pages", partial(lay_out, self.blocks, self.pictures), self._show)

    def _show(self, pages: list[Page]) -> None:
        self.pages = pages
        self.preview.show_pages(pages)
        self.laid_out.emit()
