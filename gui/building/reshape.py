"""Visits to one row a patient, and back."""

from functools import partial

from PySide6.QtWidgets import QCheckBox

from engine.building.long import to_visits
from engine.building.visit_names import Measured, find_repeated
from engine.building.wide import names_visits, to_patients
from engine.errors import LacunaError
from gui.building.fields import TypedTable
from gui.building.preview import BuildDialog, Step
from gui.widgets import STRETCH, explained, form, grow, label
from gui.widgets.choices import KeyedChoice
from gui.workspace import Workspace

_NAMING = {False: "Counting visits: Hb_1, Hb_2, …", True: "The visit's own name or number"}


class WideDialog(BuildDialog):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "One row for each patient", "&Make one row for each patient")
        table = workspace.table
        self.patient, self.time = KeyedChoice("Patient", self.refresh), KeyedChoice("Visit", self._choose_naming)
        self.patient.offer_columns(table.columns, table.design.patient, "(choose)")
        self.time.offer_columns(table.columns, table.design.time, "(the order of the rows)")
        self.naming = KeyedChoice("Name columns by", self.refresh, _NAMING)
        self.absent = QCheckBox("A visit that did not take place is &not applicable")
        self.absent.clicked.connect(self.refresh)
        fields = form({"&Patient": self.patient, "&Visit or date": self.time, "Name columns &by": self.naming})
        self.lay_out(fields, explained(self.absent, "Otherwise its cells are gaps, which can be filled."), STRETCH)
        self._choose_naming()

    def _choose_naming(self) -> None:
        table = self._workspace.table
        time = table.find(self.time.key)
        self.naming.setEnabled(time is not None)
        self.naming.choose(time is not None and names_visits(table, time))
        self.refresh()

    def step(self) -> Step:
        if self.patient.key is None:
            raise LacunaError("Choose the column that names the patient.")
        chosen = {"patient_id": self.patient.key, "time_id": self.time.key}
        return partial(to_patients, **chosen, by_value=self.naming.key, marks_absent=self.absent.isChecked())


class LongDialog(BuildDialog):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "One row for each visit", "&Make one row for each visit")
        table = workspace.table
        found = find_repeated(table)
        columns = sorted((c for c in table.columns if c.id != table.design.patient), key=lambda c: c.id not in found)
        self._ids = [column.id for column in columns]
        self.columns = TypedTable(["Column", "Measurement", "Visit"], 1)
        self.columns.set_rows([[column.name, *found.get(column.id, ("", ""))] for column in columns])
        self.columns.edited.connect(self.refresh_soon)
        self.keeps_empty = QCheckBox("&Keep visits at which nothing was recorded")
        self.keeps_empty.clicked.connect(self.refresh)
        advice = "Columns with one measurement become one column. Clear the visit of a column that is not repeated."
        self.lay_out(label(advice, "muted"), grow(self.columns), self.keeps_empty)

    def step(self) -> Step:
        typed = zip(self._ids, self.columns.texts(1), self.columns.texts(2), strict=True)
        repeated = {key: Measured(name, visit) for key, name, visit in typed if visit.strip()}
        return partial(to_visits, repeated=repeated, keeps_empty=self.keeps_empty.isChecked())
