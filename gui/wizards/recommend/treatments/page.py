"""The question on the left, and its answer on the right."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QTabWidget

from engine.clinical.design import edits as design_edits
from engine.progress import Progress
from engine.report.blocks import Block
from engine.report.treatments import treatment_blocks
from engine.treatment.comparison import TreatmentComparison, compare
from engine.treatment.settings import likely_settings
from gui.about import editors
from gui.dialogs.job_pages import JobPages
from gui.panels.panel import Panel
from gui.printing.figures import pictures_of
from gui.printing.layout import lay_out
from gui.printing.paper import start_writing, write_docx, write_pdf
from gui.widgets import EmptyState, Pages, button, grow, holder, named, row, stack
from gui.wizards.recommend.treatments.overall import MethodView, OverallView
from gui.wizards.recommend.treatments.patient import AdviceView
from gui.wizards.recommend.treatments.question import QuestionForm
from gui.workspace import Workspace
from resources.samples import TREATMENTS

_NO_TABLE = (
    "Open a table of past patients with their findings, a treatment and an outcome. "
    "Lacuna shows which treatment did better, overall and for a patient like yours."
)
_UNCONFIRMED = "Only findings from before the treatment may be used, so first confirm which columns came afterwards."


class TreatmentPage(Panel):
    pause_ms = 150

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.result: TreatmentComparison | None = None
        self.question = QuestionForm(workspace)
        self.overall, self.patient, self.method = OverallView(), AdviceView(workspace), MethodView()
        self.tabs = named(QTabWidget(), "Views of the comparison")
        for view, title in ((self.overall, "Overall"), (self.patient, "For one patient"), (self.method, "Details")):
            self.tabs.addTab(view, title)
        self.answer = JobPages(self.jobs, self.tabs)
        self.save = button("Save for Word or as PDF…", self._save, "file-word-box")
        self.sample = button(
            "Try the synthetic sample", lambda: workspace.sample_wanted.emit(TREATMENTS), kind="primary"
        )
        self.confirm = button("Confirm the columns…", self._confirm, kind="primary")
        content = holder(row(stack(self.question, self.save), grow(self.answer), margin=12, spacing=16))
        self.pages = Pages(EmptyState("scale-balance", "", self.sample, self.confirm), content)
        self.setLayout(stack(self.pages))
        self._wait(_NO_TABLE)

    def outdate(self) -> None:
        super().outdate()
        self.result = None
        self.patient.stop()
        self.save.setEnabled(False)
        self.answer.say("")

    def forget(self) -> None:
        self.patient.stop()
        self.patient.start_over()
        self._wait(_NO_TABLE)

    def refresh(self) -> None:
        table = self.workspace.table
        if design_edits.are_outcomes_confirmed(table) or not design_edits.possible_outcomes(table):
            self._compare()
        else:
            self._wait(_UNCONFIRMED)
            self._confirm()

    def _wait(self, text: str) -> None:
        self.sample.setVisible(not self.workspace.document.is_open)
        self.confirm.setVisible(text == _UNCONFIRMED)
        self.pages.say(text)

    def _confirm(self) -> None:
        editors.with_outcomes_confirmed(self.workspace, self._compare)

    def _compare(self) -> None:
        table = self.workspace.table
        settings = likely_settings(table)
        self.pages.show_content()
        self.question.show_question(table, settings)
        self.answer.run("Comparing the treatments", partial(compare, table, settings), self._show)

    def _show(self, result: TreatmentComparison) -> None:
        self.result = result
        self.question.show_defaults(self.workspace.table, result.sample.settings)
        for view in (self.overall, self.patient, self.method):
            view.show_result(result)
        self.save.setEnabled(True)

    def _save(self) -> None:
        workspace, table, result = self.workspace, self.workspace.table, self.result
        name, kinds = f"{Path(workspace.document.title).stem} treatments.docx", "Word document (*.docx);;PDF (*.pdf)"
        if result is None or not (path := workspace.ask_file_to_save("Save the comparison", name, kinds)):
            return

        def write(blocks: list[Block]) -> None:
            pictures = pictures_of(blocks)

            def as_pdf(progress: Progress) -> None:
                write_pdf(lay_out(blocks, pictures), path, progress)

            work = as_pdf if path.suffix.lower() == ".pdf" else partial(write_docx, blocks, pictures, path)
            start_writing(workspace, path, work, workspace.tell)

        workspace.jobs.start(object(), f"Preparing {path.name}", partial(treatment_blocks, table, result), write)
