"""Subspaces, the geodesic flow and measures of shift, by their definitions."""

import numpy as np
from scipy import linalg
from scipy.spatial.distance import cdist, pdist
from sklearn.metrics.pairwise import euclidean_distances


def standardize(X):
    deviation = X.std(axis=0)
    return (X - X.mean(axis=0)) / np.where(deviation > 0, deviation, 1)


def principal_axes(X, d):
    """By the smaller Gram matrix, each with its entry of largest magnitude positive."""
    X = X - X.mean(axis=0)
    wide, n = len(X) < X.shape[1], min(X.shape)
    V = linalg.eigh(X @ X.T if wide else X.T @ X, subset_by_index=[max(n - d, 0), n - 1])[1][
        :, ::-1
    ]
    V = X.T @ V if wide else V
    return signed(V / np.linalg.norm(V, axis=0))


def signed(V):
    return V * np.sign(V[np.abs(V).argmax(axis=0), range(V.shape[1])])


def flow(Ps, Pt, *times):
    """The subspaces at these times, side by side. Needs angles well away from zero."""
    U, cosines, Vt = np.linalg.svd(Ps.T @ Pt)
    S, T, angles = Ps @ U, Pt @ Vt.T, np.arccos(cosines)
    across = (T - S * cosines) / np.sin(angles)
    return np.hstack([S * np.cos(t * angles) + across * np.sin(t * angles) for t in times])


def flow_factor(Ps, Pt):
    """L such that L L' is the integral of the flow's projections, by Gauss-Legendre quadrature."""
    nodes, weights = np.polynomial.legendre.leggauss(12)
    U, cosines, Vt = np.linalg.svd(Ps.T @ Pt)
    S, T, turns = Ps @ U, Pt @ Vt.T, np.arccos(np.minimum(cosines, 1)) / np.pi
    samples = [
        np.sqrt(weight / 2)
        * ((1 - t) * np.sinc((1 - t) * turns) * S + t * np.sinc(t * turns) * T)
        / np.sinc(turns)
        for t, weight in zip((nodes + 1) / 2, weights, strict=True)
    ]
    U, values, _ = np.linalg.svd(np.hstack(samples), full_matrices=False)
    return (U * values)[:, : 2 * Ps.shape[1]]


def closed_form_factor(Ps, Pt):
    """The same factor by the paper's formula, with a zero angle taken as a tiny one."""
    U, cosines, Vt = np.linalg.svd(Ps.T @ Pt)
    S, T, angles = Ps @ U, Pt @ Vt.T, np.arccos(np.minimum(cosines, 1 - 1e-15))
    sinc = np.sinc(angles / np.pi)
    along = (S + T) * np.sqrt((1 + sinc) / 2) / (2 * np.cos(angles / 2))
    return np.c_[along, (T - S) * np.sqrt((1 - sinc) / 2) / (2 * np.sin(angles / 2))]


def flow_kernel(Ps, Pt):
    L = flow_factor(Ps, Pt)
    return L @ L.T


def pls_weights(X, y, d):
    X, Y = standardize(X), standardize((y[:, None] == np.unique(y)).astype(float))
    weights = []
    for _ in range(d):
        weights.append(np.linalg.svd(X.T @ Y, full_matrices=False)[0][:, 0])
        u = X @ weights[-1] / np.linalg.norm(X @ weights[-1])
        X = X - np.outer(u, u @ X)
    return np.transpose(weights)


def disagreement(Ps, Pt, pooled):
    def sine(P, d):
        cosine = np.linalg.svd(P[:, :d].T @ pooled[:, :d], compute_uv=False).min()
        return np.sqrt(max(1 - cosine**2, 0))

    return np.array([(sine(Ps, d) + sine(Pt, d)) / 2 for d in range(1, Ps.shape[1] + 1)])


def rank_of_domain(Xs, Xt, d):
    Ps, Pt = principal_axes(Xs, d), principal_axes(Xt, d)
    U, cosines, Vt = np.linalg.svd(Ps.T @ Pt)
    ratio = (Xs @ Ps @ U).var(axis=0) / (Xt @ Pt @ Vt.T).var(axis=0)
    return np.mean(np.arccos(np.minimum(cosines, 1)) * (ratio / 2 + 1 / (2 * ratio) - 1))


def median_bandwidth(Xs, Xt):
    return np.sqrt(np.median(pdist(np.vstack([Xs, Xt]), "sqeuclidean")))


def gaussian(A, B, bandwidth):
    return np.exp(-cdist(A, B, "sqeuclidean") / bandwidth**2)


def median_mmd(Xs, Xt):
    squares, m = euclidean_distances(np.vstack([Xs, Xt]), squared=True), len(Xs)
    K = np.exp(squares / -np.median(squares[np.triu_indices(len(squares), 1)]))
    return np.sqrt(K[:m, :m].mean() - 2 * K[:m, m:].mean() + K[m:, m:].mean())


def landmark_programme(Zs, y, Zt, bandwidth):
    """A, g, E and m of: minimise b'A b - 2 g'b subject to b >= 0 and E b = m."""
    E = (y == np.unique(y)[:, None]).astype(float)
    return gaussian(Zs, Zs, bandwidth), gaussian(Zs, Zt, bandwidth).mean(axis=1), E, E.mean(axis=1)


def mmd(Xs, Xt, bandwidth):
    ss, st, tt = (gaussian(*pair, bandwidth).mean() for pair in [(Xs, Xs), (Xs, Xt), (Xt, Xt)])
    return np.sqrt(ss - 2 * st + tt)
