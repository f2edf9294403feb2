"""The markup of one sheet, whatever its format. Rows and columns count from 0."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from engine.files.markup.conditional_strikes import StrikeRule
from engine.files.markup.number_formats import Speller

Address = tuple[int, int]
Runs = list[tuple[str, bool | None]]  # a text's pieces, each with whether it is struck out; None: as the cell is


@dataclass
class SheetMarkup:
    formatted: defaultdict[tuple[int, Speller], list[int]] = field(default_factory=lambda: defaultdict(list))
    struck: list[Address] = field(default_factory=list)
    runs: dict[Address, Runs] = field(default_factory=dict)
    strike_rules: list[StrikeRule] = field(default_factory=list)
    comments: dict[Address, str] = field(default_factory=dict)
    merged: list[tuple[Address, Address]] = field(default_factory=list)  # the first and last cell; from ods alone
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)

    def add_cell(self, row: int, column: int, speller: Speller | None, is_struck: bool) -> None:
        if speller:
            self.formatted[column, speller].append(row)
        if is_struck:
            self.struck.append((row, column))

    def settle_runs(self) -> dict[Address, str]:
        """What is left of each text that is struck out in part. The struck part becomes a comment."""
        struck, corrected = dict.fromkeys(self.struck), {}
        for address, runs in self.runs.items():
            pieces = [(text, address in struck if is_struck is None else is_struck) for text, is_struck in runs]
            gone, kept = ("".join(text for text, is_struck in pieces if is_struck is side) for side in (True, False))
            if not (kept := kept.strip(" \n/,;→").removeprefix("->").strip()):
                struck |= {address: None} if gone.strip() else {}
                continue
            struck.pop(address, None)
            if gone.strip():
                whole = "".join(text for text, _ in pieces).strip()
                remark = f"The workbook has “{whole}”, with “{gone.strip()}” struck out."
                corrected[address] = kept
                self.comments[address] = f"{self.comments.get(address, '')}\n{remark}".strip()
        self.struck = list(struck)
        return corrected


def runs_of(text: str, changes: Iterable[tuple[int, int]], struck_fonts: Sequence[bool]) -> Runs:
    """The binary formats give the position of each change of font, and the new font's number."""
    starts = [(0, None), *((at, any(struck_fonts[font : font + 1])) for at, font in changes), (len(text), None)]
    return [(text[start:end], is_struck) for (start, is_struck), (end, _) in pairwise(starts)]
