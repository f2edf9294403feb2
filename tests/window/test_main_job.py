"""From the start page to a filled, exported table, by clicks and keys."""

import threading
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QMessageBox, QPushButton

from engine.files.reading import read_table, table_from_text
from engine.table import Grade, State
from engine.table.build import table_of
from engine.table.edits import set_cells
from gui.dialogs.help import TOPICS, HelpWindow
from gui.files.export import ExportDialog
from gui.filling import AcceptDialog
from gui.widgets.messages import crash_details
from gui.window import MainWindow
from resources.samples import HEART

CTRL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def click(qtbot):
    return lambda widget, **where: qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, **where)


@pytest.fixture
def tool(window):
    return lambda name: window.menus.toolbar.widgetForAction(window.workspace.actions[name])


@pytest.fixture
def press(qtbot, window):
    def key(*keys):
        with qtbot.waitActive(window):
            window.activateWindow()
        qtbot.keyClick(window.focusWidget(), *keys)

    return key


@pytest.fixture
def heart(window, click, settle):
    click(window.start_page.cards[HEART.title])
    settle()


def gaps(table):
    return sum(column.gap_count for column in table.findings)


def titled(parent, text):
    return next(button for button in parent.findChildren(QPushButton) if button.text() == text and button.isVisible())


def test_open_inspect_accept_undo_redo_and_export(
    window, workspace, heart, click, tool, press, settle, tmp_path, monkeypatch
):
    opened = workspace.table
    assert sum(map(len, workspace.suggester.suggestions.columns.values())) == gaps(opened) > 300

    click(tool("next_gap"))
    settle()
    row, column = workspace.current_cell()
    suggested = column.spell_one(workspace.suggester.suggestions.at(row, column.id)["value"])
    assert column.state(row) == State.GAP
    assert any(suggested in label.text() for label in workspace.window.panels.findChildren(QLabel) if label.isVisible())

    click(tool("accept_all"))
    dialog = window.findChild(AcceptDialog)
    assert not dialog.boxes[Grade.WEAK].isChecked()
    dialog.boxes[Grade.WEAK].click()
    click(dialog.accept_button)
    assert gaps(workspace.table) == 0

    press(Qt.Key.Key_Z, CTRL)
    assert workspace.table is opened
    assert workspace.suggester.suggestions.at(row, column.id) is not None
    press(Qt.Key.Key_Y, CTRL)
    assert gaps(workspace.table) == 0

    path = tmp_path / "filled.xlsx"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    click(tool("export"))
    click(window.findChild(ExportDialog).save_button)
    settle()
    sheet, fills = openpyxl.load_workbook(path).worksheets
    cell = sheet.cell(row + 2, opened.position(column.id) + 1)
    assert str(cell.value) == suggested
    assert cell.fill.fgColor != sheet["B2"].fill.fgColor
    assert fills.max_row - 1 == gaps(opened)


def test_five_clicks_lead_from_launch_to_a_filled_exported_sample(window, click, tool, settle, tmp_path, monkeypatch):
    clicks = []

    def save_as_offered(parent, title, offered, filters):
        clicks.append("Save")
        return str(tmp_path / Path(offered).name), ""

    monkeypatch.setattr(QFileDialog, "getSaveFileName", save_as_offered)
    for find in (
        lambda: window.start_page.cards[HEART.title],
        lambda: tool("export"),
        lambda: window.findChild(ExportDialog).accept_good,
        lambda: window.findChild(ExportDialog).save_button,
    ):
        clicks.append(control := find())
        assert control.isVisible()
        click(control, pos=QPoint(8, control.height() // 2))
        settle()
    exported = read_table(tmp_path / "Heart disease filled.xlsx")
    assert len(clicks) == 5
    assert sum(len(column.fills) for column in exported.columns) == gaps(read_table(HEART.path)) - gaps(exported) > 50


def test_the_window_leaves_room_for_its_title_bar(window):
    fresh = MainWindow()
    assert fresh.height() <= fresh.screen().availableSize().height() - 32


def test_an_export_keeps_the_units_of_a_units_row(window, show, click, tool, settle, tmp_path, monkeypatch):
    show(table_from_text("id\tWeight\tHb g/L\n\tg\tg/L\nP1\t3100\t150\nP2\t2900\t162\n"))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.xlsx"), ""))
    click(tool("export"))
    click(window.findChild(ExportDialog).save_button)
    settle()
    assert read_table(tmp_path / "out.xlsx").names == ["id", "Weight (g)", "Hb g/L"]


def test_keys_accept_and_reject_the_current_cell(workspace, heart, click, tool, press):
    click(tool("next_gap"))
    row, column = workspace.current_cell()
    press(Qt.Key.Key_Return, CTRL)
    assert workspace.table.column(column.id).state(row) == State.FILLED
    press(Qt.Key.Key_Backspace, CTRL)
    assert workspace.table.column(column.id).state(row) == State.GAP


def test_an_edited_row_gets_new_suggestions_before_the_refit(qtbot, workspace, show):
    heights = np.random.default_rng(0).uniform(150, 200, 60)
    spans = [f"{height + noise:.0f}" for height, noise in zip(heights, np.arange(60) % 3, strict=True)]
    show(table_of({"height": ["155", *(f"{height:.0f}" for height in heights)], "arm span": ["", *spans]}))
    suggester, model = workspace.suggester, workspace.suggester.model
    assert suggester.suggestions.at(0, 1)["value"] == pytest.approx(156, abs=3)
    workspace.edit("Type", lambda table: set_cells(table, 0, [0], ["195"]))
    assert suggester.suggestions.at(0, 1) is None
    with qtbot.waitSignal(suggester.changed, check_params_cb=lambda: suggester.suggestions.at(0, 1) is not None):
        pass
    assert suggester.suggestions.at(0, 1)["value"] == pytest.approx(196, abs=3)
    assert suggester.model is model


def test_a_failing_job_shows_a_message_without_data_and_leaves_the_table_usable(qtbot, window, workspace, heart):
    def fail(progress):
        raise ValueError("P-001 has 233")

    with qtbot.waitSignal(workspace.jobs.crashed) as crash:
        workspace.jobs.start("test", "Failing", fail, print)
    window.crashes.clear()
    assert "unexpected error" in window.findChild(QMessageBox).text()
    assert "ValueError" in crash_details(crash.args[0])
    assert "P-001" not in crash_details(crash.args[0])
    assert workspace.edit("Type", lambda table: set_cells(table, 1, [0], ["64"]))


def test_cancel_stops_the_running_job(qtbot, window, workspace, click):
    stopped, answers = threading.Event(), []

    def endless(progress):
        progress.cancelled.wait()
        stopped.set()

    workspace.jobs.start("test", "Waiting", endless, answers.append)
    qtbot.waitUntil(window.statusBar().cancel.isVisible)
    click(window.statusBar().cancel)
    qtbot.waitUntil(stopped.is_set)
    qtbot.wait(10)
    assert answers == []


def test_a_cancelled_edit_stops_at_its_next_column(qtbot, workspace):
    column, steps = table_of({"age": ["61", "47"]}).columns[0], []
    began, go_on, ended = (threading.Event() for _ in range(3))

    def edit(_):
        try:
            began.set()
            go_on.wait()
            steps.append(column.values)
        finally:
            ended.set()

    workspace.jobs.start("test", "Editing", edit, id)
    qtbot.waitUntil(began.is_set)
    workspace.jobs.cancel("test")
    go_on.set()
    qtbot.waitUntil(ended.is_set)
    assert steps == [] and column.values.tolist() == [61, 47]


def test_a_dropped_file_opens_and_a_bad_one_leaves_it_open(window, workspace, settle, tmp_path):
    (tmp_path / "empty.csv").touch()
    for path in (HEART.path, tmp_path / "empty.csv"):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, CTRL))
        settle()
    assert len(workspace.table) == 303
    assert "empty.csv" in window.findChild(QMessageBox).text()


def test_paste_on_the_start_page_opens_the_copied_cells(window, workspace, click, settle):
    QApplication.clipboard().setText("age\ttemp\n50\t37,2\n61\t38,5\n")
    click(window.start_page.cards["Paste from Excel"])
    settle()
    assert workspace.table.named("temp").values.tolist() == [37.2, 38.5]


def test_f1_opens_the_help_of_the_current_panel(window, heart, press):
    press(Qt.Key.Key_5, CTRL)
    press(Qt.Key.Key_F1)
    assert TOPICS[window.findChild(HelpWindow).contents.currentRow()] == "suspects"


def test_no_two_actions_share_a_key(workspace):
    keys = [key.toString() for action in workspace.actions.values() for key in action.shortcuts()]
    assert len(keys) == len(set(keys))
