"""Drop-down lists that stay quick and narrow with any number of the user's own texts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QStringListModel, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QListView

from engine.table import Column, Role, Scale
from engine.table.summary import choices

SCALES = {
    Scale.RATIO: "Amount from zero, like weight (ratio)",
    Scale.INTERVAL: "Number with no true zero, like °C (interval)",
    Scale.ORDINAL: "Ordered levels, like mild to severe (ordinal)",
    Scale.NOMINAL: "Categories, like blood group (nominal)",
}
ROLES = {
    Role.FINDING: "Finding: its gaps are filled",
    Role.DIAGNOSIS: "Diagnosis: what findings should tell apart",
    Role.OUTCOME: "Outcome: known only afterwards",
    Role.TREATMENT: "Treatment: the arms that are compared",
    Role.IDENTIFIER: "Identifier of the patient",
    Role.DATE: "Date",
    Role.TEXT: "Free text",
    Role.IGNORED: "Ignored",
}
_YES_OR_NO = ({"yes", "no"}, {"y", "n"}, {"true", "false"})


def kind_of(column: Column) -> str:
    """The scale and role in a word or two, for a header."""
    spec = column.spec
    if spec.role not in (Role.FINDING, Role.OUTCOME):
        return f"★ {spec.role}" if spec.role == Role.DIAGNOSIS else str(spec.role)
    kind = "number" if column.is_number else "grades" if spec.scale == Scale.ORDINAL else "categories"
    if column.gap_count == len(column) and spec.guessed:
        kind = "empty"
    elif len(levels := choices(column)) == 2 and {level.casefold() for level in levels} in _YES_OR_NO:
        kind = "yes or no"
    return kind if spec.role == Role.FINDING else f"{kind} · {spec.role}"


class Choice(QComboBox):
    """Scrolling the page over it never changes its answer."""

    def __init__(self, name: str) -> None:
        super().__init__(minimumContentsLength=8, maxVisibleItems=16)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 24, 600))
        super().showPopup()


class KeyedChoice(Choice):
    """Shows titles and gives their keys. `changed` is called for the user's choices only.

    A key that is not on offer chooses the first, or none if there is a placeholder text.
    """

    def __init__(self, name: str, changed: Callable[[], object], titles: Mapping[Any, str] | None = None) -> None:
        super().__init__(name)
        self.activated.connect(lambda _: changed())
        self.offer(titles or {})

    @property
    def key(self) -> Any:
        return self._keys[self.currentIndex()] if self.currentIndex() >= 0 else None

    def offer(self, titles: Mapping[Any, str], chosen: object = None) -> None:
        self._keys = list(titles)
        self.clear()
        self.addItems(list(titles.values()))
        self.choose(chosen)

    def offer_columns(self, columns: Iterable[Column], chosen: int | None, none: str = "") -> None:
        titles: dict[int | None, str] = {None: none} if none else {}
        self.offer(titles | {column.id: column.name for column in columns}, chosen)

    def choose(self, key: object) -> None:
        self.setCurrentIndex(self._keys.index(key) if key in self._keys else -1 if self.placeholderText() else 0)


def choice(name: str, options: Sequence[str] = (), letters: int = 12) -> QComboBox:
    """As wide as asked, however long or many its options."""
    box = QComboBox(minimumContentsLength=letters)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setAccessibleName(name)
    box.setView(QListView(uniformItemSizes=True))
    box.setModel(QStringListModel(list(options), box))
    return box


def keyed_choice(titles: Mapping[Any, str], chosen: object = None) -> QComboBox:
    """Shows the titles, and gives their keys as `currentData`."""
    box = QComboBox()
    for key, title in titles.items():
        box.addItem(title, key)
    if chosen is not None:
        box.setCurrentIndex(box.findData(chosen))
    return box


def searchable(name: str, options: Sequence[str], hint: str) -> QComboBox:
    """A choice that can be typed, by any part of it."""
    box = choice(name, options)
    box.setEditable(True)
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setCurrentIndex(-1)
    completer, field = box.completer(), box.lineEdit()
    assert completer and field
    completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
    completer.setFilterMode(Qt.MatchFlag.MatchContains)
    field.setPlaceholderText(hint)
    return box
