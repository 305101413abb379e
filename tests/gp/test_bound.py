from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct, Matern, WhiteKernel
from threadpoolctl import threadpool_limits

from kernfold._native import core
from kernfold.gp import ExactLikelihood, Linear, VariationalBound
from kernfold.gp._inducing import InducingKernel
from reference.bound import collapsed_bound, divergence
from reference.gp import central_difference
from reference.kernels import KERNELS, SCALES

CLOSED_FORM = {
    "rbf": RBF(0.9) + WhiteKernel(0.3),
    "ard": 1.7 * RBF(SCALES) + 0.3 + WhiteKernel(0.3),
    "linear": Linear(SCALES) + WhiteKernel(0.3),
    "dot": 0.5 * DotProduct(0.6) + WhiteKernel(0.3),
    "rbf and linear": 1.3 * RBF(SCALES) + Linear([0.2, 0.5, 0.1]) + 0.4 + WhiteKernel(0.3),
    "two rbfs": 0.8 * RBF(SCALES) + RBF(1.5) * 0.5 + Linear(0.2) + WhiteKernel(0.3),
    "distributed": 2.0 * (RBF(1.1) + WhiteKernel(0.1) + 0.2) + WhiteKernel(0.1),
    "fixed": ConstantKernel(2.0, "fixed") * RBF(SCALES, "fixed") + WhiteKernel(0.3),
}
EVERY_KERNEL = KERNELS | CLOSED_FORM
PLAIN_NOISE = {name: k for name, k in EVERY_KERNEL.items() if name not in ("root", "nested")}


def problem(n=53, d=5, m=7, q=3, seed=0):
    rng = np.random.default_rng(seed)
    Y, mean, Z = rng.normal(size=(n, d)), rng.normal(size=(n, q)), rng.normal(size=(m, q))
    return Y, mean, rng.uniform(0.02, 0.3, size=(n, q)), Z


def with_gaps(Y, shares=(0.0, 0.2, 0.4, 0.8, 0.3)):
    Y = np.where(np.random.default_rng(1).random(Y.shape) < shares, np.nan, Y)
    Y[3] = np.nan
    return Y


def assert_gradients(function, arguments, gradients, rtol=1e-5, step=1e-5):
    rng = np.random.default_rng(2)
    for i, gradient in enumerate(gradients):
        direction = rng.normal(size=gradient.shape)
        expected = central_difference(
            lambda moved, i=i: function(*arguments[:i], moved, *arguments[i + 1 :]),
            arguments[i],
            direction,
            step,
        )
        assert_allclose(np.vdot(gradient, direction), expected, rtol=rtol, atol=1e-4, err_msg=i)


@pytest.mark.parametrize("name", CLOSED_FORM)
def test_value_matches_quadrature(name):
    (Y, mean, variance, Z), kernel = problem(), CLOSED_FORM[name]
    value = VariationalBound(Y, kernel)(mean, variance, Z, kernel.theta)[0]
    expected = collapsed_bound(Y, kernel, mean, variance, Z) - divergence(mean, variance)
    assert_allclose(value, expected, rtol=1e-7)


@pytest.mark.parametrize("name", ["matern 1.5", "matern 2.5", "rational", "polynomial"])
@pytest.mark.parametrize("n_draws, rtol", [(16, 5e-3), (1024, 3e-4)])
def test_sampled_value_approaches_quadrature(name, n_draws, rtol):
    (Y, mean, variance, Z), kernel = problem(), KERNELS[name]
    value = VariationalBound(Y, kernel, n_draws)(mean, variance, Z, kernel.theta)[0]
    expected = collapsed_bound(Y, kernel, mean, variance, Z) - divergence(mean, variance)
    assert_allclose(value, expected, rtol=rtol)


@pytest.mark.parametrize("name", EVERY_KERNEL)
def test_gradients_match_central_differences(name):
    (Y, mean, variance, Z), kernel = problem(m=3 if "linear" in name else 7), EVERY_KERNEL[name]
    bound, arguments = VariationalBound(Y, kernel), (mean, variance, Z, kernel.theta)
    assert_gradients(lambda *a: bound(*a)[0], arguments, bound(*arguments)[1:], rtol=1e-4)


@pytest.mark.parametrize("n, d, m, q", [(1, 1, 1, 1), (49, 17, 33, 2), (200, 3, 101, 5)])
@pytest.mark.parametrize("signal", [RBF(0.5), RBF(0.5) + RBF(0.3), Matern(0.7)])
def test_gradients_at_sizes_that_reach_every_tail(n, d, m, q, signal):
    (Y, mean, variance, Z), kernel = problem(n, d, m, q), signal + WhiteKernel(0.3)
    bound, arguments = VariationalBound(Y, kernel), (mean, variance, Z, kernel.theta)
    assert_gradients(lambda *a: bound(*a)[0], arguments, bound(*arguments)[1:])


@pytest.mark.parametrize("name", PLAIN_NOISE)
@pytest.mark.parametrize("zero", [None, np.zeros((30, 3))], ids=["None", "zeros"])
def test_equals_exact_likelihood_with_no_variance_and_every_input_inducing(name, zero):
    (Y, X, _, _), kernel = problem(n=30), PLAIN_NOISE[name]
    value, d_mean, _, d_Z, d_theta = VariationalBound(Y, kernel)(X, zero, X, kernel.theta)
    exact, d_X, d_exact_theta = ExactLikelihood(Y, kernel)(X, kernel.theta)
    assert_allclose(value, exact, rtol=1e-6)
    assert_allclose(d_mean + d_Z, d_X, atol=1e-3)
    assert_allclose(d_theta, d_exact_theta, atol=1e-3)


def test_tiny_variance_approaches_exact_likelihood_less_the_divergence():
    (Y, X, _, _), kernel = problem(n=30), CLOSED_FORM["rbf and linear"]
    variance = np.full(X.shape, 1e-13)
    value = VariationalBound(Y, kernel)(X, variance, X, kernel.theta)[0]
    exact = ExactLikelihood(Y, kernel)(X, kernel.theta)[0]
    assert_allclose(value + divergence(X, variance), exact, rtol=1e-6)


def sixty_digit_bound(y, mean, variance, z, length, noise):
    """One input, one output and an RBF of unit amplitude, without the KL term."""
    y, mean, variance, z = ([Decimal(v) for v in a.ravel()] for a in (y, mean, variance, z))
    a, beta, m = 1 / Decimal(length) ** 2, 1 / Decimal(noise), len(z)
    rows = list(zip(y, mean, variance, strict=True))

    def smoothed(rate, centre, x, s):
        return (-rate * (x - centre) ** 2 / (2 + 2 * rate * s)).exp() / (1 + rate * s).sqrt()

    def eliminate(A, B):
        A = np.c_[A, B]
        log_determinant = 0
        for i in range(m):
            log_determinant += A[i, i].ln()
            A[i] /= A[i, i]
            A[np.arange(m) != i] -= np.outer(np.delete(A[:, i], i), A[i])
        return log_determinant, A[:, m:]

    K = np.array([[(-a * (u - v) ** 2 / 2).exp() for v in z] for u in z])
    Psi2 = np.array(
        [[sum(smoothed(2 * a, (u + v) / 2, x, s) for _, x, s in rows) for v in z] for u in z]
    ) * np.sqrt(K)
    pull = np.array([beta * sum(t * smoothed(a, u, x, s) for t, x, s in rows) for u in z])
    K[np.diag_indices(m)] += Decimal("1e-8")
    (prior, ratio), (total, solved) = eliminate(K, Psi2), eliminate(K + beta * Psi2, pull)
    misfit = beta * (sum(t * t for t in y) + len(y) - np.trace(ratio)) - pull @ solved[:, 0]
    return float(prior - total - misfit) / 2 - len(y) / 2 * np.log(2 * np.pi * noise)


@pytest.mark.parametrize("length", [0.01, 1.0, 30.0, 1e4])
@pytest.mark.parametrize("gap", [0.0, 1e-9, 1e-4])
def test_stays_accurate_with_long_scales_and_nearly_equal_inducing_points(length, gap):
    _, mean, variance, Z = problem(n=40, m=6, q=1)
    Y, Z, variance = np.sin(mean / length), np.r_[Z, Z + gap], variance / 100
    kernel = RBF(length) + WhiteKernel(1e-4)
    value = VariationalBound(Y, kernel)(mean, variance, Z, kernel.theta)[0]
    with localcontext(prec=60):
        expected = sixty_digit_bound(Y, mean, variance, Z, length, 1e-4)
    assert_allclose(value + divergence(mean, variance), expected, rtol=1e-9, atol=1e-4)


def test_distant_points_neither_overflow_nor_matter():
    (Y, mean, variance, Z), kernel = problem(), CLOSED_FORM["rbf"]
    bound = VariationalBound(Y, kernel)
    near = bound(mean, 50 * variance, Z, kernel.theta)
    far = bound(mean, 50 * variance, np.r_[Z, Z + 1e3, Z - 90], kernel.theta)
    assert_allclose(far[0], near[0], rtol=1e-12)
    assert_allclose(far[1], near[1], atol=1e-9)


@given(st.integers(0, 1000), st.floats(-1e3, 1e3))
def test_data_term_ignores_order_and_a_common_shift(seed, shift):
    (Y, mean, variance, Z), kernel = problem(seed=seed), CLOSED_FORM["ard"]
    value = VariationalBound(Y, kernel)(mean, variance, Z, kernel.theta)[0]
    moved = VariationalBound(Y[::-1], kernel)(
        mean[::-1] + shift, variance[::-1], Z[::-1] + shift, kernel.theta
    )[0]
    assert_allclose(
        moved + divergence(mean + shift, variance), value + divergence(mean, variance), rtol=1e-9
    )


def test_threads_agree_and_repeat():
    (Y, mean, variance, Z), kernel = problem(n=700, m=40), CLOSED_FORM["rbf and linear"]
    results = []
    for threads in (1, 2, 2):
        with threadpool_limits(threads):
            results.append(VariationalBound(Y, kernel)(mean, variance, Z, kernel.theta))
    for one, two, again in zip(*results, strict=True):
        assert_allclose(two, one, rtol=1e-6, atol=1e-6)
        assert_array_equal(again, two)


@pytest.mark.parametrize("name", ["rbf and linear", "matern 1.5"])
@pytest.mark.parametrize("case", ["gaps", "row noise", "both", "uncertain with gaps"])
def test_likelihood_of_the_latent_engine(name, case):
    (Y, mean, variance, Z), kernel = problem(), EVERY_KERNEL[name]
    Y = Y if case == "row noise" else with_gaps(Y)
    noise = variance[:, 0].copy() if case in ("row noise", "both") else np.empty(0)
    X = np.c_[mean, np.log(variance)] if "uncertain" in case else mean
    bound, theta = InducingKernel(kernel).bound(Y, Z.shape, noise), np.r_[Z.ravel(), kernel.theta]
    value, *gradients = bound.evaluate(X, theta, True, True)
    assert_gradients(lambda *a: bound.evaluate(*a, False, False)[0], (X, theta), gradients)

    # Columns share one posterior covariance, which loosens the bound a little.
    variance = variance * ("uncertain" in case)
    separate = collapsed_bound(Y, kernel, mean, variance, Z, noise if noise.size else 0.0)
    assert separate - (1e-6 if case == "row noise" else 8) < value < separate + 1e-6


def test_mean_with_gaps_is_each_columns_own_regression():
    (Y, X, _, Z), kernel = problem(n=300, m=19), CLOSED_FORM["rbf"]
    Y, theta = with_gaps(Y), np.r_[Z.ravel(), kernel.theta]

    def posterior_mean(Y, X):
        bound = InducingKernel(kernel).bound(np.ascontiguousarray(Y), Z.shape)
        bound.evaluate(X, theta, False, False)
        return bound.posterior()[0]

    alone = [posterior_mean(y[y == y, None], X[y == y]) for y in Y.T]
    assert_allclose(posterior_mean(Y, X), np.hstack(alone), atol=1e-9)


def test_divergence_from_a_prior_for_each_row():
    _, mean, variance, _ = problem()
    _, prior_mean, prior_variance, _ = problem(seed=1)
    prior, X = core.GaussianDivergence(prior_mean, prior_variance), np.c_[mean, np.log(variance)]
    value, dX = prior.evaluate(X)
    assert_allclose(value, -divergence(mean, variance, prior_mean, prior_variance))
    assert_gradients(lambda X: prior.evaluate(X)[0], (X,), [dX])


@pytest.mark.parametrize(
    "position, spoil, message",
    [
        (0, lambda mean: mean[1:], "one row for each"),
        (0, lambda mean: mean * np.nan, "mean contains NaN"),
        (1, lambda variance: variance[:, :2], "shape of the means"),
        (1, lambda variance: variance - 0.1, "must be positive"),
        (2, lambda Z: Z[:, :2], "dimension"),
        (2, lambda Z: Z[:0], "not empty"),
        (2, lambda Z: np.broadcast_to(Z[0], (10**6, 3)), "Use fewer"),
        (3, lambda theta: theta[1:], "kernel.theta"),
    ],
)
def test_bad_arguments_are_named(position, spoil, message):
    (Y, *arguments), kernel = problem(), CLOSED_FORM["rbf"]
    arguments.append(kernel.theta)
    arguments[position] = spoil(arguments[position])
    with pytest.raises(ValueError, match=message):
        VariationalBound(Y, kernel)(*arguments)


def test_noise_is_required_and_overflow_is_reported():
    (Y, *arguments), kernel = problem(), CLOSED_FORM["rbf"]
    with pytest.raises(ValueError, match="WhiteKernel"):
        VariationalBound(Y, RBF())
    with pytest.raises(np.linalg.LinAlgError, match="overflows"):
        VariationalBound(Y, kernel)(*arguments, [0.0, -800.0])
