"""The base of the dialogs that read a second table."""

from pathlib import Path
from typing import Any

from engine.building.sheets import read_other
from engine.errors import LacunaError
from engine.files.reading import TABLE_FILES, Reading, ReadOptions
from engine.progress import Progress
from engine.table import Table
from gui.building.offers import SheetOfferBar
from gui.building.preview import BuildDialog
from gui.project.controller import ProjectController
from gui.widgets import Part, button, grow, holder, label, row
from gui.widgets.choices import KeyedChoice

_FILTER = f"Tables and projects ({TABLE_FILES} *.lacuna);;All files (*)"


class OtherTableDialog(BuildDialog):
    """It starts on a further sheet of the table's own workbook, or else asks for a file."""

    ADDS_ROWS = False

    def __init__(self, project: ProjectController, title: str, action: str) -> None:
        super().__init__(project.workspace, title, action)
        self._project, self._path = project, Path()
        self._other: Table | None = None
        self._name, self._problem = "", ""
        self._file = label(kind="heading")
        self.sheet = KeyedChoice("Sheet", lambda: self.read(self._path, self.sheet.key))
        self._sheets = holder(row(label("Sheet", wrap=False), grow(self.sheet)))
        self._sheets.hide()

    def source_fields(self) -> tuple[Part, ...]:
        return row(grow(self._file), button("Another &file…", self.choose_file)), self._sheets

    def start(self, sheet: str | None = None) -> None:
        document = self._workspace.document
        if document.workbook and document.further_sheets:
            self.read(document.workbook, sheet or self._offered_sheet() or document.further_sheets[0])
        elif not self.choose_file():
            self.deleteLater()
            return
        self.open()

    def _offered_sheet(self) -> str | None:
        bar = self._workspace.window.findChild(SheetOfferBar)
        return next((offer.sheet for offer in bar.offers if offer.has_rows == self.ADDS_ROWS), None) if bar else None

    def choose_file(self) -> bool:
        if path := self._workspace.ask_file_to_open(self.windowTitle(), _FILTER):
            self.read(path, None)
        return path is not None

    def read(self, path: Path, sheet: str | None) -> None:
        self._path, self._other, table = path, None, self._workspace.table
        self._file.setText(path.name)
        self._problem = "Reading the file…"
        self.refresh()

        def work(progress: Progress) -> tuple[Reading, str, Any]:
            reading, name = read_other(table, path, ReadOptions(sheet), progress)
            return reading, name, self.compare(table, reading.table)

        self.jobs.run(f"Reading {path.name}", work, self._take, self._refuse, "read")

    def _refuse(self, problem: str) -> None:
        self._problem = problem
        self.refresh()

    def _take(self, found: tuple[Reading, str, Any]) -> None:
        reading, self._name, usual = found
        self._other = reading.table
        self.sheet.offer({name: name for name in reading.sheets}, reading.options.sheet)
        self._sheets.setVisible(len(reading.sheets) > 1)
        self.offer(reading.table, usual)

    @staticmethod
    def compare(table: Table, other: Table) -> Any:
        """The usual choices for these two. It runs in a worker."""
        raise NotImplementedError

    def offer(self, other: Table, usual: Any) -> None:
        """Set the fields to those choices, and refresh."""
        raise NotImplementedError

    def other(self) -> Table:
        if self._other is None:
            raise LacunaError(self._problem)
        return self._other

    def accept(self) -> None:
        self._project.protect_like(self._path)
        bar = self._workspace.window.findChild(SheetOfferBar)
        if bar and self._path == self._workspace.document.workbook:
            bar.withdraw(self.sheet.key)
        super().accept()
