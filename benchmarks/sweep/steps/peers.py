"""What a user of other tools would wait for, on the same table in the same process."""

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTableView

_MOST_FOREST_ROWS = 20_000


class _Constants(QAbstractTableModel):
    def __init__(self, table):
        super().__init__()
        self._height, self._width = len(table), len(table.columns)

    def rowCount(self, parent=None):
        return self._height

    def columnCount(self, parent=None):
        return self._width

    def data(self, index, role):
        return "100.0" if role == Qt.ItemDataRole.DisplayRole else None


def time_peers(driver):
    import pandas as pd
    from sklearn.ensemble import RandomForestClassifier

    table, time = driver.workspace.table, driver.meter.time_alone
    time("Peer: `pandas.read_csv`", lambda: pd.read_csv(driver.folder / "cases.csv", dtype="category"))
    if len(table) <= _MOST_FOREST_ROWS:
        values, forest = table.matrix(table.findings), RandomForestClassifier(300, random_state=0)
        time("Peer: fit a forest", lambda: forest.fit(values, table.diagnosis.values))
        time("Peer: a forest's answer", lambda: forest.predict_proba(values[:1]))
    view, model = QTableView(), _Constants(table)
    view.setModel(model)
    view.resize(880, 620)
    view.show()
    driver.meter.wait()
    time("Peer: stock grid, scroll a page", lambda: QTest.keyClick(view, Qt.Key.Key_PageDown))
    time("Peer: stock grid, select all", view.selectAll)
    view.close()
