"""Going between the places of the window, and giving a panel the whole of it."""

from functools import partial

import numpy as np
import pytest
from PySide6.QtCore import Qt

from engine.clinical.design.edits import state_outcomes
from engine.table import edits
from engine.table.build import table_of
from tests.support.tables import ordinary


@pytest.fixture
def table(show):
    show(table := table_of(ordinary(np.random.default_rng(0), 40)))
    return table


@pytest.fixture
def go(qtbot, window, settle, table):
    def click(place):
        button = window.menus.toolbar.widgetForAction(window.workspace.actions[f"place_{place}"])
        qtbot.mouseClick(button, Qt.MouseButton.LeftButton)
        settle()
        assert button.isChecked()
        return window.places.others[place].view() if place in window.places.others else None

    return click


def test_answers_outlast_a_visit_to_the_table_whose_edits_are_learnt_on_return(go, window, workspace, table, qtbot):
    consultation, age = go("diagnose").consultation, table.named("age").id
    consultation.answer(age, "50")
    assert not window.grid.isVisible()
    go("table")
    workspace.edit("Delete", partial(edits.delete_rows, rows=[0]))
    qtbot.wait(300)
    assert window.grid.view.hasFocus() and consultation.cases.table is table and not consultation.jobs.get("learn")
    go("diagnose")
    assert consultation.answers == {age: "50"} and consultation.is_current
    assert consultation.cases.table is workspace.table


def test_no_key_changes_cells_from_another_place(go, window, workspace, table, qtbot):
    window.grid.view.go(1, 1)
    wizard = go("diagnose")
    qtbot.keyClick(wizard.new, Qt.Key.Key_Up, Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.ShiftModifier)
    assert workspace.table is table
    assert not any(workspace.actions[name].isEnabled() for name in ("accept", "reject", "clear", "not_applicable"))


def test_another_table_opens_at_the_table_and_without_the_former_patient(go, window, show, table):
    go("diagnose").consultation.answer(table.named("age").id, "50")
    show(table.take(np.arange(30)))
    assert window.grid.isVisible()
    assert go("diagnose").consultation.answers == {}


def test_a_panel_takes_the_whole_window_until_the_grid_is_needed(window, workspace, table, qtbot):
    qtbot.mouseClick(window.panels.cornerWidget(), Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: window.panels.width() == window.width())
    workspace.actions["find"].trigger()
    assert window.grid.isVisible() and not window.panels.cornerWidget().isChecked()


def test_a_study_leads_from_the_cohort_through_table_one_with_ages_to_the_paper(window, workspace, show, settle, qtbot):
    def press(control):
        qtbot.mouseClick(control, Qt.MouseButton.LeftButton)
        settle()

    cells = {"DOB": ["1950-03-01", "1960-09-01"] * 3, "Date seen": ["2020-06-01"] * 6, "Hb": list("123456")}
    show(state_outcomes(table_of(cells), []))
    window.places.go("study")
    study = window.places.others["study"].view()
    press(study.page("cohort").onward)
    page = study.page("table_one")
    qtbot.waitUntil(page.add_age.isVisible)
    press(page.add_age)
    assert workspace.table.named("Age").values.tolist() == [70, 59] * 3
    qtbot.waitUntil(page.add_age.isHidden)
    press(page.onward)
    assert study.tabText(study.currentIndex()) == "For the paper"
