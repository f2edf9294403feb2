"""The column header: name, scale and role, a small histogram and the share of gaps."""

import numpy as np
from PySide6.QtCore import QEvent, QRect, QSize, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QToolTip

from engine.table import Column, Role, Table
from engine.table.annotations import HEADER, comment_at
from engine.table.date_entry import shown_text
from engine.table.summary import expects_values, histogram
from engine.words import counted
from gui.grid.cell_styles import ICON, LEFT, PAD, RIGHT, draw_icon, shade
from gui.grid.view import GridView
from gui.widgets import tooltip
from gui.widgets.choices import kind_of
from gui.widgets.dates import user_dates

_NARROWEST, _WIDEST, _SPARE = 70, 230, 100
_BARS_HEIGHT = 16


def about(column: Column, comment: str = "") -> str:
    spec = column.spec
    lines = [column.spec.title, spec.label, f"= {spec.formula}" if spec.formula else ""]
    lines.append(comment and f"Comment: {comment[:1000]}")
    lines.append(f"{spec.role.capitalize()}, {spec.scale} scale{' (guessed)' if spec.guessed else ''}")
    lines.append(f"{counted(column.gap_count, 'gap')} in {counted(len(column), 'row')}")
    lines.append("Double-click the name to change it, or click below it for scale, role, sorting and more.")
    return "\n".join(filter(None, lines))


class ColumnHeader(QHeaderView):
    menu_wanted = Signal(int)  # a column's position
    rename_wanted = Signal(int)
    dropped = Signal(int)  # the position to which the selected columns were dragged

    def __init__(self, view: GridView) -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._view = view
        self._widths: dict[int, int] = {}  # by column id, so that a width follows its column
        self._sized: set[int] = set()  # by the user
        self._pressed: int | None = None
        self._moving = False  # a drag that begins on selected columns moves them; any other selects
        self._drop: int | None = None  # where the dragged columns would go
        self.setAccessibleName("Columns")
        self.setMinimumSectionSize(40)
        self.setDefaultSectionSize(_SPARE)
        self.setMouseTracking(True)
        self.sectionResized.connect(self._remember_width)

    # Sizes

    def _fonts(self) -> tuple[QFont, QFont]:
        bold, small = QFont(self._view.font()), QFont(self._view.font())
        bold.setWeight(QFont.Weight.DemiBold)
        small.setPointSizeF(small.pointSizeF() * 0.84)
        return bold, small

    def _lines(self, rect: QRect) -> tuple[QRect, QRect, QRect]:
        """Where the name, the scale and role, and the histogram go."""
        line = self._view.fontMetrics().height()
        name = QRect(rect.left() + PAD, rect.top() + 4, rect.width() - 2 * PAD, line + 2)
        kind = QRect(name.left(), name.bottom() + 1, name.width(), line)
        return name, kind, QRect(name.left(), kind.bottom() + 4, name.width(), _BARS_HEIGHT)

    def sizeHint(self) -> QSize:
        return QSize(0, self._lines(QRect())[2].bottom() + 6)

    def section_rect(self, position: int) -> QRect:
        return QRect(self._view.left_of(position), 0, self.sectionSize(position), self.height())

    def name_rect(self, position: int) -> QRect:
        return self._lines(self.section_rect(position))[0].adjusted(-PAD, -3, PAD, 3)

    def kind_rect(self, position: int) -> QRect:
        return self._lines(self.section_rect(position))[1]

    def lay_out(self, afresh: bool = False) -> None:
        if afresh:
            self._widths.clear()
            self._sized.clear()
        for position in range(self.count()):
            column = self._view.source.column_at(position)
            width = (self._widths.get(column.id) or self._best_width(column)) if column else _SPARE
            if width != self.sectionSize(position):
                sized = set(self._sized)
                self.resizeSection(position, width)
                self._sized = sized
            if column:
                # An empty column is measured again once it holds something.
                self._widths[column.id] = width if column.gap_count < len(column) else 0

    def widen_for(self, before: Table, after: Table) -> None:
        """A column grows with what is typed into it, unless the user has set its width."""
        for column in after.columns:
            old = before.find(column.id)
            if old and len(column.texts) == len(old.texts) + 1 and column.id not in self._sized:
                text = shown_text(column, column.texts.strings[-1][:100], user_dates())
                width = min(self._view.fontMetrics().horizontalAdvance(text) + ICON + 5 + 2 * PAD, _WIDEST)
                self._widths[column.id] = max(self._widths.get(column.id) or self._best_width(column), width)

    def _best_width(self, column: Column, widest: int = _WIDEST) -> int:
        bold, small = map(QFontMetrics, self._fonts())
        longest = max(column.texts.strings[:200], key=len)[:100]
        longest = shown_text(column, longest, user_dates())
        widths = (
            bold.horizontalAdvance(column.spec.title) + (ICON + 2 if column.spec.formula else 2),
            small.horizontalAdvance(kind_of(column)) + ICON,
            self._view.fontMetrics().horizontalAdvance(longest) + ICON + 4,
        )
        return min(max(max(widths) + 2 * PAD + 1, _NARROWEST), widest)

    def _fit(self, position: int) -> None:
        if column := self._view.source.column_at(position):
            self.resizeSection(position, self._best_width(column, 3 * _WIDEST))

    def _remember_width(self, position: int, _: int, width: int) -> None:
        if column := self._view.source.column_at(position):
            self._widths[column.id] = width
            self._sized.add(column.id)
        self._view.refresh()

    # Painting

    def paintEvent(self, event: QPaintEvent) -> None:
        view = self._view
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), shade("window"))
            pinned = view.pinned()
            for position in range(max(view.columnAt(0), 0), view.position_at(self.width()) + 1):
                self._paint(painter, self.section_rect(position), position)
            if pinned is not None:
                self._paint(painter, self.section_rect(pinned), pinned)
            if self._drop is not None:
                painter.fillRect(view.left_of(self._drop) - 2, 0, 3, self.height(), shade("accent"))

    def _paint(self, painter: QPainter, rect: QRect, position: int) -> None:
        view, column = self._view, self._view.source.column_at(position)
        is_selected = any(area.left() <= position <= area.right() for area in view.areas)
        painter.fillRect(rect, shade("border"))
        painter.fillRect(rect.adjusted(0, int(view.y() > 0), -1, -1), shade("accent_tint" if is_selected else "window"))
        (bold, small), (name, kind, bars) = self._fonts(), self._lines(rect)
        if column is None:
            if position == len(view.source.table.columns):
                _write(painter, name, "+ new column", small, "muted")
            return
        if column.id in view.source.workspace.selection.outline[1]:
            painter.fillRect(rect.left(), rect.bottom() - 2, rect.width() - 1, 3, shade("filled"))
        for icon in self._icons(column):
            draw_icon(painter, icon, "accent", name.right() - ICON + 2, name.center().y() - ICON // 2)
            name.adjust(0, 0, -ICON, 0)
        _write(painter, name, column.spec.title, bold, "muted" if column.spec.role == Role.IGNORED else "text")
        ink = "accent" if column.spec.role == Role.DIAGNOSIS else "muted"
        line, words = kind.adjusted(0, 0, 3 - ICON, 0), kind_of(column)
        is_cramped = QFontMetrics(small).horizontalAdvance(words) > line.width()
        _write(painter, line, words.split(" · ")[-1] if is_cramped else words, small, ink)  # the role matters more
        draw_icon(painter, "menu-down", "muted", kind.right() - ICON + 4, kind.center().y() - ICON // 2)
        room = QFontMetrics(small).horizontalAdvance("100%")
        _draw_bars(painter, bars.adjusted(0, 0, -room, 0), histogram(column))
        if 0 < column.gap_count < len(column) and expects_values(column):
            share = min(round(100 * column.gap_count / len(column)), 99)
            painter.setPen(shade("warning"))
            painter.drawText(bars.adjusted(0, 4, 0, 0), RIGHT, f"{share or '<1'}%")

    def _icons(self, column: Column) -> list[str]:
        model = self._view.source
        icons = ["function-variant"] if column.spec.formula else []
        if model.sorting and model.sorting[0] == column.id:
            icons.append("arrow-down" if model.sorting[1] else "arrow-up")
        return icons + ["filter" for each in model.filters if each.column_id == column.id]

    # The mouse

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            column = self._view.source.column_at(self._view.position_at(event.x()))
            words = about(column, comment_at(self._view.source.table, column.id, HEADER)) if column else ""
            QToolTip.showText(event.globalPos(), tooltip(words or "Click to add a column."), self)
            return True
        return super().viewportEvent(event)

    def _is_on_border(self, x: int) -> bool:
        left = self.sectionViewportPosition(position := self.logicalIndexAt(x))
        return x > self._view.pinned_width() and (x - left < 4 or left + self.sectionSize(position) - x <= 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        view, point = self._view, event.position().toPoint()
        is_left = event.button() == Qt.MouseButton.LeftButton
        if is_left and self._is_on_border(point.x()):
            super().mousePressEvent(event)
            return
        view.take_focus()
        position = view.position_at(point.x())
        area, current = view.columns_area(position), (max(view.rowAt(0), 0), position)
        was_chosen = any(each.contains(area) for each in view.areas) and view.whole().height() > 1
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            view.select([view.columns_area(view.current[1])], view.current)
            view.stretch_to(None, position)
        elif event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            view.select([*view.areas, area], current)
        elif is_left and position >= len(view.source.table.columns):
            self.rename_wanted.emit(position)
        elif is_left and self.kind_rect(position).contains(point):
            view.select([area], current)
            self.menu_wanted.emit(position)
        elif not was_chosen:
            view.select([area], current)
            self._pressed = position
        elif is_left:
            self._pressed = position
            self._moving = True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        view, x = self._view, round(event.position().x())
        if self._pressed is None or not event.buttons() & Qt.MouseButton.LeftButton:
            super().mouseMoveEvent(event)
        elif self._moving:
            position = min(view.position_at(x), len(view.source.table.columns) - 1)
            self._drop = None if position in view.selected_positions() else position + (position > self._pressed)
            view.reveal(None, position)
            self.viewport().update()
        else:
            view.stretch_to(None, view.position_at(x))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        view, drop, pressed, was_moving = self._view, self._drop, self._pressed, self._moving
        self._drop, self._pressed, self._moving = None, None, False
        super().mouseReleaseEvent(event)
        if drop is not None:
            self.dropped.emit(drop - sum(position < drop for position in view.selected_positions()))
        elif was_moving and pressed is not None:
            view.select([view.columns_area(pressed)], (view.current[0], pressed))

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        x = round(event.position().x())
        if self._is_on_border(x):
            self._fit(self.logicalIndexAt(x - 5))
        else:
            self.rename_wanted.emit(self._view.position_at(x))


def _write(painter: QPainter, rect: QRect, text: str, font: QFont, ink: str) -> None:
    painter.setFont(font)
    painter.setPen(shade(ink))
    painter.drawText(rect, LEFT, QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, rect.width()))


def _draw_bars(painter: QPainter, rect: QRect, counts: np.ndarray) -> None:
    if not len(counts):
        return
    step = max(min(rect.width() // len(counts), 14), 2)
    for number, height in enumerate(np.ceil(counts / counts.max() * rect.height()).astype(int).tolist()):
        painter.fillRect(
            rect.left() + number * step, rect.bottom() + 1 - height, step - 1, height, shade("accent", 150)
        )
