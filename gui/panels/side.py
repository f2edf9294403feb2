"""The tabs that hold the panels."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTabWidget, QToolButton, QWidget

from gui.workspace import Workspace
from gui.workspace.lazy_view import LazyView

# Titles and summaries, by the name of the panel's module and help page.
PANELS = {
    "competence": ("Suggestion", "Why a cell gets its suggestion, and how surely"),
    "gaps": ("Gaps", "Where the gaps are, and what they go with"),
    "compactness": ("Key findings", "Which findings separate the diagnoses"),
    "check": ("Accuracy", "How well filling works on this table"),
    "suspects": ("Slips", "Recorded values that look like slips"),
    "patient": ("Patient", "One patient on one page"),
}


class SidePane(QTabWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(documentMode=True)
        self.setAccessibleName("Panels")
        self.tabBar().setDrawBase(False)
        self.setMinimumWidth(400)
        self._pages = {name: LazyView(workspace, f"gui.panels.{name}:{name.title()}Panel") for name in PANELS}
        for name, (title, summary) in PANELS.items():
            self.setTabToolTip(self.addTab(self._pages[name], title), summary)

    @property
    def current_name(self) -> str:
        return list(PANELS)[self.currentIndex()]

    def add_corner_button(self, action: QAction) -> None:
        corner = QToolButton()
        corner.setDefaultAction(action)
        self.setCornerWidget(corner)

    def show_panel(self, name: str) -> None:
        self.setCurrentIndex(list(PANELS).index(name))
        self.show()

    def discard_hidden(self) -> None:
        """Their plots and lists would keep a closed table in memory until they are next seen."""
        for page in self._pages.values():
            if page is not self.currentWidget():
                page.discard()

    def panel(self, name: str) -> QWidget:
        return self._pages[name].view()
