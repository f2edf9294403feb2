"""The one job runner: work in a thread, answers on the window's thread, stale answers dropped."""

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QProgressBar

from engine.errors import LacunaError
from engine.modelling.threads import switch_threads_often
from engine.passwords import PasswordNeeded
from engine.progress import CURRENT_JOB, Cancelled, Progress
from gui.widgets import delay

T = TypeVar("T")


@dataclass(eq=False)
class Job:
    key: object
    title: str  # for the status bar; a job without one is not shown there
    work: Callable[[Progress], Any]
    done: Callable[[Any], object]
    failed: Callable[[str], object] | None
    stopped: Callable[[], object] | None
    cancelled: threading.Event = field(default_factory=threading.Event)
    share: float = 0.0
    step: str = ""


class Jobs(QObject):
    changed = Signal()  # a job began or ended
    refused = Signal(str)  # a LacunaError that its job's owner does not show itself
    crashed = Signal(BaseException)
    locked = Signal(Job, object)  # by a PasswordNeeded; the job waits for `resume` or `cancel_for_user`
    _ended = Signal(Job, object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[object, Job] = {}
        self._threads: list[threading.Thread] = []
        self._due: list[Job] = []
        self._starter = delay(self, 0, self._start_threads)
        self._is_shut = False
        self._ended.connect(self._deliver)
        make_qt_types()
        switch_threads_often()
        # A collection that starts in a worker would destroy widgets there, which crashes Qt.
        gc.disable()
        collector = QTimer(self, interval=500)
        collector.timeout.connect(_collect_garbage)
        collector.start()

    def start(
        self,
        key: object,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        stopped: Callable[[], object] | None = None,
    ) -> None:
        """Run `work` in place of the job with this key.

        `failed` gets a sentence. If the user cancels, `stopped` is called, or without one `failed`.
        """
        if self._is_shut:
            return
        self.cancel(key)
        job = self.running[key] = Job(key, title, work, done, failed, stopped)
        self.resume(job)

    def resume(self, job: Job) -> None:
        """Runs its work from the start, unless it was cancelled meanwhile."""
        self._due.append(job)
        self._starter.start()
        self.changed.emit()

    def _start_threads(self) -> None:
        """Once the window has been repainted: until then a worker would take turns with it for the interpreter."""
        due, self._due = self._due, []
        for job in due:
            if self.running.get(job.key) is job:
                thread = threading.Thread(target=self._work, args=(job,), daemon=True)
                self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
                thread.start()

    def cancel(self, key: object) -> None:
        """Stop a job; nobody hears of it again."""
        if job := self.running.pop(key, None):
            job.cancelled.set()
            self.changed.emit()

    def cancel_for_user(self, job: Job) -> None:
        self.cancel(job.key)
        if job.stopped:
            job.stopped()
        elif job.failed:
            job.failed("Cancelled.")

    def shut_down(self) -> None:
        """For good: a timer that fires after the window has closed must start no thread."""
        self._is_shut = True
        for key in list(self.running):
            self.cancel(key)
        for thread in self._threads:
            thread.join()

    def _work(self, job: Job) -> None:
        def note(share: float, step: str) -> None:
            job.share, job.step = share, step or job.step

        CURRENT_JOB.set(progress := Progress(note, job.cancelled))
        try:
            self._ended.emit(job, [job.work(progress)], None)
        except Cancelled:
            pass
        except Exception as error:
            self._ended.emit(job, None, error)

    def _deliver(self, job: Job, result: list[Any], error: Exception | None) -> None:
        if self.running.get(job.key) is not job:
            return
        if isinstance(error, PasswordNeeded):
            self.locked.emit(job, error)
            return
        del self.running[job.key]
        self.changed.emit()
        if error is None:
            job.done(result[0])
        elif isinstance(error, LacunaError):
            (job.failed or self.refused.emit)(str(error))
        else:
            if job.failed:
                job.failed("This could not be finished because of an unexpected error.")
            self.crashed.emit(error)


class JobScope:
    """The jobs of one view, told apart by name and cancelled together."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs

    def run(
        self,
        title: str,
        work: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
        name: str = "",
    ) -> None:
        """In place of this scope's job of the same name."""
        self._jobs.start((self, name), title, work, done, failed)

    def get(self, name: str = "") -> Job | None:
        return self._jobs.running.get((self, name))

    def cancel(self, name: str = "") -> None:
        self._jobs.cancel((self, name))

    def cancel_all(self) -> None:
        for key in list(self._jobs.running):
            if isinstance(key, tuple) and key[0] is self:
                self._jobs.cancel(key)


class JobBar(QProgressBar):
    """While visible, shows the progress of whichever job `find` gives."""

    followed = Signal(Job)

    def __init__(self, find: Callable[[], Job | None], width: int = 0) -> None:
        super().__init__(textVisible=False, maximum=1000)
        self.setAccessibleName("Progress")
        if width:
            self.setFixedWidth(width)
        self._find, self._timer = find, QTimer(self, interval=100)
        self._timer.timeout.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self.setValue(0)
        self._timer.start()

    def hideEvent(self, event: QHideEvent) -> None:
        self._timer.stop()

    def _follow(self) -> None:
        if job := self._find():
            self.setValue(round(1000 * job.share))
            self.followed.emit(job)


def make_qt_types() -> None:
    """PySide makes a type at its first use, and hangs or crashes if an importing worker does so at the same time."""
    for module in (QtCore, QtGui, QtWidgets):
        for name in dir(module):
            getattr(module, name)


def _collect_garbage() -> None:
    due = [count > limit for count, limit in zip(gc.get_count(), gc.get_threshold(), strict=True)]
    if due[0]:
        gc.collect(2 if due[2] else 1 if due[1] else 0)
