"""What a fitted model does: place rows, decode, fill gaps, score and sample."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from kernfold import GPLVM
from reference import gp
from reference.scores import curve, fill_error, hide

X, X_NEW = curve(120)[0], curve(150, seed=1)[0]


@pytest.fixture(scope="module")
def model():
    return GPLVM(1).fit(X)


def best_imputer_error(train, test, gapped):
    fills = [kind().fit(train).transform(gapped) for kind in (KNNImputer, IterativeImputer)]
    return min(fill_error(filled, test, gapped) for filled in fills)


def coverage(filled, std, truth, gapped):
    return np.mean((np.abs(filled - truth) <= 1.645 * std)[np.isnan(gapped)])


def test_new_rows_reach_the_best_latent_on_a_fine_grid(model):
    rows = hide(X_NEW[:40], 0.2)
    kernel, grid = model.scale_**2 * model.kernel_, np.linspace(-3, 3, 3001)[:, np.newaxis]
    mean, std = model.inverse_transform(grid, return_std=True)
    for y, z in zip(rows, model.transform(rows), strict=True):
        losses = np.nansum(((y - mean) / std) ** 2 / 2 + np.log(std), axis=1) + grid[:, 0] ** 2 / 2
        loss = gp.placing_loss(kernel, model.embedding_, X - model.mean_, z, y - model.mean_)
        assert loss < losses.min() + 0.5


def test_a_rows_results_do_not_depend_on_its_companions(model):
    rows = hide(X_NEW)
    for call in (model.transform, model.impute, model.score_samples):
        together = call(rows)
        assert_array_equal(call(rows[::-1])[::-1], together)
        assert_array_equal(np.concatenate([call(rows[[i]]) for i in range(20)]), together[:20])


def test_decoding_is_gaussian_process_regression_on_each_columns_observed_rows():
    gapped = hide(X[:50], 0.2)
    model, Z = GPLVM().fit(gapped), np.random.default_rng(0).normal(size=(7, 2))
    mean, std = model.inverse_transform(Z, return_std=True)
    for j, y in enumerate((gapped - model.mean_).T):
        seen, kernel = ~np.isnan(y), model.scale_**2 * model.kernel_
        expected, covariance = gp.predict(kernel, model.embedding_[seen], y[seen], Z)
        assert_allclose(mean[:, j], expected + model.mean_[j], atol=1e-7)
        assert_allclose(std[:, j] ** 2, np.diag(covariance), rtol=1e-6)


def test_impute_changes_only_the_gaps_of_a_copy(model):
    gapped = np.r_[hide(X_NEW), np.full((1, 5), np.nan)]
    before, gaps = gapped.copy(), np.isnan(gapped)
    filled, std = model.impute(gapped, return_std=True)
    assert_array_equal(gapped, before)
    assert_array_equal(filled[~gaps], gapped[~gaps])
    assert_array_equal(std > 0, gaps)
    assert_allclose([filled[-1], std[-1]], [X.mean(axis=0), X.std(axis=0)])


@pytest.mark.filterwarnings("ignore:.IterativeImputer")
class TestAgainstImputers:
    @pytest.mark.parametrize("q, most", [(2, 0.85), (5, 0.9)])
    def test_oil_flow_is_filled_far_better_with_honest_bands(self, oil_flow, q, most):
        train, test = oil_flow("Trn")[0], oil_flow("Tst")[0]
        gapped = hide(test)
        filled, std = GPLVM(q).fit(train).impute(gapped, return_std=True)
        assert fill_error(filled, test, gapped) < most * best_imputer_error(train, test, gapped)
        assert 0.85 < coverage(filled, std, test, gapped) < 0.95

    @pytest.mark.parametrize("q", [2, 8])
    @pytest.mark.parametrize(
        "data", [load_digits().data[:800], load_wine().data, scale(load_wine().data)]
    )
    def test_other_data_are_filled_no_worse(self, data, q):
        train, test = (
            data[np.arange(len(data)) % 3 > 0],
            np.tile(data[::3], (1 + 1000 // len(data), 1)),
        )
        gapped = hide(test)
        filled, std = GPLVM(q).fit(train).impute(gapped, return_std=True)
        assert fill_error(filled, test, gapped) < best_imputer_error(train, test, gapped)
        assert 0.83 < coverage(filled, std, test, gapped) < 0.96

    def test_gaps_in_the_training_rows_themselves(self, oil_flow):
        truth = oil_flow("Trn")[0][:400]
        gapped = hide(truth, 0.2)
        filled, std = GPLVM().fit(gapped).impute(gapped, return_std=True)
        assert fill_error(filled, truth, gapped) < best_imputer_error(gapped, truth, gapped)
        assert 0.85 < coverage(filled, std, truth, gapped) < 0.95


def test_samples_lie_as_near_the_data_as_new_rows_do(model):
    samples = model.sample(1000, random_state=0)
    near, expected = (
        np.quantile(cdist(A, X).min(axis=1), [0.05, 0.5, 0.95]) for A in (samples, X_NEW)
    )
    assert_allclose(near, expected, rtol=0.35)
    assert_allclose(samples.std(axis=0), X.std(axis=0), rtol=0.1)
    assert_array_equal(model.sample(1000, random_state=0), samples)


def test_samples_avoid_the_space_between_clusters_and_keep_their_sizes():
    blobs, _, centres = make_blobs([150, 50], 4, random_state=0, return_centers=True)
    distances = cdist(GPLVM().fit(blobs).sample(2000, random_state=0), centres)
    assert np.mean(distances.min(axis=1) < 5) > 0.97
    assert_allclose(np.mean(distances.argmin(axis=1)), 0.25, atol=0.03)


def test_scores_beat_a_gaussian_mixture_and_single_out_outliers(model):
    assert model.score(X_NEW) > GaussianMixture(3, random_state=0).fit(X).score(X_NEW)
    assert model.score_samples(X_NEW + 0.5).max() < np.quantile(model.score_samples(X_NEW), 0.02)
    assert_allclose(GPLVM(1).fit(100 * X).score(100 * X_NEW), model.score(X_NEW) - 5 * np.log(100))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_gives_the_same_results_to_several_threads(model, duplicate):
    def results(model):
        return np.c_[model.transform(X_NEW), model.impute(hide(X_NEW)), model.score_samples(X_NEW)]

    expected = results(model)
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(results, [duplicate(model)] * 3):
            assert_array_equal(result, expected)


def test_data_frames_keep_their_names_and_nullable_gaps():
    frame = pd.DataFrame(hide(X[:40], 0.1), columns=list("abcde")).astype("Float64")
    model = GPLVM().set_output(transform="pandas")
    assert list(model.fit_transform(frame).columns) == ["gplvm0", "gplvm1"]
    assert np.isfinite(model.impute(frame)).all()
    with pytest.raises(ValueError, match="same order"):
        model.impute(frame[list("badce")])


@pytest.mark.parametrize(
    "call, argument, message",
    [
        ("inverse_transform", np.ones((2, 3)), "1 latent"),
        ("inverse_transform", [[np.nan]], "NaN"),
        ("impute", np.ones((2, 3)), "3 features"),
        ("transform", np.full((1, 5), 1e200), "standard deviations from the training data"),
        ("sample", 0, "n_samples"),
        ("sample", 10**13, "memory"),
    ],
)
def test_bad_input_is_named(model, call, argument, message):
    with pytest.raises(ValueError, match=message):
        getattr(model, call)(argument)
