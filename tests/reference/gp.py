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


def predict(kernel, X, Y, Z):
    """The mean at Z, and the covariance with noise."""
    k, inverse = kernel(Z, X), np.linalg.inv(kernel(X))
    return k @ inverse @ Y, kernel(Z) - k @ inverse @ k.T


def placing_loss(kernel, X, Y, z, y):
    """-log p(y | z) - log p(z) over the entries of y that are not NaN, less a constant."""
    mean, ((variance,),) = predict(kernel, X, Y, z[np.newaxis])
    residual = (y - mean[0])[~np.isnan(y)]
    return (residual @ residual / variance + len(residual) * np.log(variance) + z @ z) / 2
