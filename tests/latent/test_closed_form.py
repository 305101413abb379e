import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA, KernelPCA
from sklearn.gaussian_process.kernels import WhiteKernel
from sklearn.metrics.pairwise import rbf_kernel

from kernfold import GPLVM
from kernfold.gp import ExactLikelihood, Linear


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
