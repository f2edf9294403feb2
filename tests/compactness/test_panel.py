import re

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel

from engine.table import Role
from engine.table.build import table_of
from engine.table.edits import change_spec, delete_rows

LEFT = Qt.MouseButton.LeftButton


def patients():
    random = np.random.default_rng(1)
    ill = np.arange(60) % 2
    crp = (random.normal(10, 2, 60) + 12 * ill).round(1).astype(str)
    crp[[10, 21]] = ""
    diagnosis = np.array(["well", "<b>ill</b>"])[ill]
    diagnosis[7] = "well"
    cells = {
        "Patient": [f"P-{number:03}" for number in range(60)],
        "age": random.integers(30, 80, 60).astype(str),
        "crp": crp,
        "fever": (random.normal(37, 0.3, 60) + ill).round(1).astype(str),
        "sex": random.choice(["female", "male"], 60),
        "Diagnosis": diagnosis,
    }
    table = table_of(cells)
    return change_spec(table, table.named("Diagnosis").id, role=Role.DIAGNOSIS)


@pytest.fixture
def panel(workspace, show, settle):
    panel = workspace.window.panels.panel("compactness")
    panel.pause_ms = 0
    workspace.window.panels.show_panel("compactness")
    show(patients())
    return panel


@pytest.fixture
def visit(panel, qtbot, settle):
    def click_to(view):
        place, topic = next((place, one) for place, one in enumerate(panel.topics.values()) if view in one.views)
        qtbot.mouseClick(panel.switch.button(place), LEFT)
        if view not in topic.shown:
            qtbot.mouseClick(topic.links[topic.views.index(view)], LEFT)
        settle()
        assert view.isVisible()
        return view

    return click_to


def selected_rows(workspace):
    return sorted({int(row) for rows in workspace.selection.cells().values() for row in rows})


def test_a_click_on_the_ranking_selects_the_column_and_tells_its_rule(panel, workspace, qtbot, settle):
    assert "the clearest is crp" in panel.ranked.summary.text()
    qtbot.mouseClick(panel.ranked.plot.viewport(), LEFT, pos=QPoint(100, panel.ranked.plot.pitch * 3 // 2))
    settle()
    assert workspace.current_cell()[1].name == "fever"
    assert panel.shown == (panel.finding,)
    assert panel.finding.summary.text().startswith("fever above 37.")
    assert "points to “<b>ill</b>”" in panel.finding.summary.text()
    workspace.selection.select(column_ids=[workspace.table.named("sex").id])
    settle()
    assert panel.finding.summary.text().startswith("sex does not tell")


def test_the_ranking_and_the_finding_work_by_keyboard(panel, qtbot, settle):
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(panel.ranked.plot, key)
    settle()
    assert panel.finding.summary.text().startswith("crp above")
    qtbot.keyClick(
        panel.finding.classes, Qt.Key.Key_Down if panel.finding.classes.currentIndex() == 0 else Qt.Key.Key_Up
    )
    settle()
    assert re.match("crp at or below .* points to “well”, with sensitivity 97%", panel.finding.summary.text())


def test_the_whole_window_shows_the_ranking_beside_the_finding(panel, workspace, settle):
    workspace.window.resize(1300, 700)
    workspace.actions["expand_panel"].trigger()
    settle()
    assert panel.ranked.plot.isVisible() and panel.finding.plot.isVisible()


def test_the_published_names_stand_only_under_details(panel, visit, qtbot):
    def words(widget):
        return " ".join(text.text() for text in widget.findChildren(QLabel))

    for view, name in zip(panel.views, ["CR1", "CR2", "fills", "(B)", "latent", "FRiS", "FRiS"], strict=True):
        assert not re.search("CR[12]|FRiS|φ", words(visit(view)))
        qtbot.mouseClick(view.more, LEFT)
        dialog = QApplication.activeModalWidget()
        assert name in words(dialog)
        dialog.accept()


def test_a_long_ranking_scrolls_under_its_axis_and_is_saved_whole(panel, show, qtbot, tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 30)).round(1).astype(str)
    table = table_of({f"test {j}": column for j, column in enumerate(values)} | {"Diagnosis": ["ill", "well"] * 15})
    show(change_spec(table, table.named("Diagnosis").id, role=Role.DIAGNOSIS))
    plot = panel.ranked.plot
    assert plot.viewport().visibleRegion().boundingRect().height() == plot.height() < 20 * plot.pitch
    for _ in range(40):
        qtbot.keyClick(plot, Qt.Key.Key_Down)
    assert plot.viewRange()[1][1] >= 40 * plot.pitch
    plot.save(tmp_path / "p.svg")
    assert len(set(re.findall(r"test \d+", (tmp_path / "p.svg").read_text()))) == 40
    assert plot.viewRange()[1][0] > 0


def test_one_click_adds_a_pair_as_a_column(panel, visit, workspace, qtbot, settle):
    best = visit(panel.pairs).result.best[panel.pairs.plot.current]
    qtbot.mouseClick(panel.pairs.adder, LEFT)
    settle()
    assert workspace.table.named(best.name).spec.formula
    assert best.name in [one.finding.name for one in panel.ranking.findings]
    assert not panel.pairs.adder.isEnabled()


def test_the_map_names_a_patient_and_selects_rows(panel, visit, workspace, qtbot):
    view = visit(panel.map)
    rows, pixels = view.result.cases.rows, view.plot.pixels()
    spot = QPoint(*pixels[rows == 7][0].round().astype(int).tolist())
    qtbot.mouseMove(view.plot.viewport(), spot)
    qtbot.waitUntil(lambda: view.pointed_at.text().startswith("P-007: well"))
    qtbot.mouseClick(view.plot.viewport(), LEFT, pos=spot)
    assert selected_rows(workspace) == [7]
    middle = int(pixels[:, 0].mean())
    qtbot.mousePress(view.plot.viewport(), LEFT, pos=QPoint(1, 1))
    qtbot.mouseRelease(view.plot.viewport(), LEFT, pos=QPoint(middle, view.plot.height() - 1))
    assert selected_rows(workspace) == sorted(rows[pixels[:, 0] <= middle])
    qtbot.keyClick(view.plot, Qt.Key.Key_Right)
    assert selected_rows(workspace) == [rows[pixels[:, 0].argmin()]]


def test_the_map_gives_way_to_a_shorter_table(panel, visit, workspace, show):
    visit(panel.map)
    table = patients()
    show(delete_rows(table, table.row_ids[40:]))
    assert len(visit(panel.map).result.cases) == 40


def test_the_map_zooms_towards_the_selected_patient_and_back(panel, visit, workspace, qtbot):
    view = visit(panel.map)
    whole, case = view.plot.pixels(), view.result.cases.rows == 7
    workspace.selection.select(workspace.table.row_ids[7:8])
    qtbot.mouseClick(view.zooms[0], LEFT)
    qtbot.keyClick(view.plot, "+")
    view.marks[0].trigger()
    assert np.ptp(view.plot.pixels(), axis=0) / np.ptp(whole, axis=0) == pytest.approx([1.8**2] * 2, rel=0.1)
    assert view.plot.pixels()[case][0, 0] == pytest.approx(view.plot.width() / 2, abs=3)
    view.marks[0].trigger()
    qtbot.mouseClick(view.zooms[2], LEFT)
    assert view.plot.pixels() == pytest.approx(whole, abs=3)


def test_one_diagnosis_is_ranked_against_the_rest_and_its_rule_joins_neighbouring_grades(panel, show, settle, qtbot):
    names = ["a"] * 40 + ["b"] * 40 + ["rare"] * 12
    cells = {"size": ["1.5"] * 40 + ["2.5"] * 40 + ["1.5", "2.5"] * 6, "sign": ["0"] * 80 + ["1", "2"] * 6}
    table = table_of(cells | {"Diagnosis": names})
    show(change_spec(table, table.named("Diagnosis").id, role=Role.DIAGNOSIS))
    for _ in range(3):
        qtbot.keyClick(panel.ranked.about, Qt.Key.Key_Down)
    settle()
    assert panel.ranked.summary.text() == "“rare” is best told from the rest by sign."
    qtbot.mouseClick(panel.ranked.plot.viewport(), LEFT, pos=QPoint(50, 12))
    settle()
    assert panel.finding.summary.text().startswith("sign above 0: this points to “rare”, with sensitivity 100%")


def test_a_wrong_label_is_listed_and_leads_to_its_row_also_after_an_edit(panel, visit, workspace, qtbot, settle):
    listing = visit(panel.labels).list
    workspace.edit("Delete", lambda table: delete_rows(table, [0, 2]))
    assert panel.ranking is None and panel.labels.result is None
    settle()
    (row,) = (row for row in range(listing.model().rowCount()) if listing.text(row, 0) == "P-007")
    assert (listing.text(row, 1), listing.text(row, 2)) == ("well", "<b>ill</b>")
    qtbot.mouseClick(listing.viewport(), LEFT, pos=listing.visualRect(listing.model().index(row, 0)).center())
    assert selected_rows(workspace) == [5]


def test_every_plot_is_saved_as_png_and_svg_and_names_no_patient(panel, visit, settle, qtbot, monkeypatch, tmp_path):
    for view in filter(lambda view: view is not panel.labels, panel.views):
        visit(view)
        for suffix in ("png", "svg"):
            monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_, s=suffix: (str(tmp_path / f"p.{s}"), ""))
            qtbot.mouseClick(view.save, LEFT)
            settle()
        assert QImage(str(tmp_path / "p.png")).width() == view.plot.width() * 2
        drawing = (tmp_path / "p.svg").read_text()
        assert "P-0" not in drawing
        assert ("&lt;b&gt;ill" if view is panel.map else "crp") in drawing
    assert "the 2 filled values" in panel.filling.summary.text()


def test_the_axis_keeps_its_numbers_when_drawn_again(panel, visit, tmp_path):
    plot = visit(panel.filling).plot
    plot.setXRange(0, 0.5)
    panel.redraw()
    plot.save(tmp_path / "p.svg")
    assert ">20%<" in (tmp_path / "p.svg").read_text()


def test_without_a_diagnosis_the_panel_says_so_and_offers_the_columns(panel, workspace, settle):
    workspace.edit("Ignore", lambda table: change_spec(table, table.diagnosis.id, role=Role.IGNORED))
    settle()
    assert panel.message.isVisible() and panel.message.text.text().startswith("Choose the column")
    menu = panel.diagnosis.menu()
    menu.aboutToShow.emit()
    assert [action.text() for action in menu.actions()] == ["sex", "Diagnosis"]
    menu.actions()[1].trigger()
    settle()
    assert panel.ranked.plot.isVisible()


def test_a_cancelled_view_can_be_tried_again(panel, workspace, settle):
    panel.show_view(panel.set)
    workspace.jobs.cancel_for_user(panel.jobs.get("SetView"))
    assert panel.set.message.text.text() == "Cancelled."
    panel.set.retry.click()
    settle()
    assert "get the right diagnosis" in panel.set.summary.text() + panel.set.remark.text()
