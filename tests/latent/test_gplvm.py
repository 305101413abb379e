"""Fitting: the embedding, its invariances, awkward data and bad input."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr
from sklearn.datasets import load_digits, load_iris, load_wine, make_swiss_roll
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.manifold import trustworthiness
from sklearn.utils.estimator_checks import parametrize_with_checks

from kernfold import GPLVM, BayesianGPLVM
from reference.gp import log_likelihood
from reference.kernels import SIGNALS
from reference.scores import curve, hide, neighbour_errors


def follows(model, t):
    return abs(spearmanr(model.embedding_[:, 0], t).statistic) > 0.99


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        GPLVM(max_iter=20),
        GPLVM(kernel="linear"),
        GPLVM(kernel="precomputed"),
        GPLVM(back_constraint="kernel", max_iter=5),
        GPLVM(back_constraint="mlp", init="pca", max_iter=5),
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
def test_oil_flow_has_at_most_three_errors_and_new_rows_six(oil_flow):
    (X, labels), (X_new, new_labels) = oil_flow("Trn"), oil_flow("Tst")
    model = GPLVM().fit(X)
    assert neighbour_errors(model.embedding_, labels) <= 3
    assert neighbour_errors(model.embedding_, labels, model.transform(X_new), new_labels) <= 6


@pytest.mark.filterwarnings("error")
def test_digits_stay_with_their_kind():
    X, labels = load_digits(return_X_y=True)
    assert neighbour_errors(GPLVM().fit_transform(X[:500]), labels[:500]) <= 10


@pytest.mark.filterwarnings("error")
def test_a_swiss_roll_is_unrolled():
    X, t = make_swiss_roll(500, noise=0.1, random_state=0)
    assert (
        trustworthiness(np.c_[t**2 / 2, X[:, 1]], GPLVM().fit_transform(X), n_neighbors=10) > 0.99
    )


@pytest.mark.parametrize(
    "load, q", [(load_iris, 2), (load_iris, 4), (load_wine, 2), (load_wine, 6)]
)
@pytest.mark.filterwarnings("error")
def test_ordinary_data_converge_without_shrinking_or_collapse(load, q):
    model = GPLVM(q).fit(load().data)
    assert 0.1 < np.sqrt(model.embedding_.var(axis=0).sum()) < 10
    assert 0.99e-5 < model.noise_variance_ / model.scale_**2 < 0.2


@pytest.mark.parametrize("init", ["pca", "isomap", "tsne", "array"])
def test_each_start_finds_a_gentle_curve(init):
    X, t = curve(80, d=8)
    X = np.c_[X, 5 * t]
    assert follows(GPLVM(1, init=1e5 * t[:, np.newaxis] if init == "array" else init).fit(X), t)


def test_a_random_start_repeats_with_its_seed():
    a, b, c = (GPLVM(init="random", random_state=s).fit_transform(curve(30)[0]) for s in (0, 0, 1))
    assert_array_equal(a, b)
    assert not np.allclose(a, c)


def test_a_flat_column_of_the_start_comes_alive():
    X = load_iris().data
    assert GPLVM(init=np.c_[X[:, 2], np.zeros(150)]).fit_transform(X)[:, 1].std() > 0.1


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", SIGNALS)
def test_every_kernel_fits_and_reports_its_likelihood(name):
    X = hide(curve(30, d=6, noise=0.1)[0], 0.05)
    start, end = (GPLVM(3, kernel=SIGNALS[name], init="pca", max_iter=n).fit(X) for n in (0, 30))
    assert end.log_likelihood_ > start.log_likelihood_
    expected = log_likelihood(X - end.mean_, end.embedding_, end.scale_**2 * end.kernel_)
    assert_allclose(end.log_likelihood_, expected, rtol=1e-4)


def test_latents_do_not_shrink_under_a_free_length_scale():
    Z = GPLVM(
        kernel=1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1), tol=1e-7, max_iter=9000
    ).fit_transform(load_iris().data[::2])
    assert_allclose(np.sqrt(np.mean(Z**2, axis=0)), 1, atol=0.1)


@settings(max_examples=10)
@given(st.integers(-150, 150), st.sampled_from([0, 1, -100]))
def test_units_and_offsets_change_nothing_else(power, offset):
    X, factor = curve(40)[0], 10.0**power
    plain, moved = GPLVM().fit(X), GPLVM().fit((X + offset) * factor)
    assert_allclose(moved.embedding_, plain.embedding_, atol=1e-9)
    decoded = moved.inverse_transform(moved.embedding_) / factor - offset
    assert_allclose(decoded, plain.inverse_transform(plain.embedding_), atol=1e-8)
    assert_allclose(moved.log_likelihood_ + X.size * np.log(factor), plain.log_likelihood_)


def test_repeated_rows_and_constant_columns_change_nothing():
    X = curve(50)[0]
    model = GPLVM().fit(np.c_[np.tile(X, (3, 1)), np.full(150, 0.1)])
    assert_allclose(model.embedding_, np.tile(GPLVM().fit_transform(X), (3, 1)), atol=1e-9)
    mean, std = model.inverse_transform([[0.3, 0.1]], return_std=True)
    assert (mean[0, -1], std[0, -1]) == (0.1, 0)


def test_thousands_of_columns_give_a_real_embedding():
    X, t = curve(60, d=7500, noise=0.3)
    model = GPLVM(1).fit(1e8 * X[:50])
    assert follows(model, t[:50])
    assert_allclose(np.sqrt(model.noise_variance_), 0.3e8, rtol=0.1)
    gapped = hide(X[50:])
    assert np.std((model.impute(1e8 * gapped) / 1e8 - X[50:])[np.isnan(gapped)]) < 0.36


def test_training_rows_may_have_gaps_or_be_missing():
    X, t = curve(120, d=8)
    gapped = np.r_[hide(X, 0.25), np.full((1, 8), np.nan)]
    model = GPLVM(1).fit(gapped)
    assert abs(spearmanr(model.embedding_[:-1, 0], t).statistic) > 0.99
    assert_array_equal(model.embedding_[-1], 0)
    assert_array_equal(model.transform(gapped), model.embedding_)


@pytest.mark.parametrize("seed", [0, 2])
def test_rows_with_many_gaps_start_on_the_right_fold(seed):
    X = curve(120, d=8, seed=seed)[0]
    gapped = hide(X, 0.45, seed=3)
    model, enough = GPLVM(1).fit(gapped), np.sum(~np.isnan(gapped), axis=1) >= 3
    assert np.abs(model.inverse_transform(model.embedding_) - X)[enough].max() < 0.3


def test_a_row_with_gaps_that_starts_on_the_wrong_fold_is_moved():
    X, t = curve(120, d=8)
    gapped, start = hide(X, 0.2), t[:, np.newaxis].copy()
    gapped[:3] = np.where(np.arange(8) < 5, X[:3], np.nan)
    start[:3] = -np.sign(start[:3]) * 0.8
    for model in (GPLVM(1), GPLVM(1, n_inducing=40), BayesianGPLVM(1)):
        model.set_params(init=start, random_state=0).fit(gapped)
        assert_allclose(model.inverse_transform(model.embedding_[:3]), X[:3], atol=0.15)


def test_scattered_gaps_move_to_inducing_points_sooner():
    X = curve(600, d=50)[0]
    model = GPLVM(1, init="pca", max_iter=0, random_state=0)
    assert model.fit(hide(X, 0.1)).inducing_points_ is not None
    X[:100, :20] = np.nan
    assert model.fit(X).inducing_points_ is None


def test_only_distinct_rows_count_against_the_memory():
    X = curve(30)[0]
    model = GPLVM(1, n_inducing=None).fit(np.tile(X, (10_000, 1)))
    assert_allclose(model.embedding_[-30:], GPLVM(1).fit_transform(X), atol=1e-9)


@pytest.mark.parametrize(
    "X", [[[0, 1], [1, 3]], [[1, 2, 3]] * 5 + [[2, 4, 6]], np.outer(range(9), [1, 2, 3])]
)
def test_tiny_and_rank_one_data_serve_every_call(X):
    model = GPLVM(min(2, len(X) - 1)).fit(X)
    gapped = np.array(X, dtype=float)
    gapped[0, 0] = np.nan
    results = model.transform(gapped), *model.impute(gapped, True), model.sample(3), model.score(X)
    assert all(np.isfinite(result).all() for result in results)


def test_stopping_short_warns_and_verbose_shows_the_same_fit(capsys):
    X = curve(40)[0]
    with pytest.warns(ConvergenceWarning, match="max_iter=3"):
        assert GPLVM(max_iter=3).fit(X).n_iter_ == 3
    quiet = GPLVM().fit_transform(X)
    assert capsys.readouterr() == ("", "")
    assert_array_equal(GPLVM(verbose=True).fit_transform(X), quiet)
    assert "objective" in capsys.readouterr().err


@pytest.mark.parametrize(
    "X, options, message",
    [
        (np.full((9, 3), np.inf), {}, "infinity"),
        (np.empty((0, 3)), {}, "0 sample"),
        (np.ones((9, 3)), {}, "constant"),
        (np.c_[np.eye(9), np.full(9, np.nan)], {}, "Column 9 of X is all NaN"),
        (np.eye(9, 3), {"n_components": 4}, "at most 3"),
        (np.eye(9), {"n_components": 0}, "n_components"),
        (np.eye(9), {"init": "umap"}, "init must be"),
        (np.eye(9), {"init": np.ones((8, 2))}, r"shape, \(9, 2\)"),
        (np.eye(9), {"kernel": "rbf"}, "kernel object"),
        (np.eye(9), {"kernel": RBF([1, 1, 1])}, "3 dimensions"),
        (np.eye(9), {"back_constraint": "tree"}, "back_constraint must be"),
        (np.eye(9, 3), {"kernel": "precomputed"}, "square"),
        (np.arange(6e5).reshape(-1, 2), {"n_inducing": None}, "300,000 rows needs .* GB"),
    ],
)
def test_bad_input_is_named_and_the_earlier_fit_survives(X, options, message):
    earlier = curve(20)[0]
    model = GPLVM().fit(earlier)
    expected, defaults = model.transform(earlier + 0.1), model.get_params()
    with pytest.raises(ValueError, match=message):
        model.set_params(**options).fit(X)
    assert_array_equal(model.set_params(**defaults).transform(earlier + 0.1), expected)
