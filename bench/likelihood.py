"""The exact likelihood and its gradient, beside GPy, GPflow and NumPy on LAPACK."""

import numpy as np
from harness import compare, peak_megabytes, seconds
from scipy.linalg import blas, lapack
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold.gp import ExactLikelihood

BIAS = NOISE = 0.1
TARGETS = {(100, 12, 2): (8, 2), (1000, 12, 2): (7, 1.4), (3000, 50, 5): (3.5, 1.15)}


def kernfold_call(Y, X):
    kernel = 1.0 * RBF(np.ones(X.shape[1])) + BIAS + WhiteKernel(NOISE)
    likelihood, theta = ExactLikelihood(Y, kernel), kernel.theta
    return lambda: likelihood(X, theta)


def lapack_call(Y, X):
    """In place on one triangle, and only through SciPy's BLAS, so that one thread pool runs."""
    (n, d), Y = Y.shape, np.asfortranarray(Y)
    signal, K = np.zeros((2, n, n)).transpose(0, 2, 1)
    ones_and_X = np.asfortranarray(np.c_[np.ones(n), X])

    def call():
        half_norms = 0.5 * np.einsum("ij,ij->i", X, X)
        left, right = np.c_[X, -half_norms, np.ones(n)], np.c_[X, np.ones(n), -half_norms]
        blas.dgemm(1.0, left, right, c=signal, trans_b=True, overwrite_c=True)
        np.exp(signal, out=signal)
        np.add(signal, BIAS, out=K)
        np.einsum("ii->i", K)[:] += NOISE
        lapack.dpotrf(K, lower=True, overwrite_a=True, clean=False)
        log_determinant = 2 * np.log(K.diagonal()).sum()
        lapack.dpotri(K, lower=True, overwrite_c=True)
        A = blas.dsymm(1.0, K, Y, lower=True)
        value = -0.5 * (d * log_determinant + (A * Y).sum() + n * d * np.log(2 * np.pi))
        blas.dsyrk(0.5, A, beta=-0.5 * d, c=K, lower=True, overwrite_c=True)
        d_noise = NOISE * K.trace()
        d_bias = BIAS * blas.dsymv(1.0, K, ones_and_X[:, 0], lower=True).sum()
        np.multiply(K, signal, out=K)
        sums = blas.dsymm(1.0, K, ones_and_X, lower=True)
        d_X = 2 * (sums[:, 1:] - sums[:, :1] * X)
        return value, d_X, np.r_[sums[:, 0].sum(), -(d_X * X).sum(axis=0), d_bias, d_noise]

    return call


def gpy_call(Y, X):
    import GPy

    q = X.shape[1]
    kernel = GPy.kern.RBF(q, ARD=True) + GPy.kern.Bias(q, BIAS)
    model = GPy.models.GPLVM(Y, q, X=X.copy(), kernel=kernel)
    model.likelihood.variance = NOISE

    def call():
        model.parameters_changed()
        return model.log_likelihood(), model.X.gradient

    return call


def gpflow_call(Y, X):
    import gpflow
    import tensorflow as tf

    q = X.shape[1]
    kernel = gpflow.kernels.RBF(lengthscales=np.ones(q)) + gpflow.kernels.Constant(BIAS)
    model = gpflow.models.GPLVM(Y, q, X_data_mean=X, kernel=kernel)
    model.likelihood.variance.assign(NOISE)

    @tf.function
    def compiled():
        with tf.GradientTape() as tape:
            value = model.log_marginal_likelihood()
        return value, tape.gradient(value, model.trainable_variables)

    compiled()
    return lambda: [compiled()[0].numpy()]


def one_large_call():
    Y, X = np.random.default_rng(0).normal(size=(2, 3000, 50))
    kernfold_call(Y, X[:, :5])()


if __name__ == "__main__":
    for (n, d, q), (over_frameworks, over_lapack) in TARGETS.items():
        rng = np.random.default_rng(0)
        Y, X = rng.normal(size=(n, d)), rng.normal(size=(n, q))
        expected, times = kernfold_call(Y, X)(), {}
        for name, build in [
            ("kernfold", kernfold_call),
            ("NumPy on LAPACK", lapack_call),
            ("GPy", gpy_call),
            ("GPflow", gpflow_call),
        ]:
            call = build(Y, X)
            for theirs, ours in zip(call(), expected, strict=False):
                np.testing.assert_allclose(theirs, ours, rtol=1e-4, atol=1e-2)
            times[name] = seconds(call, budget=2)
        ours = times.pop("kernfold")
        for name, theirs in times.items():
            target = over_lapack if "LAPACK" in name else over_frameworks
            compare(f"likelihood {n} x {d}, Q = {q}", ours, name, theirs, target)
    matrices = peak_megabytes(one_large_call) * 1e6 / 8 / 3000**2
    print(f"peak memory, N = 3000: {matrices:.2f} N x N matrices (target 2.5)")
