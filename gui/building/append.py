"""Add rows from another sheet or file."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from engine.building.append import append, overridden, usual_targets
from engine.table import Table
from gui.building.other_table import OtherTableDialog
from gui.building.preview import Step
from gui.project.controller import ProjectController
from gui.widgets import grow, label, row
from gui.widgets.choices import KeyedChoice
from gui.widgets.tables import ResultTable, Styled

_NEW = "(a new column)"


class AppendDialog(OtherTableDialog):
    ADDS_ROWS = True

    def __init__(self, project: ProjectController) -> None:
        super().__init__(project, "Add rows from another sheet or file", "&Add the rows")
        self._usual: dict[int, int | None] = {}
        self._chosen: dict[int, int | None] = {}
        self.columns, self._about = ResultTable("Where each column goes"), label()
        self.target = KeyedChoice("Goes under", self._pair)
        self.target.offer_columns(self._workspace.table.columns, None, _NEW)
        self.names_source = QCheckBox("Add a column that says &where each row came from")
        self.names_source.clicked.connect(self.refresh)
        self.columns.row_chosen.connect(self._show_target)
        self.lay_out(
            *self.source_fields(), grow(self.columns), row(grow(self._about), grow(self.target)), self.names_source
        )

    @property
    def _targets(self) -> dict[int, int | None]:
        return overridden(self._usual, self._chosen)

    @staticmethod
    def compare(table: Table, other: Table) -> dict[int, int | None]:
        return usual_targets(table, other)

    def offer(self, other: Table, usual: dict[int, int | None]) -> None:
        self._usual, self._chosen = usual, {}
        self._list(next((place for place, target in enumerate(usual.values()) if target is None), 0))

    def _list(self, current: int) -> None:
        table, other, targets = self._workspace.table, self.other(), self._targets
        rows = (
            [
                column.spec.title,
                ours.spec.title if (ours := table.find(targets[column.id])) else Styled(_NEW, "warning"),
            ]
            for column in other.columns
        )
        self.columns.set_rows([["Their column", "Goes under"], *rows], current)
        self._show_target(current)
        self.refresh()

    def _current(self) -> int | None:
        place = self.columns.current_row
        return self._other.columns[place].id if self._other is not None and place >= 0 else None

    def _show_target(self, _: int) -> None:
        if (key := self._current()) is not None:
            self._about.setText(f"“{self.other().column(key).name[:40]}” goes under")
            self.target.choose(self._targets[key])

    def _pair(self) -> None:
        if (key := self._current()) is not None:
            self._chosen[key] = self.target.key
            self._list(self.columns.current_row)

    def step(self) -> Step:
        own_name = Path(self._workspace.document.title).stem if self.names_source.isChecked() else ""
        return partial(append, other=self.other(), name=self._name, chosen=dict(self._chosen), own_name=own_name)

    def edit_label(self) -> str:
        return f"Add rows from {self._name}"
