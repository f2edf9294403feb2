"""Small widgets that every view uses. Their `kind`s are styled in resources/style.qss."""

from collections.abc import Callable
from html import escape
from typing import TypeVar

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from gui.theme import set_icon

W = TypeVar("W", bound=QWidget)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None  # of a `row` or `stack`
STRETCH = None


def named(widget: W, name: str) -> W:
    widget.setAccessibleName(name)
    return widget


def delay(parent: QObject, milliseconds: int, then: Callable[[], object]) -> QTimer:
    """A timer that calls `then` once, this long after its latest start."""
    timer = QTimer(parent, singleShot=True, interval=milliseconds)
    timer.timeout.connect(then)
    return timer


def label(text: str = "", kind: str = "", wrap: bool = True) -> QLabel:
    """Never reads its text as HTML. Kinds: title, heading, muted, warning, danger, note."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("kind", kind)
    return widget


def say(widget: QLabel, text: str) -> None:
    """A label that takes no room while it has nothing to say."""
    widget.setText(text)
    widget.setVisible(bool(text))


def tooltip(text: str) -> str:
    """Plain text in the form that Qt shows unchanged, wrapped."""
    return f"<p style='white-space: pre-wrap'>{escape(text)}</p>"


def literal(text: str) -> str:
    """A user's text for a button, tab or menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def button(text: str, clicked: Callable[[], object], icon: str = "", kind: str = "") -> QPushButton:
    """Kinds: primary, link."""
    widget = QPushButton(text, autoDefault=False)
    widget.setProperty("kind", kind)
    widget.clicked.connect(lambda: clicked())
    if icon:
        set_icon(widget, icon, {"primary": "on_accent", "link": "accent"}.get(kind, "text"))
    return widget


def picture(icon: str, size: int, colour: str = "muted") -> QLabel:
    widget = QLabel()
    widget.setFixedSize(size, size)
    set_icon(widget, icon, colour)
    return widget


def explained(option: QWidget, meaning: str) -> QBoxLayout:
    """A check box or radio button, with a line under its text."""
    line = label(meaning, "muted")
    line.setIndent(22)
    return stack(option, line, spacing=1)


def form(fields: dict[str, QWidget | QLayout]) -> QFormLayout:
    """Fields by their titles, which also name those that have no accessible name."""
    layout = QFormLayout(labelAlignment=Qt.AlignmentFlag.AlignRight, verticalSpacing=8)
    for title, field in fields.items():
        layout.addRow(title, field)
        if isinstance(field, QWidget) and not field.accessibleName():
            field.setAccessibleName(title.replace("&", ""))
    return layout


def grow(part: QWidget | QLayout, share: int = 1) -> Part:
    """A part that takes this share of the spare room."""
    return part, share


def row(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QHBoxLayout(), parts, margin, spacing)


def stack(*parts: Part, margin: int = 0, spacing: int = 8) -> QBoxLayout:
    return _filled(QVBoxLayout(), parts, margin, spacing)


def _filled(layout: QBoxLayout, parts: tuple[Part, ...], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        part, share = part if isinstance(part, tuple) else (part, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part, share)
        else:
            layout.addWidget(part, share)
    return layout


def holder(layout: QLayout, kind: str = "") -> QFrame:
    """A widget around a layout. Kinds: card, page."""
    frame = QFrame()
    frame.setProperty("kind", kind)
    frame.setLayout(layout)
    return frame


def scrolling(layout: QLayout, kind: str = "page") -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(holder(layout, kind))
    return area


def clear(layout: QLayout) -> None:
    while item := layout.takeAt(0) if layout.count() else None:  # a form warns when it is asked for more
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


class EmptyState(QWidget):
    """What a view shows while it has nothing to show: why, and what to do."""

    def __init__(self, icon: str, text: str = "", *controls: QWidget) -> None:
        super().__init__()
        self.text = label(text, "muted")
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        above, below = row(STRETCH, picture(icon, 44), STRETCH), row(STRETCH, *controls, STRETCH)
        self.setLayout(stack(STRETCH, above, self.text, below, STRETCH, STRETCH, margin=28, spacing=12))


class Pages(QStackedWidget):
    """A view, or its empty state in its place."""

    def __init__(self, message: EmptyState, content: QWidget) -> None:
        super().__init__()
        self.message, self._content = message, content
        self.addWidget(message)
        self.addWidget(content)

    def say(self, text: str) -> None:
        self.message.text.setText(text)
        self.setCurrentWidget(self.message)

    def show_content(self) -> None:
        self.setCurrentWidget(self._content)
