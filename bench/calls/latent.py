"""The GPLVM and the Bayesian GPLVM, and the calls that all latent models share."""

from functools import cache, partial

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA, KernelPCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.impute import KNNImputer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import KernelDensity

from calls import Input, Trial, call, sheet
from kernfold import GPLVM, BayesianGPLVM

TRAINING_ROWS, INDUCING = 600, 30
MODELS = {
    "GPLVM": GPLVM,
    "GPLVM inducing": partial(GPLVM, n_inducing=INDUCING),
    "GPLVM linear": partial(GPLVM, kernel="linear"),
    "GPLVM kernel": partial(GPLVM, back_constraint="kernel"),
    "BayesianGPLVM": partial(BayesianGPLVM, 5),
}


def parse(name):
    """The model's key in MODELS, and the method."""
    head, _, variant = name.partition(" ")
    kind, method = head.split(".")
    return (f"{kind} {variant}" if f"{kind} {variant}" in MODELS else kind), method


def both(method):
    return f"GPLVM.{method}", f"BayesianGPLVM.{method}"


def training(input):
    return Input(TRAINING_ROWS, input.columns, "frame" if input.form == "frame" else "C")


@cache
def fitted(kind, input):
    """The model and its training rows."""
    X = sheet(input.rows, input.columns)[0]
    return MODELS[kind](random_state=0).fit(input.dress(X)), X


def new_rows(input):
    return sheet(input.rows, input.columns, seed=1)[0]


def fit_trial(name, input):
    import GPy

    (kind, method), X = parse(name), sheet(input.rows, input.columns)[0]
    Y, table = X - X.mean(axis=0), input.dress(X)
    peers = {
        "GPLVM": lambda: GPy.models.GPLVM(Y, 2),
        "GPLVM inducing": lambda: GPy.models.SparseGPLVM(Y, 2, num_inducing=min(INDUCING, len(Y))),
        "BayesianGPLVM": lambda: GPy.models.BayesianGPLVM(Y, 5, num_inducing=min(50, len(Y))),
    }
    ours = getattr(MODELS[kind](random_state=0), method)
    return Trial(lambda: ours(table), "GPy", lambda: peers[kind]().optimize(), (table,))


call("GPLVM.fit", usual=80, least=8, time=3, memory=2, dense=True)(fit_trial)
call("BayesianGPLVM.fit", "GPLVM.fit inducing", usual=80, least=8, time=2, memory=2, forms=False)(
    fit_trial
)
call(*both("fit_transform"), usual=12, least=12, time=3, wide=None, forms=False)(fit_trial)


@call("GPLVM.fit linear", usual=5000, least=3)
def fit_linear(name, input):
    X = input.dress(sheet(input.rows, input.columns)[0])
    return Trial(
        lambda: GPLVM(kernel="linear").fit(X), "PCA", lambda: PCA(2).fit_transform(X), (X,)
    )


@call("GPLVM.fit precomputed", usual=200, least=3, time=2, memory=2, wide=None, forms=False)
def fit_gram(name, input):
    K = rbf_kernel(sheet(input.rows, input.columns)[0])
    peer = KernelPCA(2, kernel="precomputed")
    return Trial(lambda: GPLVM(kernel="precomputed").fit(K), "KernelPCA", lambda: peer.fit(K), (K,))


@cache
def in_gpy(kind, input):
    """GPy's model with the same latents and hyperparameters."""
    import GPy

    model, X = fitted(kind, input)
    Y, signal = (X - model.mean_) / model.scale_, model.kernel_.k1
    if kind == "GPLVM":
        kernel = GPy.kern.Matern32(2, signal.k1.constant_value)
        peer = GPy.models.GPLVM(Y, 2, X=model.embedding_, kernel=kernel)
    else:
        q = model.n_active_components_
        kernel = GPy.kern.RBF(q, signal.k1.constant_value, signal.k2.length_scale[:q], ARD=True)
        X, S, Z = (
            a[:, :q] for a in (model.embedding_, model.embedding_variance_, model.inducing_points_)
        )
        peer = GPy.models.BayesianGPLVM(Y, q, X, S, Z=Z, num_inducing=len(Z), kernel=kernel)
    peer.likelihood.variance = model.kernel_.k2.noise_level
    return peer


@call(*both("transform"), usual=100, dense=True)
def transform(name, input):
    kind, X = parse(name)[0], new_rows(input)
    model, peer, table = (
        fitted(kind, training(input))[0],
        in_gpy(kind, training(input)),
        input.dress(X),
    )
    Y = (X - model.mean_) / model.scale_
    return Trial(lambda: model.transform(table), "GPy", lambda: peer.infer_newX(Y), (table,))


@call("GPLVM.transform linear", "GPLVM.transform kernel", usual=5000)
def encode(name, input):
    (model, X), table = fitted(parse(name)[0], training(input)), input.dress(new_rows(input))
    if name.endswith("linear"):
        peer = PCA(2).fit(training(input).dress(X)).transform
    else:
        peer = GaussianProcessRegressor(model._encoder.regression.kernel, optimizer=None)
        peer = peer.fit(training(input).dress(X), model.embedding_).predict
    traffic = 8 * input.rows * input.columns
    return Trial(
        lambda: model.transform(table), "scikit-learn", lambda: peer(table), (table,), 0, traffic
    )


@call(*both("inverse_transform"), "GPLVM.inverse_transform std", usual=1000, forms=False)
def decode(name, input):
    model, std = fitted(parse(name)[0], training(input))[0], name.endswith("std")
    posterior, rng = model._decoder.posterior, np.random.default_rng(0)
    Z = rng.normal(size=(input.rows, model.n_components))
    if name.startswith("GPLVM"):
        regressor = GaussianProcessRegressor(model.kernel_, optimizer=None)
        regressor.fit(posterior.inputs, posterior.outputs)
        peer, theirs = "GaussianProcessRegressor", lambda: regressor.predict(Z, return_std=std)
    else:
        scales = model.kernel_.k1.k2.length_scale
        points, weights = model.inducing_points_ / scales, posterior.weights

        def theirs():
            K = np.exp(-0.5 * cdist(Z / scales, points, "sqeuclidean"))
            return K @ weights + model.mean_

        peer = "NumPy"
    m = len(posterior.inputs)
    flops = input.rows * m * (2 * input.columns + std * m)
    return Trial(lambda: model.inverse_transform(Z, std), peer, theirs, (Z,), flops)


@call(*both("impute"), usual=300)
def impute(name, input):
    (model, X), new = fitted(parse(name)[0], training(input)), new_rows(input)
    new[np.random.default_rng(0).random(new.shape) < 0.3] = np.nan
    peer, table = KNNImputer().fit(training(input).dress(X)), input.dress(new)
    model.impute(table)
    return Trial(lambda: model.impute(table), "KNNImputer", lambda: peer.transform(table), (table,))


@call(*both("score_samples"), *both("score"), usual=300)
def score(name, input):
    (kind, method), table = parse(name), input.dress(new_rows(input))
    model, X = fitted(kind, training(input))
    peer = KernelDensity().fit(training(input).dress(X))
    ours, theirs = (getattr(either, method) for either in (model, peer))
    ours(table)
    return Trial(lambda: ours(table), "KernelDensity", lambda: theirs(table), (table,))


@call(*both("sample"), usual=1000, forms=False)
def sample(name, input):
    model, n = fitted(parse(name)[0], training(input))[0], input.rows
    mixture = model._decoder.density
    k, root = mixture.n_neighbours, mixture._shared_root

    def theirs():
        rng = np.random.default_rng(0)
        chosen = rng.integers(len(mixture.rows), size=n)
        members = mixture.rows[mixture.neighbours[chosen, :k]]
        mean = members.mean(axis=1)
        local = np.einsum("nk,nkd->nd", rng.standard_normal((n, k)), members - mean[:, None])
        noise = rng.standard_normal(mean.shape) * mixture._sizes[chosen, None]
        noise = noise * root.T if root.shape[1] == 1 else noise @ root
        tails = np.sqrt(7 / rng.chisquare(7, (n, 1)))
        rows = (members[:, 0] + mean) / 2 + tails * (local * np.sqrt(mixture.spread / k) + noise)
        return rows * model.scale_ + model.mean_

    return Trial(lambda: model.sample(n), "NumPy", theirs)
