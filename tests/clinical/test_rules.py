"""Rules: which are found, and that edits, fills, draws and suspects follow them. All tables are synthetic."""

import numpy as np
import pytest

from engine.clinical.declarations import with_declarations
from engine.clinical.design.inference import with_inferred_design
from engine.clinical.questions import answer, open_questions
from engine.clinical.rules.cells import exceptions
from engine.clinical.rules.edits import remove_rules, state_rules
from engine.clinical.rules.wording import describe_rule
from engine.errors import LacunaError
from engine.filling import fit
from engine.filling.accept import accept
from engine.filling.checking.suspects import find_suspects
from engine.filling.settings import FillSettings
from engine.history import History
from engine.imputation import draw
from engine.table import METHODS, Grade, State
from engine.table.build import table_of
from engine.table.design import Rule, RuleKind
from engine.table.edits import delete_columns, delete_rows, set_cells

N = 80
ROWS = np.arange(N)


def built(columns, blank=None):
    cells = {name: ["" if value is None else str(value) for value in values] for name, values in columns.items()}
    for name, rows in (blank or {}).items():
        for row in rows:
            cells[name][row] = ""
    return with_inferred_design(table_of(cells))


def numbers(low, high, seed=0, count=N):
    return np.random.default_rng([seed, low, high]).integers(low, high, count)


def sentences(table):
    return [describe_rule(table, rule) for rule in table.design.rules]


def texts(table, name):
    column = table.named(name)
    return np.array([column.text(row) for row in range(len(table))])


@pytest.fixture(params=[*METHODS, "draws"])
def completed(request):
    """The completed tables by each method, and by draws."""

    def complete(table):
        if request.param != "draws":
            return [accept(table, fit(table, FillSettings(request.param), gaps_only=True).suggest(table))]
        draws = draw(table, 4)
        return [
            table.with_columns(
                *(c.with_cells(draws.rows[c.id], c.spell(draws.values[c.id][k])) for c in map(table.column, draws.rows))
            )
            for k in range(4)
        ]

    return complete


def drinking(none=None, blank=None):
    drinks = ROWS % 2 == 1
    columns = {
        "weight": numbers(50, 110),
        "drinks": np.where(drinks, "yes", "no"),
        "glasses": np.where(drinks, numbers(1, 30), none),
    }
    return built(columns, blank or {"glasses": [0, 1, 2, 3, 4, 5], "drinks": [2, 3, 4, 5, 6, 7]})


def test_a_column_that_does_not_apply_stays_empty(completed):
    table = drinking()
    assert sentences(table) == ["“glasses” applies only if “drinks” is “yes”."]
    for done in completed(table):
        assert np.array_equal(texts(done, "glasses") != "", texts(done, "drinks") == "yes")
        assert texts(done, "drinks")[7] == "yes"


def test_an_implied_value_is_given(completed):
    for done in completed(drinking(0)):
        assert "" not in texts(done, "glasses")
        assert np.array_equal(texts(done, "glasses") == "0", texts(done, "drinks") == "no")


def test_a_threshold_is_found_but_not_a_slope():
    age = numbers(30, 80, count=300)
    psa = numbers(1, 40, count=300)
    assert sentences(built({"age": age, "psa": np.where(age >= 50, psa, None)})) == [
        "“psa” applies only if “age” is 50 or more."
    ]
    chance = 1 / (1 + np.exp(-(age - 50) / 5))
    assert not sentences(built({"age": age, "psa": np.where(np.random.default_rng(0).random(300) < chance, psa, None)}))


def test_a_run_of_blanks_at_the_end_of_a_slope_is_no_threshold():
    age, psa = np.arange(300) / 5 + 20, numbers(1, 40, count=300)
    blanks = [*range(30), *range(32, 120, 4), *range(120, 200, 10)]
    assert not sentences(built({"age": age.round(1), "psa": psa}, {"psa": blanks}))
    evenly = built({"age": age.round(1), "psa": psa}, {"psa": [*range(30), *range(32, 300, 9)]})
    assert sentences(evenly) == ["“psa” applies only if “age” is 26 or more."]


@pytest.mark.parametrize(("others", "is_rule"), [(range(20, 800, 5), False), ((), True)])
def test_a_rare_level_is_a_condition_only_if_it_explains_the_blanks(others, is_rule):
    columns = {"rash": np.where(np.arange(800) < 12, "yes", "no"), "crp": numbers(1, 40, count=800)}
    assert bool(sentences(built(columns, {"crp": [*range(11), *others]}))) == is_rule


def test_parts_stay_within_wholes(completed):
    cores = numbers(1, 25)
    hit = (cores * np.random.default_rng(1).random(N)).round().astype(int)
    columns = {"age": numbers(30, 80), "chol": numbers(150, 300), "cores": cores, "involved": hit}
    table = built(columns, {"involved": [*np.argsort(cores)[:6], 0, 1], "cores": [*np.argsort(-hit)[:4], 0, 1]})
    assert sentences(table) == ["“involved” is at most “cores”."]
    for done in completed(table):
        assert not np.any(done.named("involved").values_with_fills > done.named("cores").values_with_fills)


def test_clipping_never_raises_a_grade():
    size = numbers(1, 60)
    table = built({"a": size, "b": 2 * size + numbers(0, 3), "cap": numbers(200, 300)}, {"b": range(10)})
    table = remove_rules(set_cells(table, table.named("cap").id, range(10), ["5"]), table.design.rules)
    table = state_rules(table, [Rule(RuleKind.AT_MOST, (table.named("b").id,), table.named("cap").id)])
    model = fit(table, FillSettings())
    raw, ruled = (one.suggest(table).columns[table.named("b").id] for one in (model.unruled, model))
    clipped = raw["value"] > 5
    assert clipped.any() and np.all(ruled["value"] <= 5) and np.all(ruled["high"] <= 5)
    assert np.all(ruled["grade"][clipped] == Grade.WEAK) and np.all(ruled["grade"] <= raw["grade"])


def test_exactly_one_is_chosen(completed):
    columns = {f"blood {k}": np.where(numbers(0, 4) == k, "yes", "no") for k in range(4)}
    table = built({"age": numbers(30, 80), **columns}, {name: [*range(6), 10 + k] for k, name in enumerate(columns)})
    assert [rule.kind for rule in table.design.rules] == [RuleKind.EXACTLY_ONE]
    for done in completed(table):
        assert np.all(sum(texts(done, name) == "yes" for name in columns) == 1)


def test_a_patient_has_one_value_in_a_fixed_column(completed):
    patient = ROWS // 4
    height = numbers(150, 200)[patient]
    columns = {"patient": [f"P{p}" for p in patient], "visit": ROWS % 4, "height": height, "pulse": numbers(50, 110)}
    table = built(columns, {"height": [0, 1, 2, 3, 4, 6, 9]})
    for done in completed(table):
        assert list(texts(done, "height")[4:]) == list(map(str, height[4:]))
        assert len(set(texts(done, "height")[:4])) == 1 and texts(done, "height")[0]
    model, column = fit(table, FillSettings()), table.named("height")
    assert (
        model.suggest(table, np.array([2])).at(2, column.id)["value"] == model.suggest(table).at(2, column.id)["value"]
    )
    assert "patient's own value" in model.explain(table, 4, column.id).remark


@pytest.mark.parametrize("title", ["Repeat Instrument", "sheet"])
def test_only_a_rows_own_form_is_filled(completed, title):
    form = np.array(["", "ecg", "ecg", "bloods"])[ROWS % 4]
    columns = {
        "Record ID": ROWS // 4 + 1,
        title: form,
        "height": np.where(form == "", numbers(150, 200), None),
        "qt": np.where(form == "ecg", numbers(350, 480), None),
        "urea": np.where(form == "bloods", numbers(2, 30), None),
    }
    for done in completed(built(columns, {"qt": [1], "height": [4]})):
        assert list(texts(done, title)) == list(form)
        for name, own in (("height", ""), ("qt", "ecg"), ("urea", "bloods")):
            assert np.array_equal(texts(done, name) != "", form == own)


def test_nothing_is_measured_after_death_in_a_wide_table(completed):
    days = np.where(ROWS < 6, [20, 50, 80, 300, 400, 500] + [0] * (N - 6), None)
    columns = {
        "weight": numbers(50, 99),
        "weight month 6 kg": numbers(50, 100),
        "dead": (ROWS < 6) * 1,
        "days to death": days,
    }
    table = with_declarations(
        built(columns, {"weight month 6 kg": [0, 1, 2, 3, 9]}), {"weight month 6 kg": {"role": "finding"}}
    )
    for done in completed(table):
        assert list(np.flatnonzero(texts(done, "weight month 6 kg") == "")) == [0, 1, 2]


def test_nothing_is_measured_at_visits_after_death(completed):
    columns = {
        "patient": [f"P{row // 4}" for row in ROWS],
        "visit date": [f"2020-0{1 + 2 * (row % 4)}-1{row // 8}" for row in ROWS],
        "date of death": ["2020-04-01"] + [None] * (N - 1),
        "pulse": numbers(50, 110),
    }
    for done in completed(built(columns, {"pulse": [1, 2, 3, 7]})):
        assert list(np.flatnonzero(texts(done, "pulse") == "")) == [2, 3]


def test_noise_gets_no_rules():
    found = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        count = rng.choice([15, 40, 150])
        columns = {f"x{j}": rng.integers(0, [2, 2, 3, 5, 30, 100][j % 6], count) for j in range(12)}
        found += bool(built(columns, {name: np.flatnonzero(rng.random(count) < 0.25) for name in columns}).design.rules)
    assert found <= 2


def test_confirmed_blanks_are_not_applicable_and_follow_their_parent():
    history = History(drinking())
    drinks, glasses = (history.table.named(name).id for name in ("drinks", "glasses"))
    (question,) = open_questions(history.table)

    def state(row):
        return history.table.column(glasses).state(row)

    assert state(0) == State.GAP
    history.apply("", lambda table: answer(table, question.key, "yes"))
    assert (state(0), state(1), state(2)) == (State.NOT_APPLICABLE, State.GAP, State.GAP)
    assert not list(open_questions(history.table))
    history.apply("", lambda table: accept(table, fit(table, FillSettings()).suggest(table)))
    history.apply("", lambda table: set_cells(table, drinks, [0, 1, 9], ["yes", "no", "no"]))
    assert (state(0), state(1), state(9)) == (State.GAP, State.NOT_APPLICABLE, State.OBSERVED)
    history.apply("", lambda table: delete_rows(table, [0]))
    assert state(0) == State.NOT_APPLICABLE
    history.apply("", lambda table: delete_columns(table, [drinks]))
    assert State.NOT_APPLICABLE not in history.table.column(glasses).states


def test_a_column_that_stops_applying_takes_its_dependants_along():
    table = built({"a": ["no", "yes"], "b": ["", "yes"], "c": ["", ""]})
    rules = [Rule(RuleKind.APPLIES_IF, (2,), 1, ("yes",)), Rule(RuleKind.APPLIES_IF, (1,), 0, ("yes",))]
    history = History(state_rules(table, rules))
    assert list(history.table.column(2).states) == [State.NOT_APPLICABLE, State.GAP]
    history.apply("", lambda table: set_cells(table, 0, [0], ["yes"]))
    assert list(history.table.column(2).states) == [State.GAP, State.GAP]


def test_a_removed_rule_is_not_found_again():
    table = drinking()
    assert not with_inferred_design(remove_rules(table, table.design.rules)).design.rules


def test_the_explanation_names_the_rule():
    for table, words in ((drinking(), "A rule leaves this gap empty."), (drinking(0), "A rule gives this value.")):
        assert fit(table, FillSettings()).explain(table, 0, table.named("glasses").id).remark.startswith(words)


def test_exceptions_are_suspects():
    table = drinking()
    table = with_inferred_design(set_cells(table, table.named("glasses").id, [10], ["12"]))
    assert [list(np.flatnonzero(broken)) for _, _, broken in exceptions(table, table.design.rules[0])] == [[10]]
    assert (10, "glasses", "no value") in [(s.row, s.column.name, s.demand) for s in find_suspects(table).cells]


def test_a_fixed_column_that_differs_is_a_suspect():
    rows = np.arange(300)
    height = numbers(150, 200, count=100)[rows // 3] + (rows == 3)
    table = built({"patient": [f"P{row // 3}" for row in rows], "visit": rows % 3, "height": height})
    assert [(s.row, s.demand) for s in find_suspects(table).cells] == [(3, f"{height[4]}, as at another visit")]


def test_rules_are_stated_in_columns():
    stated = with_declarations(drinking(), {"glasses": {"applies_if": {"column": "weight", "low": 60}}})
    assert sentences(stated) == ["“glasses” applies only if “weight” is 60 or more."]
    assert not with_declarations(drinking(), {"glasses": {"applies_if": False}}).design.rules
    for wrong in ({"at_most": "drinks"}, {"applies_if": {"column": "drinks", "is": "often"}}, {"implies": 3}):
        with pytest.raises(LacunaError):
            with_declarations(drinking(), {"glasses": wrong})
