"""The cohort: its conditions and its visit on the left, who is left on the right."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton

from engine.errors import LacunaError
from engine.report.blocks import FlowChart
from engine.report.flow import Flow
from engine.study.cohort import Cohort, CohortSettings, Visit, cohort_of
from engine.study.criteria import Criterion, read_limit, spell_limit
from engine.table import Column, Table
from gui.panels.panel import Panel
from gui.plots.flow import FlowView
from gui.study.criterion import CriterionEditor
from gui.widgets import STRETCH, button, clear, form, grow, holder, label, named, row, say, scrolling, stack
from gui.widgets.choices import Choice
from gui.workspace import Workspace

_VISITS = {
    Visit.ALL: "Keep all visits",
    Visit.FIRST: "The first visit",
    Visit.LAST: "The last visit",
    Visit.NEAREST: "The visit nearest to…",
}


class CohortPage(Panel):
    pause_ms = 0

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._criteria, self.editor = stack(spacing=2), CriterionEditor()
        self.editor.stated.connect(self._add)
        self.visits, group = {visit: QRadioButton(title) for visit, title in _VISITS.items()}, QButtonGroup(self)
        for option in self.visits.values():
            group.addButton(option)
        group.buttonClicked.connect(self._choose_visit)
        self.anchor, self.target, self.within = Choice("Nearest to"), QLineEdit(), QLineEdit()
        self.within.setPlaceholderText("any distance")
        self.anchor.activated.connect(self._choose_visit)
        for field in (self.target, self.within):
            field.editingFinished.connect(self._choose_visit)
        self._nearest = holder(form({"To": self.anchor, "": named(self.target, "When"), "Within": self.within}))
        self._advice, self.problem = label(kind="muted"), label(kind="danger")
        self._visits = holder(
            stack(label("One row for each patient", "heading"), *self.visits.values(), self._nearest, self._advice)
        )
        side = scrolling(
            stack(
                label("Include a patient only if", "heading"),
                self._criteria,
                self.editor,
                self._visits,
                self.problem,
                STRETCH,
                margin=14,
                spacing=10,
            )
        )
        side.setFixedWidth(360)
        self.answer, self.flow = label(kind="title"), FlowView()
        note = label(
            "Table 1, the models and the paper use these patients. No row is deleted from your table.", "muted"
        )
        self.onward = button(
            "Go on to Table 1", partial(workspace.place_wanted.emit, "study/table_one"), kind="primary"
        )
        result = scrolling(
            stack(self.answer, note, self.flow, row(self.onward, STRETCH), STRETCH, margin=14, spacing=14)
        )
        self.setLayout(row(side, grow(result), spacing=0))

    def refresh(self) -> None:
        table = self.workspace.table
        self._show_settings(table, CohortSettings.of(table))
        self.run("Choosing the cohort", lambda _: cohort_of(table), self._show, self._refuse)

    def _show(self, cohort: Cohort) -> None:
        self._visits.setVisible(cohort.has_visits)
        self.answer.setText(cohort.summary)
        self.flow.show_chart(Flow(cohort).chart())

    def _refuse(self, problem: str) -> None:
        self.answer.setText(problem)
        self.flow.show_chart(FlowChart(()))

    def _show_settings(self, table: Table, settings: CohortSettings) -> None:
        clear(self._criteria)
        for criterion in settings.criteria:
            text = criterion.text(table)
            remove = named(button("Remove", partial(self._remove, criterion), kind="link"), f"Remove: {text}")
            self._criteria.addLayout(row(grow(label(text)), remove))
        self.editor.offer(table)
        time = table.find(table.design.time)
        self.visits[Visit.NEAREST].setEnabled(time is not None)
        self.visits[settings.visit].setChecked(True)
        self.anchor.clear()
        if time:
            self.anchor.addItem("A date" if time.is_date else f"A value of {time.name}", None)
            for column in _anchors(table, time):
                self.anchor.addItem(f"Each patient's {column.name}", column.id)
            self.anchor.setCurrentIndex(max(self.anchor.findData(settings.target_column), 0))
            self.target.setText(spell_limit(time, settings.target))
            self.target.setPlaceholderText("such as 2021-03-25" if time.is_date else "a number")
            self.within.setPlaceholderText("any number of days" if time.is_date else "any distance")
            self.within.setText("" if settings.within is None else f"{settings.within:g}")
        self._show_visit(settings.visit)
        say(self.problem, "")

    def _show_visit(self, visit: Visit) -> None:
        self._nearest.setVisible(visit == Visit.NEAREST)
        self.target.setVisible(self.anchor.currentData() is None)
        first = "The conditions, Table 1 and survival go by the first visit; other models use every visit."
        self._advice.setText(first if visit == Visit.ALL else "The conditions are judged at that visit.")

    def _add(self, criterion: Criterion) -> None:
        criteria = CohortSettings.of(self.workspace.table).criteria
        self._store("Add a condition to the cohort", criteria=tuple(dict.fromkeys((*criteria, criterion))))

    def _remove(self, criterion: Criterion) -> None:
        criteria = CohortSettings.of(self.workspace.table).criteria
        self._store("Remove a condition from the cohort", criteria=tuple(c for c in criteria if c != criterion))

    def _choose_visit(self) -> None:
        table = self.workspace.table
        visit = next(visit for visit, option in self.visits.items() if option.isChecked())
        target, column, within = None, None, None
        self._show_visit(visit)
        if visit == Visit.NEAREST and (time := table.find(table.design.time)):
            column = self.anchor.currentData()
            if column is None and not self.target.text().strip():
                self.target.setFocus()
                say(self.problem, "Say when, and press Enter.")
                return
            try:
                target = read_limit(time, self.target.text()) if column is None else None
                within = _distance(self.within.text())
            except LacunaError as error:
                say(self.problem, str(error))
                return
        say(self.problem, "")
        self._store("Choose the cohort's visit", visit=visit, target=target, target_column=column, within=within)

    def _store(self, title: str, **changes: Any) -> None:
        self.workspace.edit(title, lambda table: replace(CohortSettings.of(table), **changes).stored_in(table))


def _anchors(table: Table, time: Column) -> list[Column]:
    if time.is_date:
        return [column for column in table.columns if column.is_date and column is not time]
    return [column for column in map(table.column, table.design.fixed) if column.is_number]


def _distance(text: str) -> float | None:
    if text.strip() and not re.fullmatch(r"\d+([.,]\d{1,2})?", text.strip()):
        raise LacunaError(f"“{text}” is not a distance such as 30.")
    return float(text.replace(",", ".")) if text.strip() else None
