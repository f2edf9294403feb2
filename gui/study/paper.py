"""For the paper: all that the study has, as it will go to Word or PDF."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication, QCheckBox

from engine.clinical.disclosure import Choices
from engine.report.paper import Paper, paper
from engine.report.table_one import write_sheet
from engine.treatment.settings import likely_settings
from gui.about.editors import with_outcomes_confirmed
from gui.panels.panel import Panel
from gui.printing.paper import ask_to_save_pdf, start_writing, write_docx
from gui.report.columns import ReportColumnsDialog
from gui.report.view import DocumentView
from gui.widgets import STRETCH, button, grow, holder, label, row, say, stack
from gui.workspace import EXCEL_OR_CSV, Workspace


class PaperPage(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._choices = Choices()
        self._paper: Paper | None = None
        self.view, self.news, self.changes = DocumentView(self.jobs), label(kind="muted"), label(kind="warning")
        self.word_button = button("Save for Word…", self._save_word, "file-word-box", "primary")
        self.pdf_button = button("Save as PDF…", self._save_pdf, "file-pdf-box")
        self.sheet_button = button("Save Table 1 for Excel…", self._save_sheet, "file-excel-box")
        self.copy_button = button("Copy the methods text", self._copy, "content-copy")
        self.columns_button = button("Choose the columns…", self._choose_columns)
        self._buttons = self.word_button, self.pdf_button, self.sheet_button, self.copy_button, self.columns_button
        self.treatments = QCheckBox("Add the comparison of &treatments")
        self.treatments.setToolTip("As it is set up on the Treatments page")
        self.treatments.clicked.connect(self._tick_treatments)
        side = holder(
            stack(
                label("For the paper", "title"),
                label("The methods paragraph, Table 1 and each saved model, worked out from the table as it is now."),
                self.treatments,
                *self._buttons,
                label("Whatever could identify a patient is left out or pooled, unless you tick it.", "muted"),
                self.changes,
                self.news,
                STRETCH,
            )
        )
        side.setFixedWidth(250)
        self.setLayout(row(side, grow(self.view), margin=14, spacing=18))
        self.view.laid_out.connect(lambda: self._enable(True))
        self._enable(False)

    def outdate(self) -> None:
        super().outdate()
        self.view.stop()
        self.view.say("")
        self._enable(False)

    def forget(self) -> None:
        self._choices, self._paper = Choices(), None

    def refresh(self) -> None:
        self.news.clear()
        say(self.changes, "")
        question = likely_settings(self.workspace.table)
        self.treatments.setVisible(question.in_paper or bool(question.treatment is not None and question.outcome_ids))
        self.treatments.setChecked(question.in_paper)
        self.view.run("Preparing the paper", partial(paper, self.workspace.table, self._choices), self._show)

    def _enable(self, enabled: bool) -> None:
        for control in self._buttons:
            control.setEnabled(enabled)

    def _show(self, made: Paper) -> None:
        self._paper = made
        say(self.changes, " ".join(made.remarks))
        self.view.show_blocks(made.blocks)

    def _tick_treatments(self, is_wanted: bool) -> None:
        def store() -> None:
            question = replace(likely_settings(self.workspace.table), in_paper=is_wanted)
            self.workspace.edit("Choose what the paper holds", question.stored_in)

        self.treatments.setChecked(not is_wanted)  # it follows the table, and the columns may not get confirmed
        with_outcomes_confirmed(self.workspace, store)

    def _choose_columns(self) -> None:
        if self._paper:
            dialog = ReportColumnsDialog(self.workspace, self._paper.description.disclosure, self, "paper")
            dialog.accepted.connect(lambda: self._use(dialog.choices))
            dialog.open()

    def _use(self, choices: Choices) -> None:
        self._choices = replace(choices, words=None)  # those are in the table now
        self.outdate()

    def _name(self, ending: str) -> str:
        return f"{Path(self.workspace.document.title).stem} {ending}"

    def _save_word(self) -> None:
        workspace, work = self.workspace, partial(write_docx, self.view.blocks, self.view.pictures)
        if path := workspace.ask_file_to_save("Save for Word", self._name("paper.docx"), "Word document (*.docx)"):
            start_writing(workspace, path, partial(work, path), workspace.tell)

    def _save_pdf(self) -> None:
        ask_to_save_pdf(self.workspace, self.view.pages, self._name("paper"), self.workspace.tell)

    def _save_sheet(self) -> None:
        workspace, described = self.workspace, self._paper and self._paper.description
        if described and (path := workspace.ask_file_to_save("Save Table 1", self._name("Table 1.xlsx"), EXCEL_OR_CSV)):
            work = partial(write_sheet, described.table_one, described.remarks, path)
            start_writing(workspace, path, work, workspace.tell)

    def _copy(self) -> None:
        if self._paper:
            QApplication.clipboard().setText(self._paper.methods.text)
            self.news.setText("Copied, with its references.")
