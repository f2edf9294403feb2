"""The panels beside the grid."""

from contextlib import contextmanager
from functools import partial

from benchmarks.sweep.steps.grid import ANSWER, keys
from gui.panels.side import PANELS


@contextmanager
def _shown(driver, name):
    panels = driver.window.panels
    driver.meter.step(f"{PANELS[name][0]} panel", driver.trigger(name))
    yield panels.panel(name)
    panels.show_panel("competence")
    driver.meter.wait()


def _show(driver, name):
    with _shown(driver, name):
        pass


gaps, accuracy, slips = (partial(_show, name=name) for name in ("gaps", "check", "suspects"))


def key_findings(driver):
    with _shown(driver, "compactness") as panel:
        for view in panel.views[1:]:
            driver.meter.step(f"Key findings: {view.title}", partial(panel.show_view, view))


def patient(driver):
    with _shown(driver, "patient"):
        driver.window.grid.setFocus()
        driver.meter.step("Patient panel: another patient", keys("PgDown"), times=5, target=2 * ANSWER)
