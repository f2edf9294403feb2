"""How common each diagnosis is taken to be before any finding."""

from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QDoubleSpinBox, QFrame, QGridLayout, QWidget

from engine.diagnosis.settings import DiagnosisSettings, change_diagnosis_settings, with_share
from engine.words import counted
from gui.diagnose.consultation import Consultation
from gui.widgets import STRETCH, button, clear, label, row, scrolling, stack


class _Share(QDoubleSpinBox):
    def __init__(self, name: str) -> None:
        super().__init__(suffix="%", decimals=2, maximum=99.99)
        self.setKeyboardTracking(False)
        self.setAccessibleName(f"Share of {name}")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Shares(QFrame):
    def __init__(self, consultation: Consultation, before: QWidget) -> None:
        """The Tab key comes to the shares from `before`."""
        super().__init__()
        self.setProperty("kind", "card")
        self._consultation, self._before = consultation, before
        self.boxes: dict[str, _Share] = {}
        self._listed: list[tuple[str, str]] = []
        self._grid = QGridLayout()
        self._grid.setColumnStretch(0, 1)
        self._grid.setHorizontalSpacing(14)
        hint = label(
            "Where a diagnosis is commoner or rarer among your patients than in the past cases, set its percentage. "
            "The others make room. 0% sets a diagnosis aside.",
            "muted",
        )
        self.reset = button("As in the past cases", lambda: self._store({}))
        self.equal = button("All equal", lambda: self._store(dict.fromkeys(self.boxes, 1.0)))
        listing = scrolling(stack(self._grid, STRETCH))
        self.setLayout(
            stack(
                label("How common each diagnosis is", "heading"),
                hint,
                listing,
                row(self.reset, self.equal, STRETCH),
                margin=12,
            )
        )
        consultation.cases_changed.connect(self._refresh)

    @property
    def first(self) -> QWidget:
        """Not a focus proxy: Tab would come back to it from the last box."""
        return next(iter(self.boxes.values()), self.reset)

    def _refresh(self) -> None:
        cases = self._consultation.cases
        assert cases
        counts = [counted(n, "case") if n >= cases.fewest else "fewer than five" for n in cases.counts.tolist()]
        if (listed := list(zip(cases.names, counts, strict=True))) != self._listed:
            for box in self.boxes.values():
                box.blockSignals(True)  # hiding it would commit a half-typed share of the former diagnoses
            clear(self._grid)
            self._listed, self.boxes = listed, {name: _Share(name) for name in cases.names}
            for place, (name, count) in enumerate(listed):
                self._grid.addWidget(label(name), place, 0)
                self._grid.addWidget(label(count, "muted", wrap=False), place, 1)
                self._grid.addWidget(self.boxes[name], place, 2)
                self.boxes[name].valueChanged.connect(lambda percent, place=place: self._adjust(place, percent / 100))
            for first, second in pairwise([self._before, *self.boxes.values()]):
                self.setTabOrder(first, second)
        for box, share in zip(self.boxes.values(), self._shares(), strict=True):
            box.blockSignals(True)
            box.setValue(100 * share)
            box.blockSignals(False)

    def _shares(self) -> list[float]:
        """From the table as it is now: the cases may be a moment behind it."""
        assert self._consultation.cases
        settings = DiagnosisSettings.of(self._consultation.workspace.table)
        return self._consultation.cases.shares(settings).tolist()

    def _adjust(self, place: int, share: float) -> None:
        self._store(dict(zip(self.boxes, with_share(self._shares(), place, share), strict=True)))

    def _store(self, chosen: dict[str, float]) -> None:
        cases = self._consultation.cases
        shares = {str(cases.diagnosis.id): chosen} if cases and chosen else {}
        self._consultation.workspace.edit(
            "Set how common the diagnoses are", lambda table: change_diagnosis_settings(table, shares=shares)
        )
