"""The places of the window, which the toolbar keeps one click apart."""

from collections.abc import Callable
from functools import partial
from operator import methodcaller
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from engine.files.aid_signature import has_aid
from engine.table.table import WORK_UPS
from gui.about.editors import with_outcomes_confirmed
from gui.grid.pane import GridPane
from gui.panels.side import SidePane
from gui.workspace import Workspace
from gui.workspace.document import Document
from gui.workspace.lazy_view import LazyView


class Place(NamedTuple):
    title: str
    icon: str
    tip: str
    view: str = ""  # "module:Class" of a widget that takes the workspace, and is closed with the table
    has_models: bool = False  # then the outcomes are confirmed before it is first entered
    short_title: str = ""  # for the toolbar
    needs_rows: bool = False


# The key is also that of the place's help page.
PLACES = {
    "table": Place("Table", "table", "The table and its panels"),
    "diagnose": Place("Diagnose", "stethoscope", "Work up a patient", "gui.diagnose.wizard:Wizard", True),
    "study": Place(
        "Study",
        "chart-line",
        "Table 1, models, treatments and the paper",
        "gui.study.place:StudyPlace",
        True,
        needs_rows=True,
    ),
    "about": Place(
        "About this table",
        "information-outline",
        "What Lacuna understood, and asks",
        "gui.about.page:AboutPage",
        short_title="About",
    ),
}


def first_place(document: Document, wanted: str = "") -> str:
    """Where a table opens: at the job that was chosen, at work-ups that wait, or at what was found in a new file."""
    if has_aid(document.table):
        return "diagnose"
    if not len(document.table):
        return "table"
    if not wanted and WORK_UPS in document.table.settings:
        from engine.diagnosis.work_ups import WorkUps

        if WorkUps.of(document.table).open:
            return "diagnose"
    is_just_read = document.source is not None and document.project is None and not document.modified
    return wanted or ("about" if is_just_read else "table")


class TablePlace(QSplitter):
    """The grid beside the panels, either of which can take the whole width."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False, handleWidth=1)
        self.grid, self.panels = GridPane(workspace), SidePane(workspace)
        self.addWidget(self.grid)
        self.addWidget(self.panels)
        self.setStretchFactor(0, 1)
        self.setSizes([workspace.window.width() - 480, 480])
        workspace.document.opened.connect(self.show_grid)
        self.grid.needed.connect(self.show_grid)

    @property
    def is_panel_expanded(self) -> bool:
        return self.grid.isHidden()

    @property
    def help_topic(self) -> str:
        is_about_grid = self.panels.isHidden() or self.grid.find_bar.isAncestorOf(self.window().focusWidget())
        return "table" if is_about_grid else self.panels.current_name

    def show_grid(self) -> None:
        self.grid.show()

    def toggle_panel(self) -> None:
        self.show_grid()
        self.panels.setVisible(self.panels.isHidden())

    def toggle_expanded(self) -> None:
        self.panels.show()
        self.grid.setVisible(self.is_panel_expanded)
        self.take_focus()

    def take_focus(self) -> None:
        (self.panels.tabBar() if self.is_panel_expanded else self.grid).setFocus()

    def swap_focus(self) -> None:
        if self.panels.isAncestorOf(self.window().focusWidget()):
            self.show_grid()
            self.grid.setFocus()
        else:
            self.panels.show()
            self.panels.tabBar().setFocus()


class Places(QStackedWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.table = TablePlace(workspace)
        self.others = {key: LazyView(workspace, place.view) for key, place in PLACES.items() if place.view}
        for page in (self.table, *self.others.values()):
            self.addWidget(page)
        workspace.document.opened.connect(self._start_over)
        workspace.place_wanted.connect(self.enter)

    @property
    def current(self) -> str:
        return list(PLACES)[self.currentIndex()]

    @property
    def help_topic(self) -> str:
        view = self.table if self.current == "table" else self.others[self.current].view()
        return getattr(view, "help_topic", self.current)

    def enter(self, where: str, then: Callable[[QWidget], object] = QWidget.setFocus) -> None:
        """As `go`, once the outcomes are confirmed where that is needed. "study/model" names a page of Study."""
        key, _, page = where.partition("/")
        go = partial(self.go, key, methodcaller("show_page", page) if page else then)
        is_learnt_elsewhere = key == "diagnose" and has_aid(self._workspace.table)
        if PLACES[key].has_models and not is_learnt_elsewhere:
            with_outcomes_confirmed(self._workspace, go)
        else:
            go()

    def go(self, key: str, then: Callable[[QWidget], object] = QWidget.setFocus) -> None:
        """`then` gets the view of a place other than the table, once that is built."""
        self.setCurrentIndex(list(PLACES).index(key))
        if key in self.others:
            self.others[key].load(lambda view: view.isVisible() and then(view))
        else:
            self.table.take_focus()

    def _start_over(self) -> None:
        self.setCurrentIndex(0)
        if not len(self._workspace.table):  # the other panels have nothing to say yet
            self.table.panels.setCurrentIndex(0)
        self.table.panels.discard_hidden()
        for page in self.others.values():
            page.discard()
