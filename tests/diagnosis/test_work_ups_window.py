import re

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from engine.clinical.disclosure import disclose
from engine.diagnosis.aid import Card
from engine.diagnosis.aid.file import write_aid
from engine.diagnosis.aid.making import make_aid
from engine.diagnosis.aid.stored import table_with_aid
from engine.diagnosis.work_ups import WorkUps
from engine.table.edits import delete_rows, set_cells
from tests.support.wizard import Driver


def test_a_patient_is_worked_up_over_two_days(start, workspace, qtbot, settle, tmp_path, monkeypatch):
    user, path = start(), tmp_path / "ward.lacuna"
    settle()
    model, fills = user.consultation.model, workspace.suggester.model
    qtbot.keyClicks(user.wizard.name, "Bed 4")
    qtbot.keyClicks(next(each for each in user.page.guidance.asks if "°C" in each.name.text()).number, "39.4")
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: path)
    workspace.window.project.save()  # neither was followed by Enter
    settle()
    assert user.consultation.model is model and workspace.suggester.model is fills and not workspace.suggester.busy
    workspace.document.close()
    workspace.window.project.open_project(path)
    settle()
    workspace.window.places.go("diagnose")
    cases = workspace.window.places.others["diagnose"].view().case_list
    assert cases.isVisible() and (cases.summary.text(), cases.table.text(0, 0)) == ("1 case is open.", "Bed 4")
    qtbot.waitUntil(lambda: cases.table.text(0, 4).startswith("flu "), timeout=60_000)
    user = Driver(qtbot, workspace)
    user.wizard.tabs.setCurrentWidget(cases)
    user.click(cases.open)
    assert user.field("fever").editor.text() == "39.4"
    user.type("rash", "y")
    user.type("noise", "50")
    assert re.match(
        r"Added .*With rash yes and noise 50, “measles” went from .* overtaking “flu”", user.consultation.change
    )
    user.confirm("measles")
    assert [column.text(120) for column in workspace.table.columns] == ["Bed 4", "39.4", "", "yes", "50", "measles"]
    assert user.consultation.cases.count == 121 and not WorkUps.of(workspace.table).open and user.listed() == []
    workspace.document.history.undo()
    user.wait()
    assert len(workspace.table) == 120 and user.wizard.name.text() == "Bed 4" and len(user.listed()) == 3


def test_an_aid_alone_serves_a_whole_work_up(start, workspace, cells_of, build, tmp_path, qtbot):
    table = build(cells_of(120) | {"stiff_neck": ["no"] * 120})
    write_aid(make_aid(disclose(table), Card("Fevers", "A synthetic clinic")), tmp_path / "fevers.lacuna-aid")
    user = start(table_with_aid(tmp_path / "fevers.lacuna-aid"))
    aid = user.consultation.model.card
    assert user.page.differential.aid_card.isVisible() and "the aid “Fevers”" in user.wizard.subtitle.text()
    user.type("fever", "103 F")
    user.type("rash", "y")
    assert user.shown()[0][0] == "measles" and user.page.differential.in_favour.lines[0][0].text() == "Rash: yes"
    assert not user.page.guidance.similar.isVisible() and "measles" in user.wizard.printed()[0].text
    picture = user.wizard.open_page("What is t&ypical").table
    qtbot.waitUntil(lambda: picture.model().rowCount() > 0)
    user.wizard.tabs.setCurrentWidget(user.page)
    user.type("stiff_neck", "yes")
    assert "Every past case had no" in user.page.warnings.text()
    user.confirm("measles")
    assert [workspace.table.named(name).text(0) for name in ("fever", "rash", "dx")] == ["39.44", "yes", "measles"]
    assert user.consultation.model.card is aid and user.consultation.cases.count == 120


def test_undo_shows_whose_answer_it_takes_back_and_discarding_asks(start, workspace, qtbot):
    user, history = start(), workspace.document.history
    user.type("fever", "39.4")
    user.type("rash", "y")
    user.click(user.wizard.new)
    assert user.page.form.search.hasFocus()
    qtbot.keyClick(workspace.window.windowHandle(), Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert user.listed() == ["Fever (°C)"] and user.shown()[0][0] == "flu" and user.page.isVisible()
    user.wizard.tabs.setCurrentWidget(user.wizard.case_list)
    user.click(user.wizard.case_list.discard)
    assert len(WorkUps.of(workspace.table).open) == 1
    user.click(user.wizard.findChild(QMessageBox).defaultButton())
    assert not WorkUps.of(workspace.table).cases and not user.consultation.answers
    history.undo()
    assert list(user.consultation.answers.values()) == ["39.4"]


def test_a_row_is_diagnosed_without_itself_and_follows_the_table(start, workspace, clinic):
    user, fever = start(row=5), clinic.named("fever")
    assert user.field("fever").editor.text() == fever.text(5) and not WorkUps.of(workspace.table).cases
    assert 5 not in user.consultation.result.cases.data.rows
    workspace.edit("Edit", lambda table: delete_rows(set_cells(table, fever.id, [5], ["38.1"]), [0]))
    user.wait()
    assert (user.wizard.name.placeholderText(), user.field("fever").editor.text()) == ("P-005", "38.1")
    user.click(user.wizard.new)
    assert len(user.consultation.result.cases.data.rows) == 119
    workspace.document.close()
    assert not user.wizard.isVisible()


def test_adding_the_patient_stores_no_guess(start, workspace, qtbot):
    user = start()
    user.type("fever", "39.4")
    qtbot.keyClicks(user.wizard.name, "N-1")
    user.confirm("")
    assert [column.text(120) for column in workspace.table.columns] == ["N-1", "39.4", "", "", "", ""]
    assert user.consultation.row == 120 and len(WorkUps.of(workspace.table).open) == 1
    workspace.document.history.undo()
    user.wait()
    assert len(workspace.table) == 120 and user.field("fever").editor.text() == "39.4"
