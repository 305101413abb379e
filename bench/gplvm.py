"""The default GPLVM on oil flow beside GPy's, and its other calls beside scikit-learn's nearest."""

import warnings

import numpy as np
from harness import DATA, compare, seconds, show
from sklearn.impute import KNNImputer
from sklearn.manifold import TSNE
from sklearn.neighbors import KernelDensity, NearestNeighbors

from kernfold import GPLVM
from kernfold.datasets import fetch_oil_flow


def oil_flow(subset):
    return fetch_oil_flow(subset, data_home=DATA, return_X_y=True)


def errors(Z, labels, Z_new=None, new_labels=None):
    nearest = NearestNeighbors(n_neighbors=1).fit(Z).kneighbors(Z_new)[1][:, 0]
    return np.sum(labels[nearest] != (labels if Z_new is None else new_labels))


def beside_gpy(X, labels, ours):
    import GPy

    fits = []

    def fit():
        fits.append(GPy.models.GPLVM(X - X.mean(axis=0), 2))
        fits[-1].optimize()

    with warnings.catch_warnings(action="ignore"):
        compare("default fit on oil flow", ours, "GPy", seconds(fit), 30)
    print(f"  GPy's neighbour errors: {errors(np.array(fits[-1].X), labels)}")


if __name__ == "__main__":
    (X, labels), (X_new, new_labels) = oil_flow("train"), oil_flow("test")
    model = GPLVM()
    fitting = seconds(lambda: model.fit(X), budget=3)
    print(
        f"neighbour errors: {errors(model.embedding_, labels)} in training, "
        f"{errors(model.embedding_, labels, model.transform(X_new), new_labels)} on new rows"
    )
    compare(
        "transform of 1,000 rows", seconds(lambda: model.transform(X_new)), "the fit", fitting, 1
    )
    compare("default fit", fitting, "scikit-learn's t-SNE", seconds(lambda: TSNE().fit(X)), 1)

    gapped = np.where(np.random.default_rng(0).random(X_new.shape) < 0.3, np.nan, X_new)
    for name, ours, peer, theirs in [
        (
            "impute",
            lambda: model.impute(gapped),
            KNNImputer().fit(X),
            lambda p: p.transform(gapped),
        ),
        ("score", lambda: model.score(X_new), KernelDensity().fit(X), lambda p: p.score(X_new)),
    ]:
        print(f"first {name}, which tunes the density: {show(seconds(ours, budget=0))}")
        their_time = seconds(lambda peer=peer, theirs=theirs: theirs(peer))
        compare(f"{name} of 1,000 rows", seconds(ours), type(peer).__name__, their_time, 2)
    beside_gpy(X, labels, fitting)
