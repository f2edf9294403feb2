"""Columns and a design made anew, so that nothing but what may leave can be recovered from them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.arrays import factorize
from engine.clinical.disclosure.columns import (
    OTHER,
    ColumnVerdict,
    used_codes,
)
from engine.clinical.disclosure.wording import (
    Wording,
    wording_of,
)
from engine.table import Column, Scale, Spec
from engine.table.build import coded_column
from engine.table.design import Design
from engine.table.fill_reasons import reason_codes
from engine.table.parsing import key_of
from engine.table.texts import BLANK, Texts


def new_column(column_id: int, spec: Spec, cells: list[str]) -> Column:
    spec = replace(spec, guessed=False, role_stated=True)
    return replace(coded_column(spec.name, *factorize(cells, ""), spec), id=column_id)


def with_levels_aliased(column: Column, aliases: dict[str, str], verdict: ColumnVerdict) -> Column:
    """Every spelling of these levels gives way, and the levels keep their order."""
    if not aliases.keys() & set(column.levels):
        return column
    levels = tuple(aliases.get(level, level) for level in column.levels)
    places = column.encode(column.texts.strings)
    renamed = [c for c in np.flatnonzero(places == places) if column.levels[int(places[c])] in aliases]
    renamed = [code for code in renamed if code not in verdict.replaced]
    texts, new_codes = column.texts.including([levels[int(places[code])] for code in renamed])
    codes = np.arange(len(column.texts), dtype=np.int32)
    codes[renamed] = new_codes
    spec = replace(column.spec, levels=levels, sexes=tuple(aliases.get(text, text) for text in column.spec.sexes))
    return replace(column, texts=texts, codes=codes[column.codes], spec=spec)


def rewritten(column: Column, verdict: ColumnVerdict) -> Column:
    """A column remembers every text that was ever typed into it, so its texts are gathered afresh."""
    used, spec = used_codes(column), column.spec
    former, places = np.unique(reason_codes(column), return_inverse=True)  # why filled cells had been missing
    is_harmless = np.array([wording_of(text) == Wording.PLAIN for text in column.texts.strings[former]], bool)
    kept = column.texts.strings[former[is_harmless]].tolist()
    cells = (verdict.replaced.get(code, column.texts.strings[code]) for code in used.tolist())
    strings, new_codes = factorize([*cells, *kept], "")
    codes = np.zeros(len(column.texts), np.int32)
    codes[used] = new_codes[: len(used)]
    fills = column.fills.copy()
    fills["time"] = 0
    fills["reason"] *= (is_harmless & (former != BLANK))[places]  # a checksum of a name could be reversed
    if verdict.oldest is not None:
        fills["low"], fills["high"] = (
            np.minimum(fills["low"], verdict.oldest),
            np.minimum(fills["high"], verdict.oldest),
        )
    stays = ~np.isin(column.codes, list(verdict.replaced))
    levels: tuple[str, ...] = ()
    has_other = OTHER in verdict.replaced.values() and not np.isnan(column.values_with_fills[~stays]).all()
    if not column.is_number and spec.role.has_scale and (spec.levels or has_other):
        places = column.values_with_fills[stays]
        levels = tuple(column.levels[int(place)] for place in np.unique(places[~np.isnan(places)]))
    reasons = [*column.texts.strings[np.unique(column.codes[column.gaps & stays])], *kept] if spec.gap_codes else []
    scale = Scale.NOMINAL if has_other and not column.is_number else spec.scale  # "other" has no place in an order
    spec = replace(spec, scale=scale, levels=levels, gap_codes=tuple(dict.fromkeys(filter(None, reasons))))
    spec = replace(spec, formula="", part=None, hidden=False)
    left = set(map(key_of, strings)) if spec.notation.words else set()
    spec = replace(spec, notation=replace(spec.notation, words=tuple(w for w in spec.notation.words if w[0] in left)))
    texts = Texts.parse(strings, spec.notation)
    if spec.unused:  # its ends are numbers of the column
        among = texts.numbers[(texts.numbers >= spec.unused[0]) & (texts.numbers <= spec.unused[1])]
        spec = replace(spec, unused=(float(among.min()), float(among.max())) if len(among) else ())
    return Column(column.id, spec, texts, codes[column.codes], column.marks, fills)


def with_distinct_names(columns: list[Column]) -> Iterator[Column]:
    taken: set[str] = set()
    for column in columns:
        name, number = column.name, 1
        while name in taken:
            number += 1
            name = f"{column.name} {number}"
        taken.add(name)
        yield column if name == column.name else replace(column, spec=replace(column.spec, name=name))


def design_of(design: Design, columns: list[Column]) -> Design:
    """Without the rules and follow-ups that speak of a level which does not leave."""
    by_id = {column.id: column for column in columns}
    design = design.within(by_id)

    def has(column_id: int | None, texts: tuple[str, ...]) -> bool:
        return column_id is None or not np.isnan(by_id[column_id].encode(list(texts))).any()

    rules = tuple(
        rule
        for rule in design.rules
        if has(rule.parent, rule.levels) and (not rule.value or has(rule.columns[0], (rule.value,)))
    )
    follow_ups = tuple(one for one in design.follow_ups if has(one.status, one.events + one.competing))
    return replace(design, rules=rules, rejected_rules=(), follow_ups=follow_ups)
