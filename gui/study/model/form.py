"""The choices that state a model: its outcome, its terms and their reference levels."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QListWidget, QMenu, QWidget

from engine.clinical.design.follow_up import MOST_LEVELS
from engine.clinical.design.outcomes import few_levels
from engine.modelling.analysis import Family, StatedAnalysis, Term
from engine.study.models import stating
from engine.study.models.wording import FAMILIES, outcome_words
from engine.table import Column, Role, Table
from engine.table.build import assemble
from gui.widgets import button, delay, grow, label, literal, named, stack
from gui.widgets.choices import choice, searchable


class ModelForm(QWidget):
    changed = Signal(object)  # the StatedAnalysis

    def __init__(self) -> None:
        super().__init__()
        self._analysis, self._table = StatedAnalysis(), assemble([])
        self._outcomes: list[StatedAnalysis | Column] = []
        self._candidates: list[Column] = []
        self.outcome, self.event_level = choice("Outcome"), choice("Event")
        self.outcome.setPlaceholderText("Choose the outcome")
        self.add = searchable("Add a factor", [], "Add a factor…")
        self.terms, self._family = named(QListWidget(), "Factors"), label(kind="muted")
        self.more = button("Change the factor", lambda: None)
        self.more.setMenu(menu := QMenu(self.more))
        self.remove = button("Remove the factor", self._remove)
        menu.aboutToShow.connect(partial(self._fill_menu, menu))
        self.outcome.activated.connect(self._choose_outcome)
        self.event_level.textActivated.connect(lambda level: self.changed.emit(replace(self._analysis, event=level)))
        self.add.activated.connect(lambda place: self._add((self._candidates[place].id,)))
        field = self.add.lineEdit()
        assert field
        field.returnPressed.connect(self._add_typed)
        self._clear_soon = delay(self, 0, self.add.clearEditText)  # the list of matches writes its choice in last
        self.terms.currentRowChanged.connect(self._enable)
        above = label("Outcome", "heading"), self.outcome, self.event_level, self._family, label("Factors", "heading")
        which = label("First what you ask about, then what to adjust for.", "muted")
        self.setLayout(stack(*above, which, self.add, grow(self.terms), self.more, self.remove, spacing=6))

    def show_analysis(self, table: Table, analysis: StatedAnalysis) -> None:
        self._table, self._analysis = table, analysis
        follow_ups = [stating.for_follow_up(one) for one in table.design.follow_ups]
        usable = list(filter(stating.can_be_term, table.columns))
        columns = (column for column in usable if column.is_number or len(column.levels) <= MOST_LEVELS)
        self._outcomes = [
            *follow_ups,
            *sorted(columns, key=lambda c: c.spec.role not in (Role.OUTCOME, Role.DIAGNOSIS)),
        ]
        titles = [
            one.name if isinstance(one, Column) else f"Time to {outcome_words(table, one)}" for one in self._outcomes
        ]
        chosen = [
            one.id == analysis.outcome if isinstance(one, Column) else one.follow_up == analysis.follow_up
            for one in self._outcomes
        ]
        offer(self.outcome, titles, chosen.index(True) if any(chosen) else -1)
        outcome = table.find(analysis.outcome) if analysis.family == Family.LOGISTIC else None
        levels = few_levels(outcome, MOST_LEVELS) if outcome else []
        offer(self.event_level, levels, levels.index(analysis.event) if analysis.event in levels else -1)
        self.event_level.setVisible(bool(levels))
        event = f", for the value “{analysis.event}”" * bool(levels)
        hint = "For survival, state the follow-up in About this table." * (not follow_ups)
        self._family.setText(f"Lacuna uses {FAMILIES[analysis.family]}{event}." if analysis.outcome_ids else hint)
        self._candidates = [c for c in usable if c.id not in analysis.outcome_ids and (c.id,) not in analysis.terms]
        offer(self.add, [column.name for column in self._candidates], -1)
        row = self.terms.currentRow()
        self.terms.clear()
        for term in analysis.terms:
            reference = analysis.references.get(term[0]) if len(term) == 1 else None
            self.terms.addItem(stating.term_title(table, term) + f" (reference: {reference})" * bool(reference))
        self.terms.setCurrentRow(min(max(row, 0), len(analysis.terms) - 1))
        self._enable()

    def _enable(self) -> None:
        for control in (self.more, self.remove):
            control.setEnabled(self.terms.currentRow() >= 0)

    def _choose_outcome(self, place: int) -> None:
        chosen = self._outcomes[place]
        if isinstance(chosen, Column) and not (chosen.is_number or chosen.known.any()):
            return
        if isinstance(chosen, Column):  # a time of follow-up stands for the time to its event
            timed = [one for one in self._table.design.follow_ups if chosen.id in one.times]
            chosen = stating.for_follow_up(timed[0]) if timed else chosen
        stated = stating.for_outcome(chosen) if isinstance(chosen, Column) else chosen
        terms = [term for term in self._analysis.terms if set(term).isdisjoint(stated.outcome_ids)]
        self.changed.emit(stating.with_terms(replace(stated, references=self._analysis.references), terms))

    def _add_typed(self) -> None:
        """Part of a name is enough, if it fits one column."""
        matches = (completer := self.add.completer()) and completer.popup()
        if matches and matches.isVisible() and matches.currentIndex().isValid():
            return  # that choice is on its way
        typed = self.add.currentText().strip().casefold()
        fitting = [column for column in self._candidates if typed and typed in column.name.casefold()]
        if len(fitting) == 1:
            self._add((fitting[0].id,))

    def _add(self, term: Term) -> None:
        self._clear_soon.start()
        analysis, column = self._analysis, self._table.column(term[0])
        # Arms that are numbered 1, 2, 3 are no doses.
        arms = few_levels(column, MOST_LEVELS) if len(term) == 1 and column.spec.role == Role.TREATMENT else []
        if len(arms) > 2 and not stating.is_categorical(self._table, analysis, column):
            analysis = replace(analysis, references=analysis.references | {column.id: arms[0]})
        self.changed.emit(stating.with_terms(analysis, [*analysis.terms, term]))

    def _remove(self) -> None:
        """With its squares and interactions."""
        gone = self._analysis.terms[self.terms.currentRow()]
        kept = [term for term in self._analysis.terms if any(term.count(c) < gone.count(c) for c in gone)]
        self.changed.emit(stating.with_terms(self._analysis, kept))

    def _refer(self, column_id: int, level: str | None) -> None:
        references = {key: own for key, own in self._analysis.references.items() if key != column_id}
        self.changed.emit(replace(self._analysis, references=references | ({column_id: level} if level else {})))

    def _fill_menu(self, menu: QMenu) -> None:
        menu.clear()
        table, analysis = self._table, self._analysis
        term = analysis.terms[self.terms.currentRow()]
        if (column := table.find(term[0])) is None:
            return
        if len(term) == 1 and not stating.is_categorical(table, analysis, column):
            menu.addAction("Allow a curve (add its square)", partial(self._add, term * 2))
        for other in filter(None, map(table.find, analysis.covariates)):
            if other.id not in term:
                menu.addAction(literal(f"Let it differ by {other.name}"), partial(self._add, (*term, other.id)))
        menu.addSeparator()
        for level in few_levels(column, MOST_LEVELS) if len(term) == 1 else ():
            menu.addAction(literal(f"Categories, compared with {level}"), partial(self._refer, column.id, level))
        if column.id in analysis.references:
            menu.addAction("As Lacuna would choose", partial(self._refer, column.id, None))


def offer(box: QComboBox, titles: list[str], chosen: int) -> None:
    box.clear()
    box.addItems(titles)
    box.setCurrentIndex(chosen)
