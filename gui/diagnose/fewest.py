"""The page that offers the smallest set of findings that does as well as all."""

from functools import partial
from typing import TYPE_CHECKING

from engine.diagnosis.aid import Aid
from engine.diagnosis.fewest import TOLERANCES, FewestFindings, FindingSet, fewest_findings, merits
from engine.diagnosis.fewest_in_use import FewestInUse, use_all_again, use_only
from engine.diagnosis.model import Model
from engine.words import counted, listed, percent
from gui.diagnose.consultation import Consultation
from gui.diagnose.parts import Choice, card
from gui.diagnose.result_page import ResultPage
from gui.theme import theme
from gui.widgets import STRETCH, button, grow, holder, label, row, stack
from gui.widgets.details import FoldedDetails
from gui.widgets.tables import ResultTable

if TYPE_CHECKING:
    from gui.plots import Plot

_METHOD = (
    "In five checks, some patients were diagnosed from findings chosen without them. A finding that few checks chose "
    "again can likely be replaced by another."
)
_AS_GOOD = (
    "The rate of right first choices is within {:.0%}, the mean sensitivity within {:.0%} and the mean AUC within "
    "{:.2f}."
).format(*TOLERANCES)


class FewestPage(ResultPage):
    def __init__(self, consultation: Consultation) -> None:
        super().__init__(consultation, "format-list-checks")
        self.found: FewestFindings | None = None
        self.plot: Plot | None = None
        self.lead = label("", "title")
        self.sizes = Choice("Number of findings")
        self.sizes.setMinimumContentsLength(24)
        self.sizes.activated.connect(self._show_chosen)
        self.use = button("Use only these findings", self._use, "check", "primary")
        self.use_all = button("Use all findings again", lambda: self.workspace.edit("Use all findings", use_all_again))
        self.findings, self.figures = ResultTable("The findings", 20), ResultTable("Held-out accuracy", 3)
        self._plot_place = stack()
        self.details = FoldedDetails("what counts as good as all", label(_AS_GOOD, "muted"), self.figures)
        listing = card("The findings", self.findings, label(_METHOD, "muted"), self.details, STRETCH)
        picture = card("Right answers by the number of findings (dashed: all)", self._plot_place, STRETCH)
        self._cards = holder(row(grow(picture), grow(listing), spacing=10))
        self.set_content(
            stack(self.lead, row(self.sizes, self.use, self.use_all, STRETCH), self._cards, STRETCH, margin=10)
        )
        theme.changed.connect(self._draw)

    def refresh(self, model: Model | Aid) -> None:
        assert isinstance(model, Model)
        if (chosen := FewestInUse.of(model.cases.table)).applies_to(model.cases.table):
            names = [column.name.replace("_", " ") for column in model.cases.findings]
            self._show_parts(None, is_in_use=True)
            self.lead.setText(
                f"Diagnose now uses only {listed(names, 20)}. In patients set aside as a test, the first choice was "
                f"right in {percent(chosen.accuracy)}."
            )
            self.setCurrentWidget(self.content)
        else:
            self.run(
                "Trying ever larger sets of findings on cases set aside", partial(fewest_findings, model), self._show
            )

    @property
    def chosen(self) -> FindingSet:
        return self.sizes.currentData()

    def _show_parts(self, found: FewestFindings | None, is_in_use: bool = False) -> None:
        self.found = found
        self.use_all.setVisible(is_in_use)
        for part in (self._cards, self.use, self.sizes):
            part.setVisible(bool(found and found.by_size))

    def _show(self, found: FewestFindings) -> None:
        self._show_parts(found)
        self._draw()
        self.sizes.clear()
        for size, each in found.by_size.items():
            if found.smallest and size == len(found.smallest.findings):
                self.sizes.addItem(f"{counted(size, 'finding')}: as good as all", found.smallest)
            else:
                self.sizes.addItem(counted(size, "finding"), each)
        self.sizes.setCurrentIndex(
            list(found.by_size).index(len(found.smallest.findings)) if found.smallest else len(found.by_size) - 1
        )
        if found.by_size:
            self._show_chosen()
        else:
            self.lead.setText("There is only one finding.")

    def _show_chosen(self) -> None:
        assert self.found
        found, few, every = self.found, self.chosen.evaluation, self.found.with_all
        self.lead.setText(
            f"{'' if found.smallest else 'No smaller set that was tried does as well as all. '}"
            f"With {len(self.chosen.findings)} of the {found.offered:,} findings the first choice is right in "
            f"{few.accuracy.percent}, against {every.accuracy.percent} with all, in patients set aside as a test."
        )
        rows = zip(self.chosen.findings, self.chosen.chosen_in, strict=True)
        self.findings.set_rows(
            [
                ["Finding", "Chosen again in"],
                *([c.name.replace("_", " "), f"{n} of {found.folds} checks"] for c, n in rows),
            ]
        )
        (_, found_few, auc_few), (_, found_all, auc_all) = merits(few), merits(every)
        self.figures.set_rows(
            [
                ["Held out", "These", "All"],
                ["First choice right (95% interval)", str(few.accuracy), str(every.accuracy)],
                ["Mean sensitivity", percent(found_few), percent(found_all)],
                ["Mean AUC", f"{auc_few:.3f}", f"{auc_all:.3f}"],
            ]
        )

    def _draw(self) -> None:
        if not (self.found and self.found.by_size):
            return
        from gui.plots import Plot
        from gui.plots.calibration import draw_by_size

        if self.plot is None:
            self.plot = Plot("Accuracy by the number of findings", self.workspace)
            self.plot.setFixedHeight(290)
            self._plot_place.addWidget(self.plot)
        draw_by_size(
            self.plot, {size: each.evaluation for size, each in self.found.by_size.items()}, self.found.with_all
        )

    def _use(self) -> None:
        ids, accuracy = [column.id for column in self.chosen.findings], self.chosen.evaluation.accuracy.value
        self.workspace.edit("Use the fewest findings", lambda table: use_only(table, ids, accuracy))
