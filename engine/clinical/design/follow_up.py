"""Time to an event: the columns that give it, and its values."""

import re
from enum import IntEnum

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import (
    event_timed_by,
    few_levels,
    is_alive_or_dead,
    is_censoring_word,
    is_event_word,
    open_findings,
)
from engine.table import Column, Role, Table
from engine.table.design import FollowUp
from engine.table.names import words_in
from engine.table.yes_no import NO, YES

MOST_LEVELS = 20  # of a status that the user chooses
_MOST_STATES = 5
_TIMED = 0.8  # of the patients with a status have a time
_OUTLASTING = 0.8


class Ending(IntEnum):
    CENSORED = 0
    EVENT = 1
    COMPETING = 2


def follow_up_values(table: Table, follow_up: FollowUp) -> tuple[np.ndarray, np.ndarray]:
    """Each row's time, in days if from dates, and its `Ending`. Both are NaN where either is unknown."""
    times = _first_known([table.column(column_id) for column_id in follow_up.times])
    if follow_up.start is not None:
        times -= table.column(follow_up.start).values
    if follow_up.status is None:
        endings = table.column(follow_up.times[0]).known * 1.0
    else:
        status = table.column(follow_up.status)
        values = status.values
        is_event, competes = (np.isin(values, status.encode(some)) for some in (follow_up.events, follow_up.competing))
        endings = np.select([np.isnan(values), is_event, competes], [np.nan, Ending.EVENT, Ending.COMPETING])
    unknown = ~(times >= 0) | np.isnan(endings)
    return np.where(unknown, np.nan, times), np.where(unknown, np.nan, endings)


def find_follow_ups(table: Table) -> list[FollowUp]:
    """Each status of few values with the time that belongs to it, and events given by their dates."""
    afterwards = [column for column in table.columns if column.spec.role in (Role.OUTCOME, Role.DIAGNOSIS)]
    times = [column for column in (*afterwards, *open_findings(table)) if _is_duration(column, table)]
    timed = set(map(event_timed_by, times))
    statuses = [c for c in afterwards if c not in times and (_is_status(c) or words_in(c.name) in timed)]
    statuses = [status for status in statuses if len(few_levels(status, _MOST_STATES)) > 1]
    found: list[FollowUp] = []
    for status in sorted(statuses, key=lambda status: -max((_shared_words(status, t) for t in times), default=0)):
        if own := _times_of(status, times, table):
            times = [time for time in times if time not in own]
            follow_up = with_events(FollowUp(tuple(time.id for time in own), status.id), status)
            if _events_outlast(table, follow_up, status):
                other = next(level for level in few_levels(status, 2) if level not in follow_up.events)
                follow_up = with_events(follow_up, status, other)
            found.append(follow_up)
    found.sort(key=lambda follow_up: table.position(follow_up.times[0]))
    return found or _by_dates(table, statuses)


def may_be_follow_up(column: Column, table: Table) -> bool:
    """By its name and its numbers, although no status may have been found for it."""
    return bool(_is_duration(column, table) and _is_plain_time(column))


def with_events(follow_up: FollowUp, status: Column, event: str | None = None) -> FollowUp:
    """With this level as the event, or the likeliest. Of the others, those that do not mean "none yet" compete."""
    levels = few_levels(status, MOST_LEVELS)
    values = status.values
    by_count = sorted(levels, key=lambda level: -np.count_nonzero(values == status.encode([level])))
    events = [event] if event else stated_events(status) or _likely_events(status, levels, by_count)
    others = [level for level in levels if level not in events]
    censored = _censored([level for level in by_count if level in others])
    competing = tuple(level for level in others if level not in censored)
    return FollowUp(follow_up.times, status.id, tuple(events), competing, follow_up.start)


def _events_outlast(table: Table, follow_up: FollowUp, status: Column) -> bool:
    """Whether those with the event were followed far longer than the rest, as when a bare "status" of 1 is alive.

    By the Mann-Whitney share of pairs, and three of its standard errors.
    """
    levels = few_levels(status, 2)
    if not DesignHint.STATUS.fits(status.name) or not levels or not all(map(str.isdigit, levels)):
        return False
    times, endings = follow_up_values(table, follow_up)
    had, others = times[endings == Ending.EVENT], np.sort(times[endings == Ending.CENSORED])
    if not (pairs := len(had) * len(others)):
        return False
    share = others.searchsorted(had).sum() / pairs
    return bool(share > max(_OUTLASTING, 0.5 + 3 * np.sqrt((len(had) + len(others) + 1) / (12 * pairs))))


def _censored(by_count: list[str]) -> list[str]:
    return [level for level in by_count if level == "0" or is_censoring_word(level)] or by_count[:1]


def _likely_events(status: Column, levels: list[str], by_count: list[str]) -> list[str]:
    """Of two codes the higher, unless the column marks the censored. Of more, the commonest that is not censoring."""
    if len(levels) <= 2:
        return levels[:1] if DesignHint.CENSORED.fits(status.name) else levels[-1:]
    return [level for level in by_count if level not in _censored(by_count)][:1]


def stated_events(status: Column) -> list[str]:
    """The levels that plainly are the event; none where that is in doubt."""
    levels = few_levels(status, MOST_LEVELS)
    if len(events := list(filter(is_event_word, levels))) == 1:
        return events
    if is_alive_or_dead(status):
        return [level for level in levels if level.casefold() == "d"]
    no, yes = ([level for level in levels if level.casefold() in words] for words in (NO, YES))
    if len(levels) != 2 or not no or not yes or DesignHint.CENSORING.fits(status.name):  # R codes "cens" either way
        return []
    return no if DesignHint.SURVIVOR.fits(status.name) else yes


def _first_known(columns: list[Column]) -> np.ndarray:
    values = columns[0].values
    for column in columns[1:]:
        values = np.where(np.isnan(values), column.values, values)
    return values


def _is_status(column: Column) -> bool:
    if DesignHint.STATUS.fits(column.name) or DesignHint.EVENT.fits(column.name) or is_alive_or_dead(column):
        return True
    return any(map(is_event_word, few_levels(column, _MOST_STATES)))


def _is_duration(column: Column, table: Table) -> bool:
    is_named = DesignHint.FOLLOW_UP.fits(column.name) and column.id != table.design.time
    return is_named and column.is_number and len(column.texts) > _MOST_STATES + 1 and not np.any(column.values < 0)


def _shared_words(status: Column, time: Column) -> int:
    """As in os_status and os_months, or ptime and pstat."""
    first, second = (words_in(column.name) for column in (status, time))
    return len(set(first.split()) & set(second.split())) * 2 + (first[:1] == second[:1] and "stat" in first[1:])


def _is_plain_time(time: Column) -> bool:
    """Unlike "years smoking", its name says nothing but that it is a time of follow-up."""
    words = re.sub(r"\bf up?\b", "fu", words_in(time.name)).split()
    return time.spec.role == Role.OUTCOME or all(
        DesignHint.FOLLOW_UP.fits(w) or DesignHint.NEUTRAL.fits(w) for w in words
    )


def _times_of(status: Column, times: list[Column], table: Table) -> list[Column]:
    """The best named and nearest time that most patients have; or two, one for the dead and one for the living."""
    needed, place = _TIMED * np.count_nonzero(status.known), table.position(status.id)
    times = [time for time in times if _shared_words(status, time) or _is_plain_time(time)]
    ranked = sorted(times, key=lambda time: (-_shared_words(status, time), abs(table.position(time.id) - place)))
    if complete := [time for time in ranked if np.count_nonzero(time.known & status.known) >= needed]:
        return complete[:1]
    pair = sorted(ranked[:2], key=lambda time: not DesignHint.EVENT.fits(time.name))
    return pair if len(pair) == 2 and np.count_nonzero(pair[0].known | pair[1].known) >= needed else []


def _are_alternatives(first: Column, second: Column, table: Table) -> bool:
    """Whether each row has one or the other, with a slip for every ten of the rarer."""
    rows = ~table.empty_rows()
    one, other = first.known[rows], second.known[rows]
    return bool(10 * np.count_nonzero(one == other) + 3 <= min(one.sum(), other.sum()))


def _by_dates(table: Table, statuses: list[Column]) -> list[FollowUp]:
    dates = [column for column in table.with_role(Role.DATE) if column.id != table.design.time]
    last_seen = [column for column in dates if DesignHint.LAST_SEEN.fits(column.name)][:1]
    ends = [column for column in dates if DesignHint.EVENT.fits(column.name) and column not in last_seen]
    # A date that just those have who have no last contact ended their follow-up, whatever it is called.
    ends += [c for c in dates if c not in ends and any(_are_alternatives(c, seen, table) for seen in last_seen)]
    starts = [
        column for column in dates if column not in (*ends, *last_seen) and not DesignHint.BIRTH.fits(column.name)
    ]
    # Who died without a relapse often has no last contact, and was followed until death.
    unseen = ~table.empty_rows() & ~last_seen[0].known if last_seen else np.zeros(len(table), bool)
    final = sorted(ends, key=lambda end: -np.count_nonzero(end.known & unseen))[:1]
    wanted: list[tuple[list[Column], Column | None]] = [
        ([end, *last_seen, *(other for other in final if np.any(other.known & unseen & ~end.known))], None)
        for end in ends
        if end.gap_count
    ]
    if not wanted and statuses and (ends or last_seen):
        wanted = [([*ends[:1], *last_seen], statuses[0])]
    found = []
    for times, status in wanted:
        end = _first_known(times)
        needed = _TIMED * np.count_nonzero(~table.empty_rows())
        before = [start for start in starts if np.count_nonzero(end >= start.values) >= needed]
        if start := min(before, key=lambda start: not DesignHint.ENTRY.fits(start.name), default=None):
            follow_up = FollowUp(tuple(time.id for time in times), start=start.id)
            found.append(with_events(follow_up, status) if status else follow_up)
    return found
