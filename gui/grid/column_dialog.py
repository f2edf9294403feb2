"""The column editor: name, scale, role, unit, limits, level order and gap codes."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QWidget

from engine.errors import LacunaError
from engine.table import Column, Role, Scale, Table, edits
from engine.table.decisions import blank_means_no, only_tick
from engine.table.levels import level_key
from engine.table.parsing import TextKind, read, tidy
from engine.table.sexes import is_named_sex
from engine.table.summary import choices
from gui.grid.dialog import GridDialog, number_in, spelled
from gui.grid.input import ENTER
from gui.grid.pane import GridPane
from gui.grid.ranges_dialog import RangesDialog
from gui.grid.sex_codes import SexCodes, with_sexes
from gui.widgets import STRETCH, button, form, label, literal, named, row, stack
from gui.widgets.choices import ROLES, SCALES, keyed_choice

_SOURCES = {
    "": "Not stated",
    "bedside": "At the bedside",
    "laboratory": "In the laboratory",
    "imaging": "By imaging",
    "invasive": "Invasively",
}


class LevelEditor(QWidget):
    def __init__(self, column: Column) -> None:
        super().__init__()
        self._notation = column.spec.notation
        self.list = named(QListWidget(), "Levels, from low to high")
        self.list.setDragDropMode(QListWidget.DragDropMode.InternalMove)
        self.list.setFixedHeight(120)
        self.new = named(QLineEdit(placeholderText="Another level"), "Another level")
        self.up = button("Up", lambda: self._move(-1), "arrow-up")
        self.down = button("Down", lambda: self._move(1), "arrow-down")
        self.add = button("Add", self.add_typed, "plus")
        remove = button("Remove", lambda: self.list.takeItem(self.list.currentRow()), "minus")
        tools = stack(self.up, self.down, remove, STRETCH, self.add, spacing=4)
        self.setLayout(row(stack(self.list, self.new, spacing=4), tools))
        # An ordered column reads only its listed levels, so those typed since are offered too.
        as_names = column.with_spec(replace(column.spec, scale=Scale.NOMINAL, role=Role.FINDING))
        self.list.addItems(choices(as_names))
        self.at_first = self.levels

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(self.list.item(position).text() for position in range(self.list.count()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER and self.new.text():
            self.add_typed()
        else:
            super().keyPressEvent(event)

    def _move(self, step: int) -> None:
        position = self.list.currentRow()
        if position >= 0 and 0 <= position + step < self.list.count():
            self.list.insertItem(position + step, self.list.takeItem(position))
            self.list.setCurrentRow(position + step)

    def add_typed(self) -> None:
        text = tidy(self.new.text())
        if text and level_key(text, self._notation) not in [level_key(level, self._notation) for level in self.levels]:
            self.list.addItem(text)
            self.list.setCurrentRow(self.list.count() - 1)
        self.new.clear()


class ColumnDialog(GridDialog):
    def __init__(self, grid: GridPane, column: Column) -> None:
        super().__init__(grid, "Column settings", "Apply")
        self._column, spec = column, column.spec
        self.name, self.description, self.unit = QLineEdit(spec.name), QLineEdit(spec.label), QLineEdit(spec.unit)
        self.role, self.scale = keyed_choice(ROLES, spec.role), keyed_choice(SCALES, spec.scale)
        self.source = keyed_choice(_SOURCES, spec.source)
        self.source.setToolTip("For a new patient, Lacuna proposes the best next question of each kind.")
        self.low = named(QLineEdit(spelled(spec.low, column), placeholderText="lowest possible"), "Lower limit")
        self.high = named(QLineEdit(spelled(spec.high, column), placeholderText="highest possible"), "Upper limit")
        self.gap_codes = QLineEdit("; ".join(spec.gap_codes), placeholderText="such as 999; -9; not done")
        self.level_list = LevelEditor(column)
        self.blank_means_no = QCheckBox(literal(f"A blank means no (the column holds only “{only_tick(column)}”)"))
        self._limits = row(self.low, label("to", wrap=False), self.high)
        self.ranges = button("Change…" if spec.reference else "Set what is normal…", self._open_ranges, kind="link")
        self._reference, self.sexes = row(self.ranges, STRETCH), SexCodes()

        self._form = form(
            {
                "&Name": self.name,
                "&Description": self.description,
                "&Role": self.role,
                "&Scale": self.scale,
                "&Unit": self.unit,
                "Limits": self._limits,
                "Reference range": self._reference,
                "Levels": self.level_list,
                "Sex": self.sexes,
                "&Codes for a gap": self.gap_codes,
                "&Obtained": self.source,
                "": self.blank_means_no,
            }
        )
        self._form.setRowVisible(self.blank_means_no, bool(column.gap_count and only_tick(column)))
        may_be_sex = is_named_sex(spec.name) or spec.sexes
        self._form.setRowVisible(self.sexes, self.sexes.ask_about(column if may_be_sex else None))
        self.lay_out(self._form)
        for combo in (self.role, self.scale):
            combo.currentIndexChanged.connect(self._show_what_applies)
        self._show_what_applies()
        self.name.selectAll()

    def _show_what_applies(self) -> None:
        role, scale = Role(self.role.currentData()), Scale(self.scale.currentData())
        has_scale = role.is_studied
        is_number = has_scale and scale.is_number and role != Role.DIAGNOSIS
        self._form.setRowVisible(self.scale, has_scale)
        self._form.setRowVisible(self.unit, is_number)
        self._form.setRowVisible(self._limits, is_number)
        self._form.setRowVisible(self._reference, is_number and self._column.is_number)
        self._form.setRowVisible(self.level_list, has_scale and not is_number)
        self._form.setRowVisible(self.source, role == Role.FINDING)
        self.adjustSize()

    def _open_ranges(self) -> None:
        """What was changed here is applied first, since the offered range follows the unit."""
        self._try()
        if self.result() == self.DialogCode.Accepted:
            grid, workspace, column_id = self._grid, self._workspace, self._column.id
            workspace.after_edits(lambda: RangesDialog(grid, workspace.table.find(column_id)).open())

    def _changes(self) -> dict[str, Any]:
        column, spec = self._column, self._column.spec
        low, high = number_in(self.low, column), number_in(self.high, column)
        if low is not None and high is not None and low > high:
            raise LacunaError("The lower limit is above the upper one.")
        fields = {
            "name": tidy(self.name.text()),
            "label": self.description.text().strip(),
            "role": Role(self.role.currentData()),
            "scale": Scale(self.scale.currentData()),
            "unit": tidy(self.unit.text()),
            "low": low,
            "high": high,
            "source": self.source.currentData() or "",
        }
        if self.gap_codes.text() != "; ".join(spec.gap_codes):
            codes = tuple(filter(None, map(tidy, self.gap_codes.text().split(";"))))
            numbers = [
                number for kind, number in (read(code, spec.notation) for code in codes) if kind == TextKind.NUMBER
            ]
            fields |= {"gap_codes": codes, "queried": tuple(np.setdiff1d(spec.queried, numbers).tolist())}
        self.level_list.add_typed()
        levels = self.level_list.levels
        if not self.level_list.isHidden() and (levels != self.level_list.at_first or (levels and spec.levels)):
            fields["levels"] = levels
        return {field: value for field, value in fields.items() if value != getattr(spec, field)}

    def carry_out(self) -> None:
        changes, column_id, is_tick = self._changes(), self._column.id, self.blank_means_no.isChecked()
        if "name" in changes:
            edits.check_name(self._workspace.table, changes["name"])
        with_sexes(self._workspace.table, sexes := self.sexes.answer)  # one code for both is refused here

        def edit(table: Table) -> Table:
            # Guessing again after a new name would overrule the scale and role that were on show here.
            table = edits.change_spec(table, column_id, **changes, guessed=False) if changes else table
            table = with_sexes(table, sexes)
            return blank_means_no(table, [column_id]) if is_tick else table

        self._grid.commands.apply(f"Change the settings of “{self._column.name}”", edit)
