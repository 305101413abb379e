"""Minibatches, mapped files, and the GPLVM with inducing points."""

import tracemalloc

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import RBF, Matern, WhiteKernel

from kernfold import GPLVM, BayesianGPLVM
from kernfold._blocks import add_up
from kernfold._native import core
from kernfold.gp._inducing import NO_WEIGHTS, InducingKernel
from reference.gp import central_difference
from reference.scores import fill_error, hide, manifold, neighbour_errors

pytestmark = pytest.mark.filterwarnings("error")
NOISE = 0.05


def filled_error(model, q, d=20):
    """Of the plain estimate, in units of the noise."""
    new = manifold(500, q, d, seed=1)[0]
    return fill_error(model.inverse_transform(model.transform(hide(new))), new, hide(new)) / NOISE


@pytest.fixture(params=[RBF, Matern])
def sums(request):
    rng = np.random.default_rng(0)
    Y, mean = manifold(130, 2, d=5)
    kernel, Z = 1.5 * request.param([0.8, 1.1]) + WhiteKernel(0.1), rng.normal(size=(9, 2))
    return InducingKernel(kernel), Z, kernel.theta, (Y, mean, rng.uniform(0.01, 0.1, (130, 2)), 0)


def test_one_full_natural_step_reaches_the_collapsed_bound(sums):
    kernel, Z, theta, rows = sums
    basis = kernel.basis(Z, theta)
    expected, best, expected_gradient = basis.collapse(basis.statistics(*rows, NO_WEIGHTS))
    start = np.random.default_rng(1).normal(size=(9, 5)), np.eye(9) / 2, np.ones(5)
    before, q, information, _ = basis.natural_step(
        basis.statistics(*rows, start[0]), 1.0, start, np.eye(9)
    )
    after, _, _, gradient = basis.natural_step(basis.statistics(*rows, q[0]), 0.0, q, information)
    assert before < after
    assert_allclose(after, expected, rtol=1e-10)
    assert_allclose(q[0], best[0], atol=1e-9)
    assert_allclose(gradient, expected_gradient, atol=1e-6)


def test_uneven_blocks_add_up_to_the_whole(sums):
    kernel, Z, theta, (Y, *inputs, _) = sums
    basis, Y, weights = kernel.basis(Z, theta), hide(Y), np.ones((9, 5))

    def terms(first, last):
        rows = *(a[first:last] for a in (Y, *inputs)), first
        q = weights, np.eye(9) / 2, np.ones(5)
        return *basis.statistics(*rows, weights), basis.gradients(*rows, q)[2]

    parts = add_up([terms(0, 1), terms(1, 60), terms(60, 130)])
    for part, whole in zip(parts, terms(0, 130), strict=True):
        assert_allclose(part, whole, rtol=1e-8, atol=1e-8)


def test_minibatch_gradient_is_that_of_a_carried_mean(sums):
    kernel, Z, theta, (Y, *inputs) = sums
    rng, rows, start = np.random.default_rng(1), (hide(Y), *inputs), kernel.basis(Z, theta)
    mean, rest = rng.normal(size=(9, 5)), (np.eye(9) / 2, rng.uniform(0.5, 1.5, 5))

    def estimate(point):
        basis = kernel.basis(point[: Z.size].reshape(Z.shape), point[Z.size :])
        q = start.carry_mean(basis, mean), *rest
        value, _, _, gradient = basis.natural_step(basis.statistics(*rows, q[0]), 0.0, q, np.eye(9))
        return value, gradient + basis.gradients(*rows, q)[2]

    point = np.append(Z, theta)
    direction = rng.normal(size=point.size)
    expected = central_difference(lambda p: estimate(p)[0], point, direction)
    assert_allclose(estimate(point)[1] @ direction, expected, rtol=1e-5)


def test_placing_finds_the_minimum_and_its_curvature(sums):
    kernel, Z, theta, rows = sums
    basis, Y = kernel.basis(Z, theta), hide(rows[0][:20])
    posterior = basis.posterior(*basis.collapse(basis.statistics(*rows, NO_WEIGHTS))[1][:2])
    centre, width = np.array([[0.3, -0.2]]), np.array([[2.0, 0.5]])
    mean, variance = core.NewtonPlacer(posterior, rows[1], 0.1).place(Y, centre, width)

    def loss(X):
        predicted, spread = posterior.predict(X, True)
        errors = np.nansum((Y - predicted) ** 2 + spread[:, np.newaxis], axis=1)
        return errors / 0.2 + np.sum((X - centre) ** 2 / width, axis=1) / 2

    for q, axis in enumerate(np.eye(2)):
        for step in (-0.1, -0.01, 0.01, 0.1):
            assert (loss(mean + step * axis) > loss(mean) - 0.01).all()
        slopes = central_difference(lambda X: posterior.predict(X, False)[0], mean, axis)
        curvature = np.sum(slopes**2 * ~np.isnan(Y), axis=1) / 0.1 + 1 / width[0, q]
        assert_allclose(1 / variance[:, q], curvature, rtol=1e-3)


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_minibatches_take_over_and_improve_on_a_sample(gaps):
    X = hide(manifold(30_000, 3)[0], gaps, seed=5)
    model = BayesianGPLVM(random_state=0).fit(X)
    assert (model.n_steps_, model.n_active_components_) == (60, 3)
    assert_allclose(np.sqrt(model.noise_variance_), NOISE, rtol=0.1)
    sampled = BayesianGPLVM(random_state=0).fit(X[:1000])
    assert filled_error(model, 3) < min(1.25, filled_error(sampled, 3))
    assert model.lower_bound_ / 30 > sampled.lower_bound_
    assert_array_equal(model.transform(X[::100]), model.embedding_[::100])
    assert np.median(model.embedding_variance_[:, :3]) < 0.01


def test_small_batches_come_close_to_the_full_batch():
    X = manifold(5000, 2)[0]
    full = BayesianGPLVM(3, n_inducing=30, batch_size=None, random_state=0).fit(X)
    batched = BayesianGPLVM(3, n_inducing=30, batch_size=100, random_state=0).fit(X)
    assert (full.n_steps_, batched.n_steps_, len(full.inducing_points_)) == (0, 400, 30)
    assert_allclose(batched.lower_bound_, full.lower_bound_, rtol=0.02)
    assert_allclose(filled_error(batched, 2), filled_error(full, 2), rtol=0.05)


def test_priors_reach_the_minibatches():
    X, t = manifold(6000, 2)
    model = BayesianGPLVM(3, n_inducing=40, random_state=0)
    model.fit(X, prior_mean=100 + 10 * t[:, 0], prior_variance=0.01)
    assert (model.n_steps_ > 0, model.n_active_components_) == (True, 2)
    assert_allclose(model.embedding_[:, 0], 100 + 10 * t[:, 0], atol=0.5)
    assert filled_error(model, 2) < 1.4


def test_a_mapped_file_is_read_in_blocks(tmp_path):
    np.save(tmp_path / "rows.npy", np.tile(manifold(20_000, 2, d=100)[0].astype("f4"), (10, 1)))
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    tracemalloc.start()
    model = BayesianGPLVM(2, n_inducing=25, init="pca", random_state=0).fit(X)
    Z = model.transform(X)
    assert np.isfinite(model.score_samples(X[:60_000])).all()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes  # One copy in float64 would be twice that.
    assert_array_equal(Z, model.embedding_)
    assert_allclose(model.mean_, X[:20_000].mean(axis=0, dtype="f8"), atol=1e-12)
    assert filled_error(model, 2, d=100) < 1.5


def test_a_fault_deep_in_a_large_array_is_named():
    X = np.random.default_rng(0).normal(size=(110_000, 20))
    X[-1, 4] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        BayesianGPLVM().fit(X)
    X[:, 4] = np.nan
    with pytest.raises(ValueError, match="Column 4"):
        GPLVM().fit(X)


def test_gplvm_moves_to_inducing_points_by_itself(oil_flow):
    X, labels = map(np.concatenate, zip(*map(oil_flow, ["Trn", "Vdn", "Tst"]), strict=True))
    assert GPLVM(max_iter=0, init="pca").fit(X[:300]).inducing_points_ is None
    model = GPLVM(random_state=0).fit(X[:2500])
    assert model.inducing_points_.shape == (200, 2)
    assert neighbour_errors(model.embedding_, labels[:2500]) <= 25
    assert (
        neighbour_errors(model.embedding_, labels, model.transform(X[2500:]), labels[2500:]) <= 10
    )


@pytest.mark.parametrize("back_constraint", [None, "kernel", "mlp"])
def test_gplvm_on_minibatches_with_gaps(back_constraint):
    X = manifold(4500, 2)[0]
    X[::3] = hide(X[::3])
    model = GPLVM(
        n_inducing=60, init="pca", back_constraint=back_constraint, tol=5e-4, random_state=0
    )
    assert model.fit(X).n_steps_ > 0
    assert filled_error(model, 2) < 1.5
    assert_allclose(model.transform(X[:50]), model.embedding_[:50], atol=1e-9)


def test_an_exact_fit_that_is_too_large_names_the_setting_that_works():
    with pytest.raises(MemoryError, match="n_inducing"):
        GPLVM(n_inducing=None).fit(np.random.default_rng(0).normal(size=(200_000, 3)))


def test_a_few_rows_with_priors_may_come_in_several_chunks():
    X, t = manifold(7, 1)
    model = BayesianGPLVM(1, random_state=0)
    model.fit(da.from_array(X, (3, -1)), prior_mean=t, prior_variance=1e-4)
    assert_allclose(model.embedding_, t, atol=0.05)
