"""Each check raises on a wrong result, and else says what it found. What is right is known without Lacuna."""

import pkgutil
import re
import shutil
from collections.abc import Callable
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from PySide6.QtGui import QFontMetrics, QImage

from engine.clinical.disclosure import Choices, disclose
from engine.diagnosis.aid import Card
from engine.diagnosis.aid.file import write_aid
from engine.diagnosis.aid.making import make_aid
from engine.diagnosis.aid.stored import table_with_aid
from engine.files.reading import read_table
from engine.files.writing import write_table
from engine.filling.accept import accept
from engine.passwords import give_password
from engine.progress import SILENT
from engine.project import save_project
from engine.recommendation.columns import guess_mapping
from engine.recommendation.query import RecommendationQuery, recommend
from engine.recommendation.ranker import fit_ranker
from engine.recommendation.reading import read_data
from engine.recommendation.rule import ShiftRule
from engine.report.paper import paper
from engine.table import Table
from gui import filling, theme
from gui.diagnose.wizard import Wizard
from gui.dialogs.help import TOPICS
from gui.panels.compactness import CompactnessPanel
from gui.panels.side import PANELS
from gui.printing.figures import pictures_of
from gui.printing.paper import write_docx, write_pdf
from gui.report.dialog import ReportDialog
from gui.self_test import study
from gui.self_test.session import Session, expect
from gui.shell.start import logo
from resources.samples import ABDOMEN, BREAST, HEART, synthetic_exercises

_RESOURCES = Path(str(files("resources")))
_PROTECTED = ("plain.xlsx", "protected.xlsx", "protected.lacuna")
# What each file in resources/self_test holds.
_TINY_TABLE: dict[str, list[object]] = {
    "AGE": [61, 47, None, 55],
    "SEX": ["male", "female", "female", "male"],
    "CRP": [4.5, None, 120.25, 8],
}
_TEXTBOOK_CASES = {
    "Appendicitis": {"Pain site": "right lower", "Pain has moved": "yes", "Rebound tenderness": "yes"},
    "Pancreatitis": {"Pain site": "epigastric", "Lipase (U/L)": "900"},
}


def _window(session: Session) -> str:
    session.wait(session.window.windowHandle().isExposed)
    background = session.window.grab().toImage().pixelColor(1, session.window.height() // 2)
    expect(background.name() == theme.colours().window, "The window is not in Lacuna's colours.")
    expect(QFontMetrics(session.window.font()).inFont("a"), "There is no font.")
    expect(not logo().pixmap(32).isNull(), "The logo is missing.")
    icons = [theme.icon(name).pixmap(32).toImage() for name in ("undo", "redo")]
    expect(icons[0] != icons[1], "The icons are missing.")
    for package in map(import_module, ("engine", "gui")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
    return "shown, with its colours, font and icons, and every part loads"


def _help(session: Session) -> str:
    pages = [(_RESOURCES / "help" / f"{topic}.md").read_text(encoding="utf-8") for topic in TOPICS]
    pictures = re.findall(r"\]\((images/[^)]+)\)", "\n".join(pages))
    for picture in pictures:
        expect(not QImage(str(_RESOURCES / "help" / picture)).isNull(), f"{picture} is missing.")
    return f"{len(pages)} pages, {len(pictures)} pictures"


def _filling(session: Session) -> str:
    before = session.open(BREAST)
    filling.accept_cells(session.workspace, None)
    session.settle()
    after = session.workspace.table
    for old, new in zip(before.findings, after.findings, strict=True):
        expect(np.array_equal(new.filled, old.gaps), f"The fills of “{old.name}” are not exactly its gaps.")
        expect(np.array_equal(new.values, old.values, equal_nan=True), f"A measurement of “{old.name}” changed.")
    # A nucleus is nearly round, so its radius tells its area.
    area, radius = after.named("Mean area"), after.named("Mean radius")
    rows = area.filled & radius.known
    error = np.median(np.abs(area.values_with_fills[rows] / (np.pi * radius.values[rows] ** 2) - 1))
    expect(error < 0.05, f"The filled areas are {error:.0%} off the circles of their radii.")
    return f"{sum(column.gap_count for column in before.findings)} gaps; areas within {error:.1%} of their circles"


def _compactness(session: Session) -> str:
    session.window.panels.show_panel("compactness")
    panel = session.window.panels.panel("compactness")
    assert isinstance(panel, CompactnessPanel)
    session.wait(lambda: panel.ranked.result)
    assert panel.ranking
    names = [one.finding.name for one in panel.ranking.usable]
    expect(re.search("radius|perimeter|area|concave", names[0]), f"“{names[0]}” ranks first, not a size or dent.")
    expect("Texture error" in names[-10:], "The texture's error, which tells nothing, ranks high.")
    return f"“{names[0]}” separates best"


def _panels(session: Session) -> str:
    session.open(HEART)
    for name in PANELS:
        session.window.panels.show_panel(name)
        session.settle()
        expect(session.window.panels.panel(name).isVisible(), f"The {name} panel does not show.")
    session.window.panels.setCurrentIndex(0)
    return ", ".join(PANELS)


def _word(session: Session) -> str:
    blocks, path = paper(session.workspace.table, Choices(), models=()).blocks, session.folder / "paper.docx"
    write_docx(blocks, pictures_of(blocks), path, SILENT)
    with ZipFile(path) as document:
        expect(b"<w:tbl>" in document.read("word/document.xml"), "The Word document lacks Table 1.")
    return "Table 1 and its methods"


def _report(session: Session) -> str:
    dialog, path = ReportDialog(session.workspace), session.folder / "report.pdf"
    dialog.open()
    session.wait(lambda: dialog.pages)
    pages = dialog.pages
    write_pdf(pages, path, SILENT)
    dialog.reject()
    pdf = path.read_bytes()
    expect(len(re.findall(rb"/Type /Page\b", pdf)) == len(pages) > 1, "The PDF lacks pages.")
    expect(b"/FontFile" in pdf and b"/Subtype /Image" in pdf, "The PDF lacks its text or its plots.")
    return f"{len(pages)} pages with text and plots"


def _writers(session: Session) -> str:
    table = accept(session.workspace.table, session.workspace.suggester.suggestions)
    expect(any(column.filled.any() for column in table.columns), "There are no fills to write.")
    suffixes = ("csv", "tsv", "xlsx", "sav", "lacuna")
    for suffix in suffixes:
        path = session.folder / f"сердце.{suffix}"
        for version in (session.workspace.table, table):  # the second replaces the first
            save_project(path, version) if suffix == "lacuna" else write_table(version, path)
        expect(_content(read_table(path)) == _content(table), f"The .{suffix} file came back changed.")
    return f"{', '.join(suffixes)} come back with the same cells and fills"


def _passwords(session: Session) -> str:
    from msoffcrypto.format.ooxml import OOXMLFile

    table, (plain, workbook, project) = session.workspace.table, (session.folder / name for name in _PROTECTED)
    write_table(table, plain)
    with plain.open("rb") as source, workbook.open("wb") as target:
        OOXMLFile(source).encrypt("ключ", target)
    save_project(project, table, password="ключ")
    expect(table.names[1].encode() not in project.read_bytes(), "The project is not encrypted.")
    for path in (workbook, project):
        give_password(path, "ключ")
        expect(_content(read_table(path)) == _content(table), f"{path.name} came back changed.")
    return "a workbook and a project open with theirs"


def _content(table: Table) -> dict[str, object]:
    return {c.name: (c.spell(c.values_with_fills).tolist(), c.filled.tolist()) for c in table.findings}


def _readers(session: Session) -> str:
    paths = sorted((_RESOURCES / "self_test").glob("synthetic.*"))
    expect(paths, "The files to read are missing.")
    for path in paths:
        table = read_table(Path(shutil.copy(path, session.folder)))
        for name, cells in _TINY_TABLE.items():
            column = table.named(name)
            wanted = column.encode(["" if cell is None else str(cell) for cell in cells])
            expect(np.array_equal(column.values, wanted, equal_nan=True), f"{name} of {path.name} is misread.")
    return ", ".join(path.suffix[1:] for path in paths)


def _wizard(session: Session) -> str:
    session.open(ABDOMEN)
    return _textbook_cases(session)


def _aid(session: Session) -> str:
    path = session.folder / "живот.lacuna-aid"
    write_aid(make_aid(disclose(session.workspace.table), Card("Abdominal pain", "", "", "")), path)
    session.workspace.document.open(table_with_aid(path), path.stem)
    expect(not len(session.workspace.table), "The aid holds patients.")
    return f"saved and opened again, it {_textbook_cases(session)}"


def _textbook_cases(session: Session) -> str:
    table = session.workspace.table
    session.window.places.go("diagnose")
    wizard = session.window.places.others["diagnose"].view()
    assert isinstance(wizard, Wizard)
    consultation = wizard.consultation
    session.settle()
    for diagnosis, answers in _TEXTBOOK_CASES.items():
        consultation.start(None)
        for name, answer in answers.items():
            consultation.answer(table.named(name).id, answer)
        session.settle()
        first = wizard.patient.differential.table.text(0, 0)
        expect(first == diagnosis, f"A textbook {diagnosis.lower()} was not recognised.")
    return f"recognises {' and '.join(_TEXTBOOK_CASES).lower()} in the synthetic sample"


def _recommending(session: Session) -> str:
    items, history = read_table(synthetic_exercises.ITEMS), read_table(synthetic_exercises.HISTORY)
    data, person = read_data(items, history, guess_mapping(items, history)), history.columns[0].text(0)
    advice = recommend(fit_ranker(data, SILENT), RecommendationQuery(person, ShiftRule.published_for(data), 5))
    had = {history.columns[1].text(row) for row in range(len(history)) if history.columns[0].text(row) == person}
    new = {data.items[item] for item in advice.items} - had
    expect(len(new) == 5 and np.isfinite(advice.scores).all(), "The list is not of five new items.")
    return "five items that the person has not had"


# In this order: a check may go on with the table that the one before left open.
CHECKS: dict[str, Callable[[Session], str]] = {
    "Window": _window,
    "Help": _help,
    "Filling": _filling,
    "Compactness": _compactness,
    "Panels": _panels,
    "Report": _report,
    "Word": _word,
    "Writers": _writers,
    "Passwords": _passwords,
    "Readers": _readers,
    "Wizard": _wizard,
    "Aid": _aid,
    "Places": study.places,
    "Table 1": study.describing,
    "Model": study.modelling,
    "Treatments": study.comparing,
    "Join and calculator": study.building,
    "Recommending": _recommending,
}
