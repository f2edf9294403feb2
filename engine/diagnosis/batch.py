"""A whole table of new patients, diagnosed into columns ready to be written."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import slices
from engine.diagnosis import wording
from engine.diagnosis.aid import Aid
from engine.diagnosis.cases import CaseSummary
from engine.diagnosis.entropy_rule import EntropyRule
from engine.diagnosis.model import Model
from engine.diagnosis.patients import NewPatients, matching_column
from engine.files.options import ReadOptions
from engine.files.reading import read_table
from engine.progress import SILENT, Progress
from engine.table import Table

_PATIENTS_AT_ONCE = 5000


@dataclass(frozen=True, eq=False)
class Batch:
    columns: dict[str, Any]  # as `write_columns` takes them; none is called "diagnosis", since none is confirmed
    notes: list[str]  # that stand in every row's warnings

    def first_rows(self, count: int) -> list[list[str]]:
        """Of `diagnose_all`, in words, under a header."""
        columns, rows = self.columns, [["Patient", "Most probable", "Probability", "Cannot be excluded", "Warnings"]]
        for row, best in enumerate(columns["most_probable"][:count]):
            patient = columns["patient"].text(row) if "patient" in columns else ""
            own_warnings = columns["warnings"][row].removesuffix(" ".join(self.notes)).strip()
            chance = wording.probability(columns[f"p:{best}"][row], bool(own_warnings))
            rows.append([patient or f"row {row + 1}", best, chance, columns["differential"][row], own_warnings])
        return rows


def read_new_patients(
    path: Path, past: Table | None, sheet: str | None = None, encoding: str | None = None, progress: Progress = SILENT
) -> Table:
    """Empty rows are patients too, so that the results line up with the file, up to the last one that is named."""
    options = ReadOptions(sheet=sheet, encoding=encoding, keep_empty_rows=True, keep_last_rows=True)
    return read_table(path, options if past is None else options.matching(past), progress)


def diagnose_all(
    model: Model | Aid,
    new: Table,
    patients: NewPatients,
    shares: np.ndarray,
    progress: Progress = SILENT,
    must_not_miss: Collection[str] = (),
) -> Batch:
    names, count = np.array(model.cases.names, object), len(new)
    chances, differentials, doubts = np.zeros((count, len(names))), [], []
    for part in slices(count, _PATIENTS_AT_ONCE):
        step, values = progress.part(part.start / count, part.stop / count), patients.values[part]
        prediction = model.predictor.predict(values, shares, step.part(0, 0.7), must_not_miss)
        chances[part], unlike = prediction.probabilities, model.unlike(values, step.part(0.7, 1))
        differentials += _joined(names, -chances[part], prediction.not_excluded)
        for each in zip(values, chances[part].argmax(1), prediction.unexplained, unlike, strict=True):
            doubts.append("".join(f"{sentence} " for sentence in wording.doubts(model.predictor, *each)))
    figures = {f"p:{name}": column.round(9) for name, column in zip(names, chances.T, strict=True)}
    columns = {"most_probable": names[chances.argmax(1)], **figures, "differential": differentials}
    adjusted = "" if np.allclose(shares, model.cases.past_shares) else "The diagnoses' shares were adjusted."
    recalibration = model.predictor.recalibration
    notes = [wording.uninformative(model.predictor), adjusted, recalibration.note if recalibration else ""]
    return batch_of(model.cases, new, patients, columns, np.array(doubts, object), notes)


def diagnose_all_by_entropy(cases: CaseSummary, rule: EntropyRule, new: Table, patients: NewPatients) -> Batch:
    names, scores = np.array(cases.names, object), rule.scores(patients.values)
    figures = {
        f"score:{name}": np.where(np.isfinite(score), score.round(6), np.nan)
        for name, score in zip(names, scores.published.T, strict=True)
    }
    verdicts = np.append(names, "no answer")  # NO_ANSWER indexes the last
    columns = {
        "verdict": verdicts[scores.verdict],
        **figures,
        "differential": _joined(names, scores.published, (scores.published < 1) | cases.too_rare),
        "signed_verdict": verdicts[scores.signed_verdict],
    }
    return batch_of(cases, new, patients, columns, np.full(len(new), "", object), [])


def _joined(names: np.ndarray, rank: np.ndarray, listed: np.ndarray) -> list[str]:
    order = np.argsort(rank, axis=1, kind="stable")
    return ["; ".join(names[row[kept[row]]]) for row, kept in zip(order, listed, strict=True)]


def batch_of(
    cases: CaseSummary, new: Table, patients: NewPatients, columns: dict[str, Any], own: np.ndarray, notes: list[str]
) -> Batch:
    notes = list(filter(None, [*patients.notes, *notes]))
    nothing = np.where(np.isnan(patients.values).all(1), "No finding is known. ", "").astype(object)
    warnings = [text.strip() for text in own + nothing + patients.warnings + " ".join(notes)]
    known_by = matching_column(new, cases.identifier) if cases.identifier else None
    identifier = new.identifier if known_by is None else known_by
    who: dict[str, Any] = {"row": np.arange(1, len(new) + 1)} | ({} if identifier is None else {"patient": identifier})
    return Batch({**who, **columns, "warnings": warnings}, notes)
