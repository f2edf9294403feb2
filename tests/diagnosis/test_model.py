from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.diagnosis import wording
from engine.diagnosis.cases import past_cases
from engine.diagnosis.ensemble import Ensemble
from engine.diagnosis.entropy_rule import edges_of
from engine.diagnosis.experts.logistic import expected
from engine.diagnosis.model import fit
from engine.diagnosis.settings import DiagnosisSettings, change_diagnosis_settings, with_share
from engine.diagnosis.training import masked
from engine.diagnosis.validation import RuleRecord, validate, validate_table
from engine.errors import LacunaError
from engine.modelling import Dataset
from engine.modelling.performance import Rate
from engine.progress import Cancelled, Progress
from engine.table import Mark
from engine.table.edits import change_spec, delete_rows, set_cells


def test_typical_patients_get_their_diagnosis_with_its_reasons(model, consult):
    assert model.cases.names == ("cold", "flu", "measles")
    assert consult(model, fever="36.8", rash="no").ranking[0] == 0
    assert consult(model, fever="39.2", rash="no").ranking[0] == 1
    result = consult(model, fever="39.2", rash="yes", noise="50")
    assert result.ranking[0] == 2
    assert not result.not_excluded[0]
    assert [reason.finding for reason in result.reasons(2, True)][:2] == [2, 0]
    assert result.reasons(0, False)[0].finding == 0
    assert {case.diagnosis for case in result.similar[:3]} == {2}


def test_with_nothing_known_the_answer_is_the_shares(model, consult):
    result = consult(model)
    assert result.probabilities == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=1e-6)
    assert result.not_excluded.all()
    assert not result.similar and not result.unlike


def test_unknown_is_no_evidence_even_where_past_gaps_follow_the_diagnosis(cells_of, build, consult):
    cells = cells_of(300)
    cells["noise"] = ["" if dx == "flu" else text for dx, text in zip(cells["dx"], cells["noise"], strict=True)]
    model = fit(past_cases(build(cells)))
    assert consult(model).probabilities == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=1e-6)
    without, measured = (consult(model, rash="no", **more).probabilities[1] for more in ({}, {"noise": "50"}))
    assert without == pytest.approx(0.39, abs=0.06)
    assert measured == pytest.approx(without, abs=0.1)


def test_shares_act_by_bayes_rule(model, consult):
    shares = {"cold": 0.1, "flu": 0.9, "measles": 0}
    usual, adjusted = consult(model, fever="38"), consult(model, shares, fever="38")
    wanted = usual.probabilities / usual.shares * [0.1, 0.9, 0]
    assert adjusted.probabilities == pytest.approx(wanted / wanted.sum())
    assert wording.status(adjusted, 2) == "set aside by you"
    assert consult(model, {"gout": 1.0}).shares.tolist() == usual.shares.tolist()
    assert model.cases.shares(DiagnosisSettings(shares={"99": shares})).tolist() == usual.shares.tolist()
    assert with_share([0.5, 0.3, 0.2], 0, 0.75) == pytest.approx([0.75, 0.15, 0.1])


def test_the_next_question_is_informative_new_and_obtainable(model, consult):
    assert consult(model).questions[0].column.name in ("fever", "fever_f")
    assert consult(model, fever="39.3").questions[0].column.name == "rash"
    assert consult(model, unobtainable=["fever", "fever_f"]).questions[0].column.name == "rash"


def test_tagged_findings_give_the_best_question_of_each_source(clinic, model, consult):
    for name, source in {"fever": "bedside", "fever_f": "bedside", "rash": "invasive"}.items():
        clinic = change_spec(clinic, clinic.named(name).id, source=source)
    tagged = fit(past_cases(clinic), earlier=model)
    assert tagged.predictor.ensemble is model.predictor.ensemble
    sources = [question.column.spec.source for question in consult(tagged).questions]
    assert sources == ["bedside", "bedside", "invasive"]
    assert consult(tagged, fever="38").questions[-1].column.name == "rash"
    assert consult(tagged, fever="39.3", gentle=False).questions[0].column.name == "rash"


def test_a_model_is_not_kept_once_its_cases_have_moved(clinic):
    table = set_cells(clinic, clinic.named("dx").id, [0], [""])
    shorter = past_cases(delete_rows(table, [0]))
    held = fit(shorter, earlier=fit(past_cases(table))).held_out.cases
    assert np.array_equal(held.labels, shorter.table.diagnosis.values[held.rows])


def test_an_unheard_of_combination_is_unlike_any_past_case(model, consult):
    assert not consult(model, fever="39", fever_f="102.2", rash="no", noise="50").unlike
    assert consult(model, fever="40.4", fever_f="96.5", rash="no", noise="50").unlike


def test_a_rare_diagnosis_is_never_excluded(cells_of, build, consult):
    cells = cells_of(60)
    cells["dx"][:3] = "plague", "rabies", "rabies"
    result = consult(fit(past_cases(build(cells))), fever="36.9", rash="no")
    assert result.probabilities.sum() == pytest.approx(1)
    assert [wording.status(result, at) for at in (3, 4)] == ["too rare to exclude"] * 2
    assert result.not_excluded[3:].all()
    assert "plague and rabies" in validate(result.model, edges_of(result.cases, {})).notes[0]


def test_the_smallest_table_with_extreme_numbers_works(build, consult):
    model = fit(past_cases(build({"noise": ["99999999999999", "", "0", "", "0"], "dx": list("aabbc")})))
    assert consult(model, noise="3").probabilities.sum() == pytest.approx(1)
    assert validate(model, edges_of(model.cases, {})).checks[0].overall_coverage == Rate(5, 5)


def test_the_same_table_gives_the_same_model_and_a_batch_equals_its_patients(clinic, model):
    values = masked(model.cases.data.values[:30], 0.5, np.random.default_rng(0))
    again, shares = fit(past_cases(clinic)).predictor, model.predictor.shares
    together = model.predictor.predict(values, shares).probabilities
    alone = [again.predict(patient[None], shares).probabilities[0] for patient in values]
    assert together == pytest.approx(np.array(alone), abs=1e-4)


def test_every_expert_learns_a_threshold():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 4))
    sample = Dataset.from_arrays(values, (values[:, 1] > 0.5).astype(int))
    evidence = Ensemble.fit(sample, rng).scores(np.array([[0, 1.5, np.nan, 0], [0, -1, np.nan, 0]])).evidence
    assert (evidence.argmax(2) == [[1], [0]]).all()


@given(st.integers(0, 10_000))
def test_expected_values_equal_the_gaussian_formula(seed):
    rng = np.random.default_rng(seed)
    covariance = np.cov(rng.normal(size=(6, 20))) + 0.05 * np.eye(6)
    rows = masked(rng.normal(size=(5, 6)), 0.5, rng)
    for row, found in zip(rows, expected(rows, covariance), strict=True):
        known = ~np.isnan(row)
        assert found == pytest.approx(covariance[:, known] @ np.linalg.solve(covariance[known][:, known], row[known]))


def test_repeated_visits_do_not_flatter_the_validation(build):
    rng = np.random.default_rng(0)
    cells = {"id": np.arange(50), "dx": np.arange(50) % 2, "fever": rng.random(50), "noise": rng.random(50)}
    validation = validate_table(build({name: np.repeat(values, 4).astype(str) for name, values in cells.items()}))
    assert all(rule.accuracy.value < 0.72 for rule in validation.checks[0].rules)
    assert "of 50 patients, each held out with all their visits" in " ".join(validation.notes)


def test_validation_counts_every_case_once(model):
    every, half = validate(model, edges_of(model.cases, {})).checks
    assert all(rule.confusion.sum(1).tolist() == [60, 40, 20] for rule in (*every.rules, *half.rules))
    assert every.rules[0].accuracy.value > max(0.85, half.rules[0].accuracy.value)
    assert min(every.overall_coverage.value, half.overall_coverage.value) >= 0.93
    assert sum(rate.total for _, rate in every.evaluation.risks[0].calibration_groups) == 120


def test_rates_have_their_textbook_values():
    cases = Dataset.from_arrays(np.zeros((20, 1)), np.repeat([0, 1], 10))
    record = RuleRecord("rule", cases, np.repeat([0, 1, -1, 0, 1], [8, 1, 1, 3, 7]))
    assert (record.accuracy, record.declined) == (Rate(15, 20), Rate(1, 20))
    assert (record.sensitivity(0), record.specificity(0)) == (Rate(8, 10), Rate(7, 10))
    assert (record.positive_predictive_value(0), record.negative_predictive_value(0)) == (Rate(8, 11), Rate(7, 9))
    assert Rate(81, 263).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert [str(Rate(0, 0)), str(Rate(999, 1000)), str(Rate(20, 20))] == ["–", ">99% (99–100)", "100% (83–100)"]


def test_a_row_takes_all_of_its_patients_visits_out(cells_of, build):
    cells = cells_of()
    cells["id"][7] = cells["id"][90] = cells["id"][3]
    cases = past_cases(build(cells), without_row=7)
    assert set(range(120)) - set(cases.data.rows) == {3, 7, 90}


def test_accepted_fills_and_left_out_findings_are_not_learnt_from(clinic):
    table = clinic.with_columns(clinic.named("fever").with_marks(np.array([0]), Mark.FILLED))
    cases = past_cases(change_diagnosis_settings(table, left_out=[clinic.named("rash").id]))
    assert [column.name for column in cases.findings] == ["fever", "fever_f", "noise"]
    assert np.isnan(cases.data.values[0, 0])


def test_a_column_that_gives_the_diagnosis_away_is_left_out(cells_of, build):
    cells = cells_of()
    cells["ward"] = [dx[0] for dx in cells["dx"]]
    cells["noise"] = [str(100 * len(dx) + row % 37) for row, dx in enumerate(cells["dx"])]
    cells["surname"] = [f"name {row}" for row in range(120)]
    cases = past_cases(build(cells))
    assert [column.name for column in cases.giveaways] == ["noise", "ward"]
    assert [column.name for column in cases.findings] == ["fever", "fever_f", "rash", "surname"]


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"rash": "ynynyn"}, "Choose the column"),
        ({"rash": "ynynyn", "dx": "aaaaaa"}, "two different diagnoses"),
        ({"rash": "yny", "dx": "aab"}, "At least 5"),
        ({"rash": "yyyyyy", "dx": "ababab"}, "no finding"),
        ({"rash": "yn" * 6, "dx": "abcdefghijkl"}, "too many"),
    ],
)
def test_a_table_that_cannot_diagnose_says_why(build, cells, problem):
    with pytest.raises(LacunaError, match=problem):
        past_cases(build(cells))


def test_thinning_spares_a_rare_diagnosis():
    labels = (np.arange(50_000) < 30).astype(int)
    sample = Dataset.from_arrays(np.zeros((50_000, 1)), labels)
    common, rare = sample.sample(1000, 200, np.random.default_rng(0)).counts
    assert rare == 30 and 900 < common < 1100


def test_thinning_keeps_every_diagnosis_of_a_table_that_was_simulated_with_the_same_seed():
    labels = np.random.default_rng(0).choice(2, 10_000)
    sample = Dataset.from_arrays(np.zeros((len(labels), 1)), labels)
    assert sample.sample(1000, 200, np.random.default_rng(0)).counts == pytest.approx([500, 500], abs=20)


def test_a_model_of_a_sample_answers_at_the_whole_tables_shares(cells_of, build, consult, monkeypatch):
    monkeypatch.setattr("engine.diagnosis.model._MOST_CASES", 150)
    monkeypatch.setattr("engine.diagnosis.ensemble._ENOUGH_HELD_OUT", 30)
    model = fit(past_cases(build(cells_of(600))))
    assert consult(model).probabilities == pytest.approx([1 / 2, 1 / 3, 1 / 6], abs=1e-6)
    assert "of the 600 cases" in validate(model, edges_of(model.cases, {})).notes[0]


def test_learning_can_be_cancelled(model):
    progress = Progress()
    with pytest.raises(Cancelled):
        fit(model.cases, replace(progress, listener=lambda share, _: share > 0.1 and progress.cancelled.set()))


def test_equally_similar_cases_are_not_taken_from_the_top_of_a_sorted_table(build, consult):
    model = fit(past_cases(build({"rash": "yyyn" * 20, "dx": sorted("abcd" * 20)})))
    assert len({case.diagnosis for case in consult(model, rash="y").similar}) > 1
