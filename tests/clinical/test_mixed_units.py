import re

import numpy as np
import pytest

from engine.building.append import append
from engine.clinical.declarations import with_declarations
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.questions import answer, open_questions
from engine.clinical.units.converting import convert_column
from engine.errors import LacunaError
from engine.filling import fit
from engine.filling.accept import accept
from engine.filling.settings import FillSettings
from engine.history import History
from engine.table import State
from engine.table.build import table_of
from engine.table.edits import set_cells
from engine.table.formula import add_computed_column

COUNT = 120
ROWS = np.arange(COUNT)
ABROAD = ROWS % 3 == 0


def around(middle, spread, seed=0):
    return middle * np.random.default_rng(seed).lognormal(0, spread, COUNT)


def texts(values, decimals=2, gaps=7):
    return ["" if row % gaps == 1 else f"{value:.{decimals}f}" for row, value in enumerate(values)]


def table_with(**columns):
    return with_inferred_design(table_of({"Pulse": texts(around(75, 0.1, 1), 0, 11), **columns}))


def question_of(table):
    return next((question for question in open_questions(table) if question.topic == "units"), None)


def answered(table, choice):
    history = History(table)
    history.apply("", lambda now: answer(now, question_of(now).key, choice))
    return history.table


def filled(table):
    return accept(table, fit(table, FillSettings()).suggest(table))


@pytest.mark.parametrize(
    ("name", "middle", "spread", "factor", "offset", "choice"),
    [("Temp", 37, 0.015, 1.8, 32, "°C"), ("Creatinine", 1, 0.4, 88.4, 0, "mg/dL"), ("Hb", 12, 0.15, 10, 0, "g/dL"),
     ("Glucose", 6, 0.3, 18.016, 0, "mmol/L"), ("Height", 1.7, 0.05, 100, 0, "m"),
     ("HbA1c", 7, 0.15, 10.93, -23.5, "%"),
     ("Marker", 4, 0.2, 1000, 0, "commoner"), ("Weight", 70, 0.1, 2.2046, 0, "kg")],
)  # fmt: skip
def test_two_clusters_are_neither_used_nor_filled_until_converted(name, middle, spread, factor, offset, choice):
    true = around(middle, spread)
    table = table_with(**{name: texts(np.where(ABROAD, true * factor + offset, true))})
    assert np.isnan(table.named(name).values).all()
    assert not len(filled(table).named(name).fills)
    assert add_computed_column(table, "Twice", f"2 * {name}").named("Twice").gap_count == COUNT
    table = answered(table, choice)
    if untold := [question for question in open_questions(table) if question.topic == "unit unknown"]:
        table = untold[0].answered(table, list(untold[0].answers)[1 + (name == "Creatinine")])  # low, in the other unit
    column = table.named(name)
    assert column.values[ROWS % 7 != 1] == pytest.approx(true[ROWS % 7 != 1], rel=0.005, abs=0.005)


@pytest.mark.parametrize(
    ("name", "healthy", "sick", "spread"),
    [("CRP", 3, 30, 0.2), ("TSH", 0.02, 2, 0.3), ("Ferritin", 10, 100, 0.2), ("Hb", 8.3, 13.5, 0.05),
     ("Age", 5, 60, 0.2),
     ("Creatinine", 0.9, 9, 0.2), ("Weight", 30, 68, 0.1), ("Marker", 2, 9, 0.15), ("Bilirubin", 0.6, 6, 0.3)],
)  # fmt: skip
def test_the_healthy_and_the_sick_are_not_two_units(name, healthy, sick, spread):
    assert question_of(table_with(**{name: texts(around(1, spread) * np.where(ABROAD, sick, healthy), 3)})) is None


def test_a_long_tail_and_a_wordy_name_hide_no_unit():
    true = around(1, 0.25) * np.where(ROWS % 10 == 5, 9, 1)  # on dialysis
    table = table_with(**{"Kreatinin bei Aufnahme": texts(true * np.where(ROWS % 6 == 0, 88.4, 1))})
    column = answered(table, "mg/dL").columns[1]
    assert column.values[column.known] == pytest.approx(true[column.known], abs=0.01)
    assert [column.text(row) for row in np.flatnonzero(~column.known & ~column.gaps)] == ["11.65 (unit unknown)"]


def test_a_few_strays_leave_the_rest_in_use():
    table = table_with(Hb=texts(around(13, 0.1) * np.where(ROWS % 28 == 0, 10, 1), 1))
    column = filled(table).named("Hb")
    assert np.flatnonzero(column.states == State.QUERIED).tolist() == [0, 28, 56, 84, 112]
    assert len(column.fills) > 10 and column.values_with_fills[column.filled].max() < 16


def test_the_users_word_that_it_is_one_unit_holds():
    table = answered(table_with(Hb=texts(around(13, 0.1) * np.where(ABROAD, 10, 1))), "same")
    assert question_of(table) is None and np.nanmax(table.named("Hb").values) > 100


def test_a_second_unit_that_returns_is_asked_again():
    table = answered(table_with(Hb=texts(around(13, 0.1) * np.where(ABROAD, 10, 1))), "g/dL")
    history = History(table)
    history.apply("", lambda now: set_cells(now, now.named("Hb").id, ROWS[:30], texts(around(130, 0.1))[:30]))
    assert question_of(history.table) and history.table.named("Hb").spec.withheld


def with_unit_column():
    units = np.where(ABROAD, "umol/l", "mg/dL").astype(object)
    units[[8, 9]] = ""  # a gap, and a value
    return table_with(Creatinine=texts(around(1, 0.2) * np.where(ABROAD, 88.4, 1)), **{"Creat unit": units})


def test_a_fill_is_in_its_rows_own_unit_and_stays_fresh_when_converted():
    table = filled(with_unit_column())
    column = table.named("Creatinine")
    rows = column.fills["row"]
    assert np.flatnonzero(column.gaps).tolist() == [8] and table.named("Creat unit").gap_count == 2
    assert [float(column.text(row)) for row in rows] == pytest.approx(np.where(ABROAD[rows], 88.4, 1), rel=0.25)
    assert add_computed_column(table, "Twice", "2 * Creatinine").named("Twice").gap_count == COUNT
    table = answered(table, "mg/dL")
    column = table.named("Creatinine")
    assert np.nanmax(column.values_with_fills) < 2 and column.fills["high"].max() < 2
    assert not any((each.states == State.STALE).any() for each in table.columns)
    assert table.named("Creat unit").levels == ("mg/dL",)


def test_a_draw_is_in_its_rows_own_unit():
    from engine.imputation import draw

    table = with_unit_column()
    draws, key = draw(table, 3), table.named("Creatinine").id
    assert 8 not in draws.rows[key]
    assert ((draws.values[key] > 20) == ABROAD[draws.rows[key]]).all()


def test_units_without_a_known_factor_get_a_column_each():
    table = table_with(Drug=texts(around(5, 0.2)), Unit=np.where(ABROAD, "mg/L", "µmol/L"))
    assert not len(filled(table).named("Drug").fills)
    table = answered(table, "split")
    assert table.names == ["Pulse", "Drug (µmol/L)", "Drug (mg/L)"]
    assert (table.columns[2].states[~ABROAD] == State.NOT_APPLICABLE).all()


def test_sex_is_no_unit_column():
    assert question_of(table_with(Age=texts(around(50, 0.2)), Sex=np.where(ABROAD, "m", "f"))) is None


def test_units_in_every_cell():
    true = around(6, 0.2)
    cells = [f"{value * 18.016:.0f} mg/dl" if row % 2 else f"{value:.1f} mmol/L" for row, value in enumerate(true)]
    table = table_with(Glucose=["<2 mmol/L", *cells[1:]])
    assert np.isnan(table.named("Glucose").values).all()
    column = answered(table, "mmol/L").named("Glucose")
    assert column.state(0) == State.BOUND and column.values[1:] == pytest.approx(true[1:], abs=0.06)


def test_one_cell_sets_no_unit():
    table = with_inferred_design(table_of({"Weight": ["3.1", "900 g", "2.8", "3.6", "4.0", "3.3"]}))
    assert table.columns[0].spec.unit == "" and np.isnan(table.columns[0].values[1])
    assert answered(table, "kg").columns[0].values[1] == 0.9


def test_converting_keeps_bounds_codes_limits_formulas_and_fills():
    table = table_with(**{"Temp (°C)": [">41", "not done", *texts(around(37, 0.01), 1)[2:]]})
    table = with_declarations(table, {"Temp (°C)": {"low": 30}})
    history = History(filled(add_computed_column(table, "Fever", "`Temp (°C)` - 37")))
    before = history.table
    history.apply("", lambda now: convert_column(now, now.columns[1].id, "°C", "°F"))
    column = history.table.named("Temp (°F)")
    assert (column.text(0), column.spec.low) == (">105.8", pytest.approx(86))
    assert history.table.named("Fever").values == pytest.approx(before.named("Fever").values, abs=0.05, nan_ok=True)
    assert not any((each.states == State.STALE).any() for each in history.table.columns)
    history.undo()
    assert history.table is before


def test_an_unknown_factor_is_refused():
    table = table_with(Marker=texts(around(4, 0.2)))
    with pytest.raises(LacunaError, match="no factor"):
        convert_column(table, table.columns[1].id, "mg/dL", "mmol/L")


def test_a_stated_unit_brings_the_column_into_it():
    table = with_declarations(with_unit_column(), {"Creatinine": {"unit": "µmol/L"}})
    assert np.nanmin(table.named("Creatinine").values) > 40 and question_of(table) is None


@pytest.mark.parametrize(
    ("name", "middle", "factor", "units", "extreme"),
    [("Creatinine", 1, 88.4, ("mg/dL", "µmol/L"), 15), ("Creatinine", 1, 88.4, ("mg/dL", "µmol/L"), 28),
     ("Glucose", 6, 18.016, ("mmol/L", "mg/dL"), 40), ("Glucose", 6, 18.016, ("mmol/L", "mg/dL"), 62)],
)  # fmt: skip
def test_a_true_extreme_is_named_and_never_converted_by_its_size(name, middle, factor, units, extreme):
    cells = texts(around(middle, 0.2) * np.where(ABROAD, factor, 1), 1)
    cells[2] = str(extreme)
    table = table_with(**{name: cells})
    assert re.search(rf"\b{extreme}\b[^(]*\) could be in either unit", question_of(table).observation)
    for after in (*(answered(table, unit) for unit in units), with_declarations(table, {name: {"unit": units[0]}})):
        assert after.named(name).text(2) == f"{extreme} (unit unknown)"
    by_centre = table_with(**{name: cells, "Centre": np.where(ABROAD, "Boston", "Leeds")})
    assert answered(by_centre, units[0]).named(name).values[2] == extreme


DAYS = (np.datetime64("2023-01-01") + 3 * ROWS).astype(str)


@pytest.mark.parametrize(
    ("beside", "other"),
    [({"Hospital": np.where(ABROAD, "C", np.where(ROWS % 2, "A", "B"))}, ABROAD), ({"Taken": DAYS}, ROWS >= 80),
     ({"Source": np.where(ROWS < 40, "2022", "2023")}, ROWS < 40)],
)  # fmt: skip
def test_overlapping_units_are_found_by_a_shift(beside, other):
    true = around(20, 1.1)
    assert question_of(table_with(CRP=texts(true), **beside)) is None
    table = table_with(CRP=texts(true / np.where(other, 10, 1), 3), **beside)
    assert not table.named("CRP").known.any() and f"“{next(iter(beside))}”" in question_of(table).observation
    assert question_of(with_declarations(table, {"CRP": {"unit": "mg/L"}}))
    column = (table := answered(table, "mg/L")).named("CRP")
    assert column.known.sum() > 95 and question_of(table) is None
    assert column.values[column.known] == pytest.approx(true[column.known], abs=0.01)


def test_illness_a_trend_or_a_course_is_no_shift():
    crp, centres = texts(around(5, 0.8) * np.where(ABROAD, 10, 1)), np.where(ABROAD, "A", "B")
    assert question_of(table_with(CRP=crp, Centre=centres, Diagnosis=np.where(ABROAD, "Sepsis", "Sprain"))) is None
    assert question_of(table_with(CRP=texts(around(2, 0.5) * 100 ** (ROWS / COUNT)), Taken=DAYS)) is None
    treated = texts(around(5, 0.8) * np.where(ROWS < 60, 10, 1))
    assert question_of(table_with(MRN=[f"P{row % 60}" for row in ROWS], CRP=treated, Taken=DAYS)) is None


def test_one_columns_units_show_anothers_also_once_it_is_converted():
    true = around(1.5, 1.1, 2)
    albumin, bilirubin = around(3.5, 0.1) * np.where(ABROAD, 10, 1), true * np.where(ABROAD, 17.1, 1)
    table = answered(table_with(Albumin=texts(albumin), Bilirubin=texts(bilirubin)), "g/dL")
    column = answered(table, "mg/dL").named("Bilirubin")
    assert column.values[ROWS % 7 != 1] == pytest.approx(true[ROWS % 7 != 1], abs=0.01)


@pytest.mark.parametrize(
    "beside",
    [{"Weight": "7.9 19 33 10.8 22 52 5.2 - 15"}, {"Height (m)": "0.68 1.12 1.39 0.82 1.17 1.63 0.57 - 1.01"},
     {"DOB": "2023-11-20 2019-03-13 2014-01-25 2022-11-15 2018-02-14 2010-04-17 2024-03-22 - 2020-02-13",
      "Seen": "2024-06-01 " * 9}],
)  # fmt: skip
def test_months_among_years_are_shown_by_the_rest_of_the_row(beside):
    cells = {name: values.split() for name, values in ({"Age": "6 5 10 18 6 14 2 9 4"} | beside).items()}
    table = with_inferred_design(table_of(cells))
    assert np.isnan(table.columns[0].values[[0, 3, 6]]).all() and table.columns[0].spec.withheld
    column = answered(table, "years").columns[0]
    assert column.values == pytest.approx([0.5, 5, 10, 1.5, 6, 14, 0.17, np.nan, 4], nan_ok=True)
    assert answered(table, "same").columns[0].known.all()


def test_a_column_of_months_is_used_but_by_no_calculator():
    cells = {
        "Age": "3 20 12 24 6",
        "Weight": "6 11 9.5 12.4 7.7",
        "Creatinine (mg/dL)": "0.3 " * 5,
        "Sex": "f m " * 2 + "f",
    }
    table = with_inferred_design(table_of({name: values.split() for name, values in cells.items()}))
    assert table.columns[0].known.all()
    with pytest.raises(LacunaError, match="months"):
        with_declarations(table, {"eGFR": {"formula": "egfr(`Creatinine (mg/dL)`, Age, Sex)"}})
    table = answered(table, "months")
    assert question_of(table) is None and table.columns[0].spec.unit == "months"


def test_students_measured_in_inches_are_no_infants():
    assert question_of(table_with(Age=(18 + ROWS % 5).astype(str), Height=texts(around(68, 0.05), 0))) is None


def test_appended_rows_in_an_overlapping_unit_stay_apart():
    ours, theirs = (table_with(CRP=texts(around(middle, 1.4, middle), 3)) for middle in (30, 3))
    assert append(ours, theirs, "March").table.names == ["Pulse", "CRP", "CRP (March)"]
    assert append(ours, table_with(CRP=texts(around(20, 1.4, 5), 3)), "March").table.names == ["Pulse", "CRP"]


def test_one_height_in_metres_is_not_used_until_converted():
    table = table_with(Height=["1.75", *texts(around(170, 0.05), 0)[1:]])
    assert np.flatnonzero(table.named("Height").states == State.QUERIED).tolist() == [0]
    assert "1 cell in m (1.75)" in question_of(table).observation
    assert answered(table, "cm").named("Height").values[0] == 175
