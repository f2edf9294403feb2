"""Which columns the report may show."""

from PySide6.QtWidgets import QWidget

from engine.clinical.disclosure import Choices, Disclosure
from gui.dialogs import Dialog
from gui.dialogs.disclosure import DisclosureList
from gui.widgets import STRETCH, button, label, row, stack
from gui.workspace import Workspace


class ReportColumnsDialog(Dialog):
    def __init__(self, workspace: Workspace, disclosure: Disclosure, parent: QWidget, what: str = "report") -> None:
        super().__init__(workspace, f"Columns in the {what}", what, parent)
        self.columns = DisclosureList()
        self.columns.show_disclosure(disclosure)
        self.use = button("Use these", self.accept, kind="primary")
        self.accepted.connect(lambda: self.columns.remember_words(workspace))
        advice = label(f"The {what} is worked out from what may leave. Tick only what cannot identify anybody.")
        buttons = row(STRETCH, button("Cancel", self.reject), self.use)
        self.setLayout(stack(label(self.windowTitle(), "title"), advice, self.columns, buttons, margin=20, spacing=10))
        self.resize(820, 560)

    @property
    def choices(self) -> Choices:
        return self.columns.disclosure.choices if self.columns.disclosure else Choices()
