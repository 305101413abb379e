"""Regression and the two likelihoods, beside scikit-learn, GPy and NumPy."""

from functools import cache

import numpy as np
from scipy.linalg import cho_solve, eigvalsh
from scipy.optimize import brentq
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel

from calls import Trial, call, sheet
from kernfold import GPRegressor, gp


def problem(rows, columns, seed=0):
    X, Z, _ = sheet(rows, columns, seed)
    return X, np.sin(2 * Z[:, 0]) + Z[:, 1] + 0.1 * np.random.default_rng(seed).normal(size=rows)


def kernel(columns):
    return 1.0 * Matern(np.full(columns, columns**0.5), nu=2.5) + WhiteKernel(0.1)


@cache
def pair(rows, input):
    X, y = problem(rows, input.columns)
    kinds = GPRegressor, GaussianProcessRegressor
    return [kind(kernel(input.columns), optimizer=None).fit(input.dress(X), y) for kind in kinds]


@call("GPRegressor.fit", usual=200, wide=100, time=3, memory=2, dense=True)
def fit(name, input):
    X, y = problem(input.rows, input.columns)
    X, k = input.dress(X), kernel(input.columns)
    theirs = lambda: GaussianProcessRegressor(k).fit(X, y)
    return Trial(lambda: GPRegressor(k).fit(X, y), "scikit-learn", theirs, (X, y))


@call("GPRegressor.fit inducing", usual=2000, wide=None, least=30)
def fit_inducing(name, input):
    import GPy

    X, y = problem(input.rows, input.columns)
    table, count = input.dress(X), min(50, input.rows // 2)

    def theirs():
        k = GPy.kern.Matern52(input.columns, ARD=True)
        GPy.models.SparseGPRegression(X, y[:, None], k, num_inducing=count).optimize()

    return Trial(lambda: GPRegressor(n_inducing=count, random_state=0).fit(table, y), "GPy", theirs)


@call("GPRegressor.predict", "GPRegressor.predict std", usual=1000, memory=1, dense=True)
def predict(name, input):
    ours, theirs = pair(1000, type(input)(0, input.columns, input.form))
    X, std = input.dress(problem(input.rows, input.columns, 1)[0]), name.endswith("std")
    return Trial(
        lambda: ours.predict(X, std),
        "scikit-learn",
        lambda: theirs.predict(X, std),
        (X,),
        flops=input.rows * 1000 * (1000 * std + 3 * input.columns),
        traffic=4e6 * std,
    )


@call("GPRegressor.predict cov", usual=300, time=2, memory=2, dense=True)
def predict_covariance(name, input):
    ours, theirs = pair(1000, type(input)(0, input.columns, input.form))
    X = input.dress(problem(input.rows, input.columns, 1)[0])
    return Trial(
        lambda: ours.predict(X, return_cov=True),
        "scikit-learn",
        lambda: theirs.predict(X, return_cov=True),
        flops=input.rows * 1000 * (1000 + input.rows),
    )


@call("GPRegressor.sample_y", usual=200, time=3, memory=2)
def sample(name, input):
    ours, theirs = pair(1000, type(input)(0, input.columns, input.form))
    X = input.dress(problem(input.rows, input.columns, 1)[0])
    return Trial(lambda: ours.sample_y(X, 10), "scikit-learn", lambda: theirs.sample_y(X, 10))


@call("GPRegressor.log_marginal_likelihood", usual=200, wide=100, time=3, memory=2, forms=False)
def likelihood(name, input):
    ours, theirs = pair(input.rows, input)
    theta = ours.kernel_.theta
    return Trial(
        lambda: ours.log_marginal_likelihood(theta, True),
        "scikit-learn",
        lambda: theirs.log_marginal_likelihood(theta, True),
    )


def leave_one_out(model):
    diagonal = cho_solve((model.L_, True), np.eye(len(model.L_))).diagonal()
    return model.y_train_ - model.alpha_ / diagonal, diagonal**-0.5


def learning_curve(model):
    X, noise = model.X_train_, model.kernel_.k2.noise_level
    spectrum = eigvalsh(model.kernel_(X, X)) / len(X)
    excess = lambda error, n: np.sum(spectrum / (1 + n * spectrum / (noise + error))) - error
    sizes = np.unique(np.geomspace(1, 4 * len(X), 20).round())
    return leave_one_out(model), [brentq(excess, 0, 2, n) for n in sizes]


@call("GPRegressor.leave_one_out", "generalization_gap", usual=200, time=3, memory=2, forms=False)
def held_out(name, input):
    ours, theirs = pair(input.rows, input)
    if name == "generalization_gap":
        return Trial(lambda: gp.generalization_gap(ours), "NumPy", lambda: learning_curve(theirs))
    return Trial(lambda: ours.leave_one_out(True), "NumPy", lambda: leave_one_out(theirs))


@call("ExactLikelihood.__call__", usual=300, least=2, time=3, memory=2, dense=True)
def exact(name, input):
    import GPy

    Y, Z, _ = sheet(input.rows, input.columns)
    k, table = 1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1), input.dress(Z)
    ours, theta = gp.ExactLikelihood(input.dress(Y), k), k.theta
    peer = GPy.models.GPLVM(Y, 2, X=Z, kernel=GPy.kern.RBF(2, ARD=True))
    return Trial(lambda: ours(table, theta), "GPy", moved(peer), flops=input.rows**3)


@call("VariationalBound.__call__", usual=1000, least=2, dense=True)
def bound(name, input):
    import GPy

    Y, Z, _ = sheet(input.rows, input.columns)
    k, variance, inducing = 1.0 * RBF([1.0, 1.0]) + WhiteKernel(0.1), np.full(Z.shape, 0.1), Z[:50]
    ours, theta = gp.VariationalBound(input.dress(Y), k), k.theta
    tables = [input.dress(part) for part in (Z, variance, inducing)]
    peer = GPy.models.BayesianGPLVM(Y, 2, X=Z, X_variance=variance, Z=inducing.copy())
    return Trial(lambda: ours(*tables, theta), "GPy", moved(peer))


def moved(model):
    """GPy's objective and gradient at a new point, as it remembers those of the last."""
    point, steps = model.optimizer_array.copy(), iter(range(10**9))
    return lambda: model._objective_grads(point + 1e-9 * next(steps))


@call("Linear.__call__", "Linear.diag", usual=300, time=2, memory=2)
def linear(name, input):
    X = input.dress(sheet(input.rows, input.columns)[0])
    weights = np.linspace(1, 2, input.columns)
    ours, theirs = gp.Linear(weights), DotProduct()
    if name == "Linear.diag":
        peer = lambda: theirs.diag(X * np.sqrt(weights))
        return Trial(lambda: ours.diag(X), "DotProduct", peer, traffic=8 * X.size)
    return Trial(
        lambda: ours(X),
        "DotProduct",
        lambda: theirs(X * np.sqrt(weights)),
        flops=2 * input.rows * X.size,
        traffic=8 * input.rows**2,
    )
