"""Watches the window: how long it is kept from its events, and how long a job goes without looking for a cancel."""

import re
import statistics
import sys
import threading
import time
import traceback
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from PySide6.QtCore import QEvent, QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel

from benchmarks.sweep.results import CANCEL, STALL, Figure
from engine.progress import Progress

_ALL = QEventLoop.ProcessEventsFlag.AllEvents
_BLOCKED = 0.1  # with less than this share of the CPU time, the window's thread was waiting for a worker
_IN_VAIN = 15  # seconds of waiting without a job
_LONGEST_PAUSE = 400  # ms
_PUT_OFF = 0.06  # seconds of watching after a step, for what the window does on a short timer


class Meter:
    def __init__(self, workspace, by_cpu, report):
        """`report` gets each `Figure`."""
        self._workspace, self._by_cpu, self._report = workspace, by_cpu, report
        self._clock = time.process_time if by_cpu else time.perf_counter
        self._stall = self._cancel = (0, "")
        self._tick, self._seen = _clocks(), ""
        self._last_look, self._working, self._own = {}, {}, threading.local()
        self._timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._note_tick)
        self._timer.start()
        threading.Thread(target=self._spy, daemon=True).start()
        self._watch_jobs(workspace.jobs)
        self._errors = []
        workspace.jobs.crashed.connect(self._errors.append)
        workspace.jobs.refused.connect(lambda problem: self._errors.append(RuntimeError(problem)))
        sys.excepthook = lambda kind, error, trace: self._errors.append(error)

    def is_idle(self):
        """Nothing runs, and no view waits out a pause before it starts its work."""
        workspace = self._workspace
        if workspace.jobs.running or workspace.suggester.busy:
            return False
        timers = workspace.window.findChildren(QTimer)
        return not any(t.isActive() and t.isSingleShot() and t.interval() <= _LONGEST_PAUSE for t in timers)

    def wait(self, until=None):
        """Until the condition holds twice running, since a job's end may start a timer that starts another."""
        until, held, last_job = until or self.is_idle, 0, time.perf_counter()
        while held < 2:
            QApplication.processEvents(_ALL if held else _ALL | QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            if self._errors:
                raise self._errors[0]
            if self._workspace.jobs.running:
                last_job = time.perf_counter()
            elif time.perf_counter() > last_job + _IN_VAIN:
                labels = (QApplication.activeModalWidget() or self._workspace.window.statusBar()).findChildren(QLabel)
                raise TimeoutError(" ".join(["Nothing happens.", *(label.text() for label in labels)])[:400])
            held = held + 1 if until() else 0

    def step(self, name, act, until=None, *, times=1, prepare=tuple, then=tuple, target=None):
        """From `act` until the condition holds and the window is repainted: the median time, and the worst waits.

        The waits are watched during `then` too.
        """
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
        self._stall = self._cancel = (0, "")
        durations, own = [], []
        for _ in range(times):
            prepare()
            QApplication.processEvents()
            start, self._tick, self._seen = self._clock(), (began := _clocks()), ""
            act()
            QApplication.processEvents()
            if not (until or self.is_idle)() or until is None:
                self.wait(until)
            durations.append(self._clock() - start)
            own.append(time.thread_time() - began[1])
            end = time.perf_counter() + _PUT_OFF
            self.wait(lambda end=end: time.perf_counter() > end)
        then()
        waits = (self._stall, STALL), (self._cancel, CANCEL)
        places = tuple(place for (wait, place), limit in waits if wait > 0.7 * limit)
        if target and statistics.median(durations) > target:
            places += (f"{1000 * statistics.median(own):.0f} ms of the time in the window's thread",)
        self._report(
            Figure(name, statistics.median(durations), _peak(), self._stall[0], self._cancel[0], target, places)
        )

    def time_alone(self, name, act):
        start = self._clock()
        act()
        QApplication.processEvents()
        self._report(Figure(name, self._clock() - start, _peak()))

    def _note_tick(self):
        """On a busy machine a stall is the CPU time of the window's thread, or of a worker that kept it waiting."""
        now = _clocks()
        wall, own, process = (after - before for after, before in zip(now, self._tick, strict=True))
        stall = min(wall, own if own > _BLOCKED * process else process) if self._by_cpu else wall
        self._stall = max(self._stall, (stall, f"stall ({1000 * own:.0f} ms in the window's thread) in {self._seen}"))
        self._tick, self._seen = now, ""

    def _spy(self):
        while True:
            time.sleep(0.03)
            if time.process_time() - self._tick[2] > STALL / 2 and not self._seen:
                self._seen = _places()
            for job, last in list(self._last_look.items()):
                if time.perf_counter() - last > CANCEL / 2:
                    self._working.setdefault(job, []).append(_places())

    def _watch_jobs(self, jobs):
        """A cancel takes at worst the longest time between a job's looks for one, or from the last look to its end."""
        check, start = Progress.check, jobs.start

        def checking(progress):
            if progress.cancelled in self._last_look:
                self._note_look(progress.cancelled)
            check(progress)

        def starting(key, title, work, *answers, **named):
            def watched(progress):
                with self._looking(progress.cancelled):
                    return work(progress)

            start(key, title, watched if title else work, *answers, **named)  # only with a title is Cancel offered

        patch.object(Progress, "check", checking).start()
        jobs.start = starting

    @contextmanager
    def _looking(self, job):
        self._last_look[job] = time.perf_counter()
        self._note_look(job)
        try:
            yield
        finally:
            self._note_look(job)
            del self._last_look[job]

    def _note_look(self, job):
        """A job may have several threads: none may work long without a look, and one of them must keep looking."""
        now, worked = time.perf_counter(), time.thread_time()
        former_job, since = getattr(self._own, "look", (None, 0))
        gap = max((worked - since) * (former_job is job), 0 if self._by_cpu else now - self._last_look.get(job, now))
        self._last_look[job], self._own.look = now, (job, worked)
        seen = self._working.pop(job, [""])
        if gap > self._cancel[0]:
            self._cancel = gap, f"no look for a cancel in {statistics.mode(seen)}, until {_place(sys._getframe())}"


def _clocks():
    return time.perf_counter(), time.thread_time(), time.process_time()


def _peak():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _places():
    return " | ".join(filter(None, map(_place, sys._current_frames().values())))


def _place(frame):
    """The innermost of Lacuna's own lines."""
    lines = [(Path(at.f_code.co_filename), line) for at, line in traceback.walk_stack(frame)]
    own = [f"{path.parent.name}/{path.name}:{line}" for path, line in lines if {"engine", "gui"} & set(path.parts)]
    return " < ".join([place for place in own if not re.search("progress.py|jobs.py", place)][:5])
