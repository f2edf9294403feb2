"""What the panel's views share: each works out its result when first seen, and leads with one sentence."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtWidgets import QStackedWidget

from engine.clinical.design.outcomes import signs
from engine.compactness.ranking import Ranking
from engine.progress import Progress
from gui.dialogs import Dialog
from gui.panels.panel import Panel
from gui.plots import Plot
from gui.widgets import STRETCH, EmptyState, Part, button, holder, label, row, say, stack
from gui.widgets.tables import ResultTable

Details = tuple[str, list[Sequence[str]]]  # a text, and a table under its headings


class CompactnessView(QStackedWidget):
    """`ranking` and `result` always belong to the workspace's present table."""

    title = ""  # of the link that leads here
    working = ""
    ranking: Ranking
    result: Any = None
    plot: Plot | None = None

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self.panel, self.workspace = panel, panel.workspace
        self.summary, self.remark, self.notes = label(kind="heading"), label(), label(kind="note")
        self._asked = self._is_built = False
        self.retry = button("Try again", self.compute)
        self.message = EmptyState("chart-scatter-plot", "", self.retry)
        self.addWidget(self.message)

    def prepare(self) -> None:
        """Before its first result. Building all the views' plots at once would stall the window."""
        if not self._is_built:
            self._is_built = True
            self.build()

    def build(self) -> None:
        """Make the widgets, and `lay_out` them."""
        raise NotImplementedError

    def lay_out(self, *parts: Part, control: Part = STRETCH) -> None:
        self.more = button("Details…", self._show_details, kind="link")
        self.save = button("Save picture…", lambda: self.plot.ask_to_save() if self.plot else None, kind="link")
        foot = row(control, self.save, self.more, spacing=4)
        self.page = holder(stack(self.summary, self.remark, self.notes, *parts, foot, margin=10, spacing=6), "page")
        self.save.setVisible(self.plot is not None)
        self.addWidget(self.page)

    def work(self) -> Callable[[Progress], Any]:
        """The job that gives `result`."""
        raise NotImplementedError

    def draw(self) -> None:
        raise NotImplementedError

    def details(self) -> Details:
        """The published methods' names and figures."""
        raise NotImplementedError

    def forget(self) -> None:
        self.result, self._asked = None, False
        if self._is_built:  # the click that ends typing in a cell changes the table, and then arrives here
            self.page.setEnabled(False)
        self.say(f"{self.working}…")

    def open(self, ranking: Ranking) -> None:
        self.ranking = ranking
        if not self._asked:
            self.compute()

    def compute(self) -> None:
        self.forget()
        self._asked = True
        self.run()

    def run(self) -> None:
        """Whatever is on show stays up meanwhile."""
        self.panel.run(self.working, self.work(), self.take, partial(self.say, retry=True), type(self).__name__)

    def take(self, result: Any) -> None:
        self.result, self.table, self._asked = result, self.workspace.table, True
        self.page.setEnabled(True)
        self.setCurrentWidget(self.page)
        self.draw()

    def say(self, text: str, retry: bool = False) -> None:
        self.message.text.setText(text)
        self.retry.setVisible(retry)
        self.setCurrentWidget(self.message)

    def head(self, summary: str, remark: str = "", notes: Sequence[str] = ()) -> None:
        self.summary.setText(summary)
        say(self.remark, remark)
        say(self.notes, " ".join(notes))
        if self.plot:
            self.plot.setAccessibleDescription(summary)

    def select_findings(self, findings: Sequence[int]) -> None:
        columns = signs(self.workspace.table)
        self.workspace.selection.select(column_ids=[columns[index].id for index in findings])

    def _show_details(self) -> None:
        dialog, (text, rows) = Dialog(self.workspace, f"Details: {self.title}", "compactness"), self.details()
        figures = ResultTable("Figures", 12)
        dialog.setLayout(stack(label(text), figures, row(STRETCH, button("Close", dialog.accept)), margin=14))
        figures.set_rows(rows)
        figures.setVisible(len(rows) > 1)
        dialog.setMinimumWidth(680)
        dialog.open()
