from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from gui.diagnose.confirming import ConfirmDialog

LEFT = Qt.MouseButton.LeftButton


def open_wizard(workspace, row=None):
    workspace.window.places.go("diagnose")
    wizard = workspace.window.places.others["diagnose"].view()
    wizard.turn_to(row)
    return wizard


class Driver:
    """The wizard, worked as a user works it."""

    def __init__(self, qtbot, workspace, row=None):
        self.qtbot, self.workspace = qtbot, workspace
        self.wizard = open_wizard(workspace, row)
        self.consultation = self.wizard.consultation
        self.page = self.wizard.patient
        self.wait()

    def wait(self):
        state = self.consultation
        self.qtbot.waitUntil(lambda: bool(state.problem or (state.is_current and state.track_record)), timeout=60_000)

    def field(self, name):
        return self.page.form.fields[self.workspace.table.named(name).id]

    def type(self, name, text):
        """Finds the finding by its name, and enters the answer."""
        self.page.form.search.clear()
        self.qtbot.keyClicks(self.page.form.search, name.replace("_", " "))
        editor = self.field(name).editor
        assert editor.isVisible()
        if line := editor if isinstance(editor, QLineEdit) else editor.lineEdit():
            line.selectAll()
            text += "\r"
        self.qtbot.keyClicks(editor, text)
        self.wait()

    def listed(self):
        fields = [field for field in self.page.form.fields.values() if field.isVisible()]
        return sorted(field.name.text() for field in fields)

    def confirm(self, diagnosis):
        self.click(self.wizard.confirm)
        dialog = next(each for each in self.wizard.findChildren(ConfirmDialog) if each.isVisible())
        assert not dialog.diagnosis.currentText() and not dialog.confirm.isEnabled()
        dialog.diagnosis.setEditText(diagnosis)
        self.click(dialog.confirm if diagnosis else dialog.add)

    def click(self, control):
        self.qtbot.mouseClick(control, LEFT)
        self.wait()

    def click_cell(self, view, row, column=0):
        self.qtbot.mouseClick(view.viewport(), LEFT, pos=view.visualRect(view.model().index(row, column)).center())

    def shown(self):
        table = self.page.differential.table
        return [(table.text(row, 0), table.text(row, 1)) for row in range(table.model().rowCount())]
