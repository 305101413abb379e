"""The default Bayesian GPLVM on oil flow beside GPy's, and what gaps in the training data cost."""

import sys
import warnings

import numpy as np
from gplvm import errors, oil_flow
from harness import compare, seconds, show
from manifolds import hide, manifold

from kernfold import BayesianGPLVM


def on_oil_flow(X, labels):
    times = []
    for seed in range(5):
        model = BayesianGPLVM(random_state=seed)
        times.append(seconds(lambda model=model: model.fit(X), budget=0))
        print(
            f"oil flow, seed {seed}: {show(times[-1])}, {model.n_iter_} iterations, "
            f"{errors(model.embedding_[:, :2], labels)} errors in two dimensions (target 5)"
        )
    return np.median(times)


def beside_gpy(X, labels, ours):
    import GPy

    fits = []

    def fit():
        fits.append(GPy.models.BayesianGPLVM(X - X.mean(axis=0), 10, num_inducing=50))
        fits[-1].optimize()

    with warnings.catch_warnings(action="ignore"):
        compare("default Bayesian fit on oil flow", ours, "GPy", seconds(fit), 20)
    best = np.argsort(np.array(fits[-1].kern.lengthscale))[:2]
    print(f"  GPy's neighbour errors: {errors(np.array(fits[-1].X.mean)[:, best], labels)}")


def cost_of_gaps(name, X):
    whole, gapped = (
        seconds(lambda rows=rows: BayesianGPLVM(random_state=0).fit(rows), budget=0)
        for rows in (X, hide(X))
    )
    print(f"{name}: {show(whole)} complete, {show(gapped)} with 30% gaps ({gapped / whole:.2f}x)")


if __name__ == "__main__":
    X, labels = oil_flow("train")
    ours = on_oil_flow(X, labels)
    cost_of_gaps("oil flow", X)
    for n in (1000, 20_000):
        cost_of_gaps(f"{n:,} x 50", manifold(n))
    if "--no-peers" not in sys.argv:
        beside_gpy(X, labels, ours)
