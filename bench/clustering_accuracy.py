"""The default warped mixture's clusters and density, beside scikit-learn's.

Usage: python bench/clustering_accuracy.py [PART] [NAME...]

PART is published, tuning, other, many, uneven or density. SEEDS=5 fits each set with five seeds,
and draws those of other, many and uneven afresh for each.
"""

import os
import sys
import warnings

import numpy as np
import shapes
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score, rand_score
from sklearn.mixture import BayesianGaussianMixture
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.neighbors import KernelDensity

from kernfold import WarpedMixture

SEEDS = range(int(os.environ.get("SEEDS", "1")))
PAPER = dict(
    zip(shapes.SHAPES + shapes.TABLES, [0.86, 0.99, 0.89, 0.94, 0.81, 0.65, 0.65, 0.5], strict=True)
)


def clusters(draws, names):
    """`draws` has the sets for each seed."""
    peers, means = (HDBSCAN(), BayesianGaussianMixture(n_components=10, random_state=0)), []
    print("data | clusters | adjusted Rand: mean, least | HDBSCAN | Bayesian mixture | least Rand")
    for name in names or draws[0]:
        counts, table = [], []
        for seed, (X, labels) in zip(SEEDS, (sets[name] for sets in draws), strict=True):
            found = [WarpedMixture(random_state=seed).fit_predict(X)]
            with warnings.catch_warnings(action="ignore"):
                found += [peer.fit_predict(X) for peer in peers]
            table.append([adjusted_rand_score(labels, z) for z in found])
            table[-1].append(rand_score(labels, found[0]))
            counts.append(int(found[0].max()) + 1)
        mean, least = np.mean(table, axis=0), np.min(table, axis=0)
        means.append([mean[0], least[0], *mean[1:3]])
        rand = f"{least[3]:.3f} (paper {PAPER.get(name, 'none')})"
        print(name, counts, *np.round(means[-1], 2), rand, sep=" | ", flush=True)
    print("mean", "", *np.mean(means, axis=0).round(3), sep=" | ")


def density(names):
    for name in names or shapes.SHAPES:
        X = shapes.published()[name][0]
        train, test = train_test_split(X, test_size=0.2, random_state=0)
        folds = KFold(10, shuffle=True, random_state=0)
        search = GridSearchCV(KernelDensity(), {"bandwidth": np.geomspace(0.01, 1, 25)}, cv=folds)
        ours, theirs = WarpedMixture(random_state=0).fit(train), search.fit(train)
        print(
            f"{name}: held-out log density {ours.score(test):.2f}, "
            f"kernel estimate {theirs.score(test) / len(test):.2f}",
            flush=True,
        )


if __name__ == "__main__":
    for part in sys.argv[1:2] or ["published", "tuning", "other", "many", "uneven", "density"]:
        if part == "density":
            density(sys.argv[2:])
        elif part in ("published", "tuning"):
            clusters([getattr(shapes, part)()] * len(SEEDS), sys.argv[2:])
        else:
            clusters([getattr(shapes, part)(200 + seed) for seed in SEEDS], sys.argv[2:])
