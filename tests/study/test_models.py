"""Expected values are R's (lm, glm, survival, mice::pool) for the synthetic tables made here."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from scipy import stats

from engine.files.reading import read_table
from engine.modelling.analysis import StatedAnalysis
from engine.modelling.distributions import chi_square_tail, critical_t, t_tails
from engine.modelling.survival import log_rank, survival_curve
from engine.project.audit_design import setting_changes
from engine.study.models import stating, wording
from engine.study.models.estimates import estimate
from engine.study.models.result import fit_model
from engine.study.models.sample import DrawnValues
from engine.study.models.saved import SavedModel, SavedModels
from engine.table import Mark
from engine.table.build import table_of
from engine.table.records import FILL
from gui.study.model.form import ModelForm


def synthetic():
    rng = np.random.RandomState(0)
    x, z, kind = rng.normal(size=120).round(2), rng.normal(size=120).round(2), rng.choice(list("abc"), 120)
    columns = {"x": x, "z": z, "kind": kind, "y": (x + z + rng.normal(size=120)).round(2)}
    columns["ill"] = (x + rng.logistic(size=120) > 0) * 1
    columns["time"] = np.ceil(20 * rng.exponential(size=120) / np.exp(0.5 * x))
    return pd.DataFrame(columns | {"status": rng.choice([0, 1, 2], 120, p=[0.3, 0.55, 0.15])})


def with_gaps(frame):
    return frame.assign(z=frame.z.mask(frame.index % 4 == 0))


@pytest.fixture
def model(lacuna, tmp_path):
    def run(frame, options):
        frame.to_csv(tmp_path / "in.csv", index=False)
        status, out, error = lacuna("model", tmp_path / "in.csv", *options.split(), "--json")
        return (json.loads(out) if status == 0 else None), error

    return run


R_MODELS = {
    "y": [
        *[1.095193, 0.177055, 0.312492, -0.053932, 1.050325, 0.125524],
        *[0.089517, 0.222692, 0.223068, 0.071897, 0.096983, 0.084396],
        *[0.000000, 0.428242, 0.163990, 0.454738, 0.000000, 0.139715],
    ],
    "ill": [
        *[0.885431, 0.159474, -0.570603, 0.307160, -0.133442, -0.215597],
        *[0.232349, 0.512539, 0.510829, 0.197327, 0.229657, 0.240222],
        *[0.000139, 0.755691, 0.263988, 0.119564, 0.561205, 0.369458],
    ],
    "status --time time --event 1": [
        *[0.229445, 0.112307, 0.139002, 0.046300, 0.251124, -0.014697],
        *[0.133754, 0.315899, 0.329251, 0.110265, 0.141901, 0.132248],
        *[0.086267, 0.722203, 0.672897, 0.674561, 0.076774, 0.911513],
    ],
}


@pytest.mark.parametrize("outcome", R_MODELS)
def test_complete_tables_give_what_r_gives(model, outcome):
    found, _ = model(synthetic(), f"--outcome {outcome} --terms x kind x^2 z x:z")
    assert [term["term"] for term in found["terms"]] == ["x", "kind=b", "kind=c", "x^2", "z", "x:z"]
    figures = [term[key] for key in ("estimate", "se", "p") for term in found["terms"]]
    assert figures == pytest.approx(R_MODELS[outcome], abs=2e-6)


def test_curves_equal_survfit_and_the_test_survdiff():
    frame = synthetic()
    times, endings = frame.time.to_numpy(), frame.status.to_numpy()
    found = [*survival_curve(times, endings).at(20), *survival_curve(times, endings, True).at(20)]
    found += [survival_curve(times, endings).median, log_rank(times, endings == 1, pd.factorize(frame.kind)[0]).p]
    assert found == pytest.approx(
        [0.540872, 0.444366, 0.658337, 0.420328, 0.332901, 0.530716, 22.000000, 0.917040], abs=2e-6
    )


@pytest.mark.parametrize("freedom", [1, 3, 40, 200_000])
def test_tails_equal_scipys(freedom):
    assert critical_t(freedom + 0.5) == pytest.approx(stats.t.ppf(0.975, freedom + 0.5), rel=1e-7)
    assert t_tails(2.5, freedom) == pytest.approx(2 * stats.t.sf(2.5, freedom), rel=1e-7)
    assert chi_square_tail(7.0, min(freedom, 41)) == pytest.approx(stats.chi2.sf(7, min(freedom, 41)))


@pytest.mark.parametrize("outcome", ["ill", "status --time time --event 1"])
def test_separation_gets_a_message_and_a_modest_number(model, outcome):
    frame = synthetic()
    frame["sign"] = ((frame.ill == 0) & (frame.status == 0)) * 1
    found, error = model(frame, f"--outcome {outcome} --terms x sign")
    assert "separation" in found["cautions"] and "Firth" in error
    assert -6 < found["terms"][1]["estimate"] < 0 and found["terms"][1]["se"] < 2


def test_a_collinear_term_is_named_and_left_out(model):
    found, error = model(synthetic().eval("twice = 2 * x"), "--outcome y --terms x twice z")
    assert [term["estimate"] is None for term in found["terms"]] == [False, True, False]
    assert "only repeats “x" in error


def test_fewer_events_than_coefficients_are_refused(model):
    found, error = model(synthetic().assign(ill=[1, 1] + [0] * 118), "--outcome ill --terms x z kind")
    assert found is None and "2 events cannot support 4 coefficients" in error


def test_a_censored_time_is_no_plain_outcome(model):
    found, error = model(synthetic(), "--outcome time --terms x")
    assert found is None and "time of follow-up" in error


def test_a_time_of_follow_up_without_a_status_is_no_plain_outcome_silently(model):
    frame = synthetic()[["x", "y", "time"]].rename(columns={"time": "futime"})
    found, error = model(frame, "--outcome futime --terms x")
    assert found["cautions"] == ["censored_outcome"] and "“futime” looks like a time of follow-up" in error
    assert model(frame, "--outcome y --terms x")[0]["cautions"] == []


def test_draws_that_did_not_settle_are_told(model, monkeypatch):
    monkeypatch.setattr("engine.imputation.Draws.settled", False)
    found, error = model(with_gaps(synthetic()), "--outcome y --terms x z --draws 2")
    assert "unsettled" in found["cautions"] and "had not settled" in error


def test_gaps_are_pooled_and_the_dropped_are_counted(model):
    frame = with_gaps(synthetic())
    frame.loc[[1, 2], "time"] = np.nan
    found, error = model(frame, "--outcome status --time time --event 1 --terms x z --draws 3")
    assert (found["patients"], found["complete_cases"], found["draws"]) == (118, 88, 3)
    assert "Left out: 2 patients, as the time" in error


def test_pooling_a_cox_model_equals_mice(tmp_path):
    synthetic().to_csv(tmp_path / "in.csv", index=False)
    table, gaps = read_table(tmp_path / "in.csv"), np.arange(0, 120, 4)
    follow_up = stating.follow_up_of(table, table.named("status"), table.named("time"), "1")
    analysis = stating.with_terms(stating.for_follow_up(follow_up), [(table.named(name).id,) for name in "xz"])
    drawn = DrawnValues(gaps, table.named("z").values[gaps + np.arange(1, 4)[:, None]])
    found = estimate(replace(fit_model(table, SavedModel(analysis=analysis)).sample, drawn={1: drawn}, draws=3))
    expected = [0.278124, 0.277241, 0.134749, 0.146051, 0.008486, -0.017531, 0.043427, 0.064573]
    assert [*found.estimate, *found.se, *found.low, *found.p] == pytest.approx(expected, abs=2e-6)


def test_accepted_fills_are_gaps_and_the_audit_trail_names_the_model(tmp_path):
    with_gaps(synthetic()).to_csv(tmp_path / "in.csv", index=False)
    table = read_table(tmp_path / "in.csv")
    z, rows = table.named("z"), np.arange(0, 120, 4)
    records = np.zeros(len(rows), FILL)
    records["row"] = rows
    filled = table.with_columns(z.with_cells(rows, ["9"], Mark.FILLED, records))
    model = SavedModel(analysis=stating.with_terms(stating.for_outcome(table.named("y")), [(z.id,)]), draws=2)
    with_fills, without = fit_model(filled, model), fit_model(table, model)
    assert with_fills.sample.fills == 30 and with_fills.adjusted.estimate == pytest.approx(without.adjusted.estimate)
    stored = SavedModels((model,)).stored_in(table).settings["models"]
    assert setting_changes(table, "models", None, stored) == [("", "none", "Model 1: y, on z", "model changed")]


def test_a_large_shift_of_many_values_tips_the_conclusion(model):
    frame = synthetic()
    frame = frame.assign(arm=frame.index % 2, y=(frame.y + 1.2 * (frame.index % 2)).mask(frame.index % 5 < 2))
    found, _ = model(frame, "--outcome y --terms arm x z --draws 5 --shift y")
    assert found["terms"][0]["low"] > 0 and found["tipping_points"][0] < 0


def test_a_saved_model_follows_the_table(tmp_path):
    synthetic().to_csv(tmp_path / "in.csv", index=False)
    table = read_table(tmp_path / "in.csv")
    analysis = stating.with_terms(stating.for_outcome(table.named("y")), [stating.parse_term(table, "x")])
    fewer = SavedModels((SavedModel("Main", analysis),)).stored_in(table).take(np.arange(50))
    result = fit_model(fewer, SavedModels.of(fewer).models[0])
    assert result.adjusted.estimate[0] == pytest.approx(np.polyfit(synthetic().x[:50], synthetic().y[:50], 1)[0])


def test_part_of_a_name_adds_the_one_factor_that_it_fits(qtbot):
    form = ModelForm()
    qtbot.addWidget(form)
    table = table_of({"sodium": ["140", "131"], "potassium": ["4.1", "5.2"]})
    form.show_analysis(table, StatedAnalysis())
    form.changed.connect(lambda analysis: form.show_analysis(table, analysis))
    qtbot.keyClicks(form.add, "ium\r")
    assert not form.terms.count()
    form.add.clearEditText()
    qtbot.keyClicks(form.add, "Pot\r")
    assert [form.terms.item(at).text() for at in range(form.terms.count())] == ["potassium"]


def test_a_factor_chosen_among_the_matches_is_the_only_one_added(qtbot):
    form = ModelForm()
    qtbot.addWidget(form)
    form.show()
    table = table_of({"sodium": ["140", "131"], "potassium": ["4.1", "5.2"]})
    form.show_analysis(table, StatedAnalysis())
    form.changed.connect(lambda analysis: form.show_analysis(table, analysis))
    qtbot.keyClicks(form.add, "pot")
    for key in (Qt.Key.Key_Down, Qt.Key.Key_Return):
        qtbot.keyClick(form.add.completer().popup(), key)
    qtbot.waitUntil(lambda: not form.add.currentText())
    assert [form.terms.item(at).text() for at in range(form.terms.count())] == ["potassium"]


def test_the_page_goes_from_an_outcome_to_a_sentence_and_a_tipping_point(window, show, settle, qtbot, tmp_path):
    with_gaps(synthetic()).to_csv(tmp_path / "in.csv", index=False)
    show(read_table(tmp_path / "in.csv"))
    window.places.go("study")
    place = window.places.others["study"].view()
    place.show_page("model")
    page = place.page("model")
    page.pause_ms = 0
    page.form.outcome.showPopup()
    listed = page.form.outcome.view()
    spot = listed.visualRect(listed.model().index(page.form.outcome.findText("y"), 0)).center()
    qtbot.mouseClick(listed.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    for name in "xz":
        qtbot.keyClicks(page.form.add, name)
        qtbot.keyClick(page.form.add, Qt.Key.Key_Return)
    assert [page.form.terms.item(at).text() for at in range(page.form.terms.count())] == ["x", "z"]
    qtbot.waitUntil(page.answer.isVisible, timeout=30_000)
    assert page.answer.headline.text().startswith("A rise of 1 in “x” went with a higher mean of “y”")
    qtbot.mouseClick(page.answer.ask, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(page.answer.tipping.isVisible, timeout=30_000)
    assert "does not tip" in page.answer.tipping_words.text()
    qtbot.keyClick(page.count, Qt.Key.Key_Up)
    qtbot.waitUntil(lambda: page.answer.result.sample.draws == 10, timeout=30_000)
    window.workspace.document.history.undo()
    assert page.count.text() == "Automatic"
    page.form.outcome.activated.emit(page.form.outcome.findText("time"))
    assert page.model.analysis.follow_up and page.form.outcome.currentText().startswith("Time to")
    settle()


def test_the_headline_does_not_pass_over_a_third_arm_that_differs():
    rows = np.arange(84)
    table = table_of({"y": map(str, rows % 7 + (rows % 3 == 2) * 9), "arm": ["ABC"[row % 3] for row in rows]})
    analysis = StatedAnalysis(outcome=table.named("y").id, terms=((table.named("arm").id,),))
    said = wording.headline(fit_model(table, SavedModel("Model", analysis)))
    assert "B, compared with A, went with no clear" in said and "C, compared with A, went with a higher" in said


def test_two_eyes_with_their_own_treatment_and_follow_up_both_count(lacuna, tmp_path):
    rows = np.arange(80)
    treated = (rows + rows // 6) % 2
    eyes = {"id": rows // 2, "trt": treated, "time": rows * 37 % 83 + 1 + 20 * treated, "status": (rows % 5 > 0) * 1}
    pd.DataFrame(eyes).to_csv(tmp_path / "eyes.csv", index=False)
    stated = tmp_path / "eyes.csv", "--outcome", "status", "--time", "time", "--terms", "trt"
    (term,) = json.loads(lacuna("model", *stated, "--json")[1])["terms"]
    assert [term["estimate"], term["se"]] == pytest.approx([-0.905405, 0.295639 * (40 / 39) ** 0.5], abs=1e-5)
    assert "log-rank" not in lacuna("model", *stated)[1]
