"""From a table to a row for each patient: the treatment, the outcome, and the findings from before the treatment."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import known_of
from engine.clinical.design.follow_up import Ending, follow_up_values
from engine.clinical.design.outcomes import few_levels
from engine.clinical.design.patients import find_endpoints, first_rows
from engine.diagnosis.cases import computed_among
from engine.errors import LacunaError
from engine.modelling import Variable
from engine.modelling.analysis import Covariate, as_numbers
from engine.study.cohort import (
    Cohort,
    CohortSettings,
    Visit,
    chooses_rows,
    cohort_of,
    require_patients,
    unsteady_patients,
)
from engine.table import Column, Role, Table
from engine.table.edits import change_design, free_name
from engine.table.spec import WITHHELD
from engine.treatment.censoring import default_horizon, latest_horizon
from engine.treatment.leaks import follows_arms, refuse_arithmetic, repeats_outcome
from engine.treatment.settings import (
    MOST_ARMS,
    TreatmentSettings,
    counted_levels,
    earlier_findings,
    is_yes,
    likely_better,
    likely_event,
    recoded_treatments,
)
from engine.words import counted, listed

FEWEST = 10  # patients with an outcome in each arm, and events in all
_UNUSABLE = ("units", "results")  # reasons for which a column is withheld
_LEAST_RECORDED = 0.5  # of a finding's values


@dataclass(frozen=True, eq=False)
class TreatedSample:
    table: Table  # a row a patient, with the findings, the treatment and the outcome alone
    settings: TreatmentSettings  # with every default written in
    findings: tuple[Column, ...]
    names: tuple[str, ...]  # of the arms, the reference first
    arms: np.ndarray  # each patient's position in `names`
    outcome: np.ndarray  # NaN where it is unknown, as for a patient who was censored before the horizon
    times: np.ndarray | None  # of follow-up
    outcome_name: str
    computed: dict[int, list[int]]  # by position, the findings that follow from others by a formula
    identifier: str  # the name of the column that tells the patients apart, if any
    labels: np.ndarray  # what each patient is called
    source_rows: np.ndarray
    notes: tuple[str, ...]
    endpoints: Column | None = None  # names each row's endpoint, where several are taken together

    @property
    def is_risk(self) -> bool:
        return bool(self.settings.event or self.settings.follow_up)

    @property
    def members(self) -> np.ndarray:
        """Shape: patients × arms."""
        return self.arms[:, None] == np.arange(len(self.names))


def treated_sample(source: Table, settings: TreatmentSettings, without_row: int | None = None) -> TreatedSample:
    """The stored cohort, less the patient in `without_row`."""
    treatment = source.find(settings.treatment)
    if treatment is None or not settings.outcome_ids or not all(map(source.find, settings.outcome_ids)):
        raise LacunaError("Choose the treatment and the outcome.")
    if treatment.id in settings.outcome_ids:
        raise LacunaError("The treatment and the outcome must be different columns.")
    if len(few_levels(treatment, MOST_ARMS)) < 2:
        raise LacunaError(f"“{treatment.name}” must hold from 2 to {MOST_ARMS} different treatments.")
    for column in map(source.column, settings.outcome_ids):
        if column.spec.withheld in _UNUSABLE:
            raise LacunaError(f"“{column.name}” cannot be used yet. {WITHHELD[column.spec.withheld]}")
    table, rows, notes = _baseline_visits(source, settings)
    endpoints = None
    if settings.follow_up and len(rows) < len(source):
        followed = source.take(np.flatnonzero(_followed_rows(source, rows)))
        if unsteady := unsteady_patients(followed, settings.follow_up):
            endpoints, who = find_endpoints(followed), counted(unsteady, "patient")
            notes.append(
                f"Follow-up differs between the rows of {who}; the earliest event counts, or the longest time."
            )
    unused = (*settings.left_out, endpoints.id if endpoints else None)
    findings = [table.column(c.id) for c in earlier_findings(source, settings) if c.id not in unused]
    findings += table.columns[len(source.columns) :]
    for column in recoded_treatments(source, settings):
        notes.append(
            f"“{column.name}” goes exactly with the treatment, and is taken as another name for it. If it decided who "
            "got which, the two cannot be told apart, and the answer is as much its effect."
        )
    treatment = table.column(treatment.id)
    coded = Covariate.of(table, treatment, settings.reference, slice(None))
    arms = np.select([treatment.values == code for code in coded.codes], range(len(coded.codes)), -1)
    if untreated := int(np.sum(arms < 0)):
        notes.append(f"Left out for want of a recorded treatment: {counted(untreated, 'patient')}.")
    if without_row is not None:
        arms[source.patients()[rows] == source.patients()[without_row]] = -1
    settings, name, times, outcome = _outcome(table, settings)
    counts = np.bincount(arms[(arms >= 0) & ~np.isnan(outcome)], minlength=len(coded.codes))
    large = np.flatnonzero(counts >= FEWEST)
    if small := [f"“{arm}” has {count}" for arm, count in zip(coded.categories, counts, strict=True) if count < FEWEST]:
        shortfall = f"a treatment needs {FEWEST} with a known outcome, and {listed(small)}."
        if len(large) < 2:
            raise LacunaError(f"There are too few patients to compare: {shortfall}")
        notes.append(f"Left out for too few patients: {shortfall}")
    if len(large) < 2:
        raise LacunaError("The patients of the cohort all had the same treatment.")
    kept = np.flatnonzero(np.isin(arms, large) & (True if times is None else ~np.isnan(times)))
    if lost := int(np.isin(arms, large).sum()) - len(kept):
        notes.append(f"Left out for want of any follow-up: {counted(lost, 'patient')}.")
    arms, outcome = np.searchsorted(large, arms[kept]), outcome[kept]
    if times is not None:
        times = times[kept]
        horizon = _horizon(settings, times, outcome == Ending.CENSORED, arms)
        settings = replace(settings, horizon=horizon)
        is_lost = (outcome == Ending.CENSORED) & (times < horizon)
        outcome = np.where(is_lost, np.nan, (outcome == Ending.EVENT) & (times <= horizon))
    _check_outcome(outcome, name, bool(settings.event or settings.follow_up))
    if times is None and (unknown := int(np.isnan(outcome).sum())):
        notes.append(f"The outcome is unknown for {counted(unknown, 'patient')}; similar ones stand in for them.")
    findings = _usable(findings, kept, arms if settings.randomised else None, outcome, notes)
    if times is None and not settings.event:
        refuse_arithmetic(findings, kept, outcome, name)
    ids = [column.id for column in findings]
    table = _study_table(table, settings, ids).take(kept)
    names = tuple(coded.categories[arm] for arm in large)
    labels = np.array([source.patient(row) for row in rows[kept].tolist()], object)
    return TreatedSample(
        table=table,
        settings=replace(settings, reference=names[0]),
        findings=tuple(map(table.column, ids)),
        names=names,
        arms=arms,
        outcome=outcome,
        times=times,
        outcome_name=name,
        computed=computed_among(tuple(map(table.column, ids)), source),
        identifier=source.identifier.name if source.identifier else "",
        labels=labels,
        source_rows=rows[kept],
        notes=tuple(notes),
        endpoints=endpoints,
    )


def _usable(
    findings: list[Column], rows: np.ndarray, random_arms: np.ndarray | None, outcome: np.ndarray, notes: list[str]
) -> list[Column]:
    """Those that vary and can be adjusted for. The reasons against the others are added to `notes`."""
    usable, unused = [], defaultdict[str, list[str]](list)
    for column in findings:
        values, name = column.values_at(rows), f"“{column.name}”"
        if column.spec.withheld in _UNUSABLE:
            unused["until they are in one unit"].append(name)
        elif len(known := known_of(values)) < _LEAST_RECORDED * len(values):
            unused["as most patients have no usable value"].append(name)
        elif repeats_outcome(values, outcome):
            unused["as they repeat the outcome"].append(name)
        elif random_arms is not None and follows_arms(values, column.spec.scale, random_arms):
            unused["as the arms differ too much in them for chance, so they must have come later"].append(name)
        elif np.ptp(known):
            usable.append(column)
    notes += [f"Findings not used, {reason}: {listed(names)}." for reason, names in unused.items()]
    return usable


def _baseline_cohort(source: Table, treatment: Column) -> tuple[Cohort, list[str]]:
    """By the stated visit if that precedes every patient's treatment; else by the first, with a note that says so.

    A visit's findings count as earlier than the treatment that begins at it, but a last visit may sum up the past.
    """
    stated = CohortSettings.of(source)
    notes: list[str] = []
    if stated.visit in (Visit.LAST, Visit.NEAREST):
        cohort = require_patients(cohort_of(source))
        rows, times, patients = cohort.rows, _visit_times(source), source.patients()
        begun, latest = times[_first_known(source, treatment)[rows]], np.full(patients.max() + 1, -np.inf)
        np.fmax.at(latest, patients, times)
        is_before = (times[rows] < begun) | ((times[rows] == begun) & (begun < latest[patients[rows]]))
        is_before |= np.isin(rows, first_rows(source)) | ~np.isin(patients[rows], patients[treatment.known])
        if is_before.all():
            return cohort, notes
        late = counted(int(np.sum(~is_before)), "patient")
        notes.append(f"The cohort asks for {cohort.visit_words}, but for {late} that may follow the treatment.")
    return require_patients(cohort_of(CohortSettings(stated.criteria, Visit.FIRST).stored_in(source))), notes


def _visit_times(source: Table) -> np.ndarray:
    time = source.find(source.design.time)
    return time.values if time else np.arange(len(source), dtype=float)


def _baseline_visits(source: Table, settings: TreatmentSettings) -> tuple[Table, np.ndarray, list[str]]:
    """With each patient's first recorded treatment and last recorded outcome. Also the rows in `source`, and notes.

    An outcome that is measured at each visit counts only after the baseline, whose value is one more finding.
    """
    assert settings.treatment is not None
    treatment = source.column(settings.treatment)
    cohort, notes = _baseline_cohort(source, treatment)
    table, rows, patients = cohort.table, cohort.rows, source.patients()
    notes += [cohort.summary] * (cohort.patients < cohort.screened)
    if not cohort.has_visits:
        return table, rows, notes
    first = _first_known(source, treatment)
    switched = np.isin(patients[rows], patients[np.abs(treatment.values - treatment.values[first]) > 0])
    if source.design.time is None and switched.mean() > 0.5:
        raise LacunaError(
            f"Most patients have rows with different values of “{treatment.name}”, as for two eyes, and no column puts "
            "them in order of time, so there are no separate groups of patients to compare; name the column with the "
            "visits' order, or keep one row for each patient."
        )
    if switched.any():
        notes.append(f"The treatment changed later for {counted(switched.sum(), 'patient')}; the first one counts.")
    table = table.with_columns(treatment.take(first[rows]))
    outcome, times, visit = source.column(settings.outcome_ids[0]), _visit_times(source), cohort.visit_words
    order = np.nan_to_num(times, nan=-np.inf)
    known = outcome.known
    if settings.follow_up:
        order, endings = follow_up_values(source, settings.follow_up)
        # The first event counts, or else the longest time.
        known = ~np.isnan(order) & _followed_rows(source, rows)
        order = np.where(endings > 0, 2 * np.nanmax(order, initial=0) + 1 - order, order)
    elif np.any(np.abs(outcome.values - outcome.values[_first_known(source, outcome)]) > 0):
        since = np.full(patients.max() + 1, np.nan)
        since[patients[rows]] = times[rows]
        known = known & ~np.isin(np.arange(len(source)), rows) & ~(times < since[patients])
        if outcome.spec.role == Role.FINDING:
            spec = replace(outcome.spec, name=free_name(table, f"{outcome.name} at {visit}"), formula="")
            baseline = replace(table.column(outcome.id).with_spec(spec), id=table.next_id)
            table = replace(table, columns=(*table.columns, baseline), next_id=table.next_id + 1)
        notes.append(f"“{outcome.name}” is taken from each patient's last visit after {visit}.")
    latest = np.flatnonzero(known)[np.argsort(order[known], kind="stable")]
    own = np.full(patients.max() + 1, -1)
    own[patients[latest]] = latest
    table = table.with_columns(*(source.column(key).take(own[patients[rows]]) for key in settings.outcome_ids))
    return table, rows, [*notes, f"Each patient's findings are those of {visit}."]


def _followed_rows(source: Table, baselines: np.ndarray) -> np.ndarray:
    """A mask of these patients' rows at any time, but only of the endpoint that the cohort chooses."""
    wanted = np.isin(source.patients(), source.patients()[baselines])
    for criterion in CohortSettings.of(source).criteria:
        if criterion.column != source.design.time and chooses_rows(source, criterion):
            wanted &= criterion.judge(source, np.arange(len(source)))[0]
    return wanted


def _first_known(table: Table, column: Column) -> np.ndarray:
    """For each row, the first row of its patient at which the column is known."""
    patients, rows = table.patients(), first_rows(table, column)
    found = np.zeros(patients.max() + 1, int)
    found[patients[rows]] = rows
    return found[patients]


def _outcome(table: Table, settings: TreatmentSettings) -> tuple[TreatmentSettings, str, np.ndarray | None, np.ndarray]:
    """The settings with their defaults, the outcome's name, any times, and the values or else the endings."""
    if follow_up := settings.follow_up:
        column = table.find(follow_up.status) or table.column(follow_up.times[0])
        event = " or ".join(follow_up.events) or "yes"
        better = likely_better(column.name, event)
        settings = replace(settings, event="", better=settings.better or better)
        return settings, _event_name(column, event), *follow_up_values(table, follow_up)
    column = table.column(settings.outcome_ids[0])
    settings, levels = replace(settings, horizon=None), counted_levels(column)
    if not levels:
        return replace(settings, event=""), column.name, None, as_numbers(Variable.of(column), column.values)
    event = settings.event if settings.event in levels else likely_event(levels)
    settings = replace(settings, event=event, better=settings.better or likely_better(column.name, event))
    values = np.where(column.known, column.values == column.encode([event])[0], np.nan)
    return settings, _event_name(column, event), None, values


def _event_name(column: Column, event: str) -> str:
    return column.name if is_yes(event) else f"{column.name}: {event}"


def _horizon(settings: TreatmentSettings, times: np.ndarray, censored: np.ndarray, arms: np.ndarray) -> float:
    if settings.horizon is None:
        return default_horizon(times, arms)
    if not settings.horizon > 0:
        raise LacunaError("The time by which the event is counted must be above 0.")
    if settings.horizon > (latest := latest_horizon(times, censored, arms)):
        raise LacunaError(f"Too few patients were followed until {settings.horizon:g}; choose at most {latest:g}.")
    return settings.horizon


def _check_outcome(outcome: np.ndarray, name: str, is_risk: bool) -> None:
    known = outcome[~np.isnan(outcome)]
    if is_risk and min(events := int(known.sum()), len(known) - events) < FEWEST:
        raise LacunaError(
            f"There are too few events to compare: {events:,} of {len(known):,} patients had “{name}”, "
            f"and at least {FEWEST} with it and {FEWEST} without are needed."
        )
    if not np.ptp(known):
        raise LacunaError(f"“{name}” is the same for all patients, so there is nothing to compare.")


def _study_table(table: Table, settings: TreatmentSettings, findings: list[int]) -> Table:
    """In the roles that the draws need. Formulas stand as plain values, since their sources may be gone."""
    roles = dict.fromkeys(findings, Role.FINDING) | {settings.treatment: Role.TREATMENT}
    roles |= {key: Role.DATE if table.column(key).is_date else Role.OUTCOME for key in settings.outcome_ids}
    columns = (c.with_spec(replace(c.spec, role=roles[c.id], formula="")) for c in table.columns if c.id in roles)
    follow_ups = (settings.follow_up,) if settings.follow_up else ()
    return change_design(replace(table, columns=tuple(columns)), follow_ups=follow_ups, patient=None, time=None)
