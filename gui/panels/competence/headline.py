"""What a cell is, in words: its suggestion, its record as a fill, or why it has neither."""

import math
import time
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from engine.clinical.queried import why_queried
from engine.clinical.rules.wording import why_inapplicable
from engine.filling.eligibility import only_tick, why_not, why_withheld
from engine.table import Column, Grade, Mark, Role, State, Table
from engine.table.amounts import spelled, with_unit
from engine.table.fill_methods import method_at
from engine.table.summary import outside_limits
from engine.words import chance_percent
from gui.workspace.suggester import Suggester


class Case(Enum):
    SUGGESTED = auto()
    REJECTED = auto()
    FILLED = auto()
    STALE = auto()
    TICK = auto()  # a blank in a column of ticks
    WAITING = auto()
    UNANSWERED = auto()  # the method gave no answer, and its remark says why
    OPEN = auto()  # any other cell that lacks a usable value
    RECORDED = auto()
    COMPUTED = auto()


@dataclass(frozen=True)
class Headline:
    case: Case
    title: str
    detail: str
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    grade: Grade | None = None

    @property
    def is_estimate(self) -> bool:
        return self.case in (Case.SUGGESTED, Case.FILLED, Case.STALE)


_UNREADABLE = "This text cannot be read as a value of this column. It is kept, but not used until you mend it."


def describe(table: Table, row: int, column: Column, suggester: Suggester) -> Headline:
    state, text = column.state(row), column.text(row).strip()
    value = float(column.values_at(np.array([row]))[0])
    if state in (State.FILLED, State.STALE):
        return _fill(column, row)
    if column.spec.formula:
        return Headline(Case.COMPUTED, text or "No value", f"Computed from other columns: {column.spec.formula}", value)
    if state == State.GAP:
        return _gap(table, row, column, suggester)
    if state == State.NOT_APPLICABLE:
        reason = why_inapplicable(table, row, column.id)
        return Headline(
            Case.OPEN, "Not applicable", reason or "It is marked as not applicable, and gets no suggestion."
        )
    if state in (State.UNREADABLE, State.QUERIED):
        return Headline(Case.OPEN, text, why_queried(column, row)[1] if state == State.QUERIED else _UNREADABLE)
    if state == State.BOUND:
        detail = "Recorded as a limit. The limit informs other suggestions, and the cell is never overwritten."
    elif outside_limits(column, np.array([row]))[0]:
        detail = "A recorded value, but outside the limits that were set for this column."
    else:
        detail = "A recorded value. Lacuna never changes it."
    return Headline(Case.RECORDED, with_unit(column, text), detail, value)


def _gap(table: Table, row: int, column: Column, suggester: Suggester) -> Headline:
    is_in_own_unit = column.spec.withheld and suggester.suggestions.at(row, column.id) is not None
    if not is_in_own_unit and (reason := why_not(column)):
        is_tick = column.spec.role == Role.FINDING and only_tick(column)
        return Headline(Case.TICK if is_tick else Case.OPEN, "No suggestion", reason)
    if reason := why_withheld(table, row, column.id):
        return Headline(Case.OPEN, "No suggestion", reason)
    if column.marks[row] == Mark.REJECTED:
        return Headline(Case.REJECTED, "Left empty", "You rejected the suggestion for this gap.")
    if (record := suggester.suggestions.at(row, column.id)) is not None:
        return _estimate(Case.SUGGESTED, column, float(record["value"]), record, "A suggestion, not a measurement.")
    if all(other.state(row) == State.GAP for other in table.columns):
        return Headline(Case.OPEN, "No suggestion", "This row is empty. Suggestions appear once you enter something.")
    if suggester.busy:
        return Headline(Case.WAITING, "Working it out…", "The suggestion for this gap is on its way.")
    if suggester.problem:
        return Headline(Case.OPEN, "No suggestion", f"{suggester.problem} Choose Fill ▸ Suggest again (F5).")
    if any(rule.kind.withholds and column.id in rule.columns for rule in table.design.rules):
        return Headline(Case.UNANSWERED, "No suggestion", "This column may not apply to this patient.")
    return Headline(Case.UNANSWERED, "No suggestion", "The chosen method has no answer for this gap.")


def _fill(column: Column, row: int) -> Headline:
    record, value = column.fill(row), float(column.encode([column.text(row)])[0])
    is_stale = column.state(row) == State.STALE
    case = Case.COMPUTED if column.spec.formula else Case.STALE if is_stale else Case.FILLED
    stale = " Stale: a finding of this patient has changed since." * is_stale
    if record is None or math.isnan(value) or (math.isnan(record["low"]) and math.isnan(record["confidence"])):
        return Headline(case, f"≈ {column.text(row)}", f"An estimate, computed or copied from another.{stale}", value)
    method, moment = method_at(record["method"]).name, time.localtime(int(record["time"]))
    origin = f"An estimate by {method}, accepted.{stale}"
    if record["time"]:
        day, hour = time.strftime("%Y-%m-%d", moment), time.strftime("%H:%M", moment)
        origin = f"An estimate by {method}, accepted on {day} at {hour}.{stale}"
    return _estimate(case, column, value, record, origin)


def _estimate(case: Case, column: Column, value: float, record: np.void, origin: str) -> Headline:
    low, high, chance = float(record["low"]), float(record["high"]), float(record["confidence"])
    if column.is_number and not math.isnan(low):
        least, most = column.spell_one(low), spelled(column, high)
        sureness = f"Nine times in ten the true value lies between {least} and {most} (90% range)."
        if low == high:
            sureness = f"Nine times in ten the true value lies at {most} (90% range)."
    else:
        low = high = math.nan
        sureness = "" if math.isnan(chance) else f"The chance that it is right is {chance_percent(chance)}."
    title = f"≈ {spelled(column, value)}"
    return Headline(case, title, f"{origin} {sureness}".strip(), value, low, high, Grade(record["grade"]))
