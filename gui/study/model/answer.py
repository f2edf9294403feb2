"""A model's answer: a sentence, the cautions, the pictures, the figures, and the sensitivity analysis."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QWidget

from engine.study.cohort import endpoint_advice
from engine.study.models import wording
from engine.study.models.curves import can_group
from engine.study.models.result import ModelResult
from engine.study.models.sensitivity import Sensitivity, likely_shift, subgroups
from gui.plots import Plot
from gui.plots.model import draw_curves, draw_forest, draw_tipping
from gui.study.model.form import offer
from gui.widgets import STRETCH, button, holder, label, row, say, stack
from gui.widgets.choices import choice
from gui.widgets.tables import ResultTable
from gui.workspace import Workspace


class ModelAnswer(QWidget):
    changed = Signal(object)  # the SavedModel, with other curves or another shift

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.result: ModelResult | None = None
        self.found: Sensitivity | None = None
        self._keys: dict[QComboBox, list] = {}
        self.headline, self.who, self.cautions = label(kind="title"), label(kind="muted"), label(kind="note")
        self.forest, self.curves = Plot("Forest plot", workspace), Plot("Survival curves", workspace)
        self.tipping = Plot("Tipping point", workspace)
        self.table, self.sentences = ResultTable("Estimates", 30), label()
        self.curve_words, self.tipping_words = label(), label()
        self.by, self.term = choice("Curves by", letters=18), choice("Conclusion about", letters=14)
        self.shifted, self.among = choice("Column to shift"), choice("Among", letters=20)
        self.ask = button("Test it by shifting the imputed values", self._ask_shift)
        self.by.activated.connect(self._choose_curves)
        for box, part in ((self.term, "coefficient"), (self.shifted, "column"), (self.among, "among")):
            box.activated.connect(lambda place, box=box, part=part: self._shift(**{part: self._keys[box][place]}))
        self._estimates = holder(stack(self.forest, self.table, self.sentences))
        by = row(label("Curves by", "heading", False), self.by, STRETCH)
        self._survival = holder(stack(by, self.curve_words, self.curves))
        shift = label("Shift", wrap=False), self.shifted, label("among", wrap=False), self.among
        self._shifting = holder(stack(row(*shift, label("for", wrap=False), self.term, STRETCH), self.tipping))
        title = label("What if the gaps are not at random?", "heading")
        self._what_if = holder(stack(title, row(self.ask, STRETCH), self.tipping_words, self._shifting))
        parts = self.headline, self.who, self.cautions, self._estimates, self._survival, self._what_if
        self.setLayout(stack(*parts, STRETCH, spacing=12))

    def show_result(self, result: ModelResult, found: Sensitivity | None) -> None:
        self.result, self.found, sample = result, found, result.sample
        self.headline.setText(wording.headline(result))
        self.who.setText(" ".join(wording.sample_sentences(sample)))
        cautions = [wording.caution_text(result, caution) for caution in result.cautions]
        say(self.cautions, "\n\n".join(cautions + ([endpoint_advice(sample.endpoints)] if sample.endpoints else [])))
        self._estimates.setVisible(result.has_estimates)
        if result.has_estimates:
            draw_forest(self.forest, result)
            self.table.set_rows(wording.estimate_rows(result))
            say(
                self.sentences,
                "\n".join(text for text in wording.sentences(result) if text not in self.headline.text()),
            )
        self._survival.setVisible(bool(result.curves))
        if result.curves:
            columns = [c for c in sample.table.columns if can_group(c) and c.id not in sample.analysis.outcome_ids]
            chosen = next((column.id for column in columns if column.name == result.curves.by), None)
            self._offer(self.by, {None: "Nothing: one curve"} | {c.id: c.name for c in columns}, chosen)
            self.curve_words.setText(" ".join(wording.curve_sentences(result)))
            draw_curves(self.curves, result)
        self._what_if.setVisible(bool(sample.drawn) and result.has_estimates)
        self.ask.setVisible(found is None)
        self._shifting.setVisible(found is not None)
        say(self.tipping_words, wording.tipping_sentence(result, found) if found else "")
        if found:
            named = zip(sample.coder.names, result.contrasts, result.adjusted.is_estimated, strict=True)
            self._offer(self.term, {name: own.label for name, own, has in named if has}, found.shift.coefficient)
            self._offer(
                self.shifted, {sample.columns[p].id: sample.columns[p].name for p in sample.drawn}, found.column.id
            )
            groups = subgroups(sample, sample.columns.index(found.column))
            self._offer(self.among, {key: group.label for key, group in groups.items()}, found.shift.among)
            draw_tipping(self.tipping, result, found)

    def _offer(self, box: QComboBox, titles: dict, chosen: object) -> None:
        self._keys[box] = list(titles)
        offer(box, list(titles.values()), self._keys[box].index(chosen))

    def _choose_curves(self, place: int) -> None:
        assert self.result
        self.changed.emit(replace(self.result.model, curves_by=self._keys[self.by][place], has_one_curve=not place))

    def _ask_shift(self) -> None:
        assert self.result
        self.changed.emit(replace(self.result.model, shift=likely_shift(self.result)))

    def _shift(self, **part: object) -> None:
        assert self.result and self.found
        self.changed.emit(replace(self.result.model, shift=replace(self.found.shift, **part)))  # type: ignore[arg-type]
