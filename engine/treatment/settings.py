"""The question that is asked of a table, and what is taken where the user has not said."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from engine.clinical.design.follow_up import MOST_LEVELS
from engine.clinical.design.names import DesignHint
from engine.clinical.design.outcomes import few_levels, is_event_word, recodes, signs
from engine.study.models.stating import for_outcome
from engine.table import Column, Role, Table
from engine.table.design import FollowUp
from engine.table.formula import sources_of
from engine.table.names import words_in
from engine.table.settings import StoredSettings

MOST_ARMS = 8
_YES = re.compile(r"(?:\d )?(?:yes|y|true)|1")
_NO = re.compile(r"(?:\d )?(?:no|n|false|none)|0")
_GOOD = re.compile(
    r"alive|surviv(?:ed?|or)|cured?|heal(?:ed|ing)|recover(?:y|ed)|success|remission|respon(?:se|der|ded)|improved"
)
_BAD = re.compile(r"died|deaths?|dead|mortality|relapsed?|recur\w+|re ?admi\w+|complications?|fail(?:ed|ure)|infection")
_REVERSING = re.compile(r"\b(?:no|not|non|free|without)\b")


class Better(StrEnum):
    LOWER = "lower"
    HIGHER = "higher"


@dataclass(frozen=True)
class TreatmentSettings(StoredSettings):
    """Columns stand here by their ids; projects store these values."""

    KEY = "treatments"

    treatment: int | None = None
    outcome: int | None = None  # unless there is a follow-up
    event: str = ""  # the outcome's level that is counted
    follow_up: FollowUp | None = None
    horizon: float | None = None  # the time by which the event is counted
    better: Better | None = None
    reference: str = ""
    randomised: bool = False
    left_out: tuple[int, ...] = ()  # findings that were not known before the treatment
    in_paper: bool = False

    @property
    def outcome_ids(self) -> tuple[int, ...]:
        return self.follow_up.column_ids if self.follow_up else () if self.outcome is None else (self.outcome,)


def likely_settings(table: Table) -> TreatmentSettings:
    """Those that are stored. Where they name no treatment or outcome that is still there, the table's first."""
    settings, follow_ups = TreatmentSettings.of(table), table.design.follow_ups
    if table.find(settings.treatment) is None:
        first = next((column.id for column in table.with_role(Role.TREATMENT)), None)
        settings = replace(settings, treatment=first, reference="", randomised=False)
    if (stored := settings.follow_up) and stored not in follow_ups:  # its event may have been corrected since
        same = next((one for one in follow_ups if one.column_ids == stored.column_ids), None)
        settings = replace(settings, follow_up=same, better=None)
    if settings.outcome_ids and all(map(table.find, settings.outcome_ids)):
        return settings
    outcome = next((c.id for c in possible_outcomes(table) if c.spec.role == Role.OUTCOME and not follow_ups), None)
    return replace(
        settings, follow_up=next(iter(follow_ups), None), outcome=outcome, event="", horizon=None, better=None
    )


def possible_treatments(table: Table) -> list[Column]:
    """The arms first."""
    others = [column for column in table.findings if column.id not in (table.design.centre, table.design.time)]
    return [c for c in (*table.with_role(Role.TREATMENT), *others) if len(few_levels(c, MOST_ARMS)) > 1]


def possible_outcomes(table: Table) -> list[Column]:
    """What is known only afterwards first."""
    columns = (*table.with_role(Role.OUTCOME), *table.with_role(Role.DIAGNOSIS), *signs(table))
    return [column for column in columns if column.is_number or 1 < len(column.levels) <= MOST_LEVELS]


def recoded_treatments(table: Table, settings: TreatmentSettings) -> list[Column]:
    treatment = table.find(settings.treatment)
    return [column for column in table.findings if treatment and column is not treatment and recodes(column, treatment)]


def earlier_findings(table: Table, settings: TreatmentSettings) -> list[Column]:
    """The signs, the diagnosis and the centre, less what is computed or recoded from the treatment or an outcome."""
    barred = {settings.treatment, *settings.outcome_ids}
    barred |= {column.id for column in table.columns if column.spec.role in (Role.OUTCOME, Role.TREATMENT)}
    barred |= {key for follow_up in table.design.follow_ups for key in follow_up.column_ids}
    barred |= {column.id for column in recoded_treatments(table, settings)}
    for column_id, sources in sources_of(table).items():
        if any(source.id in barred or source.id in settings.left_out for source in sources):
            barred.add(column_id)
    columns = [*signs(table), table.diagnosis, table.find(table.design.centre)]
    return [column for column in columns if column and column.id not in barred and column.spec.role.has_scale]


def counted_levels(outcome: Column) -> list[str]:
    """The levels of which one can be counted as the event; none if the outcome is a number."""
    return few_levels(outcome, MOST_LEVELS) if for_outcome(outcome).event else []


def likely_event(levels: list[str]) -> str:
    """Yes, or a word such as "died"; else the last level that is not a no."""
    ranks = [
        2 * bool(_YES.fullmatch(words_in(level)) or is_event_word(level)) - bool(_NO.fullmatch(words_in(level)))
        for level in levels
    ]
    return max(zip(ranks, range(len(levels)), levels, strict=True))[2]


def is_yes(level: str) -> bool:
    return bool(_YES.fullmatch(words_in(level)) or _YES.fullmatch(level))


def likely_better(name: str, event: str) -> Better | None:
    """Only where the event's words leave no doubt: a wrong guess would recommend the worse treatment."""
    words = words_in(name if is_yes(event) else event)
    good, bad = (any(map(pattern.fullmatch, words.split())) for pattern in (_GOOD, _BAD))
    if good == bad or _REVERSING.search(words) or DesignHint.CENSORING.fits(name):
        return None
    return Better.HIGHER if good else Better.LOWER
