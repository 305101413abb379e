"""The measurements behind the GPLVM's default start and kernel, and the accuracy of its filling."""

import warnings

import numpy as np
from gplvm import errors, oil_flow
from sklearn.datasets import load_breast_cancer, load_digits, load_wine, make_swiss_roll
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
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


def split(X, seed=0):
    X = np.random.default_rng(seed).permutation(X)
    return X[: min(1000, 2 * len(X) // 3)], X[min(1000, 2 * len(X) // 3) :]


def masked(test):
    """Five copies of the rows with gaps, one after another, and the five masks."""
    gaps = np.array([np.random.default_rng(seed).random(test.shape) < 0.3 for seed in range(5)])
    return np.where(gaps, np.nan, test).reshape(-1, test.shape[1]), gaps


def error(filled, test):
    return np.linalg.norm(filled.reshape(-1, *test.shape) - test, axis=(1, 2))


def best_peer(train, test):
    peers = (kind().fit(train) for kind in (KNNImputer, IterativeImputer))
    return np.min([error(peer.transform(masked(test)[0]), test) for peer in peers], axis=0)


def filling():
    print("error over the best imputer's (least to most of five masks), and the 90% band's cover")
    for name, (train, test) in {
        "oil": (oil_flow("train")[0], oil_flow("test")[0]),
        "digits": split(load_digits().data),
        "wine": split(load_wine().data),
        "standardised wine": split(scale(load_wine().data)),
        "standardised breast cancer": split(scale(load_breast_cancer().data)),
    }.items():
        (gapped, gaps), best = masked(test), best_peer(train, test)
        for q in (2, 8):
            filled, std = GPLVM(q).fit(train).impute(gapped, return_std=True)
            ratios = error(filled, test) / best
            cover = np.mean(
                (np.abs(filled.reshape(gaps.shape) - test) <= 1.645 * std.reshape(gaps.shape))[gaps]
            )
            spread = f"{ratios.min():.2f} to {ratios.max():.2f}"
            print(f"{name}, Q = {q}: {ratios.mean():.2f} ({spread}), {cover:.0%}", flush=True)


def wine_splits():
    """How far a mask's ratio is chance: a filler that knows the classes varies as much."""
    X, y = load_wine(return_X_y=True)
    ratios = []
    for seed in range(8):
        train, test = split(np.arange(len(X)), seed)
        gapped, gaps = masked(X[test])
        model = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(X[train], y[train])
        C, informed = model.covariance_, np.tile(model.means_[y[test]], (len(gaps), 1))
        for mean, row in zip(informed, gapped, strict=True):
            seen = ~np.isnan(row)
            mean += C[:, seen] @ np.linalg.solve(C[np.ix_(seen, seen)], (row - mean)[seen])
        best, fills = best_peer(X[train], X[test]), (GPLVM().fit(X[train]).impute(gapped), informed)
        ratios.append([error(filled, X[test]) / best for filled in fills])
    for name, r in zip(("GPLVM", "told each row's class"), np.swapaxes(ratios, 0, 1), strict=True):
        print(
            f"raw wine, {name}: {r.mean():.2f}, worst {r.max():.2f}, {np.sum(r > 1)} of 40 over 1"
        )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".IterativeImputer")
    starts()
    filling()
    wine_splits()
