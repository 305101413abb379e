"""Dask arrays, on a cluster of two worker processes on loopback."""

import os
import subprocess
import sys

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from kernfold import GPLVM, BayesianGPLVM, GeodesicFlowKernel
from kernfold.adaptation._distributed import condense
from kernfold.gp import VariationalBound
from kernfold.latent import _minibatch
from kernfold.latent._table import as_table
from reference.scores import fill_error, hide, manifold

NOISE = 0.05


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "scheduler_port": 0}
    with (
        LocalCluster(dashboard_address=None, silence_logs=50, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def uneven(X):
    """Chunks of very different heights, one of them empty, that also split the columns."""
    heights = (1, len(X) // 2, 0, 7, len(X) // 5)
    return da.from_array(X, ((*heights, len(X) - sum(heights)), 3, *[-1] * (X.ndim - 2))[: X.ndim])


@pytest.mark.parametrize("signal", [RBF([1.0, 2.0]), Matern()])
@pytest.mark.parametrize("known", [False, True])
def test_the_bound_equals_the_local_one(client, signal, known):
    (Y, mean), kernel = manifold(300, 2), 1.0 * signal + WhiteKernel(0.1)
    variance = None if known else np.random.default_rng(0).uniform(0.01, 0.2, mean.shape)
    local = VariationalBound(Y, kernel)(mean, variance, mean[:12], kernel.theta)
    remote = VariationalBound(uneven(Y), kernel)(
        da.from_array(mean, 70), variance, mean[:12], kernel.theta
    )
    assert isinstance(remote[1], da.Array)
    assert_allclose(remote[0], local[0], rtol=1e-11)
    for ours, theirs in zip(remote[1:], local[1:], strict=True):
        assert_allclose(ours, theirs, rtol=1e-6, atol=1e-6)


def test_a_small_fit_equals_the_local_one_and_brings_no_row_back(client):
    X = manifold(300, 2)[0]
    with threadpool_limits(1):  # As on a worker: other thread counts round differently.
        local = BayesianGPLVM(4, random_state=0).fit(X)
    remote = BayesianGPLVM(4, random_state=0).fit(uneven(X))
    assert_allclose(remote.lower_bound_, local.lower_bound_, rtol=1e-9)
    assert isinstance(remote.embedding_, da.Array)
    assert_allclose(remote.embedding_, local.embedding_, atol=0.03)
    rows = remote._decoder.rows * remote.scale_ + remote.mean_
    assert np.abs(rows - X).max(axis=1).min() > 0.01


@pytest.mark.parametrize("scheduler", ["synchronous", "threads"])
def test_a_scheduler_that_the_user_chose_comes_before_an_open_client(client, scheduler):
    X = manifold(200, 2)[0]
    with dask.config.set(scheduler=scheduler):
        flow = GeodesicFlowKernel(2).fit(uneven(X), X_target=uneven(X**2))
        latents = BayesianGPLVM(2, random_state=0).fit(uneven(X)).embedding_.compute()
    assert_allclose(flow.angles_, GeodesicFlowKernel(2).fit(X, X_target=X**2).angles_, atol=1e-6)
    assert latents.shape == (200, 2) and np.isfinite(latents).all()


def test_every_row_is_equally_likely_in_a_batch(client):
    table, rng = as_table(uneven(np.eye(40))), np.random.default_rng(0)
    counts = sum(
        table.sum_over_batch(lambda _, block: (block["X"].sum(axis=0),), None, 600, rng)[0]
        for _ in range(40)
    )
    assert counts.sum() == 40 * 600
    assert_allclose([part.mean() for part in np.split(counts, [8, 21, 28, 36])], 600, rtol=0.3)


def test_minibatches_on_sorted_uneven_chunks_survive_losing_a_worker(client, monkeypatch):
    X, t = manifold(12_000, 2)
    X, new = hide(X[np.argsort(t[:, 0])], 0.1), manifold(400, 2, seed=1)[0]
    workers, step = set(client.nthreads()), _minibatch.Adam.step

    def step_then_lose_a_worker(self, gradient, pace):
        step(self, gradient, pace)
        if self._steps == 5:
            holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            os.kill(client.run(os.getpid)[holder], 9)

    local = BayesianGPLVM(4, random_state=0).fit(X)
    monkeypatch.setattr(_minibatch.Adam, "step", step_then_lose_a_worker)
    model = BayesianGPLVM(4, random_state=0).fit(uneven(X))
    assert workers - set(client.nthreads())
    assert model.n_active_components_ == 2
    assert_allclose(model.lower_bound_, local.lower_bound_, rtol=0.02)
    assert fill_error(model.impute(hide(new)), new, hide(new)) < 1.4 * NOISE
    mean, variance = model.transform(X, return_variance=True)
    assert_array_equal(model.embedding_, mean)
    assert_array_equal(model.embedding_variance_, variance)


def test_transform_is_lazy_and_takes_priors(client):
    X, t = manifold(200, 2)
    priors = {"prior_mean": da.from_array(t[:, 0], 50), "prior_variance": 1e-4}
    model = BayesianGPLVM(2, random_state=0).fit(uneven(X), **priors)
    assert_allclose(model.transform(uneven(X), **priors)[:, 0], t[:, 0], atol=0.05)
    spoiled = model.transform(uneven(X * np.inf))
    with pytest.raises(ValueError, match="infinity"):
        spoiled.compute()
    with pytest.raises(ValueError, match="features"):
        model.transform(uneven(X[:, 1:]))
    with pytest.raises(ValueError, match="batch_size"):
        BayesianGPLVM(batch_size=None).fit(uneven(X))


def test_the_ends_of_the_priors_are_found_across_chunks(client):
    t = np.random.default_rng(0).normal(size=(100, 2))
    expected = np.unique(t.argsort(axis=0)[[0, 1, 2, -3, -2, -1]])
    for X in (t, uneven(t)):
        assert_array_equal(as_table(X, prior_mean=t).ends("prior_mean", 3), expected)


def test_a_linear_kernel_leaves_the_rows_on_the_cluster(client):
    X = manifold(2500, 2)[0]
    model = GPLVM(kernel="linear", random_state=0).fit(uneven(X))
    assert isinstance(model.embedding_, da.Array)
    assert subspace_angles(model.embedding_.compute(), PCA(2).fit_transform(X)).max() < 0.02


def test_gplvm_takes_chunks_of_unknown_size(client):
    X = da.from_array(manifold(500, 2)[0], 150)
    X = X[X[:, 0] > 0]
    model = GPLVM(n_inducing=30, init="pca", random_state=0).fit(X)
    assert_array_equal(model.transform(X), model.transform(X.compute()))


def domains(width, decay=0.9):
    rng = np.random.default_rng(0)
    source, target = (rng.normal(size=(n, width)) * decay ** np.arange(width) for n in (400, 500))
    turn = np.linalg.qr(np.eye(width) + rng.normal(size=(width, width)) / width**0.5)[0]
    return source + 1e6, target @ turn - 3


@pytest.mark.parametrize(
    "width, decay, d", [(6, 0.9, 4), (300, 0.99, 5), (300, 0.95, "auto"), (30, 0.9, "auto")]
)
def test_the_flow_equals_the_local_one(client, width, decay, d):
    Xs, Xt = domains(width, decay)
    local = GeodesicFlowKernel(d).fit(Xs, X_target=Xt)
    remote = GeodesicFlowKernel(d).fit(uneven(Xs), X_target=uneven(Xt))
    assert_allclose(remote.angles_, local.angles_, atol=1e-7)
    Z, expected = remote.transform(uneven(Xt)), local.transform(Xt)
    assert isinstance(Z, da.Array)
    assert_allclose(Z.compute() @ Z[:9].compute().T, expected @ expected[:9].T, atol=1e-5)


def test_the_flow_takes_domains_row_by_row_or_no_target(client):
    Xs, Xt = domains(8)
    order = np.random.default_rng(0).permutation(900)
    X, names = np.r_[Xs, Xt][order], np.repeat([1, -2], [400, 500])[order]
    remote = GeodesicFlowKernel(3).fit(uneven(X), sample_domain=da.from_array(names, 100))
    local = GeodesicFlowKernel(3).fit(X, sample_domain=names)
    assert_allclose(remote.angles_, local.angles_)
    source, target = condense(uneven(Xt), None, None, "auto")
    assert target is None
    assert_allclose(np.corrcoef(source.T), np.corrcoef(Xt.T), atol=1e-9)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (lambda X: (X, X[:, 1:], None, 2), "features"),
        (lambda X: (X, X * np.nan, None, 2), "X_target contains NaN"),
        (lambda X: (X, X[:1], None, 2), "at least 2"),
        (lambda X: (X, X, -np.ones(400), 2), "named twice"),
        (lambda X: (X, None, np.ones(5), 2), "one entry for each"),
        (lambda X: (X, X, None, 2, "pls"), "pca"),
    ],
)
def test_bad_domains_are_named(client, arguments, message):
    with pytest.raises(ValueError, match=message):
        condense(*arguments(da.from_array(domains(5)[0], 150)))


def test_dask_is_not_imported_until_it_is_used():
    code = "import sys, kernfold; assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
