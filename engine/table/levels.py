"""Which texts are the same level, and the order in which levels naturally stand."""

import math
import re
import unicodedata
from collections.abc import Sequence

from engine.table.parsing import TextKind, fold, is_code, key_of, read, tidy
from engine.table.spec import Form, Notation

# Each scale lists its grades from low to high; words within one grade mean the same.
_ORDINAL_SCALES = [
    "none|no|absent|nil|normal|negative|asymptomatic|not at all, minimal|trace|very mild, slight|a little|light, mild,"
    " moderate|somewhat, moderately severe|marked|quite a bit, severe|heavy|a lot, very severe|very much,"
    " extreme|critical|profound|life threatening",
    "none|no|absent|nil, very low, low|decreased|reduced|below normal|below average|lower,"
    " normal|medium|med|mid|middle|intermediate|moderate|average|iso, borderline|high normal,"
    " elevated|raised|increased|above normal|above average, high|higher|upper, very high|well above normal",
    "never|no|none, rarely|seldom, occasionally|occasional, sometimes|monthly, often|frequently|frequent|weekly,"
    " very often|usually, always|daily",
    "never|never smoked|never smoker|non smoker|no, former|ex|past|ex smoker|former smoker|formerly smoked,"
    " current|current smoker|smoker|smokes",
    "very poor|very bad, poor|bad, fair|average|moderate, good, very good, excellent",
    "strongly disagree, disagree, neutral|undecided|neither agree nor disagree, agree, strongly agree",
    "very dissatisfied, dissatisfied, neutral, satisfied, very satisfied",
    "much worse, worse, same|unchanged|no change|stable, better|improved, much better|much improved",
    "underweight, normal|normal weight|healthy weight, overweight, obese|obesity, severely obese|morbidly obese",
    "none|absent|nil|negative, trace|very small|scanty|rare, small|few, medium|moderate, large|many, very large",
    "none|absent|no, partial|incomplete, complete|full|total",
    "well|well differentiated, moderate|moderately differentiated, poor|poorly differentiated, undifferentiated",
    "newborn|neonate, infant, child, adolescent, young|young adult, adult|middle aged, elderly|old|senior",
    "none, primary, secondary, tertiary|higher|university",
    "first, second, third, fourth, fifth",
    "down|downsloping|falling, flat|steady, up|upsloping|rising",
    "hypo|hypotension, normal, hyper|hypertension",
    "alert, verbal|voice, pain, unresponsive",
    "-|–|−|neg|negative|nil|none|0, +-|+/-|±|(+)|trace, +|1+|+1, ++|2+|+2, +++|3+|+3, ++++|4+|+4",
    "0, i, ia, ib, ic, ii, iia, iib, iic, iii, iiia, iiib, iiic, iv, iva, ivb, ivc, v, vi",
    "keine|kein|keiner, leicht|gering, mittel|mäßig|mässig|mittelschwer, schwer|stark, sehr schwer|sehr stark",
    "aucun|aucune|absent|absente, léger|légère, modéré|modérée, sévère|grave",
    "ninguno|ninguna|ausente, leve, moderado|moderada, severo|severa|grave",
    "нет|отсутствует, лёгкая|легкая|слабая, средняя|умеренная, тяжёлая|тяжелая|выраженная|сильная",
    "низкий|низкая, средний|средняя|норма, высокий|высокая",
]
_RANKS = [
    {word.casefold(): rank for rank, grade in enumerate(scale.split(", ")) for word in grade.split("|")}
    for scale in _ORDINAL_SCALES
]
_STAGE = re.compile(r"^(?:stage|grade|class|level|nyha|asa|ecog|killip|ckd|bi-?rads)[ -]?|(?<=\d)(?:st|nd|rd|th)$")
_AMOUNT = r"(?P<from>\d+(?:[.,]\d+)?)"
_BAND = re.compile(
    rf"(?:(?P<below><=?|≤|under|below|less than|up to|lt)|(?P<above>>=?|≥|over|above|more than|ge|gt)|[\[(])?[ -]?"
    rf"{_AMOUNT}%?(?P<upto> ?(?:-|–|to|, ) ?<?\d+(?:[.,]\d+)?[\])]?| ?\+| (?:and|or) (?:over|above|more|older))?"
    r"(?: ?(?:%|[^\W\d_]{1,6}))?"
)
_STEP = re.compile(
    r"(?P<letters>[cpy]{0,2}[tnmgf]|ph?|b)?(?P<from>\d)(?P<part>[a-d]?)"
)  # T1a, N2, G3, stage 3b, Tanner's P4


def level_key(text: str, notation: Notation) -> str | float:
    """Equal for spellings of one level: Yes and yes, 1 and 1.0, but not 007 and 7."""
    if notation.form is Form.CHOICES:
        return ",".join(sorted(map(key_of, choices_in(text))))
    kind, number = read(text, notation)
    if kind == TextKind.NUMBER and not is_code(text) and abs(number) < 1e15:
        return number
    if notation.is_lenient and (word := fold(text).rstrip(".,;。 "))[-1:].isalpha():
        return unicodedata.normalize("NFC", word)
    return unicodedata.normalize("NFC", key_of(text))


def choices_in(text: str) -> list[str]:
    """Of "1,2" or "cough; fever". Beside semicolons or bars a comma belongs to its choice."""
    return [choice for part in re.split("[;|]" if re.search("[;|]", text) else ",", text) if (choice := tidy(part))]


def natural_order(levels: Sequence[str], notation: Notation) -> list[str] | None:
    """The levels from low to high, where they are numbers, bands of numbers, stages or grades of a known scale."""
    words = [_STAGE.sub("", key_of(level)) for level in levels]
    places = _on_known_scale(words) or _as_steps(words) or _as_amounts(words, notation)
    return None if places is None else [level for _, level in sorted(zip(places, levels, strict=True))]


def _on_known_scale(words: list[str]) -> list[tuple[float, int]] | None:
    plain = [re.sub(r"(?<=[^\W\d])[_-](?=\w)", " ", word) for word in words]
    # "Mild pain" and "severe pain" stand as mild and severe do.
    shared = set.intersection(*(set(word.split()) for word in plain)) if len(plain) > 1 else set()
    bare = [" ".join(part for part in word.split() if part not in shared) for word in plain]
    for spelling in (plain, bare):
        for ranks in _RANKS:
            if all(word in ranks for word in spelling):
                return [(ranks[word], 0) for word in spelling]
    return None


def _as_steps(words: list[str]) -> list[tuple[float, int]] | None:
    steps = [step for word in words if (step := _STEP.fullmatch(word))]
    if len(steps) < len(words) or len({step["letters"] for step in steps}) > 1:
        return None
    return [(int(step["from"]), ord(step["part"] or " ")) for step in steps]


def _as_amounts(words: list[str], notation: Notation) -> list[tuple[float, int]] | None:
    places = []
    for word in words:
        kind, number = read(word, notation)
        side = 0
        if kind != TextKind.NUMBER and (band := _BAND.fullmatch(word)):
            number, side = read(band["from"], notation)[1], bool(band["above"]) - bool(band["below"])
        elif titre := re.fullmatch(r"(?P<below><)?1:(?P<from>\d+)", word):
            number, side = float(titre["from"]), -bool(titre["below"])
        elif word in ("none", "negative", "neg", "nil"):
            number = -math.inf
        elif numbered := re.match(r"(\d+) ?(?:[-=.):] ?[^\W\d]|_\w)", word):  # 1 = mild, 2_fair
            number = float(numbered[1])
        if math.isnan(number):
            return None
        places.append((number, side))
    return places
