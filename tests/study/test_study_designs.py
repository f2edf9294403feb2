"""Matched sets, several endpoints, findings that follow from the treatment, and the arms' words. All is synthetic."""

import json

import docx
import numpy as np
import pandas as pd
import pytest

from engine.clinical.disclosure import Choices, disclose
from engine.clinical.questions import answer, open_questions
from engine.files.reading import read_table
from engine.report.paper import paper
from engine.study.models import stating
from engine.study.models.result import fit_model
from engine.study.models.saved import SavedModel
from engine.treatment.comparison import compare
from engine.treatment.settings import likely_settings
from gui.study.model.answer import ModelAnswer
from gui.wizards.recommend.treatments.overall import OverallView


def matched():
    rng, sets = np.random.RandomState(0), np.arange(160) // 4
    case = (np.arange(160) % 4 == 0) * 1
    case[[1, 8]] = 1, 0  # a set with two cases, and one with none
    x = (2 * rng.normal(size=40)[sets] + case + rng.normal(size=160)).round(2)
    return pd.DataFrame({"set": sets + 1, "case": case, "x": x, "z": rng.randint(2, size=160), "age": 30 + sets % 9})


def endpoints():
    rng, ids = np.random.RandomState(0), np.arange(240) // 2
    columns = {"id": ids + 1, "rx": np.array(["Obs", "Lev+5FU"])[ids % 2], "kind": 2 - np.arange(240) % 2}
    return pd.DataFrame(columns | {"time": rng.randint(1, 900, 240), "status": rng.randint(2, size=240)})


def trial():
    rng, arm = np.random.RandomState(0), np.arange(120) % 2
    columns = {"arm": np.array(["placebo", "drug"])[arm], "weight": rng.normal(70, 9, 120).round(1)}
    columns["rash"] = arm * (rng.rand(120) < 0.8)
    return pd.DataFrame(columns | {"improved": (rng.rand(120) < 0.3 + 0.4 * arm) * 1})


@pytest.fixture
def saved(tmp_path):
    def save(frame):
        frame.to_csv(tmp_path / "in.csv", index=False)
        return tmp_path / "in.csv"

    return save


def answered(table, topic, choice):
    (question,) = (question for question in open_questions(table) if question.topic == topic)
    return answer(table, question.key, choice)


@pytest.mark.parametrize("name", ["set", "match id"])
def test_matched_sets_give_clogits_figures(lacuna, saved, name):
    path = saved(matched().rename(columns={"set": name}))
    _, out, error = lacuna("model", path, "--outcome", "case", "--terms", "x", "z", "age", "--json")
    found = json.loads(out)
    x, z, age = found["terms"]
    assert [x["estimate"], z["estimate"], x["se"], z["se"]] == pytest.approx(
        [0.8930329, 0.2798299, 0.2197964, 0.4098718], abs=1e-6
    )
    assert (age["estimate"], found["matched_sets"], found["patients"]) == (None, 39, 156)
    assert "Conditional logistic" in error and "no matched set" in error


def test_the_methods_name_the_matching_and_the_user_can_deny_it(saved):
    frame = matched()
    table = read_table(saved(frame.assign(x=frame.x.mask(frame.index % 11 == 0))))
    analysis = stating.with_terms(stating.for_outcome(table.named("case")), [(table.named("x").id,)])
    model = SavedModel(analysis=analysis, draws=3)
    blocks = paper(table, Choices(), models=[model]).blocks
    assert any("We fitted a conditional logistic regression" in getattr(block, "text", "") for block in blocks)
    assert fit_model(answered(table, "matched sets", "no"), model).sample.sets is None
    shuffled = read_table(saved(frame.assign(case=np.random.RandomState(0).permutation(frame.case))))
    assert fit_model(shuffled, model).sample.sets is None


@pytest.mark.parametrize("command", [("model", "--terms"), ("compare", "--treatment")])
def test_an_endpoint_is_asked_for_and_then_gives_the_figures_of_its_rows_alone(lacuna, saved, command):
    def run(frame, *extra):
        options = command[1], "rx", "--outcome", "status", "--time", "time", "--json"
        _, out, error = lacuna(command[0], saved(frame), *options, *extra)
        return json.loads(out), error

    frame = endpoints()
    assert '--where "kind=1" or --where "kind=2"' in run(frame)[1]
    for kind in (1, 2):
        found, error = run(frame, "--where", f"kind={kind}")
        assert found == run(frame[frame.kind == kind])[0] and "Which endpoint" not in error


def test_both_pages_ask_for_the_endpoint(qtbot, workspace, saved):
    table = read_table(saved(endpoints()))
    qtbot.addWidget(overall := OverallView())
    overall.show_result(compare(table, likely_settings(table)))
    assert "earliest event" in overall.headline.text() and "condition on “kind”" in overall._asking.text()
    qtbot.addWidget(page := ModelAnswer(workspace))
    analysis = stating.with_terms(stating.for_follow_up(table.design.follow_ups[0]), [(table.named("rx").id,)])
    page.show_result(fit_model(table, SavedModel(analysis=analysis)), None)
    assert "condition on “kind”" in page.cautions.text()


def test_a_finding_that_all_but_tells_the_arm_is_named_with_both_answers_until_explained(qtbot, lacuna, saved):
    options = "compare", saved(trial()), "--treatment", "arm", "--outcome", "improved", "--json"
    found, without = (json.loads(lacuna(*options, *extra)[1]) for extra in ((), ("--leave-out", "rash")))
    assert found["doubtful_findings"] == ["rash"] and found["effects_without_doubtful"] == without["effects"]
    table = read_table(options[1])
    qtbot.addWidget(view := OverallView())
    view.show_result(compare(table, likely_settings(table)))
    assert "“rash”" in view.headline.text() and "afterwards: Patients did better with “drug”" in view.headline.text()
    for choice, names in (("yes", ["weight"]), ("no", ["weight", "rash"])):
        result = compare(answered(table, "after treatment", choice), likely_settings(table))
        assert [column.name for column in result.sample.findings] == names and not result.doubtful


@pytest.mark.parametrize(
    ("levels", "held"),
    [
        (["Std chemo", "Obs", "Lev+5FU"], []),
        (["Obs", "Lev+5FU", "Std chemo", "Smith"], ["Smith"]),
        (["Obs", "Lev+5FU", "Std chemo", "Tunde Okoro"], ["Tunde Okoro"]),
        (["Smith", "Okoro"], ["Okoro", "Smith"]),
    ],
)
def test_a_confirmed_treatment_vouches_for_its_words_but_not_for_people(saved, levels, held):
    table = read_table(saved(pd.DataFrame({"arm": levels * 10, "weight": np.arange(10 * len(levels)) + 50.5})))
    key = table.named("arm").id
    assert not disclose(table).shows(key, levels[1])
    disclosure = disclose(answered(table, "arms", "yes"))
    assert sorted(level for level in levels if not disclosure.shows(key, level)) == held


def test_a_comparisons_document_names_its_arms(lacuna, saved, tmp_path):
    options = "--treatment", "rx", "--outcome", "status", "--time", "time", "-o", tmp_path / "out.docx"
    error = lacuna("compare", saved(endpoints()), *options)[2]
    text = " ".join(paragraph.text for paragraph in docx.Document(tmp_path / "out.docx").paragraphs)
    assert "“Lev+5FU”" in text and "Category" not in text and "Check that they name nobody" in error
