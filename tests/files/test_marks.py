"""An estimate never comes back as a measurement, and an export loses nothing that the table knew."""

import shutil
import subprocess
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from engine.clinical.questions.exports import export_questions
from engine.errors import LacunaError
from engine.files.reading import read_table
from engine.files.statistical_dates import clock_of
from engine.files.writing import write_table
from engine.filling import fit
from engine.filling.accept import accept, remove_stale
from engine.filling.settings import FillSettings
from engine.imputation import draw
from engine.imputation.stacking import write_stacked
from engine.project import load_project, save_project
from engine.table import Mark, Notation, Role, Scale, State
from engine.table.build import table_of
from engine.table.edits import change_spec
from engine.table.fill_methods import method_at
from engine.table.spec import Form
from tests.files.test_writing import filled, fills_of, lines, save

SUFFIXES = [".csv", ".tsv", ".xlsx", ".sav"]


def texts(column):
    return [column.text(row) for row in range(len(column))]


@pytest.fixture(scope="module")
def table():
    rows = range(24)
    table = table_of(
        {
            "ID": [f"P{row}" for row in rows],
            "urea": [{3: "not done", 5: "", 7: "declined"}.get(row, f"{4 + row * 7 % 11}.5") for row in rows],
            'dose; "am"': ["" if row in (5, 9) else f"{20 + row} mg" for row in rows],
            "hct": [str(60 + row * 5 % 23) for row in rows],
        }
    )
    table = change_spec(table, table.named("urea").id, label="Serum urea", gap_codes=("declined",))
    table = change_spec(table, table.named("hct").id, unit="%")
    return accept(table, fit(table, FillSettings()).suggest(table, None))


def marked(table):
    return {(table.patient(row), place) for place, c in enumerate(table.columns) for row in np.flatnonzero(c.filled)}


def reasons(table):
    urea = table.columns[1]
    return texts(remove_stale(table.with_columns(urea.with_marks(urea.fills["row"], Mark.STALE))).columns[1])[3:8:2]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_marks_units_and_reasons_survive_renaming_the_file(table, tmp_path, suffix):
    write_table(table, path := tmp_path / f"out{suffix}")
    whole = read_table(path)
    assert (whole.columns[1].spec.label, whole.columns[2].fills["low"].tolist()) == (
        "Serum urea",
        table.columns[2].fills["low"].tolist(),
    )
    again = read_table(path.rename(tmp_path / f"other{suffix}"))
    assert len(marked(table)) == 5 and marked(again) == marked(table)
    assert [column.spec.unit for column in again.columns] == ["", "", "mg", "%"]
    assert again.names[3] == ("hct" if suffix == ".sav" else "hct (%)")
    assert reasons(again) == ["not done", "", "declined"]


def test_a_project_keeps_why_a_filled_cell_was_missing(table, tmp_path):
    save_project(tmp_path / "p.lacuna", table)
    assert reasons(load_project(tmp_path / "p.lacuna").table) == ["not done", "", "declined"]


def test_the_last_column_names_the_fills_unless_the_file_is_plain(table, tmp_path):
    write_table(table, path := tmp_path / "out.csv")
    assert path.read_bytes().startswith(b'"ID",')
    assert [lines(path)[row][-1] for row in (0, 1, 4, 6)] == [
        "Estimated cells",
        "",
        "urea (was: not done)",
        'urea; "dose; ""am"""',
    ]
    write_table(table, path, plain=True)
    assert lines(path)[0] == table.names
    assert (marked(read_table(path)), reasons(read_table(path))) == (marked(table), reasons(table))


def test_marks_survive_deleting_the_lists_sheet(table, tmp_path):
    write_table(table, path := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(path)
    del book["Filled cells"]
    book.save(path)
    assert marked(read_table(path)) == marked(table)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_marks_survive_saving_a_workbook_as_csv_in_libreoffice(table, tmp_path):
    write_table(table, tmp_path / "out.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "csv", "out.xlsx"], cwd=tmp_path, check=True)
    assert marked(read_table(tmp_path / "out.csv")) == marked(table)


def test_marks_survive_sorting_filtering_and_converting_a_column(table, tmp_path):
    write_table(table, path := tmp_path / "out.csv")
    header, *rows = lines(path)
    save(path, [header, *([row[0], f"{float(row[1]) * 6.1:.2f}", *row[2:]] for row in rows[:3:-1])])
    assert marked(read_table(path)) == marked(table) - {("P3", 1)}


def test_of_two_equal_rows_only_the_filled_one_is_marked(tmp_path):
    write_table(filled(table_of({"a": ["5", "", "9"], "b": "xxy"}), "a", 1, "5"), path := tmp_path / "out.csv")
    header, measured, estimated, other = lines(path)
    save(path, [header, other, measured, estimated])
    again = read_table(path).named("a")
    assert (again.filled.tolist(), again.state(2)) == ([False, False, True], State.FILLED)


@pytest.mark.parametrize("plain", [False, True])
def test_a_renamed_column_is_found_by_the_list(table, tmp_path, plain):
    write_table(table, path := tmp_path / "out.csv", plain=plain)
    header, *rows = lines(path)
    save(path, [[name.replace("urea", "BUN") for name in header], *rows[::-1]])
    again = read_table(path)
    assert (marked(again), len(again.columns), list(export_questions(again))) == (marked(table), 4, [])
    assert sorted(again.named("BUN").fills["low"]) == sorted(table.named("urea").fills["low"])


@pytest.mark.parametrize("has_list", [False, True])
def test_a_renamed_column_that_cannot_be_told_holds_its_rows_back(table, tmp_path, has_list):
    write_table(table, path := tmp_path / "out.csv")
    header, *rows = lines(path)
    save(path, [[header[0], "BUN", *header[2:]], *([row[0], f"{float(row[1]) * 2.8:.1f}", *row[2:]] for row in rows)])
    if not has_list:
        (tmp_path / "out.cells.csv").unlink()
    again = read_table(path)
    assert marked(again) == marked(table) | {("P3", 3), ("P5", 3), ("P7", 3)}
    save_project(tmp_path / "p.lacuna", again)
    again = load_project(tmp_path / "p.lacuna").table
    (question,) = export_questions(again)
    answered = question.answered(again, "BUN")
    assert (marked(answered), len(answered.columns)) == (marked(table), 4)
    assert marked(question.answered(again, "deleted")) == {("P5", 2), ("P9", 2)}


def test_a_deleted_column_holds_nothing_back(table, tmp_path):
    write_table(table, path := tmp_path / "out.csv")
    header, *rows = lines(path)
    save(path, [[line[0], *line[2:]] for line in (header, *rows[::-1])])
    again = read_table(path)
    assert (marked(again), len(again.columns)) == ({("P5", 1), ("P9", 1)}, 3)


def test_a_laboratorys_own_column_of_that_name_stays(tmp_path):
    table = filled(table_of({"Estimated cells": ["120", "", "95"], "b": "xyz"}), "Estimated cells", 1, "101")
    write_table(table, tmp_path / "out.csv")
    again = read_table(tmp_path / "out.csv")
    assert (again.names, fills_of(again)) == (table.names, fills_of(table))


@pytest.mark.parametrize("says_whose", [True, False])
def test_a_list_never_marks_the_table_that_was_filled(tmp_path, says_whose):
    save(source := tmp_path / "in.csv", [["smoker", "packs"], ["no", "0"], ["no", ""], ["yes", "30"]])
    write_table(filled(read_table(source), "packs", 1, "0"), tmp_path / "out.csv", cells := tmp_path / "in.cells.csv")
    if not says_whose:
        save(cells, [line[:-2] for line in lines(cells)])
    assert (fills_of(read_table(source)), read_table(source).notes) == (set(), ())


@pytest.mark.parametrize("suffix", [".csv", ".sav"])
def test_drawn_cells_are_marked_in_every_completed_table(table, tmp_path, suffix):
    write_stacked(draw(table, 2, 0), tmp_path / f"out{suffix}")
    urea = read_table(tmp_path / f"out{suffix}").named("urea")
    assert np.flatnonzero(urea.filled).tolist() == [27, 29, 31, 51, 53, 55]


@pytest.mark.parametrize("suffix", [".xlsx", ".sav"])
def test_codes_flags_and_compound_numbers_keep_their_spelling(tmp_path, suffix):
    cells = {
        "icd9": ["714.30", "714.3", "401.9", "008.45"],
        "potassium": ["5.9 H", "5.9", "L 2.8", "4.1"],
        "gestation": ["37+6", "38+0", "40+2", "29+1"],
        "stay": ["32:15:00", "01:30:00", "100:00:00", "12:45:30"],
        "seen": ["2021-04-25", "not done", "2020-01-01", "2022-03-04"],
    }
    table = table_of(cells)
    for name, form in {"potassium": Form.FLAGGED, "gestation": Form.WEEKS, "stay": Form.DURATION}.items():
        unit = "h" * (form == Form.DURATION)
        notation, role = Notation(form=form), Role.FINDING
        table = change_spec(table, table.named(name).id, notation=notation, role=role, scale=Scale.RATIO, unit=unit)
    write_table(table, tmp_path / f"out{suffix}")
    assert [texts(column) for column in read_table(tmp_path / f"out{suffix}").columns] == list(cells.values())


def test_spss_keeps_the_labels_of_a_scales_ends_and_what_did_not_apply(tmp_path):
    frame = pd.DataFrame({"itch": [0, 2, 3, 4, 6, 7, 88], "mood": [1, 2, 3, 1, 3, 2, 9]}, dtype=float)
    labels = {"itch": {0: "no itch", 10: "unbearable", 88: "Legitimate skip"}, "mood": {1: "low", 3: "high", 9: "NAP"}}
    missing = {"itch": [88], "mood": [9]}
    pyreadstat.write_sav(frame, tmp_path / "in.sav", variable_value_labels=labels, missing_ranges=missing)
    table = read_table(tmp_path / "in.sav")
    assert [column.state(6) for column in table.columns] == [State.NOT_APPLICABLE] * 2
    write_table(table, tmp_path / "out.sav")
    again, meta = pyreadstat.read_sav(tmp_path / "out.sav", user_missing=True)
    assert again.equals(frame)
    assert meta.variable_value_labels == {
        name: labels[name] | {missing[name][0]: "not applicable"} for name in ("itch", "mood")
    }


def test_a_text_that_spss_cannot_hold_is_refused(tmp_path):
    table = table_of({"note": ["é" * 16_384, "b"]})
    with pytest.raises(LacunaError, match="too long for SPSS"):
        write_table(table, tmp_path / "out.sav")


@pytest.mark.parametrize(
    ("family", "form", "value", "meant"),
    [
        ("stata", "%tm", 604, "2010-05-01"),
        ("stata", "%-tmCCYY-NN", -1, "1959-12-01"),
        ("stata", "%tq", 203, "2010-10-01"),
        ("stata", "%th", 101, "2010-07-01"),
        ("stata", "%tw", 2602, "2010-01-15"),
        ("stata", "%ty", 2010, "2010-01-01"),
        ("stata", "%tC", (20_820 * 86_400 + 27) * 1000, "2017-01-01"),
        ("stata", "%tcHH:MM", 5_400_000, "1:30:00"),
        ("sas", "YYQ6.", 366, "1961-01-01"),
        ("sas", "EURDFDD10", 31, "1960-02-01"),
        ("sas", "DTMONYY7", 86_400, "1960-01-02"),
        ("sas", "MMSS8.2", 90, "0:01:30"),
        ("spss", "QYR8", 86_400, "1582-10-15"),
        ("spss", "DTIME14.2", 60, "0:01:00"),
    ],
)
def test_periods_dates_and_times(family, form, value, meant):
    assert str(clock_of(form, family)(value)).removesuffix(" 00:00:00") == meant


def test_plain_numbers_are_no_dates():
    forms = {"%10.0g": "stata", "%tg": "stata", "DOLLAR8.": "sas", "BEST12": "sas", "F8.2": "spss", "MONTH9": "spss"}
    assert not any(clock_of(*pair) for pair in forms.items())


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_fill_keeps_its_strategy(table, tmp_path, suffix):
    urea = table.named("urea")
    fills = urea.fills.copy()
    fills["method"] = [2, 3, 1]
    write_table(table.with_columns(replace(urea, fills=fills)), path := tmp_path / f"out{suffix}")
    assert [method_at(at).label for at in read_table(path).named("urea").fills["method"]] == [
        "Default engine (earlier visits only)",
        "WANGA (consecutive strategy)",
        "WANGA",
    ]
