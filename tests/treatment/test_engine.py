from dataclasses import replace

import numpy as np
import pytest

from engine.errors import LacunaError
from engine.history import History
from engine.modelling.regression import expit
from engine.study.cohort import CohortSettings, Visit
from engine.table import Role
from engine.table.build import table_of
from engine.table.design import FollowUp
from engine.table.edits import state_design, state_roles
from engine.treatment import wording
from engine.treatment.advice import advise, similar_patients
from engine.treatment.batch import advise_all
from engine.treatment.comparison import compare
from engine.treatment.effects import e_value
from engine.treatment.ridge import RidgeFit
from engine.treatment.sample import treated_sample
from engine.treatment.settings import Better, TreatmentSettings, likely_better, likely_event
from tests.support.treated_cohorts import KINDS, cohort, findings, numbers_table


def asked(table, **choices):
    return TreatmentSettings(table.named("treatment").id, table.named("outcome").id, **choices)


def compared(columns, **choices):
    table = numbers_table({name: np.asarray(values, float) for name, values in columns.items()})
    return compare(table, asked(table, **choices))


def confounded(count=1500, seed=0):
    rng = np.random.default_rng(seed)
    x, flag = rng.normal(size=count).round(2), rng.random(count) < 0.2
    arm = rng.random(count) < expit(x)
    return {"x": x, "flag": flag, "treatment": arm, "outcome": rng.random(count) < expit(x - 0.8 * arm)}


def test_observation_is_the_reference_and_the_clear_difference_leads():
    outcome = [answer for events in (80, 30, 80) for answer in ["yes"] * events + ["no"] * (200 - events)]
    table = table_of({"treatment": ["A"] * 200 + ["B"] * 200 + ["Observation"] * 200, "outcome": outcome})
    result = compare(table, asked(table, randomised=True, better=Better.LOWER))
    assert wording.headline(result).startswith("Patients did better with “B” than with “Observation”")


def test_a_trial_of_two_columns_gives_its_shares_and_the_number_to_treat():
    outcome = ["yes"] * 20 + ["no"] * 180 + ["yes"] * 45 + ["no"] * 155
    table = table_of({"treatment": ["active"] * 200 + ["placebo"] * 200, "outcome": outcome})
    result = compare(table, asked(table, randomised=True, better=Better.LOWER))
    assert result.sample.names == ("placebo", "active")
    assert result.crude.means[:, 0] == pytest.approx([0.225, 0.1])
    assert result.adjusted.differences[1, 0] == pytest.approx([-0.125, -0.1965, -0.0535], abs=0.002)
    said = " ".join(wording.sentences(result))
    assert "better with “active”" in said and "for every 8 treated" in said and "unrecorded" not in said
    assert advise_all(result, table)["difference:active"] == pytest.approx(-0.125, abs=1e-3)


def test_confounding_is_removed_and_the_relative_effect_is_carried_to_the_patients_own_risk():
    columns = confounded()
    result = compared(columns)
    truth = np.mean(expit(columns["x"] - 0.8) - expit(columns["x"]))
    assert result.crude.differences[1, 0, 1] > truth + 0.05
    assert result.adjusted.differences[1, 0, 1] < truth < result.adjusted.differences[1, 0, 2] and not result.differs
    assert result.balance[0].finding == "x" and result.balance[0].before > 0.7 > 0.1 > result.balance[0].after
    assert "times as common" in wording.caution(result)
    advice = advise(result, np.array([[-2, 0], [0.4, 0], [np.nan, np.nan]]))
    risks = advice.expected[:, :, 0]
    assert np.ptp(np.diff(np.log(risks / (1 - risks)))[:2]) < 1e-9
    assert advice.differences[1, 1, 0, 0] < 2 * advice.differences[0, 1, 0, 0] < 0
    assert risks[2] == pytest.approx(result.adjusted.means[:, 0], abs=0.015)
    assert np.abs(columns["x"][similar_patients(result, np.array([0.4, 0]))] - 0.4).max() < 0.05


def test_a_difference_between_patients_is_found_with_its_finding_despite_gaps():
    result = compared(cohort(KINDS["differs, yes or no"], 1200, np.random.default_rng(0)), better=Better.LOWER)
    assert wording.modifier_names(result)[0] == "x6" and result.draws >= 5
    patients = np.zeros((2, 8))
    patients[1, 6] = 1
    assert advise(result, patients).leading(Better.LOWER)[0].tolist() == [0, 1]


def test_a_constant_risk_ratio_is_no_difference_between_patients():
    rng = np.random.default_rng(0)
    x, arm = rng.normal(size=6000).round(1), rng.random(6000) < 0.5
    assert not compared({"x": x, "treatment": arm, "outcome": rng.random(6000) < expit(2 * x) * 0.5**arm}).differs


def test_no_figure_is_given_where_nobody_like_the_patient_had_the_treatment():
    columns = confounded(600)
    columns["treatment"] &= ~columns["flag"]
    result = compared(columns)
    advice = advise(result, np.array([[0, 1], [0, 0], [9, 0]]))
    assert advice.supported.tolist() == [[True, False], [True, True], [False, False]]
    assert np.isnan(advice.expected[0, 1]).all() and np.isnan(advice.differences[0, 1, 0]).all()
    assert "hardly anyone like this patient had “1”" in wording.patient_sentence(result, advice)
    assert not result.comparable[columns["flag"]].any()


def test_a_finding_that_goes_exactly_with_the_treatment_is_named():
    columns = confounded(300)
    sample = compared(columns | {"treatment": columns["flag"]}).sample
    assert [column.name for column in sample.findings] == ["x"]
    assert any(note.startswith("“flag” goes exactly with the treatment") for note in sample.notes)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda c: {"treatment": c["x"] > 0}, "above all “x”, all but decide"),
        (lambda c: {"treatment": c["flag"] ^ (np.arange(300) == 0)}, "above all “flag”, all but decide"),
        (lambda c: {"treatment": np.arange(300) < 6}, "too few patients"),
        (lambda c: {"outcome": np.arange(300) < 6}, "too few events"),
        (lambda c: {"outcome": np.ones(300)}, "same for all|too few events"),
    ],
)
def test_what_cannot_be_compared_gets_a_sentence(change, problem):
    columns = confounded(300)
    with pytest.raises(LacunaError, match=problem):
        compared(columns | change(columns))


def test_the_crude_risk_by_a_time_is_kaplan_meiers_with_greenwoods_error():
    rng = np.random.default_rng(1)
    event, lost, arm = rng.integers(1, 40, 400), rng.integers(1, 40, 400), np.arange(400) % 2
    times, died = np.minimum(event, lost), event <= lost
    table = numbers_table({"time": times * 1.0, "outcome": died * 1.0, "treatment": arm * 1.0})
    settings = asked(table, follow_up=FollowUp((0,), 1, ("1",)), horizon=20)
    risks, variances = [], []
    for own in (arm == 0, arm == 1):
        alive, total = 1, 0
        for time in range(1, 21):
            at_risk, deaths = np.sum(times[own] >= time), np.sum(died[own] & (times[own] == time))
            alive, total = alive * (1 - deaths / at_risk), total + deaths / at_risk / (at_risk - deaths)
        risks.append(1 - alive)
        variances.append(alive**2 * total)
    crude = compare(table, settings).crude
    assert crude.means[:, 0] == pytest.approx(risks)
    assert np.ptp(crude.differences[1, 0]) == pytest.approx(3.93 * sum(variances) ** 0.5, rel=0.02)
    assert treated_sample(table, replace(settings, horizon=None)).settings.horizon == 16
    with pytest.raises(LacunaError, match="choose at most"):
        compare(table, replace(settings, horizon=100))


def test_findings_come_from_the_first_visit_and_the_outcome_from_the_last():
    patients = np.repeat(np.arange(30), 2)
    table = table_of(
        {
            "patient": [f"P{each}" for each in patients],
            "visit": ["2", "1"] * 30,
            "treatment": [arm for each in range(30) for arm in ("", "ab"[each % 2])],
            "pulse": [text for each in range(30) for text in ("200", str(60 + each))],
            "outcome": [text for each in range(30) for text in (str(100.5 + each**2), str(each + 0.5))],
        }
    )
    table = state_design(state_roles(state_roles(table, [0], Role.IDENTIFIER), [4], Role.FINDING), patient=0, time=1)
    sample = treated_sample(table, asked(table), without_row=0)
    assert [column.name for column in sample.findings] == ["pulse", "outcome at the first visit"]
    assert [column.values[0] for column in sample.findings] == [61, 1.5]
    assert (sample.outcome[0], sample.arms[0], len(sample.arms)) == (101.5, 1, 29)


@pytest.mark.parametrize(
    ("visit", "target", "used"), [(Visit.NEAREST, 2, 2), (Visit.NEAREST, 3, 1), (Visit.LAST, None, 1)]
)
def test_the_cohorts_visit_counts_only_if_it_precedes_the_treatment(visit, target, used):
    rows = [(patient, at) for patient in range(30) for at in (1, 2, 3, 4)]
    table = table_of(
        {
            "patient": [f"P{patient}" for patient, _ in rows],
            "visit": [str(at) for _, at in rows],
            "treatment": ["ab"[patient % 2] * (at > 1) for patient, at in rows],
            "pulse": [str(100 * at + patient) for patient, at in rows],
            "outcome": ["" if patient == 0 and at > 1 else str(at + patient**at + 0.5) for patient, at in rows],
        }
    )
    table = state_design(state_roles(table, [0], Role.IDENTIFIER), patient=0, time=1)
    target = target and float(table.named("visit").encode([str(target)])[0])
    sample = treated_sample(CohortSettings(visit=visit, target=target).stored_in(table), asked(table))
    assert sample.table.named("pulse").values[0] == 100 * used
    assert np.isnan(sample.outcome[0]) and sample.outcome[1] == 5.5
    assert any("30 patients that may follow the treatment" in note for note in sample.notes) == (used == 1)


def test_what_is_known_only_afterwards_or_left_out_is_not_used():
    columns = confounded(200)
    table = numbers_table({name: values * 1.0 for name, values in (columns | {"later": columns["x"] + 1}).items()})
    table = state_roles(table, [table.named("later").id], Role.OUTCOME)
    assert [column.name for column in treated_sample(table, asked(table, left_out=(1,))).findings] == ["x"]


def test_left_out_predictions_equal_refits():
    rng = np.random.default_rng(0)
    terms, outcome, penalties = rng.normal(size=(30, 4)), rng.normal(size=30), np.full(4, 3.0)
    slopes = RidgeFit.of(False, terms, outcome, np.ones(30), penalties).left_out_slopes()
    for case in range(30):
        refit = RidgeFit.of(False, terms, outcome, (np.arange(30) != case) * 1.0, penalties)
        assert slopes[case] == pytest.approx(refit.slopes)


def test_the_e_value_is_the_same_for_a_ratio_and_its_inverse():
    assert [e_value(2), e_value(0.5), e_value(1)] == pytest.approx([2 + 2**0.5, 2 + 2**0.5, 1])


@pytest.mark.parametrize(
    ("name", "levels", "event", "better"),
    [
        ("died", ["0", "1"], "1", Better.LOWER),
        ("survived", ["yes", "no"], "yes", Better.HIGHER),
        ("status", ["dead", "alive"], "dead", Better.LOWER),
        ("relapse free", ["no", "yes"], "yes", None),
        ("result", ["0_no", "1_yes"], "1_yes", None),
    ],
)
def test_a_direction_is_guessed_only_from_plain_words(name, levels, event, better):
    assert (likely_event(levels), likely_better(name, event)) == (event, better)


def test_the_choices_are_stored_and_undone():
    history = History(table_of({"treatment": ["a", "b"], "outcome": ["1", "2"]}))
    settings = asked(history.table, follow_up=FollowUp((1,)), better=Better.HIGHER, left_out=(3,))
    history.apply("Choose", settings.stored_in)
    assert TreatmentSettings.of(history.table) == settings
    history.undo()
    assert TreatmentSettings.of(history.table) == TreatmentSettings()


def test_findings_that_must_have_come_later_are_not_adjusted_for():
    rng = np.random.default_rng(0)
    before, arm = rng.normal(size=200).round(2), np.arange(200) % 2
    after = (before + arm + rng.normal(size=200)).round(2)
    columns = {"before": before, "high": after > 1, "dose": arm * 50, "treatment": arm, "outcome": after}
    result = compared(columns, randomised=True)
    assert [column.name for column in result.sample.findings] == ["before"]
    assert result.adjusted.differences[1, 0, 1] < 1 < result.adjusted.differences[1, 0, 2]
    with pytest.raises(LacunaError, match="worked out from “before” and “after”"):
        compared({"before": before, "after": after, "treatment": arm, "outcome": after - before})


def test_single_patients_intervals_cover_where_the_test_misses_a_difference():
    kind, new, shares = KINDS["differs by a step"], findings(200, np.random.default_rng(0)), []
    true = kind.expected(new, 1) - kind.expected(new, 0)
    for seed in range(6):
        rng = np.random.default_rng(seed)
        x, arm = findings(150, rng), rng.integers(2, size=150)
        outcome = (kind.expected(x, arm) + rng.normal(size=150)).round(2)
        columns = {f"x{place}": values for place, values in enumerate(x)} | {"treatment": arm, "outcome": outcome}
        if not (result := compared(columns, randomised=True)).differs:
            _, low, high = advise(result, new.T).differences[:, 1, 0].T
            shares.append(np.mean((low <= true) & (true <= high)))
    assert len(shares) > 1 and np.mean(shares) > 0.95


def test_intervals_widen_with_the_number_of_comparisons():
    outcome = np.tile(np.random.default_rng(0).normal(size=400).round(2), 4)
    columns = {"treatment": np.arange(4).repeat(400), "outcome": outcome}
    two, four = (compared({name: own[:rows] for name, own in columns.items()}) for rows in (800, 1600))
    margins = [result.adjusted.differences[1, 0, 2] for result in (two, four)]
    assert margins[1] / margins[0] == pytest.approx(2.3877 / 1.96, rel=0.01)  # Šidák's for three
    _, low, high = advise(four, np.empty((1, 0))).differences[0, 2, 1]
    assert (high - low) / 2 / margins[0] == pytest.approx(2.6310 / 1.96, rel=0.01)  # and for six pairs
    assert "widened for making 3 comparisons" in wording.headline(four)


def test_a_group_leaves_out_the_patients_without_whom_its_finding_is_not_chosen():
    rng, counted = np.random.default_rng(0), []
    flag, arm, noise = np.arange(400) % 2, np.arange(400) // 2 % 2, rng.normal(size=400)
    noise -= (np.bincount(2 * flag + arm, noise) / 100)[2 * flag + arm]
    others = {f"x{place}": rng.normal(size=400).round(2) for place in range(6)}
    for size in (0.63, 2):
        result = compared(
            others | {"flag": flag, "treatment": arm, "outcome": noise + size * flag * arm}, randomised=True
        )
        counted.append(sum(group.members.sum() for group in result.subgroups if group.finding == "flag"))
    assert 0 < counted[0] < counted[1] == 400
