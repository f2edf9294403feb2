"""Entering one patient: a short list of the answers so far, and a search for the other findings.

It knows columns and texts only, so that any place can use it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QComboBox, QFrame, QLineEdit, QWidget

from engine.clinical.findings.bedside import is_found_by, title_of
from engine.table import Column, Scale
from gui.widgets import STRETCH, button, clear, delay, grow, holder, label, named, row, say, scrolling, stack, tooltip
from gui.widgets.choices import Choice

_FIELDS_AT_ONCE = 12  # a table of a thousand findings must not freeze the window
_MOST_OFFERED = 60
_TYPING_MS = 900  # the 3 of 37 is not taken while the 7 is on its way
_EDITOR_WIDTH = 140
_UNKNOWN = "unknown"


class FieldSpec(NamedTuple):
    column: Column
    hint: str = ""  # the range of the past cases
    sources: str = ""  # the findings that it is computed from, in words
    is_open: bool = False  # an answer that is not among its levels can be typed

    @property
    def key(self) -> tuple[object, ...]:
        """All that a field shows."""
        return self.column.id, self.column.spec, self.column.levels, self[1:]


class Remark(NamedTuple):
    text: str
    is_warning: bool = False
    can_confirm: bool = False
    units: Sequence[str] = ()  # to choose the past cases' unit from


class EntryLine(QLineEdit):
    """Leaves Undo and Redo to the window, except for text that is still being typed."""

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            is_undo = event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
            if is_undo and not (self.isModified() and self.text()):
                return False
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.text() == _UNKNOWN and not self.isModified() and event.text().strip():
            self.selectAll()  # an answer replaces the word, wherever the click left the cursor
        super().keyPressEvent(event)


class FindingField(QWidget):
    answered = Signal(int, str)

    def __init__(self, spec: FieldSpec, form: "FindingsForm") -> None:
        super().__init__()
        column, title = spec.column, title_of(spec.column)
        self.column_id, self._answer = column.id, ""
        self.typing = delay(self, _TYPING_MS, self.commit)
        self.editor: QLineEdit | QComboBox
        if spec.sources:
            self.editor = QLineEdit(placeholderText="computed", readOnly=True)
            self.editor.setAccessibleDescription(f"Computed from {spec.sources}.")
        elif column.levels:
            self.editor = choice = Choice(title)
            choice.addItems([_UNKNOWN, *column.levels])
            choice.activated.connect(self.commit)
            if spec.is_open or column.spec.scale == Scale.ORDINAL:  # a grade that no past case has can be typed
                choice.setLineEdit(typed := named(EntryLine(), title))
                choice.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
                typed.editingFinished.connect(self.commit)
        else:
            self.editor = line = EntryLine(placeholderText=spec.hint)
            line.setAccessibleDescription(f"Past cases: {spec.hint}. A unit may follow the number.")
            line.textEdited.connect(lambda: self.typing.start())
            line.editingFinished.connect(self.commit)
            line.returnPressed.connect(form.search_again)
        self.editor.setAccessibleName(title)
        self.editor.setToolTip(tooltip(self.editor.accessibleDescription() or title))
        self.editor.setFixedWidth(_EDITOR_WIDTH)
        self.name = label(title)
        self.name.setMinimumWidth(60)
        self.name.setToolTip(tooltip(column.spec.label or column.name))
        self.query, self.note = label("", "warning"), label("", "muted")
        self.confirm = button("It is right", lambda: form.confirmed.emit(column.id), kind="small")
        self.confirm.setAccessibleName(f"Use this value of {title}")
        self._asking = holder(row(grow(self.query), self.confirm))
        self.unit = Choice(f"Unit of {title} in the past cases")
        self.unit.setPlaceholderText("Say which unit the past cases are in")
        self.unit.textActivated.connect(lambda unit: form.unit_stated.emit(column.id, unit))
        self.setLayout(stack(row(self.name, self.editor), self.note, self._asking, self.unit, spacing=2))
        self.show_remarks(())

    def commit(self) -> None:
        self.typing.stop()
        if isinstance(self.editor, QLineEdit):
            self.editor.setModified(False)
            text = self._answer if self.editor.isReadOnly() else self.editor.text().strip()
        else:
            is_unknown = self.editor.currentIndex() == 0 and self.editor.currentText() == _UNKNOWN
            text = "" if is_unknown else self.editor.currentText().strip()
        if text != self._answer:
            self._answer = text
            self.answered.emit(self.column_id, text)

    def show_answer(self, text: str) -> None:
        """What is being typed stays, unless the answer has changed elsewhere."""
        if text == self._answer:
            return
        self._answer = text
        self.typing.stop()
        if isinstance(self.editor, QLineEdit):
            self.editor.setText(text)
            return
        if text and text not in (self.editor.itemText(place) for place in range(1, self.editor.count())):
            self.editor.addItem(text)
        levels = [self.editor.itemText(place) for place in range(1, self.editor.count())]
        self.editor.setCurrentIndex(levels.index(text) + 1 if text else 0)

    def show_remarks(self, remarks: Sequence[Remark]) -> None:
        warnings = [each for each in remarks if each.is_warning]
        say(self.note, " ".join(each.text for each in remarks if not each.is_warning))
        self.query.setText(" ".join(f"⚠ {each.text}" for each in warnings))
        self.confirm.setVisible(any(each.can_confirm for each in warnings))
        self._asking.setVisible(bool(warnings))
        self.unit.clear()
        self.unit.addItems([unit for each in warnings for unit in each.units])
        self.unit.setVisible(self.unit.count() > 0)


class FindingsForm(QFrame):
    """Give it the findings with `set_findings`, keep what `answered` tells, and give that back to `show_answers`."""

    answered = Signal(int, str)  # the column's id and the text; empty for unknown
    confirmed = Signal(int)  # the user stands by a queried value
    unit_stated = Signal(int, str)

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "card")
        self.fields: dict[int, FindingField] = {}  # those built so far, by column id
        self._specs: dict[int, FieldSpec] = {}
        self._answers: Mapping[int, str] = {}
        self._remarks: Mapping[int, Sequence[Remark]] = {}
        self._listed: list[int] = []
        self._order: list[int] = []  # of the answers, the newest first
        self._shows_all = False
        self.search = named(EntryLine(placeholderText="Add a finding: type its name"), "Find a finding")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._arrange)
        self.search.returnPressed.connect(self.focus_first)
        self.show_all = button("Show all", self._toggle_all, kind="link")
        self._count, self._rest, self._list = label("", "muted", wrap=False), label("", "muted"), stack(spacing=4)
        inner = stack(self._list, self._rest, STRETCH)
        inner.setContentsMargins(0, 0, 6, 0)
        self._area = scrolling(inner)
        heading = row(label("Findings", "heading", wrap=False), self._count, STRETCH, self.show_all)
        self.setLayout(stack(heading, self.search, self._area, margin=12, spacing=6))
        self._build_more = delay(self, 0, self._arrange)

    def set_findings(self, specs: Sequence[FieldSpec]) -> None:
        if [spec.key for spec in specs] != [spec.key for spec in self._specs.values()]:
            for field in self.fields.values():
                field.blockSignals(True)
            clear(self._list)
            self._specs, self.fields, self._listed = {spec.column.id: spec for spec in specs}, {}, []
            self._arrange()

    def show_answers(self, answers: Mapping[int, str]) -> None:
        """Texts by column id, those of computed findings too."""
        # One that is being typed in keeps its place, even while it is empty.
        typed_in = {column_id for column_id, field in self.fields.items() if field.editor.hasFocus()}
        held = [each for each in self._order if each in answers or each in typed_in]
        new = [each for each in answers if each not in held]
        self._answers, self._order = answers, [*new, *held]
        for column_id, field in self.fields.items():
            field.show_answer(answers.get(column_id, ""))
        self._arrange()
        if new and not (self._shows_all or self.search.text()):
            self._area.verticalScrollBar().setValue(0)

    def show_remarks(self, remarks: Mapping[int, Sequence[Remark]]) -> None:
        former, self._remarks = self._remarks, remarks
        for column_id in (former.keys() | remarks.keys()) & self.fields.keys():
            self.fields[column_id].show_remarks(remarks.get(column_id, ()))

    def commit(self) -> None:
        """Take what is being typed."""
        for field in list(self.fields.values()):
            field.commit()

    def start_over(self) -> None:
        """For another patient."""
        self._order = []
        self.search.clear()
        self.show_answers({})
        self.show_remarks({})

    def search_again(self) -> None:
        self.commit()
        if not self._shows_all:
            self.search.setFocus()
            self.search.clear()

    def focus_first(self) -> None:
        if self._listed and self.search.text().strip():
            field = self.fields[self._listed[0]]
            field.editor.setFocus()
            if isinstance(field.editor, QComboBox):
                field.editor.showPopup()
            else:
                field.editor.selectAll()

    def _toggle_all(self) -> None:
        self._shows_all = not self._shows_all
        self.show_all.setText("Only the answers" if self._shows_all else "Show all")
        self.search.clear()
        self._arrange()

    def _wanted(self) -> tuple[list[int], str]:
        """The ids to list, and a line to follow them."""
        search = self.search.text().strip()
        if not (search or self._shows_all):
            wanted = [each for each in self._order if each in self._specs]
            return wanted, "" if wanted else "Nothing yet. Answer a question, or type the name of a finding."
        found = [each for each, spec in self._specs.items() if is_found_by(spec.column, search)]
        found.sort(key=lambda each: not title_of(self._specs[each].column).casefold().startswith(search.casefold()))
        if len(found) > _MOST_OFFERED:
            return found[:_MOST_OFFERED], f"And {len(found) - _MOST_OFFERED:,} more. Type part of the name."
        return found, "" if found else "No finding has that name."

    def _arrange(self) -> None:
        wanted, rest = self._wanted()
        say(self._rest, rest)
        known = len(self._answers.keys() & self._specs.keys())
        self._count.setText(f"{known:,} of {len(self._specs):,}" if self._specs else "")
        unbuilt = [each for each in wanted if each not in self.fields]
        at_once = _FIELDS_AT_ONCE if self.isVisible() else _FIELDS_AT_ONCE // 4  # unseen, it can take its time
        for column_id in unbuilt[:at_once]:
            self._build(column_id)
        if len(unbuilt) > at_once:
            self._build_more.start()
        if (wanted := [each for each in wanted if each in self.fields]) == self._listed:
            return
        gone, self._listed = set(self._listed) - set(wanted), wanted
        former: QWidget = self.search
        for place, field in enumerate(map(self.fields.__getitem__, wanted)):
            if self._list.indexOf(field) != place:
                self._list.removeWidget(field)
                self._list.insertWidget(place, field)
            field.show()
            self.setTabOrder(former, field.editor)
            self.setTabOrder(field.editor, field.confirm)
            self.setTabOrder(field.confirm, former := field.unit)
        for column_id in gone:
            self.fields[column_id].hide()

    def _build(self, column_id: int) -> None:
        field = self.fields[column_id] = FindingField(self._specs[column_id], self)
        field.show_answer(self._answers.get(column_id, ""))
        field.show_remarks(self._remarks.get(column_id, ()))
        field.answered.connect(self.answered)
        if isinstance(field.editor, QComboBox):
            field.editor.activated.connect(lambda: self.search_again() if self.search.text() else None)
        field.hide()
        self._list.addWidget(field)
