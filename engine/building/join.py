"""Adding another table's columns: by equal keys, or by equal keys and the nearest date."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.building.carrying import with_design_of, with_new_columns
from engine.building.comments import with_comments_of
from engine.building.keys import KeyPair, counterpart, key_words, patient_keys, shared_keys, shared_meanings
from engine.building.result import BuildResult, RowList, row_lists
from engine.building.shared_columns import sort_out
from engine.clinical.design.edits import OUTCOMES_CONFIRMED, are_outcomes_confirmed
from engine.errors import LacunaError
from engine.project.update.translation import FileEvidence
from engine.table import Column, Table
from engine.table.edits import change_settings, state_design
from engine.table.limits import check_size
from engine.table.reshape import gathered
from engine.table.steps import StepKind, with_step
from engine.words import counted, listed

USUAL_DAYS = 30
_FEW_UNMATCHED = 2000  # up to here other spellings are always tried, and beyond if most rows are unmatched


class Direction(StrEnum):
    EITHER = "either"
    BEFORE = "before"  # or on the same day, as is AFTER
    AFTER = "after"


class Several(StrEnum):
    """What is done where several rows of the other table fit one row."""

    REFUSE = "refuse"
    FIRST = "first"
    LAST = "last"
    ALL = "all"  # they are visits, and each gets a row


class RepeatedKey(LacunaError):
    def __init__(self, message: str, rows: RowList) -> None:
        super().__init__(message)
        self.lists = (rows,)


@dataclass(frozen=True)
class JoinPlan:
    keys: tuple[KeyPair, ...]
    nearest: KeyPair | None = None  # the two columns of dates
    within: int = USUAL_DAYS
    direction: Direction = Direction.EITHER
    several: Several = Several.REFUSE
    loosely: bool = False  # P-007 is P7
    completes: bool = False  # a column that both have fills our gaps, even if the two differ elsewhere
    left_out: frozenset[int] = frozenset()  # ids of the other table's columns


def usual_keys(table: Table, other: Table) -> tuple[KeyPair, ...]:
    """The patient, and the visit where both tables have one under the same name."""
    keys = patient_keys(table, other)
    for one, two, step in ((table, other, 1), (other, table, -1)):
        time = one.find(one.design.time)
        if keys and time and (twin := counterpart(time, two)) and (step < 0 or twin.is_date == time.is_date):
            return (*keys, KeyPair(*(time.id, twin.id)[::step]))
    return tuple(keys)


def usual_dates(table: Table, other: Table) -> KeyPair | None:
    def date_of(one: Table) -> Column | None:
        dates = filter(None, [one.find(one.design.time), *one.columns])
        return min((c for c in dates if c.is_date), key=lambda c: c.spec.notation.is_past, default=None)

    ours, theirs = date_of(table), date_of(other)
    return KeyPair(ours.id, theirs.id) if ours and theirs else None


def join(table: Table, other: Table, plan: JoinPlan, name: str) -> BuildResult:
    """`name` is what the user calls the other table."""
    if not plan.keys:
        raise LacunaError("Choose the column that names the patient in each table.")
    if not len(table) or not len(other):
        raise LacunaError(f"{'Your table' if len(other) else f'“{name}”'} has no rows.")
    before, height, passed_over = table, len(table), 0
    if plan.several == Several.ALL:
        table, matches = _with_row_for_each(table, other, plan)
    else:
        matches, passed_over = _matches(table, other, plan, name)
    by = listed([f"“{table.column(key.ours).name}”" for key in plan.keys])
    by += f" and a date within {counted(plan.within, 'day')}" if plan.nearest else ""
    hint = _spelling_hint(table, other, plan, matches)
    if not (found := int(np.count_nonzero(matches >= 0))):
        ours, theirs = table.column(plan.keys[0].ours), other.column(plan.keys[0].theirs)
        examples = f"Your table begins with “{ours.text(0).strip()}”, and “{name}” with “{theirs.text(0).strip()}”."
        hint = hint or _about_visits(table, plan, matches, np.arange(len(other)))
        raise LacunaError(f"No row of “{name}” matches by {by}. {hint or examples}")
    skipped = plan.left_out | {key.theirs for key in plan.keys}
    arriving = [gathered(column, matches) for column in other.columns if column.id not in skipped]
    date_id = plan.nearest.theirs if plan.nearest else None
    completed, columns, twins, remarks = sort_out(
        table, arriving, name, FileEvidence.by(other), date_id, plan.completes
    )
    if not columns and completed is table:
        raise LacunaError(f"“{name}” has no column to add. {' '.join(remarks)}".strip())
    joined, ids = with_new_columns(completed, columns, other)
    twins |= {key.theirs: key.ours for key in plan.keys}
    joined = with_comments_of(joined, other, twins | ids, matches)
    joined = with_design_of(joined, other.design, ids)
    # Or the other table's date or identifier might be taken for ours.
    settled = {part: getattr(table.design, part) for part in ("patient", "time")}
    if len(table) > height and other.design.time in ids:
        settled["time"] = ids[other.design.time]
    joined = state_design(joined, **{part: key for part, key in settled.items() if key is not None})
    if columns and are_outcomes_confirmed(table):  # any of the new columns may be known only afterwards
        joined = change_settings(joined, **{OUTCOMES_CONFIRMED: False})
    is_used = np.zeros(len(other) + 1, bool)
    is_used[matches] = True
    alone, unused = _filled_rows(table, matches < 0), _filled_rows(other, ~is_used[:-1])
    our_keys, their_keys = zip(*plan.keys, *filter(None, [plan.nearest]), strict=True)
    said = [
        _about(table, our_keys[0], alone, "of your table without a match, which get nothing"),
        _about(other, their_keys[0], unused, f"of “{name}” not used"),
        hint,
        f"Your {counted(height, 'row')} become {len(table):,}, one for each visit." * (len(table) > height),
        _about_visits(table, plan, matches, unused),
        f"Several rows fitted {counted(passed_over, 'row')}; the {plan.several} was taken." * bool(passed_over),
    ]
    gained = counted(len(columns), "column") if columns else "values"
    changed = [column.id for column in table.columns if completed.column(column.id).codes is not column.codes]
    return BuildResult(
        _recorded(before, joined, other, plan, name, list(twins.values())),
        f"{found:,} of {counted(found + len(alone), 'row')} get {gained} from “{name}”, matched by {by}.",
        tuple(filter(None, [*said, *remarks])),
        row_lists(
            RowList("Your rows without a match", table, alone, our_keys),
            RowList("Their rows not used", other, unused, their_keys),
        ),
        (*our_keys, *ids.values(), *changed),
    )


def _recorded(before: Table, joined: Table, other: Table, plan: JoinPlan, name: str, twins: list[int]) -> Table:
    pairs = [*plan.keys, *filter(None, [plan.nearest])]
    ours = [pair.ours for pair in pairs]
    return with_step(
        before,
        joined,
        StepKind.JOIN_VISITS if plan.several == Several.ALL else StepKind.JOIN,
        ours,
        ours,
        source=name,
        names=other.names,
        pairs=[(pair.ours, other.column(pair.theirs).name) for pair in pairs],
        twins=twins,
        is_nearest=plan.nearest is not None,
        left_out=[column.name for column in other.columns if column.id in plan.left_out],
        **{option: getattr(plan, option) for option in ("within", "direction", "several", "loosely", "completes")},
    )


def _about_visits(table: Table, plan: JoinPlan, matches: np.ndarray, unused: np.ndarray) -> str:
    if plan.nearest:
        return ""
    if any(table.column(key.ours).is_date for key in plan.keys):
        is_near = len(unused) and (matches < 0).any()
        return "Only equal dates match. To take results of other days too, match by the nearest date." * bool(is_near)
    is_spread = np.bincount(matches[matches >= 0]).max(initial=0) > 1
    return "Where several of your rows have one match, as a patient's visits do, each gets its values." * bool(
        is_spread
    )


def _filled_rows(table: Table, among: np.ndarray) -> np.ndarray:
    return np.flatnonzero(among & ~table.empty_rows()) if among.any() else np.empty(0, int)


def _about(table: Table, key: int, rows: np.ndarray, what: str) -> str:
    if not len(rows):
        return ""
    names = dict.fromkeys(table.column(key).text(row).strip() or f"row {row + 1}" for row in rows[:50].tolist())
    more = ", …" * (len(names) > 5 or len(rows) > 50)
    return f"{counted(len(rows), 'row')} {what}: {', '.join(list(names)[:5])}{more or '.'}"


def _matches(table: Table, other: Table, plan: JoinPlan, name: str) -> tuple[np.ndarray, int]:
    """For each row the other table's, or -1; and the number of rows that several fitted."""
    ours, theirs = shared_keys(table, other, plan.keys, plan.loosely)
    if plan.nearest:
        ours, theirs = _nearest_keys(table, other, plan, ours, theirs)
    size, rows = max(ours.max(), theirs.max()) + 2, np.flatnonzero(theirs >= 0)
    counts = np.bincount(theirs[rows], minlength=size)
    crowded = counts[ours] > 1
    if crowded.any() and plan.several == Several.REFUSE:
        ids = tuple(key.theirs for key in (*plan.keys, *filter(None, [plan.nearest])))
        repeated = np.flatnonzero(np.isin(theirs, ours[crowded]))
        repeated = repeated[np.argsort(theirs[repeated], kind="stable")]
        more = len(np.unique(ours[crowded])) - 1
        raise RepeatedKey(
            f"“{name}” has {counts[theirs[repeated[0]]]:,} rows for "
            f"{key_words([other.column(one) for one in ids], repeated[0])}"
            f"{f', and several for {more:,} more' * bool(more)}, so joining would multiply your rows. "
            "If they are visits, keep all, or match by date too.",
            RowList("Their repeated rows", other, repeated, ids),
        )
    row_of = np.full(size, -1)
    rows = rows if plan.several == Several.LAST else rows[::-1]
    row_of[theirs[rows]] = rows
    return row_of[ours], int(np.count_nonzero(crowded))


def _with_row_for_each(table: Table, other: Table, plan: JoinPlan) -> tuple[Table, np.ndarray]:
    """The table with each row once for every match, and those matches."""
    if plan.nearest:
        raise LacunaError("Either keep all of their rows, or take the one at the nearest date.")
    ours, theirs = shared_keys(table, other, plan.keys, plan.loosely)
    size, order = max(ours.max(), theirs.max()) + 2, np.argsort(theirs, kind="stable")
    counts = np.bincount(theirs[theirs >= 0], minlength=size)[ours]
    if (is_many := (counts > 1) & (np.bincount(ours[ours >= 0], minlength=size)[ours] > 1)).any():
        which = key_words([table.column(key.ours) for key in plan.keys], int(is_many.argmax()))
        raise LacunaError(f"Both tables have several rows for {which}, so match by the visit or the date too.")
    copies = np.maximum(counts, 1)
    check_size(int(copies.sum()), len(table.columns))
    rows = np.repeat(np.arange(len(table)), copies)
    places = np.searchsorted(theirs[order], ours)[rows] + np.arange(len(rows)) - (np.cumsum(copies) - copies)[rows]
    matches = np.where(counts[rows] > 0, order[places.clip(max=len(order) - 1)], -1)
    if len(rows) == len(table):
        return table, matches
    return with_comments_of(table.take(rows), table, {c.id: c.id for c in table.columns}, rows), matches


def _nearest_keys(
    table: Table, other: Table, plan: JoinPlan, ours: np.ndarray, theirs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Keys that are equal for a row and the other table's rows at the nearest moment. A tie goes to the earlier.

    Distance counts in whole days, unless both columns hold times of day.
    """
    assert plan.nearest
    dates = table.column(plan.nearest.ours), other.column(plan.nearest.theirs)
    if undated := [column.name for column in dates if not column.is_date]:
        raise LacunaError(f"“{undated[0]}” holds no dates.")
    has_times = all(np.any(column.texts.days % 1 > 0) for column in dates)
    step = 86400 if has_times else 1
    moments = [np.rint(c.values * step) if has_times else np.floor(c.values) for c in dates]
    mine, others = (np.flatnonzero((key >= 0) & (at == at)) for key, at in zip((ours, theirs), moments, strict=True))
    new_ours, new_theirs = np.full(len(ours), -1), np.full(len(theirs), -1)
    if not len(mine) or not len(others):
        return new_ours, new_theirs
    # All patients on one line, further apart than any two dates.
    first, last = min(map(np.nanmin, moments)), max(map(np.nanmax, moments))
    span = int(last - first) + 1
    at = ours[mine] * 2 * span + (moments[0][mine] - first).astype(np.int64)
    line = theirs[others] * 2 * span + (moments[1][others] - first).astype(np.int64)
    line, new_theirs[others] = np.unique(line, return_inverse=True)
    order = np.argsort(at)  # searching in order is several times faster
    mine, at = mine[order], at[order]
    line = np.concatenate([[-2 * span], line, [max(line[-1], at[-1]) + 2 * span]])
    after = np.searchsorted(line, at)
    before = after - (line[after] != at)
    is_after = {Direction.BEFORE: False, Direction.AFTER: True}.get(
        plan.direction, line[after] - at < at - line[before]
    )
    chosen = np.where(is_after, after, before)
    is_near = abs(line[chosen] - at) <= min(plan.within * step + step - 1, span - 1)
    new_ours[mine[is_near]] = chosen[is_near] - 1
    return new_ours, new_theirs


def _spelling_hint(table: Table, other: Table, plan: JoinPlan, matches: np.ndarray) -> str:
    unmatched = np.count_nonzero(matches < 0)
    if plan.loosely or not unmatched or _FEW_UNMATCHED < unmatched < len(table) / 2:
        return ""
    ours, theirs = table.column(plan.keys[0].ours), other.column(plan.keys[0].theirs)
    strict, loose = (shared_meanings(ours, theirs, loosely) for loosely in (False, True))
    if not len(rows := np.flatnonzero((strict[1] != loose[1]) & np.isin(loose[1], loose[0]))):
        return ""
    twin = ours.text(int(np.argmax(loose[0] == loose[1][rows[0]])))
    return (
        f"“{theirs.text(rows[0]).strip()}” was not taken for “{twin.strip()}”; "
        f"{counted(len(rows), 'more row')} may match if leading zeros and punctuation are ignored."
    )
