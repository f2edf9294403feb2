"""What is written and read: exports, the report, projects, the copy for sharing, a newer export."""

from functools import partial

_PASSWORD = "a synthetic password"


def export(driver):
    table = driver.workspace.table
    driver.open_dialog("accept_all").accept_button.click()
    driver.meter.wait()

    def write(suffix):
        dialog = driver.open_dialog("export")
        dialog.formats[suffix].click()
        dialog.save_button.click()

    for suffix in (".csv", ".xlsx", ".sav"):
        driver.save(f"Export with fills, {suffix[1:]}", f"filled{suffix}", partial(write, suffix))
    driver.return_to(table)


def report(driver):
    driver.meter.step("Report", partial(driver.open_dialog, "report"), lambda: driver.dialog().pages)
    driver.save("Save the report", "report.pdf", driver.dialog().save_button.click)
    driver.dialog().reject()


def project(driver):
    driver.save("Save the project", "cases.lacuna", driver.trigger("save_as"))
    driver.meter.step("Close the table and its views", driver.trigger("close"))
    driver.open("Reopen the project", "cases.lacuna")


def password(driver):
    def protect():
        dialog = driver.open_dialog("password")
        for field in (dialog.new, dialog.again):
            field.setText(_PASSWORD)
        dialog.confirm.click()

    def unlock():
        driver.meter.wait(driver.dialog)
        driver.dialog().password.setText(_PASSWORD)
        driver.dialog().confirm.click()

    driver.save("Set a password and save", "cases.lacuna", protect)
    driver.trigger("close")()
    driver.open("Reopen with the password", "cases.lacuna", unlock)


def workbook(driver):
    driver.open("Open xlsx", "cases.xlsx")


def share(driver):
    driver.meter.step("Copy for sharing: what leaves", partial(driver.open_dialog, "share"))
    driver.save("Copy for sharing: save", "shared.lacuna", driver.dialog().save_button.click)


def update(driver):
    table = driver.workspace.table
    driver.answer_with("newer.csv")
    driver.meter.step("Update: preview", partial(driver.open_dialog, "update"))
    driver.edit("Update: apply", driver.enabled(driver.dialog().apply).click)
    driver.return_to(table)
