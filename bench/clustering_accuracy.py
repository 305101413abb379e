"""The default warped mixture's clusters and density, beside scikit-learn's.

Usage: python bench/clustering_accuracy.py [PART] [NAME...]

PART is published, tuning, held_back, uneven or density. SEEDS=5 fits each set with five seeds.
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


def clusters(sets):
    peers, means = (HDBSCAN(), BayesianGaussianMixture(n_components=10, random_state=0)), []
    print("data | clusters | adjusted Rand: mean, least | HDBSCAN | Bayesian mixture | least Rand")
    for name, (X, labels) in sets.items():
        models = [WarpedMixture(random_state=seed).fit(X) for seed in SEEDS]
        ours = [adjusted_rand_score(labels, model.labels_) for model in models]
        with warnings.catch_warnings(action="ignore"):
            theirs = [adjusted_rand_score(labels, peer.fit_predict(X)) for peer in peers]
        means.append([np.mean(ours), min(ours), *theirs])
        rand = min(rand_score(labels, model.labels_) for model in models)
        counts, floor = [model.n_clusters_ for model in models], PAPER.get(name, "none")
        print(
            name,
            counts,
            *np.round(means[-1], 2),
            f"{rand:.3f} (paper {floor})",
            sep=" | ",
            flush=True,
        )
    print("mean", "", *np.mean(means, axis=0).round(3), sep=" | ")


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
    for part in sys.argv[1:2] or ["published", "tuning", "held_back", "uneven", "density"]:
        sets = shapes.published() if part == "density" else getattr(shapes, part)()
        names = sys.argv[2:] or (shapes.SHAPES if part == "density" else sets)
        (density if part == "density" else clusters)({name: sets[name] for name in names})
