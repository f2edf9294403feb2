"""The choices that state a comparison. Each is an undoable edit of the table's settings."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFrame, QWidget

from engine.clinical.design.outcomes import few_levels
from engine.table import Table
from engine.table.design import FollowUp
from engine.treatment.settings import (
    MOST_ARMS,
    Better,
    TreatmentSettings,
    counted_levels,
    earlier_findings,
    possible_outcomes,
    possible_treatments,
)
from gui.study.ticks import TickList
from gui.widgets import grow, holder, label, stack
from gui.widgets.choices import KeyedChoice
from gui.workspace import Workspace


class QuestionForm(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._settings = workspace, TreatmentSettings()
        self.treatment: KeyedChoice = KeyedChoice(
            "Treatment", lambda: self._state(treatment=self.treatment.key, reference="", randomised=False)
        )
        self.reference: KeyedChoice = KeyedChoice("Compared with", lambda: self._state(reference=self.reference.key))
        self.outcome = KeyedChoice("Outcome", self._choose_outcome)
        self.event_level: KeyedChoice = KeyedChoice(
            "The value that is counted", lambda: self._state(event=self.event_level.key, better=None)
        )
        self.better: KeyedChoice = KeyedChoice("Which way is better", lambda: self._state(better=self.better.key))
        for choice in (self.treatment, self.reference, self.outcome, self.event_level, self.better):
            choice.setPlaceholderText("Choose…")
        self.horizon = QDoubleSpinBox(decimals=2, minimum=0.01, maximum=1e7)
        self.horizon.setKeyboardTracking(False)
        self.horizon.setAccessibleName("Counted up to this time")
        self.randomised = QCheckBox("The treatment was &randomised")
        self.findings = TickList("Findings known before the treatment")
        controls: list[QWidget] = [self.treatment, self.reference, self.outcome, self.event_level, self.horizon]
        self._fields = {
            control: holder(stack(label(control.accessibleName(), "muted"), control, spacing=1))
            for control in (*controls, self.better)
        }
        ticks = stack(label("Findings known before the treatment", "muted"), self.findings, spacing=1)
        self.setLayout(stack(*self._fields.values(), self.randomised, grow(ticks), spacing=6))
        self.setFixedWidth(250)
        self.horizon.valueChanged.connect(lambda time: self._state(horizon=time))
        self.randomised.clicked.connect(lambda: self._state(randomised=self.randomised.isChecked()))
        self.findings.toggled.connect(self._tick)

    def show_question(self, table: Table, settings: TreatmentSettings) -> None:
        """`settings` as stated; a change is made to them."""
        self._settings = settings
        self.treatment.offer({c.id: c.name for c in possible_treatments(table)}, settings.treatment)
        outcomes: dict[FollowUp | int, str] = {one: _title(table, one) for one in table.design.follow_ups}
        outcomes |= {c.id: c.name for c in possible_outcomes(table) if c.id != settings.treatment}
        self.outcome.offer(outcomes, settings.follow_up or settings.outcome)
        self.randomised.setChecked(settings.randomised)
        self.findings.offer({c.id: (c.name, c.id not in settings.left_out) for c in earlier_findings(table, settings)})
        self.show_defaults(table, settings)

    def show_defaults(self, table: Table, taken: TreatmentSettings) -> None:
        """What the comparison took where nothing was stated."""
        treatment, outcome = table.find(taken.treatment), None if taken.follow_up else table.find(taken.outcome)
        levels = counted_levels(outcome) if outcome else []
        self.reference.offer(
            {arm: arm for arm in (few_levels(treatment, MOST_ARMS) if treatment else ())}, taken.reference
        )
        self.event_level.offer({level: level for level in levels}, taken.event)
        words = ("Fewer such patients", "More such patients") if levels or taken.follow_up else ("Lower", "Higher")
        self.better.offer(dict(zip(Better, words, strict=True)), taken.better)
        if taken.follow_up and (time := table.find(taken.follow_up.times[0])):
            self.horizon.blockSignals(True)
            self.horizon.setSuffix(f" {'days' if time.is_date else time.spec.unit}".rstrip())
            self.horizon.setDecimals(0 if time.is_date else min(time.decimals, 2))
            self.horizon.setValue(taken.horizon or 0)
            self.horizon.blockSignals(False)
        self._fields[self.event_level].setVisible(bool(levels))
        self._fields[self.horizon].setVisible(taken.follow_up is not None and taken.horizon is not None)

    def _choose_outcome(self) -> None:
        key = self.outcome.key
        follow_up, outcome = (key, None) if isinstance(key, FollowUp) else (None, key)
        if (follow_up, outcome) != (self._settings.follow_up, self._settings.outcome):
            self._state(follow_up=follow_up, outcome=outcome, event="", horizon=None, better=None)

    def _tick(self, column_id: int, is_ticked: bool) -> None:
        others = tuple(key for key in self._settings.left_out if key != column_id)
        self._state(left_out=others if is_ticked else (*others, column_id))

    def _state(self, **changes: Any) -> None:
        self._settings = replace(self._settings, **changes)
        self._workspace.edit("Change the comparison of treatments", self._settings.stored_in)


def _title(table: Table, follow_up: FollowUp) -> str:
    name = table.column(follow_up.times[0] if follow_up.status is None else follow_up.status).name
    return f"{name}{': ' * bool(follow_up.events)}{' or '.join(follow_up.events)}, by a chosen time"
