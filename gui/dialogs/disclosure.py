"""The list in which the user sees, and may overrule, what leaves a table."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from engine.clinical.disclosure import Choices, Disclosure, HarmlessWords, disclose, vouched_words
from engine.table import Role
from engine.table.parsing import key_of
from gui.dialogs import Dialog
from gui.widgets import STRETCH, button, label, named, row, stack, tooltip
from gui.workspace import Workspace

INCLUDED, CHANGE, AS_RECORDED = range(3)
_STATES = Qt.CheckState.Unchecked, Qt.CheckState.Checked
_WORDS_TITLE = "Words that others may see"


class DisclosureList(QTreeWidget):
    """Columns with unknown words come first, each word with a tick; then those that are left out, or changed."""

    chosen = Signal()

    def __init__(
        self, unchanged: str = "Everything", ticked: str = "Everything as recorded", held: str = "“{}”"
    ) -> None:
        """The texts say what others get of a column that needs no change, of one that is ticked, and of a word
        that is held back."""
        super().__init__()
        self._unchanged, self._ticked, self._held = unchanged, ticked, held
        named(self, "Columns that others will see")
        self.setHeaderLabels(["Include", "What others get", "As recorded"])
        self.setStyleSheet("QTreeView::item { padding: 3px; }")
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setAllColumnsShowFocus(False)
        self.setSelectionBehavior(QTreeWidget.SelectionBehavior.SelectItems)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(CHANGE, QHeaderView.ResizeMode.Stretch)
        self.setColumnWidth(INCLUDED, 270)
        self.disclosure: Disclosure | None = None  # with the user's ticks
        self._items: dict[int, QTreeWidgetItem] = {}
        self.words: dict[tuple[int, str], QTreeWidgetItem] = {}  # by column id and word
        self.itemChanged.connect(self._take_ticks)

    def show_disclosure(self, disclosure: Disclosure) -> None:
        self.disclosure, self._default = disclosure, disclosure.choosing(Choices(words=disclosure.harmless))
        bare = disclosure.choosing(Choices(words=frozenset()))
        changes = {column.id: bare.change(column.id) for column in disclosure.source.columns}
        order = sorted(changes, key=lambda key: (not bare.held(key), bare.leaves(key), not changes[key]))
        with QSignalBlocker(self):
            for column in map(disclosure.source.column, order):
                self._items[column.id] = item = QTreeWidgetItem(self, [column.name])
                item.setToolTip(INCLUDED, tooltip(column.name))
                item.setCheckState(INCLUDED, _STATES[disclosure.leaves(column.id)])
                if bare.leaves(column.id) and changes[column.id]:
                    item.setCheckState(AS_RECORDED, _STATES[column.id in disclosure.choices.as_recorded])
                self._add_words(item, column.id, list(bare.held(column.id)))
        self.expandAll()
        self._take_ticks()

    def _add_words(self, parent: QTreeWidgetItem, column_id: int, words: list[str]) -> None:
        if len(words) > 2:
            parent = QTreeWidgetItem(parent, [f"All {len(words):,} below name nobody"])
            parent.setFlags(parent.flags() | Qt.ItemFlag.ItemIsAutoTristate)
        for word in words:
            self.words[column_id, word] = item = QTreeWidgetItem(parent, [word])
            item.setToolTip(INCLUDED, tooltip(word))
            item.setCheckState(INCLUDED, _STATES[key_of(word) in self._default.harmless])

    def item_of(self, column_id: int) -> QTreeWidgetItem:
        return self._items[column_id]

    def remember_words(self, workspace: Workspace) -> None:
        """A word is asked about once. One that was ticked from the start holds for this output only."""
        stored = HarmlessWords.of(workspace.table).words
        if self.disclosure and (words := self.disclosure.harmless - (self._default.harmless - stored)) != stored:
            workspace.edit(_WORDS_TITLE, HarmlessWords(words).stored_in)

    def _take_ticks(self, changed: QTreeWidgetItem | None = None) -> None:
        with QSignalBlocker(self):
            for same in [key_of(word) for (_, word), item in self.words.items() if item is changed]:
                for twin in (item for (_, word), item in self.words.items() if key_of(word) == same):
                    twin.setCheckState(INCLUDED, changed.checkState(INCLUDED))  # type: ignore[union-attr]
            ticks = {key_of(word): _is_ticked(item) for (_, word), item in self.words.items()}
            words = frozenset(key for key in {*self._default.harmless, *ticks} if ticks.get(key, True))
            default = self._default.choosing(Choices(words=words))
            left_out = frozenset(key for key, item in self._items.items() if not _is_ticked(item))
            as_recorded = frozenset(
                key for key, item in self._items.items() if not default.leaves(key) or _is_ticked(item, AS_RECORDED)
            )
            self.disclosure = default.choosing(Choices(as_recorded - left_out, left_out, words))
            for key, item in self._items.items():
                if key in left_out:
                    _say(item, "Nothing" if default.leaves(key) else f"Nothing. {default.change(key)}")
                elif key in as_recorded:
                    _say(item, f"{self._ticked}, because you ticked it")
                else:
                    _say(item, default.change(key) or self._unchanged)
            held = {key: self.disclosure.held(key) for key in self._items}
            for (key, word), item in self.words.items():
                alias = held[key].get(word)
                shown = f"{self._held.format(alias)}, until you tick that it names nobody" if alias else "This word"
                _say(item, "Nothing" if key in left_out else shown)
        self.chosen.emit()


def _is_ticked(item: QTreeWidgetItem, box: int = INCLUDED) -> bool:
    return item.checkState(box) == Qt.CheckState.Checked


def _say(item: QTreeWidgetItem, text: str) -> None:
    item.setText(CHANGE, text)
    item.setToolTip(CHANGE, tooltip(text))


class WordsDialog(Dialog):
    """For pictures and the documents that have no list of their own."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, _WORDS_TITLE, "exporting")
        self.summary, self.columns = label("Looking for words that could be names…"), DisclosureList()
        self.columns.setColumnHidden(AS_RECORDED, True)
        self.save = button("Use these", self.accept, kind="primary")
        self.accepted.connect(lambda: self.columns.remember_words(workspace))
        buttons = row(STRETCH, button("Cancel", self.reject), self.save)
        self.setLayout(stack(label(_WORDS_TITLE, "title"), self.summary, self.columns, buttons, margin=20, spacing=10))
        self.resize(820, 560)
        self.jobs.run("", partial(disclose, workspace.table), self._offer, self.summary.setText)

    def _offer(self, disclosure: Disclosure) -> None:
        self.columns.show_disclosure(disclosure)
        with QSignalBlocker(self.columns):
            for item in (self.columns.item_of(column.id) for column in disclosure.source.columns):
                item.setHidden(not item.childCount())
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
            vouched = set(map(key_of, vouched_words(disclosure.source, Role.TREATMENT)))
            for (_, word), item in self.columns.words.items():
                item.setDisabled(key_of(word) in vouched)  # only ticks are saved, so to untick it would not last
        self.summary.setText(
            "Lacuna cannot tell these words from surnames. Tick those that name nobody; in copies, documents and "
            "pictures the others get a number."
            if self.columns.words
            else "Lacuna knows all the words that five patients share in this table, so there is nothing to tick."
        )
