"""What a workbook showed beside its values: comments and hidden rows, kept by id, and struck-out values."""

from collections.abc import Mapping

import numpy as np

from engine.table.column import Column
from engine.table.spec import Mark
from engine.table.table import Table

COMMENTS = "comments"  # in a table's settings: by column id, then by row id or HEADER
HIDDEN_ROWS = "hidden_rows"  # likewise: a bit for each row id, in hexadecimal
UNSURE_STRIKES = "unsure_strikes"  # likewise: all cells under a rule that could not be followed count as struck out
HEADER = -1
HEADINGS = "The heading above the row"  # the label of the column that keeps them


def comments_in(table: Table, column_id: int) -> Mapping[str, str]:
    return table.settings.get(COMMENTS, {}).get(str(column_id), {})


def comment_at(table: Table, column_id: int, row: int) -> str:
    return comments_in(table, column_id).get(str(HEADER if row == HEADER else table.row_ids[row]), "")


def struck_rows(column: Column) -> np.ndarray:
    return np.flatnonzero(column.marks == Mark.STRUCK.value)


def with_struck_emptied(table: Table) -> Table:
    return table.with_columns(*(c.with_cells(rows, [""]) for c in table.columns if len(rows := struck_rows(c))))


def packed_ids(row_ids: np.ndarray) -> str:
    return np.packbits(np.bincount(row_ids) > 0).tobytes().hex()


def rows_among(row_ids: np.ndarray, packed: str) -> np.ndarray:
    bits = np.append(np.unpackbits(np.frombuffer(bytes.fromhex(packed), np.uint8)), 0)
    return bits.take(row_ids, mode="clip") > 0


def hidden_rows(table: Table) -> np.ndarray:
    return np.flatnonzero(rows_among(table.row_ids, table.settings.get(HIDDEN_ROWS, "")))
