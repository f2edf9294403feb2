"""The read-only table in which panels, dialogs and wizards show their results."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics
from PySide6.QtWidgets import QHeaderView, QStyle, QTableView

from gui.theme import colours
from gui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
_ROLE, _ALIGN = Qt.ItemDataRole, Qt.AlignmentFlag
_LEFT, _RIGHT = _ALIGN.AlignVCenter | _ALIGN.AlignLeft, _ALIGN.AlignVCenter | _ALIGN.AlignRight
_UNUSED_ROLES = {_ROLE.DecorationRole, _ROLE.CheckStateRole, _ROLE.SizeHintRole}
_MOST_LETTERS = 500
_WIDEST = 260  # pixels; longer texts are cut, and stand whole in the tooltip


class Styled(NamedTuple):
    """A cell that is more than its text. Colours are named as in the theme."""

    text: str
    colour: str = ""
    background: str = ""
    bold: bool = False
    right: bool = False
    tip: str = ""
    value: Any = None  # for a delegate, which reads it as the UserRole

    @property
    def line(self) -> str:
        return " ".join(self.text[:_MOST_LETTERS].splitlines())


def make_plain(view: QTableView, name: str) -> None:
    """Single lines without a grid, and a Tab key that leaves the table."""
    view.setAccessibleName(name)
    view.setShowGrid(False)
    view.setWordWrap(False)
    view.setTabKeyNavigation(False)
    view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    view.verticalHeader().hide()
    view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 8)
    view.horizontalHeader().setHighlightSections(False)


class ResultModel(QAbstractTableModel):
    """Asks for a cell only when it is drawn, so the number of rows costs nothing."""

    def __init__(self, figures: bool = False) -> None:
        super().__init__()
        self._figures, self._count = figures, 0
        self._headings: Sequence[str] = ()
        self.row_names: Sequence[str] = ()

    def reset(self, headings: Sequence[str], count: int, cell: Callable[[int, int], str | Styled]) -> None:
        self.beginResetModel()
        self._headings, self._count, self._cell = headings, count, cell
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self._headings)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        texts = self.row_names if orientation == Qt.Orientation.Vertical else self._headings
        if role == _ROLE.DisplayRole and section < len(texts):
            return texts[section]
        if role == _ROLE.TextAlignmentRole:
            return self._alignment(section)
        return super().headerData(section, orientation, role)

    def styled(self, row: int, column: int) -> Styled:
        cell = self._cell(row, column)
        return cell if isinstance(cell, Styled) else Styled(cell)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role in _UNUSED_ROLES:
            return None
        cell = self.styled(index.row(), index.column())
        match role:
            case _ROLE.DisplayRole:
                return cell.line
            case _ROLE.ToolTipRole if cell.tip or cell.text:
                return tooltip(cell.tip or cell.text[:_MOST_LETTERS])
            case _ROLE.TextAlignmentRole:
                return self._alignment(index.column(), cell.right)
            case _ROLE.ForegroundRole if cell.colour:
                return QColor(getattr(colours(), cell.colour))
            case _ROLE.BackgroundRole if cell.background:
                return QColor(getattr(colours(), cell.background))
            case _ROLE.FontRole if cell.bold:
                font = QFont()
                font.setBold(True)
                return font
        return cell.value if role == _ROLE.UserRole else None

    def _alignment(self, column: int, right: bool = False) -> Qt.AlignmentFlag:
        return _RIGHT if right or (self._figures and column) else _LEFT


class ResultTable(QTableView):
    """As tall as its rows up to `most_rows`; without that, as tall as its place.

    A table of `figures` is narrow: names that give way, then numbers on the right under headings of two lines.
    """

    row_chosen = Signal(int)

    def __init__(
        self, name: str, most_rows: float = 0, figures: bool = False, model: ResultModel | None = None
    ) -> None:
        super().__init__()
        self.setAlternatingRowColors(True)
        self._most_rows, self._figures, self._model = most_rows, figures, model or ResultModel(figures)
        self._model.setParent(self)
        make_plain(self, name)
        self.setModel(self._model)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.horizontalHeader().setSectionsClickable(False)
        self.horizontalHeader().setStretchLastSection(not figures)
        self.horizontalHeader().setResizeContentsPrecision(50)
        self.horizontalScrollBar().rangeChanged.connect(self._fit_height)
        self.selectionModel().currentRowChanged.connect(self._announce)

    @property
    def current_row(self) -> int:
        return self.currentIndex().row()

    def text(self, row: int, column: int) -> str:
        return self._model.index(row, column).data()

    def set_rows(self, rows: Sequence[Sequence[Any]], current: int = -1) -> None:
        """The headings, then rows of texts or `Styled` cells."""
        headings = ["\n".join(text.rsplit(" ", 1)) for text in rows[0]] if self._figures else rows[0]
        self.set_cells(headings, len(rows) - 1, lambda row, column: rows[row + 1][column])
        self.set_current_row(current)

    def set_row_names(self, names: Sequence[str]) -> None:
        """They stay in view when the table scrolls sideways."""
        self._model.row_names, header = names, self.verticalHeader()
        header.setMaximumWidth(_WIDEST)
        header.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header.show()

    def set_cells(self, headings: Sequence[str], count: int, cell: Callable[[int, int], str | Styled]) -> None:
        """For a table too large to spell out beforehand."""
        self._model.reset(headings, count, cell)
        header = self.horizontalHeader()
        for column, width in enumerate(self._text_widths()):
            wanted = max(min(width, _WIDEST), header.sectionSizeHint(column))
            self.setColumnWidth(column, wanted + (6 if self._figures else 10))
        if self._figures:
            header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._fit_height()

    def _text_widths(self) -> Iterator[int]:
        """By the first rows. Qt's own measure asks for each cell eight times."""
        self.ensurePolished()
        model, bold = self._model, self.font()
        bold.setBold(True)
        metrics = self.fontMetrics(), QFontMetrics(bold)
        margin = 2 * (self.style().pixelMetric(QStyle.PixelMetric.PM_FocusFrameHMargin) + 1)
        rows = range(min(model.rowCount(), self.horizontalHeader().resizeContentsPrecision()))
        for column in range(model.columnCount()):
            texts = {(cell.line, bool(cell.bold)) for cell in (model.styled(row, column) for row in rows)}
            yield max((metrics[is_bold].horizontalAdvance(text) + margin for text, is_bold in texts), default=0)

    def set_current_row(self, row: int) -> None:
        """Without `row_chosen`, which is for the user's choices."""
        blocked = self.blockSignals(True)
        self.setCurrentIndex(self._model.index(row, 0))
        self.blockSignals(blocked)

    def _announce(self, index: QModelIndex) -> None:
        if index.isValid():
            self.row_chosen.emit(index.row())

    def _fit_height(self) -> None:
        if self._most_rows:
            header, bar = self.horizontalHeader(), self.horizontalScrollBar()
            rows = min(self._model.rowCount(), self._most_rows) * self.verticalHeader().defaultSectionSize()
            extra = header.sizeHint().height() * (not header.isHidden()) + bar.sizeHint().height() * (bar.maximum() > 0)
            self.setFixedHeight(round(rows + extra + 2 * self.frameWidth()))
