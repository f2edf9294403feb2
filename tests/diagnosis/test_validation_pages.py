import csv

import pytest
from PySide6.QtCore import QPointF, Qt

from engine.diagnosis.recalibration import KeptRecalibration
from engine.diagnosis.settings import DiagnosisSettings

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(workspace, show, settle, clinic):
    def open_page(title):
        show(clinic)
        workspace.window.places.go("diagnose")
        settle()
        found = workspace.window.places.others["diagnose"].view().open_page(title)
        settle()
        return found

    return open_page


@pytest.fixture
def click(qtbot, settle):
    def click_and_wait(page, control):
        assert control.isVisible()
        qtbot.mouseClick(control, LEFT)
        qtbot.waitUntil(lambda: page.consultation.is_learnt, timeout=60_000)
        settle()

    return click_and_wait


def test_the_threshold_follows_keys_and_dragging(qtbot, page):
    view = page("How often it is &right").view
    qtbot.waitUntil(lambda: bool(view.at_threshold.text()))
    qtbot.keyClick(view.threshold, Qt.Key.Key_PageDown)
    assert view.line.value() == 0.4 and "40%" in view.at_threshold.text()
    plot = view.plots[2]
    qtbot.wait(100)  # for the layout of the last plot
    start, *way = (plot.mapFromScene(plot.plotItem.vb.mapViewToScene(QPointF(x, 0.2))) for x in (0.4, 0.4, 0.6, 0.8))
    qtbot.mouseMove(plot.viewport(), start)
    qtbot.mousePress(plot.viewport(), LEFT, pos=start)
    for point in way:
        qtbot.wait(20)
        qtbot.mouseMove(plot.viewport(), point)
    qtbot.mouseRelease(plot.viewport(), LEFT, pos=way[-1])
    assert view.threshold.value() == pytest.approx(80, abs=1)


def test_another_table_is_matched_reported_and_recalibrated_to(
    qtbot, page, click, settle, workspace, cells_of, tmp_path, monkeypatch
):
    cells = cells_of(90, seed=1)
    cells["dx"] = [text.replace("flu", "grippe") for text in cells["dx"]]
    with (tmp_path / "other.csv").open("w", newline="") as file:
        csv.writer(file).writerows([cells, *zip(*cells.values(), strict=True)])
    monkeypatch.setattr(workspace, "ask_file_to_open", lambda *_: tmp_path / "other.csv")
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: tmp_path / "report.pdf")
    external = page("Another table")
    click(external, external.choose)
    assert "grippe" in external.notes.text()
    qtbot.keyClick(external.matching.labels["grippe"], "f")
    settle()
    assert external.result.evaluation.counts.tolist() == [45, 30, 15, 0]
    click(external, external.pdf)
    qtbot.waitUntil((tmp_path / "report.pdf").exists, timeout=60_000)
    assert (tmp_path / "report.pdf").stat().st_size > 10_000
    click(external, external.recalibrate)
    assert external.consultation.model.predictor.recalibration.patients == 90 and not external.recalibrate.isVisible()
    click(external, external.remove)
    assert KeptRecalibration.of(workspace.table).recalibration is None


def test_a_score_is_made_for_the_chosen_diagnosis(qtbot, page, click, settle, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "ask_file_to_save", lambda *_: tmp_path / "card.pdf")
    score = page("Points score")
    qtbot.keyClick(score.diagnosis, "m")
    settle()
    assert "“measles”" in score.lead.text() and "rash" in [item.title for item in score.found[0].score.items]
    click(score, score.pdf)
    assert (tmp_path / "card.pdf").exists()


def test_the_fewest_findings_are_used_and_given_up_by_one_click(page, click, workspace):
    fewest = page("Fewest findings")
    click(fewest, fewest.use)
    assert len(fewest.consultation.model.cases.findings) == 2
    assert "flatter" in " ".join(fewest.consultation.validation.notes)
    assert fewest.use_all.isVisible()
    fewest.use_all.click()
    assert not DiagnosisSettings.of(workspace.table).left_out
