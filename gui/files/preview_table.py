"""The first rows of a file as they will be read."""

from engine.clinical.queried import why_queried
from engine.table import Column, Role, State, Table
from engine.table.build import assemble
from engine.table.dates import iso_date
from engine.table.parsing import NOT_APPLICABLE
from gui.widgets.choices import kind_of
from gui.widgets.tables import ResultModel, Styled

SHOWN_ROWS = 100
_FLAGS = {State.UNREADABLE: "unreadable", State.FILLED: "filled", State.STALE: "filled"}
_DOUBTED, _FILLED = ("danger", "danger_tint"), ("filled", "filled_tint")  # of the text, and behind it
_COLOURS = {
    State.GAP: ("warning", "gap_tint"),
    State.UNREADABLE: _DOUBTED,
    State.QUERIED: _DOUBTED,
    State.FILLED: _FILLED,
    State.STALE: _FILLED,
}


def meaning(column: Column, row: int) -> str:
    """What Lacuna makes of a cell, so that a wrong decimal mark or order of dates shows."""
    state, text = column.state(row), " ".join(column.text(row)[:200].split())
    if state == State.QUERIED:
        return f"{text} ({why_queried(column, row)[0]})"
    if state == State.NOT_APPLICABLE:
        return NOT_APPLICABLE
    if state == State.GAP:
        return f"gap ({text})" if text else "gap"
    if state == State.OBSERVED and column.is_number:
        return f"{column.texts.numbers[column.codes[row]]:.15g}"
    if state == State.OBSERVED and column.spec.role == Role.DATE:
        return (iso_date(text, column.spec.notation) or text).replace("T", " ")
    return f"{text} ({_FLAGS[state]})" if state in _FLAGS else text


class PreviewModel(ResultModel):
    table = assemble([])

    def show(self, table: Table) -> None:
        self.table = table
        headings = [f"{column.name[:40]}\n{kind_of(column)}" for column in table.columns]
        self.reset(headings, min(len(table), SHOWN_ROWS), lambda row, place: _cell(table.columns[place], row))


def _cell(column: Column, row: int) -> Styled:
    colour, background = _COLOURS.get(column.state(row), ("", ""))
    tip = f"In the file: {column.text(row)[:300] or 'nothing'}"
    return Styled(meaning(column, row), colour, background, right=column.is_number, tip=tip)
