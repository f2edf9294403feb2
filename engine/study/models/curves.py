"""A model's survival curves: by which column, in which unit of time, and with the log-rank test."""

from dataclasses import dataclass

import numpy as np

from engine.clinical.design.follow_up import Ending
from engine.clinical.design.outcomes import few_levels
from engine.modelling.survival import Curve, LogRank, log_rank, survival_curve
from engine.study.models.sample import ModelSample
from engine.study.models.saved import SavedModel
from engine.table import Column, Role
from engine.table.names import words_in

MOST_CURVES = 6
OTHERS = "all others"
_LONG = 1100  # days, beyond which the axis counts years
_FOLLOWED = 0.1  # of each group are still at risk at the time that the sentence quotes


@dataclass(frozen=True, eq=False)
class CurveSet:
    """Of recorded values only. Times are in `unit`."""

    by: str  # the column's name; empty for one curve
    curves: dict[str, Curve]  # by the group's label
    test: LogRank | None
    ungrouped: int  # patients without a value in that column
    is_in_thirds: bool
    unit: str  # empty where the table does not tell
    unit_length: float  # in the table's own unit
    time_name: str
    median_follow_up: float  # by reverse Kaplan–Meier

    @property
    def is_incidence(self) -> bool:
        return next(iter(self.curves.values())).is_incidence

    @property
    def ticks(self) -> np.ndarray:
        """Round times from 0, for the axis and the numbers at risk."""
        end = max(curve.times[-1] for curve in self.curves.values()) or 1.0
        power = 10 ** np.floor(np.log10(end / 8))
        steps = (
            (1, 2, 3, 6, 12, 24, 60, 120)
            if self.unit == "months" and 6 <= end <= 900
            else power * np.array([1, 2, 5, 10])
        )
        step = next(step for step in steps if end / step <= 8)
        return step * np.arange(int(end / step) + 1)

    @property
    def landmark(self) -> float:
        """The last round time to which every group is still fairly well followed."""
        ticks = self.ticks[1:]
        followed = np.all([c.at_risk_at(ticks) >= _FOLLOWED * c.at_risk[0] for c in self.curves.values()], axis=0)
        return float(ticks[followed][-1] if followed.any() else ticks[0])


def can_group(column: Column) -> bool:
    return column.spec.role.has_scale and bool(column.known.any())


def curves_of(sample: ModelSample, model: SavedModel) -> CurveSet | None:
    if sample.follow_up is None:
        return None
    times, endings = sample.follow_up.T
    time = sample.table.column(sample.analysis.outcome_ids[0])
    unit, length = _unit(time), 1.0
    if unit == "days" and times.max() > _LONG:
        unit, length = "years", 365.25
    times, column = times / length, _grouping(sample, model)
    groups, labels, is_in_thirds = _groups(column, sample.rows) if column else (np.zeros(len(times), int), [], False)
    if not labels:
        column, groups, labels = None, np.zeros(len(times), int), ["All patients"]
    competes, known = bool((endings == Ending.COMPETING).any()), groups >= 0
    curves = {
        label: survival_curve(times[groups == g], endings[groups == g], competes) for g, label in enumerate(labels)
    }
    test = log_rank(times[known], endings[known] == Ending.EVENT, groups[known])
    return CurveSet(
        by=column.name if column else "",
        curves=curves,
        test=test if test.degrees_of_freedom and not sample.is_clustered else None,  # it needs independent rows
        ungrouped=int(np.count_nonzero(~known)),
        is_in_thirds=is_in_thirds,
        unit=unit,
        unit_length=length,
        time_name=time.name,
        median_follow_up=survival_curve(times, (endings == Ending.CENSORED) * 1).median,
    )


def _unit(time: Column) -> str:
    if time.is_date:
        return "days"
    words = {word.removesuffix("s") for word in words_in(time.spec.unit or time.name).split()}
    return next((f"{unit}s" for unit in ("hour", "day", "week", "month", "year") if unit in words), time.spec.unit)


def _grouping(sample: ModelSample, model: SavedModel) -> Column | None:
    """The stated column, or of the terms the treatment, the first with a few values, or the first."""
    if model.has_one_curve:
        return None
    if (stated := sample.table.find(model.curves_by)) and can_group(stated):
        return stated
    columns = filter(can_group, sample.columns)
    return min(columns, key=lambda c: (c.spec.role != Role.TREATMENT, not few_levels(c, MOST_CURVES)), default=None)


def _groups(column: Column, rows: np.ndarray) -> tuple[np.ndarray, list[str], bool]:
    """Each row's group or −1, their labels, and whether they are thirds of a number."""
    values = column.values_at(rows)
    known = ~np.isnan(values)
    distinct, places, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    is_in_thirds = len(distinct) > MOST_CURVES and column.is_number
    if is_in_thirds:
        cuts = np.unique(np.quantile(values[known], [1 / 3, 2 / 3], method="lower"))
        cuts = cuts[cuts < distinct[-1]] if cuts[0] < distinct[-1] else distinct[-2:-1]
        places, texts = (
            np.searchsorted(cuts, values[known]),
            [f"{cut:.4g}" if cut < 1e4 else f"{cut:.0f}" for cut in cuts],
        )
        labels = [f"≤ {texts[0]}", *(f"> {texts[0]} to {text}" for text in texts[1:]), f"> {texts[-1]}"]
    elif len(distinct) > MOST_CURVES:
        common = np.sort(np.argsort(-counts, kind="stable")[: MOST_CURVES - 1])
        places = np.where(np.isin(places, common), np.searchsorted(common, places), len(common))
        labels = [*column.spell(distinct[common]), OTHERS]
    else:
        labels = list(column.spell(distinct))
    groups = np.full(len(rows), -1)
    groups[known] = places
    return groups, labels, is_in_thirds
