"""GPRegressor beside scikit-learn's GaussianProcessRegressor."""

import warnings

import numpy as np
from harness import compare, peak_megabytes, seconds
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from kernfold import GPRegressor


def problem(n, q=8):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, q))
    y = np.sin(X @ np.linspace(1, 0.1, q)) + X[:, 0] * X[:, 1] / 2 + 0.1 * rng.normal(size=n)
    return 1.0 * Matern(np.ones(q), nu=2.5) + WhiteKernel(), X, y


def measure(n, fit_target):
    kernel, X, y = problem(n)
    models = GPRegressor(kernel), GaussianProcessRegressor(kernel)
    ours, theirs = (seconds(lambda m=m: m.fit(X, y)) for m in models)
    compare(f"fit of {n} x 8", ours, "scikit-learn", theirs, fit_target)
    print("  log likelihoods:", *(f"{m.log_marginal_likelihood():.4f}" for m in models))
    for Z in (problem(m)[1] for m in (1, 10_000)):
        ours, theirs = (seconds(lambda m=m, Z=Z: m.predict(Z, return_std=True)) for m in models)
        compare(f"  predict {len(Z)} with std", ours, "scikit-learn", theirs, 2)


def memory(n_inputs, n_asked):
    kernel, X, y = problem(2000, n_inputs)
    model = GPRegressor(kernel, optimizer=None).fit(X, y)
    model.log_marginal_likelihood(kernel.theta, eval_gradient=True)
    model.predict(np.tile(X, (n_asked // 2000, 1)), return_std=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    measure(100, 2)
    measure(1000, 10)
    for sizes in [(2, 2000), (64, 2000), (2, 200_000)]:
        used = peak_megabytes(memory, *sizes)
        print("2,000 rows, {} inputs, {:,} rows asked: peak".format(*sizes), f"{used:.0f} MB")
