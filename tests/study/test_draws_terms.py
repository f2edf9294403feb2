"""Calculators, computed terms, visits and missing tails. Each study is synthetic, and is compared with itself whole."""

import numpy as np
import pytest

from engine.imputation import draw
from engine.modelling.analysis import Family
from engine.modelling.cox import Cox
from engine.modelling.regression import Linear, Logistic, expit
from engine.table import Role
from engine.table.calculators import CALCULATORS
from engine.table.edits import change_spec
from engine.table.formula import add_computed_column, sources_of
from engine.table.formula_supposed import supposed_values
from tests.study.test_draws_design import completed, last_slope, stated, table_with

CREATININE = "creatinine (mg/dL)"


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def kidneys(rng, size):
    age, female = rng.integers(25, 85, size), rng.random(size) < 0.5
    creatinine = np.exp(0.1 + 0.45 * rng.normal(size=size) - 0.15 * female).round(2)
    egfr = CALCULATORS["egfr"](creatinine, age, female).round()
    return {"age": age, "sex": np.where(female, "female", "male"), CREATININE: creatinine, "eGFR": egfr}


@pytest.mark.parametrize("role", [Role.FINDING, Role.OUTCOME])
def test_a_drawn_result_agrees_with_its_drawn_inputs(rng, role):
    columns = kidneys(rng, 300)
    table = table_with(columns, **{name: rng.random(300) < 0.2 for name in columns})
    draws = draw(change_spec(table, table.named("eGFR").id, role=role), 2)
    female = completed(draws, "sex") == table.named("sex").encode(["female"])
    calculated = CALCULATORS["egfr"](completed(draws, CREATININE), completed(draws, "age"), female)
    given = ~np.isnan(calculated)
    assert given.mean() > 0.98
    assert completed(draws, "eGFR")[given] == pytest.approx(calculated[given], rel=0.03, abs=1)


def test_a_child_without_a_result_is_still_drawn(rng):
    columns = kidneys(rng, 120)
    columns["age"][:10] = 12
    draws = draw(table_with(columns, eGFR=np.arange(120) % 4 == 0), 2)
    drawn = completed(draws, "eGFR")
    assert (drawn[:, 10:] == columns["eGFR"][10:]).all()
    assert np.isfinite(drawn).all()
    assert (drawn[0, :10] != drawn[1, :10]).any()


@pytest.mark.parametrize("is_stated", [False, True])
@pytest.mark.parametrize("name", ["eGFR", "raised"])
def test_a_term_that_follows_a_drawn_column_keeps_its_effect(rng, name, is_stated):
    columns, gaps = kidneys(rng, 1200), rng.random(1200) < 0.4
    term = columns["eGFR"] if name == "eGFR" else 1.0 * (columns[CREATININE] >= 1.3)
    y = term / term.std() + rng.normal(size=1200)
    table = table_with(columns | {"outcome": y}, **{CREATININE: gaps, "eGFR": gaps})
    table = add_computed_column(table, "raised", f"`{CREATININE}` >= 1.3") if name == "raised" else table
    draws = draw(table, 3, analysis=stated(table, Family.LINEAR, "outcome", name) if is_stated else None)
    found = np.mean([last_slope(Linear(y), drawn) for drawn in completed(draws, name)])
    assert found == pytest.approx(last_slope(Linear(y), term), rel=0.06)


@pytest.mark.parametrize(
    "formula", ["x / 2 + ln(x)", 'if(x > 3 and sex = "male", "high", "low")', "egfr(x, 50, sex)", "x >= 4"]
)
def test_a_formula_gives_for_supposed_values_what_it_gives_for_recorded_ones(rng, formula):
    columns = {"x": rng.integers(1, 90, 60) / 10, "sex": rng.choice(["female", "male"], 60)}
    whole = add_computed_column(table_with(columns), "term", formula)
    gaps = {"x": np.arange(60) % 3 == 0, "sex": np.arange(60) % 4 == 0}
    table = add_computed_column(table_with(columns, **gaps), "term", formula)
    term = table.named("term")
    evaluate = supposed_values(term, sources := sources_of(table)[term.id], sources)
    found = evaluate([whole.named(source.name).values for source in sources], np.arange(60))
    assert found == pytest.approx(whole.named("term").values, rel=1e-5)


def visits(rng, size):
    """Three visits each, and a finding that is the same at all of them."""
    patient = np.arange(size).repeat(3)
    return patient, rng.normal(size=size), {"patient_id": patient + 1, "week": np.tile([0, 4, 8], size)}


def test_a_fixed_covariate_keeps_its_curve_in_an_outcome_of_each_visit(rng):
    patient, x, columns = visits(rng, 800)
    y = (0.6 * x**2 + 0.7 * rng.normal(size=800))[patient] + 0.7 * rng.normal(size=2400)
    table = table_with(columns | {"x": x[patient], "outcome": y}, x=(rng.random(800) < 0.4)[patient])
    drawn = completed(draw(table, 3), "x")
    assert (drawn[:, ::3] == drawn[:, 2::3]).all()
    assert np.mean([last_slope(Linear(y), one, one**2) for one in drawn]) == pytest.approx(0.6, rel=0.1)


@pytest.mark.parametrize("varies", [0, 0.7])
def test_a_hazard_ratio_keeps_its_size_in_a_table_of_visits(rng, varies):
    patient, x, columns = visits(rng, 900)
    x = x[patient] + varies * rng.normal(size=2700)
    death, lost = 1000 * rng.exponential(size=900) / np.exp(x[::3]), rng.uniform(0, 3000, 900)
    days, died = 100 + np.ceil(np.minimum(death, lost)), death < lost
    gaps = rng.random(2700) < 0.4 if varies else (rng.random(900) < 0.4)[patient]
    table = table_with(columns | {"x": x, "survival_days": days[patient], "died": 1 * died[patient]}, x=gaps)
    found = np.mean([last_slope(Cox(days, died), drawn[::3]) for drawn in completed(draw(table, 3), "x")])
    assert found == pytest.approx(last_slope(Cox(days, died), x[::3]), rel=0.08)


def test_a_later_visit_keeps_its_bearing_on_an_outcome_that_is_had_once(rng):
    patient, x, columns = visits(rng, 1000)
    x = x[patient] + 0.8 * rng.normal(size=3000)
    died = 1 * (rng.random(1000) < expit(x[2::3]))
    table = table_with(columns | {"x": x, "died": died[patient]}, x=rng.random(3000) < 0.25 + 0.25 * died[patient])
    found = np.mean([last_slope(Logistic(died), drawn[2::3]) for drawn in completed(draw(table, 3), "x")])
    assert found == pytest.approx(last_slope(Logistic(died), x[2::3]), rel=0.12)


def test_a_tail_that_is_wholly_missing_is_reached(rng):
    x = np.exp(0.7 * rng.normal(size=1000))
    y = 3 * x + rng.normal(size=1000)
    drawn = completed(draw(table_with({"x": x, "outcome": y}, x=rng.random(1000) < expit(3 * (y - 5.5))), 3), "x")
    assert np.mean([last_slope(Linear(y), one) for one in drawn]) == pytest.approx(3, rel=0.08)


@pytest.mark.parametrize("names", [(CREATININE, "age"), (CREATININE, "sex"), ("sex", "eGFR")])
def test_two_results_agree_with_the_inputs_that_they_share(rng, names):
    columns, weight = kidneys(rng, 200), rng.normal(78, 14, 200).round(1)
    clearance = CALCULATORS["crcl"](columns[CREATININE], columns["age"], columns["sex"] == "female", weight).round()
    gaps = dict.fromkeys(names, np.arange(200) % 4 == 0)
    table = table_with(columns | {"weight (kg)": weight, "CrCl": clearance}, **gaps)
    draws = draw(table, 2)
    female = completed(draws, "sex") == table.named("sex").encode(["female"])
    inputs = completed(draws, CREATININE), completed(draws, "age"), female
    assert completed(draws, "eGFR") == pytest.approx(CALCULATORS["egfr"](*inputs), rel=0.03, abs=1)
    calculated = CALCULATORS["crcl"](*inputs, np.tile(weight, (2, 1)))
    assert completed(draws, "CrCl") == pytest.approx(calculated, rel=0.03, abs=1)


@pytest.mark.parametrize("is_dropout", [False, True])
@pytest.mark.parametrize("levels", [["no", "yes"], ["dry", "wet", "barking"]])
def test_a_category_lasts_as_long_in_missing_visits_as_in_recorded_ones(rng, levels, is_dropout):
    cough = rng.choice(levels, (600, 6))
    for visit in range(1, 6):
        cough[:, visit] = np.where(rng.random(600) < 0.75, cough[:, visit - 1], cough[:, visit])
    gaps = np.arange(6) >= rng.integers(1, 9, (600, 1)) if is_dropout else rng.random((600, 6)) < 0.4
    columns = {"patient_id": np.arange(600).repeat(6) + 1, "week": np.tile(np.arange(6) * 4, 600)}
    drawn = completed(draw(table_with(columns | {"cough": cough.ravel()}, cough=gaps.ravel()), 3), "cough")

    def lasting(values):
        return (values[..., 1:] == values[..., :-1])[..., gaps[:, 1:] & gaps[:, :-1]].mean()

    assert lasting(drawn.reshape(3, 600, 6)) == pytest.approx(lasting(cough), abs=0.04)


def test_the_gaps_of_a_short_table_take_errors_from_many_donors(rng):
    x, gaps = rng.normal(size=80), np.arange(80) % 4 == 0
    errors = np.where(np.arange(80) % 10 == 1, 10, 0.3 * rng.normal(size=80))
    drawn = completed(draw(table_with({"x": x, "y": 20 * x + errors}, y=gaps), 60), "y")
    assert np.mean((drawn - 20 * x)[:, gaps].max(0) > 6) > 0.9
