"""The page that makes a points score and prints its card."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.diagnosis.aid import Aid
from engine.diagnosis.evaluation import featured
from engine.diagnosis.evaluation_wording import MEANINGS
from engine.diagnosis.model import Model
from engine.diagnosis.points import wording
from engine.diagnosis.points.checking import CheckedScore, checked_score
from engine.diagnosis.validation import held_out_chances
from engine.errors import LacunaError
from engine.modelling.performance import Risks
from engine.progress import Progress
from engine.report.score_card import score_card
from gui.diagnose.consultation import Consultation
from gui.diagnose.parts import Choice, card
from gui.diagnose.result_page import ResultPage
from gui.printing.layout import Page, lay_out
from gui.printing.paper import ask_to_print, ask_to_save_pdf
from gui.widgets import STRETCH, button, grow, holder, label, row, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.tables import ResultTable, Styled

Found = tuple[CheckedScore, Risks, Risks]  # with its held-out risks and the full model's


class ScoreWords(NamedTuple):
    """Made in the worker, since on a long table each sorts all the cases."""

    lead: str
    found: Found | None = None  # unless the score is of no use
    came_true: Sequence[Sequence[str]] = ()
    accuracy: Sequence[Sequence[str]] = ()
    basis: str = ""

    @classmethod
    def of(cls, found: Found) -> "ScoreWords":
        checked, own, full = found
        if not wording.is_useful(checked):
            return cls(wording.lead(*found))
        came_true, accuracy = wording.came_true_rows(checked.held_out), wording.accuracy_rows(own, full)
        return cls(wording.lead(*found), found, came_true, accuracy, wording.basis(checked))


class ScorePage(ResultPage):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__(consultation, "counter")
        self.found: Found | None = None
        self.diagnosis = Choice("Diagnosis to score")
        self.diagnosis.setMinimumContentsLength(22)
        self.diagnosis.activated.connect(self.start_anew)
        self.lead, self._basis = label("", "title"), label("", "muted")
        self.points, self.risks = ResultTable("Points", 40), ResultTable("Risk at each total", 45)
        self.accuracy, self.came_true = ResultTable("Held-out accuracy", 3), ResultTable("How the risks came true", 5)
        self.print = button("Print the card…", self._print, "printer-outline")
        self.pdf = button("Save the card as PDF…", self._save_pdf, "file-pdf-box")
        points = card("1. Add up the points", self.points, label(wording.UNKNOWNS, "muted"), STRETCH)
        risks = card("2. Read the risk", self.risks)
        self.details = FoldedDetails("AUC and Brier score", self.accuracy, label(MEANINGS, "muted"))
        accuracy = card("How the risks came true", self.came_true, self._basis, self.details, STRETCH)
        self._cards = holder(row(grow(points), grow(stack(risks, grow(accuracy), spacing=10)), spacing=10))
        choice = row(label("A score for", wrap=False), self.diagnosis, label("against the rest", wrap=False))
        self.set_content(stack(self.lead, row(choice, STRETCH, self.print, self.pdf), self._cards, STRETCH, margin=10))

    def refresh(self, model: Model | Aid) -> None:
        assert isinstance(model, Model)
        names, former = model.cases.names, self.diagnosis.currentText()
        diagnosis = names.index(former) if former in names else featured(model.cases.counts)
        self.diagnosis.clear()
        self.diagnosis.addItems(names)
        self.diagnosis.setCurrentIndex(diagnosis)

        def work(progress: Progress) -> ScoreWords:
            try:
                checked = checked_score(model.cases, diagnosis, progress.part(0, 0.8))
            except LacunaError as error:  # another diagnosis can still be chosen
                return ScoreWords(str(error))
            held, chances = held_out_chances(model, progress.part(0.8, 1))
            return ScoreWords.of((checked, *checked.beside(held.rows, chances[:, diagnosis])))

        self.run("Making a score and checking it on cases set aside", work, self._show)

    def _show(self, words: ScoreWords) -> None:
        self.lead.setText(words.lead)
        self.found = words.found
        for part in (self._cards, self.print, self.pdf):
            part.setVisible(self.found is not None)
        if self.found:
            checked = self.found[0]
            self.points.set_rows(wording.point_rows(checked.score))
            header, *lines = wording.risk_rows(checked.score, 5)
            marked = (
                [Styled(text, background="" if at % 2 else "accent_tint") for at, text in enumerate(own)]
                for own in lines
            )
            self.risks.set_rows([header, *marked])
            self.came_true.set_rows(words.came_true)
            self.accuracy.set_rows(words.accuracy)
            self._basis.setText(words.basis)

    def _with_card(self, then: Callable[[list[Page]], None]) -> None:
        if found := self.found:
            self.jobs.run("", lambda progress: lay_out(score_card(*found), {}, progress), then, name="card")

    def _print(self) -> None:
        self._with_card(lambda pages: ask_to_print(self.workspace, pages, self, self.workspace.tell))

    def _save_pdf(self) -> None:
        self._with_card(lambda pages: ask_to_save_pdf(self.workspace, pages, "Points score", self.workspace.tell))
