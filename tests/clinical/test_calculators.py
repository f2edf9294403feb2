import csv
import json

import numpy as np
import pytest

from engine.clinical.declarations import with_declarations
from engine.clinical.design.assumptions import assumptions
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.findings.ages import recorded_ages
from engine.clinical.findings.calculating import add_calculated_column, set_calculation
from engine.clinical.findings.dictionary import findings
from engine.clinical.findings.inputs import told_unit
from engine.clinical.findings.recognition import find_calculations
from engine.clinical.units.converting import convert_column
from engine.errors import LacunaError
from engine.filling import fit
from engine.filling.settings import FillSettings
from engine.history import History
from engine.table import Grade, edits
from engine.table.build import table_of
from engine.table.calculators import CALCULATORS
from engine.table.formula import texts_from

EGFR = "egfr(creatinine, age, sex)"


def numbers(cells):
    """Each name may end in its unit, after a space."""
    table = table_of({name.split()[0]: list(map(str, values)) for name, values in cells.items()})
    entries = {name.split()[0]: {"scale": "ratio", "unit": name.split()[1]} for name in cells if " " in name}
    return with_declarations(table, entries)


def results(table, formula):
    column = add_calculated_column(table, "result", formula).named("result")
    return [float(text) if (text := column.text(row)) else None for row in range(len(table))]


# docs/calculators.md names the source of each value.
@pytest.mark.parametrize(
    ("key", "inputs", "published"),
    [
        ("bmi", {"w kg": 68, "h cm": 165}, "24.98"),
        ("bmi", {"w lb": 150, "h m": 1.7}, "23.543"),
        ("bsa", {"w kg": 58, "h cm": 179}, "1.698"),
        ("map", {"s mmHg": 120, "d mmHg": 80}, "93.333"),
        ("egfr", {"c mg/dL": 0.8, "a years": 70, "sex": "M"}, "95.2"),
        ("egfr", {"c µmol/L": 70.72, "a months": 840, "sex": "weiblich"}, "79.2"),
        ("crcl", {"c mg/dL": 1.4, "a years": 65, "sex": "male", "w kg": 70}, "52.1"),
        ("crcl", {"c mg/dL": 0.9, "a years": 45, "sex": "F", "w kg": 60}, "74.8"),
        ("corrected_calcium", {"c mg/dL": 8.0, "a g/dL": 2.5}, "9.2"),
        ("corrected_calcium", {"c mmol/L": 1.83, "a g/L": 26}, "2.11"),
        ("anion_gap", {"na mEq/L": 140, "c mmol/L": 106, "b mmol/L": 20}, "14.0"),
        ("ldl", {"t mg/dL": 210, "h mg/dL": 37, "g mg/dL": 205}, "132.0"),
        ("fib4", {"a years": 50, "s U/L": 45, "l U/L": 50, "p /µL": 180000}, "1.77"),
        ("meld", {"c mg/dL": 1.9, "b mg/dL": 4.2, "i %": 1.2}, "20.0"),
        ("meld", {"c mg/dL": 1.0, "b µmol/L": 47.9, "i %": 1.5}, "15.0"),
    ],
)
def test_published_values(key, inputs, published):
    table = numbers({name: [value] for name, value in inputs.items()})
    (result,) = results(table, f"{key}({', '.join(table.names)})")
    assert f"{result:.{len(published.partition('.')[2])}f}" == published


def test_the_bare_fib4_gives_the_value_of_a_published_benchmark():
    assert CALCULATORS["fib4"].formula(17, 108, 144, 277) == pytest.approx(0.552, abs=5e-4)


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("egfr(c, age, 'male')", {"c mg/dL": [1, 1, 0, 90], "age years": [18, 17, 50, 50]}),
        ("crcl(c, age, 'male', 70)", {"c mg/dL": [1, 1], "age years": [18, 17.9]}),
        ("corrected_calcium(c, a)", {"c mg/dL": [8, 8, 8], "a g/L": [25, 24, 30], "age years": [40, 40, 9]}),
        ("ldl(t, 50, g)", {"t mg/dL": [200, 200, 60], "g mg/dL": [400, 401, 100]}),
        ("fib4(age, 40, 40, 200)", {"age years": [35, 34]}),
        ("meld(1, b, 1)", {"b mg/dL": ["<0.3", 2, "<2"], "age years": [12, 11, 50]}),
        ("map(s, 80)", {"s mmHg": [120, 70]}),
    ],
)
def test_only_the_first_patient_is_within_the_population(formula, cells):
    first, *others = results(numbers(cells), formula)
    assert first is not None and others == [None] * len(others)


def test_what_is_possible_agrees_with_the_dictionary():
    for each in (each for one in CALCULATORS.values() for each in one.inputs if each.is_amount):
        assert (each.least, each.most) == findings()[each.key].possible


def test_age_counts_completed_years():
    births = ["2000-02-29", "2000-02-29", "1950-06-15", "1950-06-15", "2022-01-01"]
    dates = ["2021-02-28", "2021-03-01", "2020-06-14", "2020-06-15", "2021-01-01"]
    assert results(table_of({"born": births, "seen": dates}), "age(born, seen)") == [20, 21, 69, 70, None]


def kidneys(sexes=("f", "m"), name="sex", creatinine=("70.72", "70.72")):
    cells = {"creatinine": [*creatinine, "101.5", "63.2"], "age": ["70", "70", "41", "58"], name: [*sexes, *sexes]}
    return table_of(cells)


@pytest.mark.parametrize(
    ("name", "sexes"),
    [
        ("sex", ("Female", "MALE")), ("Geschlecht", ("w", "m")), ("sexe", ("F", "H")), ("sexo", ("M", "H")),
        ("пол", ("Ж", "М")), ("sex", ("2 - Female", "1 - Male")), ("male", ("0", "1")), ("is_female", ("yes", "no")),
    ],
)  # fmt: skip
def test_sex_in_many_spellings_and_a_unit_that_the_values_show(name, sexes):
    found = results(kidneys(sexes, name), f"egfr(creatinine, age, {name})")
    assert found[:2] == pytest.approx([79.2, 95.2], abs=0.05)


@pytest.mark.parametrize("sexes", [("1", "2"), ("0", "1"), ("M", "V")])
def test_a_coding_of_sex_is_refused_until_it_is_stated(sexes):
    with pytest.raises(LacunaError, match="which is female cannot be told"):
        results(kidneys(sexes), EGFR)
    table = with_declarations(kidneys(sexes), {"eGFR": {"formula": EGFR}, "sex": {"female": sexes[0]}})
    assert table.named("eGFR").values[:2] == pytest.approx([79.2, 95.2], abs=0.05)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("egfr(age, creatinine, sex)", "stands where"),
        ("egfr(creatinine * 1.5, age, sex)", "must be in mg/dL"),
        ("egfr(creatinine, age)", "takes creatinine, age and sex"),
        ("egfr(creatinine, age, sex = 'f')", "must be a column"),
        ("age(age, creatinine)", "columns of dates"),
    ],
)
def test_slips_are_refused(formula, message):
    with pytest.raises(LacunaError, match=message):
        results(kidneys(), formula)


def test_a_unit_that_cannot_be_told_is_refused():
    table = table_of({"creatinine": ["9.5", "11.2", "8.1", "12.4"], "age": ["70", "60", "41", "58"]})
    with pytest.raises(LacunaError, match="cannot be told"):
        results(table, "egfr(creatinine, age, 'male')")


def test_results_survive_editing_and_converting_and_follow_a_corrected_unit():
    history = History(add_calculated_column(kidneys(creatinine=("70.72", "5")), "eGFR", EGFR))
    column = history.table.named("eGFR")
    assert (column.spec.formula, column.spec.unit) == ("egfr(creatinine / 88.4, age, sex)", "mL/min/1.73 m²")
    assert set_calculation(history.table, column.id, column.spec.formula).named("eGFR").spec == column.spec
    history.apply("Convert", lambda table: convert_column(table, 0, "µmol/L", "mg/dL"))
    again = set_calculation(history.table, column.id, history.table.named("eGFR").spec.formula)
    assert again.named("eGFR").values == pytest.approx(column.values, rel=1e-3)
    history.undo()
    history.apply("Unit", lambda table: edits.change_spec(table, 0, unit="mg/dL"))
    assert history.table.named("eGFR").spec.formula == EGFR
    assert history.table.named("eGFR").values[1] == pytest.approx(11.74, abs=0.01)


@pytest.mark.parametrize("answers", [("no", "yes"), ("N", "Y"), ("0", "1")])
def test_meld_counts_dialysis_once_and_follows_a_corrected_unit(answers):
    cells = {"creatinine": ["88.4"] * 3, "bilirubin (mg/dL)": ["1.0"] * 3, "inr": ["1.0"] * 3}
    table = with_declarations(
        table_of(cells | {"On dialysis?": [*answers, ""]}), {name: {"scale": "ratio"} for name in cells}
    )
    history = History(add_calculated_column(table, "MELD", "meld(creatinine, `bilirubin (mg/dL)`, inr)"))
    column = history.table.named("MELD")
    assert [column.text(row) for row in range(3)] == ["6", "20", ""]  # 6.43, and 9.57 ln 4 more
    assert set_calculation(history.table, column.id, column.spec.formula).named("MELD").spec == column.spec
    assert any("creatinine" in line and "µmol/L" in line for line in assumptions(history.table, ()))
    history.apply("Unit", lambda table: edits.change_spec(table, 0, unit="mg/dL"))
    assert "88.4" not in history.table.named("MELD").spec.formula


def test_columns_adds_a_computed_column_and_overwrites_none(lacuna, tmp_path):
    source, columns, out = tmp_path / "in.csv", tmp_path / "columns.json", tmp_path / "out.csv"
    source.write_text("creatinine,age,sex\n0.8,70,M\n0.8,70,F\n0.6,9,F\n0.9,50,M\n1.1,61,F\n,44,M\n")
    columns.write_text(json.dumps({"eGFR": {"formula": EGFR}}))
    assert lacuna("fill", source, "--columns", columns, "-o", out)[0] == 0
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    assert [row["eGFR"][:4] for row in rows[:3]] == ["95.2", "79.2", ""]
    assert float(rows[-1]["eGFR"]) > 60 and "eGFR" in rows[-1]["Estimated cells"]
    columns.write_text(json.dumps({"age": {"formula": "1"}}))
    assert "holds recorded values" in lacuna("fill", source, "--columns", columns, "-o", out)[2]


def recorded_egfr(formula, codes=("F", "M")):
    rng = np.random.default_rng(0)
    creatinine, age, female = rng.lognormal(4.5, 0.4, 90).round(), rng.integers(20, 90, 90), rng.random(90) < 0.5
    egfr = formula(creatinine / 88.4, age, female).round()
    cells = {"creatinine": [f"{c:.0f}" for c in creatinine], "age": list(map(str, age))}
    cells |= {"sex": np.where(female, *codes).tolist(), "kidney": [""] * 10 + [f"{e:.0f}" for e in egfr[10:]]}
    cells["creatinine"][0] = ""
    return table_of(cells), egfr


@pytest.mark.parametrize("codes", [("F", "M"), ("2", "1"), ("0", "1")])
def test_a_recorded_column_that_follows_a_calculator_is_filled_by_it(codes):
    table, egfr = recorded_egfr(CALCULATORS["egfr"], codes)
    model = fit(table, FillSettings())
    suggested = model.suggest(table).columns
    records = suggested[3]
    assert records["value"][1:].tolist() == records["low"][1:].tolist() == egfr[1:10].tolist()
    assert set(records["grade"][1:]) == {Grade.STRONG} and records["low"][0] < records["high"][0]
    is_female = table.named("sex").text(0) == codes[0]
    agreeing = CALCULATORS["egfr"](suggested[0]["value"] / 88.4, table.named("age").values[:1], np.array([is_female]))
    assert records["value"][0] == agreeing.round()[0]
    assert "CKD-EPI 2021" in model.explain(table, 1, 3).remark


def test_the_formula_of_2009_is_not_taken_for_that_of_2021():
    def of_2009(creatinine, age, female):
        ratio = creatinine / np.where(female, 0.7, 0.9)
        power = np.where(ratio < 1, np.where(female, -0.329, -0.411), -1.209)
        return 141 * ratio**power * 0.993**age * np.where(female, 1.018, 1)

    table, _ = recorded_egfr(of_2009)
    assert not find_calculations(table, table.columns)


@pytest.mark.parametrize(
    ("key", "values", "unit"),
    [
        ("bilirubin", [0.6, 1.1, 2.4, 3.2, 4.5, 9.1, 22.3], "mg/dL"),
        ("bilirubin", [4.2, 6.5, 8.8, 12.1, 19.4], None),
        ("bilirubin", [4.2, 6.5, 8.8, 12.1, 194], "µmol/L"),
        ("weight", [118, 131, 142, 150, 171], None),
        ("weight", [128, 151, 172, 190, 221], "lb"),
        ("height", [51, 58, 66, 71, 76], None),
        ("height", [72, 76, 80, 84, 88], None),
        ("height", [61, 64, 66, 71, 74], "in"),
    ],
)
def test_an_ill_cohort_is_not_taken_for_another_unit(key, values, unit):
    assert told_unit(table_of({key: list(map(str, values))}).columns[0], findings()[key]) == unit


def test_the_command_line_names_a_unit_that_it_judged():
    table = with_declarations(kidneys(), {"eGFR": {"formula": EGFR}})
    assert ['{"creatinine": {"unit": "mg/dL"}}' in line for line in assumptions(table, ())] == [True]


def visits_over_years(time, is_written_once=False):
    patient, visit = np.divmod(np.arange(48), 4)
    ages, creatinine = 16 + 5 * patient + 3 * visit, np.random.default_rng(0).uniform(0.6, 2, 48).round(2)
    times = [f"{2005 + n % 3 + 3 * at}-06-15" for n, at in zip(patient, visit, strict=True)]
    cells = {
        "MRN": [f"P{n}" for n in patient],
        time: times if time == "Seen" else (36 * visit).astype(str),
        "age": np.where(is_written_once & (visit > 0), "", (ages - 3 * visit).astype(str)),
        "sex": np.where(patient % 2, "F", "M"),
        "creatinine": creatinine.astype(str),
    }
    return cells, ages, CALCULATORS["egfr"](creatinine, ages, patient % 2)


@pytest.mark.parametrize(("time", "is_written_once"), [("Seen", False), ("Seen", True), ("Month", False)])
def test_an_age_at_entry_is_advanced_at_later_visits(time, is_written_once):
    cells, ages, egfr = visits_over_years(time, is_written_once)
    table = add_calculated_column(with_inferred_design(table_of(cells)), "eGFR", EGFR)
    column = table.named("eGFR")
    assert column.values == pytest.approx(egfr, abs=0.01, nan_ok=True) and recorded_ages(table).round(1).tolist() == [
        *ages
    ]
    assert set_calculation(table, column.id, column.spec.formula).named("eGFR").spec.formula == column.spec.formula
    new_patient = texts_from(column, [table.named(name).take(np.array([4])) for name in ("creatinine", "age", "sex")])
    assert new_patient.tolist() == [column.text(4)]


def test_a_recorded_egfr_follows_the_age_at_its_visit():
    cells, _, egfr = visits_over_years("Seen")
    recorded = np.where(np.isnan(egfr) | (np.arange(48) == 23), "", np.nan_to_num(egfr).round().astype(int).astype(str))
    table = with_inferred_design(table_of({**cells, "eGFR": recorded}))
    records = fit(table, FillSettings()).suggest(table).columns[table.named("eGFR").id]
    assert (records["value"][-1], records["grade"][-1]) == (egfr[23].round(), Grade.STRONG)


def test_the_pounds_of_children_are_not_taken_for_kilograms():
    cells = {"age": [7, 8, 9, 10], "weight": [52, 58, 63, 72], "height cm": [121, 127, 133, 139]}
    with pytest.raises(LacunaError, match="does not fit children in kg"):
        results(numbers(cells), "bmi(weight, height)")
    assert results(numbers(cells | {"weight": [24, 26, 29, 33]}), "round(bmi(weight, height))") == [16, 16, 16, 17]
