"""New columns from one column: its pieces, or its bands."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from engine.building.bands import band, band_names, cuts_in, quantile_cuts
from engine.building.split import holds_choices, split, usual_separator
from engine.table import Column
from engine.table.edits import free_name
from engine.table.parsing import tidy
from gui.building.fields import TypedTable
from gui.building.preview import BuildDialog, Step
from gui.widgets import STRETCH, button, form, grow, label, row
from gui.widgets.choices import KeyedChoice
from gui.workspace import Workspace

_SPLITS = {False: "Pieces, as 120/80 has two", True: "Choices: a yes or no for each"}
_SIDES = {True: "belongs to the band above", False: "belongs to the band below"}
_EQUAL = {"Halves": 2, "Thirds": 3, "Quarters": 4, "Fifths": 5}


class SplitDialog(BuildDialog):
    def __init__(self, workspace: Workspace, column: Column) -> None:
        super().__init__(workspace, f"Split {column.name}", "&Split")
        self._column = column
        self.kind = KeyedChoice("Into", self.refresh, _SPLITS)
        self.kind.choose(holds_choices(column))
        self.separator = QLineEdit(usual_separator(column))
        self.names = QLineEdit(placeholderText="Optional, with commas between them")
        for field in (self.separator, self.names):
            field.textEdited.connect(self.refresh_soon)
        self.lay_out(form({"&Into": self.kind, "&At the sign": self.separator, "&Names": self.names}), STRETCH)

    def step(self) -> Step:
        for field in (self.separator, self.names):
            field.setEnabled(not self.kind.key)
        names = list(filter(None, map(tidy, self.names.text().split(","))))
        separator = None if self.kind.key else self.separator.text()
        return partial(split, column_id=self._column.id, separator=separator, names=names)


class BandDialog(BuildDialog):
    def __init__(self, workspace: Workspace, column: Column) -> None:
        super().__init__(workspace, f"Group {column.name} into bands", "&Add the bands")
        self._column, self._usual = column, list[str]()
        self.name = QLineEdit(free_name(workspace.table, f"{column.name} band"))
        self.cuts = QLineEdit(placeholderText="such as 40, 65")
        self.side = KeyedChoice("A value on a cut", self.refresh, _SIDES)
        self.bands = TypedTable(["Band", "Your name for it"], 1)
        for signal in (self.name.textEdited, self.cuts.textEdited, self.bands.edited):
            signal.connect(self.refresh_soon)
        equal = (button(title, partial(self._cut_equally, count), kind="link") for title, count in _EQUAL.items())
        fields = form({"&Cut at": self.cuts, "A &value on a cut": self.side, "&New column": self.name})
        self.lay_out(fields, row(label("Equal groups:", "muted", wrap=False), *equal, STRETCH), grow(self.bands))
        self._cut_equally(3)

    def _cut_equally(self, count: int) -> None:
        self.cuts.setText("; ".join(map(self._column.spec.notation.spell, quantile_cuts(self._column, count))))
        self.cuts.selectAll()
        self.refresh()

    def step(self) -> Step:
        cuts = cuts_in(self.cuts.text(), self._column)
        usual = band_names(self._column, cuts, self.side.key) if cuts else []
        if usual != self._usual:
            typed = self.bands.texts(1) if len(usual) == len(self._usual) else [""] * len(usual)
            self.bands.set_rows(list(zip(usual, typed, strict=True)))
            self._usual = usual
        labels = [typed.strip() or name for typed, name in zip(self.bands.texts(1), usual, strict=True)]
        chosen = {"name": self.name.text(), "labels": labels, "cut_goes_up": self.side.key}
        return partial(band, column_id=self._column.id, cuts=cuts, **chosen)
