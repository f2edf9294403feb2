"""The cohort in words: its flow diagram and its sentences."""

from collections.abc import Callable, Iterator

from engine.clinical.disclosure import Concern, Disclosure
from engine.report.blocks import FlowChart, FlowStep
from engine.study.cohort import Cohort, Exclusion, Visit, WhyExcluded, chooses_rows
from engine.study.criteria import Criterion
from engine.words import counted, listed

_UNSHOWN = "a condition that could identify a patient"


class Flow:
    """With a disclosure of the whole table, it speaks only of what may leave."""

    def __init__(self, cohort: Cohort, disclosure: Disclosure | None = None) -> None:
        self._cohort, self._table, self._disclosure = cohort, cohort.source, disclosure

    @property
    def visit_words(self) -> str:
        own = self._table.find(self._cohort.settings.target_column)
        words = self._cohort.visit_words
        return words.replace(own.name, self._disclosure.name(own)) if own and self._disclosure else words

    def chart(self) -> FlowChart:
        cohort = self._cohort
        everyone = counted(cohort.screened, "patient") + " in the table"
        everyone += f"\n({cohort.screened_visits:,} visits)" * cohort.has_visits
        reasons = [
            f"{self._why(step)} (n\u00a0=\u00a0{step.patients:,})" for step in cohort.exclusions if step.patients
        ]
        left_out = (f"{cohort.screened - cohort.patients:,} left out", *reasons) if reasons else ()
        included = counted(cohort.patients, "patient") + " in the study"
        if cohort.has_visits and cohort.patients:
            is_all = cohort.settings.visit == Visit.ALL
            included += f"\n({counted(len(cohort.rows), 'visit') if is_all else 'by ' + self.visit_words})"
        return FlowChart((FlowStep(everyone, left_out), FlowStep(included)))

    def methods(self) -> Iterator[str]:
        cohort = self._cohort
        whole = counted(cohort.screened, "patient") + f" with {cohort.screened_visits:,} visits" * cohort.has_visits
        if cohort.patients == cohort.screened:
            yield f"The study included {whole}."
        else:
            yield f"Of {whole}, {cohort.patients:,} {'was' if cohort.patients == 1 else 'were'} included."
        criteria = cohort.settings.criteria
        of_visits = [
            criterion for criterion in criteria if cohort.has_visits and chooses_rows(cohort.source, criterion)
        ]
        if of_visits:
            yield f"Visits were used where {self._all_of(of_visits)}."
        if cohort.has_visits and cohort.settings.visit != Visit.ALL:
            yield f"Each patient contributed {', '.join(filter(None, [self.visit_words, self._window()]))}."
        if others := [criterion for criterion in criteria if criterion not in of_visits]:
            when = f", at {self.visit_words}," if cohort.has_visits else ""
            yield f"Patients were eligible if{when} {self._all_of(others)}."
        if unknown := sum(step.patients for step in cohort.exclusions if step.reason == WhyExcluded.UNKNOWN):
            yield f"Eligibility could not be judged for {counted(unknown, 'patient')}, left out for that reason."

    def _all_of(self, criteria: list[Criterion]) -> str:
        words = [self._said(one, lambda c: c.text(self._table, past=True), f"{_UNSHOWN} was met") for one in criteria]
        return listed(words, len(words))

    def _window(self) -> str:
        settings, time = self._cohort.settings, self._table.find(self._table.design.time)
        if settings.visit != Visit.NEAREST or settings.within is None or time is None:
            return ""
        return f"within {settings.within:g} {'days' if time.is_date else time.spec.unit}".rstrip()

    def _why(self, step: Exclusion) -> str:
        if (criterion := step.criterion) is None:
            return f"no visit {self._window()}" if self._window() else "the time of the visits is not known"
        if step.reason == WhyExcluded.UNKNOWN:
            return self._said(criterion, lambda c: f"{c.column_in(self._table).name} is not known", "not known")
        if self._cohort.has_visits and chooses_rows(self._cohort.source, criterion):
            return "no visit at which " + self._said(criterion, lambda c: c.text(self._table), f"{_UNSHOWN} is met")
        return self._said(criterion, lambda c: c.text(self._table, met=False), f"{_UNSHOWN} is not met")

    def _said(self, criterion: Criterion, words: Callable[[Criterion], str], otherwise: str) -> str:
        return words(criterion) if self._may_show(criterion) else otherwise

    def _may_show(self, criterion: Criterion) -> bool:
        """A limit is the study's own, such as its period; a value that is named must be one that may leave."""
        column, disclosure = criterion.column_in(self._table), self._disclosure
        if disclosure is None or column.id in disclosure.choices.as_recorded:
            return True
        if disclosure.name(column) != column.name:
            return False
        if not criterion.values:
            return True
        if column.is_date:
            return criterion.relation.has_limit and disclosure.verdicts[column.id].concern == Concern.DATE
        if column.is_number:
            return disclosure.leaves(column.id)
        return all(disclosure.shows(column.id, level) for level in criterion.values)
