"""The Diagnose place: whose work-up it is, its pages, and what can be done with the result."""

from PySide6.QtGui import QCloseEvent, QHideEvent, QShowEvent
from PySide6.QtWidgets import QTabWidget, QWidget

from engine.diagnosis.aid import Aid
from engine.diagnosis.aid.stored import has_aid
from engine.diagnosis.cases import PastCases
from engine.diagnosis.model import CAUTION
from engine.diagnosis.work_ups import spell_time
from engine.report.differential import ROOMS, printout
from engine.words import counted
from gui.diagnose.aid import AidCard, save_as_aid
from gui.diagnose.batch import diagnose_file
from gui.diagnose.case_list import CaseList
from gui.diagnose.confirming import ConfirmDialog
from gui.diagnose.consultation import Consultation
from gui.diagnose.pages import NEED_PAST_CASES, PAGES
from gui.diagnose.patient import PatientPage
from gui.diagnose.setup import SetupPage
from gui.diagnose.typical import TypicalPage
from gui.printing.layout import Page, lay_out
from gui.printing.paper import ask_to_print, ask_to_save_pdf
from gui.widgets import STRETCH, button, grow, holder, label, named, row, stack
from gui.widgets.findings_form import EntryLine
from gui.workspace import Workspace

_PAGES = {"What is t&ypical": TypicalPage, **PAGES}


class Wizard(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.consultation = consultation = Consultation(workspace, self)
        self.name, self.subtitle = named(EntryLine(maxLength=80), "Patient's name or number"), label("", "muted")
        self.name.setFixedWidth(240)
        self.name.editingFinished.connect(self._rename)
        self.new = button("&New patient", lambda: self.turn_to(None), "account-plus-outline", "primary")
        self.patient, self.case_list, self.setup = (
            PatientPage(consultation),
            CaseList(consultation),
            SetupPage(consultation),
        )
        self.pages: dict[str, QWidget] = {}
        self.tabs, self.card, is_aid = named(QTabWidget(), "Pages"), AidCard(), has_aid(workspace.table)
        offered = [title for title, page in _PAGES.items() if not (is_aid and page in NEED_PAST_CASES)]
        self._frames = {title: holder(stack(), "page") for title in offered}
        about = {"A&bout this aid": holder(stack(self.card, STRETCH, margin=16), "page")} if is_aid else {}
        tabs = {"Patient": self.patient, "": self.case_list, **self._frames, **about, "&Set-up": self.setup}
        for title, page in tabs.items():
            self.tabs.addTab(page, title)
        self.confirm = button("&Confirm the diagnosis…", self._confirm, "check")
        self.print = button("&Print…", self._print, "printer-outline")
        self.pdf = button("Save as P&DF…", self._save_pdf, "file-pdf-box")
        self.batch = button("Diagnose a fi&le…", lambda: diagnose_file(consultation, self), "file-table-outline")
        self.aid = button("Save as an aid…", lambda: save_as_aid(workspace, self), "share-variant-outline")
        top = row(label("Patient", "heading", wrap=False), self.name, grow(self.subtitle), self.new, spacing=10)
        bottom = row(grow(label(CAUTION, "muted")), self.confirm, self.print, self.pdf, self.batch, self.aid)
        self.setLayout(stack(top, self.tabs, bottom, margin=10, spacing=6))
        self.aid.setVisible(not is_aid)
        self.tabs.currentChanged.connect(self._build_page)
        self.tabs.currentChanged.connect(self._offer_buttons)
        self.setup.onward.clicked.connect(self._open_patient)
        self.case_list.chosen.connect(self._open_patient)
        self.patient.differential.adjust.clicked.connect(lambda: self._open_setup(self.setup.shares.first))
        workspace.selection.commit_requested.connect(self._rename)
        consultation.cases_changed.connect(self._show_card)
        consultation.changed.connect(self._refresh)
        consultation.work_up_changed.connect(self._show_work_up)
        consultation.turned.connect(lambda: self.name.setModified(False))
        self.turn_to(None)
        if consultation.work_ups.open:
            self.tabs.setCurrentWidget(self.case_list)

    def turn_to(self, row: int | None) -> None:
        self.consultation.start(row)
        if self._workspace.table.diagnosis is None:
            self._open_setup(self.setup.diagnosis)
        else:
            self._open_patient()

    def open_page(self, title: str) -> QWidget:
        self.tabs.setCurrentWidget(self._frames[title])
        return self.pages[title]

    def _build_page(self) -> None:
        for title, frame in self._frames.items():
            if frame is self.tabs.currentWidget() and title not in self.pages and (layout := frame.layout()):
                self.pages[title] = _PAGES[title](self.consultation)
                layout.addWidget(self.pages[title])

    def _offer_buttons(self) -> None:
        """Beside a score or a check, Print would seem to mean that page."""
        for control in (self.confirm, self.print, self.pdf):
            control.setVisible(self.tabs.currentWidget() is self.patient)

    def showEvent(self, event: QShowEvent) -> None:
        self.consultation.set_shown(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.consultation.set_shown(False)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.consultation.close()

    def _open_patient(self) -> None:
        self.tabs.setCurrentWidget(self.patient)
        self.patient.form.search.setFocus()

    def _open_setup(self, control: QWidget) -> None:
        self.tabs.setCurrentWidget(self.setup)
        control.setFocus()

    def _rename(self) -> None:
        if self.name.isModified():
            self.name.setModified(False)
            self.consultation.rename(self.name.text())

    def _show_work_up(self) -> None:
        work_up, count = self.consultation.work_up, len(self.consultation.work_ups.open)
        if not self.name.isModified():
            self.name.setText(work_up.name)
        is_new = not work_up.number and work_up.row_id is None
        self.name.setPlaceholderText("Name or number" if is_new else work_up.title(self._workspace.table))
        self.tabs.setTabText(self.tabs.indexOf(self.case_list), "&Open cases" + (f" ({count})" if count else ""))

    def _show_card(self) -> None:
        if isinstance(model := self.consultation.model, Aid):
            self.card.show_card(model.card)

    def _refresh(self) -> None:
        consultation = self.consultation
        self.subtitle.setText(" ".join(filter(None, [self._history(), self._basis()])))
        self.confirm.setEnabled(consultation.is_current and bool(consultation.answers))
        for control in (self.print, self.pdf, self.batch):
            control.setEnabled(consultation.is_current)

    def _history(self) -> str:
        work_up = self.consultation.work_up
        opened = work_up.opened and f"Opened {spell_time(work_up.opened)}."
        return f"{opened} Confirmed as “{work_up.diagnosis}”." if work_up.diagnosis else opened

    def _basis(self) -> str:
        result, row = self.consultation.result, self.consultation.row
        if not result:
            return ""
        cases = result.cases
        text = f"Compared with {counted(cases.count, 'past case')} of {self._source()}"
        if row is None or not isinstance(cases, PastCases):
            return f"{text}."
        diagnosis = self._workspace.table.diagnosis
        recorded = diagnosis.text(row).strip() if diagnosis is not None else ""
        return (
            f"{text}, leaving out {counted(cases.left_out_rows, 'row')} of this patient. "
            f"Recorded diagnosis: {recorded or 'none'}. Answers changed here do not change the table."
        )

    def _source(self) -> str:
        if isinstance(model := self.consultation.model, Aid):
            return f"the aid “{model.card.title}”" if model.card.title else "an aid"
        return self._workspace.document.title

    def _confirm(self) -> None:
        self.consultation.when_current(lambda: ConfirmDialog(self.consultation, self).open())

    def printed(self) -> list[Page]:
        """As much as one page holds."""
        consultation, result = self.consultation, self.consultation.result
        assert result
        patient, history = consultation.work_up.title(self._workspace.table), (self._history(), consultation.change)
        for room in ROOMS:
            pages = lay_out(printout(result, patient, self._source(), history, consultation.track_record, room), {})
            if len(pages) == 1:
                break
        return pages

    def _print(self) -> None:
        workspace = self._workspace
        self.consultation.when_current(lambda: ask_to_print(workspace, self.printed(), self, workspace.tell))

    def _save_pdf(self) -> None:
        workspace, title = self._workspace, "Differential diagnosis"
        self.consultation.when_current(lambda: ask_to_save_pdf(workspace, self.printed(), title, workspace.tell))
