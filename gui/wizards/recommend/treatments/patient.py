"""The answer for one patient, who is typed in or taken from a row."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from engine.clinical.findings.bedside import in_unit_of
from engine.diagnosis.cases import CaseSummary
from engine.diagnosis.patients import Patient, answers_in_row, read_answers, span, spell_answer
from engine.progress import Progress
from engine.treatment import wording
from engine.treatment.advice import Advice, advise, case_summary, similar_patients, telling_findings
from engine.treatment.comparison import TreatmentComparison, compare
from engine.words import counted, listed
from gui.dialogs.job_pages import JobPages
from gui.widgets import STRETCH, button, grow, holder, label, row, say, scrolling, stack
from gui.widgets.findings_form import FieldSpec, FindingsForm, Remark
from gui.widgets.tables import ResultTable
from gui.wizards.recommend.treatments.pictures import ArmIntervals
from gui.workspace import Workspace
from gui.workspace.jobs import JobScope

_SHOWN_FINDINGS = 3


class AdviceView(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self.jobs = workspace, JobScope(workspace.jobs)
        self._whole: TreatmentComparison | None = None
        self._model: tuple[TreatmentComparison, CaseSummary] | None = None  # without the patient's own rows
        self._row_id: int | None = None
        self._answers: dict[int, str] = {}
        self._confirmed: set[int] = set()
        self.form = FindingsForm()
        self.form.setFixedWidth(310)
        self.form.show_all.click()
        self.form.answered.connect(self._answer)
        self.form.confirmed.connect(self._confirm)
        self.new = button("&New patient", self.start_over)
        self.from_row = button("Take the &selected row", self._take_row)
        self.who, self.headline, self.basis = label(kind="muted"), label(kind="heading"), label(kind="muted")
        self.picture, self.caution = ArmIntervals("The expected outcome under each treatment"), label(kind="warning")
        self.figures, self.similar = ResultTable("Expected outcomes", 8), ResultTable("Similar past patients", 16)
        self._similar = holder(stack(label("The most similar past patients", "heading"), self.similar))
        self._figures = holder(stack(self.picture, self.figures, self.basis, self.caution, self._similar))
        self.pages = JobPages(self.jobs, scrolling(stack(self.who, self.headline, self._figures, STRETCH)))
        entry = stack(row(self.new, self.from_row), self.form)
        self.setLayout(stack(holder(row(entry, grow(self.pages), margin=12, spacing=14), "page")))

    def show_result(self, result: TreatmentComparison) -> None:
        self._whole = result
        self._learn()

    def stop(self) -> None:
        """The table has changed; the answers stay for the next result."""
        self.jobs.cancel_all()
        self._whole = self._model = None

    def start_over(self) -> None:
        self._row_id, self._answers, self._confirmed = None, {}, set()
        self.form.start_over()
        self._learn()

    def _take_row(self) -> None:
        table, (place, _) = self._workspace.table, self._workspace.current_cell()
        if place is None:
            self._workspace.complain("Click a patient's row in the table first.")
            return
        self.form.start_over()
        self._row_id, self._confirmed = int(table.row_ids[place]), set()
        self._answers = {key: text for key, text in answers_in_row(table, place).items() if text}
        if table.diagnosis and table.diagnosis.state(place).is_known:
            self._answers[table.diagnosis.id] = table.diagnosis.text(place).strip()
        self._learn()

    def _learn(self) -> None:
        """A past patient's own outcome must not inform their advice."""
        if (whole := self._whole) is None:
            return
        table, self._model = self._workspace.table, None
        place = -1 if self._row_id is None else int(table.rows_of(np.array([self._row_id]))[0])
        self.jobs.cancel_all()
        say(self.who, "" if place < 0 else f"From the table: “{table.patient(place)}”. Their own outcome is not used.")
        if place < 0 or table.patients()[place] not in table.patients()[whole.sample.source_rows]:
            self._use(whole)
        else:
            work = partial(compare, table, whole.sample.settings, without_row=place)
            self.pages.run("Comparing the treatments without this patient", work, self._use)

    def _use(self, result: TreatmentComparison) -> None:
        cases = case_summary(result)
        self._model = result, cases
        specs = [
            FieldSpec(
                cases.findings[place],
                span(cases, place) if cases.findings[place].is_number else "",
                listed([cases.findings[source].name for source in cases.computed.get(place, ())]),
            )
            for place in telling_findings(result)
        ]
        self.form.set_findings(specs)
        self._advise()

    def _answer(self, column_id: int, text: str) -> None:
        self._answers = {key: each for key, each in (self._answers | {column_id: text}).items() if each}
        self._confirmed.discard(column_id)
        self._advise()

    def _confirm(self, column_id: int) -> None:
        self._confirmed.add(column_id)
        self._advise()

    def _advise(self) -> None:
        if self._model is None:
            return
        (result, cases), answers, confirmed = self._model, self._answers, set(self._confirmed)
        read = {c.id: in_unit_of(c, answers[c.id]) for c in cases.findings if c.id in answers}
        patient = read_answers(cases, {key: text for key, (text, _) in read.items()}, confirmed)
        computed = {
            cases.findings[at].id: spell_answer(cases.findings[at], patient.values[at]) for at in cases.computed
        }
        self.form.show_answers({key: text for key, text in (answers | computed).items() if text})
        remarks = {key: [Remark(remark)] for key, (_, remark) in read.items() if remark}
        for place, query in patient.queries.items():
            remarks.setdefault(cases.findings[place].id, []).append(Remark(query.text, True, query.can_confirm))
        self.form.show_remarks(remarks)

        def work(progress: Progress) -> tuple[Advice, np.ndarray]:
            return advise(result, patient.values[None], progress), similar_patients(result, patient.values)

        self.jobs.run("", work, lambda found: self._show(result, patient, *found), self.pages.say, "advice")

    def _show(self, result: TreatmentComparison, patient: Patient, advice: Advice, similar: np.ndarray) -> None:
        self.pages.show_content()
        known = [place for place in telling_findings(result) if not np.isnan(patient.values[place])]
        is_waiting = bool(patient.queries or (result.sample.findings and not known))
        self._figures.setVisible(not is_waiting)
        self._similar.setVisible(bool(known))
        if is_waiting:
            asking = "Enter this patient's findings from before the treatment. Those that matter most stand first."
            self.headline.setText("Settle the queried finding first." if patient.queries else asking)
            return
        self.headline.setText(wording.patient_sentence(result, advice))
        self.picture.show_means(result.sample, advice.expected[0])
        self.figures.set_rows(wording.patient_rows(result, advice))
        unknown = len(patient.values) - len(known)
        averaged = f" Averaged over {counted(unknown, 'unknown finding')}." if unknown else ""
        self.basis.setText(wording.heterogeneity_sentence(result) + averaged)
        say(self.caution, "" if result.sample.settings.randomised else wording.UNRECORDED)
        self.similar.set_rows(wording.similar_rows(result, similar, known[:_SHOWN_FINDINGS]))
