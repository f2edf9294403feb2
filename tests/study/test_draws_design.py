"""The draws respect the design. Each study is synthetic, and is compared with itself before the gaps."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.clinical.design.inference import inferred
from engine.imputation import draw
from engine.imputation.account import Convergence, Traces
from engine.imputation.description import describe
from engine.imputation.monte_carlo import draws_needed
from engine.imputation.outcome import Factor, OutcomeModel, Response
from engine.imputation.shift import shifted
from engine.modelling.analysis import Family, StatedAnalysis
from engine.modelling.cox import Cox
from engine.modelling.regression import Linear, Logistic, expit, regress
from engine.table import Role, Scale
from engine.table.build import table_of
from engine.table.edits import change_design, change_spec
from engine.table.formula import add_computed_column

SIZE = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def table_with(columns, **gaps):
    frame = pd.DataFrame(columns).round(3).astype(str)
    return inferred(table_of({name: frame[name].mask(gaps.get(name, frame[name] == ""), "") for name in frame}))


def stated(table, family, outcome, *terms):
    terms = tuple(tuple(table.named(name).id for name in term.split(":")) for term in terms)
    if family == Family.COX:
        return StatedAnalysis(family, follow_up=table.design.follow_ups[0], terms=terms)
    return StatedAnalysis(family, table.named(outcome).id, "1", terms=terms)


def completed(draws, name):
    return np.array([draws.completed(draws.table.named(name), number) for number in range(draws.count)])


def last_slope(likelihood, *terms):
    ones = [] if isinstance(likelihood, Cox) else [np.ones(len(terms[0]))]
    return regress(likelihood, np.column_stack([*ones, *terms])).slopes[-1]


@pytest.mark.parametrize("form", ["days", "dates", "stated"])
def test_a_hazard_ratio_keeps_its_size(rng, form):
    x, death = rng.normal(size=SIZE), rng.exponential(size=SIZE)
    death, lost = 1000 * death / np.exp(x), rng.uniform(0, 3000, SIZE)
    days, died = np.ceil(np.minimum(death, lost)), death < lost
    columns, gaps = {"x": x, "time": days, "status": 1 * died}, {"x": rng.random(SIZE) < 0.35}
    if form == "dates":
        start = np.datetime64("2012-01-01") + rng.integers(1500, size=SIZE)
        end = (start + days.astype(int)).astype(str)
        columns = {"x": x, "date_of_surgery": start.astype(str), "date_of_death": end, "date_last_seen": end}
        gaps |= {"date_of_death": ~died, "date_last_seen": died}
    table = table_with(columns, **gaps)
    draws = draw(table, 4, analysis=stated(table, Family.COX, "", "x") if form == "stated" else None)
    found = np.mean([last_slope(Cox(days, died), drawn) for drawn in completed(draws, "x")])
    assert found == pytest.approx(last_slope(Cox(days, died), x), rel=0.06)
    assert "a Cox model of" in " ".join(describe(draws))
    assert draws.method.is_compatible == (form == "stated")


@pytest.mark.parametrize("is_stated", [False, True])
def test_a_curve_holds_though_both_its_tails_are_missing(rng, is_stated):
    x = rng.normal(50, 10, SIZE)
    y = 0.008 * (x - 50) ** 2 + rng.normal(size=SIZE)
    table = table_with({"x": x, "outcome": y}, x=rng.random(SIZE) < expit(y - 1.6))
    draws = draw(table, 4, analysis=stated(table, Family.LINEAR, "outcome", "x", "x:x") if is_stated else None)
    found = np.mean([last_slope(Linear(y), drawn, drawn**2) for drawn in completed(draws, "x")])
    assert found == pytest.approx(0.008, rel=0.1)


def test_a_yes_or_no_finding_keeps_its_interaction_with_the_arm(rng):
    arm, x = rng.integers(2, size=(2, SIZE))
    died = 1 * (rng.random(SIZE) < expit(2 * arm * x - x))
    draws = draw(table_with({"arm": arm, "x": x, "died": died}, x=rng.random(SIZE) < 0.4), 6)
    found = np.mean([last_slope(Logistic(died), arm, drawn, arm * drawn) for drawn in completed(draws, "x")])
    assert found == pytest.approx(last_slope(Logistic(died), arm, x, arm * x), rel=0.2)


def test_arms_have_slopes_of_their_own_where_no_outcome_is_known_as_one(rng):
    arm, x = rng.integers(2, size=SIZE), rng.normal(size=SIZE)
    y = arm * x + rng.normal(size=SIZE)
    draws = draw(table_with({"arm": arm, "x": x, "y": y}, x=rng.random(SIZE) < 0.4), 4)
    found = np.mean([last_slope(Linear(y), arm, drawn, arm * drawn) for drawn in completed(draws, "x")])
    assert found == pytest.approx(1, rel=0.12)


@pytest.mark.parametrize("name", ["outcome", "y"])
def test_the_effect_within_centres_holds(rng, name):
    centre, levels = np.arange(SIZE) // 20, rng.normal(size=SIZE // 20)
    x = levels[centre] + rng.normal(size=SIZE)
    y = 0.5 * x - 2 * levels[centre] + rng.normal(size=SIZE)
    draws = draw(table_with({"centre": centre + 1, "x": x, name: y}, x=rng.random(SIZE) < 0.35), 4)

    def within(x):
        return last_slope(Linear(y), x - np.bincount(centre, x)[centre] / 20)

    assert np.mean(list(map(within, completed(draws, "x")))) == pytest.approx(within(x), rel=0.1)
    assert draws.method.centre == "centre"


def test_those_who_leave_go_on_along_their_own_course(rng):
    arm, week = np.arange(400)[:, None] % 2, np.array([0, 4, 8, 12])
    sbp = (140 + 10 * rng.normal(size=(400, 1)) - arm * week + 4 * rng.normal(size=(400, 4))).round()
    left = np.pad(np.logical_or.accumulate(sbp[:, :3] > 148, 1), ((0, 0), (1, 0)))
    columns = {"patient_id": np.arange(400)[:, None] + 1, "arm": arm, "week": week, "sbp": sbp}
    table = table_with({name: np.broadcast_to(c, sbp.shape).ravel() for name, c in columns.items()}, sbp=left.ravel())
    draws = draw(table, 4)
    last = completed(draws, "sbp").reshape(4, 400, 4)[..., -1]
    assert [last[:, side::2].mean() for side in (0, 1)] == pytest.approx([sbp[s::2, -1].mean() for s in (0, 1)], abs=1)
    assert sbp[~left[:, -1], -1].mean() < sbp[:, -1].mean() - 3
    assert draws.method.courses == ("sbp",)


@pytest.fixture
def trial(rng):
    x, died = rng.normal(size=300), rng.random(300) < 0.4
    columns = {"arm": rng.choice(["placebo", "drug"], 300), "x": x, "smoker": rng.choice(["no", "yes"], 300)}
    columns |= {"time": rng.integers(1, 900, 300), "died": np.where(died, "yes", "no")}
    columns |= {"outcome": x + rng.normal(size=300)}
    gaps = {name: rng.random(300) < (0.05 if name in ("time", "died") else 0.2) for name in columns}
    causes = rng.choice(["cancer", "heart", "other"], 300)
    table = table_with(columns | {"cause of death": causes}, **gaps, **{"cause of death": ~died})
    return add_computed_column(table, "double", "2 * x")


def test_outcomes_are_drawn_but_never_arms_follow_up_or_what_does_not_apply(trial):
    draws = draw(trial, 2)
    assert {trial.column(key).name for key in draws.rows} - {"cause of death"} == {"x", "smoker", "outcome", "double"}
    alive = trial.named("died").values == trial.named("died").encode(["no"])
    assert np.isnan(completed(draws, "cause of death")[:, alive]).all()
    gaps = trial.named("outcome").gaps
    assert np.corrcoef(completed(draws, "x")[0, gaps], completed(draws, "outcome")[0, gaps])[0, 1] > 0.4


def test_the_export_holds_the_drawn_outcomes(lacuna, rng, tmp_path):
    frame = pd.DataFrame({"x": rng.normal(size=60), "outcome": rng.normal(size=60)}).round(2)
    frame.assign(outcome=frame.outcome.mask(frame.index < 9)).to_csv(tmp_path / "in.csv", index=False)
    status, said, warned = lacuna("fill", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--draws", "auto")
    stacked = pd.read_csv(tmp_path / "out.csv")
    assert (status, stacked.outcome.isna().sum()) == (0, 9)
    assert f"Drew 9 gaps {stacked['.imp'].max()} times" in said
    assert "stay" not in said + warned
    assert (stacked["Estimated cells"] == "outcome").sum() == 9 * stacked[".imp"].max()


def test_an_analysis_keeps_its_columns_and_their_sources(trial):
    draws = draw(trial, 2, analysis=stated(trial, Family.LINEAR, "outcome", "arm", "double"))
    assert {trial.column(key).name for key in draws.rows} == {"x", "outcome", "double"}


def test_a_shift_moves_only_drawn_values_and_what_is_computed_from_them(trial):
    draws, x = draw(trial, 2), trial.named("x")
    half = np.arange(len(trial)) < 150
    moved = shifted(draws, x.id, 1.5, half)
    assert completed(moved, "x") - completed(draws, "x") == pytest.approx(np.tile(1.5 * (x.gaps & half), (2, 1)))
    assert completed(moved, "double") == pytest.approx(2 * completed(moved, "x"))


def test_more_uncertainty_from_gaps_continues_the_same_chain(trial):
    few, many = (draw(trial.take(np.arange(50)), None, from_gaps=lambda _, s=share: s) for share in (0.05, 0.3))
    assert (few.count, many.count) == (20, 30)
    assert np.array_equal(completed(many, "x")[:20], completed(few, "x"))
    assert [draws_needed(share) for share in (0.1, 0.5, 0.8)] == [10, 60, 130]


def test_a_trace_that_drifts_or_sticks_has_not_settled(rng):
    noise = rng.normal(size=(4, 86))
    means = noise * [[1], [1], [0.1], [0]] + [np.zeros(86), np.arange(86) / 15, np.sin(np.arange(86) / 7), np.ones(86)]
    assert Traces((1, 2, 3, 4), means, 10, 4).unsettled == [2, 3]
    assert Traces((1,), means[:1], 10, 4).verdict == Convergence.SETTLED
    assert Traces((1,), means[:1, :14], 10, 4).verdict == Convergence.TOO_SHORT


def test_the_outcome_models_likelihood_is_the_regressions(rng):
    values = rng.normal(size=(20_000, 3))
    a, b, _ = values.T
    values[:, 2] = rng.random(len(a)) < expit(a + 0.5 * a * b)
    response, terms = (
        Response("y", Family.LOGISTIC, Factor(2, 1.0), frozenset({2})),
        [(Factor(0),), (Factor(0), Factor(1))],
    )
    model, rows = OutcomeModel(response, terms, values, np.arange(len(a)), None, rng), np.arange(20)
    for level, found in zip((-1, 1), model.log_likelihood({0: np.repeat([[-1.0], [1]], 20, 1)}, rows), strict=True):
        chances = expit(level * (1 + 0.5 * b[rows]))
        assert np.exp(found) == pytest.approx(np.where(values[rows, 2], chances, 1 - chances), abs=0.03)


CELL = st.sampled_from(["", "0", "1", "1", "2.5", "-3", "1e6", "7", "8", "9"])
FLAG = st.sampled_from(["", "0", "1", "0", "1"])


@pytest.mark.filterwarnings("error")
@given(
    st.lists(st.tuples(CELL, CELL, FLAG, FLAG, st.sampled_from(["", "a", "b", "c"]), CELL), min_size=8, max_size=30),
    st.sampled_from([None, Family.LINEAR, Family.LOGISTIC]),
    st.sampled_from([None, "patient", "centre"]),
    st.sampled_from([1, 4]),
)
def test_any_study_gets_a_value_for_every_gap(rows, family, cluster, copies):
    cells = dict(zip(["x", "y", "died", "arm", "word", "z"], zip(*rows * copies, strict=True), strict=True))
    table = table_of(cells | {"group": [f"G{row // 3}" for row in range(len(rows) * copies)]})
    roles = {"y": Role.OUTCOME, "died": Role.OUTCOME, "arm": Role.TREATMENT, "group": Role.IDENTIFIER}
    for name in table.names:
        scale = Scale.INTERVAL if name in "xyz" else Scale.NOMINAL
        table = change_spec(table, table.named(name).id, scale=scale, role=roles.get(name, Role.FINDING))
    table = change_design(table, **{"patient": None} | ({cluster: table.named("group").id} if cluster else {}))
    outcome = "y" if family == Family.LINEAR else "died"
    draws = draw(table, 2, analysis=family and stated(table, family, outcome, "arm", "word", "x", "x:x", "arm:x"))
    assert all(np.isfinite(drawn).all() for drawn in draws.values.values())


@pytest.mark.parametrize("is_step", [False, True])
def test_gaps_that_only_gather_among_early_deaths_are_drawn(rng, is_step):
    days = rng.permutation(500) + 1
    gaps = (days <= 10) | np.where(days <= 40, (days % 2 == 0) & (not is_step), days % 5 == 0)
    died = (days <= 40) | (days % 2 == 0)
    table = table_with(
        {"x": rng.normal(size=500), "days to death": days, "died": 1 * died}, x=gaps, **{"days to death": ~died}
    )
    assert np.isnan(completed(draw(table, 1), "x")).sum() == (10 if is_step else 0)


def test_a_skewed_finding_is_drawn_into_the_tail_that_is_missing(rng):
    x = np.exp(0.5 * rng.normal(size=SIZE))
    y = 3 * x + rng.normal(size=SIZE)
    gaps = rng.random(SIZE) < expit(y - 5)
    drawn = completed(draw(table_with({"x": x, "outcome": y}, x=gaps), 4), "x")
    assert np.mean([last_slope(Linear(y), one) for one in drawn]) == pytest.approx(last_slope(Linear(y), x), rel=0.04)
