"""Colours, the style sheet and icons, light and dark.

Widgets that paint read `colours()` while painting. Those that keep colours, such as plots, redraw on `theme.changed`.
"""

import json
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QAction, QColor, QFont, QFontDatabase, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from gui import preferences


@dataclass(frozen=True)
class Colours:
    window: str
    surface: str
    stripe: str
    hover: str
    border: str
    text: str
    muted: str
    accent: str
    on_accent: str
    accent_tint: str  # behind a selection
    gap: str
    gap_tint: str
    filled: str  # of estimates, accepted or not, wherever they show
    filled_tint: str
    good: str
    warning: str
    danger: str
    danger_tint: str
    series: tuple[str, ...]  # for diagnoses; told apart with colour blindness too


LIGHT = Colours(
    window="#f3f5f7", surface="#ffffff", stripe="#f9fafb", hover="#e6ebef", border="#d5dbe1",
    text="#1b2530", muted="#5b6875", accent="#0b6e84", on_accent="#ffffff", accent_tint="#d6ecf2",
    gap="#c27c00", gap_tint="#fff1cc", filled="#6941b8", filled_tint="#ece4fb",
    good="#1d7a46", warning="#955c00", danger="#b92b2b", danger_tint="#fde5e3",
    series=("#0072b2", "#d55e00", "#009e73", "#b5569a", "#b08900", "#3d9bd0", "#6b4c2a", "#5b6875"),
)  # fmt: skip
DARK = Colours(
    window="#181c21", surface="#21262d", stripe="#252b33", hover="#313943", border="#3a434e",
    text="#e4e9ee", muted="#9ba8b5", accent="#52bdd4", on_accent="#0c1c21", accent_tint="#1f4450",
    gap="#e8b04a", gap_tint="#473a1c", filled="#c2a8f7", filled_tint="#393056",
    good="#62c98e", warning="#e8b04a", danger="#f58a82", danger_tint="#522a2a",
    series=("#56b4e9", "#f08a45", "#3cc9a0", "#e295c4", "#e3cf4a", "#8d9df5", "#c4a07a", "#9ba8b5"),
)  # fmt: skip
_PALETTE = {
    "window": ("Window",),
    "surface": ("Base", "Button", "ToolTipBase", "Light"),
    "stripe": ("AlternateBase",),
    "border": ("Mid", "Midlight", "Dark"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Link", "LinkVisited", "Accent"),
    "on_accent": ("HighlightedText",),
}
_ICON_PIXELS = 96  # the largest icon on a 200% screen


class _Theme(QObject):
    changed = Signal()
    colours = LIGHT
    icons_wanted = False  # the icon font loads after the first window is up


theme = _Theme()


def colours() -> Colours:
    return theme.colours


def chosen_mode() -> str:
    return str(preferences.stored().value("theme", "system"))


def choose_mode(mode: str) -> None:
    preferences.stored().setValue("theme", mode)
    apply_theme()


def apply_theme() -> None:
    app, mode = QApplication.instance(), chosen_mode()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme.colours = DARK if mode == "dark" or (mode == "system" and system_is_dark) else LIGHT
    palette = QPalette(QColor(colours().surface), QColor(colours().window))
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(getattr(colours(), name)))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], _faded())
    app.setPalette(palette)
    sheet = Template(files("resources").joinpath("style.qss").read_text(encoding="utf-8"))
    tick = Path(str(files("resources")), "icons", "tick_dark.png" if colours() is DARK else "tick_light.png").as_posix()
    app.setStyleSheet(sheet.substitute(asdict(colours()), faded=_faded().name(QColor.NameFormat.HexArgb), tick=tick))
    if theme.icons_wanted:
        load_icons()
    theme.changed.emit()


def tint(colour: str, opacity: float) -> QColor:
    tinted = QColor(colour)
    tinted.setAlphaF(min(max(opacity, 0), 1))
    return tinted


def _faded() -> QColor:
    return tint(colours().muted, 0.6)


def icon(name: str, colour: str = "text") -> QIcon:
    """A Material Design icon in one of the present `Colours`."""
    made = QIcon()
    for mode, ink in ((QIcon.Mode.Normal, QColor(getattr(colours(), colour))), (QIcon.Mode.Disabled, _faded())):
        made.addPixmap(_glyph(name, ink), mode)
    return made


def _glyph(name: str, ink: QColor) -> QPixmap:
    font, codes = _icon_font()
    picture = QPixmap(_ICON_PIXELS, _ICON_PIXELS)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setFont(font)
        painter.setPen(ink)
        painter.drawText(picture.rect(), Qt.AlignmentFlag.AlignCenter, chr(int(codes[name], 16)))
    return picture


@cache
def _icon_font() -> tuple[QFont, dict[str, str]]:
    """From qtawesome's files. Its code installs fonts for good on Windows, and its icons crash Qt at exit."""
    package = find_spec("qtawesome")
    assert package and package.submodule_search_locations
    folder = Path(next(iter(package.submodule_search_locations)), "fonts")
    face, codes = (next(folder.glob(f"materialdesignicons6-*.{kind}")).read_bytes() for kind in ("ttf", "json"))
    font = QFont(QFontDatabase.applicationFontFamilies(QFontDatabase.addApplicationFontFromData(face)))
    font.setPixelSize(_ICON_PIXELS)
    return font, json.loads(codes)


def set_icon(target: QAction | QAbstractButton | QLabel, name: str, colour: str = "text") -> None:
    """An icon that follows the theme. A label shows it at its own fixed size."""
    target.setProperty("themed_icon", f"{name} {colour}")
    if not theme.icons_wanted:
        return
    if isinstance(target, QLabel):
        target.setPixmap(icon(name, colour).pixmap(target.maximumSize(), target.devicePixelRatioF()))
    else:
        target.setIcon(icon(name, colour))


def load_icons() -> None:
    theme.icons_wanted = True
    widgets = QApplication.allWidgets()
    for target in {*widgets, *(action for widget in widgets for action in widget.actions())}:
        if isinstance(target, QAction | QAbstractButton | QLabel) and (wanted := target.property("themed_icon")):
            set_icon(target, *wanted.split())
