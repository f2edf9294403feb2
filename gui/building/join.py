"""Add columns from another sheet or file."""

from functools import partial

from PySide6.QtWidgets import QBoxLayout, QCheckBox, QSpinBox

from engine.building.join import USUAL_DAYS, Direction, JoinPlan, Several, join, usual_dates, usual_keys
from engine.building.keys import KeyPair
from engine.building.result import RowList
from engine.errors import LacunaError
from engine.table import Table
from gui.building.other_table import OtherTableDialog
from gui.building.preview import Step
from gui.project.controller import ProjectController
from gui.study.ticks import TickList
from gui.widgets import button, grow, holder, label, named, row, stack
from gui.widgets.choices import KeyedChoice

_DIRECTIONS = {Direction.EITHER: "before or after", Direction.BEFORE: "before", Direction.AFTER: "after"}
_SEVERAL = {
    Several.REFUSE: "stop and show them",
    Several.ALL: "keep all, a row for each visit",
    Several.FIRST: "take the first",
    Several.LAST: "take the last",
}
_KEYS = {"Patient": "(choose)", "Second key": "(nothing else)", "Third key": "(nothing else)"}


class JoinDialog(OtherTableDialog):
    def __init__(self, project: ProjectController) -> None:
        super().__init__(project, "Add columns from another sheet or file", "&Add the columns")
        self.keys = [self._pair(name) for name in _KEYS]
        self._further = [holder(self._side_by_side(pair)) for pair in self.keys[1:]]
        self.dates = self._pair("Date")
        self.nearest = QCheckBox("and by the &nearest date")
        self.within = named(QSpinBox(maximum=36500, value=USUAL_DAYS, prefix="up to ", suffix=" days"), "Days apart")
        self.direction = KeyedChoice("Their date is", self.refresh, _DIRECTIONS)
        self.within.setMinimumHeight(self.direction.sizeHint().height())
        self._dating = holder(stack(self._side_by_side(self.dates), row(grow(self.within), grow(self.direction))))
        self.several = KeyedChoice("If several rows fit", self.refresh, _SEVERAL)
        self.loosely = QCheckBox("Ignore leading &zeros and punctuation (P-007 is P7)")
        self.completes = QCheckBox("Where both tables have a column, only fill my &gaps")
        self.completes.clicked.connect(self.refresh)
        self.columns = TickList("Columns to add")
        self.keep_all = button("&Keep all: a row for each visit", self._keep_all, kind="primary")
        self.take_nearest = button("&Take the nearest date", self.nearest.click)
        self.nearest.clicked.connect(self._switch_dating)
        self.loosely.clicked.connect(self.refresh)
        self.within.valueChanged.connect(self.refresh_soon)
        self.columns.toggled.connect(self.refresh_soon)
        self.lay_out(
            *self.source_fields(),
            row(grow(label("Match your column", "muted")), grow(label("with theirs", "muted"))),
            self._side_by_side(self.keys[0]),
            *self._further,
            self.nearest,
            self._dating,
            self.loosely,
            self.completes,
            row(label("If several rows fit,", wrap=False), grow(self.several)),
            label("Columns to add", "muted"),
            grow(self.columns),
            ways_out=[self.keep_all, self.take_nearest],
        )

    def _pair(self, name: str) -> tuple[KeyedChoice, KeyedChoice]:
        return KeyedChoice(f"{name} here", self.refresh), KeyedChoice(f"{name} in the other table", self.refresh)

    @staticmethod
    def _side_by_side(pair: tuple[KeyedChoice, KeyedChoice]) -> QBoxLayout:
        return row(grow(pair[0]), grow(pair[1]))

    @staticmethod
    def compare(table: Table, other: Table) -> tuple[tuple[KeyPair, ...], KeyPair | None]:
        return usual_keys(table, other), usual_dates(table, other)

    def offer(self, other: Table, usual: tuple[tuple[KeyPair, ...], KeyPair | None]) -> None:
        table, (keys, dates) = self._workspace.table, usual
        for place, (pair, none) in enumerate(zip(self.keys, _KEYS.values(), strict=True)):
            for side, (box, one) in enumerate(zip(pair, (table, other), strict=True)):
                box.offer_columns(one.columns, keys[place][side] if place < len(keys) else None, none)
        for side, (box, one) in enumerate(zip(self.dates, (table, other), strict=True)):
            box.offer_columns((c for c in one.columns if c.is_date), dates[side] if dates else None)
        self.nearest.setEnabled(dates is not None)
        self.nearest.setChecked(False)
        self.columns.offer({c.id: (c.spec.title, True) for c in other.columns})
        self.refresh()

    def _switch_dating(self) -> None:
        """The nearest date takes the place of the same date or visit."""
        table = self._workspace.table
        for pair in self.keys[1:] if self.nearest.isChecked() else ():
            if (column := table.find(pair[0].key)) and (column.is_date or column.id == table.design.time):
                for box in pair:
                    box.choose(None)
        self.refresh()

    def _keep_all(self) -> None:
        self.several.choose(Several.ALL)
        self.refresh()

    def say(self, text: str, *lists: RowList) -> None:
        """Only the refusal of repeated rows comes with a list."""
        super().say(text, *lists)
        is_open = bool(lists) and not self.nearest.isChecked()
        self.keep_all.setVisible(is_open and self._workspace.table.design.time is None)
        self.take_nearest.setVisible(is_open and self.nearest.isEnabled())

    def step(self) -> Step:
        self.keep_all.hide()
        self.take_nearest.hide()
        self._dating.setVisible(self.nearest.isChecked())
        self._further[1].setVisible(any(box.key is not None for pair in self.keys[1:] for box in pair))
        other, pairs = self.other(), [(ours.key, theirs.key) for ours, theirs in self.keys]
        if any(pair.count(None) == 1 for pair in pairs):
            raise LacunaError("Choose the matching column in both tables.")
        for place, column in enumerate(other.columns):
            self.columns.setRowHidden(place, any(theirs == column.id for _, theirs in pairs))
        offered = {column.id for column in other.columns}
        plan = JoinPlan(
            tuple(KeyPair(*pair) for pair in pairs if None not in pair),
            KeyPair(*(box.key for box in self.dates)) if self.nearest.isChecked() else None,
            self.within.value(),
            self.direction.key,
            self.several.key,
            self.loosely.isChecked(),
            self.completes.isChecked(),
            frozenset(offered - set(self.columns.ticked())),
        )
        return partial(join, other=other, plan=plan, name=self._name)

    def edit_label(self) -> str:
        return f"Add columns from {self._name}"
