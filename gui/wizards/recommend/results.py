"""The second step: the ranked list for one person, the consensus opinions, and how well each method does."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit, QTabWidget, QWidget

from engine.files.writing import write_listing
from engine.progress import Progress
from engine.recommendation import listings
from engine.recommendation.query import VERDICT_WORDS, Recommendation, RecommendationQuery, recommend
from engine.recommendation.ranker import Ranker
from engine.table.listing import Listing
from gui.widgets import STRETCH, EmptyState, Pages, button, grow, holder, label, named, row, scrolling, stack
from gui.widgets.listing import EntryView
from gui.widgets.messages import show_problem
from gui.wizards.recommend.accuracy import AccuracyPage
from gui.wizards.recommend.options import Options
from gui.wizards.recommend.person import PersonPane
from gui.workspace import EXCEL_OR_CSV, Workspace
from gui.workspace.jobs import JobScope

_LISTED = 20
_VERDICT_COLUMN = 3
_CONSENSUS = (
    "The consensus is the opinion closest to everybody's. Unlike the mean, it is always one that somebody gave."
)


class RecommendationPage(QWidget):
    def __init__(self, workspace: Workspace, ranker: Ranker, title: str, back: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, self._ranker, self._data = workspace, ranker, ranker.signals.data
        self._result: Recommendation | None = None
        self.jobs = JobScope(workspace.jobs)
        self.person, self.options = PersonPane(self._data), Options(self._data)
        self.accuracy = AccuracyPage(self.jobs, self._data, self.options.rule)
        self.tabs = named(QTabWidget(), "Views of the recommendation")
        self.tabs.addTab(self._ranking_page(), "Ranked list")
        self.tabs.addTab(self._consensus_page(), "Consensus opinions")
        self.tabs.addTab(self.accuracy, "How often it is right")
        self.tabs.currentChanged.connect(self._turn)
        self.export = button("&Export this list…", self._export, "export-variant")
        header = row(grow(label(title, "heading")), button("Change &tables…", back), self.export)
        notes = [label(" ".join(self._data.notes), "note")] if self._data.notes else []
        self.setLayout(stack(header, *notes, self.tabs, spacing=4))
        self.person.changed.connect(self._ask)
        self.options.changed.connect(self._ask)
        self.options.details.toggled.connect(self._show_details)
        self._ask()

    def _ranking_page(self) -> QWidget:
        self.ranking = EntryView("Recommended items, the best first", (5, 25, 15, 20))
        self.ranking.selectionModel().currentRowChanged.connect(lambda index: self._explain(index.row()))
        self.item, self._attributes = label(kind="title"), label(kind="muted")
        self.why, self.against, self.verdict = label(), label(), label()
        self._verdict_heading = label(kind="heading")
        parts = (
            (label("For", "heading"), self.why),
            (label("Against", "heading"), self.against),
        )
        self._ruling = holder(stack(self._verdict_heading, self.verdict, STRETCH, spacing=2))
        columns = row(*(stack(*part, STRETCH, spacing=2) for part in parts), self._ruling, spacing=18)
        for position, share in enumerate((5, 3, 3)):
            columns.setStretch(position, share)
        details = scrolling(stack(self.item, self._attributes, columns, STRETCH, margin=2, spacing=4))
        details.setFixedHeight(190)
        self.empty = EmptyState("thumb-up-outline", "Ranking…")
        self._pages = Pages(self.empty, holder(stack(self.ranking, details)))
        return holder(row(self.person, stack(self.options, self._pages), margin=10, spacing=16), "page")

    def _consensus_page(self) -> QWidget:
        self.consensus = EntryView("Consensus opinions", (32, 11, 8, 10, 9))
        self.search = QLineEdit(placeholderText="Search for an item or attribute", clearButtonEnabled=True)
        self.search.setAccessibleName("Search the items")
        self.search.textChanged.connect(self._list_consensus)
        about = _CONSENSUS if len(self._data.scale) else "The history holds no opinions, so no item has a consensus."
        return holder(stack(label(about, "muted"), self.search, self.consensus, margin=10), "page")

    def _ask(self) -> None:
        options, person = self.options, self.person
        narrowing = options.chosen_kind(), options.period(), options.must_agree.isChecked(), options.only_new()
        query = RecommendationQuery(person.name.currentText(), options.rule(), _LISTED, tuple(person.added), *narrowing)

        def work(_: Progress) -> tuple[Recommendation, Listing, Listing]:
            result = recommend(self._ranker, query)
            return result, listings.history(self._data, result.history), listings.ranking(result)

        self.jobs.run("", work, lambda found: self._show(*found), self._pages.say)

    def _show(self, result: Recommendation, history: Listing, ranking: Listing) -> None:
        self._result = result
        self.person.show_recommendation(result, history)
        self.ranking.show_entries(ranking, np.arange(len(ranking)))
        self._show_details(self.options.details.isChecked())
        if len(ranking):
            self._pages.show_content()
            self.ranking.selectRow(0)
        elif self.options.must_agree.isChecked():
            self._pages.say("The entropy rule recommends nothing here. Raise ε or the tolerance, or list all items.")
        else:
            self._pages.say("This person has had every such item already.")

    def _show_details(self, is_shown: bool) -> None:
        self.ranking.setColumnHidden(_VERDICT_COLUMN, not is_shown)
        self._ruling.setVisible(is_shown)

    def _explain(self, place: int) -> None:
        if (result := self._result) and place >= 0:
            item = int(result.items[place])
            self.item.setText(self._data.titles[item])
            self._attributes.setText(listings.describe(self._data, item))
            for widget, reasons in zip((self.why, self.against), result.reasons(place), strict=True):
                widget.setText("\n".join(f"• {reason}" for reason in reasons) or "Nothing of weight.")
            self._verdict_heading.setText(f"Entropy rule: {VERDICT_WORDS[result.verdict(item)]}")
            self.verdict.setText(result.verdict_reason(item))

    def _turn(self, page: int) -> None:
        self.export.setEnabled(self.tabs.currentWidget() is not self.accuracy)
        if page == 1:
            self._list_consensus()

    def _list_consensus(self) -> None:
        search, known, data = self.search.text(), self.consensus.entries.listing, self._data

        def find(progress: Progress) -> tuple[Listing, np.ndarray]:
            listing = known if len(known) else listings.consensus_opinions(data, progress)
            return listing, np.flatnonzero(listing.matching(search))

        self.jobs.run("", find, lambda found: self.consensus.show_entries(*found), name="consensus")

    def _export(self) -> None:
        model = (self.ranking, self.consensus)[self.tabs.currentIndex()].entries
        person = re.sub(r"[^\w -]", "_", self.person.name.currentText()) or "a new person"
        name = (f"Ranked list for {person}.xlsx", "Consensus opinions.xlsx")[self.tabs.currentIndex()]
        if path := self._workspace.ask_file_to_save("Export this list", name, EXCEL_OR_CSV):
            write = partial(write_listing, model.listing, model.entries, path)
            done, failed = f"Exported to {path.name}.", partial(show_problem, self)
            self.jobs.run("Exporting", write, lambda _: self._workspace.tell(done), failed, "export")
