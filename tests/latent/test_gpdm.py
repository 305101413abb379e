import pickle
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.integrate import odeint
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from kernfold._native import core
from kernfold.gp import Linear
from kernfold.gp._covariance import translate
from kernfold.gp._posterior import Posterior
from kernfold.latent import GPDM
from reference.gp import central_difference
from reference.sequences import Sequences
from reference.walks import GAP, rms, with_gap

NOISE = 0.03


def oscillator(n, start=0.0, seed=0):
    """Six noisy sensors on a Van der Pol oscillator, whose period is about 30 frames."""
    times = start + np.arange(n + 80) / 4
    states = odeint(
        lambda x, t: [x[1], 2 * (1 - x[0] ** 2) * x[1] - x[0]], [2, 0], np.r_[0, times]
    )[-n:]
    clean = np.tanh(states @ np.random.default_rng(0).normal(0, 0.4, size=(2, 6)))
    return clean + np.random.default_rng(seed).normal(0, NOISE, size=clean.shape)


@pytest.fixture(scope="module")
def X():
    return oscillator(160)


@pytest.fixture(scope="module")
def model(X):
    return GPDM(random_state=0).fit(X[:120])


@parametrize_with_checks(
    [GPDM(2, tol=1e-3)],
    expected_failed_checks=lambda _: {
        "check_methods_sample_order_invariance": "Rows are frames, so their order matters.",
        "check_methods_subset_invariance": "A frame's latent depends on the frames around it.",
    },
)
def test_estimator_contract(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("learning", ["balanced", "map", "fixed", "two-stage"])
def test_every_way_of_learning_forecasts_better_than_standing_still(X, learning, order):
    model = GPDM(order=order, learning=learning, random_state=0).fit(X[:120])
    assert rms(model.forecast(10) - X[120:130]) < rms(X[119] - X[120:130])


def test_default_forecast_is_near_the_noise_and_its_band_covers(X, model):
    mean, std = model.forecast(40, return_std=True)
    assert rms(mean - X[120:]) < 2 * NOISE
    assert np.mean(np.abs(mean - X[120:]) < 1.645 * std) > 0.85
    assert std[-10:].mean() > std[:10].mean()
    draws = model.forecast(40, n_samples=200, random_state=1)
    assert rms(draws - mean) == pytest.approx(rms(std), rel=0.25)


def test_a_new_sequence_can_be_continued(model):
    other = oscillator(70, start=3.3, seed=1)
    assert rms(model.forecast(30, history=other[:40]) - other[40:]) < 3 * NOISE
    latents = np.r_[model.transform(other[:40]), model.forecast_latent(30, history=other[:40])]
    assert rms(model.inverse_transform(latents) - other) < 3 * NOISE


def test_one_channel_is_enough():
    wave = np.sin(np.arange(140) / 4)[:, np.newaxis]
    assert rms(GPDM().fit(wave[:100]).forecast(40) - wave[100:]) < 0.1


@pytest.mark.parametrize("period", [4, 8, 10, 12, 14.3, 40])
def test_short_and_whole_periods_keep_their_phase(period):
    phases = 2 * np.pi / period * np.outer(np.arange(200), [1, 1, 2]) + [0, 1, 2]
    X = np.random.default_rng(0).normal(np.sin(phases), 0.05)
    model = GPDM().fit(X[:150])
    assert rms(model.forecast(50) - X[150:]) < 0.1
    assert rms((model.impute(with_gap(X[150:])) - X[150:])[GAP]) < 0.15


def test_a_long_sequence_is_filled_across_frames_channels_and_its_ends(model):
    truth = oscillator(400, start=5.1, seed=2)
    gapped = np.where(np.random.default_rng(0).random(truth.shape) < 0.2, np.nan, truth)
    gapped[:8] = gapped[100:170] = gapped[-12:] = gapped[200:300, 2] = np.nan
    before, gaps = gapped.copy(), np.isnan(gapped)
    filled, std = model.impute(gapped, return_std=True)
    assert_array_equal(gapped, before)
    assert_array_equal(filled[~gaps], truth[~gaps])
    assert_array_equal(std > 0, gaps)
    assert rms((filled - truth)[gaps]) < 2.5 * NOISE


@pytest.mark.parametrize("order", [1, 2])
def test_training_data_may_have_gaps(X, order):
    gapped = np.where(np.random.default_rng(0).random((120, 6)) < 0.15, np.nan, X[:120])
    gapped[50:72] = gapped[-3:] = np.nan
    model = GPDM(order=order).fit(gapped)
    assert rms((model.impute(gapped) - X[:120])[np.isnan(gapped)]) < 3 * NOISE
    assert rms(model.forecast(20) - X[120:140]) < 4 * NOISE


def test_no_transition_crosses_a_boundary(X):
    first, second = X[:70], X[85:150]
    model = GPDM().fit(np.r_[first, second], [70, 65])
    swapped = GPDM().fit(np.r_[second, first], lengths=[65, 70])
    assert len(model._dynamics._posterior.inputs) == 69 + 64
    assert_allclose(swapped.forecast(15), model.forecast(15, history=first), atol=0.03)
    assert_array_equal(model.transform(np.r_[first, second]), model.embedding_)
    assert_array_equal(model.transform(np.r_[second, first], [65, 70])[65:], model.embedding_[:70])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options",
    [
        {"dynamics_kernel": 0.1 * RBF() + Linear(0.1)},
        {"kernel": RBF(), "init": "isomap"},
        {"init": np.tile(np.arange(100.0), (3, 1)).T},
    ],
)
def test_other_kernels_and_starts_fit_the_frames(X, options):
    model = GPDM(**options).fit(X[:100])
    assert rms(model.inverse_transform(model.embedding_) - X[:100]) < 2 * NOISE


def test_fixed_learning_keeps_the_dynamics_kernel(X):
    kernel = 0.2 * RBF(2.5) + WhiteKernel(0.002)
    model = GPDM(learning="fixed", dynamics_kernel=kernel).fit(X[:60])
    assert_allclose(model.dynamics_kernel_.theta, kernel.theta)


def test_sampling_the_latents_finds_noise_that_their_optimum_hides():
    rng = np.random.default_rng(0)
    Y, kernel = rng.normal(size=(200, 1)) * 1.5, WhiteKernel(0.3)
    # The latents do not enter this likelihood, so only the prior's noise is in question: a random
    # walk of unit spread. Its optimum is as smooth as can be; its draws are not.
    steps = core.Transitions([200], np.eye(1), np.eye(1))
    objective = core.LatentObjective(
        core.ExactLikelihood(Y, translate(kernel)),
        core.DynamicsPrior(steps, translate(WhiteKernel(0.01)), 1.0),
        core.FreeLatents(200, 1),
    )
    start = np.r_[np.sqrt(2) * np.cos(np.linspace(0, np.pi, 200)), np.log([0.3, 0.01])]
    em = core.MonteCarloEm(objective, start, np.full(2, -20.0), np.full(2, 5.0), 0)
    em.run_round(60, 20, 20)
    assert_allclose(np.exp(em.theta), [np.mean(Y**2), 0.01], rtol=0.2)


@settings(max_examples=3)
@given(st.lists(st.integers(-9, 9), min_size=6, max_size=6))
def test_units_of_each_column_do_not_matter(X, model, powers):
    units = 10.0 ** np.array(powers)
    other = GPDM().fit((X[:120] + 3) * units)
    assert_allclose(other.forecast(20) / units - 3, model.forecast(20), atol=1e-5)
    gapped = X[120:].copy()
    gapped[10:30] = np.nan
    assert_allclose(other.impute((gapped + 3) * units) / units - 3, model.impute(gapped), atol=1e-3)


@pytest.mark.parametrize("order", [1, 2])
def test_gradient_of_a_new_sequence(X, order):
    model, rng = GPDM(order=order, max_iter=0).fit(X[:40]), np.random.default_rng(0)
    Y = np.where(rng.random((130, 6)) < 0.2, np.nan, X[:130])
    Y[5:9] = np.nan
    follower = model._dynamics.follower(Y, rng.uniform(0.1, 1, size=6))
    point, direction = rng.normal(size=(2, 130 * 3))
    slope = central_difference(lambda p: follower.evaluate(p)[0], point, direction)
    assert_allclose(follower.evaluate(point)[1] @ direction, slope, rtol=1e-6)


def test_the_loss_of_a_path_matches_the_reference(X, model):
    rng = np.random.default_rng(0)
    Y = model._units.to_model(np.where(rng.random(X.shape) < 0.3, np.nan, X))
    Y[5:9], errors, point = np.nan, rng.uniform(0.1, 1, size=6), rng.normal(size=3 * len(X))
    found = model._dynamics.follower(Y, errors).evaluate(point)
    for ours, expected in zip(found, Sequences(model).path_loss(Y, errors)(point), strict=True):
        assert_allclose(ours, expected, rtol=1e-7, atol=1e-4)


def test_a_forecast_matches_the_reference(model):
    plain = Sequences(model)
    assert_allclose(model.forecast_latent(60), plain.mean_path(model.embedding_[-1], 60), atol=1e-7)
    assert_allclose(model.forecast(60), model._units.to_data(plain.forecast(60)[0]), atol=1e-6)


def test_drawn_paths_have_the_joint_density_of_the_process():
    rng, kernel = np.random.default_rng(0), 0.5 * RBF(1.5) + WhiteKernel(0.01)
    latents, steps = rng.normal(size=(6, 2)), core.Transitions([6], np.eye(2), np.eye(2))
    inputs, outputs = steps.gather(latents)
    forecaster = core.Forecaster(
        Posterior(kernel, inputs, outputs).native, translate(kernel), steps, latents, np.zeros(6)
    )
    start, shocks = np.array([2.0, 2.0]), []
    for path in forecaster.sample(start, 20, 0, range(300)).reshape(300, 20, 2):
        path = np.vstack([start, path])
        factor = np.linalg.cholesky(kernel(np.r_[inputs, path[:-1]]))
        shocks.append(np.linalg.solve(factor, np.r_[outputs, np.diff(path, axis=0)])[5:].T)
    shocks = np.concatenate(shocks)
    assert_allclose(shocks.T @ shocks / len(shocks), np.eye(20), atol=0.18)

    mean = forecaster.mean_path(start, 1, 0)
    assert_allclose(
        mean, start + kernel([start], inputs) @ np.linalg.solve(kernel(inputs), outputs)
    )


def test_chain_paths_follow_the_enumerated_posterior():
    rng = np.random.default_rng(0)
    moves, costs = rng.random((3, 3)) * [[1, 1, 0], [0, 1, 1], [1, 0, 1]], rng.random((3, 3))
    expected = [
        np.exp(-costs[[0, 1, 2], [a, b, c]].sum()) * moves[a, b] * moves[b, c]
        for a, b, c in product(range(3), repeat=3)
    ]
    moves = sparse.csc_matrix(moves)
    paths = core.sample_chain(moves.indptr, moves.indices, moves.data, 2 * costs, 0.5, 40_000, 0)
    counts = np.bincount(paths @ [9, 3, 1], minlength=27)
    assert_allclose(counts / len(paths), expected / np.sum(expected), atol=0.006)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_sequences_too_short_for_the_dynamics_still_work(X, n):
    model = GPDM(order=2).fit(X[: 60 + n], [60, n])
    gapped = X[100 : 100 + n].copy()
    gapped[0, 0] = np.nan
    assert abs(model.impute(gapped)[0, 0] - X[100, 0]) < 0.3
    assert np.abs(model.forecast(5, return_std=True)).max() < 2


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m, X: m.fit(X, lengths=[100, 50]), "add up to 150, but X has 160"),
        (lambda m, X: m.fit(X, [160, 0]), "positive integers"),
        (lambda m, X: m.fit(X[:3]), "more frames"),
        (lambda m, X: m.fit(np.r_[X, np.nan * X], [160, 160]), "Sequence 1 is all NaN"),
        (lambda m, X: m.impute(np.nan * X), "all NaN"),
        (lambda m, X: m.forecast(0), "n_steps"),
        (lambda m, X: m.forecast(10**12), "memory"),
        (lambda m, X: m.forecast(5, pull=np.nan), "pull"),
        (lambda m, X: GPDM(learning="em").fit(X), "learning must be"),
        (lambda m, X: GPDM(order=3).fit(X), "order"),
        (lambda m, X: GPDM().fit(np.tile(X, (4000, 1))), "memory"),
    ],
)
def test_bad_requests_name_their_cause_and_spare_the_model(X, model, call, message):
    before = model.forecast(3)
    with pytest.raises(ValueError, match=message):
        call(model, X)
    assert_array_equal(model.forecast(3), before)


def test_a_used_model_pickles_and_serves_threads(X, model):
    def run(n):
        return model.forecast(5, n_samples=2, history=X[100 : 110 + n])

    expected = [run(n) for n in range(6)]
    model = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(run, range(6))), expected)


@pytest.mark.parametrize(
    "name, call",
    [
        ("GPDM", lambda m, X: m.set_params(learning="two-stage").fit(X[:20]).embedding_),
        ("GPDM.transform", lambda m, X: m.transform(X[90:], [30, 40])),
        ("GPDM.impute", lambda m, X: m.impute(with_gap(X[100:]), return_std=True)),
        ("GPDM.forecast", lambda m, X: m.forecast(9, True, history=X[130:])),
        ("GPDM.forecast", lambda m, X: m.forecast(3, n_samples=300)),
        ("GPDM.forecast_latent", lambda m, X: m.forecast_latent(9)),
    ],
)
def test_verbose_shows_one_bar_and_changes_nothing(X, model, capsys, name, call):
    expected = call(copy(model), X)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(call(copy(model).set_params(verbose=True), X), expected)
    shown = capsys.readouterr().err
    assert shown.count("\n") == 1
    assert shown.split("\r")[-1].startswith(f"{name}: 100%")


@pytest.mark.parametrize("unit, offset", [(1e-12, 0), (1e12, 0), (1, 1e9)])
def test_draws_and_deviations_follow_the_units(X, model, unit, offset):
    rows = unit * X + offset
    other, gapped = GPDM(random_state=0).fit(rows[:120]), with_gap(rows[110:])
    for found, expected in [
        (other.forecast(9, True, n_samples=2), model.forecast(9, True, n_samples=2)),
        (other.impute(gapped, True), model.impute(with_gap(X[110:]), True)),
    ]:
        # The offset costs seven digits, and the fit then ends in a slightly different place.
        assert rms((found[0] - offset) / unit - expected[0]) < (0.1 if offset else 1e-4)
        assert rms(found[1] / unit) == pytest.approx(rms(expected[1]), rel=0.3 if offset else 1e-3)


def test_nullable_frames_are_read_and_reordered_ones_refused(X, model):
    table = pd.DataFrame(X).add_prefix("x").astype("Float64")
    other = GPDM().fit(table[:120])
    table.iloc[130:140] = pd.NA
    rows = table[120:].to_numpy(float, na_value=np.nan)
    assert_allclose(other.impute(table[120:]), model.impute(rows), atol=1e-5)
    assert_allclose(
        other.forecast(3, history=table[120:]), model.forecast(3, history=rows), atol=1e-5
    )
    with pytest.raises(ValueError, match="same order"):
        other.forecast(3, history=table.iloc[:, ::-1])


def test_results_do_not_depend_on_the_threads(X, model):
    expected = model.impute(with_gap(X[115:])), model.transform(X[150:])
    with threadpool_limits(1):
        assert_array_equal(GPDM().fit(X[:120]).embedding_, model.embedding_)
        assert_array_equal(model.impute(with_gap(X[115:])), expected[0])
        assert_array_equal(model.transform(X[150:]), expected[1])


def test_a_sequence_too_long_for_memory_is_refused(X, model, monkeypatch):
    monkeypatch.setattr("kernfold._memory.memory_left", lambda: 10**9)
    with pytest.raises(MemoryError, match="lengths"):
        model.transform(np.tile(X, (4000, 1)))
