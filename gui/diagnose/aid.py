"""An aid's card, and File › Save as an aid."""

from functools import partial

from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from engine.clinical.disclosure import Choices, Disclosure, disclose
from engine.diagnosis.aid import Card
from engine.diagnosis.aid.file import write_aid
from engine.diagnosis.aid.making import left_out_note, make_aid
from engine.diagnosis.aid.words import needed_words
from engine.diagnosis.cases import past_cases
from engine.files.aid_signature import AID_SUFFIX
from engine.progress import Progress
from engine.table import Table
from engine.table.parsing import key_of
from gui.about.editors import with_outcomes_confirmed
from gui.dialogs import Dialog
from gui.dialogs.disclosure import DisclosureList
from gui.widgets import STRETCH, button, form, label, row, say, stack
from gui.workspace import Workspace
from gui.workspace.jobs import JobBar

_TITLE = "Save as an aid"
_WHAT = (
    "An aid lets a colleague diagnose with what Lacuna learnt here, without your patients. It holds no row, no "
    "identifier, and no figure that rests on fewer than five patients."
)
_FIELDS = {
    "title": ("&Name", "Scaly skin diseases"),
    "source": ("W&hose data", "Dermatology clinic, University Hospital"),
    "period": ("&When", "2021 to 2025"),
    "population": ("&For whom", "Adults referred with a red, scaly rash"),
}
_LONGEST_FIELD = 300


class AidCard(QWidget):
    """Whose data, when, for whom and how often right."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self._rows = label("", "heading"), QFormLayout(verticalSpacing=4, horizontalSpacing=14)
        self.setLayout(stack(self.title, self._rows, spacing=6))

    def show_card(self, card: Card) -> None:
        say(self.title, card.title)
        while self._rows.rowCount():
            self._rows.removeRow(0)
        for heading, text in card.rows():
            self._rows.addRow(label(heading, "muted", wrap=False), label(text))


def save_as_aid(workspace: Workspace, parent: QWidget | None = None) -> None:
    if workspace.table.diagnosis is None:
        workspace.complain("An aid needs a diagnosis. Choose its column in Diagnose, under Set-up.")
    else:
        with_outcomes_confirmed(workspace, lambda: AidDialog(workspace, parent).open())


class AidDialog(Dialog):
    """Asks for the card and what may leave; then shows the card as the colleague will see it."""

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(workspace, _TITLE, "aid", parent)
        self.fields = {
            key: QLineEdit(placeholderText=f"For example: {example}", maxLength=_LONGEST_FIELD)
            for key, (_, example) in _FIELDS.items()
        }
        self.summary, self.problem = label("Looking for what could identify a patient…"), label(kind="warning")
        self.columns = DisclosureList(
            "Figures about five patients or more", "Figures, and its words as recorded", "Nothing"
        )
        self.card, self.outcome = AidCard(), label()
        self.save_button = button("Save aid…", self._save, kind="primary")
        self.save_button.setDefault(True)
        self.save_button.setEnabled(False)
        self._leave, self._bar, self._questions = button("Cancel", self.reject), JobBar(self.jobs.get), QWidget()
        asked = form({_FIELDS[key][0]: field for key, field in self.fields.items()})
        self._questions.setLayout(stack(label(_WHAT), asked, self.summary, self.columns, spacing=10))
        parts = label(_TITLE, "title"), self._questions, self.outcome, self.card, self.problem, self._bar
        self.setLayout(stack(*parts, row(STRETCH, self._leave, self.save_button), margin=20, spacing=10))
        for later in (self.outcome, self.card, self.problem, self._bar):
            later.hide()
        self.resize(820, 620)
        self.columns.chosen.connect(self._summarise)
        self.jobs.run("", partial(_judged, workspace.table), self._offer, self.summary.setText)

    def _offer(self, judged: tuple[Disclosure, set[int]]) -> None:
        disclosure, self._used = judged
        self.columns.show_disclosure(disclosure)
        for column in disclosure.source.columns:
            self.columns.item_of(column.id).setHidden(column.id not in self._used)
        self.save_button.setEnabled(True)

    def _summarise(self) -> None:
        disclosure = self.columns.disclosure
        assert disclosure
        included = sum(map(disclosure.leaves, self._used))
        self.summary.setText(
            f"It learns from {included} of {len(self._used)} columns. A diagnosis with fewer than five patients "
            "is named only if its name is in plain words, or if you tick its column under As recorded."
            + " Check the words listed below: those that are ticked leave, so they must name nobody."
            * any(key in self._used for key, _ in self.columns.words)
        )

    def _save(self) -> None:
        disclosure = self.columns.disclosure
        assert disclosure
        card = Card(**{key: field.text().strip() for key, field in self.fields.items()})
        # Not the table's name, which may be a patient's.
        path = self._workspace.ask_file_to_save(_TITLE, f"Diagnosis aid{AID_SUFFIX}", f"Lacuna aid (*{AID_SUFFIX})")
        if path is None:
            return

        def work(progress: Progress) -> tuple[Card, str]:
            aid = make_aid(disclosure, card, progress)
            progress.check()
            write_aid(aid, path)
            saved = f"“{path.name}” is saved. Your colleague opens it by double click, and sees this card."
            return aid.card, f"{saved} {left_out_note(disclosure, aid)}".strip()

        self.columns.remember_words(self._workspace)
        self.jobs.run("Making the aid", work, self._saved, self._set_idle)
        self._set_idle("", is_idle=False)

    def _set_idle(self, problem: str, is_idle: bool = True) -> None:
        say(self.problem, problem)
        self._bar.setVisible(not is_idle)
        for control in (self._questions, self.save_button):
            control.setEnabled(is_idle)

    def _saved(self, result: tuple[Card, str]) -> None:
        for done in (self._questions, self._bar, self.save_button):
            done.hide()
        say(self.outcome, result[1])
        self.card.show_card(result[0])
        self.card.show()
        self._leave.setText("Close")
        self._leave.setFocus()
        self.setMinimumWidth(self.width())
        self.adjustSize()


def _judged(table: Table, progress: Progress) -> tuple[Disclosure, set[int]]:
    """With the ids of the columns that an aid could hold. The words that it needs are ticked."""
    cases = past_cases(table, progress=progress.part(0, 0.5))
    columns = (cases.diagnosis, *cases.findings, *dict(cases.constant))
    disclosure = disclose(table, progress.part(0.5, 1))
    words = disclosure.harmless.union(needed_words(cases, disclosure), map(key_of, disclosure.held(cases.diagnosis.id)))
    return disclosure.choosing(Choices(words=words)), {column.id for column in columns}
