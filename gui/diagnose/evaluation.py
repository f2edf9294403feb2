"""One diagnosis against the rest: its three curves, a threshold to drag, and the figures by sex and age."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from engine.diagnosis import evaluation_wording as words
from engine.diagnosis.evaluation import Evaluation
from engine.modelling.performance import Risks
from gui.diagnose.parts import Choice, card
from gui.theme import theme
from gui.widgets import STRETCH, delay, grow, label, named, row, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.tables import ResultTable
from gui.workspace import Workspace

if TYPE_CHECKING:
    from pyqtgraph import ScatterPlotItem

    from gui.plots import Plot

_PLOTS = {
    "ROC curve": "Does it tell them apart?",
    "Calibration": "Does 30% mean 30%?",
    "Decision curve": "Does acting on it help?",
}


class EvaluationView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._evaluation: Evaluation | None = None
        self._groups: dict[str, Risks] = {}
        self.plots: list[Plot] = []
        self._marker: ScatterPlotItem | None = None
        self._go_on = delay(self, 0, self._draw)
        self.diagnosis, self.group = Choice("Diagnosis to judge"), Choice("Patients to draw")
        for choice in (self.diagnosis, self.group):
            choice.setMinimumContentsLength(20)
        self.diagnosis.activated.connect(self._show_diagnosis)
        self.group.activated.connect(self._draw)
        self.threshold = named(QSlider(Qt.Orientation.Horizontal), "Threshold")
        self.threshold.setRange(1, 99)
        self.threshold.setValue(50)
        self.threshold.valueChanged.connect(self._follow_threshold)
        self._pause = delay(self, 80, self._show_groups_at_threshold)
        self.sentence, self.at_threshold = label(), label()
        self.figures = ResultTable("Figures at the threshold", 7)
        self.by_group, self.by_group_at = (
            ResultTable("By sex and age", 14),
            ResultTable("The same at the threshold", 14),
        )
        self.by_diagnosis = ResultTable("Each diagnosis against the rest", 20)
        self.group_figures, self.diagnosis_figures = (
            ResultTable("Figures by sex and age", 14),
            ResultTable("Figures by diagnosis", 20),
        )
        self.details = FoldedDetails(
            "AUC, Brier score and calibration",
            self.diagnosis_figures,
            self.group_figures,
            label(words.MEANINGS, "muted"),
        )
        self.by_diagnosis.row_chosen.connect(self._choose)
        self._places = [stack(label(title, "muted"), spacing=2) for title in _PLOTS.values()]
        self._no_groups = label("This table has no column for sex or age.", "muted")
        pictures = stack(row(*map(grow, self._places)), label(words.CURVES, "muted"), STRETCH)
        beside = stack(
            row(label("Threshold", wrap=False), grow(self.threshold)), self.at_threshold, self.figures, STRETCH
        )
        choices = row(self.diagnosis, label("against the rest, in", wrap=False), self.group, STRETCH)
        self.setLayout(
            stack(
                card(choices, self.sentence, row(grow(pictures, 7), grow(beside, 3), spacing=14)),
                card("By sex and age", self._no_groups, self.by_group, self.by_group_at),
                card("Each diagnosis against the rest", self.by_diagnosis),
                self.details,
                spacing=10,
            )
        )
        theme.changed.connect(self._draw)

    def show_evaluation(self, evaluation: Evaluation) -> None:
        """The chosen diagnosis stays chosen."""
        former, self._evaluation, names = self.diagnosis.currentText(), evaluation, evaluation.names
        self.diagnosis.clear()
        self.diagnosis.addItems(names)
        self.diagnosis.setCurrentIndex(names.index(former) if former in names else evaluation.featured)
        self.by_diagnosis.set_rows(words.verdict_rows("Diagnosis", zip(names, evaluation.risks, strict=True)))
        self.diagnosis_figures.set_rows(words.diagnosis_rows(evaluation))
        self._show_diagnosis()

    def _choose(self, diagnosis: int) -> None:
        self.diagnosis.setCurrentIndex(diagnosis)
        self._show_diagnosis()

    def _show_diagnosis(self) -> None:
        assert self._evaluation
        risks, former = self._evaluation.risks[self.diagnosis.currentIndex()], self.group.currentText()
        self._groups = words.groups_of(risks, self._evaluation.subgroups)
        self.group.clear()
        self.group.addItems(list(self._groups))
        self.group.setCurrentText(former)
        self._no_groups.setVisible(not self._evaluation.subgroups)
        self.by_group.set_rows(words.verdict_rows("Patients", self._groups.items()))
        self.group_figures.set_rows(words.group_rows(self._groups))
        self._show_groups_at_threshold()
        self._draw()

    def _draw(self) -> None:
        if not self._groups:
            return
        from gui.plots import Plot, calibration

        risks = self._groups[self.group.currentText()]
        self.sentence.setText(words.of_diagnosis(self.diagnosis.currentText(), risks))
        if (made := len(self.plots)) < len(_PLOTS):  # one at a turn, since all at once would stall the window
            self.plots.append(Plot(list(_PLOTS)[made], self._workspace))
            self.plots[made].setFixedHeight(235)
            self._places[made].addWidget(self.plots[made])
            self._go_on.start()
            return
        self._marker = calibration.draw_roc(self.plots[0], risks)
        calibration.draw_calibration(self.plots[1], risks)
        calibration.draw_decisions(self.plots[2], risks)
        self.line = calibration.add_threshold_line(self.plots[2])
        self.line.sigDragged.connect(lambda line: self.threshold.setValue(round(100 * line.value())))
        self._follow_threshold()

    def _follow_threshold(self) -> None:
        if self._marker is None:
            return
        from gui.plots.calibration import mark_threshold

        at = self._groups[self.group.currentText()].at(self.threshold.value() / 100)
        mark_threshold(self._marker, at)
        self.line.setValue(at.threshold)
        self.at_threshold.setText(words.of_threshold(self.diagnosis.currentText(), at))
        self.figures.set_rows(words.threshold_rows(at))
        self._pause.start()

    def _show_groups_at_threshold(self) -> None:
        self.by_group_at.set_rows(words.group_threshold_rows(self._groups, self.threshold.value() / 100))
