from dataclasses import replace

import numpy as np
import pytest

from engine.clinical.design.follow_up import follow_up_values
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.disclosure import Choices, Concern, HarmlessWords, disclose, disclosed
from engine.clinical.disclosure.uniqueness import uniqueness
from engine.errors import LacunaError
from engine.files.reading import read_table
from engine.files.sharing import copy_for_sharing, save_for_sharing
from engine.table import FILL, Mark, Role, State
from engine.table.build import table_of
from engine.table.design import FollowUp
from engine.table.edits import change_spec, set_cells, state_design
from engine.table.fill_reasons import reason_codes, reasons_of_gaps
from engine.table.formula import add_computed_column
from engine.table.spec import Part

RANDOM = np.random.default_rng(3)


def read(cells):
    return with_inferred_design(table_of({name: list(map(str, texts)) for name, texts in cells.items()}))


def texts(column):
    return [column.text(row) for row in range(len(column))]


def leaves(name, cells):
    table = read({name: cells})
    return disclose(table).leaves(table.columns[0].id)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("v7", ["Adeyemi", "Brzezina"] * 20),
        ("v7", ["ADEYEMI", "BRZEZINA", "Unknown"] * 20),
        ("v7", ["patel", "brzezina"] * 20),
        ("v7", ["dr adeyemi", "dr brzezina"] * 20),
        ("v7", ["Cy Stone", "Di West"] * 20),
        ("v7", ["王伟", "李娜"] * 20),
        ("Group", ["Ngozi Adeyemi", "Tariq Haddad"] * 20),
        ("Type", ["John Adeyemi", "Mary Haddad"] * 20),
        ("Surgeon", ["JB", "AQ"] * 20),
        ("Operation by", ["White", "Brown"] * 20),
        ("Town", ["ashby", "corby"] * 20),
        ("v7", ["LS1 4AB", "LS2 9JT"] * 20),
        ("v7", ["0113 496 0001", "0113 496 0002"] * 20),
        ("v7", RANDOM.integers(10_000, 9_999_999, 40)),
        ("v7", RANDOM.integers(19_300_101, 19_991_231, 3)),
        ("v7", RANDOM.choice(np.arange(1000, 9999), 30, replace=False)),
        ("v7", RANDOM.permutation(np.arange(101, 160))),
        ("Chart no", RANDOM.integers(100, 999, 12)),
        ("Year of birth", RANDOM.integers(1920, 1990, 40)),
        ("Latitude", RANDOM.normal(53, 0.1, 40).round(5)),
    ],
)
def test_what_is_not_shown_to_be_harmless_stays_behind(name, cells):
    assert not leaves(name, cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("Platelets", RANDOM.integers(150_000, 400_000, 40)),
        ("v7", RANDOM.integers(150, 400, 40) * 1000),
        ("Birth weight", RANDOM.integers(2000, 4500, 12)),
        ("Viral load", (10 ** RANDOM.uniform(1, 7, 40)).astype(int)),
        ("Number of nodes", RANDOM.integers(0, 20, 40)),
        ("Race", ["White", "Black", "Asian"] * 10),
        ("Stage", ["pT1a", "IIIb", "N0"] * 10),
        ("Fever", [*["yes"] * 5, *["no"] * 3]),
        ("v7", ["Appendicitis", "Renal colic", "COPD"] * 10),
        ("Mother smokes", ["Yes", "No"] * 10),
        ("Murphy sign", ["present", "absent"] * 10),
        ("Pain score", [*[1, 2, 3] * 12, 4, 5]),
    ],
)
def test_measurements_and_shared_levels_leave_unchanged(name, cells):
    assert texts(disclosed(read({name: cells})).named(name)) == list(map(str, cells))


def test_a_level_counts_patients_not_rows_and_a_rare_one_is_no_gap():
    table = read({"id": [*"A" * 8, *"BCDEFG"], "job": [*["judge"] * 8, *["nurse"] * 5, ""]})
    job = disclosed(table).named("job")
    assert texts(job) == [*["other"] * 8, *["nurse"] * 5, ""]
    assert (job.levels, job.gap_count) == (("nurse", "other"), 1)


def test_remarks_and_long_numbers_among_measurements_become_other():
    hb = [*np.arange(100, 130) / 10, "ring Ngozi", "07700900123", "7001134", "<5", "not done"]
    column = disclosed(read({"hb": hb})).named("hb")
    assert texts(column)[30:] == ["other", "other", "other", "<5", "not done"]
    assert column.gap_count == 1


def test_ages_over_89_are_grouped_also_in_estimates():
    table, fills = read({"Age": [34, 89, 90, 103, ""], "Age (months)": [20, 95, 400, 1100, 3]}), np.zeros(1, FILL)
    fills["row"], fills["low"], fills["high"] = 4, 85, 99
    table = table.with_columns(table.columns[0].with_cells(np.array([4]), ["94"], Mark.FILLED, fills))
    years, months = disclosed(table).columns
    assert (texts(years), texts(months)[1:4]) == (["34", "89", ">=90", ">=90", ">=90"], ["95", "400", ">=1080"])
    assert (years.state(4), years.fills["high"][0]) == (State.FILLED, 90)


def test_labels_hidden_columns_formulas_and_headings():
    table = read({name: [12, 13, 12, 15, 13, 12] for name in ("a", "b", "c", "Hb of Mary Haddad")})
    table = change_spec(change_spec(table, 0, label="Telephone"), 1, hidden=True)
    table = add_computed_column(change_spec(table, 2, label="measured by Adeyemi"), "twice", "b * 2")
    disclosure = disclose(table)
    concerns = [verdict.concern for verdict in disclosure.verdicts.values()]
    assert concerns == [Concern.PERSONAL, Concern.HIDDEN, None, None, Concern.COMPUTED]
    assert [(c.name, c.spec.label) for c in disclosure.table.columns] == [("c", ""), ("Column 4", "")]
    chosen = disclosure.choosing(Choices(as_recorded=frozenset({1}), left_out=frozenset({2, 3})))
    assert (chosen.table.names, chosen.ticked) == (["b"], ["“b”"])


def test_visits_stay_linked_as_days_under_new_numbers_in_a_new_order():
    days = [(patient, visit * (patient + 1)) for patient in range(30) for visit in (2, 0, 1)]
    table = read(
        {
            "Patient": [f"P{patient}" for patient, _ in days],
            "Seen": [np.datetime64("2020-01-01") + 11 * patient + day for patient, day in days],
            "v3": [np.datetime64("1950-01-01") + 99 * patient for patient, _ in days],
            "Hb": [patient + 0.5 for patient, _ in days],
        }
    )
    copy, again = copy_for_sharing(disclose(table)), copy_for_sharing(disclose(table))
    assert copy.names == ["Study number", "Seen (days)", "Hb"]
    assert (copy.design.patient, copy.design.time) == (copy.columns[0].id, copy.columns[1].id)
    patients = (copy.named("Hb").values - 0.5).reshape(30, 3)
    assert np.array_equal(copy.named("Seen (days)").values.reshape(30, 3), (patients + 1) * [0, 1, 2])
    assert np.ptp(copy.patients().reshape(30, 3), axis=1).max() == 0
    assert list(patients[:, 0]) != sorted(patients[:, 0])
    assert texts(copy.named("Hb")) != texts(again.named("Hb"))
    assert list(copy.named("Hb").texts.strings[1:]) == texts(copy.named("Hb"))[::3]


@pytest.mark.parametrize("suffix", [".lacuna", ".csv"])
def test_follow_up_by_dates_stays_usable(tmp_path, suffix):
    start, time = np.datetime64("2015-01-01") + RANDOM.integers(0, 900, 40), RANDOM.integers(5, 900, 40)
    ends, died = (start + time).astype(str), np.arange(40) % 3 == 0
    dates = {"Surgery date": start, "Death date": np.where(died, ends, ""), "Last seen": np.where(died, "", ends)}
    save_for_sharing(disclose(read(dates)), path := tmp_path / f"copy{suffix}")
    copy = read_table(path)
    times, endings = follow_up_values(copy, copy.design.follow_ups[0])
    assert sorted(zip(times, endings, strict=True)) == sorted(zip(time, died, strict=True))


def test_centres_keep_their_patients_under_numbers():
    centre = disclosed(read({"Hospital": ["St Brigid", "Ashby Park"] * 10, "hb": range(20)})).named("Hospital")
    assert centre.levels == ("Centre 1", "Centre 2")
    assert len(set(texts(centre)[::2])) == 1


def test_unique_patients_are_counted():
    table = read({"id": "AABCDEFGHIJ", "age": [50, 51, 50, *[60] * 7, 70], "sex": [*"mmmmmm", *"fffff"]})
    found = uniqueness(disclosed(table))
    assert (found.names, found.unique, found.patients) == (("age", "sex"), 1, 10)
    assert found.sentence.startswith("1 of 10 patients remains unique by “age” and “sex”")


def test_nothing_to_share():
    table = read({"id": ["A1", "A2"], "hb": [1.5, 2.5]})
    with pytest.raises(LacunaError, match="No column"):
        copy_for_sharing(
            disclose(table.with_columns(replace(table.columns[1], spec=replace(table.columns[1].spec, role=Role.TEXT))))
        )


def test_a_fill_keeps_a_plain_reason_and_no_checksum_of_another():
    table = change_spec(
        read({"hb": [12.5, 13.5, 11.5, "refused", "ask Ngozi", 9.1, 10.2, 14.4, 15.0]}),
        0,
        gap_codes=("refused", "ask Ngozi"),
    )
    column, rows, fills = table.columns[0], np.array([3, 4]), np.zeros(2, FILL)
    fills["row"], fills["reason"] = rows, reasons_of_gaps(column, rows)
    table = table.with_columns(column.with_cells(rows, ["12.0"], Mark.FILLED, fills))
    shared = copy_for_sharing(disclose(table)).named("hb")
    assert sorted(shared.texts.strings[reason_codes(shared)]) == ["", "refused"]
    assert np.count_nonzero(shared.fills["reason"]) == 1


def test_a_column_for_one_level_does_not_name_it():
    table = read({name: [0, 1] * 6 for name in ("Surgeon_Patel", "Seen by: Adeyemi", "Surgeon experience", "Adeyemi")})
    table = change_spec(table, 3, part=Part(0, ";", choice="Adeyemi"))
    assert disclosed(table).names == ["Column 1", "Column 2", "Surgeon experience"]


@pytest.mark.parametrize(
    ("name", "levels", "shown"),
    [
        ("v7", ["adeyemi", "brzezina"], ["Category 1", "Category 2"]),
        ("v7", ["OKON", "ng", "mild"], ["Category 1", "Category 2", "mild"]),
        ("v7", ["Brown", "Green", "Unknown"], ["Category 1", "Category 2", "Unknown"]),
        ("v7", ["keating", "lawless", "gregory"], ["Category 1", "Category 2", "Category 3"]),
        ("Diagnosis", ["asthma", "Adeyemi", "Wilson disease"], ["asthma", "Category 2", "Category 3"]),
        ("Treatment", ["placebo", "Keppra"], ["placebo", "Category 2"]),
        ("Race", ["White", "Black", "Maori"], ["White", "Black", "Category 3"]),
    ],
)
def test_a_word_that_nothing_vouches_for_is_numbered_until_it_is_ticked(name, levels, shown):
    table = read({name: levels * 10})
    assert texts(disclosed(table).named(name)) == shown * 10
    assert set(copy_for_sharing(disclose(table)).named(name).texts.strings) == {"", *shown}
    ticked = HarmlessWords(frozenset(level.casefold() for level in levels)).stored_in(table)
    assert texts(disclosed(ticked).named(name)) == levels * 10


def test_a_tick_holds_for_its_word_alone():
    table = HarmlessWords(frozenset({"crohn", "ask ngozi"})).stored_in(read({"Diagnosis": ["Crohn", "asthma"] * 10}))
    table = set_cells(table, 0, range(7), [*["adeyemi"] * 4, "ADEYEMI", "ask Ngozi", "Crohn"])
    assert texts(disclosed(table).columns[0])[:8] == [*["Category 3"] * 5, "other", "Crohn", "asthma"]


def test_a_follow_up_keeps_its_event_under_a_number():
    table = read({"time": RANDOM.integers(5, 90, 30), "status": ["dod", "ned", "alive"] * 10})
    shared = disclosed(state_design(table, follow_ups=(FollowUp((0,), 1, ("dod",)),)))
    assert follow_up_values(shared, shared.design.follow_ups[0])[1].tolist() == [1, 0, 0] * 10
    assert "dod" not in repr(shared.settings)


def test_a_column_for_one_choice_is_not_named_by_an_unknown_word():
    table = read({"Drugs": ["keppra;aspirin", "aspirin"] * 6, "Drugs: keppra": ["yes", "no"] * 6})
    table = change_spec(change_spec(table, 0, role=Role.TEXT), 1, part=Part(0, ";", choice="keppra"))
    assert disclosed(table).names == ["Column 2"]
    assert disclosed(HarmlessWords(frozenset({"keppra"})).stored_in(table)).names == ["Drugs: keppra"]


@pytest.mark.parametrize(
    ("records", "values", "typed"),
    [
        ([f"H-0{n}" for n in range(200_017, 400_000, 5000)], np.arange(40) * 6007 + 150_001, "200017"),  # their own
        (range(200_017, 400_000, 5000), np.arange(40) * 6007 + 150_001, "305017"),  # another patient's
        (range(3001, 3041), np.arange(40) * 53 + 2000, "3001"),
        (range(1, 41), np.arange(40) * 6000 + 150_000, "254317"),
        (range(1, 41), [f"{150_001.25 + 6007 * n}" for n in range(40)], "254317"),
    ],
)
def test_a_record_number_among_measurements_of_its_size_becomes_other(records, values, typed):
    table = read({"Record no": records, "Platelets": [typed, *values[1:]]})
    assert texts(disclosed(table).named("Platelets")) == ["other", *map(str, values[1:])]


def test_measurements_that_equal_running_numbers_stay():
    weights = RANDOM.integers(2000, 4500, 3000)
    weights[2499] = 2500
    assert texts(disclosed(read({"ID": range(1, 3001), "Birth weight": weights})).columns[1]) == list(map(str, weights))


def test_a_file_is_not_named_after_a_surname_that_is_a_word():
    disclosure = disclose(read({"hb": [1.5, 2.5]}))
    assert (disclosure.title("Brown.xlsx"), disclosure.title("Stroke audit.xlsx")) == ("", "Stroke audit.xlsx")
