"""The spreadsheet, by real keys, with suggestions on."""

from itertools import count

from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

ANSWER = 0.05  # seconds from a key to the repainted grid
_NUMBER, _OTHER_NUMBER = 2, 3  # columns of the sweep's table


def press(*keys):
    for key in keys:
        combination = QKeySequence(key)[0]
        QTest.keyClick(QApplication.focusWidget(), combination.key(), combination.keyboardModifiers())


def keys(*names):
    return lambda: press(*names)


def grid(driver):
    workspace, meter, rows = driver.workspace, driver.meter, count(len(driver.workspace.table) // 2)
    view, actions, table = workspace.window.grid.view, workspace.actions, workspace.table

    def is_done():
        names = {key[1] if isinstance(key, tuple) else key for key in workspace.jobs.running}
        return not names & {"edit", "sort", "filter", "find", "copy", "paste"}

    def step(name, act, prepare=tuple, times=1, target=None):
        meter.step(name, act, is_done, times=times, prepare=lambda: (prepare(), meter.wait(is_done)), target=target)

    def at(position, *names):
        return lambda: (press("Esc"), view.go(next(rows), position), press(*names))

    workspace.window.grid.setFocus()
    step("Scroll a page", keys("PgDown"), times=5, target=ANSWER)
    step("Scroll to the end", keys("Ctrl+End"), keys("Ctrl+Home"), 3, ANSWER)
    step("Select all", keys("Ctrl+A"), at(_NUMBER), 3, ANSWER)
    step("Type a key", keys("9"), at(_NUMBER), 3, ANSWER)
    step("Enter a number", keys("Return"), at(_NUMBER, "9", "8"), 5, ANSWER)
    step("Enter an identifier", keys("Return"), at(0, "X"), 3, ANSWER)
    step("Undo an entry", keys("Ctrl+Z"), times=5, target=ANSWER)
    step("Enter in a new row", keys("Return"), lambda: (view.go(len(workspace.table), _NUMBER), press("7")), 3, ANSWER)
    step("Insert a row", actions["insert_rows"].trigger, at(_NUMBER))
    step("Sort", actions["sort_up"].trigger, at(_NUMBER))
    step("Filter", actions["filter_gap"].trigger)
    step("Show all rows", actions["show_all"].trigger)
    step("Find", workspace.window.grid.find_bar.go, lambda: workspace.window.grid.find_bar.text.setText("P000029"))
    workspace.window.grid.find_bar.dismiss()
    step("Copy a column", keys("Ctrl+C"), at(_NUMBER, "Ctrl+Space"))
    step("Paste a column", keys("Ctrl+V"), at(_OTHER_NUMBER, "Ctrl+Space"))
    step("Clear all cells", keys("Del"), keys("Ctrl+A"))
    step("Undo that", keys("Ctrl+Z"))
    driver.return_to(table)


def live_row(driver):
    workspace = driver.workspace
    table, view = workspace.table, workspace.window.grid.view
    gaps = table.columns[_OTHER_NUMBER].gaps.nonzero()[0].tolist()

    def is_shown():
        return not workspace.jobs.running.keys() & {"edit", "rows"}

    def type_beside_a_gap():
        view.go(gaps.pop(), _NUMBER)
        press("9", "8")

    workspace.window.grid.setFocus()
    driver.meter.step(
        "Suggest for an edited row", keys("Return"), is_shown, times=5, prepare=type_beside_a_gap, target=0.1
    )
    driver.return_to(table)


def typing_in_visits(driver):
    """An entry there also concerns the patient's other visits, and a date or identifier the design."""
    workspace, view = driver.workspace, driver.window.grid.view
    table, rows = workspace.table, count(len(workspace.table) // 2, 9)

    def step(name, column, text, row=rows.__next__):
        def type_in():
            view.go(row(), table.position(table.named(column).id))
            press(*text)

        driver.meter.step(name, keys("Return"), is_done, times=3, prepare=type_in, target=ANSWER)

    def is_done():
        return "edit" not in workspace.jobs.running

    driver.window.grid.setFocus()
    step("Visits: enter a number", "Pressure 1", "128")
    step("Visits: enter a date", "Visit date", "2024-05-17")
    step("Visits: enter in a new row", "Patient", "P0000001", lambda: len(workspace.table))
    driver.return_to(table)
