"""The offline help, which shows the manual's own pages."""

from importlib.resources import files
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QKeySequence, QShortcut, QTextBlockFormat, QTextCursor, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from gui.widgets import row
from gui.workspace import Workspace

TOPICS = (
    "README", "opening", "about", "table", "patient", "building", "units", "ranges", "calculators",
    "filling", "competence", "check", "suspects", "gaps",
    "compactness", "diagnose", "validation", "aid", "study", "paper",
    "treatments", "recommend", "exporting", "imputation", "report", "saving",
)  # fmt: skip
_FOLDER = files("resources").joinpath("help")
_PICTURE_WIDTH = 660


def _page(topic: str) -> str:
    return _FOLDER.joinpath(f"{topic}.md").read_text(encoding="utf-8")


class _Page(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        picture = QImage(str(_FOLDER.joinpath(QUrl(name).path())))
        # Left to the painter, the scaling would drop whole strokes of the letters.
        width, ratio = min(picture.width(), _PICTURE_WIDTH), self.devicePixelRatio()
        picture = picture.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        picture = picture.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
        picture.setDevicePixelRatio(ratio)
        return picture

    def show_markdown(self, text: str) -> None:
        self.document().setMarkdown(text, QTextDocument.MarkdownFeature.MarkdownDialectGitHub)
        self.document().setDocumentMargin(20)
        block = self.document().begin()
        while block.isValid():
            cursor, spacing = QTextCursor(block), QTextBlockFormat()
            if not cursor.currentTable():
                spacing.setTopMargin(16 if block.blockFormat().headingLevel() > 1 else 2)
                spacing.setBottomMargin(3 if block.textList() else 9)
                cursor.mergeBlockFormat(spacing)
            block = block.next()
        self.moveCursor(QTextCursor.MoveOperation.Start)


class HelpWindow(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Lacuna help")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.contents, self.page = QListWidget(), _Page(openLinks=False)
        self.contents.setWordWrap(True)
        self.contents.setSpacing(3)
        self.contents.setAccessibleName("Help topics")
        self.contents.setFixedWidth(250)
        self.contents.addItems([_page(topic).splitlines()[0].lstrip("# ") for topic in TOPICS])
        self.contents.currentRowChanged.connect(lambda place: self.page.show_markdown(_page(TOPICS[place])))
        self.page.setAccessibleName("Help page")
        self.page.anchorClicked.connect(lambda link: self.turn_to(link.path().removesuffix(".md")))
        self.setLayout(row(self.contents, self.page, margin=10))
        self.resize(1010, 660)

    def turn_to(self, topic: str) -> None:
        if topic in TOPICS:
            self.contents.setCurrentRow(TOPICS.index(topic))


def open_help(workspace: Workspace, topic: str = "README", parent: QWidget | None = None) -> None:
    parent = parent or workspace.window
    window = parent.findChild(HelpWindow, options=Qt.FindChildOption.FindDirectChildrenOnly) or HelpWindow(parent)
    window.turn_to(topic)
    window.show()
    window.raise_()
    window.activateWindow()


def add_help_key(dialog: QWidget, workspace: Workspace, topic: str) -> None:
    QShortcut(QKeySequence("F1"), dialog).activated.connect(lambda: open_help(workspace, topic, dialog))
