"""Whom the list is for: their name, their profile and their history."""

import math

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QLayout, QTabWidget, QWidget

from engine.recommendation.data import Data
from engine.recommendation.query import AttributeProfile, Recommendation
from engine.table.listing import Listing
from engine.table.parsing import key_of
from engine.words import counted
from gui.widgets import STRETCH, button, clear, grow, holder, label, named, row, scrolling, stack, tooltip
from gui.widgets.bars import Bars, WeightBar
from gui.widgets.choices import choice, searchable
from gui.widgets.listing import EntryView

_MOST_VALUES, _MOST_ATTRIBUTES, _MOST_OPINIONS = 4, 12, 21


class PersonPane(QWidget):
    changed = Signal()

    def __init__(self, data: Data) -> None:
        super().__init__()
        self._data = data
        self.added: list[tuple[int, float]] = []
        self.name = searchable("Person", data.people, "Somebody new")
        self.name.setCurrentIndex(0)
        self.name.currentTextChanged.connect(self._rename)
        self._person = key_of(self.name.currentText())
        self.new = button("&New person", self._new_person)
        self.summary = label(kind="muted")
        self._profiles = stack(spacing=3)
        self.history = EntryView("This person's history", (19, 8))
        self.item = searchable("An item that the person has had", data.titles[: data.offered], "Add an item they had")
        steps = np.unique(np.linspace(0, len(data.scale) - 1, min(len(data.scale), _MOST_OPINIONS)).round().astype(int))
        self._opinions = [math.nan, *data.scale[steps][::-1].tolist()]
        self.opinion = choice("Their opinion of it", ["No opinion", *map(data.spell, self._opinions[1:])], 8)
        self.opinion.setEnabled(bool(len(steps)))
        self.add, self.forget = button("&Add", self._add), button("Remove added", self._start_over, kind="link")
        self.add.setEnabled(False)
        self.item.currentTextChanged.connect(lambda: self.add.setEnabled(self._chosen_item() is not None))
        self.add.setToolTip(tooltip("Counts for this list only; the history's table is not changed."))
        tabs = named(QTabWidget(), "About this person")
        tabs.addTab(scrolling(stack(self._profiles, STRETCH, margin=10)), "Profile")
        tabs.addTab(holder(stack(self.history)), "History")
        naming = row(grow(self.name), self.new)
        adding = row(self.opinion, self.add, STRETCH, self.forget)
        self.setLayout(stack(label("For whom", "heading"), naming, self.summary, tabs, self.item, adding, spacing=6))
        self.setFixedWidth(340)

    def show_recommendation(self, result: Recommendation, history: Listing) -> None:
        had, within, profiles = len(result.history), len(result.counted), result.profiles
        period = f", {within:,} of them in the period" if within < had else ""
        newcomer = "No history under this name, so the list would suit anybody. Add what they have had."
        self.summary.setText(f"{counted(had, 'item')} in their history{period}." if had else newcomer)
        self.forget.setVisible(bool(self.added))
        self.history.show_entries(history, np.arange(len(history)))
        clear(self._profiles)
        for summary in profiles[:_MOST_ATTRIBUTES]:
            self._profiles.addLayout(_bars(summary))
        if not profiles:
            self._profiles.addWidget(label("The profile appears once they have had an item with attributes.", "muted"))

    def _chosen_item(self) -> int | None:
        """Titles may repeat, so the list's own choice comes first."""
        text, place = self.item.currentText(), self.item.currentIndex()
        if place < 0 or self.item.itemText(place) != text:
            place = self.item.findText(text.strip(), Qt.MatchFlag.MatchFixedString)
        return place if place >= 0 else None

    def _add(self) -> None:
        if (item := self._chosen_item()) is not None:
            self.added.append((item, self._opinions[self.opinion.currentIndex()]))
            self._clear_entry()
            self.changed.emit()

    def _new_person(self) -> None:
        self.name.setCurrentIndex(-1)
        self.name.clearEditText()
        self._start_over()
        self.item.setFocus()

    def _rename(self, name: str) -> None:
        """The list respells a typed name when the focus leaves it, which makes nobody else of the person."""
        if key_of(name) != self._person:
            self._person = key_of(name)
            self._start_over()

    def _start_over(self) -> None:
        self.added.clear()
        self._clear_entry()
        self.changed.emit()

    def _clear_entry(self) -> None:
        self.item.setCurrentIndex(-1)
        self.item.clearEditText()
        self.opinion.setCurrentIndex(0)


def _bars(profile: AttributeProfile) -> QLayout:
    heading = label(profile.attribute.name, "heading")
    if not profile.attribute.is_list:
        heading.setToolTip(tooltip(f"Variety: {profile.entropy:.2f}; 0 where it is always the same."))
    bars, shown = Bars(profile.attribute.name, focusable=False), list(profile.units.items())[:_MOST_VALUES]
    bars.set_bars([WeightBar(value, n / profile.total, f"{n:,.10g}", f"{value}: {n:,.10g}.") for value, n in shown])
    bars.name_width = 140
    return stack(heading, bars, spacing=0)
