"""The work-up on the screen, and the jobs that keep the model and the result in step with it and with the table."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module

import numpy as np
from PySide6.QtCore import QObject, Signal

from engine.clinical.findings.bedside import in_words
from engine.diagnosis import wording
from engine.diagnosis.aid import Aid
from engine.diagnosis.aid.stored import aid_of
from engine.diagnosis.assessment import Answers, Assessment, assess, differential
from engine.diagnosis.cases import CaseSummary, PastCases, past_cases
from engine.diagnosis.entropy_rule import edges_of
from engine.diagnosis.model import Model, fit
from engine.diagnosis.recalibration import KeptRecalibration
from engine.diagnosis.settings import DiagnosisSettings, needs_learning
from engine.diagnosis.validation import Validation, validate
from engine.diagnosis.work_ups import WorkUp, WorkUps, keep, now, spell_time
from engine.history import ChangeKind, TableChange
from engine.progress import Progress
from engine.table import Column, Table
from engine.table.edits import change_spec
from gui.widgets import delay
from gui.workspace import Workspace
from gui.workspace.jobs import JobScope

_PAUSE_MS = 200  # after an edit of the table, in case another follows


class Consultation(QObject):
    cases_changed = Signal()
    work_up_changed = Signal()  # `work_up`, `work_ups` or `answers`
    turned = Signal()  # to another patient
    changed = Signal()  # `result`, `validation` or `problem`

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.workspace, self.jobs = workspace, JobScope(workspace.jobs)
        self.work_ups, self.work_up = WorkUps.of(workspace.table), WorkUp()
        self.answers: dict[int, str] = {}  # by column id
        self.cases: CaseSummary | None = None
        self.model: Model | Aid | None = None
        self.edges: list[np.ndarray] = []
        self.result: Assessment | None = None
        self.change = ""  # what the latest answers did to the result
        self.validation: Validation | None = None
        self.problem = ""
        self._is_shown = self._is_learnt = self._is_resumed = False
        self._is_due = True
        self._then: Callable[[], object] | None = None
        self._pause = delay(self, _PAUSE_MS, self.learn)
        workspace.document.changed.connect(self._follow_table)

    @property
    def row(self) -> int | None:
        """Where the patient is in the table, if there."""
        return self.work_up.row(self.workspace.table)

    @property
    def is_learnt(self) -> bool:
        """Whether `model` is that of the present table."""
        return self._is_learnt

    @property
    def is_current(self) -> bool:
        """Whether `result` is that of the present answers and table."""
        return self.result is not None and self._is_learnt and not self.jobs.get("assess")

    @property
    def shares(self) -> np.ndarray:
        assert self.cases
        return self.cases.shares(DiagnosisSettings.of(self.workspace.table))

    @property
    def track_record(self) -> str:
        if isinstance(self.model, Aid):
            return self.model.card.track_record
        return wording.track_record(self.validation.checks[0]) if self.validation else ""

    # The patient

    def start(self, row: int | None) -> None:
        """A new patient, or the one in this row. The former stays among the open cases."""
        self.take_typing()
        row_id = None if row is None else int(self.workspace.table.row_ids[row])
        begun = (each for each in self.work_ups.open if row_id is not None and each.row_id == row_id)
        self._turn_to(next(begun, WorkUp(row_id=row_id)))

    def resume(self, number: int) -> None:
        self.take_typing()
        if number != self.work_up.number and (work_up := self.work_ups.find(number)):
            self._turn_to(work_up)

    def take_typing(self) -> None:
        self.workspace.selection.commit_requested.emit()

    def when_current(self, then: Callable[[], object]) -> None:
        """Call `then` once the result includes what is being typed."""
        self.take_typing()
        if self.is_current:
            then()
        else:
            self._then = then

    def answer(self, column_id: int, text: str) -> None:
        column = self.workspace.table.find(column_id)
        if isinstance(self.model, Aid):  # the answer is in its unit, whatever became of the project's column
            column = next((each for each in self.model.cases.findings if each.id == column_id), column)
        if column is not None and text.strip() != self.answers.get(column_id, ""):
            work_up = self.work_up.with_answer(column, text, now(), self._is_resumed)
            self._is_resumed = False
            self._keep("Enter a finding", replace(work_up, unobtainable=tuple({*work_up.unobtainable} - {column_id})))

    def confirm(self, column_id: int) -> None:
        work_up = self.work_up
        if column_id not in work_up.current:  # it comes from the patient's row
            work_up = work_up.with_answer(self.workspace.table.column(column_id), self.answers[column_id], now())
        self._keep("Confirm a finding", work_up.with_confirmed(column_id))

    def state_unit(self, column_id: int, unit: str) -> None:
        self.workspace.edit("State the unit", lambda table: change_spec(table, column_id, unit=unit))

    def set_unobtainable(self, column_ids: tuple[int, ...]) -> None:
        self._keep("Skip a question" if column_ids else "Ask again", replace(self.work_up, unobtainable=column_ids))

    def rename(self, name: str) -> None:
        if name.strip() != self.work_up.name:
            self._keep("Name a work-up", replace(self.work_up, name=name.strip()))

    def _keep(self, label: str, work_up: WorkUp) -> None:
        self.work_up = work_up = self.work_ups.numbered(work_up)
        self.workspace.edit(label, lambda table: keep(table, work_up))

    def _turn_to(self, work_up: WorkUp) -> None:
        former, self.work_up, self._is_resumed = self.work_up, work_up, True
        self.result, self.change, self.answers = None, "", work_up.answers(self.workspace.table)
        self._then = None
        self.jobs.cancel("assess")
        self.turned.emit()
        self.work_up_changed.emit()
        if former.row_id == work_up.row_id and (self._is_learnt or self.jobs.get("learn")):
            self._assess()
        else:
            self.learn()
        self.changed.emit()

    def _follow_table(self, change: TableChange) -> None:
        before, self.work_ups = self.work_ups, WorkUps.of(change.after)
        if needs_learning(change):
            self.stop()
            self._is_due = True
            if self._is_shown:
                self._pause.start()
        shown = self.work_ups.find(self.work_up.number) or WorkUp(row_id=self.work_up.row_id)
        if change.kind in (ChangeKind.UNDO, ChangeKind.REDO):  # what is undone must be seen
            shown = next((each for each in self.work_ups.cases if each != before.find(each.number)), shown)
        if (shown.number, shown.row_id) != (self.work_up.number, self.work_up.row_id):
            self._turn_to(shown)
            return
        self.work_up, self.answers = shown, shown.answers(change.after)
        self.work_up_changed.emit()
        self._assess()
        if not self._is_learnt:
            self.changed.emit()

    # The model

    def set_shown(self, is_shown: bool) -> None:
        """Edits made while the place is out of view are learnt from when it returns."""
        self._is_shown = is_shown
        if is_shown and self._is_due:
            self.learn()

    def learn(self) -> None:
        self.stop()
        self._is_due = False
        table, row, self.problem = self.workspace.table, self.row, ""

        def work(progress: Progress) -> Aid | tuple[PastCases, list[np.ndarray]]:
            if aid := aid_of(table):
                return _as_used(aid, table)
            cases = past_cases(table, row, progress)
            progress.check()
            return cases, edges_of(cases, DiagnosisSettings.of(table).ranges)

        self.jobs.run("Reading the past cases", work, self._fit, self._fail, name="learn")
        self.changed.emit()

    def stop(self) -> None:
        self._pause.stop()
        self._is_learnt, self._then = False, None
        self.jobs.cancel_all()

    def close(self) -> None:
        self.workspace.document.changed.disconnect(self._follow_table)
        self.stop()

    def _fit(self, found: Aid | tuple[PastCases, list[np.ndarray]]) -> None:
        self.result = self.validation = None
        if isinstance(found, Aid):
            self.cases, self.edges = found.cases, []
            self._ready(found)
        else:
            cases, earlier = found[0], self.model if isinstance(self.model, Model) else None
            self.cases, self.edges = found
            title = "Learning from the past cases"
            self.jobs.run(title, lambda progress: fit(cases, progress, earlier), self._ready, self._fail, name="learn")
        self.cases_changed.emit()
        self.changed.emit()

    def _ready(self, model: Model | Aid) -> None:
        self.model, self._is_learnt, edges = model, True, self.edges
        self._assess()
        if isinstance(model, Model):

            def work(progress: Progress) -> Validation:
                validation = validate(model, edges, progress)
                for check in validation.checks:
                    check.evaluation.precompute(progress)
                import_module("gui.plots.calibration")  # pyqtgraph would stall the window's thread
                return validation

            self.jobs.run("", work, self._validated, name="validate")

    def _assess(self) -> None:
        if not (self.model and self._is_learnt):
            return
        model, work_up, table = self.model, self.work_up, self.workspace.table
        former = self.result if self.result and self.result.model is model else None
        bands, settings = former.bands if former else None, DiagnosisSettings.of(table)

        def work(_: Progress) -> tuple[Assessment, str]:
            result = assess(model, answers_of(work_up, table), settings, bands)
            if not (latest := work_up.latest):
                return result, ""
            earlier = answers_of(work_up.before_latest, table)
            before = former if former and former.answers == earlier else differential(model, earlier, settings)
            titles = [f"{in_words(each.finding, False)} {each.text or 'withdrawn'}" for each in latest]
            change = wording.change(before, result, titles)
            return result, f"Added {spell_time(latest[-1].time)}. {change}" if change and latest[0].sitting else change

        self.jobs.run("", work, self._assessed, self._fail, name="assess")

    def _assessed(self, found: tuple[Assessment, str]) -> None:
        self.result, self.change = found
        then, self._then = self._then, None
        self.changed.emit()
        if then:
            then()

    def _validated(self, validation: Validation) -> None:
        self.validation = validation
        self.changed.emit()

    def _fail(self, problem: str) -> None:
        self.stop()
        self.problem, self.result, self.validation = problem, None, None
        self.changed.emit()


def _as_used(aid: Aid, table: Table) -> Aid:
    """With the project's recalibration, and the units that the user has stated where the aid has none."""

    def with_unit(column: Column) -> Column:
        own = table.find(column.id)
        if column.spec.unit or own is None or own.spec.conversions:
            return column
        return column.with_spec(replace(column.spec, unit=own.spec.unit))

    recalibration = KeptRecalibration.of(table).applying_to(aid.cases) or aid.predictor.recalibration
    cases = replace(aid.cases, findings=tuple(map(with_unit, aid.cases.findings)))
    return replace(aid, cases=cases, predictor=replace(aid.predictor, recalibration=recalibration))


def answers_of(work_up: WorkUp, table: Table) -> Answers:
    return Answers(work_up.answers(table), work_up.confirmed, work_up.unobtainable)
