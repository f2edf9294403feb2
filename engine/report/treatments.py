"""A comparison of treatments as a document, worked out from what may leave."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from engine.clinical.disclosure import Choices, disclose
from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from engine.report.blocks import Block, TableBlock, Text, TreatmentFigure
from engine.study.cohort import CohortSettings, cohort_table
from engine.table import Role, Table
from engine.table.edits import state_roles
from engine.treatment import wording
from engine.treatment.comparison import TreatmentComparison, compare

_CHANGED = (
    "For privacy, some columns were left out or their rare values pooled, so these figures differ from Lacuna's window."
)


@dataclass(frozen=True, eq=False)
class DisclosedComparison:
    result: TreatmentComparison
    warnings: tuple[str, ...]

    @property
    def methods(self) -> list[str]:
        return [*wording.method_sentences(self.result), *self.result.sample.notes]

    def blocks(self) -> Iterator[Block]:
        result, outcome = self.result, wording.outcome_title(self.result.sample)
        yield from (Text(warning, "warning") for warning in self.warnings)
        yield from map(Text, wording.sentences(result))
        groups = ", overall and within groups of held-out patients" * bool(result.subgroups)
        yield Text(f"The difference in {outcome}{groups}, with 95% intervals", "caption")
        yield TreatmentFigure(result)
        tables = {
            f"Each treatment and {outcome}": wording.arm_rows(result),
            "Differences between the treatments, with 95% intervals": wording.effect_rows(result),
            "Adjusted differences within groups, in patients held out from their choice": wording.subgroup_rows(result),
            "Standardised differences of the findings": wording.balance_rows(result),
        }
        for title, rows in tables.items():
            if len(rows) > 1:
                yield from (Text(title, "caption"), TableBlock(rows))


def with_treatment_stated(source: Table, shown: TreatmentComparison) -> Table:
    """To ask for a comparison's document is to name its treatment."""
    assert shown.sample.settings.treatment is not None
    return state_roles(source, [shown.sample.settings.treatment], Role.TREATMENT)


def treatment_blocks(source: Table, shown: TreatmentComparison, progress: Progress = SILENT) -> list[Block]:
    comparison = disclosed_comparison(with_treatment_stated(source, shown), shown, Choices(), progress)
    return [
        Text("Comparison of treatments", "title"),
        Text(f"{date.today().isoformat()} · It names no patient.", "small"),
        Text("Results", "section"),
        *comparison.blocks(),
        Text("Methods", "section"),
        Text(" ".join(comparison.methods)),
    ]


def disclosed_comparison(
    source: Table, shown: TreatmentComparison, choices: Choices, progress: Progress
) -> DisclosedComparison:
    """`shown` is the comparison of the whole table, whose question is asked again."""
    settings = shown.sample.settings
    whole = CohortSettings(CohortSettings.of(source).criteria).stored_in(source)
    disclosure = disclose(cohort_table(whole), progress.part(0, 0.2)).choosing(choices)
    for column in filter(None, map(source.find, (settings.treatment, *settings.outcome_ids))):
        if not disclosure.leaves(column.id):
            raise LacunaError(f"“{column.name}” could identify patients, so no document is made of it.")
    settings = replace(
        settings,
        event=disclosure.alias(settings.outcome, settings.event),
        follow_up=disclosure.with_aliases(settings.follow_up) if settings.follow_up else None,
        reference=disclosure.alias(settings.treatment, settings.reference),
    )
    result = compare(CohortSettings().stored_in(disclosure.table), settings, progress.part(0.2, 1))
    ours, theirs = result.adjusted.differences, shown.adjusted.differences
    is_same = ours.shape == theirs.shape and np.allclose(ours, theirs)
    return DisclosedComparison(result, ("" if is_same else _CHANGED, disclosure.words_note()))
