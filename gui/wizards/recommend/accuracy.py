"""How often each method was right on this very history, held out."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QLayout

from engine.progress import Progress
from engine.recommendation.data import Data
from engine.recommendation.evaluation import RankingEvaluation, evaluate_ranker, evaluate_rule
from engine.recommendation.rule import ShiftRule
from engine.words import counted
from gui.widgets import STRETCH, clear, label, stack
from gui.widgets.bars import Bars, WeightBar
from gui.widgets.details import FoldedDetails
from gui.workspace.jobs import JobScope

_MOST_PEOPLE = 700
_RANKER_VERDICTS = (
    "This history tells nothing: the ranked list does no better than a random order.",
    "The ranked list beats a random order, but not clearly the most popular items.",
    "The ranked list beats listing the most popular items.",
)
_RULE_VERDICTS = (
    "As set in the ranked list, the published entropy rule does no better than chance.",
    "As set in the ranked list, the published entropy rule beats chance, but not clearly popularity.",
    "As set in the ranked list, the published entropy rule beats both chance and popularity.",
)


class AccuracyPage(QFrame):
    def __init__(self, jobs: JobScope, data: Data, rule: Callable[[], ShiftRule]) -> None:
        super().__init__()
        self.setProperty("kind", "page")
        self._jobs, self._data, self._rule = jobs, data, rule
        self._tried: ShiftRule | None = None
        self._figures = stack(spacing=14)
        method = "Lacuna hid a fifth of each history (the last, if dated), learnt from the rest, and sought that fifth."
        caution = "These figures say how well a method foretells what people had and liked, not whether it helped them."
        self.setLayout(stack(label(method), self._figures, label(caution, "muted"), STRETCH, margin=20, spacing=16))

    def showEvent(self, event: QShowEvent) -> None:
        data, rule = self._data, self._rule()

        def work(progress: Progress) -> tuple[RankingEvaluation | None, RankingEvaluation | None]:
            ranker = evaluate_ranker(data, _MOST_PEOPLE, progress.part(0, 0.7))
            return ranker, evaluate_rule(data, rule, _MOST_PEOPLE, progress.part(0.7, 1))

        if rule != self._tried:
            self._say("Trying both methods…")
            self._tried = rule
            self._jobs.run("Trying both methods", work, self._show, self._say, "accuracy")

    def _say(self, text: str) -> None:
        self._tried = None
        clear(self._figures)
        self._figures.addWidget(label(text, "muted"))

    def _show(self, evaluations: tuple[RankingEvaluation | None, RankingEvaluation | None]) -> None:
        ranker, rule = evaluations
        clear(self._figures)
        if ranker:
            about = (
                f"Of {counted(ranker.people, 'person', 'people')}, the share whose first {counted(ranker.top, 'item')} "
                "held a hidden one that they had not rated below average:"
            )
            names = "Lacuna's ranking", "Most popular first", "Random order"
            self._figures.addLayout(_chart(_RANKER_VERDICTS[ranker.baselines_beaten], about, names, ranker))
        if rule:
            about = f"The share of items that it recommended, averaged over {counted(rule.people, 'person', 'people')}:"
            names = "Items they went on to have", "Random, favouring the popular", "Random items"
            chart = _chart(_RULE_VERDICTS[rule.baselines_beaten], about, names, rule)
            self._figures.addWidget(FoldedDetails("the published entropy rule", chart))
        if not (ranker or rule):
            self._figures.addWidget(label("Nobody has had two items yet, so there is nothing to hide.", "muted"))


def _chart(title: str, about: str, names: tuple[str, ...], result: RankingEvaluation) -> QLayout:
    bars, shares = Bars(title, focusable=False), zip(names, result.shares, strict=True)
    bars.set_bars([WeightBar(name, share, f"{share:.0%}", f"{name}: {share:.0%}.") for name, share in shares])
    bars.name_width = 240
    bars.setFixedWidth(720)
    return stack(label(title, "title"), label(about), bars)
