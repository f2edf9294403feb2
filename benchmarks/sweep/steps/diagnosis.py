"""The Diagnose place, and the aid."""

from functools import partial


def _wizard(driver, step=""):
    """Once it has learnt and checked. That is timed only where the step has a name."""
    place = driver.window.places.others["diagnose"]

    def is_current():
        return place not in driver.workspace.jobs.running and place.view().consultation.is_current

    if step:
        driver.meter.step(step, driver.trigger("diagnose"), is_current)
    else:
        driver.trigger("diagnose")()
        driver.meter.wait(lambda: is_current() and driver.meter.is_idle())
    return place.view()


def _answer(driver, step, wizard, findings):
    consultation, columns = wizard.consultation, iter(findings)

    def answer():
        column = next(columns)
        consultation.answer(column.id, column.text(column.known.argmax()))

    driver.meter.step(step, answer, lambda: consultation.is_current, times=12, target=0.1)


def work_up(driver):
    table, wizard, step = driver.workspace.table, _wizard(driver, "Diagnose: ready"), driver.meter.step
    step("Diagnose: held-out check", tuple)
    _answer(driver, "Diagnose: an answer", wizard, table.findings)
    driver.save("Diagnose: save as PDF", "differential.pdf", wizard.pdf.click)
    step("Diagnose: what is typical", partial(wizard.open_page, "What is t&ypical"))
    step("Diagnose: set-up", partial(wizard.tabs.setCurrentWidget, wizard.setup))
    driver.return_to(table)


def validate(driver):
    wizard, step = _wizard(driver), driver.meter.step
    step("Validation: curves", partial(wizard.open_page, "How often it is &right"))
    slider = wizard.pages["How often it is &right"].view.threshold
    step("Validation: move the threshold", lambda: slider.setValue(slider.value() - 5), times=3, target=0.1)
    driver.answer_with("other.csv")
    step("Validation: another table", lambda: wizard.open_page("Another table").choose.click())
    driver.save("Validation: save as PDF", "validation.pdf", wizard.pages["Another table"].pdf.click)


def score(driver):
    driver.meter.step("Points score", partial(_wizard(driver).open_page, "Points score"))


def fewest(driver):
    driver.meter.step("Fewest findings", partial(_wizard(driver).open_page, "Fewest findings"))


def aid(driver):
    """It leaves the aid open."""
    findings = driver.workspace.table.findings
    driver.meter.step("Aid: what leaves", partial(driver.open_dialog, "aid"))
    driver.save("Aid: make and save", "colleague.lacuna-aid", driver.dialog().save_button.click)
    driver.dialog().reject()
    driver.open("Aid: open", "colleague.lacuna-aid")
    _answer(driver, "Aid: an answer", _wizard(driver, "Aid: ready, from then"), findings)
