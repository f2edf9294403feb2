import csv
from dataclasses import replace

import numpy as np
import pytest

from engine.files.writing import write_listing
from engine.project.audit import audit_trail, newest_first
from engine.table import FILL, Grade, Mark, Spec, edits
from engine.table.build import table_of


@pytest.fixture
def history(recorded):
    return recorded(table_of({"id": ["P-1", "P-2", "P-3"], "age": ["50", "", "70"], "chol": ["200", "210", ""]}))


def entries(history):
    listing = audit_trail(history.project)
    return [tuple(listing.entry(entry).values())[3:] for entry in range(len(listing))]


def test_a_cell_is_followed_from_gap_to_fill_to_measurement(history):
    fills = np.array([(1, 50, 70, np.nan, Grade.FAIR, 1, 0, 0)], FILL)
    history.apply("Accept", lambda t: t.with_columns(t.column(1).with_cells(np.array([1]), ["60"], Mark.FILLED, fills)))
    history.apply("Type", lambda t: edits.set_cells(t, 2, [1], ["211"]))
    history.apply("Type", lambda t: edits.set_cells(t, 1, [1], ["60"]))
    history.undo()
    assert entries(history) == [
        ("P-2", "age", "", "60 (estimate)", "filled by WANGA (fair)"),
        ("P-2", "age", "60 (estimate)", "60 (estimate)", "estimate is stale"),
        ("P-2", "chol", "210", "211", "typed"),
        ("P-2", "age", "60 (estimate)", "60", "typed"),
        ("P-2", "age", "60", "60 (estimate)", "estimate is stale"),
    ]


def test_entries_name_the_right_patient_after_rows_move_or_go(history):
    history.apply("Clear", lambda t: edits.set_cells(t, 1, [0], [""]))
    history.apply("Mark", lambda t: edits.mark_not_applicable(t, 2, [2]))
    history.apply("Move", lambda t: t.take([2, 1, 0]))
    history.apply("Delete", lambda t: edits.delete_rows(t, [2]))
    assert entries(history) == [
        ("P-1 (deleted)", "age", "50", "", "cleared"),
        ("P-3", "chol", "", "(not applicable)", "marked not applicable"),
        ("", "", "", "", "rows moved"),
        ("P-1 (deleted)", "id", "P-1", "", "row deleted"),
        ("P-1 (deleted)", "chol", "200", "", "row deleted"),
        ("P-1 (deleted)", "", "", "", "row deleted"),
    ]


def test_columns_and_settings_are_in_the_trail(history):
    history.apply("Edit", lambda t: edits.change_spec(t, 1, unit="years", high=120.0))
    history.apply("Add", lambda t: edits.insert_column(t, 0, Spec("ward")))
    history.apply("Move", lambda t: replace(t, columns=t.columns[::-1]))
    history.apply("Method", lambda t: edits.change_settings(t, fill={"method": "wanga"}))
    assert [entry[1:] for entry in entries(history)] == [
        ("age", "", "years", "unit changed"),
        ("age", "", "120", "highest allowed value changed"),
        ("ward", "", "", "column added"),
        ("", "", "", "columns moved"),
        ("", "", "method: wanga", "fill settings changed"),
    ]


def test_search_and_export(history, tmp_path):
    history.apply("Paste", lambda t: edits.set_cells(t, 1, [0, 1], ["=1+1", "61"]))
    history.apply("Type", lambda t: edits.set_cells(t, 2, [1], ["211"]))
    listing = audit_trail(history.project)
    assert [listing.entry(entry)["To"] for entry in newest_first(listing, "p-2 CHOL", None, None)] == ["211"]
    assert [listing.entry(entry)["To"] for entry in newest_first(listing, "", 1, None)] == ["211", "61"]
    write_listing(listing, newest_first(listing, "typed", None, 1)[::-1], tmp_path / "trail.csv")
    with (tmp_path / "trail.csv").open(encoding="utf-8-sig") as stream:
        rows = list(csv.DictReader(stream))
    assert [(row["Who"], row["Patient"], row["To"]) for row in rows] == [
        ("user", "P-1", "'=1+1"),
        ("user", "P-2", "61"),
    ]
    assert rows[0]["When"].startswith("2027-01-1")


def test_an_entry_keeps_the_name_that_its_row_had_then(history):
    history.apply("Type", lambda t: edits.set_cells(t, 1, [0], ["51"]))
    history.apply("Swap", lambda t: edits.set_cells(t, 0, [0, 1], ["P-2", "P-1"]))
    history.apply("Type", lambda t: edits.set_cells(t, 1, [0], ["52"]))
    history.apply("Add", lambda t: edits.insert_rows(t, 0))
    history.apply("Type", lambda t: edits.set_cells(t, 0, [0], ["P-4"]))
    assert [entry[0] for entry in entries(history)] == [
        *["P-1 (now P-2)", "P-1 (now P-2)", "P-2 (now P-1)", "P-2"],
        *["P-4", "P-4"],
    ]


def test_without_an_identifier_an_entry_keeps_the_number_that_its_row_had_then(recorded):
    history = recorded(table_of({"age": ["50", "60", "70"]}))
    history.apply("Type", lambda t: edits.set_cells(t, 0, [0, 2], ["51", "71"]))
    history.apply("Delete", lambda t: edits.delete_rows(t, [0]))
    history.apply("Type", lambda t: edits.set_cells(t, 0, [0], ["61"]))
    typed = [(patient, new) for patient, _, _, new, how in entries(history) if how == "typed"]
    assert typed == [("row 1 (deleted)", "51"), ("row 3 (now row 2)", "71"), ("row 1", "61")]
