"""The decision about a whole table, and the table that follows from it."""

import re
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from engine.clinical.disclosure.columns import (
    OTHER,
    ColumnVerdict,
    Concern,
    concern_of_part,
    is_called,
    is_clinical_kind,
    judge,
    unlike_people,
    used_codes,
)
from engine.clinical.disclosure.days import days_since_first_visit, holds_days, likely_births
from engine.clinical.disclosure.record_numbers import RecordNumbers, typed_record_numbers
from engine.clinical.disclosure.rewriting import (
    design_of,
    new_column,
    rewritten,
    with_distinct_names,
    with_levels_aliased,
)
from engine.clinical.disclosure.vocabulary import PLAIN_SURNAMES, PrivacyHint
from engine.clinical.disclosure.wording import (
    Wording,
    is_like_full_name,
    is_plain,
    names_somebody,
    wording_of,
    words_of,
)
from engine.progress import SILENT, Progress
from engine.table import Column, Mark, Role, Scale, Spec, Table
from engine.table.annotations import with_struck_emptied
from engine.table.design import FollowUp
from engine.table.formula import sources_of
from engine.table.names import Hint, unnamed_column
from engine.table.parsing import key_of
from engine.table.serialization import to_json
from engine.table.settings import StoredSettings
from engine.table.steps import STEPS
from engine.table.table import DESIGN, WORK_UPS
from engine.words import counted, listed

STUDY_NUMBER = "Study number"
WHERE_TO_TICK = "Tick those that name nobody under File › Words that others may see."
_RULED_FIELDS = {"name", "label", "unit", "levels", "gap_codes", "formula", "notation"}
_MOST_NAMES = 20_000  # of one column, that other texts are searched for


@dataclass(frozen=True)
class HarmlessWords(StoredSettings):
    """The levels that the user has seen, and said to name nobody, as `key_of` spells them."""

    KEY = "harmless_words"

    words: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Choices:
    """The user's word, by column id. It holds for one output and is not saved: the next goes to other people."""

    as_recorded: frozenset[int] = frozenset()
    left_out: frozenset[int] = frozenset()
    words: frozenset[str] | None = None  # in place of the table's `HarmlessWords`


@dataclass(frozen=True, eq=False)
class Disclosure:
    source: Table
    verdicts: dict[int, ColumnVerdict]  # by column id, whatever the choices
    days: dict[int, np.ndarray]  # of the dates that leave as days
    names: frozenset[str]  # the casefolded words of the columns that name people
    choices: Choices = Choices()

    def choosing(self, choices: Choices) -> "Disclosure":
        return replace(self, choices=choices)

    def leaves(self, column_id: int) -> bool:
        """Whether the column leaves in any form. The patients' identifier does not: numbers take its place."""
        if column_id in self.choices.left_out:
            return False
        is_recoded = column_id in self.days or self._is_recoded_centre(column_id)
        return is_recoded or column_id in self.choices.as_recorded or not self.verdicts[column_id].concern

    def shows(self, column_id: int, level: str) -> bool:
        """Whether this level of the source's column leaves as it is."""
        return key_of(level) in self._levels.get(column_id, ())

    @cached_property
    def harmless(self) -> frozenset[str]:
        if self.choices.words is not None:
            return self.choices.words
        return HarmlessWords.of(self.source).words.union(map(key_of, vouched_words(self.source, Role.TREATMENT)))

    def held(self, column_id: int) -> dict[str, str]:
        """The column's words that nothing vouches for yet, each with what leaves in its place."""
        if column_id in self.choices.as_recorded or not self.leaves(column_id):
            return {}
        unknown = self.verdicts[column_id].unknown
        return {word: alias for word, alias in unknown.items() if key_of(word) not in self.harmless}

    def alias(self, column_id: int | None, level: str) -> str:
        """What stands in for a level that is held back; any other text as it is."""
        held = self.held(column_id) if column_id in self.verdicts else {}
        return next((alias for word, alias in held.items() if key_of(word) == key_of(level)), level)

    def shown_as(self, column_id: int, level: str) -> str:
        alias = self.alias(column_id, level)
        return alias if self.shows(column_id, alias) else OTHER

    def with_aliases(self, follow_up: FollowUp) -> FollowUp:
        events, competing = (
            tuple(self.alias(follow_up.status, level) for level in levels)
            for levels in (follow_up.events, follow_up.competing)
        )
        return replace(follow_up, events=events, competing=competing)

    def words_note(self, advice: str = WHERE_TO_TICK) -> str:
        """It names no word, so it may stand in a document."""
        count = len({key_of(word) for column in self.source.columns for word in self.held(column.id)})
        return f"Numbers stand in for {counted(count, 'word')} that Lacuna cannot tell from a name. {advice}" * bool(
            count
        )

    @cached_property
    def _levels(self) -> dict[int, set[str]]:
        return {
            column.id: set(map(key_of, column.levels)) for column in self.table.columns if column.spec.role.has_scale
        }

    @property
    def leaving(self) -> int:
        return sum(self.leaves(column.id) for column in self.source.columns)

    @property
    def summary(self) -> str:
        total, ticked = len(self.source.columns), self.ticked
        said = f"{self.leaving:,} of {counted(total, 'column')} {'is' if self.leaving == 1 else 'are'} included."
        said = f"{said} {self.words_note('')}".strip()
        return f"{said} As recorded, on your word: {listed(ticked)}." if ticked else said

    @property
    def ticked(self) -> list[str]:
        """The names of the columns that leave as recorded only because the user said so."""
        ids = self.choices.as_recorded - self.choices.left_out
        return [f"“{column.name}”" for column in self.source.columns if column.id in ids and self.change(column.id)]

    def change(self, column_id: int) -> str:
        """What happens to the column unless it is ticked, in the user's words; empty if nothing does."""
        verdict = self.verdicts[column_id]
        if column_id in self.days:
            return "Dates become days since the first visit"
        if self._is_recoded_centre(column_id):
            return "Centres get numbers in place of their names"
        if verdict.concern:
            return verdict.concern.label
        new = [verdict.replaced[code] for code in verdict.column.codes[verdict.changed_rows].tolist()]
        other, emptied = new.count(OTHER), new.count("")
        held = len(self.choosing(Choices(words=self.harmless)).held(column_id))
        parts = {
            f"{counted(held, 'unknown word')} held back": held,
            f"“{OTHER}” replaces a rare value or remark in {counted(other, 'cell')}": other,
            f"Ages over 89 are grouped in {counted(len(new) - other - emptied, 'cell')}": len(new) - other - emptied,
            f"The reason for {counted(emptied, 'gap')} is removed": emptied,
            "Its name, which may name somebody, is replaced": self._is_personal(verdict.column.name),
        }
        return ". ".join(text for text, applies in parts.items() if applies)

    def title(self, title: str) -> str:
        """A file's name, if it is made of plain words; else the empty text."""
        are_plain = all(is_plain(word) and word.casefold() not in PLAIN_SURNAMES for word in words_of(title))
        return title if are_plain and wording_of(title, self.names) == Wording.PLAIN else ""

    def name(self, column: Column) -> str:
        is_kept = column.id in self.choices.as_recorded or not self._is_personal(column.name)
        if column.spec.part and column.spec.part.choice in self.held(column.id):
            return self.held(column.id)[column.spec.part.choice]
        return column.name if is_kept else unnamed_column(self.source.position(column.id) + 1)

    @cached_property
    def table(self) -> Table:
        """The source's rows, ids and settings with only what may leave; nothing else can be recovered from it.

        Patients are numbered in the order of their identifiers, so that analyses group and split them as before.
        To hand over its rows, use `engine.files.sharing`, which also shuffles them and drops the settings.
        """
        source, design = self.source, self.source.design
        columns = [self._disclosed(column) for column in source.columns if self.leaves(column.id)]
        patient = None
        if design.patient is not None:
            patient, numbers = source.next_id, source.patients() + 1
            texts = np.char.zfill(numbers.astype(str), len(str(len(source)))) if len(source) else np.array([], str)
            numbered = np.where(source.column(design.patient).gaps, "", texts).tolist()
            columns.insert(0, new_column(patient, Spec(STUDY_NUMBER, role=Role.IDENTIFIER), numbered))
        columns = list(with_distinct_names(columns))
        follow_ups = tuple(map(self.with_aliases, design.follow_ups))
        design = design_of(replace(design, patient=patient, numbered_by_centre=False, follow_ups=follow_ups), columns)
        settings = {key: value for key, value in source.settings.items() if key not in (WORK_UPS, STEPS)}
        settings[DESIGN] = to_json(design)
        return Table(tuple(columns), source.row_ids, settings=settings, next_id=source.next_id + 1)

    def _is_personal(self, heading: str) -> bool:
        return names_somebody(heading, self.names) or (self._has_patients_as_columns and is_like_full_name(heading))

    @cached_property
    def _has_patients_as_columns(self) -> bool:
        return sum(is_like_full_name(name) and names_somebody(name) for name in self.source.names) >= 2

    def _is_recoded_centre(self, column_id: int) -> bool:
        concerns = Concern.NAMES, Concern.PERSONAL
        return column_id == self.source.design.centre and self.verdicts[column_id].concern in concerns

    def _disclosed(self, column: Column) -> Column:
        spec, verdict = column.spec, self.verdicts[column.id]
        if column.id in self.choices.as_recorded:
            return rewritten(column, ColumnVerdict(column))
        label, unit = ("" if self._is_personal(text) else text for text in (spec.label, spec.unit))
        name = self.name(column)
        if column.id in self.days:
            days = [f"{day:z.10g}" if day == day else "" for day in self.days[column.id].tolist()]
            spec = Spec(f"{name} (days)", Scale.INTERVAL, Role.IGNORED, "days")
            unread = ~column.known & ~column.gaps & (column.marks == Mark.NONE.value)
            made = new_column(column.id, spec, np.where(unread, OTHER, days).tolist() if days else [])
            return replace(made, marks=np.where(column.marks == Mark.NOT_APPLICABLE.value, column.marks, made.marks))
        if verdict.concern:
            ranks = np.random.default_rng(0).permutation(len(column.levels)) + 1
            centres = [f"Centre {ranks[int(v)]}" if v == v else "" for v in column.values.tolist()]
            return new_column(column.id, Spec(name), centres)
        column = replace(column, spec=replace(self._scrubbed(spec), name=name, label=label, unit=unit))
        return rewritten(with_levels_aliased(column, self.held(column.id), verdict), verdict)

    def _scrubbed(self, spec: Spec) -> Spec:
        """Any field without a rule of its own, such as one added later, leaves only if its words are harmless."""
        blank = Spec("")
        others = (field.name for field in fields(spec) if field.name not in _RULED_FIELDS)
        doubtful = (
            name
            for name in others
            if any(
                wording_of(text, self.names) > Wording.UNFAMILIAR for text in _texts_in(to_json(getattr(spec, name)))
            )
        )
        return replace(spec, **{name: getattr(blank, name) for name in doubtful})


def disclose(table: Table, progress: Progress = SILENT) -> Disclosure:
    """Judge every column. `choosing` then adds the user's ticks at no cost."""
    patients, names = table.patients(), _names_in(table)
    table = with_struck_emptied(table)
    verdicts = {}
    for done, column in enumerate(table.columns):
        progress.report(done / len(table.columns), "Looking for what could identify a patient")
        verdicts[column.id] = judge(column, patients, names)
    verdicts |= _without_record_numbers(list(verdicts.values()), patients)
    dates = [verdict.column for verdict in verdicts.values() if verdict.concern == Concern.DATE]
    dates = list(filter(holds_days, dates))
    verdicts |= {column.id: ColumnVerdict(column, Concern.BIRTH) for column in likely_births(dates)}
    dates = [column for column in dates if verdicts[column.id].concern == Concern.DATE]
    days = days_since_first_visit(table, dates, patients)
    if not any(np.any(np.abs(some) > 0) for some in days.values()):  # one date a patient tells nothing as a day
        days = {}
    for column in table.columns:
        if (part := column.spec.part) and part.whole in verdicts and not verdicts[column.id].concern:
            concern = concern_of_part(part, verdicts[part.whole], patients, names)
            if concern:
                verdicts[column.id] = ColumnVerdict(column, concern)
            elif wording_of(part.choice, names) > Wording.PLAIN:  # the column's name holds that word
                alias = unnamed_column(table.position(column.id) + 1)
                verdicts[column.id] = replace(verdicts[column.id], unknown={part.choice: alias})
    sources = sources_of(table)
    for _ in sources:  # a formula may read another's result
        for column_id, read in sources.items():
            concerns = {verdicts[column.id].concern for column in read}
            if not verdicts[column_id].concern and concerns - {None, Concern.IGNORED, Concern.RARE}:
                verdicts[column_id] = ColumnVerdict(table.column(column_id), Concern.COMPUTED)
    return Disclosure(table, verdicts, days, names)


def disclosed(table: Table, progress: Progress = SILENT) -> Table:
    """`Disclosure.table` under the default choices."""
    return disclose(table, progress).table


def vouched_words(table: Table, role: Role) -> list[str]:
    """The unknown levels of the columns that the user gave this role. Only a diagnosis may bear a surname."""
    words: list[str] = []
    for column in (column for column in table.with_role(role) if column.spec.role_stated):
        names = _names_in(table)
        if unknown := list(judge(column, table.patients(), names).unknown):
            words += unknown if role == Role.DIAGNOSIS else unlike_people(column, unknown, names)
    return words


def _without_record_numbers(verdicts: list[ColumnVerdict], patients: np.ndarray) -> dict[int, ColumnVerdict]:
    concerns = Concern.IDENTIFIER, Concern.NUMBERS, Concern.PERSONAL
    identifiers = [RecordNumbers(verdict.column) for verdict in verdicts if verdict.concern in concerns]
    found = {}
    for verdict in (verdict for verdict in verdicts if verdict.column.is_number and not verdict.concern):
        if len(codes := typed_record_numbers(verdict.column, identifiers, patients)):
            found[verdict.column.id] = replace(
                verdict, replaced=verdict.replaced | dict.fromkeys(codes.tolist(), OTHER)
            )
    return found


def _texts_in(value: object) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for part in value for text in _texts_in(part)]
    return [value] if isinstance(value, str) else []


def _names_in(table: Table) -> frozenset[str]:
    """So that a patient's or doctor's name is known for one wherever else it stands."""
    words: set[str] = set()
    for column in table.columns:
        is_named = any(is_called(column, hint) for hint in (Hint.FULL_NAME, Hint.PERSONAL, PrivacyHint.PERSON))
        is_named = is_named and not is_clinical_kind(column) and not column.spec.role.is_studied
        if is_named or column.spec.role == Role.IDENTIFIER:
            texts = column.texts.strings[used_codes(column)[:_MOST_NAMES]]
            short = (text for text in texts if text.count(" ") < 4 and not re.search(r"\d", text))
            words.update(words_of(" ".join(short)))
    return frozenset(word.casefold() for word in words if len(word) > 2 and not is_plain(word))
