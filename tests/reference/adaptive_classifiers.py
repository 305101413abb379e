"""The three adaptive classifiers with their defaults, in plain NumPy and scikit-learn.

Labels are 0, 1, ..., and there is one source. Each function returns the target's class scores.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from reference.adaptation import (
    disagreement,
    flow_factor,
    landmark_programme,
    median_bandwidth,
    principal_axes,
    standardize,
)


def spread_rows(Z, count):
    n, count = len(Z), min(count, len(Z))
    edges = np.arange(count + 1) * n // count
    within = (0.6180339887498949 * np.arange(1, count + 1) % 1 * np.diff(edges)).astype(int)
    return np.argsort((Z**2).sum(axis=1), kind="stable")[edges[:-1] + within]


def to_sphere(Z, like, n_features):
    softness, squares = (8 / n_features) ** 2, (Z**2).sum(axis=1, keepdims=True)
    return Z * np.sqrt((1 + softness) / (squares + softness * (like**2).sum(axis=1).mean()))


def scaled(Xs, Xt):
    ties = [((X.min(axis=0) == X).sum(axis=0) - 1) / len(X) for X in (Xs, Xt)]
    shares = [np.mean(t[np.ptp(X, axis=0) > 0] > 0.05) for X, t in zip((Xs, Xt), ties, strict=True)]
    if Xs.shape[1] < 32 or min(shares) <= 0.5:
        return standardize(Xs), standardize(Xt)
    results = []
    for X, tied in zip((Xs, Xt), ties, strict=True):
        heights = X - X.min(axis=0)
        unit = heights.mean(axis=0) / (1 - tied)
        R = normalize(np.sqrt(heights / np.where(unit > 0, unit, 1)))
        results.append((R - R.mean(axis=0)) / np.sqrt(R.var(axis=0) + 0.3 * R.var(axis=0).mean()))
    return results


def automatic_factor(S, T, at_least):
    axes = [principal_axes(X, 64) for X in (S, T, np.vstack([S, T]))]
    first = np.argmax(np.minimum(disagreement(*axes), 0.99)) + 1
    return flow_factor(*(P[:, : max(first, at_least)] for P in axes[:2]))


def anchor_features(U, anchors):
    """Features in which the kernel's penalty is the identity."""
    L = linalg.cholesky(rbf_kernel(anchors, gamma=1) + 1e-3 * np.eye(len(anchors)), lower=True)
    F = linalg.solve_triangular(L, rbf_kernel(anchors, U, gamma=1), lower=True).T
    return np.c_[F, np.full(len(U), 1.001**-0.5)]


def ridge(F, Y):
    return linalg.solve(F.T @ F + np.eye(F.shape[1]), F.T @ Y, assume_a="pos")


def gfk_scores(Xs, y, Xt, n_anchors=300):
    S, T = standardize(Xs), standardize(Xt)
    Z = np.vstack([S, T]) @ automatic_factor(S, T, 32)
    U, m = to_sphere(Z, Z[: len(y)], Xs.shape[1]), len(y)
    F = anchor_features(U, U[spread_rows(Z[:m], n_anchors)])
    return F[m:] @ ridge(F[:m], np.eye(y.max() + 1)[y] - 1 / (y.max() + 1))


def multiple_kernels(kernels, y, cost):
    """Each kernel's weight over its trace, the duals (rows, classes) and the biases."""
    traces = np.array([np.trace(K) - K.sum() / len(K) for K in kernels])
    w = np.full(len(kernels), 1 / len(kernels))
    while True:
        K, V, biases = np.tensordot(w / traces, kernels, 1), np.zeros((len(y), y.max() + 1)), []
        for label in range(y.max() + 1):
            svm = SVC(C=cost, kernel="precomputed").fit(K, y == label)
            V[svm.support_, label] = svm.dual_coef_[0]
            biases.append(svm.intercept_[0])
        H = np.array([np.vdot(V, each @ V) for each in kernels]) / traces
        if (H.max() - w @ H) / 2 <= 0.01 * (np.abs(V).sum() - w @ H / 2):
            return w / traces, V, np.array(biases)
        w = w * H / (w @ H)


def landmark_scores(Xs, y, Xt, solve):
    """`solve` takes the arguments that `landmark_programme` returns, and gives the weights."""
    S, T = scaled(Xs, Xt)
    L = automatic_factor(S, T, 24)
    d, median = L.shape[1] // 2, median_bandwidth(S @ L, T @ L)
    chosen = [
        solve(*landmark_programme(S @ L, y, T @ L, 2.0**q * median)) > 1e-8 for q in range(-6, 7)
    ]
    chosen = [moved for moved in chosen if moved.mean() <= 2 / 3]
    chosen = [moved for moved in chosen if np.sum(~moved) > d]
    train, kernels = np.any(chosen, axis=0) if chosen else np.ones(len(y), bool), []
    factors = [
        flow_factor(principal_axes(S[~moved], d), principal_axes(np.vstack([T, S[moved]]), d))
        for moved in chosen
    ]
    for F in factors or [L]:
        U = to_sphere(np.vstack([S, T]) @ F, S[train] @ F, Xs.shape[1])
        kernels.append(rbf_kernel(U, U[: len(y)][train], gamma=1))
    kernels, scores = np.array(kernels), []
    for cost in 2.0 ** np.arange(4, 15, 2):
        factors, V, biases = multiple_kernels(kernels[:, np.flatnonzero(train)], y[train], cost)
        scores.append(np.tensordot(factors, kernels, 1) @ V + biases)
    return max(scores, key=lambda F: np.sum((F[: len(y)].argmax(axis=1) == y)[~train]))[len(y) :]


def unit_spread(F):
    F = F - F.mean(axis=1, keepdims=True)
    return F / F.std()


def centre(shares):
    return (shares + 1 / len(shares)) / 2


def guess(F, shares):
    P, boosts = softmax(10 * unit_spread(F), axis=1), np.ones(len(shares))
    for _ in range(8):
        boosts = (boosts * shares / (normalize(P * boosts, "l1").mean(axis=0) + 1e-9)) ** 0.8
    return normalize(P * boosts, "l1") - centre(shares)


def walk(U):
    A = kneighbors_graph(U, 6)
    return sparse.csr_array(normalize(A + A.T + 10 * A.multiply(A.T), "l1"))


def purity(P, y):
    Y = np.eye(y.max() + 1)[y]
    chance = np.sum(Y.mean(axis=0) ** 2)
    return (np.vdot(Y, P @ Y) / len(y) - chance) / (1 - chance)


def self_train(F, Y, shares, rounds, P=None, persistence=0):
    """Scores for the rows of F after the first len(Y), each leaving its own guess out."""
    m = len(Y)
    back = F[m:] @ linalg.inv(F.T @ F + np.eye(F.shape[1]))
    leverages = (back * F[m:]).sum(axis=1, keepdims=True)
    scores = F[m:] @ ridge(F[:m], Y)
    for _ in range(rounds):
        start = scores
        for _ in range(20 if persistence else 0):
            scores = (1 - persistence) * start + persistence * (P @ scores)
        Q = guess(scores, shares)
        scores = (back @ (F.T @ np.vstack([Y, Q])) - leverages * Q) / (1 - leverages)
    return scores


def logistic(X, y, X_new):
    F = LogisticRegression(C=max(0.01, 4 / X.shape[1])).fit(X, y).decision_function(X_new)
    return np.c_[-F, F] if F.ndim == 1 else F


def damping(S, y, T):
    """The map of rows that shrinks the factors that only the target has."""
    Cs, Ct = (np.atleast_2d(np.cov(X.T, bias=True)) for X in (S, T))
    Cs, Ct = (C + 0.5 * np.diag(Cs).mean() * np.eye(len(C)) for C in (Cs, Ct))
    B = linalg.orth(np.linalg.solve(Cs, (S - S.mean(axis=0)).T @ np.eye(y.max() + 1)[y, 1:]))
    left = min(linalg.eigvalsh(B.T @ Ct @ B, B.T @ Cs @ B)[0], 1)
    ratios, V = linalg.eigh(Ct, Cs)
    return V * np.minimum(4 / left**2 / ratios, 1) ** 2 @ V.T @ Cs


def alignment_scores(Xs, y, Xt, n_anchors=500):
    """Leaves out the search for changed class shares."""
    m, n_features, Y = len(y), Xs.shape[1], np.eye(y.max() + 1)[y]
    shares = Y.mean(axis=0)
    X = np.vstack(scaled(Xs, Xt))
    X = to_sphere(X, X, n_features)
    Z = X @ principal_axes(X, 96)
    Z *= np.sqrt(1 - np.arange(Z.shape[1]) / 96) / Z.std(axis=0) ** 0.3
    U = to_sphere(Z, Z, n_features)
    Z = Z @ damping(U[:m], y, U[m:])
    U = to_sphere(Z, Z, n_features)
    small, large = sorted(np.split(np.arange(len(Z)), [m]), key=len)
    first = small[spread_rows(Z[small], n_anchors // 2)]
    F = anchor_features(U, U[np.r_[first, large[spread_rows(Z[large], n_anchors - len(first))]]])

    scores, P = self_train(F, Y - centre(shares), shares, 12), walk(U[m:])
    tightness = min(purity(walk(U[:m]), y), purity(P, scores.argmax(axis=1)))
    if persistence := np.interp(tightness, [0.6, 0.8], [0, 0.9]):
        scores = self_train(F, Y - centre(shares), shares, 8, P, persistence)
    Q = guess(scores, shares)
    adapted = F[m:] @ ridge(F, np.vstack([Y - centre(shares), Q]))
    S = standardize(Xs)
    plain = logistic(S, y, standardize(Xt))

    order = np.argsort(Z[:m, 0], kind="stable")
    hidden = np.concatenate([order[y[order] == label][2::3] for label in np.unique(y)])
    shown = np.setdiff1d(np.arange(m), hidden)
    rehearsed = self_train(
        F[np.r_[shown, hidden, m : len(F)]], Y[shown] - centre(shares), shares, 6
    )
    right = logistic(S[shown], y[shown], S[hidden]).argmax(axis=1) == y[hidden]
    losses = 1.0 * right - (rehearsed[: len(hidden)].argmax(axis=1) == y[hidden])
    loss = losses.mean() - 2 * losses.std() / np.sqrt(len(hidden))
    skill = max(right.mean() - Y[hidden].mean(axis=0).max(), 0.05)

    back = [F[:m] @ ridge(F[m:], taught) for taught in (Q, guess(plain, shares))]
    ours, rivals = (np.vdot(B, Y - shares) / np.linalg.norm(B - B.mean(axis=0)) for B in back)
    limits = [0.2 + 1.3 / len(shares), 0.5 + 0.9 / len(shares)]
    trust = min(
        np.interp(loss / skill, [0, 0.15], [1, 0]),
        np.interp(ours / rivals, limits, [0, 1]),
    )
    return 0.6 * trust * unit_spread(adapted) + (1 - 0.6 * trust) * unit_spread(plain)


def _scale(scaler, X):
    """The target's rows under one of a fitted model's scalings, with one source and one target."""
    if hasattr(scaler, "floor"):
        unit = np.where(scaler.unit[0] > 0, scaler.unit[0], np.inf)
        roots = np.sqrt(np.maximum(X - scaler.floor[0], 0) / unit)
        return _scale(scaler.scaler, normalize(roots))
    return (X - scaler.mean_[0]) / np.where(scaler.scale_[0] > 0, scaler.scale_[0], np.inf)


def _kernel_scores(kernel, Z, coef):
    squares = (Z**2).sum(axis=1, keepdims=True)
    U = Z * np.sqrt((1 + kernel.softness) / (squares + kernel.softness * kernel.radius_**2))
    return rbf_kernel(U, kernel.anchors_, gamma=1) @ coef[:-1] + coef[-1]


def probabilities(model, X):
    """What a fitted classifier with default settings gives target rows, from its stored arrays."""
    if hasattr(model, "estimator_"):
        ridge = model.estimator_
        Z = (_scale(model.scaler_, X) @ model.components_.T - ridge.mean_) / ridge.unit_
        return softmax(_kernel_scores(ridge.kernel_, Z, ridge.coef_), axis=1)
    if hasattr(model, "trust_"):
        R = _scale(model._view.scaler, X)
        Z = R @ model.components_.T / np.sqrt((R**2).sum(axis=1) + model._view.slack)[:, None]
        plain = _scale(model.scaler_, X) @ model._plain_coef[:-1] + model._plain_coef[-1]
        return softmax(plain + _kernel_scores(model._kernel, Z, model._coef), axis=1)
    mixture = model._mixture
    parts = np.hsplit(_scale(model._view, X) @ model._factors, mixture.n_kernels)
    return softmax(sum(map(_kernel_scores, mixture.kernels_, parts, mixture.coef_)), axis=1)
