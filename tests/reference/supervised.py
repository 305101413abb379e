"""The supervised models' likelihood and priors, written out with dense matrices."""

from itertools import combinations

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from scipy.special import expit, log_expit


def through(kernel, inducing, X, X_other):
    """The covariance of a process that is seen only at the inducing points."""
    return kernel(X, inducing) @ np.linalg.solve(kernel(inducing), kernel(inducing, X_other))


def laplace(K, t):
    """The log evidence of zeros and ones, and the slope and curvature at the mode."""
    f = np.zeros(len(t))
    for _ in range(100):
        slope, curvature = t - expit(f), expit(f) * expit(-f)
        B = np.eye(len(t)) + curvature[:, np.newaxis] * K
        f, earlier = K @ np.linalg.solve(B, curvature * f + slope), f
        if np.abs(f - earlier).max() < 1e-10:
            break
    value = log_expit((2 * t - 1) * f).sum() - slope @ f / 2 - np.linalg.slogdet(B)[1] / 2
    return value, slope, curvature


def laplace_prediction(kernel, inducing, X, t, X_new):
    K, cross = through(kernel, inducing, X, X), through(kernel, inducing, X_new, X)
    _, slope, curvature = laplace(K, t)
    explained = np.sum(cross * np.linalg.solve(K + np.diag(1 / curvature), cross.T).T, axis=1)
    return cross @ slope, kernel.diag(X_new) - explained


def separation(X, shares):
    X = X[:, : shares.shape[1] - 1]
    means = [np.average(X, axis=0, weights=w) for w in shares.T]
    variances = [np.trace(np.atleast_2d(np.cov(X.T, aweights=w, bias=True))) for w in shares.T]
    return np.mean(
        [
            (variances[a] + variances[b]) / (np.sum((means[a] - means[b]) ** 2) + 1e-3)
            for a, b in combinations(range(shares.shape[1]), 2)
        ]
    )


def class_projection_prior(X, W, labels, weight, pooling, shrinkage):
    def volume(S):
        return np.linalg.slogdet(S + shrinkage * W.T @ W)[1] / 2

    sizes = np.bincount(labels)
    scatters = [n * np.cov(X[labels == c].T, bias=True) for c, n in enumerate(sizes)]
    value = (weight * len(X) + 1) * volume(np.cov(X.T, bias=True)) - np.sum(W**2) / 2
    for n, scatter in zip(sizes, scatters, strict=True):
        value -= weight * n * volume((scatter + pooling * sum(scatters) / len(X)) / (n + pooling))
    return value


def noise_sweep(X, values):
    """The spreads of an RBF GPLVM's latents as its noise rises through `values` and falls again."""
    Y, rng = X - X.mean(axis=0), np.random.default_rng(0)
    (n, d), signal, spreads = Y.shape, np.mean(Y**2), []

    def loss(point, noise):
        Z = point.reshape(n, 2)
        smooth = signal * np.exp(-cdist(Z, Z, "sqeuclidean") / 2)
        factor = cho_factor(smooth + noise * np.eye(n), check_finite=False)
        inverse = cho_solve(factor, np.eye(n), check_finite=False)
        A = inverse @ Y
        H = (d * inverse - A @ A.T) * smooth
        value = d * np.log(np.diag(factor[0])).sum() + (np.vdot(A, Y) + point @ point) / 2
        return value, (Z + H @ Z - H.sum(axis=1)[:, np.newaxis] * Z).ravel()

    for sweep in (values, values[::-1]):
        point = np.zeros(2 * n)
        for noise in sweep:
            point = point + 0.01 * rng.standard_normal(2 * n)
            point = minimize(loss, point, noise, "L-BFGS-B", True, options={"ftol": 1e-8}).x
            spreads.append(np.sqrt(np.mean(point**2)))
    return np.reshape(spreads, (2, -1))


def draw(labels, per_class, seed):
    """A mask of so many rows of each class. `per_class` is one number, or a cycle of them."""
    rng, chosen = np.random.default_rng(seed), np.zeros(len(labels), dtype=bool)
    classes = np.unique(labels)
    for name, count in zip(classes, np.resize(per_class, len(classes)), strict=True):
        chosen[rng.choice(np.flatnonzero(labels == name), count, replace=False)] = True
    return chosen


def steepest_directions(Y, values, count, rounds):
    """The leading axes of a kernel regression's gradients, which set the next one's metric."""
    metric = np.eye(Y.shape[1])
    for _ in range(rounds):
        Z = Y @ metric
        steps = Z - Z[:, np.newaxis]
        K = np.exp(-1.5 * np.square(steps).sum(axis=2) / Z.var(axis=0).sum())
        weights = np.linalg.solve(K + 0.1 * np.eye(len(K)), values)
        slopes = np.einsum("ij,jt,ijk->itk", K, weights, steps) @ metric.T
        _, sizes, axes = np.linalg.svd(np.vstack(slopes), full_matrices=False)
        metric = axes[:count].T * sizes[:count] / sizes[0]
    return axes[:count].T
