"""An export's cells in words: labels for codes, and gaps where REDCap writes something that nobody entered."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import factorize
from engine.files.interpret import RawColumn
from engine.files.redcap.matching import Match, MatchedDictionary
from engine.table import Notation
from engine.table.names import is_unit, unit_in
from engine.table.parsing import NOT_APPLICABLE, TextKind, as_negative, read, tidy

_MOST_WORDS = 5000
UNTICKED = ("0", "Unchecked")
_TICKED = ("1", "Checked")
_LOGICALS = {"FALSE": "0", "TRUE": "1"}  # as R saves them
# The dictionary does not list a project's missing data codes. They look like UNK or -999, or with their label.
_MISSING_CODE = re.compile(r"(?:.* \()?(?:[A-Z][A-Z_.-]+|-\d+|[789]{2,}|9\d\d+)\)?")
_WHOLE = re.compile(r"^(-?\d+)\.0+$")
_STANDARD_CODE = re.compile(r".* \((?:NI|INV|UNK|NASK|ASKU|NAV|MSK|NA|NAVU|NP|QS|QI|TRC|UNC|DER|OTH)\)")


def described(raws: Sequence[RawColumn], dictionary: MatchedDictionary, keeps_texts: bool) -> list[RawColumn]:
    """`keeps_texts` for a file that Lacuna wrote, whose marks of estimates speak of its cells as they stand."""
    matches = dictionary.matches
    raws = raws if keeps_texts else _without_default_boxes(raws, matches)
    return [_described(raw, matches[raw.spec.name], keeps_texts) if raw.spec.name in matches else raw for raw in raws]


def level_of(match: Match, code: str) -> str:
    """Two choices with one label stay apart."""
    labels = list(match.field.choices.values())
    label = match.field.choices[code]
    return label if labels.count(label) == 1 else f"{label} ({code})"


def _spelling(text: str) -> str:
    """As REDCap wrote it, before another program saved 1 as 1.0, or -999 as (999)."""
    return _WHOLE.sub(r"\1", as_negative(text) or tidy(text).replace("−", "-"))


def _described(raw: RawColumn, match: Match, keeps_texts: bool) -> RawColumn:
    field, spec = match.field, raw.spec
    unit = spec.unit or (field.note if is_unit(field.note) else unit_in(field.label) if field.holds_numbers else "")
    spec = replace(spec, label=spec.label or ("" if match.is_labelled else field.label), unit=unit)
    if not field.choices and not field.holds_numbers and len(raw.strings) > _MOST_WORDS:
        return replace(raw, spec=spec)
    # A measurement may have a distinct text in every row; only words can be codes there.
    texts = raw.strings if field.choices else (text for text in raw.strings if not text[-1:].isdigit())
    words = {text if text in field.choices else _spelling(text) for text in texts} - {""}
    reasons = {word for word in words if _STANDARD_CODE.fullmatch(word)} - set(field.choices.values())
    if field.holds_numbers:
        reasons |= {w for w in words if _MISSING_CODE.fullmatch(w) and read(w, Notation())[0] == TextKind.WORD}
    if field.choices:
        levels = {code: level_of(match, code) for code in field.choices}
        levels |= {word: levels[code] for word, code in _LOGICALS.items() if words <= set(_LOGICALS) and code in levels}
        by_code, by_label = words & levels.keys(), words & set(map(_spelling, levels.values()))
        is_coded = len(by_code) > len(by_label) or (len(by_code) == len(by_label) and not match.is_labelled)
        if is_coded and not keeps_texts:
            raw = _with_texts(
                raw, [levels.get(text if text in levels else _spelling(text)) or text for text in raw.strings]
            )
        is_kept = is_coded and keeps_texts and len(by_code) > len(by_label)
        listed = tuple(field.choices if is_kept else dict.fromkeys(levels.values()))
        strays = words - (by_code if is_coded else by_label) - {NOT_APPLICABLE}
        # Where no cell holds a choice, the column was recoded, and its words are its values.
        reasons |= {word for word in strays if _MISSING_CODE.fullmatch(word) and (by_code or by_label)}
        reasons |= {tidy(text) for text in raw.strings if as_negative(text) and _spelling(text) in reasons}
        spec = replace(spec, levels=listed)
    return replace(raw, spec=replace(spec, gap_codes=tuple(dict.fromkeys([*spec.gap_codes, *sorted(reasons)]))))


def _with_texts(raw: RawColumn, texts: list[str], codes: np.ndarray | None = None) -> RawColumn:
    strings, merged = factorize(texts, "")
    return replace(raw, strings=strings, codes=merged[raw.codes if codes is None else codes])


def _holds(raw: RawColumn, texts: Sequence[str]) -> np.ndarray:
    return np.array([_spelling(text) in texts for text in raw.strings])[raw.codes]


def _without_default_boxes(raws: Sequence[RawColumn], matches: dict[str, Match]) -> list[RawColumn]:
    """REDCap writes 0 for each box of a form that was never opened, and beside a missing data code."""
    is_opened: defaultdict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(raws[0].codes), bool))
    reasons, forms = defaultdict[str, list](list), set[str]()
    for raw in raws[1:]:
        if match := matches.get(raw.spec.name):
            field = match.field
            is_default = match.box is not None or field.kind == "status"
            is_opened[field.form] |= ~_holds(raw, ("", *UNTICKED, "Incomplete")) if is_default else raw.codes != 0
            forms |= {field.form} if field.kind == "status" else set()
            reasons[field.name] += [(match.box, _holds(raw, _TICKED))] if match.is_reason else []
    changed = []
    for raw in raws:
        if (match := matches.get(raw.spec.name)) and match.box is not None and not match.is_reason:
            is_unopened = ~is_opened[match.field.form] & (match.field.form in forms)
            texts, codes = list(raw.strings), np.where(is_unopened, 0, raw.codes)
            for code, rows in reasons[match.field.name]:
                codes[rows & ~_holds(raw, _TICKED)] = len(texts)
                texts.append(code)
            spec = replace(raw.spec, gap_codes=(*raw.spec.gap_codes, *texts[len(raw.strings) :]))
            raw = replace(_with_texts(raw, texts, codes), spec=spec)
        changed.append(raw)
    return changed
