"""About this table."""


def answer(driver):
    """The question is that of the two units of glucose."""
    table = driver.workspace.table
    driver.meter.step("About this table", driver.trigger("place_about"))
    cards = driver.window.places.others["about"].view().cards
    (card,) = (card for (key, _), card in cards.items() if "units" in key)
    driver.edit("About: answer a question", card.confirm.click)
    driver.window.places.go("table")
    driver.return_to(table)
