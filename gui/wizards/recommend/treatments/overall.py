"""The answer for all patients together."""

from PySide6.QtWidgets import QWidget

from engine.study.cohort import endpoint_advice
from engine.treatment import wording
from engine.treatment.comparison import TreatmentComparison
from gui.widgets import STRETCH, holder, label, say, scrolling, stack
from gui.widgets.tables import ResultTable
from gui.wizards.recommend.treatments.pictures import ArmIntervals, BalanceChart

_UNDIRECTED = "Say on the left which way is better, and Lacuna will name the better treatment."
_DOUBTFUL = "Untick on the left what was known only after the treatment began."


class OverallView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.headline, self.recorded, self.caution = label(kind="title"), label(), label(kind="warning")
        self.differences, self._balance, self._caption = label(), label(), label(kind="muted")
        self._asking, self._notes = label(kind="note"), label(kind="muted")
        self.picture, self.chart = ArmIntervals("Each treatment's adjusted outcome"), BalanceChart()
        self.effects, self.subgroups = ResultTable("Differences", 14), ResultTable("Groups of patients", 12)
        self._alike = holder(stack(label("How alike were the groups?", "heading"), self._balance, self.chart))
        answer = stack(self.headline, self._asking, self._caption, self.picture, self.recorded, self.effects)
        differing = stack(label("Is it the same for everyone?", "heading"), self.differences, self.subgroups)
        parts = answer, self.caution, differing, self._alike, self._notes, STRETCH
        self.setLayout(stack(scrolling(stack(*parts, margin=12, spacing=12))))

    def show_result(self, result: TreatmentComparison) -> None:
        sample = result.sample
        self.headline.setText(wording.headline(result))
        asking = [_DOUBTFUL] * bool(result.doubtful) + ([endpoint_advice(sample.endpoints)] if sample.endpoints else [])
        say(self._asking, " ".join(asking + [_UNDIRECTED] * (not sample.settings.better)))
        what = "How many in 100 would have" if sample.is_risk else "Mean"
        self._caption.setText(
            f"{what} {wording.outcome_title(sample)}, had everyone had this treatment (95% interval):"
        )
        self.picture.show_means(sample, result.adjusted.means)
        self.recorded.setText(f"{wording.adjustment_sentence(result)} {wording.recorded_sentence(result)}")
        self.effects.set_rows(wording.effect_rows(result))
        say(self.caution, wording.caution(result))
        self.differences.setText(wording.heterogeneity_sentence(result))
        self.subgroups.set_rows(wording.subgroup_rows(result))
        self.subgroups.setVisible(bool(result.subgroups))
        self._balance.setText(wording.balance_sentence(result))
        self.chart.show_balance(result.balance)
        self._alike.setVisible(bool(result.balance))
        say(self._notes, " ".join(sample.notes))


class MethodView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.method, self.arms = label(), ResultTable("Each treatment's outcome", 8)
        self.balance = ResultTable("Standardised differences", 60)
        caption = label("Standardised differences between the groups; below 0.1 counts as alike.", "muted")
        self.setLayout(stack(scrolling(stack(self.method, self.arms, caption, self.balance, STRETCH, margin=12))))

    def show_result(self, result: TreatmentComparison) -> None:
        self.method.setText(" ".join(wording.method_sentences(result)))
        self.arms.set_rows(wording.arm_rows(result))
        self.balance.set_rows(wording.balance_rows(result))
