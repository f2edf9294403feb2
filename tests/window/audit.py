"""What must hold in every view. Each function names what breaks its rule in the widgets that are showing."""

import re
from collections import Counter
from itertools import groupby

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QTextDocumentFragment
from PySide6.QtGui import Qt as GuiQt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGraphicsTextItem,
    QGraphicsView,
    QHeaderView,
    QLabel,
    QLineEdit,
    QMenu,
    QMenuBar,
    QPlainTextEdit,
    QRadioButton,
    QSlider,
    QTabBar,
    QTextEdit,
    QToolBar,
    QWidget,
)

MARKUP = "<u>Zq&Z</u>"  # in every name of the table
_MANGLED = re.compile(r"(?<!<u>)Zq|Zq(?![&…])")
_CONTROLS = (QAbstractButton, QAbstractItemView, QAbstractSpinBox, QComboBox, QGraphicsView, QLineEdit, QPlainTextEdit,
             QSlider, QTabBar, QTextEdit)  # fmt: skip
# Their parts are worked through the whole; the toolbar's buttons through the menus.
_WHOLES = (QAbstractItemView, QAbstractSpinBox, QComboBox, QLineEdit, QMenuBar, QTabBar, QToolBar)


def _showing(view):
    return [one for one in view.findChildren(QWidget) if one.isVisible() and one.window() is view.window()]


def _controls(view):
    return [
        one
        for one in _showing(view)
        if isinstance(one, _CONTROLS) and not isinstance(one, QHeaderView) and not isinstance(one.parent(), _WHOLES)
    ]


def _called(widget):
    text = widget.text() if isinstance(widget, QAbstractButton | QLabel) else ""
    return f"{type(widget).__name__} “{widget.accessibleName() or text}” in {type(widget.parent()).__name__}"


def unnamed(view):
    labelled = [one.buddy() for one in _showing(view) if isinstance(one, QLabel)]
    for one in _controls(view):
        is_lettered = isinstance(one, QTabBar) or (isinstance(one, QAbstractButton) and one.text())
        if not (one.accessibleName() or is_lettered or one in labelled):
            yield f"no accessible name: {_called(one)}"


def _is_one_of_several(one):
    """The arrow keys go through such buttons."""
    group = isinstance(one, QAbstractButton) and one.group()
    return isinstance(one, QRadioButton) or (group and group.exclusive())


def unreachable(view):
    """By real presses of Tab. The grid keeps that key, and F6 leaves it."""
    controls = [one for one in _controls(view) if one.isEnabled()]
    wanted = [one for one in controls if not _is_one_of_several(one) or one.isChecked()]
    reached = []
    if wanted:
        wanted[0].setFocus(Qt.FocusReason.TabFocusReason)
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Backtab):
        path = []
        for _ in range(len(controls) + 8):
            focused = QApplication.focusWidget()
            if focused is None or not view.isAncestorOf(focused):
                break
            path.append(focused)
            QTest.keyClick(focused, key)
        reached += path
        stops = [one for one, _ in groupby(path)]
        if stops and stops.count(stops[-1]) > 1 and stops.count(stops[0]) == 1:
            yield f"Tab goes in a circle at {_called(stops[-1])}"
        if wanted:
            wanted[0].setFocus(Qt.FocusReason.TabFocusReason)
    for one in wanted:
        if one not in reached or not one.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield f"Tab does not reach {_called(one)}"


def _clashes(texts):
    keys = {text: QKeySequence.mnemonic(text).toString() for text in texts}
    for key, count in Counter(filter(None, keys.values())).items():
        if count > 1:
            yield f"{key} is shared by {[text for text in keys if keys[text] == key]}"


def clashing_in_menu(menu):
    yield from _clashes(action.text() for action in menu.actions())
    for action in menu.actions():
        if isinstance(inner := action.menu(), QMenu):
            yield from clashing_in_menu(inner)


def clashing(view):
    texts = []
    for one in _showing(view.window()):
        if isinstance(one, QTabBar):
            texts += map(one.tabText, range(one.count()))
        elif isinstance(one, QMenuBar):
            texts += [action.text() for action in one.actions()]
        elif (isinstance(one, QAbstractButton) and not isinstance(one.parent(), QToolBar)) or (
            isinstance(one, QLabel) and one.buddy()
        ):
            texts.append(one.text())
    return _clashes(texts)


def _rendered(text, form=Qt.TextFormat.AutoText):
    is_rich = form == Qt.TextFormat.RichText or (form == Qt.TextFormat.AutoText and GuiQt.mightBeRichText(text))
    return QTextDocumentFragment.fromHtml(text).toPlainText() if is_rich else text


def _without_mnemonic(text):
    return re.sub("&(.)", r"\1", text)


def _texts(widget):
    yield _rendered(widget.toolTip())
    if isinstance(widget, QLabel):
        text = _rendered(widget.text(), widget.textFormat())
        yield _without_mnemonic(text) if widget.buddy() else text
    elif isinstance(widget, QAbstractButton):
        yield _without_mnemonic(widget.text())
    elif isinstance(widget, QTextEdit):
        yield widget.toPlainText()
    elif isinstance(widget, QGraphicsView):
        for item in widget.scene().items():
            yield _rendered(item.toolTip())
            yield item.toPlainText() if isinstance(item, QGraphicsTextItem) else ""
    elif isinstance(widget, QAbstractItemView) and (model := widget.model()):
        for row in range(3):
            yield _rendered(model.headerData(row, Qt.Orientation.Horizontal, Qt.ItemDataRole.ToolTipRole) or "")
            for column in range(8):
                yield _rendered(model.index(row, column).data(Qt.ItemDataRole.ToolTipRole) or "")
    for action in widget.actions():
        yield _without_mnemonic(action.text())


def mangled(view):
    for one in _showing(view):
        for text in filter(_MANGLED.search, _texts(one)):
            yield f"a name is read as markup in {_called(one)}: {text[:90]}"


def clipped(view):
    if view.window().minimumSizeHint().width() > 1366 or view.window().minimumSizeHint().height() > 700:
        yield f"too large for a small screen: {view.window().minimumSizeHint()}"
    for one in _showing(view):
        is_one_line = isinstance(one, QAbstractButton) or (isinstance(one, QLabel) and not one.wordWrap())
        if is_one_line and one.text() and "Zq" not in one.text() and one.width() < one.minimumSizeHint().width():
            yield f"clipped: {_called(one)}"


def faults(view):
    return [fault for rule in (unnamed, clashing, mangled, clipped, unreachable) for fault in rule(view)]
