"""The default warped mixture's clusters and density, beside scikit-learn's.

Usage: python bench/clustering_accuracy.py [published | tuning | held_back | density] [NAME...]
"""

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

PAPER = dict(
    zip(shapes.SHAPES + shapes.TABLES, [0.86, 0.99, 0.89, 0.94, 0.81, 0.65, 0.65, 0.5], strict=True)
)


def clusters(sets):
    peers, scores = (HDBSCAN(), BayesianGaussianMixture(n_components=10, random_state=0)), []
    for name, (X, labels) in sets.items():
        model = WarpedMixture(random_state=0).fit(X)
        with warnings.catch_warnings(action="ignore"):
            found = [model.labels_, *(peer.fit_predict(X) for peer in peers)]
        scores.append([adjusted_rand_score(labels, z) for z in found])
        rand = f", Rand {rand_score(labels, found[0]):.3f} (paper {PAPER.get(name)})"
        print(
            f"{name}: {model.n_clusters_} clusters, adjusted Rand {np.round(scores[-1], 2)}"
            + (rand if name in PAPER else ""),
            flush=True,
        )
    print(f"mean of kernfold, HDBSCAN, Bayesian mixture: {np.mean(scores, axis=0).round(3)}")


def density(sets):
    for name, (X, _) in sets.items():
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
    for part in sys.argv[1:2] or ["published", "tuning", "held_back", "density"]:
        sets = shapes.published() if part == "density" else getattr(shapes, part)()
        names = sys.argv[2:] or (shapes.SHAPES if part == "density" else sets)
        (density if part == "density" else clusters)({name: sets[name] for name in names})
