"""Suggestions by each method, accepting them, and multiple imputation."""

import threading

from benchmarks.sweep.steps.grid import keys


def explain(driver, name="Explain a gap"):
    driver.window.grid.setFocus()
    driver.meter.step(name, keys("Ctrl+G"), times=5)


def accept(driver):
    table = driver.workspace.table
    driver.meter.step("Accept all", lambda: driver.open_dialog("accept_all").accept_button.click())
    driver.meter.step("Undo accept all", driver.trigger("undo"))
    driver.return_to(table)


def visits(driver):
    table = driver.workspace.table
    explain(driver, "Visits: explain a gap")
    driver.meter.step("Visits: from earlier ones only", driver.trigger("auto_earlier"))
    driver.return_to(table)


def wanga(driver):
    table = driver.workspace.table
    driver.meter.step("WANGA, parallel", driver.trigger("wanga_parallel"))
    explain(driver, "WANGA: explain a gap")
    driver.return_to(table)


def consecutive(driver):
    table = driver.workspace.table
    driver.meter.step("WANGA, consecutive", driver.trigger("wanga_consecutive"))
    driver.return_to(table)


def cancel(driver):
    """A real one, as a check on the worst case that the meter works out for every job."""
    jobs, threads = driver.workspace.jobs, set(threading.enumerate())

    def start():
        driver.trigger("suggest")()
        driver.meter.wait(lambda: "fit" not in jobs.running or jobs.running["fit"].share > 0.1)

    def has_ended():
        return set(threading.enumerate()) <= threads

    driver.meter.step("Cancel the suggestions", lambda: jobs.cancel("fit"), has_ended, prepare=start, target=0.5)


def imputation(driver):
    table = driver.workspace.table
    driver.workspace.draws.choice = 5
    driver.meter.step("Multiple imputation, 5 draws", lambda: driver.open_dialog("imputation"))
    driver.save("Export the draws", "draws.csv", driver.dialog().for_r.click)
    driver.dialog().reject()
    driver.meter.step("Checks of the draws", lambda: driver.window.places.enter("study/imputation"))
    driver.window.places.go("table")
    driver.return_to(table)
