"""Ways to judge embeddings and filled gaps, and data to judge them on."""

import numpy as np
from scipy.spatial.distance import cdist


def neighbour_errors(Z, labels, Z_new=None, new_labels=None):
    """Rows whose nearest neighbour in Z has another label: Z's own rows, or else new ones."""
    if Z_new is None:
        distances, new_labels = cdist(Z, Z) + np.diag(np.full(len(Z), np.inf)), labels
    else:
        distances = cdist(Z_new, Z)
    return int(np.sum(labels[distances.argmin(axis=1)] != new_labels))


def hide(X, share=0.3, seed=0):
    return np.where(np.random.default_rng(seed).random(X.shape) < share, np.nan, X)


def fill_error(filled, X, gapped):
    return np.sqrt(np.mean((filled - X)[np.isnan(gapped)] ** 2))


def curve(n, d=5, noise=0.02, seed=0):
    """Noisy points on one smooth curve in d dimensions, and their positions along it."""
    shape, rng = np.random.default_rng(d), np.random.default_rng(seed)
    t = rng.uniform(-1, 1, n)
    clean = np.sin(np.outer(t, shape.uniform(1, 3, d)) + shape.uniform(0, 6, d))
    return clean + noise * rng.normal(size=(n, d)), t


def manifold(n, q, d=20, noise=0.05, seed=0):
    """Noisy points on one smooth surface of q dimensions in d, and their positions on it."""
    shape, rng = np.random.default_rng(q), np.random.default_rng(seed)
    t = rng.normal(size=(n, q))
    hidden = np.tanh(t @ shape.normal(size=(q, 32)) / np.sqrt(q))
    return hidden @ shape.normal(size=(32, d)) / 4 + noise * rng.normal(size=(n, d)), t
