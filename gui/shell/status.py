"""The status bar: the table in one line, passing news, the running job with its Cancel, and the count of questions."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy, QStatusBar

from engine.files.aid_signature import has_aid
from engine.filling.accept import count_by_grade
from engine.filling.settings import FillSettings
from engine.table.fill_methods import DEFAULT_METHOD
from engine.words import counted
from gui.widgets import button, delay, holder, label, row
from gui.workspace import Workspace
from gui.workspace.jobs import Job, JobBar


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self._workspace = workspace
        self.summary, self.news = label(wrap=False), label(kind="muted", wrap=False)
        self.news.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._step, self._bar = label(kind="muted", wrap=False), JobBar(self._newest_job, 140)
        self.cancel = button("Cancel", self._cancel, kind="link")
        self._job_line = holder(row(self._step, self._bar, self.cancel))
        self.summary.setContentsMargins(8, 0, 16, 0)
        self.setMinimumHeight(self._job_line.sizeHint().height() + 6)
        self.addWidget(self.summary)
        self.addWidget(self.news, 1)
        self.counter = button("", workspace.actions["place_about"].trigger, kind="link")
        self.counter.setToolTip("Read them under About this table")
        self.addPermanentWidget(self._job_line)
        self.addPermanentWidget(self.counter)
        self.counter.hide()
        self._job_line.hide()

        self._news_over = delay(self, 8000, self.news.clear)
        self._summary_due = delay(self, 30, self._summarise)
        self._tick = QTimer(self, interval=100)
        self._tick.timeout.connect(self._show_job)
        workspace.told.connect(self._tell)
        workspace.document.opened.connect(self.news.clear)
        workspace.suggester.changed.connect(self._summary_due.start)
        workspace.questions.changed.connect(self._count_questions)
        workspace.questions.changed.connect(self._summary_due.start)
        workspace.jobs.changed.connect(self._watch_jobs)

    def _tell(self, news: str) -> None:
        self.news.setText(news)
        self._news_over.start()

    def _count_questions(self) -> None:
        store = self._workspace.questions
        counts = {"question": store.count, "note": store.unread_notes}
        self.counter.setText(", ".join(counted(count, noun) for noun, count in counts.items() if count))
        self.counter.setVisible(any(counts.values()))

    def _who(self) -> list[str]:
        if (counts := self._workspace.questions.head_count) is None:
            return []
        patients, visits = counts
        if not patients and has_aid(self._workspace.table):
            return ["Patients join your table once you confirm their diagnosis."]
        if not patients:
            return ["The table holds no patient yet."]
        return [counted(patients, "patient") + (f" with {counted(visits, 'visit')}." if visits > patients else ".")]

    def _summarise(self) -> None:
        table, suggester = self._workspace.table, self._workspace.suggester
        gaps, counts = sum(column.gap_count for column in table.findings), count_by_grade(suggester.suggestions)
        sentences = self._who()
        if fills := sum(len(column.fills) for column in table.columns):
            sentences.append("1 cell holds an estimate." if fills == 1 else f"{fills:,} cells hold estimates.")
        if suggester.problem:
            sentences.append(f"Suggestions have stopped: {suggester.problem}")
        elif suggested := sum(counts.values()):
            method = FillSettings.of(table).fill_method
            source = "Lacuna" if method.key == DEFAULT_METHOD else method.label
            some = f"{suggested:,} of the {gaps:,} gaps" if suggested < gaps else f"all {gaps:,} gaps"
            sentences.append(f"{source} suggests a value for {some if gaps > 1 else 'the one gap'}.")
        elif len(table):
            sentences.append({0: "There are no gaps.", 1: "There is 1 gap."}.get(gaps, f"There are {gaps:,} gaps."))
        self.summary.setText(" ".join(sentences) if self._workspace.document.is_open else "")

    def _newest_job(self) -> Job | None:
        return next((job for job in reversed(self._workspace.jobs.running.values()) if job.title), None)

    def _watch_jobs(self) -> None:
        if not self._tick.isActive():
            self._tick.start()

    def _show_job(self) -> None:
        job = self._newest_job()
        self._job_line.setVisible(job is not None)
        if job:
            self._step.setText(f"{job.title}…")
        else:
            self._tick.stop()

    def _cancel(self) -> None:
        if job := self._newest_job():
            self._workspace.jobs.cancel_for_user(job)
