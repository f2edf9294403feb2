"""A validation under the headings of TRIPOD+AI (Collins and others, BMJ 2024;385:e078378), with its item numbers."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from engine.arrays import largest
from engine.clinical.disclosure import Disclosure, disclose
from engine.diagnosis import evaluation_wording as words
from engine.diagnosis import wording
from engine.diagnosis.cases import CaseSummary, PastCases
from engine.diagnosis.evaluation import Evaluation, Subgroup
from engine.diagnosis.external import ExternalValidation
from engine.diagnosis.validation import Validation
from engine.progress import SILENT, Progress
from engine.report.blocks import Block, Curves, TableBlock, Text
from engine.words import counted, listed

_MOST_DRAWN = 3  # diagnoses, the commonest
_MOST_DIFFERENCES = 20
_THRESHOLDS = (0.1, 0.2, 0.5)
_MODEL = (
    "A blend of naive Bayes, logistic regression, a random forest, boosted trees and, except in an aid, a vote of "
    "similar cases. Its weights and calibration were learnt on cases held out of the past cases."
)
_MEASURES = (
    "Each diagnosis is judged against the rest: by the AUC (DeLong's interval), the Brier score, the logistic "
    "calibration line, Wilson's intervals for shares, and net benefit. All of a patient's visits are one cluster."
)
_FOR_AUTHORS = (
    "Lacuna cannot know the setting, dates and eligibility (5, 6), how diagnoses and findings were assessed (8, 9), "
    "why the sample has this size (10), or ethics, funding and patients' involvement (17 to 19). Add those, and "
    "your interpretation (25 to 27)."
)


def held_out_section(validation: Validation) -> Iterator[Block]:
    """Of a table that is already disclosed."""
    evaluation = validation.checks[0].evaluation
    yield Text(words.lead(evaluation, "that it had not seen"))
    yield from (Text(note, "warning") for note in validation.notes)
    yield Text("The headings and their numbers are those of TRIPOD+AI.", "small")
    yield from _methods(
        "Five-fold cross-validation by patient, in which the whole model is learnt anew. This is internal validation: "
        "it does not show how the model does elsewhere."
    )
    yield from _participants(evaluation)
    yield from _performance(evaluation)
    for check in validation.checks:
        yield from (
            Text(f"First choice and differential: {check.title.lower()}", "heading"),
            Text(wording.summary(check)),
        )
        yield TableBlock(wording.rule_rows(check))
        yield TableBlock(wording.diagnosis_rows(validation.names, check, check.rules[0]))
    yield from (Text("For the authors to add", "heading"), Text(_FOR_AUTHORS))


def external_report(result: ExternalValidation, progress: Progress = SILENT) -> list[Block]:
    """It names only what may leave both tables. An aid holds nothing else of its own."""
    cases, other = result.cases, disclose(result.other, progress.part(0, 0.5))
    past = disclose(cases.table, progress.part(0.5, 1)) if isinstance(cases, PastCases) else None
    names = [
        name if _may_name(past, cases.diagnosis.id, name) else f"Diagnosis {at}"
        for at, name in enumerate(cases.names, 1)
    ]
    groups = tuple(group for group in result.evaluation.subgroups if _may_show(other, group))
    evaluation = replace(result.evaluation, names=tuple(names), subgroups=groups)
    differences = [each for each in result.differences if _may_name(past, each.column.id, each.level)]
    result = replace(result, evaluation=evaluation, differences=differences)
    calculated = "with its earlier recalibration" if result.was_recalibrated else "at the past cases' shares"
    return [
        Text("Validation on another table", "title"),
        Text(
            f"{date.today().isoformat()} · It names no patient. Headings and their numbers follow TRIPOD+AI.", "small"
        ),
        Text(words.external_lead(result), "body" if result.is_independent else "alert"),
        Text("Methods", "section"),
        Text("Data (5)", "heading"),
        Text(f"The model was developed on {counted(cases.count, 'past case')}, and evaluated on another table."),
        Text("Outcome and predictors (8, 9)", "heading"),
        Text(f"The outcome is the recorded diagnosis. {_predictors(cases, past, result.unrecorded)}"),
        *_methods(f"The model was applied unchanged, {calculated}."),
        Text("Results", "section"),
        *_participants(evaluation),
        Text(" ".join(result.counts)),
        Text("Training versus evaluation (16, 20c)", "heading"),
        Text(f"{words.of_differences(result)} Findings are compared among patients with the same diagnosis."),
        *([TableBlock(words.difference_rows(differences[:_MOST_DIFFERENCES]))] if differences else []),
        *_performance(evaluation),
        Text("Model updating (12f, 24)", "heading"),
        Text(words.of_update(result)),
        *_update(result),
        Text("For the authors to add", "heading"),
        Text(_FOR_AUTHORS),
    ]


def _may_name(disclosure: Disclosure | None, column_id: int, level: str = "") -> bool:
    if disclosure is None:
        return True
    column = disclosure.source.column(column_id)
    is_named = disclosure.leaves(column_id) and disclosure.name(column) == column.name
    return is_named and (not level or column.is_number or disclosure.shows(column_id, level))


def _may_show(disclosure: Disclosure, group: Subgroup) -> bool:
    return _may_name(disclosure, group.column.id, group.level)


def _predictors(cases: CaseSummary, past: Disclosure | None, unrecorded: int) -> str:
    names = [column.name for column in cases.findings if _may_name(past, column.id)]
    unnamed = len(cases.findings) - len(names)
    return " ".join(
        [
            f"The predictors are {counted(len(cases.findings), 'finding')}{': ' * bool(names)}{listed(names, 60)}.",
            f"Not named here, for privacy: {unnamed:,}." * bool(unnamed),
            f"Unknown for every patient of the other table: {unrecorded:,}." * bool(unrecorded),
        ]
    )


def _methods(design: str) -> Iterator[Block]:
    yield Text("Missing data (11)", "heading")
    yield Text("No gap was filled: the model answers from the findings that are known, and estimates count as unknown.")
    yield from (Text("Analytical methods (12)", "heading"), Text(f"{_MODEL} {design} {_MEASURES}"))
    yield Text("Class imbalance, fairness and model output (13 to 15)", "heading")
    yield Text(
        "The output is a probability for each diagnosis, calibrated to its share in the past cases. Nothing was "
        "adjusted for fairness; performance is given by sex and age where they are recorded. The thresholds shown are "
        "examples, and were not chosen from the data."
    )


def _participants(evaluation: Evaluation) -> Iterator[Block]:
    counts = [f"{count:,} with “{name}”" for name, count in zip(evaluation.names, evaluation.counts, strict=False)]
    cases, patients = counted(len(evaluation.labels), "case"), counted(evaluation.patients, "patient")
    yield from (Text("Participants (20)", "heading"), Text(f"{cases} of {patients}: {listed(counts, 30)}."))


def _performance(evaluation: Evaluation) -> Iterator[Block]:
    yield Text("Model performance (23)", "heading")
    yield Text(f"First choice right: {evaluation.accuracy}. {evaluation.answers.comparison()}")
    yield from (TableBlock(words.diagnosis_rows(evaluation)), Text(words.MEANINGS, "small"))
    commonest = largest(evaluation.counts[:-1], min(_MOST_DRAWN, np.count_nonzero(evaluation.counts[:-1])))
    for diagnosis in [evaluation.featured] if len(evaluation.names) == 2 else commonest:
        name, risks = evaluation.names[diagnosis], evaluation.risks[diagnosis]
        yield from (Text(f"“{name}” against the rest", "heading"), Text(words.of_diagnosis(name, risks)), Curves(risks))
        yield Text(f"ROC curve, calibration plot and decision curve. {words.CURVES}", "small")
        each = [words.threshold_rows(risks.at(threshold)) for threshold in _THRESHOLDS]
        rows = [[cells[0][0], *(cell for _, cell in cells)] for cells in zip(*each, strict=True)]
        yield TableBlock([["Threshold", *(f"{threshold:.0%}" for threshold in _THRESHOLDS)], *rows[1:]])
        if evaluation.subgroups:
            groups = words.groups_of(risks, evaluation.subgroups)
            yield from map(TableBlock, (words.group_rows(groups), words.group_threshold_rows(groups, _THRESHOLDS[-1])))


def _update(result: ExternalValidation) -> Iterator[Block]:
    if update := result.update:
        found, names = update.recalibration, result.evaluation.names
        yield Text(
            f"The updated log odds are {found.slope:.2f} times the model's log likelihood ratio, plus each diagnosis's "
            "offset and the log of its share. Each patient below was recalibrated by the other four fifths. The Brier "
            f"score over all diagnoses goes from {update.before.brier.value:.3f} to "
            f"{update.evaluation.brier.value:.3f}."
        )
        rows = zip(words.diagnosis_rows(replace(update.evaluation, names=names))[1:], found.offsets, strict=True)
        header = [*words.diagnosis_rows(result.evaluation)[0], "Offset"]
        yield TableBlock([header, *([*row, f"{offset:z.2f}"] for row, offset in rows)])
