"""The warped mixture's sampler in plain NumPy, for the kernel s * RBF(l) + WhiteKernel(v)."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, gammaln, multigammaln


def _posterior(X, prior):
    r = prior.strength + len(X)
    u = X.sum(axis=0) / r
    return (
        r,
        prior.degrees + len(X),
        u,
        prior.scatter * np.eye(prior.q) + X.T @ X - r * np.outer(u, u),
    )


def log_prior(X, labels, prior):
    """log p(X, labels), up to a constant if the mixture is finite, and its gradient."""
    q, eta, gradient = prior.q, prior.concentration, np.zeros(X.shape)
    value = 0.0 if prior.finite else gammaln(eta) - gammaln(eta + len(X))
    for label in np.unique(labels):
        rows = labels == label
        n, (r, nu, u, S) = rows.sum(), _posterior(X[rows], prior)
        value += gammaln(n + eta) - gammaln(eta) if prior.finite else gammaln(n) + np.log(eta)
        value += q / 2 * (np.log(prior.strength / r) - n * np.log(np.pi))
        value += prior.degrees * q / 2 * np.log(prior.scatter) - nu / 2 * np.linalg.slogdet(S)[1]
        value += multigammaln(nu / 2, q) - multigammaln(prior.degrees / 2, q)
        gradient[rows] = -nu * np.linalg.solve(S, (X[rows] - u).T).T
    return value, gradient


def energy(point, Y, labels, prior, bounds):
    """Of the latents and then the logits of (log s, log l, log v) within their bounds."""
    (n, d), (lower, upper) = Y.shape, bounds.T
    X, shares = point[:-3].reshape(n, -1), expit(point[-3:])
    s, length, v = np.exp(lower + (upper - lower) * shares)
    norms = (X**2).sum(axis=1)
    squares = (norms[:, np.newaxis] + norms - 2 * X @ X.T) / length**2
    smooth = s * np.exp(-squares / 2)
    factor = cho_factor(smooth + v * np.eye(n), check_finite=False)
    inverse = cho_solve(factor, np.eye(n), check_finite=False)
    A = inverse @ Y
    G = (d * inverse - A @ A.T) / 2
    H = G * smooth
    value = d * np.log(np.diag(factor[0])).sum() + (np.vdot(A, Y) + n * d * np.log(2 * np.pi)) / 2
    by_latents = -2 * (H.sum(axis=1)[:, np.newaxis] * X - H @ X) / length**2
    by_theta = np.array([H.sum(), np.vdot(H, squares), v * np.trace(G)])
    by_logits = by_theta * (upper - lower) * shares * (1 - shares) + 2 * shares - 1
    mixture, slope = log_prior(X, labels, prior)
    value -= mixture + np.log(shares * (1 - shares)).sum()
    return value, np.r_[(by_latents - slope).ravel(), by_logits]


def log_evidence(point, Y, labels, prior, bounds):
    """The log density of a point, plus each latent's entropy given the others. Y may have NaNs."""
    X, shares = point[:-3].reshape(len(Y), -1), expit(point[-3:])
    s, length, v = np.exp(bounds[:, 0] + (bounds[:, 1] - bounds[:, 0]) * shares)
    value = log_prior(X, labels, prior)[0] + np.log(shares * (1 - shares)).sum()
    shapes = [_posterior(X[labels == label], prior) for label in labels]
    precisions = np.array([nu * np.linalg.inv(S) for _, nu, _, S in shapes])
    for y in Y.T:
        seen = ~np.isnan(y)
        steps = (X[seen] - X[seen, np.newaxis]) / length
        smooth = s * np.exp(-np.square(steps).sum(axis=2) / 2)
        inverse = np.linalg.inv(smooth + v * np.eye(seen.sum()))
        value += (np.linalg.slogdet(inverse / (2 * np.pi))[1] - y[seen] @ inverse @ y[seen]) / 2
        slopes = np.einsum("ij,j,ijq->iq", smooth, inverse @ y[seen], steps) / length
        precisions[seen] += np.einsum("i,ia,ib->iab", inverse.diagonal(), slopes, slopes)
    return value - np.linalg.slogdet(precisions)[1].sum() / 2


def _log_predictive(x, members, prior):
    r, nu, u, S = _posterior(members, prior)
    q, length = prior.q, (x - u) @ np.linalg.solve(S, x - u)
    peak = gammaln((nu + 1) / 2) - gammaln((nu + 1 - q) / 2) - np.linalg.slogdet(S)[1] / 2
    return (
        peak + q / 2 * np.log(r / (r + 1) / np.pi) - (nu + 1) / 2 * np.log1p(length * r / (r + 1))
    )


def step(point, Y, labels, prior, bounds, rng, size, most_leaps):
    """A Gibbs sweep, which changes `labels`, then a trajectory. Returns the point."""
    X = point[:-3].reshape(len(Y), -1)
    for i, x in enumerate(X):
        labels[i] = -1
        names = np.r_[np.unique(labels)[1:], labels.max() + 1]
        groups = [X[labels == name] for name in names]
        logs = [
            np.log(len(g) or prior.concentration) + _log_predictive(x, g, prior) for g in groups
        ]
        labels[i] = names[np.argmax(logs + rng.gumbel(size=len(names)))]

    value, gradient = energy(point, Y, labels, prior, bounds)
    moved, momentum = point, rng.standard_normal(len(point))
    before = value + momentum @ momentum / 2
    for _ in range(rng.integers(1, most_leaps + 1)):
        momentum -= size / 2 * gradient
        moved = moved + size * momentum
        value, gradient = energy(moved, Y, labels, prior, bounds)
        momentum -= size / 2 * gradient
    return moved if np.log(rng.random()) < before - value - momentum @ momentum / 2 else point


def patch_log_densities(patches, Y):
    """Each patch's weighted log density at the observed entries of each row, (rows, patches)."""
    logs = np.empty((len(Y), len(patches.means)))
    for y, row in zip(Y, logs, strict=True):
        seen = ~np.isnan(y)
        spans, steps = patches.spans[:, :, seen], (y - patches.means)[:, seen, np.newaxis]
        C = spans.mT @ spans + np.multiply.outer(patches.variances, np.eye(seen.sum()))
        misfits = (steps * np.linalg.solve(C, steps)).sum(axis=(1, 2))
        row[:] = np.log(patches.weights) - (misfits + np.linalg.slogdet(2 * np.pi * C)[1]) / 2
    return logs
