"""A workbook's comments, hidden rows and struck-out values, on their way from the sheet into the table."""

from dataclasses import dataclass, field

import numpy as np

from engine.table import Mark, Table
from engine.table.annotations import COMMENTS, HEADER, HIDDEN_ROWS, UNSURE_STRIKES, packed_ids
from engine.table.edits import change_settings
from engine.table.splitting import parts_of


@dataclass
class Annotations:
    """By column name, and by row of the table."""

    comments: dict[str, dict[int, str]] = field(default_factory=dict)
    struck: dict[str, list[int]] = field(default_factory=dict)
    hidden_rows: list[int] = field(default_factory=list)
    are_strikes_sure: bool = True

    def added_to(self, table: Table) -> Table:
        comments = {}
        for column in table.columns:
            if texts := self.comments.get(column.name):
                comments[column.id] = {HEADER if r == HEADER else int(table.row_ids[r]): t for r, t in texts.items()}
            if struck := self.struck.get(column.name):
                for marked in (table.column(column.id), *parts_of(table, column.id)):
                    rows = np.array(struck)
                    rows = rows[~marked.gaps[rows] & (marked.marks[rows] == Mark.NONE.value)]
                    table = table.with_columns(marked.with_marks(rows, Mark.STRUCK))
        if not self.are_strikes_sure:
            table = change_settings(table, **{UNSURE_STRIKES: True})
        if self.hidden_rows:
            table = change_settings(table, **{HIDDEN_ROWS: packed_ids(table.row_ids[self.hidden_rows])})
        return change_settings(table, **{COMMENTS: comments}) if comments else table
