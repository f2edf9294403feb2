"""The edits that the grid makes to its selection."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QRect
from PySide6.QtWidgets import QApplication

from engine.errors import LacunaError
from engine.history import Edit, TableChange
from engine.table import Column, Spec, Table, blocks, edits, series
from engine.table.blocks import BlockColumn
from engine.table.date_entry import entered_text
from engine.words import counted, listed
from gui.clipboard import packed as clipboard
from gui.grid.input import InteractiveGrid
from gui.widgets.dates import user_dates

_AT_ONCE = 5000  # cells; more are edited in a worker
_WIDE = 60  # columns; of more, inferring the design anew would stall the window


class Commands(QObject):
    def __init__(self, grid: InteractiveGrid) -> None:
        super().__init__(grid)
        self._grid, self._model, self._workspace = grid, grid.source, grid.source.workspace
        self._to_select: dict[str, QRect] = {}  # by the label of an edit under way
        self._model.changed.connect(self._select_result)
        grid.filled.connect(self.fill)
        grid.fill_down_wanted.connect(self.fill_to_end)
        grid.header.dropped.connect(self.move_columns)
        grid.row_header.dropped.connect(self.move_rows)

    def apply(self, label: str, edit: Edit, cells: int | None = None, select: QRect | None = None) -> None:
        """`cells` is how many it touches; None for the whole table."""
        self._to_select = {} if select is None else {label: select}
        is_big = self._model.is_large or len(self._model.table.columns) > _WIDE
        is_slow = is_big if cells is None else cells > _AT_ONCE
        (self._workspace.edit_in_background if is_slow else self._workspace.edit)(label, edit)

    def _select_result(self, change: TableChange) -> None:
        if (area := self._to_select.pop(change.label, None)) is not None:
            self._grid.select([area & self._grid.whole()], (area.top(), area.left()))

    def explain_computed(self, column: Column) -> None:
        self._workspace.tell(f"“{column.name}” is computed: change its formula, or the cells that it reads.")

    # Cells

    def _on_cells(self, label: str, edit: Callable[[Table, int, np.ndarray], Table]) -> None:
        cells = {}
        for column_id, rows in self._grid.selected_cells().items():
            if (column := self._model.table.column(column_id)).spec.formula:
                self.explain_computed(column)
            else:
                cells[column_id] = rows

        def in_each_column(table: Table) -> Table:
            for column_id, rows in cells.items():
                table = edit(table, column_id, rows)
            return table

        self.apply(label, in_each_column, self._cost(sum(map(len, cells.values())), len(cells)))

    def _cost(self, cells: int, columns: int) -> int:
        """In cells written, counting that each column that changes is copied."""
        return cells + columns * len(self._model.table) // 250

    def clear(self, label: str = "Clear") -> None:
        self._on_cells(label, partial(edits.set_cells, strings=[""]))

    def type_in_selection(self, text: str) -> None:
        dates = user_dates()

        def put(table: Table, column_id: int, rows: np.ndarray) -> Table:
            return edits.set_cells(table, column_id, rows, [entered_text(table.column(column_id), text, dates)])

        self._on_cells("Type", put)

    def mark_not_applicable(self) -> None:
        self._workspace.tell("Gaps and fills in the selection are marked not applicable; recorded values stay.")
        self._on_cells("Mark not applicable", edits.mark_not_applicable)

    def mark_applicable(self) -> None:
        self._on_cells("Mark as a gap again", edits.clear_not_applicable)

    # The clipboard

    def copy(self, with_names: bool = False, then: Callable[[], object] = tuple) -> None:
        grid, table = self._grid, self._model.table
        columns = [table.columns[position] for position in grid.selected_positions()]
        rows = self._model.arrangement.rows[grid.selected_places()]
        if not len(rows) or not columns:
            return
        if sum(map(len, grid.selected_cells().values())) != len(rows) * len(columns):
            raise LacunaError("Areas can be copied together only if they share their rows or their columns.")

        def put(packed: clipboard.Packed) -> None:
            QApplication.clipboard().setMimeData(packed.to_mime())
            cells, fills = counted(len(rows) * len(columns), "cell"), counted(packed.fills, "estimate")
            marked = f"{cells} copied, with {fills} which spreadsheets show tinted."
            self._workspace.tell(f"{cells} copied." if not packed.fills else marked)
            then()

        pack = partial(clipboard.pack, columns, rows, with_names)
        if len(rows) * len(columns) > _AT_ONCE:
            self._workspace.jobs.start("copy", "Copying", pack, put)
        else:
            put(pack())

    def cut(self) -> None:
        table, areas, arrangement = self._model.table, self._grid.areas, self._model.arrangement

        def clear_what_was_copied() -> None:
            if self._model.table is table and self._model.arrangement is arrangement and self._grid.areas == areas:
                self.clear("Cut")

        self.copy(then=clear_what_was_copied)

    def paste(self) -> None:
        packed = clipboard.Packed.of(QApplication.clipboard().mimeData())
        if not packed.text:
            return
        table, arrangement, areas = self._model.table, self._model.arrangement, self._grid.areas

        def put(block: list[BlockColumn]) -> None:
            if self._model.table is not table or self._model.arrangement is not arrangement:
                self._workspace.complain("Nothing was pasted, because the table changed meanwhile.")
            else:
                self._paste(block, areas)

        if len(packed.text) + len(packed.html) + len(packed.xml) > 50 * _AT_ONCE:
            self._workspace.jobs.start("paste", "Pasting", packed.unpack, put)
        else:
            put(packed.unpack())

    def _paste(self, block: list[BlockColumn], areas: list[QRect]) -> None:
        """A selection that holds the block a whole number of times is filled with it."""
        height, width = len(block[0]), len(block)
        block, targets = [replace(part, day_first=user_dates().day_first) for part in block], []
        for area in areas if height * width == 1 else areas[-1:]:
            fits = area.height() % height == 0 and area.width() % width == 0
            targets.append(area if fits else QRect(area.left(), area.top(), width, height))
        self._put("Paste", [(block, target) for target in targets], blocks.paste_at)

    def _put(
        self,
        label: str,
        parts: list[tuple[list[BlockColumn], QRect]],
        paste: Callable[..., Table] = blocks.paste,
        select: QRect | None = None,
    ) -> None:
        arrangement, whole = self._model.arrangement, self._grid.whole()
        for _, area in parts:
            for column in self._model.table.columns[area.left() : area.right() + 1]:
                if column.spec.formula:
                    self.explain_computed(column)

        def edit(table: Table) -> Table:
            for block, area in parts:
                rows = arrangement.rows_from(area.top(), area.height())
                table = paste(table, block, rows, range(area.left(), area.right() + 1))
            return table

        cost = sum(self._cost(area.width() * area.height(), area.width()) for _, area in parts)
        grows = self._model.is_large and any(area.bottom() > whole.bottom() for _, area in parts)
        self.apply(label, edit, None if grows else cost, select or (parts[0][1] if len(parts) == 1 else None))

    # Filling from neighbours

    def _cells(self, area: QRect) -> tuple[tuple[Column, ...], np.ndarray]:
        """The area's columns and rows within the table."""
        rows = self._model.arrangement.rows[area.top() : area.bottom() + 1]
        return self._model.table.columns[area.left() : area.right() + 1] if len(rows) else (), rows

    def fill_down(self) -> None:
        """The first selected row is copied to the others; a single row takes the one above it."""
        parts = []
        for area in self._grid.areas:
            top = area.top() - (area.height() == 1)
            columns, rows = self._cells(QRect(area.left(), top, area.width(), 1))
            if top >= 0 and (block := [blocks.copy(column, rows) for column in columns]):
                parts.append((block, QRect(area.left(), top + 1, len(block), area.bottom() - top)))
        self._put("Fill down", parts, select=self._grid.areas[0] if len(self._grid.areas) == 1 else None)

    def fill(self, source: QRect, reach: QRect, with_ctrl: bool = False) -> None:
        (columns, rows), backwards = self._cells(source), reach.topLeft() != source.topLeft()
        if not columns:
            return
        if count := reach.height() - source.height():
            target = QRect(source.left(), reach.top() if backwards else source.bottom() + 1, len(columns), count)
        else:
            count = reach.width() - source.width()
            target = QRect(reach.left() if backwards else source.right() + 1, source.top(), count, len(rows))

        def block() -> list[BlockColumn]:
            if reach.height() == source.height():
                return series.continued_across(columns, rows, count, backwards, with_ctrl)
            return [series.continued(column, rows, count, backwards, with_ctrl) for column in columns]

        # A long series is worked out within the edit, and so in its worker.
        self._put("Fill", [([], target)], lambda table, _, *place: blocks.paste(table, block(), *place), reach)

    def fill_to_end(self, with_ctrl: bool = False) -> None:
        """Down to the last row that holds anything, or to the first value in the way: none is overwritten unseen."""
        source, shown = self._grid.areas[0], self._model.arrangement.rows
        below = shown[source.bottom() + 1 :]
        count = int(np.flatnonzero(~self._model.empty(below)).max(initial=-1)) + 1
        for column in self._cells(source)[0]:
            count = int(np.flatnonzero(~column.gaps[below]).min(initial=count))
        if count:
            self.fill(source, source.adjusted(0, 0, 0, count), with_ctrl)
        else:
            self._workspace.tell("No empty cell of a patient lies right below. Drag the square as far as you want.")

    # Rows and columns

    def insert_rows(self, below: bool = False) -> None:
        grid, arrangement = self._grid, self._model.arrangement
        area = grid.areas[-1]
        count = 1 if area.height() == len(arrangement) else area.height()
        place = min(area.bottom() + 1 if below else area.top(), len(arrangement))
        before = int(arrangement.rows_from(place, 1)[0])
        inserted = QRect(grid.current[1], place, 1, count)
        self.apply(
            f"Insert {counted(count, 'row')}", lambda table: edits.insert_rows(table, before, count), None, inserted
        )

    def delete_rows(self) -> None:
        places = self._grid.selected_places()
        if len(rows := self._model.arrangement.rows[places]):
            after = QRect(self._grid.current[1], int(places[0]), 1, 1)
            self.apply(f"Delete {counted(len(rows), 'row')}", lambda table: edits.delete_rows(table, rows), None, after)

    def move_rows(self, to: int) -> None:
        if self._model.sorting or self._model.filters:
            self._workspace.complain("Rows can be moved only while the table is neither sorted nor filtered.")
        elif len(rows := self._grid.selected_places()):
            area, to = self._grid.areas[-1], min(max(to, 0), len(self._model.table) - len(rows))
            after = QRect(area.left(), to, area.width(), len(rows))
            self.apply(f"Move {counted(len(rows), 'row')}", lambda table: edits.move_rows(table, rows, to), None, after)

    def keep_order(self) -> None:
        order = self._model.arrangement.order
        self.apply("Keep the sorted order", lambda table: table.take(order))
        self._model.unsort()

    def first_row_as_names(self) -> None:
        """The cursor moves up with the rows, or the next patient would be typed under an empty one."""
        place, position = self._grid.current
        self.apply("Use the first row as names", edits.first_row_as_names)
        self._grid.go(max(place - 1, 0), position)

    def insert_column(self, right: bool = False) -> None:
        area = self._grid.areas[-1]
        position = min(area.right() + 1 if right else area.left(), len(self._model.table.columns))
        spec, inserted = Spec(edits.free_name(self._model.table)), QRect(position, self._grid.current[0], 1, 1)
        self.apply("Insert column", lambda table: edits.insert_column(table, position, spec), 0, inserted)

    def selected_columns(self) -> list[Column]:
        return [self._model.table.columns[position] for position in self._grid.selected_positions()]

    def delete_columns(self) -> None:
        if columns := self.selected_columns():
            ids = [column.id for column in columns]
            after = QRect(self._grid.areas[-1].left(), self._grid.current[0], 1, 1)
            label = f"Delete {listed([f'“{column.name}”' for column in columns], 2)}"
            self.apply(label, lambda table: edits.delete_columns(table, ids), None, after)

    def move_columns(self, to: int) -> None:
        if positions := self._grid.selected_positions():
            area, to = self._grid.areas[-1], min(max(to, 0), len(self._model.table.columns) - len(positions))
            label = f"Move {counted(len(positions), 'column')}"
            after = QRect(to, area.top(), len(positions), area.height())
            self.apply(label, lambda table: edits.move_columns(table, positions, to), 0, after)

    def change_columns(self, label: str, **changes: Any) -> None:
        ids = [column.id for column in self.selected_columns()]

        def edit(table: Table) -> Table:
            for column_id in ids:
                table = edits.change_spec(table, column_id, **changes)
            return table

        self.apply(label, edit)
