"""The competence panel: for the current cell, what is suggested, how surely and why."""

from importlib import import_module

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QFrame, QWidget

from engine.files.aid_signature import has_aid
from engine.filling.eligibility import FEWEST_KNOWN, why_not
from engine.filling.evidence import Evidence, gather
from engine.filling.settings import FillSettings
from engine.filling.suggestions import Explanation, FillModel
from engine.progress import Progress
from engine.table import Column, Role, State
from engine.words import counted
from gui.panels.competence.decisions import Decisions
from gui.panels.competence.headline import Case, Headline, describe
from gui.panels.competence.method import MethodBar
from gui.panels.competence.overview import Overview
from gui.panels.competence.reasons import Reasons
from gui.panels.competence.summary import GRADES, GapSummary
from gui.panels.panel import Panel
from gui.theme import colours, set_icon
from gui.widgets import STRETCH, button, delay, label, picture, row, scrolling, stack
from gui.widgets.canvas import Spot
from gui.workspace import Workspace

CAUTION = "An estimate cannot exclude an abnormal result. If it matters, measure it."
_OUTDATED_AFTER_MS = 120  # the former cell's reasons stay that long, so that the arrow keys cause no flicker
_START = (
    "Type into the cells as in Excel, a row for each patient, or paste with Ctrl+V. "
    f"A column's gaps get suggestions once it has {FEWEST_KNOWN} values."
)
_AID = "The aid holds none of its maker's patients. Yours come here as you confirm their diagnoses under Diagnose."


class CompetencePanel(Panel):
    pause_ms = 0

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.place, self.title, self.detail = label(kind="muted"), label(kind="title"), label()
        for text in (self.place, self.title, self.detail):
            text.setMinimumWidth(1)  # or a long unbroken name would widen the pane
        self.grade_icon, self.grade = picture("circle-slice-8", 18, "filled"), label("", "heading", False)
        self.grade_meaning = label("", "muted", False)
        self.caution = label(CAUTION, "note")
        self.back = button("Back", self._go_back, "arrow-left", "link")
        self.all_columns = button("Details", self._show_all_columns, kind="link")
        self.all_columns.setToolTip("Which findings predict which, and the choice of method")
        self.reasons, self.overview, self.summary = Reasons(), Overview(), GapSummary(workspace)
        self.decisions, self.method = Decisions(workspace), MethodBar(workspace)

        places, titles = (
            row(self.place, self.back, self.all_columns, spacing=2),
            row(
                self.title,
                stack(
                    row(STRETCH, self.grade_icon, self.grade, spacing=4), row(STRETCH, self.grade_meaning), spacing=0
                ),
            ),
        )
        places.setStretch(0, 1)
        titles.setStretch(0, 1)
        head = stack(places, titles, self.detail, spacing=2)
        body, foot = (
            stack(self.reasons, self.overview, self.summary, STRETCH),
            stack(self.caution, self.decisions, self.method, spacing=6),
        )
        for layout, top, bottom in ((head, 6, 2), (body, 2, 8), (foot, 8, 8)):
            layout.setContentsMargins(14, top, 14, bottom)
        self._page, self._rule = scrolling(body), QFrame()
        self._page.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._rule.setFixedHeight(1)
        self.setLayout(stack(head, self._page, self._rule, foot, spacing=0))

        self._patience = delay(self, _OUTDATED_AFTER_MS, self._hide_body)
        self.reasons.chosen.connect(self._go_to)
        self.overview.chosen.connect(self._go_to)
        self.summary.chosen.connect(self._go_to_first_gap)
        workspace.selection.current_changed.connect(self._follow_selection)
        workspace.suggester.changed.connect(self.outdate)
        self.forget()
        self.redraw()

    def forget(self) -> None:
        self._links: tuple[FillModel, list[int], np.ndarray] | None = None
        self._origin: tuple[int, int] | None = None  # the cell whose reasons led to the current one
        self._wants_all_columns = False
        self._hide_body()

    def redraw(self) -> None:
        self._rule.setStyleSheet(f"background: {colours().border}")
        self.outdate()

    def hideEvent(self, event: QHideEvent) -> None:
        self.workspace.selection.set_outline()
        self.outdate()

    def refresh(self) -> None:
        row, column = self.workspace.current_cell()
        self._patience.start()
        self.back.setVisible(self._origin is not None or self._wants_all_columns)
        # Of a recorded identifier or diagnosis there is nothing to explain, and a table opens on just such a cell.
        is_aside = (
            column and row is not None and column.spec.role != Role.FINDING and column.state(row) == State.OBSERVED
        )
        if self._wants_all_columns or is_aside:
            column = None
        self.all_columns.setVisible(not self._wants_all_columns and len(self.workspace.table) > 0)
        if row is None or column is None:
            self._show_overview(column)
        else:
            self._show_cell(row, column)

    def _show_cell(self, row: int, column: Column) -> None:
        table, suggester = self.workspace.table, self.workspace.suggester
        headline, model = describe(table, row, column, suggester), suggester.model
        self._show_head(f"{column.name} · {table.patient(row)}", headline.title, headline.detail, headline)
        self.decisions.offer(headline.case)
        self.method.setVisible(bool(FillSettings.of(table).fill_method.settings))  # otherwise the reasons need its room
        marks = [headline.value, headline.low, headline.high]
        if headline.case in (Case.OPEN, Case.WAITING):
            model = None

        def work(_: Progress) -> Evidence:
            evidence = gather(table, model, row, column, marks)
            if evidence.course:
                import_module("gui.plots.course")  # here, so that the window does not wait for pyqtgraph
            return evidence

        self.run("", work, lambda evidence: self._show_reasons(evidence, headline))

    def _show_head(self, place: str, title: str, detail: str, headline: Headline | None = None) -> None:
        self.place.setText(place)
        self.title.setText(title if len(title) <= 80 else title[:79] + "…")
        self.detail.setText(detail)
        is_estimate, grade = bool(headline and headline.is_estimate), headline.grade if headline else None
        self.title.setStyleSheet(f"color: {colours().filled}" if is_estimate else "")
        self.caution.setVisible(is_estimate)
        self.grade.setVisible(grade is not None)
        self.grade_icon.setVisible(grade is not None)
        self.grade_meaning.setVisible(grade is not None)
        if grade is not None:
            set_icon(self.grade_icon, GRADES[grade][0], "filled")
            self.grade.setText(grade.word.title())
            self.grade_meaning.setText(GRADES[grade][1])

    def _show_reasons(self, evidence: Evidence, headline: Headline) -> None:
        self._patience.stop()
        self._leave(self.overview)
        self._leave(self.summary)
        self.reasons.show_evidence(evidence, headline)
        self.reasons.show()
        self.method.show_settings(evidence.explanation)
        if headline.case == Case.RECORDED or not (evidence.rows or evidence.columns):
            self.workspace.selection.set_outline()
        else:
            rows = [evidence.row, *(row for row, _ in evidence.rows)]
            column_ids = [evidence.column.id, *(column.id for column, _ in evidence.columns)]
            self.workspace.selection.set_outline(evidence.table.row_ids[rows], column_ids)

    def _show_overview(self, column: Column | None) -> None:
        table, suggester = self.workspace.table, self.workspace.suggester
        gaps = column.gap_count if column else sum(finding.gap_count for finding in table.findings)
        detail = (
            "Click a gap in the table to see its suggestion, how sure it is, and why."
            if gaps
            else "Click any cell to see which findings and patients bear on it."
        )
        if suggester.model is None:
            detail = suggester.problem or "Working out the suggestions…"
        title = counted(gaps, "gap") if gaps else "No gaps in this column" if column else "No gaps"
        if is_empty := all(each.gap_count == len(table) for each in table.columns):
            column, title, detail = None, "An empty table", _AID if has_aid(table) else _START
        self._show_head(column.name if column else "The whole table", title, (column and why_not(column)) or detail)
        self.decisions.offer(None)
        self.method.setVisible(self._wants_all_columns or bool(FillSettings.of(table).fill_method.settings))
        self.method.show_settings(Explanation())
        self.workspace.selection.set_outline()
        if column is None and not self._wants_all_columns:
            self._patience.stop()
            self._leave(self.reasons)
            self._leave(self.overview)
            self.summary.refresh()
            self.summary.setVisible(not is_empty)
            return
        if (model := suggester.model) is None:
            return
        if self._links and self._links[0] is model:
            self._show_links(self._links, column)
        else:
            self.run("", model.competence, lambda links: self._show_links((model, *links), column))

    def _show_links(self, links: tuple[FillModel, list[int], np.ndarray], chosen: Column | None) -> None:
        self._links = _, column_ids, matrix = links
        columns = {column.id: column for column in self.workspace.table.columns}
        kept = [k for k, column_id in enumerate(column_ids) if column_id in columns]
        self._patience.stop()
        self._leave(self.reasons)
        self._leave(self.summary)
        linked = [columns[column_ids[k]] for k in kept]
        self.overview.show_links(linked, matrix[np.ix_(kept, kept)], chosen)
        self.overview.setVisible(chosen is None or chosen in linked)  # the map of all belongs to Details

    def _leave(self, view: QWidget) -> None:
        if not view.isHidden():
            view.hide()
            self._page.verticalScrollBar().setValue(0)

    def _hide_body(self) -> None:
        self.reasons.hide()
        self.overview.hide()
        self.summary.hide()
        self.method.show_settings(Explanation())
        self.workspace.selection.set_outline()

    def _follow_selection(self) -> None:
        self._origin, self._wants_all_columns = None, False
        self.outdate()

    def _show_all_columns(self) -> None:
        self._wants_all_columns = True
        self.outdate()

    def _go_to(self, spot: Spot) -> None:
        selection = self.workspace.selection
        origin = self._origin or (selection.row_id, selection.column_id)
        assert spot.column_id is not None
        selection.select([] if spot.row_id is None else [spot.row_id], [spot.column_id])
        self._follow_selection()
        if spot.row_id is not None and origin[0] is not None and origin[1] is not None:
            self._origin = None if origin == (spot.row_id, spot.column_id) else (origin[0], origin[1])

    def _go_to_first_gap(self, spot: Spot) -> None:
        table = self.workspace.table
        if column := table.find(spot.column_id):
            self.workspace.selection.select(table.row_ids[column.gaps][:1], [column.id])

    def _go_back(self) -> None:
        if self._wants_all_columns:
            self._wants_all_columns = False
            self.outdate()
        elif self._origin:
            self.workspace.selection.select([self._origin[0]], [self._origin[1]])
