"""A column's distinct original texts, each parsed once."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import factorize
from engine.progress import check_cancelled
from engine.table.dates import days_of
from engine.table.parsing import OPEN_WORDS, TextKind, fold, read
from engine.table.spec import Form, Notation

BLANK = 0  # the code of the empty text, in every column
_FEW = 8  # up to here a scan for each text beats building an index of all
_AT_ONCE = 8192  # one call over more texts would keep the window's thread waiting
_SORTED = 32  # characters of a text that decide its place in the alphabet
_SIMPLE_NUMBER = {mark: re.compile(rf"-?\d{{1,29}}(?:[{mark}]\d{{1,29}})?", re.ASCII) for mark in ".,"}
_SIMPLE_CODE = re.compile(r"[A-Za-z]+[-_]?\d+")


@dataclass(frozen=True, eq=False)
class Texts:
    """Codes point into these arrays. They only grow, so a code keeps its meaning through edits."""

    strings: np.ndarray
    kinds: np.ndarray
    numbers: np.ndarray
    notation: Notation

    @classmethod
    def parse(cls, strings: Sequence[str] | np.ndarray, notation: Notation) -> "Texts":
        held = np.array(strings, dtype=object)
        kinds, numbers = np.full(len(held), TextKind.WORD, np.uint8), np.full(len(held), np.nan)
        for start in range(0, len(held), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            check_cancelled()
            _parse_into(kinds[part], numbers[part], held[part], notation)
        return cls(held, kinds, numbers, notation)

    def __len__(self) -> int:
        return len(self.strings)

    @cached_property
    def days(self) -> np.ndarray:
        """Each date as days since 1970; NaN for the other texts."""
        days, dates = np.full(len(self), np.nan), self.kinds == TextKind.DATE.value
        days[dates] = [days_of(text, self.notation) for text in self.strings[dates]]
        return days

    @cached_property
    def bare_numbers(self) -> np.ndarray:
        """The numbers that can stand in for their texts. NaN for 5.9 H, 37+6, 32:15 and a word that means 0."""
        plain = self
        if self.notation.form in (Form.FLAGGED, Form.WEEKS, Form.DURATION) or self.notation.words:
            plain = Texts.parse(self.strings, replace(self.notation, form=Form.PLAIN, words=()))
        is_number = (plain.kinds == TextKind.NUMBER.value) & (self.kinds == TextKind.NUMBER.value)
        return np.where(is_number, self.numbers, np.nan)

    @cached_property
    def open_words(self) -> np.ndarray:
        """Which texts, such as ND and none, may be a result or say that there is none."""
        found = np.zeros(len(self), bool)
        words = np.flatnonzero(np.isin(self.kinds, (TextKind.WORD, TextKind.GAP_AMONG_NUMBERS)))
        found[words] = [fold(text) in OPEN_WORDS for text in self.strings[words]]
        return found

    @cached_property
    def spelling_ranks(self) -> np.ndarray:
        """Each text's place in the alphabet, equal for those that differ only in case or outer spaces."""
        spellings, codes = factorize(_spelling(text) for text in self.strings)
        # Sorting Python's own strings would keep the window's thread waiting; their beginnings give an order too.
        order = np.argsort(np.fromiter((text for text in spellings), f"U{_SORTED}", len(spellings)), kind="stable")
        return np.argsort(order)[codes]

    def including(self, strings: Sequence[str] | np.ndarray) -> tuple["Texts", np.ndarray]:
        """These texts grown to hold `strings`, and the code of each of those."""
        wanted = dict.fromkeys(strings)
        if len(wanted) <= _FEW:
            found = {text: np.flatnonzero(self.strings == np.array(text, dtype=object)) for text in wanted}
            index = {text: int(places[0]) for text, places in found.items() if len(places)}
        else:
            index = {text: code for code, text in enumerate(self.strings)}
        new = [text for text in wanted if text not in index]
        index.update(zip(new, range(len(self), len(self) + len(new)), strict=True))
        codes = np.fromiter(map(index.__getitem__, strings), np.int32, len(strings))
        if not new:
            return self, codes
        added = Texts.parse(new, self.notation)
        grown = Texts(
            np.concatenate([self.strings, added.strings]),
            np.concatenate([self.kinds, added.kinds]),
            np.concatenate([self.numbers, added.numbers]),
            self.notation,
        )
        if "spelling_ranks" in vars(self) and len(new) == 1:
            vars(grown)["spelling_ranks"] = self._ranks_with(new[0])
        return grown, codes

    def _ranks_with(self, text: str) -> np.ndarray:
        """`spelling_ranks` with one more text, so that typing an identifier does not sort them all again."""
        ranks, spelling = self.spelling_ranks, _spelling(text)
        codes = np.empty(ranks.max(initial=-1) + 1, np.intp)
        codes[ranks] = np.arange(len(ranks))
        start, end = (
            side(codes, spelling[:_SORTED], key=lambda code: _spelling(self.strings[code])[:_SORTED])
            for side in (bisect_left, bisect_right)
        )
        same = next((rank for rank in range(start, end) if _spelling(self.strings[codes[rank]]) == spelling), None)
        return np.append(ranks + (ranks >= end), end) if same is None else np.append(ranks, same)


def _spelling(text: str) -> str:
    return text.strip().casefold()


def _parse_into(kinds: np.ndarray, numbers: np.ndarray, strings: np.ndarray, notation: Notation) -> None:
    """Simple numbers and codes such as P-017, of which a column can hold as many as rows, skip the full `read`."""
    has_numbers = notation.form in (Form.PLAIN, Form.FLAGGED, Form.WEEKS)
    simple = matching(_SIMPLE_NUMBER[notation.decimal], strings) if has_numbers else np.zeros(len(strings), bool)
    kinds[simple] = TextKind.NUMBER
    numbers[simple] = list(map(float, " ".join(strings[simple]).replace(",", ".").split()))
    rest = np.flatnonzero(~simple)
    rest = rest[~matching(_SIMPLE_CODE, strings[rest])]
    readings = np.fromiter((read(text, notation) for text in strings[rest]), "u1,f8", len(rest))
    kinds[rest], numbers[rest] = readings["f0"], readings["f1"]


def matching(pattern: re.Pattern[str], strings: np.ndarray) -> np.ndarray:
    return np.fromiter(map(bool, map(pattern.fullmatch, strings)), bool, len(strings))
