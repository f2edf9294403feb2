"""The pages of Study."""

from functools import partial

from benchmarks.sweep.features import FACTORS


def _show(driver, step, key):
    places = driver.window.places
    driver.meter.step(step, partial(places.enter, f"study/{key}"))
    return places.others["study"].view().page(key)


def _choose(box, text):
    box.setCurrentIndex(place := box.findText(text))
    assert place >= 0, f"“{text}” is not offered."
    box.activated.emit(place)


def describe(driver):
    table = driver.workspace.table
    _show(driver, "Cohort", "cohort")
    page = _show(driver, "Table 1", "table_one")
    driver.meter.step("Table 1: add p-values", page.p_values.click)
    driver.window.places.go("table")
    driver.return_to(table)


def treatments(driver):
    page = _show(driver, "Treatments", "treatments")
    driver.save("Treatments: save for Word", "treatments.docx", page.save.click)
    driver.meter.step("Treatments: one patient", partial(page.tabs.setCurrentWidget, page.patient))
    age, years = driver.workspace.table.named("Age").id, iter(range(60, 70))
    answer = page.patient.form.answered.emit
    driver.meter.step("Treatments: an answer", lambda: answer(age, str(next(years))), times=3, target=0.1)


def model_and_paper(driver):
    """The paper holds the model."""
    table, page = driver.workspace.table, _show(driver, "Model: open", "model")

    def state():
        _choose(page.form.outcome, page.form.outcome.itemText(0))  # the follow-up comes first
        for name in FACTORS:
            _choose(page.form.add, name)
            driver.meter.wait(lambda: True)

    driver.meter.step("Cox model with survival curves", state)
    assert page.answer.result.curves
    driver.meter.step("Survival curves by another column", partial(_choose, page.answer.by, "Sex"))
    driver.meter.step("Tipping point", page.answer.ask.click)
    paper = _show(driver, "For the paper", "paper")
    driver.save("For the paper: save for Word", "paper.docx", paper.word_button.click)
    driver.window.places.go("table")
    driver.return_to(table)
