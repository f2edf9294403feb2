"""What one text says: a number, a bound, a date, a gap or a word."""

import math
import re
from enum import IntEnum

from engine.table.dates import iso_date
from engine.table.durations import hours_of, weeks_of
from engine.table.flags import split_flag
from engine.table.spec import Form, Notation


class TextKind(IntEnum):
    NUMBER = 0
    BOUND = 1
    DATE = 2
    WORD = 3
    GAP = 4
    GAP_AMONG_NUMBERS = 5  # a dash is a result in -, +, ++, and "unknown" may be an answer


NOT_APPLICABLE = "not applicable"  # how exports spell that state, and imports find it again
_PLAIN = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?", re.ASCII)

_GAPS = {"", "na", "n/a", "n.a.", "n.a", "n\\a", "<na>", "nan", "nat", "null", "(null)", "\\n", "?", "??", "???"}
_GAPS |= {"missing", "(missing)", "(blank)", "not recorded", "not available", "no data", "k.a.", "н/д", "нет данных"}
_GAPS |= {"#n/a", "#div/0!", "#name?", "#value!", "#null!", "#ref!", "#num!", "#spill!", "#calc!"}  # Excel's errors
_GAPS |= {"#nv", "#wert!", "#bezug!", "#zahl!", "#n/d", "#valeur!", "#¡valor!", "#н/д", "#знач!", "#дел/0!"}
_GAPS_AMONG_NUMBERS = {"-", ".", "..", "...", "…", "–", "—", "−", "--", "---", "_", "*", "/", "none", "unknown", "unk"}
_GAPS_AMONG_NUMBERS |= {"nk", "n/k", "nd", "n/d", "n.d.", "nr", "not done", "not known", "not measured", "not tested"}
_GAPS_AMONG_NUMBERS |= {"pending", "0000-00-00"}
# Among numbers these may be a result, or say that there is none. Only the user knows.
NIL_WORDS = {"none", "nil", "no", "zero", "absent", "nothing", "never", "kein", "keine", "aucun", "нет"}
UNDETECTED_WORDS = {
    "nd",
    "n/d",
    "n.d.",
    "n.d",
    "nr",
    "neg",
    "neg.",
    "negative",
    "negativ",
    "not detected",
    "undetected",
}
UNDETECTED_WORDS |= {"undetectable", "not detectable", "non-detectable", "tnd", "target not detected", "ud", "n.n."}
UNDETECTED_WORDS |= {"bdl", "bld", "blq", "bql", "bloq", "<lod", "<loq", "<lloq", "<dl", "nd."}
UNDETECTED_WORDS |= {"non-reactive", "nonreactive"}
OPEN_WORDS = NIL_WORDS | UNDETECTED_WORDS

LARGEST = 1e30  # no measurement is larger, or smaller than its inverse, and single precision holds both
_UNSEEN = dict.fromkeys(map(ord, "\u200b\u200e\u200f\u202a\u202c\u2060\ufeff"))
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '’])(?:\d\d\1)*\d{3}(?:\1\d{3})*((?!\1)[.,]\d*)?")
_BOUND = re.compile(r"(?:[<>]=?|[≤≥⩽⩾])\s*(.+)")
_CODE = re.compile(r"\s*(?:0\d|\+\d{7}|\d{16}|\d+[eE]\d+\s*$)")
_ACCOUNTED = re.compile(r"\((\d[\d.,]*)\)|(\d[\d.,]*)-")
_DIGIT = re.compile(r"\d")
_COMPOUND = {Form.DURATION: hours_of, Form.WEEKS: weeks_of}


def tidy(text: str) -> str:
    return " ".join((text if text.isascii() else text.translate(_UNSEEN)).split())


def key_of(text: str) -> str:
    """Equal for texts that differ only in case and spacing."""
    return tidy(text).casefold()


def fold(text: str) -> str:
    """As `key_of`, and equal also for letters of full width."""
    return tidy(text if text.isascii() else text.translate(_FULL_WIDTH)).casefold()


def is_code(text: str) -> bool:
    """Digits that would not survive as a number: 007, 12E45, a telephone number, or more than a float holds."""
    return bool(_CODE.match(text))


def as_negative(text: str) -> str:
    """Accountants write -2.3 as (2.3) or 2.3-. Any other text gives the empty one."""
    found = _ACCOUNTED.fullmatch(text.strip())
    return f"-{found[1] or found[2]}" if found else ""


def read(text: str, notation: Notation) -> tuple[TextKind, float]:
    """The text's kind, with its value where it is a number or a bound."""
    is_plain = notation.form is Form.PLAIN and notation.decimal == "." and _PLAIN.fullmatch(text)
    if is_plain and _is_measurable(plain := float(text)):
        return TextKind.NUMBER, plain
    folded = fold(text)
    if notation.words:
        folded = dict(notation.words).get(folded, folded)
    if folded in _GAPS:
        return TextKind.GAP, math.nan
    if folded in _GAPS_AMONG_NUMBERS:
        return TextKind.GAP_AMONG_NUMBERS, math.nan
    if not _DIGIT.search(folded) or notation.form.is_words:
        return TextKind.WORD, math.nan
    if notation.form is Form.DAY_NUMBERS and iso_date(folded, notation):
        return TextKind.DATE, math.nan
    if notation.form is Form.FLAGGED:
        folded = split_flag(folded)[0]
    if (number := _number(folded, notation)) is not None:
        return TextKind.NUMBER, number
    if (bound := _BOUND.fullmatch(folded)) and (limit := _number(bound[1], notation)) is not None:
        return TextKind.BOUND, limit
    return (TextKind.DATE if iso_date(folded, notation) else TextKind.WORD), math.nan


def _number(text: str, notation: Notation) -> float | None:
    """The notation decides only 1,200 and 1.200: 37,2 and 1.200,5 mean the same everywhere."""
    if notation.form in _COMPOUND and (quantity := _COMPOUND[notation.form](text)) is not None:
        return quantity
    if notation.form is Form.DURATION and text.strip("0"):  # a bare 45 may be minutes or hours
        return None
    text = text.removesuffix(notation.suffix.strip().casefold()).strip("$€£ ").removeprefix("'")
    text = text.replace("−", "-").replace("–", "-")
    if (grouped := _GROUPED.fullmatch(text)) and (
        grouped[1] != notation.decimal or grouped[2] or text.count(grouped[1]) > 1
    ):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text):
        return None
    if _is_measurable(number := float(text)):
        return number
    return 0.0 if abs(number) < 1 and notation.edition > 1 else None  # SAS's zero often arrives as 5.4e-79


def _is_measurable(number: float) -> bool:
    return number == 0 or 1 / LARGEST < abs(number) < LARGEST
