"""Whether one column may leave, and which of its texts must give way to another."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from engine.clinical.disclosure.vocabulary import FILLERS, PLAIN_SURNAMES, PrivacyHint
from engine.clinical.disclosure.wording import Wording, is_like_full_name, is_plain, wording_of, words_of
from engine.table import Column, Role, Scale, State
from engine.table.names import Hint, NamePattern, phrases, words_in
from engine.table.parsing import TextKind, is_code, key_of
from engine.table.spec import Part

FEWEST_PATIENTS = 5
OTHER = "other"
OLDEST = 90  # years; higher ages are so rare that they name a patient
_IN_A_YEAR = {phrases("months?|mo|mos"): 12, phrases("weeks?|wks?"): 52.18, phrases("days?"): 365.25}
_ANSWERS = (  # pooling one of two hides nothing
    {"yes", "no"}, {"y", "n"}, {"true", "false"}, {"present", "absent"}, {"positive", "negative"}, {"male", "female"},
    {"m", "f"},
)  # fmt: skip
_LONG = 10_000  # from here a whole number may be a record number, a postcode or a date
_JUMP = 50  # times the next lower value, beyond which a long number is not one of the column's measurements


class Concern(StrEnum):
    IDENTIFIER = "identifier"
    DATE = "date"
    BIRTH = "birth"
    TEXT = "free text"
    IGNORED = "ignored"
    HIDDEN = "hidden"
    PERSONAL = "personal"
    NAMES = "names"
    NUMBERS = "numbers"
    RARE = "rare"
    COMPUTED = "computed"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Concern.IDENTIFIER: "It identifies patients",
    Concern.DATE: "It holds dates or times",
    Concern.BIRTH: "It may tell when patients were born",
    Concern.TEXT: "It is free text",
    Concern.IGNORED: "You ignore it",
    Concern.HIDDEN: "It was hidden in the workbook",
    Concern.PERSONAL: "Its name or label speaks of personal details",
    Concern.NAMES: "Its words may be names of people or places",
    Concern.NUMBERS: "Its numbers may be record numbers or dates",
    Concern.RARE: f"No {FEWEST_PATIENTS} patients share any of its values",
    Concern.COMPUTED: "It is computed from a column that is left out",
}


@dataclass(frozen=True, eq=False)
class ColumnVerdict:
    column: Column
    concern: Concern | None = None  # why it stays behind
    replaced: dict[int, str] = field(default_factory=dict)  # by code, what leaves in place of a text
    oldest: float | None = None  # in a column of ages, where they are cut off
    unknown: dict[str, str] = field(default_factory=dict)  # levels that may be names, each with what stands in for it

    @cached_property
    def changed_rows(self) -> np.ndarray:
        return np.flatnonzero(np.isin(self.column.codes, list(self.replaced)))


def is_called(column: Column, hint: NamePattern) -> bool:
    return hint.fits(column.name) or hint.fits(column.spec.label)


def is_clinical_kind(column: Column) -> bool:
    """As "Drug name" and "Donor type" are, but not "Operation by" or "Surgery consultant"."""
    endings = (
        "".join(words_in(heading).removesuffix(" name").split()[-1:]) for heading in (column.name, column.spec.label)
    )
    return is_called(column, PrivacyHint.CLINICAL_KIND) and not any(map(PrivacyHint.PERSON.fits, endings))


def judge(column: Column, patients: np.ndarray, names: Container[str]) -> ColumnVerdict:
    """`patients` numbers each row's patient; `names` is as for `wording_of`."""
    if concern := _stated_concern(column):
        return ColumnVerdict(column, concern)
    return _judge_numbers(column, patients, names) if column.is_number else _judge_levels(column, patients, names)


def concern_of_part(part: Part, whole: ColumnVerdict, patients: np.ndarray, names: Container[str]) -> Concern | None:
    """Of a column that was split from another. That of one choice bears it in its name, so the choice is a level."""
    column, harmless = whole.column, (None, Concern.TEXT, Concern.IGNORED, Concern.RARE)
    if whole.concern not in harmless or is_called(column, Hint.PERSONAL):
        return Concern.COMPUTED
    if not part.choice:
        return None
    most = Wording.PLAIN if is_called(column, PrivacyHint.PERSON) else Wording.UNFAMILIAR
    if wording_of(part.choice, names) > (Wording.SURNAME if is_clinical_kind(column) else most):
        return Concern.NAMES
    has_it = np.array([key_of(part.choice) in map(key_of, text.split(part.separator)) for text in column.texts.strings])
    return None if len(np.unique(patients[has_it[column.codes]])) >= FEWEST_PATIENTS else Concern.RARE


def has_shape_of_names(column: Column) -> bool:
    """Whether its levels are all bare unknown words, capitalised or of five letters, under no clinical heading."""

    def is_like_name(level: str) -> bool:
        words = words_of(level)
        is_bare = bool(re.fullmatch(r"[^\W\d_]+(?:[ '’][^\W\d_]+)?", level)) and not any(map(is_plain, words))
        return (is_bare and (len(level) >= 5 or level.istitle())) or key_of(level) in PLAIN_SURNAMES | FILLERS

    return not is_clinical_kind(column) and all(map(is_like_name, column.levels))


def unlike_people(column: Column, levels: list[str], names: Container[str]) -> list[str]:
    """Those that look like nobody's name; none if half of the column's levels do, as in a list of surgeons."""

    def is_like_person(level: str) -> bool:
        is_bare = is_like_full_name(level) and level.istitle() and not any(map(is_plain, words_of(level)))
        is_bare = is_bare and bool(re.fullmatch(r"[^\d+/&]+", level))
        return is_bare or key_of(level) in PLAIN_SURNAMES or wording_of(level, names) >= Wording.SURNAME

    if has_shape_of_names(column) or 2 * sum(map(is_like_person, column.levels)) >= len(column.levels):
        return []
    return [level for level in levels if not is_like_person(level)]


def used_codes(column: Column) -> np.ndarray:
    return np.flatnonzero(np.bincount(column.codes))


def _stated_concern(column: Column) -> Concern | None:
    if column.spec.hidden:
        return Concern.HIDDEN
    if column.spec.identifying:
        return Concern.IDENTIFIER
    is_answer = not column.is_number and column.spec.role.has_scale and len(column.levels) <= 2  # as "born early"
    if is_called(column, PrivacyHint.BIRTH) and not is_answer and (column.is_date or _median(column) > 31):
        return Concern.BIRTH
    roles = {
        Role.IDENTIFIER: Concern.IDENTIFIER,
        Role.DATE: Concern.DATE,
        Role.TEXT: Concern.TEXT,
        Role.IGNORED: Concern.IGNORED,
    }
    return None if column.spec.role.is_studied else roles.get(column.spec.role, Concern.IGNORED)


def _median(column: Column) -> float:
    numbers = column.texts.numbers[column.codes[column.known]]
    numbers = numbers[~np.isnan(numbers)]
    return float(np.median(numbers)) if len(numbers) else 0.0


def patients_sharing(groups: np.ndarray, patients: np.ndarray, size: int) -> np.ndarray:
    """How many patients have each of `size` groups."""
    span = int(patients.max(initial=0)) + 1
    return np.bincount(np.unique(groups.astype(np.int64) * span + patients) // span, minlength=size)


# Numbers


def _judge_numbers(column: Column, patients: np.ndarray, names: Container[str]) -> ColumnVerdict:
    if is_called(column, Hint.PERSONAL) or is_called(column, PrivacyHint.POSITION):
        return ColumnVerdict(column, Concern.PERSONAL)
    if not _are_measurements(column, patients):
        return ColumnVerdict(column, Concern.NUMBERS)
    used, texts = used_codes(column), column.texts
    numeric = used[texts.kinds[used] <= TextKind.BOUND.value]
    replaced = _remarks(column, np.setdiff1d(used, numeric), patients, names)
    oldest = _oldest(column)
    gaps = np.unique(column.codes[column.gaps])
    is_code_for_gap = np.isin(numeric, gaps) | np.isin(texts.numbers[numeric], column.spec.queried)
    numeric = numeric[~is_code_for_gap]
    if oldest is not None:
        old = numeric[texts.numbers[numeric] >= oldest]
        replaced |= dict.fromkeys(old.tolist(), f">={oldest:.0f}")
    replaced |= dict.fromkeys(_stray_numbers(column, numeric).tolist(), OTHER)
    return ColumnVerdict(column, None, replaced, oldest)


def _are_measurements(column: Column, patients: np.ndarray) -> bool:
    values, owners = np.abs(column.values[column.known]), patients[column.known]
    if not len(values):
        return True
    low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
    if is_called(column, Hint.DATE) and median >= _LONG:
        return False
    if np.mean(values % 1 > 0) > 0.2:
        return bool(median < 1e8 or is_called(column, PrivacyHint.LARGE_AMOUNT))
    distinct = len(np.unique(values))
    is_one_each = distinct >= 0.98 * len(np.unique(owners))
    if column.spec.unit or (is_called(column, PrivacyHint.LARGE_AMOUNT) and not is_called(column, Hint.ID)):
        return bool(median < 1e8 or low < high / 100 or np.mean(values % 100 == 0) >= 0.8)
    if is_called(column, PrivacyHint.NUMBERING) and (median >= 100 or (is_one_each and distinct > 2)):
        return False
    if median >= _LONG:
        return bool(np.mean(values % 100 == 0) >= 0.8 or (low < min(high / 100, _LONG) and median < 1e6))
    # Measurements repeat by chance; numbers that were given out do not.
    by_chance = distinct**2 / 2 / (np.ptp(values) + 1)
    is_fixed = len(np.unique(values * (owners.max() + 1) + owners)) <= 1.02 * len(np.unique(owners))
    return not (is_one_each and (is_fixed or distinct == len(values)) and (by_chance >= 6 or low >= 1000))


def _stray_numbers(column: Column, codes: np.ndarray) -> np.ndarray:
    """The codes of telephone or record numbers that were typed among the measurements."""
    numbers = np.abs(column.texts.numbers[codes])
    rising = np.unique(numbers[numbers > 0])
    jumps = rising[1:][(rising[1:] >= _LONG) & (rising[1:] > _JUMP * rising[:-1])]
    is_large = is_called(column, PrivacyHint.LARGE_AMOUNT)
    first = min(max(jumps.min(initial=np.inf), 1e6 if is_large else 0), 1e9 if is_large else 1e7)
    stray = (numbers >= first) & (numbers % 1 == 0) & (numbers % 1000 > 0)
    long = np.flatnonzero(numbers >= 1000)
    stray[long] |= np.array([is_code(text) for text in column.texts.strings[codes[long]]], bool)
    return codes[stray]


def _oldest(column: Column) -> float | None:
    if not is_called(column, PrivacyHint.AGE) or re.search("gest|ga ", words_in(column.name)):
        return None
    words = " ".join(words_of(f"{column.spec.title} {column.spec.label}")).casefold()
    in_a_year = next((count for unit, count in _IN_A_YEAR.items() if unit.search(words)), 1)
    if in_a_year == 1 and "year" not in words and _median(column) > 120:  # in a unit that it does not name
        in_a_year = 365.25 if _median(column) > 1500 else 12
    return float(round(OLDEST * in_a_year))


def _remarks(column: Column, codes: np.ndarray, patients: np.ndarray, names: Container[str]) -> dict[int, str]:
    """Of these texts, which are no values, plain words stay. A reason for a gap gives way to a plain gap."""
    codes = codes[column.texts.kinds[codes] < TextKind.GAP.value]
    if not len(codes):
        return {}
    rows = np.flatnonzero(np.isin(column.codes, codes))
    shared = patients_sharing(column.codes[rows], patients[rows], len(column.texts)) >= FEWEST_PATIENTS
    is_gap = np.zeros(len(column.texts), bool)
    is_gap[column.codes[rows]] = np.isin(column.states[rows], (State.GAP, State.NOT_APPLICABLE))
    replaced = {}
    for code in codes.tolist():
        is_open = (shared[code] or is_gap[code]) and column.texts.kinds[code] != TextKind.DATE
        if not is_open or wording_of(column.texts.strings[code], names) > Wording.PLAIN:
            replaced[code] = "" if is_gap[code] else OTHER
    return replaced


# Levels


def _judge_levels(column: Column, patients: np.ndarray, names: Container[str]) -> ColumnVerdict:
    levels, known = column.levels, column.known & ~np.isnan(column.values)
    sharing = patients_sharing(column.values[known], patients[known], len(levels))
    is_score = _is_score(column, sharing)
    common = np.flatnonzero(sharing >= (1 if is_score else FEWEST_PATIENTS)).tolist()
    wordings = {place: wording_of(levels[place], names) for place in common}
    if concern := _concern_of_levels(column, wordings):
        return ColumnVerdict(column, concern)
    most = _most_allowed(column, wordings)
    kept = {place for place in common if wordings[place] <= most}
    if any(wording > most for wording in wordings.values()) and len(kept) <= len(common) / 2:
        return ColumnVerdict(column, Concern.NAMES)
    if not kept and known.any():
        return ColumnVerdict(column, Concern.RARE)
    rows = np.unique(column.codes, return_index=True)[1]
    codes, places = column.codes[rows], column.values_with_fills[rows]
    has_level = ~np.isnan(places)
    lost = codes[has_level & ~np.isin(places, list(kept))]
    others = codes[~has_level & (column.states[rows] != State.QUERIED.value)]
    replaced = _remarks(column, others, patients, names) | dict.fromkeys(lost.tolist(), OTHER)
    replaced = {code: new for code, new in replaced.items() if column.texts.strings[code] != new}
    return ColumnVerdict(
        column, None, replaced, unknown=_aliases(column, {levels[at]: wordings[at] for at in sorted(kept)})
    )


def _aliases(column: Column, wordings: dict[str, Wording]) -> dict[str, str]:
    """For the levels that nothing vouches for. Beside those, or among its like, "Brown" may be a surname too.

    They are numbered among all the column's texts, so that a level has one number in every part of a document.
    """
    are_surnames = all(level.istitle() and key_of(level) in PLAIN_SURNAMES | FILLERS for level in wordings)
    if max(wordings.values(), default=Wording.PLAIN) == Wording.PLAIN and not are_surnames:
        return {}
    surnames = () if is_called(column, PrivacyHint.DEMOGRAPHIC) else PLAIN_SURNAMES
    unknown = [level for level, wording in wordings.items() if wording > Wording.PLAIN or key_of(level) in surnames]
    keys = dict.fromkeys(map(key_of, (*column.spec.levels, *column.texts.strings[1:], *unknown)))
    stem = "Unnamed category" if any(key.startswith("category") for key in keys) else "Category"
    numbers = {key: number for number, key in enumerate(keys, 1)}
    return {level: f"{stem} {numbers[key_of(level)]}" for level in unknown}


def _is_score(column: Column, sharing: np.ndarray) -> bool:
    """Graded numbers, 0 or 1, and yes or no are measurements however few patients have one of them."""
    if np.count_nonzero(sharing) > 30:
        return False
    seen = [level for level, count in zip(column.levels, sharing.tolist(), strict=True) if count]
    if column.spec.role != Role.DIAGNOSIS and any(set(map(key_of, seen)) <= pair for pair in _ANSWERS):
        return True
    if column.spec.scale == Scale.ORDINAL:
        return all(re.fullmatch(r"-?\d{1,3}(?:[.,]\d+)?", level) for level in seen)
    return column.spec.role != Role.DIAGNOSIS and all(re.fullmatch(r"[012](?:[.,]0+)?", level) for level in seen)


def _concern_of_levels(column: Column, wordings: dict[int, Wording]) -> Concern | None:
    """Under a heading that speaks of people or addresses, only answers such as yes and no are harmless."""
    hints = Hint.PERSONAL, PrivacyHint.PERSON, PrivacyHint.PLACE, PrivacyHint.POSITION
    is_personal = is_called(column, Hint.PERSONAL)
    if not is_personal and (is_clinical_kind(column) or not any(is_called(column, h) for h in hints)):
        return None
    texts = [column.levels[place] for place in wordings]
    has_initials = any(
        re.fullmatch(r"(?:[A-Z]\.? ?){2,4}", text) and text not in ("NO", "YES", "TRUE") for text in texts
    )
    has_surnames = any(text.casefold() in PLAIN_SURNAMES - {"child", "man"} for text in texts)
    has_codes = is_personal and any(re.search(r"\d\d|[^\W\d]\d", text) for text in texts)
    is_plain = all(wording == Wording.PLAIN for wording in wordings.values())
    return None if is_plain and not (has_initials or has_surnames or has_codes) else Concern.PERSONAL


def _most_allowed(column: Column, wordings: dict[int, Wording]) -> Wording:
    """What the user may be asked about. Beyond it, the heading and the other levels suggest a name."""
    if column.spec.role in (Role.DIAGNOSIS, Role.TREATMENT) or is_clinical_kind(column):
        return Wording.SURNAME
    if max(wordings.values(), default=Wording.PLAIN) >= Wording.SURNAME:
        return Wording.PLAIN
    plain = {column.levels[place].casefold() for place, wording in wordings.items() if wording == Wording.PLAIN}
    telling = [text for text in plain - FILLERS - PLAIN_SURNAMES if any(map(is_plain, words_of(text)))]
    return (
        Wording.PROPER if len(telling) >= max(2, list(wordings.values()).count(Wording.PROPER)) else Wording.UNFAMILIAR
    )
