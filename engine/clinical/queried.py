"""Why a recorded cell is kept but not used while a question is open."""

import numpy as np

from engine.clinical.findings.impossible import impossible_at, why_impossible
from engine.clinical.units.withholding import why_unused
from engine.table import Column, Mark
from engine.table.meanings import how_read


def why_queried(column: Column, row: int) -> tuple[str, str]:
    """The doubt in a word or two, and in sentences."""
    text = column.text(row).strip()
    if reason := why_unused(column, row):
        return "struck out" if column.marks[row] == Mark.STRUCK else "unit?", reason
    if impossible_at(column, np.array([row]))[0]:
        return "impossible?", f"{why_impossible(column)} It is not used until you correct or confirm it."
    if reason := how_read(column, row):
        return "day and month?" if column.is_date else "gap code?", reason
    return "gap code?", f"{text} may be a code for “no value”. It is not used until you say what it is."
