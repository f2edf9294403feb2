"""Saving an aid from the window, and what becomes of one that is opened there."""

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from engine.diagnosis.aid.file import read_aid
from engine.diagnosis.work_ups import WorkUps
from gui.diagnose.aid import AidDialog


def saving_as(monkeypatch, path):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def test_the_dialog_saves_the_card_and_obeys_the_ticks(window, show, cells_of, build, qtbot, monkeypatch, tmp_path):
    show(table := build(cells_of(60)))
    window.workspace.actions["aid"].trigger()
    dialog = window.findChild(AidDialog)
    qtbot.waitUntil(dialog.save_button.isEnabled, timeout=30_000)
    qtbot.keyClicks(dialog.fields["source"], "<b>Ward 3")
    dialog.columns.item_of(table.named("noise").id).setCheckState(0, Qt.CheckState.Unchecked)
    saving_as(monkeypatch, tmp_path / "Ward")
    qtbot.mouseClick(dialog.save_button, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(dialog.card.isVisible, timeout=60_000)
    aid = read_aid(tmp_path / "Ward.lacuna-aid")
    assert [column.name for column in aid.cases.findings] == ["fever", "fever_f", "rash"]
    assert {"<b>Ward 3", aid.card.track_record} <= {each.text() for each in dialog.card.findChildren(QLabel)}


def test_a_dropped_aid_opens_in_diagnose_and_its_work_ups_go_into_a_project(
    window, aid_file, settle, qtbot, monkeypatch, tmp_path
):
    def consultation():
        qtbot.waitUntil(lambda: window.places.current == "diagnose", timeout=30_000)
        found = window.places.others["diagnose"].view().consultation
        qtbot.waitUntil(lambda: found.is_current, timeout=30_000)
        return found

    workspace, content, dropped = window.workspace, aid_file.read_bytes(), QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(aid_file)])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *keys))
    consultation().answer(workspace.table.named("fever").id, "39.4")
    assert not workspace.actions["aid"].isEnabled()
    saving_as(monkeypatch, project := tmp_path / "Monday.lacuna")
    workspace.actions["save"].trigger()
    settle()
    work_ups = WorkUps.of(workspace.table)
    workspace.actions["close"].trigger()
    window.open_file(aid_file)
    settle()
    question = window.findChild(QMessageBox)
    assert project.name in question.text()
    qtbot.mouseClick(question.defaultButton(), Qt.MouseButton.LeftButton)
    assert consultation().model.card.title == "Fevers"
    tabs = window.places.others["diagnose"].view().tabs
    assert {"Another table", "Points score"} & set(map(tabs.tabText, range(tabs.count()))) == {"Another table"}
    assert WorkUps.of(workspace.table) == work_ups != WorkUps() and aid_file.read_bytes() == content
