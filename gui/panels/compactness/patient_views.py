"""The views of patients: the map, and the diagnoses worth a second look."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy

from engine.compactness import wording
from engine.compactness.structure import Structure, describe
from engine.progress import Progress
from engine.words import percent
from gui.panels.compactness.map_plot import ZOOM, MapPlot
from gui.panels.compactness.view import CompactnessView, Details
from gui.plots.compactness.patient_map import MARKS
from gui.widgets import STRETCH, button, grow, label, row
from gui.widgets.tables import ResultTable

HINT = "Point at a patient to see who it is. Click or drag to select rows."
MOST_LISTED = 1000


class PatientView(CompactnessView):
    working = "Comparing the patients"
    result: Structure
    twin: "PatientView"  # the other view of the same result

    def run(self) -> None:
        if self.twin.result:
            self.take(self.twin.result)
        else:
            self.panel.run(self.working, self.work(), self._share, self._refuse, PatientView.__name__)

    def _share(self, result: Structure) -> None:
        for view in (self, self.twin):
            view.ranking = self.ranking
            view.prepare()
            view.take(result)

    def _refuse(self, problem: str) -> None:
        for view in (self, self.twin):
            view.say(problem, retry=True)

    def work(self) -> Callable[[Progress], Structure]:
        return partial(describe, self.ranking.cases)

    def select_cases(self, cases: np.ndarray) -> None:
        if len(cases):
            self.workspace.selection.select(self.workspace.table.row_ids[self.result.cases.rows[cases]])

    def patient(self, case: int) -> str:
        return self.workspace.table.patient(int(self.result.cases.rows[case]))

    def diagnosis(self, case: int) -> str:
        return self.result.cases.classes[self.result.cases.labels[case]]


class PatientMapView(PatientView):
    title = "Map"
    plot: MapPlot

    def build(self) -> None:
        self.plot = MapPlot(self.workspace)
        self.plot.pointed.connect(self._name)
        self.plot.chosen.connect(self.select_cases)
        self.pointed_at, marking = label(HINT, "muted", wrap=False), QPushButton("Mark")
        self.pointed_at.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        marking.setMenu(QMenu(marking))
        self.marks = [marking.menu().addAction(text) for text in MARKS.values()]
        for mark in self.marks:
            mark.setCheckable(True)
            mark.triggered.connect(lambda: self.draw())
        zooms = (
            ("Zoom in", "magnify-plus-outline", partial(self.plot.zoom, ZOOM)),
            ("Zoom out", "magnify-minus-outline", partial(self.plot.zoom, 1 / ZOOM)),
            ("Show all patients", "fit-to-screen-outline", self.plot.show_all),
        )
        self.zooms = [button("", zoom, icon, "link") for _, icon, zoom in zooms]
        for control, (name, *_) in zip(self.zooms, zooms, strict=True):
            control.setAccessibleName(name)
            control.setToolTip(name)
        self.lay_out(grow(self.plot), self.pointed_at, control=grow(row(marking, *self.zooms, STRETCH, spacing=2)))
        self.workspace.selection.changed.connect(self._ring_selected)

    def draw(self) -> None:
        self.head(wording.of_map(self.result), notes=self.result.notes)
        self.plot.draw(self.result, [mark for mark, box in zip(MARKS, self.marks, strict=True) if box.isChecked()])
        self._ring_selected()

    def details(self) -> Details:
        placed, compact = self.result.placed, self.result.groups.class_compactness
        rows = [[name, percent(placed.found[c]), f"{compact[c]:.2f}"] for c, name in enumerate(placed.classes)]
        text = (
            f"{wording.MAP_METHOD}\n\n{wording.of_structure(self.result)} A group is patients of one diagnosis linked "
            "by likeness. The standard cases (reference patients) alone suffice to place all the others. A noise case "
            "sits among patients with another diagnosis. These use the published distance, not the map."
        )
        return text, [["Diagnosis", "Drawn most to its own corner", "Compactness"], *rows]

    def showEvent(self, event: object) -> None:
        self._ring_selected()

    def _ring_selected(self) -> None:
        # The grid tells of its selection in a new table before the panel hears of that table.
        if self.result is None or self.table is not self.workspace.table or not self.isVisible():
            return
        selected = np.zeros(len(self.workspace.table), bool)
        for rows in self.workspace.selection.cells().values():
            selected[rows] = True
        # A whole column is a choice of a finding, not of its patients.
        self.plot.ring(selected[self.result.cases.rows] & ~selected.all())

    def _name(self, case: int) -> None:
        if case < 0 or self.result is None:
            self.pointed_at.setText(HINT)
        else:
            self.pointed_at.setText(f"{self.patient(case)}: {wording.of_case(self.result, case)}")


class SecondLookView(PatientView):
    title = "Diagnoses worth a second look"

    def build(self) -> None:
        self.list = ResultTable("Diagnoses worth a second look")
        self.list.setSelectionMode(ResultTable.SelectionMode.ExtendedSelection)
        self.list.selectionModel().selectionChanged.connect(self._pick)
        self.lay_out(grow(self.list))

    def draw(self) -> None:
        structure, doubtful = self.result, self.result.second_look
        if not len(doubtful):
            self.say(" ".join([wording.of_second_look(structure), *structure.notes]))
            return
        cut_short = [f"The first {MOST_LISTED:,} are listed."] * (len(doubtful) > MOST_LISTED)
        advice = "The most striking come first. Most will be right, since diagnoses overlap."
        self.head(wording.of_second_look(structure), advice, [*structure.notes, *cut_short])
        rows = [["Patient", "Recorded", "Looks like", "Most like patient"]]
        for case in doubtful[:MOST_LISTED]:
            rival, twin = structure.groups.rival[case], " (identical)" * bool(structure.contradictory[case])
            rows.append([self.patient(case), self.diagnosis(case), self.diagnosis(rival), self.patient(rival) + twin])
        self.list.set_rows(rows)

    def details(self) -> Details:
        found = self.result
        rows = [
            [self.patient(c), f"{found.fris[c]:z.3f}", f"{found.phi[c]:.2f}"] for c in found.second_look[:MOST_LISTED]
        ]
        text = (
            "FRiS runs from −1, far closer to a patient with another diagnosis, to +1, far closer to one with the "
            "same. φ is how compact the diagnosis is around the patient, from 0 to 1."
        )
        return text, [["Patient", "FRiS", "φ"], *rows]

    def _pick(self) -> None:
        spans = self.list.selectionModel().selection()
        places = [place for span in spans for place in range(span.top(), span.bottom() + 1)]  # type: ignore[attr-defined]
        self.select_cases(self.result.second_look[places])
