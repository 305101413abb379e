"""Smooth manifolds with known dimension and noise, for the benchmarks of inducing points."""

import numpy as np

NOISE = 0.05


def manifold(n, q=3, d=50, seed=0):
    """Sine waves of Gaussian latents. Written in blocks, so that no second copy is ever held."""
    shape, rng = np.random.default_rng(q), np.random.default_rng(seed)
    waves, phases = shape.normal(size=(q, d)) / np.sqrt(q), shape.uniform(0, 2 * np.pi, d)
    X = np.empty((n, d))
    for block in np.array_split(X, 1 + n // 10_000):
        block[:] = np.sin(np.einsum("nq,qd->nd", rng.normal(size=(len(block), q)), waves) + phases)
        block += NOISE * rng.normal(size=block.shape)
    return X


def hide(X, share=0.3):
    return np.where(np.random.default_rng(1).random(X.shape) < share, np.nan, X)


def held_out_error(fill, q=3, d=50):
    """Root-mean-square error, over the noise, on 30% of the entries of 1,000 unseen rows."""
    new = manifold(1000, q, d, seed=99)
    return np.sqrt(np.mean((fill(hide(new)) - new)[np.isnan(hide(new))] ** 2)) / NOISE
