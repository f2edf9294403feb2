"""Which rows and columns of a table are the past cases."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.clinical.design.outcomes import signs
from engine.clinical.diagnoses import find_giveaways
from engine.clinical.statement import quoted
from engine.diagnosis.settings import DiagnosisSettings
from engine.diagnosis.training import distinct_values
from engine.errors import LacunaError
from engine.modelling import Dataset
from engine.progress import SILENT, Progress
from engine.table import Column, Table
from engine.table.formula import sources_of
from engine.words import counted, listed

_TOO_RARE = 2  # patients
_FEWEST_PATIENTS = 5
_MOST_DIAGNOSES = 200


@dataclass(frozen=True, eq=False)
class CaseSummary:
    """What is needed of the past cases to read a new patient and to word the answer. An aid has no more of them."""

    diagnosis: Column
    findings: tuple[Column, ...]  # in an aid, these columns have a spec and a spelling but no patient's cell
    names: tuple[str, ...]  # of the diagnoses that have a case
    counts: np.ndarray  # the cases of each
    too_rare: np.ndarray  # the diagnoses that are never excluded
    seen: list[np.ndarray]  # each finding's values, rising
    computed: dict[int, list[int]]  # the findings that follow from others, with those, in the order of working out
    constant: tuple[tuple[Column, float], ...]  # each finding that never differs, with its one value
    identifier: str  # the name of the column that tells the patients apart, if any
    fewest: int  # patients behind any figure: 1, or 5 in an aid

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    @property
    def past_shares(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    def rare_note(self) -> str:
        rare = listed([name for name, is_rare in zip(self.names, self.too_rare, strict=True) if is_rare])
        few = "one or two" if self.fewest == 1 else "fewer than five"
        return rare and f"Too rare in this table to exclude ({few} patients): {rare}."

    def shares(self, settings: DiagnosisSettings) -> np.ndarray:
        """The user's shares, as long as they cover these diagnoses; else those of the table."""
        chosen = settings.shares.get(str(self.diagnosis.id), {})
        weights = np.array([chosen.get(name, np.nan) for name in self.names])
        return weights / weights.sum() if weights.sum() > 0 else self.past_shares


@dataclass(frozen=True, eq=False)
class PastCases(CaseSummary):
    table: Table
    data: Dataset  # of `findings`; observed values only, so an accepted fill is unknown here
    giveaways: tuple[Column, ...]  # left out until the user says that they are known before the diagnosis
    left_out_rows: int  # those of the patient who is being diagnosed

    def equals(self, other: "PastCases") -> bool:
        one, two = self.data, other.data
        return (one.variables, one.target) == (two.variables, two.target) and all(
            np.array_equal(getattr(one, name), getattr(two, name), equal_nan=True)
            for name in ("rows", "patients", "labels", "groups", "values")
        )


def past_cases(table: Table, without_row: int | None = None, progress: Progress = SILENT) -> PastCases:
    """The rows with an observed diagnosis, less those of the patient in `without_row` and that patient's twins."""
    left_out = set(DiagnosisSettings.of(table).left_out)
    giveaways = tuple(found.column for found in find_giveaways(table, progress) if found.column.id not in left_out)
    doubted = {column.id for column in giveaways}
    for column_id, sources in sources_of(table).items():
        if any(source.id in doubted for source in sources):
            doubted.add(column_id)
    columns = [column for column in signs(table) if column.id not in left_out | doubted]
    data, own = Dataset.diagnosed(table, columns, progress=progress), np.zeros(len(table), bool)
    assert table.diagnosis
    if without_row is not None:
        own = table.patients() == table.patients()[without_row]
        own[data.rows[np.isin(data.groups, data.groups[own[data.rows]])]] = True
        data = Dataset.diagnosed(table, columns, ~own, progress=progress)
    _check_diagnoses(data)
    if not data.varying:
        raise LacunaError(
            giveaway_note(giveaways)
            or "There is no finding to diagnose from: at least one must differ between the past cases."
        )
    highest, findings = np.fmax.reduce(data.values, axis=0), tuple(columns[place] for place in data.varying)
    constant = np.setdiff1d(np.flatnonzero(~np.isnan(highest)), data.varying)
    data = data.select(data.varying)
    return PastCases(
        diagnosis=table.diagnosis,
        findings=findings,
        names=data.classes,
        counts=data.counts,
        too_rare=replace(data, patients=data.groups).patient_counts <= _TOO_RARE,
        seen=distinct_values(data),
        computed=computed_among(findings, table),
        constant=tuple((columns[at], float(highest[at])) for at in constant),
        identifier=table.identifier.name if table.identifier else "",
        fewest=1,
        table=table,
        data=data,
        giveaways=giveaways,
        left_out_rows=int(own.sum()),
    )


def computed_among(findings: Sequence[Column], table: Table) -> dict[int, list[int]]:
    """By position in `findings`: those that follow from others by a formula, each with those others."""
    places = {column.id: finding for finding, column in enumerate(findings)}
    return {
        places[column_id]: [places[source.id] for source in sources]
        for column_id, sources in sources_of(table).items()
        if sources and places.keys() >= {column_id, *(source.id for source in sources)}
    }


def giveaway_note(giveaways: tuple[Column, ...]) -> str:
    names = quoted(giveaways)
    return names and f"Left out for giving the diagnosis away, until you say that it is known beforehand: {names}."


def _check_diagnoses(data: Dataset) -> None:
    name, diagnoses, patients = data.target.name, len(data.classes), len(np.unique(data.groups))
    if diagnoses < 2:
        raise LacunaError(f"“{name}” must hold at least two different diagnoses, but it has {diagnoses or 'none'}.")
    if patients < _FEWEST_PATIENTS:
        raise LacunaError(f"At least {_FEWEST_PATIENTS} past patients with a diagnosis are needed, not {patients}.")
    if diagnoses > min(_MOST_DIAGNOSES, max(10, len(data) / 2)):
        raise LacunaError(
            f"“{name}” has {diagnoses:,} different values in {counted(len(data), 'case')}, too many to be diagnoses; "
            "choose another column, or group the values."
        )
