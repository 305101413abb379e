"""A mixture of Student t distributions around rows, with every matrix written out."""

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_t


def components(rows, neighbours, shared, sizes, spread, own_share, left_out=-1):
    shared = np.diag(shared[:, 0]) if shared.shape[1] == 1 else shared
    for i, near in enumerate(neighbours):
        if i != left_out:
            members = rows[near[near != left_out][: len(near) - 1]]
            centre = own_share * rows[i] + (1 - own_share) * members.mean(axis=0)
            yield i, centre, sizes[i] ** 2 * shared + spread * np.cov(members.T, bias=True)


def condition(y, parts, weights, nu):
    """The log density of the observed entries, and the mean and variance of the others."""
    o, u = ~np.isnan(y), np.isnan(y)
    logs, means, variances, total = [], [], [], 0
    for i, centre, S in parts:
        residual, inverse = y[o] - centre[o], np.linalg.inv(S[o][:, o])
        logs.append(np.log(weights[i]) + multivariate_t(centre[o], S[o][:, o], df=nu).logpdf(y[o]))
        means.append(centre[u] + S[u][:, o] @ inverse @ residual)
        rest = np.diag(S[u][:, u] - S[u][:, o] @ inverse @ S[o][:, u])
        variances.append(rest * (nu + residual @ inverse @ residual) / (nu + o.sum() - 2))
        total += weights[i]
    mean = softmax(logs) @ means
    variance = softmax(logs) @ (np.array(variances) + np.square(means - mean))
    return logsumexp(logs) - np.log(total), mean, variance
