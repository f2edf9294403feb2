"""Find and merge duplicates."""

from functools import partial

from engine.building.duplicates import Conflicts, merge_duplicates, usual_record_keys
from engine.history import ChangeKind
from gui.building.preview import BuildDialog, Step
from gui.study.ticks import TickList
from gui.widgets import grow, label
from gui.widgets.choices import KeyedChoice
from gui.workspace import Workspace

_CONFLICTS = {
    Conflicts.LEAVE: "Leave them as they are",
    Conflicts.FIRST: "Merge, keeping the first row's values",
    Conflicts.LAST: "Merge, keeping the last row's values",
}


class DuplicatesDialog(BuildDialog):
    KIND = ChangeKind.EDIT  # a row gains recorded values, which outdates its fills

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Find and merge duplicates", "&Merge the duplicates")
        usual = usual_record_keys(workspace.table)
        self.keys = TickList("Columns that must be equal")
        self.keys.offer({column.id: (column.name, column.id in usual) for column in workspace.table.columns})
        self.keys.toggled.connect(self.refresh_soon)
        self.conflicts = KeyedChoice("Duplicates that disagree", self.refresh, _CONFLICTS)
        self.lay_out(
            label("Rows are duplicates if they are equal in:"),
            grow(self.keys),
            label("A gap in one row takes the value of the other. If two rows hold different values:"),
            self.conflicts,
        )

    def step(self) -> Step:
        return partial(merge_duplicates, keys=self.keys.ticked(), conflicts=self.conflicts.key)

    def edit_label(self) -> str:
        return "Merge duplicates"
