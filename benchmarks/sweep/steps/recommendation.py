"""The ranking of items from a history."""

from functools import partial


def rank(driver):
    meter = driver.meter
    meter.step("Recommend: open", partial(driver.open_dialog, "recommend"))
    wizard = driver.dialog()
    wizard.tabs.setCurrentIndex(1)

    def read():
        for card, name in ((wizard.tables.items, "items.csv"), (wizard.tables.history, "history.csv")):
            driver.answer_with(name)
            card.choose.click()
            meter.wait()
        wizard.tables.go.click()

    meter.step("Recommend: read and learn", read)
    results = wizard.results
    people = results.person.name
    meter.step("Recommend: another person", lambda: people.setCurrentIndex(people.currentIndex() + 1), times=3)
    meter.step("Recommend: consensus", partial(results.tabs.setCurrentIndex, 1))
    meter.step("Recommend: held-out check", partial(results.tabs.setCurrentIndex, 2))
    wizard.reject()
