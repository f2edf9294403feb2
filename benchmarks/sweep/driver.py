"""Works the real window, in a fresh process, so that every first use is met as a user meets it."""

import os
import traceback
from functools import partial
from pkgutil import resolve_name

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QLabel

from benchmarks.sweep.features import CASES, FEATURES, VISITS
from benchmarks.sweep.meter import Meter
from engine.clinical.design.edits import state_outcomes
from engine.table import Role
from gui.app import application
from gui.window import MainWindow

# By table: its feature, and the names of the steps of opening it.
_OPENING = {
    CASES: ("open", "Open CSV", "Suggestions, from then"),
    VISITS: ("visits", "Visits: open CSV", "Visits: suggestions, from then"),
}


class Driver:
    def __init__(self, folder, by_cpu, report):
        self.folder, self.window = folder, MainWindow()
        self.window.resize(1366, 768)
        self.window.show()
        self.window.load_features()
        self.workspace = self.window.workspace
        self.meter = Meter(self.workspace, by_cpu, report)

    def trigger(self, action):
        return self.workspace.actions[action].trigger

    def dialog(self):
        """The one in front, if any."""
        dialogs = self.window.findChildren(QDialog, options=Qt.FindChildOption.FindDirectChildrenOnly)
        return next((dialog for dialog in dialogs[::-1] if dialog.isVisible()), None)

    def open_dialog(self, action):
        self.trigger(action)()
        self.meter.wait(self.dialog)
        return self.dialog()

    def enabled(self, button):
        """A dialog that refuses is a failure, with its words."""
        assert button.isEnabled(), " ".join(label.text() for label in button.window().findChildren(QLabel))[:400]
        return button

    def answer_with(self, name):
        """In place of the system's file dialog."""
        self.workspace.ask_file_to_save = self.workspace.ask_file_to_open = lambda *_: self.folder / name

    def save(self, step, name, act):
        self.answer_with(name)
        self.meter.step(step, act)
        (self.folder / name).stat()  # or a refusal would be timed

    def open(self, step, name, act=tuple):
        """`act` answers what the window asks on the way."""
        document, former = self.workspace.document, self.workspace.table
        document.mark_saved(former, document.project or self.folder / "none")  # or the window would ask
        self.meter.step(
            step, lambda: (self.window.open_file(self.folder / name), act()), lambda: document.table is not former
        )

    def edit(self, step, act):
        """Until the table shows it. The stalls are watched until the questions have caught up."""
        former = self.workspace.table
        self.meter.step(step, act, lambda: self.workspace.table is not former, then=self.skip_refit)

    def select(self, name):
        table = self.workspace.table
        self.window.grid.view.go(0, table.position(table.named(name).id))

    def return_to(self, table):
        while self.workspace.table is not table and self.workspace.document.history.undo_label:
            self.workspace.document.history.undo()

    def skip_refit(self):
        """It has been timed once."""
        if self.workspace.suggester.busy:
            self.workspace.suggester.refit()
            self.workspace.jobs.cancel("fit")
        self.meter.wait()

    def start_feature(self):
        self.window.activateWindow()
        self.window.places.go("table")
        ids = [column.id for column in self.workspace.table.with_role(Role.OUTCOME)]
        self.workspace.edit("Confirm the outcomes", partial(state_outcomes, column_ids=ids))
        self.skip_refit()


def drive(folder, features, by_cpu, pipe):
    """The features share one table. It sends (feature, figure), None after each feature, and a fault's sentence."""
    if not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.update(
        {f"XDG_{kind}_HOME": str(folder / f"{kind}{os.getpid()}") for kind in ("DATA", "CONFIG", "STATE")}
    )
    table = FEATURES[features[0]].table
    feature, opening, suggesting = _OPENING[table]
    application()
    driver = Driver(folder, by_cpu, lambda figure: pipe.send((feature, figure)))
    try:
        driver.open(opening, table)
        driver.meter.step(suggesting, tuple)
        for feature in features:
            driver.start_feature()
            if steps := FEATURES[feature].steps:
                resolve_name(f"{__package__}.steps.{steps}")(driver)
            pipe.send(None)
    except Exception as error:
        traceback.print_exc()
        pipe.send(repr(error))
    finally:
        driver.window.close_for_good()
