"""The collapsed bound and its gradients, beside JAX, GPflow and GPy."""

import sys

import numpy as np
from harness import compare, seconds
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from kernfold.gp import VariationalBound

LENGTH, NOISE = 2.0, 0.1
TARGETS = {(1000, 12, 10, 50): 15, (10000, 50, 10, 100): 10}  # Over GPflow; 2 over the others.


def kernfold_call(Y, mean, variance, Z):
    kernel = 1.0 * RBF(np.full(Z.shape[1], LENGTH)) + WhiteKernel(NOISE)
    bound, theta = VariationalBound(Y, kernel), kernel.theta
    return lambda: bound(mean, variance, Z, theta)[:2]


def jax_call(Y, mean, variance, Z):
    """Jitted in float64, with Psi2 as one matrix product over the upper triangle of pairs."""
    import jax
    import jax.numpy as jnp
    from jax.scipy.linalg import solve_triangular

    jax.config.update("jax_enable_x64", True)
    (n, d), (m, q) = Y.shape, Z.shape
    upper = np.triu_indices(m)
    pair = np.zeros((m, m), dtype=int)
    pair[upper] = pair.T[upper] = np.arange(len(upper[0]))

    def smoothed(mean, variance, rates, centres):
        """E exp(-rates (x - centre)^2 / 2), with the exponent as one matrix product."""
        widening = 1 + rates * variance
        w = rates / widening
        constant = -0.5 * (jnp.log(widening) + w * mean**2).sum(axis=1, keepdims=True)
        left = jnp.hstack([w * mean, -0.5 * w, constant])
        return jnp.exp(left @ jnp.hstack([centres, centres**2, jnp.ones((len(centres), 1))]).T)

    def bound(mean, variance, Z, theta, Y):
        s, a, beta = jnp.exp(theta[0]), jnp.exp(-2 * theta[1:-1]), jnp.exp(-theta[-1])
        distances = (a * (Z[:, None] - Z) ** 2).sum(axis=2)
        psi1 = s * smoothed(mean, variance, a, Z)
        sums = smoothed(mean, variance, 2 * a, (Z[upper[0]] + Z[upper[1]]) / 2).sum(axis=0)
        psi2 = s**2 * jnp.exp(-distances / 4) * sums[pair]
        L = jnp.linalg.cholesky(s * (jnp.exp(-distances / 2) + 1e-8 * jnp.eye(m)))
        T = solve_triangular(L, solve_triangular(L, psi2, lower=True).T, lower=True)
        B = jnp.linalg.cholesky(jnp.eye(m) + beta * T)
        C = solve_triangular(B, solve_triangular(L, psi1.T @ Y, lower=True), lower=True)
        return 0.5 * (
            n * d * jnp.log(beta / (2 * np.pi))
            - 2 * d * jnp.log(B.diagonal()).sum()
            - beta * ((Y**2).sum() - beta * (C**2).sum() + d * (n * s - T.trace()))
            - (mean**2 + variance - jnp.log(variance) - 1).sum()
        )

    compiled = jax.jit(jax.value_and_grad(bound, argnums=(0, 1, 2, 3)))
    theta = np.log([1, *[LENGTH] * q, NOISE])
    arguments = [jnp.asarray(a) for a in (mean, variance, Z, theta, Y)]

    def call():
        value, gradients = jax.block_until_ready(compiled(*arguments))
        return value, gradients[0]

    return call


def gpflow_call(Y, mean, variance, Z):
    import gpflow
    import tensorflow as tf

    kernel = gpflow.kernels.RBF(lengthscales=np.full(Z.shape[1], LENGTH))
    model = gpflow.models.BayesianGPLVM(Y, mean, variance, kernel, inducing_variable=Z)
    model.likelihood.variance.assign(NOISE)

    @tf.function
    def compiled():
        with tf.GradientTape() as tape:
            value = model.elbo()
        return value, tape.gradient(value, model.trainable_variables)

    return lambda: [compiled()[0].numpy()]


def gpy_call(Y, mean, variance, Z):
    import GPy

    q = Z.shape[1]
    kernel = GPy.kern.RBF(q, lengthscale=np.full(q, LENGTH), ARD=True)
    model = GPy.models.BayesianGPLVM(
        Y, q, X=mean.copy(), X_variance=variance, Z=Z, num_inducing=len(Z), kernel=kernel
    )
    model.likelihood.variance = NOISE

    point = model.optimizer_array.copy()

    def call():
        point[:] += 1e-12  # GPy caches its statistics while the parameters stay the same.
        model.optimizer_array = point.copy()
        return model.log_likelihood(), model.X.mean.gradient

    return call


PEERS = {"JAX": jax_call, "GPflow": gpflow_call, "GPy": gpy_call}

if __name__ == "__main__":
    for (n, d, q, m), over_gpflow in TARGETS.items():
        rng = np.random.default_rng(0)
        Y, mean, Z = rng.normal(size=(n, d)), rng.normal(size=(n, q)), rng.normal(size=(m, q))
        arguments = Y, mean, np.full((n, q), 0.5), Z
        call = kernfold_call(*arguments)
        expected, ours = call(), seconds(call)
        for name in sys.argv[1:] or PEERS:
            call = PEERS[name](*arguments)
            for theirs, wanted in zip(call(), expected, strict=False):
                np.testing.assert_allclose(theirs, wanted, rtol=1e-4, atol=1e-2)
            target = over_gpflow if name == "GPflow" else 2
            compare(f"bound {n} x {d}, Q = {q}, M = {m}", ours, name, seconds(call, 2), target)
