import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.clinical.findings.reference_ranges import set_ranges
from engine.table import State
from engine.table.build import assemble, table_of
from engine.table.edits import state_design
from engine.table.spec import ReferenceRange

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def page(user, show, window, settle, qtbot):
    rng = np.random.default_rng(0)
    weights = [f"{value:.1f}" for value in rng.normal(75, 9, 12).repeat(3) + rng.normal(0, 1, 36)]
    weights[1] = ""
    cells = {
        "patient": [f"P-{row // 3}" for row in range(36)],
        "visit date": [f"2024-0{(3, 2, 1)[row % 3]}-{10 + row // 3}" for row in range(36)],
        "weight": weights,
        "pain": rng.choice(["none", "severe"], 36).tolist(),
    }
    show(state_design(table_of(cells), patient=0, time=1))
    user.click(1, 2)
    user.press("Ctrl+6")
    page = window.panels.panel("patient")
    qtbot.waitUntil(lambda: page.visit.count() == 3, timeout=20_000)
    settle()
    return page


def click_field(page, position):
    box = page.form.painter.value_rect(page.form.visualRect(page.form.fields.index(position)))
    QTest.mouseClick(page.form.viewport(), LEFT, pos=box.center())


def test_a_suggestion_is_named_as_one_and_opening_it_records_nothing(page, user):
    assert (page.title.text(), page.summary.text()) == ("P-0", "3 recorded values and 1 gap.")
    assert "suggestion, not data" in page.form.fields.note(2)
    click_field(page, 2)
    user.press("Return")
    assert user.workspace.table.named("weight").state(1) == State.GAP
    user.press("Up")
    QTest.mouseClick(page.accept, LEFT)
    assert user.workspace.table.named("weight").state(1) == State.FILLED
    assert page.form.fields.note(2) == "estimate, not measured"


def test_the_form_is_typed_into_with_the_whole_window(page, user):
    before = user.workspace.table
    user.press("Shift+F9")
    click_field(page, 2)
    user.type("81\ts\n")
    assert (user.stored("weight")[1], user.stored("pain")[1]) == ("81", "severe")
    user.press("Up", "Del")
    assert user.stored("weight")[1] == ""
    while user.workspace.document.history.undo_label:
        user.press("Ctrl+Z")
    assert user.workspace.table is before


def test_the_course_and_the_visits_run_by_date(page, user):
    course = page.form.fields.course(2)
    assert (course.rows.tolist(), course.place, page.plot.isVisible()) == ([2, 1, 0], 1, True)
    QTest.keyClick(page.visit, Qt.Key.Key_Up)
    assert user.view.current == (2, 2)


def test_what_is_being_typed_stays_with_its_patient_when_the_page_turns(page, user, settle):
    assert not page.previous.isEnabled()
    click_field(page, 2)
    user.type("70")
    QTest.mouseClick(page.next, LEFT)
    assert (page.title.text(), user.stored("weight")[1], user.view.current) == ("P-1", "70", (3, 2))
    user.grid.model.sort_by(user.workspace.table.named("patient"), descending=True)
    QTest.mouseClick(page.next, LEFT)
    assert page.title.text() == "P-0"


def test_a_high_result_is_named_in_words(page, user):
    user.click(0, 2)
    user.workspace.edit("Range", lambda table: set_ranges(table, 2, [ReferenceRange(10, 20)]))
    assert page.form.fields.note(2) == "high"
    assert page.summary.text().startswith("High: weight.")


def test_the_page_outlives_its_rows_and_columns(page, user, show, settle):
    user.choose("delete_columns")
    user.press("Ctrl+A")
    user.choose("delete_rows")
    settle()
    assert not page.form.isVisible()
    show(assemble([]))
    page = user.workspace.window.panels.panel("patient")
    user.workspace.window.panels.show_panel("patient")
    user.view.take_focus()
    user.type("A1\n")
    settle()
    assert page.form.isVisible()
