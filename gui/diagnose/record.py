"""The page that shows how often Lacuna was right on this table, in patients held out."""

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from engine.diagnosis import evaluation_wording, wording
from engine.diagnosis.validation import CONDITIONS, RULES, Validation
from gui.diagnose.consultation import Consultation
from gui.diagnose.evaluation import EvaluationView
from gui.diagnose.parts import Choice, LearningProgress, card
from gui.widgets import STRETCH, grow, label, row, say, scrolling, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.tables import ResultTable, Styled


class RecordPage(QStackedWidget):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__()
        self._consultation = consultation
        self._shown: Validation | None = None
        self.condition = Choice("Findings known in the check")
        self.condition.setMinimumContentsLength(24)
        self.condition.addItems(list(CONDITIONS.values()))
        self.condition.currentIndexChanged.connect(self._draw)
        self.lead, self.summary, self._notes = label("", "title"), label(), label("", "note")
        self.view = EvaluationView(consultation.workspace)
        self.rules = ResultTable("Rules; choose one to see its figures", 12)
        self.rules.row_chosen.connect(self._draw_rule)
        self.diagnoses, self.confusion = (
            ResultTable("Figures for each diagnosis", 20),
            ResultTable("Confusion matrix", 20),
        )
        self.confusion.horizontalHeader().setStretchLastSection(False)
        self._diagnoses_title, self._confusion_title = label("", "heading"), label("", "heading")
        hint = label("Choose a rule to see its figures in the two tables above. “No answer” counts as wrong.", "muted")
        rules = card("The first choice of each rule", self.rules, hint)
        meaning = label(
            "In brackets: the 95% interval. Sensitivity: of the cases with the diagnosis, those that were named so. "
            "Specificity: of the others, those that were not. Predictive values: how often naming it, or not naming "
            "it, was right, with each diagnosis as common as in this table.",
            "muted",
        )
        diagnoses = card(row(self._diagnoses_title), self.diagnoses, meaning)
        confusion = card(row(self._confusion_title), self.confusion)
        top = row(grow(self.lead), self.condition, spacing=14)
        self.details = FoldedDetails("the published entropy rule", rules)
        parts = top, self._notes, self.view, self.summary, diagnoses, confusion, self.details
        self.addWidget(LearningProgress(consultation))
        self.addWidget(scrolling(stack(*parts, STRETCH, margin=10, spacing=10)))
        consultation.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if self.isVisible() and self._consultation.validation is not self._shown:
            self._shown = self._consultation.validation
            self.setCurrentIndex(int(self._shown is not None))
            self._draw()

    def _draw(self) -> None:
        if not self._shown:
            return
        check, chosen = self._shown.checks[self.condition.currentIndex()], max(self.rules.current_row, 0)
        self.lead.setText(evaluation_wording.lead(check.evaluation, "that it had not seen"))
        self.view.show_evaluation(check.evaluation)
        say(self._notes, " ".join(self._shown.notes))
        self.summary.setText(wording.summary(check))
        self.rules.set_rows(wording.rule_rows(check), chosen)
        self._draw_rule(chosen)

    def _draw_rule(self, place: int) -> None:
        if not self._shown:
            return
        names, check = self._shown.names, self._shown.checks[self.condition.currentIndex()]
        whose = f": {RULES[place]}" if place else ""
        self._diagnoses_title.setText(f"Each diagnosis{whose}")
        self._confusion_title.setText(f"What was taken for what{whose}")
        self.diagnoses.set_rows(wording.diagnosis_rows(names, check, check.rules[place]))
        rows: list[list[str | Styled]] = [list(texts) for texts in wording.confusion_rows(names, check.rules[place])]
        for truth, answer in np.argwhere(check.rules[place].confusion).tolist():
            tint, count = "accent_tint" if truth == answer else "gap_tint", str(rows[truth + 1][answer + 1])
            rows[truth + 1][answer + 1] = Styled(count, background=tint, bold=truth == answer)
        self.confusion.set_rows(rows)
