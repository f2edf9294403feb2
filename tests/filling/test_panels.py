"""The competence, check and suspects panels in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from engine.clinical.design.inference import with_inferred_design
from engine.files.reading import table_from_rows
from engine.filling.settings import FillSettings
from engine.table import METHODS, Mark, Role, Scale, State
from engine.table.build import table_of
from engine.table.edits import delete_columns, delete_rows, insert_rows, mark_not_applicable, set_cells
from gui.panels.competence.panel import CAUTION


@pytest.fixture
def open_panel(workspace, show, settle):
    def opened(name, table):
        workspace.window.panels.show_panel(name)
        show(table)
        panel = workspace.window.panels.panel(name)
        settle()
        return panel

    return opened


@pytest.fixture
def go(workspace, settle):
    """Selects a cell, by default the column's first gap, and gives its row."""

    def select(name, row=None):
        column = workspace.table.named(name)
        row = int(column.gaps.argmax()) if row is None else row
        workspace.selection.select([workspace.table.row_ids[row]], [column.id])
        settle()
        workspace.window.panels.grab()  # painting must not fail either
        return row

    return select


@pytest.fixture
def click(qtbot, settle):
    def clicked(widget, point=None):
        assert widget.isVisible()
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=point or widget.rect().center())
        settle()

    return clicked


def current(workspace):
    row, column = workspace.current_cell()
    return row, column.name


@pytest.mark.parametrize("method", METHODS)
def test_a_gap_shows_its_suggestion_and_reasons(open_panel, workspace, clinic, go, click, method):
    panel = open_panel("competence", FillSettings(method).stored_in(clinic(60)[0]))
    assert panel.summary.isVisible() and not panel.overview.isVisible()
    click(panel.decisions.start)
    assert workspace.current_cell()[1].gaps[workspace.current_cell()[0]]
    row, height = go("height"), workspace.table.named("height")
    record, reasons = workspace.suggester.suggestions.at(row, height.id), panel.reasons
    assert panel.title.text() == f"≈ {record['value']:.0f}"
    assert f"between {record['low']:.0f} and {record['high']:.0f}" in panel.detail.text()
    assert panel.caution.isVisible() and panel.caution.text() == CAUTION
    assert reasons.unusual.isVisible() and "unusually high for this table (over 1" in reasons.unusual.text()
    assert reasons.distribution.isVisible() and reasons.columns.isVisible() and reasons.subtable.isVisible()
    assert reasons.prompts.isVisible() == (method == "wanga")
    explanation = workspace.suggester.model.explain(workspace.table, row, height.id)
    assert workspace.selection.outline == (
        {workspace.table.row_ids[row], *(entry.row_id for entry in explanation.rows)},
        {height.id, *(entry.column_id for entry in explanation.columns)},
    )
    go("sex")
    assert [bar.name for bar in reasons.levels.bars] == ["female", "male"] and "chance" in panel.detail.text()
    assert reasons.votes.isVisible() == (method == "wanga")
    workspace.window.panels.show_panel("suspects")
    assert workspace.selection.outline == (set(), set())


def test_accept_turn_stale_and_suggest_anew(open_panel, workspace, clinic, go, click, settle):
    panel = open_panel("competence", clinic(60)[0])
    row = go("height")
    click(panel.decisions.accept)
    assert workspace.table.named("height").state(row) == State.FILLED
    assert "default engine, accepted on 20" in panel.detail.text() and panel.caution.isVisible()
    workspace.edit("Type", lambda table: set_cells(table, table.named("span").id, [row], ["181"]))
    settle()
    assert "Stale" in panel.detail.text()
    click(panel.decisions.renew)
    assert workspace.table.named("height").state(row) == State.GAP and panel.decisions.accept.isVisible()


def test_reject_and_think_again(open_panel, workspace, clinic, go, click):
    panel = open_panel("competence", clinic(60)[0])
    row = go("weight")
    click(panel.decisions.reject)
    assert workspace.table.named("weight").marks[row] == Mark.REJECTED and "rejected" in panel.detail.text()
    click(panel.decisions.renew)
    assert panel.title.text().startswith("≈")


def test_a_typed_value_is_recorded_and_a_wrong_one_refused(open_panel, workspace, clinic, go, click, qtbot, settle):
    panel = open_panel("competence", clinic(60)[0])
    row, entry = go("weight"), panel.decisions.entry
    click(panel.decisions.type)
    qtbot.keyClicks(entry, "6O")
    qtbot.keyClick(entry, Qt.Key.Key_Return)
    assert "not a number" in panel.decisions.problem.text() and workspace.table.named("weight").gaps[row]
    qtbot.keyClick(entry, Qt.Key.Key_Backspace)
    qtbot.keyClicks(entry, "0.5")
    qtbot.keyClick(entry, Qt.Key.Key_Return)
    settle()
    weight = workspace.table.named("weight")
    assert (weight.text(row), weight.state(row)) == ("60.5", State.OBSERVED)
    assert panel.title.text() == "60.5" and not panel.caution.isVisible()


def test_the_reasons_lead_to_the_grid_and_back(open_panel, workspace, clinic, go, click, qtbot, settle):
    panel = open_panel("competence", clinic(60)[0])
    row, subtable = go("height"), panel.reasons.subtable
    spot = subtable.spots()[subtable.across + 1]
    click(subtable, spot.area.center().toPoint())
    assert (workspace.selection.row_id, workspace.selection.column_id) == (spot.row_id, spot.column_id)
    click(panel.back)
    assert current(workspace) == (row, "height") and not panel.back.isVisible()
    second = panel.reasons.columns.bars[1].name
    panel.reasons.columns.setFocus()
    qtbot.keyClick(panel.reasons.columns, Qt.Key.Key_Down)
    qtbot.keyClick(panel.reasons.columns, Qt.Key.Key_Return)
    settle()
    assert current(workspace) == (row, second)
    click(panel.all_columns)
    click(panel.overview.map, panel.overview.map.spots()[0].area.center().toPoint())
    assert panel.place.text() == "height" and panel.overview.bars.bars[0].name in ("span", "leg", "weight")


def test_s_and_q_are_adjustable(open_panel, workspace, clinic, go, click, qtbot, settle):
    panel = open_panel("competence", clinic(60)[0])
    click(panel.all_columns)
    qtbot.keyClick(panel.method.method, Qt.Key.Key_W)
    settle()
    go("balance")
    chosen = int(panel.method.s.text().removeprefix("auto: "))
    qtbot.keyClick(panel.method.s, Qt.Key.Key_Up)
    panel.method.q.selectAll()
    qtbot.keyClicks(panel.method.q, "2")
    qtbot.keyClick(panel.method.q, Qt.Key.Key_Return)
    settle()
    assert FillSettings.of(workspace.table) == FillSettings("wanga", competent_rows=chosen + 1, competent_columns=2)
    assert tuple(map(len, workspace.selection.outline)) == (chosen + 2, 3)


def test_a_cell_without_a_suggestion_says_why(open_panel, workspace, make_table, go, click):
    cells = {
        "<b>id</b>": ["", *"bcdefgh"],
        "x": ["1", "6O", "<0.1", "", *"5678"],
        "few": ["1", "2", *[""] * 6],
        "tick": ["yes", ""] * 4,
    }
    table = make_table(cells, **{"<b>id</b>": Role.IDENTIFIER}, x=Scale.RATIO, few=Scale.RATIO)
    panel = open_panel("competence", insert_rows(mark_not_applicable(table, table.named("x").id, [3]), 8))
    for name, row, reason in [
        ("<b>id</b>", 0, "Only findings"),
        ("x", 1, "cannot be read"),
        ("x", 2, "limit"),
        ("x", 3, "not applicable"),
        ("x", 8, "row is empty"),
        ("few", 3, "fewer than 5"),
        ("tick", 1, "probably means no"),
    ]:
        go(name, row)
        assert reason in panel.detail.text() and not panel.decisions.accept.isVisible()
    click(panel.decisions.means_no)
    assert workspace.table.named("tick").text(1) == "no"


@pytest.mark.parametrize("method", METHODS)
def test_rows_and_columns_may_go_while_they_are_shown(open_panel, workspace, clinic, go, settle, qtbot, method):
    panel = open_panel("competence", FillSettings(method).stored_in(clinic(60)[0]))
    row, (row_ids, column_ids) = go("height"), workspace.selection.outline
    others = np.setdiff1d(workspace.table.rows_of(np.array(list(row_ids))), [row])
    gone = column_ids - {workspace.table.named("height").id}
    workspace.edit("Delete", lambda table: delete_columns(delete_rows(table, others[:3]), list(gone)[:1]))
    qtbot.wait(150)  # the former model answers until the refit
    panel.grab()
    settle()
    assert workspace.selection.outline[0] <= set(workspace.table.row_ids)


@pytest.mark.parametrize(
    ("name", "words"),
    [("competence", "Type into"), ("check", "nothing to check"), ("suspects", "No recorded")],
)
def test_an_empty_table_is_explained(open_panel, name, words):
    panel = open_panel(name, table_of({"Column 1": [""] * 3, "Column 2": [""] * 3}))
    assert words in " ".join(label.text() for label in panel.findChildren(QLabel) if label.isVisible())


def test_the_check_is_linked_to_the_grid(open_panel, workspace, clinic, go, click, qtbot):
    panel = open_panel("check", clinic(50)[0])
    findings = panel.findings
    assert [findings.text(line, 0) for line in range(8)] == [c.name for c in workspace.table.findings]
    assert [panel.in_column.text(line, 0) for line in range(2)] == ["ill", "well"]
    click(findings.viewport(), findings.visualRect(findings.model().index(1, 0)).center())
    assert panel.name.text() == workspace.current_cell()[1].name == "span"
    points = panel.plot.plotItem.items[1]
    points.sigClicked.emit(points, [points.points()[0]], None)
    assert workspace.selection.row_id == points.points()[0].data()
    go("sex")
    assert panel.name.text() == "sex" and findings.current_row == 6
    before = panel.honesty.text()
    qtbot.keyClick(panel.method, Qt.Key.Key_Down)
    assert before.startswith("Default engine") and panel.honesty.text().startswith("WANGA")


@pytest.mark.parametrize("method", METHODS)
def test_a_suspect_is_one_click_away_and_leaves_when_settled(open_panel, workspace, clinic, click, qtbot, method):
    table = FillSettings(method).stored_in(clinic(80)[1])
    table = set_cells(set_cells(table, table.named("height").id, [9], ["17"]), table.named("leg").id, [30], ["801"])
    panel = open_panel("suspects", table)
    qtbot.waitUntil(lambda: panel.list.count() == 2)
    line = next(line for line in range(2) if panel.list.item(line).text().startswith("height · P-9 is 17."))
    click(panel.list.viewport(), panel.list.visualItemRect(panel.list.item(line)).center())
    panel.grab()
    assert current(workspace) == (9, "height")
    click(panel.confirm)
    qtbot.waitUntil(lambda: panel.list.count() == 1)
    click(panel.mend)
    editor = workspace.window.focusWidget()
    qtbot.keyClicks(editor, "80.1")
    qtbot.keyClick(editor, Qt.Key.Key_Return)
    qtbot.waitUntil(panel.empty.isVisible)
    click(panel.restore)
    qtbot.waitUntil(lambda: panel.list.count() == 1)


def test_the_course_is_drawn_and_follows_another_visit(open_panel, workspace, go, settle):
    rng = np.random.default_rng(0)
    weights = (rng.normal(80, 12, (20, 1)) + rng.normal(0, 1, (20, 5)).cumsum(1)).round().astype(int).ravel()
    cells = {
        "Patient ID": [f"P{number // 5}" for number in range(100)],
        "Visit date": [f"2020-0{5 - number % 5}-{10 + number // 9}" for number in range(100)],
        "weight": ["84", "82", "", "79", "78", *map(str, weights[5:])],
        "pulse": list(map(str, rng.integers(60, 99, 100))),
    }
    panel = open_panel("competence", with_inferred_design(table_of(cells)))
    row, weight, course = go("weight"), workspace.table.named("weight").id, panel.reasons.course
    assert course.plot.isVisible()
    assert course.sentence.text() == "This patient had 79 (2020-02-10) before, and 82 (2020-04-10) after."
    record = workspace.suggester.suggestions.at(row, weight)
    drawn = [item.getData()[1].tolist() for item in course.plot.plotItem.items if hasattr(item, "getData")]
    assert [78, 79, 82, 84] in drawn and [record["low"], record["high"]] in drawn and [record["value"]] in drawn
    model = workspace.suggester.model
    workspace.edit("Type", lambda table: set_cells(table, weight, [0, 1, 3, 4], ["94", "92", "89", "88"]))
    assert workspace.suggester.suggestions.at(row, weight) is None and workspace.suggester.model is model
    settle()
    assert workspace.suggester.suggestions.at(row, weight)["value"] == pytest.approx(90.5, abs=1.5)
    workspace.edit("Predict", FillSettings(strategy="earlier").stored_in)
    settle()
    assert "No later visit was used" in panel.reasons.remark.text()
    go("Patient ID", 0)
    assert not course.isVisible()


@pytest.mark.parametrize(("text", "why"), [("455", "is 0 to 123"), ("999", "a code for"), ("ND", "not detected")])
def test_a_value_in_doubt_is_given_its_own_reason(open_panel, go, text, why):
    panel = open_panel("competence", table_from_rows([["age"], [text], *([str(age)] for age in range(30, 70))]))
    go("age", 0)
    assert panel.title.text() == text and why in panel.detail.text()
