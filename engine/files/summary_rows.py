"""Rows of totals and averages, under the table or between its blocks. Such a row must summarise the rows above it."""

import re
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from engine.files.sheet import Sheet
from engine.table.guess import guess_notation
from engine.table.parsing import TextKind
from engine.table.texts import Texts

_LABELS = {
    "total": r"(?:sub|grand)?[ -]?totals?|totale|totaal|overall|summe|gesamt|somme|suma|итого|всего",
    "sum": "sum|σ|∑",
    "mean": "means?|averages?|avg|mittelwert|moyenne|media|promedio|среднее",
    "median": "median[ae]?|médiane|медиана",
    "sd": r"s\.?d|std|st\.? ?dev|standard (?:deviation|error)|sem?|variance",
    "count": "n|count|anzahl|missing",
    "min": "min|minimum",
    "max": "max|maximum",
    "spread": r"range|iqr|q[13]|95 ?% ci",
}
_LABEL = re.compile(rf"\b(?:{'|'.join(f'(?P<{key}>{words})' for key, words in _LABELS.items())})\b", re.IGNORECASE)
_PERSONAL = re.compile(r"\w{1,3}|mean|count|summe|suma|media", re.IGNORECASE)  # also names or initials
_FIGURE = re.compile(r"(?:n ?= ?)?([-−]?\d[\d.,]*)%?(?: ?[(±].*)?", re.IGNORECASE)  # 56.5 (9.1) gives 56.5
CODE = re.compile(r"\S*\d\S*")  # a number, a date or a patient's code
_STATISTICS: dict[str, Callable[[np.ndarray, int], list[float]]] = {  # of the known values, and the number of rows
    "sum": lambda values, _: [values.sum()],
    "mean": lambda values, _: [values.mean()],
    "median": lambda values, _: [float(np.median(values))],
    "sd": lambda values, _: [(sd := values.std(ddof=1)), values.std(), sd / len(values) ** 0.5, sd**2],
    "count": lambda values, height: [len(values), height, height - len(values)],
    "min": lambda values, _: [values.min()],
    "max": lambda values, _: [values.max()],
    "spread": lambda values, _: [np.ptp(values), *(q := np.quantile(values, [0.25, 0.75])), q[1] - q[0]],
}
_MIXED = ("sum", "mean", "count")  # a row of totals gives each column the one that suits it
_LABEL_COLUMNS = 3
_SMALL = 5000  # rows; up to here the last row of each block is checked, whatever it is called
_CELLS_CHECKED = 2_000_000  # candidates times rows
_BY_CHANCE = 1e-3


def find_summaries(sheet: Sheet, occupied: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Among these rows the summaries, and those that are called so but summarise nothing."""
    positions = np.flatnonzero(occupied[rows[:200]].any(axis=0))
    if len(positions) < 2 or len(rows) < 3:
        return rows[:0], rows[:0]
    numbers = cache(lambda position: _numbers(sheet, rows, position))
    labels = _labels(sheet, rows, positions[:_LABEL_COLUMNS])
    has_lead, starts = occupied[rows, positions[0]], np.append(True, np.diff(rows) > 1)
    is_summary, doubted = np.zeros(len(rows), bool), []
    candidates = _candidates(labels, has_lead, starts)
    patients = np.delete(np.arange(len(rows)), candidates)
    lone_foot = len(rows) - 1 if has_lead[:-1].all() and not has_lead[-1] else None
    for at in candidates:
        label, texts = labels.get(at, ""), [text.strip() for text in sheet.row(rows[at])]
        figures = {p: match[1] for p in positions.tolist() if (match := _FIGURE.fullmatch(texts[p]))}
        words = [p for p in positions.tolist() if p not in figures and re.search(r"[^\W\d_]", texts[p])]
        named = _LABEL.search(label)
        is_plain = bool(named) and not _PERSONAL.fullmatch(named[0] if named else "")
        is_alone = bool(_LABEL.fullmatch(label.rstrip(":.")))
        if len(words) > 1 + bool(named):
            continue
        # A word that patients have too, such as a sex, makes it a patient's row.
        if not named and any(sheet.codes[rows[at], p] in sheet.codes[rows[patients], p] for p in words):
            continue
        kinds = [match.lastgroup or "" for match in _LABEL.finditer(label)][:1]
        kinds = list(_MIXED) if kinds == ["total"] else kinds or [*_MIXED, *["sd"] * bool(is_summary[at - 1])]
        is_backed = bool(is_summary[at - 1] or starts[at])
        for block in _blocks(at, is_summary, starts):
            usual = np.union1d(patients[:_SMALL], block)
            chances = list(_chances(figures, numbers, block, usual, kinds, is_told=bool(named or is_summary[at - 1])))
            if named:
                is_summary[at] |= _bears_out_label(chances, kinds, is_backed)
            elif len(block) > 2 or len(figures) > 2:
                is_summary[at] |= _is_beyond_chance(chances, at == lone_foot)
        if is_plain and (is_alone or "total" in label.casefold()) and texts[positions[0]] == label:
            is_summary[at] |= _holds_codes(sheet, rows[patients], positions[0])  # however wrong its figures are
        if is_summary[at] or not is_alone:
            continue
        is_last = at + 1 == len(rows) or bool(starts[at + 1]) or at + 1 in labels
        if is_summary[at - 1] and is_last:  # one more line of a summary
            is_summary[at] = True
        elif is_plain and list(labels.values()).count(label) == 1:
            # Typed by hand, a total may be out of date; it still is no patient if it dwarfs them all.
            is_summary[at] = is_last and _dwarfs(figures, numbers, np.flatnonzero(~is_summary[:at]))
            doubted += [at] * (not is_summary[at])
    for label in {labels[at] for at in np.flatnonzero(is_summary).tolist() if at in labels}:
        alike = [at for at in candidates if labels.get(at) == label]
        if is_summary[alike].mean() < 0.75 and len(alike) > 2:  # a level, as "total" is among operations
            is_summary[alike] = False
    return rows[is_summary], rows[doubted]


def names_a_statistic(text: str) -> bool:
    return bool(_LABEL.fullmatch(text.rstrip(":.")))


def _holds_codes(sheet: Sheet, rows: np.ndarray, position: int) -> bool:
    texts = sheet.strings[sheet.codes[rows[:200], position]]
    return len(texts) > 1 and all(CODE.fullmatch(text.strip()) for text in texts)


def _labels(sheet: Sheet, rows: np.ndarray, positions: np.ndarray) -> dict[int, str]:
    """By place among the rows, the text that names a statistic."""
    labels: dict[int, str] = {}
    for position in positions[::-1] if len(rows) <= _SMALL else positions[:1]:
        codes = sheet.codes[rows, position]
        used = np.flatnonzero(np.bincount(codes))
        pairs = zip(used.tolist(), sheet.strings[used].tolist(), strict=True)
        is_large = len(used) > _SMALL
        find = _LABEL.match if is_large else _LABEL.search
        named = [code for code, text in pairs if not (is_large and text[-1:].isdigit()) and find(text)]
        labels |= {at: sheet.strings[codes[at]].strip() for at in np.flatnonzero(np.isin(codes, named)).tolist()}
    return labels


def _candidates(labels: dict[int, str], has_lead: np.ndarray, starts: np.ndarray) -> list[int]:
    """Labelled rows, rows that lack the first cell, and the ends of blocks; of too many, those at such an end."""
    height = len(starts)
    ends = np.append(starts[1:], True)
    is_near_end = ends | np.append(ends[1:], True) | (np.arange(height) >= height - 10)
    is_labelled = np.isin(np.arange(height), list(labels))
    most, chosen = min(300, max(20, _CELLS_CHECKED // height)), set[int]()
    for wanted in (is_labelled, ~has_lead & (has_lead.mean() > 0.6), ends & (height <= _SMALL)):
        places = np.flatnonzero(wanted if wanted.sum() <= most else wanted & is_near_end)
        chosen.update(places[-most:].tolist())
    return sorted(chosen - {0})


def _blocks(at: int, is_summary: np.ndarray, starts: np.ndarray) -> Iterator[np.ndarray]:
    """The patients above: all, those since the last summary, and those since the last empty row."""
    above = np.flatnonzero(~is_summary[:at])
    since = [0, *(np.flatnonzero(edge[: above[-1] + 1]).max(initial=0) for edge in (is_summary, starts))]
    return (above[above >= first] for first in sorted(set(since)))


def _numbers(sheet: Sheet, rows: np.ndarray, position: int) -> tuple[Texts, np.ndarray]:
    strings, codes = sheet.column(rows, position)
    texts = Texts.parse(strings, guess_notation(strings))
    kinds = texts.kinds[codes]
    return texts, np.where(kinds == TextKind.NUMBER.value, texts.numbers[codes], np.where(codes, np.inf, np.nan))


def _figure(text: str, texts: Texts) -> tuple[float, float]:
    """Its number, and how far rounding may have moved it."""
    texts, codes = texts.including([text])
    decimals = len(text.rpartition(texts.notation.decimal)[2]) if texts.notation.decimal in text else 0
    number = float(texts.numbers[codes[0]])
    return number, 0.501 * 10.0**-decimals + 1e-9 * abs(number)


Numbers = Callable[[int], tuple[Texts, np.ndarray]]  # a column's; infinite for a word


def _chances(
    figures: dict[int, str], numbers: Numbers, block: np.ndarray, patients: np.ndarray, kinds: list[str], is_told: bool
) -> Iterator[float]:
    """For each figure, the chance that a patient's value would fit a statistic as well; NaN where it fits none.

    Unless a label or a summary above has told what the row is, a count or a low figure is no evidence.
    """
    misses = 0
    for position, text in figures.items():
        texts, column = numbers(position)
        (number, slack), cells = _figure(text, texts), column[block]
        values = cells[np.isfinite(cells)]
        if len(values) < 2:  # under words or a lone value, only a count or that value can stand
            fits = [len(block), np.count_nonzero(~np.isnan(cells)), *values]
            chance = 0.5 if number in fits else np.nan
        elif not is_told and number in (len(values), len(block)):
            chance = 1.0
        elif any(abs(s - number) <= slack for kind in kinds for s in _STATISTICS[kind](values, len(block))):
            usual = column[patients][np.isfinite(column[patients])]
            sd = usual.std()
            is_far = len(usual) > 2 and (number > usual.max() + sd or (is_told and number < usual.min() - sd))
            is_seen = number in usual and len(kinds) > 1
            chance = _BY_CHANCE if is_far else max(slack / max(sd, slack), float(np.mean(usual == number)), is_seen)
        else:
            chance = np.nan
        yield chance
        if (misses := misses + bool(np.isnan(chance))) > len(figures) / 3:
            return


def _is_beyond_chance(chances: list[float], is_lone_foot: bool) -> bool:
    """For a row without a label. Some patient fits many small codes by chance, so only what no patient has counts.

    One figure is enough only in the last row, where that is the one row without a first cell.
    """
    telling = [chance for chance in chances if chance < 0.1]
    misses = int(np.isnan(chances).sum())
    if 3 * misses > len(chances) or 2 * len(telling) < len(chances):
        return False
    if is_lone_foot and not misses:
        return bool(np.prod(telling) <= _BY_CHANCE)
    return len(telling) > 1 and bool(np.prod(telling) <= _BY_CHANCE / 30)


def _bears_out_label(chances: list[float], kinds: list[str], is_backed: bool) -> bool:
    fits = [chance for chance in chances if not np.isnan(chance)]
    share, chance = len(fits) / max(len(chances), 1), float(np.prod(fits))
    if kinds[0] in ("min", "max"):  # each of their values is some patient's
        return share == 1 and (is_backed or chance < 0.1)
    return share > 0.66 and (is_backed or chance < 0.3 or "sum" in kinds)


def _dwarfs(figures: dict[int, str], numbers: Numbers, block: np.ndarray) -> bool:
    for position, text in figures.items():
        texts, column = numbers(position)
        values = column[block][np.isfinite(column[block])]
        if len(values) and _figure(text, texts)[0] > 1.5 * abs(values).max():
            return True
    return not figures
