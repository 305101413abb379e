"""The Bayesian GPLVM on rows that fit in one batch."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, make_swiss_roll
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel

from kernfold import BayesianGPLVM
from kernfold.gp import Linear, VariationalBound
from reference.scores import curve, fill_error, hide, manifold, neighbour_errors

pytestmark = pytest.mark.filterwarnings("error")
NOISE = 0.05


@pytest.fixture(scope="module")
def surface():
    X, new = manifold(400, 2)[0], manifold(300, 2, seed=1)[0]
    return X, new, BayesianGPLVM(5, random_state=0).fit(X)


@pytest.mark.parametrize("seed", range(5))
def test_oil_flow_has_at_most_five_errors_in_two_of_ten_dimensions(oil_flow, seed):
    X, labels = oil_flow("Trn")
    model = BayesianGPLVM(random_state=seed).fit(X)
    assert neighbour_errors(model.embedding_[:, :2], labels) <= 5
    assert (np.diff(model.relevance_) <= 0).all()


@pytest.mark.parametrize("q", [2, 3, 5])
def test_keeps_the_true_dimensions_and_switches_the_rest_off(q):
    model = BayesianGPLVM(random_state=0).fit(manifold(400, q)[0])
    assert model.n_active_components_ == q
    assert (model.relevance_[:q] > 0.1 * model.relevance_[0]).all()
    assert (model.embedding_variance_[:, :q] < 0.1).all()
    assert_array_equal(model.relevance_[q:], 0)
    assert_array_equal(model.embedding_[:, q:], 0)
    assert_array_equal(model.embedding_variance_[:, q:], 1)


def test_unrolls_a_swiss_roll_into_two_dimensions():
    X, t = make_swiss_roll(500, noise=0.1, random_state=0)
    model = BayesianGPLVM(random_state=0).fit(X)
    assert model.n_active_components_ == 2
    assert np.abs(np.corrcoef(model.embedding_[:, :2].T, t)[2, :2]).max() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_start_that_folds_the_data_leaves_no_spare_dimension(seed):
    X, t = manifold(300, 2, seed=seed)
    angle = 1.5 * t[:, 0]
    rolled = np.c_[np.cos(angle), np.sin(angle), t[:, 1]]
    assert BayesianGPLVM(3, init=rolled, random_state=0).fit(X).n_active_components_ == 2


def test_attributes_reproduce_the_bound(surface):
    X, _, model = surface
    bound = VariationalBound((X - model.mean_) / model.scale_, model.kernel_)
    value = bound(
        model.embedding_, model.embedding_variance_, model.inducing_points_, model.kernel_.theta
    )[0]
    assert_allclose(value - X.size * np.log(model.scale_), model.lower_bound_, rtol=1e-5)
    rbf = model.kernel_.k1
    expected = rbf.k1.constant_value / rbf.k2.length_scale**2
    assert_allclose(model.relevance_, expected, rtol=1e-3, atol=1e-12)
    assert_allclose(np.sqrt(model.noise_variance_), NOISE, rtol=0.15)


def test_new_rows_get_the_gaussians_that_training_would_give(surface):
    X, _, model = surface
    assert_array_equal(model.transform(X), model.embedding_)
    mean, variance = model.transform(X + 1e-9, return_variance=True)
    errors = (mean - model.embedding_) / np.sqrt(model.embedding_variance_)
    assert np.abs(errors).max() < 1
    assert_allclose(np.median(variance / model.embedding_variance_, axis=0), 1, rtol=0.1)


def test_variances_grow_with_gaps_and_measure_the_error(surface):
    _, new, model = surface
    mean, variance = model.transform(new, return_variance=True)
    vague_mean, vague = model.transform(hide(new, 0.5), return_variance=True)
    assert (vague > variance)[:, :2].mean() > 0.95
    scores = ((vague_mean - mean) / np.sqrt(vague - variance + 1e-9 + 0.1 * vague))[:, :2]
    assert 0.5 < 1.48 * np.median(np.abs(scores)) < 1.5
    nothing = model.transform(np.full((1, 20), np.nan), return_variance=True)
    assert_allclose(np.ravel(nothing), [0] * 5 + [1] * 5, atol=1e-12)


def test_a_row_does_not_depend_on_its_companions(surface):
    _, new, model = surface
    rows = hide(np.r_[new, 3 * new[:20]])
    together = np.hstack(model.transform(rows, return_variance=True))
    for part in (slice(0, 1), slice(5, 12), slice(None, None, -3)):
        assert_array_equal(np.hstack(model.transform(rows[part], True)), together[part])


def test_fills_decodes_samples_and_scores(surface):
    X, new, model = surface
    gapped = hide(new)
    filled, std = model.impute(gapped, return_std=True)
    assert fill_error(filled, new, gapped) < 1.5 * NOISE
    assert 0.85 < np.mean((np.abs(filled - new) < 1.645 * std)[np.isnan(gapped)]) < 0.95
    decoded, std = model.inverse_transform(model.transform(new), return_std=True)
    assert_allclose(np.std((decoded - new) / std), 1, rtol=0.2)
    assert_allclose(model.sample(3000).std(axis=0), X.std(axis=0), rtol=0.15)
    assert model.score(new) > model.score(np.random.default_rng(0).permuted(new, axis=0)) + 20


def test_pickled_model_gives_the_same_results(surface):
    _, new, model = surface
    assert_array_equal(pickle.loads(pickle.dumps(model)).transform(new), model.transform(new))


def test_scattered_gaps_in_training(surface):
    X, new, _ = surface
    gapped = hide(X, 0.4)
    gapped[7], gapped[20:, 3] = np.nan, np.nan
    model = BayesianGPLVM(5, random_state=0).fit(gapped)
    assert model.n_active_components_ == 2
    assert_allclose(np.sqrt(model.noise_variance_), NOISE, rtol=0.2)
    assert_array_equal(np.r_[model.embedding_[7], model.embedding_variance_[7]], [0] * 5 + [1] * 5)
    trial = np.delete(hide(new), 3, axis=1)
    filled = np.delete(model.impute(np.insert(trial, 3, np.nan, axis=1)), 3, axis=1)
    assert fill_error(filled, np.delete(new, 3, axis=1), trial) < 2 * NOISE


@pytest.mark.parametrize("factor, offset", [(1e-12, 0), (1e12, 0), (1, 1e3)])
def test_units_change_nothing_else(surface, factor, offset):
    X, _, model = surface
    moved = BayesianGPLVM(5, random_state=0).fit(X * factor + offset)
    assert_allclose(moved.embedding_, model.embedding_, atol=1e-6)
    assert_allclose(moved.lower_bound_, model.lower_bound_ - X.size * np.log(factor), rtol=1e-6)


@pytest.mark.parametrize("unit, origin", [(1, 0), (3600, 1.7e9)])
def test_known_times_fix_a_dimension_in_their_own_units(unit, origin):
    X, t = curve(150, d=6)
    times = origin + unit * t
    model = BayesianGPLVM(3, random_state=0)
    model.fit(X, prior_mean=times, prior_variance=(0.01 * unit) ** 2)
    assert model.n_active_components_ == 1
    assert_allclose(model.embedding_[:, 0] - origin, unit * t, atol=0.05 * unit)
    assert (model.embedding_variance_[:, 0] < 1.01 * (0.01 * unit) ** 2).all()
    new, t = curve(50, d=6, seed=1)
    assert_allclose(model.transform(new)[:, 0] - origin, unit * t, atol=0.06 * unit)
    unseen = np.full((50, 6), np.nan)
    Z = model.transform(unseen, prior_mean=origin + unit * t, prior_variance=1e-6 * unit**2)
    assert_allclose(model.inverse_transform(Z), new, atol=0.12)


def test_positions_known_for_some_rows_spread_to_the_rest():
    X, t = manifold(300, 2)
    known = (np.arange(300) < 60)[:, np.newaxis]
    model = BayesianGPLVM(2, random_state=0)
    model.fit(X, prior_mean=t * known, prior_variance=np.where(known, 1e-4, 1.0))
    assert np.std(model.embedding_[60:] - t[60:]) < 0.15


@pytest.mark.parametrize(
    "kernel",
    [
        Linear(np.ones(4)),
        1.0 * RBF(np.ones(4)) + Linear(np.ones(4)) + 0.1 + WhiteKernel(0.01),
        1.0 * Matern(np.ones(4), nu=2.5),
    ],
)
def test_other_kernels_also_choose_their_dimensions(kernel):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(120, 2)) @ rng.normal(size=(2, 10)) + 0.1 * rng.normal(size=(120, 10))
    model = BayesianGPLVM(4, n_inducing=15, kernel=kernel, random_state=0).fit(X)
    assert model.n_active_components_ == 2
    assert np.std(model.inverse_transform(model.embedding_) - X) < 0.11
    assert model.kernel_.n_dims == kernel.n_dims + ("White" not in str(kernel))


@pytest.mark.parametrize("kernel", [1.0 * RBF(), DotProduct()])
def test_a_kernel_with_one_scale_keeps_every_dimension(kernel):
    model = BayesianGPLVM(3, n_inducing=15, kernel=kernel, random_state=0).fit(load_iris().data)
    assert model.n_active_components_ == 3
    assert (np.diff(model.relevance_) <= 0).all()


@pytest.mark.parametrize(
    "X",
    [
        np.array([[0.0, 1.0], [1.0, 3.0]]),
        curve(40, d=1)[0],
        np.repeat(curve(12)[0], 9, axis=0),
        np.c_[curve(40)[0], np.full(40, 7.0)],
        np.outer(np.arange(30.0), [1, 2, 3]),
        np.random.default_rng(0).normal(size=(60, 8)),
        curve(25, d=2000)[0],
    ],
    ids=["two rows", "one column", "repeats", "constant column", "rank one", "noise", "wide"],
)
def test_awkward_data_give_finite_results(X):
    model = BayesianGPLVM(random_state=0).fit(X)
    assert model.embedding_.shape == (len(X), 10)
    for values in (model.transform(X + 0.01, True), model.impute(hide(X)), model.sample(3)):
        assert np.isfinite(values).all()


def test_stopping_short_warns_and_verbose_shows_one_bar(surface, capsys):
    with pytest.warns(ConvergenceWarning, match="max_iter=9"):
        model = BayesianGPLVM(max_iter=9, verbose=True).fit(surface[0])
    assert model.n_iter_ == 9
    assert "objective" in capsys.readouterr().err


@pytest.mark.parametrize(
    "options, priors, message",
    [
        ({"n_inducing": 0}, {}, "n_inducing"),
        ({"n_inducing": None}, {}, "n_inducing"),
        ({"batch_size": "all"}, {}, "batch_size"),
        ({"n_components": 10**7}, {}, "Lower n_components"),
        ({"kernel": RBF([1, 1])}, {}, "dimensions"),
        ({"init": np.ones((400, 2))}, {}, "init must have"),
        ({}, {"prior_mean": np.ones(7)}, "prior_mean has shape"),
        ({}, {"prior_mean": np.ones((400, 6))}, "prior_mean has shape"),
        ({}, {"prior_mean": np.full(400, np.nan)}, "prior_mean contains NaN"),
        ({}, {"prior_mean": np.ones(400), "prior_variance": 0}, "must be positive"),
        ({}, {"prior_variance": "small"}, "real numbers"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_fitted(surface, options, priors, message):
    X, new, fitted = surface
    model = pickle.loads(pickle.dumps(fitted)).set_params(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(X, **priors)
    assert_array_equal(model.set_params(n_components=5).transform(new), fitted.transform(new))
