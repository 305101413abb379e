"""The default Bayesian GPLVM on oil flow beside GPy's, and what gaps in the training data cost."""

import sys
import warnings
from itertools import product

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


def true_dimensions():
    """Sine waves of the latents, or a random layer on those; with little noise or much."""
    missed, rng = [], np.random.default_rng(0)
    cases = list(product((200, 500), (1, 2, 3, 5), (12, 30), (0.02, 0.1), (0.7, 1.3)))
    for n, q, d, noise, bend in cases:
        Z = rng.normal(size=(n, q)) if rng.random() < 0.5 else rng.uniform(-1.7, 1.7, (n, q))
        X = np.sin(Z @ rng.normal(0, bend / np.sqrt(q), (q, 30)) + rng.uniform(0, 6.3, 30))
        X = X[:, :d] if rng.random() < 0.5 else np.tanh(X @ rng.normal(0, 0.25, (30, d)))
        model = BayesianGPLVM(random_state=0).fit(X + rng.normal(0, noise, X.shape))
        if model.n_active_components_ != q:
            missed.append(f"{model.n_active_components_} for {q} ({n} x {d})")
    print(f"true dimensions missed in {len(missed)} of {len(cases)}:", ", ".join(missed))


if __name__ == "__main__":
    X, labels = oil_flow("train")
    ours = on_oil_flow(X, labels)
    true_dimensions()
    cost_of_gaps("oil flow", X)
    for n in (1000, 20_000):
        cost_of_gaps(f"{n:,} x 50", manifold(n))
    if "--no-peers" not in sys.argv:
        beside_gpy(X, labels, ours)
