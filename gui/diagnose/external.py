"""The page that checks the model on another table, and can recalibrate it to that table."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QImage

from engine.diagnosis import evaluation_wording as words
from engine.diagnosis.aid import Aid
from engine.diagnosis.external import ExternalValidation, validate_on
from engine.diagnosis.model import Model
from engine.diagnosis.other_table import Matching, read_other_table
from engine.diagnosis.recalibration import KeptRecalibration
from engine.errors import LacunaError
from engine.files.reading import OPEN_FILTER
from engine.progress import Progress
from engine.report.blocks import Block, Picture
from engine.report.validation import external_report
from engine.table import Table
from gui.diagnose.consultation import Consultation
from gui.diagnose.evaluation import EvaluationView
from gui.diagnose.matching import MatchingForm
from gui.diagnose.parts import card
from gui.diagnose.result_page import ResultPage
from gui.printing.layout import lay_out
from gui.printing.paper import ask_to_save_pdf
from gui.widgets import STRETCH, button, grow, holder, label, row, say, stack
from gui.widgets.tables import ResultTable

_INVITATION = "Does it hold for other patients? Choose a table with the same findings and its own confirmed diagnoses."


class ExternalPage(ResultPage):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__(consultation, "hospital-building")
        self.result: ExternalValidation | None = None
        self._path: Path | None = None
        self._other: Table | None = None
        self._matching = Matching()
        self.lead, self.notes, self.kept = label(_INVITATION, "title"), label("", "note"), label("", "muted")
        self.choose = button("Choose the other table…", self._choose, "file-table-outline", "primary")
        self.pdf = button("Save the report as PDF…", self._save_pdf, "file-pdf-box")
        self.recalibrate = button("Recalibrate to this table", self._recalibrate, "tune")
        self.remove = button(
            "Remove the recalibration", partial(self._keep, "Remove the recalibration", KeptRecalibration())
        )
        self.matching, self.view = MatchingForm(), EvaluationView(self.workspace)
        self.matching.changed.connect(self._match)
        self.differs, self.update_text, self.differences = label(), label(), ResultTable("What differs", 6)
        self._matching_card = card("What the other table calls things", self.matching)
        differs = card("Where it differs", self.differs, self.differences, STRETCH)
        update = card("Recalibration", self.update_text, row(self.recalibrate, STRETCH), STRETCH)

        self._summary = holder(row(grow(differs, 3), grow(update, 2), spacing=10))
        top = row(self.choose, self.pdf, grow(self.kept), self.remove)
        self.set_content(
            stack(self.lead, top, self.notes, self._summary, self.view, self._matching_card, STRETCH, margin=10)
        )

    def refresh(self, model: Model | Aid) -> None:
        kept = KeptRecalibration.of(self.workspace.table)
        in_use = kept.applying_to(model.cases)
        resting = "The recalibration is not in use, as the findings or diagnoses have changed." * bool(
            kept.recalibration
        )
        self.kept.setText(f"In use for work-ups: {in_use.note[0].lower()}{in_use.note[1:]}" if in_use else resting)
        self.remove.setVisible(kept.recalibration is not None)
        path, other, matching = self._path, self._other, self._matching
        if path is None:
            self._show(model, (None, _INVITATION))
            self.setCurrentWidget(self.content)
            return

        def work(progress: Progress) -> tuple[Table | None, ExternalValidation | str]:
            table = other
            try:
                table = read_other_table(path, model.cases, progress=progress.part(0, 0.2)) if table is None else table
                result = validate_on(model, table, matching, progress.part(0.2, 1))
                result.evaluation.precompute(progress)
                return table, result
            except LacunaError as error:  # the user can match by hand, or choose another file
                return table, str(error)

        self.run(f"Diagnosing the patients of “{path.name}”", work, partial(self._show, model))

    def _choose(self) -> None:
        if path := self.workspace.ask_file_to_open("Table with its own diagnoses", OPEN_FILTER):
            self._path, self._other = path, None
            self._match(Matching())

    def _match(self, matching: Matching) -> None:
        self._matching = matching
        self.start_anew()

    def _show(self, model: Model | Aid, found: tuple[Table | None, ExternalValidation | str]) -> None:
        self._other, result = found
        self.result = None if isinstance(result, str) else result
        for part in (self._summary, self.view, self.pdf):
            part.setVisible(self.result is not None)
        self._matching_card.setVisible(self._other is not None)
        if self._other is not None:
            self.matching.ask(model.cases, self._other, self._matching)
        if isinstance(result, str):
            self.lead.setText(result)
            self.notes.hide()
            return
        self.lead.setText(words.external_lead(result))
        can_match = self.matching.labels or self.matching.columns
        hint = (
            ["If it has other names for findings or diagnoses, say so at the foot of this page."] if can_match else []
        )
        say(self.notes, " ".join([*result.counts, *result.mismatches, *hint]))
        self.differs.setText(words.of_differences(result))
        self.differences.set_rows(words.difference_rows(result.differences))
        self.differences.setVisible(bool(result.differences))
        self.update_text.setText(words.of_update(result))
        in_use = KeptRecalibration.of(self.workspace.table).applying_to(model.cases)
        self.recalibrate.setVisible(result.update is not None and result.update.recalibration != in_use)
        self.view.show_evaluation(result.evaluation)

    def _recalibrate(self) -> None:
        if self.result and self.result.update:
            self._keep("Recalibrate", KeptRecalibration.made_for(self.result.cases, self.result.update.recalibration))

    def _keep(self, title: str, kept: KeptRecalibration) -> None:
        self.workspace.edit(title, kept.stored_in)

    def _save_pdf(self) -> None:
        if self.result:
            work = partial(external_report, self.result)
            self.jobs.run("Preparing the report", work, self._draw_report, name="report")

    def _draw_report(self, blocks: list[Block]) -> None:
        """One plot at a turn, so that the window stays alive between them."""
        from gui.printing.figures import drawing_pictures

        pictures: dict[Picture, QImage] = {}
        drawn = drawing_pictures(blocks)

        def go_on(_: object = None) -> None:
            if step := next(drawn, None):
                pictures.update([step])
                self.jobs.run("", id, go_on, name="report")
            else:
                save = partial(ask_to_save_pdf, self.workspace, name="Validation", tell=self.workspace.tell)
                self.jobs.run("Laying out the pages", partial(lay_out, blocks, pictures), save, name="report")

        go_on()
