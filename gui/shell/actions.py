"""The table of actions: all that the menus, the toolbar and the keys can do."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from engine.files.aid_signature import has_aid
from engine.filling.accept import reconsider, remove_stale
from engine.filling.settings import FillSettings
from engine.table.fill_methods import STRATEGIES
from gui import filling, theme
from gui.building.actions import building_actions
from gui.dialogs.help import open_help
from gui.files import opening
from gui.grid.actions import grid_actions
from gui.panels.side import PANELS
from gui.project.controller import ProjectController
from gui.shell.about import open_about
from gui.shell.places import PLACES, Places
from gui.workspace import Workspace
from gui.workspace.action import Action, Run, always, has_column

MENUS = {
    "file": "&File", "edit": "&Edit", "table": "&Table", "fill": "F&ill", "analyse": "&Analyse", "view": "&View",
    "help": "&Help", "table/scale": "Sca&le", "table/role": "Rol&e", "table/rows": "&Rows", "table/columns": "&Columns",
    "table/build": "&Build: join, reshape, merge", "table/recode": "Recode th&is column",
    "table/only": "Sho&w only rows with", "fill/method": "&Method", "view/appearance": "&Appearance",
    "table/calculate": "Calcula&te",
}  # fmt: skip
# Action ids and their short titles, without which the icon stands alone; None is a separator.
TOOLBAR = (
    *((f"place_{key}", place.short_title or place.title) for key, place in PLACES.items()), None,
    ("open", "Open"), ("save", "Save"), ("export", "Export"), None,
    ("undo", ""), ("redo", ""), None,
    ("next_gap", "Next gap"), ("suggest", "Suggest"), ("accept_all", "Accept all…"), None,
    ("report", "Report…"), None,
    ("find", ""),
)  # fmt: skip


def _has_source(workspace: Workspace) -> bool:
    return workspace.document.source not in (None, workspace.document.project)


def _reread(project: ProjectController, workspace: Workspace) -> None:
    if source := workspace.document.source:
        opening.preview_file(project, source)


# These import on first use, so that the window starts without them.


def _export(workspace: Workspace) -> None:
    from gui.files.export import ExportDialog

    ExportDialog(workspace).open()


def _save_as_aid(workspace: Workspace) -> None:
    from gui.diagnose.aid import save_as_aid

    save_as_aid(workspace)


def _choose_words(workspace: Workspace) -> None:
    from gui.dialogs.disclosure import WordsDialog

    WordsDialog(workspace).open()


def _share(workspace: Workspace) -> None:
    from gui.files.share import ShareDialog

    ShareDialog(workspace).open()


def _update(project: ProjectController, _: Workspace) -> None:
    from gui.project.update import open_update

    open_update(project)


def _audit(project: ProjectController, _: Workspace) -> None:
    from gui.project.audit import AuditDialog

    AuditDialog(project).open()


def _recommend(workspace: Workspace) -> None:
    from gui.wizards.recommend import open_wizard

    open_wizard(workspace)


def _diagnose(places: Places, current_row: bool, workspace: Workspace) -> None:
    def start(view: QWidget) -> None:
        from gui.diagnose.wizard import Wizard

        assert isinstance(view, Wizard)
        view.turn_to(workspace.current_cell()[0] if current_row else None)

    places.enter("diagnose", start)


def _imputation(workspace: Workspace) -> None:
    from gui.files.imputation import open_imputation

    open_imputation(workspace)


def _report() -> Run:
    from gui.report.dialog import open_report

    return open_report


def _in_worker(title: str, load: Callable[[], Run]) -> Run:
    """For an import that would stall the window. What it gives needs an open table."""
    return lambda w: w.jobs.start(load, title, lambda _: load(), lambda run: w.document.is_open and run(w))


def _in_grid(places: Places, action: Action) -> Action:
    """No key may change cells that cannot be seen."""

    def run(workspace: Workspace) -> None:
        places.table.show_grid()
        action.run(workspace)

    return replace(action, run=run, enabled=lambda w: places.current == "table" and action.enabled(w))


def _to_grid(places: Places, action: Action) -> Action:
    """For what has a preview, and so can be asked for from any place."""

    def run(workspace: Workspace) -> None:
        places.go("table")
        action.run(workspace)

    return replace(action, run=run)


def _place(places: Places, number: int, key: str) -> Action:
    place = PLACES[key]
    return Action(
        f"place_{key}", "view", place.title, lambda _: places.enter(key),
        f"Alt+{number}", place.icon, lambda w: w.document.is_open and (len(w.table) > 0 or not place.needs_rows),
        lambda _: places.current == key, tip=place.tip,
    )  # fmt: skip


def _method(title: str, method: str, strategy: str) -> Action:
    def is_chosen(workspace: Workspace) -> bool:
        settings = FillSettings.of(workspace.table)
        return (settings.method, settings.strategy) == (method, strategy)

    choose = partial(filling.choose, method=method, strategy=strategy)
    return Action(f"{method}_{strategy}", "fill/method", title, choose, checked=is_chosen)


def _panel(places: Places, number: int, name: str) -> Action:
    def show(_: Workspace) -> None:
        if places.current != "table":
            places.go("table")
        places.table.panels.show_panel(name)

    title, summary = PANELS[name]
    return Action(name, "analyse", f"&{number} {title}: {summary}", show, f"Ctrl+{number}")


def _theme(title: str, mode: str) -> Action:
    return Action(
        f"theme_{mode}", "view/appearance", title, lambda _: theme.choose_mode(mode),
        enabled=always, checked=lambda _: theme.chosen_mode() == mode,
    )  # fmt: skip


def all_actions(project: ProjectController, places: Places) -> tuple[Action, ...]:
    table = places.table

    def at_table(workspace: Workspace) -> bool:
        return workspace.document.is_open and places.current == "table"

    return (
        Action("new", "file", "&New table", lambda _: opening.new_table(project), "Ctrl+N", "table-plus", always),
        Action("paste_table", "file", "New table from the clip&board", lambda _: opening.paste_table(project),
               "Ctrl+Shift+N", enabled=always),
        Action("open", "file", "&Open…", lambda _: opening.choose_file(project), "Ctrl+O", "folder-open-outline",
               always),
        Action("preview", "file", "Open with a pre&view…", lambda _: opening.choose_file_to_preview(project),
               "Ctrl+Shift+O", enabled=always),
        Action("reread", "file", "Check how this file was rea&d…", partial(_reread, project), enabled=_has_source),
        Action("update", "file", "&Update from a newer export…", partial(_update, project), icon="update"),
        Action("save", "file", "&Save", lambda _: project.save(), "Ctrl+S", "content-save-outline", starts_group=True,
               tip="Save the table with its fills and history as a Lacuna project"),
        Action("save_as", "file", "Save &as…", lambda _: project.save_as(), "Ctrl+Shift+S"),
        Action("password", "file", "&Password…", lambda _: project.choose_password(), icon="lock-outline"),
        Action("share", "file", "Save a copy for s&haring…", _share, icon="incognito"),
        Action("words", "file", "Words that others ma&y see…", _choose_words, enabled=lambda w: len(w.table) > 0),
        Action("aid", "file", "Save as an a&id…", _save_as_aid, icon="card-account-details-outline",
               enabled=lambda w: len(w.table) > 0 and not has_aid(w.table),
               tip="Let a colleague diagnose with what Lacuna learnt here, without your patients"),
        Action("export", "file", "&Export…", _export, "Ctrl+E", "export-variant",
               starts_group=True, tip="Write the table for Excel, SPSS or as CSV"),
        Action("imputation", "file", "Export &multiple imputations…",
               _imputation),
        Action("report", "file", "&Report…", _in_worker("Opening the report", _report), "Ctrl+P", "file-chart-outline",
               lambda w: len(w.table) > 0, tip="A PDF on the table, its gaps and how they were filled"),
        Action("audit", "file", "Audit &trail…", partial(_audit, project), icon="history"),
        Action("recover", "file", "Recover unsaved &work…", lambda _: project.offer_recovery(asked=True),
               enabled=always),
        Action("close", "file", "&Close table", lambda _: opening.close_table(project), "Ctrl+W", starts_group=True),
        Action("quit", "file", "&Quit", lambda w: w.window.close(), "Ctrl+Q", enabled=always),

        Action("undo", "edit", "&Undo", lambda w: w.after_edits(w.document.history.undo), "Ctrl+Z", "undo",
               lambda w: w.document.history.undo_label is not None),
        Action("redo", "edit", "&Redo", lambda w: w.after_edits(w.document.history.redo), "Ctrl+Y; Ctrl+Shift+Z",
               "redo", lambda w: w.document.history.redo_label is not None),
        *(_to_grid(places, action) for action in building_actions(project)),
        *(_in_grid(places, action) for action in grid_actions(table.grid)),

        Action("suggest", "fill", "&Suggest again", lambda w: w.suggester.refit(), "F5", "lightbulb-on-outline",
               tip="Work out the suggestions for all gaps afresh"),
        Action("accept", "fill", "&Accept in selection", filling.accept_selection, "Ctrl+Return; Ctrl+Enter", "check",
               lambda w: at_table(w) and filling.has_suggestions(w), starts_group=True),
        Action("accept_column", "fill", "Accept in &column…", filling.accept_column,
               enabled=lambda w: has_column(w) and filling.has_suggestions(w)),
        Action("accept_all", "fill", "Accept a&ll…", filling.accept_all, "Ctrl+Shift+Return", "check-all",
               filling.has_suggestions, tip="Fill the gaps with the suggestions of the grades that you choose"),
        Action("reject", "fill", "&Reject in selection", filling.reject_selection, "Ctrl+Backspace", "close",
               lambda w: at_table(w) and has_column(w), starts_group=True),
        Action("reject_column", "fill", "Reject in colum&n", filling.reject_column,
               enabled=lambda w: at_table(w) and has_column(w)),
        Action("reconsider", "fill", "&Offer rejected suggestions again",
               lambda w: w.edit("Offer rejected suggestions again", reconsider)),
        Action("remove_stale", "fill", "Suggest anew for s&tale fills",
               lambda w: w.edit_in_background("Remove stale fills", remove_stale)),
        *(_method(strategy.menu_title, *keys) for keys, strategy in STRATEGIES.items()),

        *(_panel(places, number, name) for number, name in enumerate(PANELS, 1)),
        Action("diagnose", "analyse", "Diagnose a &new patient…", partial(_diagnose, places, False), "F8",
               "stethoscope", starts_group=True, tip="Compare a new patient with the past cases in this table"),
        Action("diagnose_row", "analyse", "Diagnose the patient in this &row…", partial(_diagnose, places, True),
               "Shift+F8", enabled=lambda w: w.selection.row_id is not None),
        Action("recommend", "analyse", "Reco&mmend a treatment…", _recommend, icon="thumb-up-outline",
               enabled=always),

        *(_place(places, number, key) for number, key in enumerate(PLACES, 1)),
        Action("panels", "view", "Side &panel", lambda _: table.toggle_panel(), "F9", enabled=at_table,
               checked=lambda _: not table.panels.isHidden(), starts_group=True),
        Action("expand_panel", "view", "Panel in the &whole window", lambda _: table.toggle_expanded(), "Shift+F9",
               "arrow-expand-horizontal", at_table, lambda _: table.is_panel_expanded,
               tip="Give this panel the whole window, or bring the table back (Shift+F9)"),
        Action("switch_focus", "view", "&Go between table and panel", lambda _: table.swap_focus(), "F6",
               enabled=at_table),
        _theme("As the &system", "system"),
        _theme("&Light", "light"),
        _theme("&Dark", "dark"),

        Action("help", "help", "&Help on this view",
               lambda w: open_help(w, places.help_topic if w.document.is_open else "README"), "F1",
               "help-circle-outline", always),
        Action("manual", "help", "&Tour of Lacuna", open_help, enabled=always),
        Action("about", "help", "&About Lacuna", open_about, enabled=always),
    )  # fmt: skip
