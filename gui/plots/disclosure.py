"""What may leave of a plot, and its texts exchanged for as long as it is drawn into a file."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from html import escape, unescape
from typing import NamedTuple

import pyqtgraph as pg

from engine.clinical.disclosure import ColumnVerdict, Disclosure, disclose
from engine.clinical.disclosure.captions import caption_filter
from engine.errors import LacunaError
from engine.progress import Progress
from engine.table import Table
from gui.plots import Plot
from gui.plots.labels import Captions, Key
from gui.plots.pooled import Drawing, pooled_drawing


class Leaving(NamedTuple):
    filtered: Callable[[str], str] = str  # for each of the picture's texts
    drawing: Drawing | None = None  # in place of the plot
    note: str = ""


def what_leaves(table: Table, subject: tuple, shown: str, shows_extremes: bool, progress: Progress) -> Leaving:
    """The other arguments are the plot's. It runs in a worker."""
    disclosure = disclose(table, progress.part(0, 0.1))
    for column in (column for column in table.columns if column.name == shown):
        is_drawn_anew = subject[0] == "profile"
        is_telling = column.is_number and shows_extremes and not is_drawn_anew
        if not disclosure.leaves(column.id) or (is_telling and _hides_numbers(disclosure.verdicts[column.id])):
            raise LacunaError(f"This picture of “{column.name}” is not saved. {_reason(disclosure, column.id)}")
    drawing = pooled_drawing(subject, disclosure, progress.part(0.1, 1))
    note = f"Values that fewer than five patients share are pooled. {disclosure.words_note()}" if drawing else ""
    return Leaving(caption_filter(disclosure, shown), drawing, note)


def _hides_numbers(verdict: ColumnVerdict) -> bool:
    """Such as high ages, or a record number among measurements. A copy for sharing has none left."""
    column = verdict.column
    rows = verdict.changed_rows[column.known[verdict.changed_rows]]
    return any(verdict.replaced[code] != column.texts.strings[code] for code in column.codes[rows].tolist())


def _reason(disclosure: Disclosure, column_id: int) -> str:
    if not disclosure.leaves(column_id):
        return f"{disclosure.change(column_id)}."
    return (
        "It would show an age over 89 or a long number, which could identify a patient. "
        "Open a copy for sharing, which has neither, and save the picture there."
    )


@contextmanager
def filtered_texts(plot: Plot, filtered: Callable[[str], str]) -> Iterator[None]:
    with ExitStack() as restore:
        for item in plot.scene().items():
            if isinstance(item, Captions):
                restore.callback(setattr, item, "captions", item.captions)
                item.captions = [c if c.span else replace(c, text=filtered(c.text)) for c in item.captions]
            elif isinstance(item, Key):
                restore.callback(setattr, item, "entries", item.entries)
                item.entries = [replace(entry, text=filtered(entry.text)) for entry in item.entries]
            elif isinstance(item, pg.AxisItem):
                if item.labelText:
                    restore.callback(item.setLabel, item.labelText)
                    item.setLabel(escape(filtered(unescape(item.labelText))))
                if ticks := item._tickLevels:  # pyqtgraph has no getter
                    restore.callback(item.setTicks, ticks)
                    item.setTicks([[(place, filtered(text)) for place, text in level] for level in ticks])
        yield
