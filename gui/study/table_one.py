"""Table 1: its groups and columns on the left, the table on the right."""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox

from engine.clinical.findings.calculating import add_calculated_column, age_argument
from engine.clinical.findings.inputs import find_input
from engine.progress import Progress
from engine.report import table_one as words
from engine.study.cohort import cohort_of, one_row_each, require_patients
from engine.study.table_one import Statistic, TableOne, TableOneSettings, describable, statistics_for, table_one
from engine.table import Role, Table
from engine.table.edits import free_name
from gui.dialogs.job_pages import JobPages
from gui.panels.panel import Panel
from gui.study.ticks import TickList
from gui.widgets import STRETCH, button, grow, holder, label, row, stack, tooltip
from gui.widgets.choices import Choice
from gui.widgets.tables import ResultTable, Styled
from gui.workspace import Workspace

_MOST_NOTE_LETTERS = 700


class TableOnePage(Panel):
    pause_ms = 0

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._rows: list[words.PrintedRow] = []
        self._chosen: int | None = None  # the column of the row that was clicked
        self.by, self.p_values = Choice("Groups by"), QCheckBox("Show p-values")
        self.by.activated.connect(lambda: self._store("Group Table 1", by=self.by.currentData(), by_stated=True))
        self.p_values.clicked.connect(lambda on: self._store("Change Table 1's p-values", p_values=on))
        self.columns = TickList("Columns to describe")
        self.columns.toggled.connect(self._choose_column)
        self.statistic, self._statistic_title = Choice("Show as"), label(kind="muted")
        self.statistic.activated.connect(self._choose_statistic)
        every = [button(text, partial(self._choose_all, text == "All"), kind="link") for text in ("All", "None")]
        self.add_age = button("Add the age, from the dates", self._add_age, kind="link")
        self.onward = button("Take it to Word or Excel", partial(workspace.place_wanted.emit, "study/paper"))
        side = holder(
            stack(
                label("Groups by", "heading"),
                self.by,
                self.p_values,
                row(label("Describe", "heading"), STRETCH, *every, spacing=0),
                grow(self.columns),
                self.add_age,
                self._statistic_title,
                self.statistic,
                self.onward,
            )
        )
        side.setFixedWidth(250)
        self.answer, self.view, self.notes = label(kind="title"), ResultTable("Table 1"), label(kind="muted")
        self.view.row_chosen.connect(self._choose_row)
        self._when = label(kind="muted")
        self.pages = JobPages(self.jobs, holder(stack(self.answer, self._when, grow(self.view), self.notes)))
        self.setLayout(row(side, grow(self.pages), margin=14, spacing=18))

    def refresh(self) -> None:
        table = self.workspace.table
        settings = TableOneSettings.of(table)
        by = settings.grouping(table)
        self.by.clear()
        self.by.addItem("No groups", None)
        for column in table.columns:
            if column.spec.role not in (Role.IDENTIFIER, Role.TEXT):
                self.by.addItem(column.name, column.id)
        self.by.setCurrentIndex(max(self.by.findData(by.id), 0) if by else 0)
        self.p_values.setChecked(settings.p_values)
        self.p_values.setEnabled(by is not None)
        self.columns.offer({c.id: (c.name, settings.shows(table, c)) for c in describable(table) if c is not by})
        self.add_age.setVisible(bool(formula := _age_from_dates(table)))
        self.add_age.setToolTip(tooltip(f"Add the column = {formula}"))

        def work(progress: Progress) -> tuple[TableOne, list[words.PrintedRow], str]:
            cohort = require_patients(cohort_of(table))
            found = table_one(one_row_each(cohort), settings, progress)
            return found, words.printed_rows(found), cohort.visit_words

        self.pages.run("Describing the patients", work, lambda found: self._show(*found))

    def _show(self, table: TableOne, rows: list[words.PrintedRow], visit_words: str) -> None:
        self._rows, headings = rows, [text.replace(" (n", "\n(n") for text in words.headings(table)]
        self.answer.setText(words.headline(table))
        self._when.setText(f"Each patient counts once, by {visit_words}.")
        self._when.setVisible(bool(visit_words))
        self.view.set_cells([*headings, ""], len(rows), lambda row, place: _cell(table, rows[row], place))
        notes = " ".join(words.notes(table))
        self.notes.setText(notes[:_MOST_NOTE_LETTERS] + "…" * (len(notes) > _MOST_NOTE_LETTERS))
        place = next((at for at, row in enumerate(rows) if row.characteristic.column.id == self._chosen), -1)
        self.view.set_current_row(place)
        self._choose_row(place)

    def _choose_row(self, place: int) -> None:
        self.statistic.clear()
        self.statistic.setVisible(place >= 0)
        self._statistic_title.setText("Click a row of the table to choose between its mean and median.")
        if place >= 0:
            one = self._rows[place].characteristic
            self._chosen = one.column.id
            self._statistic_title.setText(f"Show {one.column.name} as")
            for statistic in statistics_for(one.column):
                self.statistic.addItem(statistic.label, statistic.value)
            self.statistic.setCurrentIndex(self.statistic.findData(one.statistic.value))

    def _choose_statistic(self) -> None:
        chosen = {self._chosen: Statistic(self.statistic.currentData())}
        self._store("Change a row of Table 1", statistics=TableOneSettings.of(self.workspace.table).statistics | chosen)

    def _choose_column(self, column_id: int, is_shown: bool) -> None:
        shown = TableOneSettings.of(self.workspace.table).shown | {column_id: is_shown}
        self._store("Choose the columns of Table 1", shown=shown)

    def _choose_all(self, is_shown: bool) -> None:
        self._store("Choose the columns of Table 1", shown={c.id: is_shown for c in describable(self.workspace.table)})

    def _add_age(self) -> None:
        self.workspace.edit(
            "Add the age", lambda table: add_calculated_column(table, free_name(table, "Age"), _age_from_dates(table))
        )

    def _store(self, title: str, **changes: Any) -> None:
        self.workspace.edit(title, lambda table: replace(TableOneSettings.of(table), **changes).stored_in(table))


def _age_from_dates(table: Table) -> str:
    """The formula, where the table has a date of birth but no age."""
    return "" if find_input(table, "age") else age_argument(table)


def _cell(table: TableOne, row: words.PrintedRow, place: int) -> Styled:
    one, text, after = row.characteristic, (*row.cells, "")[place], place - len(table.sizes)
    if 0 < place <= len(table.sizes):
        return Styled(text, tip=f"{one.recorded[place - 1]:,} recorded, {one.missing[place - 1]:,} missing.")
    if after == 1:
        return Styled(text, "gap" if one.missing[0] else "muted")
    if after == 2:
        tip = "How far apart the groups are, in standard deviations. Up to 0.1 is commonly taken as alike."
        return Styled(text, bold=bool(one.difference > words.NOTABLE_DIFFERENCE), tip=tip)
    return Styled(text, tip=f"By {one.test[0].label}." if after == 3 and one.test else "")
