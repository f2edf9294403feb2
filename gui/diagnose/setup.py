"""The page of choices: the diagnosis column, the findings to use, their sources and ranges, and the shares."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractItemModel, QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFrame,
    QHeaderView,
    QPushButton,
    QStyledItemDelegate,
    QTableView,
    QWidget,
)

from engine.clinical.design.outcomes import signs
from engine.clinical.findings.bedside import SOURCES, source_of, title_of
from engine.diagnosis.aid.stored import has_aid
from engine.diagnosis.cases import PastCases, giveaway_note
from engine.diagnosis.entropy_rule import parse_edges, spell_edges
from engine.diagnosis.settings import DiagnosisSettings, change_diagnosis_settings
from engine.errors import LacunaError
from engine.history import TableChange
from engine.table import Column, Role, Table
from engine.table.edits import change_spec, state_roles
from gui.diagnose.consultation import Consultation
from gui.diagnose.parts import Choice, card
from gui.diagnose.shares import Shares
from gui.widgets import STRETCH, button, grow, holder, label, named, row, say, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.messages import show_problem
from gui.widgets.tables import ROOT, Index, make_plain

USE, SOURCE, RANGES = range(3)
_HEADER = ("Finding", "Obtained", "Entropy rule: ranges end at")
_SOURCES = ("", *SOURCES)


class Findings(QAbstractTableModel):
    def __init__(self, consultation: Consultation, parent: QWidget) -> None:
        super().__init__(parent)
        self._consultation, self._workspace, self._page = consultation, consultation.workspace, parent
        self._columns: list[Column] = []
        self._edges: dict[int, tuple[Column, np.ndarray]] = {}
        self._workspace.document.changed.connect(self._follow)
        consultation.cases_changed.connect(self._refresh)
        self._refresh()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(_HEADER)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return (
            _HEADER[section]
            if role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if index.column() == USE:
            return flags | Qt.ItemFlag.ItemIsUserCheckable
        editable = index.column() == SOURCE or self._columns[index.row()].id in self._edges
        return flags | Qt.ItemFlag.ItemIsEditable if editable else flags

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        column = self._columns[index.row()]
        if role == Qt.ItemDataRole.CheckStateRole and index.column() == USE:
            return Qt.CheckState.Unchecked if column.id in self._settings.left_out else Qt.CheckState.Checked
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.EditRole):
            return None
        source = column.spec.source or (
            f"{source_of(column)}, by its name" if role == Qt.ItemDataRole.DisplayRole else ""
        )
        return (title_of(column), source, self._ranges(column))[index.column()]

    def _ranges(self, column: Column) -> str:
        if column.id in self._edges:
            return spell_edges(*self._edges[column.id])
        return "" if column.is_number else "each level"

    def setData(self, index: Index, value: Any, role: int = Qt.ItemDataRole.EditRole) -> bool:
        column = self._columns[index.row()]
        if index.column() == USE:
            return self.use([column.id], Qt.CheckState(value) == Qt.CheckState.Checked)
        if index.column() == SOURCE:
            return self.obtain([column.id], value)
        if value == self._ranges(column):
            return False
        ranges = {key: edges for key, edges in self._settings.ranges.items() if key != str(column.id)}
        try:
            ranges |= {str(column.id): parse_edges(column, value)} if value.strip() else {}
        except LacunaError as error:
            show_problem(self._page, str(error))
            return False
        return self._workspace.edit(
            "Set ranges of equal values", lambda table: change_diagnosis_settings(table, ranges=ranges)
        )

    def use(self, column_ids: list[int], used: bool) -> bool:
        before = set(self._settings.left_out)
        left_out = sorted(before - set(column_ids) if used else before | set(column_ids))
        return self._workspace.edit(
            "Choose findings for diagnosis", lambda table: change_diagnosis_settings(table, left_out=left_out)
        )

    def obtain(self, column_ids: list[int], source: str) -> bool:
        def tag(table: Table) -> Table:
            for column_id in column_ids:
                table = change_spec(table, column_id, source=source)
            return table

        return self._workspace.edit("Set how findings are obtained", tag)

    def ids_at(self, indexes: list[QModelIndex]) -> list[int]:
        return [self._columns[index.row()].id for index in indexes]

    @property
    def _settings(self) -> DiagnosisSettings:
        return DiagnosisSettings.of(self._workspace.table)

    def _follow(self, change: TableChange) -> None:
        if not change.only_work_ups:
            self._refresh()

    def _refresh(self) -> None:
        columns, cases = signs(self._workspace.table), self._consultation.cases
        pairs = zip(cases.findings, self._consultation.edges, strict=True) if isinstance(cases, PastCases) else ()
        self._edges = {column.id: (column, edges) for column, edges in pairs if column.is_number}
        if columns and [column.id for column in columns] == [column.id for column in self._columns]:
            self._columns = columns  # no reset, which would close the cell being edited
            self.dataChanged.emit(self.index(0, 0), self.index(len(columns) - 1, len(_HEADER) - 1))
        else:
            self.beginResetModel()
            self._columns = columns
            self.endResetModel()


class _SourceEditor(QStyledItemDelegate):
    def createEditor(self, parent: QWidget, option: Any, index: Index) -> QWidget:
        editor = named(QComboBox(parent), "How the finding is obtained")
        editor.addItems([source or "by its name" for source in _SOURCES])
        editor.activated.connect(lambda: self.commitData.emit(editor))
        return editor

    def setEditorData(self, editor: QWidget, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        editor.setCurrentText(index.data())

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: Index) -> None:
        assert isinstance(editor, QComboBox)
        model.setData(index, _SOURCES[editor.currentIndex()])


class SetupPage(QWidget):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__()
        self._consultation, self._workspace = consultation, consultation.workspace
        self.diagnosis = Choice("Diagnosis column")
        self.diagnosis.setPlaceholderText("Choose a column")
        self.diagnosis.activated.connect(self._choose_diagnosis)
        self.problem, self.giveaway = label("", "note"), label("", "note")
        self.onward = QPushButton("Go on to the patient", autoDefault=False)
        self.keep = button("Known beforehand", self._keep_giveaways)
        self.findings = Findings(consultation, self)
        self.view = self._findings_view()
        self.shares = Shares(consultation, self.onward)
        self.gentle = QCheckBox("Ask non-invasive &questions first")
        self.gentle.clicked.connect(self._set_gentle)
        warning = row(grow(self.giveaway), self.keep)
        hint = label(
            "Untick what is known only after the diagnosis. Correct how findings are obtained, where their names "
            "misled.",
            "muted",
        )
        ranges = label(
            "The last column serves the entropy rule alone, and changes no probability: “36; 38” means up to 36, up "
            "to 38, and above. Empty the cell to go back to the quartiles.",
            "muted",
        )
        self.details = FoldedDetails("ranges of the published rule", ranges)
        self.view.setColumnHidden(RANGES, True)
        self.details.toggle.clicked.connect(lambda: self.view.setColumnHidden(RANGES, self.details.body.isHidden()))
        column = card("Column that holds the diagnosis", self.diagnosis, self.problem, self.onward)
        findings = card("Findings to use", hint, warning, self.view, self._for_selected(), self.details)
        left = stack(column, grow(self.shares), self.gentle, spacing=10)
        layout = row(grow(left, 2), grow(findings, 3), margin=10, spacing=10)
        self.setLayout(layout)
        if has_aid(self._workspace.table):  # its maker chose these
            column.hide()
            findings.hide()
            layout.addStretch(3)
        self._workspace.document.changed.connect(self._list_columns)
        consultation.changed.connect(self._show_warnings)
        self._list_columns()

    def _findings_view(self) -> QTableView:
        view = QTableView()
        view.setAlternatingRowColors(True)
        make_plain(view, "Findings to use; Space ticks, F2 edits")
        view.setFrameShape(QFrame.Shape.NoFrame)
        view.setModel(self.findings)
        view.setItemDelegateForColumn(SOURCE, _SourceEditor(view))
        view.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        view.clicked.connect(lambda index: index.flags() & Qt.ItemFlag.ItemIsEditable and view.edit(index))
        view.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        view.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        return view

    def _for_selected(self) -> QWidget:
        """Twenty findings of one biopsy are marked in one go."""
        selection = self.view.selectionModel()

        def apply(change: Callable[[list[int], Any], bool], value: object) -> None:
            change(self.findings.ids_at(selection.selectedRows()), value)

        changes: dict[str, tuple[Callable[[list[int], Any], bool], object]] = {
            "Use": (self.findings.use, True),
            "Leave out": (self.findings.use, False),
            **{source.capitalize(): (self.findings.obtain, source) for source in _SOURCES[1:]},
        }
        self.for_selected = {title: button(title, partial(apply, *change)) for title, change in changes.items()}
        bar = holder(row(label("Selected findings:", wrap=False), *self.for_selected.values(), STRETCH))
        bar.setEnabled(False)
        selection.selectionChanged.connect(lambda: bar.setEnabled(selection.hasSelection()))
        return bar

    def _set_gentle(self, is_on: bool) -> None:
        self._workspace.edit("Order the questions", lambda t: change_diagnosis_settings(t, non_invasive_first=is_on))

    def _list_columns(self, change: TableChange | None = None) -> None:
        if change and change.only_work_ups:
            return
        table = self._workspace.table
        self.gentle.setChecked(DiagnosisSettings.of(table).non_invasive_first)
        self.onward.setEnabled(table.diagnosis is not None)
        self.diagnosis.clear()
        for column in table.columns:
            if column.spec.role not in (Role.IDENTIFIER, Role.DATE):
                self.diagnosis.addItem(column.name, column.id)
        self.diagnosis.setCurrentIndex(-1 if table.diagnosis is None else self.diagnosis.findData(table.diagnosis.id))

    def _choose_diagnosis(self) -> None:
        column_id = self.diagnosis.currentData()
        self._workspace.edit("Choose the diagnosis", lambda table: change_spec(table, column_id, role=Role.DIAGNOSIS))

    def _show_warnings(self) -> None:
        cases, problem = self._consultation.cases, self._consultation.problem
        say(self.problem, problem)
        say(self.giveaway, giveaway_note(cases.giveaways) if isinstance(cases, PastCases) and not problem else "")
        self.keep.setVisible(bool(self.giveaway.text()))

    def _keep_giveaways(self) -> None:
        cases = self._consultation.cases
        assert isinstance(cases, PastCases)
        ids = [column.id for column in cases.giveaways]
        self._workspace.edit("Confirm as it is", lambda table: state_roles(table, ids, Role.FINDING))
