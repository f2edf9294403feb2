"""A saved model as others may see it: the window's own result, unless a value in it may not leave."""

from dataclasses import dataclass, replace

import numpy as np

from engine.clinical.design.matching import MatchedSets
from engine.clinical.disclosure import OTHER, Choices, Concern, Disclosure, disclose
from engine.errors import LacunaError
from engine.modelling.analysis import StatedAnalysis
from engine.progress import Progress
from engine.report.description import privacy_remark
from engine.study.cohort import chooses_rows, cohort_of
from engine.study.models.result import ModelResult, fit_model
from engine.study.models.saved import SavedModel
from engine.table import Column, Table

_TICK = "To have it all the same, tick that column under “Choose the columns…”, or name it after --keep."


@dataclass(frozen=True, eq=False)
class DisclosedModel:
    result: ModelResult
    shown: Table  # has the columns that may be named
    remark: str = ""  # if its figures differ from the window's


def disclosed_model(
    source: Table, model: SavedModel, choices: Choices, progress: Progress, fitted: ModelResult | None = None
) -> DisclosedModel:
    """A level is judged among the model's own patients. Raises `LacunaError` where nothing may be shown."""
    result = fitted or fit_model(source, model, progress.part(0, 0.7))
    disclosure = disclose(result.sample.table.take(result.sample.rows), progress.part(0.7, 0.7)).choosing(choices)
    analysis = _with_aliases(_with_shown_endings(model.analysis, disclosure), disclosure)
    grouped = {
        c.id for c in source.columns if result.curves and c.name == result.curves.by
    } | analysis.references.keys()
    columns = [
        source.column(c)
        for c in dict.fromkeys([*analysis.outcome_ids, *analysis.covariates, *grouped])
        if source.find(c)
    ]
    if not all(_may_leave(disclosure, column, analysis) for column in columns):
        raise LacunaError(f"It uses a column that could identify a patient. {_TICK}")
    pooled = [column for column in columns if _is_changed(disclosure, column, column.id in grouped)]
    renamed = [column for column in columns if disclosure.name(column) != column.name]
    if not pooled and not renamed:
        return DisclosedModel(result, disclosure.table)
    table = _cohorts_patients(source)
    changed = replace(disclosure, source=table, days={}).table
    table = table.with_columns(
        *(replace(table.column(c.id), spec=replace(c.spec, name=disclosure.name(c))) for c in renamed),
        *(changed.column(column.id) for column in pooled),
    )
    table = MatchedSets(analysis.outcome, result.sample.matched_by).stored_in(table)  # a cohort may break sets up
    remark = privacy_remark(disclosure, [table.column(column.id) for column in pooled]) if pooled else ""
    return DisclosedModel(fit_model(table, replace(model, analysis=analysis), progress.part(0.7, 1)), changed, remark)


def _may_leave(disclosure: Disclosure, column: Column, analysis: StatedAnalysis) -> bool:
    """The dates of follow-up show only as the time between them."""
    is_date = disclosure.verdicts[column.id].concern == Concern.DATE and column.id not in disclosure.choices.left_out
    return disclosure.leaves(column.id) or (is_date and column.id in analysis.outcome_ids)


def _is_changed(disclosure: Disclosure, column: Column, makes_groups: bool) -> bool:
    """A slope shows no single number, so ages need not be cut for it."""
    if column.is_date or column.id in disclosure.choices.as_recorded or (column.is_number and not makes_groups):
        return False
    if column.is_number:
        recorded, shown = (table.column(column.id).values for table in (disclosure.source, disclosure.table))
        return not np.array_equal(recorded, shown, equal_nan=True)
    return bool(disclosure.held(column.id) or _hidden_levels(disclosure, column.id))


def _hidden_levels(disclosure: Disclosure, column_id: int) -> list[float]:
    column = disclosure.source.column(column_id)
    places = np.unique(column.values[column.known]).tolist() if column.levels else []
    return [at for at in places if not disclosure.shows(column_id, disclosure.alias(column_id, column.levels[int(at)]))]


def _with_aliases(analysis: StatedAnalysis, disclosure: Disclosure) -> StatedAnalysis:
    return replace(
        analysis,
        event=disclosure.alias(analysis.outcome, analysis.event),
        follow_up=disclosure.with_aliases(analysis.follow_up) if analysis.follow_up else None,
        references={key: disclosure.alias(key, level) for key, level in analysis.references.items()},
    )


def _with_shown_endings(analysis: StatedAnalysis, disclosure: Disclosure) -> StatedAnalysis:
    """Pooling must not change who had the event, or a competing one."""
    follow_up = analysis.follow_up
    status = disclosure.source.find(follow_up.status if follow_up else analysis.outcome)
    if status is None or not (hidden := _hidden_levels(disclosure, status.id)):
        return analysis
    events, competing = (follow_up.events, follow_up.competing) if follow_up else ((analysis.event,), ())
    competes = np.isin(hidden, status.encode(competing))
    if np.isin(hidden, status.encode(events)).any() or competes.any() != competes.all():
        raise LacunaError(f"Its outcome has a value that is too rare to show, or could identify a patient. {_TICK}")
    if follow_up and competes.all():
        shown = tuple(level for level in competing if disclosure.shows(status.id, disclosure.alias(status.id, level)))
        return replace(analysis, follow_up=replace(follow_up, competing=(*shown, OTHER)))
    return analysis


def _cohorts_patients(source: Table) -> Table:
    """With all their visits, and only the conditions that choose visits: pooled levels would mislead the others."""
    cohort, patients = cohort_of(source), source.patients()
    of_visits = tuple(c for c in cohort.settings.criteria if cohort.has_visits and chooses_rows(source, c))
    table = source.take(np.flatnonzero(np.isin(patients, patients[cohort.rows])))
    return replace(cohort.settings, criteria=of_visits).stored_in(table)
