"""The measurements behind the GPLVM's default start and kernel, and the accuracy of its filling."""

import warnings

import numpy as np
from gplvm import errors, oil_flow
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_swiss_roll
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.manifold import trustworthiness
from sklearn.preprocessing import scale

from kernfold import GPLVM

SMOOTH = ConstantKernel(1.0, (1e-2, 10)) * RBF(1.0, "fixed")


def starts():
    digits, kinds = (part[:1000] for part in load_digits(return_X_y=True))
    (oil, flows), (roll, t) = oil_flow("train"), make_swiss_roll(1000, noise=0.1, random_state=0)
    sheet = np.c_[t**2 / 2, roll[:, 1]]
    print("neighbour errors, or trustworthiness on the roll (log likelihood for each entry)")
    for options in [*({"init": i} for i in ("pca", "isomap", "tsne", "auto")), {"kernel": SMOOTH}]:
        cells = []
        for X, judge in [
            (oil, lambda Z: errors(Z, flows)),
            (digits, lambda Z: errors(Z, kinds)),
            (roll, lambda Z: round(trustworthiness(sheet, Z, n_neighbors=10), 3)),
        ]:
            model = GPLVM(**options).fit(X)
            cells.append(f"{judge(model.embedding_)} ({model.log_likelihood_ / X.size:.2f})")
        print(options, "oil {}, digits {}, roll {}".format(*cells), flush=True)


def split(X):
    X = np.random.default_rng(0).permutation(X)
    return X[: min(1000, 2 * len(X) // 3)], X[min(1000, 2 * len(X) // 3) :]


def filling():
    print("error over the best imputer's (least to most of five masks), and the 90% band's cover")
    for name, (train, test) in {
        "oil": (oil_flow("train")[0], oil_flow("test")[0]),
        "digits": split(load_digits().data),
        "wine": split(load_wine().data),
        "standardised wine": split(scale(load_wine().data)),
        "standardised breast cancer": split(scale(load_breast_cancer().data)),
    }.items():
        gaps = np.array([np.random.default_rng(seed).random(test.shape) < 0.3 for seed in range(5)])
        gapped = np.where(gaps, np.nan, test).reshape(-1, test.shape[1])

        def misses(filled, test=test, gaps=gaps):
            return np.abs(filled.reshape(gaps.shape) - test)

        peers = (kind().fit(train).transform(gapped) for kind in (KNNImputer, IterativeImputer))
        best = np.min([np.linalg.norm(misses(filled), axis=(1, 2)) for filled in peers], axis=0)
        for q in (2, 8):
            filled, std = GPLVM(q).fit(train).impute(gapped, return_std=True)
            ratios = np.linalg.norm(misses(filled), axis=(1, 2)) / best
            cover = np.mean((misses(filled) <= 1.645 * std.reshape(gaps.shape))[gaps])
            spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
            print(f"{name}, Q = {q}: {ratios.mean():.2f} ({spread}), {cover:.0%}", flush=True)


def constraints():
    digits, kinds = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(digits))
    (oil, flows), new = oil_flow("train"), oil_flow("test")
    print("neighbour errors of 1,000 new rows, after a fit to 400")
    for constraint in (None, "kernel", "mlp"):
        cells = []
        for (X, y), (X_new, y_new) in [
            ((oil[:400], flows[:400]), new),
            [(digits[rows], kinds[rows]) for rows in (order[:400], order[400:1400])],
        ]:
            model = GPLVM(back_constraint=constraint).fit(X)
            cells.append(errors(model.embedding_, y, model.transform(X_new), y_new))
        print(constraint, "oil {}, digits {}".format(*cells), flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".IterativeImputer")
    starts()
    constraints()
    filling()
