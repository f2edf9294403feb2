"""What a workbook shows beside its values. LibreOffice made `synthetic_markup.ods` and `.xls` of `write_xlsx`."""

import struct
import zipfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font
from PySide6.QtCore import Qt

from engine.clinical.disclosure.decision import disclose
from engine.clinical.questions import open_questions
from engine.files.markup import markup_of
from engine.files.reading import ReadOptions, read_table
from engine.files.sharing import copy_for_sharing
from engine.files.workbook import read_workbook
from engine.files.writing import write_table
from engine.progress import SILENT
from engine.project import save_project
from engine.table import State
from engine.table.annotations import comment_at
from engine.table.edits import delete_rows, set_cells
from engine.table.spec import Form
from gui.grid.view import GridView

COMMENT = "Ask Dr Quill & co"


def write_xlsx(path):
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (
        ["Synthetic ward"],
        ["MRN", "Admission", None, "Discharge", None, "Bed"],
        [None, "EF", "CRP", "Hb", "Creat"],
        [41, 0.51, 12, 13.1, 80, 1],
        [None, 0.55, 48, 12.2, 95, 1],
        [42, 0.62, 700, 11.4, 71, 2],
        [43, 0.4, 9, 14.9, 102, 3],
        [44, 0.35, 31, 10.2, 66, 4],
    ):
        sheet.append(row)
    for cells in ("A1:F1", "B2:C2", "D2:E2", "A2:A3", "F2:F3", "A4:A5"):
        sheet.merge_cells(cells)
    for row in range(4, 9):
        sheet.cell(row, 1).number_format, sheet.cell(row, 2).number_format = "00000", "0%"
    sheet["C6"].font, sheet["D4"].comment = Font(strike=True), Comment(COMMENT, "x")
    sheet.row_dimensions[7].hidden = sheet.column_dimensions["F"].hidden = True
    book.save(path)
    return path


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return read_table(write_xlsx(tmp_path_factory.mktemp("markup") / "ward.xlsx"))


def question(table, topic):
    return next((question for question in open_questions(table) if question.topic == topic), None)


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "xls"])
def test_each_format_gives_the_same(tmp_path, suffix):
    path = (
        write_xlsx(tmp_path / "t.xlsx") if suffix == "xlsx" else Path(__file__).with_name(f"synthetic_markup.{suffix}")
    )
    source = read_workbook(path, ReadOptions(), "", SILENT)
    assert {raw.spec.name: raw.strings[raw.codes[1]] for raw in source.columns} == {
        **{"MRN": "00041", "Admission EF": "55%", "Admission CRP": "48"},
        **{"Discharge Hb": "12.2", "Discharge Creat": "95", "Bed": "1"},
    }
    assert [raw.spec.name for raw in source.columns if raw.spec.hidden] == ["Bed"]
    assert vars(source.annotations) == {
        "comments": {"Discharge Hb": {0: COMMENT}},
        "struck": {"Admission CRP": [2]},
        "hidden_rows": [3],
        "are_strikes_sure": True,
    }


def test_the_records_of_xlsb_give_the_same(tmp_path):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def row(number, flags, *styles):
        cells = (record(5, struct.pack("<IId", place, style, 0.5)) for place, style in enumerate(styles))
        return record(0, struct.pack("<IIHBB5x", number, 0, 300, 0, flags)) + b"".join(cells)

    styles = record(44, struct.pack("<H", 164) + text("000")) + record(43, bytes(4)) + record(43, b"\0\0\x08\0")
    styles += record(47, struct.pack("<3H", 0, 9, 1)) + record(617)
    styles += b"".join(record(47, struct.pack("<3H", 0, *style)) for style in ((0, 0), (9, 0), (164, 0), (0, 1)))
    link = '<R><R Id="a" Type="x/{}" Target="{}"/></R>'
    parts = {
        "xl/workbook.bin": record(156, bytes(8) + text("a") + text("Ward")),
        "xl/_rels/workbook.bin.rels": link.format("worksheet", "worksheets/s.bin"),
        "xl/styles.bin": styles,
        "xl/worksheets/s.bin": record(60, struct.pack("<4IH", 2, 2, 900, 0, 1)) + row(1, 0, 1, 2) + row(2, 16, 0, 3),
        "xl/worksheets/_rels/s.bin.rels": link.format("comments", "../comments.bin"),
        "xl/comments.bin": record(635, struct.pack("<5I", 0, 2, 2, 1, 1)) + record(637, b"\0" + text(COMMENT)),
    }
    with zipfile.ZipFile(path := tmp_path / "t.xlsb", "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    with path.open("rb") as stream:
        markup = markup_of(stream, "Ward")
    assert [(column, spell(7), rows) for (column, spell), rows in markup.formatted.items()] == [
        (0, "700%", [1]),
        (1, "007", [1]),
    ]
    assert (markup.hidden_rows, markup.hidden_columns) == ([range(2, 3)], [range(2, 3)])
    assert (markup.struck, markup.comments) == ([(2, 1)], {(2, 1): COMMENT})


def test_a_struck_out_value_is_unused_until_the_user_decides(table):
    column, asked = table.named("Admission CRP"), question(table, "struck out")
    assert (column.text(2), column.state(2)) == ("700", State.QUERIED)
    assert np.isnan(column.values[2]) and np.isnan(column.values_with_fills[2])
    assert asked.answered(table, "keep").column(column.id).values[2] == 700
    assert asked.answered(table, "remove").column(column.id).state(2) == State.GAP
    assert question(set_cells(table, column.id, [2], ["70"]), "struck out") is None


def test_hidden_rows_and_comments_follow_their_patients(table):
    table = delete_rows(table, [1])
    asked = question(table, "hidden rows")
    assert len(asked.answered(table, "keep")) == 4
    removed = asked.answered(table, "remove")
    assert [removed.patient(row) for row in range(len(removed))] == ["00041", "00042", "00044"]
    assert comment_at(table.take(np.arange(4)[::-1]), table.named("Discharge Hb").id, 3) == COMMENT


def test_a_column_of_short_durations_is_no_time_of_day(tmp_path):
    book = openpyxl.Workbook()
    for row in (["bed", "stay"], [1, timedelta(hours=2)], [2, timedelta(minutes=90)]):
        book.active.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert read_workbook(path, ReadOptions(), "", SILENT).columns[1].spec.notation.form is Form.DURATION


def test_comments_and_strikes_are_saved_but_do_not_leave(table, tmp_path):
    save_project(tmp_path / "p.lacuna", table)
    saved = read_table(tmp_path / "p.lacuna")
    assert comment_at(saved, saved.named("Discharge Hb").id, 0) == COMMENT
    assert question(saved, "struck out") and question(saved, "hidden rows")
    copy = copy_for_sharing(disclose(saved))
    assert "Quill" not in str(copy.settings) and "700" not in copy.named("Admission CRP").texts.strings
    write_table(saved, tmp_path / "out.csv")
    assert read_table(tmp_path / "out.csv").named("Admission CRP").state(2) == State.UNREADABLE


def test_the_grid_shows_a_comment(table, show, workspace):
    show(table)
    model = workspace.window.findChild(GridView).source
    assert "Ask Dr Quill" in model.data(model.index(0, 3), Qt.ItemDataRole.ToolTipRole)
    assert "struck out" in model.data(model.index(2, 2), Qt.ItemDataRole.ToolTipRole)


def test_a_struck_out_pressure_gives_no_numbers(tmp_path):
    book = openpyxl.Workbook()
    for row in [["bed", "bp"], *([bed, f"{120 + 7 * bed}/{70 + bed}"] for bed in range(8))]:
        book.active.append(row)
    book.active["B3"].font = Font(strike=True)
    book.save(path := tmp_path / "t.xlsx")
    systolic = read_table(path).columns[2]
    assert systolic.values[0] == 120 and np.isnan(systolic.values[1])
