"""A comparison of treatments as a document, worked out from what may leave."""

from dataclasses import replace
from datetime import date

import numpy as np

from engine.clinical.disclosure import Choices, disclose
from engine.errors import LacunaError
from engine.progress import SILENT, Progress
from engine.report.blocks import Block, TableBlock, Text
from engine.study.cohort import CohortSettings, cohort_table
from engine.table import Table
from engine.treatment import wording
from engine.treatment.comparison import TreatmentComparison, compare

_CHANGED = (
    "For privacy, some columns were left out or their rare values pooled, so these figures differ from Lacuna's window."
)


def treatment_blocks(source: Table, shown: TreatmentComparison, progress: Progress = SILENT) -> list[Block]:
    """`shown` is the comparison of the whole table, whose question is asked again."""
    settings = shown.sample.settings
    whole = CohortSettings(CohortSettings.of(source).criteria).stored_in(source)
    disclosure = disclose(cohort_table(whole), progress.part(0, 0.2)).choosing(Choices())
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
    blocks: list[Block] = [
        Text("Comparison of treatments", "title"),
        Text(f"{date.today().isoformat()} · It names no patient.", "small"),
        Text("" if is_same else _CHANGED, "warning"),
        Text(disclosure.words_note(), "warning"),
        Text("Results", "section"),
        *map(Text, wording.sentences(result)),
        Text(f"Each treatment and {wording.outcome_title(result.sample)}", "caption"),
        TableBlock(wording.arm_rows(result)),
        Text("Differences between the treatments, with 95% intervals", "caption"),
        TableBlock(wording.effect_rows(result)),
    ]
    if result.subgroups:
        title = "Adjusted differences within groups, which were chosen after seeing the data"
        blocks += [Text(title, "caption"), TableBlock(wording.subgroup_rows(result))]
    if result.balance:
        blocks += [
            Text("Standardised differences of the findings", "caption"),
            TableBlock(wording.balance_rows(result)),
        ]
    return [
        *blocks,
        Text("Methods", "section"),
        Text(" ".join([*wording.method_sentences(result), *result.sample.notes])),
    ]
