"""Random use of the real window while its jobs run, on ordinary and degenerate tables.

    python -m tests.stress.window [STEPS] [--seed N] [--tables NAME…]

The steps are seeded; when a job ends between them is not. It exits with 1 after a fault, and with 0 only if
Qt and Python also shut down cleanly.
"""

import argparse
import faulthandler
import gc
import os
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from contextlib import ExitStack, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QObject, qInstallMessageHandler
from PySide6.QtWidgets import QApplication, QPushButton

from engine.errors import LacunaError
from engine.filling import fit
from engine.filling.settings import FillSettings
from engine.passwords import PasswordNeeded, give_password
from engine.project import load_project
from engine.table import Table
from gui.app import application
from gui.diagnose.consultation import Consultation
from gui.panels.panel import Panel
from gui.widgets.messages import OUTLIVES_TABLE
from gui.window import MainWindow
from tests.stress.user import PASSWORD, User, wait
from tests.support.random_edits import undoable_contents
from tests.support.tables import write_tables

STEPS_A_ROUND = 60
MOST_TABLES_KEPT = 10  # a hidden part of the panel in front keeps the table that it last drew
# The edits that may change what was observed, by the start of their labels.
WRITING = (
    "Type",
    "Paste",
    "Clear",
    "Cut",
    "Fill",
    "Replace",
    "Update",
    "Undo",
    "Redo",
    "Confirm the diagnosis",
    "Add patient",
)


def offered(suggestions):
    return {column_id: records.tobytes() for column_id, records in suggestions.columns.items() if len(records)}


def saved_table(path):
    try:
        return load_project(path).table
    except PasswordNeeded:
        give_password(path, PASSWORD)
        return load_project(path).table


def tables_alive():
    gc.collect()
    return {id(each.row_ids): each for each in gc.get_objects() if type(each) is Table and each.columns}


class Stress:
    def __init__(self, window, tables, folder, seed):
        self.window, self.workspace = window, window.workspace
        self.user = User(window, tables, folder, seed)
        self.faults = {}  # the report of each, by its last lines
        self.counts = Counter()
        self._tables_of_others = tables_alive()  # such as other tests' fixtures
        self._latest = self.workspace.table
        self._start = undoable_contents(self._latest)
        self.workspace.document.opened.connect(self._opened)
        self.workspace.document.changed.connect(self._changed)
        self.workspace.jobs.crashed.connect(self._raised)

    def watching(self):
        stack = self.user.surroundings()
        stack.enter_context(patch.object(sys, "excepthook", lambda kind, error, trace: self._raised(error)))
        stack.enter_context(warnings.catch_warnings(action="always"))
        warnings.showwarning = lambda text, kind, file, line, *_: self.fault(f"{file}:{line}: {text}")
        stack.enter_context(patch.object(self.workspace.jobs, "start", self._watched(self.workspace.jobs.start)))
        stack.callback(qInstallMessageHandler, qInstallMessageHandler(self._qt_said))
        return stack

    def fault(self, text):
        if (key := text[-200:]) not in self.faults:
            self.faults[key] = f"{text}\n  in {self.workspace.document.title}, after {self.user.steps[-6:]}\n"
            print(self.faults[key], flush=True)

    def expect(self, holds, fault):
        if not holds:
            self.fault(fault)

    def _raised(self, error):
        self.fault("".join(traceback.format_exception(error, limit=-5)))

    def _qt_said(self, kind, context, text):
        self.expect("This plugin does not support" in text, f"Qt: {text}")  # the offscreen platform's own remarks

    # Checked all the time

    def _watched(self, start):
        def start_watched(key, title, work, done, failed=None, stopped=None):
            table, owner = self.workspace.table, key[0] if isinstance(key, tuple) else None

            def checked(result):
                self.counts["jobs finished"] += 1
                now, fault = self.workspace.table, f"“{title}” gave another table's answer"
                if any(owner is view.jobs for view in self.window.findChildren(Panel)):
                    self.expect(table is now, fault)
                elif any(owner is view.jobs for view in self.window.findChildren(Consultation)):
                    # A work-up is stored in the table, but does not change the past cases.
                    self.expect((table.columns, table.design) == (now.columns, now.design), fault)
                done(result)

            start(key, title, work, checked, failed, stopped)

        return start_watched

    def _opened(self):
        self.counts["tables opened"] += self.workspace.document.is_open
        self._latest, self._start = self.workspace.table, undoable_contents(self.workspace.table)
        dialog = QApplication.activeModalWidget()
        self.expect(not dialog or dialog.property(OUTLIVES_TABLE), f"{type(dialog).__name__} outlived its table")

    def _changed(self, change):
        self.counts["edits"] += 1
        before, after = change.before, change.after
        self.expect(before is self._latest and after is self.workspace.table, "changes were told out of order")
        self._latest = after
        rows = after.rows_of(before.row_ids)
        for old in before.columns:
            if (new := after.find(old.id)) and not (change.label.startswith(WRITING) or new.spec.formula):
                kept = np.flatnonzero(old.known & (rows >= 0))
                same = old.texts.strings[old.codes[kept]] == new.texts.strings[new.codes[rows[kept]]]
                self.expect(
                    same.all() and not new.filled[rows[kept]].any(), f"“{change.label}” changed what was observed"
                )

    def _check_step(self):
        workspace, table = self.workspace, self.workspace.table
        suggestions, model = workspace.suggester.suggestions, workspace.window.grid.model
        self.expect(suggestions.table is table and model.table is table, "the grid shows another table")
        for column_id, records in suggestions.columns.items():
            self.expect(table.column(column_id).gaps[records["row"]].all(), "a suggestion stands outside a gap")
            self.expect(np.isfinite(records["value"]).all(), "a suggestion is not a number")
        if (row := workspace.current_cell()[0]) is not None:
            self.expect(row == model.row_at(workspace.window.grid.view.current[0]), "the panels follow another patient")
        for consultation in self.window.findChildren(Consultation):
            if consultation.is_current:
                self.expect(
                    consultation.result.cases.table.columns == table.columns, "a differential is of another table"
                )

    # Checked when the window has come to rest

    def put_dialogs_away(self):
        self.workspace.window.grid.typing.commit()
        while top := QApplication.activePopupWidget() or QApplication.activeModalWidget():
            top.close()
        for dialog in self.user.dialogs():
            dialog.close()

    def _settle(self):
        deadline, calm = time.monotonic() + 120, 0
        while calm < 3:
            self.put_dialogs_away()
            wait(20)
            calm = 0 if self.workspace.jobs.running or self.workspace.suggester.busy else calm + 1
            assert time.monotonic() < deadline, f"no end to {list(self.workspace.jobs.running)}"

    def _check_rest(self):
        document, table, suggester = self.workspace.document, self.workspace.table, self.workspace.suggester
        if document.is_open and suggester.problem != "Cancelled.":
            try:
                fresh = offered(fit(table, FillSettings.of(table)).suggest(table))
            except LacunaError:
                fresh = {}
            self.counts["fresh fits compared"] += 1
            self.expect(offered(suggester.suggestions) == fresh, "the suggestions are not those of a fresh fit")
        row, column = self.workspace.current_cell()
        if (
            row is not None
            and column
            and column.gaps[row]
            and (panel := self.workspace.window.panels.panel("competence")).isVisible()
        ):
            titles = f"{column.name} · {table.patient(row)}", "The whole table"
            self.counts["explanations compared"] += 1
            self.expect(panel.place.text() in titles, "the panel explains another cell")
        if document.project and not document.modified:
            self.counts["projects compared"] += 1
            self.expect(
                undoable_contents(saved_table(document.project)) == undoable_contents(table),
                "the saved project differs",
            )
        while document.history.undo_label:
            document.history.undo()
        self.expect(undoable_contents(document.table) == self._start, "undo did not return to the start")

    def round(self, path, steps=STEPS_A_ROUND):
        """Open a table and use it."""
        with self.user.slow_computer() if self.user.random.random() < 0.5 else nullcontext():
            self.window.open_file(path)
            while "open" in self.workspace.jobs.running and not QApplication.activeModalWidget():
                wait(5)
            for _ in range(steps):
                self.user.step()
                self._check_step()
        self.counts["steps"] += steps
        return self.finish_round()

    def finish_round(self):
        """Compare, undo all and close. Gives the numbers of things that are still alive."""
        self._settle()
        for name in ("save", "competence", "next_gap"):
            self.user.act(name)
        self._settle()
        self._check_rest()
        self.workspace.document.close()
        self._settle()
        return self._alive()

    def _alive(self):
        tables = tables_alive().keys() - self._tables_of_others.keys()
        self.expect(len(tables) <= MOST_TABLES_KEPT, "closed tables pile up")
        return {
            "tables": len(tables),
            "widgets": len(QApplication.allWidgets()),
            "objects": len(self.window.findChildren(QObject)),
        }

    def quit(self, path):
        """With a table open and its jobs running."""
        self.window.open_file(path)
        while not self.workspace.document.is_open:
            wait(5)
        for name in ("check", "select_all", "reject", "report", "quit"):
            self.user.act(name)
        for button in self.window.findChildren(QPushButton):
            if button.text() == "Do&n't save":
                button.click()
        self.expect(self.window.isHidden(), "the window did not close")


def megabytes():
    status = Path("/proc/self/statm")
    return int(status.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20 if status.exists() else "?"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", type=int, nargs="?", default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", nargs="+")
    args = parser.parse_args()
    faulthandler.enable()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        os.environ.update(dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"), str(folder / "home")))
        paths = write_tables(folder, args.seed)
        tables = [
            paths[name] for name in args.tables or [*paths, *["ordinary", "study", "study with visits", "html"] * 4]
        ]
        application()
        window = MainWindow()
        window.load_features()
        window.show()
        stress = Stress(window, tables, folder, args.seed)
        stack.enter_context(stress.watching())
        stress.user.random.shuffle(tables)
        for number in range(args.steps // STEPS_A_ROUND):
            path = tables[number % len(tables)]
            alive = ", ".join(f"{count} {kind}" for kind, count in stress.round(path).items())
            print(f"{path.stem:>17}: closed, there remain {alive}, {megabytes()} MB", flush=True)
        stress.quit(paths["longer"])
    print(", ".join(f"{count:,} {kind}" for kind, count in stress.counts.items()))
    print("Used:", *sorted(name for name in stress.user.reached if name.endswith(("Dialog", "Page", "Panel"))))
    print(f"{len(stress.user.used)} of {len(stress.workspace.actions)} actions used, {len(stress.faults)} faults")
    return int(bool(stress.faults))


if __name__ == "__main__":
    sys.exit(main())
