"""The ways in which a table comes into the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QApplication

from engine.files.aid_signature import AID, AID_SUFFIX, is_aid
from engine.files.reading import OPEN_FILTER, TABLE_FILES, Reading, ReadOptions, read_file, read_table
from engine.paths import is_file
from engine.progress import Progress
from engine.table import Table
from engine.table.build import assemble
from gui import preferences
from gui.clipboard.packed import Packed
from gui.project.controller import ProjectController
from gui.widgets.messages import ask
from gui.workspace import Workspace
from resources.samples import Sample

_OFFER = (
    "“{name}” looks like an export from REDCap. With its data dictionary, codes get their labels and skipped "
    "questions are told from gaps.\n\nIn REDCap, download it from the project's Data Dictionary page."
)


def choose_file(project: ProjectController) -> None:
    if path := project.workspace.ask_file_to_open(
        "Open", f"Tables, projects and aids (*.lacuna *{AID_SUFFIX} {TABLE_FILES});;All files (*)"
    ):
        open_file(project, path)


def choose_file_to_preview(project: ProjectController) -> None:
    if path := project.workspace.ask_file_to_open("Open with preview", OPEN_FILTER):
        preview_file(project, path)


def preview_file(project: ProjectController, path: Path) -> None:
    from gui.files.preview import open_with_preview

    open_with_preview(project, path)


def open_file(project: ProjectController, path: Path) -> None:
    if path.suffix.lower() == ".lacuna":
        project.open_project(path)
    elif is_aid(path):
        _open_aid(project, path)
    else:
        _open_table_file(project, path, ReadOptions())


def _open_aid(project: ProjectController, path: Path) -> None:
    """As a new project without a source, so that nothing is ever written to the aid."""

    def read(_: Progress) -> Table:
        from engine.diagnosis.aid.stored import table_with_aid

        return table_with_aid(path)

    def show(table: Table) -> None:
        show_table(project, table, path.stem)
        preferences.remember_file(path)

    def offer(table: Table) -> None:
        """Whoever opens the aid again the next day is looking for yesterday's work-ups."""
        if (saved := preferences.project_of_aid(str(table.settings[AID]))) is None or not is_file(saved):
            show(table)
            return
        question = f"An aid holds no work-ups. Those that you saved are in your project “{saved.name}”. Go on there?"
        go_on = partial(project.open_project, saved)
        answers = {"Open my project": go_on, "Start afresh with the aid": partial(show, table)}
        ask(project.workspace.window, question, answers)

    project.workspace.jobs.start("open", f"Opening {path.name}", read, offer)


def _open_table_file(project: ProjectController, path: Path, options: ReadOptions) -> None:
    def read(progress: Progress) -> Reading:
        reading = read_file(path, options, progress)
        reading.table.precomputed()
        return reading

    def show(reading: Reading) -> None:
        as_it_is = partial(show_table, project, reading.table, path.name, path, reading.further_sheets)
        if not reading.lacks_dictionary:
            return as_it_is()
        answers = {"Choose the dictionary…": partial(choose, as_it_is), "Open without it": as_it_is}
        return ask(project.workspace.window, _OFFER.format(name=path.name), answers)

    def choose(as_it_is: Callable[[], None]) -> None:
        if dictionary := ask_for_dictionary(project.workspace):
            _open_table_file(project, path, ReadOptions(dictionary=dictionary))
        else:
            as_it_is()

    project.workspace.jobs.start("open", f"Opening {path.name}", read, show)


def ask_for_dictionary(workspace: Workspace) -> Path | None:
    return workspace.ask_file_to_open("Choose REDCap's data dictionary", "Data dictionary (*.csv);;All files (*)")


def open_sample(project: ProjectController, sample: Sample) -> None:
    open_table(project, lambda progress: read_table(sample.path, None, progress), sample.title)


def new_table(project: ProjectController) -> None:
    show_table(project, assemble([]), "New table")


def paste_table(project: ProjectController) -> None:
    packed = Packed.of(QApplication.clipboard().mimeData())
    if not packed.text.strip():
        project.workspace.complain("Copy a table in Excel first, with its header row, and then paste it here.")
        return

    open_table(project, packed.as_table, "Pasted table")


def close_table(project: ProjectController) -> None:
    project.before_leaving(project.workspace.document.close)


def open_table(
    project: ProjectController, read: Callable[[Progress], Table], title: str, source: Path | None = None
) -> None:
    """Read in a worker. The present table stays until the new one is there."""
    show = partial(show_table, project, title=title, source=source)
    project.workspace.jobs.start("open", f"Opening {title}", lambda progress: read(progress).precomputed(), show)


def show_table(
    project: ProjectController,
    table: Table,
    title: str,
    source: Path | None = None,
    further_sheets: tuple[str, ...] = (),
) -> None:
    project.before_leaving(lambda: project.workspace.document.open(table, title, source, further_sheets=further_sheets))
    if source:
        preferences.remember_file(source)
