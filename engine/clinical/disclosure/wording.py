"""Whether a text could name somebody."""

import re
from collections.abc import Container
from enum import IntEnum

from engine.clinical.disclosure.vocabulary import (
    ABBREVIATIONS,
    GIVEN_NAMES,
    PLAIN_ENDING,
    PLAIN_SURNAMES,
    PLAIN_WORDS,
    SURNAME_FORM,
    SURNAMES,
)

_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?<!Mac)(?=[A-Z][a-z])")
# A date, an address on the web or in a street, a postcode, or a telephone or record number.
_PARTICULARS = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{2,4}|\S@\S|https?:|www\.|(?!\d+000\b)(?<![\d.,])\d{6}|\d{3}[ /-]\d{3}[ -]?\d{3}"
    r"|(?<!\d)(?!\d00-\d\d00)\d{3}-\d{4}|(?:\d\d[ .]){4}\d\d|\+\d[\d ()-]{7}|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b"
    r"|(?i:\d [a-z]{3,9},? (?:19|20)\d\d\b|\d \w+(?: \w+)? (?:street|st|road|rd|avenue|ave|lane|drive|close)\b)"
)
_TITLE = re.compile(
    r"(?<![^\W_])(?:(?i:dr|prof|mrs|miss|herr|mme|dott|dra)[. _]+[^\W\d_]|[Mm]r[. _]+[^\W\d_]{2}"
    r"|(?:Dr|Mr|Ms)\.? ?[A-Z])"
)
# As in the columns that stand for one level each: Surgeon_Patel, "Seen by: Adeyemi".
_STAFF = re.compile(r"(?i:surgeon|consultant|doctor|physician|nurse|operator|\bgp|\bby)([\W_]+)([^\W\d_]+)")
_CODE = re.compile(
    r"[A-Za-zА-Яа-яα-ω]|(?:I{1,3}|IV|VI{0,3}|IX)[A-Ca-c]?|i{2,3}|[cpy]{1,2}[TNM]|[TNM][xX]|Tis|Rh|st|nd|rd|th"
)
_MOST_WORDS = 8  # a longer text is a remark
_SHORT = 4  # letters of an abbreviation


class Wording(IntEnum):
    PLAIN = 0  # numbers, single letters, and words and abbreviations that are known to be no name
    UNFAMILIAR = 1  # other words, written as common nouns are
    PROPER = 2  # other words, written as names are, or in a script without capitals
    SURNAME = 3  # which may also be a disease's or an operation's
    PERSONAL = 4


def words_of(text: str) -> list[str]:
    return _WORD.findall(_CAMEL.sub(" ", text))


def is_plain(word: str) -> bool:
    folded = word.casefold()
    if folded in PLAIN_WORDS or folded.removesuffix("s") in PLAIN_WORDS:
        return True
    return bool(PLAIN_ENDING.fullmatch(folded)) and folded not in GIVEN_NAMES


def wording_of(text: str, names: Container[str] = ()) -> Wording:
    """`names` are the casefolded words of the table's own columns of names."""
    words = words_of(text)
    unknown = [word for word in words if not is_plain(word)]
    if _PARTICULARS.search(text) or (unknown and _TITLE.search(text)):
        return Wording.PERSONAL
    given = [word for word in unknown if word.casefold() in GIVEN_NAMES]
    has_initial = len(words) <= 3 and re.search(r"(?<![\w.])[A-Z]\. [A-Z][a-z]|[a-z], [A-Z]\.?$", text)
    if (given and len(words) > 1) or (has_initial and any(word.istitle() and len(word) > 2 for word in unknown)):
        return Wording.PERSONAL
    if any(word.casefold() in names for word in unknown):
        return Wording.PERSONAL if len(unknown) == len(words) else Wording.SURNAME
    if len(words) == 2 and text.istitle() and len(unknown) == 1 and PLAIN_SURNAMES & {w.casefold() for w in words}:
        return Wording.SURNAME
    if given or any(word.casefold() in SURNAMES or SURNAME_FORM.fullmatch(word.casefold()) for word in unknown):
        return Wording.SURNAME
    unknown = [word for word in unknown if not _is_known_code(word)]
    if any(not word.islower() and not _is_abbreviation(word) for word in unknown):
        return Wording.PROPER
    return Wording.UNFAMILIAR if unknown or len(words) > _MOST_WORDS else Wording.PLAIN


def names_somebody(heading: str, names: Container[str] = ()) -> bool:
    """For a column's name or label, in which an eponym such as "Murphy sign" is usual."""
    by = re.search(r"\b(?:by|ask|per|from|for|of) ([A-Z][a-z]{2,})", heading)
    if by and (wording_of(by[1], names) > Wording.PROPER or (by[0][:2] in ("by", "as") and not is_plain(by[1]))):
        return True
    staff = _STAFF.search(heading)
    if staff and wording_of(staff[2], names) >= (Wording.PROPER if staff[1].strip(" _.") else Wording.SURNAME):
        return True
    words = [word.casefold() for word in words_of(heading)]
    return wording_of(heading) == Wording.PERSONAL or sum(word in names for word in words) >= min(2, len(words) or 1)


def is_like_full_name(text: str) -> bool:
    words = words_of(text)
    return 1 < len(words) <= 3 and all(word[0].isupper() for word in words) and not all(map(is_plain, words))


def _is_known_code(word: str) -> bool:
    """A letter, a Roman numeral, a tumour's stage such as pT, or a listed abbreviation."""
    is_listed = word.casefold() in ABBREVIATIONS and not word.istitle()
    return is_listed or bool(_CODE.fullmatch(word))


def _is_abbreviation(word: str) -> bool:
    has_capitals = word.isascii() and len(word) <= _SHORT and not word.istitle() and not word.islower()
    return has_capitals or (len(word) <= 2 and word.lower() != word.upper())
