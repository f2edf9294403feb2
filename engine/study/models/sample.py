"""The rows that a model is fitted to, their recorded and drawn values, and who was left out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from engine.clinical.design.follow_up import Ending
from engine.clinical.design.matching import sets_of
from engine.clinical.design.patients import PatientSample, find_endpoints
from engine.clinical.rules.cells import inapplicable, row_values
from engine.errors import LacunaError
from engine.filling.settings import FillSettings
from engine.imputation import Draws, draw, without_fills
from engine.modelling.analysis import Family, StatedAnalysis, TermCoder
from engine.progress import Progress
from engine.study.cohort import cohort_of, one_row_each, require_patients, unsteady_patients
from engine.study.models.landmark import at_risk_only, landmarks
from engine.table import Column, Role, Table


class Why(StrEnum):
    NO_FOLLOW_UP = "no_follow_up"
    ENDED_EARLIER = "ended_earlier"  # than the landmark
    NOT_APPLICABLE = "not_applicable"
    UNREADABLE = "unreadable"
    NO_TREATMENT = "no_treatment"
    NOT_DRAWN = "not_drawn"
    UNMATCHED = "unmatched"


@dataclass(frozen=True)
class Dropped:
    why: Why
    column: str
    rows: int
    patients: int  # who thereby lost their last row


@dataclass(frozen=True, eq=False)
class DrawnValues:
    cases: np.ndarray
    values: np.ndarray  # draws × those cases


@dataclass(frozen=True, eq=False)
class ModelSample:
    """A case is one of the `rows` of `table`."""

    table: Table  # the cohort without accepted fills, and where needed with one row a patient
    analysis: StatedAnalysis
    coder: TermCoder
    rows: np.ndarray
    columns: tuple[Column, ...]  # the covariates, and then the outcome unless that is follow-up
    recorded: np.ndarray  # cases × columns
    follow_up: np.ndarray | None  # cases × (time, `Ending`)
    drawn: dict[int, DrawnValues]  # by place among the columns
    draws: int  # 0 where nothing was drawn
    dropped: tuple[Dropped, ...]
    imputation: Draws | None
    later_visits: int = 0  # rows that were set aside, so that each patient has one
    unsteady_follow_ups: int = 0  # patients whose rows disagree on it
    fills: int = 0  # accepted ones in these columns, which count as gaps
    visit: str = ""  # which one stands for a patient who has several
    has_landmark: bool = False  # follow-up counts from that visit or its target, not from the start
    endpoints: Column | None = None  # names each row's endpoint, where the first row stands for several
    matched_by: int | None = None  # the column that names the matched sets

    @cached_property
    def sets(self) -> np.ndarray | None:
        """Each case's matched set, from 0."""
        column = self.table.find(self.matched_by)
        return np.unique(column.codes[self.rows], return_inverse=True)[1] if column else None

    @cached_property
    def patients(self) -> np.ndarray:
        """Each case's, from 0. Matched rows count singly, even where their set's code was taken for a patient's."""
        if self.sets is not None:
            return np.arange(len(self.rows))
        return np.unique(self.table.patients()[self.rows], return_inverse=True)[1]

    @property
    def patient_count(self) -> int:
        return int(self.patients.max()) + 1

    @property
    def is_clustered(self) -> bool:
        return self.patient_count < len(self.rows)

    @cached_property
    def complete(self) -> np.ndarray:
        return ~np.isnan(self.recorded).any(1)

    @property
    def complete_patients(self) -> int:
        return len(np.unique(self.patients[self.complete]))

    @cached_property
    def has_event(self) -> np.ndarray | None:
        """As recorded. None for a linear model."""
        return None if self.analysis.family == Family.LINEAR else self.response(self.recorded)[:, -1] == Ending.EVENT

    def response(self, values: np.ndarray) -> np.ndarray:
        """As `StatedAnalysis.response`, for the cases."""
        if self.follow_up is not None:
            return self.follow_up
        return self.analysis.coded_outcome(self.columns[-1], values[:, -1])[:, None]

    def completed(self) -> Iterator[np.ndarray]:
        """Cases × columns, for each draw, or once if there is none."""
        for number in range(self.draws or 1):
            values = self.recorded.copy(order="F")
            for place, drawn in self.drawn.items():
                values[drawn.cases, place] = drawn.values[number]
            yield values

    def take(self, wanted: np.ndarray) -> "ModelSample":
        """The cases of a mask."""
        places, drawn = np.cumsum(wanted) - 1, {}
        for place, own in self.drawn.items():
            if (stays := wanted[own.cases]).any():
                drawn[place] = DrawnValues(places[own.cases[stays]], own.values[:, stays])
        return replace(
            self,
            rows=self.rows[wanted],
            recorded=self.recorded[wanted],
            follow_up=None if self.follow_up is None else self.follow_up[wanted],
            drawn=drawn,
            draws=self.draws if drawn else 0,
        )


def sample_of(
    source: Table, analysis: StatedAnalysis, count: int, from_gaps: Callable[[ModelSample], float], progress: Progress
) -> ModelSample:
    """Of the cohort. Gaps are drawn `count` times, or if that is 0 as often as their share of the variance needs."""
    cohort = require_patients(cohort_of(source))
    since = landmarks(cohort, analysis.follow_up)
    table = without_fills(one_row_each(cohort) if _is_by_patient(source, analysis) else cohort.table)
    ended = np.zeros(len(table), bool)
    if analysis.follow_up and since is not None:
        table, ended = at_risk_only(table, analysis.follow_up, since)
    ids = analysis.covariates + (() if analysis.follow_up else analysis.outcome_ids)
    values = np.array([row_values(table, table.column(c), False) for c in ids]).reshape(len(ids), len(table))
    usable = ~np.isnan(analysis.response(table)[:, 0]) if analysis.follow_up else ~table.empty_rows()
    later = len(cohort.rows) - len(table) if len(table) < len(cohort.rows) else 0
    unsteady = _unsteady(cohort.table, analysis) if later else 0
    sets = sets_of(source, source.column(ids[-1])) if analysis.family == Family.LOGISTIC and not later else None

    def sample(draws: Draws | None) -> ModelSample:
        whole = _assembled(draws.table if draws else table, analysis, ids, values, usable, ended, draws)
        if whole.follow_up is not None and since is not None:
            whole = replace(whole, follow_up=whole.follow_up - np.outer(since[whole.rows], [1, 0]), has_landmark=True)
        return replace(
            _matched(whole, sets) if sets else whole,
            later_visits=later,
            unsteady_follow_ups=unsteady,
            endpoints=find_endpoints(cohort.table) if unsteady else None,
            fills=sum(len(cohort.table.column(column).fills) for column in {*ids, *analysis.outcome_ids}),
            visit=cohort.visit_words if len(table) <= cohort.patients else "",
        )

    if not np.isnan(values[:, usable]).any():
        return sample(None)
    seed = FillSettings.of(table).seed
    return sample(draw(table, count or None, seed, progress, analysis, lambda draws: from_gaps(sample(draws))))


def _assembled(
    table: Table,
    analysis: StatedAnalysis,
    ids: tuple[int, ...],
    values: np.ndarray,
    usable: np.ndarray,
    ended: np.ndarray,
    draws: Draws | None,
) -> ModelSample:
    """`values`: the columns of `ids` × rows."""
    columns, lacking, drawn = tuple(map(table.column, ids)), np.isnan(values), {}
    for place, column in enumerate(columns):
        if draws and (rows := draws.rows.get(column.id)) is not None:
            is_used = lacking[place, rows] & ~np.isnan(draws.values[column.id]).any(0)
            drawn[place] = DrawnValues(rows[is_used], draws.values[column.id][:, is_used])
            lacking[place, rows[is_used]] = False
    outcome = table.column(analysis.outcome_ids[0]).name
    reasons = [(Why.ENDED_EARLIER, outcome, ended), (Why.NO_FOLLOW_UP, outcome, ~usable)]
    for column, lacks in zip(columns[::-1], lacking[::-1], strict=True):
        reasons += [(why, column.name, lacks & rows) for why, rows in _reasons(table, column)] if lacks.any() else []
    kept, dropped = _without(~table.empty_rows(), reasons, table.patients())
    if not kept.any():
        raise LacunaError("No patient has the outcome and every term, so there is nothing to fit.")
    coder = TermCoder.of(analysis, table, np.flatnonzero(kept))
    follow_up = analysis.response(table) if analysis.follow_up else None
    rows, count = np.arange(len(table)), draws.count if draws else 0
    return ModelSample(table, analysis, coder, rows, columns, values.T, follow_up, drawn, count, dropped, draws).take(
        kept
    )


def _matched(sample: ModelSample, sets: Column) -> ModelSample:
    """Only the sets that have a recorded case and a recorded control."""
    outcome, column = sample.response(sample.recorded)[:, 0], sample.table.column(sets.id)
    codes, kept = column.codes[sample.rows], column.known[sample.rows] & ~np.isnan(outcome)
    kept &= np.isin(codes, codes[outcome == 1]) & np.isin(codes, codes[outcome == 0])
    if not kept.any():
        raise LacunaError(f"No matched set of “{sets.name}” has both a case and a control, so there is nothing to fit.")
    lost = int(np.sum(~kept))
    dropped = sample.dropped + (Dropped(Why.UNMATCHED, sets.name, lost, lost),) * bool(lost)
    return replace(sample.take(kept), matched_by=sets.id, dropped=dropped)


def _is_by_patient(table: Table, analysis: StatedAnalysis) -> bool:
    """An outcome that a patient has once would else count once for each visit."""
    if table.design.patient is None:
        return False
    if analysis.follow_up and table.design.time is None and _are_followed_apart(table, analysis):
        return False
    outcome = table.column(analysis.outcome_ids[0])
    return bool(analysis.follow_up) or outcome.id in table.design.fixed or PatientSample.of(table).is_constant(outcome)


def _are_followed_apart(table: Table, analysis: StatedAnalysis) -> bool:
    """As two eyes are: many patients' rows differ in their follow-up, and in one of the terms."""
    sample = PatientSample.of(table)
    repeated = np.count_nonzero(np.bincount(table.patients()[~table.empty_rows()]) > 1)
    if _unsteady(table, analysis) <= repeated / 4:
        return False
    terms = (table.column(key) for key in analysis.covariates)
    return any(np.count_nonzero(sample.tally(column)[1] > 1) > sample.count / 4 for column in terms)


def _unsteady(table: Table, analysis: StatedAnalysis) -> int:
    return unsteady_patients(table, analysis.follow_up) if analysis.follow_up else 0


def _reasons(table: Table, column: Column) -> Iterator[tuple[Why, np.ndarray]]:
    """For a cell without a value; the first that holds counts."""
    yield Why.NOT_APPLICABLE, inapplicable(table, column)
    yield Why.UNREADABLE, ~column.gaps
    yield Why.NO_TREATMENT if column.spec.role == Role.TREATMENT else Why.NOT_DRAWN, column.gaps


def _without(
    present: np.ndarray, reasons: list[tuple[Why, str, np.ndarray]], patients: np.ndarray
) -> tuple[np.ndarray, tuple[Dropped, ...]]:
    kept, dropped = present, []
    for why, name, rows in reasons:
        if (leaving := kept & rows).any():
            kept = kept & ~rows
            lost = np.setdiff1d(patients[leaving], patients[kept])
            dropped.append(Dropped(why, name, int(leaving.sum()), len(lost)))
    return kept, tuple(dropped)
