"""A walk through every panel, dialog, wizard and menu, with markup in all of the table's names."""

import re
from importlib.resources import files

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage, QKeySequence
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QLineEdit, QPushButton, QTabWidget

from engine.files.writing import write_columns
from engine.study.models import stating
from engine.study.models.saved import SavedModel, SavedModels
from engine.table import Role
from engine.table.build import table_of
from engine.table.edits import change_spec, set_cells
from gui.about.editors import EDITORS
from gui.dialogs.help import TOPICS, HelpWindow
from gui.panels.side import PANELS
from gui.study.place import PAGES as STUDY_PAGES
from gui.widgets import holder, stack
from tests.window.audit import MARKUP, clashing_in_menu, faults

HELP = files("resources") / "help"
# The action that opens each dialog, and its page of the help.
DIALOGS = {
    "words": "exporting",
    "preview": "opening", "update": "saving", "share": "exporting", "export": "exporting", "imputation": "imputation",
    "report": "report", "audit": "saving", "recover": "saving", "edit_column": "table",
    "computed_column": "calculators", "calculate_egfr": "calculators", "reference_ranges": "ranges",
    "filter": "table", "accept_all": "filling", "recommend": "treatments",
    "about": None, "manual": None,
}  # fmt: skip


def cells():
    random, kind = np.random.default_rng(0), np.arange(48) % 3
    crp = (random.normal(10, 2, 48) + 6 * kind).round(1)
    crp[20] *= 100
    columns = {
        "Patient": [f"{MARKUP}{number}" for number in range(48)],
        "crp": crp.astype(str),
        "fever": (random.normal(37, 0.3, 48) + kind).round(1).astype(str),
        "rash": [f"{MARKUP} {'yes' if one else 'no'}" for one in (kind == 1) ^ (random.random(48) < 0.1)],
        "Diagnosis": [f"{MARKUP} {'abc'[one]}" for one in kind],
    }
    for name, rows in (("crp", [1, 5, 9]), ("rash", [2, 5])):
        columns[name] = ["" if row in rows else text for row, text in enumerate(columns[name])]
    return {f"{MARKUP} {name}": texts for name, texts in columns.items()}


class Walk:
    def __init__(self, qtbot, workspace, settle):
        self.qtbot, self.workspace, self.settle, self.faults = qtbot, workspace, settle, []

    def look(self, view, topic):
        """At the view and at each of its tabs."""
        self.settle()
        for tabs in [tabs for tabs in view.findChildren(QTabWidget) if tabs.isVisible()] or [None]:
            for page in range(tabs.count() if tabs else 1):
                if tabs:
                    tabs.setCurrentIndex(page)
                    self.settle()
                self.activate(view)
                self.faults += faults(view)
            if tabs:
                tabs.setCurrentIndex(0)
        if topic and (opened := self.help_of(view)) != topic:
            self.faults.append(f"F1 in {type(view).__name__} opens {opened}, not {topic}")

    def activate(self, view):
        view.window().activateWindow()
        self.qtbot.waitUntil(lambda: QApplication.activeWindow() is view.window())

    def help_of(self, view):
        self.qtbot.keyClick(QApplication.focusWidget() or view, Qt.Key.Key_F1)
        for manual in self.workspace.window.findChildren(HelpWindow):
            if manual.isVisible():
                topic = TOPICS[manual.contents.currentRow()]
                manual.close()
                return topic
        return None

    def dialog(self, opening):
        def showing():
            return [one for one in self.workspace.window.findChildren(QDialog) if one.isVisible()]

        before = showing()
        opening()
        self.qtbot.waitUntil(lambda: len(showing()) > len(before), timeout=60_000)
        return next(one for one in showing() if one not in before)

    def select(self, row, column):
        table = self.workspace.table
        self.workspace.selection.select(table.row_ids[row : row + 1], [table.columns[column].id])


@pytest.fixture
def walk(qtbot, workspace, settle, tmp_path, monkeypatch):
    table = table_of(cells())
    table = change_spec(table, table.columns[0].id, role=Role.IDENTIFIER)
    table = change_spec(table, table.columns[1].id, unit=MARKUP, label=MARKUP)
    workspace.document.open(change_spec(table, table.columns[-1].id, role=Role.DIAGNOSIS), MARKUP)
    write_columns(cells(), tmp_path / "newer.csv")
    workspace.edit(f"Edit {MARKUP}", lambda table: set_cells(table, table.columns[2].id, [0], ["37.7"]))
    monkeypatch.setattr(workspace, "ask_file_to_open", lambda *_: tmp_path / "newer.csv")
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: tmp_path / "results.csv")
    settle()
    walk = Walk(qtbot, workspace, settle)
    walk.select(0, 3)
    yield walk
    for dialog in workspace.window.findChildren(QDialog):
        dialog.close()


def test_the_audit_finds_each_kind_of_fault(qtbot, window):
    narrow, skipped = QPushButton("&Save everything"), QPushButton("&Stop", focusPolicy=Qt.FocusPolicy.NoFocus)
    narrow.setFixedWidth(20)
    view = holder(stack(QLineEdit(), narrow, skipped, QLabel(MARKUP)))
    qtbot.addWidget(view)
    with qtbot.waitActive(view):
        view.show()
        view.activateWindow()
    assert [fault.split()[0] for fault in faults(view)] == ["no", "Alt+S", "a", "clipped:", "Tab"]


def test_the_start_page(qtbot, window, settle):
    walk = Walk(qtbot, window.workspace, settle)
    walk.look(window.start_page, "README")
    assert walk.faults == []


def test_the_table_and_its_bars(walk, workspace):
    workspace.actions["replace"].trigger()
    workspace.actions["filter_value"].trigger()
    walk.look(workspace.window.grid.find_bar, "table")
    walk.faults += [fault for fault in faults(workspace.window) if not fault.startswith("Tab ")]
    assert walk.faults == []


@pytest.mark.parametrize("name", PANELS)
def test_a_panel(walk, workspace, name):
    workspace.actions[name].trigger()
    walk.settle()
    panel = workspace.window.panels.panel(name)
    walk.activate(panel)
    workspace.window.grid.setFocus()
    walk.qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_F6)
    assert workspace.window.panels.isAncestorOf(QApplication.focusWidget())
    walk.look(panel, name)
    for cell in ((1, 1), (2, 3)) if name == "competence" else ():
        walk.select(*cell)
        walk.look(panel, name)
    assert walk.faults == []


@pytest.mark.parametrize(("action", "topic"), DIALOGS.items())
def test_a_dialog(walk, workspace, action, topic):
    dialog = walk.dialog(workspace.actions[action].trigger)
    walk.look(dialog, topic)
    if action == "recommend":
        dialog.tables.sample.click()
        walk.qtbot.waitUntil(lambda: dialog.results is not None, timeout=60_000)
        walk.look(dialog, topic)
    assert list(dict.fromkeys(walk.faults)) == []


def test_the_diagnosis(walk, window, workspace):
    workspace.actions["diagnose_row"].trigger()
    walk.settle()
    wizard = window.places.others["diagnose"].view()
    walk.look(wizard, "diagnose")
    wizard.new.click()
    wizard.consultation.answer(workspace.table.columns[2].id, "38")
    walk.look(wizard.patient, "diagnose")
    walk.faults += faults(window)
    for opener in (wizard.confirm, wizard.patient.differential.details, wizard.batch):
        inner = walk.dialog(opener.click)
        walk.look(inner, "diagnose")
        inner.reject()
    assert list(dict.fromkeys(walk.faults)) == []


def test_the_pages_of_a_study(walk, window, workspace):
    table = workspace.table
    analysis = stating.with_terms(stating.for_outcome(table.columns[2]), [(table.columns[3].id,)])
    workspace.edit("Model", SavedModels().with_model(0, SavedModel(MARKUP, analysis, draws=2)).stored_in)
    workspace.actions["place_study"].trigger()
    walk.settle()
    place = window.places.others["study"].view()
    for key in STUDY_PAGES:
        place.show_page(key)
        walk.settle()
        walk.look(place.page(key), place.help_topic)
    assert place.page("model").answer.result is not None
    assert list(dict.fromkeys(walk.faults)) == []


def test_the_toolbar_fits_a_small_screen(walk, window):
    assert window.menus.toolbar.sizeHint().width() <= 1366


def test_about_this_table(walk, window, workspace):
    workspace.actions["place_about"].trigger()
    walk.settle()
    walk.look(window.places.others["about"].view(), "about")
    for part in ("patient", "outcomes", "follow_ups"):
        dialog = walk.dialog(lambda part=part: EDITORS[part](workspace, None).open())
        walk.look(dialog, "about")
        dialog.reject()
    assert list(dict.fromkeys(walk.faults)) == []


def test_no_menu_has_a_key_twice(walk, workspace):
    found, view = list(clashing_in_menu(workspace.window.menuBar())), workspace.window.grid.view
    signals = [part.customContextMenuRequested for part in (view, view.header, view.row_header)]
    for signal, where in (*((signal, QPoint(9, 9)) for signal in signals), (view.header.menu_wanted, 1)):
        signal.emit(where)
        menu = QApplication.activePopupWidget()
        found += clashing_in_menu(menu)
        menu.close()
    assert not found, "\n".join(found)
    keys = [key.toString() for action in workspace.actions.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys)) and QKeySequence("F1").toString() in keys


def test_the_help_lists_every_page_and_its_links_and_pictures_resolve():
    assert {page.name for page in HELP.iterdir() if page.is_file()} == {f"{topic}.md" for topic in TOPICS}
    text = "\n".join((HELP / f"{topic}.md").read_text(encoding="utf-8") for topic in TOPICS)
    pictures, links = (set(re.findall(rf"{mark}\[[^\]]*\]\(([^)]*)\)", text)) for mark in ("!", "(?<!!)"))
    assert {link.split("#")[0] for link in links} <= {f"{topic}.md" for topic in TOPICS}
    assert pictures == {f"images/{picture.name}" for picture in (HELP / "images").iterdir()}
    assert not [name for name in pictures if QImage(str(HELP / name)).isNull()]
