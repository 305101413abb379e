"""Slow, obvious Gaussian process formulas."""

import numpy as np
from scipy.stats import multivariate_normal


def log_likelihood(Y, X, kernel):
    """Sum over columns of the density of their observed entries."""
    K, total = kernel(X), 0.0
    for y in Y.T:
        seen = ~np.isnan(y)
        total += multivariate_normal(cov=K[np.ix_(seen, seen)]).logpdf(y[seen])
    return total


def central_difference(function, point, direction, step=1e-5):
    return (function(point + step * direction) - function(point - step * direction)) / (2 * step)
