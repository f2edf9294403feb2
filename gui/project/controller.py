"""Saves the open table and journals its edits."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from engine.atomic_write import clear_interrupted_writes
from engine.files.aid_signature import AID, has_aid
from engine.history import TableChange
from engine.passwords import forget_passwords, password_of
from engine.paths import resolved
from engine.progress import Progress
from engine.project import SUFFIX, Project
from engine.project.journal import Leftover, Origin, leftovers
from engine.project.recorder import Recorder, awaited
from gui import preferences
from gui.project.passwords import PasswordDialog, UnlockDialog
from gui.project.recovery import RecoveryDialog
from gui.widgets import delay
from gui.widgets.messages import ask
from gui.workspace import Workspace

Then = Callable[[], object]
# Seconds to wait for an edit to be safe before it shows. That takes about 2 ms, but far longer for the first edit of a
# large table, so there the window gives up sooner.
_PATIENCE, _PATIENCE_IF_LARGE, _LARGE, _WIDE = 0.07, 0.015, 500_000, 100


class ProjectController(QObject):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace, self._document, self._jobs = workspace, workspace.document, workspace.jobs
        self._recorder = Recorder(Project(workspace.table), Origin(""))
        self._incoming: Recorder | None = None
        self._after_save: Then | None = None
        self._saving_as: Path | None = None
        self._warned = False
        self._flush_due = delay(self, 2000, lambda: self._recorder.flush())
        self._document.opened.connect(self._start_over)
        self._document.changed.connect(self._record)
        self._jobs.locked.connect(lambda job, needed: UnlockDialog(workspace, job, needed).open())

    def snapshot(self) -> Future[Project]:
        """The table with its audit trail, for a job to wait for."""
        return self._recorder.snapshot()

    # Opening and leaving

    def open_project(self, path: Path) -> None:
        if self._recorder.path == resolved(path):
            self.workspace.tell(f"“{path.name}” is the project that is open here.")
        else:
            self.before_leaving(partial(self._load, f"Opening {path.name}", partial(Recorder.open, path)))

    def offer_recovery(self, asked: bool = False) -> None:
        """Called once the window is up, and again whenever the user asks."""

        def offer(found: list[Leftover]) -> None:
            if found or asked:
                RecoveryDialog(self.workspace, found, self._recover).open()

        self._jobs.start("leftovers", "", lambda _: leftovers(), offer)
        self._jobs.start("scratch files", "", lambda _: clear_interrupted_writes(), lambda _: None)

    def _recover(self, leftover: Leftover) -> None:
        def recover() -> None:
            self._document.close()  # it may be the very project that the work belongs to
            self._load(f"Recovering {leftover.name}", partial(Recorder.recover, leftover), unsaved=True)

        self.before_leaving(recover)

    def _load(self, title: str, load: Callable[[Progress], Recorder], unsaved: bool = False) -> None:
        given_up = self._document.table

        def work(progress: Progress) -> Recorder:
            recorder = load(progress)
            recorder.table.precomputed()
            return recorder

        def show(recorder: Recorder) -> None:
            if self._document.table is not given_up:  # edited while the other was loading
                recorder.abandon()
                self.before_leaving(partial(self._load, title, load, unsaved))
                return
            self._incoming, origin = recorder, recorder.origin
            source = Path(origin.source) if origin.source else None
            self._document.open(recorder.table, origin.name, source, recorder.path, unsaved)
            if unsaved:
                self.workspace.tell("Your work is back. Save it to keep it.")
            if recorder.path:
                preferences.remember_file(recorder.path)

        self._jobs.start("open", title, work, show)

    def before_leaving(self, then: Then) -> None:
        """Call `then` once the open table may be given up: at once, or after the user has saved or discarded it."""
        self.workspace.selection.commit_requested.emit()
        self.workspace.after_edits(partial(self._leave, then))

    def _leave(self, then: Then) -> None:
        if "save" in self._jobs.running:
            self._after_save = then
        elif self._document.modified:
            question = f"Save the changes to “{self._document.title}”?\n\nIf you don't, they will be lost."
            ask(self.workspace.window, question, {"&Save": partial(self.save, then), "Do&n't save": then})
        else:
            then()

    def shut_down(self) -> None:
        """The window is closing for good."""
        self._flush_due.stop()
        self._recorder.close()

    def _start_over(self) -> None:
        for key in ("save", "journal"):
            self._jobs.cancel(key)
        self._recorder.close()
        source, former = self._document.source, self._recorder
        origin = Origin(self._document.title, str(source.absolute()) if source else "")
        is_read_again = bool(source) and origin.source == former.origin.source
        password = password_of(source) or (former.password if is_read_again else "")
        self._recorder = self._incoming or Recorder(Project(self._document.table), origin, password=password)
        self._document.password = self._recorder.password
        if "open" not in self._jobs.running:  # whoever opens a closed file again must know its password
            forget_passwords(but=source)
        self._incoming = self._after_save = None
        self._warned = False

    # The password

    def choose_password(self) -> None:
        def chosen(password: str) -> None:
            self._protect(password)
            self.save()

        PasswordDialog(self.workspace, self._recorder.password, chosen).open()

    def protect_like(self, path: Path) -> None:
        """Call before taking data from another file: a project without a password gets that file's."""
        if not self._recorder.password and (password := password_of(path)):
            self._protect(password)

    def _protect(self, password: str) -> None:
        self._await_journal(self._recorder.protect(password))
        self._document.password = password
        self._document.mark_unsaved()

    # Saving

    def save(self, then: Then | None = None) -> None:
        if "save" in self._jobs.running:
            self._save(self._saving_as, then)  # not over the former project, which Save as was meant to spare
        elif self._recorder.path:
            self._save(None, then)
        else:
            self.save_as(then)

    def save_as(self, then: Then | None = None) -> None:
        document = self._document
        name = (document.project or document.source or Path(f"{document.title}{SUFFIX}")).with_suffix(SUFFIX).name
        if path := self.workspace.ask_file_to_save("Save as a Lacuna project", name, f"Lacuna project (*{SUFFIX})"):
            self._save(path, then)

    def _save(self, path: Path | None, then: Then | None) -> None:
        self.workspace.selection.commit_requested.emit()
        self.workspace.after_edits(partial(self._write, path, then))

    def _write(self, path: Path | None, then: Then | None) -> None:
        table, self._saving_as, self._after_save = self._document.table, path, then
        password = self._recorder.password

        def saved(project: Path) -> None:
            self._document.mark_saved(table, project)
            preferences.remember_file(project)
            if has_aid(table):
                preferences.remember_project_of_aid(str(table.settings[AID]), project)
            self.workspace.tell(f"Saved to {project}, with its password." if password else f"Saved to {project}.")
            if then := self._after_save:
                self._after_save = None
                self.before_leaving(then)

        self._jobs.start("save", "Saving", self._recorder.saving(path), saved, self._not_saved, self._stay)

    def _stay(self) -> None:
        self._after_save = None

    def _not_saved(self, problem: str) -> None:
        self._stay()
        self.workspace.complain(f"{problem}\n\nNothing was saved. Your work is still here, and no file changed.")

    # The journal

    def _record(self, change: TableChange) -> None:
        kept, width = self._recorder.record(change), len(change.after.columns)
        is_large = width > _WIDE or len(change.after) * width >= _LARGE
        if not self._flush_due.isActive():
            self._flush_due.start()
        if wait([kept], _PATIENCE_IF_LARGE if is_large else _PATIENCE).done and not kept.exception():
            self._jobs.cancel("journal")
            self._kept()
        else:
            self._await_journal(kept)

    def _await_journal(self, kept: Future[None]) -> None:
        work = partial(awaited, kept)
        self._jobs.start("journal", "Keeping a recovery copy", work, self._kept, self._not_kept, stopped=lambda: None)

    def _kept(self, _: None = None) -> None:
        self._warned = False

    def _not_kept(self, problem: str) -> None:
        """One box for a run of failures, so that the user can still work."""
        (self.workspace.tell if self._warned else self.workspace.complain)(problem)
        self._warned = True
