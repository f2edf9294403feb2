"""The texts of a picture that was drawn from the whole table, as they may leave."""

import re
from collections.abc import Callable

from engine.clinical.disclosure.decision import Disclosure

_CUT = "…"
_SHORT = 2  # such a number or letter names nobody, and is part of many a caption that does not speak of it


def caption_filter(disclosure: Disclosure, shown: str = "") -> Callable[[str], str]:
    """Puts "other", or its number, for each level that does not leave. `shown` names the picture's column."""
    source, replaced = disclosure.source, {}
    harmless = {
        text
        for column in disclosure.table.columns
        if column.spec.role.is_studied
        for text in (column.name, *column.levels)
    }
    for column in source.columns:
        if not column.spec.role.is_studied:
            continue
        if (name := disclosure.name(column)) != column.name:
            replaced[column.name] = name
        levels = [level for level in column.levels if not disclosure.shows(column.id, level)]
        if column is not source.diagnosis and column.name != shown:
            levels = [level for level in levels if level not in harmless and len(level) > _SHORT]
        replaced |= {" ".join(level.split()): disclosure.shown_as(column.id, level) for level in levels}
    within = sorted((text for text in replaced if len(text) > _SHORT), key=len, reverse=True)
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, within))})(?!\w)") if within else None

    def filtered(caption: str) -> str:
        caption = " ".join(caption.split())
        if caption.endswith(_CUT) and (whole := next((t for t in replaced if t.startswith(caption[:-1])), None)):
            return replaced[whole]
        return replaced.get(caption) or (pattern.sub(lambda found: replaced[found[0]], caption) if pattern else caption)

    return filtered
