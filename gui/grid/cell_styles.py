"""How each kind of cell looks, and what its tooltip says. No two kinds differ by colour alone."""

import time
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtGui import QBrush, QColor, QFont, QFontMetrics, QPainter, QPixmap, QPolygon

from engine.clinical.findings.impossible import impossible_at, why_impossible
from engine.clinical.findings.reference_ranges import HIGH, LOW, abnormal_sides, describe_chance, describe_result
from engine.clinical.queried import why_queried
from engine.filling.suggestions import Suggestions
from engine.table import Column, Grade, Mark, Role, State, Table
from engine.table.date_entry import shown_text
from engine.table.dates import moment_of
from engine.table.fill_methods import method_at
from engine.table.fill_reasons import gives_reason
from engine.table.meanings import how_read
from engine.table.parsing import NOT_APPLICABLE
from engine.table.summary import expects_values, outside_limits
from gui.theme import colours, icon
from gui.widgets.dates import user_dates

PAD, ICON = 6, 13
_LONGEST = 300  # characters of a cell that are drawn, or shown in a tooltip


@dataclass(frozen=True, eq=False)
class CellStyle:
    colour: str = "text"
    background: str = ""
    icon: str = ""
    italic: bool = False
    hatched: bool = False
    corner: bool = False


PLAIN = CellStyle()
GAP = CellStyle("muted", "gap_tint", hatched=True)
REJECTED = CellStyle("muted", "gap_tint", "close", hatched=True)
SUGGESTED = {
    grade: CellStyle("filled", "gap_tint", f"circle-slice-{eighths}", italic=True)
    for grade, eighths in ((Grade.STRONG, 8), (Grade.FAIR, 4), (Grade.WEAK, 1))
}
OUTSIDE = CellStyle("danger", icon="exclamation-thick")
IMPOSSIBLE = CellStyle("danger", icon="exclamation-thick")
ABNORMAL = {HIGH: CellStyle("warning", icon="arrow-up-bold"), LOW: CellStyle("warning", icon="arrow-down-bold")}
IGNORED = CellStyle("muted")
OF_STATE = {
    State.OBSERVED: PLAIN,
    State.GAP: GAP,
    State.NOT_APPLICABLE: CellStyle("muted", "window", italic=True),
    State.BOUND: CellStyle(icon="arrow-collapse-right"),
    State.UNREADABLE: CellStyle("danger", "danger_tint", "alert-outline"),
    State.QUERIED: CellStyle("warning", icon="help-circle-outline"),
    State.FILLED: CellStyle("filled", "filled_tint", corner=True),
    State.STALE: CellStyle("muted", "filled_tint", "clock-alert-outline", corner=True),
}


class Cell(NamedTuple):
    text: str
    style: CellStyle


def cells_of(
    table: Table, column: Column, rows: np.ndarray, suggestions: Suggestions, in_empty_row: np.ndarray
) -> list[Cell]:
    strings, states = column.texts.strings[column.codes[rows]].tolist(), column.states[rows].tolist()
    if column.is_date:
        dates = user_dates()
        pairs = zip(strings, states, strict=True)
        strings = [text if state == State.QUERIED else shown_text(column, text, dates) for text, state in pairs]
    plain = IGNORED if column.spec.role == Role.IGNORED else PLAIN
    sides, impossible = abnormal_sides(table, column, rows).tolist(), impossible_at(column, rows).tolist()
    cells = []
    for offset, (text, state, outside) in enumerate(zip(strings, states, outside_limits(column, rows), strict=True)):
        if outside or impossible[offset]:
            cells.append(Cell(text, OUTSIDE if outside else IMPOSSIBLE))
        elif sides[offset]:
            cells.append(Cell(text, ABNORMAL[sides[offset]]))
        elif state == State.OBSERVED:
            cells.append(Cell(text, plain))
        elif state == State.GAP:
            reason = text if text and gives_reason(text, column.spec) else ""
            blank = in_empty_row[offset] or not expects_values(column)
            cells.append(
                Cell(reason, IGNORED if reason else PLAIN)
                if blank
                else _gap(column, int(rows[offset]), suggestions, reason)
            )
        else:
            cells.append(Cell(NOT_APPLICABLE if state == State.NOT_APPLICABLE else text, OF_STATE[state]))
    return cells


def _gap(column: Column, row: int, suggestions: Suggestions, reason: str) -> Cell:
    if column.marks[row] == Mark.REJECTED:
        return Cell(reason, REJECTED)
    record = suggestions.at(row, column.id)
    if record is None:
        return Cell(reason, GAP)
    return Cell(column.spell_one(float(record["value"])), SUGGESTED[Grade(record["grade"])])


def describe(table: Table, cell: Cell, column: Column, row: int, suggestions: Suggestions) -> str:
    """Empty for an ordinary, short value."""
    if cell.style is IMPOSSIBLE:
        why = why_queried(column, row)[1] if column.state(row) == State.QUERIED else why_impossible(column)
        return f"{cell.text} is most likely an error. {why}"
    words, abnormal = _about_state(cell, column, row, suggestions), describe_result(table, column, row)
    record = suggestions.at(row, column.id) if cell.style in SUGGESTED.values() else column.fill(row)
    if record is not None and column.spec.reference:
        abnormal = describe_chance(table, column, row, column.encode([cell.text])[0], record["low"], record["high"])
    return f"{words or cell.text}\n{abnormal}" if abnormal else words


def _about_state(cell: Cell, column: Column, row: int, suggestions: Suggestions) -> str:
    text, state = cell.text[:_LONGEST], column.state(row)
    if cell.style in SUGGESTED.values() and (record := suggestions.at(row, column.id)) is not None:
        words = f"Suggestion: {_estimate(text, column, record)}.\nIt is not data until you accept it (Ctrl+Enter)."
        code = column.text(row).strip()[:_LONGEST]
        return f"{words}\nThe gap is written as “{code}”." if gives_reason(code, column.spec) else words
    if (fill := column.fill(row)) is not None:
        return _about_fill(text, column, fill, state)
    if cell.style is REJECTED:
        return "A gap. You rejected its suggestion."
    if cell.style is GAP:
        code = column.text(row).strip()
        return f"A gap, written as “{code[:_LONGEST]}”." if code else "A gap."
    if cell.style is OUTSIDE:
        low, high = column.spec.low, column.spec.high
        is_low = low is not None and column.texts.numbers[column.codes[row]] < low
        return (
            f"{text} is below the lower limit of {low:g}."
            if is_low
            else f"{text} is above the upper limit of {high:g}."
        )
    if state == State.QUERIED:
        return why_queried(column, row)[1]
    if column.is_date and state == State.OBSERVED and (moment := moment_of(column.text(row), column.spec.notation)):
        day, recorded = f"{moment:%A}, {moment.day} {moment:%B} {moment.year}", column.text(row).strip()
        return f"{day}." if recorded == text else f"{day}, recorded as “{recorded}”."
    if meaning := how_read(column, row):
        return meaning
    unreadable = f"“{text}” is not a date." if column.spec.role == Role.DATE else f"“{text}” is not one of the levels."
    unreadable = f"“{text}” is not a number." if column.is_number else unreadable
    return {
        State.NOT_APPLICABLE: "Not applicable to this patient, so nothing is suggested.",
        State.BOUND: f"{text} is a bound, not an exact value. Models read its limit.",
        State.UNREADABLE: f"{unreadable} It is kept as written, but not used.",
    }.get(state, text if len(text) > 12 else "")


def _estimate(text: str, column: Column, record: np.void) -> str:
    grade, confidence = Grade(record["grade"]).word, record["confidence"]
    if column.is_number and not np.isnan(record["low"]):
        return f"{text}, 90% range {column.spell_one(record['low'])} to {column.spell_one(record['high'])} ({grade})"
    return f"{text} ({grade})" if np.isnan(confidence) else f"{text}, {confidence:.0%} likely ({grade})"


def _about_fill(text: str, column: Column, fill: np.void, state: State) -> str:
    if column.spec.formula:
        words = f"{text} is computed from an estimate, so it is not a measurement."
    else:
        method = method_at(fill["method"]).name
        day = time.strftime("%Y-%m-%d", time.localtime(int(fill["time"])))
        words = f"An estimate, not a measurement: {_estimate(text, column, fill)}.\nFilled by {method} on {day}."
    if state == State.STALE:
        words += "\nStale: this patient's findings have changed since, or it was made for another cell."
    return words


class CellPainter:
    """Draws cells with one painter, in the present theme."""

    def __init__(self, painter: QPainter, font: QFont) -> None:
        self._painter = painter
        italic = QFont(font)
        italic.setItalic(True)
        self._fonts = font, italic
        self._metrics = QFontMetrics(font), QFontMetrics(italic)
        self._widest = self._metrics[0].horizontalAdvance("W")
        self._style: CellStyle | None = None

    def draw(self, rect: QRect, cell: Cell, is_number: bool) -> None:
        painter, (text, style) = self._painter, cell
        if style.background:
            painter.fillRect(rect, shade(style.background))
        if style.hatched:
            painter.fillRect(rect, QBrush(shade("gap", 90), Qt.BrushStyle.BDiagPattern))
        if style.corner:
            corner = rect.topLeft()
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(shade("filled"))
            painter.drawPolygon(QPolygon([corner, corner + QPoint(8, 0), corner + QPoint(0, 8)]))
            self._style = None
        room = rect.adjusted(PAD, 0, -PAD, 0)
        if style.icon:
            # Opposite the text, so that values stay in line with their neighbours.
            x = room.left() if is_number else room.right() - ICON
            draw_icon(painter, style.icon, style.colour, x, rect.center().y() - ICON // 2)
            room.adjust(ICON + 2, 0, 0, 0) if is_number else room.adjust(0, 0, -ICON - 2, 0)
        if not text:
            return
        if style is not self._style:
            self._style = style
            painter.setFont(self._fonts[style.italic])
            painter.setPen(shade(style.colour))
        if "\n" in text:
            text = " ↵ ".join(text[:_LONGEST].splitlines())
        if len(text) * self._widest > room.width():
            text = self._metrics[style.italic].elidedText(text[:_LONGEST], Qt.TextElideMode.ElideRight, room.width())
        painter.drawText(room, RIGHT if is_number else LEFT, text)


LEFT = (Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value
RIGHT = (Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter).value | Qt.TextFlag.TextSingleLine.value


def shade(name: str, alpha: int = 255) -> QColor:
    return _colour(getattr(colours(), name), alpha)


@lru_cache
def _colour(code: str, alpha: int) -> QColor:
    colour = QColor(code)
    colour.setAlpha(alpha)
    return colour


def draw_icon(painter: QPainter, name: str, colour: str, x: int, y: int) -> None:
    painter.drawPixmap(x, y, _pixmap(name, colour, colours().surface, painter.device().devicePixelRatioF()))


@lru_cache
def _pixmap(name: str, colour: str, theme_key: str, ratio: float) -> QPixmap:
    return icon(name, colour).pixmap(QSize(ICON, ICON), ratio)
