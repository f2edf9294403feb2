"""A second table to build with, and a workbook's further sheets that are worth adding."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from engine.building.join import JoinPlan, Several, join
from engine.building.keys import counterpart, patient_keys, shared_keys
from engine.errors import LacunaError
from engine.files.reading import Reading, ReadOptions, read_file
from engine.progress import SILENT, Progress
from engine.table import Table
from engine.words import counted

MOST_SHEETS = 12  # that are looked at unasked


@dataclass(frozen=True)
class SheetOffer:
    sheet: str
    has_rows: bool  # more patients under the same columns; else more columns about the same patients
    text: str


def read_other(table: Table, path: Path, options: ReadOptions, progress: Progress = SILENT) -> tuple[Reading, str]:
    """With what to call it: the sheet of a workbook that has several, or else the file."""
    reading = read_file(path, options.matching(table), progress)
    reading.table.precomputed()
    return reading, reading.options.sheet if len(reading.sheets) > 1 and reading.options.sheet else path.stem


def read_export(table: Table, path: Path, options: ReadOptions, progress: Progress = SILENT) -> Reading:
    """A newer export in the table's shape: patients whose visits stand on another sheet get a row for each."""
    options = options.for_newer_export(table)
    reading = read_file(path, options.matching(table), progress)
    export, time = reading.table, table.find(table.design.time)
    if time is None or counterpart(time, export):
        return reading
    for sheet in reading.further_sheets[:MOST_SHEETS]:
        try:
            visits = read_other(table, path, replace(options, sheet=sheet), progress)[0].table
            if counterpart(time, visits):
                plan = JoinPlan(tuple(patient_keys(export, visits)), several=Several.ALL)
                built = join(export, visits, plan, sheet)
                notes = (*export.notes, f"The visits are from the sheet “{sheet}”.")
                if strays := sum(len(each.rows) for each in built.lists if each.table is visits):
                    notes += (f"Left out, since the first sheet lacks the patient: {counted(strays, 'visit')}.",)
                others = tuple(name for name in reading.sheets if name != sheet)
                return replace(reading, table=replace(built.table, notes=notes), sheets=others)
        except LacunaError:  # a sheet of notes, or of other patients
            continue
    return reading


def sheet_offers(table: Table, path: Path, sheets: Sequence[str], progress: Progress = SILENT) -> list[SheetOffer]:
    offers = []
    for sheet in sheets[:MOST_SHEETS]:
        try:
            other = read_other(table, path, ReadOptions(sheet), progress)[0].table
        except LacunaError:  # a sheet of notes or charts
            continue
        if offer := _offer(table, other, sheet):
            offers.append(offer)
    return offers


def _offer(table: Table, other: Table, sheet: str) -> SheetOffer | None:
    new = sum(counterpart(column, table) is None for column in other.columns)
    keys, patients, shared = patient_keys(table, other), 0, 0
    if keys:
        ours, theirs = (np.unique(side[side >= 0]) for side in shared_keys(table, other, keys, loosely=True))
        patients, shared = len(ours), len(np.intersect1d(ours, theirs))
        shared *= shared >= min(patients, len(theirs)) / 2
    width = len(other.columns)
    if len(other) and width > 2 and new <= width / 5 and width > len(table.columns) * (0.8 if shared else 0.5):
        return SheetOffer(sheet, True, f"The sheet “{sheet}” has {counted(len(other), 'more row')} with these columns.")
    if not shared or width == len(keys):
        return None
    more = counted(width - len(keys), "more column") if new > len(keys) or new >= width - len(keys) else "values"
    whom = f"{shared:,} of " * (shared < patients) + f"these {counted(patients, 'patient')}"
    return SheetOffer(sheet, False, f"The sheet “{sheet}” has {more} about {whom}.")
