"""Changes to a table's design, and the answers to its questions, as the audit trail words them."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from engine.clinical.design.edits import OUTCOMES_CONFIRMED
from engine.clinical.question import ANSWERED
from engine.project.audit_work_ups import work_up_changes
from engine.table import Table
from engine.table.design import Design, FollowUp, Rule
from engine.table.fill_inputs import FILL_INPUTS
from engine.table.serialization import from_json
from engine.table.steps import STEPS
from engine.table.table import DESIGN, WORK_UPS

Entry = tuple[str, str, str, str]  # column, from, to, how
_PARTS = {
    "patient": "patient column",
    "time": "time of visits",
    "fixed": "fixed columns",
    "follow_ups": "follow-up",
    "centre": "centre column",
    "numbered_by_centre": "numbering of patients within centres",
}


def setting_changes(table: Table, name: str, was: Any, now: Any) -> list[Entry] | None:
    """None for a setting that is not about the design. Columns go by their present names."""
    if name == DESIGN:
        return _design_changes(table, from_json(Design, was or {}), from_json(Design, now or {}))
    if name == WORK_UPS:
        return list(work_up_changes(was or {}, now or {}))
    if name == "models":
        return _model_changes(table, *((setting or {}).get("models", []) for setting in (was, now)))
    if name == OUTCOMES_CONFIRMED:
        return [("", "", "", "list of outcomes confirmed" if now else "list of outcomes no longer confirmed")]
    if name == ANSWERED:
        changed = (key.partition(":") for key in sorted({*(was or ())} ^ {*(now or ())}))
        how = "answered" if len(now or ()) > len(was or ()) else "open again"
        return [(_names(table, [int(column)]), "", "", f"question “{topic}” {how}") for column, _, topic in changed]
    return [] if name in (FILL_INPUTS, STEPS) else None


def _model_changes(table: Table, old: list[dict], new: list[dict]) -> list[Entry]:
    def words(models: list[dict], others: list[dict]) -> str:
        return "; ".join(_model(table, model) for model in models if model not in others) or "none"

    return [("", words(old, new), words(new, old), "model changed")]


def _model(table: Table, model: dict) -> str:
    analysis = model["analysis"]
    follow_up = from_json(FollowUp, analysis["follow_up"])
    terms = ", ".join(_names(table, term, " × ") for term in analysis["terms"]) or "no terms"
    return f"{model['name']}: {_words(table, follow_up or analysis['outcome'])}, on {terms}"


def _design_changes(table: Table, old: Design, new: Design) -> list[Entry]:
    entries = []
    for part in (field.name for field in fields(Design) if field.name != "stated"):
        was, now, title = getattr(old, part), getattr(new, part), _PARTS.get(part, part.replace("_", " "))
        if was != now:
            entries.append(("", _words(table, was), _words(table, now), f"{title} changed"))
        elif part in new.stated and part not in old.stated:
            entries.append(("", _words(table, was), _words(table, now), f"{title} confirmed"))
    return entries


def _words(table: Table, part: Any) -> str:
    if isinstance(part, bool):
        return "yes" if part else "no"
    if isinstance(part, int):
        return _names(table, [part])
    if isinstance(part, FollowUp):
        return _follow_up(table, part)
    if isinstance(part, Rule):
        return _rule(table, part)
    if isinstance(part, tuple):
        return "; ".join(_words(table, one) for one in part) or "none"
    return "none" if part is None else str(part)


def _follow_up(table: Table, follow_up: FollowUp) -> str:
    words = _names(table, follow_up.times, " or else ")
    if follow_up.start is not None:
        words = f"from {_names(table, [follow_up.start])} to {words}"
    if follow_up.status is not None:
        words += f", the event being {' or '.join(follow_up.events)} in {_names(table, [follow_up.status])}"
    return f"{words}, competing with {' or '.join(follow_up.competing)}" if follow_up.competing else words


def _rule(table: Table, rule: Rule) -> str:
    parts = [f"{_names(table, rule.columns)}: {rule.kind.replace('_', ' ')}", rule.value]
    if rule.parent is not None:
        parts += [_names(table, [rule.parent]), f"is {' or '.join(rule.levels)}" if rule.levels else ""]
    return " ".join(filter(None, [*parts, "(confirmed)" if rule.confirmed else ""]))


def _names(table: Table, column_ids: Iterable[int], joiner: str = ", ") -> str:
    return joiner.join(column.name if column else "a deleted column" for column in map(table.find, column_ids))
