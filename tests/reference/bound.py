"""The variational bound by textbook formulas, with the kernel's moments found by quadrature."""

from itertools import product

import numpy as np

JITTER = 1e-8


def moments(kernel, mean, variance, Z, order=14):
    """Each row's psi0, psi1 and Psi2, on a Gauss-Hermite grid. White noise is left out."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(order if np.any(variance) else 1)
    grid = np.array(list(product(nodes, repeat=Z.shape[1])))
    weights = np.prod(list(product(weights / weights.sum(), repeat=Z.shape[1])), axis=1)
    psi0, psi1, psi2 = [], [], []
    for centre, spread in zip(mean, np.sqrt(variance), strict=True):
        x = centre + spread * grid
        k = kernel(x, Z)
        psi0.append(weights @ kernel.diag(x) - noise_of(kernel, Z))
        psi1.append(weights @ k)
        psi2.append(k.T @ (weights[:, None] * k))
    return np.array(psi0), np.array(psi1), np.array(psi2)


def noise_of(kernel, Z):
    return (kernel(Z[:1]) - kernel(Z[:1], Z[:1])).item()


def inducing_covariance(kernel, Z):
    K = kernel(Z, Z)
    return K + JITTER * K.diagonal().mean() * np.eye(len(Z))


def divergence(mean, variance, prior_mean=0.0, prior_variance=1.0):
    ratio = variance / prior_variance
    return 0.5 * np.sum((mean - prior_mean) ** 2 / prior_variance + ratio - np.log(ratio) - 1)


def collapsed_bound(Y, kernel, mean, variance, Z, extra_noise=0.0):
    """Titsias and Lawrence (2010) without the KL term, column by column over observed rows."""
    psi0, psi1, psi2 = moments(kernel, mean, variance, Z)
    K, total = inducing_covariance(kernel, Z), 0.0
    for y in Y.T:
        seen = ~np.isnan(y)
        beta = (np.ones(len(Y)) / (noise_of(kernel, Z) + extra_noise))[seen]
        y, Psi2 = y[seen], np.tensordot(beta, psi2[seen], 1)
        pull = psi1[seen].T @ (beta * y)
        total += 0.5 * (
            np.log(beta / (2 * np.pi)).sum()
            + np.linalg.slogdet(K)[1]
            - np.linalg.slogdet(K + Psi2)[1]
            - beta @ y**2
            + pull @ np.linalg.solve(K + Psi2, pull)
            - beta @ psi0[seen]
            + np.trace(np.linalg.solve(K, Psi2))
        )
    return total
