"""A plot drawn anew from what may leave, so that its rare levels are one "other", as in the report's tables."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import factorize
from engine.clinical.disclosure import Disclosure
from engine.compactness.analysis import rank_table
from engine.compactness.profile import Profile, profile
from engine.compactness.ranking import Ranked, Ranking
from engine.compactness.structure import describe
from engine.errors import LacunaError
from engine.filling.checking.check import ColumnCheck
from engine.modelling.dataset import Dataset
from engine.progress import Progress
from engine.report.disclosed_model import disclosed_model
from engine.study.models.result import ModelResult
from engine.study.models.sensitivity import sensitivity
from engine.study.overlay import Overlay
from engine.table import Column
from gui.plots import Plot
from gui.plots.compactness.bars import draw_ranking
from gui.plots.compactness.distribution import draw_profile
from gui.plots.compactness.patient_map import draw_map
from gui.plots.model import draw_curves, draw_forest, draw_tipping
from gui.plots.overlay import draw_overlay
from gui.plots.restored import draw_restored

Drawing = Callable[[Plot], object]


def pooled_drawing(subject: tuple, disclosure: Disclosure, progress: Progress) -> Drawing | None:
    """For a plot's `subject`. None where the plot may leave as it is. It runs in a worker."""
    is_changed = any(disclosure.change(c.id) for c in disclosure.source.columns if c.spec.role.is_studied)
    match subject:
        case (("forest" | "curves" | "tipping") as chart, ModelResult() as result):
            return _of_model(chart, result, disclosure, progress)
        case _ if not is_changed:
            return None
        case ("ranking", findings, cases):
            ranking = rank_table(disclosure.table, progress)
            labels = {one.label for one in findings}
            about = _ranked_for(ranking, cases, labels.pop(), disclosure) if len(labels) == 1 else ranking.findings
            return partial(draw_ranking, findings=about[: len(findings)], cases=ranking.cases)
        case ("profile", Profile() as shown):
            return partial(draw_profile, profile=_profile(shown, disclosure, progress))
        case ("map", marks):
            cases = rank_table(disclosure.table, progress.part(0, 0.3)).cases
            return partial(draw_map, structure=describe(cases, progress.part(0.3, 1)), marks=marks)
        case ("overlay", Overlay() as overlay) if overlay.names:
            names, places = factorize(_shown(disclosure, overlay.column, overlay.names))
            recorded, estimated = (np.bincount(places, counts) for counts in (overlay.recorded, overlay.estimated))
            edges = np.arange(len(names) + 1) - 0.5
            overlay = replace(overlay, edges=edges, names=list(names), recorded=recorded, estimated=estimated)
            return partial(draw_overlay, overlay=overlay)
        case ("restored", ColumnCheck() as checked, method, diagnoses):
            diagnoses = _shown(disclosure, disclosure.source.diagnosis, diagnoses)
            levels = _shown(disclosure, checked.column, checked.column.levels)
            return partial(draw_restored, checked=checked, method=method, diagnoses=diagnoses, levels=levels)
    return None


def _shown(disclosure: Disclosure, column: Column | None, levels: Sequence[str]) -> list[str]:
    return [disclosure.shown_as(column.id, level) for level in levels] if column else []


def _of_model(chart: str, result: ModelResult, disclosure: Disclosure, progress: Progress) -> Drawing:
    """A level is judged among the model's own patients, so no look at the whole table can spare this."""
    result = disclosed_model(disclosure.source, result.model, disclosure.choices, progress, result).result
    if chart == "tipping" and (found := sensitivity(result)):
        return partial(draw_tipping, result=result, found=found)
    if chart == "tipping" or not (result.curves if chart == "curves" else result.has_estimates):
        raise LacunaError("This picture is not saved: with its rare values pooled, the model no longer gives it.")
    return partial(draw_curves if chart == "curves" else draw_forest, result=result)


def _ranked_for(ranking: Ranking, cases: Dataset, label: int, disclosure: Disclosure) -> tuple[Ranked, ...]:
    """For that diagnosis of the window's `cases`, if it is still one."""
    name = next(iter(_shown(disclosure, disclosure.source.diagnosis, [cases.classes[label]])), None)
    return ranking.about(ranking.cases.classes.index(name)) if name in ranking.cases.classes else ranking.findings


def _profile(shown: Profile, disclosure: Disclosure, progress: Progress) -> Profile:
    ranking = rank_table(disclosure.table, progress.part(0, 0.8))
    name = disclosure.name(disclosure.source.named(shown.ranked.finding.name))
    for one in (*_ranked_for(ranking, shown.cases, shown.rule.label, disclosure), *ranking.findings):
        if one.finding.name == name and one.best:
            return profile(ranking.cases, one, progress.part(0.8, 1))
    raise LacunaError(f"This picture of “{name}” is not saved: with its rare values pooled, nothing is left to draw.")
