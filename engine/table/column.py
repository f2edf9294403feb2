"""One column: integer codes into its distinct texts, and what those mean under its spec."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import lengthened
from engine.progress import check_cancelled
from engine.table.dates import iso_date, spell_days, swapped
from engine.table.durations import spell_hours, spell_weeks
from engine.table.flags import Flag, flag_of
from engine.table.levels import level_key, natural_order
from engine.table.parsing import TextKind, key_of, tidy
from engine.table.records import FILL, by_row, record_at, records_at
from engine.table.spec import Doubt, Form, Mark, Role, Scale, Spec, State
from engine.table.texts import BLANK, Texts

_STATE_OF_MARK = {
    Mark.NOT_APPLICABLE: State.NOT_APPLICABLE,
    Mark.FILLED: State.FILLED,
    Mark.STALE: State.STALE,
    Mark.STRUCK: State.QUERIED,
}
_MOST_DECIMALS = 9  # after the zeros with which all numbers of a column begin


class Contents:
    """A key for caches: the same for columns that differ only in their empty rows and their order."""


@dataclass(frozen=True, eq=False)
class Column:
    id: int
    spec: Spec
    texts: Texts
    codes: np.ndarray  # int32, a row each
    marks: np.ndarray  # uint8 Mark, a row each
    fills: np.ndarray = field(default_factory=lambda: np.empty(0, FILL))  # one for each filled cell, by rising row

    def __len__(self) -> int:
        return len(self.codes)

    def __bool__(self) -> bool:
        """So that `if column` asks whether there is one, also in a table without rows."""
        return True

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def is_number(self) -> bool:
        return self.spec.scale.is_number and self.spec.role.has_scale

    @property
    def is_date(self) -> bool:
        return self.spec.role == Role.DATE

    # Cells

    def text(self, row: int) -> str:
        """The cell exactly as it was read, typed or filled."""
        return self.texts.strings[self.codes[row]]

    def state(self, row: int) -> State:
        """One cell's state, without the cost of `states`."""
        return _STATE_OF_MARK.get(self.marks[row]) or State(self._text_states[self.codes[row]])

    def flag(self, row: int) -> Flag | None:
        """The laboratory's flag that stands beside this result."""
        is_flagged = self.spec.notation.form is Form.FLAGGED and self.state(row).is_known
        return flag_of(self.text(row)) if is_flagged else None

    def fill(self, row: int) -> np.void | None:
        return record_at(self.fills, row)

    @cached_property
    def states(self) -> np.ndarray:
        check_cancelled()
        states = self._text_states.take(self.codes)
        if self.marks.any():
            for mark, state in _STATE_OF_MARK.items():
                states[self.marks == mark.value] = state
        return states

    @property
    def gaps(self) -> np.ndarray:
        return self.states == State.GAP.value

    @cached_property
    def gap_count(self) -> int:
        return int(np.count_nonzero(self.gaps))

    @property
    def known(self) -> np.ndarray:
        """The cells that models may learn from."""
        return (self.states == State.OBSERVED.value) | (self.states == State.BOUND.value)

    @property
    def filled(self) -> np.ndarray:
        return self.states >= State.FILLED.value

    # Values

    @property
    def values(self) -> np.ndarray:
        """Known cells: numbers, a bound's limit, a date's days, or positions in `levels`. Fills and all else: NaN."""
        return self.values_at(slice(None))

    def values_at(self, rows: np.ndarray | slice) -> np.ndarray:
        check_cancelled()
        values = self._text_values.take(self.codes[rows])
        values[self.marks[rows] != Mark.NONE.value] = np.nan
        return values

    @property
    def values_with_fills(self) -> np.ndarray:
        unused = (self.marks == Mark.NOT_APPLICABLE.value) | (self.marks == Mark.STRUCK.value)
        return np.where(unused, np.nan, self._text_values.take(self.codes))

    @property
    def levels(self) -> tuple[str, ...]:
        """The listed levels and then the others seen, each in its commonest spelling; none for numbers or dates."""
        return () if self.is_number or self.is_date else self._levels[0]

    @cached_property
    def decimals(self) -> int:
        """The precision of the known numbers. One or two finer ones among many, such as a slip, do not set it."""
        if self.spec.notation.form in (Form.DURATION, Form.WEEKS):  # enough to tell days, minutes or seconds apart
            return 4 if self.spec.notation.form is Form.DURATION and self._duration_style[0] > 60 else 2
        observed = (self._uses > 0) & ((self._text_states == State.OBSERVED.value) | self._text_unused)
        numbers, uses = self.texts.numbers[observed], self._uses[observed]
        excused = min(2, uses.sum() // 50) if len(numbers) > 20 else 0
        most = _MOST_DECIMALS + max(0, -int(np.log10(np.abs(numbers).max(initial=0) or 1)))
        for decimals in range(most):
            if uses[~np.isclose(numbers.round(decimals), numbers, rtol=1e-12, atol=0)].sum() <= excused:
                return decimals
        return most

    def encode(self, strings: Sequence[str] | np.ndarray) -> np.ndarray:
        """The `values` that these texts would have here; NaN for gaps, unreadable texts and levels never seen."""
        texts, codes = self.texts.including(strings)
        return replace(self, texts=texts)._text_values[codes]

    def spell(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        """Values as this column would write them; NaN as the empty text."""
        distinct, inverse = np.unique(np.asarray(values, float), return_inverse=True)
        return np.array([self.spell_one(value) for value in distinct.tolist()], dtype=object)[inverse]

    def spell_one(self, value: float) -> str:
        if value != value:
            return ""
        if not self.is_number:
            return spell_days(value) if self.is_date else self.levels[int(value)]
        notation = self.spec.notation
        if notation.form is Form.WEEKS:
            return spell_weeks(value)
        if notation.form is Form.DURATION:
            step, with_seconds, is_padded = self._duration_style
            return spell_hours(round(value * step) / step, with_seconds, is_padded)
        return f"{value:z.{self.decimals}f}".replace(".", notation.decimal) + notation.suffix

    def plain_texts(self) -> list[float | str | None]:
        """Each of `texts` as data: a number, None for a gap, an ISO date, a level's spelling or the tidied text."""
        has_levels = not self.is_number and self.spec.role.has_scale
        plain: list[float | str | None] = []
        is_number = self.texts.kinds == TextKind.NUMBER.value
        for code, (text, state) in enumerate(zip(self.texts.strings, self._text_states.tolist(), strict=True)):
            if state == State.GAP:
                plain.append(None)
            elif self.is_number and state in (State.OBSERVED, State.QUERIED) and is_number[code]:
                plain.append(float(self.texts.numbers[code]))
            elif has_levels and not np.isnan(position := self._text_values[code]):
                key = level_key(text, self.spec.notation) if is_number[code] else None
                plain.append(key if isinstance(key, float) else self.levels[int(position)])
            else:
                plain.append((self.spec.role == Role.DATE and iso_date(text, self.spec.notation)) or text.strip())
        return plain

    # Changed copies

    def with_spec(self, spec: Spec) -> "Column":
        same = spec.notation == self.texts.notation
        return replace(self, spec=spec, texts=self.texts if same else Texts.parse(self.texts.strings, spec.notation))

    def with_cells(
        self,
        rows: np.ndarray,
        strings: Sequence[str] | np.ndarray,
        mark: Mark = Mark.NONE,
        fills: np.ndarray | None = None,
    ) -> "Column":
        """These rows holding these texts (or one text for all). Filled cells bring their FILL records."""
        check_cancelled()
        texts, new_codes = self.texts.including(strings)
        codes, marks = self.codes.copy(), self.marks.copy()
        codes[rows], marks[rows] = new_codes, mark
        changed = np.zeros(len(self), bool)
        changed[rows] = True
        records = self.fills[~changed[self.fills["row"]]] if changed[self.fills["row"]].any() else self.fills
        if fills is not None:
            records = by_row(np.concatenate([records, fills]))
        return replace(self, texts=texts, codes=codes, marks=marks, fills=records)

    def with_marks(self, rows: np.ndarray, mark: Mark) -> "Column":
        marks = self.marks.copy()
        marks[rows] = mark
        return replace(self, marks=marks)

    def take(self, rows: np.ndarray) -> "Column":
        """These rows in this order; -1 makes an empty row."""
        check_cancelled()
        codes = np.append(self.codes, np.int32(BLANK))[rows]
        marks = np.append(self.marks, np.uint8(Mark.NONE))[rows]
        taken = replace(self, codes=codes, marks=marks, fills=records_at(self.fills, len(self), rows))
        present = np.zeros(len(self) + 1, bool)
        present[rows] = True
        is_reordered = present[:-1].all() and np.count_nonzero(np.asarray(rows) >= 0) == len(self)
        return self._sharing_caches_with(taken) if is_reordered else taken

    def extended(self, count: int) -> "Column":
        """With empty rows at the end: `take` would do, but typing into a new row should not wait for it."""
        codes, marks = lengthened(self.codes, count), lengthened(self.marks, count)
        longer = self._sharing_caches_with(replace(self, codes=codes, marks=marks))
        if "states" in vars(self):
            vars(longer)["states"] = np.concatenate([self.states, np.full(count, State.GAP, np.uint8)])
        return longer

    # What each distinct text means

    def _sharing_caches_with(self, other: "Column") -> "Column":
        """`other` differs in its empty rows and its order at most, so it need not work these out again."""
        meanings = ("decimals", "_text_gaps", "_text_states", "_text_values", "_levels")
        vars(other).update({name: vars(self)[name] for name in meanings if name in vars(self)})
        vars(other)["contents"] = self.contents
        return other

    @cached_property
    def contents(self) -> "Contents":
        return Contents()

    @cached_property
    def _uses(self) -> np.ndarray:
        """How often each text was observed."""
        codes = self.codes[self.marks == Mark.NONE.value] if self.marks.any() else self.codes
        return np.bincount(codes, minlength=len(self.texts))

    @cached_property
    def _duration_style(self) -> tuple[int, bool, bool]:
        """The steps in an hour, whether seconds are written, and whether hours have two digits."""
        known = (self._uses > 0) & (self._text_states == State.OBSERVED.value)
        minutes, strings = 60 * self.texts.numbers[known], self.texts.strings[known][:100]
        step = 60 if np.allclose(minutes, minutes.round(), rtol=0, atol=1e-6) else 3600
        is_padded = not any(text.strip().find(":") == 1 for text in strings)
        return step, step > 60 or any(text.count(":") == 2 for text in strings), is_padded

    @cached_property
    def _text_gaps(self) -> np.ndarray:
        spec, kinds = self.spec, self.texts.kinds
        gaps = kinds == TextKind.GAP.value
        dashes = kinds == TextKind.GAP_AMONG_NUMBERS.value
        if dashes.any() and (self.is_number or spec.role == Role.DATE or self._holds_only_numbers()):
            gaps |= dashes & ~self._open_words
        if spec.levels:
            listed = set(map(tidy, spec.levels)) - {""}
            gaps[[code for code in np.flatnonzero(gaps) if tidy(self.texts.strings[code]) in listed]] = False
        if spec.gap_codes:
            codes = Texts.parse(spec.gap_codes, spec.notation)
            gaps |= np.isin(self.texts.numbers, codes.numbers) & (kinds == TextKind.NUMBER.value)
            words = {key_of(text) for text in codes.strings[codes.kinds != TextKind.NUMBER.value]}
            others = np.flatnonzero(kinds != TextKind.NUMBER.value).tolist() if words else []
            gaps[[code for code in others if key_of(self.texts.strings[code]) in words]] = True
        return gaps

    def _holds_only_numbers(self) -> bool:
        kinds = self.texts.kinds[self._uses > 0]
        if self.spec.notation.form.is_words:
            return self.spec.notation.form is Form.CODES or any(map(str.isdigit, self.texts.strings))
        return TextKind.NUMBER.value in kinds and TextKind.WORD.value not in kinds

    @property
    def _open_words(self) -> np.ndarray:
        """ND or none among numbers, which is no gap until the user says so."""
        spec = self.spec
        if spec.notation.edition > 1 and spec.role.has_scale and (self.is_number or self._holds_only_numbers()):
            return self.texts.open_words
        return np.zeros(len(self.texts), bool)

    @cached_property
    def _text_states(self) -> np.ndarray:
        spec, kinds = self.spec, self.texts.kinds
        states = np.full(len(kinds), State.OBSERVED, np.uint8)
        if self.is_number:
            states[kinds != TextKind.NUMBER.value] = State.UNREADABLE
            states[kinds == TextKind.BOUND.value] = State.BOUND
        elif spec.role == Role.DATE:
            states[kinds != TextKind.DATE.value] = State.UNREADABLE
        elif spec.scale == Scale.ORDINAL and spec.levels:
            states[np.isnan(self._levels[1])] = State.UNREADABLE
        states[self._text_queries | self._text_unused] = State.QUERIED
        states[self._text_gaps] = State.GAP
        return states

    @property
    def _text_queries(self) -> np.ndarray:
        spec, texts = self.spec, self.texts
        queries = np.isin(texts.numbers, spec.queried) & (texts.kinds == TextKind.NUMBER.value)
        if self.is_date and Doubt.SWAPPED_DATES in spec.doubts:
            queries |= np.fromiter(map(bool, map(swapped, texts.strings)), bool, len(texts))
        if self.is_number or not (spec.levels or spec.notation.form.is_words):
            queries |= self._open_words
        return queries

    @property
    def _text_unused(self) -> np.ndarray:
        low, high = self.spec.unused if self.spec.unused and self.is_number else (np.inf, np.inf)
        return (self.texts.numbers >= low) & (self.texts.numbers <= high)

    @cached_property
    def _text_values(self) -> np.ndarray:
        if self.is_date:
            return np.where(self._text_gaps | self._text_queries, np.nan, self.texts.days)
        if not self.is_number:
            return self._levels[1]
        return np.where(np.isin(self._text_states, (State.OBSERVED, State.BOUND)), self.texts.numbers, np.nan)

    @cached_property
    def _levels(self) -> tuple[tuple[str, ...], np.ndarray]:
        """The levels, and each text's position among them."""
        spec, strings = self.spec, self.texts.strings
        candidates = np.flatnonzero(~self._text_gaps & ~self._text_queries)
        keys = {code: level_key(strings[code], spec.notation) for code in candidates.tolist()}
        seen: dict[str | float, str] = {}
        for code in candidates[np.argsort(-self._uses[candidates], kind="stable")].tolist():
            if self._uses[code]:
                seen.setdefault(keys[code], strings[code].strip())
        listed = [level_key(level, spec.notation) for level in spec.levels]
        # Two listed levels that differ only in case, such as the alleles A and a, stay apart.
        twins = {key for key in listed if listed.count(key) > 1}
        levels = [text if key in twins else seen.get(key, text) for key, text in zip(listed, spec.levels, strict=True)]
        if not (levels and spec.scale == Scale.ORDINAL):
            others = [text for key, text in seen.items() if key not in listed]
            levels += natural_order(others, spec.notation) or sorted(others, key=str.casefold)
        by_key = {level_key(level, spec.notation): position for position, level in enumerate(levels)}
        by_text = {level: position for position, level in enumerate(levels)}
        positions = np.full(len(strings), np.nan)
        positions[candidates] = [by_text.get(strings[code], by_key.get(key, np.nan)) for code, key in keys.items()]
        return tuple(levels), positions
