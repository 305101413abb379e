import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.metrics.pairwise import rbf_kernel

from kernfold import GPLVM
from kernfold._native import core
from kernfold.gp import ExactLikelihood, Linear
from reference import gp
from reference.scores import hide


def data(n, d, seed=0):
    return np.random.default_rng(seed).normal(size=(n, d)) / np.arange(1, d + 1) + 5


def assert_same_axes(ours, theirs, lengths):
    factors = lengths * np.sign(np.sum(ours * theirs, axis=0))
    assert_allclose(ours, theirs * factors, atol=1e-7)


@pytest.mark.parametrize("n, d", [(60, 8), (20, 90)])
def test_a_linear_kernel_gives_pca_scores_at_the_likelihoods_peak(n, d):
    X, X_new = data(n, d), data(9, d, seed=1)
    model, pca = GPLVM(3, kernel="linear").fit(X), PCA(3).fit(X)
    values = np.linalg.svd(X - X.mean(axis=0), compute_uv=False) ** 2 / d
    noise = values[3:].sum() / (n - 3)
    assert_allclose(model.noise_variance_, noise)
    lengths = np.sqrt(values[:3] - noise) / pca.singular_values_ / model.scale_
    assert_same_axes(model.embedding_, pca.transform(X), lengths)
    assert_same_axes(model.transform(X_new), pca.transform(X_new), lengths)

    likelihood = ExactLikelihood((X - model.mean_) / model.scale_, model.kernel_)
    value, d_X, d_theta = likelihood(model.embedding_, model.kernel_.theta)
    assert_allclose(model.log_likelihood_, value - X.size * np.log(model.scale_))
    assert_allclose(np.r_[d_X.ravel(), d_theta], 0, atol=1e-6)


@pytest.mark.parametrize("n, d", [(3, 10), (900, 15), (900, 16), (3000, 70)])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, np.float32])
def test_one_pass_gives_the_moments_and_the_axes(n, d, form):
    X = form(np.c_[np.full(n, 0.1), data(n, d - 1) + 1000])
    mean, deviation, squares, axes = core.principal_in_one_pass(X, 2)
    X = X.astype(np.float64)
    _, values, expected = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    assert (mean[0], deviation[0]) == (X[0, 0], 0)
    assert_allclose(np.c_[mean, deviation], np.c_[X.mean(axis=0), X.std(axis=0)], 1e-12, 1e-12)
    assert_allclose(squares, values[:2] ** 2, rtol=1e-10)
    assert_same_axes(axes, expected[:2].T, 1)


@pytest.mark.parametrize("factors", [1e-170, 1e160, [1, 1, 1e-170], [1, 1e-5, 1e-9]])
def test_data_too_extreme_for_one_pass_still_get_their_axes(factors):
    X, factors = data(200, 3) - 5, np.broadcast_to(factors, 3)
    assert core.principal_in_one_pass(X * factors, 2) is None
    Y = (X - X.mean(axis=0)) * (factors / factors[0])
    with np.errstate(over="ignore"):  # The noise variance does.
        latents = GPLVM(kernel="linear").fit_transform(X * factors)
    assert subspace_angles(latents[:, :1], np.linalg.svd(Y)[0][:, :1])[0] < 1e-9


def test_repeated_rows_keep_their_weight_in_a_linear_models_density():
    X = data(40, 3)
    model = GPLVM(kernel="linear").fit(np.r_[X, np.tile(X[0] + 50, (120, 1))])
    assert_allclose(np.mean(model.sample(4000, 0)[:, 0] > 17), 0.75, atol=0.1)
    assert len(model._decoder.density.rows) == 41


def test_a_linear_kernel_object_finds_the_same_subspace_and_noise():
    X = data(60, 8)
    exact, fitted = (GPLVM(3, kernel=k).fit(X) for k in ("linear", Linear() + WhiteKernel()))
    assert subspace_angles(exact.embedding_, fitted.embedding_).max() < 1e-3
    assert_allclose(fitted.noise_variance_, exact.noise_variance_, rtol=1e-2)


def test_a_gram_matrix_gives_kernel_pca():
    X, X_new = data(70, 4), data(9, 4, seed=1)
    gram, rows = 1e-9 * rbf_kernel(X), 1e-9 * rbf_kernel(X_new, X)
    model, peer = (
        GPLVM(3, kernel="precomputed").fit(gram),
        KernelPCA(3, kernel="precomputed").fit(gram),
    )
    lengths = np.sqrt(1 - model.noise_variance_ / peer.eigenvalues_) / model.scale_
    assert_same_axes(model.embedding_, peer.transform(gram), lengths)
    assert_same_axes(model.transform(rows), peer.transform(rows), lengths)
    assert not hasattr(model, "sample")


@pytest.mark.parametrize("rank", [2, 8])
def test_a_linear_model_decodes_as_the_exact_process_does(rank):
    X, Z = data(60, rank) @ data(rank, 8), np.random.default_rng(0).normal(size=(5, 3))
    model = GPLVM(3, kernel="linear").fit(X)
    kernel = model.scale_**2 * model.kernel_
    expected, covariance = gp.predict(kernel, model.embedding_, X - model.mean_, Z)
    mean, std = model.inverse_transform(Z, return_std=True)
    assert_allclose(mean, expected + model.mean_, rtol=1e-6)
    assert_allclose(std[:, 0] ** 2, np.diag(covariance), rtol=1e-3)


def test_a_linear_model_of_very_many_rows_serves_every_call():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300_000, 2)) @ rng.normal(size=(2, 8))
    X += 0.01 * rng.normal(size=X.shape)
    model, gapped = GPLVM(kernel="linear").fit(X), hide(X[:200], 0.1)
    assert_array_equal(model.transform(X), model.embedding_)
    assert_allclose(model.inverse_transform(model.transform(gapped)), X[:200], atol=0.1)
    assert_allclose(model.impute(gapped), X[:200], atol=0.1)
    assert_allclose(np.cov(model.sample(20_000, 0).T), np.cov(X.T), atol=0.1 * X.var(axis=0).max())


@pytest.mark.parametrize("value, message", [(np.inf, "infinity"), (1e200, "standard deviations")])
def test_a_bad_entry_in_a_late_row_is_named(value, message):
    X = data(5000, 4)
    model = GPLVM(kernel="linear").fit(X)
    X[-1, 2] = value
    with pytest.raises(ValueError, match=message):
        model.transform(X)


def test_one_stray_entry_makes_a_gram_matrix_asymmetric():
    gram = rbf_kernel(data(300, 4))
    gram[7, 290] += 1e-3
    with pytest.raises(ValueError, match="symmetric"):
        GPLVM(kernel="precomputed").fit(gram)
