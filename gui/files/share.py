"""File › Save a copy for sharing."""

from functools import partial

from engine.clinical.disclosure import disclose
from engine.clinical.disclosure.uniqueness import uniqueness
from engine.files.sharing import save_for_sharing
from engine.progress import Progress
from engine.project import SUFFIX
from gui.dialogs import Dialog
from gui.dialogs.disclosure import DisclosureList
from gui.files.export import FORMATS, written
from gui.widgets import STRETCH, button, label, row, say, stack
from gui.workspace import Workspace

_FORMATS = {".lacuna": "Lacuna project", **{suffix: name for suffix, (name, _) in FORMATS.items()}}
_TITLE = "Save a copy for sharing"


class ShareDialog(Dialog):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _TITLE, "exporting")
        self.summary, self.unique = label("Looking for what could identify a patient…"), label(kind="note")
        self.columns = DisclosureList()
        self.columns.chosen.connect(self._summarise)
        self.save_button = button("Save copy…", self._save, kind="primary")
        self.save_button.setDefault(True)
        self.save_button.setEnabled(False)
        how = "Patients get random study numbers and a new order. Notes, formulas and the history of edits stay here."
        buttons = row(STRETCH, button("Cancel", self.reject), self.save_button)
        parts = label(_TITLE, "title"), self.summary, label(how, "muted"), self.columns, self.unique, buttons
        self.setLayout(stack(*parts, margin=20, spacing=10))
        self.unique.hide()
        self.resize(820, 620)
        self.jobs.run("", partial(disclose, workspace.table), self.columns.show_disclosure, self.summary.setText)

    def _summarise(self) -> None:
        disclosure = self.columns.disclosure
        assert disclosure
        self.summary.setText(disclosure.summary)
        self.save_button.setEnabled(disclosure.leaving > 0)
        self.jobs.run("", lambda _: uniqueness(disclosure.table).sentence, partial(say, self.unique))

    def _save(self) -> None:
        disclosure = self.columns.disclosure
        assert disclosure
        workspace, filters = self._workspace, ";;".join(f"{name} (*{suffix})" for suffix, name in _FORMATS.items())
        path = workspace.ask_file_to_save(
            _TITLE, "Copy for sharing.lacuna", filters
        )  # the table's name may be a patient's
        if path is None:
            return

        password = workspace.document.password if path.suffix.lower() == SUFFIX else ""

        def work(progress: Progress) -> str:
            save_for_sharing(disclosure, path, progress, password)
            return written(path) + " It has the same password as your project." * bool(password)

        self.columns.remember_words(workspace)
        workspace.jobs.start(("export", path), f"Saving {path.name}", work, workspace.tell)
        self.accept()
