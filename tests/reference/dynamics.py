"""Slow, obvious formulas of the scaled and the dynamical model."""

import numpy as np

from reference.gp import log_likelihood


def column_weights(Y, X, kernel, precision):
    K, weights = kernel(X), []
    for y in Y.T:
        seen = ~np.isnan(y)
        misfit = y[seen] @ np.linalg.solve(K[np.ix_(seen, seen)], y[seen])
        weights.append(np.sqrt(seen.sum() / (misfit + precision)))
    return np.array(weights)


def scaled_log_likelihood(Y, X, kernel, precision):
    w = column_weights(Y, X, kernel, precision)
    counts = (~np.isnan(Y)).sum(axis=0)
    return log_likelihood(Y * w, X, kernel) + counts @ np.log(w) - precision / 2 * w @ w


def with_drift(kernel, times, variance):
    return lambda X: kernel(X) + variance * np.exp(-np.abs(times[:, np.newaxis] - times))


def transitions(X, lengths, A, B):
    order, pasts, targets = len(B) // X.shape[1], [], []
    for path in np.split(X, np.cumsum(lengths)[:-1]):
        for t in range(order, len(path)):
            pasts.append(path[t - order : t][::-1].ravel())
            targets.append(path[t])
    return pasts @ A, targets - pasts @ B


def log_prior(X, lengths, A, B, kernel):
    inputs, outputs = transitions(X, lengths, A, B)
    value = log_likelihood(outputs, inputs, kernel)
    for path in np.split(X, np.cumsum(lengths)[:-1]):
        value -= 0.5 * (np.diff(path[: len(B) // X.shape[1]], axis=0, prepend=0) ** 2).sum()
    S = np.atleast_2d(np.cov(X.T, bias=True))
    excess = np.maximum(np.mean((X - X.mean(axis=0)) ** 2, axis=1) - 1.5, 0)
    return value + len(inputs) / 2 * (np.linalg.slogdet(S)[1] - S.trace() - 20 * np.mean(excess**2))
