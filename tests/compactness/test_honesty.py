"""Chance is called chance, and real signs are not."""

import numpy as np
import pytest

from engine.compactness import latent, selection, structure, wording
from engine.compactness.cases import folds
from engine.compactness.distances import ScaledFindings
from engine.compactness.ranking import Verdict, rank
from engine.progress import Cancelled, Progress
from tests.compactness.plain import cases_of


def noise(seed, rows=60, columns=5, classes=2):
    random = np.random.default_rng(seed)
    values = random.normal(5, 1, size=(rows, columns))
    values[:, 0] = values[:, 0] > 5.5
    values[random.random(values.shape) < 0.1] = np.nan
    return cases_of(values, np.arange(rows) % classes, nominal=[0])


def test_noise_is_called_informative_in_about_one_table_in_twenty():
    tables = [noise(seed, classes=2 + seed % 2) for seed in range(100)]
    alarms = [any(one.informative for one in (*rank(cases), *latent.search(cases).best)) for cases in tables]
    assert sum(alarms) <= 9


def test_choosing_the_parents_of_a_wide_table_does_not_make_noise_informative(monkeypatch):
    monkeypatch.setattr(latent, "MOST_PARENTS", 4)
    searches = [latent.search(noise(seed, columns=80)) for seed in range(20)]
    assert all("4 strongest" in found.notes[0] for found in searches)
    assert sum(any(one.informative for one in found.best) for found in searches) <= 1


def test_a_set_chosen_from_noise_is_right_half_the_time():
    chosen = [selection.select(noise(seed, columns=20)) for seed in range(6)]
    assert np.mean([one.accuracies[-1].correct for one in chosen]) == pytest.approx(0.5, abs=0.07)
    assert not any(one.informative for one in chosen)


def test_a_long_table_tests_its_set_on_other_patients(monkeypatch):
    monkeypatch.setattr(selection, "SELECTION_CASES", 150)
    cases = noise(0, rows=600, columns=8)
    assert selection.select(cases).accuracies[-1].correct == pytest.approx(0.5, abs=0.1)
    cases.values[:, 3] = cases.labels
    assert selection.select(cases).accuracies[0].correct > 0.95


def test_a_case_with_few_findings_is_not_everyones_nearest():
    random, labels = np.random.default_rng(0), np.arange(240) % 2
    values = np.column_stack([labels * 5 + random.normal(size=240), random.random(240) < 0.1])
    values[(labels == 1) & (random.random(240) < 0.2), 0] = np.nan
    space, tested, trained = ScaledFindings(cases_of(values, labels, nominal=[1])), np.arange(80), np.arange(80, 240)
    nearest = trained[next(space.allowing_for_gaps([[0, 1]], tested, trained)).argmin(axis=1)]
    assert np.mean(labels[nearest][labels[tested] == 0] == 0) > 0.95


def test_repeated_visits_are_not_fresh_evidence():
    def with_visits(seed):
        return noise(seed, rows=24).take(np.repeat(np.arange(24), 8))

    assert sum(any(one.informative for one in rank(with_visits(seed))) for seed in range(20)) <= 3
    cases = with_visits(0)
    assert all(len(set(folds(cases)[cases.patients == patient])) == 1 for patient in range(24))
    assert selection.select(cases).of_all.correct < 0.8
    assert len(structure.describe(cases).second_look) > 8


def test_a_rare_sign_that_tells_is_not_called_chance():
    labels = (np.arange(400) < 250).astype(int)
    (sign,) = rank(cases_of((np.arange(400) < 50)[:, None], labels, nominal=[0]))
    assert sign.cr1 < sign.chance
    assert sign.verdict == Verdict.SOME


def test_a_rare_sign_stands_above_a_random_column_of_many_levels():
    random, labels = np.random.default_rng(0), (np.arange(320) < 120).astype(int)
    ranked = rank(
        cases_of(np.column_stack([random.integers(7, size=320), np.arange(320) < 22]), labels, nominal=[0, 1])
    )
    assert [one.index for one in ranked] == [1, 0]
    assert ranked[0].best.margin > 0 >= ranked[1].best.margin


def test_a_near_perfect_sign_of_one_disease_among_six_separates_well():
    labels = np.arange(240) % 6
    (sign,) = rank(cases_of(((labels == 4) ^ (np.arange(240) < 3))[:, None], labels))
    assert (sign.verdict, sign.label, sign.best.rule.sensitivity) == (Verdict.WELL, 4, 1)
    assert sign.best.rule.specificity == 197 / 200 and sign.cr1 < 0.4


def test_a_grade_does_not_gain_from_a_partner_that_is_noise():
    random, labels = np.random.default_rng(0), np.arange(480) % 6
    values = np.column_stack([labels > 2, random.uniform(1, 9, (480, 2))]) + np.array([1, 0, 0])
    assert not any(one.beats_parents for one in latent.search(cases_of(values, labels)).best)


@pytest.mark.parametrize("classes", [2, 6])
def test_the_map_parts_what_the_findings_part_and_no_noise(classes):
    def neighbours_agree(values):
        found = structure.describe(cases_of(values, labels))
        apart = np.hypot(*(found.points[:, None] - found.points).T) + np.diag([np.inf] * 180)
        return np.mean(found.cases.labels[apart.argmin(axis=1)] == found.cases.labels), wording.of_map(found)

    labels, values = np.arange(180) % classes, np.random.default_rng(0).normal(size=(180, 60))
    agree, sentence = neighbours_agree(values)
    assert agree < 1 / classes + 0.12 and sentence.startswith("The findings do not part")
    values[:, :classes] += 5 * np.eye(classes)[labels]
    agree, sentence = neighbours_agree(values)
    assert agree > 0.93 and sentence.startswith("The findings part the diagnoses:")


def test_a_ratio_that_decides_is_found_and_beats_its_parents():
    values = np.random.default_rng(0).uniform(1, 9, size=(200, 4))
    cases = cases_of(values, (values[:, 1] / values[:, 3] > 1).astype(int))
    found = latent.search(cases)
    assert (found.best[0].name, found.best[0].split.cr1) == ("x2 ÷ x4", 1)
    assert found.best[0].beats_parents and found.held_out > 0.85 > 0.4 > found.chance


def test_nothing_is_divided_by_a_finding_that_holds_a_zero():
    values = np.random.default_rng(0).integers(1, 9, size=(40, 2))
    values[0, 0] = 0
    assert {one.name for one in latent.search(cases_of(values, np.arange(40) % 2)).best} == {"x1 × x2", "x1 ÷ x2"}


def test_float_noise_does_not_part_equal_products():
    products = latent.Combination(0, 1, divide=False).apply(np.array([[0.1, 3], [0.3, 1]]))
    assert products[0] == products[1]


def test_a_sample_is_announced_and_keeps_a_rare_diagnosis(monkeypatch):
    for module, name in ((latent, "SEARCH_CASES"), (selection, "SELECTION_CASES"), (structure, "MAP_CASES")):
        monkeypatch.setattr(module, name, 100)
    cases = cases_of(noise(0, rows=1000).values, (np.arange(1000) < 4).astype(int), nominal=[0])
    results = latent.search(cases), selection.select(cases), structure.describe(cases)
    assert all("sample of 103 of the 1,000 patients" in result.notes[0] for result in results)
    assert results[2].cases.counts[1] == 4


@pytest.mark.parametrize("step", [rank, latent.search, selection.select, structure.describe])
def test_every_step_can_be_cancelled(step):
    progress = Progress()
    progress.cancelled.set()
    with pytest.raises(Cancelled):
        step(noise(0), progress)


def test_the_small_set_stops_where_the_published_one_gathers_rare_signs():
    random, labels = np.random.default_rng(0), np.arange(240) % 4
    telling = np.column_stack([labels % 2, labels // 2]) + random.normal(0, 0.2, (240, 2))
    cases = cases_of(np.column_stack([telling, random.random((240, 8)) < 0.005]), labels, nominal=range(2, 10))
    small = selection.select(cases)
    assert sorted(small.findings) == [0, 1] and small.accuracies[-1].correct > 0.95
    assert len(selection.published_steps(cases)) > 4
