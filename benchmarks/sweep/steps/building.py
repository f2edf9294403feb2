"""What builds the table: each dialog until its preview shows, and then until the table does."""

from PySide6.QtTest import QTest


def _build(driver, name, action, column="Patient", fill_in=id):
    def is_shown():
        return driver.meter.is_idle() and driver.enabled(driver.dialog().ok)

    driver.select(column)
    driver.meter.step(f"{name}: preview", lambda: fill_in(driver.open_dialog(action)), is_shown)
    driver.edit(f"{name}: apply", driver.dialog().ok.click)


def units(driver):
    table = driver.workspace.table
    _build(driver, "Convert a unit", "convert_unit", "Creatinine (mg/dL)")
    driver.return_to(table)


def calculators(driver):
    def type_formula(dialog):
        dialog.formula.setText("`Weight (kg)` - previous(`Weight (kg)`")
        driver.meter.wait()
        QTest.keyClicks(dialog.formula, ")")

    table = driver.workspace.table
    _build(driver, "Calculator, eGFR", "calculate_egfr")
    _build(driver, "Formula over visits", "computed_column", fill_in=type_formula)
    driver.return_to(table)


def join(driver):
    table = driver.workspace.table
    driver.answer_with("laboratory.csv")
    _build(driver, "Join", "join")
    driver.return_to(table)


def append_and_merge(driver):
    """The later rows repeat some of the last ones."""
    table = driver.workspace.table
    driver.answer_with("later.csv")
    _build(driver, "Append", "append")
    _build(driver, "Merge duplicates", "duplicates")
    driver.return_to(table)


def reshape(driver):
    table = driver.workspace.table
    _build(driver, "A row for each patient", "to_patients")
    _build(driver, "A row for each visit", "to_visits")
    driver.return_to(table)


def recode(driver):
    def name_codes(dialog):
        dialog.key.textEdited.emit("1 = I, 2 = II, 3 = III")

    table = driver.workspace.table
    _build(driver, "Label codes", "label_codes", "Stage", name_codes)
    _build(driver, "Bands", "band", "Weight (kg)")
    _build(driver, "Split", "split", "Symptoms")
    driver.return_to(table)


def pivot(driver):
    """It leaves the list of results open."""
    driver.open("Open a list of results", "results.csv")
    driver.window.places.go("table")
    driver.skip_refit()
    _build(driver, "A column for each test", "pivot")
