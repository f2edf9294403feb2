"""Strikes through part of a text, or by a rule. LibreOffice made `synthetic_strikes.ods` and `.xls` of `write_xlsx`."""

import re
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.formatting.rule import CellIsRule, FormulaRule
from openpyxl.styles import Font

from engine.clinical.questions import open_questions
from engine.files.markup import markup_of
from engine.files.markup.conditional_strikes import StrikeRule, struck_by
from engine.files.markup.conditions import CellReference, from_text
from engine.files.reading import ReadOptions, read_table
from engine.files.sheet import sheet_of
from engine.files.workbook import read_workbook
from engine.progress import SILENT

STRUCK = Font(strike=True)


def write_xlsx(path, formula='AND($D2="Withdrawn",$A2>0)'):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["MRN", "Hb", "CRP", "Status", "Na"])
    for row, crp in enumerate([5, 12, 700, 31, 9, 14]):
        sheet.append([40 + row, 12.1 + row, crp, "withdrawn" if row == 3 else "in", 135 + row])
    sheet["B2"] = CellRichText(TextBlock(InlineFont(strike=True), "1"), "13.5")
    sheet["B3"] = CellRichText(TextBlock(InlineFont(b=True), "1"), "3.1")
    sheet.conditional_formatting.add("A2:B7", FormulaRule([formula], font=STRUCK))
    sheet.conditional_formatting.add("C2:C1048576", CellIsRule("greaterThan", ["500"], font=STRUCK))
    sheet.conditional_formatting.add("E2:E7", CellIsRule("greaterThan", ["5"], font=Font(b=True)))
    book.save(path)
    return path


def rewritten(source, path, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return path


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "ods without extensions"])
def test_each_format_gives_the_same(tmp_path, kind):
    path = Path(__file__).with_name(f"synthetic_strikes.{kind[:3]}")
    if kind == "xlsx":
        path = write_xlsx(tmp_path / "t.xlsx")
    elif " " in kind:
        path = rewritten(path, tmp_path / "t.ods", lambda part: re.sub(rb"</?calcext:cond[^>]*>", b"", part))
    source = read_workbook(path, ReadOptions(), "", SILENT)
    assert source.columns[1].strings[source.columns[1].codes[:2]].tolist() == ["13.5", "13.1"]
    assert source.annotations.comments == {"Hb": {0: "The workbook has “113.5”, with “1” struck out."}}
    assert source.annotations.struck == {"MRN": [3], "Hb": [3], "CRP": [2]} and source.annotations.are_strikes_sure


def test_a_piece_without_a_font_is_struck_out_as_its_cell_is(tmp_path):
    book = openpyxl.load_workbook(write_xlsx(tmp_path / "t.xlsx"))
    book.active["E2"] = CellRichText("153", TextBlock(InlineFont(b=True), " / 135"))
    book.active["E2"].font = STRUCK
    book.active["E3"] = CellRichText(TextBlock(InlineFont(strike=True), "136"))
    book.save(tmp_path / "t.xlsx")
    source = read_workbook(tmp_path / "t.xlsx", ReadOptions(), "", SILENT)
    assert source.columns[4].strings[1] == "135" and source.annotations.struck["Na"] == [1]


@pytest.mark.parametrize(
    ("formula", "rows"),
    [('$B1="x"', [0]), ('$B1<>""', [0, 2, 3]), ("$B1=TRUE", [2]), ("$B1", [2]), ("ISBLANK(B1)", [1]), ("A1>A2", [2, 3]),
     ('NOT(ISERROR(SEARCH("dup",$B1)))', [3]), ("OR(A1<0.6, $A$1=A1)", [0, 3]), ('LEFT(B1,LEN("a "))="A "', [3]),
     ("A1>=45292", [2]), ("COUNTIF(A:A,A1)>1", None), ("A1+1>2", None), ("Other!A1", None), ("AND(A1 -1>0)", None)],
)  # fmt: skip
def test_a_rule_is_followed_as_a_spreadsheet_does(formula, rows):
    sheet = sheet_of([["3", "X"], ["7", ""], ["2024-01-01", "TRUE"], ["50%", "a duplicate"]], lambda _: None)
    struck, is_followed = struck_by(StrikeRule([(range(9), range(1))], from_text(formula, 0, 0)), sheet, 0)
    assert (np.flatnonzero(struck[:, 0]).tolist(), is_followed) == (rows or [0, 1, 2, 3], rows is not None)


def test_cells_under_a_rule_that_cannot_be_followed_wait_for_the_user(tmp_path):
    table = read_table(write_xlsx(tmp_path / "t.xlsx", "COUNTIF($A:$A,$A2)>1"))
    (asked,) = (question for question in open_questions(table) if question.topic == "struck out")
    assert not table.named("Hb").known.any() and "remove" not in asked.answers
    assert asked.answered(table, "keep").named("Hb").known.all()


def test_the_records_of_xlsb(tmp_path):
    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    tokens = struct.pack("<BIH", 0x4C, 0, 0x8003) + b"\x17\x01\0x\0\x0b"
    rule = struct.pack("<5I10x3IiI", 2, 1, 0, 1, 0, len(tokens), 0, 0, -1, len(tokens)) + tokens + bytes(4)
    sheet = record(145) + record(0, bytes(17)) + record(7, struct.pack("<3I", 1, 0, 0))
    parts = {
        "xl/workbook.bin": record(156, bytes(8) + text("a") + text("Ward")),
        "xl/_rels/workbook.bin.rels": '<R><R Id="a" Type="x/worksheet" Target="s.bin"/></R>',
        "xl/styles.bin": record(43, bytes(4)) + record(43, b"\0\0\x08\0") + record(507, b"\0\0\0\0\1\0\x1d\0\5\0\1"),
        "xl/sharedStrings.bin": record(19, b"\1" + text("12 13") + struct.pack("<I4H", 2, 0, 1, 2, 0)),
        "xl/s.bin": sheet + record(461, struct.pack("<7I", 1, 0, 1, 1, 6, 0, 1)) + record(463, rule),
    }
    with zipfile.ZipFile(path := tmp_path / "t.xlsb", "w") as package:
        for name, content in parts.items():
            package.writestr(name, content)
    with path.open("rb") as stream:
        markup = markup_of(stream, "Ward")
    assert markup.settle_runs() == {(0, 1): "13"}
    assert markup.strike_rules == [StrikeRule([(range(1, 7), range(2))], ["=", CellReference(0, 3, True, False), "x"])]
