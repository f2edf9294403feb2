"""Blocks to a PDF or Word file, without a display."""

import sys
from collections.abc import Sequence
from pathlib import Path

from engine.errors import LacunaError
from engine.progress import Progress
from engine.report.blocks import Block


def check_pdf_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise LacunaError(f"The name “{path.name}” must end in .pdf.")


def write_document(blocks: Sequence[Block], path: Path, progress: Progress) -> int:
    """Gives the number of pages of a PDF; Word makes its own."""
    from PySide6.QtWidgets import QApplication

    from gui.printing.figures import pictures_of
    from gui.printing.layout import lay_out
    from gui.printing.paper import write_docx, write_pdf

    # Windows and macOS always have a display, and only there their fonts.
    platform = ["-platform", "offscreen"] if sys.platform == "linux" else []
    _application = QApplication.instance() or QApplication(["lacuna", *platform])
    pictures = pictures_of(blocks)
    if path.suffix.lower() == ".docx":
        write_docx(blocks, pictures, path, progress)
        return 0
    pages = lay_out(blocks, pictures, progress.part(0, 0.3))
    write_pdf(pages, path, progress.part(0.3, 1))
    return len(pages)
