"""Update from a newer export: the preview of what would change."""

from collections.abc import Callable
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem

from engine.building.replay import shaped_export
from engine.files.reading import OPEN_FILTER, Reading, ReadOptions
from engine.history import ChangeKind
from engine.progress import Progress
from engine.project.recorder import awaited
from engine.project.update import Outcome, Update, plan_update
from engine.project.update.export import ShapedExport
from engine.words import counted
from gui.dialogs import Dialog
from gui.project.controller import ProjectController
from gui.widgets import STRETCH, EmptyState, Pages, button, grow, holder, label, named, row, say, stack
from gui.widgets.choices import choice
from gui.widgets.listing import EntryView

_OUTCOME = Qt.ItemDataRole.UserRole
_KEYS = {
    "Column that names the patient": "(choose a column)",
    "Column that tells visits apart": "(nothing else)",
    "A third column to match by": "(nothing else)",
}


def open_update(project: ProjectController) -> None:
    if path := project.workspace.ask_file_to_open("Update from a newer export", OPEN_FILTER):
        UpdateDialog(project, path).open()


class UpdateDialog(Dialog):
    _export: ShapedExport
    _update: Update
    _ticks: np.ndarray

    def __init__(self, project: ProjectController, path: Path) -> None:
        super().__init__(project.workspace, "Update from a newer export", "saving")
        self._project, self._path, self._question = project, path, f"What “{path.name}” would change"
        self.keys = [choice(name, letters=18) for name in _KEYS]
        for box in self.keys:
            box.activated.connect(self._match_again)
        self.anyway = QCheckBox("I have checked this: update &anyway")
        self.anyway.clicked.connect(lambda: self._compare(self._keys))
        self._keys: list[int] | None = None  # as the user chose them
        self.sheet, self._notes = choice("The workbook's sheet", letters=18), label(kind="note")
        self.sheet.textActivated.connect(self._read)
        self._sheets = holder(row(label("Sheet", wrap=False), self.sheet))
        self.kinds = named(QListWidget(), "Kinds of change")
        self.kinds.setSpacing(2)
        self.kinds.setWordWrap(True)
        self.kinds.setFixedWidth(310)
        self.kinds.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.kinds.currentRowChanged.connect(self._show_entries)
        self.kinds.itemChanged.connect(self._tick_kind)
        self.view = EntryView("Differences; Space ticks one", (34, 22, 19, 18))
        self.view.entries.ticked.connect(self._count)
        self.empty = EmptyState("update")
        self._pages = Pages(self.empty, holder(row(self.kinds, self.view)))
        self.summary = label(kind="muted", wrap=False)
        self.apply = button("&Update the table", self._apply, kind="primary")
        advice = "Ticked lines take what the export says. Your own corrections stay unless you tick them."
        self._matching = holder(row(label("Match rows by", wrap=False), self.keys[0], label("and"), *self.keys[1:]))
        for widget in (self._sheets, self._notes, self._matching, self.anyway):
            widget.hide()
        self.answer = label(self._question, "title")
        above = (
            self.answer,
            label(advice, "muted"),
            self._notes,
            row(self._matching, self.anyway, STRETCH, self._sheets),
        )
        footer = row(self.summary, STRETCH, button("Cancel", self.reject), self.apply)
        self.setLayout(stack(*above, grow(self._pages), footer, margin=16, spacing=10))
        self.resize(1240, 620)
        self._read(None)

    def _start(self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], None]) -> None:
        self._say(f"{title}…")
        self.jobs.run(title, work, done, self._say)

    def _read(self, sheet: str | None) -> None:
        self._matching.hide()
        snapshot, path = self._project.snapshot(), self._path

        def read(progress: Progress) -> tuple[ShapedExport, Reading]:
            return shaped_export(awaited(snapshot, progress), path, ReadOptions(sheet=sheet), progress)

        self._start(f"Reading {self._path.name}", read, self._take)

    def _take(self, found: tuple[ShapedExport, Reading]) -> None:
        self._export, reading = found
        self._further_sheets = reading.further_sheets
        self.sheet.clear()
        self.sheet.addItems(reading.sheets)
        self.sheet.setCurrentText(reading.options.sheet or "")
        self._sheets.setVisible(len(reading.sheets) > 1)
        self.anyway.setChecked(False)
        self._compare(None)

    def _match_again(self) -> None:
        self.anyway.setChecked(False)
        places = [box.currentIndex() for box in self.keys]
        self._compare([self._update.shared[place - 1].id for place in places if place and places[0]])

    def _compare(self, keys: list[int] | None) -> None:
        snapshot, export = self._project.snapshot(), self._export
        self._keys, anyway = keys, self.anyway.isChecked()

        def compare(progress: Progress) -> Update:
            return plan_update(awaited(snapshot, progress), export, keys, progress, anyway)

        self._start("Comparing", compare, self._show)

    def _show_keys(self, update: Update) -> None:
        ids = [None, *(column.id for column in update.shared)]
        for box, none, key in zip_longest(self.keys, _KEYS.values(), update.keys):
            box.clear()
            box.addItems([none, *(column.name for column in update.shared)])
            box.setCurrentIndex(ids.index(key))
        self._matching.show()

    def _say(self, text: str) -> None:
        self._pages.say(text)
        self.answer.setText(self._question)
        self.summary.clear()
        self.apply.setEnabled(False)

    def _show(self, update: Update) -> None:
        self._update, self._ticks = update, update.recommended
        self._show_keys(update)
        self.anyway.setVisible(bool(update.doubts))
        overruled = () if update.is_stopped else update.doubts[:2]
        say(self._notes, " ".join([*overruled, *update.export.notes[:4], *update.notes[:4]]))
        self.kinds.clear()
        self.view.show_entries(update.listing, np.empty(0, int))
        self.view.entries.ticks, self.view.entries.tickable = self._ticks, update.choosable
        if not update.keys:
            return self._say("Choose the column that names each patient, so that the rows can be matched.")
        if update.is_stopped:
            advice = "Nothing has been changed. Match the rows by another column, or correct the table or the export."
            return self._say("\n\n".join(["The export does not seem to fit your table.", *update.doubts[:4], advice]))
        if not len(update.listing):
            return self._say("Your table holds everything that this export does. There is nothing to update.")
        self.kinds.addItem(f"All differences ({len(update.listing):,})")
        for outcome, count in update.counts().items():
            item = QListWidgetItem(f"{outcome.words} ({count:,})")
            item.setData(_OUTCOME, int(outcome))
            self.kinds.addItem(item)
        self.kinds.setCurrentRow(0)
        self._pages.show_content()
        self.answer.setText(update.answer)
        self._count()

    def _show_entries(self, place: int) -> None:
        if place >= 0:
            self.view.show_entries(self._update.listing, self._update.entries(self.kinds.item(place).data(_OUTCOME)))

    def _tick_kind(self, item: QListWidgetItem) -> None:
        self._ticks[self._update.outcomes == item.data(_OUTCOME)] = item.checkState() == Qt.CheckState.Checked
        self.view.viewport().update()
        self._count()

    def _count(self) -> None:
        totals, ticked = self._update.counts(), self._update.counts(self._ticks)
        self.kinds.blockSignals(True)
        for place, (outcome, total) in enumerate(totals.items(), 1):
            if outcome < Outcome.NOT_EXPORTED:
                some = Qt.CheckState.PartiallyChecked if outcome in ticked else Qt.CheckState.Unchecked
                self.kinds.item(place).setCheckState(Qt.CheckState.Checked if ticked.get(outcome) == total else some)
        self.kinds.blockSignals(False)
        matched = int(np.count_nonzero(self._update.matches >= 0))
        self.summary.setText(
            f"{matched:,} of the export's {counted(len(self._update.export), 'row')} matched. "
            f"{counted(sum(ticked.values()), 'change')} ticked; Undo takes the whole update back."
        )
        self.apply.setEnabled(bool(ticked))

    def _apply(self) -> None:
        self.accept()
        self._project.protect_like(self._path)
        edit = partial(self._update.apply, chosen=self._ticks)
        self._workspace.edit_in_background(f"Update from {self._path.name}", edit, ChangeKind.UPDATE)
        self._workspace.after_edits(partial(self._workspace.document.note_sheets, self._path, self._further_sheets))
