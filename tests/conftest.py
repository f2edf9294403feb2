import os
from pathlib import Path

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from hypothesis import settings

from cli.main import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.register_profile("thorough", deadline=None, max_examples=3000, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """Recent files and recovery journals of a test stay out of the real user's folders."""
    home = tmp_path_factory.mktemp("home")
    for variable in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(variable, str(home / variable))


@pytest.fixture(scope="session")
def shared_data():
    """Public tables and files that may lie beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data is not beside this checkout")
    return folder


@pytest.fixture
def lacuna(capsys):
    """Runs the command line, and gives its exit status, output and error output."""

    def command(*arguments):
        return run(list(map(str, arguments))), *capsys.readouterr()

    return command


@pytest.fixture
def outcomes_confirmed(monkeypatch):
    """As if the user had confirmed them. The tests of that confirmation override this."""
    monkeypatch.setattr("engine.clinical.design.edits.are_outcomes_confirmed", lambda table: True)


@pytest.fixture
def window(qtbot, outcomes_confirmed):
    """The real window on its start page. A test fails if a job crashes in it."""
    from gui.app import application
    from gui.window import MainWindow

    application()
    window = MainWindow()
    window.load_features()
    crashes = window.crashes = []
    window.workspace.jobs.crashed.connect(crashes.append)
    window.resize(1366, 768)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    yield window
    window.close_for_good()
    window.deleteLater()
    if crashes:
        raise crashes[0]


@pytest.fixture
def workspace(window):
    return window.workspace


@pytest.fixture
def settle(qtbot, workspace):
    """Waits until no job runs, the suggestions are up to date, and no panel in view is about to start its work."""
    from gui.panels.panel import Panel

    def is_idle():
        if workspace.jobs.running or workspace.suggester.busy or workspace.questions.busy:
            return False
        return not any(panel.isVisible() and panel._pause.isActive() for panel in workspace.window.findChildren(Panel))

    def wait():
        for _ in range(2):  # a job's end may start a timer that starts another
            qtbot.wait(5)
            qtbot.waitUntil(is_idle, timeout=60_000)

    return wait


@pytest.fixture
def show(workspace, settle):
    """Opens a table in the window and waits for its suggestions."""

    def open_and_wait(table):
        workspace.document.open(table, "Test table")
        settle()

    return open_and_wait
