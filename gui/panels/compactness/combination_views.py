"""The views of findings taken together: latent features and the informative set."""

from collections.abc import Callable
from functools import partial

from engine.compactness import wording
from engine.compactness.formulas import formula
from engine.compactness.latent import LatentSearch, search
from engine.compactness.selection import InformativeSet, SelectionStep, published_steps, select
from engine.progress import Progress
from engine.table.formula import add_computed_column
from gui.panels.compactness.list_plot import ListPlot
from gui.panels.compactness.view import CompactnessView, Details
from gui.plots.compactness.bars import draw_latent, draw_selection
from gui.widgets import STRETCH, button, grow, row, tooltip

_REAL_GAIN = "A longer bar counts as a gain only if neither luck nor a meaningless partner would give as much."


class SetView(CompactnessView):
    title, working = "A small set of findings", "Choosing a small set of findings"
    plot: ListPlot
    result: InformativeSet

    def build(self) -> None:
        self.plot = ListPlot("A small set of findings", self.workspace)
        self.plot.picked.connect(lambda place: self.select_findings(self.result.steps[place].added))
        select_all = button("Select these columns", lambda: self.select_findings(self.result.findings))
        self.lay_out(grow(self.plot.frame), control=grow(row(select_all, STRETCH)))

    def work(self) -> Callable[[Progress], tuple[InformativeSet, tuple[SelectionStep, ...]]]:
        cases, giveaways = self.ranking.cases, self.ranking.giveaways
        return lambda progress: (
            select(cases, progress.part(0, 0.5), giveaways),
            published_steps(cases, progress.part(0.5, 1)),
        )

    def take(self, result: tuple[InformativeSet, tuple[SelectionStep, ...]]) -> None:
        smallest, self._published = result
        super().take(smallest)

    def draw(self) -> None:
        answer, *rest = wording.of_selection(self.result)
        self.head(answer, " ".join(rest), self.result.notes)
        self.plot.set_rows(draw_selection(self.plot, self.result, self.ranking.cases), len(self.result.steps))

    def details(self) -> Details:
        text = (
            "Lacuna tried ever larger sets, and shows the smallest that does about as well as any. To test it, the "
            "whole choice was repeated without each third of the patients, who were then diagnosed from their five "
            f"most similar cases. {wording.PUBLISHED_SET}"
        )
        steps = wording.of_steps(self._published, self.ranking.cases)
        return text, [["Criterion", "The published set"], *([merit, added] for added, merit in steps)]


class PairsView(CompactnessView):
    title, working = "Products and ratios", "Combining findings"
    plot: ListPlot
    result: LatentSearch

    def build(self) -> None:
        self.plot = ListPlot("Best pairs of findings", self.workspace)
        self.plot.picked.connect(self._pick)
        self.adder = button("Add as a column", self._add)
        self.lay_out(grow(self.plot.frame), control=grow(row(self.adder, STRETCH)))

    def work(self) -> Callable[[Progress], LatentSearch]:
        return partial(search, self.ranking.cases)

    def take(self, result: LatentSearch) -> None:
        super().take(result.gains_first())

    def draw(self) -> None:
        if not self.result.best:
            self.say(wording.of_latent(self.result))
            return
        self.head(wording.of_latent(self.result), _REAL_GAIN, self.result.notes)
        self.plot.set_rows(draw_latent(self.plot, self.result), len(self.result.best))
        self._offer(0)

    def details(self) -> Details:
        rows = [
            [one.name, wording.score(one.split), f"{one.held_out:.2f}", f"{one.known:,}"] for one in self.result.best
        ]
        text = (
            f"These are the published latent features. {wording.of_search(self.result)} “Held out” means that the cut "
            "was set without the patients it was tested on. A yes-or-no finding counts as +1 and −1, and worded grades "
            "as 1, 2, 3…"
        )
        return text, [["Pair", "CR1", "Held out", "Known"], *rows]

    def _offer(self, place: int) -> None:
        latent = self.result.best[place]
        self.plot.highlight(place)
        self.adder.setToolTip(tooltip(f"Add the column = {formula(self.ranking.cases, latent.combination)}"))
        self.adder.setEnabled(latent.name not in self.workspace.table.names)

    def _pick(self, place: int) -> None:
        self._offer(place)
        self.select_findings(self.result.best[place].combination[:2])

    def _add(self) -> None:
        latent = self.result.best[self.plot.current]
        edit = partial(add_computed_column, name=latent.name, formula=formula(self.ranking.cases, latent.combination))
        self.adder.setEnabled(False)
        self.workspace.edit_in_background(f"Add column “{latent.name}”", edit)
