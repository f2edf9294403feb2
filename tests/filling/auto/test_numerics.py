"""The closed forms and block updates against plain refits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.filling.auto import ridge
from engine.filling.auto.blend import blend
from engine.filling.auto.cholesky import whiten
from engine.filling.auto.gaussian import Completion, Gaussian, LeaveBlockOut, fit_gaussian
from engine.filling.auto.kernel import KernelSpace, Steps, fit_kernel, fit_sparse_kernel
from engine.filling.auto.mixture import fit_mixtures
from engine.filling.auto.neighbours import BORROWED, NeighbourRefiner
from engine.filling.auto.pairwise import fit_pairwise
from engine.filling.common.calibration import Chances, Ranges
from engine.progress import SILENT


def with_gaps(rng, height=60, width=6):
    matrix = rng.normal(size=(height, width)) @ rng.normal(size=(width, width))
    return np.where(rng.random(matrix.shape) < 0.25, np.nan, matrix)


def test_completion_is_the_conditional_distribution(rng):
    matrix = with_gaps(rng)
    gaussian = fit_gaussian(matrix, 0.05, 5, SILENT)
    completion, covariance = gaussian.complete(matrix), gaussian.covariance
    for row, values, variance in zip(matrix, completion.values, completion.variance, strict=True):
        gap = np.isnan(row)
        slopes = covariance[gap][:, ~gap] @ np.linalg.inv(covariance[~gap][:, ~gap])
        assert values[gap] == pytest.approx(gaussian.mean[gap] + slopes @ (row - gaussian.mean)[~gap], abs=1e-5)
        assert variance[gap] == pytest.approx(np.diag(covariance[gap][:, gap] - slopes @ covariance[~gap][:, gap]))


def test_em_recovers_a_mean_that_the_gaps_hide(rng):
    x = rng.normal(size=3000)
    y = np.where(x > 0.5, np.nan, x + 0.3 * rng.normal(size=3000))
    assert np.nanmean(y) < -0.4
    assert fit_gaussian(np.column_stack([x, y]), 0, 25, SILENT).mean[1] == pytest.approx(0, abs=0.06)


@given(st.integers(0, 1000), st.integers(0, 4), st.integers(1, 2))
def test_holding_a_block_out_equals_emptying_it(seed, start, width):
    matrix, block = with_gaps(np.random.default_rng(seed)), slice(start, start + width)
    gaussian, rows = fit_gaussian(matrix, 0.05, 3, SILENT), np.flatnonzero(~np.isnan(matrix[:, block]).any(1))
    updated = LeaveBlockOut(gaussian, matrix, SILENT).without(block, rows)
    matrix[:, block] = np.nan
    redone = gaussian.complete(matrix[rows])
    assert np.allclose(updated.values, redone.values, atol=1e-4)
    assert np.allclose(updated.variance, redone.variance, atol=1e-4)


@pytest.mark.parametrize(("width", "many_rows"), [(4, 100), (40, 100), (40, 10), (15, 10)])
def test_ridge_leaves_each_row_out_exactly(rng, monkeypatch, width, many_rows):
    monkeypatch.setattr(ridge, "_MANY_ROWS", many_rows)
    monkeypatch.setattr(ridge, "PENALTIES", (3.0,))
    inputs, targets, weights = rng.normal(size=(20, width)), rng.normal(size=(20, 2)), rng.uniform(0.5, 2, 20)
    model, left_out = ridge.fit_ridge(inputs, targets, weights, np.ones(width))
    design = np.column_stack([inputs, np.ones(20)])

    def refit(rows):
        weighted = design[rows].T * (weights / weights.mean())[rows]
        return np.linalg.solve(weighted @ design[rows] + np.diag([3.0] * width + [0]), weighted @ targets[rows])

    assert np.allclose(model.predict(inputs), design @ refit(slice(None)))
    assert np.allclose(left_out, [design[row] @ refit(np.arange(20) != row) for row in range(20)])


@pytest.mark.parametrize("noise", [0.3, 1, 3, 30])
def test_a_wide_ridge_finds_a_penalty_nearly_as_good_as_the_best(rng, monkeypatch, noise):
    inputs = rng.normal(size=(1150, 6)) @ rng.normal(size=(6, 200)) / 3 + rng.normal(size=(1150, 200))
    targets = inputs @ rng.normal(size=(200, 1)) / 14 + noise * rng.normal(size=(1150, 1))

    def error(penalties):
        monkeypatch.setattr(ridge, "PENALTIES", penalties)
        model, _ = ridge.fit_ridge(inputs[:150], targets[:150], np.ones(150), np.ones(200))
        return ((model.predict(inputs[150:]) - targets[150:]) ** 2).mean()

    every = ridge.PENALTIES
    assert error(every) < 1.1 * min(error((penalty,)) for penalty in every)


@pytest.mark.parametrize("stepped", [False, True])
def test_kernel_leaves_each_row_out_exactly(rng, stepped):
    values = rng.normal(size=(70, 3)).astype(np.float32)
    rows, targets, noise = Completion(values, 0 * values), np.sin(values[:, :2]), rng.uniform(0.05, 0.2, 70)
    space = KernelSpace.fit(rows, np.ones(3), Steps.fit(values) if stepped else None, 1)
    _, left_out = fit_kernel(space, rows, targets, noise, 70, SILENT)
    for row in (0, 33, 69):
        last = np.append(np.delete(np.arange(70), row), row)
        _, refitted = fit_kernel(space, rows.take(last), targets[last], noise[last], 69, SILENT)
        assert left_out[row] == pytest.approx(refitted[-1], abs=1e-3)


@pytest.mark.parametrize("stepped", [False, True])
def test_sparse_kernel_leaves_each_row_out_exactly(rng, stepped):
    values = rng.normal(size=(200, 3)).astype(np.float32)
    rows, noise = Completion(values, 0 * values), rng.uniform(0.05, 0.2, 200)
    targets = np.sin(values[:, :2]) + 0.3 * rng.normal(size=(200, 2))
    space = KernelSpace.fit(rows, np.ones(3), Steps.fit(values) if stepped else None, 1)
    _, left_out = fit_sparse_kernel(space, rows, targets, noise, 30, SILENT)
    for row in (30, 199):
        others = np.delete(np.arange(200), row)
        kernel, _ = fit_sparse_kernel(space, rows.take(others), targets[others], noise[others], 30, SILENT)
        assert left_out[row] == pytest.approx(kernel.predict(rows)[row], abs=1e-3)


@pytest.mark.parametrize("kinds", [1, 2, 3, 6])
def test_sparse_kernel_bears_landmarks_that_are_all_alike(rng, kinds):
    values = rng.integers(kinds, size=(8000, 1)).astype(np.float32)
    rows, targets = Completion(values, 0 * values), values % 2
    space = KernelSpace.fit(rows, np.ones(1), None, 0.3)
    _, left_out = fit_sparse_kernel(space, rows, targets, np.full(8000, 0.006), 128, SILENT)
    assert left_out == pytest.approx(targets, abs=0.01)


@pytest.mark.parametrize("gaps", [3, 30, 95])
def test_completion_is_exact_however_many_gaps_a_row_has(rng, gaps):
    root, matrix = rng.normal(size=(100, 200)), rng.normal(size=(25, 100))
    covariance, matrix[:, :gaps] = root @ root.T / 200, np.nan
    completed = Gaussian(np.zeros(100), covariance, np.linalg.inv(covariance)).complete(matrix)
    slopes = np.linalg.solve(covariance[gaps:, gaps:], covariance[gaps:, :gaps])
    assert completed.values[:, :gaps] == pytest.approx(matrix[:, gaps:] @ slopes, abs=1e-4)
    left = covariance[:gaps, :gaps] - covariance[:gaps, gaps:] @ slopes
    assert completed.variance[0, :gaps] == pytest.approx(left.diagonal(), abs=1e-4)


def test_placed_steps_are_soft_thresholds_with_their_doubt(rng):
    values, variance = rng.normal(size=(2, 40, 4)).astype(np.float32)
    rows = Completion(values, np.maximum(variance, 0))
    space = KernelSpace.fit(rows, np.array([1.0, 0, 3, 2]), Steps.fit(values), 1)
    variance = rows.variance[:, space.inputs]
    steps = np.tanh(0.85 * (values[:, space.inputs] - space.cuts) / np.sqrt(variance + 0.02))
    lengths = (steps**2 + 0.15 * (1 - steps**2) * (variance > 0)) @ space.scales**2
    assert space.place(rows) == pytest.approx(np.column_stack([steps * space.scales, lengths, np.ones(40)]), abs=1e-3)


@pytest.mark.parametrize("size", [1, 20, 57, 128, 150, 301, 650])
def test_whitening_reads_only_the_lower_triangle(rng, size):
    points = rng.normal(size=(size, size + 50))
    matrix = points @ points.T
    lower = np.tril(matrix)
    whiten(lower, SILENT)
    assert np.allclose(lower, np.linalg.inv(np.linalg.cholesky(matrix)))


def test_mixtures_follow_a_bend_and_read_a_known_cell_as_a_gap(rng):
    x = rng.normal(size=900)
    matrix = np.column_stack([x, abs(x) + 0.1 * rng.normal(size=900), rng.normal(size=900)])
    truth, matrix[600:, 1] = matrix[:, 1].copy(), np.nan
    mixtures = fit_mixtures(matrix, (4, 8), np.full(3, 1e-4), rng, SILENT)
    new = np.std(mixtures.complete(matrix).values[600:, 1] - truth[600:])
    assert new < 0.45 * truth.std()  # a line would leave all of it
    whole = np.column_stack([x, truth, matrix[:, 2]])[600:]
    for part, expected in zip(mixtures.each_from_the_rest(whole), mixtures.complete(matrix[600:]), strict=True):
        assert np.allclose(part[:, 1], expected[:, 1], atol=1e-2)


def test_a_gap_moves_toward_what_its_cluster_knows(rng):
    cluster = np.arange(200) % 2 * 2 - 1
    values = (cluster[:, None] + rng.normal(0, 0.05, (200, 2))).astype(np.float32)
    variance = np.zeros_like(values)
    values[:10, 1], variance[:10, 1] = 0, 1
    rows = Completion(values, variance)
    refined = (
        NeighbourRefiner.among(rows, KernelSpace.fit(rows, np.array([1.0, 0]), None, 1), np.arange(2))
        .refined(rows)
        .values
    )
    moved = refined[:10, 1] * cluster[:10]
    assert BORROWED / 2 < moved.min() <= moved.max() < 1.05 * BORROWED
    assert np.array_equal(refined[variance == 0], values[variance == 0])


def test_blend_weighs_by_precision_and_drops_what_does_not_help(rng):
    first, second = rng.normal(size=(2, 20000, 1))
    assert blend(np.array([first, 2 * second, 3 * first + second])) == pytest.approx([0.8, 0.2, 0], abs=0.02)


def test_pairwise_regressions_leave_each_row_out_exactly(rng):
    inputs = with_gaps(rng, 15)
    targets = np.nan_to_num(inputs[:, :2]) + rng.normal(size=(15, 2))
    refitted = [fit_pairwise(np.delete(inputs, row, 0), np.delete(targets, row, 0))[0] for row in range(15)]
    expected = [model.predict(row[None])[0] for model, row in zip(refitted, inputs, strict=True)]
    assert np.allclose(fit_pairwise(inputs, targets)[1], expected)


def test_ranges_widen_with_the_signs_of_doubt(rng):
    signs, nobody = rng.normal(size=(6000, 1)), np.full(3000, -1)
    restored = rng.normal(size=6000)
    truth = restored + np.exp(signs[:, 0]) * rng.normal(size=6000)
    ranges = Ranges.fit(truth[:3000], restored[:3000], signs[:3000], nobody, 3000)
    low, high = ranges.around(restored[3000:], signs[3000:], nobody)
    inside = (low <= truth[3000:]) & (truth[3000:] <= high)
    for cells in (signs[3000:, 0] < -0.7, signs[3000:, 0] > 0.7):
        assert 0.86 < inside[cells].mean() < 0.94


def test_overconfident_shares_are_softened(rng):
    truth, nobody = (rng.random(1500) < 0.3).astype(int), np.full(1500, -1)
    shares = np.tile([0.88, 0.12], (1500, 1))
    assert Chances.fit(truth, shares, nobody, 1500).of(shares, nobody)[0] == pytest.approx([0.7, 0.3], abs=0.04)


def test_mixtures_start_on_a_long_table_whose_last_rows_lack_a_column(rng):
    matrix = rng.normal(size=(1800, 1)) + 0.2 * rng.normal(size=(1800, 3))
    truth, matrix[1000:, 2] = matrix[1000:, 2].copy(), np.nan
    mixtures = fit_mixtures(matrix, (2,), np.full(3, 1e-3), rng, SILENT)
    assert (mixtures.complete(matrix).values[1000:, 2] - truth).std() < 0.4
