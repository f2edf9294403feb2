"""Rows between blocks of patients: a heading such as "Ward B", or the header once more."""

import re
from collections.abc import Sequence

import numpy as np

from engine.errors import SourceError
from engine.files.sheet import Sheet
from engine.files.summary_rows import CODE, names_a_statistic
from engine.table import Notation
from engine.table.names import phrases
from engine.table.parsing import TextKind, key_of, read, tidy

_GROUP = phrases(
    r"(?:ward|group|arm|site|cent(?:er|re)|cohort|unit|station|gruppe|groupe|grupo|группа|отделение) \w+"
    r"|\w+ (?:ward|group|arm|cohort|hospital|clinic)|controls|cases|patients|kontrollen|témoins|controles"
)
_SIZE = re.compile(r"\(?(?:n ?= ?\d+|\d+ (?:patients|cases))\)?", re.IGNORECASE)
_SAMPLE = 200
_NEARLY_ALL = 0.9


def find_repeated_heads(sheet: Sheet, rows: np.ndarray, heads: Sequence[int]) -> np.ndarray:
    """Among `rows`, those that repeat a row of names or units, whatever their case, and up to a third retyped."""
    repeats = [rows[:0]]
    for head in heads:
        names = {at: key_of(text) for at, text in enumerate(sheet.row(head)) if re.search(r"[^\W\d]|%", text)}
        if len(names) < 2:
            continue
        found = rows[_holding_names(sheet, rows, names)]
        for row in found.tolist() if len(found) <= len(rows) / 2 else ():
            cells = list(map(key_of, sheet.row(row)))
            same = sum(cells[at] == name for at, name in names.items())
            moved = sum(cells[at] != name and cells[at] in names.values() for at, name in names.items())
            has_values = any(cells[at] != names[at] and read(cells[at], Notation())[0] <= TextKind.DATE for at in names)
            if 3 * (same + moved) < 2 * len(names) or has_values:
                continue
            if moved > 1:
                raise SourceError(
                    f"{{source}} names its columns again in row {row + 1:,}, in another order. Put them in one order, "
                    "or move those rows to a sheet of their own."
                )
            repeats.append(np.array([row]))
    return np.unique(np.concatenate(repeats))


def _holding_names(sheet: Sheet, rows: np.ndarray, names: dict[int, str]) -> np.ndarray:
    """A quick sieve: one of the two named columns with the fewest texts holds a name."""
    holds, wanted = np.zeros(len(rows), bool), set(names.values())
    start = np.sort(sheet.codes[rows[:_SAMPLE]][:, list(names)], axis=0)
    for at in np.array(list(names))[np.argsort(np.count_nonzero(np.diff(start, axis=0), axis=0))[:2]]:
        codes = sheet.codes[rows, at]
        used = np.flatnonzero(np.bincount(codes))
        words = (code for code, text in zip(used, sheet.strings[used], strict=True) if not text[:1].isdigit())
        holds |= np.isin(codes, [code for code in words if key_of(sheet.strings[code]) in wanted])
    return holds


def find_headings(
    sheet: Sheet, occupied: np.ndarray, rows: np.ndarray, repeats: np.ndarray, only_marked: bool
) -> dict[int, int]:
    """By row, the position of each heading: a lone text above fuller rows, which no patient's cell resembles.

    A patient of whom only a name, a code or one finding is known is as lone, so something must set it apart.
    """
    counts = occupied.sum(axis=1, dtype=np.int16)[rows]
    lone = np.flatnonzero(counts == 1).tolist()
    pairs = np.flatnonzero(counts == 2)
    lone += [at for at in pairs[:_SAMPLE].tolist() if _SIZE.fullmatch(_texts(sheet, occupied, rows[at])[1])]
    fuller = np.delete(np.arange(len(rows)), lone)
    if not lone or len(lone) > len(fuller):
        return {}
    by_position: dict[int, list[int]] = {}
    for at in sorted(at for at in lone if at < fuller[-1]):
        by_position.setdefault(int(occupied[rows[at]].argmax()), []).append(at)
    sample = rows[fuller[:: len(fuller) // _SAMPLE + 1]]
    first, headings = occupied[sample].any(axis=0).argmax(), {}
    is_apart = np.append(False, np.diff(rows) > 1)
    for position, places in by_position.items():
        usual = [text for text in map(key_of, sheet.strings[sheet.codes[sample, position]]) if text]
        usual = [text for text in usual if not names_a_statistic(text)]
        shapes, is_taken = set(map(_shape, usual)), np.zeros(len(sheet.strings), bool)
        is_taken[sheet.codes[rows[fuller], position]] = True
        texts = {
            at: text
            for at in places
            if not is_taken[code := sheet.codes[rows[at], position]]
            and _is_phrase(text := key_of(sheet.strings[code]))
            and _shape(text) not in shapes
        }
        holds_codes = sum(map(bool, map(CODE.fullmatch, usual))) >= _NEARLY_ALL * len(usual)
        # Among names, it takes one above the first patient, and further ones at a distance.
        is_series = len(texts) > 1 and 0 in texts and bool(np.all(np.diff(list(texts)) > 2))
        for at, text in texts.items():
            row = int(rows[at])
            is_marked = row in sheet.spans or row + 1 in repeats or text.endswith(":") or bool(_GROUP.search(text))
            is_marked &= len(text.split()) <= 6 or position <= first  # else a remark that runs on
            stands_out = holds_codes or is_series or (is_apart[at] and is_apart.mean() < 0.3)
            if is_marked or (stands_out and position <= first and not only_marked):
                headings[row] = position
    return dict(sorted(headings.items()))


def heading_of_rows(sheet: Sheet, headings: dict[int, int], rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct headings after the empty text, and the code of each row's. A footnote heads nothing."""
    texts = {row: tidy(sheet.strings[sheet.codes[row, at]]) for row, at in sorted(headings.items())}
    texts = {row: _SIZE.sub("", text).strip(" :-–—=") for row, text in texts.items() if text[0] not in "*†‡"}
    strings = list(dict.fromkeys(["", *texts.values()]))
    codes = np.array([0, *map({text: code for code, text in enumerate(strings)}.get, texts.values())], np.int32)
    return np.array(strings, object), codes[np.searchsorted(list(texts), rows)]


def _texts(sheet: Sheet, occupied: np.ndarray, row: int) -> list[str]:
    return [tidy(text) for text in sheet.strings[sheet.codes[row, occupied[row]]]]


def _is_phrase(text: str) -> bool:
    is_word = read(text, Notation())[0] == TextKind.WORD and bool(re.search(r"[^\W\d_]{3}", text))
    return is_word and not CODE.fullmatch(text) and not names_a_statistic(text)


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text)
