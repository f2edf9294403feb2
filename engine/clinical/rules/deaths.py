"""Finding "ends at death": columns measured at a time that some did not live to see, and visits after a death."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import few_levels, is_death_word
from engine.clinical.rules.cells import meets, own_values, ruled_out
from engine.clinical.rules.sample import RuleSample, excused, log_chance_of_few
from engine.table import Column, Role, Table
from engine.table.design import Rule, RuleKind
from engine.table.formula_visits import DAYS_IN, TIME_UNIT, days_in_unit
from engine.table.names import phrases, words_in
from engine.table.yes_no import NO, YES

_DEATH = phrases(r"(?:died|deaths?|dead|deceased|mort(?:ality)?)\d*\w?|dod|expired|verstorben|décès|смерть")
_ALIVE = phrases("alive|survived|survivor")
_SPAN = re.compile(rf"(?<![\d.])(\d{{1,3}}) ?({TIME_UNIT})\b|\b({TIME_UNIT}) ?(\d{{1,3}})\b")
_EARLY = 0.9  # of the named time: a visit may be held a little before it
_NEXT = 20  # patients at least, with whom the earliest deaths are compared


def find_deaths(sample: RuleSample) -> Iterator[Rule]:
    table = sample.table
    for death in _deaths(table):
        assert death.parent is not None
        if death.died_at is not None and _is_on_visit_scale(table, death):
            yield from _after_visits(sample, replace(death, start=None))
        else:
            yield from _timed_columns(sample, death)


def _deaths(table: Table) -> Iterator[Rule]:
    """Rules without columns, one for each column that tells who died."""
    columns = [c for c in table.columns if (c.spec.role.is_studied or c.is_date) and not DesignHint.PAST.fits(c.name)]
    named = [column for column in columns if _DEATH.search(words_in(column.name))]
    times = [c for c in named if c.is_date or (c.is_number and DesignHint.FOLLOW_UP.fits(c.name) and not _dead(c))]
    statuses = [(c, dead) for c in columns if (c in named or c.spec.role != Role.FINDING) and (dead := _dead(c))]
    for status, dead in statuses:
        followed = (one for one in table.design.follow_ups if one.status == status.id)
        died_at = times[0] if times else next((table.column(one.times[0]) for one in followed), None)
        yield _with_time(table, Rule(RuleKind.ENDS_AT_DEATH, (), status.id, dead), died_at)
    for time in () if statuses else times:
        if time.gap_count:  # the living have none
            yield _with_time(table, Rule(RuleKind.ENDS_AT_DEATH, (), time.id), time)


def _dead(column: Column) -> tuple[str, ...]:
    levels, words = few_levels(column, 6), words_in(column.name)
    if len(levels) == 2 and {level.casefold() for level in levels} <= NO | YES:
        meant = NO if _ALIVE.search(words) else YES if _DEATH.search(words) else frozenset()
        return tuple(level for level in levels if level.casefold() in meant)
    return tuple(filter(is_death_word, levels))


def _with_time(table: Table, death: Rule, died_at: Column | None) -> Rule:
    if died_at is None or not died_at.is_date:
        return replace(death, died_at=died_at.id if died_at else None)
    starts = (c.id for c in table.columns if c.is_date and c is not died_at and DesignHint.ENTRY.fits(c.name))
    return replace(death, died_at=died_at.id, start=next(starts, None))


def _is_on_visit_scale(table: Table, death: Rule) -> bool:
    time, died_at = table.find(table.design.time), table.find(death.died_at)
    if time is None or died_at is None:
        return False
    if time.is_date or died_at.is_date:
        return time.is_date and died_at.is_date
    return time.is_number and days_in_unit(time) is not None and days_in_unit(time) == days_in_unit(died_at)


def _after_visits(sample: RuleSample, death: Rule) -> Iterator[Rule]:
    after = ruled_out(sample.table, death, fills=False)
    for column in sample.columns if after.any() else ():
        is_measured = column.spec.role == Role.FINDING and column.id not in sample.table.design.fixed
        if is_measured and np.count_nonzero(column.known & after) <= after.sum() / 2:
            yield replace(death, columns=(column.id,))


def _timed_columns(sample: RuleSample, death: Rule) -> Iterator[Rule]:
    """A time in the name, as in egfr_12m, is evidence enough. Without one the blanks must be too many for chance."""
    table, rows = sample.table, sample.rows
    parent, died_at = table.column(death.source_ids[0]), table.find(death.died_at)
    is_dead, times = meets(death, parent, parent.values_at(rows)), np.full(len(rows), np.nan)
    if died_at and (start := table.find(death.start)):
        times = died_at.values_at(rows) - start.values_at(rows)
    elif died_at and not died_at.is_date:
        times = own_values(table.patients(), died_at.values)[rows]
    children = np.flatnonzero(sample.blank[is_dead].any(0) & sample.known[~is_dead].any(0))
    for place in children:
        column, known = sample.columns[place], sample.known[:, place]
        days, unit = _days_in(column.name), died_at and days_in_unit(died_at)
        if column.id in death.source_ids or (not days and DesignHint.FOLLOW_UP.fits(column.name)):
            continue
        seen = times[is_dead & known & ~np.isnan(times)]
        named = [float(f"{days / unit:.4g}")] if days and unit and np.any(times >= 0) else []
        for at in [*named, None, *([float(seen.min())] if len(seen) else [])]:
            if at in named and len(seen) and at is not None and _EARLY * at <= seen.min() < at:
                at = float(seen.min())
            out = is_dead & ~(times >= at) if at is not None else is_dead
            hits, count = int((known & out).sum()), int(out.sum())
            chance = log_chance_of_few(hits, count, known.sum(), len(known))
            if at is not None and at not in named:
                chance = np.maximum(chance, _log_chance_of_step(known, out, times))
            is_likely = days and (named or at is None) and count > hits
            holds = hits <= excused(count) and np.count_nonzero(known & ~out) >= np.count_nonzero(~out) / 2
            if holds and (is_likely or sample.is_significant(chance, len(children))):
                timing = death if at is not None else replace(death, died_at=None, start=None)
                yield replace(timing, columns=(column.id,), measured_at=at)
                break
            if at in named and not count:
                break


def _log_chance_of_step(known: np.ndarray, out: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Against those who came next. The sickest die first and lack more values, but that is a slope, not a step."""
    later = np.flatnonzero(~out & ~np.isnan(times))
    later = later[times[later] >= times[out & ~np.isnan(times)].max(initial=-np.inf)]
    near = np.r_[np.flatnonzero(out), later[np.argsort(times[later], kind="stable")[: max(2 * out.sum(), _NEXT)]]]
    chance = log_chance_of_few((known & out).sum(), out.sum(), known[near].sum(), len(near))
    return chance + np.log(max(out.sum(), 1))  # the blanks themselves chose where the step lies


def _days_in(name: str) -> float | None:
    if DesignHint.PAST.fits(name) or not (spans := _SPAN.findall(words_in(name))):
        return None
    number, unit, unit_first, number_last = spans[-1]
    return int(number or number_last) * DAYS_IN[(unit or unit_first)[0]]
