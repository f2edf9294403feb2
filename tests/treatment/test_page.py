import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog

from engine.report.blocks import TreatmentFigure
from engine.treatment.settings import TreatmentSettings
from gui.study.paper import PaperPage
from gui.wizards.recommend import open_wizard

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(qtbot, workspace):
    page = open_wizard(workspace).treatments.view()
    qtbot.mouseClick(page.sample, LEFT)
    qtbot.waitUntil(lambda: page.result is not None, timeout=60_000)
    return page


def test_a_choice_is_stored_answered_and_saved(qtbot, page, workspace, settle, tmp_path, monkeypatch):
    assert "better with “drug B”" in page.overall.headline.text() and page.overall.caution.isVisible()
    qtbot.keyClick(page.question.randomised, Qt.Key.Key_Space)
    assert TreatmentSettings.of(workspace.table).randomised and not page.save.isEnabled()
    qtbot.waitUntil(lambda: page.result is not None, timeout=60_000)
    assert not page.overall.caution.isVisible()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "out.pdf"), ""))
    qtbot.mouseClick(page.save, LEFT)
    settle()
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Image" in (tmp_path / "out.pdf").read_bytes()


def test_a_patient_is_typed_or_taken_from_a_row(qtbot, page, workspace, settle):
    page.tabs.setCurrentWidget(view := page.patient)
    qtbot.keyClick(view.form.fields[workspace.table.named("Marker").id].editor, Qt.Key.Key_End)
    settle()
    assert "should do better with “drug B”" in view.headline.text()
    workspace.selection.set_current(int(workspace.table.row_ids[3]), 1)
    qtbot.mouseClick(view.from_row, LEFT)
    qtbot.waitUntil(lambda: view.headline.isVisible() and view.similar.model().columnCount() == 6, timeout=60_000)
    assert "SYN-004" in view.who.text()
    assert "SYN-004" not in [view.similar.text(row, 0) for row in range(8)]
    qtbot.mouseClick(view.new, LEFT)
    settle()
    assert view.headline.text().startswith("Enter") and not view.figures.isVisible()


def test_a_tick_adds_the_comparison_to_the_paper(qtbot, page, workspace):
    qtbot.addWidget(paper := PaperPage(workspace))
    paper.show()
    qtbot.waitUntil(paper.treatments.isVisible)
    qtbot.keyClick(paper.treatments, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: any(isinstance(block, TreatmentFigure) for block in paper.view.pictures), timeout=60_000)
    assert paper.treatments.isChecked() and TreatmentSettings.of(workspace.table).in_paper
    assert any("inverse probability weighting" in getattr(block, "text", "") for block in paper.view.blocks)
