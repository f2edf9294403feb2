"""The picture of what is typical: findings by diagnoses, coloured by how each diagnosis differs from the others."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QStyledItemDelegate, QStyleOptionViewItem

from engine.clinical.findings.bedside import title_of
from engine.diagnosis.typical import Typical, typical
from gui.diagnose.consultation import Consultation
from gui.diagnose.parts import LearningProgress
from gui.theme import colours, tint
from gui.widgets import grow, holder, label, stack
from gui.widgets.tables import Index, ResultTable, Styled

_FULLEST = 0.6  # opacity under which the text stays legible
_NARROWEST, _WIDEST_NAME, _MARGIN = 140, 500, 16  # pixels
_LEGEND = (
    "Each cell is the middle value of that diagnosis's past cases, or how many of them had that answer. "
    "Orange ▲: higher or commoner than in the other diagnoses. Blue ▼: lower or rarer. Empty: fewer than five cases."
)


class _Tints(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        if contrast := index.data(Qt.ItemDataRole.UserRole):
            colour = tint(colours().series[contrast > 0], _FULLEST * abs(contrast))
            painter.fillRect(option.rect.adjusted(1, 1, -1, -1), colour)  # type: ignore[attr-defined]
        super().paint(painter, option, index)


class TypicalPage(QStackedWidget):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__()
        self._consultation = consultation
        self.summary, self.table = label("", "title"), ResultTable("What is typical of each diagnosis")
        self.table.setAlternatingRowColors(False)
        self.table.setItemDelegate(_Tints(self))
        self.addWidget(LearningProgress(consultation))
        self.addWidget(holder(stack(self.summary, grow(self.table), label(_LEGEND, "muted"), margin=12), "page"))
        consultation.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        consultation, result = self._consultation, self._consultation.result
        if self.isVisible() and result and consultation.is_current:
            consultation.jobs.run("", lambda _: typical(result.model), self._draw, name="typical")
        elif not result:
            self.setCurrentIndex(0)

    def _draw(self, found: Typical) -> None:
        if not (result := self._consultation.result):
            return
        cases = result.cases

        def cell(place: int, column: int) -> Styled:
            finding = found.order[place]
            if column == 0:
                return Styled(title_of(cases.findings[finding]))
            if column == 1:
                return Styled(result.answer(finding), bold=True)
            contrast = float(found.contrasts[finding, column - 2])
            mark = "" if abs(contrast) < 0.5 else " ▲" if contrast > 0 else " ▼"
            return Styled(found.texts[finding, column - 2] + mark, value=contrast)

        headings = [f"{name}\n{count:,} cases" for name, count in zip(cases.names, cases.counts, strict=True)]
        for rare in cases.too_rare.nonzero()[0]:
            headings[rare] = f"{cases.names[rare]}\nvery few cases"
        self.summary.setText(found.summary)
        self.table.set_cells(["Finding", "This patient", *headings], len(found.order), cell)
        self.table.horizontalHeader().setStretchLastSection(False)
        widest = max(map(self.table.fontMetrics().horizontalAdvance, map(title_of, cases.findings)))
        self.table.setColumnWidth(0, max(self.table.columnWidth(0), min(widest + _MARGIN, _WIDEST_NAME)))
        for column in range(2, 2 + len(headings)):
            self.table.setColumnWidth(column, max(self.table.columnWidth(column), _NARROWEST))
        self.setCurrentIndex(1)
