"""Which columns are known only afterwards, and which hold the arms and the centres."""

import re

import numpy as np

from engine.clinical.design.names import DesignHint
from engine.table import Column, Role, Table
from engine.table.formula import sources_of
from engine.table.formula_syntax import parse
from engine.table.names import Hint, words_in
from engine.table.summary import cached_per_column

_MOST_ARMS = 8
_DEAD = re.compile(r"dead|died|death|deceased|expired|exitus|verstorben|décédé|fallecido|умер(?:ла)?")
_EVENT = re.compile(rf"{_DEAD.pattern}|events?|relapsed?|recur(?:red|rence)|progress(?:ed|ion)|fail(?:ed|ure)")
_NO_EVENT = re.compile(r"alive|living|lived?|surviv(?:ed|or)|censor(?:ed)?|lost|lebend?|vivant|vivo|жива?")
_NEGATED = re.compile(r"\b(?:no|not|non|none|without|free)\b")
_CONTROL = re.compile(r"placebo|sham|(?:usual|standard)(?: of)? care|плацебо|^(?:plac|pbo)$|as usual")
# A level that the others are compared with, from the surest sign to the weakest.
_REFERENCES = (
    _CONTROL,
    re.compile(r"^(?:controls?|ctrl|obs|observation|no treatment|untreated|none|nil|never|no|tau|soc)$"),
    re.compile(r"^(?:standard|std|usual|routine|conventional|conservative|comparator|wait(?:ing)? ?list|no|without)\b"),
)
_FEWEST_RECODED = 30  # rows; in fewer, a telling sign may match an outcome throughout
_ACTIVE = re.compile(r"treat(?:ed|ment)|intervention|active|experimental|t")
_SIDES = {"l", "r", "left", "right", "both"}
_BASELINE = re.compile(r"\b(?:bl|base|baseline|pre|before|t0|v0)\b|^pre(?=\w\w)")
_LATER = re.compile(r"\b(?:post|after|fu|final|end|[tvwmd][1-9]\d?|(?:visit|week|wk|month) ?[1-9]\d?)\b|^post(?=\w\w)")


def is_event_word(level: str) -> bool:
    words = words_in(level)
    return any(map(_EVENT.fullmatch, words.split())) and not _NEGATED.search(words)


def is_death_word(level: str) -> bool:
    return is_event_word(level) and any(map(_DEAD.fullmatch, words_in(level).split()))


def is_censoring_word(level: str) -> bool:
    words = words_in(level)
    return any(map(_NO_EVENT.fullmatch, words.split())) or bool(_NEGATED.search(words))


def reference_rank(level: str) -> int:
    """Lowest for the level that most plainly is a control, such as placebo."""
    words = words_in(level)
    return next((rank for rank, sign in enumerate(_REFERENCES) if sign.search(words)), len(_REFERENCES))


def find_outcomes(table: Table) -> list[Column]:
    """Among the findings whose role nobody has stated. The guess is wide, since the user confirms it."""
    baselines = {_BASELINE.sub("", words) for words in map(words_in, table.names) if _BASELINE.search(words)}
    stems = {"".join(words.split()) for words in baselines} - {""}
    timed = {event_timed_by(column) for column in table.columns} - {""}
    return [
        column
        for column in open_findings(table)
        if DesignHint.OUTCOME.fits(column.name)
        or _tells_of_events(column)
        or _repeats_a_baseline(column, stems)
        or (words_in(column.name) in timed and len(few_levels(column, 2)) == 2)
    ]


def find_computed_outcomes(table: Table) -> list[Column]:
    """What a formula or a recoding makes of an outcome or arm would carry it into the fills. So would a last value."""
    barred = {column.id for column in table.columns if column.spec.role in (Role.OUTCOME, Role.TREATMENT)}
    barred |= {c.id for c in table.columns if c.spec.formula and "last" in dict(parse(c.spec.formula).visits)}
    for column_id, sources in sources_of(table).items():
        if any(source.id in barred for source in sources):
            barred.add(column_id)
    originals = [column for column in table.columns if column.id in barred and len(few_levels(column, _MOST_ARMS)) > 1]
    return [c for c in open_findings(table) if c.id in barred or any(recodes(c, other) for other in originals)]


def recodes(column: Column, original: Column) -> bool:
    """Whether each value of one goes with a single value of the other, as a grade does with its number."""
    count = len(_distinct(original))
    if len(column) < _FEWEST_RECODED or len(few_levels(column, _MOST_ARMS)) != count:
        return False
    pairs = column.values + 1j * original.values
    uses = np.unique(pairs[~np.isnan(pairs)], return_counts=True)[1]
    return bool(len(uses) == count and uses.sum() >= _FEWEST_RECODED and uses.sum() - uses.max() >= _FEWEST_RECODED / 3)


def event_timed_by(column: Column) -> str:
    """The event in a name such as "days to stroke"."""
    words = words_in(column.name)
    return words[start.end() :] if (start := DesignHint.TIME_TO.value.search(words)) else ""


def signs(table: Table) -> list[Column]:
    """The findings that may tell of a disease: not the centre, nor the time of the visit, unless that is an age."""
    design = table.design
    return [c for c in table.findings if c.id != design.centre and (c.id != design.time or DesignHint.AGE.fits(c.name))]


def find_treatments(table: Table) -> list[Column]:
    return [column for column in open_findings(table) if _holds_arms(column)]


def find_centre(table: Table) -> Column | None:
    return next(filter(_holds_centres, table.columns), None)


def open_findings(table: Table) -> list[Column]:
    time = table.design.time
    return [column for column in table.findings if not column.spec.role_stated and column.id != time]


def few_levels(column: Column, most: int) -> list[str]:
    """Its distinct values as spelled, in their order, whatever its scale; none where they are more than `most`."""
    if len(column.texts) > 4 * most + 20 or len(distinct := _distinct(column)) > most:
        return []
    return list(map(column.spell_one, distinct))


@cached_per_column
def _distinct(column: Column) -> list[float]:
    values = column.values
    return np.unique(values[~np.isnan(values)]).tolist()


def is_alive_or_dead(column: Column) -> bool:
    """A and D with no B or C between, under a heading that is a status or only those letters."""
    is_named = DesignHint.STATUS.fits(column.name) or DesignHint.OUTCOME.fits(column.name)
    is_named = is_named or words_in(column.name) in ("a d", "d a")
    return is_named and {level.casefold() for level in few_levels(column, 2)} == {"a", "d"}


def _tells_of_events(column: Column) -> bool:
    levels = few_levels(column, 6)
    if is_alive_or_dead(column):
        return True
    if DesignHint.STATUS.fits(column.name) and len(levels) > 1 and all(len(level) <= 1 for level in levels):
        return True
    is_about_the_past = DesignHint.PAST.fits(column.name)
    return not is_about_the_past and any(map(is_death_word, levels)) and not all(map(is_death_word, levels))


def _repeats_a_baseline(column: Column, stems: set[str]) -> bool:
    words = words_in(column.name)
    return bool(_LATER.search(words)) and "".join(_LATER.sub("", words).split()) in stems


def _holds_arms(column: Column) -> bool:
    levels = [words_in(level) for level in few_levels(column, _MOST_ARMS)]
    if len(levels) < 2 or set(levels) <= _SIDES or DesignHint.PAST.fits(column.name):
        return False
    has_control = any(level in ("control", "c", "ctrl") for level in levels)
    is_named = DesignHint.TREATMENT.fits(column.name)
    is_trial = (
        has_control and any(map(_ACTIVE.fullmatch, levels)) and ("c" not in levels or Hint.CODED.fits(column.name))
    )
    return is_named or is_trial or any(map(_CONTROL.search, levels))


def _holds_centres(column: Column) -> bool:
    if column.spec.role not in (Role.FINDING, Role.IDENTIFIER, Role.TEXT) or not DesignHint.CENTRE.fits(column.name):
        return False
    codes = np.unique(column.codes[column.known])
    if not 2 <= len(codes) <= len(column) / 3 or (column.is_number and column.decimals):
        return False
    texts = [text.strip().casefold() for text in column.texts.strings[codes]]
    if set(texts) in ({"0", "1"}, {"no", "yes"}):
        return False
    # A "hospital number" is the patient's own, unless a few short ones have many rows each.
    if Hint.PATIENT.fits(column.name) and (len(codes) > len(column) / 20 or max(map(len, texts)) > 3):
        return False
    # A site may be a tumour's; those are words.
    return words_in(column.name) != "site" or all(len(text) <= 3 or re.search(r"\d", text) for text in texts)
