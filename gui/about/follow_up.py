"""The dialog that states a follow-up: its time, its status, and what each value of the status means."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QComboBox

from engine.clinical.design.edits import state_follow_ups
from engine.clinical.design.follow_up import MOST_LEVELS, Ending, with_events
from engine.clinical.design.outcomes import few_levels
from engine.history import Edit
from engine.table import Column
from engine.table.design import FollowUp
from gui.about.columns import DesignDialog
from gui.widgets import clear, form, label, named, scrolling, stack
from gui.widgets.choices import keyed_choice
from gui.workspace import Workspace

_ENDINGS = {
    Ending.CENSORED.value: "No event so far (censored)",
    Ending.EVENT.value: "The event",
    Ending.COMPETING.value: "Rules the event out (competing)",
}


class FollowUpDialog(DesignDialog):
    def __init__(self, workspace: Workspace, former: FollowUp | None) -> None:
        super().__init__(workspace, "Change the follow-up")
        self._table, self._former = workspace.table, former
        columns, shown = self._table.columns, former or FollowUp(())
        times = [column for column in columns if column.is_number or column.is_date]
        statuses = [c for c in columns if c.spec.role.is_studied and few_levels(c, MOST_LEVELS)]
        first, second, *_ = *shown.times, None, None
        self.time = column_choice(times, first, "None: no follow-up")
        self.other_time = column_choice(times, second, "No second column")
        self.start = column_choice(times, shown.start, "From zero: the time is a duration")
        self.status = column_choice(statuses, shown.status, "None: a value in the first time is the event")
        self.endings: dict[str, QComboBox] = {}
        self._levels = stack()
        fields = {"&Time or date": self.time, "Where that is &empty": self.other_time, "Counted &from": self.start}
        levels = scrolling(stack(self._levels, None), "")
        levels.setMinimumHeight(130)
        self.lay_out(
            "How long was each patient followed, and what happened?",
            "These columns become outcomes: they are neither filled nor used to fill or diagnose.",
            stack(form({**fields, "&How it ended": self.status}), levels),
        )
        self.status.currentIndexChanged.connect(self._list_levels)
        self._list_levels()

    def _list_levels(self) -> None:
        clear(self._levels)
        self.endings = {}
        if (status := self._table.find(self.status.currentData())) is None:
            return
        former = self._former
        likely = former if former and former.status == status.id else with_events(FollowUp(()), status)
        lines = form({})
        for level in few_levels(status, MOST_LEVELS):
            ending = Ending.EVENT if level in likely.events else Ending(2 * (level in likely.competing))
            self.endings[level] = named(keyed_choice(_ENDINGS, ending.value), f"Meaning of {level}")
            lines.addRow(label(f"“{level:.40}” means", wrap=False), self.endings[level])
        self._levels.addLayout(lines)

    def edit(self) -> Edit:
        chosen = []
        if self.time.currentData() is not None:
            times = tuple(box.currentData() for box in (self.time, self.other_time) if box.currentData() is not None)
            if self._former and times == self._former.times[:2]:  # an inferred one may have a third
                times = self._former.times
            events, competing = (
                tuple(level for level, box in self.endings.items() if box.currentData() == ending)
                for ending in (Ending.EVENT, Ending.COMPETING)
            )
            chosen.append(FollowUp(times, self.status.currentData(), events, competing, self.start.currentData()))
        follow_ups = list(self._table.design.follow_ups)
        place = follow_ups.index(self._former) if self._former in follow_ups else len(follow_ups)
        follow_ups[place : place + 1] = chosen
        state_follow_ups(self._table, chosen)  # a refusal comes while the dialog is still open
        return partial(state_follow_ups, follow_ups=follow_ups)


def column_choice(columns: Sequence[Column], chosen: int | None, none: str) -> QComboBox:
    titles = {None: none} | {column.id: f"{column.name:.60}" for column in columns}
    return keyed_choice(titles, chosen if chosen in titles else None)
