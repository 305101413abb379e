"""The supervised embeddings beside scikit-learn's and GPy's: errors on unseen rows, then speed.

Usage: python bench/supervised.py [errors] [speed]
"""

import sys
import warnings

import numpy as np
from calls.supervised import gpy_discriminative
from harness import DATA, compare, seconds, show
from sklearn.datasets import load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.preprocessing import StandardScaler

from kernfold import (
    GPLVM,
    DiscriminativeGPLVM,
    SupervisedLinearGPLVM,
    SupervisedLinearGPLVMRegressor,
)
from kernfold.datasets import fetch_oil_flow

OURS = [DiscriminativeGPLVM(), SupervisedLinearGPLVM()]
PEERS = [LinearDiscriminantAnalysis(n_components=2), NeighborhoodComponentsAnalysis(2), GPLVM()]


def oil_flow(subset):
    return fetch_oil_flow(subset, data_home=DATA, return_X_y=True)


def draw(y, per_class, seed):
    """A mask of so many rows of each class, or of three quarters of a class that is too small."""
    rng, chosen = np.random.default_rng(seed), np.zeros(len(y), dtype=bool)
    for name, count in zip(np.unique(y), np.resize(per_class, len(np.unique(y))), strict=True):
        rows = np.flatnonzero(y == name)
        chosen[rng.choice(rows, min(count, 3 * len(rows) // 4), replace=False)] = True
    return chosen


def errors(X, y, X_new, y_new):
    """In percent: each model's by the nearest latent, and ours by `predict` too."""
    scaler = StandardScaler().fit(X)
    if scaler.scale_.max() > 100 * scaler.scale_.min():  # Wine, whose columns have unlike units.
        X, X_new = scaler.transform(X), scaler.transform(X_new)
    for model in PEERS + OURS:
        nearest = KNeighborsClassifier(1).fit(model.fit_transform(X, y), y)
        yield 100 - 100 * nearest.score(model.transform(X_new), y_new)
        if model in OURS:
            yield 100 - 100 * model.score(X_new, y_new)


def accuracy():
    print("data, rows a class | LDA | NCA | GPLVM | Discriminative | predict | Linear | predict")
    for name, (X, y), test in [
        ("oil flow", oil_flow("train"), oil_flow("test")),
        ("wine", load_wine(return_X_y=True), None),
        ("digits", load_digits(return_X_y=True), None),
    ]:
        for size in (5, 10, 50):
            draws = [draw(y, size, seed) for seed in range(5)]
            table = [list(errors(X[d], y[d], *(test or (X[~d], y[~d])))) for d in draws]
            print(f"{name}, {size}", *np.mean(table, axis=0).round(2), sep=" | ", flush=True)


def speed():
    (X, y), (X_new, _) = oil_flow("train"), oil_flow("test")
    discriminative, linear = OURS
    for rows in (draw(y, 50, 0), slice(None)):
        data = X[rows], y[rows]
        work = f"fit of {len(data[1])} oil rows"
        ours = seconds(lambda data=data: linear.fit(*data), 0.3)
        for peer in (PEERS[1], GaussianProcessClassifier(1.0 * RBF())):
            theirs = seconds(lambda data=data, peer=peer: peer.fit(*data), 0.3)
            compare(f"linear {work}", ours, type(peer).__name__, theirs, 2)
        ours = seconds(lambda data=data: discriminative.fit(*data), 0.3)
        if len(data[1]) < 500:
            theirs = seconds(gpy_discriminative(*data), 0)
            compare(f"discriminative {work}", ours, "GPy", theirs, 10)
        else:
            print(f"discriminative {work}: {show(ours)}")
    theirs = seconds(lambda: peer.predict_proba(X_new), 0.3)
    for model in OURS:
        ours = seconds(lambda model=model: model.predict_proba(X_new), 0.3)
        compare(f"{type(model).__name__}.predict_proba", ours, type(peer).__name__, theirs, 2)

    X = np.random.default_rng(0).normal(size=(20_000, 20))
    t = (
        np.sin(X[:, 0] + X[:, 1])
        + X[:, 2] ** 2 / 2
        + 0.1 * np.random.default_rng(1).normal(size=len(X))
    )
    regressor = SupervisedLinearGPLVMRegressor()
    peer = GaussianProcessRegressor(1.0 * RBF(np.full(20, 4.0)) + WhiteKernel(), normalize_y=True)
    times = [seconds(lambda m=m: m.fit(X[:300], t[:300]), 1) for m in (regressor, peer)]
    compare("regressor fit of 300 x 20", times[0], "GaussianProcessRegressor", times[1], 10)
    print("  R^2:", *(round(m.score(X[-1000:], t[-1000:]), 3) for m in (regressor, peer)))
    for n in (2000, 20_000):
        for model, target in ((linear, t > 0.5), (regressor, t)):
            duration = seconds(lambda m=model, t=target, n=n: m.fit(X[:n], t[:n]), 0.5)
            print(f"{type(model).__name__} fit of {n:,} x 20: {show(duration)}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn|GPy|paramz")
    for name, part in (("errors", accuracy), ("speed", speed)):
        if name in sys.argv[1:] or not sys.argv[1:]:
            part()
